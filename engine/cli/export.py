"""treewright export"""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from enum import StrEnum
from functools import partial
from pathlib import Path

from engine.analysis.colourings import COLOURINGS, scale_by
from engine.analysis.rules import ALL_RULES, RuleFilter
from engine.analysis.swap_set import OldPolicy
from engine.analysis.takeaway import proposed_title
from engine.cli.common import (
    add_identifiers_flag,
    add_size_flag,
    check_identifiers,
    print_notes,
    stderr_progress,
)
from engine.cli.segments import basis_meant
from engine.data.names import folded, meant
from engine.data.schema import Schema
from engine.errors import InputError
from engine.export.code.sql.dialects import DEFAULT_DIALECT, DEFAULT_TABLE, DIALECTS
from engine.export.formats import FORMATS, SCORING, Group, formats_in
from engine.export.options import ExportOptions
from engine.export.pictures import (
    DPI_RANGE,
    CardPart,
    CardStyle,
    Colours,
    Layout,
    PictureOptions,
    Scope,
)
from engine.export.privacy import single_rows_in_export
from engine.export.sizes import SLIDE
from engine.export.writing import NOT_THE_FOREST, led_by, write_export
from engine.learning.model import Model
from engine.learning.predictor import rows_needed
from engine.project.project import Project, model_in
from engine.project.storage.archive import load_project, saved_identifiers
from engine.tree.folding import readable_folds
from engine.tree.tree import Tree

_USUAL_PICTURE = PictureOptions()
_COLOUR = re.compile("#?([0-9a-f]{6})")
# What --title holds when no text follows it.
_PROPOSED = object()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("--format", required=True, type=str.lower, choices=list(FORMATS))
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    add_identifiers_flag(parser)
    parser.add_argument(
        "--with-segment",
        action="store_true",
        help=f"For {', '.join(SCORING)}: give the segment's name and the event's probability too.",
    )
    sql = parser.add_argument_group("sql")
    databases = f"{', '.join(DIALECTS)}. Default: {DEFAULT_DIALECT}."
    sql.add_argument("--dialect", metavar="NAME", default=DEFAULT_DIALECT, help=databases)
    sql.add_argument(
        "--table",
        metavar="NAME",
        default=DEFAULT_TABLE,
        help=f"The table to score. Default: {DEFAULT_TABLE}.",
    )
    rules = parser.add_argument_group(", ".join(formats_in(Group.RULES)))
    rules.add_argument(
        "--class", dest="predicts", metavar="CLASS", help="Only rules that predict this, as the event."
    )
    rules.add_argument("--min-rows", type=int, metavar="N", default=0, help="Only rules with this many rows.")
    rules.add_argument(
        "--best-for", metavar="CLASS", help="Rank the rules by this class's rate, as the event."
    )
    _add_picture_flags(parser)


def _add_picture_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(", ".join(formats_in(Group.PICTURE)))

    def choice(flag: str, default: StrEnum, purpose: str, or_else: str = "") -> None:
        values = [value.value for value in type(default)]
        about = f"{purpose} Default: {default}{or_else}."
        group.add_argument(flag, type=str.lower, choices=values, help=about)

    add_size_flag(group.add_argument)
    fitting = ", or at a final size what fits"

    group.add_argument("--node", type=int, metavar="NODE", help="Only the subtree of this node.")
    group.add_argument("--unfolded", action="store_true", help="Only what was unfolded, or else can be read.")
    choice("--layout", Layout.DOWN, "How the nodes are placed.", fitting)
    group.add_argument("--align-leaves", action="store_true", help="Tidy layouts: leaves on one baseline.")
    choice("--cards", CardStyle.DETAIL, "The style of the cards.", fitting)
    parts = f"What cards show in place of their style's own: none, or a list of {', '.join(CardPart)}."
    group.add_argument("--figures", type=_card_parts, metavar="LIST", help=parts)
    title = "A title above the tree. Without TEXT, and on a slide, one is proposed from the tree's figures."
    group.add_argument("--title", nargs="?", const=_PROPOSED, metavar="TEXT", help=title)
    group.add_argument("--no-legend", action="store_true", help="Leave out the legend.")
    group.add_argument("--no-scores", action="store_true", help="Leave out the scores.")
    choice("--colours", _USUAL_PICTURE.colours, "Greys suit a black and white printer.")
    own = (
        "Your own colours, such as 003366,ff6600: of the classes in order, and of a scale's low and high end."
    )
    group.add_argument("--palette", type=_palette, default=(), metavar="LIST", help=own)
    instead = group.add_mutually_exclusive_group()
    instead.add_argument(
        "--colour-by",
        metavar="WHAT",
        help="prediction, impurity, gap (between training and holdout) or a measure. Default: as saved.",
    )
    instead.add_argument("--share-of", metavar="CLASS", help="Lead with this class's rate, as the event.")
    group.add_argument("--dpi", type=_dpi, metavar="N", help=f"For png. Default: {_USUAL_PICTURE.dpi}.")
    group.add_argument(
        "--tile", action="store_true", help="For pdf: spread over pages, A4 unless --size says."
    )
    group.add_argument("--against", metavar="COL|VARIANT", help="For pptx: add the swap set against these.")


def run(arguments: Namespace) -> None:
    project = load_project(arguments.project, with_rows=False)
    model, identifiers = model_in(project, arguments.project), saved_identifiers(arguments.project)
    model = _with_rows(model, arguments, must_find_identifiers=identifiers is None)
    check_identifiers(model, arguments, identifiers)
    if arguments.with_segment and arguments.format not in SCORING:
        raise InputError(f"--with-segment needs --format {', '.join(SCORING)}.")
    if arguments.share_of is not None:
        model = led_by(model, arguments.share_of)
    options = ExportOptions(
        dialect=arguments.dialect,
        table=arguments.table,
        with_segment=arguments.with_segment,
        keep=_rule_filter(arguments),
        picture=_picture_options(model, arguments),
        against=_old_policy(project, model, arguments),
        folded=_folds(model.tree, project.folded, arguments.node or 0) if arguments.unfolded else frozenset(),
        colouring=partial(scale_by, _colouring(model, arguments, project.colouring)),
    )
    progress = stderr_progress()
    notes = write_export(model, arguments.format, arguments.output, options, progress, arguments.painter)
    notes += single_rows_in_export(model, arguments.format)
    print_notes(notes if project.forest is None else [*notes, NOT_THE_FOREST()])


def _with_rows(model: Model, arguments: Namespace, must_find_identifiers: bool) -> Model:
    """With as few of the table's columns as the export reads, and for most with no rows at all."""

    def with_columns(only: list[str] | None) -> Model:
        # Only code reads the file's own spellings.
        with_cells = only is None or arguments.format in SCORING
        return (
            load_project(arguments.project, with_forest=False, with_cells=with_cells, only=only).model
            or model
        )

    chosen, settings = FORMATS[arguments.format], model.settings
    if chosen.needs_rows or arguments.against:
        return with_columns(None)
    asked, where = Schema.of(model).used, folded(" ".join((*settings.where, *settings.holdout_where)))
    named = [spec.name for spec in model.columns if spec.name in asked or folded(spec.name) in where]
    if must_find_identifiers or chosen.name in SCORING or arguments.cards == CardStyle.DATA:
        return with_columns(named)
    if chosen.name == "json":
        # Only the table can tell a declared blank from a stray cell, which must not be shared.
        return with_columns([])
    if not (chosen.name in ("html", "pptx") or arguments.size or arguments.layout == Layout.OUTLINE):
        return model
    # These name the table, and may hold an outline. Its box plots need each node's rows, as do
    # its intervals where rows have weights or groups.
    if not model.classes or settings.weight:
        return with_columns(named)
    counted = with_columns([])
    return with_columns(named) if counted.has_rows and counted.data.groups else counted


def _rule_filter(arguments: Namespace) -> RuleFilter:
    keep = RuleFilter(arguments.predicts, arguments.min_rows, arguments.best_for)
    listing = formats_in(Group.RULES)
    if keep != ALL_RULES and arguments.format not in listing:
        raise InputError(
            f"--class, --min-rows and --best-for filter rules, so they need {', '.join(listing)}."
        )
    return keep


def _old_policy(project: Project, model: Model, arguments: Namespace) -> OldPolicy | None:
    if arguments.against is None:
        return None
    if not model.has_rows:
        raise InputError(rows_needed("A swap set"))
    table = model.data.table
    column = meant(arguments.against, [each.name for each in table.columns])
    return OldPolicy(basis_meant(project, arguments.against, column, table.name))


def _picture_options(model: Model, arguments: Namespace) -> PictureOptions:
    for flag, kind in (("dpi", "png"), ("tile", "pdf"), ("against", "pptx")):
        if getattr(arguments, flag) and arguments.format != kind:
            raise InputError(f"--{flag} needs --format {kind}.")
    if arguments.size and arguments.format not in formats_in(Group.PICTURE):
        raise InputError(f"--size and --paper need --format {', '.join(formats_in(Group.PICTURE))}.")
    if arguments.format == "pptx" and arguments.size not in (None, SLIDE):
        raise InputError("--format pptx has the size of a slide, and no other.")
    if arguments.palette and arguments.colours == Colours.GREYS:
        raise InputError("Give --palette or --colours greys, not both.")
    return PictureOptions(
        scope=Scope.UNFOLDED if arguments.unfolded else Scope.SUBTREE if arguments.node else Scope.WHOLE,
        node=arguments.node or 0,
        layout=Layout(arguments.layout) if arguments.layout else None,
        aligns_leaves=arguments.align_leaves,
        cards=CardStyle(arguments.cards) if arguments.cards else None,
        figures=arguments.figures,
        title=proposed_title(model) if arguments.title is _PROPOSED else arguments.title,
        legend=not arguments.no_legend,
        scores=not arguments.no_scores,
        colours=Colours(arguments.colours or _USUAL_PICTURE.colours),
        dpi=arguments.dpi or _USUAL_PICTURE.dpi,
        palette=arguments.palette,
        size=arguments.size,
        tiled=arguments.tile,
    )


def _colouring(model: Model, arguments: Namespace, saved: str) -> str:
    typed: str | None = arguments.colour_by
    if typed is None:
        return saved if arguments.share_of is None else ""
    key = typed.lower() if typed.lower() in COLOURINGS else typed
    if scale_by(key, model) is not None:
        return key
    if key == "gap":
        raise InputError("--colour-by gap needs a holdout, and this tree has none.")
    known = [*filter(None, COLOURINGS), *(measure.name for measure in model.measures)]
    raise InputError(f"--colour-by takes {', '.join(known)}, not {typed!r}.")


def _folds(tree: Tree, saved: frozenset[int] | None, top: int) -> frozenset[int]:
    """The folds that the window saved, unless they hide all that was asked for."""
    if saved is not None and top not in saved:
        return saved
    return readable_folds(tree, top) if top in tree else frozenset()


def _card_parts(text: str) -> frozenset[CardPart]:
    names = text.lower().replace(",", " ").split()
    try:
        return frozenset(CardPart(name) for name in names if name != "none")
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not none or a list of {', '.join(CardPart)}") from None


def _palette(text: str) -> tuple[str, ...]:
    found = [_COLOUR.fullmatch(each) for each in text.lower().replace(",", " ").split()]
    if not found or not all(found):
        raise ArgumentTypeError(f"{text!r} is not a list of colours such as 003366,ff6600")
    return tuple(f"#{each[1]}" for each in found if each)


def _dpi(text: str) -> int:
    low, high = DPI_RANGE
    if not text.isdecimal() or not low <= int(text) <= high:
        raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
    return int(text)

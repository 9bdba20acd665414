"""treewright export"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from enum import StrEnum
from functools import partial
from pathlib import Path

from engine.analysis.colourings import COLOURINGS, scale_by
from engine.analysis.rules import ALL_RULES, RuleFilter
from engine.cli.common import add_identifiers_flag, check_identifiers, print_notes, stderr_progress
from engine.data.names import folded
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
    Paper,
    PictureOptions,
    Scope,
)
from engine.export.writing import NOT_THE_FOREST, led_by, write_export
from engine.learning.model import Model
from engine.project.project import model_in
from engine.project.storage.archive import load_project
from engine.tree.folding import readable_folds
from engine.tree.tree import Tree

_USUAL_PICTURE = PictureOptions()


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

    def choice(flag: str, default: StrEnum, purpose: str) -> None:
        values = [value.value for value in type(default)]
        group.add_argument(flag, type=str.lower, choices=values, help=f"{purpose} Default: {default}.")

    group.add_argument("--node", type=int, metavar="NODE", help="Only the subtree of this node.")
    group.add_argument("--unfolded", action="store_true", help="Only what was unfolded, or else can be read.")
    choice("--layout", _USUAL_PICTURE.layout, "How the nodes are placed.")
    group.add_argument("--align-leaves", action="store_true", help="Tidy layouts: leaves on one baseline.")
    choice("--cards", _USUAL_PICTURE.cards, "The style of the cards.")
    parts = f"What cards show in place of their style's own: none, or a list of {', '.join(CardPart)}."
    group.add_argument("--figures", type=_card_parts, metavar="LIST", help=parts)
    group.add_argument("--title", default="", metavar="TEXT", help="A title above the tree.")
    group.add_argument("--no-legend", action="store_true", help="Leave out the legend.")
    group.add_argument("--no-scores", action="store_true", help="Leave out the scores.")
    choice("--colours", _USUAL_PICTURE.colours, "Greys suit a black and white printer.")
    instead = group.add_mutually_exclusive_group()
    instead.add_argument(
        "--colour-by",
        metavar="WHAT",
        help="prediction, impurity, gap (between training and holdout) or a measure. Default: as saved.",
    )
    instead.add_argument("--share-of", metavar="CLASS", help="Lead with this class's rate, as the event.")
    group.add_argument("--dpi", type=_dpi, metavar="N", help=f"For png. Default: {_USUAL_PICTURE.dpi}.")
    choice("--paper", _USUAL_PICTURE.paper, "For pdf. A page of auto is as large as the picture.")
    group.add_argument(
        "--tile", action="store_true", help="For pdf: spread over pages, A4 unless --paper says."
    )


def run(arguments: Namespace) -> None:
    project = load_project(arguments.project, with_rows=False)
    model = _with_rows(model_in(project, arguments.project), arguments)
    check_identifiers(model, arguments)
    if arguments.with_segment and arguments.format not in SCORING:
        raise InputError(f"--with-segment needs --format {', '.join(SCORING)}.")
    if arguments.share_of is not None:
        model = led_by(model, arguments.share_of)
    options = ExportOptions(
        dialect=arguments.dialect,
        table=arguments.table,
        with_segment=arguments.with_segment,
        keep=_rule_filter(arguments),
        picture=_picture_options(arguments),
        folded=_folds(model.tree, project.folded, arguments.node or 0) if arguments.unfolded else frozenset(),
        colouring=partial(scale_by, _colouring(model, arguments, project.colouring)),
    )
    progress = stderr_progress()
    notes = write_export(model, arguments.format, arguments.output, options, progress, arguments.painter)
    print_notes(notes if project.forest is None else [*notes, NOT_THE_FOREST()])


def _with_rows(model: Model, arguments: Namespace) -> Model:
    """Most formats need only the columns that the tree names: to tell an identifier, and to check code on."""
    named = Schema.of(model.tree).used
    where = folded(" ".join((*model.settings.where, *model.settings.holdout_where)))
    names = [spec.name for spec in model.tree.columns if spec.name in named or folded(spec.name) in where]
    only = None if FORMATS[arguments.format].needs_rows else names
    return load_project(arguments.project, with_forest=False, only=only).model or model


def _rule_filter(arguments: Namespace) -> RuleFilter:
    keep = RuleFilter(arguments.predicts, arguments.min_rows, arguments.best_for)
    listing = formats_in(Group.RULES)
    if keep != ALL_RULES and arguments.format not in listing:
        raise InputError(
            f"--class, --min-rows and --best-for filter rules, so they need {', '.join(listing)}."
        )
    return keep


def _picture_options(arguments: Namespace) -> PictureOptions:
    for flag, kind in (("dpi", "png"), ("paper", "pdf"), ("tile", "pdf")):
        if getattr(arguments, flag) and arguments.format != kind:
            raise InputError(f"--{flag} needs --format {kind}.")
    return PictureOptions(
        scope=Scope.UNFOLDED if arguments.unfolded else Scope.SUBTREE if arguments.node else Scope.WHOLE,
        node=arguments.node or 0,
        layout=Layout(arguments.layout or _USUAL_PICTURE.layout),
        aligns_leaves=arguments.align_leaves,
        cards=CardStyle(arguments.cards or _USUAL_PICTURE.cards),
        figures=arguments.figures,
        title=arguments.title,
        legend=not arguments.no_legend,
        scores=not arguments.no_scores,
        colours=Colours(arguments.colours or _USUAL_PICTURE.colours),
        dpi=arguments.dpi or _USUAL_PICTURE.dpi,
        paper=Paper(arguments.paper or _USUAL_PICTURE.paper),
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


def _dpi(text: str) -> int:
    low, high = DPI_RANGE
    if not text.isdecimal() or not low <= int(text) <= high:
        raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high}")
    return int(text)

"""What the slides say: the tree, its segments, gains, actions and a swap set, and the data and method."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np

from engine.analysis.certainty import Certainty, holdout_differs
from engine.analysis.node_measures import MISSING, NumberStyle
from engine.analysis.segment_report import BLANK_DECISION, DIFFERS_MARK, DIFFERS_MEANING, caveats
from engine.analysis.segments import WITHOUT_ACTION, Segments
from engine.analysis.swap_set import OldPolicy, swap_set
from engine.analysis.totals import Totals
from engine.data.text import capitalised, counted, percent
from engine.export.captions import NOT_IN_XML, method_facts, one_line, settings_rows
from engine.export.office.slides.deck import Deck
from engine.export.office.slides.gains import add_gains
from engine.export.office.slides.shapes import add_marks
from engine.export.office.slides.tables import Column, add_table
from engine.export.privacy import with_named_labels
from engine.export.writing import Export
from engine.files import atomic_path
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.learning.monotone import broken_splits
from engine.notes import Note, Wording
from engine.settings import Settings
from engine.tree.conditions import rule_of
from engine.tree.names import node_name
from engine.tree.tree import Tree
from engine.tree.words import rule_clauses
from engine.validation.intervals import LEVEL

MOST_ROWS = 40
_MOST_VALUES = 6
# What the library allows a document's title.
_LONGEST_PROPERTY = 255
_POOLED = Wording(
    "segments-pooled", "The slides list the top {most} of {count} segments. An Excel workbook has them all."
)


def write_slides(export: Export) -> list[Note]:
    export.model.check_figures("A deck of slides")
    model, artwork = export.model, export.diagram().artwork("pptx", export.progress)
    deck, segments = Deck(artwork), Segments.of(with_named_labels(model))
    add_marks(
        deck.titled(artwork.title, artwork.title_box, artwork.title_points),
        artwork,
        export.progress.part(0, 0.8),
    )
    if artwork.overleaf:
        _add_notes(deck, "Notes on the tree", artwork.overleaf)
    _add_segments(deck, segments)
    add_gains(deck, segments, _about(segments, f"Segments in falling order of the {segments.subject}"))
    if segments.by_action.names:
        _add_actions(deck, segments)
    if export.options.against is not None:
        # The old decisions may go by labels that no split names.
        _add_swap_set(deck, Segments.of(model), export.options.against)
    topics, facts = zip(*_method(segments.model), strict=True)
    add_table(deck, "Data and method", "", [Column("", topics, 0, is_bold=True), Column("", facts, 0, True)])

    properties = deck.presentation.core_properties
    properties.title = NOT_IN_XML.sub(" ", one_line(artwork.title))[:_LONGEST_PROPERTY]
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    export.progress.check()
    with atomic_path(export.path) as draft:
        deck.presentation.save(str(draft))
    count = len(segments.leaves)
    pooled = [_POOLED(most=MOST_ROWS, count=f"{count:,}")] if count > MOST_ROWS else []
    return [*artwork.notes, *pooled]


def _about(segments: Segments, subject: str) -> str:
    rows = counted(int(segments.totals.rows.sum()), "training row")
    return f"{subject}, on {', '.join([rows, *caveats(segments)])}."


def _add_notes(deck: Deck, heading: str, notes: Iterable[str]) -> None:
    add_table(deck, heading, "", [Column("", list(notes), 0, is_prose=True)])


def _figures(segments: Segments, totals: Totals) -> list[Column]:
    def column(heading: str, values: Iterable[float], style: NumberStyle) -> Column:
        return Column(heading, [style.text(value) for value in values])

    heading = "Mean" if segments.event is None else capitalised(segments.subject)
    rates = column(heading, totals.rate, segments.rate_style)
    return [
        column("Rows", totals.rows, NumberStyle.COUNT),
        column("Share", totals.weight / segments.totals.weight.sum(), NumberStyle.SHARE),
        rates._replace(is_bold=True),
        *(column(name, values, NumberStyle.NUMBER) for name, values in totals.measures.items()),
    ]


def _add_segments(deck: Deck, segments: Segments) -> None:
    """Those past the first few share the last row, so that the table still adds up."""
    tree, style, leaves = segments.model.tree, segments.rate_style, segments.leaves[:MOST_ROWS].tolist()
    rest = len(segments.leaves) - len(leaves)
    groups = np.minimum(np.arange(len(segments.leaves)), MOST_ROWS)
    count = int(groups[-1]) + 1

    def listed(cells: Iterable[str], last: str = "") -> list[str]:
        return [*cells, last][:count]

    footnotes: dict[str, int] = {}
    rules = listed((_rule(tree, leaf, footnotes) for leaf in leaves), f"The other {counted(rest, 'segment')}")
    totals, certainty = segments.totals.pooled(groups, count), Certainty(segments)
    rows, share, rate, *measures = _figures(segments, totals)
    intervals = (
        MISSING if np.isnan(low) else f"{style.text(low)} to {style.text(high)}"
        for low, high in map(certainty.interval, range(len(leaves)))
    )
    columns = [Column("Node", listed(map(str, leaves))), Column("Segment", rules, 0, is_prose=True)]
    if segments.by_action.names:
        columns.append(Column("Action", listed(map(tree.action_name, leaves)), 0))
    columns += [rows, share, rate, Column(f"{LEVEL:.0%} interval", listed(intervals))]
    about = _about(segments, f"In falling order of the {segments.subject}")
    if segments.holdout is not None:
        differs = holdout_differs(segments)[:MOST_ROWS]
        marks = listed(f"{DIFFERS_MARK} " if each else "" for each in differs)
        rates = map(style.text, segments.holdout.pooled(groups, count).rate)
        columns.append(Column("Holdout", list(map(str.__add__, marks, rates))))
        about += f" {DIFFERS_MARK} The holdout {DIFFERS_MEANING}." if differs.any() else ""
    if segments.event is not None:
        columns.append(Column("Lift", list(map(NumberStyle.RATIO.text, segments.lift_of(totals)))))
    add_table(deck, "Segments", about, [*columns, *measures])
    if footnotes:
        _add_notes(deck, "Notes on the segments", (f"[{at}] {full}" for full, at in footnotes.items()))


def _rule(tree: Tree, leaf: int, footnotes: dict[str, int]) -> str:
    """Long lists are shortened, and added to the footnotes in full."""
    rule = rule_of(tree, leaf)
    clauses = [
        short if short == full else f"{short} [{footnotes.setdefault(full, len(footnotes) + 1)}]"
        for short, full in zip(rule_clauses(tree, rule, _MOST_VALUES), rule_clauses(tree, rule), strict=True)
    ]
    return ": ".join(filter(None, [node_name(tree, leaf), " and ".join(clauses) or "All rows"]))


def _add_actions(deck: Deck, segments: Segments) -> None:
    """With a last row for all of them."""

    def columns(totals: Totals) -> list[Column]:
        parts = segments.pooled_by_action(totals), totals.combined(np.ones(len(totals)))
        each, whole = (_figures(segments, part) for part in parts)
        return [one._replace(cells=[*one.cells, *last.cells]) for one, last in zip(each, whole, strict=True)]

    names = Column("Action", [*segments.by_action.names, "All rows"], 0, is_prose=True, is_bold=True)
    rows, share, rate, *measures = columns(segments.totals)
    checked = [] if segments.holdout is None else [Column("Holdout", columns(segments.holdout)[2].cells)]
    about = _about(segments, "The totals of each action")
    add_table(deck, "Actions", about, [names, rows, share, rate, *checked, *measures])


def _add_swap_set(deck: Deck, segments: Segments, policy: OldPolicy) -> None:
    found = swap_set(segments, policy.decide(segments.sample.table))
    rows, swapped = found.totals.rows, found.is_swapped
    kept = np.sort(np.argsort(-rows, kind="stable")[:MOST_ROWS])
    heading, subject = "Swap set", f"The tree against {policy.words}"
    if found.shares_names:
        heading += f": {percent(rows[swapped].sum() / rows.sum(), 0)} of the rows get another decision"
    if len(kept) < len(rows):
        subject += f": the {len(kept)} largest of {len(rows):,} pairs"
    columns = [
        Column("Was", [found.old[at] or BLANK_DECISION for at in kept], 0),
        Column("Now", [found.new[at] or WITHOUT_ACTION for at in kept], 0, is_prose=True, is_bold=True),
        *_figures(segments, found.totals.taken(kept)),
    ]
    if found.shares_names:
        columns.append(Column("Decision", ["changes" if swapped[at] else "stays" for at in kept], 0))
    add_table(deck, heading, _about(segments, subject), columns)


def _method(model: Model) -> list[tuple[str, str]]:
    usual = settings_rows(Settings(model.settings.target))
    chosen = [row for row in settings_rows(model.settings, bool(broken_splits(model))) if row not in usual]
    scores = [
        (capitalised(score.source), capitalised(score.full_words.removeprefix(f"{score.source} ")))
        for score in headline_scores(model)
    ]
    changed = " · ".join(f"{label}: {value}" for label, value, _ in chosen)
    return [*method_facts(model).items(), *scores, *([("Settings", changed)] if changed else [])]

"""The columns of the table of segments, and of the totals below it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.analysis.certainty import Certainty, holdout_differs
from engine.analysis.node_measures import MISSING, NumberStyle
from engine.analysis.segment_report import DIFFERS_MARK, DIFFERS_MEANING
from engine.analysis.segments import OwnRows, Segments
from engine.analysis.totals import Totals
from engine.arrays import Floats, Ints
from engine.data.text import percent
from engine.export.captions import one_line, remark
from engine.tree.conditions import rule_of
from engine.tree.names import node_name
from engine.tree.tree import Tree
from engine.tree.words import rule_clauses, rule_sentence
from engine.validation.intervals import LEVEL
from gui.widgets.text_table import Heading

_MOST_VALUES, _FEW_VALUES = 6, 2
_MOST_TRIED = 8
_BY_HAND = " (by hand)"


@dataclass(frozen=True, eq=False)
class Column:
    """A place is a position among the segments."""

    key: str
    heading: Heading
    # What it is sorted by, for each place.
    values: Floats | Ints
    text: Callable[[int], str]
    # Likely to be its longest cell.
    widest: str
    # The text for one group of leaves, from its totals of the counted rows and of the holdout.
    total: Callable[[Totals, Totals | None], str] = lambda *_: ""
    tip: Callable[[int], str] = lambda _: ""


def _figure(
    key: str,
    title: str,
    tip: str,
    values: Floats,
    text: Callable[[float], str],
    total: Callable[[Totals], Floats] | None = None,
) -> Column:
    extremes = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)])
    return Column(
        key,
        Heading(title, tip, is_number=True),
        values,
        lambda place: text(values[place]),
        max(map(text, extremes), key=len),
        lambda totals, _: "" if total is None else text(total(totals)[0]),
    )


def segment_columns(segments: Segments, certainty: Certainty) -> list[Column]:
    columns = [*_naming(segments), *_counts(segments), *_rates(segments, certainty), *_gains(segments)]
    for measure in segments.totals.sums:
        of = partial(_measure, measure.name)
        title, tip = measure.name, f"{measure.name} = {measure.formula}"
        columns.append(
            _figure(f"={measure.name}", title, tip, of(segments.totals), NumberStyle.NUMBER.short_text, of)
        )
    return [*columns, *_decisions(segments)]


def _measure(name: str, totals: Totals) -> Floats:
    return totals.measures[name]


def whole_rule(segments: Segments, place: int) -> str:
    tree, leaf = segments.model.tree, int(segments.leaves[place])
    return _named(tree, leaf, rule_sentence(tree, rule_of(tree, leaf), _MOST_VALUES))


def shortened_rule(segments: Segments, place: int, fits: Callable[[str], bool]) -> str:
    """As many whole conditions as fit, the most telling first. No column's name or number is cut."""
    tree, leaf = segments.model.tree, int(segments.leaves[place])
    rule = rule_of(tree, leaf)
    if fits(whole := _named(tree, leaf, ", ".join(rule_clauses(tree, rule, _MOST_VALUES)) or "all rows")):
        return whole
    clauses, kept = dict(zip(rule, rule_clauses(tree, rule, _FEW_VALUES), strict=True)), list[int]()
    telling = segments.telling_columns(leaf)

    def text(columns: list[int]) -> str:
        parts = [clause for column, clause in clauses.items() if column in columns]
        return _named(tree, leaf, ", ".join(parts if len(parts) == len(clauses) else [*parts, "…"]))

    if fits(text(telling)):
        return text(telling)
    for column in telling[:_MOST_TRIED]:
        if fits(text([*kept, column])):
            kept.append(column)
    return text(kept)


def _named(tree: Tree, leaf: int, words: str) -> str:
    name = node_name(tree, leaf)
    return one_line(f"{name}: {words}" if name else words)


def _naming(segments: Segments) -> list[Column]:
    tree, leaves = segments.model.tree, segments.leaves

    rule = partial(whole_rule, segments)
    number = Heading("#", "The leaf's number, as cards, exports and scored files give it.")
    about = "What a row must meet to reach the leaf. Sorting by it gives the order of the diagram."
    return [
        Column("leaf", number, leaves, lambda place: str(leaves[place]), str(leaves.max())),
        Column(
            "rule",
            Heading("Rule", about),
            tree.shape.position[leaves],
            rule,
            "",
            tip=lambda place: f"{rule(place)}\n{remark(tree, int(leaves[place]))}".strip(),
        ),
    ]


def _counts(segments: Segments) -> list[Column]:
    totals, count = segments.totals, NumberStyle.COUNT.text
    rows = f"The {segments.source_words} that reach the leaf."
    columns = [_figure("rows", "Rows", rows, totals.rows, count, lambda own: own.rows)]
    if segments.weight:
        tip, text = f"The sum of {segments.weight}.", NumberStyle.NUMBER.short_text
        columns.append(_figure("weight", "Weight", tip, totals.weight, text, lambda own: own.weight))
    tip = f"The leaf's part of the {segments.whole_words}."
    columns.append(_figure("share", "Share", tip, totals.share, NumberStyle.SHARE.text))
    if segments.event_name is not None:
        tip = f"The rows in which {segments.model.target_spec.shown_name} is {segments.shown_event}."
        columns.append(_figure("events", "Events", tip, totals.events, count, lambda own: own.events))
    return columns


def _rates(segments: Segments, certainty: Certainty) -> list[Column]:
    style, rate, is_mean = segments.rate_style, segments.totals.rate, segments.event is None
    name = "mean" if is_mean else "rate"
    weighted = f", weighted by {segments.weight}" if segments.weight else ""
    about = f"The {segments.subject} in the {segments.source_words}{weighted}."

    def interval(place: int) -> str:
        low, high = certainty.interval(place)
        if np.isnan(low):
            return MISSING
        if is_mean:
            return f"{style.short_text(low)} to {style.short_text(high)}"
        decimals = 0 if low > 0.05 and high - low > 0.05 else 1 if high > 0.01 else 2
        return f"{low * 100:.{decimals}f}–{high:.{decimals}%}"

    tip = f"The {LEVEL:.0%} interval of the {name}."
    picture = (
        f"The {name} as a dot on its interval. The ring is the holdout's, and the line that of all rows."
    )
    widest = max((interval(place) for place in np.linspace(0, len(rate) - 1, 20, dtype=int)), key=len)
    figure = _figure("rate", name.capitalize(), about, rate, style.text, lambda own: own.rate)
    columns = [
        replace(figure, tip=lambda place: f"{about} {LEVEL:.0%} interval: {interval(place)}."),
        Column("interval", Heading("Interval", tip, is_number=True), rate, interval, widest),
        Column("picture", Heading("", picture), rate, lambda _: "", "0" * 9, tip=lambda _: picture),
    ]
    if is_mean:
        tip = "The standard deviation: how far the target typically lies from its mean in the leaf."
        columns.append(_figure("spread", "Std. deviation", tip, np.sqrt(certainty.variance), style.text))
    return columns + _holdout(segments, certainty)


def _holdout(segments: Segments, certainty: Certainty) -> list[Column]:
    """Beside the holdout's own figures stands the training rate."""
    if segments.holdout is None:
        return []
    beside, style, differs = segments.beside, segments.rate_style, holdout_differs(segments, certainty)
    assert beside is not None
    rate, title = beside.rate, "Training" if segments.source is OwnRows.HOLDOUT else "Holdout"
    marked = f"The holdout {DIFFERS_MEANING}."
    about = f"The {segments.subject} in the {title.lower()} rows. {DIFFERS_MARK} means: {marked}"
    if caveat := segments.model.holdout_caveat:
        about += f" The holdout was {caveat}."
    return [
        Column(
            "holdout",
            Heading(title, about, is_number=True),
            rate,
            lambda place: (f"{DIFFERS_MARK} " if differs[place] else "") + style.text(rate[place]),
            (f"{DIFFERS_MARK} " if differs.any() else "") + style.text(np.nan_to_num(rate).max()),
            lambda _, other: "" if other is None else style.text(other.rate[0]),
            lambda place: marked if differs[place] else "",
        ),
        _figure(
            "holdout rows",
            f"{title} rows",
            f"The {title.lower()} rows that reach the leaf.",
            beside.rows,
            NumberStyle.COUNT.text,
        ),
    ]


def _whole_percent(share: float) -> str:
    return MISSING if np.isnan(share) else percent(share, 0 if 0.095 < share < 0.99 else 1)


def _gains(segments: Segments) -> list[Column]:
    share, lift = _whole_percent, segments.lift_of(segments.totals)
    name = "total" if segments.event is None else "events"
    above = "in this segment and all the better ones"
    return [
        _figure(
            "lift",
            "Lift",
            f"The {segments.subject}, as a multiple of that of all rows.",
            lift,
            NumberStyle.RATIO.text,
            segments.lift_of,
        ),
        _figure(
            "cumulative rows",
            "Σ rows",
            f"The share of the {segments.whole_words} {above}.",
            segments.cumulative_rows,
            share,
        ),
        _figure(
            "cumulative events",
            f"Σ {name}",
            f"The share of the {name} {above}.",
            segments.cumulative_events,
            share,
        ),
    ]


def _decisions(segments: Segments) -> list[Column]:
    tree, leaves = segments.model.tree, segments.leaves

    def predicted(place: int) -> str:
        leaf = int(leaves[place])
        return tree.prediction_text(leaf) + (_BY_HAND if tree.is_overridden(leaf) else "")

    is_overridden = any(map(tree.is_overridden, tree.remarks))
    widest = (max(tree.classes, key=len) if tree.classes else "-00,000") + (_BY_HAND if is_overridden else "")
    # A prediction that the rate does not imply is never the column that gives way.
    key = "prediction" if is_overridden or len(tree.classes) > 2 else "implied prediction"
    columns = [
        Column(key, Heading("Predicts", "The leaf's prediction."), tree.prediction[leaves], predicted, widest)
    ]
    if tree.actions:
        heading, widest = (
            Heading("Action", "What is done with the leaf's rows."),
            max((each.name for each in tree.actions), key=len),
        )
        columns.append(
            Column(
                "action",
                heading,
                tree.action_index[leaves],
                lambda place: tree.action_name(int(leaves[place])),
                widest + "  ",
            )
        )
    return columns

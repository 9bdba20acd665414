"""Segments, actions and a swap set as JSON, as a table for a file, and as plain text."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from engine.analysis.certainty import Certainty, holdout_differs
from engine.analysis.node_measures import MISSING, NumberStyle
from engine.analysis.segments import WITHOUT_ACTION, Segments
from engine.analysis.swap_set import SwapSet
from engine.analysis.totals import Totals
from engine.arrays import Floats
from engine.data.names import free_names
from engine.data.text import aligned, counted
from engine.tree.conditions import all_rules
from engine.tree.names import node_name
from engine.tree.words import all_sentences, rule_writer
from engine.validation.intervals import LEVEL

Record = dict[str, Any]
BLANK_DECISION = "(blank)"
DIFFERS_MARK = "≠"
DIFFERS_MEANING = (
    "differs from the training rows by more than chance would, allowing for the number of leaves"
)


def _known(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _records(columns: Mapping[str, Sequence[object]]) -> list[Record]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _figures(totals: Totals) -> dict[str, Sequence[object]]:
    measures = {name: _known(values) for name, values in totals.measures.items()}
    return {
        "rows": totals.rows.astype(np.int64).tolist(),
        "events": [None if events is None else int(events) for events in _known(totals.events)],
        "rate": _known(totals.rate),
        "measures": [{name: values[at] for name, values in measures.items()} for at in range(len(totals))],
    }


def segment_records(segments: Segments, as_in_file: bool = False) -> list[Record]:
    tree, leaves, certainty = segments.model.tree, segments.leaves.tolist(), Certainty(segments)
    write = rule_writer(tree.as_in_file() if as_in_file else tree)
    rules = {node: write(rule) for node, rule in all_rules(tree) if tree.is_leaf[node]}
    limits = np.array([certainty.interval(place) for place in range(len(leaves))])
    figures = _figures(segments.totals)
    measures = figures.pop("measures")
    holdout = np.full(len(leaves), np.nan) if segments.holdout is None else segments.holdout.rate
    return _records(
        {
            "leaf": leaves,
            "name": [node_name(tree, leaf) or None for leaf in leaves],
            "action": [tree.action_name(leaf) or None for leaf in leaves],
            "rule": [rules[leaf] for leaf in leaves],
            **figures,
            "rate_low": _known(limits[:, 0]),
            "rate_high": _known(limits[:, 1]),
            "holdout_rate": _known(holdout),
            "holdout_differs": holdout_differs(segments).tolist(),
            "lift": _known(segments.lift_of(segments.totals)),
            "cumulative_rows": _known(segments.cumulative_rows),
            "cumulative_events": _known(segments.cumulative_events),
            "measures": measures,
        }
    )


def segments_json(segments: Segments, swap: SwapSet | None) -> Record:
    by_action = segments.by_action
    names = [
        None if at is None else name for at, name in zip(by_action.actions, by_action.names, strict=True)
    ]
    return {
        "event": segments.event_name,
        "segments": segment_records(segments, as_in_file=True),
        "actions": _records({"action": names, **_figures(by_action.totals)}),
        "swap": [] if swap is None else _records({"old": swap.old, "new": swap.new, **_figures(swap.totals)}),
    }


def segments_table(records: Sequence[Record]) -> pa.Table:
    """From `segment_records`, with a column for each measure."""
    own, measures = [key for key in records[0] if key != "measures"], list(records[0]["measures"])
    columns = [[record[key] for record in records] for key in own]
    columns += [[record["measures"][name] for record in records] for name in measures]
    arrays = [
        pa.array(cells, None if any(cell is not None for cell in cells) else pa.string()) for cells in columns
    ]
    return pa.table(arrays, names=[*own, *free_names(measures, own)[0]])


def caveats(segments: Segments) -> list[str]:
    """What a reader must know of the rows that the figures are from."""
    said = [f"weighted by {segments.weight}"] if segments.weight else []
    if segments.model.holdout_caveat and segments.holdout is not None:
        said.append(f"holdout {segments.model.holdout_caveat}")
    return said


def segments_text(segments: Segments, report: Record) -> str:
    """`report` is from `segments_json`."""
    rate, share, number = segments.rate_style, NumberStyle.SHARE, NumberStyle.NUMBER
    has_event, listed = segments.event is not None, report["segments"]

    def column(records: Sequence[Record], heading: str, key: str, style: NumberStyle) -> list[str]:
        return [heading, *(MISSING if each[key] is None else style.text(each[key]) for each in records)]

    def counts(records: Sequence[Record]) -> list[list[str]]:
        events = [column(records, "Events", "events", NumberStyle.COUNT)] if has_event else []
        rates = column(records, "Rate" if has_event else "Mean", "rate", rate)
        return [column(records, "Rows", "rows", NumberStyle.COUNT), *events, rates]

    def measures(records: Sequence[Record]) -> list[list[str]]:
        values = [record["measures"] for record in records]
        return [column(values, name, name, number) for name in values[0]]

    def table(columns: Sequence[Sequence[str]], left: int) -> str:
        """Without the figures that cannot be had, as where there are no outcomes."""
        filled = [each for at, each in enumerate(columns) if at < left or set(each[1:]) != {MISSING}]
        return aligned(list(zip(*filled, strict=True)), left)

    lows, highs = (column(listed, "", key, rate)[1:] for key in ("rate_low", "rate_high"))
    columns = [["Leaf", *(str(each["leaf"]) for each in listed)], *counts(listed)]
    ranges = [
        MISSING if low == MISSING else f"{low} to {high}" for low, high in zip(lows, highs, strict=True)
    ]
    columns.append([f"{LEVEL:.0%} interval", *ranges])
    if segments.holdout is not None:
        marks = ["", *(f"{DIFFERS_MARK} " if each["holdout_differs"] else "" for each in listed)]
        columns.append(list(map(str.__add__, marks, column(listed, "Holdout", "holdout_rate", rate))))
    columns += [
        column(listed, "Lift", "lift", NumberStyle.RATIO),
        column(listed, "Σ rows", "cumulative_rows", share),
        column(listed, "Σ events" if has_event else "Σ total", "cumulative_events", share),
        *measures(listed),
    ]
    if report["actions"]:
        columns.append(["Action", *(each["action"] or "" for each in listed)])
    sentences = all_sentences(segments.model.tree)
    rules = ["Rule", *(": ".join(filter(None, (each["name"], sentences[each["leaf"]]))) for each in listed)]
    lines = [
        f"{line}  {' '.join(rule.splitlines())}"
        for line, rule in zip(_padded(table(columns, 1)), rules, strict=True)
    ]
    if any(each["holdout_differs"] for each in listed):
        lines.append(f"{DIFFERS_MARK} The holdout {DIFFERS_MEANING}.")

    rows = ", ".join([segments.source_words, *caveats(segments)])
    subject = segments.model.target_spec.shown_name + (f" is {segments.shown_event}" if has_event else "")
    parts = [f"{subject}: {counted(len(listed), 'segment')}, on the {rows}", "\n".join(lines)]
    if actions := report["actions"]:
        names = ["Action", *(each["action"] or WITHOUT_ACTION for each in actions)]
        parts.append(table([names, *counts(actions), *measures(actions)], 1))
    if swap := report["swap"]:
        old = ["Old", *(each["old"] or BLANK_DECISION for each in swap)]
        new = ["New", *(each["new"] or WITHOUT_ACTION for each in swap)]
        parts.append("Swap set\n" + table([old, new, *counts(swap), *measures(swap)], 2))
    return "\n\n".join(parts)


def _padded(text: str) -> list[str]:
    lines = text.split("\n")
    width = max(map(len, lines))
    return [line.ljust(width) for line in lines]

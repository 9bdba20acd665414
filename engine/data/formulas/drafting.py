"""Help with a new column: formulas that need no typing, and what a formula's values look like."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.data.formulas.terms import column_sql, text_sql
from engine.data.profile import label_counts, present_values
from engine.data.table import Column, ColumnSpec, Kind
from engine.data.text import DAY, counted, rounded_number, value_text

OTHER = "Other"
_BINS, _MOST_BARS = 30, 12
# This share at each end joins the outermost bars, or a ratio's few huge values would flatten the rest.
_TAIL = 0.01


def ratio(above: ColumnSpec, below: ColumnSpec) -> tuple[str, str]:
    """A name and a formula, as the next two give."""
    return f"{above.name} per {below.name}", f"{column_sql(above.name)} / {column_sql(below.name)}"


def difference(first: ColumnSpec, second: ColumnSpec) -> tuple[str, str]:
    one, other = column_sql(first.name), column_sql(second.name)
    if Kind.DATE in (first.kind, second.kind):
        return f"Days from {second.name} to {first.name}", f"DAYS_BETWEEN({other}, {one})"
    return f"{first.name} minus {second.name}", f"{one} - {other}"


def grouping(spec: ColumnSpec, group_of: Mapping[str, str], joins_rest: bool) -> tuple[str, str]:
    """The values without a group stay as they are, or become one more. A blank stays blank."""
    column, members = column_sql(spec.name), dict[str, list[str]]()
    for value, group in group_of.items():
        members.setdefault(group, []).append(text_sql(value))
    cases = [f"WHEN {column} IN ({', '.join(own)}) THEN {text_sql(group)}" for group, own in members.items()]
    rest = f"WHEN {column} IS NOT NULL THEN {text_sql(OTHER)}" if joins_rest else f"ELSE {column}"
    return f"{spec.name} group", f"CASE {' '.join(cases)} {rest} END" if cases else ""


def commonest(column: Column, most: int) -> dict[str, int]:
    """The rows of the commonest labels: the largest first, or in the column's order if it has one."""
    counts = label_counts(column)
    chosen = np.argsort(-counts, kind="stable")[:most]
    chosen = np.sort(chosen) if column.kind is Kind.ORDERED else chosen
    return {column.spec.labels[at]: int(counts[at]) for at in chosen.tolist()}


@dataclass(frozen=True)
class Histogram:
    """Rows by label or by interval."""

    counts: Ints
    # One for each bar of labels. Intervals have two, for the ends.
    words: tuple[str, ...]
    has_labels: bool
    summary: str


def brief_value(spec: ColumnSpec, value: float) -> str:
    return rounded_number(value) if spec.kind is Kind.NUMBER and value == value else value_text(spec, value)


def histogram(column: Column) -> Histogram:
    spec, values = column.spec, present_values(column)
    blanks = len(column.values) - len(values)
    if not len(values):
        return Histogram(np.zeros(0, np.int64), (), True, "Blank in every row")
    rest = f" · {counted(blanks, 'blank') if blanks else 'no blanks'}"
    if spec.kind.has_labels:
        rows = commonest(column, _MOST_BARS)
        summary = f"{spec.kind.capitalize()} · {counted(len(spec.labels), 'value')}{rest}"
        return Histogram(np.array([*rows.values()]), tuple(rows), True, summary)
    least, most = float(values.min()), float(values.max())
    low, high = np.quantile(
        values[:: len(values) // 50_000 + 1], [_TAIL, 1 - _TAIL], method="nearest"
    ).tolist()
    low, high = (least, most) if low == high or most - least <= 2 * (high - low) else (low, high)
    # Halved, so that the distance between huge numbers stays finite.
    halves, width = np.clip(values, low, high) / 2 - low / 2, (high / 2 - low / 2) / _BINS or 1
    if not (values[:1000] % (step := DAY if spec.kind is Kind.DATE else 1)).any():
        # Each bar must span as many whole values as the next.
        width = np.ceil((2 * width + step / _BINS) / step) * step / 2
    counts = np.bincount(np.minimum(halves / width, _BINS - 1).astype(np.intp))
    first, last = brief_value(spec, low), brief_value(spec, high)
    ends = (f"≤ {first}" if low > least else first, f"≥ {last}" if high < most else last)
    summary = f"{spec.kind.capitalize()} · {brief_value(spec, least)} to {brief_value(spec, most)}{rest}"
    return Histogram(counts, ends, False, summary)

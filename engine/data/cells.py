"""Bringing any Arrow table to the few types that columns are read from, under distinct names."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.findings import Declared, Findings
from engine.data.table import Kind
from engine.data.text import quoted, some
from engine.data.values import labels, times
from engine.data.values.objects import object_text
from engine.notes import Wording

_RENAMED = Wording("renamed-columns", "Columns with the name of an earlier one were renamed: {names}.")


def placeholder(position: int) -> str:
    return f"column_{position + 1}"


def distinct_names(names: Sequence[str], findings: Findings) -> list[str]:
    tidy = [
        unicodedata.normalize("NFC", labels.unescaped(" ".join(name.strip("\ufeff\0").splitlines()).strip()))
        for name in names
    ]
    taken, used, result, renamed = set(tidy), set(), [], []
    copies: dict[str, int] = {}
    for position, given in enumerate(tidy):
        name = base = given or placeholder(position)
        while name in used or (name != given and name in taken):
            copies[base] = copies.get(base, 1) + 1
            name = f"{base}_{copies[base]}"
        if given and name != given:
            renamed.append(f"{quoted(given)} to {quoted(name)}")
        used.add(name)
        result.append(name)
    if renamed:
        findings.notes.append(_RENAMED(names=some(renamed)))
    return result


def _plain_type(field: Any, cells: Cells) -> tuple[Any, Cells]:
    kind = field.type
    if arrow.is_coded(field) and Declared.is_on(field) and pa.types.is_string(kind.value_type):
        return field.with_nullable(True), cells
    if arrow.is_coded(field):
        values = (
            [text for chunk in arrow.chunks(cells) for text in labels.spellings(chunk.dictionary)[0]]
            if kind.ordered
            else []
        )
        declared = Declared(
            Kind.ORDERED if kind.ordered else Kind.CATEGORY, tuple((text, text) for text in values)
        )
        field = declared.attach(field)
        cells, kind = cells.cast(kind.value_type), kind.value_type
    if (
        pa.types.is_decimal(kind)
        or pa.types.is_large_string(kind)
        or pa.types.is_string_view(kind)
        or pa.types.is_null(kind)
    ):
        cells = cells.cast(pa.string())
    elif pa.types.is_duration(kind) or pa.types.is_time(kind):
        cells = times.time_cells(times.typed_seconds(cells))
        field = field if Declared.of(field).kind else Declared(Kind.TIME).attach(field)
    elif pa.types.is_float16(kind):
        cells = cells.cast(pa.float32())
    elif pa.types.is_timestamp(kind) and kind.tz:
        cells = cells.cast(pa.timestamp(kind.unit))
    elif not (pa.types.is_primitive(kind) or pa.types.is_string(kind)) or pa.types.is_interval(kind):
        cells = arrow.from_texts([object_text(value) for value in cells.to_pylist()])
    return field.with_type(cells.type).with_nullable(True), cells


def plain_cells(cells: pa.Table, findings: Findings) -> pa.Table:
    """Only text, numbers, booleans, dates and timestamps are left. Times and durations become text.

    Text stays coded where its reader asks for that, by declaring the column.
    """
    names = distinct_names(cells.column_names, findings)
    pairs = [
        _plain_type(field.with_name(name), column)
        for field, name, column in zip(cells.schema, names, cells.columns, strict=True)
    ]
    return pa.Table.from_arrays(
        [column for _, column in pairs], schema=pa.schema([field for field, _ in pairs])
    )

"""A table or view of a SQLite file, which is opened read-only, and the cells of any database's rows."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.limits import check_size
from engine.data.readers.request import ReadRequest
from engine.data.values.objects import text_cells, typed_cells

BATCH_ROWS = 5000
_LISTING = (
    r"SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
)


def _select(database: sqlite3.Connection, what: str, name: str) -> sqlite3.Cursor:
    escaped = name.replace('"', '""')
    return database.execute(f'SELECT {what} FROM "{escaped}"')


def _rank(database: sqlite3.Connection, name: str, request: ReadRequest) -> tuple[int, int]:
    try:
        names = [column[0] for column in _select(database, "*", name).description]
        return request.expected_among(names), _select(database, "count(*)", name).fetchone()[0] * len(names)
    except sqlite3.OperationalError:
        # Such as a virtual table whose extension is not loaded. It is read only if nothing else can be.
        request.progress.check()
        return -1, -1


def read_only_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so a Windows share's name stays in the path: file:////host/share."""
    text = path.as_posix()
    rooted = text if text.startswith("/") else f"/{text}"
    return f"file://{quote(os.fsencode(rooted), '/:')}?mode=ro"


def open_sqlite(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(read_only_uri(path.absolute()), uri=True)
    database.execute("PRAGMA trusted_schema = OFF")
    return database


def read_database(path: Path, request: ReadRequest) -> pa.Table:
    with closing(open_sqlite(path)) as database:
        database.set_progress_handler(lambda: request.progress.cancelled, 100_000)
        listed = dict(database.execute(_LISTING).fetchall())
        name = request.asked_part(list(listed), "table")
        if name is None:
            tables = [name for name, kind in listed.items() if kind == "table"] or list(listed)
            name = max(tables, key=lambda table: _rank(database, table, request))
        request.chose_part(name, "table", clear=False)
        cursor = _select(database, "*", name)
        names = [column[0] for column in cursor.description]
        return joined_batches(fetched_batches(cursor, names), names)


def fetched_batches(cursor: Any, names: list[str]) -> Iterator[pa.Table]:
    """Python's values take many times the room of cells, so only a few rows of them are held."""
    count = 0
    while rows := cursor.fetchmany(BATCH_ROWS):
        count += len(rows)
        check_size(count, len(names))
        yield pa.table([_cells(values) for values in zip(*rows, strict=True)], names=names)


def _cells(values: tuple[Any, ...]) -> Cells:
    if Decimal in set(map(type, values)):
        values = tuple(_number(value) if isinstance(value, Decimal) else value for value in values)
    return typed_cells(values)


def _number(value: Decimal) -> int | float:
    """A long whole number may be a code, and keeps its digits."""
    return int(value) if value.is_finite() and value == value.to_integral_value() else float(value)


def joined_batches(batches: Iterable[pa.Table], names: list[str]) -> pa.Table:
    fetched = list(batches)
    columns = [_joined([batch.column(place) for batch in fetched]) for place in range(len(names))]
    return pa.table(columns, names=names)


def _joined(parts: list[Cells]) -> Cells:
    """A column is text if any batch of it is."""
    types = {part.type for part in parts if part.null_count < len(part)}
    kind = types.pop() if len(types) == 1 else pa.string()

    def alike(part: Cells) -> Cells:
        if part.type == kind:
            return part
        return pa.nulls(len(part), kind) if part.null_count == len(part) else text_cells(part.to_pylist())

    return pa.chunked_array([chunk for part in parts for chunk in arrow.chunks(alike(part))], kind)

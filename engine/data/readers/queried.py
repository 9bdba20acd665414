"""The rows of a table or a query at a database URL: all of them, or a sample that the database draws."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from engine.data import arrow
from engine.data.limits import check_bytes, check_size
from engine.data.location import Database
from engine.data.readers.connection import Session, in_session
from engine.data.readers.database import BATCH_ROWS, fetched_batches, joined_batches
from engine.data.readers.request import ReadRequest
from engine.errors import InputError
from engine.notes import Wording

_PRIME = 2**31 - 1
_NUMBER, _DRAW = "treewright_row", "treewright_draw"
# These refuse to number rows in no order.
_ANY_ORDER = {"tsql": "ORDER BY (SELECT NULL)", "oracle": "ORDER BY NULL", "snowflake": "ORDER BY NULL"}
_SAMPLED = Wording("sampled", "This is a random sample: {rows} of the {whole} rows of {table}.")
_TOO_LARGE = Wording("too-large", "{cause}", "Draw a sample with --sample ROWS.", "Open a sample of it.")


def read_queried(database: Database, request: ReadRequest) -> pa.Table:
    return in_session(database, partial(_read, request), request.progress)


def described_columns(session: Session, source: str) -> list[tuple[str, str]]:
    """Each column's name, and the driver's code for its type."""
    with session.run(f"SELECT * FROM {source} t WHERE 1 = 0") as result:
        # SQLAlchemy's own keys are in lower case where a database stores capitals.
        return [(str(column[0]), str(column[1])) for column in result.cursor.description]


def _read(request: ReadRequest, session: Session) -> pa.Table:
    database, progress, source = session.database, request.progress, session.source()
    names = [name for name, _ in described_columns(session, source)]
    progress.report(0, "Counting the rows")
    whole = int(session.run(f"SELECT COUNT(*) FROM {source} t").scalar_one())
    wanted = min(whole, database.sample or whole)
    try:
        check_size(wanted, len(names))
    except InputError as error:
        raise InputError(_TOO_LARGE(cause=error)) from None
    if wanted == whole:
        return _fetched(session, f"SELECT * FROM {source} t", names, whole, "Reading the rows")
    # A few too many are drawn, so that chance leaves none short.
    drawn = wanted + 6 * math.sqrt(wanted) + 20
    statement = _drawing(session, source, drawn / whole)
    cells = _fetched(session, statement, [*names, _NUMBER, _DRAW], drawn, "Drawing the sample")
    kept = np.sort(np.argsort(arrow.to_floats(cells.columns[-1]), kind="stable")[:wanted])
    request.findings.notes.append(_SAMPLED(rows=f"{len(kept):,}", whole=f"{whole:,}", table=database.name))
    return cells.select(range(len(names))).take(kept)


def _drawing(session: Session, source: str, share: float) -> str:
    """Each row's draw is a random cubic of its number, so all have one chance and any four are independent.

    A hash of the cells would take equal rows together, and few databases can seed their own sampling.
    """
    chance = random.Random(session.database.seed)
    draw = str(chance.randrange(1, _PRIME))
    for _ in range(3):
        draw = f"({draw} * ({_NUMBER} % {_PRIME}) + {chance.randrange(_PRIME)}) % {_PRIME}"
    order = _ANY_ORDER.get(session.dialect, "")
    numbered = f"SELECT t.*, ROW_NUMBER() OVER ({order}) AS {_NUMBER} FROM {source} t"
    drawn = f"SELECT n.*, {session.translated(draw)} AS {_DRAW} FROM ({numbered}) n"
    return f"SELECT * FROM ({drawn}) d WHERE {_DRAW} < {math.ceil(share * _PRIME)}"


def _fetched(session: Session, statement: str, names: list[str], expected: float, doing: str) -> pa.Table:
    def watched(batches: Any) -> Iterator[Any]:
        rows = size = 0
        for batch in batches:
            rows, size = rows + batch.num_rows, size + batch.nbytes
            check_size(rows, len(names))
            check_bytes(size)
            session.progress.report(min(1, rows / max(1, expected)), doing)
            yield batch

    session.progress.report(0, doing)
    if session.dialect == "duckdb":
        # Arrow is quicker, and keeps a 32-bit 4.7 from becoming 4.699999809265137.
        reader = session.driver.sql(statement).to_arrow_reader(10 * BATCH_ROWS)
        return pa.Table.from_batches(list(watched(reader)), reader.schema).rename_columns(names)
    with session.run(statement, streams=True) as result:
        return joined_batches(watched(fetched_batches(result, names)), names)

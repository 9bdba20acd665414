"""Running exported code against the tree, before it is written."""

from __future__ import annotations

import json
import math
import platform
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from importlib import import_module
from types import NoneType
from typing import Any

import numpy as np

from engine.analysis.leaf_columns import NO_COLUMNS, LeafColumns
from engine.data import arrow
from engine.data.table import ColumnSpec, Kind
from engine.data.text import quoted
from engine.data.values import numbers
from engine.errors import InputError
from engine.export.code.cleaning import Cleaning, Cleanings, stray_notes
from engine.export.code.pmml.model import Document
from engine.export.code.pmml.scorer import Scorer
from engine.export.code.sql.dialects import SQLITE, Dialect
from engine.export.code.sql.query import Query, sql_query
from engine.export.code.sql.readings import ZONED, Reading, reading_of
from engine.export.code.sql.syntax import Syntax
from engine.export.code.trial_rows import trials
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.progress import Progress

Rows = Sequence[tuple[Any, ...]]
# Gives each row's prediction, its leaf, and its values of the leaf columns.
Runner = Callable[[Rows], Rows]

_CELLS_KEPT = 2**16

_AGREES = Wording(
    "self-check-agrees",
    "Self-check in {engine}: agrees on {count} of {count} rows, some made up to test each split.",
)
_NOT_RUN = Wording(
    "self-check-in-sqlite",
    "The {dialect} query was not run. Its SQLite version passed the self-check in {engine}.",
)
_AGREES_IF_STORED = Wording(
    "self-check-as-stored",
    "The {what} passed the self-check in {engine}, but not on the file's own spellings.",
)
_NEEDS = Wording(
    "sql-needs",
    "{column} needs {needs}, and was checked so. "
    "The query stops with an error at a spelling that it cannot read, such as {cell}.",
)


def check_python(
    model: Model,
    cleanings: Cleanings,
    source: str,
    progress: Progress,
    added: LeafColumns = NO_COLUMNS,
) -> list[Note]:
    module: dict[str, Any] = {}
    # Our own text, in which users' text is only ever a literal or a comment.
    exec(compile(source.encode(), "exported module", "exec"), module)
    # The rows that are tried differ in few cells.
    module["_read"] = lru_cache(_CELLS_KEPT, typed=True)(module["_read"])
    specs = [cleaning.spec for cleaning in cleanings.values()]
    names, percentages = [spec.name for spec in specs], [spec for spec in specs if spec.unit == "%"]

    def named(row: tuple[Any, ...]) -> dict[str, Any]:
        cells = dict(zip(names, row, strict=True))
        # The module takes no small percentage without its sign.
        for spec in percentages:
            if isinstance(cells[spec.name], float):
                cells[spec.name] = _as_text(spec, cells[spec.name])
        return cells

    find_leaf, reached = module["leaf"], list[Any]([0])
    # The other functions call `leaf`, so answering for it saves more walks down the tree.
    module["leaf"] = lambda row: reached[0]
    functions = [module[name] for name in ("predict", "leaf", *added)]

    def answers(row: Any) -> tuple[Any, ...]:
        reached[0] = find_leaf(row)
        return tuple([function(row) for function in functions])

    def run(rows: Rows) -> Rows:
        try:
            cells = list(map(named, rows))
            found = list(map(answers, cells))
            for frame in _frames(cells, specs, module["_read"]):
                columns = (each.astype(object).where(each.notna(), None).tolist() for each in answers(frame))
                for own, other in zip(found, zip(*columns, strict=True), strict=True):
                    if own != other:
                        raise ValueError(f"a row gave {_told(own)}, but in a DataFrame {_told(other)}")
            return found
        except ValueError as error:
            raise InputError(f"The self-check failed, so nothing was written: in Python, {error}.") from error

    engine = f"Python {platform.python_version()}"
    for cleaning in cleanings.values():
        for stray in cleaning.strays:
            with suppress(ValueError):
                if not math.isnan(module["_read"](cleaning.spec.name, stray)):
                    raise cleaning.misread(stray, engine)
    count = _compare(model, cleanings, added, run, engine, (), progress)
    return [_AGREES(engine=engine, count=f"{count:,}"), *stray_notes(cleanings.values())]


def _as_text(spec: ColumnSpec, cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.17e}".replace(".", spec.decimal) + ("%" if spec.unit == "%" else "")
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def _frames(
    rows: Sequence[dict[str, Any]], specs: Sequence[ColumnSpec], read: Callable[[str, Any], Any]
) -> Iterator[Any]:
    """With the cells as they are, and with numbers and dates in their own types, which are read at once."""
    pd = import_module("pandas")
    frame = pd.DataFrame(rows, range(len(rows)), dtype=object)
    yield frame
    for spec in specs:
        if spec.kind in (Kind.NUMBER, Kind.DATE) and spec.unit != "%":
            values = np.array([read(spec.name, row[spec.name]) for row in rows], float)
            is_date = spec.kind is Kind.DATE
            frame[spec.name] = np.round(values * 1e6).astype("datetime64[us]") if is_date else values
    yield frame


def check_pmml(model: Model, cleanings: Cleanings, document: Document, progress: Progress) -> list[Note]:
    scorer, engine = Scorer(document.text), "Treewright's PMML scorer"
    prediction, leaf, *others = scorer.outputs
    tree, classes = model.tree, len(model.probable_classes)
    names = [cleaning.spec.name for cleaning in cleanings.values()]
    texts = [cleanings[at].spec for at in document.texts]
    unchecked = (
        dict(zip(tree.leaves.tolist(), tree.probabilities(tree.leaves), strict=True)) if classes else {}
    )

    def answers(row: tuple[Any, ...]) -> tuple[Any, ...]:
        cells = dict(zip(names, row, strict=True))
        for spec in texts:
            if not isinstance(cells[spec.name], (str, NoneType)):
                cells[spec.name] = _as_text(spec, cells[spec.name])
        given = scorer(cells)
        if given[leaf] is None:
            return None, None
        node, rest = int(given[leaf]), [given[name] for name in others]
        if node in unchecked and np.abs(unchecked.pop(node) - rest[:classes]).max() > 1e-12:
            raise ValueError(f"leaf {node} has other probabilities than in the tree")
        return given[prediction], node, *rest[classes:]

    def run(rows: Rows) -> Rows:
        try:
            return list(map(answers, rows))
        except ValueError as error:
            raise InputError(f"The self-check failed, so nothing was written: in PMML, {error}.") from error

    count = _compare(model, cleanings, document.added, run, engine, document.unread, progress)
    if document.unread:
        return [_AGREES_IF_STORED(what="document", engine=engine)]
    return [_AGREES(engine=engine, count=f"{count:,}")]


def check_sql(model: Model, cleanings: Cleanings, query: Query, progress: Progress) -> list[Note]:
    """SQLite is the only database at hand, so for another dialect the tree's SQLite query is run."""
    engine, dialect = f"SQLite {sqlite3.sqlite_version}", query.dialect
    if dialect is not SQLITE or len(query.table) > 1:
        query = sql_query(model, cleanings, SQLITE, "data", query.added)
    name = Syntax(SQLITE).name
    names = [cleaning.spec.name for cleaning in cleanings.values()]
    table, padding = name(query.table[0]), () if names else (None,)
    with closing(sqlite3.connect(":memory:")) as database:
        database.set_progress_handler(lambda: progress.cancelled, 1_000_000)
        # Each list of values is a temporary table.
        database.execute("PRAGMA temp_store = MEMORY")

        def run(rows: Rows) -> Rows:
            database.execute(f"DELETE FROM {table}")
            marks = ", ".join("?" * (len(names) or 1))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", (row + padding for row in rows))
            return [row[-2 - len(query.added) :] for row in database.execute(query.text)]

        try:
            for cleaning in cleanings.values():
                _check_strays(cleaning, engine, database)
            needs = {
                column: need
                for column, cleaning in cleanings.items()
                if (need := _need(cleaning, dialect, database))
            }
            database.execute(f"CREATE TABLE {table} ({', '.join(map(name, names)) or 'unused'})")
            count = _compare(model, cleanings, query.added, run, engine, needs, progress)
        except sqlite3.Error as error:
            progress.check()
            raise InputError(
                f"The self-check could not run, so nothing was written. SQLite: {error}."
            ) from error
    if dialect is not SQLITE:
        outcome = _NOT_RUN(dialect=dialect.title, engine=engine)
    elif needs:
        outcome = _AGREES_IF_STORED(what="query", engine=engine)
    else:
        outcome = _AGREES(engine=engine, count=f"{count:,}")
    return [outcome, *needs.values(), *stray_notes(cleanings.values())]


def _first_cell(
    reading: Reading, texts: Sequence[str], test: str, database: sqlite3.Connection
) -> str | None:
    """The first of the texts that passes the test, as a cell of the reading's column."""
    cells = f"SELECT value AS {reading.column} FROM json_each(?)"
    found = database.execute(f"SELECT * FROM ({cells}) WHERE {test} LIMIT 1", [json.dumps(texts)]).fetchone()
    return None if found is None else str(found[0])


def _check_strays(cleaning: Cleaning, engine: str, database: sqlite3.Connection) -> None:
    if cleaning.strays:
        reading = reading_of(Syntax(SQLITE), cleaning)
        is_read = f"CASE WHEN {reading.refusal} THEN 0 ELSE {reading.value} IS NOT NULL END"
        if (stray := _first_cell(reading, cleaning.strays, is_read, database)) is not None:
            raise cleaning.misread(stray, engine)


def _need(cleaning: Cleaning, dialect: Dialect, database: sqlite3.Connection) -> Note | None:
    """If the query refuses some of a column's own cells, a note that says how to store them."""
    spec, cells, sql = cleaning.spec, cleaning.cells, Syntax(SQLITE)
    is_spelled = arrow.is_text(cells) or (spec.kind is Kind.DATE and cleaning.is_formatted)
    if spec.kind.has_labels or not is_spelled:
        return None
    if spec.kind is Kind.NUMBER and not cleaning.is_formatted and numbers.are_plain(cells):
        return None
    reading = reading_of(sql, cleaning)
    refusal = reading.refusal
    if spec.kind is Kind.DATE and dialect is not SQLITE:
        refusal += f" OR {sql.matches(reading.text, ZONED)}"
    refused = _first_cell(reading, cleaning.own_texts.to_pylist(), refusal, database)
    return None if refused is None else _NEEDS(column=spec.name, needs=reading.needs, cell=quoted(refused))


def _compare(
    model: Model,
    cleanings: Cleanings,
    added: LeafColumns,
    run: Runner,
    engine: str,
    stored: Collection[int],
    progress: Progress,
) -> int:
    tree, count = model.tree, 0
    expected = {
        leaf: (tree.predicted(leaf), leaf, *(values[leaf] for values in added.values()))
        for leaf in tree.leaves.tolist()
    }
    for trial in trials(model, cleanings, stored):
        progress.report(trial.done, "Checking the code against the tree")
        for row, leaf, got in zip(trial.rows, trial.leaves.tolist(), run(trial.rows), strict=True):
            if got != expected[leaf] and not all(map(_is_same, got, expected[leaf])):
                cells = {
                    cleaning.spec.name: cell for cleaning, cell in zip(cleanings.values(), row, strict=True)
                }
                raise InputError(
                    f"The self-check failed, so nothing was written. {engine} gave {_told(got)}, "
                    f"and the tree {_told(expected[leaf])}, for {cells!r:.400}."
                )
        count += len(trial.rows)
    return count


def _told(answers: tuple[Any, ...]) -> str:
    prediction, leaf, *others = answers
    return f"{prediction!r} at leaf {leaf}" + "".join(f" with {other!r}" for other in others)


def _is_same(got: Any, expected: str | float | None) -> bool:
    """Some builds of SQLite misread a number's 17th digit."""
    if isinstance(expected, float) and isinstance(got, float):
        return abs(got - expected) <= 5e-16 * abs(expected)
    return bool(got == expected)

"""The queries that count a table's rows, and their totals in the form that segments and monitoring take."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from engine.analysis.drift import Bins, Drift, LaterRows, check_filter, drift_of
from engine.analysis.swap_set import (
    Basis,
    Decisions,
    IfThen,
    OldTree,
    check_decisions,
    column_decisions,
)
from engine.arrays import Floats, Ints
from engine.data import arrow
from engine.data.cells import distinct_names
from engine.data.filters import tested_columns
from engine.data.findings import Findings
from engine.data.formulas.columns import made_from
from engine.data.inference.building import table_from_cells
from engine.data.location import Database
from engine.data.names import meant
from engine.data.readers.connection import Session, in_session
from engine.data.readers.queried import described_columns
from engine.data.schema import Schema, lacks_columns
from engine.data.table import Column, ColumnSpec, Table
from engine.data.text import quoted
from engine.errors import InputError
from engine.export.code.sql.dialects import dialect_named
from engine.export.code.sql.syntax import case
from engine.export.counting.expressions import RowSql
from engine.learning.model import Model
from engine.learning.samples import ScoredRows, usable_rows
from engine.learning.tally import Moments, Tally
from engine.notes import Wording
from engine.progress import SILENT, Progress

# Spellings of one decision are told apart in the database, and merged here.
_MOST_SPELLINGS = 1000
_OLD = "treewright_old"
# Drivers' codes for the types whose cast to a double is the number that is fetched: integers and doubles.
_PLAIN_NUMBERS = {
    "duckdb": ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "DOUBLE"),
    "postgres": ("20", "21", "23", "701"),
    "mysql": ("1", "2", "3", "5", "8", "9"),
}
_NO_DIALECT = Wording(
    "no-dialect",
    "Treewright writes no SQL for {dialect}, so cannot count there.",
    "--sample ROWS fetches rows.",
)


def count_segments(
    model: Model, database: Database, old: Basis | None = None, progress: Progress = SILENT
) -> tuple[ScoredRows, Decisions | None]:
    """What `Segments` and `swap_set` take."""

    def work(session: Session) -> tuple[ScoredRows, Decisions | None]:
        counter = _Counter(model, session)
        progress.report(0.1, "Counting in the database")
        table, tally, decisions = counter.tally(with_measures=True, old=old)
        return usable_rows(table, model.settings, tally), decisions

    return in_session(database, work, progress)


def monitor_database(
    model: Model, database: Database, filtered: bool = True, progress: Progress = SILENT
) -> Drift:
    def work(session: Session) -> Drift:
        counter = _Counter(model, session, model.settings.where if filtered else ())
        progress.report(0.05, "Counting in the database")
        table, tally, _ = counter.tally()
        later = LaterRows(
            table, tally.passing if counter.where else None, counter.absent, counter.histogram, tally
        )
        return drift_of(model, later, progress.part(0.2, 1))

    return in_session(database, work, progress)


def database_columns(database: Database, progress: Progress = SILENT) -> list[str]:
    described = in_session(database, lambda session: described_columns(session, session.source()), progress)
    return [name for name, _ in described]


class _Counter:
    """Counts one table or query by one model."""

    def __init__(self, model: Model, session: Session, where: Sequence[str] = ()) -> None:
        self.model, self.where, self._session, self._name = model, where, session, session.database.name
        try:
            self._dialect = dialect_named(session.dialect)
        except InputError:
            raise InputError(_NO_DIALECT(dialect=session.dialect)) from None
        self._source = session.source()
        described = described_columns(session, self._source)
        self._names = [name for name, _ in described]
        self._is_plain = [code in _PLAIN_NUMBERS.get(session.dialect, ()) for _, code in described]
        self._plain: set[str] = set()
        # The table's columns in SQL, under the names that the trees know them by.
        self._renamed: dict[str, str] = {}
        self.absent = self._match(model)
        self._headings = Table.without_rows(model.columns)
        self._filtering = tested_columns(self._headings, where)
        check_filter(self._name, self._filtering, self.absent)

    def _match(self, model: Model, *needed: str) -> list[str]:
        """Finds the model's columns as it would in a file, and returns those that are not there."""
        schema, names = Schema.of(model).needing(*needed), distinct_names(self._names, Findings())
        places = schema.places(pa.table([pa.nulls(0)] * len(names), names=names))
        self._renamed |= {name: f"t.{self._session.quoted(self._names[at])}" for name, at in places.items()}
        self._plain |= {name for name, at in places.items() if self._is_plain[at]}
        absent = [spec.name for spec in model.columns if not spec.formula and spec.name not in places]
        if missing := [name for name in absent if name in schema.needed]:
            raise lacks_columns(self._name, missing)
        return [*absent, *made_from(model.columns, absent)]

    @property
    def _table(self) -> str:
        renamed = [f"{column} AS {self._session.quoted(name)}" for name, column in self._renamed.items()]
        return f"(SELECT {', '.join(renamed or ['1 AS one'])} FROM {self._source} t)"

    def _reading(self, names: Iterable[str | None]) -> RowSql:
        present = [name for name in names if name is not None and name not in self.absent]
        return RowSql(self.model, self._dialect, [*present, *self._filtering], self._plain)

    def _grouped(
        self,
        each_row: Mapping[str, str],
        keys: Sequence[str],
        sums: Sequence[str],
        kept: Sequence[str] = (),
    ) -> list[Sequence[Any]]:
        """The columns of the result: the keys, which are among `each_row`, and then the sums."""
        rows = ",\n".join(f"{value} AS {name}" for name, value in each_row.items())
        rows = f"SELECT {rows}\nFROM {self._table} t\nWHERE {' AND '.join(kept) or '1 = 1'}"
        listed = ", ".join([*keys, *(f"SUM({each})" for each in sums)])
        found = self._session.run(f"SELECT {listed}\nFROM ({rows}) r\nGROUP BY {', '.join(keys)}").all()
        if not found:
            raise InputError(f"{self._name} has no rows.")
        return list(zip(*found, strict=True))

    def tally(
        self, with_measures: bool = False, old: Basis | None = None
    ) -> tuple[Table, Tally, Decisions | None]:
        """One pass over the rows."""
        model, target, weight = self.model, self.model.settings.target, self.model.settings.weight
        measures = [
            each
            for each in (model.measures if with_measures else ())
            if set(self.absent).isdisjoint(each.columns(model.columns))
        ]
        read = list(dict.fromkeys(name for each in measures for name in each.columns(model.columns)))
        parts = list(dict.fromkeys(part for each in measures for part in each.parts))
        row = self._reading([*Schema.of(model).inputs, target, weight, *read])
        double, guards = row.sql.double, row.leaf_guards()
        outcome = double("NULL") if target in self.absent else row.value(target)
        weighs = double("NULL") if weight is None or weight in self.absent else row.number(weight)
        # Sums are taken about the training mean, so large values keep their small differences.
        centre = 0.0 if model.classes else float(model.baseline[0])
        each_row = {
            "leaf": row.leaf(),
            "passes": row.passes(self.where),
            "class_code": outcome if model.classes else case([(f"{outcome} IS NOT NULL", "0")]),
            "weight_sign": f"SIGN({weighs})",
        }
        if old is not None:
            each_row["decision"], more = self._decision(old)
            guards += more
        keys = list(each_row)
        each_row["w"] = double(case([(f"{weighs} > 0", weighs)], "1"))
        each_row["d"] = "0" if model.classes else f"{outcome} - ({row.sql.number(centre)})"
        extras = [*map(row.part, parts), *map(row.holds_value, read)]
        each_row |= {f"x{at}": value for at, value in enumerate(extras)}
        sums = [double("1"), "w", "w * d", "w * d * d", "w * w", "w * w * d", "w * w * d * d"]
        sums += [f"w * x{at}" for at in range(len(extras))]
        # In a WHERE, guards could run before the query's own, and stop at a row that it leaves out.
        checked = {"checked": case([(" AND ".join(guards), "1")]) if guards else "1"}
        _, *columns = self._grouped(checked | each_row, [*checked, *keys], sums)

        leaves, passes, label, sign = np.array(columns[:4], np.float64)
        rows, *totals = np.nan_to_num(np.array(columns[len(keys) :], np.float64))
        if (sign < 0).any():
            raise InputError(
                f"Weights run from 0, but {quoted(str(weight))} has negative ones in {self._name}."
            )
        plain, squared = _moments(centre, *totals[:3]), _moments(centre, *totals[3:6])
        by_part = dict(zip(parts, totals[6:], strict=False))
        empty = {name for name, held in zip(read, totals[6 + len(parts) :], strict=True) if not held.any()}
        by_name = {
            each.name: np.column_stack([by_part[part] for part in each.parts])
            if each in measures and empty.isdisjoint(each.columns(model.columns))
            else np.full((len(rows), len(each.parts)), np.nan)
            for each in model.measures
        }
        values = {target: label if model.classes else label + plain.mean, weight: sign * plain.weight}
        own = tuple(Column(spec, values[spec.name]) for spec in model.columns if spec.name in values)
        tally = Tally(leaves.astype(np.int64), rows, passes > 0, plain, squared, by_name)
        return Table(own, self._name), tally, None if old is None else self._decisions(old, columns[4])

    def _decision(self, basis: Basis) -> tuple[str, list[str]]:
        """What the old decision goes by, and the guards that it needs."""
        if isinstance(basis, OldTree):
            self._match(basis.model)
            row = RowSql(basis.model, self._dialect, Schema.of(basis.model).inputs, self._plain)
            return row.leaf(), row.leaf_guards()
        if isinstance(basis, IfThen):
            names = tested_columns(self._headings, [basis.condition])
            self._match(self.model, *names)
            row = self._reading(names)
            return row.passes([basis.condition]), row.sql.guards()
        if self._derived(basis) is not None:
            self._match(self.model, basis)
            row = self._reading([basis])
            value, guards = row.value(basis), row.sql.guards()
        elif (name := meant(basis, self._names)) is None:
            raise InputError(f"{self._name} has no column {quoted(basis)}.")
        else:
            self._renamed[_OLD] = self._dialect.text.format(f"t.{self._session.quoted(name)}")
            value, guards = f"t.{self._session.quoted(_OLD)}", []
        different = self._session.run(f"SELECT COUNT(DISTINCT {value}) FROM {self._table} t").scalar_one()
        if different > _MOST_SPELLINGS:
            check_decisions(basis, different)
        return value, guards

    def _derived(self, name: str) -> ColumnSpec | None:
        return next((spec for spec in self.model.columns if spec.formula and spec.name == name), None)

    def _decisions(self, basis: Basis, keys: Sequence[Any]) -> Decisions:
        if isinstance(basis, OldTree):
            return basis.decisions(np.array(keys, np.int64))
        if isinstance(basis, IfThen):
            return basis.decisions(np.array(keys, np.int64) > 0)
        if (spec := self._derived(basis)) is not None:
            spec = replace(spec, labels=(*spec.labels, "(unseen)")) if spec.kind.has_labels else spec
            return column_decisions(Column(spec, np.array(keys, np.float64)))
        cells = pa.table([arrow.from_texts(keys)], names=[basis])
        return column_decisions(table_from_cells(cells, self._name).columns[0])

    def histogram(self, _: Ints, weight: str | None, name: str, bins: Bins) -> Floats:
        """One pass over the rows. The tally's guards have checked the weight and the filter's columns."""
        row = self._reading([weight])
        weighs = "1" if weight is None else row.number(weight)
        each_row = {
            "bin": RowSql(self.model, self._dialect, [name], self._plain).bin(name, bins),
            "w": weighs,
        }
        kept = [f"{row.passes(self.where)} = 1", f"{weighs} > 0"]
        found, sums = self._grouped(each_row, ["bin"], [row.sql.double("w")], kept)
        return np.bincount(np.array(found, np.int64), np.array(sums, np.float64), bins.count).astype(
            np.float64
        )


def _moments(centre: float, weight: Floats, distances: Floats, squares: Floats) -> Moments:
    shift = distances / weight
    return Moments(weight, centre + shift, np.maximum(squares / weight - shift**2, 0.0))

"""Monitoring a tree on a later file, or on a part of its own table: what is stable, and what moved."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.analysis.movement import Counted, Movement, movement
from engine.arrays import Bools, Floats, Ints, weights_of
from engine.data.filters import matching_rows, tested_columns
from engine.data.location import Location
from engine.data.options import ReadOptions
from engine.data.profile import suggest_time
from engine.data.schema import Schema, names_in_file, with_unseen_labels
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import counted, quoted, some_quoted
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.predictor import rows_needed
from engine.learning.problem import Role, Seal, checked_weights
from engine.learning.tally import Tally, row_count
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.tree.routing import place
from engine.tree.shape import Shape

# An empty bin would make the index infinite, so a share counts as at least this.
_LEAST_SHARE = 1e-4
_BINS, _MOST_CATEGORIES = 10, 50

_SWITCH_OFF = {"command": "--no-filter takes every row.", "window": "Untick “Training filter” for every row."}
_FILTERED = Wording("monitor-filtered", "Left out {rows} by the training filter, {filter}.", **_SWITCH_OFF)
_NONE_PASS = Wording(
    "monitor-none-pass", "No row of {file} passes the training filter, {filter}.", **_SWITCH_OFF
)
_CANNOT_FILTER = Wording(
    "monitor-cannot-filter", "{file} lacks {columns}, which the training filter needs.", **_SWITCH_OFF
)
_NO_OUTCOMES = Wording("no-outcomes", "{file} has no outcomes in {column}, so rates are not compared.")
_SOME_OUTCOMES = Wording("some-outcomes", "The later rates leave out {rows} with a blank in {column}.")
_NEW_CLASSES = Wording("monitor-new-classes", "{column} has a class that the tree never saw in {rows}.")
_NO_WEIGHTS = Wording("monitor-unweighted", "{file} has no weights in {column}, so every row counts once.")
_WEIGHTLESS = Wording("monitor-weightless", "Left out {rows} with no weight.")
_ABSENT = Wording("monitor-absent", "{file} lacks {columns}.")
_NO_COLUMNS = Note("needs-rows", rows_needed("The PSI of a column"))
_FLATTERED = Note(
    "training-rates",
    "There is no holdout, and no rows to cross-validate on. The earlier rates are the training rows', "
    "which flatter, so a node may seem to have moved.",
)


@dataclass(frozen=True, eq=False)
class Drift:
    """A later file against the training rows, or a part of the tree's own table against the rest."""

    file: str
    rows: int
    # The column that weighs the later rows.
    weight: str | None
    # The population stability index of the leaves, and of each column that the file has, highest first.
    psi: float
    columns: dict[str, float]
    movement: Movement
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False)
class Bins:
    """How a column's values are put in bins, as its training values suggest. Blanks have the first."""

    count: int
    # A value goes up to an edge. Without edges, `of_label` has the bin of each label, of others, of a blank.
    edges: Floats | None = None
    of_label: Ints | None = None

    def of(self, values: Floats) -> Ints:
        if self.of_label is not None:
            return self.of_label[np.fmax(values, -1).astype(np.intp)]
        assert self.edges is not None
        return np.where(np.isnan(values), 0, np.searchsorted(self.edges, values) + 1)


@dataclass(frozen=True, eq=False)
class _Part:
    """The rows of a model's own table that meet conditions on some columns."""

    chosen: Bools
    columns: Collection[str]
    # The other training and holdout rows.
    rest: Ints


@dataclass(frozen=True, eq=False)
class LaterRows:
    """A file's rows, a database's groups of them, or a part of the model's own table."""

    table: Table
    # Which pass the training filter; None if it is not applied.
    passing: Bools | None
    # The model's columns that they lack.
    absent: Collection[str]
    # The weight in each bin of a column, given the rows that count and the column that weighs them.
    histogram: Callable[[Ints, str | None, str, Bins], Floats]
    tally: Tally | None = None
    part: _Part | None = None

    def counted(self, shape: Shape, rows: Ints, target: Column, weights: Floats | None) -> Counted:
        if self.tally is None:
            return Counted.of(shape, place(shape, self.table, rows), target, weights)
        return Counted.of_tally(shape, self.tally, rows, target)


def stability_index(then: Floats | Ints, now: Floats | Ints) -> float:
    """From the weight in each bin."""
    old, new = (np.maximum(weights / weights.sum(), _LEAST_SHARE) for weights in (then, now))
    return float(((new - old) * np.log(new / old)).sum())


def read_later_file(
    model: Model, path: Location, options: ReadOptions = ReadOptions(), progress: Progress = SILENT
) -> Table:
    """It must have the columns that the tree asks about. The target and the weight may be absent."""
    settings, known = model.settings, Table.without_rows(model.columns)
    extras = filter(None, [settings.target, settings.weight, *tested_columns(known, settings.where)])
    # Only needed and wanted columns are checked for stray text and other units.
    table = Schema.of(model).wanting(*extras).read(path, options, progress)
    if not table.rows:
        raise InputError(f"{table.name} has a header but no rows.")
    return table


def monitor(model: Model, table: Table, filtered: bool = True, progress: Progress = SILENT) -> Drift:
    """For a table from `read_later_file`. Unless `filtered`, rows that fail the training filter count too."""
    absent, passing = _absent(table), None
    if filtered and model.settings.where:
        check_filter(table.name, tested_columns(table, model.settings.where), absent)
        # A copy without rows lists only the labels that its splits name.
        passing = matching_rows(table if model.has_rows else with_unseen_labels(table), model.settings.where)
    return drift_of(model, LaterRows(table, passing, absent, partial(_histogram, table)), progress)


def period_column(model: Model) -> str | None:
    """The column that most likely parts the model's own rows into periods."""
    table, settings = model.data.table, model.settings
    return settings.holdout_time or next(
        iter(tested_columns(table, settings.holdout_where)), suggest_time(table)
    )


def monitor_part(
    model: Model,
    where: Sequence[str],
    filtered: bool = True,
    progress: Progress = SILENT,
    seal: Seal | None = None,
) -> Drift:
    """The model's own rows that meet the conditions, against the rest. Sealed rows are on neither side."""
    problem, words = model.data, " and ".join(where)
    table, roles = replace(problem.table, name=words, notes=()), problem.roles
    is_hidden = problem.is_hidden(slice(None), seal)
    chosen = matching_rows(problem.table, where) & ~is_hidden
    rest = np.flatnonzero(np.isin(roles, (Role.TRAIN, Role.HOLDOUT)) & ~chosen).astype(np.int32)
    if not chosen.any():
        raise InputError(f"No row has {words}{', outside the sealed test' if is_hidden.any() else ''}.")
    if not len(rest):
        raise InputError(f"Every row has {words}, so none is left to compare with.")
    passing = matching_rows(table, model.settings.where) if filtered else None
    part = _Part(chosen, tested_columns(table, where), rest)
    return drift_of(model, LaterRows(table, passing, (), partial(_histogram, table), part=part), progress)


def _histogram(table: Table, rows: Ints, weight: str | None, name: str, bins: Bins) -> Floats:
    weights = None if weight is None else table[weight].values[rows]
    return np.bincount(bins.of(table[name].values[rows]), weights, bins.count).astype(np.float64)


def drift_of(model: Model, later: LaterRows, progress: Progress) -> Drift:
    model.check_figures("Monitoring")
    table, tally = later.table, later.tally
    settings, shape, notes = model.settings, model.tree.shape, list(table.notes)
    usable = _passing(model, later, notes)
    weight, weights = settings.weight, None
    if weight is not None and np.isnan(table[weight].values).all():
        notes.append(_NO_WEIGHTS(file=table.name, column=weight))
        weight = None
    if weight is not None:
        weights = checked_weights(table, weight, settings.target)
        if weightless := row_count(usable & ~(weights > 0), tally):
            notes.append(_WEIGHTLESS(rows=counted(weightless, "row")))
        usable = usable & (weights > 0)
        if not usable.any():
            raise InputError(f"No row of {table.name} that is left has a weight in {quoted(weight)}.")
    rows = np.flatnonzero(usable).astype(np.int32)
    nothing = Column(ColumnSpec("", Kind.NUMBER), np.zeros(table.rows))
    every = later.counted(shape, rows, nothing, weights)
    # In a database, the columns are most of the work.
    split = 0.8 if tally is None else 0.1
    rest = None if later.part is None else later.part.rest
    moved = movement(
        model, every, _outcomes(model, later, rows, weights, notes), progress.part(0, split), rest
    )
    if moved.has_outcomes and moved.source == "training":
        notes.append(_FLATTERED)
    psi = stability_index(*(reach[model.tree.is_leaf[moved.nodes]] for reach in moved.reach))
    columns = _column_indices(model, later, rows, weight, notes, progress.part(split, 1))
    return Drift(table.name, row_count(rows, tally), weight, psi, columns, moved, tuple(notes))


def _absent(table: Table) -> list[str]:
    present = names_in_file(table)
    return [each.name for each in table.columns if each.name not in present and np.isnan(each.values).all()]


def check_filter(name: str, columns: Sequence[str], absent: Collection[str]) -> None:
    if lacking := [column for column in columns if column in absent]:
        raise InputError(_CANNOT_FILTER(file=name, columns=some_quoted(lacking)))


def _passing(model: Model, later: LaterRows, notes: list[Note]) -> Bools:
    table, passing, where = later.table, later.passing, model.settings.where
    chosen = np.ones(table.rows, bool) if later.part is None else later.part.chosen
    if passing is None:
        return chosen
    if not (chosen & passing).any():
        raise InputError(_NONE_PASS(file=table.name, filter=" and ".join(where)))
    if failing := row_count(chosen & ~passing, later.tally):
        notes.append(_FILTERED(rows=counted(failing, "row"), filter=" and ".join(where)))
    return chosen & passing


def _outcomes(
    model: Model, later: LaterRows, rows: Ints, weights: Floats | None, notes: list[Note]
) -> Counted | None:
    table, size = later.table, partial(row_count, tally=later.tally)
    target, classes, shape = table[model.settings.target], model.classes, model.tree.shape
    known = rows[~np.isnan(target.values[rows])]
    if not len(known):
        notes.append(_NO_OUTCOMES(file=table.name, column=target.name))
        return None
    if blanks := size(rows) - size(known):
        notes.append(_SOME_OUTCOMES(rows=counted(blanks, "row"), column=target.name))
    if classes and (unseen := size(known[target.values[known] == len(classes)])):
        if unseen == size(known):
            raise InputError(
                f"No value of {quoted(target.name)} in {table.name} is one of the tree's classes: "
                f"{some_quoted(classes)}."
            )
        notes.append(_NEW_CLASSES(rows=counted(unseen, "row"), column=target.name))
        target = Column(replace(target.spec, labels=(*classes, "")), target.values)
    return later.counted(shape, known, target, weights)


def _column_indices(
    model: Model, later: LaterRows, rows: Ints, weight: str | None, notes: list[Note], progress: Progress
) -> dict[str, float]:
    if not model.has_rows:
        notes.append(_NO_COLUMNS)
        return {}
    problem, target = model.data, model.settings.target
    # The columns that choose a part differ from the rest by that very choice.
    trained, choosing = (problem.rows(), ()) if later.part is None else (later.part.rest, later.part.columns)
    indices = {}
    absent, columns = later.absent, [problem.table.columns[at] for at in model.listed_columns]
    own = [column.name for column in columns if not column.spec.formula]
    if lacking := [name for name in own if name in absent and name not in (target, model.settings.weight)]:
        notes.append(_ABSENT(file=later.table.name, columns=some_quoted(lacking)))
    then = weights_of(problem.row_weights, trained)
    for at, column in enumerate(columns):
        progress.report(at / len(columns), "Comparing columns")
        if column.name in absent or column.name in choosing:
            continue
        values = column.values[trained]
        bins = _bins(column.spec, values)
        now = later.histogram(rows, weight, column.name, bins)
        if column.name == target:
            # An outcome that is not in yet is no change in the population.
            now[0] = 0
        if now.any():
            indices[column.name] = stability_index(np.bincount(bins.of(values), then, bins.count), now)
    return dict(sorted(indices.items(), key=lambda item: -item[1]))


def _bins(spec: ColumnSpec, then: Floats) -> Bins:
    present = then[~np.isnan(then)]
    if spec.kind is Kind.CATEGORY or (spec.kind is Kind.ORDERED and len(spec.labels) <= _MOST_CATEGORIES):
        counts = np.bincount(present.astype(np.intp), minlength=len(spec.labels) + 1)
        commonest = np.argsort(-counts, kind="stable")[: min(_MOST_CATEGORIES, np.count_nonzero(counts))]
        # Rarer values share a bin with new ones, or a column of names would always seem to have changed.
        bins = np.ones(len(counts) + 1, np.intp)
        bins[commonest], bins[-1] = np.arange(len(commonest)) + 2, 0
        return Bins(len(commonest) + 2, of_label=bins)
    edges = np.unique(present)
    if len(edges) > _BINS:
        top, edges = edges[-1], np.unique(np.quantile(present, np.arange(1, _BINS) / _BINS))
        # Where a tenth of the rows or more sit at the top, they need a bin apart from those below.
        edges = np.where(edges == top, np.nextafter(top, -np.inf), edges)
    else:
        edges = edges[:-1] / 2 + edges[1:] / 2
    return Bins(len(edges) + 2, edges)

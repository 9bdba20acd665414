"""Rows to score: a predictor's own, or those of another file."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.location import Location
from engine.data.options import ReadOptions
from engine.data.schema import LACKS_COLUMNS, Schema, with_unseen_labels
from engine.data.table import Column, Table
from engine.data.text import counted, some_quoted
from engine.errors import InputError
from engine.learning.predictor import Predictor
from engine.learning.problem import COUNTS_GROUPS, Problem, Role, checked_weights, groups_for
from engine.learning.tally import Tally, row_count
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.settings import Settings
from engine.validation.assessment import Origin, RowSet, choice_of_rows
from engine.validation.groups import Groups

_ROLES = {RowSet.TRAINING: Role.TRAIN, RowSet.HOLDOUT: Role.HOLDOUT, RowSet.SEALED: Role.SEALED}
_NO_SUCH_ROWS = Wording(
    "no-such-rows", "There are no {source} rows.", command="Grow with --{source} SHARE to keep some back."
)
_BLANK_TARGETS = Wording("unscored-blanks", "Left out {rows} with a blank in {column}.")
_NO_OUTCOMES = Wording("without-outcomes", "{file} has no outcomes in {column}, so there are no rates.")
_NO_WEIGHTS = Wording("unweighted-file", "{file} has no weights in {column}, so every row counts once.")
_NO_GROUPS = Wording("ungrouped-file", "{file} has no groups in {column}, so intervals may be too narrow.")
_WEIGHTLESS = Wording("unscored-weightless", "Left out {rows} with no weight.")
_UNFILTERED = Wording("unfiltered-file", "Every row is scored, though only those with {filter} trained.")
_UNSEEN_CLASSES = Wording(
    "unseen-classes", "Classes that the model never saw count as mistakes, under (unseen): {rows}."
)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Rows that all have a weight, and a target unless none has, in a table that has the model's columns."""

    origin: Origin
    table: Table
    rows: Ints
    groups: Groups | None = None
    # For rows that were counted in a database. The table then has only the target and the weight.
    tally: Tally | None = None

    @property
    def weights(self) -> Floats | None:
        """One for each row of the table."""
        if self.tally is not None:
            return self.tally.plain.weight
        return None if self.origin.weight is None else self.table[self.origin.weight].values


def no_such_rows(source: RowSet) -> InputError:
    return InputError(_NO_SUCH_ROWS(source=source))


def own_sample(problem: Problem, source: RowSet, caveat: str = "") -> ScoredRows:
    rows = problem.rows(_ROLES[source])
    if not len(rows):
        raise no_such_rows(source)
    settings = problem.settings
    choice = choice_of_rows(settings, source) if source is not RowSet.SEALED or problem.seals_latest else ""
    origin = Origin(source, str(source), settings.weight, caveat, choice=choice)
    return ScoredRows(origin, problem.table, rows, problem.groups)


def read_scored_file(
    predictor: Predictor,
    path: Location,
    options: ReadOptions = ReadOptions(),
    progress: Progress = SILENT,
) -> ScoredRows:
    schema, settings = Schema.of(predictor), predictor.settings
    try:
        # Only needed columns are checked for stray text and other units.
        table = schema.needing(settings.target).read(path, options, progress)
    except InputError as error:
        if error.note.code == LACKS_COLUMNS.code or error.note.value("column") == settings.target:
            # If the cause is that there is no target, this says so in clearer words.
            _check_outcomes(schema.read(path, options, progress), settings)
        raise
    _check_outcomes(table, settings)
    return usable_rows(table, settings)


def _check_outcomes(table: Table, settings: Settings) -> None:
    target = table[settings.target]
    if np.isnan(target.values).all():
        raise InputError(
            f"{table.name} has no values of {target.name!r} to compare the predictions with. "
            "To predict them, use the predict command or score the file."
        )


def usable_rows(table: Table, settings: Settings, tally: Tally | None = None) -> ScoredRows:
    """Of a table that was read with the model's columns. If no row has an outcome, none needs one."""
    if not table.rows:
        raise InputError(f"{table.name} has no rows.")
    target, notes = table[settings.target], list(table.notes)
    usable = ~np.isnan(target.values)
    if not usable.any():
        usable = ~usable
        notes.append(_NO_OUTCOMES(file=table.name, column=target.name))
    elif blanks := row_count(~usable, tally):
        notes.append(_BLANK_TARGETS(rows=counted(blanks, "row"), column=target.name))
    weight = settings.weight
    if weight is not None and np.isnan(table[weight].values).all():
        notes.append(_NO_WEIGHTS(file=table.name, column=weight))
        weight = None
    if weight is not None:
        weighs = checked_weights(table, weight, target.name) > 0
        if not (usable & weighs).any():
            raise InputError(f"No row of {table.name} has both a value in {target.name!r} and a weight.")
        if weightless := row_count(usable & ~weighs, tally):
            notes.append(_WEIGHTLESS(rows=counted(weightless, "row")))
        usable &= weighs
    rows = np.flatnonzero(usable).astype(np.int32)
    notes += _unseen_notes(table.name, target, rows, tally)
    if settings.where:
        notes.append(_UNFILTERED(filter=" and ".join(settings.where)))
    groups = None
    if tally is None:
        # New customers all have the one code of unseen labels, and would seem to be one.
        groups = groups_for(with_unseen_labels(table), settings)
        if settings.holdout_group and np.isnan(table[settings.holdout_group].values).all():
            notes.append(_NO_GROUPS(file=table.name, column=settings.holdout_group))
        elif groups is not None and groups.widen_intervals(rows):
            notes.append(COUNTS_GROUPS)
    return ScoredRows(Origin(RowSet.FILE, table.name, weight, notes=tuple(notes)), table, rows, groups, tally)


def _unseen_notes(name: str, target: Column, rows: Ints, tally: Tally | None) -> list[Note]:
    labels = target.spec.labels
    unseen = row_count(rows[target.values[rows] == len(labels)], tally) if labels else 0
    if unseen == row_count(rows, tally):
        known = some_quoted(labels)
        raise InputError(f"No value of {target.name!r} in {name} is one of the model's classes: {known}.")
    return [_UNSEEN_CLASSES(rows=counted(unseen, "row"))] if unseen else []

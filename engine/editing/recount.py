"""The same splits, with every figure counted again on other rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from engine.arrays import Bools
from engine.data.location import Location
from engine.data.options import ReadOptions
from engine.data.schema import Schema, with_unseen_labels
from engine.data.table import Column, Kind, Table
from engine.data.text import counted, quoted
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.problem import Problem, Role, prepare
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress

_RECOUNTED = Wording("recounted", "Recounted on {rows} of {table}, so there is no holdout score.")
_NEW_VALUES = Wording("new-values", "{column} has {values}.")
_UNORDERED = Wording("left-out-unordered", "Left out {rows} whose {column} is none of its ordered values.")


def recount_on_all(model: Model) -> Model:
    """The holdout and the sealed rows become training rows."""
    problem = model.data
    roles = np.where(problem.roles < Role.UNUSABLE.value, np.int8(Role.TRAIN), problem.roles)
    settings = replace(problem.settings, holdout=0.0, sealed=0.0, holdout_where=())
    return _recounted(model, replace(problem, settings=settings, roles=roles), [])


def recount_on_file(
    model: Model,
    path: Location,
    options: ReadOptions = ReadOptions(),
    progress: Progress = SILENT,
    filtered: bool = True,
) -> Model:
    """Every usable row of the file counts, if `filtered` under the training filter. It needs no rows."""
    tree, where = model.tree, model.settings.where if filtered else ()
    settings = replace(model.settings, holdout=0.0, sealed=0.0, where=where)
    # The file need not have the columns that chose the holdout.
    settings = replace(settings, holdout_group=None, holdout_time=None, holdout_where=())
    schema = Schema.of(model).unchecked().needing(settings.target, settings.weight)
    schema = schema.wanting(*model.measure_columns)
    table = with_unseen_labels(schema.read(path, options, progress.part(0, 0.8)))
    progress.report(0.8, "Recounting")
    table, unplaced, notes = _without_unordered(table, schema)
    problem = prepare(table, settings)
    if model.has_rows:
        # The settings are all filled in, so they no longer show what the user left open.
        problem = replace(problem, size_rules=model.data.size_rules)
    if unplaced.any():
        problem = replace(problem, roles=np.where(unplaced, np.int8(Role.FILTERED), problem.roles))
    if not len(problem.rows()):
        causes = " ".join(note.text for note in notes)
        raise InputError(f"No row of {table.name} is left to count. {causes}")
    if tree.classes and (problem.target.values[problem.rows()] >= len(tree.classes)).all():
        raise InputError(
            f"No value of {quoted(settings.target)} in {table.name} is one of the tree's classes."
        )
    for position in (tree.target, *tree.used_columns):
        if new := len(table.columns[position].spec.labels) - len(tree.columns[position].labels):
            notes.append(_NEW_VALUES(column=tree.columns[position].name, values=counted(new, "new value")))
    return _recounted(model, problem, notes)


def _without_unordered(table: Table, schema: Schema) -> tuple[Table, Bools, list[Note]]:
    """A new value of an ordered column has no place in its order, so no cut can say where its row goes."""
    unplaced, columns, notes = np.zeros(table.rows, bool), [], []
    for column in table.columns:
        values = column.values
        if column.kind is Kind.ORDERED and (unknown := values == len(column.spec.labels)).any():
            values = np.where(unknown, np.nan, values)
            if column.name in (*schema.inputs, *schema.extras):
                unplaced |= unknown
                rows = counted(int(unknown.sum()), "row")
                notes.append(_UNORDERED(rows=rows, column=column.name))
        has_blanks = column.spec.has_blanks or bool(np.isnan(values).any())
        columns.append(Column(replace(column.spec, has_blanks=has_blanks), values).flagged())
    return replace(table, columns=tuple(columns)), unplaced, notes


def _recounted(model: Model, problem: Problem, notes: list[Note]) -> Model:
    """Node ids stay. The size curve goes, with its cross-validated score, since it was of other rows."""
    tree = replace(model.tree.refitted(problem.estimates(model.tree.shape)), columns=problem.table.specs)
    rows = counted(int(tree.train.rows[0]), "row")
    said = _RECOUNTED(rows=rows, table=problem.table.name)
    made = Model.of(problem, tree).with_measures(model.measures)
    if made.event != model.event:
        # Another class is the rarer in these rows, and the rates must stay comparable.
        made = made.with_event(model.event_name)
    made = replace(made, maker=model.maker and replace(model.maker, lacks_figures=False))
    return replace(
        made,
        edited=model.edited,
        grown_by=model.grown_by,
        lineage=model.lineage,
        notes=(said, *made.notes, *notes),
    )

"""Giving an imported tree a table. Its predictions stay its maker's, and its counts become the table's."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.findings import Findings
from engine.data.inference.building import with_kind
from engine.data.profile import few_numbers
from engine.data.schema import Schema, lacks_columns, with_unseen_labels
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import exact_number, quoted, some_quoted
from engine.data.values.labels import label_positions
from engine.errors import InputError
from engine.importers.building import LACKS_FIGURES, TRACE, dense_statistics, has_no_counts
from engine.learning.maker import check_gaps
from engine.learning.model import Model
from engine.learning.problem import (
    Problem,
    Seal,
    predicts_classes,
    prepare,
    usable_columns,
    with_usable_target,
)
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.settings import Settings
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Stop, Tree

_TRUTHS = {"0": 0, "false": 0, "no": 0, "n": 0, "1": 1, "true": 1, "yes": 1, "y": 1}

_NO_TARGET = Wording(
    "no-target",
    "No column of {table} suits the tree's target, which holds {values}.",
    command="Name it with --target.",
    window="Choose it under “Predict”, and open the tree again.",
)
_TARGET_TAKEN = Wording(
    "target-taken",
    "The tree names no target in {table}, so {column} was taken.",
    command="--target names another.",
)
_BY_PLACE = Wording("inputs-by-place", "The file names no columns, so they were taken in the table's order.")
_MAY_HAVE_SEEN = Wording(
    "maker-may-have-seen", "Its maker may have learned from the holdout's rows, which would flatter it."
)


def target_in(model: Model, table: Table, preferred: str = "") -> tuple[str, tuple[Note, ...]]:
    """The column of the target's name or else, of those that suit, the preferred or the likeliest."""
    names = _names_in(model, table)
    if named := names.get(model.target_spec.name):
        return named, ()
    distances = _distances_from_root(
        model, table, [names.get(model.columns[at].name) for at in model.used_columns]
    )
    if not distances:
        raise InputError(_NO_TARGET(table=table.name, values=some_quoted(model.classes) or "numbers"))
    inputs = set(names.values())
    target = min(distances, key=lambda name: (name in inputs, name != preferred, distances[name]))
    return target, (_TARGET_TAKEN(table=table.name, column=target),)


def _names_in(model: Model, table: Table) -> dict[str, str]:
    """What the table calls each of the model's columns that it has."""
    assert table.cells is not None
    places = Schema(model.columns, ()).places(table.cells)
    headers = table.cells.column_names
    return {name: headers[at] for name, at in places.items()}


def with_table(
    model: Model, table: Table, settings: Settings, progress: Progress = SILENT, seal: Seal | None = None
) -> Model:
    """`model` is imported, and has no rows. `settings` name the target, and divide the rows."""
    assert model.maker is not None
    names, target, notes = _names_in(model, table), settings.target, list[Note]()
    if by_place := _names_by_place(model, table, names, target):
        names = by_place
        notes.append(_BY_PLACE())
    table, shape = _with_inputs(model, table, names, target, progress)
    table, classes = _with_target(model, table, settings)
    problem = _problem(table, settings, shape, seal)

    # Preparing may have added columns.
    positions = np.array([*(problem.table.position(spec.name) for spec in table.specs), -1], np.int32)
    shape = replace(shape, column=positions[shape.column])
    counted = Model.of(problem, problem.tree(problem.estimates(shape), model.tree.stop))
    gaps = tuple((names.get(name, name), cause) for name, cause in model.maker.gaps)
    tree = _as_its_maker_has_it(_weighed_by(counted.tree, model), counted.tree, classes)
    if model.probable_classes != model.classes:
        # The file has no probabilities, so they are the table's.
        tree = replace(tree, estimates=replace(tree.estimates, train=counted.tree.train))
    made = replace(
        counted,
        tree=tree,
        maker=replace(model.maker, lacks_figures=False, gaps=gaps),
        edited=model.edited,
        lineage=model.lineage,
    )
    # Pruned splits count too, since they can be restored.
    check_gaps(made.maker, made.tree.with_stop(np.arange(len(shape)), Stop.NONE), problem.table)
    notes += [] if made.holdout is None else [_MAY_HAVE_SEEN()]
    kept = [note for note in model.notes if note.code != LACKS_FIGURES.code]
    return replace(made, notes=(*kept, *notes, *made.notes))


def _class_positions(classes: Sequence[str], spec: ColumnSpec) -> Ints:
    """Where the maker's classes stand among a column's labels, or -1. Its 0 and 1 can be no and yes."""
    found = label_positions(spec, [label.strip() for label in classes])
    ours, theirs = ([_TRUTHS.get(label.lower(), -1) for label in own] for own in (spec.labels, classes))
    if sorted(ours) == sorted(theirs) == [0, 1]:
        return np.array([ours.index(truth) for truth in theirs])
    return np.where(found < len(spec.labels), found, -1).astype(np.int64)


def _distances_from_root(model: Model, table: Table, inputs: Sequence[str | None]) -> dict[str, float]:
    """For each column that could be the target, last first: how far its shares or its mean are off."""
    root, distances = np.array(model.baseline), {}
    for column in reversed(table.columns):
        values = column.values[~np.isnan(column.values)]
        if column.name in inputs or not len(values):
            continue
        if not model.classes:
            # The maker's rows may be a sample, so a column is not turned away for a small difference.
            if column.kind is Kind.NUMBER and abs(values.mean() - root[0]) <= values.std():
                distances[column.name] = abs(values.mean() - root[0]) / (values.std() or 1.0)
            continue
        spec = column.spec
        if column.kind is Kind.NUMBER and (numbers := few_numbers(column)):
            spec = replace(spec, labels=tuple(map(exact_number, numbers)))
            values = np.searchsorted(numbers, values).astype(np.float64)
        if spec.labels and ((positions := _class_positions(model.classes, spec)) >= 0).all():
            shares = np.bincount(values.astype(np.intp), minlength=len(spec.labels))[positions] / len(values)
            distances[column.name] = np.abs(shares - root).sum()
    return distances


def _names_by_place(model: Model, table: Table, names: dict[str, str], target: str) -> dict[str, str]:
    """For a tree that was fitted to an array, whose columns are x0, x1 and so on."""
    own = [spec.name for spec in model.columns[:-1]]
    others = [spec.name for spec in table.specs if spec.name != target]
    is_unnamed = own == [f"x{at}" for at in range(len(own))] and not names.keys() >= set(own)
    return dict(zip(own, others, strict=True)) if is_unnamed and len(own) == len(others) > 0 else {}


def _with_inputs(
    model: Model, table: Table, names: dict[str, str], target: str, progress: Progress
) -> tuple[Table, Shape]:
    """The table with its columns read as the maker read them, and the splits in its terms."""
    assert model.maker is not None
    shape, specs, unnamed = model.tree.shape, model.columns, dict(model.maker.unnamed)
    flags = {
        at: _flag(specs[at], names.get(specs[at].name), table) for at in model.tree.estimates.split_columns
    }
    plain = [at for at, flag in flags.items() if flag is None]
    if missing := [specs[at].name for at in plain if names.get(specs[at].name, target) == target]:
        raise lacks_columns(table.name, missing)
    table = _read_as(table, [replace(specs[at], name=names[specs[at].name]) for at in plain], progress)

    positions, nodes, splits = np.full(len(specs) + 1, -1, np.int32), [], []
    for at, flag in flags.items():
        positions[at] = table.position(flag[0] if flag else names[specs[at].name])
        column = table.columns[positions[at]]
        if flag or len(column.spec.labels) > len(specs[at].labels):
            for node in np.flatnonzero(shape.column == at).tolist():
                if node in unnamed:
                    continue
                split = shape.split(node)
                assert split is not None
                split = replace(split, column=int(positions[at]))
                nodes.append(node)
                splits.append(_of_flag(split, *flag[1:]) if flag else _naming(split, specs[at], column.spec))
    gaps = {name for name, _ in model.maker.gaps}
    blanks = [
        at for at in flags if table.columns[positions[at]].spec.has_blanks and specs[at].name not in gaps
    ]
    moved = replace(shape, column=positions[shape.column])
    if nodes:
        moved = moved.with_splits_in_place(np.array(nodes), splits)
    return table, replace(moved, saw_blanks=moved.saw_blanks | np.isin(shape.column, blanks))


def _flag(spec: ColumnSpec, name: str | None, table: Table) -> tuple[str, list[int], bool] | None:
    """For a number that stands for a category: the column, each label's 0 or 1, and whether a blank is 0.

    It is a column of true and false, or one of those that pandas' get_dummies makes.
    """
    if spec.kind is not Kind.NUMBER:
        return None
    for own in table.specs:
        if own.kind is not Kind.CATEGORY:
            continue
        if own.name == name and {"true", "false"}.issuperset(label.lower() for label in own.labels):
            return own.name, [_TRUTHS[label.lower()] for label in own.labels], False
        prefix = f"{own.name}_"
        if name is None and spec.name.startswith(prefix) and spec.name[len(prefix) :] in own.labels:
            return own.name, [int(prefix + label == spec.name) for label in own.labels], True
    return None


def _of_flag(split: Split, numbers: list[int], blank_is_zero: bool) -> Split:
    branches = [bisect_left(split.cuts, number) for number in numbers]
    groups = (
        tuple(at for at, own in enumerate(branches) if own == branch) for branch in range(split.branches)
    )
    zero = bisect_left(split.cuts, 0)
    blank = zero if blank_is_zero else split.blank
    return replace(split, cuts=(), groups=tuple(groups), unseen=zero, blank=blank)


def _naming(split: Split, before: ColumnSpec, after: ColumnSpec) -> Split:
    """With the labels that only the table has, on the branch that they take anyway."""
    groups = list(split.groups)
    groups[split.unseen] += tuple(range(len(before.labels), len(after.labels)))
    return replace(split, groups=tuple(groups))


def _read_as(table: Table, specs: Sequence[ColumnSpec], progress: Progress) -> Table:
    """A column that the table already reads as the maker did stays as it is."""
    assert table.cells is not None
    differing = [
        spec
        for spec in specs
        if not (spec.kind is table[spec.name].kind is Kind.NUMBER)
        or np.isin(table[spec.name].values, spec.blank_numbers).any()
    ]
    if not differing:
        return table
    names = [spec.name for spec in differing]
    read = Schema(differing, names).table_of(
        table.cells.select(names), table.name, table.options, Findings(), progress
    )
    for column in with_unseen_labels(read).columns:
        own = table[column.name]
        is_same = (own.kind, own.spec.labels) == (column.kind, column.spec.labels)
        if not (is_same and np.array_equal(own.values, column.values, equal_nan=True)):
            spec = replace(column.spec, has_blanks=bool(np.isnan(column.values).any()), has_unlisted=False)
            table = _with_column(table, Column(spec, column.values))
    return table


def _with_column(table: Table, column: Column) -> Table:
    """Its kind counts as chosen, which tells this table from the one that other variants have."""
    kinds = dict(table.options.kinds) | {column.name: str(column.kind)}
    return replace(
        table,
        columns=tuple(column if own.name == column.name else own for own in table.columns),
        options=replace(table.options, kinds=tuple(kinds.items())),
    )


def _with_target(model: Model, table: Table, settings: Settings) -> tuple[Table, Ints]:
    """The table with a target of the maker's kind, and where each of the maker's classes stands in it."""
    name = settings.target
    if predicts_classes(table, settings) != bool(model.classes):
        if table[name].kind is not Kind.NUMBER:
            raise InputError(f"The tree predicts numbers, and {quoted(name)} holds classes.")
        table = with_kind(table, name, Kind.CATEGORY if model.classes else Kind.NUMBER)
    if not model.classes:
        return table, np.empty(0, np.int64)
    target = with_usable_target(table, settings)[name]
    positions = _class_positions(model.classes, target.spec)
    absent = np.flatnonzero(positions < 0)
    if len(absent) == len(positions) or len(set(positions[positions >= 0])) + len(absent) < len(positions):
        theirs, ours = some_quoted(model.classes), some_quoted(target.spec.labels)
        raise InputError(f"The tree's classes are {theirs}, but {quoted(name)} holds {ours}.")
    if len(absent):
        positions[absent] = len(target.spec.labels) + np.arange(len(absent))
        labels = (*target.spec.labels, *(model.classes[at] for at in absent))
        table = _with_column(table, Column(replace(target.spec, labels=labels), target.values))
    return table, positions


def _problem(table: Table, settings: Settings, shape: Shape, seal: Seal | None) -> Problem:
    """The tree's columns are in use, even those that would be set aside."""
    aside = set(shape.column[shape.branches > 0].tolist()).difference(usable_columns(table, settings))
    use = [table.columns[at].name for at in sorted(aside) if table.columns[at].name not in settings.ignore]
    return prepare(table, replace(settings, use=(*settings.use, *use)), seal)


def _weighed_by(counted: Tree, model: Model) -> Tree:
    """Where the file has no counts, the table's say what each leaf weighs in the nodes above it."""
    tree, shape = model.tree, model.tree.shape
    if not (model.lacks_figures and has_no_counts(shape, model.train)):
        return tree
    is_end, nodes = shape.branches == 0, np.arange(len(shape))
    own = np.where(counted.train.weight > 0, counted.train.weight, TRACE) * is_end
    figures = tree.probabilities(nodes) if tree.classes else tree.estimates.value[:, None]
    sums = np.column_stack([shape.subtree_sums(own * figure) for figure in figures.T])
    if tree.classes:
        train, pooled = dense_statistics(counted.train.rows, sums * 0, sums), sums.argmax(axis=1)
    else:
        weight = shape.subtree_sums(own)
        pooled = sums[:, 0] / weight
        train = replace(counted.train, weight=weight, mean=pooled)
    stated = np.where(is_end, tree.estimates.value, pooled)
    return replace(tree, estimates=replace(tree.estimates, train=train, stated=stated))


def _as_its_maker_has_it(imported: Tree, counted: Tree, classes: Ints) -> Tree:
    """The table's rows with the maker's weights, much as for balanced classes."""
    theirs, ours, stated = imported.train, counted.train, imported.estimates.value
    train: NodeStatistics = replace(theirs, rows=ours.rows)
    annotations = dict(imported.annotations)
    if len(classes):
        nodes = np.arange(len(ours.rows))
        weights: Floats = np.zeros((len(nodes), ours.classes))
        weights[:, classes] = theirs.class_weights(nodes)
        train = dense_statistics(ours.rows, ours.class_rows(nodes).astype(np.float64), weights)
        stated = classes[stated.astype(np.intp)].astype(np.float64)
        for node, said in annotations.items():
            if said.override is not None:
                annotations[node] = replace(said, override=float(classes[int(said.override)]))
    estimates = replace(counted.estimates, train=train, stated=stated)
    return replace(
        counted, estimates=estimates, annotations=annotations, action_colours=imported.action_colours
    )

"""Keeping a tree's splits when columns come or go, or one is read as another kind or with more blanks."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.data.formulas.columns import made_from, sources_first, with_sources
from engine.data.formulas.date_parts import with_parts_like
from engine.data.table import Column, Kind, Table
from engine.editing.grafting import Skeleton
from engine.learning.model import Model
from engine.tree.routing import branch_of, place
from engine.tree.split import Split
from engine.tree.tree import Stop


def is_same(one: Column, other: Column) -> bool:
    return one is other or (
        one.spec == other.spec and np.array_equal(one.values, other.values, equal_nan=True)
    )


def following(model: Model, table: Table) -> tuple[Skeleton, Table, list[str]]:
    """The splits for a table of the same rows, the table that they suit, and the columns that must wait.

    Rows keep their branch, unless they became blank at a split that already has a branch for blanks.
    A column whose splits cannot be put in its new terms stays as it was read, and so does a column that the
    tree needs and the table has lost. Their sources wait with them, as does what is made from them.
    """
    before, table = model.data.table, with_parts_like(table, model.data.table)
    old, new = ({column.name: column for column in each.columns} for each in (before, table))
    new[model.settings.target] = model.data.target
    new |= {name: column for name, column in old.items() if name in new and is_same(column, new[name])}
    changed = [name for name, column in old.items() if new.get(name) is not column]
    if not changed and len(new) == len(old):
        return Skeleton.of(model.tree), before, []

    waiting = set(model.needed_columns).difference(new)
    while True:
        skeleton, known = Skeleton.of(model.tree), len(waiting)
        for name in (name for name in changed if name not in waiting):
            if followed := _reworded(model, skeleton, before.position(name), new.get(name)):
                skeleton = followed
            else:
                waiting.add(name)
        tied = {spec.name for spec in with_sources(before.specs, waiting)}.intersection(changed)
        tied.update(made_from(table.specs, waiting))
        if tied <= waiting and len(waiting) == known:
            break
        waiting |= tied
    kept = {name: column for name, column in new.items() if name not in waiting or name in old}
    columns = sources_first([*(kept | {name: old[name] for name in old if name in waiting}).values()])
    listed = [name for name in new if name in waiting]
    if set(columns) == set(before.columns):
        return skeleton, before, listed
    places = {column.name: at for at, column in enumerate(columns)}
    moved = np.array([places.get(name, 0) for name in old], skeleton.shape.column.dtype)
    asked = np.where(
        skeleton.shape.branches > 0, moved[skeleton.shape.column], np.minimum(skeleton.shape.column, 0)
    )
    if (asked != skeleton.shape.column)[skeleton.shape.branches > 0].any() or len(columns) < len(old):
        skeleton = replace(skeleton, shape=replace(skeleton.shape, column=asked))
    return skeleton, replace(table, columns=columns), listed


def _reworded(model: Model, skeleton: Skeleton, position: int, new: Column | None) -> Skeleton | None:
    """`new` is None for a column that is gone, about which only pruned splits may ask."""
    table, shape = model.data.table, skeleton.shape
    old = table.columns[position]
    asks = (shape.branches > 0) & (shape.column == position)
    if new is None:
        return _without(skeleton, np.flatnonzero(asks)) if asks.any() else skeleton
    is_present = ~np.isnan(new.values)
    keeps_cuts = (
        old.kind is new.kind
        and not old.kind.has_labels
        and not (old.values != new.values)[is_present & ~np.isnan(old.values)].any()
    )
    if not keeps_cuts:
        is_shown = model.tree.is_current & ~model.tree.is_leaf
        skeleton, asks = _without(skeleton, np.flatnonzero(asks & ~is_shown)), asks & is_shown
    if not asks.any():
        return skeleton

    blanked = place(shape, table, np.flatnonzero(~is_present & ~np.isnan(old.values)).astype(np.int32))
    arrivals = blanked.end - blanked.start
    nodes = np.flatnonzero(asks & (arrivals > 0) & ~shape.saw_blanks if keeps_cuts else asks)
    examples = None if keeps_cuts else _examples(old, new)
    if examples is None and not keeps_cuts:
        return None
    splits = []
    for node in nodes.tolist():
        split = shape.split(node)
        assert split is not None
        if arrivals[node] and not split.saw_blanks:
            split = replace(split, blank=int(arrivals[shape.children(node)].argmax()), saw_blanks=True)
        if examples is not None and (split := _in_new_terms(split, table, new, examples)) is None:
            return None
        splits.append(split)
    return replace(skeleton, shape=skeleton.shape.with_splits_in_place(nodes, splits)) if splits else skeleton


def _without(skeleton: Skeleton, hidden: Ints) -> Skeleton:
    """Without these pruned splits and what is below them."""
    branches, stop = skeleton.shape.branches.copy(), skeleton.stop.copy()
    branches[hidden] = 0
    stop[hidden[stop[hidden] == Stop.NONE.value]] = Stop.NOT_GROWN
    return Skeleton(
        replace(skeleton.shape, branches=branches).renumbered(np.arange(len(stop))),
        stop,
        skeleton.annotations,
    )


def _examples(old: Column, new: Column) -> Ints | None:
    """A row for each new value, in rising order. None if a new value joins rows that differed."""
    rows = np.flatnonzero(~np.isnan(new.values))
    _, firsts, which = np.unique(new.values[rows], return_index=True, return_inverse=True)
    examples = rows[firsts].astype(np.int32)
    return examples if np.array_equal(old.values[examples][which], old.values[rows], equal_nan=True) else None


def _in_new_terms(split: Split, table: Table, new: Column, examples: Ints) -> Split | None:
    if split.groups:
        listed = [code for group in split.groups for code in group]
        is_listed = np.isin(table.columns[split.column].values[examples], listed)
        # A cut has no branch for "any other value", so there every value must have its place.
        examples = examples[is_listed] if new.kind is Kind.CATEGORY else examples
    values, branches = new.values[examples], branch_of(split, table, examples)
    filled = np.bincount(branches, minlength=split.branches) > 0
    if not filled.any() or not np.delete(filled, split.blank).all():
        return None
    if new.kind is Kind.CATEGORY:
        by_branch = np.argsort(branches, kind="stable")
        groups = np.split(values[by_branch], np.searchsorted(branches[by_branch], range(1, split.branches)))
        return replace(split, cuts=(), groups=tuple(tuple(map(int, group)) for group in groups))
    steps = np.diff(branches)
    if (steps < 0).any() or not filled[:-1].all():
        return None
    return replace(split, cuts=tuple(values[:-1][steps > 0].tolist()), groups=())

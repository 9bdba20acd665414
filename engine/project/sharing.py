"""A project with nothing of its rows left in it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from engine.analysis.design_effects import kept_effects
from engine.arrays import Bools
from engine.data.formulas.columns import WITHHELD, with_sources
from engine.data.profile import is_identifier
from engine.data.table import ColumnSpec, Kind
from engine.data.text import quoted
from engine.errors import InputError
from engine.export.privacy import (
    identifiers_in,
    identifiers_in_filter,
    single_row_notes,
    with_named_labels,
    without_strays,
)
from engine.learning.model import Model
from engine.learning.problem import COUNTS_GROUPS
from engine.notes import Note
from engine.project.project import Project, Variant
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Stop, Tree
from engine.tree.value_order import ValueOrders


def bare(spec: ColumnSpec) -> ColumnSpec:
    """Without anything that was learned from the cells."""
    return ColumnSpec(
        spec.name,
        spec.kind,
        as_stored=spec.as_stored,
        stored_in=spec.stored_in,
        formula=spec.formula and WITHHELD,
        display=replace(spec.display, labels=()),
    )


def identifiers_in_copy(project: Project) -> list[str]:
    """The identifier columns whose values a copy without rows would give away."""
    names = [
        name
        for model in project.models
        for name in (*identifiers_in(model), *_identifiers_in_measures(model))
    ]
    if project.table is not None:
        # The next tree's filter may no longer fit the table.
        for text in (*project.settings.where, *project.settings.holdout_where):
            with suppress(InputError):
                names += identifiers_in_filter(project.table, [text])
    return list(dict.fromkeys(names))


def single_rows_in_copy(project: Project) -> list[Note]:
    """A note for each tree of a copy without rows that would give away a row."""
    names = {variant.model: f"The variant {quoted(variant.name)}" for variant in project.variants}
    trees = dict.fromkeys(project.models)
    return [note for model in trees for note in single_row_notes(model, names.get(model, "The tree"))]


def without_rows(project: Project) -> Project:
    """Keeps what the trees show. Pruned nodes and the forest go, as their leaves describe single rows."""
    if project.model is None and not project.variants:
        raise InputError("There is no tree yet, so a project without rows would be empty.")
    shared = cache(_shared_model)
    model = project.model and shared(project.model)
    return replace(
        project,
        table=None,
        model=model,
        variants=tuple(Variant(variant.name, shared(variant.model)) for variant in project.variants),
        forest=None,
        seal=None,
        earlier_seals=(),
        folded=project.folded and frozenset(node for node in project.folded if model and node in model.tree),
    )


def _shared_model(model: Model) -> Model:
    effects, model = kept_effects(model), with_named_labels(model)
    tree = _visible(model.tree)
    kept = model.tree.is_current[: len(tree.shape)]
    return replace(
        model,
        tree=replace(tree, columns=_needed_columns(model)),
        problem=None,
        resized_from=None,
        design_effects=None if effects is None else np.where(kept[:, None], effects[: len(kept)], 1.0),
        train=tree.train if model.train is model.tree.train else _blanked_statistics(model.train, kept),
        holdout=model.holdout and _blanked_statistics(model.holdout, kept),
        measure_sums=model.changed_sums(lambda sums: np.where(kept[:, None], sums[: len(kept)], 0.0)),
        notes=tuple(note for note in model.notes if note.code == COUNTS_GROUPS.code),
    )


def _needed_columns(model: Model) -> tuple[ColumnSpec, ...]:
    needed = {model.tree.target, *model.tree.used_columns}
    worked_out = {spec.name for spec in with_sources(model.columns, model.derived_columns)}
    measured = model.measure_columns

    def kept(at: int, spec: ColumnSpec) -> ColumnSpec:
        if at in needed or spec.name in worked_out:
            return without_strays(spec, model)
        if spec.is_automatic:
            return spec
        return _for_measures(spec, model) if spec.name in measured else bare(spec)

    return tuple(kept(at, spec) for at, spec in enumerate(model.tree.columns))


def _for_measures(spec: ColumnSpec, model: Model) -> ColumnSpec:
    """Enough to read the column from another file. Only an order needs its labels for that."""
    if spec.kind is not Kind.CATEGORY:
        return without_strays(spec, model)
    return replace(bare(spec), ignores_case=spec.ignores_case, has_unlisted=True)


def _identifiers_in_measures(model: Model) -> list[str]:
    """A formula that holds a text may name someone."""
    if not model.has_rows:
        return []
    naming = [each for each in model.measures if each.term.has_text]
    names = [name for each in naming for name in each.columns(model.columns)]
    return [
        name
        for name in names
        if model.data.table[name].kind.has_labels and is_identifier(model.data.table[name])
    ]


def _visible(tree: Tree) -> Tree:
    """The current nodes keep their ids. Any other id below the highest is left detached and empty."""
    count = int(tree.nodes.max()) + 1
    kept = tree.is_current[:count]
    asks = kept & ~tree.is_leaf[:count]
    closed = replace(tree.shape, branches=tree.shape.branches * (tree.is_current & ~tree.is_leaf))
    shape = closed.renumbered(np.arange(count))
    shape = replace(
        shape,
        blank=shape.blank * asks,
        unseen=shape.unseen * asks,
        saw_blanks=shape.saw_blanks & asks,
        parent=np.where(kept, shape.parent, np.int32(0)),
    )
    train = _blanked_statistics(tree.train, kept)
    orders = ValueOrders(tree.counted_orders())
    stated = tree.estimates.stated_for(np.arange(count) * kept)
    return replace(
        tree,
        estimates=replace(tree.estimates, shape=shape, train=train, value_orders=orders, stated=stated),
        stop=np.where(kept, tree.stop[:count], np.int8(Stop.NOT_GROWN)),
        annotations={node: annotation for node, annotation in tree.annotations.items() if node in tree},
    )


def _blanked_statistics(statistics: NodeStatistics, kept: Bools) -> NodeStatistics:
    own = statistics.renumbered(np.flatnonzero(kept))

    def at_own_ids(values: Any) -> Any:
        placed = np.zeros(len(kept), values.dtype)
        placed[kept] = values
        return placed

    return replace(
        own,
        rows=at_own_ids(own.rows),
        weight=at_own_ids(own.weight),
        mean=at_own_ids(own.mean),
        variance=at_own_ids(own.variance),
        entry_start=np.append(0, np.cumsum(at_own_ids(np.diff(own.entry_start)))),
    )

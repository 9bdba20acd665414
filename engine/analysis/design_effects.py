"""Design effects: how many times weights and groups widen a variance. A copy without rows keeps its nodes'.

They are a matrix [node, effect]: that of the rate in each of `OwnRows`, and then `movement_effects`.
"""

from collections.abc import Sequence

import numpy as np

from engine.analysis.segments import OwnRows
from engine.analysis.totals import leading_class
from engine.arrays import Floats, Ints
from engine.jit import kernel
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.progress import SILENT, Progress
from engine.validation.groups import Groups
from engine.validation.scores import ratio

EFFECTS = len(OwnRows) + 2


def kept_effects(model: Model) -> Floats | None:
    """None where every row counts alike."""
    if not model.has_rows:
        return model.design_effects
    problem, nodes = model.data, model.tree.nodes
    if problem.row_weights is None and not problem.groups_widen(Role.TRAIN):
        return None
    effects = np.ones((len(model.tree.shape), EFFECTS))
    for at, source in enumerate(OwnRows):
        if source is not OwnRows.HOLDOUT or model.holdout is not None:
            effects[nodes, at] = _rate_effects(model, nodes, source)
    with np.errstate(invalid="ignore", divide="ignore"):
        effects[nodes, len(OwnRows) :] = movement_effects(model, nodes, leading_class(model)).T
    return effects


def _rate_effects(model: Model, nodes: Ints, source: OwnRows) -> Floats:
    placed = [model.data.placement(model.tree.shape, role) for role in source.roles(model)]
    rows = np.array([(own.end - own.start)[nodes] for own in placed], np.float64).sum(axis=0)
    return np.asarray(np.fmax(ratio(rows, effective_rows(model, nodes, source)), 1.0))


def effective_rows(model: Model, nodes: Ints, source: OwnRows) -> Floats:
    """Of the model's own rows, for each node. No row is routed again."""
    problem, roles = model.data, source.roles(model)
    placed = [problem.placement(model.tree.shape, role) for role in roles]
    offsets = np.cumsum([0, *(len(own.rows) for own in placed[:-1])])[:, None]
    starts = np.array([own.start[nodes] for own in placed]) + offsets
    ends = np.array([own.end[nodes] for own in placed]) + offsets
    groups = problem.groups if problem.groups_widen(*roles) else None
    return kish_counts([own.rows for own in placed], starts, ends, groups, problem.row_weights)


def kish_counts(
    parts: Sequence[Ints], starts: Ints, ends: Ints, groups: Groups | None, weights: Floats | None
) -> Floats:
    """For each node, as many equal rows as would be as sure. A group's rows there are one heavy row.

    `starts` and `ends` are [part, node], and are places among the rows of all the parts.
    """
    if weights is None and groups is None:
        return np.asarray((ends - starts).sum(axis=0), np.float64)
    ids = np.zeros(0, np.int32) if groups is None else groups.ids
    rows, counts = np.concatenate(parts, dtype=np.int32), np.zeros(starts.shape[1])
    _count(rows, starts, ends, ids, np.zeros(0) if weights is None else weights, np.zeros(len(ids)), counts)
    return counts


@kernel
def _count(
    rows: Ints, starts: Ints, ends: Ints, ids: Ints, weights: Floats, held: Floats, counts: Floats
) -> None:
    """A node has a stretch of `rows` for each role. No ids are no groups, and no weights count as ones."""
    for node in range(len(counts)):
        total = squares = 0.0
        for role in range(len(starts)):
            for row in rows[starts[role, node] : ends[role, node]]:
                weight = weights[row] if len(weights) else 1.0
                total += weight
                squares += weight * weight
                if len(ids):
                    # The square of a sum also has each pair's product, twice.
                    squares += 2 * weight * held[ids[row]]
                    held[ids[row]] += weight
        for role in range(len(starts) if len(ids) else 0):
            for row in rows[starts[role, node] : ends[role, node]]:
                held[ids[row]] = 0.0
        counts[node] = total * total / squares if squares else 0.0


def kept_rate_effects(model: Model, nodes: Ints, source: OwnRows) -> Floats | float:
    return 1.0 if model.design_effects is None else model.design_effects[nodes, list(OwnRows).index(source)]


def movement_effects(model: Model, nodes: Ints, label: int | None, progress: Progress = SILENT) -> Floats:
    """How many times groups widen the variance of each node's reach, and of its level. Shape (2, nodes).

    They are measured on the training rows, and the later rows are taken to be grouped alike.
    """
    if model.design_effects is not None:
        return model.design_effects[nodes, len(OwnRows) :].T
    effects = np.ones((2, len(nodes)))
    if not model.has_rows or (groups := model.data.groups) is None:
        return effects
    rows = model.data.rows()
    sizes = np.bincount(groups.ids[rows]).astype(np.float64)
    squares, values = sizes @ sizes, model.data.target.values[rows]
    values = values if label is None else values == label
    distances = values - values.mean()
    sums = np.bincount(groups.ids[rows], distances)
    # The correlation of the target between two rows of one group.
    alike = (sums @ sums / (distances @ distances) - 1) / (squares / len(rows) - 1)
    for at, node in enumerate(nodes.tolist()):
        progress.check()
        present, counts = np.unique(groups.ids[model.rows_in(node)], return_counts=True)
        share = counts.sum() / len(rows)
        spread = counts @ counts - 2 * share * (counts @ sizes[present]) + share**2 * squares
        effects[0, at] = spread / (counts.sum() * (1 - share))
        effects[1, at] = 1 + alike * (counts @ counts / counts.sum() - 1)
    return np.asarray(np.where(np.isfinite(effects), effects, 1).clip(min=1))

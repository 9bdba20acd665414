"""Design effects: how many times weights and groups widen a variance. A copy without rows keeps its nodes'.

They are a matrix [node, effect]: that of the rate in each of `OwnRows`, and then `movement_effects`.
"""

import numpy as np

from engine.analysis.segments import OwnRows
from engine.analysis.totals import leading_class
from engine.arrays import Floats, Ints, weights_of
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.validation.intervals import effective_count

EFFECTS = len(OwnRows) + 2


def kept_effects(model: Model) -> Floats | None:
    """None where every row counts alike."""
    if not model.has_rows:
        return model.design_effects
    problem, nodes = model.data, model.tree.nodes
    if problem.row_weights is None and not (
        problem.groups and problem.groups.widen_intervals(problem.rows())
    ):
        return None
    effects = np.ones((len(model.tree.shape), EFFECTS))
    for at, source in enumerate(OwnRows):
        if source is not OwnRows.HOLDOUT or model.holdout is not None:
            effects[nodes, at] = _rate_effects(model, nodes, source)
    with np.errstate(invalid="ignore", divide="ignore"):
        effects[nodes, len(OwnRows) :] = movement_effects(model, nodes, leading_class(model)).T
    return effects


def _rate_effects(model: Model, nodes: Ints, source: OwnRows) -> list[float]:
    def rows_in(node: int) -> Ints:
        return np.concatenate([model.rows_in(node, role) for role in source.roles(model)])

    def effect(rows: Ints) -> float:
        weights = weights_of(model.data.row_weights, rows)
        if groups is not None:
            within = np.unique(groups.ids[rows], return_inverse=True)[1]
            weights = np.bincount(within, weights).astype(np.float64)
        return max(1.0, len(rows) / effective_count(weights)) if len(rows) else 1.0

    groups = model.data.groups
    groups = groups if groups and groups.widen_intervals(rows_in(0)) else None
    return [effect(rows_in(node)) for node in nodes.tolist()]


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

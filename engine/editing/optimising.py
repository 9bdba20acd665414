"""Optimising a model's tree, or one subtree, around the nodes that are locked."""

from dataclasses import dataclass, replace

import numpy as np

from engine.editing.annotating import annotated, check_node
from engine.editing.grafting import Skeleton
from engine.editing.growing import room_at
from engine.errors import Cancelled, InputError
from engine.learning.model import Model
from engine.learning.optimise.optimiser import optimised
from engine.progress import SILENT, Progress
from engine.settings import Settings
from engine.tree.routing import place
from engine.tree.tree import Tree


@dataclass(frozen=True)
class OptimisePlan:
    """Which subtree to optimise, and how."""

    node: int = 0
    keeps_size: bool = False
    effort: int = Settings.effort
    # Aim at the training error alone. It suits a table that is the whole population, and overfits a sample.
    fits_closely: bool = False


def optimise(model: Model, plan: OptimisePlan, progress: Progress = SILENT) -> Model | None:
    """None if nothing better was found. If it is cancelled, it keeps the best so far."""
    check_node(model.tree, plan.node)
    if model.settings.monotone:
        raise InputError("Optimising cannot keep a column monotone.")
    tops = _free_subtrees(model.tree, plan.node)
    if not tops:
        raise InputError(f"Everything below node {plan.node} is locked, so there is nothing to optimise.")
    made, whole, done = model, Skeleton.of(model.tree), 0.0
    shares = model.tree.train.rows[tops] / max(1, model.tree.train.rows[tops].sum())
    for top, share in zip(tops, shares, strict=True):
        try:
            found = _optimised_below(made, top, plan, progress.part(done, done + share))
        except Cancelled:
            if made is model:
                raise
            break
        done += share
        if found is not None:
            whole = whole.grafted(top, Skeleton.of(found))
            made = whole.counted_in(model)
    if made is model:
        return None
    if model.maker or model.grown_by or tops != [0] or plan.keeps_size or plan.fits_closely:
        return made
    # This is the tree that the settings now give. The user chose none of it, and the holdout had no say.
    problem = replace(model.data, settings=replace(model.settings, optimise=True, effort=plan.effort))
    return replace(
        Model.of(problem, made.tree.renumbered()).with_measures(model.measures), edited=model.edited
    )


def _free_subtrees(tree: Tree, node: int) -> list[int]:
    """The largest subtrees without a lock. A split above a lock stays, or other rows would reach it.

    So does a split that parts actions.
    """
    holds_lock = (
        tree.shape.subtree_sums(annotated(tree, lambda annotation: annotation.locked) & tree.is_current) > 0
    )
    holds_lock |= tree.has_mixed_actions
    reached = tree.shape.reached(tree.is_leaf | ~holds_lock, node)
    return [int(top) for top in reached[~holds_lock[reached]]]


def _optimised_below(model: Model, top: int, plan: OptimisePlan, progress: Progress) -> Tree | None:
    rows = np.sort(model.rows_in(top))
    depth, leaves = room_at(model, top)
    settings = replace(
        model.settings,
        max_depth=None if depth is None else max(depth, 0),
        max_leaves=None if leaves is None else max(leaves, 1),
        effort=plan.effort,
    )
    problem, skeleton = replace(model.data, settings=settings), Skeleton.of(model.tree).below(top)
    estimates = problem.estimates(skeleton.shape, place(skeleton.shape, problem.table, rows))
    return optimised(
        problem,
        replace(model.tree, estimates=estimates, stop=skeleton.stop, annotations={}),
        rows,
        plan.keeps_size,
        progress,
        plan.fits_closely,
    )

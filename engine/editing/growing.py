"""Growing by hand: one level, a subtree, the best next split, or a bare root to build on."""

from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.data.table import Table
from engine.data.text import counted
from engine.editing.annotating import annotated, check_node, check_unlocked
from engine.editing.assigning import check_one_action
from engine.editing.grafting import Skeleton
from engine.errors import InputError
from engine.learning.fit import fit
from engine.learning.growth.grower import grow
from engine.learning.model import Model
from engine.learning.monotone import breaks_order, grown_in_order
from engine.learning.problem import Problem, Seal, prepare
from engine.progress import SILENT, Progress
from engine.settings import ABOUT, Settings
from engine.tree.shape import Shape
from engine.tree.tree import Stop, Tree


def bare_root(table: Table, settings: Settings, seal: Seal | None = None) -> Model:
    problem = prepare(table, settings, seal)
    stop = np.array([Stop.NOT_GROWN], np.int8)
    tree = problem.tree(problem.estimates(Shape.of([None])), stop)
    return Model.of(problem, tree.refitted(tree.estimates))


def grow_level(model: Model, node: int, progress: Progress = SILENT, keeps_limits: bool = False) -> Model:
    """Gives a leaf, or every leaf below a node, its best split.

    The limits on depth and leaves apply only with `keeps_limits`, here and below: it is for callers
    whose user can change them.
    """
    tree = model.tree
    check_node(tree, node)
    if tree.is_leaf[node]:
        check_unlocked(tree, node)
        stumps = {node: _splitting(_stump(model, node), model, node)}
    else:
        leaves, stumps = _open_leaves(tree, node).tolist(), {}
        for done, leaf in enumerate(leaves):
            progress.report(done / len(leaves))
            stump = _stump(model, leaf)
            if stump.split(0):
                stumps[leaf] = stump
        if not stumps:
            raise InputError(f"No leaf below node {node} can be split: each is pure, locked or too small.")
    if keeps_limits:
        stumps = _within_limits(model, stumps)
    return _in_order(model, _with_stumps(model, stumps, progress), list(stumps), progress)


def grow_subtree(model: Model, node: int, progress: Progress = SILENT, keeps_limits: bool = False) -> Model:
    """Grows and prunes the node's rows by the settings, in place of whatever was below it.

    The first split stays even if pruning would take it, since the user asked for more.
    """
    tree = model.tree
    check_unlocked(tree, node)
    check_one_action(tree, node)
    depth, leaves = room_at(model, node)
    if keeps_limits and (limit := _limit_met(model, node, 2, leaves)):
        raise InputError(limit)
    # A node that stands at a limit starts the count again, or it could never grow.
    depth = model.settings.max_depth if depth is not None and depth < 1 else depth
    leaves = model.settings.max_leaves if leaves is not None and leaves < 2 else leaves
    grown = learn_within(model.data, model.rows_in(node), depth or None, leaves, progress)
    if grown.is_leaf[0] and grown.shape.branches[0]:
        grown = grown.with_stop(grown.shape.subtree(0), Stop.PRUNED).with_stop([0], Stop.NONE)
    elif grown.is_leaf[0]:
        grown = _splitting(_stump(model, node), model, node)
    if keeps_limits and (limit := _limit_met(model, node, len(grown.leaves), leaves)):
        raise InputError(limit)
    made = Skeleton.of(tree).grafted(node, Skeleton.of(grown)).counted_in(model)
    return _in_order(model, made, [node], progress, grown)


def add_best_split(model: Model, progress: Progress = SILENT, keeps_limits: bool = False) -> Model:
    """Splits the leaf where that removes the most impurity from the tree.

    Without the rows, the choice is among the splits that were pruned.
    """
    tree = model.tree
    leaves = _open_leaves(tree, 0)
    if not model.has_rows:
        pruned = leaves[tree.shape.branches[leaves] > 0]
        if not len(pruned):
            raise InputError("No pruned split is left to bring back, and a new one needs the table's rows.")
        node = int(pruned[np.argmax(tree.train.weight[pruned] * tree.estimates.gain[pruned])])
        return model.with_tree(_opened_once(tree, [node]))
    # No split removes more than all of its leaf's impurity, so most leaves need no search.
    bounds = tree.train.weight[leaves] * tree.estimates.impurity[leaves]
    best: tuple[int, Tree] | None = None
    most, limit = -1.0, ""
    for done, place in enumerate(np.argsort(-bounds, kind="stable")):
        if bounds[place] <= most:
            break
        progress.report(done / len(leaves))
        stump = _stump(model, int(leaves[place]))
        if stump.split(0) and _removed(stump) > most:
            met = _limit_met(model, int(leaves[place]), len(stump.leaves), _room_for_leaf(model))
            if keeps_limits and met:
                limit = limit or met
            else:
                best, most = (int(leaves[place]), stump), _removed(stump)
    if best is None:
        raise InputError(limit or "No leaf can be split: each is pure, locked or too small.")
    others = [leaf for leaf in leaves.tolist() if not (keeps_limits and _limit_met(model, leaf, 2, None))]
    return _in_order(model, _with_stumps(model, dict([best]), progress), others, progress)


def _in_order(
    model: Model, made: Model, nodes: list[int], progress: Progress, subtree: Tree | None = None
) -> Model:
    """`made`, unless it breaks a monotone column. Then the nodes grow as far by splits that do not."""
    if not breaks_order(model, made):
        return made
    plans: list[tuple[int, int, Tree | None]] = [(1, len(made.tree.leaves) - len(model.tree.leaves), None)]
    if subtree is not None:
        levels = int(subtree.shape.depth[subtree.leaves].max())
        plans = [(levels, len(subtree.leaves) - 1, subtree), (1, len(subtree.children(0)) - 1, None)]
    for levels, room, like in plans:
        shape, stop = grown_in_order(model, nodes, levels, room, like, progress)
        if len(shape) > len(model.tree.shape):
            annotations = dict(model.tree.annotations)
            for node in annotations.keys() & nodes:
                if shape.first_child[node] != model.tree.shape.first_child[node]:
                    annotations[node] = replace(annotations[node], split_by_hand=False)
            return Skeleton(shape, stop, annotations).counted_in(model)
    where = f"Node {nodes[0]} cannot" if len(nodes) == 1 else "No leaf can"
    raise InputError(f"{where} grow, as each column's best split would break a monotone column.")


def room_at(model: Model, node: int) -> tuple[int | None, int | None]:
    """The levels and the leaves that the settings leave for the node's subtree. None is no limit."""
    tree, settings = model.tree, model.settings
    elsewhere = len(tree.leaves) - int(tree.is_leaf[tree.shape.reached(tree.is_leaf, node)].sum())
    return (
        None if settings.max_depth is None else settings.max_depth - int(tree.shape.depth[node]),
        None if settings.max_leaves is None else settings.max_leaves - elsewhere,
    )


def _room_for_leaf(model: Model) -> int | None:
    """How many leaves may take the place of one."""
    most = model.settings.max_leaves
    return None if most is None else most - len(model.tree.leaves) + 1


def _limit_met(model: Model, node: int, leaves: int, room: int | None) -> str:
    """Why the node may not have this many leaves below it, or empty."""
    settings = model.settings
    if settings.max_depth is not None and model.tree.shape.depth[node] >= settings.max_depth:
        name = "max_depth"
    elif room is not None and leaves > room:
        name = "max_leaves"
    else:
        return ""
    limit = f"“{ABOUT[name].label}” is {getattr(settings, name):,}"
    return f"Node {node} cannot grow, as {limit}. Raise that in the settings."


def _within_limits(model: Model, stumps: dict[int, Tree]) -> dict[int, Tree]:
    """The best of them that there is room for."""
    kept, room, limit = {}, _room_for_leaf(model), ""
    for node in sorted(stumps, key=lambda node: -_removed(stumps[node])):
        if met := _limit_met(model, node, len(stumps[node].leaves), room):
            limit = limit or met
        else:
            kept[node] = stumps[node]
            room = None if room is None else room - len(stumps[node].leaves) + 1
    if not kept:
        raise InputError(limit)
    return kept


def _removed(stump: Tree) -> float:
    return float(stump.train.weight[0] * stump.gain(0))


def learn_within(
    problem: Problem, rows: Ints, depth: int | None, leaves: int | None, progress: Progress
) -> Tree:
    settings = replace(problem.settings, max_depth=depth, max_leaves=leaves)
    return fit(replace(problem, settings=settings), np.sort(rows), progress).tree


def _open_leaves(tree: Tree, node: int) -> Ints:
    below = tree.shape.reached(tree.is_leaf, node)
    is_open = (
        tree.is_leaf & (tree.estimates.impurity > 0) & ~annotated(tree, lambda annotation: annotation.locked)
    )
    return below[is_open[below]]


def _stump(model: Model, node: int) -> Tree:
    depth = int(model.tree.shape.depth[node])
    settings = replace(model.settings, max_depth=depth + 1, max_leaves=None)
    stump = grow(replace(model.data, settings=settings), np.sort(model.rows_in(node)), depth=depth)
    return replace(
        stump, stop=np.where(stump.stop == Stop.TOO_DEEP.value, np.int8(Stop.NOT_GROWN), stump.stop)
    )


def _splitting(stump: Tree, model: Model, node: int) -> Tree:
    if stump.split(0):
        return stump
    rows = counted(int(model.tree.train.rows[node]), "training row")
    cause = {
        Stop.PURE: f"it is pure: its {rows} cannot be told apart by the target",
        Stop.TOO_FEW_ROWS: f"its {rows} cannot meet the limits on rows",
    }.get(Stop(stump.stop[0]), "no column has a split that the settings allow")
    raise InputError(f"Node {node} cannot grow, as {cause}.")


def _with_stumps(model: Model, stumps: dict[int, Tree], progress: Progress) -> Model:
    """A split that was there before pruning is restored, with its ids, its names and what is below it."""
    tree = model.tree
    restored = {node for node, stump in stumps.items() if stump.split(0) == tree.shape.split(node)}
    tree = _opened_once(tree, sorted(restored))
    if len(restored) == len(stumps):
        return model.with_tree(tree)
    skeleton = Skeleton.of(tree)
    for node in sorted(stumps.keys() - restored):
        progress.check()
        skeleton = skeleton.grafted(node, Skeleton.of(stumps[node]))
    return skeleton.counted_in(model)


def _opened_once(tree: Tree, nodes: list[int]) -> Tree:
    children = tree.shape.children_of(np.array(nodes, np.intp))
    return tree.with_stop(children[~tree.is_leaf[children]], Stop.PRUNED).with_stop(nodes, Stop.NONE)

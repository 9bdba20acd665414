"""Choosing how much of a large tree to show at first."""

import heapq
from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.tree.tree import Tree


def unfolded(folded: frozenset[int], nodes: Sequence[int]) -> frozenset[int]:
    """Without those nodes. A large tree has as many folds as splits, so they are not copied in vain."""
    return folded if folded.isdisjoint(nodes) else folded.difference(nodes)


def folds_to_rows(tree: Tree, most_rows: int) -> frozenset[int]:
    """For a view that lists the ends, in which depth and breadth cost nothing."""
    return readable_folds(tree, 0, most_rows, most_rows, most_rows)


def readable_folds(
    tree: Tree, root: int = 0, most_ends: int = 7, most_levels: int = 3, most_abreast: int = 5
) -> frozenset[int]:
    """Nodes to fold so that the rest can be read on one screen. Those that explain most stay open.

    The hidden nodes are folded too, so unfolding one, or the way to one, shows no more than was asked for.
    """
    below = tree.shape.reached(tree.is_leaf, root)
    levels = tree.shape.depth[below].max() - tree.shape.depth[root]
    # It is worth a little less zoom to see all of a small tree.
    if levels <= most_levels + 1 and tree.is_leaf[below].sum() <= most_ends:
        return frozenset()
    closed = ~tree.is_leaf
    weight = tree.train.weight
    # The impurity that the splits at and below each node remove.
    worth = tree.shape.subtree_sums(np.where(tree.is_current & closed, weight * tree.estimates.gain, 0.0))
    ends, best_left_out = 1, 0.0
    abreast: Counter[int] = Counter()
    waiting = [(0.0, 0.0, root, 1)]
    while waiting:
        _, _, node, level = heapq.heappop(waiting)
        children = tree.children(node)
        added = len(children)
        # A slight side that stood open beside a telling, folded one would mislead.
        if not children or level > most_levels or worth[node] * 10 < best_left_out:
            continue
        fits = ends + added - 1 <= most_ends and abreast[level] + added <= most_abreast
        is_main = weight[node] * 2 > weight[root] and added <= most_ends and ends <= 2
        if not (fits or is_main or node == root):
            best_left_out = max(best_left_out, worth[node])
            continue
        closed[node] = False
        ends += added - 1
        abreast[level] += added
        for child in children:
            heapq.heappush(waiting, (-float(worth[child]), -float(weight[child]), child, level + 1))
    return frozenset(below[closed[below]].tolist())

"""The part of a tree that is drawn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.arrays import Bools, Ints
from engine.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class DrawnTree:
    """Arrays are indexed by place: a drawn node's position in preorder. The top node has place 0."""

    nodes: Ints
    # The top node is its own parent.
    parent: Ints
    depth: Ints
    # The drawn nodes in each one's subtree, itself included.
    span: Ints
    folded: Bools
    # Indexed by node id; -1 for a node that is not drawn.
    places: Ints

    def __len__(self) -> int:
        return len(self.nodes)

    def has_nodes_of(self, other: DrawnTree) -> bool:
        """Whether the two have the same nodes in the same pattern, and so the same layout."""
        return np.array_equal(self.nodes, other.nodes) and np.array_equal(self.parent, other.parent)

    def place_of(self, node: int | None) -> int | None:
        if node is None or node >= len(self.places) or self.places[node] < 0:
            return None
        return int(self.places[node])


@lru_cache(maxsize=2)
def fold_mask(folded: frozenset[int], nodes: int) -> Bools:
    ids = np.fromiter(folded, np.intp, len(folded))
    mask = np.zeros(nodes, bool)
    mask[ids[ids < nodes]] = True
    return mask


def drawn_part(tree: Tree, folded: Bools, top: int = 0) -> DrawnTree:
    shape = tree.shape
    nodes = shape.reached(tree.is_leaf | folded, top).astype(np.intp)
    own = np.arange(len(nodes))
    places = np.full(len(shape), -1, np.intp)
    places[nodes] = own
    parent = places[shape.parent[nodes]]
    parent[0] = 0
    # The node that follows a drawn one's subtree is drawn too, unless it lies beyond the top's.
    ends = shape.position[nodes] + shape.span[nodes]
    span = np.where(ends < ends[0], places[shape.preorder.take(ends, mode="clip")], len(nodes)) - own
    depth = (shape.depth[nodes] - shape.depth[top]).astype(np.intp)
    return DrawnTree(nodes, parent, depth, span, folded[nodes] & ~tree.is_leaf[nodes], places)

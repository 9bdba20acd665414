"""A tree's nodes and splits as flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints, ranges
from engine.jit import kernel
from engine.tree.split import Split

NO_NODE = -1
# In `key_branch`, marks a key as a cut and not a category.
CUT = -1
_SPLIT_FIELDS = ("branches", "column", "blank", "unseen", "saw_blanks", "key_start", "key_count")


@dataclass(frozen=True, eq=False)
class Shape:
    """Every node that was ever grown, pruned ones too. A node's id is its index, and the root is 0.

    Siblings have consecutive ids above their parent's. Grafting only appends, so ids survive it;
    the nodes below a replaced split stay in the arrays, detached.
    A split's keys are its cuts, or its categories, in rising order.
    """

    parent: Ints
    first_child: Ints
    # 0 where nothing was grown below.
    branches: Ints
    column: Ints
    blank: Ints
    unseen: Ints
    saw_blanks: Bools
    key_start: Ints
    key_count: Ints
    keys: Floats
    key_branch: Ints

    def __len__(self) -> int:
        return len(self.parent)

    @staticmethod
    def of(splits: Sequence[Split | None]) -> Shape:
        """From each node's split, or None for a leaf, in breadth-first order."""
        asked = [split or Split(column=-1, branches=0, blank=0, unseen=0) for split in splits]
        pairs = [_keys_of(split) for split in asked]

        def gather(name: str) -> Ints:
            return np.array([getattr(split, name) for split in asked], np.int32)

        branches = gather("branches")
        key_count = np.array([len(keys) for keys in pairs], np.int32)
        return Shape(
            parent=np.append(NO_NODE, np.repeat(np.arange(len(asked)), branches)).astype(np.int32),
            first_child=(1 + np.cumsum(branches) - branches).astype(np.int32),
            branches=branches,
            column=gather("column"),
            blank=gather("blank"),
            unseen=gather("unseen"),
            saw_blanks=gather("saw_blanks").astype(bool),
            key_start=(np.cumsum(key_count) - key_count).astype(np.int32),
            key_count=key_count,
            keys=np.array([key for keys in pairs for key, _ in keys], np.float64),
            key_branch=np.array([branch for keys in pairs for _, branch in keys], np.int32),
        )

    def children(self, node: int) -> range:
        first = self.first_child.item(node)
        return range(first, first + self.branches.item(node))

    def children_of(self, nodes: Ints) -> Ints:
        return ranges(self.first_child[nodes], self.branches[nodes])

    def path(self, node: int) -> list[int]:
        """From the root down to the node."""
        nodes = [node]
        while nodes[-1]:
            nodes.append(self.parent.item(nodes[-1]))
        return nodes[::-1]

    def split(self, node: int) -> Split | None:
        if (split := self._splits.get(node)) is None and self.branches[node]:
            split = self._splits[node] = self._unpacked(node)
        return split

    @cached_property
    def _splits(self) -> dict[int, Split]:
        """Each is unpacked only once, since all its branches and the nodes below ask for it."""
        return {}

    def _unpacked(self, node: int) -> Split:
        branches = int(self.branches[node])
        own = slice(self.key_start[node], self.key_start[node] + self.key_count[node])
        keys, key_branch = self.keys[own].tolist(), self.key_branch[own].tolist()
        groups: list[list[int]] = []
        if keys and key_branch[0] != CUT:
            groups = [[] for _ in range(branches)]
            for key, branch in zip(keys, key_branch, strict=True):
                groups[branch].append(int(key))
        return Split(
            column=int(self.column[node]),
            branches=branches,
            blank=int(self.blank[node]),
            unseen=int(self.unseen[node]),
            cuts=() if groups else tuple(keys),
            groups=tuple(map(tuple, groups)),
            saw_blanks=bool(self.saw_blanks[node]),
        )

    @cached_property
    def _numbering(self) -> Ints:
        numbering = np.full((3, len(self)), -1, np.int32)
        _number(self.first_child, self.branches, numbering[0], numbering[1], numbering[2])
        return numbering

    @property
    def depth(self) -> Ints:
        return self._numbering[0]  # type: ignore[no-any-return]

    @property
    def position(self) -> Ints:
        """Each node's place in `preorder`, or -1 if it is detached."""
        return self._numbering[1]  # type: ignore[no-any-return]

    @property
    def span(self) -> Ints:
        """The size of each node's subtree, itself included."""
        return self._numbering[2]  # type: ignore[no-any-return]

    @cached_property
    def preorder(self) -> Ints:
        """The attached nodes, each followed by its subtree."""
        attached = np.flatnonzero(self.position >= 0)
        order = np.empty(len(attached), np.int32)
        order[self.position[attached]] = attached
        return order

    def subtree(self, node: int) -> Ints:
        return self.preorder[self.position[node] : self.position[node] + self.span[node]]

    def subtrees(self, nodes: Ints) -> Ints:
        """End to end."""
        return self.preorder[ranges(self.position[nodes], self.span[nodes])]

    def reached(self, closed: Bools, root: int = 0) -> Ints:
        """In preorder, the nodes that a walk from `root` meets if it does not go below closed ones."""
        found = np.empty(self.span[root], np.int32)
        return found[: _walk(self.subtree(root), self.span, closed, found)]

    def subtree_sums(self, values: Floats | Ints | Bools) -> Floats:
        """For each node, the sum of the values in its subtree."""
        sums = values.astype(np.float64)
        _add_upwards(self.preorder, self.parent, sums)
        return sums

    def renumbered(self, order: Ints) -> Shape:
        """Only the given nodes, with ids in that order. A node whose children are left out is a leaf.

        The order must keep siblings together and after their parent, as a breadth-first one does.
        """
        new_id = np.full(len(self) + 1, NO_NODE, np.int32)
        new_id[order] = np.arange(len(order))
        first_child = new_id[np.where(self.branches[order] > 0, self.first_child[order], NO_NODE)]
        splits = first_child != NO_NODE
        key_count = np.where(splits, self.key_count[order], 0)
        keys = ranges(self.key_start[order], key_count)
        return Shape(
            parent=new_id[self.parent[order]],
            first_child=first_child,
            branches=np.where(splits, self.branches[order], 0),
            column=np.where(splits, self.column[order], np.int32(-1)),
            blank=self.blank[order],
            unseen=self.unseen[order],
            saw_blanks=self.saw_blanks[order],
            key_start=(np.cumsum(key_count) - key_count).astype(np.int32),
            key_count=key_count,
            keys=self.keys[keys],
            key_branch=self.key_branch[keys],
        )

    def breadth_first(self, nodes: Ints) -> Ints:
        """Nodes that were in preorder, level by level."""
        return nodes[np.argsort(self.depth[nodes], kind="stable")]

    def grafted(self, node: int, twig: Shape) -> Shape:
        """With the twig in place of the node's subtree. Its node i > 0 gets the id len(self) + i - 1."""
        shift = len(self) - 1
        moved = replace(
            twig,
            parent=np.where(twig.parent == 0, np.int32(node), twig.parent + shift),
            first_child=twig.first_child + shift,
            key_start=twig.key_start + len(self.keys),
        )
        arrays = {}
        for name in (field.name for field in fields(self)):
            added = getattr(moved, name)
            is_key = name in ("keys", "key_branch")
            arrays[name] = np.concatenate([getattr(self, name), added if is_key else added[1:]])
            if name in _SPLIT_FIELDS or name == "first_child":
                arrays[name][node] = added[0]
        return Shape(**arrays)

    def with_split(self, node: int, split: Split) -> Shape:
        """With another question at the node. The subtrees stay if the number of branches does."""
        if split.branches != self.branches[node]:
            return self.grafted(node, Shape.of([split] + [None] * split.branches))
        return self.with_splits_in_place(np.array([node]), [split])

    def with_splits_in_place(self, nodes: Ints, splits: Sequence[Split]) -> Shape:
        """With these questions at the nodes, each of which keeps its first children."""
        asked = Shape.of(splits)
        arrays = {name: getattr(self, name).copy() for name in _SPLIT_FIELDS}
        for name, array in arrays.items():
            array[nodes] = getattr(asked, name)
        arrays["key_start"][nodes] += len(self.keys)
        keys, key_branch = np.append(self.keys, asked.keys), np.append(self.key_branch, asked.key_branch)
        return replace(self, keys=keys, key_branch=key_branch, **arrays)


def _keys_of(split: Split) -> list[tuple[float, int]]:
    categories = [(float(code), branch) for branch, group in enumerate(split.groups) for code in group]
    return sorted(categories) or [(cut, CUT) for cut in split.cuts]


@kernel
def _number(first_child: Ints, branches: Ints, depth: Ints, position: Ints, span: Ints) -> None:
    for node in range(len(branches) - 1, -1, -1):
        span[node] = 1
        for child in range(first_child[node], first_child[node] + branches[node]):
            span[node] += span[child]
    depth[0] = position[0] = 0
    for node in range(len(branches)):
        if position[node] < 0:
            span[node] = 0
            continue
        following = position[node] + 1
        for child in range(first_child[node], first_child[node] + branches[node]):
            depth[child] = depth[node] + 1
            position[child] = following
            following += span[child]


@kernel
def _walk(preorder: Ints, span: Ints, closed: Bools, found: Ints) -> int:
    count = place = 0
    while place < len(preorder):
        node = preorder[place]
        found[count] = node
        count += 1
        place += span[node] if closed[node] else 1
    return count


@kernel
def _add_upwards(preorder: Ints, parent: Ints, sums: Floats) -> None:
    for place in range(len(preorder) - 1, 0, -1):
        sums[parent[preorder[place]]] += sums[preorder[place]]

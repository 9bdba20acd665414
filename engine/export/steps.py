"""A tree as nested lists of tests in which the first that holds is taken, like SQL's CASE.

Real trees get deeper than any language lets a program nest. So one branch of each split, the one that
would nest most, goes on in its parent's list after its siblings. That nests log2(leaves) deep at most.
Where even that is too much, the top levels are written side by side, with their tests joined by "and".
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from engine.data.table import ColumnSpec
from engine.tree.conditions import Condition, Membership, branch_condition
from engine.tree.split import Split
from engine.tree.tree import Stop, Tree

# A column's position, and what its value must meet.
Test = tuple[int, Condition]
# Past this many, branches can go in groups, so that a row need not be tested against each.
_MOST_BRANCHES = 100


class NestedStep(NamedTuple):
    """An entry of a list. One that is no leaf opens a list of its own, which a None closes."""

    node: int
    # All must hold. There are none in a list's last entry, which takes the rest.
    tests: tuple[Test, ...]
    is_leaf: bool


def branch_of_label(split: Split, spec: ColumnSpec) -> dict[int, int]:
    """The branch for each label that does not simply go with the unseen ones."""
    branches = {}
    for branch in range(split.branches):
        condition = branch_condition(split, branch, spec)
        assert isinstance(condition, Membership)
        if not condition.negated:
            branches.update(dict.fromkeys(sorted(condition.codes), branch))
    return branches


def merged_where_alike(tree: Tree, value: Callable[[int], str]) -> tuple[Tree, dict[int, str]]:
    """Without the splits whose leaves all have one value, and with the value of each leaf that is left."""
    values = {leaf: value(leaf) for leaf in tree.leaves.tolist()}
    merged = []
    for node in tree.internal_nodes[::-1].tolist():
        first, *others = children = tree.children(node)
        if all(child in values for child in children) and all(
            values[each] == values[first] for each in others
        ):
            values[node] = values[first]
            merged.append(node)
    return tree.with_stop(merged, Stop.PRUNED_BY_HAND) if merged else tree, values


def _nesting(tree: Tree, in_groups: bool) -> tuple[dict[int, int], dict[int, list[int]]]:
    """How deep each node's lists nest, and each split's children with the one that goes on last."""
    nesting = dict.fromkeys(tree.leaves.tolist(), 0)
    ordered = {}
    # Among equals the branch for blanks goes last, where it needs no test.
    takes_blanks = set((tree.shape.first_child + tree.shape.blank)[tree.shape.branches > 0].tolist())
    for node in tree.internal_nodes[::-1].tolist():
        ordered[node] = children = sorted(tree.children(node), key=lambda n: (nesting[n], n in takes_blanks))
        nesting[node] = max(
            nesting[children[-1]], nesting[children[-2]] + 1 + (in_groups and len(children) > _MOST_BRANCHES)
        )
    return nesting, ordered


def _branch_steps(tree: Tree, node: int, children: list[int], first: int) -> Iterator[tuple[int, Test]]:
    split = tree.shape.split(node)
    assert split is not None
    for child in children:
        yield child, (split.column, branch_condition(split, child - first, tree.columns[split.column]))


def shallow_steps(tree: Tree, most_lists: int, in_groups: bool = False) -> Iterator[NestedStep | None]:
    """The entries of the outermost list, which counts as one of `most_lists`."""
    nesting, ordered = _nesting(tree, in_groups)
    # A ready entry, or else a node, the tests that lead to it in the present list, and whether it opens one.
    waiting: list[tuple[int, tuple[Test, ...], bool] | NestedStep | None] = [(0, (), False)]
    while waiting:
        entry = waiting.pop()
        if entry is None or isinstance(entry, NestedStep):
            yield entry
            continue
        node, tests, opens = entry
        if node not in ordered:
            yield NestedStep(node, tests, True)
            continue
        if opens:
            yield NestedStep(node, tests, False)
            waiting.append(None)
            tests = ()
        last = ordered[node][-1]
        waiting.append((last, tests, bool(tests) and nesting[last] < most_lists))
        is_wide = in_groups and len(ordered[node]) > _MOST_BRANCHES
        grouped: list[tuple[int, int, Membership]] = []
        for child, (column, condition) in _branch_steps(
            tree, node, ordered[node][-2::-1], min(ordered[node])
        ):
            if (
                is_wide
                and nesting[child] + 1 < most_lists
                and isinstance(condition, Membership)
                and not condition.negated
            ):
                grouped.append((child, column, condition))
            else:
                waiting.append((child, (*tests, (column, condition)), nesting[child] < most_lists))
        size = math.isqrt(len(grouped)) + 1
        for start in range(0, len(grouped), size):
            group = grouped[start : start + size]
            codes = frozenset(code for *_, each in group for code in each.codes)
            union = Membership(codes, False, any(each.blank for *_, each in group))
            waiting.append(None)
            waiting += [(child, ((column, each),), True) for child, column, each in group]
            waiting.append(NestedStep(node, (*tests, (group[0][1], union)), False))


def tree_steps(tree: Tree) -> Iterator[NestedStep | None]:
    """The same in the tree's own shape, a list for each split, and with a test in every entry."""
    waiting: list[NestedStep | None] = [NestedStep(0, (), bool(tree.is_leaf[0]))]
    while waiting:
        step = waiting.pop()
        if not waiting and step is None:
            return
        if step is None or step.node or step.is_leaf:
            yield step
        if step is not None and not step.is_leaf:
            children = tree.children(step.node)
            waiting.append(None)
            for child, test in _branch_steps(tree, step.node, list(children[::-1]), children[0]):
                waiting.append(NestedStep(child, (test,), bool(tree.is_leaf[child])))

"""What a branch, or a whole path, demands of a row. Labels, rules and exported code all start here."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise

from engine.data.table import ColumnSpec, Kind
from engine.tree.split import Split
from engine.tree.tree import Tree


@dataclass(frozen=True, slots=True)
class Interval:
    """For numbers and dates: `low < value <= high`, or blank if `blank`. Open ends are infinite."""

    low: float
    high: float
    blank: bool

    @property
    def admits_values(self) -> bool:
        return self.low < self.high


@dataclass(frozen=True, slots=True)
class Membership:
    """For categories and ordered columns: one of `codes`, or blank if `blank`.

    If `negated`, any present value but those, which includes values that the table never had.
    """

    codes: frozenset[int]
    negated: bool
    blank: bool
    # In a rule, the last node that asks about the column. Its rows say which values are the largest.
    node: int = field(default=0, compare=False)

    def admitted(self, spec: ColumnSpec) -> tuple[int, ...]:
        """The column's own labels that pass, in order."""
        return _in_order(self.codes, len(spec.labels) if self.negated else None)

    @property
    def named(self) -> tuple[int, ...]:
        """`codes` in order."""
        return _in_order(self.codes, None)


# Every leaf below a branch repeats its condition, which can hold all of a column's labels.
@lru_cache(maxsize=64)
def _in_order(codes: frozenset[int], others_below: int | None) -> tuple[int, ...]:
    if others_below is None:
        return tuple(sorted(codes))
    return tuple(code for code in range(others_below) if code not in codes)


Condition = Interval | Membership
# One condition for each column, by its position, in the order in which the path first asks.
Rule = dict[int, Condition]


def only_blank(spec: ColumnSpec) -> Condition:
    return Membership(frozenset(), False, True) if spec.kind.has_labels else Interval(0, 0, True)


def branch_condition(split: Split, branch: int, spec: ColumnSpec, way: Condition | None = None) -> Condition:
    """Given what the `way` there demands, it may leave out ordered values that cannot come."""
    blank = branch == split.blank
    if spec.kind is Kind.CATEGORY:
        if branch != split.unseen:
            return Membership(frozenset(split.groups[branch]), False, blank)
        others = (code for index, group in enumerate(split.groups) if index != branch for code in group)
        return Membership(frozenset(others), True, blank)
    low, high = _cut_before(split, branch), _cut_before(split, branch + 1)
    if spec.kind is not Kind.ORDERED:
        return Interval(low, high, blank)
    if isinstance(way, Membership) and not way.negated:
        return Membership(frozenset(code for code in way.codes if low < code <= high), False, blank)
    every = range(len(spec.labels))
    start, end = bisect_right(every, low), bisect_right(every, high)
    if branch == split.unseen:
        return Membership(frozenset((*every[:start], *every[end:])), True, blank)
    return Membership(frozenset(every[start:end]), False, blank)


def _cut_before(split: Split, branch: int) -> float:
    if branch == 0:
        return -math.inf
    return split.cuts[branch - 1] if branch <= len(split.cuts) else math.inf


def both(first: Condition, second: Condition) -> Condition:
    blank = first.blank and second.blank
    if isinstance(first, Interval):
        assert isinstance(second, Interval)
        return Interval(max(first.low, second.low), min(first.high, second.high), blank)
    assert isinstance(second, Membership)
    if first.negated and second.negated:
        return Membership(first.codes | second.codes, True, blank)
    if first.negated or second.negated:
        listed, barred = (second, first) if first.negated else (first, second)
        return Membership(listed.codes - barred.codes, False, blank)
    return Membership(first.codes & second.codes, False, blank)


def _extended(rule: Rule, node: int, split: Split, branch: int, spec: ColumnSpec) -> Rule:
    earlier = rule.get(split.column)
    condition = branch_condition(split, branch, spec, earlier)
    if earlier:
        condition = both(earlier, condition)
    if isinstance(condition, Membership):
        condition = replace(condition, node=node)
    return {**rule, split.column: condition}


def split_above(tree: Tree, node: int) -> tuple[Split, int]:
    """The parent's split, and which of its branches leads to the node. Works for pruned nodes too."""
    parent = int(tree.shape.parent[node])
    split = tree.shape.split(parent)
    assert split is not None
    return split, node - int(tree.shape.first_child[parent])


def rule_of(tree: Tree, node: int, column: int | None = None) -> Rule:
    """Given a column, only what the way to the node demands of that."""
    rule: Rule = {}
    for parent, step in pairwise(tree.shape.path(node)):
        if column is None or tree.shape.column[parent] == column:
            split, branch = split_above(tree, step)
            rule = _extended(rule, parent, split, branch, tree.columns[split.column])
    return rule


def all_rules(tree: Tree) -> Iterator[tuple[int, Rule]]:
    """Every current node with its rule, in preorder."""
    waiting: list[tuple[int, Rule]] = [(0, {})]
    while waiting:
        node, rule = waiting.pop()
        yield node, rule
        if split := tree.split(node):
            first, spec = int(tree.shape.first_child[node]), tree.columns[split.column]
            for branch in reversed(range(split.branches)):
                waiting.append((first + branch, _extended(rule, node, split, branch, spec)))

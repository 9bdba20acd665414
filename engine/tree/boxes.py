"""The values that can reach each node, and the leaves between which a monotone column's order is broken.

box: For each column that is asked about above a node, the values that lead there.
neighbours: Two leaves between which some row would move if one monotone column alone changed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.arrays import Floats
from engine.data.table import ColumnSpec, Kind
from engine.tree.split import Split
from engine.tree.tree import Tree

_BLANK, _UNSEEN, _FIRST_CATEGORY = 1, 2, 4
# Means that differ by this share differ only by rounding.
_TIE = 1e-12


class Side(NamedTuple):
    """The values of one column: those above `low` and up to `high`, and those whose bit is set."""

    low: float
    high: float
    bits: int

    def meets(self, other: Side) -> bool:
        return bool(self.bits & other.bits) or max(self.low, other.low) < min(self.high, other.high)


def _every_value(spec: ColumnSpec) -> Side:
    if spec.kind is Kind.CATEGORY:
        return Side(0, 0, (_FIRST_CATEGORY << len(spec.labels)) - 1)
    if spec.kind is Kind.ORDERED:
        return Side(-1, len(spec.labels) - 1, _BLANK | _UNSEEN)
    return Side(-math.inf, math.inf, _BLANK)


def _divided(side: Side, split: Split, spec: ColumnSpec) -> list[Side]:
    bits = [sum(_FIRST_CATEGORY << code for code in group) for group in split.groups]
    bits += [0] * (split.branches - len(bits))
    bits[split.unseen] |= ~(sum(bits) | _BLANK)
    bits[split.blank] |= _BLANK
    cuts = map(math.floor, split.cuts) if spec.kind is Kind.ORDERED else split.cuts
    ends = [-math.inf, *cuts, *[math.inf] * split.branches]
    return [
        Side(max(side.low, ends[branch]), min(side.high, ends[branch + 1]), side.bits & own)
        for branch, own in enumerate(bits)
    ]


@dataclass(eq=False, slots=True)
class Box:
    """A node, with the rate or the mean that it gives as a leaf."""

    node: int
    value: float
    sides: Mapping[int, Side]
    parent: Box | None = None
    column: int = -1
    # Without the branches that no value can take.
    children: list[Box] = field(default_factory=list)
    # No leaf below has a value outside these.
    least: float = math.inf
    most: float = -math.inf


class Clash(NamedTuple):
    """Neighbours in the wrong order, and the split that parts them."""

    leaf: Box
    other: Box
    split: Box


class Boxes:
    """A tree whose leaves can be split and closed again, and asked for their clashes."""

    def __init__(self, tree: Tree, values: Floats, signs: Mapping[int, int]) -> None:
        """`signs` has 1 for each column with which the values must rise, and -1 where they must fall."""
        self._columns, self._signs = tree.columns, signs
        self.root = Box(0, float(values[0]), {})
        waiting = [self.root]
        for box in waiting:
            if split := tree.split(box.node):
                children = tree.children(box.node)
                waiting += self.divide(box, split, children, values[children].tolist(), is_final=False)
        for leaf in self.leaves():
            self._widen(leaf)

    def every(self) -> list[Box]:
        boxes = [self.root]
        for box in boxes:
            boxes += box.children
        return boxes

    def leaves(self) -> list[Box]:
        return [box for box in self.every() if box.column < 0]

    def divide(
        self, box: Box, split: Split, nodes: Sequence[int], values: Sequence[float], is_final: bool = True
    ) -> list[Box]:
        spec = self._columns[split.column]
        sides = _divided(box.sides.get(split.column) or _every_value(spec), split, spec)
        box.column = split.column
        box.children = [
            Box(node, value, {**box.sides, split.column: side}, box)
            for node, value, side in zip(nodes, values, sides, strict=True)
            if side.meets(side)
        ]
        for child in box.children if is_final else ():
            self._widen(child)
        return box.children

    def close(self, box: Box) -> None:
        box.column, box.children = -1, []
        self._widen(box)

    def _widen(self, leaf: Box) -> None:
        box: Box | None = leaf
        while box and not box.least <= leaf.value <= box.most:
            box.least, box.most = min(box.least, leaf.value), max(box.most, leaf.value)
            box = box.parent

    def clashes(self, leaf: Box) -> Iterator[Clash]:
        """A blank is neither high nor low, so it has no neighbours along its own column."""
        own = leaf
        while split := own.parent:
            column = split.column
            if column in self._signs and _has_order(leaf, column):
                for branch in split.children:
                    if branch is not own and _has_order(branch, column):
                        is_later = branch.sides[column].low > own.sides[column].low
                        must_exceed = is_later == (self._signs[column] > 0)
                        for other in _wrong_side(leaf, branch, column, must_exceed):
                            yield Clash(leaf, other, split)
            own = split


def _has_order(box: Box, column: int) -> bool:
    return box.sides[column].low < box.sides[column].high


def _wrong_side(leaf: Box, branch: Box, column: int, must_exceed: bool) -> Iterator[Box]:
    """The leaf's neighbours in the branch whose value is below its own or, unless `must_exceed`, above."""
    waiting, slack = [branch], _TIE * abs(leaf.value)
    while waiting:
        box = waiting.pop()
        least, most = (box.value, box.value) if box.column < 0 else (box.least, box.most)
        if least >= leaf.value - slack if must_exceed else most <= leaf.value + slack:
            continue
        if box.column < 0:
            yield box
        elif box.column == column:
            waiting += [child for child in box.children if _has_order(child, column)]
        else:
            side = leaf.sides.get(box.column)
            waiting += [child for child in box.children if not side or side.meets(child.sides[box.column])]

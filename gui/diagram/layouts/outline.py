"""The outline: a row for each leaf, with the conditions that lead to it.

A node's first branch goes on along its row. Where that would be too wide, the node heads a line of its own
and its branches are indented below, as in a file tree.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.table import ColumnSpec, Kind
from engine.export.pictures import CardPart
from engine.learning.model import Model
from engine.tree.names import named_nodes
from gui.diagram.layouts.columns import MOST_MEASURED, OutlineColumns
from gui.diagram.layouts.drawn import DrawnTree
from gui.diagram.layouts.words import LINE, MOST_LISTED, TEXT, NodeWords, whole_words
from gui.diagram.text import face

KNOB = 4.0
# From a knob to its branches' words, and from words to their own knob.
_BRANCH, _STUB = 17.0, 11.0
_LEFT, _AFTER_KNOB = 8.0, 9.0
# In less room than this, every condition takes a line.
_NARROW = 520.0
# The last tick's words reach past the axis.
_OVERHANG = 15.0
_USUAL_SIGNS = 44.0
_WRAPS = (math.inf, 200.0, 130.0)
_LEAST_SPACE, _USUAL_SPACE, _MOST_SPACE = 2.5, 9.5, 19.0
_MOST_SHRINKING = 1.5
# With fewer lines than this to a node, halving its list would not save what that costs.
_FEW_LINES = 3.4


class Words(NamedTuple):
    """A node's name and its condition, in lines."""

    name: tuple[str, ...]
    condition: tuple[str, ...]
    width: float
    # The condition in one piece.
    text: str

    @property
    def height(self) -> float:
        return LINE * max(len(self.name) + len(self.condition), 1)


@dataclass(frozen=True, eq=False)
class _Branches:
    """The left side, by place."""

    # Where a node's words start, and where its knob is. A heading's knob is before its words.
    start: Floats
    knob: Floats
    is_heading: Bools
    heights: Floats
    words: Callable[[int], Words]
    width: float


class Outline:
    """Where everything goes, in pixels from the top left corner. Arrays are by place."""

    def __init__(
        self, model: Model, drawn: DrawnTree, figures: frozenset[CardPart], width: float, height: float
    ) -> None:
        self.model, self.drawn = model, drawn
        self._is_narrow = width < _NARROW
        # Shares are the first to go, since the rows and the bars say as much.
        self.table = table = OutlineColumns(
            model, drawn, figures - {CardPart.SHARE} if self._is_narrow else figures
        )
        gap = 7.0 if self._is_narrow else 14.0
        # A deep tree is indented less, so that its leaves' figures stay in view.
        most_indent = 11.0 if self._is_narrow else 16.0
        self._indent = min(max(width * 0.27 / (int(drawn.depth.max()) + 1), 5.0), most_indent)
        self.said = NodeWords(model, drawn, figures)
        self.columns = table.columns
        widths = [column.width for column in self.columns]
        if table.action_width:
            widths.append(table.action_width)
        fixed = table.lead_width + 2 * gap + sum(widths) + gap * len(widths) + _OVERHANG
        has_plot = CardPart.BAR in figures
        least, usual = (max(width * 0.13, 62.0), max(width * 0.22, 84.0)) if has_plot else (0.0, 0.0)
        if len(drawn) > MOST_MEASURED:
            branches = self._unmeasured(width - fixed - usual)
        else:
            branches = self._best((width - fixed - usual, width - fixed - least), height - 2 * LINE - 7)
        self.start, self.knob, self.is_heading = branches.start, branches.knob, branches.is_heading
        self.words = branches.words

        self.plot_width = min(max(width - fixed - branches.width, least), 2 * usual)
        self.lead_left = branches.width + gap
        self.plot_left = self.lead_left + table.lead_width + gap
        ends = (
            self.plot_left
            + self.plot_width
            + _OVERHANG
            + np.cumsum([0.0, *widths])
            + gap * np.arange(len(widths) + 1)
        )
        self.column_ends: list[float] = ends[1 : 1 + len(self.columns)].tolist()
        self.action_left = float(ends[-1]) - table.action_width
        self.width = float(ends[-1])
        self.heading = whole_words(table.heading, self.plot_left + self.plot_width)
        self.ticks = table.ticks(self.plot_width) if has_plot else []
        lines = max([len(self.heading) + 1, *(len(column.heading) for column in self.columns)])
        self.head = lines * LINE + 7

        row, row_heights = self._rows(branches)
        space = (height - self.head - row_heights.sum()) / len(row_heights)
        is_crowded = math.isinf(height) or row_heights.sum() > 1.3 * height
        usual_space = _USUAL_SPACE if math.isinf(height) and not self._is_narrow else _LEAST_SPACE + 2
        if len(drawn) <= MOST_MEASURED:
            row_heights += usual_space if is_crowded else min(max(space, _LEAST_SPACE), _MOST_SPACE)
        bottoms = self.head + np.cumsum(row_heights)
        self.row_height: Floats = row_heights[row]
        self.y: Floats = bottoms[row] - self.row_height / 2
        self.height = float(bottoms[-1])
        self.bar_height = min(float(row_heights.min()) * 0.6, 16.0)

    def on_axis(self, value: float | Floats) -> Floats:
        low, high = self.table.span
        return np.asarray(self.plot_left + np.clip((value - low) / (high - low), 0, 1) * self.plot_width)

    @cached_property
    def above(self) -> Floats:
        """Where each branch sets out: at the row of the sibling before it, or else of its parent."""
        drawn = self.drawn
        above, after = self.y[drawn.parent], np.arange(len(drawn)) + drawn.span
        has_next = after < drawn.parent + drawn.span[drawn.parent]
        above[after[has_next]] = self.y[has_next]
        return above

    def boxes(self) -> Floats:
        """Shape (4, places): left, top, right and bottom. A row's last node has the rest of the row."""
        left = np.where(self.is_heading, self.knob - 2 * KNOB, self.start - 5)
        right = np.where(self.is_heading | (self.drawn.span == 1), self.width + 4, self.knob + 2 * KNOB)
        return np.stack((left, self.y - self.row_height / 2, right, self.y + self.row_height / 2))

    def _words(self, place: int, most: int, room: float) -> Words:
        text, name = self.said.condition(place, most), self.said.name(place)
        whole = _wrapped(text, name, math.inf)
        return whole if whole.width <= room else _wrapped(text, name, room)

    def _rows(self, branches: _Branches) -> tuple[Ints, Floats]:
        """Each place's row, and the height of each row's words."""
        parent = self.drawn.parent
        is_new = (np.arange(len(parent)) != parent + 1) | branches.is_heading[parent]
        return np.cumsum(is_new) - 1, np.maximum.reduceat(branches.heights, np.flatnonzero(is_new))

    def _best(self, widths: tuple[float, float], height: float) -> _Branches:
        places = range(len(self.drawn))
        signs = [self.said.signs_width(place) for place in places]
        # One that must be scrolled anyway gains little from the long search, unless its lists are very long.
        if np.count_nonzero(self.drawn.span == 1) * (LINE + _LEAST_SPACE) > _MOST_SHRINKING * height:
            plain = self._cheapest(MOST_LISTED[:1], _WRAPS[:1], widths, height, signs)
            if plain.heights.mean() < _FEW_LINES * LINE:
                return plain
        lists = {
            tuple(self.said.condition(place, most) for place in places): most for most in MOST_LISTED[::-1]
        }
        wraps = _WRAPS[:1] if self._is_narrow else _WRAPS
        return self._cheapest(sorted(lists.values(), reverse=True), wraps, widths, height, signs)

    def _cheapest(
        self,
        lists: Sequence[int],
        wraps: Sequence[float],
        widths: Sequence[float],
        height: float,
        signs: list[float],
    ) -> _Branches:
        """The one that needs least shrinking. Short lists, a short axis and more lines each cost a little."""
        tried: list[tuple[float, int, _Branches]] = []
        for shortened, most in enumerate(lists):
            for squeezed, width in enumerate(widths):
                for wrap in wraps:
                    branches = self._measured(most, wrap, width, signs)
                    heights = self._rows(branches)[1]
                    needed = float(heights.sum()) + _LEAST_SPACE * len(heights)
                    too_tall = min(needed / height, _MOST_SHRINKING)
                    shrinking = max(1.0, too_tall, 1 + (branches.width - width) / 300)
                    lines = needed + 4 * len(heights)
                    cost = shrinking**4 * 1.12**shortened * 1.03**squeezed * lines**0.3
                    tried.append((cost, len(tried), branches))
        return min(tried)[2]

    def _measured(self, most: int, wrap: float, width: float, signs: list[float]) -> _Branches:
        count = len(self.drawn)
        parent, is_end = self.drawn.parent.tolist(), (self.drawn.span == 1).tolist()
        words = [self._words(place, most, wrap) for place in range(count)]
        own = [each.width + sign for each, sign in zip(words, signs, strict=True)]
        # Siblings' knobs stand one under another. `below` is the width that a node's branches need.
        shared, below = [0.0] * count, [0.0] * count
        for place in range(1, count):
            if not is_end[place]:
                shared[parent[place]] = max(shared[parent[place]], own[place])
        for place in range(count - 1, 0, -1):
            needed = own[place] if is_end[place] else shared[parent[place]] + _STUB + below[place]
            below[parent[place]] = max(below[parent[place]], _BRANCH + needed)
        start, knob, is_heading, widest = [0.0] * count, [_LEFT] * count, [False] * count, 0.0
        for place in range(count):
            before = knob[parent[place]]
            step = self._indent + _AFTER_KNOB if is_heading[parent[place]] else _BRANCH
            if not is_end[place] and place and not self._is_narrow:
                start[place] = before + step
                knob[place] = start[place] + shared[parent[place]] + _STUB
                if knob[place] + below[place] <= width:
                    continue
            is_heading[place] = not is_end[place]
            knob[place] = before + self._indent if place else _LEFT
            start[place] = before + step if is_end[place] and place else knob[place] + _AFTER_KNOB
            # A heading has no figure, and may take its room.
            taken = (
                start[place] + signs[place] - (self.table.lead_width if is_heading[place] and place else 0)
            )
            words[place] = self._words(place, most, width - taken)
            widest = max(widest, taken + words[place].width)
        heights = np.array([each.height for each in words])
        return _Branches(
            np.array(start), np.array(knob), np.array(is_heading), heights, words.__getitem__, widest
        )

    def _unmeasured(self, width: float) -> _Branches:
        """A file tree. Each node has room for two lines, and its words are made as it comes into view."""
        drawn, tree = self.drawn, self.model.tree
        knob = _LEFT + drawn.depth * self._indent
        start = knob + _AFTER_KNOB
        needed = np.zeros(len(tree.columns))
        for column in tree.estimates.split_columns:
            needed[column] = _half_of_longest(tree.columns[column])
        asked = tree.shape.column[tree.shape.parent[drawn.nodes[1:]]]
        width = max(width, float((start[1:] + needed[asked]).max()) + _USUAL_SIGNS)

        @cache
        def words(place: int) -> Words:
            room = width - start[place] - self.said.signs_width(place)
            tries = (self._words(place, most, room) for most in MOST_LISTED)
            return next((each for each in tries if len(each.condition) <= 2), self._words(place, 1, room))

        heights = np.full(len(drawn), 2 * LINE)
        for node in named_nodes(tree):
            if (place := drawn.place_of(node)) is not None:
                heights[place] = max(words(place).height, 2 * LINE)
        return _Branches(start, knob, drawn.span > 1, heights, words, width)


def _half_of_longest(spec: ColumnSpec) -> float:
    """The width in which any condition on the column takes two lines, once its list is at its shortest."""
    if spec.kind.has_labels:
        value = max(spec.shown_labels, key=len)
        halves = f"{spec.shown_name} is neither {value}", f"{value} or 4,444 more, or is blank"
    else:
        halves = (
            spec.heading,
            f"≤ {'4444-44-44 44:44:44' if spec.kind is Kind.DATE else '-4.44444444'} or blank",
        )
    return max(map(face(TEXT).width, halves))


@lru_cache(maxsize=4096)
def _wrapped(text: str, name: str, room: float) -> Words:
    names, lines = whole_words(name, room, True), whole_words(text, room)
    widths = (*map(face(TEXT, True).width, names), *map(face(TEXT).width, lines))
    return Words(names, lines, max(widths), text)

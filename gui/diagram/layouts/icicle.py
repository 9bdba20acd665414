"""The icicle: a box for each node, as high as its rows, beside that of its parent."""

from __future__ import annotations

from enum import Enum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.analysis.explanation import class_words
from engine.arrays import Floats, Ints
from engine.data.text import counted
from engine.export.pictures import CardPart
from engine.learning.model import Model
from gui.diagram.layouts.columns import OutlineColumns
from gui.diagram.layouts.drawn import DrawnTree
from gui.diagram.layouts.words import CHIP_HEIGHT, LINE, MOST_LISTED, TEXT, NodeWords, whole_words
from gui.diagram.text import face

# A level of this width has room for most conditions, and one of the next for some.
WIDE, _LEAST_WIDE = 150.0, 104.0
# The part of the width that is left to the deep levels, when not all can be read.
_DEEP_PART = 0.25
INSET, _SPACE, _MOST_LINES = 6.0, 8.0, 10


def icicle_boxes(drawn: DrawnTree, rows: Ints, width: float, height: float) -> Floats:
    """Shape (4, places): left, top, right and bottom. `rows` is by place. Leaves reach the right edge."""
    is_end = drawn.span == 1
    amounts = np.where(is_end, rows if rows[0] else 1, 0)
    before = np.append(0, np.cumsum(amounts)) * (height / amounts.sum())
    edges = level_edges(int(drawn.depth.max()) + 1, width)
    right = np.where(is_end, width, edges[drawn.depth + 1])
    return np.stack((edges[drawn.depth], before[:-1], right, before[np.arange(len(drawn)) + drawn.span]))


def level_edges(levels: int, width: float) -> Floats:
    """The first levels stay wide enough for words, and those of a deep tree share the rest."""
    widths = np.ones(levels)
    # The top node has few words.
    widths[0] = 0.82
    if width / widths.sum() < _LEAST_WIDE:
        wide = max(int(width * (1 - _DEEP_PART) / _LEAST_WIDE + 0.18), 1)
        rest = width / _LEAST_WIDE - widths[:wide].sum()
        widths[wide:] = max(rest, _DEEP_PART) / max(levels - wide, 1)
    return np.append(0.0, np.cumsum(widths) * (width / widths.sum()))


class Ink(Enum):
    """How a piece of a label is drawn."""

    PLAIN = "plain"
    BOLD = "bold"
    ACTION = "action"
    SIGNS = "signs"


class Piece(NamedTuple):
    """Its left middle is measured from the box's corner."""

    text: str
    x: float
    y: float
    ink: Ink


class BoxLabel(NamedTuple):
    """As much as fits in a box, with no word cut."""

    lines: tuple[Piece, ...]
    condition: str
    width: float
    height: float


_Part = tuple[str, Ink, float]
_NO_LABEL = BoxLabel((), "", 0.0, 0.0)


class BoxLabels:
    """Makes a box's label when it is first large enough for one."""

    def __init__(self, model: Model, drawn: DrawnTree, figures: frozenset[CardPart]) -> None:
        self._model, self._drawn, self._figures = model, drawn, figures
        self.said, self._table = NodeWords(model, drawn, figures), OutlineColumns(model, drawn, figures)
        self._fitted = lru_cache(4096)(self._fit)

    def label(self, place: int, width: float, height: float) -> BoxLabel:
        if height < LINE:
            return _NO_LABEL
        lines = min(max(int((height - 5) / LINE), 1), _MOST_LINES)
        top = min(int(height - 1 - lines * LINE) / 2, 4.0)
        return self._fitted(place, min(int(width) - 2 * INSET, 640), lines, top)

    def _fit(self, place: int, room: float, lines: int, top: float) -> BoxLabel:
        """The rows go first, then the list is shortened, the signs and the action go, and so on."""
        model, node = self._model, int(self._drawn.nodes[place])
        lead = self._table.lead(node)
        figure = [
            _part(f"{lead} {class_words(model.shown_event) if model.shown_event else ''}".strip(), Ink.BOLD)
        ]
        rows = [_part(counted(int(model.train.rows[node]), "row"))] if CardPart.ROWS in self._figures else []
        action = model.tree.action(node) if model.tree.is_leaf[node] else None
        signs = [_part(action.name, Ink.ACTION)] if action else []
        if width := self.said.signs_width(place):
            signs.append(("", Ink.SIGNS, width))
        name = [_part(line, Ink.BOLD) for line in whole_words(self.said.name(place), room, True)]
        brief = [_part(lead, Ink.BOLD)]
        conditions = list(dict.fromkeys(self.said.condition(place, most) for most in MOST_LISTED))
        tries = [(conditions[0], name, figure + rows + signs)]
        tries += [(each, name, rest + signs) for each in conditions for rest in (figure, brief)]
        # A figure says nothing without its condition or a name, but a fold's sign must stay in reach.
        tries += [(conditions[-1], [], brief), *([("", name, brief + signs)] if name or signs else [])]
        for condition, first, rest in tries:
            words = first + [_part(line) for line in whole_words(condition, room)]
            for is_flowing in (False, True):
                rows_of_parts = _set(words, rest, room, is_flowing)
                if rows_of_parts and len(rows_of_parts) <= lines:
                    return _placed(rows_of_parts, condition, top)
        return _NO_LABEL


def _part(text: str, ink: Ink = Ink.PLAIN) -> _Part:
    width = face(TEXT, ink is not Ink.PLAIN).width(text)
    return text, ink, width + CHIP_HEIGHT if ink is Ink.ACTION else width


def _set(words: list[_Part], rest: list[_Part], room: float, is_flowing: bool) -> list[list[_Part]]:
    """The rest goes under the words, or flows on after them. Empty if a part is too wide."""
    if any(width > room for *_, width in words + rest):
        return []
    lines = [[part] for part in words]
    for index, part in enumerate(rest):
        may_follow = lines and (is_flowing or index)
        if may_follow and sum(width + _SPACE for *_, width in lines[-1]) + part[2] <= room:
            lines[-1].append(part)
        else:
            lines.append([part])
    return lines


def _placed(lines: list[list[_Part]], condition: str, top: float) -> BoxLabel:
    pieces, right = [], 0.0
    for index, line in enumerate(lines):
        x = INSET
        for text, ink, width in line:
            pieces.append(Piece(text, x, top + (index + 0.5) * LINE, ink))
            x += width + _SPACE
        right = max(right, x)
    return BoxLabel(tuple(pieces), condition, right, top + len(lines) * LINE + 2)

"""The words on a branch."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from engine.tree.tree import Tree
from engine.tree.words import edge_label, edge_words
from gui.diagram.cards.sizes import COMPACT
from gui.diagram.text import CENTRE, Face, face, printable
from gui.widgets.theme import Theme

_PADDING, _COMPACT_PADDING = 7.0, 3.0
_MOST_LISTED = 6
# The lengths that a long value is cut to in turn, once a list can be no shorter.
_VALUE_LENGTHS = (32, 24, 18, 14, 10, 7, 4)
_BRIEF_PIXELS = (21, 18, 15)
# A sign stays with its number.
_WORD = re.compile(r"(?:[≤><≥] )?[^ ]+")


class Label(NamedTuple):
    """A branch's words, set in lines and measured."""

    lines: tuple[str, ...]
    pixels: int
    width: float
    height: float
    # If the lines leave something out: the whole condition, with its column's name.
    full: str = ""

    @property
    def rect(self) -> QRectF:
        return QRectF(-self.width / 2, -self.height / 2, self.width, self.height)


def label_of(tree: Tree, node: int, room: float, brief: bool, compact: bool = False) -> Label:
    """Lists as many values as fit, and counts the rest. A number that does not fit takes more room."""
    lists = [(most, None) for most in range(1 if brief else _MOST_LISTED, 0, -1)]
    for most, longest in (*lists, *((1, length) for length in _VALUE_LENGTHS)):
        text = edge_label(tree, node, most, longest=longest)
        label = _set(text, room, brief, compact)
        if len(label.lines) <= 2 and label.width <= room:
            break
    return label if text == edge_label(tree, node) else label._replace(full=edge_words(tree, node))


def paint_label(painter: QPainter, label: Label, theme: Theme) -> None:
    painter.setPen(QPen(QColor(theme.border), 1))
    painter.setBrush(QColor(theme.card))
    painter.drawRoundedRect(label.rect, 9, 9)
    for index, line in enumerate(label.lines):
        y = (index - (len(label.lines) - 1) / 2) * (label.pixels + 2)
        face(label.pixels).draw(painter, line, 0, y, label.width, QColor(theme.text), CENTRE)


def lines_of_words(letters: Face, text: str, room: float) -> list[str]:
    """It breaks no word, so a long number makes its line too long."""
    return letters.flowed(([word] for word in _WORD.findall(printable(text))), room)


@lru_cache(maxsize=4096)
def _set(text: str, room: float, brief: bool, compact: bool = False) -> Label:
    """On one line if it fits, and else on as many as it takes."""
    text, margins = printable(text), 2 * (_COMPACT_PADDING if compact else _PADDING)
    for pixels in _BRIEF_PIXELS if brief else (COMPACT if compact else 11,):
        if (width := face(pixels).width(text) + margins) <= room:
            return Label((text,), pixels, width, 27.0 if brief else 18.0)
    pixels = COMPACT if compact else 11 if brief else 10
    small = face(pixels)
    lines = lines_of_words(small, text, room - margins)
    width = max(map(small.width, lines), default=0.0) + margins
    return Label(tuple(lines), pixels, width, 3.0 + (pixels + 2) * len(lines))

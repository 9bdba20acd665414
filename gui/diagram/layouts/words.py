"""What the outline and the icicle say of a node, and the room that it takes."""

from __future__ import annotations

import re
from functools import cached_property

import numpy as np

from engine.arrays import Bools
from engine.data.text import percent
from engine.export.pictures import CardPart
from engine.learning.model import Model
from engine.learning.monotone import broken_splits
from engine.tree.names import node_name
from engine.tree.words import edge_words
from gui.diagram.cards.badges import badges_of, has_scissors
from gui.diagram.layouts.drawn import DrawnTree
from gui.diagram.text import face, printable
from gui.widgets.wrapping import JOINT

# The one size of their letters.
TEXT = 12
LINE, CHIP_HEIGHT, SIGN = 14.5, 16.0, 17.0
# The lengths to try for a list of values.
MOST_LISTED = (8, 4, 2, 1)
# A sign stays with its number, and so does a last word of a letter or two.
_WORD = re.compile(r"(?:[≤><≥] )?\S+(?: \S{1,2}$)?")


class NodeWords:
    """By place. Each text is made when it is first asked for."""

    def __init__(self, model: Model, drawn: DrawnTree, figures: frozenset[CardPart]) -> None:
        self._model, self._drawn, self._figures = model, drawn, figures
        self._conditions: dict[tuple[int, int], str] = {}

    def name(self, place: int) -> str:
        return printable(node_name(self._model.tree, int(self._drawn.nodes[place])))

    def condition(self, place: int, most: int) -> str:
        tree, node = self._model.tree, int(self._drawn.nodes[place])
        key = place, most if self._may_list[place] else 0
        if key not in self._conditions:
            self._conditions[key] = printable(edge_words(tree, node, most)) if node else "All rows"
        return self._conditions[key]

    @cached_property
    def _may_list(self) -> Bools:
        """The words of any other branch are the same however many values are allowed."""
        tree = self._model.tree
        has_labels = np.array([spec.kind.has_labels for spec in tree.columns])
        return np.asarray(has_labels[tree.shape.column[tree.shape.parent[self._drawn.nodes]]])

    def fold_width(self, place: int) -> float:
        if not self._drawn.folded[place]:
            return 0.0
        tree = self._model.tree
        below = tree.shape.subtree(int(self._drawn.nodes[place]))
        return fold_width(int(np.count_nonzero(tree.is_current[below])) - 1)

    def signs_width(self, place: int) -> float:
        """The room for the count of what a node hides, its scissors and its badges."""
        tree, node = self._model.tree, int(self._drawn.nodes[place])
        asks_excluded = not tree.is_leaf[node] and int(tree.shape.column[node]) in self._excluded
        badges = badges_of(tree, node, self._figures, asks_excluded, node in broken_splits(self._model))
        scissors = SIGN if has_scissors(tree, node, self._figures) else 0.0
        return self.fold_width(place) + scissors + SIGN * len(badges)

    @cached_property
    def _excluded(self) -> frozenset[int]:
        return self._model.excluded


def share_text(share: float, in_a_column: bool = False) -> str:
    """A node's share of all rows."""
    return "<0.1%" if 0 < share < 0.001 else percent(share, 1 if in_a_column or share < 0.095 else 0)


def fold_words(hidden: int) -> str:
    return f"+ {hidden:,}"


def fold_width(hidden: int) -> float:
    return face(TEXT, True).width(fold_words(hidden)) + 16


def whole_words(text: str, room: float, bold: bool = False) -> tuple[str, ...]:
    """In lines that break between words or, at a long name's joints. One may be wider than the room."""
    letters = face(TEXT, bold)
    if letters.width(text) <= room:
        return (text,) if text else ()
    words = (JOINT.split(word) if letters.width(word) > room else [word] for word in _WORD.findall(text))
    return tuple(letters.flowed(words, room))

"""The way back from a focused subtree."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from engine.data.text import cut_short
from engine.tree.names import node_name
from engine.tree.words import edge_words
from gui.document.document import Document
from gui.widgets.controls import button, label, plain_tip, set_role

_LONGEST_NAME = 26
_MOST_STEPS = 3
_MOST_VALUES_IN_TIP = 20


class Breadcrumb(QFrame):
    """A link for each of the last steps down to the focused node."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self._steps: list[tuple[int, str, str]] = []
        self._parts: list[QWidget] = []
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(8, 2, 10, 2)
        self._row.setSpacing(4)
        set_role(self, "overlay")
        self.setAccessibleName("Way back to the whole tree")
        self.move(6, 6)
        self.hide()

    def refresh(self) -> None:
        steps = self._way_down()
        if steps == self._steps:
            return
        self._steps = steps
        while self._parts:
            old = self._parts.pop()
            old.hide()
            self._row.removeWidget(old)
            old.deleteLater()
        for index, (node, short, words) in enumerate(steps):
            if index == len(steps) - 1:
                parts: list[QWidget] = [label(short, "strong")]
            else:
                parts = [button(short, partial(self._go_to, node), "link"), label("›", "muted")]
            parts[0].setToolTip(plain_tip(words))
            self._parts += parts
            for part in parts:
                self._row.addWidget(part)
                part.show()
        self.setVisible(bool(steps))
        self.adjustSize()

    def _way_down(self) -> list[tuple[int, str, str]]:
        """Each step's node, its words, and those in full."""
        tree, focus = self._document.tree, self._document.focus
        if tree is None or not focus:
            return []

        path = tree.shape.path(focus)[1:]
        skipped = [(path[-_MOST_STEPS - 1], "…", "Earlier steps")] if len(path) > _MOST_STEPS else []

        def step(node: int) -> tuple[int, str, str]:
            if name := node_name(tree, node):
                return node, name if len(name) <= _LONGEST_NAME else cut_short(name, _LONGEST_NAME - 1), name
            return node, edge_words(tree, node, 1), edge_words(tree, node, _MOST_VALUES_IN_TIP)

        return [(0, "Whole tree", "Whole tree"), *skipped, *map(step, path[-_MOST_STEPS:])]

    def _go_to(self, node: int) -> None:
        if canvas := self.parentWidget():
            canvas.setFocus()
        self._document.set_view(self._document.folded, node)

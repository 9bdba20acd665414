"""Every step since the project was opened. Choosing one goes back, or forward, to it."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QVBoxLayout, QWidget

from engine.project.project import Project
from gui.document.document import MOST_STEPS, Document
from gui.panels.base import Panel
from gui.panels.variants.scores import SCORE_HEADINGS, score_cells
from gui.widgets import theme
from gui.widgets.controls import TableView
from gui.widgets.text_table import Cell, Heading, TextTable

_HEADINGS = (Heading("Step", "Choose a step to return to it. Later steps stay until you make a new change."),)


class HistoryPanel(Panel):
    """The History page of the Variants tab."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self.view = TableView("History")
        self.view.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self._table = TextTable(self)
        self.view.setModel(self._table)
        self.view.wrap(0)
        self.view.selectionModel().currentRowChanged.connect(self._go_to)
        self._is_filling = False
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 8)
        layout.addWidget(self.view)
        document.opened.connect(self._table.clear)
        self.refresh_on(document.undo_stack.indexChanged, document.opened)

    def refresh(self) -> None:
        stack, project, changes = self.document.undo_stack, self.document.project, self.document.changes
        first = changes[0].before if changes else project
        start = "Opened" if len(changes) < MOST_STEPS else "Oldest step kept"
        steps = [(start, first), *((change.text(), change.after) for change in changes)] if first else []
        self._is_filling = True
        scrolled = self.view.verticalScrollBar().value()
        self._table.show_rows(
            (*_HEADINGS, *SCORE_HEADINGS), len(steps), partial(_cells, steps, stack.index())
        )
        self.view.horizontalHeader().setDefaultSectionSize(110)
        self.view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.view.verticalScrollBar().setValue(scrolled)
        self.view.setCurrentIndex(self._table.index(stack.index(), 0))
        self._is_filling = False

    def _go_to(self, index: QModelIndex) -> None:
        if not self._is_filling and index.isValid():
            self.document.undo_stack.setIndex(index.row())


def _cells(steps: list[tuple[str, Project]], present: int, step: int) -> list[Cell]:
    text, project = steps[step]
    undone = QColor(theme.current().muted) if step > present else None
    cells = [Cell(f"{text} (undone)" if step > present else text), *score_cells(project.model)]
    return [Cell(cell.text, cell.tip, undone, strong=step == present) for cell in cells]

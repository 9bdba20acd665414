"""One row explained, with a choice of the columns to hold fixed."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.analysis.finding import columns_from_the_top
from engine.analysis.one_row import source_columns
from engine.analysis.row_report import Explanation, explain, explanation_text
from engine.data.table import Table
from engine.export.options import ExportOptions
from engine.export.pictures import Colours, PictureOptions
from engine.export.sizes import SIZES
from engine.learning.model import Model
from gui.diagram.figures.explanation import ExplanationSheet
from gui.dialogs.base import Dialog
from gui.dialogs.exporting import export, may_share_tree
from gui.document.document import Document
from gui.widgets import theme
from gui.widgets.controls import Choice, NameList, button, heading, scrolling

_JOB = "explain a row"
_LIST_WIDTH = 180
_SIZES = {"As shown": None} | {size.words: size for size in SIZES.values() if not size.turns}
_COLOURS = {each.capitalize(): each for each in Colours}


class _SheetView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sheet: ExplanationSheet | None = None
        self.setAccessibleName("Explanation")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.current().card)
            if self.sheet is not None:
                self.sheet.paint(painter)


class ExplanationDialog(Dialog):
    """`held` has the names of the columns that are held fixed, and is kept up to date for the next row."""

    def __init__(
        self, document: Document, model: Model, row: Table, name: str, held: set[str], parent: QWidget
    ) -> None:
        super().__init__("Explain a row", parent)
        self._document, self._held = document, held
        self._explain, self._columns = partial(explain, model, row, name), model.columns
        self.explained: Explanation | None = None
        self.view = _SheetView()
        self.fixed = NameList("Columns to hold fixed")
        self.fixed.setFixedWidth(_LIST_WIDTH)
        self.fixed.setSpacing(3)
        self._listed = source_columns(model.tree, columns_from_the_top(model.tree))
        for spec in (model.columns[at] for at in self._listed):
            item = QListWidgetItem(spec.shown_name, self.fixed)
            item.setCheckState(Qt.CheckState.Checked if spec.name in held else Qt.CheckState.Unchecked)
        self.fixed.itemChanged.connect(self._hold)
        self.copy = button("Copy as text", self._copy)
        self.export = button("Export…", self._export, tip="Save the picture as PNG, SVG or PDF.")
        self.final_size, self.colours = Choice("Size"), Choice("Colours")
        self.final_size.offer(_SIZES)
        self.colours.offer(_COLOURS)
        side = QVBoxLayout()
        side.addWidget(heading("Hold fixed", "No change is suggested to a column that you tick."))
        side.addWidget(self.fixed, 1)
        side.addWidget(heading("Picture", "How the exported picture looks."))
        side.addWidget(self.final_size)
        side.addWidget(self.colours)
        for each in (self.export, self.copy, button("Close", self.reject)):
            each.setAutoDefault(False)
            side.addWidget(each)
        whole = QHBoxLayout(self)
        whole.setContentsMargins(0, 0, 14, 0)
        side.setContentsMargins(0, 14, 0, 14)
        area = scrolling(self.view)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        whole.addWidget(area, 1)
        whole.addLayout(side)
        self.resize(860, 420)
        self._work_out()

    def done(self, result: int) -> None:
        self._document.jobs.drop(_JOB)
        super().done(result)

    def _hold(self, item: QListWidgetItem) -> None:
        name = self._columns[self._listed[self.fixed.row(item)]].name
        (self._held.add if item.checkState() is Qt.CheckState.Checked else self._held.discard)(name)
        self._work_out()

    def _work_out(self) -> None:
        for each in (self.copy, self.export):
            each.setEnabled(False)
        held = [at for at in self._listed if self._columns[at].name in self._held]
        self._document.jobs.run(_JOB, "Explaining", partial(self._explain, held), self._show)

    def _show(self, explained: Explanation) -> None:
        self.explained = explained
        self.view.sheet = sheet = ExplanationSheet(explained, theme.current())
        self.view.setMinimumSize(sheet.size.toSize())
        self.view.setAccessibleDescription(explanation_text(explained))
        self.view.update()
        for each in (self.copy, self.export):
            each.setEnabled(True)
        wanted = (sheet.size.toSize() + QSize(_LIST_WIDTH + 40, 4)).expandedTo(self.size())
        self.resize(wanted.boundedTo(self.screen().availableSize() * 0.9))

    def _copy(self) -> None:
        if self.explained is not None and may_share_tree(self, self._document):
            QApplication.clipboard().setText(explanation_text(self.explained))

    def _export(self) -> None:
        size, colours = self.final_size.value, self.colours.value
        options = ExportOptions(picture=PictureOptions(size=size, colours=colours), explained=self.explained)
        export(self, self._document, ["png", "svg", "pdf"], options)

"""The matrix of what each mistake costs."""

from __future__ import annotations

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialogButtonBox, QHeaderView, QTableView, QVBoxLayout, QWidget

from engine.data.table import ColumnSpec
from engine.data.text import exact_number
from engine.editing.typed import typed_number
from engine.errors import InputError, error_in_window
from engine.learning.problem import with_usable_target
from engine.project.operations.settings import change_settings
from engine.settings import Cost
from gui.dialogs.base import Dialog
from gui.document.document import Document
from gui.widgets import theme
from gui.widgets.controls import label
from gui.widgets.text_table import Index

Role = Qt.ItemDataRole


def _usual_cost(pair: tuple[str, str]) -> float:
    return 0.0 if pair[0] == pair[1] else 1.0


class CostsModel(QAbstractTableModel):
    """A row for each actual class, and a column for each predicted one."""

    refused = Signal(str)

    def __init__(self, target: ColumnSpec, costs: tuple[Cost, ...], parent: QObject) -> None:
        super().__init__(parent)
        self._classes = classes = target.labels
        self._shown = target.shown_labels
        known = [entry for entry in costs if entry.actual in classes and entry.predicted in classes]
        self._costs = {(entry.actual, entry.predicted): entry.cost for entry in known}

    @property
    def costs(self) -> tuple[Cost, ...]:
        """Those that differ from 1 for a mistake and 0 for none."""
        return tuple(Cost(*pair, cost) for pair, cost in self._costs.items() if cost != _usual_cost(pair))

    def make_equal(self) -> None:
        self.beginResetModel()
        self._costs = {}
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._classes)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self._classes)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        verb = "predicted" if orientation == Qt.Orientation.Horizontal else "actual"
        return f"{verb} {self._shown[section]}" if role == Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def _pair(self, index: Index) -> tuple[str, str]:
        return self._classes[index.row()], self._classes[index.column()]

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole):
            return exact_number(self._costs.get(pair := self._pair(index), _usual_cost(pair)))
        if role == Role.BackgroundRole and index.row() == index.column():
            return QColor(theme.current().canvas)
        return Qt.AlignmentFlag.AlignCenter if role == Role.TextAlignmentRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        try:
            cost = typed_number("a cost", str(value))
            if cost < 0:
                raise InputError("A cost cannot be negative.")
        except InputError as error:
            self.refused.emit(error_in_window(error))
            return False
        self._costs[self._pair(index)] = _usual_cost(self._pair(index)) if math.isnan(cost) else cost
        self.dataChanged.emit(index, index)
        return True


class CostsDialog(Dialog):
    """Asks what each mistake costs."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        assert document.table is not None
        settings = document.settings
        target = with_usable_target(document.table, settings)[settings.target].spec
        if not (classes := target.labels):
            raise InputError(f"Costs need classes to predict, and {settings.target!r} holds numbers.")
        super().__init__("Costs of mistakes", parent)
        self._document = document
        self.matrix = CostsModel(target, settings.costs, self)
        self.table = QTableView()
        self.table.setAccessibleName("Costs")
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self.matrix)
        self.table.setEditTriggers(self.table.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        self.table.setCurrentIndex(self.matrix.index(0, 1))
        self.table.verticalHeader().setMaximumWidth(200)
        if len(classes) <= 6:
            self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.refusal = label("", "warning", wrap=True)
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Ok | standard.Cancel | standard.Reset)
        explanation = (
            "Type what it costs to predict the class above for a row that really has the class at the left. "
            "Each leaf then predicts the class that costs least."
        )
        layout = QVBoxLayout(self)
        for part in (label(explanation, "muted", wrap=True), self.table, self.refusal, self.buttons):
            layout.addWidget(part)
        self.resize(min(260 + 120 * len(classes), 960), min(190 + 30 * len(classes), 620))

        self.matrix.refused.connect(self.refusal.setText)
        self.matrix.dataChanged.connect(self.refusal.clear)
        self.buttons.button(standard.Reset).clicked.connect(self.matrix.make_equal)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def accept(self) -> None:
        # Leaving the cell takes what is being typed in it.
        self.refusal.clear()
        self.table.setCurrentIndex(QModelIndex())
        if self.refusal.text():
            return
        self._document.perform(change_settings("Change costs", costs=self.matrix.costs))
        super().accept()

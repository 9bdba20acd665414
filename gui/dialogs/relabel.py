"""What pictures and rules call a column and its values."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.data.table import Display, Kind
from engine.data.values.places import as_listed
from engine.errors import InputError, error_in_window
from engine.project.displays import checked_display, spec_to_show
from engine.project.operations.displays import show_as
from gui.dialogs.base import Dialog, accept_or_cancel
from gui.document.document import Document
from gui.widgets.controls import breakable, label, show_or_hide

_MOST_VALUES_LISTED = 5000


class RelabelDialog(Dialog):
    """A column's display name, its unit, and a label for each value."""

    def __init__(self, document: Document, column: str, parent: QWidget) -> None:
        super().__init__("Name and labels", parent)
        assert document.project is not None
        self._document, self._spec = document, spec_to_show(document.project, column)
        spec = self._spec
        self._values = as_listed(spec, spec.values_to_label[:_MOST_VALUES_LISTED])
        self.name = QLineEdit(spec.display.name, placeholderText=spec.name)
        self.unit = QLineEdit(spec.display.unit, placeholderText="such as years, % or $")
        self.labels = self._value_table()
        self.problem = label(role="warning", wrap=True)
        self.problem.hide()
        form = QFormLayout()
        form.addRow("Display name", self.name)
        form.addRow("Unit", self.unit)
        form.addRow(self.labels)
        form.setRowVisible(
            self.unit, bool(spec.display.unit) or (spec.kind is Kind.NUMBER and not spec.is_flag)
        )
        form.setRowVisible(self.labels, bool(self._values))
        whole = QVBoxLayout(self)
        whole.setContentsMargins(16, 14, 16, 14)
        whole.addWidget(label(breakable(spec.name), "title", wrap=True))
        about = "For the window, pictures and rules. Code and scored files keep the file's own words."
        whole.addWidget(label(about, role="muted", wrap=True))
        whole.addLayout(form, 1)
        whole.addWidget(self.problem)
        buttons, self.apply = accept_or_cancel(self, "Apply")
        whole.addWidget(buttons)
        self.setMinimumWidth(420)

    def _value_table(self) -> QTableWidget:
        table, given = QTableWidget(len(self._values), 2), dict(self._spec.display.labels)
        table.setAccessibleName("Labels of the values")
        table.setHorizontalHeaderLabels(["In the file", "Shown as"])
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.verticalHeader().hide()
        table.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        table.setTabKeyNavigation(False)
        for row, value in enumerate(self._values):
            own = QTableWidgetItem(value)
            own.setFlags(Qt.ItemFlag.NoItemFlags)
            table.setItem(row, 0, own)
            table.setItem(row, 1, QTableWidgetItem(given.get(value, value)))
        return table

    def accept(self) -> None:
        project = self._document.project
        assert project is not None
        # A cell that is being typed in hands over its text when it is left.
        self.labels.setCurrentCell(-1, -1)
        typed = {
            value: item.text() for row, value in enumerate(self._values) if (item := self.labels.item(row, 1))
        }
        labels = tuple((dict(self._spec.display.labels) | typed).items())
        try:
            display = checked_display(
                project, self._spec, Display(self.name.text(), self.unit.text(), labels)
            )
        except InputError as error:
            show_or_hide(self.problem, error_in_window(error))
            return
        self._document.perform(show_as(self._spec.name, display))
        super().accept()

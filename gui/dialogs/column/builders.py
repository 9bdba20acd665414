"""Writing the usual formulas by choosing: a ratio, a difference, and groups of values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.data.formulas.drafting import OTHER, commonest, grouping
from engine.data.table import Column, ColumnSpec
from engine.data.text import some
from gui.widgets.controls import Choice, button, label

_MOST_VALUES = 500
_VALUE, _GROUP = 0, 2


class Builder(QWidget):
    """Controls that write a column's name and formula."""

    written = Signal(str, str)
    # Whether the table has the columns for it.
    is_possible = True

    def write(self) -> None:
        self.written.emit("", "")


class Pair(Builder):
    """Two columns, and a word between them."""

    def __init__(
        self,
        specs: Sequence[ColumnSpec],
        sign: str,
        make: Callable[[ColumnSpec, ColumnSpec], tuple[str, str]],
    ) -> None:
        super().__init__()
        self._specs, self._make, self.is_possible = specs, make, len(specs) > 1
        self.first, self.second = Choice("First column"), Choice("Second column")
        for place, choice in enumerate((self.first, self.second)):
            choice.offer({spec.name: spec.name for spec in specs})
            choice.setCurrentIndex(place)
            choice.chosen.connect(lambda: self.write())
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.first, 1)
        row.addWidget(label(sign))
        row.addWidget(self.second, 1)

    def write(self) -> None:
        first, second = (self._specs[choice.currentIndex()] for choice in (self.first, self.second))
        self.written.emit(*self._make(first, second))


class Groups(Builder):
    """A column's values, of which the selected ones are put in a group."""

    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__()
        self._columns, self.is_possible = columns, bool(columns)
        self.column = Choice("Column")
        self.column.offer({column.name: column.name for column in columns})
        self.column.chosen.connect(self._start_again)
        self.values = QTreeWidget()
        self.values.setRootIsDecorated(False)
        self.values.setUniformRowHeights(True)
        self.values.setAccessibleName("Values")
        self.values.setHeaderLabels(["Value", "Rows", "Group (double-click to rename)"])
        self.values.header().setSectionResizeMode(_VALUE, QHeaderView.ResizeMode.Stretch)
        self.values.setSelectionMode(QTreeWidget.SelectionMode.MultiSelection)
        self.values.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.values.setFixedHeight(150)
        self.values.itemDoubleClicked.connect(lambda item: self.values.editItem(item, _GROUP))
        self.values.itemChanged.connect(self._rename)
        self.values.itemSelectionChanged.connect(self._enable)
        self.join = button("Group", self._join, tip="Put the selected values in one group.")
        self.part = button("Ungroup", lambda: self._assign(self.values.selectedItems(), ""))
        self.rest = QCheckBox(f"Call the rest “{OTHER}”")
        self.rest.toggled.connect(lambda: self.write())
        self._group_of: dict[str, str] = {}
        head, whole = QHBoxLayout(), QVBoxLayout(self)
        for widget, stretch in ((self.column, 1), (self.join, 0), (self.part, 0), (self.rest, 0)):
            head.addWidget(widget, stretch)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addLayout(head)
        whole.addWidget(self.values)
        self._enable()

    def _start_again(self) -> None:
        self._group_of = {}
        self.values.clear()
        self.write()

    def _enable(self) -> None:
        for each in (self.join, self.part):
            each.setEnabled(bool(self.values.selectedItems()))

    def _join(self) -> None:
        items = sorted(self.values.selectedItems(), key=self.values.indexOfTopLevelItem)
        self._assign(items, some([item.text(_VALUE) for item in items], 3))

    def _rename(self, item: QTreeWidgetItem) -> None:
        old, new = self._group_of.get(item.text(_VALUE), ""), item.text(_GROUP).strip()
        if new != old:
            every = map(self.values.topLevelItem, range(self.values.topLevelItemCount()))
            mates = [each for each in every if each and old and each.text(_GROUP) == old]
            self._assign([item, *mates], new)

    def _assign(self, items: Sequence[QTreeWidgetItem], group: str) -> None:
        for item in items:
            self._group_of[item.text(_VALUE)] = group
            item.setText(_GROUP, group)
        self.values.clearSelection()
        self.write()

    def write(self) -> None:
        column = self._columns[self.column.currentIndex()]
        if not self.values.topLevelItemCount():
            for value, rows in commonest(column, _MOST_VALUES).items():
                item = QTreeWidgetItem([value, f"{rows:,}"])
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                self.values.addTopLevelItem(item)
        grouped = {value: group for value, group in self._group_of.items() if group}
        self.written.emit(*grouping(column.spec, grouped, self.rest.isChecked()))

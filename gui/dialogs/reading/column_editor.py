"""One column's kind, the order of its values, and the values that mean blank."""

from __future__ import annotations

from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QVBoxLayout,
    QWidget,
)

from engine.data.filters import join_values, split_values
from engine.data.inference.building import with_declared_blanks, with_kind
from engine.data.profile import blank_count, values_in_brief
from engine.data.table import Kind, Table
from engine.data.text import counted
from engine.progress import Progress
from gui.dialogs.reading.column_draft import KIND_TIP, DraftDialog
from gui.document.jobs import Jobs
from gui.widgets.controls import Choice, breakable, button, label

_MOST_VALUES_LISTED = 5000


class ColumnEditor(DraftDialog):
    """The dialog that changes how one column is read."""

    def __init__(self, jobs: Jobs, table: Table, name: str, parent: QWidget) -> None:
        super().__init__(jobs, "Edit a column", "Apply", parent)
        self.setMinimumWidth(420)
        self._original, self._name = table, name
        self._kind = table[name].kind
        self._summary = label(role="muted", wrap=True)
        self.kind = Choice("Kind", KIND_TIP)
        self.kind.offer({kind.capitalize(): kind for kind in Kind})
        self.kind.show_value(self._kind)
        self.kind.chosen.connect(self.choose_kind)
        self.blanks = QLineEdit(
            join_values(table.options.blanks_of(name)), placeholderText="such as -200, 999"
        )
        self.blanks.setAccessibleName("Values that mean blank")
        self.blanks.textEdited.connect(lambda: self._try())
        self.everywhere = QCheckBox("In every column")
        self.everywhere.clicked.connect(lambda: self._try())
        self.order = QListWidget()
        self.order.setAccessibleName("Values from lowest to highest")
        self.order.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.up = button("Move up", lambda: self._move(-1), tip="Alt+Up")
        self.down = button("Move down", lambda: self._move(1), tip="Alt+Down")
        self.up.setShortcut("Alt+Up")
        self.down.setShortcut("Alt+Down")
        self._ordering = QWidget()
        moves = QVBoxLayout()
        for mover in (self.up, self.down, button("Reverse", lambda: self._list(self._listed()[::-1]))):
            moves.addWidget(mover)
        moves.addStretch()
        beside = QHBoxLayout(self._ordering)
        beside.setContentsMargins(0, 0, 0, 0)
        beside.addWidget(self.order, 1)
        beside.addLayout(moves)
        self._form = QFormLayout()
        self._form.addRow("Kind", self.kind)
        self._form.addRow("Means blank", self.blanks)
        self._form.addRow("", self.everywhere)
        self._form.addRow("Lowest first", self._ordering)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(16, 14, 16, 14)
        whole.addWidget(label(breakable(name), "title", wrap=True))
        whole.addWidget(self._summary)
        whole.addLayout(self._form, 1)
        whole.addWidget(self.problem)
        whole.addLayout(self.foot)
        self.succeed(table)

    def choose_kind(self, kind: Kind) -> None:
        self._kind = kind
        self.kind.show_value(kind)
        self._try()

    def _listed(self) -> list[str]:
        return [self.order.item(place).text() for place in range(self.order.count())]

    def _list(self, values: list[str]) -> None:
        self.order.clear()
        self.order.addItems(values)
        self.order.setCurrentRow(0)

    def _move(self, step: int) -> None:
        place = self.order.currentRow()
        if place >= 0 and 0 <= place + step < self.order.count():
            self.order.insertItem(place + step, self.order.takeItem(place))
            self.order.setCurrentRow(place + step)

    def _try(self) -> None:
        original, name, kind = self._original, self._name, self._kind
        blanks, everywhere = split_values(self.blanks.text()), self.everywhere.isChecked()

        def work(_: Progress) -> Table:
            table = original
            if everywhere or blanks != original.options.blanks_of(name):
                table = with_declared_blanks(table, name, blanks, everywhere)
            return table if kind is table[name].kind is original[name].kind else with_kind(table, name, kind)

        self.attempt(work)

    def show_table(self, table: Table) -> None:
        column = table[self._name]
        blanks = blank_count(column)
        self._summary.setText(
            f"{values_in_brief(column)} · {counted(blanks, 'blank') if blanks else 'no blanks'}"
        )
        labels = column.spec.labels
        orderable = column.kind is Kind.ORDERED and len(labels) <= _MOST_VALUES_LISTED
        # Values that were already moved stay where they were put.
        places = {value: place for place, value in enumerate(self._listed())}
        self._list(sorted(labels, key=lambda value: places.get(value, len(places))) if orderable else [])
        self._form.setRowVisible(self._ordering, orderable)
        self.adjustSize()

    def accept(self) -> None:
        table, name, order = self.table, self._name, tuple(self._listed())
        if table is not None and order and order != table[name].spec.labels and not self.is_busy:
            self.attempt(lambda _: with_kind(table, name, Kind.ORDERED, order))
        super().accept()

"""The lines of the columns panel: the usable columns, then those that are set aside."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, Qt

from engine.data.profile import Glance
from engine.data.table import Column, ColumnSpec, Kind
from engine.project.operations.settings import use_columns
from engine.settings import Direction
from gui.document.document import Document
from gui.widgets.controls import plain_tip
from gui.widgets.text_table import Index

_ROOT = QModelIndex()
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_DATE_PARTS = "The recommended learner tries its weekday, month and hour."
_PLAIN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


@dataclass(frozen=True, slots=True)
class ColumnLine:
    """One column's entry in the list."""

    column: Column
    # Why it is set aside unless asked for.
    reason: str | None


class ColumnsModel(QAbstractListModel):
    """The columns that match the search. A tick says that a tree may use one."""

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._all: list[ColumnLine] = []
        # None is the heading above those that are set aside.
        self.lines: list[ColumnLine | None] = []
        self.glances: dict[Column, Glance] = {}
        self.leaks: dict[str, str] = {}
        # It differs from the table's own where a number with two values is learned as classes.
        self.learned_target: ColumnSpec | None = None
        self._ignored: set[str] = set()
        self._wanted: set[str] = set()
        self._search = ""

    def show_columns(self, lines: list[ColumnLine]) -> None:
        self._all = lines
        self.glances = {
            line.column: self.glances[line.column] for line in lines if line.column in self.glances
        }
        self._arrange()

    def search(self, text: str) -> None:
        self._search = text.strip().casefold()
        self._arrange()

    def _arrange(self) -> None:
        found = [
            line
            for line in self._all
            if self._search in f"{line.column.name}\n{line.column.spec.shown_name}".casefold()
        ]
        aside = [line for line in found if line.reason]
        self.beginResetModel()
        self.lines = [*(line for line in found if not line.reason), *([None] if aside else []), *aside]
        self.endResetModel()

    def redraw(self) -> None:
        settings = self._document.settings
        self._ignored, self._wanted = set(settings.ignore), set(settings.use)
        if self.lines:
            self.dataChanged.emit(self.index(0), self.index(len(self.lines) - 1))

    def part(self, line: ColumnLine) -> str:
        """ "target" or "weight" for the columns that cannot be asked about, and otherwise empty."""
        settings = self._document.settings
        return {settings.weight: "weight", settings.target: "target"}.get(line.column.name, "")

    def is_used(self, line: ColumnLine) -> bool:
        name = line.column.name
        return name not in self._ignored and (not line.reason or name in self._wanted)

    def set_used(self, lines: list[ColumnLine], used: bool) -> None:
        lines = [line for line in lines if not self.part(line) and self.is_used(line) != used]
        self._document.perform(use_columns({line.column.name: bool(line.reason) for line in lines}, used))

    def details(self, line: ColumnLine) -> str:
        """The small print under a column's name."""
        glance = self.glances.get(line.column)
        if line.reason and not self.part(line):
            return line.reason
        blanks = f"{glance.blanks:,} blank" if glance and glance.blanks else ""
        leak = "leak?" if line.column.name in self.leaks else ""
        monotone = f"monotone {direction}" if (direction := self.direction(line)) else ""
        return " · ".join(filter(None, (leak, self.part(line), monotone or self._kind(line), blanks)))

    def direction(self, line: ColumnLine) -> Direction | None:
        monotone = self._document.settings.monotone
        return next((each.direction for each in monotone if each.column == line.column.name), None)

    def _kind(self, line: ColumnLine) -> str:
        column, target = line.column, self.learned_target
        if target is None or target.name != column.name or self.part(line) != "target":
            return f"= {column.spec.formula}" if column.spec.formula else column.kind
        return "two classes" if target.labels and not column.kind.has_labels else column.kind

    def _tip(self, line: ColumnLine) -> str:
        glance = self.glances.get(line.column)
        aside = f"Set aside: {line.reason}. Tick it to use it all the same." if line.reason else ""
        blanks = (
            f"{glance.blanks:,} of {len(line.column.values):,} rows are blank."
            if glance and glance.blanks
            else ""
        )
        facts = f"{line.column.kind.capitalize()}: {glance.brief}" if glance else ""
        formula = line.column.spec.formula and f"= {line.column.spec.formula[:300]}"
        has_parts = not line.reason or line.column.name == self._document.settings.holdout_time
        parts = _DATE_PARTS if line.column.kind is Kind.DATE and has_parts else ""
        return "\n".join(
            filter(
                None,
                (line.column.name, formula, facts, parts, blanks, aside, self.leaks.get(line.column.name)),
            )
        )

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def flags(self, index: Index) -> Qt.ItemFlag:
        line = self.lines[index.row()] if index.isValid() else None
        if line is None:
            return Qt.ItemFlag.NoItemFlags
        return _PLAIN if self.part(line) else _PLAIN | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        line = self.lines[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return line.column.name if line else "Set aside"
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(
                self._tip(line) if line else "A tree could only memorise these, or learn nothing from them."
            )
        if line and role == Qt.ItemDataRole.AccessibleDescriptionRole:
            return self.details(line)
        if line and role == Qt.ItemDataRole.CheckStateRole and not self.part(line):
            return _CHECKED if self.is_used(line) else _UNCHECKED
        return None

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        line = self.lines[index.row()]
        if line is None or role != Qt.ItemDataRole.CheckStateRole:
            return False
        self.set_used([line], Qt.CheckState(value) is _CHECKED)
        return True

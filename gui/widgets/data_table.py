"""A view of a user's own columns, which cuts neither their names nor a number."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionHeader,
    QStyleOptionViewItem,
    QWidget,
)

from gui.widgets.controls import CELL_MARGINS, TableView
from gui.widgets.painting import elided
from gui.widgets.text_table import Index
from gui.widgets.wrapping import lines_of

_HEADING_PIXELS, _HEADING_MARGINS, _MOST_HEADING_LINES = 12, 12, 6


def _in_view(header: QHeaderView, length: int) -> range:
    last = header.logicalIndexAt(length - 1)
    return range(max(header.logicalIndexAt(0), 0), header.count() if last < 0 else last + 1)


class WrappingHeader(QHeaderView):
    """A heading that is wider than its column takes more lines."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal, sectionsClickable=True)

    def lines(self, section: int) -> list[str]:
        text = self.model().headerData(section, Qt.Orientation.Horizontal) or ""
        room = self.sectionSize(section) - _HEADING_MARGINS
        return [line for part in text.split("\n") for line in lines_of(part, room, _HEADING_PIXELS)]

    def initStyleOptionForIndex(self, option: QStyleOptionHeader, section: int) -> None:
        super().initStyleOptionForIndex(option, section)
        option.text = "\n".join(self.lines(section))

    def sizeHint(self) -> QSize:
        shown = (section for section in _in_view(self, self.width()) if self.sectionSize(section))
        lines = max((len(self.lines(section)) for section in shown), default=1)
        return QSize(0, min(lines, _MOST_HEADING_LINES) * self.fontMetrics().lineSpacing() + 10)


class _Cells(QStyledItemDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if not option.rect.isEmpty():
            option.text = elided(option.fontMetrics, option.text, option.rect.width() - CELL_MARGINS + 2)


class DataTable(TableView):
    """Headings wrap, and a column of numbers widens as longer ones come into view."""

    def __init__(self, accessible_name: str, parent: QWidget | None = None) -> None:
        super().__init__(accessible_name, parent, WrappingHeader())
        self.setItemDelegate(_Cells(self))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        header, model, width_of = self.horizontalHeader(), self.model(), self.fontMetrics().horizontalAdvance
        rows = _in_view(self.verticalHeader(), self.viewport().height())
        for column in _in_view(header, self.viewport().width()):
            side = model.headerData(column, Qt.Orientation.Horizontal, Qt.ItemDataRole.TextAlignmentRole)
            if side & Qt.AlignmentFlag.AlignRight.value:
                widest = max((width_of(model.index(row, column).data()) for row in rows), default=0)
                self.setColumnWidth(column, max(self.columnWidth(column), widest + CELL_MARGINS))
        if header.sizeHint().height() != header.height():
            self.updateGeometries()

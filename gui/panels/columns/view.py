"""The list in the columns panel. Only lines in view are painted, so 10,000 columns cost no more than ten."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterStateGuard,
    QPen,
)
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from gui.panels.columns.model import ColumnLine, ColumnsModel
from gui.widgets import theme
from gui.widgets.controls import TableView
from gui.widgets.painting import paint_lines, paint_text
from gui.widgets.text_table import Index
from gui.widgets.wrapping import lines_of

LINE_HEIGHT, _LEADING = 36, 16
_TEXT_LEFT = 32
_BARS_WIDTH = 60
_MORE_WIDTH = 20


class _Painter(QStyledItemDelegate):
    def __init__(self, model: ColumnsModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model

    def editorEvent(self, event: QEvent, *_: object) -> bool:
        # The list handles ticks, since the box is not where the style would put it.
        return False

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, line, area = theme.current(), self._model.lines[index.row()], option.rect
        with QPainterStateGuard(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if line is None:
                _write(painter, area.adjusted(12, 14, 0, 0), "SET ASIDE", colours.muted, 11, strong=True)
            else:
                state = option.state
                pointed = bool(state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus))
                if pointed or state & QStyle.StateFlag.State_Selected:
                    painter.setPen(
                        QColor(colours.accent)
                        if state & QStyle.StateFlag.State_HasFocus
                        else Qt.PenStyle.NoPen
                    )
                    painter.setBrush(
                        QColor(
                            colours.accent_soft if state & QStyle.StateFlag.State_Selected else colours.canvas
                        )
                    )
                    painter.drawRoundedRect(QRectF(area).adjusted(4.5, 0.5, -2.5, -0.5), 6, 6)
                self._paint_line(painter, area, line, pointed)

    def _paint_line(self, painter: QPainter, area: QRect, line: ColumnLine, pointed: bool) -> None:
        colours, model = theme.current(), self._model
        part, used = model.part(line), model.is_used(line)
        _paint_box(painter, QRectF(area.left() + 12, area.top() + 4.5, 13, 13), part, used)
        glance = model.glances.get(line.column)
        has_bars = bool(part or not line.reason)
        room = _MORE_WIDTH + _BARS_WIDTH + 4 if has_bars else _MORE_WIDTH
        text = area.adjusted(_TEXT_LEFT, 0, -room, 0)
        active = bool(used or part)
        painter.setFont(theme.font(13, part == "target"))
        name = _name_lines(model, line, area.width())
        is_short = len(name) == 1 and painter.fontMetrics().horizontalAdvance(name[0]) <= text.width()
        for place, words in enumerate(name):
            box = QRectF(text.left(), area.top() + 2 + place * _LEADING, text.width(), 18)
            paint_lines(painter, box, [words], colours.text if active else colours.muted)
        leaks = line.column.name in model.leaks
        _write(
            painter,
            text.adjusted(0, area.height() - 17, 0, -2),
            model.details(line),
            colours.warning if leaks else colours.muted,
            11,
        )
        if glance and has_bars and len(glance.bars):
            colour = QColor(colours.accent if part == "target" else colours.faint)
            colour.setAlphaF(0.8 if active else 0.3)
            step = _BARS_WIDTH / len(glance.bars)
            # A long name runs on over the bars.
            tallest = 22 if is_short else 10
            for place, share in enumerate((glance.bars / glance.bars.max()).tolist()):
                height = max(1.0, tallest * share) if share else 0
                painter.fillRect(
                    QRectF(text.right() + 5 + place * step, area.bottom() - 6 - height, step - 1, height),
                    colour,
                )
        if pointed:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.muted))
            for offset in (-5, 0, 5):
                painter.drawEllipse(
                    QPointF(area.right() - _MORE_WIDTH / 2, area.center().y() + 1 + offset), 1.3, 1.3
                )


def _name_lines(model: ColumnsModel, line: ColumnLine, width: int) -> tuple[str, ...]:
    room = width - _TEXT_LEFT - _MORE_WIDTH
    return lines_of(line.column.spec.heading, room, strong=model.part(line) == "target")


def _write(painter: QPainter, area: QRect, text: str, colour: str, pixels: int, strong: bool = False) -> None:
    painter.setFont(theme.font(pixels, strong))
    paint_text(painter, QRectF(area), text, colour, Qt.AlignmentFlag.AlignLeft)


def _paint_box(painter: QPainter, box: QRectF, part: str, used: bool) -> None:
    colours = theme.current()
    if part == "weight":
        theme.icon("ph.scales").paint(painter, box.adjusted(-1, -1, 1, 1).toRect())
    elif part:
        painter.setPen(QPen(QColor(colours.accent), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(box)
        painter.setBrush(QColor(colours.accent))
        painter.drawEllipse(box.center(), 2, 2)
    else:
        painter.setPen(QColor(colours.accent if used else colours.faint))
        painter.setBrush(QColor(colours.accent if used else colours.card))
        painter.drawRoundedRect(box, 3.5, 3.5)
        if used:
            painter.setPen(QPen(QColor(colours.on_accent), 1.6, c=Qt.PenCapStyle.RoundCap))
            painter.drawPolyline(
                [box.topLeft() + QPointF(x, y) for x, y in ((3.2, 6.8), (5.6, 9.2), (9.8, 4.2))]
            )


class ColumnsList(TableView):
    """Space ticks the selected columns, and Enter edits the current one."""

    edit_requested = Signal(object)
    # The line, and where on the screen.
    menu_requested = Signal(object, QPoint)

    def __init__(self, model: ColumnsModel, parent: QWidget) -> None:
        super().__init__("Columns", parent)
        self._model = model
        self.setModel(model)
        self.setItemDelegate(_Painter(model, self))
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(LINE_HEIGHT)
        self.setVerticalScrollMode(TableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.height_of = self._height

    def _height(self, row: int) -> int:
        line = self._model.lines[row]
        more = len(_name_lines(self._model, line, self.columnWidth(0))) - 1 if line else 0
        return LINE_HEIGHT + more * _LEADING

    def _line(self, index: Index) -> ColumnLine | None:
        return self._model.lines[index.row()] if index.isValid() else None

    def current_line(self) -> ColumnLine | None:
        return self._line(self.currentIndex())

    def selected_lines(self) -> list[ColumnLine]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return [line for span in spans for line in self._model.lines[span.top() : span.bottom() + 1] if line]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        line = self._line(self.indexAt(point)) if event.button() == Qt.MouseButton.LeftButton else None
        if line and point.x() < _TEXT_LEFT:
            self._model.set_used([line], not self._model.is_used(line))
            return
        super().mousePressEvent(event)
        if line and point.x() > self.viewport().width() - _MORE_WIDTH:
            self.menu_requested.emit(line, event.globalPosition().toPoint())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if point.x() < _TEXT_LEFT:
            self.mousePressEvent(event)
        elif line := self._line(self.indexAt(point)):
            self.edit_requested.emit(line)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        line = self.current_line()
        if line and event.key() == Qt.Key.Key_Space:
            lines = [each for each in self.selected_lines() or [line] if not self._model.part(each)]
            self._model.set_used(lines, not all(map(self._model.is_used, lines)))
        elif line and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.edit_requested.emit(line)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_key = event.reason() == QContextMenuEvent.Reason.Keyboard
        index = self.currentIndex() if by_key else self.indexAt(event.pos())
        if line := self._line(index):
            self.menu_requested.emit(
                line,
                self.viewport().mapToGlobal(self.visualRect(index).center()) if by_key else event.globalPos(),
            )

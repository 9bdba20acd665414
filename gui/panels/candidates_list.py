"""The ranked list of candidate splits, each with a bar for its score."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QCursor,
    QFocusEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QWheelEvent,
)
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.data.text import rounded_number
from engine.editing.splitting import split_words
from engine.growth.candidates import Candidate
from engine.tree.tree import Tree
from gui import theme
from gui.painting import paint_rounded, paint_text

_ROW, _MOST_ROWS = 24, 14
_BAR = 46
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class _Figures(NamedTuple):
    share_of_best: float
    figure: str
    ties: bool
    spoken: str


class CandidateList(QListWidget):
    # A place in the list; -1 when none is pointed at.
    pointed = Signal(int)
    taken = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._found: list[Candidate] = []
        self.lines: list[_Figures] = []
        self.in_use = -1
        self.figure_width = 0
        self.is_waiting = False
        self.pointed_at = -1
        self._taken_at: QPoint | None = None
        self.setAccessibleName("Candidate splits")
        self.setItemDelegate(_Line(self))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(0)

    def wait(self) -> None:
        self._point(-1)
        self.is_waiting = True
        self.viewport().update()

    def show_candidates(
        self, tree: Tree, node: int, found: list[Candidate], shown: int, measure: str
    ) -> None:
        self._point(-1)
        self.is_waiting = False
        if found is not self._found or shown != self.count():
            self._list(tree, found, shown, measure)
        in_use = tree.split(node)
        self.in_use = next((at for at, candidate in enumerate(found) if candidate.split == in_use), -1)
        for place, line in enumerate(self.lines):
            spoken = line.spoken + ", in use" * (place == self.in_use)
            self.item(place).setData(Qt.ItemDataRole.AccessibleTextRole, spoken)
        self.viewport().update()

    def _list(self, tree: Tree, found: list[Candidate], shown: int, measure: str) -> None:
        current = self.currentRow()
        self.clear()
        self._found, self.lines = found, []
        for place, candidate in enumerate(found[:shown]):
            split, score = candidate.split, candidate.score
            ties = candidate.tied or (place + 1 < len(found) and found[place + 1].tied)
            figure = f"{score:.3f}" if 0.001 <= score < 10 else rounded_number(score, 3 if score >= 10 else 2)
            words, facts = split_words(tree, split), f"{measure} {rounded_number(score)}{', tied' * ties}"
            self.lines.append(_Figures(score / found[0].score, figure, ties, f"{words}, {facts}"))
            self.addItem(words)
        metrics = QFontMetrics(theme.font(12, strong=True))
        self.figure_width = 8 + max(metrics.horizontalAdvance(line.figure) for line in self.lines)
        self.setCurrentRow(min(max(current, 0), shown - 1) if self.hasFocus() else 0)
        self.setFixedHeight(_ROW * min(shown, _MOST_ROWS) + 2)

    def _point(self, place: int) -> None:
        if place != self.pointed_at and not self.is_waiting:
            self.pointed_at = place
            self.viewport().update()
            self.pointed.emit(place)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.globalPosition().toPoint() != self._taken_at:
            self._point(self.indexAt(event.position().toPoint()).row())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place = self.indexAt(event.position().toPoint()).row()
        if event.button() == Qt.MouseButton.LeftButton and place == self.currentRow():
            self._taken_at = QCursor.pos()
            self.taken.emit(place)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click took the split.
        self.setCurrentRow(-1)

    def leaveEvent(self, event: QEvent) -> None:
        self._point(-1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._point(-1)
        super().wheelEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._point(self.currentRow())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._point(-1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.taken.emit(self.currentRow())
        elif event.key() == Qt.Key.Key_Escape:
            self._point(-1)
        else:
            super().keyPressEvent(event)
            if event.isAccepted():
                self._point(self.currentRow())


class _Line(QStyledItemDelegate):
    def __init__(self, view: CandidateList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(100, _ROW)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        view, colours = self._view, theme.current()
        share, figure, ties, _ = view.lines[index.row()]
        in_use = index.row() == view.in_use
        line = QRectF(view.visualRect(index)).adjusted(0.5, 0.5, -0.5, -0.5)
        is_held = index.row() == view.pointed_at or (view.hasFocus() and index.row() == view.currentRow())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setOpacity(0.35 if view.is_waiting else 1.0)
        painter.setPen(QColor(colours.accent) if is_held else QColor(Qt.GlobalColor.transparent))
        painter.setBrush(QColor(colours.accent_soft) if in_use else QColor(Qt.GlobalColor.transparent))
        painter.drawRoundedRect(line, 5, 5)
        line.adjust(6, 0, -6, 0)
        start = line.right() - view.figure_width - _BAR
        paint_rounded(
            painter, QRectF(start, line.center().y() - 3.5, max(_BAR * share, 2), 7), colours.accent, 2
        )
        words = QRectF(line.left(), line.top(), start - line.left() - 6, line.height())
        if ties:
            painter.setFont(theme.font(11, strong=True))
            paint_text(painter, words, "tie", colours.warning, _RIGHT)
            words.adjust(0, 0, -20, 0)
        painter.setFont(theme.font(12, strong=in_use))
        paint_text(painter, words, index.data(), colours.text, _LEFT)
        paint_text(painter, line, figure, colours.text, _RIGHT)
        painter.restore()

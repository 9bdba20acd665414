"""The inspector's table of a node's training and holdout figures."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate, pairwise

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QToolTip, QWidget

from engine.analysis.explanation import FigureLine
from gui.widgets import theme
from gui.widgets.controls import plain_tip
from gui.widgets.painting import paint_lines, paint_rounded, paint_text
from gui.widgets.wrapping import lines_of

_LEADING, _LEAST_NAME = 15, 60
_LINE = 21
_HEADS = {
    "training": "The rows that the tree was grown on.",
    "holdout": "The rows that were kept back. Where they differ much from training, trust them.",
}


def _indent(figure: FigureLine) -> int:
    return 0 if figure.of_class is None else 14


class CountsTable(QWidget):
    """A line for each figure. Painted, not built from labels, so that an edit costs no layout."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Figures of the node")
        self.figures: list[FigureLine] = []
        self._fit()

    def show_figures(self, figures: list[FigureLine]) -> None:
        self.figures = figures
        self._fit()
        self.setAccessibleDescription("; ".join(self._words(figure) for figure in figures))
        self.update()

    @staticmethod
    def _words(figure: FigureLine) -> str:
        values = (f"{head} {value}" for head, value in zip(_HEADS, figure.values, strict=False))
        return f"{figure.name}: {', '.join(values)}"

    def _fit(self) -> None:
        """Figures get the room that they need, and a name wraps in what is left."""
        width_of = QFontMetrics(theme.font(12)).horizontalAdvance
        self._cells = [[value.partition("  ")[::2] for value in figure.values] for figure in self.figures]
        self._share_width = max((width_of(share) for line in self._cells for _, share in line), default=0) + 6
        self._widths = [
            max(46, *(width_of(number) + (self._share_width if share else 0) for number, share in pairs)) + 16
            for pairs in zip(*self._cells, strict=True)
        ]
        room = max(self.width() - sum(self._widths), _LEAST_NAME)
        self._names = [lines_of(each.name, room - _indent(each), 12) for each in self.figures]
        self._tops = list(
            accumulate((_LINE + (len(name) - 1) * _LEADING for name in self._names), initial=_LINE)
        )
        self.setFixedHeight(self._tops[-1])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, right = theme.current(), Qt.AlignmentFlag.AlignRight
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(12))
            edge = self.width() - sum(self._widths)
            for column, (head, wide) in enumerate(zip(_HEADS, self._widths, strict=False)):
                paint_text(painter, QRectF(edge, 0, wide, _LINE), head, colours.muted, right)
                for line, top in zip(self._cells, self._tops, strict=False):
                    (number, share), room = line[column], QRectF(edge, top, wide, _LINE)
                    if share:
                        paint_text(painter, room, share, colours.muted, right)
                        room.adjust(0, 0, -self._share_width, 0)
                    paint_text(painter, room, number, colours.text, right)
                edge += wide
            for figure, name, (top, bottom) in zip(
                self.figures, self._names, pairwise(self._tops), strict=True
            ):
                if figure.of_class is not None:
                    chip = QRectF(0, top + _LINE / 2 - 4.5, 9, 9)
                    paint_rounded(painter, chip, colours.class_colour(figure.of_class), 2)
                paint_lines(painter, QRectF(_indent(figure), top, edge, bottom - top), name, colours.text)

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return super().event(event)
        place = min(bisect_right(self._tops, event.y()), len(self.figures))
        tip = "\n".join(f"{head.capitalize()}: {meaning}" for head, meaning in _HEADS.items())
        if place > 0:
            tip = self.figures[place - 1].meaning
        QToolTip.showText(event.globalPos(), plain_tip(tip), self)
        return True

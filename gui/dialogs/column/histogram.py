"""The picture of a new column's values."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.data.formulas.drafting import Histogram
from gui.widgets import theme
from gui.widgets.painting import paint_rounded, paint_text

_LINE = 20
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class HistogramView(QWidget):
    """Upright bars for intervals, and a line for each label."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Histogram")
        self.histogram: Histogram | None = None

    def show_histogram(self, histogram: Histogram | None) -> None:
        self.histogram = histogram
        self.setAccessibleDescription(histogram.summary if histogram else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (shown := self.histogram) is None:
            return
        colours, area = theme.current(), QRectF(self.rect()).adjusted(8, _LINE + 8, 0, 0)
        bar = colours.accent if self.isEnabled() else colours.faint
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(12))
            paint_text(
                painter, QRectF(area.left(), 2, area.width(), _LINE), shown.summary, colours.muted, _LEFT
            )
            painter.setFont(theme.font(11))
            if len(shown.counts):
                (_paint_labels if shown.has_labels else _paint_intervals)(painter, area, shown, bar)


def _paint_labels(painter: QPainter, area: QRectF, shown: Histogram, colour: str) -> None:
    step, named = min(_LINE + 4, area.height() / len(shown.counts)), 0.38 * area.width()
    for place, (word, count) in enumerate(zip(shown.words, shown.counts.tolist(), strict=True)):
        line = QRectF(area.left(), area.top() + place * step, area.width(), step)
        width = max(1.0, (area.width() - named - 66) * count / max(shown.counts.max(), 1))
        paint_text(
            painter, QRectF(line.left(), line.top(), named - 6, step), word, theme.current().text, _LEFT
        )
        paint_rounded(
            painter, QRectF(line.left() + named, line.top() + step / 5, width, step * 0.6), colour, 2
        )
        paint_text(
            painter, line.adjusted(named + width + 6, 0, 0, 0), f"{count:,}", theme.current().muted, _LEFT
        )


def _paint_intervals(painter: QPainter, area: QRectF, shown: Histogram, colour: str) -> None:
    step, foot = area.width() / len(shown.counts), area.bottom() - _LINE
    for place, share in enumerate((shown.counts / shown.counts.max()).tolist()):
        height = max(1.5, share * (foot - area.top())) if share else 0
        paint_rounded(
            painter, QRectF(area.left() + place * step, foot - height, step - 1.5, height), colour, 1.5
        )
    for word, side in zip(shown.words, (_LEFT, _RIGHT), strict=True):
        paint_text(painter, QRectF(area.left(), foot, area.width(), _LINE), word, theme.current().muted, side)

"""The target in one node, on an axis that all nodes share."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.analysis.box_plots import BoxPlot
from engine.analysis.node_plots import TargetSpread
from gui.diagram.colours import mixed
from gui.diagram.plots.axes import TICK, paint_value_axis, share_between, share_tick
from gui.diagram.text import CENTRE, LEFT, RIGHT, face
from gui.diagram.textures import paint_texture
from gui.widgets.painting import paint_rounded
from gui.widgets.theme import Theme

_BOX, _FOOT = 10.0, 16.0


@dataclass(frozen=True, eq=False)
class TargetPlot:
    """A histogram over a box plot, with a dot at the mean. The grey line is the histogram of all rows."""

    spread: TargetSpread
    mean: float
    colour: int
    theme: Theme
    rect: QRectF

    def paint(self, painter: QPainter) -> None:
        theme, overall = self.theme, self.spread.overall
        area = self.rect.adjusted(4, 3, -4, -_FOOT)
        base, wide = area.bottom() - _BOX - 7, area.width() / len(self.spread.rows)

        def tops(rows: list[int]) -> list[float]:
            return [
                base - (max((base - area.top()) * count / max(rows), 1) if count else 0) for count in rows
            ]

        for bar, top in enumerate(tops(self.spread.rows.tolist())):
            box = QRectF(area.left() + bar * wide + 0.4, top, wide - 0.8, base - top)
            painter.fillRect(box, mixed(theme.card, self.colour, 0.8))
        outline = enumerate(tops(overall.rows[:-1, 0].tolist()))
        painter.setPen(QPen(mixed(theme.card, theme.muted, 0.6), 0.8))
        painter.drawPolyline(
            [QPointF(area.left() + (bar + end) * wide, top) for bar, top in outline for end in (0, 1)]
        )
        painter.fillRect(QRectF(area.left(), area.bottom(), area.width(), 1), QColor(theme.faint))
        paint_value_axis(painter, overall, area, theme)
        if self.spread.box is not None:
            self._paint_box(painter, self.spread.box, QRectF(area.left(), base + 4, area.width(), _BOX))

    def _paint_box(self, painter: QPainter, box: BoxPlot, strip: QRectF) -> None:
        """A whisker that runs off the axis ends in an arrowhead."""
        overall, ink, y = self.spread.overall, QColor(self.theme.text), strip.center().y()
        # A whole number stands in the middle of its unit, as its bar does.
        shares = np.array(
            [share_between(value - overall.unit / 2, *overall.edges[[0, -1]]) for value in (*box, self.mean)]
        )
        low, first, median, third, high, mean = (strip.left() + strip.width() * shares.clip(0, 1)).tolist()
        painter.setPen(QPen(ink, 1))
        painter.drawLine(QLineF(low, y, high, y))
        for x, back in ((low, 3 if shares[0] < 0 else 0), (high, -3 if shares[4] > 1 else 0)):
            painter.drawPolyline([QPointF(x + back, y - 3), QPointF(x, y), QPointF(x + back, y + 3)])
        painter.setBrush(QColor(self.theme.card))
        painter.drawRect(QRectF(first, strip.top(), third - first, strip.height()))
        painter.setPen(QPen(ink, 1.8, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(QLineF(median, strip.top(), median, strip.bottom()))
        if not math.isnan(mean):
            painter.setPen(QPen(QColor(self.theme.card), 0.8))
            painter.setBrush(QColor(self.colour))
            painter.drawEllipse(QPointF(mean, y), 3, 3)


class ClassBar(NamedTuple):
    """One class of a node."""

    name: str
    rows: str
    share: float
    # Its share of all rows.
    overall: float
    colour: int


@dataclass(frozen=True, eq=False)
class ClassPlot:
    """A bar for each class, with a tick at its share of all rows."""

    bars: tuple[ClassBar, ...]
    # Where the axis ends. It suits the first class; another that runs past it has only its count.
    end: float
    theme: Theme
    rect: QRectF

    def paint(self, painter: QPainter) -> None:
        rect, theme, letters = self.rect, self.theme, face(11)
        height = (rect.height() - _FOOT) / max(len(self.bars), 2)
        thick, ink = min(height - 15, 12), QColor(theme.text)
        for place, bar in enumerate(self.bars):
            y = rect.top() + (place + 0.5) * height - (thick + 1) / 2
            used = letters.draw(painter, bar.rows, rect.right(), y, math.inf, ink, RIGHT)
            letters.draw(painter, bar.name, rect.left(), y, rect.width() - used - 6, ink)
            if place and max(bar.share, bar.overall) > self.end + 1e-9:
                continue
            track = QRectF(rect.left(), y + 7.5, rect.width(), thick)
            if theme.is_grey:
                # A grey track would pass for the palest class's bar.
                paint_rounded(painter, track.adjusted(-0.6, -0.6, 0.6, 0.6), theme.border, 2.6)
            paint_rounded(painter, track, mixed(theme.card, theme.muted, 0 if theme.is_grey else 0.16), 2)
            if bar.share > 0:
                filled = QRectF(
                    track.left(), track.top(), max(min(bar.share / self.end, 1) * track.width(), 1.5), thick
                )
                paint_rounded(painter, filled, QColor(bar.colour), 2)
                paint_texture(painter, filled, bar.colour, theme)
            tick = track.left() + bar.overall / self.end * track.width()
            painter.fillRect(QRectF(tick - 0.6, track.top() - 1.5, 1.2, thick + 3), ink)
        for share in (LEFT, CENTRE, RIGHT):
            x, y = rect.left() + share * rect.width(), rect.bottom() - _FOOT / 2
            face(TICK).draw(painter, share_tick(share * self.end), x, y, math.inf, QColor(theme.muted), share)

"""The axes that the plots share: of a column's values, and of rates or means."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from engine.analysis.explanation import rate_text
from engine.analysis.node_measures import NumberStyle
from engine.arrays import Floats, Ints
from engine.data.table import Kind
from engine.data.text import rounded_number, shown_value
from engine.tree.distribution import Distribution, mean_ticks
from engine.tree.scale import NodeScale
from gui.diagram.colours import class_colours, scale_colour
from gui.diagram.text import CENTRE, RIGHT, face
from gui.diagram.textures import paint_texture
from gui.widgets.painting import paint_rounded
from gui.widgets.theme import Theme

TICK = 10


def share_between(value: float, low: float, high: float) -> float:
    """In halves, because the whole range of doubles would overflow."""
    return float((value / 2 - low / 2) / (high / 2 - low / 2))


def share_tick(share: float) -> str:
    return f"{share * 100:.6g}%"


def number_texts(ticks: list[float]) -> list[str]:
    """Shortened, unless the ticks of a narrow range would then read the same."""
    short = [NumberStyle.NUMBER.short_text(tick) for tick in ticks]
    if any(text.endswith("k") for text in short):
        # One axis has one way to write thousands.
        short = [
            f"{tick / 1e3:.3g}k" if 1e3 <= abs(tick) < 1e4 else text
            for tick, text in zip(ticks, short, strict=True)
        ]
    return short if len(set(short)) == len(short) else [rounded_number(tick, 12) for tick in ticks]


@dataclass(frozen=True)
class MeanAxis:
    """For rates or means. They take their colours, and the mark of all rows, from the diagram."""

    scale: NodeScale
    ticks: list[float]

    @staticmethod
    def of(means: Floats | None, scale: NodeScale | None) -> MeanAxis | None:
        """One that holds these. None if the bars show classes."""
        if means is None or scale is None or scale.middle is None:
            return None
        return MeanAxis(scale, mean_ticks(np.append(means, scale.middle), from_zero=scale.is_share))

    @property
    def overall(self) -> float:
        return self.share(self.scale.middle or 0.0)

    @property
    def tick_texts(self) -> list[str]:
        return list(map(share_tick, self.ticks)) if self.scale.is_share else number_texts(self.ticks)

    def share(self, value: float) -> float:
        return share_between(value, self.ticks[0], self.ticks[-1])

    def text(self, value: float) -> str:
        return rate_text(value) if self.scale.is_share else NumberStyle.NUMBER.short_text(value)

    def paint_line(
        self, painter: QPainter, room: QRectF, value: float, theme: Theme, pixels: int = 12
    ) -> None:
        """One line of a list: a stroke from the value of all rows to a dot at this one, and its figure."""
        track = _track(room, pixels)
        start, y = track.left() + self.overall * track.width(), room.center().y()
        painter.fillRect(QRectF(track.left(), y - 0.5, track.width(), 1), QColor(theme.border))
        painter.fillRect(QRectF(start - 0.5, room.top(), 1, room.height()), QColor(theme.muted))
        if not math.isnan(value):
            end = track.left() + self.share(value) * track.width()
            colour = scale_colour(theme, self.scale, value)
            painter.fillRect(QRectF(min(start, end), y - 1.5, abs(end - start), 3), colour)
            paint_rounded(painter, QRectF(end - 4, y - 4, 8, 8), colour, 4)
        face(pixels).draw(painter, self.text(value), room.right(), y, math.inf, QColor(theme.text), RIGHT)

    def paint_ends(self, painter: QPainter, room: QRectF, theme: Theme, pixels: int = 12) -> None:
        """The axis of such a list."""
        track, muted, y = _track(room, pixels).adjusted(-4, 0, 4, 0), QColor(theme.muted), room.center().y()
        first, *_, last = self.tick_texts
        used = face(TICK).draw(painter, last, track.right(), y, math.inf, muted, RIGHT)
        if face(TICK).width(first) + used + 4 <= track.width():
            face(TICK).draw(painter, first, track.left(), y, math.inf, muted)


def _track(room: QRectF, pixels: int) -> QRectF:
    return room.adjusted(4, 0, -4.4 * pixels, 0)


def paint_value_axis(painter: QPainter, shown: Distribution, area: QRectF, theme: Theme) -> None:
    """Under the area that the bars fill. A label without room is left out, and a number is never cut."""
    edges, kind, letters = shown.edges, shown.spec.kind, face(TICK)
    wide, free = area.width() / (len(edges) - 1), -math.inf
    if kind is Kind.ORDERED:
        ticks = edges[1:].tolist()
    else:
        parts = max(area.width() / 36, 2)
        step = shown.step(float(edges[-1] / parts - edges[0] / parts))
        counts = range(math.ceil(edges[0] / step), math.floor(edges[-1] / step) + 1)
        ticks = [count * step for count in counts if count * step > edges[0] or not shown.unit]
    texts = [shown_value(shown.spec, tick) for tick in ticks]
    if kind is Kind.NUMBER:
        texts = [rounded_number(tick, 12).replace(",", "") for tick in ticks]
    # A bar that holds a single value has its label under its middle.
    shift = wide / 2 if edges[1] - edges[0] == shown.unit else 0
    for tick, text in zip(ticks, texts, strict=True):
        x = area.left() + area.width() * share_between(tick, edges[0], edges[-1]) - shift
        width = letters.width(text)
        left = min(max(x - width / 2, area.left()), area.right() - width)
        if left >= free and width <= area.width():
            letters.draw(
                painter, text, left + width / 2, area.bottom() + 9, math.inf, QColor(theme.muted), CENTRE
            )
            painter.fillRect(QRectF(x - 0.5, area.bottom(), 1, 3), QColor(theme.faint))
            free = left + width + 5


def paint_stack(painter: QPainter, box: QRectF, amounts: Ints, theme: Theme, upright: bool) -> None:
    colours, done, total = class_colours(theme, len(amounts)), 0.0, float(amounts.sum())
    for place in np.flatnonzero(amounts).tolist():
        share = float(amounts[place]) / total
        if upright:
            top = box.bottom() - (done + share) * box.height()
            part = QRectF(box.left(), top, box.width(), share * box.height())
        else:
            part = QRectF(box.left() + done * box.width(), box.top(), share * box.width(), box.height())
        painter.fillRect(part, QColor(int(colours[place])))
        paint_texture(painter, part, int(colours[place]), theme)
        done += share

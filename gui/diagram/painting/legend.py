"""What the colours mean."""

from __future__ import annotations

import math

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPainterStateGuard

from engine.export.pictures import CardPart, CardStyle
from engine.tree.scale import NodeScale
from gui.diagram.colours import ramp
from gui.diagram.painting.drawing import Drawing, scale_value_text
from gui.diagram.text import face, printable
from gui.diagram.textures import paint_texture

_ROW, _SPACE, _SWATCH, _RAMP, _LONGEST = 20.0, 14.0, 15.0, 96.0, 220.0
_MOST_CLASSES = 24


class Legend:
    """The target's classes, a scale, or both, in rows no wider than `room`."""

    def __init__(self, drawing: Drawing, room: float) -> None:
        self._theme, self._room = drawing.theme, room
        self._x = self._y = self._width = 0.0
        self._texts: list[tuple[QPointF, str, bool]] = []
        self._swatches: list[tuple[QPointF, QColor]] = []
        self._ramp: tuple[QPointF, NodeScale] | None = None
        self._ticks: list[QPointF] = []
        tree = drawing.scene.tree
        if drawing.lead.of_classes or drawing.scale.of_classes:
            self._add_classes(tree.target_spec.shown_name, tree.shown_classes)
        if not drawing.scale.of_classes and drawing.scale.low == drawing.scale.high:
            self._add_title(drawing.scale.title)
        elif not drawing.scale.of_classes:
            self._add_scale(drawing.scale)
        metrics = drawing.scene.metrics
        has_class_bars = metrics.style is CardStyle.DATA and bool(tree.classes)
        has_bars = drawing.scene.layout.has_cards and (CardPart.BAR in metrics.figures or has_class_bars)
        is_on_ramp = not drawing.scene.layout.has_cards and drawing.scale is drawing.lead
        if drawing.lead.middle is not None and (has_bars or is_on_ramp):
            self._add_tick(drawing)
        self.size = QSizeF(self._width, self._y + _ROW)

    def paint(self, painter: QPainter, corner: QPointF) -> None:
        with QPainterStateGuard(painter):
            painter.translate(corner)
            painter.setPen(Qt.PenStyle.NoPen)
            for at, colour in self._swatches:
                painter.setBrush(colour)
                painter.drawRoundedRect(QRectF(at.x(), at.y() - 5, 10, 10), 3, 3)
                paint_texture(painter, QRectF(at.x(), at.y() - 5, 10, 10), colour.rgb(), self._theme)
            if self._ramp is not None:
                at, scale = self._ramp
                gradient = QLinearGradient(at, at + QPointF(_RAMP, 0))
                colours = ramp(self._theme, scale.middle is not None)
                for step in range(9):
                    gradient.setColorAt(step / 8, QColor(int(colours[step * (len(colours) - 1) // 8])))
                painter.setBrush(gradient)
                painter.drawRoundedRect(QRectF(at.x(), at.y() - 4, _RAMP, 8), 4, 4)
            for at in self._ticks:
                painter.fillRect(QRectF(at.x() - 0.75, at.y() - 6.5, 1.5, 13), QColor(self._theme.text))
            for at, text, is_title in self._texts:
                ink = QColor(self._theme.muted if is_title else self._theme.text)
                face(12, is_title).draw(painter, text, at.x(), at.y(), _longest(is_title), ink)

    def _add_title(self, title: str) -> None:
        for line in face(12, True).wrapped(printable(title), max(self._room, _LONGEST)):
            self._texts.append((self._take(self._width_of(line, True)), line, True))

    def _add_classes(self, target: str, classes: tuple[str, ...]) -> None:
        self._add_title(target)
        for position, name in enumerate(classes[:_MOST_CLASSES]):
            at = self._take(_SWATCH + self._width_of(name))
            self._swatches.append((at, self._theme.class_colour(position)))
            self._texts.append((at + QPointF(_SWATCH, 0), name, False))
        if len(classes) > _MOST_CLASSES:
            more = f"and {len(classes) - _MOST_CLASSES:,} more"
            self._texts.append((self._take(self._width_of(more)), more, False))

    def _add_scale(self, scale: NodeScale) -> None:
        low, high = scale_value_text(scale, scale.low), scale_value_text(scale, scale.high)
        low, high = f"≤ {low}" if scale.passes_low else low, f"≥ {high}" if scale.passes_high else high
        self._add_title(scale.title)
        before = self._width_of(low) + 6
        at = self._take(before + _RAMP + 6 + self._width_of(high))
        self._texts += [(at, low, False), (at + QPointF(before + _RAMP + 6, 0), high, False)]
        self._ramp = at + QPointF(before, 0), scale

    def _add_tick(self, drawing: Drawing) -> None:
        """What the tick on the cards' bars stands for."""
        lead = drawing.lead
        assert lead.middle is not None
        words = f"all rows {scale_value_text(lead, lead.middle)}"
        if drawing.scale is lead and self._ramp is not None:
            self._ticks.append(self._ramp[0] + QPointF(_RAMP / 2, 0))
        elif lead.is_share and drawing.scale is not lead:
            words += f" {drawing.model.shown_event}"
        if lead.is_share and drawing.bar_end < 1 and drawing.scene.layout.has_cards:
            words += f" · bars end at {scale_value_text(lead, drawing.bar_end)}"
        at = self._take(8 + self._width_of(words))
        self._ticks.append(at + QPointF(1, 0))
        self._texts.append((at + QPointF(8, 0), words, False))

    @staticmethod
    def _width_of(text: str, is_title: bool = False) -> float:
        return face(12, is_title).fitted(text, _longest(is_title))[1]

    def _take(self, width: float) -> QPointF:
        """The left middle of the next free stretch."""
        if self._x and self._x + width > self._room:
            self._x, self._y = 0.0, self._y + _ROW
        at = QPointF(self._x, self._y + _ROW / 2)
        self._width = max(self._width, self._x + width)
        self._x += width + _SPACE
        return at


def _longest(is_title: bool) -> float:
    return math.inf if is_title else _LONGEST

"""What the outline and the icicle draw alike: text that is never cut, a node's state, and its badges."""

from __future__ import annotations

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gui.diagram.cards.card import Card, paint_badge, paint_scissors
from gui.diagram.colours import mixed
from gui.diagram.layouts.words import SIGN, TEXT, fold_width, fold_words
from gui.diagram.text import CENTRE, LEFT, face
from gui.widgets.theme import Theme


def write(
    painter: QPainter, text: str, x: float, y: float, ink: QColor, align: float = LEFT, bold: bool = False
) -> float:
    return face(TEXT, bold).draw(painter, text, x, y, math.inf, ink, align)


def paint_state(painter: QPainter, card: Card, box: QRectF, theme: Theme, tints: bool) -> None:
    """The edge of a node that is lit, or that a preview adds or removes."""
    if not card.is_dashed and not card.is_outlined:
        return
    colour = QColor(theme.accent if card.is_outlined else theme.text)
    painter.setPen(QPen(colour, 1.2, Qt.PenStyle.DashLine if card.is_dashed else Qt.PenStyle.SolidLine))
    colour.setAlpha(22 if tints and card.is_outlined else 0)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, 4, 4)


def paint_signs(painter: QPainter, card: Card, left: float, y: float, theme: Theme) -> float:
    """The count of what a fold hides, the scissors and the badges. Returns their width."""
    x = left
    if card.hidden:
        chip = QRectF(x, y - 7.5, fold_width(card.hidden) - 3, 15)
        opacity = painter.opacity()
        painter.setOpacity(opacity * (0.3 if card.is_fold_doomed else 1))
        painter.setPen(QPen(mixed(theme.accent_soft, theme.accent, 0.45), 1))
        painter.setBrush(QColor(theme.accent_soft))
        painter.drawRoundedRect(chip, 7.5, 7.5)
        write(painter, fold_words(card.hidden), chip.center().x(), y, QColor(theme.accent), CENTRE, True)
        painter.setOpacity(opacity)
        x += fold_width(card.hidden)
    if card.is_pruned:
        paint_scissors(painter, x + 1, y, QColor(theme.muted))
        x += SIGN
    for badge in card.badges:
        paint_badge(painter, badge, QPointF(x + 7.5, y), theme)
        x += SIGN
    return x - left

"""Painting one card about the origin."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterStateGuard, QPen, qGray

from engine.data.text import counted
from engine.export.pictures import CardStyle
from gui.diagram.cards.badges import Badge
from gui.diagram.cards.sizes import (
    BAR,
    COMPACT,
    COMPACT_LINE,
    HEAD,
    LEAD,
    LINE,
    NAME,
    PADDING,
    SMALL_LINE,
    CardMetrics,
)
from gui.diagram.colours import mixed
from gui.diagram.plots.split import SplitPlot
from gui.diagram.plots.target import ClassPlot, TargetPlot
from gui.diagram.text import CENTRE, LEFT, RIGHT, face, fitting_face
from gui.diagram.textures import paint_texture
from gui.widgets.theme import Theme
from gui.widgets.wrapping import JOINT

RADIUS = 8.0
# The letters of a brief card's question when it takes two lines, and the height of those.
_LONG_QUESTION, _TALL_FOOT = 19, 43.0
_NO_PEN, _NO_BRUSH = Qt.PenStyle.NoPen, Qt.BrushStyle.NoBrush


class Card(NamedTuple):
    """All that a card shows. Equal cards look the same, so their pictures outlive an edit."""

    # The event's rate, or else the predicted class or number.
    lead: str
    # What follows it: the event, the class's share or the standard deviation.
    beside: str
    number: str
    colour: int
    # The colour of the lead, which differs where the diagram is coloured by something else.
    lead_colour: int
    # The bar shows one of these three. Each class's share and colour:
    classes: tuple[tuple[float, int], ...]
    # The mean less a standard deviation, the mean, and the mean plus one, as shares of the bar.
    spread: tuple[float, float, float] | None
    # The event's rate, as a share of the bar.
    rate: float | None
    # Where on the bar the rate or the mean of all rows lies.
    overall: float | None
    rows: str
    rows_share: str
    # The lift, or a word that the shares are weighted.
    aside: str
    # The classes' counts and the further measures, each a name and a value.
    lines: tuple[tuple[str, str], ...]
    impurity: str
    gain: str
    # The question, or why there is none.
    foot: str
    # What a leaf predicts, if the lead does not say.
    verdict: str
    # A leaf's action, and its colour.
    action: tuple[str, int] | None
    scale_value: str
    name: str
    badges: tuple[Badge, ...]
    is_leaf: bool
    is_pruned: bool
    # The nodes that are folded under it.
    hidden: int
    is_fold_doomed: bool
    is_dashed: bool
    is_outlined: bool
    # A data card's, once it has been counted.
    plot: SplitPlot | TargetPlot | ClassPlot | None = None

    @property
    def has_foot(self) -> bool:
        return bool(self.foot or self.verdict or self.action or self.scale_value)


def paint_card(
    painter: QPainter, card: Card, metrics: CardMetrics, theme: Theme, brief: bool = False
) -> None:
    """A brief card has few words, in large letters, for a small zoom."""
    body = QRectF(-metrics.width / 2, -metrics.height / 2, metrics.width, metrics.height)
    if card.hidden:
        _paint_fold(painter, card, body, theme, brief, metrics.is_compact)
    inside = body.adjusted(PADDING, 0, -PADDING, 0)
    lines = _long_question(card, inside, metrics) if brief else []
    _paint_frame(painter, card, body, _TALL_FOOT if lines else metrics.foot, theme, brief)
    if metrics.is_compact:
        _paint_compact(painter, card, body, theme)
    elif brief:
        _paint_brief(painter, card, inside, metrics, theme, lines)
    else:
        _paint_figures(painter, card, inside, metrics, theme)
    if card.plot is not None:
        card.plot.paint(painter)
    paint_badges(painter, card, metrics, theme)


def paint_badges(painter: QPainter, card: Card, metrics: CardMetrics, theme: Theme) -> None:
    right, top = metrics.width / 2, -metrics.height / 2 - (NAME if card.name else 0)
    for index, badge in enumerate(card.badges):
        if metrics.is_compact:
            # Its words fill its width, and its branch's label covers its top.
            paint_badge(painter, badge, QPointF(right + 1, top + 5 + 10 * index), theme, 0.62)
        else:
            paint_badge(painter, badge, QPointF(right - 4 - 17 * index, top - 0.5), theme)


def _box(
    painter: QPainter, rect: QRectF, radius: float, fill: QColor | None, pen: QPen | None = None
) -> None:
    painter.setPen(_NO_PEN if pen is None else pen)
    painter.setBrush(_NO_BRUSH if fill is None else fill)
    painter.drawRoundedRect(rect, radius, radius)


def _paint_frame(painter: QPainter, card: Card, body: QRectF, foot: float, theme: Theme, brief: bool) -> None:
    """Leaves take their colour, and so do folds that have a rate or mean. Questions have a darker foot."""
    whole = body.adjusted(0, -NAME, 0, 0) if card.name else body
    is_rated_fold = bool(card.hidden) and card.overall is not None
    tinted = card.is_leaf or bool(card.scale_value) or is_rated_fold or not foot
    if not card.is_dashed:
        _box(
            painter, whole.adjusted(-0.5, 2, 0.5, 2), RADIUS + 1, QColor(0, 0, 0, 70 if theme.is_dark else 14)
        )
    tint = 0.22 if card.scale_value or (card.is_leaf and not foot) else 0.17 if theme.is_dark else 0.12
    if theme.is_grey and card.plot is None:
        # Greys have only their lightness to differ by.
        tint = 0.38
    _box(painter, whole, RADIUS, mixed(theme.card, card.colour, tint if tinted else 0.0))
    if foot and not card.is_leaf:
        shade = (
            mixed(theme.card, card.colour, tint + 0.12) if tinted else mixed(theme.card, theme.muted, 0.09)
        )
        _paint_cap(painter, body, body.bottom(), -foot, shade)
    if card.name:
        _paint_cap(painter, whole, whole.top(), NAME, QColor(theme.accent_soft))
        margin = PADDING if foot else 4
        room = body.width() - 2 * margin - (17 * len(card.badges) * 0.8 if foot else 0)
        ink = QColor(theme.accent)
        letters = face(16 if brief else 11 if foot else COMPACT, True)
        letters.draw(painter, card.name, body.left() + margin, body.top() - NAME / 2, room, ink)
    edge = mixed(theme.card, card.colour, 0.75) if tinted else mixed(theme.border, theme.muted, 0.15)
    pen = QPen(QColor(theme.accent), 1.6) if card.is_outlined else QPen(edge, 1)
    if card.is_dashed:
        pen = QPen(QColor(theme.accent if card.is_outlined else theme.text), 1.2, Qt.PenStyle.DashLine)
    _box(painter, whole, RADIUS, None, pen)


def _paint_cap(painter: QPainter, rect: QRectF, y: float, height: float, fill: QColor) -> None:
    """A strip along the top or the bottom of a rounded card."""
    left, right, bend = rect.left(), rect.right(), RADIUS if height > 0 else -RADIUS
    path = QPainterPath(QPointF(left, y + height))
    path.lineTo(left, y + bend)
    path.cubicTo(left, y + bend * 0.45, left + RADIUS * 0.45, y, left + RADIUS, y)
    path.lineTo(right - RADIUS, y)
    path.cubicTo(right - RADIUS * 0.45, y, right, y + bend * 0.45, right, y + bend)
    path.lineTo(right, y + height)
    painter.fillPath(path, fill)


def _lead_ink(card: Card, theme: Theme) -> QColor:
    if card.scale_value or theme.is_grey:
        return QColor(theme.text)
    return mixed(card.lead_colour, theme.text, 0.3 if card.classes else 0.42)


def _paint_compact(painter: QPainter, card: Card, body: QRectF, theme: Theme) -> None:
    """A question takes the last line, on a tab that may be wider than the card."""
    room, text = body.width() - 4, QColor(theme.text)
    counts = (f"{name}: {rows}" for name, rows in card.lines)
    lines = [line for line in (card.beside, *counts, card.impurity, card.gain, card.rows) if line]
    y = body.center().y() - (len(lines) + bool(card.action)) * COMPACT_LINE / 2
    asks = not card.is_leaf and not card.hidden
    if asks:
        y, lines = body.top() + 9, lines[: int(body.height() // COMPACT_LINE) - 2]
    face(COMPACT, True).draw(painter, card.lead, 0, y, room, _lead_ink(card, theme), CENTRE)
    for line in lines:
        y += COMPACT_LINE
        face(COMPACT).draw(painter, line, 0, y, room, text, CENTRE)
    if card.action:
        chip = QRectF(-room / 2, y + COMPACT_LINE / 2, room, COMPACT_LINE + 1)
        paint_action(painter, card.action, chip, COMPACT, CENTRE, theme)
    if asks:
        letters = face(COMPACT, True)
        width = max(letters.width(card.foot) + 10, body.width())
        tab, edge = QRectF(-width / 2, body.bottom() - 15, width, 17), mixed(theme.border, theme.muted, 0.15)
        _box(painter, tab, 5, mixed(theme.card, theme.muted, 0.09), QPen(edge, 1))
        letters.draw(painter, card.foot, 0, tab.center().y(), width, text, CENTRE)


def _paint_figures(painter: QPainter, card: Card, inside: QRectF, metrics: CardMetrics, theme: Theme) -> None:
    left, right, room = inside.left(), inside.right(), inside.width()
    text, muted = QColor(theme.text), QColor(theme.muted)
    top = inside.top() + (0 if card.has_foot or metrics.style is CardStyle.DATA else metrics.foot / 2 - 3)
    y = top + HEAD / 2 + 1.5
    free = room - face(10).draw(painter, card.number, right, y, room / 2, muted, RIGHT) - 4
    # Only a class's name is ever too long, and it gives way to the figure.
    kept = face(12).width(card.beside) + 4 if metrics.leads_with_class and card.beside else 0
    used = face(LEAD, True).draw(painter, card.lead, left, y, free - kept, _lead_ink(card, theme)) + 4
    face(12).draw(painter, card.beside, left + used, y + 1, free - used + 0.1, text)
    y = top + HEAD
    if card.classes or card.overall is not None:
        _paint_bar(painter, card, QRectF(left, y, room, 7), theme)
        y += BAR
    if card.rows:
        middle = y + LINE / 2 + 0.5
        used = face(11).draw(painter, card.rows, left, middle, room, text)
        share = f" · {card.rows_share}" if card.rows_share else ""
        used += face(11).draw(painter, share, left + used, middle, room - used, muted)
        face(10).draw(painter, card.aside, right, middle, room - used - 2, muted, RIGHT)
        y += LINE
    for name, value in card.lines:
        used = face(11, True).draw(painter, value, right, y + LINE / 2, room, text, RIGHT)
        face(11).draw(painter, name, left, y + LINE / 2, room - used - 4, text)
        y += LINE
    used = face(10).draw(painter, card.impurity, left, y + SMALL_LINE / 2, room, muted)
    x, side = (right, RIGHT) if used else (left, LEFT)
    face(10).draw(painter, card.gain, x, y + SMALL_LINE / 2, room - used - 2, muted, side)
    y = inside.bottom() - metrics.foot / 2
    if card.is_leaf and (card.foot or card.verdict or card.action):
        painter.setPen(QPen(mixed(theme.card, card.colour, 0.35), 0.8))
        painter.drawLine(QLineF(left, y - metrics.foot / 2, right, y - metrics.foot / 2))
    if card.scale_value:
        words = card.action[0] if card.action else card.verdict or card.foot
        if face(12, True).width(f"{words} {card.scale_value}") + 10 <= room:
            room -= _paint_chip(painter, card, right + 3, y) + 1
        else:
            _paint_chip(painter, card, right + PADDING + 6, inside.bottom() + 4)
    if card.is_leaf:
        _paint_leaf_foot(painter, card, QRectF(left, y - 8, room, 16), theme)
    else:
        lines = face(12, True).wrapped(card.foot, room)
        for index, line in enumerate(lines):
            face(12, True).draw(painter, line, left, y + (index - (len(lines) - 1) / 2) * LINE, room, text)


def _paint_leaf_foot(painter: QPainter, card: Card, foot: QRectF, theme: Theme) -> None:
    """The action or the prediction, and then the reason if there is room for it."""
    y, muted = foot.center().y(), QColor(theme.muted)
    if card.action:
        used = paint_action(painter, card.action, foot.adjusted(-2, 0, 0, 0), 11, LEFT, theme)
    else:
        used = face(11, True).draw(painter, card.verdict, foot.left(), y, foot.width(), QColor(theme.text))
    scissors = 15 if card.is_pruned else 0
    free, letters = foot.width() - used - scissors - 5, face(10 if used else 11)
    reason = card.foot if not used or letters.width(card.foot) <= free else ""
    start = foot.right() - letters.width(reason) - scissors if used else foot.left()
    if card.is_pruned and free >= 0:
        paint_scissors(painter, start, y, muted)
    letters.draw(painter, reason, start + scissors, y, free + 1, muted)


def paint_action(
    painter: QPainter, action: tuple[str, int], room: QRectF, pixels: int, align: float, theme: Theme
) -> float:
    """Returns the chip's width."""
    name, colour = action
    letters, height = face(pixels, True), room.height()
    width = min(letters.width(name) + height, room.width())
    chip = QRectF(room.left() + (room.width() - width) * align, room.top(), width, height)
    fill = QColor(theme.text) if theme.is_grey else QColor(colour)
    _box(painter, chip, height / 2, fill)
    ink = ink_on(fill.rgb())
    letters.draw(painter, name, chip.center().x(), chip.center().y(), width - height / 2, ink, CENTRE)
    return width


def ink_on(colour: int) -> QColor:
    return QColor("black" if qGray(colour) > 135 else "white")


def _paint_chip(painter: QPainter, card: Card, right: float, y: float) -> float:
    """The figure that the card is coloured by, on that colour. Returns its width."""
    width = face(11, True).width(card.scale_value) + 12
    _box(painter, QRectF(right - width, y - 8, width, 16), 8, QColor(card.colour))
    ink = ink_on(card.colour)
    face(11, True).draw(painter, card.scale_value, right - width / 2, y, width, ink, CENTRE)
    return width


def _long_question(card: Card, inside: QRectF, metrics: CardMetrics) -> list[str]:
    """Two lines for a brief card, if one would be too small to read and they have room. Else none."""
    room, letters = inside.width() + 10, face(_LONG_QUESTION, True)
    is_tall = metrics.style in (CardStyle.RATE, CardStyle.DETAIL) and inside.height() >= _TALL_FOOT + HEAD
    if card.is_leaf or card.action or not is_tall or face(17, True).width(card.foot) <= room:
        return []
    lines = letters.flowed(map(JOINT.split, card.foot.split()), room)
    return lines if len(lines) == 2 and max(map(letters.width, lines)) <= room else []


def _paint_brief(
    painter: QPainter, card: Card, inside: QRectF, metrics: CardMetrics, theme: Theme, question: list[str]
) -> None:
    """A `question` of two lines takes the place of the bar."""
    left, room, top, height = inside.left(), inside.width(), inside.top(), inside.height()
    if metrics.style is CardStyle.DATA:
        # The lead keeps to the head, above the plot.
        height = 2 * (metrics.plot_rect.top() - top)
    letters = fitting_face(card.lead, room + 8, (26, 20, LEAD), True)
    letters.draw(painter, card.lead, 0, top + height * 0.25, room + 8, _lead_ink(card, theme), CENTRE)
    for line, above in zip(question, (32, 12), strict=False):
        letters = face(_LONG_QUESTION, True)
        letters.draw(painter, line, 0, inside.bottom() - above, room + 10, QColor(theme.text), CENTRE)
    if question:
        return
    _paint_bar(painter, card, QRectF(left, top + height * 0.47, room, 9), theme)
    if card.action:
        paint_action(painter, card.action, QRectF(left, inside.bottom() - 30, room, 26), 19, CENTRE, theme)
        return
    if card.plot is not None and not card.has_foot:
        return
    words, ink = (card.rows, QColor(theme.muted)) if card.is_leaf else (card.foot, QColor(theme.text))
    letters = fitting_face(words, room + 10, (20, 17, LEAD, 12), not card.is_leaf)
    lines, y = letters.wrapped(words, room + 10), inside.bottom() - metrics.foot / 2 - 1
    for index, line in enumerate(lines):
        letters.draw(painter, line, 0, y + (index - (len(lines) - 1) / 2) * LINE, room + 10, ink, CENTRE)


def _paint_bar(painter: QPainter, card: Card, bar: QRectF, theme: Theme) -> None:
    left, top, width, height = bar.left(), bar.top(), bar.width(), bar.height()
    if card.spread:
        low, mean, high = (left + 4 + share * (width - 8) for share in card.spread)
        _box(painter, bar.adjusted(0, 2, 0, -2), 1.5, mixed(theme.card, theme.muted, 0.25))
        _box(
            painter,
            QRectF(low - 3, top, high - low + 6, height),
            3.5,
            mixed(theme.card, card.lead_colour, 0.55),
        )
        painter.setPen(QPen(QColor(theme.card), 1.2))
        painter.setBrush(QColor(card.lead_colour))
        painter.drawEllipse(QPointF(mean, top + height / 2), 4.6, 4.6)
        left, width = left + 4, width - 8
    elif card.overall is not None:
        _box(painter, bar, height / 2, mixed(theme.card, theme.muted, 0.2))
        if card.rate:
            filled = QRectF(left, top, max(card.rate * width, 2), height)
            _box(painter, filled, min(height, filled.width()) / 2, QColor(card.lead_colour))
    if card.overall is not None:
        painter.fillRect(
            QRectF(left + card.overall * width - 0.6, top - 2, 1.2, height + 4), QColor(theme.text)
        )
    for share, colour in card.classes:
        # A gap parts the classes, which matters where they are all grey.
        part = max(share * (width + 1) - 1, 0.6)
        _box(painter, QRectF(left, top, part, height), 2, QColor(colour))
        paint_texture(painter, QRectF(left, top, part, height), colour, theme)
        left += share * (width + 1)


def _paint_fold(
    painter: QPainter, card: Card, body: QRectF, theme: Theme, brief: bool, is_compact: bool
) -> None:
    """More cards behind this one, and how many."""
    with QPainterStateGuard(painter):
        if card.is_fold_doomed:
            painter.setOpacity(painter.opacity() * 0.3)
        pen = QPen(mixed(theme.border, theme.muted, 0.3), 1)
        for step in (2, 1):
            behind = QRectF(
                body.left() + 6 * step, body.bottom() - 20 + 4 * step, body.width() - 12 * step, 20
            )
            _box(painter, behind, RADIUS - 1, QColor(theme.card), pen)
        letters = face(COMPACT if is_compact else 17 if brief else 10, True)
        words = f"+ {card.hidden:,}" if brief or is_compact else f"+ {counted(card.hidden, 'node')}"
        width = letters.width(words) + 16
        pill = QRectF(-width / 2, body.bottom() + (1 if brief else 3), width, 20 if brief else 16)
        if is_compact:
            pill = QRectF(-width / 2, body.bottom() - 3, width, 14)
        _box(
            painter, pill, 8, QColor(theme.accent_soft), QPen(mixed(theme.accent_soft, theme.accent, 0.45), 1)
        )
        letters.draw(painter, words, 0, pill.center().y(), width, QColor(theme.accent), CENTRE)


def paint_scissors(painter: QPainter, x: float, y: float, ink: QColor) -> None:
    painter.setPen(QPen(ink, 1, c=Qt.PenCapStyle.RoundCap))
    painter.setBrush(_NO_BRUSH)
    for side in (-1, 1):
        painter.drawEllipse(QPointF(x + 2, y + 2.7 * side), 1.7, 1.7)
        painter.drawLine(QLineF(x + 3.4, y + 1.7 * side, x + 10.5, y - 3.4 * side))


def paint_badge(painter: QPainter, badge: Badge, centre: QPointF, theme: Theme, scale: float = 1.0) -> None:
    """Drawn with lines, as an icon font would be missing wherever an SVG is opened."""
    with QPainterStateGuard(painter):
        painter.translate(centre)
        painter.scale(scale, scale)
        ink = QColor(theme.card)
        _box(
            painter,
            QRectF(-7.5, -7.5, 15, 15),
            7.5,
            QColor(theme.warning if badge in (Badge.HAND, Badge.EXCLUDED, Badge.BROKEN) else theme.accent),
        )
        pen = QPen(ink, 1.1, c=Qt.PenCapStyle.RoundCap)
        if badge is Badge.LOCK:
            _box(painter, QRectF(-2, -4, 4, 6), 2, None, pen)
            _box(painter, QRectF(-3.4, -1, 6.8, 5), 1, ink)
        elif badge is Badge.EXCLUDED:
            _box(painter, QRectF(-4, -4, 8, 8), 4, None, pen)
            painter.drawLine(QLineF(-2.8, 2.8, 2.8, -2.8))
        elif badge is Badge.BROKEN:
            _box(painter, QRectF(-0.9, -4.4, 1.8, 5.6), 0.9, ink)
            _box(painter, QRectF(-1, 2.4, 2, 2), 1, ink)
        elif badge is Badge.NOTE:
            painter.setPen(pen)
            painter.drawLines([QLineF(-3, -2.6, 3, -2.6), QLineF(-3, 0, 3, 0), QLineF(-3, 2.6, 0.5, 2.6)])
        else:
            painter.setBrush(ink)
            corners = ((-3.8, 3.8), (-3.2, 1.2), (2, -4), (4, -2), (-1.2, 3.2))
            painter.drawPolygon([QPointF(*corner) for corner in corners])

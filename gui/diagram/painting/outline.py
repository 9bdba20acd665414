"""Painting the outline."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterStateGuard, QPen

from engine.progress import Progress
from gui.diagram.cards.card import paint_action
from gui.diagram.colours import mixed, rgb
from gui.diagram.layouts.outline import KNOB
from gui.diagram.layouts.words import CHIP_HEIGHT, LINE, TEXT
from gui.diagram.painting.blocks import Blocks, faded
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import OPACITY, Drawing, State
from gui.diagram.painting.scenes import OutlineScene
from gui.diagram.painting.signs import paint_signs, paint_state, write
from gui.diagram.painting.sprites import Sprites
from gui.diagram.text import CENTRE, LEFT, RIGHT, face
from gui.diagram.textures import paint_texture

_THINNEST, _THICKEST, _STRENGTH = 1.3, 6.0, 0.72
# So many places share a picture from one frame to the next.
_BATCH = 4


def outline_blocks(drawing: Drawing, scene: OutlineScene) -> list[Blocks]:
    """From afar: the branches, and a bar or a mark for each leaf."""
    outline, drawn, canvas = scene.outline, scene.drawn, drawing.theme.canvas
    y, half, opacity = outline.y, outline.row_height.min() / 2, OPACITY[drawing.states]
    trunk, is_end = outline.knob[drawn.parent], drawn.span == 1
    pale = faded(canvas, drawing.colours, opacity * _STRENGTH)
    level = outline.on_axis(np.nan_to_num(outline.table.levels))
    left = np.full(len(y), outline.plot_left) if scene.tree.classes else level - 4
    reach = np.where(is_end, outline.start + 40, outline.knob)
    # A bar that is not there lies above the view.
    bars = np.where(is_end, (left, y - half, level + (0 if scene.tree.classes else 4), y + half), -np.inf)
    return [
        Blocks(np.stack((trunk - 0.5, outline.above, trunk + 0.5, y)), pale),
        Blocks(np.stack((trunk, y - half / 3, reach, y + half / 3)), pale),
        Blocks(bars, faded(canvas, drawing.colours, opacity)),
    ]


def paint_outline(
    painter: QPainter,
    drawing: Drawing,
    scene: OutlineScene,
    camera: Camera,
    view: QRectF,
    sprites: Sprites | None,
    progress: Progress,
) -> None:
    outline, zoom = scene.outline, camera.zoom
    pen = _Pen(drawing, scene, camera.scale_x / zoom)
    places, edges = scene.in_view(camera, view)
    seen = camera.to_world_rect(view)
    with QPainterStateGuard(painter):
        painter.translate(camera.x, camera.y)
        painter.scale(zoom, zoom)
        pen.grid(painter, max(seen.top(), outline.head - 3), min(seen.bottom(), outline.height))
        if seen.top() < outline.head:
            pen.heading(painter)
        for place in edges.tolist():
            progress.check()
            pen.branch(painter, place, seen)
        if sprites is None:
            for done, place in enumerate(places.tolist()):
                progress.report(done / len(places))
                pen.nodes(painter, range(place, place + 1))
    if sprites is None or not len(places):
        return
    for first in range(places[0] // _BATCH * _BATCH, places[-1] + 1, _BATCH):
        batch = range(first, min(first + _BATCH, len(scene.drawn)))
        top, bottom = float(scene.boxes[1, first]), float(scene.boxes[3, batch[-1]])
        reach = QRectF(-2, -2, outline.width * pen.stretch + 6, bottom - top + 4)
        paint, corner = partial(pen.nodes, places=batch, top=top), camera.to_screen(QPointF(0, top))
        if not sprites.draw(painter, (drawing.key, pen.stretch, first), reach, corner, zoom, paint):
            for place in batch:
                if scene.drawn.span[place] == 1:
                    painter.fillRect(camera.to_screen_rect(pen.plain_bar(place)), int(drawing.colours[place]))


def paint_pinned_heading(
    painter: QPainter, drawing: Drawing, scene: OutlineScene, camera: Camera, top: float
) -> None:
    """On the screen the axis and the columns' names stay in view, and stay legible."""
    is_far = not scene.is_legible(0, camera)
    if camera.y >= top and not is_far:
        return
    zoom, head = camera.scale_x if is_far else camera.zoom, scene.outline.head
    bottom = max(top + head * zoom, camera.y + head * camera.zoom)
    painter.fillRect(QRectF(0, 0, painter.window().width(), bottom), QColor(drawing.theme.canvas))
    with QPainterStateGuard(painter):
        painter.translate(camera.x, bottom - head * zoom)
        painter.scale(zoom, zoom)
        _Pen(drawing, scene, camera.scale_x / zoom).heading(painter)


class _Pen:
    """Draws at full size, with positions along x stretched."""

    def __init__(self, drawing: Drawing, scene: OutlineScene, stretch: float) -> None:
        self._drawing, self._scene, self.stretch = drawing, scene, stretch
        self._outline, self._table, self._theme = scene.outline, scene.outline.table, drawing.theme
        self._text, self._muted = QColor(drawing.theme.text), QColor(drawing.theme.muted)

    def _x(self, value: float) -> float:
        return float(self._outline.on_axis(value)) * self.stretch

    def grid(self, painter: QPainter, top: float, bottom: float) -> None:
        outline, theme = self._outline, self._theme
        if bottom <= top or not outline.plot_width or self._table.of_classes:
            return
        for value, _ in outline.ticks:
            line = QRectF(self._x(value) - 0.4, top, 0.8, bottom - top)
            painter.fillRect(line, mixed(theme.canvas, theme.muted, 0.18))

    def heading(self, painter: QPainter) -> None:
        outline, stretch, muted = self._outline, self.stretch, self._muted
        last = outline.head - 5 - LINE / 2
        end = (outline.plot_left + outline.plot_width) * stretch
        for index, line in enumerate(outline.heading[::-1], 1):
            left = min(outline.lead_left * stretch, end - face(TEXT).width(line))
            write(painter, line, left, last - index * LINE, muted)
        for value, words in outline.ticks:
            write(painter, words, self._x(value), last, muted, CENTRE)
        for column, right in zip(outline.columns, outline.column_ends, strict=True):
            for index, line in enumerate(column.heading[::-1]):
                write(painter, line, right * stretch, last - index * LINE, muted, RIGHT)
        if self._table.action_width:
            write(painter, "Action", outline.action_left * stretch, last, muted)
        rule = QRectF(0, outline.head - 3, outline.width * stretch, 0.8)
        painter.fillRect(rule, mixed(self._theme.canvas, self._theme.muted, 0.4))

    def _line(self, place: int, share: float, opacity: float) -> QPen:
        """In a node's colour, and as thick as a share of the rows."""
        colour = mixed(self._theme.canvas, int(self._drawing.colours[place]), _STRENGTH * opacity)
        pen = QPen(colour, _THINNEST + (_THICKEST - _THINNEST) * share, c=Qt.PenCapStyle.FlatCap)
        if self._drawing.states[place] in (State.GHOST, State.ADDED):
            pen.setDashPattern([3 / pen.widthF(), 2 / pen.widthF()])
        return pen

    def branch(self, painter: QPainter, place: int, seen: QRectF) -> None:
        """A node's trunk thins as it passes its branches, and turns into the last."""
        outline, scene, opacity = self._outline, self._scene, float(OPACITY[self._drawing.states[place]])
        parent, node = int(scene.drawn.parent[place]), int(scene.drawn.nodes[place])
        x, y = outline.knob[parent] * self.stretch, min(outline.y[place], seen.bottom() + 20)
        top = max(outline.above[place], seen.top() - 20)
        end = (
            outline.knob[place] * self.stretch
            if outline.is_heading[place]
            else outline.start[place] * self.stretch - 4
        )
        after = scene.tree.shape.children(int(scene.drawn.nodes[parent])).stop
        path = QPainterPath(QPointF(x, y))
        if node + 1 == after:
            bend = min(6.0, end - x)
            path = QPainterPath(QPointF(x, top))
            path.lineTo(x, y - bend)
            path.quadTo(x, y, x + bend, y)
        path.lineTo(end, y)
        painter.strokePath(path, self._line(place, scene.row_shares[place], opacity))
        if node + 1 < after and y > top:
            rows = scene.tree.train.rows
            painter.setPen(
                self._line(parent, rows[node:after].sum() / max(rows[scene.drawn.nodes[0]], 1), opacity)
            )
            painter.drawLine(QLineF(x, top, x, y + _THINNEST / 2))

    def nodes(self, painter: QPainter, places: range, top: float = 0.0) -> None:
        for place in places:
            painter.setOpacity(OPACITY[self._drawing.states[place]])
            self._node(painter, place, float(self._outline.y[place]) - top)
        painter.setOpacity(1.0)

    def _node(self, painter: QPainter, place: int, y: float) -> None:
        outline, theme, stretch = self._outline, self._theme, self.stretch
        card, words = self._drawing.card(place), outline.words(place)
        left, top, right, bottom = self._scene.boxes[:, place].tolist()
        box = QRectF(left * stretch, y - (bottom - top) / 2, (right - left) * stretch, bottom - top)
        if card.is_outlined:
            paint_state(painter, card, box.adjusted(0, 0.8, 0, -0.8), theme, tints=True)
        x, line_y = float(outline.start[place]) * stretch, y - (words.height - LINE) / 2
        for index, line in enumerate(words.name + words.condition):
            is_name = index < len(words.name)
            ink = QColor(theme.accent) if is_name else self._text
            write(painter, line, x, line_y + index * LINE, ink, bold=is_name)
        x += words.width + 4
        x += paint_signs(painter, card, x, y, theme)
        is_end = self._scene.drawn.span[place] == 1
        if is_end and place and x + 12 < outline.lead_left * stretch:
            leader = QRectF(x + 2, y - 0.4, (outline.lead_left - 6) * stretch - x - 2, 0.8)
            painter.fillRect(leader, mixed(theme.canvas, theme.muted, 0.25))
        if not is_end:
            knob = QPointF(outline.knob[place] * stretch, y)
            if not outline.is_heading[place]:
                painter.setPen(self._line(place, self._scene.row_shares[place], 1.0))
                painter.drawLine(QLineF(x, y, knob.x(), y))
            painter.setPen(QPen(self._muted, 1.2))
            painter.setBrush(QColor(theme.card))
            painter.drawEllipse(knob, KNOB, KNOB)
        if is_end or not place:
            self._figures(painter, place, y, bool(is_end))
        if outline.plot_width and not self._table.of_classes and (is_end or outline.is_heading[place]):
            self._overall(painter, box)

    def _overall(self, painter: QPainter, row: QRectF) -> None:
        """A row's part of the dashed line at the rate or mean of the top node."""
        x, dashes = self._x(np.nan_to_num(self._table.levels[0])), max(round(row.height() / 6), 1)
        tops = row.top() + (np.arange(dashes) + 0.25) * row.height() / dashes
        painter.setPen(QPen(self._muted, 0.9, c=Qt.PenCapStyle.FlatCap))
        painter.drawLines([QLineF(x, top, x, top + row.height() / dashes / 2) for top in tops.tolist()])

    def _figures(self, painter: QPainter, place: int, y: float, is_end: bool) -> None:
        outline, table, stretch = self._outline, self._table, self.stretch
        node, ink = int(self._scene.drawn.nodes[place]), self._text if is_end else self._muted
        align = LEFT if table.of_classes else RIGHT
        x = (outline.lead_left + table.lead_width * align) * stretch
        write(painter, table.lead(node), x, y, ink, align, bold=is_end)
        for column, right in zip(outline.columns, outline.column_ends, strict=True):
            write(painter, column.text(node), right * stretch, y, ink, RIGHT)
        if is_end and (action := self._scene.tree.action(node)):
            room = QRectF(outline.action_left * stretch, y - 7.5, table.action_width + CHIP_HEIGHT, 15)
            paint_action(painter, (action.name, rgb(action.colour)), room, TEXT, LEFT, self._theme)
        if not outline.plot_width or math.isnan(table.levels[place]):
            return
        half = outline.bar_height / 2
        bar = QRectF(outline.plot_left * stretch, y - half, outline.plot_width * stretch, 2 * half)
        colour = QColor(int(self._drawing.colours[place]))
        painter.setPen(Qt.PenStyle.NoPen)
        if table.of_classes:
            self._class_shares(painter, place, bar)
        elif self._scene.tree.classes:
            bar.setRight(max(self._x(table.levels[place]), bar.left() + 1))
            # Dark greys would hide the interval.
            painter.setBrush(mixed(self._theme.canvas, colour.rgb(), 0.55) if self._theme.is_grey else colour)
            painter.drawRoundedRect(bar, 2, 2)
            if is_end:
                self._whisker(painter, *table.interval(node), y)
        else:
            self._box_plot(painter, place, bar, colour)

    def plain_bar(self, place: int) -> QRectF:
        """In the layout's coordinates, for a frame that has no time for more."""
        outline = self._outline
        end = float(outline.on_axis(np.nan_to_num(self._table.levels[place])))
        start = outline.plot_left if self._scene.tree.classes else end - 6
        return QRectF(start, outline.y[place] - 5, end - start, 10)

    def _class_shares(self, painter: QPainter, place: int, bar: QRectF) -> None:
        left = bar.left()
        for share, colour in self._drawing.card(place).classes:
            width = share * (bar.width() + 1)
            painter.setBrush(QColor(colour))
            part = QRectF(left, bar.top(), max(width - 1, 0.6), bar.height())
            painter.drawRoundedRect(part, 2, 2)
            paint_texture(painter, part, colour, self._drawing.theme)
            left += width

    def _whisker(self, painter: QPainter, low: float, high: float, y: float) -> None:
        """An end that lies beyond the axis has no cap."""
        left, right, (least, most) = self._x(low), self._x(high), self._table.span
        caps = [x for x, is_seen in ((left, low >= least), (right, high <= most)) if is_seen]
        painter.setPen(QPen(self._text, 1.1))
        painter.drawLines([QLineF(left, y, right, y), *(QLineF(x, y - 2.5, x, y + 2.5) for x in caps)])

    def _box_plot(self, painter: QPainter, place: int, bar: QRectF, colour: QColor) -> None:
        node, y = int(self._scene.drawn.nodes[place]), bar.center().y()
        self._whisker(painter, *self._table.whiskers(node), y)
        if box := self._table.box(node):
            left, middle, right = map(self._x, (box.first_quartile, box.median, box.third_quartile))
            painter.setPen(QPen(colour, 1))
            painter.setBrush(mixed(self._theme.canvas, colour.rgb(), 0.6))
            painter.drawRoundedRect(QRectF(left, bar.top(), max(right - left, 1), bar.height()), 1.5, 1.5)
            painter.fillRect(QRectF(middle - 0.7, bar.top(), 1.4, bar.height()), self._text)
        painter.setPen(QPen(self._text, 1))
        painter.setBrush(QColor(self._theme.card) if box else colour)
        radius = 2.3 if box else 4.0
        painter.drawEllipse(QPointF(self._x(self._table.levels[place]), y), radius, radius)

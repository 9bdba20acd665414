"""Edges: bands as wide as their rows, striped by class."""

from __future__ import annotations

import math
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from engine.export.marks import Box, Branch
from gui.diagram.colours import mixed
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import OPACITY, Drawing
from gui.diagram.painting.labels import Label
from gui.diagram.painting.scene import Scene

STRENGTH = 0.62
# A thinner band is a line of this width, in one colour.
THINNEST = 1.5
# The width of a plain line that stands for all rows.
_WIDEST_LINE = 12.0


def trunk_width(scene: Scene) -> float:
    """The width of a band that holds all the top node's rows."""
    metrics = scene.metrics
    return metrics.width * 0.56 if scene.layout.depth_axis == 1 else metrics.height * 0.66


def paint_band(painter: QPainter, drawing: Drawing, place: int, camera: Camera) -> None:
    scene = drawing.scene
    parent, axis = int(scene.drawn.parent[place]), scene.layout.depth_axis
    start, end = camera.to_screen(scene.centre(parent)), camera.to_screen(scene.centre(place))
    trunk = trunk_width(scene) * camera.zoom
    width = float(scene.row_shares[place]) * trunk
    elbow = camera.to_screen(QPointF(*scene.elbows[:, place].tolist()))
    course = (
        _Straight(start, end, width)
        if axis is None
        else _Curve(start, elbow, end, _offset_in_parent(scene, place) * trunk, width, scene, camera.zoom)
    )
    strength, background = STRENGTH * float(OPACITY[drawing.states[place]]), drawing.theme.canvas
    if width < THINNEST * 1.5 * camera.zoom:
        path = QPainterPath()
        course.trace(path, 0.5)
        colour = mixed(background, int(drawing.colours[place]), strength * 1.25)
        painter.strokePath(
            path, QPen(colour, max(THINNEST * camera.zoom, width, 1.0), c=Qt.PenCapStyle.FlatCap)
        )
        return
    done = 0.0
    for share, stripe in drawing.stripes(place):
        # Each stripe reaches under the next, or the background would show along the seam.
        path = QPainterPath()
        course.trace(path, done)
        course.trace_back(path, min(done + share + 1.5 / width, 1.0))
        painter.fillPath(path, mixed(background, stripe, strength))
        done += share


def branches_of(drawing: Drawing, place: int, camera: Camera) -> list[Branch]:
    """The band as lines of one colour, for a format whose lines follow their cards."""
    scene, zoom = drawing.scene, camera.zoom
    stops = [(each, scene.card_rect(each, camera)) for each in (int(scene.drawn.parent[place]), place)]
    if (scene.elbows[:, place] != scene.centres[:, place]).any():
        # One curve to a leaf on the baseline would cross other cards, so it stops at the label.
        label = drawing.label(place, False)
        rect = QRectF(0, 0, label.width * zoom, label.height * zoom)
        rect.moveCenter(label_centre(scene, place, camera, label))
        stops.insert(1, (place, rect))
    ends = [(card, Box(rect.x(), rect.y(), rect.width(), rect.height())) for card, rect in stops]
    width = max(float(scene.row_shares[place]) * _WIDEST_LINE, THINNEST) * zoom
    colour = mixed(drawing.theme.canvas, int(drawing.colours[place]), STRENGTH * 1.25).name()
    return [
        Branch((first, second), (start, end), scene.layout.depth_axis, width, colour)
        for (first, start), (second, end) in pairwise(ends)
    ]


def label_centre(scene: Scene, place: int, camera: Camera, label: Label) -> QPointF:
    """Beside the card that the branch leads to, where no two labels can meet."""
    card, zoom = scene.card_rect(place, camera), camera.zoom
    if scene.elbows is not scene.centres:
        card.translate(
            camera.to_screen(QPointF(*scene.elbows[:, place].tolist()))
            - camera.to_screen(scene.centre(place))
        )
    if scene.layout.depth_axis == 1:
        return QPointF(card.center().x(), card.top() - (label.height / 2 + scene.metrics.label_gap) * zoom)
    centre = camera.to_screen(scene.centre(place))
    if scene.layout.depth_axis == 0:
        return QPointF(card.left() - (label.width / 2 + scene.metrics.overhang + 7) * zoom, centre.y())
    back = camera.to_screen(scene.centre(int(scene.drawn.parent[place]))) - centre
    clear_x = (card.width() + (label.width + 12) * zoom) / 2 / max(abs(back.x()), 1e-9)
    clear_y = (card.height() + (label.height + 24) * zoom) / 2 / max(abs(back.y()), 1e-9)
    return centre + back * min(clear_x, clear_y, 0.5)


def _offset_in_parent(scene: Scene, place: int) -> float:
    """Where a band's first edge leaves its parent's middle, as a share of the top node's rows."""
    shape, rows, nodes = scene.tree.shape, scene.tree.train.rows, scene.drawn.nodes
    node = nodes[place]
    parent = shape.parent[node]
    before = sum(rows[shape.first_child[parent] : node].tolist())
    return float(before - rows[parent] / 2) / max(int(rows[nodes[0]]), 1)


class _Straight:
    def __init__(self, start: QPointF, end: QPointF, width: float) -> None:
        along = end - start
        self._start, self._end = start, end
        self._across = QPointF(along.y(), -along.x()) * (width / max(math.hypot(along.x(), along.y()), 1e-9))

    def trace(self, path: QPainterPath, share: float) -> None:
        path.moveTo(self._start + self._across * (share - 0.5))
        path.lineTo(self._end + self._across * (share - 0.5))

    def trace_back(self, path: QPainterPath, share: float) -> None:
        path.lineTo(self._end + self._across * (share - 0.5))
        path.lineTo(self._start + self._across * (share - 0.5))


class _Curve:
    """From one level to the next. A share from 0 to 1 picks a line along the band."""

    def __init__(
        self,
        start: QPointF,
        elbow: QPointF,
        end: QPointF,
        offset: float,
        width: float,
        scene: Scene,
        zoom: float,
    ) -> None:
        self._downwards = scene.layout.depth_axis == 1
        if not self._downwards:
            start, elbow, end = (QPointF(point.y(), point.x()) for point in (start, elbow, end))
        half = (scene.metrics.height if self._downwards else scene.metrics.width) * zoom / 2
        self._from, self._to = start.x() + offset, end.x() - width / 2
        self._top, self._bottom, self._card = start.y() + half, elbow.y() - half, end.y() - half
        self._offset, self._width = offset, width
        gap = self._bottom - self._top
        # The inner side of a bend turns sooner than the outer, so a long band keeps some thickness.
        lean = min(0.62 * gap / (trunk_width(scene) * zoom), 1.2)
        self._lean = lean * math.tanh((self._to - self._from) / max(gap, 1.0))
        self._turn = self._top + gap * 0.38

    def _points(self, share: float) -> list[QPointF]:
        start, end = self._from + share * self._width, self._to + share * self._width
        turn = self._turn - self._lean * (self._offset + share * self._width)
        pairs = ((start, self._top), (start, turn), (end, turn), (end, self._bottom), (end, self._card))
        return [QPointF(x, y) if self._downwards else QPointF(y, x) for x, y in pairs]

    def trace(self, path: QPainterPath, share: float) -> None:
        start, first, second, elbow, end = self._points(share)
        path.moveTo(start)
        path.cubicTo(first, second, elbow)
        path.lineTo(end)

    def trace_back(self, path: QPainterPath, share: float) -> None:
        start, first, second, elbow, end = self._points(share)
        path.lineTo(end)
        path.lineTo(elbow)
        path.cubicTo(second, first, start)

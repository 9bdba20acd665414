"""A laid-out tree, and finding things in it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.arrays import Bools, Floats, Ints
from engine.export.pictures import Layout
from engine.tree.names import node_name
from engine.tree.tree import Tree
from gui.diagram.cards.sizes import TAIL, CardMetrics
from gui.diagram.layouts.drawn import DrawnTree
from gui.diagram.painting.camera import BRIEF_ZOOM, MOST_ZOOM, Camera

_MOST_STRETCH, _READING_ZOOM = 0.7, 0.8
# Compact cards have no form with larger letters, so they turn into blocks sooner.
_COMPACT_ZOOM = 0.42


@dataclass(frozen=True, eq=False)
class Scene:
    """The drawn nodes with their positions. A place is an index into `drawn`."""

    tree: Tree
    drawn: DrawnTree
    layout: Layout
    metrics: CardMetrics
    # Shape (2, places).
    centres: Floats
    aligns_leaves: bool = False

    @property
    def most_zoom(self) -> float:
        return MOST_ZOOM

    def camera_at(self, view: QRectF, zoom: float) -> Camera:
        """Levels stop closing up once they all fit in the view, or a wide tree would shrink to a line."""
        scales = [zoom, zoom]
        axis = self.layout.depth_axis
        if axis is not None:
            room, card, depth = (side(rect, axis) for rect in (view, self.reach, self.extent))
            scales[axis] = max(zoom, min((room - card * zoom) / max(depth, 1.0), _MOST_STRETCH))
        return Camera(zoom, *scales)

    def is_legible(self, place: int, camera: Camera) -> bool:
        """Whether a node is more than a block of colour."""
        return camera.zoom >= (_COMPACT_ZOOM if self.metrics.is_compact else BRIEF_ZOOM)

    def reading_zoom(self, place: int) -> float:
        return _READING_ZOOM

    @cached_property
    def extent(self) -> QRectF:
        """Around the cards' centres."""
        return QRectF(QPointF(*self.centres.min(axis=1)), QPointF(*self.centres.max(axis=1)))

    @cached_property
    def reach(self) -> QRectF:
        """All that a card may cover, about its centre."""
        width, height = self.metrics.width, self.metrics.height
        side = max(self.metrics.overhang, 8.0)
        body = QRectF(-width / 2, -height / 2, width, height)
        return body.adjusted(-side, -8 - self.metrics.crown, side, TAIL)

    @cached_property
    def bounds(self) -> QRectF:
        return self.around(self.extent, 1.0)

    @cached_property
    def levels(self) -> int:
        return int(self.drawn.depth.max()) + 1

    @cached_property
    def row_shares(self) -> Floats:
        """Each node's share of the top node's rows."""
        rows = self.tree.train.rows[self.drawn.nodes]
        return np.asarray(rows / max(rows[0], 1))

    @cached_property
    def parent_centres(self) -> Floats:
        return self.centres.take(self.drawn.parent, axis=1)

    @cached_property
    def elbows(self) -> Floats:
        """Where each band has turned, a level after its parent. It runs straight on to a card further off."""
        axis = self.layout.depth_axis
        if axis is None or not (self.aligns_leaves or self.layout is Layout.LAYERED):
            return self.centres
        elbows, levels = self.centres.copy(), np.unique(self.centres[axis])
        elbows[axis, 1:] = levels[levels.searchsorted(self.parent_centres[axis, 1:], "right")]
        return elbows

    @cached_property
    def card_levels(self) -> Ints:
        """The level that each card stands on, which may lie beyond its depth."""
        if self.elbows is self.centres:
            return self.drawn.depth
        return np.unique(self.centres[self.layout.depth_axis], return_inverse=True)[1]

    @cached_property
    def _edge_boxes(self) -> tuple[Floats, Floats]:
        return np.minimum(self.centres, self.parent_centres), np.maximum(self.centres, self.parent_centres)

    def around(self, centres: QRectF, zoom: float) -> QRectF:
        """A box around cards' centres, widened to hold the cards."""
        reach = self.reach
        return QRectF(centres.topLeft() + reach.topLeft() * zoom, centres.size() + reach.size() * zoom)

    def hidden_below(self, place: int) -> int:
        """The current nodes under a folded one."""
        shape, node = self.tree.shape, self.drawn.nodes[place]
        start = shape.position[node]
        return int(np.count_nonzero(self._is_current[start + 1 : start + shape.span[node]]))

    @cached_property
    def _is_current(self) -> Bools:
        """In preorder."""
        return self.tree.is_current.take(self.tree.shape.preorder)

    def centre(self, place: int) -> QPointF:
        return QPointF(self.centres[0, place], self.centres[1, place])

    def card_rect(self, place: int, camera: Camera) -> QRectF:
        """On the screen, with the name above it."""
        width, height = self.metrics.width * camera.zoom, self.metrics.height * camera.zoom
        rect = QRectF(-width / 2, -height / 2, width, height).translated(camera.to_screen(self.centre(place)))
        if node_name(self.tree, int(self.drawn.nodes[place])):
            rect.adjust(0, -self.metrics.crown * camera.zoom, 0, 0)
        return rect

    def fold_handle(self, place: int, camera: Camera) -> QRectF:
        """Where a click folds or unfolds a node: the count under a folded card, a knob under an open one."""
        card, zoom = self.card_rect(place, camera), camera.zoom
        if not self.is_legible(place, camera) or self.tree.is_leaf[self.drawn.nodes[place]]:
            return QRectF()
        if self.drawn.folded[place]:
            return QRectF(card.center().x() - 45 * zoom, card.bottom(), 90 * zoom, 22 * zoom)
        beside = self.layout.depth_axis == 0
        at = QPointF(card.right(), card.center().y()) if beside else QPointF(card.center().x(), card.bottom())
        radius = max(7.5 * zoom, 6)
        return QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius)

    def in_view(self, camera: Camera, view: QRectF) -> tuple[Ints, Ints]:
        """The places whose cards or labels may be in view, and those whose edges from above may be."""
        across, down = (pitch * camera.zoom for pitch in self.metrics.pitch(self.layout))
        world = camera.to_world_rect(view.adjusted(-across * 0.7, -down * 0.7, across * 0.8, down * 0.7))
        left, top, right, bottom = world.left(), world.top(), world.right(), world.bottom()
        low, high = self._edge_boxes
        edges = np.flatnonzero((high[0] >= left) & (low[0] <= right) & (high[1] >= top) & (low[1] <= bottom))
        (x, y), (label_x, label_y) = self.centres, self.elbows
        cards = np.flatnonzero((x >= left) & (label_x <= right) & (y >= top) & (label_y <= bottom))
        return cards, edges[edges.searchsorted(1) :]

    def nearest(self, camera: Camera, point: QPointF) -> int:
        """The place whose card is closest to a point on the screen."""
        world = camera.to_world(point)
        across = np.abs(self.centres[0] - world.x()) * camera.scale_x - self.metrics.width * camera.zoom / 2
        down = np.abs(self.centres[1] - world.y()) * camera.scale_y - self.metrics.height * camera.zoom / 2
        return int(np.maximum(across, down).argmin())


def side(rect: QRectF, axis: int) -> float:
    return rect.height() if axis else rect.width()

"""The scenes without cards, and the scene for any layout."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF

from engine.arrays import Floats, Ints
from engine.export.pictures import Layout
from engine.learning.model import Model
from gui.diagram.cards.sizes import CardMetrics
from gui.diagram.layouts.drawn import DrawnTree
from gui.diagram.layouts.icicle import WIDE, BoxLabel, BoxLabels, Ink, icicle_boxes
from gui.diagram.layouts.layout import lay_out
from gui.diagram.layouts.outline import KNOB, Outline
from gui.diagram.painting.camera import MOST_ZOOM, Camera
from gui.diagram.painting.scene import Scene

_USUAL_WIDTH, _ICICLE_SHAPE = 1040.0, 0.55
# Below this zoom the outline has no words.
_WORDS_ZOOM = 0.5
# The height at which an icicle's box has a line of words, and that at which it has all.
_LABELLED, _ROOMY = 15.0, 64.0
_LEAST_WIDTH = 34.0


def scene_of(
    model: Model,
    drawn: DrawnTree,
    layout: Layout,
    metrics: CardMetrics,
    room: QSizeF | None = None,
    aligns_leaves: bool = False,
) -> Scene:
    """The outline and the icicle are laid out for the room, whose height may be infinite."""
    tree = model.tree
    if layout.has_cards:
        aligns_leaves &= layout.is_tidy
        return Scene(
            tree, drawn, layout, metrics, lay_out(drawn, layout, metrics, aligns_leaves), aligns_leaves
        )
    width, height = (_USUAL_WIDTH, math.inf) if room is None else (room.width(), max(room.height(), 1.0))
    if layout is Layout.ICICLE:
        height = max(width * _ICICLE_SHAPE, 420.0) if math.isinf(height) else height
        boxes = icicle_boxes(drawn, tree.train.rows[drawn.nodes], width, height)
        # A leaf's box may be far wider than the view, and its words are at its start.
        near = np.minimum((boxes[2] - boxes[0]) / 2, (boxes[2] - boxes[0]).min())
        centres, size = np.stack((boxes[0] + near, (boxes[1] + boxes[3]) / 2)), QSizeF(width, height)
        labels = BoxLabels(model, drawn, metrics.figures)
        return IcicleScene(tree, drawn, layout, metrics, centres, boxes=boxes, size=size, labels=labels)
    outline = Outline(model, drawn, metrics.figures, width, height)
    boxes, size = outline.boxes(), QSizeF(outline.width, outline.height)
    centres = np.stack((outline.start + 12, outline.y))
    return OutlineScene(tree, drawn, layout, metrics, centres, boxes=boxes, size=size, outline=outline)


@dataclass(frozen=True, eq=False, kw_only=True)
class BoxScene(Scene):
    """Each node has a box of its own size in place of a card."""

    # Shape (4, places): left, top, right and bottom.
    boxes: Floats
    size: QSizeF

    @cached_property
    def extent(self) -> QRectF:
        return QRectF(QPointF(), self.size)

    @cached_property
    def reach(self) -> QRectF:
        return QRectF()

    def card_rect(self, place: int, camera: Camera) -> QRectF:
        left, top, right, bottom = self.boxes[:, place].tolist()
        return camera.to_screen_rect(QRectF(left, top, right - left, bottom - top))

    def nearest(self, camera: Camera, point: QPointF) -> int:
        world, (left, top, right, bottom) = camera.to_world(point), self.boxes
        across = np.maximum(left - world.x(), world.x() - right) * camera.scale_x
        down = np.maximum(top - world.y(), world.y() - bottom) * camera.scale_y
        return int(np.maximum(across, down).argmin())

    def condition(self, place: int) -> str:
        """As it is drawn at full size, which may be shortened or not at all."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class OutlineScene(BoxScene):
    """Far out its rows close up, and it keeps its width."""

    outline: Outline

    def camera_at(self, view: QRectF, zoom: float) -> Camera:
        return Camera(zoom, max(zoom, min(view.width() / self.size.width(), 1.0)), zoom)

    def is_legible(self, place: int, camera: Camera) -> bool:
        return camera.zoom >= _WORDS_ZOOM

    def in_view(self, camera: Camera, view: QRectF) -> tuple[Ints, Ints]:
        world, outline = camera.to_world_rect(view), self.outline
        reach = self._half_row + 2
        first, end = np.searchsorted(outline.y, (world.top() - reach, world.bottom() + reach)).tolist()
        later = end + np.flatnonzero(outline.above[end:] <= world.bottom())
        return np.arange(first, end), np.append(np.arange(max(first, 1), end), later[later > 0])

    @cached_property
    def _half_row(self) -> float:
        return float(self.outline.row_height.max()) / 2

    def fold_handle(self, place: int, camera: Camera) -> QRectF:
        outline, y = self.outline, float(self.outline.y[place])
        if not self.is_legible(place, camera) or self.tree.is_leaf[self.drawn.nodes[place]]:
            return QRectF()
        if self.drawn.folded[place]:
            at = camera.to_screen(QPointF(outline.start[place], y))
            count = QRectF(outline.words(place).width, -9, outline.said.fold_width(place) + 4, 18)
            return QRectF(at + count.topLeft() * camera.zoom, count.size() * camera.zoom)
        at, radius = camera.to_screen(QPointF(outline.knob[place], y)), max((KNOB + 2.5) * camera.zoom, 6)
        return QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius)

    def condition(self, place: int) -> str:
        return self.outline.words(place).text


@dataclass(frozen=True, eq=False, kw_only=True)
class IcicleScene(BoxScene):
    """Zooming in makes its boxes larger and leaves their letters alone, so more of them have words."""

    labels: BoxLabels

    def camera_at(self, view: QRectF, zoom: float) -> Camera:
        """Levels stop widening once the narrowest can be read."""
        return Camera(zoom, min(zoom, max(WIDE * 0.69 / self._narrowest, 1.0)), zoom)

    @cached_property
    def widths(self) -> Floats:
        return np.asarray(self.boxes[2] - self.boxes[0])

    @cached_property
    def heights(self) -> Floats:
        return np.asarray(self.boxes[3] - self.boxes[1])

    @cached_property
    def _narrowest(self) -> float:
        return float(self.widths[1:].min(initial=WIDE))

    @cached_property
    def most_zoom(self) -> float:
        heights = self.heights
        return max(MOST_ZOOM, _ROOMY / float(heights[heights > 0].min()), WIDE / self._narrowest)

    def is_legible(self, place: int, camera: Camera) -> bool:
        return self.card_rect(place, camera).height() >= _LABELLED / 3

    def reading_zoom(self, place: int) -> float:
        height = float(self.heights[place])
        return min(max(_ROOMY / height, 1.0), self.most_zoom) if height else 1.0

    def in_view(self, camera: Camera, view: QRectF) -> tuple[Ints, Ints]:
        world, (_, top, _, bottom) = camera.to_world_rect(view), self.boxes
        end = int(np.searchsorted(top, world.bottom()))
        return np.flatnonzero(bottom[:end] > world.top()), np.zeros(0, np.intp)

    def large_in_view(self, camera: Camera, view: QRectF) -> Ints:
        """The places in view whose boxes may have room for words."""
        world, letters = camera.to_world_rect(view), min(camera.zoom, 1.0)
        start, end = np.searchsorted(self.boxes[1], (world.top(), world.bottom())).tolist()
        # Those that start above the view are all on the way to the last that does.
        above = self.drawn.places[self.tree.shape.path(int(self.drawn.nodes[max(start - 1, 0)]))]
        places = np.union1d(
            above[above >= 0],
            start + np.flatnonzero(self.heights[start:end] >= _LABELLED * letters / camera.scale_y),
        )
        left, top, right, bottom = self.boxes[:, places]
        is_seen = (bottom > world.top()) & (left < world.right()) & (right > world.left())
        is_high = (bottom - top) * camera.scale_y >= _LABELLED * letters
        return np.asarray(
            places[is_seen & is_high & ((right - left) * camera.scale_x >= _LEAST_WIDTH * letters)]
        )

    def fold_handle(self, place: int, camera: Camera) -> QRectF:
        """A knob at an open box's right edge, or the count of what a folded one hides."""
        box = self.card_rect(place, camera)
        if box.height() < _LABELLED or self.tree.is_leaf[self.drawn.nodes[place]]:
            return QRectF()
        if self.drawn.folded[place]:
            signs = [line for line in self.label(place, box.size()).lines if line.ink is Ink.SIGNS]
            width = self.labels.said.fold_width(place)
            return QRectF(box.x() + signs[0].x, box.y() + signs[0].y - 9, width, 18) if signs else QRectF()
        return QRectF(box.right() - 16, box.center().y() - 7, 14, 14)

    def label(self, place: int, size: QSizeF) -> BoxLabel:
        return self.labels.label(place, size.width(), size.height())

    def condition(self, place: int) -> str:
        return self.label(place, self.card_rect(place, Camera()).size()).condition

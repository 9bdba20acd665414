"""The one painter of trees, for the screen and for every picture."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter, QPainterStateGuard

from engine.progress import SILENT, Progress
from gui.diagram.cards.card import ink_on, paint_card
from gui.diagram.colours import mixed
from gui.diagram.painting.bands import branches_of, label_centre, paint_band, trunk_width
from gui.diagram.painting.blocks import Blocks, blocks_image
from gui.diagram.painting.camera import FULL_ZOOM, Camera
from gui.diagram.painting.drawing import OPACITY, Drawing, State
from gui.diagram.painting.icicle import icicle_blocks, paint_icicle
from gui.diagram.painting.labels import paint_label
from gui.diagram.painting.outline import outline_blocks, paint_outline
from gui.diagram.painting.raster import rasterise
from gui.diagram.painting.scenes import BoxScene, IcicleScene, OutlineScene
from gui.diagram.painting.sprites import Sprites
from gui.diagram.text import CENTRE, Transcriber, fitting_face

# On a screen with more edges than this, those narrower than so many pixels lose their stripes.
_MOST_CURVES, _LEAST_CURVE = 32, 3.0
# Blocks of colour have figures if they are this large and this few.
_LEAST_BLOCK, _MOST_FIGURES = QSizeF(26, 12), 80
_blocks: WeakKeyDictionary[Drawing, list[Blocks]] = WeakKeyDictionary()


def paint_tree(
    painter: QPainter,
    drawing: Drawing,
    camera: Camera,
    view: QRectF,
    sprites: Sprites | None = None,
    progress: Progress = SILENT,
) -> None:
    """Paints what is in `view`. With `sprites` it is for the screen, and leaves out small detail."""
    scene, theme, zoom = drawing.scene, drawing.theme, camera.zoom
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
    if isinstance(scene, BoxScene):
        _paint_boxes(painter, drawing, camera, view, sprites, progress)
        return
    if sprites is not None and not scene.is_legible(0, camera):
        painter.drawImage(0, 0, overview(drawing, camera, view.size(), sprites.raster_ratio(), theme.canvas))
        _write_on_blocks(painter, drawing, camera, view, sprites)
        return
    cards, edges = scene.in_view(camera, view)
    if sprites is not None and len(edges) > _MOST_CURVES:
        edges = edges[np.argsort(-scene.row_shares[edges], kind="stable")]
        is_broad = scene.row_shares[edges[:_MOST_CURVES]] * trunk_width(scene) * zoom >= _LEAST_CURVE
        edges, thin = np.split(edges, [np.count_nonzero(is_broad)])
        image = rasterise(drawing, camera, view.size(), sprites.raster_ratio(), thin, cards[:0], theme.canvas)
        painter.drawImage(0, 0, image)
    else:
        painter.fillRect(view, QColor(theme.canvas))
    for place in edges.tolist():
        progress.check()
        if isinstance(painter, Transcriber):
            for branch in branches_of(drawing, place, camera):
                painter.join(branch)
        else:
            paint_band(painter, drawing, place, camera)

    def stamp(key: Hashable, reach: QRectF, centre: QPointF, paint: Callable[[QPainter], None]) -> bool:
        if sprites is not None:
            return sprites.draw(painter, key, reach, centre, zoom, paint)
        with QPainterStateGuard(painter):
            painter.translate(centre)
            painter.scale(zoom, zoom)
            paint(painter)
        return True

    brief = sprites is not None and zoom < FULL_ZOOM
    for done, place in enumerate(cards.tolist()):
        progress.report(done / len(cards))
        painter.setOpacity(OPACITY[drawing.states[place]])
        card = drawing.card(place)
        _begin_card(painter, place)
        paint = partial(paint_card, card=card, metrics=scene.metrics, theme=theme, brief=brief)
        if not stamp(card, scene.reach, camera.to_screen(scene.centre(place)), paint):
            painter.fillRect(scene.card_rect(place, camera), mixed(theme.canvas, card.colour, 0.4))
        elif place:
            label = drawing.label(place, brief)
            reach, centre = label.rect.adjusted(-1, -1, 1, 1), label_centre(scene, place, camera, label)
            stamp(label, reach, centre, partial(paint_label, label=label, theme=theme))
    painter.setOpacity(1.0)
    _begin_card(painter, None)


def _write_on_blocks(
    painter: QPainter, drawing: Drawing, camera: Camera, view: QRectF, sprites: Sprites
) -> None:
    """Each block's figure, where it fits whole. A small tree above an open tab then still tells its rates."""
    scene, room = drawing.scene, drawing.scene.metrics.width * camera.zoom * 0.9
    if room < _LEAST_BLOCK.width() or scene.metrics.height * camera.zoom < _LEAST_BLOCK.height():
        return
    places = scene.in_view(camera, view)[0]
    for place in places.tolist() if len(places) <= _MOST_FIGURES else ():
        if sprites.is_late:
            sprites.is_rough = True
            return
        figure, centre = drawing.figure(place), camera.to_screen(scene.centre(place))
        letters = fitting_face(figure, room, (11, 10, 9), True)
        if letters.width(figure) <= room:
            ground = mixed(drawing.theme.canvas, int(drawing.colours[place]), OPACITY[drawing.states[place]])
            letters.draw(painter, figure, centre.x(), centre.y(), room, ink_on(ground.rgb()), CENTRE)


def _begin_card(painter: QPainter, place: int | None) -> None:
    if isinstance(painter, Transcriber):
        painter.begin_card(place)


def overview(drawing: Drawing, camera: Camera, size: QSizeF, ratio: float, ground: str) -> QImage:
    """What is in view, in blocks of colour."""
    places, edges = drawing.scene.in_view(camera, QRectF(QPointF(), size))
    if drawing.scene.layout.has_cards:
        return rasterise(drawing, camera, size, ratio, edges, places, ground)
    if len(edges):
        places = np.append(places, edges[edges.searchsorted(places[-1] + 1 if len(places) else 0) :])
    is_lit = drawing.states == State.LIT.value
    return blocks_image(_blocks_of(drawing), places, is_lit, camera, size, ratio, ground)


def _blocks_of(drawing: Drawing) -> list[Blocks]:
    if drawing not in _blocks:
        scene = drawing.scene
        assert isinstance(scene, (OutlineScene, IcicleScene))
        _blocks[drawing] = (
            outline_blocks(drawing, scene)
            if isinstance(scene, OutlineScene)
            else icicle_blocks(drawing, scene)
        )
    return _blocks[drawing]


def _paint_boxes(
    painter: QPainter,
    drawing: Drawing,
    camera: Camera,
    view: QRectF,
    sprites: Sprites | None,
    progress: Progress,
) -> None:
    scene, ground = drawing.scene, drawing.theme.canvas
    has_rows = isinstance(scene, OutlineScene) and (sprites is None or scene.is_legible(0, camera))
    if sprites is None or has_rows:
        painter.fillRect(view, QColor(ground))
    elif isinstance(scene, OutlineScene):
        painter.drawImage(0, 0, overview(drawing, camera, view.size(), sprites.raster_ratio(), ground))
    if isinstance(scene, IcicleScene):
        paint_icicle(painter, drawing, scene, _blocks_of(drawing)[0], camera, view, sprites, progress)
    elif isinstance(scene, OutlineScene) and has_rows:
        paint_outline(painter, drawing, scene, camera, view, sprites, progress)

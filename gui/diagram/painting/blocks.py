"""The outline and the icicle from afar: plain blocks, written straight into pixels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSizeF
from PySide6.QtGui import QImage

from engine.arrays import Bools, Floats, Ints
from engine.jit import kernel
from gui.diagram.colours import Rgbs, rgb
from gui.diagram.painting.camera import Camera


class Blocks(NamedTuple):
    """One for each place."""

    # Shape (4, places): left, top, right and bottom.
    boxes: Floats
    colours: Rgbs


def faded(base: str, colours: Rgbs, strengths: Floats) -> Rgbs:
    """`base` with a share of each colour."""
    blend = np.full(len(colours), 0xFF000000, np.uint32)
    for shift in (0, 8, 16):
        low = (rgb(base) >> shift) & 0xFF
        blend |= (low + (((colours >> shift) & 0xFF) - float(low)) * strengths + 0.5).astype(
            np.uint32
        ) << shift
    return blend


def blocks_image(
    layers: list[Blocks], places: Ints, is_lit: Bools, camera: Camera, size: QSizeF, ratio: float, ground: str
) -> QImage:
    image = QImage((size * ratio).toSize(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(rgb(ground))
    pixels = np.frombuffer(image.bits(), np.uint32).reshape(image.height(), image.width())
    lens = np.array([camera.scale_x, camera.scale_y, camera.x, camera.y]) * ratio
    for boxes, colours in layers:
        _fill(pixels, places, boxes, colours, is_lit, lens)
    return image


def warm_up() -> None:
    layer = Blocks(np.zeros((4, 2)), np.zeros(2, np.uint32))
    _fill(np.zeros((2, 2), np.uint32), np.zeros(0, np.intp), *layer, np.zeros(2, bool), np.zeros(4))


@kernel
def _fill(pixels: Rgbs, places: Ints, boxes: Floats, colours: Rgbs, is_lit: Bools, lens: Floats) -> None:
    """A block has the rows of pixels whose middles it covers, so most thin ones have none.

    A lit one always has a row, which nothing covers. Large blocks leave a pixel between them.
    """
    height, width = pixels.shape
    kept = np.zeros(height + 1, np.bool_)
    for place in places:
        top = int(min(max(boxes[1, place] * lens[1] + lens[3] + 0.5, -9.0), height + 9.0) + 9) - 9
        bottom = int(min(max(boxes[3, place] * lens[1] + lens[3] + 0.5, -9.0), height + 9.0) + 9) - 9
        is_thin = bottom - top <= 1
        if bottom == top and not is_lit[place]:
            continue
        bottom = top + 1 if is_thin else bottom - 1 if bottom - top > 3 else bottom
        left = int(min(max(boxes[0, place] * lens[0] + lens[2] + 0.5, -9.0), width + 2.0) + 9) - 9
        right = int(min(max(boxes[2, place] * lens[0] + lens[2] + 0.5, -9.0), width + 2.0) + 9) - 9
        right = right - 1 if right - left > 4 else max(right, left + 1)
        for row in range(max(top, 0), min(bottom, height)):
            if is_thin and kept[row] and not is_lit[place]:
                continue
            kept[row] |= is_thin and is_lit[place]
            pixels[row, max(left, 0) : max(right, 0)] = colours[place]

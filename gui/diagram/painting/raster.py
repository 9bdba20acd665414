"""Thousands of thin edges and tiny cards, written straight into pixels. QPainter would take seconds."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QSizeF
from PySide6.QtGui import QImage

from engine.arrays import Floats, Ints
from engine.jit import inner, kernel
from gui.diagram.colours import Rgbs, rgb
from gui.diagram.painting.bands import STRENGTH, THINNEST, trunk_width
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import OPACITY, Drawing, State

# However far out the view is, the widest band keeps this many pixels.
_LEAST_TRUNK = 9.0
_NO_AXIS = -1
_Whole = int | np.int64
_LIT = State.LIT.value
# Places in a lens, which is in device pixels. The first three are pairs, for x and y.
_SCALE, _ORIGIN, _HALF_CARD, _TRUNK, _THINNEST = 0, 2, 4, 6, 7


def rasterise(
    drawing: Drawing, camera: Camera, size: QSizeF, ratio: float, edges: Ints, cards: Ints, background: str
) -> QImage:
    """An opaque image of the given places' edges, as plain bands, and cards, as blocks of colour."""
    scene = drawing.scene
    image = QImage((size * ratio).toSize(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    image.fill(rgb(background))
    pixels = np.frombuffer(image.bits(), np.uint32).reshape(image.height(), image.width())
    trunk = max(trunk_width(scene) * camera.zoom, min(_LEAST_TRUNK, size.height() / 30))
    # A little smaller than the cards, so that neighbours stay apart.
    half_card = scene.metrics.width * camera.zoom * 0.47, scene.metrics.height * camera.zoom / 2
    thinnest = max(THINNEST * camera.zoom, 1.0)
    lens = np.array([camera.scale_x, camera.scale_y, camera.x, camera.y, *half_card, trunk, thinnest]) * ratio
    axis = _NO_AXIS if scene.layout.depth_axis is None else scene.layout.depth_axis
    nodes = scene.drawn.depth, drawing.colours, drawing.states, OPACITY
    last = np.full((scene.levels, 5), np.inf)
    _draw_edges(pixels, edges, scene.elbows, *nodes, lens, last, scene.parent_centres, scene.row_shares, axis)
    if scene.elbows is not scene.centres:
        drops = np.empty_like(edges)
        scale = lens[_SCALE + 1 - axis]
        drops = drops[
            : _longest_drops(edges, scene.centres, scene.elbows, drawing.states, axis, scale, drops)
        ]
        # An edge stops half a card short of each end, so the straight part starts a card early.
        turns = np.empty_like(scene.elbows)
        turns[:, drops] = scene.elbows[:, drops]
        turns[axis, drops] -= 2 * lens[_HALF_CARD + axis] / lens[_SCALE + axis]
        _draw_edges(pixels, drops, scene.centres, *nodes, lens, last, turns, scene.row_shares, axis)
    _draw_cards(pixels, cards, scene.centres, scene.card_levels, *nodes[1:], lens, np.full_like(last, np.inf))
    return image


def warm_up() -> None:
    none, points = np.zeros(0, np.intp), np.zeros((2, 2))
    nodes = points, none, np.zeros(1, np.uint32), np.zeros(1, np.int8), OPACITY
    _draw_edges(np.zeros((2, 2), np.uint32), none, *nodes, OPACITY, points, points, OPACITY, 0)
    _draw_cards(np.zeros((2, 2), np.uint32), none, *nodes, OPACITY, points)
    _longest_drops(none, points, points, np.zeros(1, np.int8), 0, 1.0, none)


@kernel
def _longest_drops(
    edges: Ints, centres: Floats, elbows: Floats, states: Ints, axis: int, scale: float, found: Ints
) -> int:
    """Of the edges that run on past their elbows, one in every four pixels: a lit one, or the longest."""
    count, line, longest = 0, np.inf, 0.0
    for place in edges:
        length = centres[axis, place] - elbows[axis, place]
        if length <= 0:
            continue
        own = np.floor(centres[1 - axis, place] * scale / 4)
        if states[place] == _LIT:
            length = np.inf
        if own != line:
            count += 1
        elif length <= longest:
            continue
        found[count - 1], line, longest = place, own, length
    return count


@inner
def _span(
    pixels: Rgbs, line: int, upright: _Whole, low: float, high: float, colour: _Whole, opacity: float
) -> None:
    """Blends a run of one row, or of one column if `upright`. Its ends may cover parts of pixels."""
    low, high = max(low, 0.0), min(high, float(pixels.shape[0] if upright else pixels.shape[1]))
    if high <= low:
        return
    # In 256ths of a pixel.
    first, last, strength = int(low * 256), int(high * 256), int(opacity * 256)
    for at in range(first >> 8, (last + 255) >> 8):
        cover = (strength * (min(last, (at + 1) << 8) - max(first, at << 8))) >> 8
        row, column = np.uint32(at if upright else line), np.uint32(line if upright else at)
        old = np.int64(pixels[row, column])
        # new·cover + old·(1 − cover). Red and blue lie 16 bits apart, so one product blends both.
        red_blue = ((colour & 0xFF00FF) * cover + (old & 0xFF00FF) * (256 - cover)) >> 8
        green = ((colour & 0xFF00) * cover + (old & 0xFF00) * (256 - cover)) >> 8
        pixels[row, column] = 0xFF000000 | (red_blue & 0xFF00FF) | (green & 0xFF00)


@kernel
def _draw_edges(
    pixels: Rgbs,
    places: Ints,
    centres: Floats,
    depth: Ints,
    colours: Rgbs,
    states: Ints,
    opacities: Floats,
    lens: Floats,
    last: Floats,
    parents: Floats,
    shares: Floats,
    axis: int,
) -> None:
    """Far out, most edges lie on the one before them on their level, and are skipped.

    For each level, `last` holds that edge's two ends, and whether it was lit. Only a lit one hides a lit one.
    """
    thinnest = lens[_THINNEST]
    for place in places:
        from_x, from_y = parents[0, place] * lens[_SCALE], parents[1, place] * lens[_SCALE + 1]
        to_x, to_y = centres[0, place] * lens[_SCALE], centres[1, place] * lens[_SCALE + 1]
        level, is_lit = depth[place], states[place] == _LIT
        moved = max(abs(from_x - last[level, 0]), abs(from_y - last[level, 1]))
        moved = max(moved, abs(to_x - last[level, 2]), abs(to_y - last[level, 3]))
        if moved < thinnest * 1.2 and (not is_lit or last[level, 4] != 0):
            continue
        last[level, 0], last[level, 1], last[level, 2], last[level, 3] = from_x, from_y, to_x, to_y
        last[level, 4] = is_lit
        # An edge is drawn a line of pixels at a time, along the axis of the levels or its own longer one.
        along = int(abs(to_y - from_y) > abs(to_x - from_x)) if axis == _NO_AXIS else axis
        across = 1 - along
        start, end, top, bottom = (from_x, to_x, from_y, to_y) if along else (from_y, to_y, from_x, to_x)
        if bottom < top:
            start, end, top, bottom = end, start, bottom, top
        inset = 0.0 if axis == _NO_AXIS else lens[_HALF_CARD + along]
        top, bottom = top + lens[_ORIGIN + along] + inset, bottom + lens[_ORIGIN + along] - inset
        first, final = max(top, 0.0), min(bottom, float(pixels.shape[0] if along else pixels.shape[1]))
        if final <= first:
            continue
        width, colour = max(shares[place] * lens[_TRUNK], thinnest), np.int64(colours[place])
        start, sideways = start + lens[_ORIGIN + across] - width / 2, end - start
        opacity, rate = STRENGTH * opacities[states[place]], 1 / (bottom - top)
        if abs(sideways) <= thinnest * 1.5 and width == thinnest:
            # Too straight to show a bend, so it is a run of whole pixels.
            side = min(max(start + sideways / 2 + 0.5, -width), 1e6)
            room = pixels.shape[1] if along else pixels.shape[0]
            for line in range(max(int(side), 0), min(int(side + width), room)):
                _span(pixels, line, along, first, final, colour, opacity)
            continue
        before = 0.0
        for line in range(int(first) - 1, int(np.ceil(final))):
            done = min(max((line + 1 - top) * rate, 0.0), 1.0)
            if axis != _NO_AXIS:
                # t³ / (t³ + (1 − t)⁴) rises from 0 to 1 with flat ends, like the curve of a painted band.
                early, late = done * done * done, (1 - done) * (1 - done)
                done = early / (early + late * late)
            after = start + sideways * done
            if line >= int(first):
                low, high = min(before, after), max(before, after) + width
                _span(pixels, line, across, low, high, colour, opacity * 0.85)
            before = after


@kernel
def _draw_cards(
    pixels: Rgbs,
    places: Ints,
    centres: Floats,
    depth: Ints,
    colours: Rgbs,
    states: Ints,
    opacities: Floats,
    lens: Floats,
    last: Floats,
) -> None:
    least = lens[_THINNEST]
    half_width, half_height = max(lens[_HALF_CARD], least), max(lens[_HALF_CARD + 1], least)
    for place in places:
        x = centres[0, place] * lens[_SCALE] + lens[_ORIGIN]
        y = centres[1, place] * lens[_SCALE + 1] + lens[_ORIGIN + 1]
        level, is_lit = depth[place], states[place] == _LIT
        if max(abs(x - last[level, 0]), abs(y - last[level, 1])) < least * 1.8 and (
            not is_lit or last[level, 4] != 0
        ):
            continue
        last[level, 0], last[level, 1], last[level, 4] = x, y, is_lit
        top, bottom = max(y - half_height + 0.5, 0.0), min(y + half_height + 0.5, float(pixels.shape[0]))
        if bottom <= top:
            continue
        colour, opacity = np.int64(colours[place]), opacities[states[place]]
        for line in range(int(top), int(bottom)):
            _span(pixels, line, np.int64(0), x - half_width, x + half_width, colour, opacity)

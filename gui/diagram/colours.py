"""Colours as 0xAARRGGBB numbers, which fit in arrays and cache keys."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor

from engine.tree.scale import NodeScale
from gui.widgets.theme import LIGHT, Theme

Rgbs = NDArray[np.uint32]

# Each halves the widest gap that those before it leave, so that few classes lie far apart.
_CLASS_GREYS = (0xCC, 0x0C, 0x6C, 0x9C, 0x3C)
PAPER = replace(LIGHT, canvas="#ffffff", border="#cfd4de")
GREYS = replace(
    PAPER,
    is_grey=True,
    border="#9a9a9a",
    text="#000000",
    muted="#333333",
    faint="#8c8c8c",
    accent="#000000",
    accent_soft="#e8e8e8",
    warning="#000000",
    # The eye tells five greys apart, so they come round again with a texture. A class is known by its colour,
    # so each round is a little lighter.
    classes=tuple("#" + f"{grey + lap:02x}" * 3 for lap in range(4) for grey in _CLASS_GREYS),
)
# Each runs one way in lightness, or from blue to orange, which colour-blind readers can follow.
# A hue means the same in both themes.
_RISING = ("#f0c24b", "#7cc27a", "#2aa3a0", "#2f72b8", "#4a3399")
_RISING_IN_THE_DARK = ("#f7d95c", "#8fd37f", "#2fb5ad", "#3f8ad0", "#8370ea")
_RISING_GREYS = ("#d4d4d4", "#0c0c0c")
_DIVERGING = ("#1a66b8", "#3f8ad0", "#7aabd8", "#b4b8c2", "#eba470", "#e5702e", "#c93a12")
_DIVERGING_IN_THE_DARK = ("#3fa5ff", "#4f9be6", "#628fbf", "#7d8494", "#c9925f", "#f08a42", "#ff6838")
_STEPS = 256


def with_palette(theme: Theme, palette: tuple[str, ...]) -> Theme:
    """The classes take a user's colours in order. A scale runs from the first through grey to the second."""
    if not palette:
        return theme
    grey = (_DIVERGING_IN_THE_DARK if theme.is_dark else _DIVERGING)[3]
    scale = (palette[0], grey, palette[1]) if len(palette) > 1 else (grey, palette[0])
    return replace(theme, classes=(*palette, *theme.classes[len(palette) :]), scale=scale)


def texture_of(theme: Theme, colour: int) -> int:
    """Which texture a class's colour has, from 1. It is 0 for none."""
    name = QColor(colour).name()
    return GREYS.classes.index(name) // len(_CLASS_GREYS) if theme.is_grey and name in GREYS.classes else 0


def rgb(colour: str) -> int:
    return QColor(colour).rgb()


@lru_cache(maxsize=4096)
def mixed(base: str | int, other: str | int, share: float) -> QColor:
    """`base` with the given share of `other`."""
    first, second = QColor(base), QColor(other)
    pairs = ((first.red(), second.red()), (first.green(), second.green()), (first.blue(), second.blue()))
    red, green, blue = (round(low + (high - low) * share) for low, high in pairs)
    return QColor(red, green, blue)


@lru_cache(maxsize=8)
def class_colours(theme: Theme, classes: int) -> Rgbs:
    return np.array([theme.class_colour(position).rgb() for position in range(classes)], np.uint32)


@lru_cache(maxsize=8)
def ramp(theme: Theme, diverges: bool) -> Rgbs:
    rising = _RISING_IN_THE_DARK if theme.is_dark else _RISING
    diverging = _DIVERGING_IN_THE_DARK if theme.is_dark else _DIVERGING
    stops = theme.scale or (_RISING_GREYS if theme.is_grey else diverging if diverges else rising)
    places = np.linspace(0, len(stops) - 1, _STEPS, endpoint=False).tolist()
    return np.array([mixed(stops[int(at)], stops[int(at) + 1], at % 1).rgb() for at in places], np.uint32)


def scale_colours(theme: Theme, scale: NodeScale, values: NDArray[np.float64]) -> Rgbs:
    if scale.of_classes:
        return class_colours(theme, int(scale.high) + 1)[values.astype(np.intp)]
    steps = np.rint(np.fmax(scale.places(values), 0) * (_STEPS - 1)).astype(np.intp)
    colours = ramp(theme, scale.middle is not None)[steps]
    return np.where(np.isnan(values), np.uint32(rgb(theme.border)), colours)


def scale_colour(theme: Theme, scale: NodeScale, value: float) -> QColor:
    return QColor(int(scale_colours(theme, scale, np.array([value]))[0]))

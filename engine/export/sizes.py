"""The final size of a figure: a slide, a page, a column, or any other."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from engine.data.text import quoted
from engine.errors import InputError

POINTS_A_MM = 72 / 25.4
# The longest side is the most that readers of PDF must open.
SIDE_RANGE = (40, 5000)
_MEASURED = re.compile(r"(\d+(?:\.\d+)?)\s*[x×]\s*(\d+(?:\.\d+)?)\s*mm")


@dataclass(frozen=True)
class Size:
    """Lengths are in millimetres."""

    # As --size takes it.
    name: str
    words: str
    width: float
    height: float
    # The text that its readers need, in points.
    least_text: float
    margin: float
    # Paper is turned whichever way suits.
    turns: bool = False
    # Whether the figure ends with its content, so that `height` is only a limit.
    is_trimmed: bool = False

    @property
    def turned(self) -> Size:
        return replace(self, width=self.height, height=self.width)


def _paper(name: str, width: float, height: float) -> Size:
    return Size(name, f"{name.capitalize()} paper", width, height, 8, 11, turns=True)


SLIDE = Size("slide", "A slide", 338.7, 190.5, 11, 9)
A4 = _paper("a4", 210, 297)
SIZES = {
    size.name: size
    for size in (
        SLIDE,
        Size("page", "A page", 210, 297, 8, 15),
        Size("column", "A journal's column", 85, 240, 7, 1, is_trimmed=True),
        A4,
        _paper("a3", 297, 420),
        _paper("letter", 215.9, 279.4),
        _paper("tabloid", 279.4, 431.8),
    )
}


def measured(width: float, height: float) -> Size:
    """The larger a figure, the further away its readers are."""
    low, high = SIDE_RANGE
    if not (low <= width <= high and low <= height <= high):
        raise InputError(f"A figure's sides must be from {low} to {high:,} mm.")
    least_text = 11 if width >= 300 else 8 if width >= 150 else 7
    margin = min(width, height) / 40
    return Size(f"{width:g}x{height:g}mm", f"{width:g} × {height:g} mm", width, height, least_text, margin)


def size_named(text: str) -> Size | None:
    """None for "auto": as large as the picture."""
    name = text.strip().lower()
    if name == "auto" or name in SIZES:
        return SIZES.get(name)
    if sides := _MEASURED.fullmatch(name):
        return measured(float(sides[1]), float(sides[2]))
    raise InputError(f"{quoted(text)} is not a size. Give auto, {', '.join(SIZES)}, or one like 170x120mm.")

"""What the painter drew, as shapes and text, for formats that hold them as objects. Lengths are in points."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from engine.notes import Note

Point = tuple[float, float]


class Box(NamedTuple):
    """An upright rectangle."""

    left: float
    top: float
    width: float
    height: float


class Words(NamedTuple):
    """One line of text."""

    text: str
    # As wide as the text, and as high as the font's size, about the middle of its capitals.
    box: Box
    is_bold: bool
    colour: str
    # The side that stays in place in another font: 0 is the left, 0.5 the middle and 1 the right.
    align: float
    # The card that it belongs to, with which it moves.
    card: int | None = None


class Shape(NamedTuple):
    """A box, an ellipse, or a run of points."""

    box: Box
    # Empty for a box or an ellipse.
    points: tuple[Point, ...]
    # Of a box's corners. None for an ellipse.
    radius: float | None
    # No colour, one, or several that blend from left to right.
    fills: tuple[str, ...]
    # Empty if it has no outline.
    line: str
    line_width: float
    is_dashed: bool
    card: int | None = None


Mark = Words | Shape


class Branch(NamedTuple):
    """A line that joins the frames of two cards, or of a card and a label. Each pair is for its two ends."""

    cards: tuple[int, int]
    frames: tuple[Box, Box]
    # Levels follow each other along x for 0, and along y for 1. None where they have no one direction.
    axis: int | None
    width: float
    colour: str


class Inks(NamedTuple):
    """A figure's colours, as #rrggbb, for what is to stand beside it."""

    paper: str
    text: str
    muted: str
    rule: str
    # The ends of its scale.
    low: str
    high: str


class Palette(NamedTuple):
    """The colours that nodes take, as #rrggbb."""

    # Classes take these in turn.
    classes: list[str]
    # Even steps along a scale.
    steps: list[str]


@dataclass(frozen=True)
class Artwork:
    """A figure, taken apart. Its title is left to the format, which has a place for one."""

    marks: list[Mark]
    branches: list[Branch]
    size: Point
    title: str
    title_box: Box
    title_points: float
    # The notes that had no room under the figure.
    overleaf: list[str]
    # For the user.
    notes: list[Note]
    inks: Inks
    # (text, points, room, is bold) → lines that are no wider than the room.
    wrapped: Callable[[str, float, float, bool], list[str]]
    # The width of text of so many points, in bold.
    width_of: Callable[[str, float], float]

"""A picture taken apart into shapes and text, for slides and the report."""

from __future__ import annotations

from PySide6.QtGui import QColor, QPainter

from engine.export.marks import Artwork, Box, Inks, Palette, Shape
from engine.notes import Note
from engine.progress import Progress
from gui.diagram.colours import class_colours, ramp
from gui.diagram.figures.picture import Picture
from gui.diagram.figures.recording import record
from gui.diagram.text import face, printable
from gui.widgets.theme import Theme

# Text is measured at this size, and scaled.
_PIXELS = 100
# It takes both ends of a ramp.
_STRIDE = 5


def artwork_of(picture: Picture, notes: list[Note], progress: Progress) -> Artwork:
    theme, points = picture.theme, picture.points

    def paint(painter: QPainter) -> None:
        painter.scale(points, points)
        picture.paint(painter, progress=progress.part(0, 0.1), with_title=False)

    width = picture.size.width() * points
    recording = record(paint, theme.canvas)
    # A slide has a background of its own.
    marks = [mark for mark in recording.marks if not (isinstance(mark, Shape) and mark.box.width > width - 1)]
    low, high = map(_name, ramp(theme, diverges=True)[[0, -1]])
    title = picture.title_rect
    return Artwork(
        marks,
        recording.branches,
        (width, picture.size.height() * points),
        picture.title,
        Box(*(side * points for side in (title.left(), title.top(), title.width(), title.height()))),
        picture.title_pixels * points,
        picture.overleaf,
        notes,
        Inks(theme.canvas, theme.text, theme.muted, theme.border, low, high),
        _wrapped,
        _width_of,
    )


def palette_of(theme: Theme, diverges: bool) -> Palette:
    classes = class_colours(theme, 3 * len(theme.classes))
    return Palette(list(map(_name, classes)), list(map(_name, ramp(theme, diverges)[::_STRIDE])))


def _name(colour: int) -> str:
    return QColor(int(colour)).name()


def _wrapped(text: str, points: float, room: float, is_bold: bool) -> list[str]:
    return face(_PIXELS, is_bold).wrapped(printable(text), room * _PIXELS / points)


def _width_of(text: str, points: float) -> float:
    return face(_PIXELS, True).width(printable(text)) * points / _PIXELS

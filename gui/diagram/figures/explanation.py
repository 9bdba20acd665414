"""One row's explanation as a picture: its steps and changes, with their rates on one axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.analysis.colourings import lead_scale
from engine.analysis.row_report import Explanation, Line
from engine.errors import InputError
from engine.export.pictures import PictureOptions
from engine.export.sizes import POINTS_A_MM, Size
from engine.tree.distribution import round_step
from gui.diagram.colours import scale_colour
from gui.diagram.figures.fitting import LEAST_POINTS
from gui.diagram.figures.picture import POINTS_A_PIXEL, SAFETY, THEMES
from gui.diagram.painting.labels import lines_of_words
from gui.diagram.text import CENTRE, LEFT, RIGHT, face
from gui.widgets.painting import paint_rounded
from gui.widgets.theme import Theme

_MARGIN, _GAP, _RAIL, _AXIS, _FIGURE = 24.0, 20.0, 22.0, 200.0, 58.0
_NARROWEST, _WIDEST_WHAT, _WIDEST_EFFECT = 60.0, 330.0, 210.0
_TITLE, _TEXT, _SMALL, _LEADING, _ROW_PADDING = 19, 13, 11, 1.35, 12.0
# In less room than this, a branch stands under its step, beside an axis of this share of the room.
_ROOM_FOR_COLUMNS, _NARROW_AXIS = 640.0, 0.22


def sheet_of(explained: Explanation, options: PictureOptions) -> ExplanationSheet:
    """A sheet that is too low loses the largest changes first, and only then has smaller text."""
    theme, size = THEMES[options.colours], options.size
    if size is None:
        return ExplanationSheet(explained, theme)
    points = size.least_text / _SMALL * SAFETY
    while True:
        sheet = ExplanationSheet(explained, theme, size, points)
        if sheet.length * points <= size.height * POINTS_A_MM:
            return sheet
        if len(explained.changes) > 1:
            explained = replace(explained, changes=explained.changes[:-1])
        elif (points := points * 0.9) < LEAST_POINTS / _SMALL:
            raise InputError("This row's path is too long for that size. Choose a larger one.")


class ExplanationSheet:
    """Laid out once. Text is wrapped, and never cut. `points` is the size of one of its units."""

    def __init__(
        self, explained: Explanation, theme: Theme, final: Size | None = None, points: float = POINTS_A_PIXEL
    ) -> None:
        self._explained, self.theme, self.title, self.points = explained, theme, explained.title, points
        self._marks: list[Callable[[QPainter], None]] = []
        self._scale = lead_scale(explained.model)
        steps, changes = explained.step_lines, explained.change_lines
        units = POINTS_A_MM / points
        self._y = self._margin = _MARGIN if final is None else final.margin * units
        self._divide([*steps, *changes], None if final is None else final.width * units - 2 * self._margin)
        self._span = self._axis_span([line.rate for line in (*steps, *changes) if not math.isnan(line.rate)])
        self._paragraph(explained.title, _TEXT + 2 if self._is_narrow else _TITLE, theme.text, bold=True)
        self._paragraph(explained.subtitle, _TEXT, theme.muted)
        self._y += 14
        self._steps(steps)
        self._y += 18
        self._paragraph(
            explained.changes_heading, _TEXT, theme.text if changes else theme.muted, bool(changes)
        )
        self._changes(changes, steps[-1].rate)
        self._y += 10 if explained.footnotes else 0
        for note in explained.footnotes:
            self._paragraph(f"In full: {note}", _SMALL, theme.muted)
        self.length = self._y + self._margin
        height = self.length if final is None or final.is_trimmed else final.height * units
        self.size = QSizeF(self._room + 2 * self._margin, height)

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(QRectF(QPointF(), self.size), QColor(self.theme.card))
        for mark in self._marks:
            mark(painter)

    def _divide(self, lines: list[Line], room: float | None) -> None:
        """The widths of the two columns of words, and of the axis, which takes any room that they leave."""
        self._is_narrow = room is not None and room < _ROOM_FOR_COLUMNS
        around = _RAIL + 2 * _GAP + _FIGURE
        if room is not None and self._is_narrow:
            figures = (self._explained.rate_words(line.rate) for line in lines)
            self._axis = room * _NARROW_AXIS
            self._figure = max(map(face(_TEXT, True).width, figures)) + _GAP / 2
            self._room, self._widths = room, (room - _RAIL - _GAP / 2 - self._axis - self._figure, 0.0)
        else:
            share = 1.0 if room is None else (room - around - _AXIS) / (_WIDEST_WHAT + _WIDEST_EFFECT)
            self._widths = (
                _column_width([line.what for line in lines], _WIDEST_WHAT * share),
                _column_width([line.effect for line in lines], _WIDEST_EFFECT * share),
            )
            self._room, self._figure = room or around + sum(self._widths) + _AXIS, _FIGURE
            self._axis = self._room - around - sum(self._widths)
        self._axis_left = self._margin + self._room - self._figure - self._axis

    def _axis_span(self, rates: list[float]) -> tuple[float, float]:
        """Bars start at 0. A rare event would not show on an axis that ran to 100%."""
        low, high = min([0.0, *rates]), max([0.0, *rates])
        if self._explained.model.classes:
            return 0.0, round_step(high) if 0 < high <= 0.2 else 1.0
        return low, high if high > low else low + 1

    def _x(self, rate: float) -> float:
        low, high = self._span
        return self._axis_left + self._axis * ((0.0 if math.isnan(rate) else rate) - low) / (high - low)

    def _text(
        self,
        lines: Sequence[str],
        x: float,
        top: float,
        pixels: int,
        ink: str,
        bold: bool = False,
        align: float = LEFT,
    ) -> None:
        def mark(painter: QPainter) -> None:
            for index, line in enumerate(lines):
                y = top + (index + 0.5) * pixels * _LEADING
                face(pixels, bold).draw(painter, line, x, y, math.inf, QColor(ink), align)

        self._marks.append(mark)

    def _paragraph(self, text: str, pixels: int, ink: str, bold: bool = False) -> None:
        lines = lines_of_words(face(pixels, bold), text, self._room)
        self._text(lines, self._margin, self._y, pixels, ink, bold)
        self._y += len(lines) * pixels * _LEADING + 3

    def _steps(self, steps: list[Line]) -> None:
        heading = lines_of_words(face(_SMALL), self._explained.rate_heading, self._axis + self._figure)
        self._text(heading, self._axis_left, self._y, _SMALL, self.theme.muted)
        self._headings("This row", "Branch")
        self._y += len(heading) * _SMALL * _LEADING + 3
        middles = [self._row(line, is_strong=line is steps[-1]) for line in steps]
        rail = [QPointF(self._margin + 6, y) for y in middles]
        self._marks.append(partial(_line, rail, QPen(QColor(self.theme.border), 2)))
        for centre, line in zip(rail, steps, strict=True):
            self._marks.append(partial(_dot, centre, 6 if line is steps[-1] else 4, self._colour(line)))
        self._guide(steps[0].rate, middles, "all rows")

    def _changes(self, changes: list[Line], now: float) -> None:
        if all(line.effect == self._explained.rate_words(line.rate) for line in changes):
            # A predicted mean stands beside its bar already.
            changes = [line._replace(effect="") for line in changes]
        else:
            self._headings("Change", "Prediction")
            self._y += _SMALL * _LEADING
        middles = [self._row(line, is_strong=False) for line in changes]
        for place, y in enumerate(middles, 1):
            self._text([str(place)], self._margin + 2, y - _SMALL * _LEADING / 2, _SMALL, self.theme.muted)
        if changes:
            self._guide(now, middles, "now")

    def _headings(self, what: str, effect: str) -> None:
        x, ink = self._margin + _RAIL, self.theme.muted
        if self._is_narrow:
            self._text([f"{what}, and its {effect.lower()}"], x, self._y, _SMALL, ink)
        else:
            self._text([what], x, self._y, _SMALL, ink)
            self._text([effect], x + self._widths[0] + _GAP, self._y, _SMALL, ink)

    def _guide(self, rate: float, middles: list[float], name: str) -> None:
        x, pen = self._x(rate), QPen(QColor(self.theme.muted), 1, Qt.PenStyle.DashLine)
        self._marks.append(partial(_line, [QPointF(x, middles[0] - 12), QPointF(x, self._y + 2)], pen))
        self._text([name], x, self._y + 3, _SMALL, self.theme.muted, align=CENTRE)
        self._y += _SMALL * _LEADING + 3

    def _row(self, line: Line, is_strong: bool) -> float:
        """Returns its middle."""
        theme, x = self.theme, self._margin + _RAIL
        both, pitch = sum(self._widths) + (0 if self._is_narrow else _GAP), _TEXT * _LEADING
        is_stacked = self._is_narrow or not line.effect
        what, effect = map(_lines, line[:2], (both, both) if is_stacked else self._widths)
        height = (len(what) + len(effect) if is_stacked else max(len(what), len(effect))) * pitch
        top, middle = self._y + _ROW_PADDING / 2, self._y + (height + _ROW_PADDING) / 2
        self._y += height + _ROW_PADDING
        if is_stacked:
            self._text(what, x, top, _TEXT, theme.text)
            self._text(effect, x, top + len(what) * pitch, _TEXT, theme.muted)
        else:
            self._text(what, x, middle - len(what) * pitch / 2, _TEXT, theme.text)
            self._text(
                effect, x + self._widths[0] + _GAP, middle - len(effect) * pitch / 2, _TEXT, theme.muted
            )
        track = QRectF(self._axis_left, middle - 7, self._axis, 14)
        bar = QRectF(self._x(0), middle - 7, self._x(line.rate) - self._x(0), 14).normalized()
        self._marks += [
            partial(_bar, track, QColor(theme.border), 0.35),
            partial(_bar, bar, self._colour(line), 1),
        ]
        figure, top = self._explained.rate_words(line.rate), middle - pitch / 2
        self._text([figure], self._margin + self._room, top, _TEXT, theme.text, is_strong, RIGHT)
        return middle

    def _colour(self, line: Line) -> QColor:
        """As in the diagram. Where each class has a colour, it is that of the class that is followed."""
        value = (self._explained.followed or 0) if self._scale.of_classes else line.rate
        return scale_colour(self.theme, self._scale, value)


def _lines(text: str, room: float) -> list[str]:
    return [line for part in text.splitlines() for line in lines_of_words(face(_TEXT), part, room)]


def _column_width(texts: list[str], widest: float) -> float:
    lines = (line for text in texts for line in _lines(text, widest))
    return max([_NARROWEST, *map(face(_TEXT).width, lines)]) + 1


def _line(points: list[QPointF], pen: QPen, painter: QPainter) -> None:
    painter.setPen(pen)
    painter.drawLine(points[0], points[-1])


def _dot(centre: QPointF, radius: float, colour: QColor, painter: QPainter) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawEllipse(centre, radius, radius)


def _bar(rect: QRectF, colour: QColor, opacity: float, painter: QPainter) -> None:
    paint_rounded(painter, rect, QColor.fromRgbF(colour.redF(), colour.greenF(), colour.blueF(), opacity), 3)

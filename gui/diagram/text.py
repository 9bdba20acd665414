"""Fonts, and drawing one line of plain text."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from engine.export.marks import Branch
from gui.widgets import theme
from gui.widgets.painting import without_cut_number
from gui.widgets.wrapping import wrapped

# Line breaks, and whatever XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
_MOST_WIDTHS = 20_000
_shortened: ContextVar[dict[str, str] | None] = ContextVar("shortened", default=None)


class Transcriber(QPainter):
    """A painter that takes each line of text whole, where Qt would hand it over in runs of one script.

    It takes branches as such too, and is told whose card is being painted.
    """

    def begin_card(self, card: int | None) -> None:
        raise NotImplementedError

    def join(self, branch: Branch) -> None:
        raise NotImplementedError

    def transcribe(self, text: str, rect: QRectF, align: float) -> None:
        raise NotImplementedError


class Face:
    """The application's font at one size. It is unhinted, so text keeps its proportions at any zoom."""

    def __init__(self, pixels: int, bold: bool) -> None:
        self.font = theme.font(pixels, bold)
        self.font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        # Inter's raised signs beside digits are no characters to a PDF's reader, which would drop ≤ and >.
        self.font.setFeature(QFont.Tag("calt"), 0)
        self._metrics = QFontMetricsF(self.font)
        self._drop = self._metrics.capHeight() / 2
        # Fitting a view tries the same words again and again, and Qt shapes them anew each time.
        self.width: Callable[[str], float] = lru_cache(_MOST_WIDTHS)(self._metrics.horizontalAdvance)

    def fitted(self, text: str, room: float, keep_end: bool = False) -> tuple[str, float]:
        """The text on one line, shortened to the room, and its width."""
        text = printable(text)
        width = self.width(text)
        if width > room:
            mode = Qt.TextElideMode.ElideMiddle if keep_end else Qt.TextElideMode.ElideRight
            text = self._metrics.elidedText(text, mode, room)
            text = text if keep_end else without_cut_number(text)
            width = self.width(text)
        return text, width

    def wrapped(self, text: str, room: float) -> list[str]:
        return wrapped(text, room, self.width)

    def flowed(self, words: Iterable[Sequence[str]], room: float) -> list[str]:
        """Each word comes in the parts at which it may break. Unlike `wrapped`, it cuts none of those."""
        lines: list[str] = []
        for parts in words:
            joint = " "
            for part in parts:
                if lines and self.width(lines[-1] + joint + part) <= room:
                    lines[-1] += joint + part
                else:
                    lines.append(part)
                joint = ""
        return lines

    def draw(
        self, painter: QPainter, text: str, x: float, y: float, room: float, ink: QColor, align: float = LEFT
    ) -> float:
        """`y` is the middle of the capitals. Returns the width that was used."""
        if not text:
            return 0.0
        whole, (text, width) = printable(text), self.fitted(text, room)
        if text != whole and (noted := _shortened.get()) is not None:
            noted[whole] = text
        painter.setFont(self.font)
        painter.setPen(ink)
        if isinstance(painter, Transcriber):
            pixels = self.font.pixelSize()
            painter.transcribe(text, QRectF(x - width * align, y - pixels / 2, width, pixels), align)
        else:
            painter.drawText(QPointF(x - width * align, y + self._drop), text)
        return width


@contextmanager
def noting_shortened() -> Iterator[dict[str, str]]:
    """Gathers each text that is shortened as it is drawn on this thread, with what is shown of it."""
    noted: dict[str, str] = {}
    token = _shortened.set(noted)
    try:
        yield noted
    finally:
        _shortened.reset(token)


def fitting_face(text: str, room: float, sizes: tuple[int, ...], bold: bool = False) -> Face:
    """The first of the sizes at which the text has room, or else the last."""
    faces = [face(pixels, bold) for pixels in sizes]
    return next((letters for letters in faces if letters.width(text) <= room), faces[-1])


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def face(pixels: int, bold: bool = False) -> Face:
    return _face(pixels, bold, threading.current_thread())


@lru_cache(maxsize=64)
def _face(pixels: int, bold: bool, _: threading.Thread) -> Face:
    """Qt's fonts must not be shared between threads."""
    return Face(pixels, bold)

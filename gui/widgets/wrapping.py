"""Breaking text into lines, so that no name or number has to be cut."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from PySide6.QtGui import QFontMetrics

from gui.widgets import theme

# A sign stays with its number.
_WORD = re.compile(r"(?:[≤><≥] )?\S+")
# After a separator, and where a capital starts a word within a name.
JOINT = re.compile(r"(?<=_)(?=[^\W_])|(?<=[^\W\d][-./])(?=[^\W\d])|(?<=[a-z])(?=[A-Z])")
# Ever finer places at which a word that is wider than a line may break. A number is the last to.
_BREAKS = (re.compile("(?<= )"), JOINT, re.compile(r"(?<=[^\d.,-])(?=.)"), re.compile("(?<=.)(?=.)"))
_Width = Callable[[str], float]


def wrapped(text: str, room: float, width: _Width) -> list[str]:
    """Lines end at commas, if that takes no more of them."""
    lines = _filled(_WORD.findall(text), room, width)
    if len(lines) == 1 or ", " not in text:
        return lines
    phrases = re.split("(?<=,) ", " ".join(text.split()))
    if max(map(width, phrases)) > room:
        return lines
    return min(_filled(phrases, room, width), lines, key=len)


def _filled(words: list[str], room: float, width: _Width) -> list[str]:
    lines: list[str] = []
    for word in words:
        joint = " "
        for part in _parts(word, room, width):
            if lines and width((lines[-1] + joint + part).rstrip()) <= room:
                lines[-1] += joint + part
            else:
                lines.append(part)
            joint = ""
    return [line.rstrip() for line in lines]


def _parts(word: str, room: float, width: _Width, level: int = 0) -> Iterator[str]:
    if level == len(_BREAKS) or width(word) <= room:
        yield word
        return
    for part in _BREAKS[level].split(word):
        yield from _parts(part, room, width, level + 1)


@lru_cache(4096)
def lines_of(text: str, room: int, pixels: int = 13, strong: bool = False) -> tuple[str, ...]:
    """In the window's font. There is always a line."""
    width = _metrics(pixels, strong).horizontalAdvance
    return (text,) if width(text) <= room else tuple(wrapped(text, room, width)) or ("",)


@lru_cache
def _metrics(pixels: int, strong: bool) -> QFontMetrics:
    return QFontMetrics(theme.font(pixels, strong))

"""Painting into an SVG file's bytes. Any thread may call this."""

from __future__ import annotations

import re
from collections.abc import Callable

from PySide6.QtCore import QBuffer, QRect, QSize
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgGenerator

from gui.widgets.theme import FAMILY

Version = QSvgGenerator.SvgVersion

_EMPTY_GROUP = re.compile(rb"<g [^<>]*>\s*</g>\s*")
_FONT = re.compile(rb'(<[^<>]*\sfont-family=")%s"' % FAMILY.encode())
_FORBIDDEN_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


def as_svg(
    paint: Callable[[QPainter], None], size: QSize, title: str, version: Version, dpi: int = 96
) -> bytes:
    buffer, generator = QBuffer(), QSvgGenerator(version)
    generator.setOutputDevice(buffer)
    generator.setResolution(dpi)
    generator.setSize(size)
    generator.setViewBox(QRect(0, 0, size.width(), size.height()))
    generator.setTitle(title)
    generator.setDescription("Drawn by Treewright")
    with QPainter(generator) as painter:
        paint(painter)
    return _tidied(bytes(buffer.data().data()))


def _tidied(content: bytes) -> bytes:
    """Qt writes a group for every change of pen, and names no font for a reader who lacks ours."""
    content = _FORBIDDEN_IN_XML.sub(b" ", _EMPTY_GROUP.sub(b"", content))
    return _FONT.sub(rb'\1%s, Arial, Helvetica, sans-serif"' % FAMILY.encode(), content)

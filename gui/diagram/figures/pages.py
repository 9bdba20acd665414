"""A picture on paper: fitted to one page, or tiled over several."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QPagedPaintDevice, QPageLayout, QPageSize, QPainter, QPainterStateGuard

from engine.errors import InputError
from engine.export.pictures import TooLargeError
from engine.export.sizes import A4, Size
from engine.progress import SILENT, Progress
from gui.diagram.colours import PAPER
from gui.diagram.figures.fitting import LEAST_POINTS
from gui.diagram.figures.picture import Picture
from gui.diagram.text import face

MOST_PAGES = 400
# Readers of PDF need not open a larger page.
_LONGEST_SIDE = 14_400
_MARGIN, _OVERLAP = 30.0, 24.0
# Points to a pixel, at which a card's small print is 6 points high.
_TILE_SCALE = 0.6


@dataclass(frozen=True)
class Pages:
    """How a picture is put on paper."""

    paper: QPageSize
    orientation: QPageLayout.Orientation
    # Points to one of the picture's pixels.
    scale: float
    # The part of the picture on each page, by its row and column. Empty pages are left out.
    parts: dict[tuple[int, int], QRectF]

    @property
    def size(self) -> QSizeF:
        """In points."""
        upright = self.paper.size(QPageSize.Unit.Point)
        return upright if self.orientation == QPageLayout.Orientation.Portrait else upright.transposed()


def plan_pages(picture: Picture, paper: QPageSize | None = None) -> Pages:
    """On the options' paper, unless a printer's is given. Pages are turned whichever way suits."""
    options, size, final = picture.options, picture.size, picture.final_size
    if paper is None and not options.tiled:
        scale = min(picture.points, _LONGEST_SIDE / max(size.width(), size.height()))
        _check_legible(picture, scale, "the largest PDF page", "SVG")
        # Qt's pages are whole points.
        whole = math.ceil if final is None else round
        page = QSizeF(*(min(whole(side * scale), _LONGEST_SIDE) for side in (size.width(), size.height())))
        own = QPageSize(page, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
        return Pages(own, QPageLayout.Orientation.Portrait, scale, {(0, 0): picture.rect})
    paper = paper or paper_size(options.size or A4)
    # A figure for paper has margins of its own.
    margin = 0.0 if final and final.turns else _MARGIN
    upright = paper.size(QPageSize.Unit.Point) - QSizeF(2 * margin, 2 * margin)
    rooms = {
        QPageLayout.Orientation.Landscape: upright.transposed(),
        QPageLayout.Orientation.Portrait: upright,
    }
    scales = {
        way: min(room.width() / size.width(), room.height() / size.height()) for way, room in rooms.items()
    }
    best = max(scales, key=scales.__getitem__)
    if not options.tiled or scales[best] >= _TILE_SCALE:
        _check_legible(picture, scales[best], f"one {paper.name()} page", "tiled pages, larger paper")
        return Pages(paper, best, min(scales[best], picture.points if final else 1.0), {(0, 0): picture.rect})
    tilings = [
        Pages(paper, way, _TILE_SCALE, _tiles(picture, room / _TILE_SCALE)) for way, room in rooms.items()
    ]
    fewest = min(tilings, key=lambda pages: len(pages.parts))
    if len(fewest.parts) > MOST_PAGES:
        raise TooLargeError(
            f"This picture would take more than {MOST_PAGES} {paper.name()} pages. "
            "Choose SVG, what is unfolded or one subtree."
        )
    return fewest


def paper_size(size: Size) -> QPageSize:
    return QPageSize(QSizeF(*sorted((size.width, size.height))), QPageSize.Unit.Millimeter)


def paint_pages(
    device: QPagedPaintDevice, picture: Picture, pages: Pages, progress: Progress = SILENT
) -> None:
    """For a PDF writer or a printer, whose origin is the paper's corner."""
    device.setPageSize(pages.paper)
    device.setPageOrientation(pages.orientation)
    painter = QPainter()
    if not painter.begin(device):
        raise InputError("Cannot start the pages: the printer or the file is not available.")
    try:
        painter.scale(device.logicalDpiX() / 72, device.logicalDpiY() / 72)
        for index, ((row, column), part) in enumerate(pages.parts.items()):
            if index:
                device.newPage()
            with _showing(painter, pages, part):
                picture.paint(
                    painter, part, progress.part(index / len(pages.parts), (index + 1) / len(pages.parts))
                )
            if len(pages.parts) > 1:
                where, y = f"Row {row + 1}, column {column + 1}", pages.size.height() - _MARGIN + 9
                face(8).draw(painter, where, _MARGIN, y, 200, QColor(PAPER.muted))
        for lines in picture.further_pages:
            device.newPage()
            with _showing(painter, pages, picture.rect):
                painter.fillRect(picture.rect, QColor(picture.theme.canvas))
                picture.paint_lines(painter, lines)
    finally:
        painter.end()


@contextmanager
def _showing(painter: QPainter, pages: Pages, part: QRectF) -> Iterator[None]:
    """Puts a part of the picture in the middle of the page."""
    spare = (pages.size - part.size() * pages.scale) / 2
    with QPainterStateGuard(painter):
        painter.translate(spare.width(), spare.height())
        painter.scale(pages.scale, pages.scale)
        painter.translate(-part.topLeft())
        painter.setClipRect(part)
        yield


def _check_legible(picture: Picture, scale: float, where: str, instead: str) -> None:
    if picture.smallest_text * scale < LEAST_POINTS:
        raise TooLargeError(
            f"On {where}, this picture's text would be too small to read. "
            f"Choose {instead}, what is unfolded or one subtree."
        )


def _tiles(picture: Picture, tile: QSizeF) -> dict[tuple[int, int], QRectF]:
    """Neighbours overlap a little, for gluing. Stops once there are too many."""
    step = tile - QSizeF(_OVERLAP, _OVERLAP)
    parts = {}
    for row in range(math.ceil((picture.size.height() - _OVERLAP) / step.height())):
        top = row * step.height()
        # Runs of columns are halved until they are empty or one page, as most of a large picture is empty.
        runs = [(0, math.ceil((picture.size.width() - _OVERLAP) / step.width()))]
        while runs:
            first, end = runs.pop()
            part = QRectF(first * step.width(), top, (end - first) * step.width() + _OVERLAP, tile.height())
            if not picture.has_ink(part):
                continue
            if end - first > 1:
                runs += [((first + end) // 2, end), (first, (first + end) // 2)]
                continue
            parts[row, first] = part
            if len(parts) > MOST_PAGES:
                return parts
    return parts

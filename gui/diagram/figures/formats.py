"""A picture as SVG, PNG or PDF. Any thread may call these."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QSize, QSizeF
from PySide6.QtGui import QImage, QImageWriter, QPageSize, QPainter, QPdfWriter
from PySide6.QtWidgets import QApplication

from engine.errors import InputError
from engine.export.captions import title as tree_title
from engine.export.marks import Artwork, Palette
from engine.export.options import ExportOptions
from engine.export.pictures import DPI_RANGE, SMALLEST_TEXT, Colours, Layout, TooLargeError
from engine.export.sizes import POINTS_A_MM, SLIDE
from engine.export.writing import Diagram
from engine.files import atomic_path
from engine.learning.model import Model
from engine.notes import Note
from engine.progress import SILENT, Progress
from gui.diagram.figures.artwork import artwork_of, palette_of
from gui.diagram.figures.explanation import ExplanationSheet, sheet_of
from gui.diagram.figures.fitting import picture_of
from gui.diagram.figures.pages import paint_pages, plan_pages
from gui.diagram.figures.picture import THEMES, Picture
from gui.diagram.text import printable
from gui.widgets.svg import Version, as_svg

# Qt promises to paint no longer a side.
_LONGEST_SIDE = 32_767
_MOST_PIXELS = 150_000_000
# More shapes than these have would make a slide slow to open.
_MOST_ON_A_SLIDE = 200
_INCHES_A_METRE = 1 / 0.0254
# To an inch. An SVG's sides are whole numbers, so a final size is given in these.
_TENTHS_OF_A_MM = 254


@dataclass(frozen=True)
class _PaintedDiagram:
    model: Model
    options: ExportOptions

    def save(self, kind: str, path: Path, progress: Progress) -> list[Note]:
        if self.options.explained is not None:
            chosen = self.options.picture
            _write_sheet(sheet_of(self.options.explained, chosen), kind, path, chosen.dpi)
            return []
        picture = picture_for(kind, self.model, self.options, progress)
        write_picture(picture, kind, path, progress)
        return _notes(picture, kind)

    def artwork(self, kind: str, progress: Progress) -> Artwork:
        picture = picture_for(kind, self.model, self.options, progress)
        return artwork_of(picture, _notes(picture, kind), progress)

    def palette(self, colours: Colours, diverges: bool) -> Palette:
        return palette_of(THEMES[colours], diverges)


def picture_for(kind: str, model: Model, options: ExportOptions, progress: Progress = SILENT) -> Picture:
    """`kind` is svg, png, pdf, pptx or html."""
    if kind == "pptx":
        # Every slide has a title.
        chosen = replace(options.picture, size=SLIDE, tiled=False)
        title = chosen.title or (None if chosen.title is None and not chosen.top else tree_title(model))
        options = replace(options, picture=replace(chosen, title=title))
    picture = picture_of(model, options, kind in ("pdf", "pptx"), progress)
    if (
        kind == "pptx"
        and len(picture.drawing.scene.drawn) > _MOST_ON_A_SLIDE
        and picture.layout is not Layout.ICICLE
    ):
        raise TooLargeError(
            f"A slide holds up to {_MOST_ON_A_SLIDE} nodes. "
            "Choose the icicle, what is unfolded or one subtree."
        )
    return picture


def export_painter(model: Model, options: ExportOptions) -> Diagram:
    """The `Painter` that exports are given."""
    return _PaintedDiagram(model, options)


def painter_without_screen(model: Model, options: ExportOptions) -> Diagram:
    """For the command line. Fonts need an application, though no window shows."""
    if QApplication.instance() is None:
        QApplication(["treewright", "-platform", "offscreen"])
    return export_painter(model, options)


def write_picture(picture: Picture, kind: str, path: Path, progress: Progress = SILENT) -> None:
    """`kind` is svg, png or pdf."""
    write = {"svg": _write_svg, "png": _write_png, "pdf": _write_pdf}[kind]
    with _buffer_for(path) as buffer:
        write(picture, buffer, progress)


def _write_sheet(sheet: ExplanationSheet, kind: str, path: Path, dpi: int) -> None:
    title, inches = printable(sheet.title), sheet.size * sheet.points / 72

    with _buffer_for(path) as buffer:
        if kind == "svg":
            buffer.write(_svg(sheet.paint, sheet.size, sheet.points, title, _TENTHS_OF_A_MM))
        elif kind == "png":
            if max(inches.width(), inches.height()) * dpi > _LONGEST_SIDE:
                raise InputError("This explanation is too large for a PNG. Choose SVG.")
            zoom = sheet.points * dpi / 72
            _save_png(_image((inches * dpi).toSize(), dpi, sheet.theme.card, zoom, sheet.paint), buffer)
        else:
            writer = _pdf_writer(buffer, title)
            writer.setPageSize(
                QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
            )
            with QPainter(writer) as painter:
                painter.scale(sheet.points, sheet.points)
                sheet.paint(painter)


@contextmanager
def _buffer_for(path: Path) -> Iterator[QBuffer]:
    with atomic_path(path) as draft:
        # Qt's writers do not report a full disk, so they write to memory.
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        yield buffer
        draft.write_bytes(bytes(buffer.data().data()))


def describe(picture: Picture, kind: str) -> str:
    """The view, the size and the smallest text. Raises InputError if it is too large for the format."""
    pages = plan_pages(picture) if kind == "pdf" else None
    points, sheet = picture.points, picture.size * picture.points
    if pages and picture.final_size is None:
        points, sheet = pages.scale, pages.size
    size = f"{round(sheet.width() / POINTS_A_MM, 1):,g} × {round(sheet.height() / POINTS_A_MM, 1):,g} mm"
    if pages:
        count = len(pages.parts) + len(picture.further_pages)
        size = f"{count} pages of {size}" if count > 1 else f"one page of {size}"
    elif kind == "png":
        pixels = pixel_size(picture)
        size += f", {pixels.width():,} × {pixels.height():,} pixels"
    view = picture.layout.words + (f", {picture.cards} cards" if picture.layout.has_cards else "")
    smallest = math.floor(picture.smallest_text * points * 10 + 1e-6) / 10
    return f"{view} · {size} · smallest text {smallest:g} pt"


def _notes(picture: Picture, kind: str) -> list[Note]:
    has_size = picture.options.size is not None or picture.options.tiled
    return [SMALLEST_TEXT(about=describe(picture, kind))] if has_size else []


def pixel_size(picture: Picture) -> QSize:
    inches, dpi = picture.size * picture.points / 72, picture.options.dpi
    width, height = inches.width(), inches.height()
    most_dpi = int(min(_LONGEST_SIDE / max(width, height), math.sqrt(_MOST_PIXELS / width / height)))
    if dpi > most_dpi:
        lower = f"{most_dpi} dpi or less, " if most_dpi >= DPI_RANGE[0] else ""
        raise TooLargeError(
            f"At {dpi} dpi this picture would be {width * dpi:,.0f} × {height * dpi:,.0f} pixels, "
            f"which is too large for a PNG. Choose {lower}SVG, what is unfolded or one subtree."
        )
    return (inches * dpi).toSize()


def as_image(picture: Picture, progress: Progress = SILENT) -> QImage:
    dpi, paint = picture.options.dpi, partial(picture.paint, progress=progress)
    return _image(pixel_size(picture), dpi, picture.drawing.theme.canvas, picture.points * dpi / 72, paint)


def _image(size: QSize, dpi: int, background: str, zoom: float, paint: Callable[[QPainter], None]) -> QImage:
    # With an alpha channel, text is smoothed in grey and not for one screen's subpixels.
    image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
    if image.isNull():
        raise MemoryError
    image.fill(background)
    with QPainter(image) as painter:
        painter.scale(zoom, zoom)
        paint(painter)
    image.convertTo(QImage.Format.Format_RGB32)
    image.setDotsPerMeterX(round(dpi * _INCHES_A_METRE))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image


def _title(picture: Picture) -> str:
    return printable(
        picture.title or f"Decision tree for {picture.drawing.scene.tree.target_spec.shown_name}"
    )


def _write_png(picture: Picture, buffer: QBuffer, progress: Progress) -> None:
    _save_png(as_image(picture, progress), buffer)


def _save_png(image: QImage, buffer: QBuffer) -> None:
    if not QImageWriter(buffer, b"png").write(image):
        raise MemoryError


def _write_svg(picture: Picture, buffer: QBuffer, progress: Progress) -> None:
    dpi = 96 if picture.final_size is None else _TENTHS_OF_A_MM
    paint = partial(picture.paint, progress=progress)
    buffer.write(_svg(paint, picture.size, picture.points, _title(picture), dpi))


def _svg(paint: Callable[[QPainter], None], size: QSizeF, points: float, title: str, dpi: int) -> bytes:
    """`size` is in the drawing's own units, each of so many points."""
    zoom = points * dpi / 72

    def scaled(painter: QPainter) -> None:
        painter.scale(zoom, zoom)
        paint(painter)

    return as_svg(scaled, (size * zoom).toSize(), title, Version.Svg11, dpi)


def _write_pdf(picture: Picture, buffer: QBuffer, progress: Progress) -> None:
    paint_pages(_pdf_writer(buffer, _title(picture)), picture, plan_pages(picture), progress)


def _pdf_writer(buffer: QBuffer, title: str) -> QPdfWriter:
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setCreator("Treewright")
    writer.setResolution(72)
    writer.setPageMargins(QMarginsF())
    return writer

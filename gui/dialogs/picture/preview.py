"""A picture in small, as its file will have it."""

from __future__ import annotations

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from engine.data.text import counted
from engine.errors import InputError, error_in_window
from engine.export.pictures import Layout
from engine.progress import Progress
from gui.diagram.figures.formats import describe
from gui.diagram.figures.pages import plan_pages
from gui.diagram.figures.picture import Picture
from gui.widgets import theme
from gui.widgets.painting import paint_rounded

_MOST_CARDS_IN_FULL = 400
_MARGIN = 14
_MOST_ZOOM = 1.25


@dataclass(frozen=True)
class Proof:
    """A small image of a picture, with what its file will be like."""

    image: QImage
    # The pages, in the image's coordinates, which they may reach beyond.
    sheets: list[QRectF]
    summary: str
    # Why the picture cannot be saved in this format.
    problem: str = ""
    # Whether its text is smaller than suits its final size.
    is_cramped: bool = False


def prove(picture: Picture, kind: str, room: QSizeF, ratio: float, progress: Progress) -> Proof:
    cards = len(picture.drawing.scene.drawn)
    summary, problem, sheets = counted(cards, "node"), "", []
    try:
        summary += f" · {describe(picture, kind)}"
        sheets = _sheets(picture) if kind == "pdf" else []
    except InputError as error:
        problem = error_in_window(error)
    whole = _around(picture.rect, sheets)
    zoom = min(room.width() / whole.width(), room.height() / whole.height(), _MOST_ZOOM)
    pixels = (picture.size * zoom * ratio).expandedTo(QSizeF(1, 1)).toSize()
    image = QImage(pixels, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(picture.drawing.theme.canvas)
    with QPainter(image) as painter:
        if cards > _MOST_CARDS_IN_FULL and picture.layout is not Layout.ICICLE:
            picture.sketch(painter, zoom, ratio)
        else:
            painter.scale(zoom, zoom)
            picture.paint(painter, progress=progress)
    final = picture.final_size
    is_cramped = final is not None and picture.smallest_text * picture.points < final.least_text
    if final and is_cramped:
        summary += f". This size needs {final.least_text:g} pt: show less, or choose another layout."
    sheets = [QRectF(sheet.topLeft() * zoom, sheet.size() * zoom) for sheet in sheets]
    return Proof(image, sheets, summary, problem, is_cramped)


def _sheets(picture: Picture) -> list[QRectF]:
    pages = plan_pages(picture)
    if len(pages.parts) > 1:
        return list(pages.parts.values())
    sheet = QRectF(QPointF(), pages.size / pages.scale)
    sheet.moveCenter(picture.rect.center())
    return [sheet]


def _around(rect: QRectF, others: list[QRectF]) -> QRectF:
    for other in others:
        rect = rect.united(other)
    return rect


class PicturePreview(QWidget):
    """Shows a proof on its sheets of paper."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.proof: Proof | None = None
        self.setMinimumSize(360, 280)
        self.setAccessibleName("Preview of the picture")

    @property
    def room(self) -> QSizeF:
        return QSizeF(self.width() - 2 * _MARGIN, self.height() - 2 * _MARGIN)

    def show_proof(self, proof: Proof | None) -> None:
        self.proof = proof
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_rounded(painter, QRectF(self.rect()), colours.border, 8)
            if self.proof is None:
                return
            image, sheets = self.proof.image, self.proof.sheets
            whole = _around(QRectF(QPointF(), image.deviceIndependentSize()), sheets)
            painter.translate((QRectF(self.rect()).center() - whole.center()).toPoint())
            for sheet in sheets:
                painter.fillRect(sheet, Qt.GlobalColor.white)
            painter.drawImage(0, 0, image)
            if len(sheets) > 1:
                painter.setPen(QPen(QColor(colours.accent), 1, Qt.PenStyle.DashLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRects(sheets)

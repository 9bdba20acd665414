"""Copying or saving any chart as a picture."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QImage, QPainter
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from engine.errors import InputError
from engine.files import atomic_path
from gui import theme
from gui.dialogs.messages import ask_save_path
from gui.svg import Version, as_svg

_PICTURE_SCALE = 2
_KINDS = {".png": "PNG picture", ".svg": "SVG drawing"}


class Pictured(QWidget):
    """A widget with a menu to copy it or save it as a picture."""

    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName(name)

    def picture(self) -> QImage:
        image = QImage(self.size() * _PICTURE_SCALE, QImage.Format.Format_RGB32)
        image.fill(QColor(theme.current().panel))
        image.setDevicePixelRatio(_PICTURE_SCALE)
        with QPainter(image) as painter:
            self.render(painter, self.rect().topLeft())
        return image

    def svg(self) -> bytes:
        def paint(painter: QPainter) -> None:
            painter.fillRect(self.rect(), QColor(theme.current().panel))
            self.render(painter, self.rect().topLeft())

        # This version has no clips. In SVG 1.1, Qt misplaces those of a table's cells and so hides them.
        return as_svg(paint, self.size(), self.accessibleName(), Version.SvgTiny12)

    def copy(self) -> None:
        QApplication.clipboard().setImage(self.picture())

    def save(self, path: Path) -> None:
        with atomic_path(path) as draft:
            if path.suffix.lower() == ".svg":
                draft.write_bytes(self.svg())
            elif not self.picture().save(str(draft)):
                raise InputError(f"Cannot write {path}.")

    def ask_to_save(self) -> None:
        if path := ask_save_path(self, "Save plot", f"{self.accessibleName()}.png", _KINDS):
            self.save(path)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy plot", self.copy)
        menu.addAction("Save plot…", self.ask_to_save)
        menu.popup(event.globalPos())

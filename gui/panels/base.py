"""What panels share: when to redraw from the document."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QCoreApplication, QEvent, QTimer, SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QSplitter, QWidget

from gui.document.action_set import ActionSet
from gui.document.document import Document
from gui.widgets import theme


@contextmanager
def laid_out_once(widget: QWidget) -> Iterator[None]:
    """For changes to its children. It is laid out once, with all that holds it, before the next frame.

    Each child that is shown would otherwise lay out everything above it again, at once.
    """
    holders = [widget]
    while not holders[-1].isWindow():
        above = holders[-1].parentWidget()
        if above is None or isinstance(above, QScrollArea | QSplitter):
            break
        holders.append(above)
    layouts = [layout for each in holders if (layout := each.layout()) is not None and layout.isEnabled()]
    for layout in layouts:
        layout.setEnabled(False)
    try:
        yield
    finally:
        for layout in layouts:
            layout.setEnabled(True)
        # Qt would tell one more level in each round of events, and paint between them: things would jump.
        for holder in holders:
            QCoreApplication.postEvent(holder, QEvent(QEvent.Type.LayoutRequest))
            holder.updateGeometry()


class Panel(QWidget):
    """A part of the window that is redrawn from the document, but only while it can be seen."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.document = document
        self._is_stale = True
        self._drawn_in = theme.current()

    def add_buttons(self, actions: ActionSet) -> None:
        """For a tab that shows some of the window's actions. The drawer calls it once."""

    def refresh_on(self, *signals: SignalInstance) -> None:
        for signal in signals:
            signal.connect(self.invalidate)

    def refresh(self) -> None:
        """Runs when first shown, after a signal given to `refresh_on`, and when the theme changes."""
        raise NotImplementedError

    def invalidate(self) -> None:
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self._drawn_in = theme.current()
            with laid_out_once(self):
                self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._is_stale:
            self.invalidate()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._drawn_in is not theme.current():
            self._drawn_in = theme.current()
            # Not at once: Qt is still walking the widgets that a refresh might delete.
            QTimer.singleShot(0, self, self.invalidate)

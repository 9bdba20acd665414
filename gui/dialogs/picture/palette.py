"""A row of the user's own colours, which is remembered, as a company's style would be."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QColorDialog, QHBoxLayout, QToolButton, QWidget

from gui.widgets import preferences, theme
from gui.widgets.controls import plain_tip, tool_button

_KEY = "export/palette"
_MOST_COLOURS = 6
_ENDS = ("and a low rate or mean", "and a high rate or mean")


class PaletteRow(QWidget):
    """A swatch for each colour, and buttons to add one and to go back to the usual ones."""

    changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        kept = str(preferences.store().value(_KEY, "")).split()
        self.colours = tuple(QColor(name).name() for name in kept if QColor.isValidColorName(name))
        self.swatches = [self._button(f"Colour {at + 1}", at) for at in range(_MOST_COLOURS)]
        self.add, self.clear = self._button("Add a colour", None), tool_button("Use the usual colours")
        for each, icon in ((self.add, "ph.plus"), (self.clear, "ph.x")):
            each.setIcon(theme.icon(icon))
            each.setToolTip(each.accessibleName())
        self.clear.clicked.connect(partial(self._keep, ()))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        for each in (*self.swatches, self.add, self.clear):
            row.addWidget(each)
        row.addStretch()
        self._show()

    def _button(self, name: str, place: int | None) -> QToolButton:
        made = tool_button(name)
        made.clicked.connect(lambda: self._ask(len(self.colours) if place is None else place))
        return made

    def _ask(self, place: int) -> None:
        before, own, after = self.colours[:place], self.colours[place : place + 1], self.colours[place + 1 :]
        chosen = QColorDialog.getColor(QColor(*own or ("#1a66b8",)), self, f"Colour {place + 1}")
        if chosen.isValid():
            self._keep((*before, chosen.name(), *after))

    def _keep(self, colours: tuple[str, ...]) -> None:
        self.colours = colours
        preferences.store().setValue(_KEY, " ".join(colours))
        self._show()
        self.changed.emit()

    def _show(self) -> None:
        for place, swatch in enumerate(self.swatches):
            swatch.setVisible(place < len(self.colours))
        for place, (swatch, colour) in enumerate(zip(self.swatches, self.colours, strict=False)):
            square = QPixmap(16, 16)
            square.fill(QColor(colour))
            swatch.setIcon(QIcon(square))
            swatch.setToolTip(
                plain_tip(" ".join([f"{colour}: class {place + 1}", *_ENDS[place : place + 1]]))
            )
        self.add.setVisible(len(self.colours) < _MOST_COLOURS)
        self.clear.setVisible(bool(self.colours))

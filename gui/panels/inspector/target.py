"""The inspector's plot of a numeric target in the selected node."""

from __future__ import annotations

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.analysis.colourings import lead_scale
from engine.analysis.node_plots import TargetSpread, target_spread
from engine.data.text import rounded_number
from engine.learning.model import Model
from gui.diagram.colours import scale_colour
from gui.diagram.plots.target import TargetPlot
from gui.document.document import Document
from gui.widgets import theme
from gui.widgets.controls import plain_tip

_JOB = "inspector target"
_KEY = (
    "Bars: the node's training rows. Grey line: all training rows, to its own scale. "
    "The box holds the middle half, and the dot is the mean."
)


class TargetView(QWidget):
    """A histogram and a box plot, on the axis of all rows."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._counted: tuple[object, int] | None = None
        self.spread: TargetSpread | None = None
        self.setAccessibleName("Distribution of the target")
        self.setFixedHeight(84)

    def show_node(self, model: Model, node: int) -> None:
        is_wanted = model.has_rows and not model.classes
        self.setVisible(is_wanted)
        self.update()
        if self._counted != (model.tree.estimates, node):
            self.forget()
            if is_wanted:
                self._counted = model.tree.estimates, node
                self._document.jobs.run(_JOB, "", lambda _: target_spread(model, node), self._show)

    def forget(self) -> None:
        self._document.jobs.drop(_JOB)
        self._counted = self.spread = None

    def _show(self, spread: TargetSpread) -> None:
        self.spread, words = spread, ""
        if spread.box is not None:
            _, first, median, third, _ = map(rounded_number, spread.box)
            words = f"Median {median}, quartiles {first} and {third}.\n"
        self.setAccessibleDescription(words)
        self.setToolTip(plain_tip(words + _KEY))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        model = self._document.model
        if self.spread is None or model is None or self._counted is None:
            return
        estimates, node = self._counted
        if estimates is not model.tree.estimates:
            return
        colours, mean = theme.current(), float(model.train.mean[node])
        colour = scale_colour(colours, lead_scale(model), mean).rgb()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            TargetPlot(self.spread, mean, colour, colours, QRectF(self.rect())).paint(painter)

"""Data cards on the screen: their plots are counted on a thread, and their cuts can be dragged."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtCore import QObject, QPointF, QRectF, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPainterStateGuard

from engine.analysis.node_plots import NodePlot, has_plot, node_plot
from engine.export.pictures import CardStyle
from engine.learning.model import Model
from engine.progress import Progress
from engine.tree.split import Split
from gui.diagram.canvas.viewport import Viewport
from gui.diagram.distribution import CutDrag
from gui.diagram.painting.camera import BRIEF_ZOOM
from gui.diagram.plots.split import SplitPlot
from gui.document.document import Document

_JOB = "card plots"
_MOST_KEPT = 2000
_REST_MILLISECONDS = 40
# A pointer this near a cut, in pixels, takes hold of it.
_NEAR = 8


class _Counted(NamedTuple):
    path: list[Split | None]
    plot: NodePlot


class CardPlots(QObject):
    """The plots of the cards in view. Counting waits until the view rests, so that it takes no frames."""

    arrived = Signal()

    def __init__(self, document: Document, view: Viewport) -> None:
        super().__init__(view)
        self._jobs, self._view = document.jobs, view
        self._source: object = None
        # By node, with the splits that led to it when it was counted.
        self._kept: dict[int, _Counted] = {}
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._count)

    def plot(self, model: Model, node: int) -> NodePlot | None:
        """After a cut above has moved, the old plot stands in until the new one is counted."""
        if self._source != (model.problem, model.lineage):
            self._source, self._kept = (model.problem, model.lineage), {}
            self._jobs.drop(_JOB)
        if node not in self._kept:
            return None
        plot = self._kept[node].plot
        return plot if plot.suits(model.tree.split(node)) else None

    def follow_view(self) -> None:
        if _shows_plots(self._view):
            self._rest.start()

    def _count(self) -> None:
        drawing = self._view.drawing
        # What a running job brings is painted, and that asks for the rest.
        if drawing is None or not _shows_plots(self._view) or self._jobs.is_running(_JOB):
            return
        model, scene = drawing.model, drawing.scene
        nodes = scene.drawn.nodes[scene.in_view(self._view.camera, QRectF(self._view.rect()))[0]].tolist()
        if len(self._kept) > _MOST_KEPT:
            self._kept = {node: self._kept[node] for node in nodes if node in self._kept}
        missing = [
            node
            for node in nodes
            if has_plot(model, node)
            and (self.plot(model, node) is None or self._kept[node].path != _path(model, node))
        ]

        def count(progress: Progress) -> dict[int, _Counted]:
            counted = {}
            for node in missing:
                progress.check()
                counted[node] = _Counted(_path(model, node), node_plot(model, node))
            return counted

        if missing:
            self._jobs.run(_JOB, "", count, self._keep)

    def _keep(self, counted: dict[int, _Counted]) -> None:
        self._kept |= counted
        self.arrived.emit()


def _path(model: Model, node: int) -> list[Split | None]:
    return [model.tree.split(above) for above in model.tree.shape.path(node)[:-1]]


def _shows_plots(view: Viewport) -> bool:
    is_data = view.drawing is not None and view.drawing.scene.metrics.style is CardStyle.DATA
    return is_data and view.camera.zoom >= BRIEF_ZOOM


class CardCut(CutDrag):
    """The cut on a data card that the pointer holds."""

    def __init__(self, document: Document, view: Viewport) -> None:
        super().__init__(view)
        self._document, self._view = document, view
        self._node = 0
        for signal in (self.moved, self.released, self.abandoned):
            signal.connect(view.update)
        for signal in (document.model_changed, document.selection_changed):
            signal.connect(lambda: self.finish(keep=False))

    def is_at(self, node: int | None, point: QPointF) -> bool:
        """Whether one that can be moved is at this point of the widget."""
        tree, found = self._document.tree, self._plot_of(node)
        if node is None or found is None or tree is None or self._document.preview is not None:
            return False
        (plot, centre), zoom = found, self._view.camera.zoom
        at = (point - centre) / zoom
        if (
            plot.split is None
            or tree.annotation(node).locked
            or not plot.rect.top() <= at.y() <= plot.rect.bottom()
        ):
            return False
        return any(abs(plot.x_of(cut) - at.x()) * zoom <= _NEAR for cut in plot.split.cuts)

    def take(self, node: int, point: QPointF) -> None:
        self._document.select(node)
        if found := self._plot_of(node):
            plot, centre = found
            self._node = node
            self.reset(plot.shown, plot.split)
            self.grab(plot, (point - centre).x() / self._view.camera.zoom)
            self._view.update()

    def follow(self, point: QPointF) -> None:
        if found := self._plot_of(self._node):
            plot, centre = found
            self.move_to(plot.value_at((point - centre).x() / self._view.camera.zoom))

    def paint(self, painter: QPainter) -> None:
        """Over the card, which on a large table catches up only when the pointer rests."""
        if self.is_moving and (found := self._plot_of(self._node)):
            (plot, centre), zoom = found, self._view.camera.zoom
            with QPainterStateGuard(painter):
                painter.translate(centre)
                painter.scale(zoom, zoom)
                plot.paint_cut(painter, self.cuts[self.active], QColor(plot.theme.accent))

    def _plot_of(self, node: int | None) -> tuple[SplitPlot, QPointF] | None:
        """With the centre of its card in the widget."""
        drawing, camera = self._view.drawing, self._view.camera
        if drawing is None or not _shows_plots(self._view):
            return None
        place = drawing.scene.drawn.place_of(node)
        if place is None or not isinstance(plot := drawing.card(place).plot, SplitPlot):
            return None
        return plot, camera.to_screen(drawing.scene.centre(place))

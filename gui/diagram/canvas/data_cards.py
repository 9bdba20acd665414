"""Data cards on the screen: their plots are counted on a thread, and their cuts can be dragged."""

from __future__ import annotations

from collections.abc import Hashable

from PySide6.QtCore import QObject, QPointF, QRectF, QTimer, Signal
from PySide6.QtGui import QColor, QPainter

from engine.analysis.node_plots import ColumnSpread, NodePlot, has_plot, node_plot
from engine.export.pictures import CardStyle
from engine.learning.model import Model
from engine.progress import Progress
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


class CardPlots(QObject):
    """The plots of the cards in view. Counting waits until the view rests, so that it takes no frames."""

    arrived = Signal()

    def __init__(self, document: Document, view: Viewport) -> None:
        super().__init__(view)
        self._jobs, self._view = document.jobs, view
        self._source: object = None
        self._kept: dict[Hashable, NodePlot] = {}
        # By node and column. It stands in while a moved cut has changed the rows below it.
        self._shown: dict[tuple[int, int | None], NodePlot] = {}
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._count)

    def plot(self, model: Model, node: int) -> NodePlot | None:
        split, known = model.tree.split(node), self._known(model, node)
        place = node, split.column if split else None
        if known is not None:
            self._shown[place] = known
        return self._shown.get(place)

    def follow_view(self) -> None:
        if self._view.drawing is not None and self._view.drawing.scene.metrics.style is CardStyle.DATA:
            self._rest.start()

    def _known(self, model: Model, node: int) -> NodePlot | None:
        if self._source != (model.problem, model.lineage):
            self._source, self._kept, self._shown = (model.problem, model.lineage), {}, {}
            self._jobs.drop(_JOB)
        kept, split = self._kept.get(_key(model, node)), model.tree.split(node)
        if isinstance(kept, ColumnSpread) and split and split.cuts:
            edges = kept.column.edges
            return kept if edges[0] <= split.cuts[0] and split.cuts[-1] <= edges[-1] else None
        return kept

    def _count(self) -> None:
        drawing, camera = self._view.drawing, self._view.camera
        if drawing is None or drawing.scene.metrics.style is not CardStyle.DATA or camera.zoom < BRIEF_ZOOM:
            return
        if self._jobs.is_running(_JOB):
            self._rest.start()
            return
        if len(self._kept) > _MOST_KEPT:
            self._source = None
        model, scene = drawing.model, drawing.scene
        nodes = scene.drawn.nodes[scene.in_view(camera, QRectF(self._view.rect()))[0]].tolist()
        missing = [node for node in nodes if has_plot(model, node) and self._known(model, node) is None]

        def count(progress: Progress) -> dict[Hashable, NodePlot]:
            plots = {}
            for node in missing:
                progress.check()
                plots[_key(model, node)] = node_plot(model, node)
            return plots

        if missing:
            self._jobs.run(_JOB, "", count, self._keep)

    def _keep(self, plots: dict[Hashable, NodePlot]) -> None:
        self._kept |= plots
        self.arrived.emit()


def _key(model: Model, node: int) -> Hashable:
    """All that decides a node's plot. Its own cuts do not, so its axis stays while one is dragged."""
    tree, split = model.tree, model.tree.split(node)
    return node, tuple(map(tree.split, tree.shape.path(node)[:-1])), split.column if split else None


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
            painter.save()
            painter.translate(centre)
            painter.scale(zoom, zoom)
            plot.paint_cut(painter, self.cuts[self.active], QColor(plot.theme.accent))
            painter.restore()

    def _plot_of(self, node: int | None) -> tuple[SplitPlot, QPointF] | None:
        """With the centre of its card in the widget."""
        drawing, camera = self._view.drawing, self._view.camera
        if drawing is None or drawing.scene.metrics.style is not CardStyle.DATA or camera.zoom < BRIEF_ZOOM:
            return None
        place = drawing.scene.drawn.place_of(node)
        if place is None or not isinstance(plot := drawing.card(place).plot, SplitPlot):
            return None
        return plot, camera.to_screen(drawing.scene.centre(place))

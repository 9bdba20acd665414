"""The document's tree on the screen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, QSizeF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from engine.errors import InputError, error_in_window
from engine.export.pictures import CardPart, CardStyle, Layout
from engine.learning.model import Model
from gui.diagram.canvas.breadcrumb import Breadcrumb
from gui.diagram.canvas.data_cards import CardCut, CardPlots
from gui.diagram.canvas.framing import fitting_zoom
from gui.diagram.canvas.selection import paint_knob, paint_ring, paint_rings
from gui.diagram.canvas.staging import drawing_of, staged
from gui.diagram.canvas.tips import node_tip
from gui.diagram.canvas.viewport import Viewport
from gui.diagram.canvas.walking import node_towards
from gui.diagram.cards.sizes import metrics_of
from gui.diagram.layouts.drawn import drawn_part, fold_mask
from gui.diagram.layouts.layout import check_size
from gui.diagram.painting.camera import BRIEF_ZOOM
from gui.diagram.painting.scene import Scene
from gui.diagram.painting.scenes import scene_of
from gui.document.document import Document
from gui.widgets import theme
from gui.widgets.controls import plain_tip

_ARROWS: dict[int, QPointF] = {
    Qt.Key.Key_Left: QPointF(80, 0),
    Qt.Key.Key_Right: QPointF(-80, 0),
    Qt.Key.Key_Up: QPointF(0, 80),
    Qt.Key.Key_Down: QPointF(0, -80),
}
_LAYOUT_JOB = "layout"
_LEAST_OPENING_ZOOM = 0.7
_MOST_CARDS_AT_LEISURE = 200
# A pointer this near a card, in pixels, is on it.
_NEAR = 3


class Canvas(Viewport):
    """A viewport that follows the document, and selects and folds its nodes."""

    # In global coordinates. The node has been selected.
    context_menu_requested = Signal(QPoint)

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.document = document
        self.cut = CardCut(document, self)
        self._plots = CardPlots(document, self)
        self._plots.arrived.connect(self._recolour)
        self.breadcrumb = Breadcrumb(document, self)
        self._model: Model | None = None
        self._pointer: QPointF | None = None
        self._hovered: int | None = None
        self._grabbed: QPointF | None = None
        self._is_dragging = False
        self._after_layout: list[Callable[[], None]] = []
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Tree diagram")
        for signal in (document.model_changed, document.view_changed, document.preview_changed):
            signal.connect(self._restage)
        document.highlight_changed.connect(self._recolour)
        document.selection_changed.connect(lambda: self.once_laid_out(self._follow_selection))
        self._restage()

    def set_layout(self, layout: Layout) -> None:
        document = self.document
        if document.tree is not None and layout.most_nodes is not None:
            folded = fold_mask(document.folds_for(layout), len(document.tree.shape))
            check_size(layout, len(drawn_part(document.tree, folded, document.focus)))
        document.draw_as(replace(document.view, layout=layout))

    def toggle_aligned_leaves(self) -> None:
        view = self.document.view
        self.document.draw_as(replace(view, aligns_leaves=not view.aligns_leaves))
        self.fit()

    def set_card_style(self, style: CardStyle) -> None:
        self.document.draw_as(replace(self.document.view, cards=style))

    def toggle_class_counts(self) -> None:
        view = self.document.view
        self.document.draw_as(replace(view, class_counts=not view.class_counts))

    def once_laid_out(self, step: Callable[[], None]) -> None:
        """At once, unless a slow layout is under way and the cards on the screen are still the old ones."""
        if self.document.jobs.is_running(_LAYOUT_JOB):
            self._after_layout.append(step)
        else:
            step()

    def node_at(self, point: QPointF) -> int | None:
        """The node whose card or fold handle is at a point of the widget."""
        if self.drawing is None:
            return None
        scene = self.drawing.scene
        place = scene.nearest(self.camera, point)
        card = scene.card_rect(place, self.camera).adjusted(-_NEAR, -_NEAR, _NEAR, _NEAR)
        is_hit = card.contains(point) or scene.fold_handle(place, self.camera).contains(point)
        return int(scene.drawn.nodes[place]) if is_hit else None

    def centre_of(self, node: int | None) -> QPointF | None:
        """Where a node's card is in the widget, if it is drawn."""
        place = self._place_of(node)
        if self.drawing is None or place is None:
            return None
        return self.camera.to_screen(self.drawing.scene.centre(place))

    def zoom_about_selection(self, zoom: float) -> None:
        centre = self.centre_of(self.document.selected)
        self.zoom_to(zoom, centre if centre is not None and self.stage.contains(centre) else None)

    def _place_of(self, node: int | None) -> int | None:
        return self.drawing.scene.drawn.place_of(node) if self.drawing else None

    def _restage(self) -> None:
        self.breadcrumb.refresh()
        self.document.jobs.drop(_LAYOUT_JOB)
        if self.document.model is None:
            self._model = None
            self.show_drawing(None, 0)
            self._describe_selection()
            return

        model, drawn = staged(self.document)
        view = self.document.view
        try:
            check_size(view.layout, len(drawn))
        except InputError as error:
            self.document.message.emit(error_in_window(error))
            self.document.draw_as(replace(view, layout=Layout.DOWN))
            return
        tree, layout = model.tree, view.layout
        is_possible = layout.has_cards and (model.has_rows or view.cards is not CardStyle.DATA)
        style = view.cards if is_possible else CardStyle.RATE
        metrics = metrics_of(model, style.parts | view.further_parts | {CardPart.REASON}, style)
        aligns = view.aligns_leaves and layout.is_tidy
        lay_out = partial(scene_of, model, drawn, layout, metrics, self._room(), aligns)
        old = self.drawing.scene if self.drawing else None
        is_alike = old and (old.layout, old.metrics, old.aligns_leaves) == (layout, metrics, aligns)
        if old and is_alike and layout.has_cards and old.drawn.has_nodes_of(drawn):
            self._show(model, replace(old, tree=tree, drawn=drawn))
        elif layout.most_nodes is None:
            self._show(model, lay_out())
        else:
            self.document.jobs.run(
                _LAYOUT_JOB,
                "Laying out the tree",
                lambda _: lay_out(),
                lambda scene: self._show(model, scene),
            )

    def _room(self) -> QSizeF:
        """For the outline and the icicle. It leaves a line for the legend, which may not be there yet."""
        heading = 0 if self.breadcrumb.isHidden() else self.breadcrumb.geometry().bottom()
        return QSizeF(self.width() - 24, self.height() - heading - 40)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not self.document.view.layout.has_cards:
            self._restage()

    def _show(self, model: Model, scene: Scene) -> None:
        top = self.stage.top()
        self._change_scene(model, scene)
        self._clear_legend(top)
        self._describe_selection()
        while self._after_layout:
            self._after_layout.pop(0)()

    def _change_scene(self, model: Model, scene: Scene) -> None:
        """The node under the pointer stays in place. Without one, a fitted view stays fitted."""
        old = self.drawing.scene if self.drawing else None
        is_related = self._model is not None and self._model.lineage is model.lineage
        self._model = model
        if old is None or not is_related or old.drawn.nodes[0] != scene.drawn.nodes[0]:
            self._hovered = None
            self._colour(scene)
            self.fit(_opening_zoom(scene))
            return
        is_sliding = self.document.preview is not None and self.document.preview.follow
        pointed = None if self._pointer is None or is_sliding else self.node_at(self._pointer)
        anchor = self._anchor(old, scene, pointed)
        was_at, zoom = self.centre_of(anchor), self.camera.zoom
        was_fitted = self.is_fitted and zoom <= fitting_zoom(old, self.stage)
        self._colour(scene)
        if is_sliding or len(scene.drawn) > _MOST_CARDS_AT_LEISURE:
            self.hurry()
        if scene.centres is old.centres or was_at is None:
            return
        if not scene.layout.has_cards and scene.layout is old.layout:
            self._keep_page(scene, anchor, was_at, pointed is not None)
            return
        self.place(scene.centre(int(scene.drawn.places[anchor])), was_at)
        if scene.layout != old.layout and not (scene.layout.has_cards and old.layout.has_cards):
            pointed = None
        if pointed is None and (
            scene.layout != old.layout or (was_fitted and scene.metrics.style != old.metrics.style)
        ):
            self.fit(0.0 if scene.layout.has_cards else _opening_zoom(scene))
        elif pointed is None and was_fitted:
            fitting = fitting_zoom(scene, self.stage)
            if zoom <= fitting < zoom * 1.6:
                # A tree that has shrunk a little keeps its size, so the eye keeps its place.
                self.fit_by_scrolling()
            elif is_sliding or zoom < BRIEF_ZOOM or fitting >= BRIEF_ZOOM:
                self.fit()

    def _keep_page(self, scene: Scene, anchor: int, was_at: QPointF, is_pointed: bool) -> None:
        """An icicle's boxes keep their heights. In an outline, the anchor's row stays where it is."""
        if self.is_fitted and (scene.layout is Layout.ICICLE or not is_pointed):
            self.fit(self._least_zoom)
        elif scene.layout is Layout.ICICLE:
            self.place(QPointF(), self.camera.to_screen(QPointF()))
        else:
            row = scene.centre(int(scene.drawn.places[anchor])).y()
            self.place(QPointF(0, row), QPointF(self.camera.x, was_at.y()))

    def _clear_legend(self, former_top: float) -> None:
        """A legend that has gained a line must not come down over the top card."""
        if self.drawing is None or self.stage.top() == former_top:
            return
        card = self.drawing.scene.card_rect(0, self.camera)
        if self.is_fitted:
            self.fit(self._least_zoom)
        elif former_top <= card.top() < self.stage.top():
            self.pan(QPointF(0, self.stage.top() - card.top()))

    def _anchor(self, old: Scene, scene: Scene, pointed: int | None) -> int:
        """A node of both scenes: the one pointed at, selected or in the middle, or the nearest above it."""
        selected_at = self.centre_of(self.document.selected)
        is_in_view = selected_at is not None and self.stage.contains(selected_at)
        place = old.drawn.place_of(self.document.selected if pointed is None and is_in_view else pointed)
        if place is None:
            place = old.nearest(self.camera, self.stage.center())
        while scene.drawn.place_of(int(old.drawn.nodes[place])) is None:
            place = int(old.drawn.parent[place])
        return int(old.drawn.nodes[place])

    def _colour(self, scene: Scene) -> None:

        assert self._model is not None
        heading = 0 if self.breadcrumb.isHidden() else self.breadcrumb.geometry().bottom()
        self.show_drawing(drawing_of(self.document, self._model, scene, self._plots.plot), heading)

    def _recolour(self) -> None:
        if self.drawing is not None:
            stage = self.stage
            self._colour(self.drawing.scene)
            if self.is_fitted and self.stage != stage:
                self.fit(self._least_zoom)

    def _follow_selection(self) -> None:
        self._describe_selection()
        place = self._place_of(self.document.selected)
        if place is not None and self.document.selected != self._hovered:
            self.reveal(place, zoom_in=place > 0)
        self.update()

    def _describe_selection(self) -> None:
        place = self._place_of(self.document.selected)
        if self.drawing is None or place is None:
            self.setAccessibleDescription("")
        elif self.document.preview is None:
            self.setAccessibleDescription(node_tip(self.drawing, place))

    def paint_overlay(self, painter: QPainter) -> None:
        assert self.drawing is not None
        paint_rings(painter, self.drawing, self.document.selection, self.camera)
        hovered = self._place_of(self._hovered)
        if hovered is not None:
            paint_ring(painter, self.drawing, hovered, self.camera, 0.35)
            paint_knob(painter, self.drawing, hovered, self.camera)
        self.cut.paint(painter)
        self._plots.follow_view()

    def _hover(self, point: QPointF | None) -> None:
        self._pointer = point
        hovered = None if point is None else self.node_at(point)
        self.setCursor(Qt.CursorShape.ArrowCursor if hovered is None else Qt.CursorShape.PointingHandCursor)
        if point is not None and self.cut.is_at(hovered, point):
            self.setCursor(Qt.CursorShape.SizeHorCursor)
        if hovered != self._hovered:
            self._hovered = hovered
            self.update()

    def _is_on_handle(self, point: QPointF) -> bool:
        place = self._place_of(self._hovered)
        if self.drawing is None or place is None:
            return False
        return self.drawing.scene.fold_handle(place, self.camera).contains(point)

    def _select(self, node: int | None) -> None:
        """A preview may draw nodes that the document's tree lacks."""
        if node is not None and self.document.tree is not None and node in self.document.tree:
            self.document.select(node)

    def _toggle_selection(self, node: int | None) -> None:
        """Only leaves are selected together."""
        tree = self.document.tree
        if node is None or tree is None or node not in tree or not tree.is_leaf[node]:
            self._select(node)
            return
        others = [each for each in self.document.selection if each != node and tree.is_leaf[each]]
        self.document.select_many(others if node in self.document.selection and others else [*others, node])

    def _toggle_fold(self, node: int | None) -> None:
        tree = self.document.tree
        if node is not None and tree is not None and node in tree and not tree.is_leaf[node]:
            self.document.select(node)
            self.document.set_view(self.document.folded ^ {node})

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._hover(event.position())
        node, is_left = self._hovered, event.button() == Qt.MouseButton.LeftButton
        if is_left and node is not None and self.cut.is_at(node, event.position()):
            self.cut.take(node, event.position())
        elif event.button() != Qt.MouseButton.RightButton:
            self._grabbed, self._is_dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.cut.is_moving:
            self.cut.follow(event.position())
            return
        if self._grabbed is None:
            self._hover(event.position())
            return
        moved = event.position() - self._grabbed
        if self._is_dragging or moved.manhattanLength() >= QApplication.startDragDistance():
            self._grabbed, self._is_dragging = event.position(), True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.pan(moved)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.cut.finish(keep=event.button() == Qt.MouseButton.LeftButton)
        is_click = self._grabbed is not None and not self._is_dragging
        self._grabbed = None
        self._hover(event.position())
        if not is_click or event.button() != Qt.MouseButton.LeftButton:
            return
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._toggle_selection(self._hovered)
        else:
            (self._toggle_fold if self._is_on_handle(event.position()) else self._select)(self._hovered)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._hover(event.position())
        if event.button() != Qt.MouseButton.LeftButton or self._is_on_handle(event.position()):
            return
        place = self._place_of(self._hovered)
        if place is None:
            self.fit()
        elif self.drawing and not self.drawing.scene.is_legible(place, self.camera):
            self.reveal(place, zoom_in=True)
        else:
            self._toggle_fold(self._hovered)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self._hover(QPointF(event.pos()))
            if self._hovered not in self.document.selection:
                self._select(self._hovered)
            elif self._hovered is not None:
                others = [node for node in self.document.selection if node != self._hovered]
                self.document.select_many([*others, self._hovered])
            at = None if self._hovered is None else self._pointer
        else:
            at = self.centre_of(self.document.selected)
        if at is not None:
            self.context_menu_requested.emit(self.mapToGlobal(at.toPoint()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.cut.is_moving:
            if event.key() == Qt.Key.Key_Escape:
                self.cut.finish(keep=False)
            return
        if self.drawing is None or event.key() not in (*_ARROWS, Qt.Key.Key_Home):
            super().keyPressEvent(event)
            return

        self._hover(None)
        scene, place = self.drawing.scene, self._place_of(self.document.selected)
        if event.key() in _ARROWS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.pan(_ARROWS[event.key()])
        elif event.key() == Qt.Key.Key_Home or place is None:
            self._select(int(scene.drawn.nodes[0]))
            self.reveal(0)
        else:
            self._select(node_towards(scene, place, event.key()))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent) and self.drawing is not None:
            place = self._place_of(self.node_at(QPointF(event.pos())))
            if place is None:
                QToolTip.hideText()
            else:
                card = self.drawing.scene.card_rect(place, self.camera).adjusted(-9, -9, 9, 22).toRect()
                QToolTip.showText(event.globalPos(), plain_tip(node_tip(self.drawing, place)), self, card)
            return True
        if event.type() == QEvent.Type.ShortcutOverride and self.cut.is_moving:
            event.accept()
        return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        if (
            event.type() == QEvent.Type.PaletteChange
            and self.drawing
            and self.drawing.theme != theme.current()
        ):
            self._recolour()
        super().changeEvent(event)


def _opening_zoom(scene: Scene) -> float:
    """An outline is scrolled as a page is, and no fold can make one split of many branches narrower."""
    if scene.layout.has_cards:
        return _LEAST_OPENING_ZOOM if scene.levels == 2 and len(scene.drawn) > 6 else 0.0
    return scene.reading_zoom(0) if scene.layout is Layout.OUTLINE else 0.0

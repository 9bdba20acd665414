from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QHelpEvent, QTextDocument, QWheelEvent
from PySide6.QtWidgets import QApplication, QPushButton, QToolTip

from engine.export.pictures import Layout
from engine.project.operations.base import set_model
from engine.project.operations.colouring import choose_colouring
from engine.project.project import Project
from engine.settings import Algorithm
from engine.tree.scale import NodeScale
from engine.tree.tree import Stop
from gui.diagram.canvas.canvas import Canvas
from gui.diagram.painting.camera import BRIEF_ZOOM
from gui.diagram.painting.drawing import State
from gui.diagram.text import Face
from gui.document.document import Document, Preview
from gui.widgets import theme
from tests.support import grown, random_table, table_of

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture(scope="module")
def model():
    return grown(random_table(0, rows=600))


@pytest.fixture
def canvas(qtbot, model):
    made = Canvas(Document())
    qtbot.addWidget(made)
    made.resize(800, 520)
    made.show()
    show(made, model)
    yield made
    made.document.jobs.shut_down()


def colour_by(canvas, colouring):
    canvas.document.own_colourings["own"] = colouring
    canvas.document.perform(choose_colouring("own", "a test's figure"))


def show(canvas, model):
    canvas.document.open(Project(None, model.settings, model))


def drawn(canvas):
    return canvas.drawing.scene.drawn.nodes.tolist()


def in_state(canvas, state):
    return set(canvas.drawing.scene.drawn.nodes[canvas.drawing.states == state].tolist())


def first_folded(canvas):
    return next(node for node in drawn(canvas) if node in canvas.document.folded)


def handle_of(canvas, node):
    scene = canvas.drawing.scene
    return scene.fold_handle(scene.drawn.place_of(node), canvas.camera).center().toPoint()


def is_near(one, other):
    return (one - other).manhattanLength() < 0.01


def wheel(canvas, at, turn):
    none, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(at, at, QPoint(), QPoint(0, turn), Qt.MouseButton.NoButton, none, phase, False)
    QApplication.sendEvent(canvas, event)


def pruned(model, node):
    return model.with_tree(model.tree.with_stop([node], Stop.PRUNED_BY_HAND))


def test_a_new_tree_is_all_in_view_and_large_enough_to_read(canvas):
    assert canvas.camera.zoom > 0.8
    assert all(canvas.stage.contains(canvas.centre_of(node)) for node in drawn(canvas))
    assert canvas.minimap.isHidden()


def test_a_split_of_many_branches_opens_large_enough_to_read(canvas):
    show(canvas, grown(table_of(x=list("abcdefghijklmnop"), y=[0, 1] * 8), algorithm=Algorithm.ID3))
    assert len(drawn(canvas)) == 17 and canvas.camera.zoom >= 0.7
    assert canvas.stage.contains(canvas.centre_of(0)) and canvas.minimap.isVisible()


def test_a_click_selects_and_a_drag_pans(canvas, qtbot):
    at = canvas.centre_of(2).toPoint()
    qtbot.mouseClick(canvas, LEFT, pos=at)
    assert canvas.document.selected == 2
    start = canvas.centre_of(1)
    qtbot.mousePress(canvas, LEFT, pos=start.toPoint())
    qtbot.mouseMove(canvas, start.toPoint() + QPoint(70, 40))
    qtbot.mouseRelease(canvas, LEFT, pos=start.toPoint() + QPoint(70, 40))
    assert is_near(canvas.centre_of(1), start + QPointF(70, 40))
    assert canvas.document.selected == 2


def test_the_wheel_zooms_at_the_pointer_from_the_whole_tree_to_one_card(canvas):
    canvas.document.set_view(frozenset())
    canvas.fit()
    node = drawn(canvas)[100]
    at = canvas.centre_of(node)
    assert canvas.camera.zoom < BRIEF_ZOOM
    for _ in range(25):
        wheel(canvas, at, 120)
        canvas.repaint()
        assert is_near(canvas.centre_of(node), at)
    assert canvas.camera.zoom == 3


def test_the_node_under_the_pointer_stays_when_it_unfolds_and_folds(canvas, qtbot, model):
    node, before = first_folded(canvas), drawn(canvas)
    at = canvas.centre_of(node)
    qtbot.mouseClick(canvas, LEFT, pos=handle_of(canvas, node))
    assert set(drawn(canvas)) == {*before, *model.tree.children(node)}
    assert is_near(canvas.centre_of(node), at)
    qtbot.mouseDClick(canvas, LEFT, pos=at.toPoint())
    assert drawn(canvas) == before and is_near(canvas.centre_of(node), at)
    assert canvas.document.model is model and canvas.document.undo_stack.count() == 0


@pytest.mark.parametrize("layout", [layout for layout in Layout if layout.has_cards][1:])
def test_the_node_under_the_pointer_stays_when_the_layout_changes(canvas, qtbot, layout):
    node = drawn(canvas)[-1]
    at = canvas.centre_of(node)
    qtbot.mouseClick(canvas, LEFT, pos=at.toPoint())
    canvas.set_layout(layout)
    canvas.document.jobs.finish()
    assert canvas.drawing.scene.layout is layout
    assert is_near(canvas.centre_of(node), at)


def test_arrow_keys_walk_the_tree_and_unfold_the_way(canvas, qtbot, model):
    tree, document = model.tree, canvas.document
    qtbot.keyClick(canvas, Key.Key_Down)
    assert document.selected == max((1, 2), key=lambda node: tree.train.rows[node])
    for key, node in ((Key.Key_Left, 1), (Key.Key_Left, 1), (Key.Key_Right, 2), (Key.Key_Up, 0)):
        qtbot.keyClick(canvas, key)
        assert document.selected == node
    for _ in range(60):
        qtbot.keyClick(canvas, Key.Key_Down)
        assert canvas.stage.contains(canvas.centre_of(document.selected))
    assert tree.is_leaf[document.selected] and "A leaf" in canvas.accessibleDescription()
    qtbot.keyClick(canvas, Key.Key_Home)
    assert document.selected == 0 and canvas.stage.contains(canvas.centre_of(0))


def test_a_screen_reader_is_told_of_the_selected_node_as_it_is_now(canvas, model):
    canvas.document.perform(set_model("Prune", pruned(model, 0)))
    assert "A leaf: pruned by hand" in canvas.accessibleDescription()
    show(canvas, grown(table_of(x=[1, 2], y=["a", "b"])))
    assert "2 training rows" in canvas.accessibleDescription()
    canvas.document.open(None)
    assert canvas.accessibleDescription() == ""


def test_a_node_selected_elsewhere_comes_into_view_large_enough_to_read(canvas, model):
    canvas.document.set_view(frozenset())
    canvas.fit()
    node = int(model.tree.leaves[-1])
    canvas.document.select(node)
    assert canvas.stage.contains(canvas.centre_of(node)) and canvas.camera.zoom >= 0.8


def test_the_minimap_moves_the_view(canvas, qtbot):
    canvas.document.set_view(frozenset())
    canvas.zoom_to(1.0)
    minimap, seen = canvas.minimap, []
    assert minimap.isVisible()
    minimap.repaint()
    for x in (10, minimap.width() - 10):
        qtbot.mouseClick(minimap, LEFT, pos=QPoint(x, minimap.height() // 2))
        seen.append(canvas.camera.to_world(canvas.stage.center()).x())
    assert seen[1] - seen[0] > 0.8 * canvas.drawing.scene.extent.width()


def test_focus_draws_a_subtree_and_the_breadcrumb_leads_back(canvas, qtbot, model):
    canvas.document.set_view(frozenset(), 3)
    assert drawn(canvas) == model.tree.shape.reached(model.tree.is_leaf, 3).tolist()
    buttons = [button for button in canvas.breadcrumb.findChildren(QPushButton) if button.isVisible()]
    assert len(buttons) == 2
    qtbot.mouseClick(buttons[0], LEFT)
    assert drawn(canvas)[0] == 0 and canvas.breadcrumb.isHidden()


def test_a_preview_makes_ghosts_and_moves_nothing(canvas, model):
    before, at = drawn(canvas), canvas.centre_of(2)
    canvas.document.set_preview(Preview("Prune", pruned(model, 1)))
    assert in_state(canvas, State.GHOST) == {node for node in before if 1 in model.tree.shape.path(node)[:-1]}
    assert drawn(canvas) == before and is_near(canvas.centre_of(2), at)
    canvas.document.set_preview(Preview("Prune", pruned(model, first_folded(canvas))))
    assert canvas.drawing.doomed_folds == {first_folded(canvas)}
    canvas.document.set_preview(None)
    assert in_state(canvas, State.PLAIN) == set(before)


def test_a_preview_shows_what_it_would_add_and_one_that_follows_replaces_the_tree(canvas, model):
    canvas.document.perform(set_model("Prune", pruned(model, 1)))
    canvas.document.set_preview(Preview("Restore", model))
    added = in_state(canvas, State.ADDED)
    assert set(model.tree.children(1)) <= added and len(added) <= 6
    canvas.document.set_preview(Preview("Size", pruned(model, 0), follow=True))
    assert drawn(canvas) == [0]
    canvas.document.set_preview(Preview("Other", replace(model, lineage=object()), follow=True))
    assert drawn(canvas) == model.tree.nodes.tolist()


def test_a_fitted_tree_stays_in_view_and_keeps_its_size_through_an_edit(canvas, model):
    zoom = canvas.camera.zoom
    for edited in (pruned(model, 1), model):
        canvas.document.perform(set_model("Edit", edited))
        assert canvas.camera.zoom == pytest.approx(zoom) and canvas.is_fitted
        scene, view = canvas.drawing.scene, canvas.stage
        assert all(view.contains(scene.card_rect(place, canvas.camera)) for place in range(len(scene.drawn)))


def test_a_fold_is_lit_for_the_nodes_under_it(canvas, model):
    folded = first_folded(canvas)
    canvas.document.light(np.array([0, model.tree.children(folded)[0]]))
    assert in_state(canvas, State.LIT) == {0, folded}
    assert len(in_state(canvas, State.DIMMED)) == len(drawn(canvas)) - 2


def test_cards_follow_the_colouring(canvas, model):
    values = np.where(np.arange(len(model.tree.shape)) == 0, 0.25, np.nan)
    colour_by(canvas, lambda _: NodeScale("Gap", values, 0, 1, is_share=True))
    assert [canvas.drawing.card(place).scale_value for place in (0, 1)] == ["25%", "–"]
    assert canvas.drawing.card(0).colour != canvas.drawing.card(1).colour


def test_blocks_that_are_large_enough_give_their_figures_whole(canvas, model, monkeypatch):
    def said_at(zoom):
        canvas.place(canvas.drawing.scene.centre(0), QPointF(400, 100), zoom)
        canvas.rest()
        said.clear()
        canvas.grab()
        return set(said)

    said, draw = [], Face.draw
    monkeypatch.setattr(
        Face, "draw", lambda face, painter, text, *rest: said.append(text) or draw(face, painter, text, *rest)
    )
    values = np.full(len(model.tree.shape), 0.77)
    values[0], values[model.tree.children(0)[0]] = 0.37, 123456789.0
    colour_by(canvas, lambda _: NodeScale("Gap", values, 0, 1, is_share=True))
    canvas.document.set_view(frozenset())
    figures = {"37%", "77%"}
    near, far = said_at(0.22), said_at(0.1)
    assert near - far == figures
    assert not far & figures


def test_far_out_a_leaf_is_a_block_of_its_class(canvas, model):
    canvas.document.perform(choose_colouring("prediction", "predicted class"))
    canvas.document.set_view(frozenset())
    canvas.zoom_to(0.2)
    image, leaves = canvas.grab().toImage(), 0
    for node in model.tree.leaves.tolist():
        # Above its figure.
        at = (canvas.centre_of(node) - QPointF(0, 7)).toPoint()
        if canvas.stage.contains(at) and not canvas.minimap.geometry().contains(at):
            assert image.pixel(at) == theme.current().class_colour(int(model.tree.prediction[node])).rgb()
            leaves += 1
    assert leaves > 5 and image.pixelColor(799, 0) == QColor(theme.current().canvas)


def test_a_hurried_frame_is_sharpened_at_rest(canvas, qtbot, monkeypatch):
    sharp = canvas.grab().toImage()
    monkeypatch.setattr("gui.diagram.painting.sprites._SECONDS_IN_A_HURRY", -1)
    canvas.zoom_to(2.0)
    canvas.rest()
    canvas.repaint()
    canvas.hurry()
    canvas.fit()
    assert canvas.grab().toImage() != sharp and canvas.sprites.is_rough
    qtbot.waitUntil(lambda: not canvas.sprites.is_rough)
    assert canvas.grab().toImage() == sharp


def test_a_tooltip_shows_markup_as_text(canvas):
    show(canvas, grown(table_of(**{'pipe 2" & up\\': ["<b>x", "O'Neil"], "y": ["<18", "R&D"]})))
    at = canvas.centre_of(1).toPoint()
    QApplication.sendEvent(canvas, QHelpEvent(QEvent.Type.ToolTip, at, canvas.mapToGlobal(at)))
    page = QTextDocument()
    page.setHtml(QToolTip.text())
    QToolTip.hideText()
    assert 'pipe 2" & up\\ is <b>x' in page.toPlainText() and "Predicts <18" in page.toPlainText()


def test_a_right_click_selects_before_it_asks_for_the_menu(canvas):
    asked, at = [], canvas.centre_of(2).toPoint()
    canvas.context_menu_requested.connect(lambda where: asked.append((where, canvas.document.selected)))
    QApplication.sendEvent(
        canvas, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, canvas.mapToGlobal(at))
    )
    assert asked == [(canvas.mapToGlobal(at), 2)]


def test_ctrl_click_gathers_leaves_and_a_right_click_keeps_them(canvas, qtbot):
    show(canvas, grown(table_of(x=range(6), y=list("aabbcc"))))
    first, second, third = canvas.document.tree.leaves.tolist()

    def click(node, keys=Qt.KeyboardModifier.ControlModifier):
        qtbot.mouseClick(canvas, LEFT, keys, canvas.centre_of(node).toPoint())
        return canvas.document.selection

    assert [click(first), click(third), click(second)] == [(first,), (first, third), (first, third, second)]
    assert click(third) == (first, second)
    at = canvas.centre_of(first).toPoint()
    QApplication.sendEvent(
        canvas, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, canvas.mapToGlobal(at))
    )
    assert canvas.document.selection == (second, first)
    assert click(third, Qt.KeyboardModifier.NoModifier) == (third,)


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1], "y": ["a"]},
        {"x": [1, 2, 3], "y": [1e99, -1e99, 5.0]},
        {"x": np.arange(300), "y": [f"class {number}" for number in range(300)]},
        {"x": np.arange(3000), "y": np.arange(3000) % 2},
    ],
)
def test_odd_trees_are_painted_at_every_zoom(canvas, columns):
    show(canvas, grown(table_of(**columns)))
    canvas.document.set_view(frozenset())
    for layout in (Layout.DOWN, Layout.RIGHT, Layout.RADIAL):
        canvas.set_layout(layout)
        for zoom in (0.01, 0.3, 3):
            canvas.place(canvas.drawing.scene.centre(0), QPointF(400, 400), zoom)
            assert canvas.grab().toImage().pixelColor(400, 400) != QColor(theme.current().canvas)


def test_a_lone_card_has_a_minimap_only_when_it_is_out_of_view(canvas):
    show(canvas, grown(table_of(x=[1, 2], y=["a", "a"])))
    assert canvas.minimap.isHidden()
    canvas.place(QPointF(), QPointF(-300, 0))
    assert canvas.minimap.isVisible()


@pytest.mark.parametrize("is_fitted", [True, False])
def test_a_legend_that_a_preview_wraps_stays_clear_of_the_root(canvas, model, is_fitted):
    previewed = replace(model, edited=True)

    def colouring(shown):
        title = "Share " + "seen while editing " * 4 * shown.edited
        return NodeScale(title=title, values=np.zeros(len(shown.tree.shape)), low=0.0, high=1.0)

    canvas.resize(560, 300)
    colour_by(canvas, colouring)
    top = canvas.stage.top()
    if not is_fitted:
        canvas.pan(QPointF(1, 0))
    canvas.document.set_preview(Preview("Edit", previewed, follow=True))
    assert top < canvas.stage.top() <= canvas.drawing.scene.card_rect(0, canvas.camera).top() + 0.01

"""The outline and the icicle: what they show, and working in them."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow.csv
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent
from PySide6.QtWidgets import QApplication
from scipy.stats import binomtest

from engine.data.formulas.measures import Measure
from engine.data.inference.building import table_from_cells
from engine.editing.annotating import described, with_lock
from engine.editing.assigning import assigned
from engine.export.pictures import Layout
from engine.settings import Algorithm
from engine.tree.tree import Stop
from gui.diagram.cards.sizes import metrics_of
from gui.diagram.colours import PAPER
from gui.diagram.figures.recording import record
from gui.diagram.layouts.drawn import drawn_part, fold_mask
from gui.diagram.painting import icicle
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import Drawing
from gui.diagram.painting.painter import paint_tree
from gui.diagram.painting.scenes import scene_of
from gui.diagram.painting.sprites import Sprites
from gui.document.document import Preview
from tests.gui.diagram.figures import picture_with
from tests.support import grown, random_table, table_of

pytestmark = pytest.mark.usefixtures("qapp")
VIEWS = pytest.mark.parametrize("layout", [Layout.OUTLINE, Layout.ICICLE])
LEFT = Qt.MouseButton.LeftButton
# The room that text of 11 points leaves on a slide, and text of 7 in a column.
SLIDE, COLUMN = QSizeF(990, 400), QSizeF(400, math.inf)


def drawing_of(model, layout, room=SLIDE, folded=()):
    drawn = drawn_part(model.tree, fold_mask(frozenset(folded), len(model.tree.shape)))
    scene = scene_of(model, drawn, layout, metrics_of(model), room)
    return Drawing(model, scene, PAPER, np.zeros(len(drawn), np.int8))


def written(drawing):
    """Each text, with the box of its letters."""
    view = drawing.scene.bounds
    words = record(lambda painter: paint_tree(painter, drawing, Camera(), view), "#ffffff", False).words
    return [(each.text, QRectF(*each.box).adjusted(0.2, 1.5, -0.2, -1.5)) for each in words]


def check_whole_and_apart(drawing):
    texts = written(drawing)
    assert all(drawing.scene.bounds.contains(box) and "…" not in text for text, box in texts)
    assert not [(one, other) for (one, a), (other, b) in combinations(texts, 2) if a.intersects(b)]
    return texts


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("adult", "income"),
        ("congressional-votes", "adoption-of-the-budget-resolution"),
        ("hotel-rates", "avg_price_per_room"),
        ("penguins", "species"),
        ("phone-churn", "international_plan"),
    ],
)
def test_twelve_leaves_fit_a_slide_and_a_column(shared, name, target):
    cells = pyarrow.csv.read_csv(shared / "data" / f"{name}.csv").slice(0, 5000)
    model = grown(table_from_cells(cells), target, max_leaves=12)
    for room in (SLIDE, COLUMN):
        drawing = drawing_of(model, Layout.OUTLINE, room)
        check_whole_and_apart(drawing)
        size = drawing.scene.bounds.size()
        assert size.width() <= room.width() + 1e-6 and size.height() <= room.height() + 1e-6


@VIEWS
@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize("width", [260, 600, 1400])
def test_nothing_is_cut_or_overlaps(layout, classes, width):
    model = grown(random_table(classes, classes=classes), max_leaves=14)
    model = with_lock(described(model, 1, "A rather long name for a node", "a note"), 2, True)
    texts = check_whole_and_apart(drawing_of(model, layout, QSizeF(width, 420), folded=[3]))
    assert len(texts) > 3


def test_leaves_show_an_action_that_was_given_above_them_beside_their_measures():
    model = assigned(grown(random_table(0), max_leaves=8), [1], "Send a letter")
    model = model.with_measures([Measure("Total amount", "SUM(amount)")])
    texts = [text for text, _ in check_whole_and_apart(drawing_of(model, Layout.OUTLINE))]
    leaves = [leaf for leaf in model.tree.leaves.tolist() if 1 in model.tree.shape.path(leaf)]
    assert texts.count("Send a letter") == len(leaves) > 1
    total = np.nansum(model.data.table["amount"].values[model.rows_in(leaves[0])])
    assert f"{total:.3g}" in texts


def test_an_exported_icicle_merges_boxes_too_thin_to_see():
    model = grown(random_table(1, rows=6000, classes=0))
    picture = picture_with(model, layout=Layout.ICICLE)
    recording = record(picture.paint, "#ffffff")
    assert "All rows" in [each.text for each in recording.words]
    assert 100 < len(recording.marks) < len(model.tree.nodes) / 2


def test_a_tree_too_large_to_measure_has_every_condition_whole():
    drawing = drawing_of(grown(random_table(1, rows=1500)), Layout.OUTLINE, QSizeF(700, 400))
    outline = drawing.scene.outline
    assert len(outline.y) > 400
    for place in range(len(outline.y)):
        words = outline.words(place)
        assert words.height <= outline.row_height[place]
        assert outline.start[place] + words.width <= outline.lead_left


@pytest.mark.parametrize(
    ("spelling", "is_shortened"), [("t{}", False), ("A town whose name runs on and on, number {}", True)]
)
def test_an_outline_that_scrolls_shortens_its_lists_only_if_they_wrap(spelling, is_shortened):
    towns = np.arange(1024) % 64
    table = table_of(town=[spelling.format(town) for town in towns], y=(towns // 4 * 1.0).tolist())
    drawing = drawing_of(grown(table), Layout.OUTLINE, QSizeF(800, 150))
    outline = drawing.scene.outline
    leaves = [outline.words(place).text for place in np.flatnonzero(outline.drawn.span == 1)]
    assert len(leaves) == 16 and any("more" in text for text in leaves) == is_shortened
    check_whole_and_apart(drawing)


def test_a_wide_outline_has_a_row_for_each_leaf_and_a_narrow_one_a_line_for_each_node():
    model = grown(random_table(0), max_leaves=8)
    wide, narrow = (drawing_of(model, Layout.OUTLINE, QSizeF(width, math.inf)).scene for width in (2400, 400))
    assert len(set(wide.outline.y[1:])) == 8
    assert len(set(narrow.outline.y)) == 15


def test_intervals_are_wilsons_for_leaves_and_folds():
    model = grown(random_table(2), max_leaves=9)
    scene = drawing_of(model, Layout.OUTLINE, folded=[1]).scene
    ends = scene.drawn.nodes[scene.drawn.span == 1].tolist()
    assert 1 in ends and not model.tree.is_leaf[1]
    for node in ends:
        is_event = model.data.target.codes[model.rows_in(node)] == model.event
        expected = binomtest(int(is_event.sum()), len(is_event)).proportion_ci(method="wilson")
        assert scene.outline.table.interval(node) == pytest.approx(tuple(expected))
        assert expected.high <= scene.outline.table.span[1] + 1e-12


@pytest.mark.parametrize("scale", [1e-7, 1, -3e9])
@pytest.mark.parametrize("width", [300, 1000])
def test_the_axis_of_a_number_covers_the_whiskers_and_names_its_values(scale, width):
    model = grown(table_of(x=range(60), y=(np.arange(60) ** 2 + 7.5) * scale), max_leaves=4)
    outline = drawing_of(model, Layout.OUTLINE, QSizeF(width, 400)).scene.outline
    low, high = outline.table.span
    assert all(low <= end <= high for leaf in model.tree.leaves for end in outline.table.whiskers(leaf))
    assert outline.ticks
    for value, text in outline.ticks:
        digits = text.replace(",", "").replace("k", "e3").replace("M", "e6").replace("G", "e9")
        assert float(digits.replace("T", "e12")) == pytest.approx(value, rel=1e-9, abs=0)


def test_icicle_boxes_are_as_high_as_their_rows_and_fill_their_parents():
    model = grown(random_table(3), algorithm=Algorithm.C45)
    scene = drawing_of(model, Layout.ICICLE).scene
    left, top, right, bottom = scene.boxes
    parent, rows = scene.drawn.parent[1:], model.train.rows[scene.drawn.nodes]
    assert bottom - top == pytest.approx(400 * rows / rows[0])
    assert left[1:] == pytest.approx(right[parent])
    assert (top[1:] >= top[parent]).all() and (bottom[1:] <= bottom[parent]).all()
    assert (right[scene.drawn.span == 1] == 990).all()


@VIEWS
@pytest.mark.parametrize("y", [[1.5] * 8, ["a"] * 7 + ["b"]])
def test_a_lone_node_and_a_model_without_rows_are_drawn(layout, y):
    model = grown(table_of(x=[1] * 8, y=y))
    for each in (model, replace(model, problem=None)):
        assert "All rows" in [text for text, _ in check_whole_and_apart(drawing_of(each, layout))]


@pytest.fixture
def shown(driver, layout):
    driver.show(grown(random_table(0, rows=600), max_leaves=8, min_leaf=40))
    driver.document.set_view(frozenset())
    driver.trigger(f"layout-{layout}")
    return driver.window.canvas


def colour_at(canvas, point):
    return QColor(canvas.grab().toImage().pixel(point.toPoint()))


@VIEWS
def test_nodes_are_selected_folded_and_pruned(driver, shown, qtbot, layout):
    document = driver.document
    assert driver.window.toolbar.layouts.text() == layout.words and shown.minimap.isHidden()
    for node in document.tree.nodes.tolist():
        driver.click_node(node)
        assert document.selected == node
    node = next(node for node in (1, 2) if not document.tree.is_leaf[node])
    for folded in ({node}, set()):
        scene = shown.drawing.scene
        handle = scene.fold_handle(scene.drawn.place_of(node), shown.camera)
        qtbot.mouseClick(shown, LEFT, pos=handle.center().toPoint())
        assert document.folded == folded
    at = shown.centre_of(node).toPoint()
    shown.context_menu_requested.disconnect()
    document.select(0)
    with qtbot.waitSignal(shown.context_menu_requested):
        QApplication.sendEvent(shown, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at))
    driver.trigger("prune")
    assert document.tree.is_leaf[node] and len(shown.drawing.scene.drawn) == len(document.tree.nodes)


@pytest.mark.parametrize("layout", [Layout.OUTLINE])
def test_arrows_walk_the_outline_from_row_to_row(driver, shown):
    driver.click_node(0)
    met = []
    for _ in range(16):
        driver.press("Down")
        met.append(driver.document.selected)
    tree = driver.document.tree
    in_order = [node for node in shown.drawing.scene.drawn.nodes.tolist() if tree.is_leaf[node]]
    assert [node for node in dict.fromkeys(met) if tree.is_leaf[node]] == in_order
    driver.press("Left")
    assert driver.document.selected == tree.shape.parent[in_order[-1]]


@VIEWS
def test_a_light_and_a_preview_fade_the_other_nodes(driver, shown, layout):
    document, scene = driver.document, shown.drawing.scene
    leaf = max(document.tree.leaves.tolist(), key=lambda leaf: shown.drawing.lead.values[leaf])
    place = scene.drawn.place_of(leaf)
    x = scene.outline.plot_left + 5 if layout is Layout.OUTLINE else scene.size.width() - 6
    point = shown.camera.to_screen(QPointF(x, scene.centre(place).y() + 4))
    plain = colour_at(shown, point)
    document.light(np.array([0]))
    assert colour_at(shown, point).lightness() > plain.lightness() + 15
    document.light(None)
    assert colour_at(shown, point) == plain
    parent = int(document.tree.shape.parent[leaf])
    pruned = document.model.with_tree(document.tree.with_stop([parent], Stop.PRUNED_BY_HAND))
    document.set_preview(Preview("Prune", pruned))
    assert colour_at(shown, point).lightness() > plain.lightness() + 15


@VIEWS
def test_a_small_node_of_a_large_tree_is_brought_into_view_and_can_be_clicked(driver, shown, qtbot):
    driver.show(grown(random_table(1, rows=3000)))
    driver.trigger("unfold-all")
    tree = driver.document.tree
    deepest = int(tree.leaves[tree.shape.depth[tree.leaves].argmax()])
    place = shown.drawing.scene.drawn.place_of(deepest)
    assert not shown.drawing.scene.is_legible(place, shown.camera)
    overview = shown.grab().toImage()
    assert len({overview.pixel(QPoint(x, 300)) for x in range(overview.width())}) > 3
    driver.document.select(deepest)
    assert shown.drawing.scene.is_legible(place, shown.camera) and shown.minimap.isVisible()
    assert shown.stage.contains(shown.centre_of(deepest))
    assert shown.node_at(shown.centre_of(deepest)) == deepest


def test_a_long_outline_opens_at_its_top_and_large_enough_to_read(driver):
    driver.show(grown(random_table(1, rows=600), max_leaves=60))
    driver.trigger("unfold-all")
    driver.trigger("layout-outline")
    canvas = driver.window.canvas
    assert canvas.camera.zoom >= 0.8 and canvas.stage.contains(canvas.centre_of(0))


@pytest.mark.parametrize("seed", range(5))
def test_every_large_box_in_view_is_found(seed):
    scene = drawing_of(grown(random_table(seed, rows=500)), Layout.ICICLE).scene
    view = QRectF(0, 0, 990, 400)
    camera = scene.camera_at(view, 7).placing(scene.centre(40 + 20 * seed), view.center())
    boxes = [scene.card_rect(place, camera) for place in range(len(scene.drawn))]
    large = [
        at
        for at, box in enumerate(boxes)
        if box.intersects(view) and box.height() >= 15 and box.width() >= 34
    ]
    assert scene.large_in_view(camera, view).tolist() == large != []


@VIEWS
def test_the_view_is_laid_out_again_for_a_wider_window(driver, shown):
    before = shown.drawing.scene.size.width()
    driver.window.resize(1700, 768)
    driver.settle()
    assert before < shown.drawing.scene.size.width() <= shown.width() and shown.is_fitted


@pytest.mark.parametrize("layout", [Layout.DOWN])
def test_the_menu_puts_leaves_on_one_baseline(driver, shown):
    def levels():
        return {shown.centre_of(leaf).y() for leaf in driver.document.tree.leaves.tolist()}

    assert len(levels()) > 1
    driver.trigger("align-leaves")
    assert len(levels()) == 1 and driver.window.toolbar.layouts.text() == Layout.DOWN.words


def test_folds_follow_the_layout_but_for_the_users_own(driver):
    driver.show(grown(random_table(1, rows=3000), max_leaves=20))
    document, canvas = driver.document, driver.window.canvas
    for_cards = document.folded
    for layout in ("outline", "icicle"):
        driver.trigger(f"layout-{layout}")
        assert len(canvas.drawing.scene.drawn) == len(document.tree.nodes)
    driver.trigger("layout-top-down")
    assert document.folded == for_cards != frozenset()
    own = next(node for node in document.tree.children(0) if node not in for_cards)
    driver.click_node(own)
    driver.trigger("fold")
    driver.trigger("layout-outline")
    assert document.folded == {own}


def test_the_layout_and_the_cards_are_saved_with_the_project(driver, tmp_path):
    driver.show(model := grown(random_table(0)))
    chosen = ("layout-left-right", "cards-data", "class-counts", "align-leaves")
    for name in chosen:
        driver.trigger(name)
    driver.answer_files_with(tmp_path / "view.treewright")
    driver.trigger("save")
    driver.show(model)
    assert not any(driver.window.action(name).isChecked() for name in chosen)
    driver.open(tmp_path / "view.treewright")
    assert all(driver.window.action(name).isChecked() for name in chosen)
    assert driver.window.canvas.drawing.scene.layout is Layout.RIGHT


def test_an_outlines_minimap_is_a_scroll_bar_beside_its_columns(driver, qtbot):
    driver.show(grown(random_table(1, rows=3000), max_leaves=80))
    driver.trigger("layout-outline")
    canvas = driver.window.canvas
    bar, page = canvas.minimap, canvas.camera.to_screen_rect(canvas.drawing.scene.extent)
    assert bar.isVisible() and bar.x() >= page.right()
    qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=QPoint(5, bar.height() - 1))
    assert canvas.stage.contains(canvas.centre_of(int(canvas.drawing.scene.drawn.nodes[-1])))


def test_a_panned_icicle_paints_only_what_is_new_and_looks_as_if_painted_afresh(driver, monkeypatch):
    driver.show(grown(random_table(0, 2000), max_leaves=200))
    driver.trigger("layout-icicle")
    canvas, painted, whole = driver.window.canvas, [], icicle.blocks_image
    canvas.zoom_to(6)
    canvas.rest()
    canvas.grab()
    monkeypatch.setattr(icicle, "blocks_image", lambda *given: painted.append(given[4]) or whole(*given))
    for step in [QPointF(-7, -23)] * 12 + [QPointF(11, 5)] * 6:
        canvas.pan(step)
        canvas.rest()
        panned = canvas.grab().toImage()
    assert 0 < sum(size.width() * size.height() for size in painted) < 2 * canvas.width() * canvas.height()
    canvas.sprites = Sprites()
    assert canvas.grab().toImage() == panned


def test_an_icicle_box_gives_no_figure_without_its_condition():
    labels = drawing_of(grown(random_table(0, rows=500)), Layout.ICICLE).scene.labels
    made = [labels.label(place, width, 18) for place in range(1, 40) for width in range(40, 300, 20)]
    assert {(bool(label.lines), bool(label.condition)) for label in made} == {(True, True), (False, False)}

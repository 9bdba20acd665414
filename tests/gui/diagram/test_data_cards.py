from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from engine.errors import InputError
from engine.export.pictures import CardStyle
from engine.project.project import Project
from engine.tree.tree import Annotation
from gui.diagram.canvas import data_cards
from gui.diagram.figures.recording import record
from gui.diagram.painting.drawing import State
from tests.gui.diagram.figures import picture_with
from tests.support import grown, random_table, table_of

LEFT = Qt.MouseButton.LeftButton


def staircase():
    return grown(table_of(x=list(range(30)), y=["a"] * 10 + ["b"] * 10 + ["c"] * 10))


def point_of(canvas, node, value):
    plot = canvas.drawing.card(canvas.drawing.scene.drawn.place_of(node)).plot
    at = QPointF(plot.x_of(value), plot.area.center().y())
    return (canvas.centre_of(node) + at * canvas.camera.zoom).toPoint()


@pytest.fixture
def canvas(window, driver):
    driver.show(staircase())
    driver.trigger("cards-data")
    return window.canvas


def test_a_cut_is_dragged_on_its_card_with_a_preview_and_undo(window, driver, qtbot, canvas):
    document, split = window.document, window.inspector.split
    driver.click_node(1)
    qtbot.mousePress(canvas, LEFT, pos=point_of(canvas, 0, 9))
    driver.settle()
    qtbot.mouseMove(canvas, point_of(canvas, 0, 4))
    driver.settle()
    assert document.selected == 0 and document.tree.split(0).cuts == (9,)
    assert window.workspace.stage.preview_strip.isVisible()
    assert (split.question.text(), split.view.cuts) == ("x ≤ 4", [4])
    assert "5/30" in split.working.text()
    assert canvas.drawing.card(1).rows == "5 rows" and canvas.drawing.states[1] == State.ADDED
    assert canvas.drawing.card(2).plot.shown.rows.sum() == 25
    qtbot.mouseRelease(canvas, LEFT, pos=point_of(canvas, 0, 4))
    driver.settle()
    assert document.tree.split(0).cuts == (4,) and not canvas.drawing.states.any()
    driver.trigger("undo")
    assert document.tree.split(0).cuts == (9,) and canvas.drawing.card(2).plot.shown.rows.sum() == 20


def test_escape_gives_the_cut_up(window, driver, qtbot, canvas):
    qtbot.mousePress(canvas, LEFT, pos=point_of(canvas, 0, 9))
    qtbot.mouseMove(canvas, point_of(canvas, 0, 4))
    driver.settle()
    canvas.setFocus()
    driver.press("Escape")
    qtbot.mouseRelease(canvas, LEFT, pos=point_of(canvas, 0, 4))
    driver.settle()
    split = window.inspector.split
    assert window.document.preview is None and window.document.undo_stack.count() == 0
    assert (split.question.text(), split.view.cuts) == ("x ≤ 9", [9]) and "10/30" in split.working.text()


def test_a_locked_cut_stays(window, driver, qtbot, canvas):
    model = staircase()
    driver.show(model.with_tree(model.tree.with_annotation(0, Annotation(locked=True))))
    driver.trigger("cards-data")
    qtbot.mousePress(canvas, LEFT, pos=point_of(canvas, 0, 9))
    assert not canvas.cut.is_moving
    qtbot.mouseRelease(canvas, LEFT, pos=point_of(canvas, 0, 9))


def test_only_cards_in_view_are_counted_and_each_once(window, driver, monkeypatch):
    counted, count = [], data_cards.node_plot
    monkeypatch.setattr(
        data_cards, "node_plot", lambda model, node: counted.append(node) or count(model, node)
    )
    model, canvas = grown(random_table(0, rows=600, classes=0)), window.canvas
    window.document.open(Project(model.data.table, model.settings, model, folded=frozenset()))
    driver.trigger("cards-data")
    assert len(model.tree.nodes) > 1000 and not counted
    canvas.place(canvas.drawing.scene.centre(0), canvas.stage.center(), 1.0)
    driver.settle()
    canvas.pan(QPointF(3, 3))
    driver.settle()
    assert 0 in counted and len(set(counted)) == len(counted) < 30


def test_without_rows_there_are_no_data_cards(window, driver, canvas):
    bare = replace(staircase(), problem=None)
    window.document.open(Project(None, bare.settings, bare))
    canvas.set_card_style(CardStyle.DATA)
    driver.settle()
    assert (
        canvas.drawing.scene.metrics.style is CardStyle.RATE and not window.action("cards-data").isEnabled()
    )
    with pytest.raises(InputError, match="training rows, and this project has none"):
        picture_with(bare, cards=CardStyle.DATA)


def test_a_numbers_cards_have_both_means_and_one_axis(window, driver):
    random = np.random.default_rng(0)
    x, weight = random.normal(size=400), random.integers(1, 4, 400)
    y = np.where(x > 0, 50, 10) + random.normal(size=400)
    model = grown(table_of(x=x, y=y, w=weight), weight="w", max_depth=1)
    root, low, high = (
        picture_with(model, cards=CardStyle.DATA).drawing.card(place).plot for place in range(3)
    )
    assert root.steps == pytest.approx(
        [np.average(y[side], weights=weight[side]) for side in (x <= 0, x > 0)]
    )
    cells = np.histogram2d(x, y, (root.shown.edges, root.target.edges))[0]
    assert (root.shown.rows[:-1] == cells).all()
    assert low.spread.overall is high.spread.overall
    assert (high.spread.rows == np.histogram(y[x > 0], root.target.edges)[0]).all()
    assert high.spread.box.median == pytest.approx(np.median(np.repeat(y[x > 0], weight[x > 0])))
    driver.show(model)
    driver.click_node(2)
    assert window.inspector.target.isVisible() and window.inspector.target.spread.box == high.spread.box


def test_plotted_rates_are_the_real_rows_although_classes_are_balanced(window, driver):
    model = grown(table_of(g=["p"] * 10 + ["q"] * 30, y=["b"] * 5 + ["a"] * 35), balance=True)
    lines = picture_with(model, cards=CardStyle.DATA).drawing.card(0).plot.lines
    assert {line.words: line.mean for line in lines} == {"p": 0.5, "q": 0}
    driver.show(model)
    assert window.inspector.split.view.distribution.means[0] == 0.5


def listed_on_the_top_card(values):
    model = grown(table_of(home=values * 3, y=(["a"] * (len(values) // 2) + ["b"] * (len(values) // 2)) * 3))
    plot = picture_with(model, cards=CardStyle.DATA).drawing.card(0).plot
    words = record(plot.paint, "#ffffff").words
    assert all(plot.rect.top() - 1 <= each.box.top <= plot.rect.bottom() - 9 for each in words)
    return [line.words for line in plot.lines], " ".join(each.text for each in words)


@pytest.mark.parametrize("form", ["v{}", "Lives in a home of kind {} since 2019, as the form says"])
@pytest.mark.parametrize("count", [2, 8, 12])
def test_a_card_s_values_are_whole_and_no_two_lines_read_alike(qapp, form, count):
    names, drawn = listed_on_the_top_card([form.format(at) for at in range(count)])
    assert len(set(names)) == len(names) > 1 and sum("other" in name for name in names) <= 1
    assert all(name in drawn for name in names) and "…" not in drawn

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from engine.settings import Algorithm, Direction, Monotone
from gui.diagram.cards.badges import Badge
from tests.support import grown, random_table, table_of


def staircase():
    return grown(table_of(x=list(range(30)), y=["a"] * 10 + ["b"] * 10 + ["c"] * 10))


def test_a_path_is_one_merged_rule_and_a_leaf_has_its_reason(window, driver):
    driver.show(staircase())
    tree, inspector = window.document.tree, window.inspector
    driver.click_node(next(leaf for leaf in tree.leaves.tolist() if tree.predicted(leaf) == "b"))
    assert inspector.rule.text() == "x > 9 and ≤ 19"
    assert inspector.split.reason.text().startswith("Pure")
    assert not inspector.split.view.isVisible() and not inspector.buttons["prune"].isVisible()


def test_dragging_the_cut_previews_and_then_moves_it(window, driver, qtbot):
    driver.show(staircase())
    document, view = window.document, window.inspector.split.view
    qtbot.mousePress(view, Qt.MouseButton.LeftButton, pos=QPoint(round(view.x_of(9)), 60))
    qtbot.mouseMove(view, QPoint(round(view.x_of(4)), 60))
    driver.settle()
    assert window.workspace.stage.preview_strip.isVisible()
    assert document.tree.split(0).cuts == (9,)
    qtbot.mouseRelease(view, Qt.MouseButton.LeftButton, pos=QPoint(round(view.x_of(4)), 60))
    driver.settle()
    assert document.tree.split(0).cuts == (4,)
    assert window.inspector.split.question.text() == "x ≤ 4 (by hand)"


def test_the_keys_move_the_cut_and_escape_gives_up(window, driver):
    driver.show(staircase())
    view = window.inspector.split.view
    view.setFocus()
    for keys in ("Right", "Right", "Escape"):
        driver.press(keys)
    assert view.cuts == [9] and window.document.undo_stack.count() == 0
    for keys in ("Left", "Return", "Left", "Return"):
        driver.press(keys)
    assert window.document.tree.split(0).cuts == (7,)


def test_the_adjusted_figures_arrive_from_the_background(window, driver):
    driver.show(grown(table_of(x=list(range(10)), y=list("aaaaabbbbb")), algorithm=Algorithm.C45, min_leaf=2))
    assert "0.7193 / 1.0000" in window.inspector.split.working.text()
    driver.click(window.inspector.split.steps_link)
    assert "corrected gain" in window.inspector.split.working.text()


def test_markup_in_names_stays_text(window, driver):
    name = '<b>pipe 2" & up\\'
    driver.show(grown(table_of(**{name: ["<i>x", "=1+1"] * 3}, y=["<18", "R&D"] * 3)))
    window.document.select(1)
    driver.settle()
    assert window.inspector.rule.text().startswith(name)
    for label in window.findChildren(QLabel):
        if "pipe" in label.text() or "R&D" in label.text() or "<18" in label.text():
            assert label.textFormat() == Qt.TextFormat.PlainText


def test_every_step_includes_the_impurity_of_each_branch(window, driver):
    driver.show(grown(table_of(x=["<i>"] * 4 + ["b"] * 2, y=list("yyynnn")), algorithm=Algorithm.ID3))
    section = window.inspector.split
    assert "4 rows" not in section.working.text()
    driver.click(section.steps_link)
    assert "&lt;i&gt;, 4 rows: " in section.working.text() and "3/4·log₂(3/4)" in section.working.text()


def test_the_rate_leads_and_the_split_plot_follows_the_event(window, driver):
    driver.show(grown(table_of(x=list("ppppqqqq"), y=list("aaababbb")), event="b"))
    inspector, view = window.inspector, window.inspector.split.view
    assert view.words_at(50, 5).splitlines()[:3] == ["p", "4 training rows", "25.0% b"]
    driver.choose(window.toolbar.event_class, "a")
    driver.settle()
    assert view.words_at(50, 5).splitlines()[2] == "75.0% a"
    driver.click_node(2)
    assert inspector.lead.text() == "25.0% a"
    assert inspector.prediction.text() == "Against 50.0% in all rows. Predicts b"
    assert [figure.name for figure in inspector.counts.figures][:3] == ["Rows", "a", "b"]


def test_a_split_against_a_monotone_column_is_marked(window, driver):
    model = grown(table_of(x=[1, 2, 3, 4], y=list("bbaa")), event="b")
    for direction, is_broken in ((Direction.UP, True), (Direction.DOWN, False)):
        driver.show(replace(model, settings=replace(model.settings, monotone=(Monotone("x", direction),))))
        assert window.inspector.split.broken.isVisible() == is_broken
        assert (Badge.BROKEN in window.canvas.drawing.card(0).badges) == is_broken


def test_a_job_that_an_edit_starts_has_nothing_painted_before_the_edit_is_whole(window, driver):
    driver.show(staircase())
    window.show_tab("Importance")
    driver.settle()
    painted = []

    class Watcher(QObject):
        def eventFilter(self, _, event):
            if event.type() == QEvent.Type.Paint:
                painted.append(event)
            return False

    window.canvas.installEventFilter(Watcher(window))
    window.document.select(int(window.document.tree.internal_nodes[-1]))
    window.status.bar.setRange(0, 1000)
    window.status.bar.setValue(500)
    window.action("prune").trigger()
    assert window.status.bar.isVisible() and not painted
    driver.settle()
    assert painted


def test_every_part_is_first_painted_where_it_will_stay(window, driver):
    driver.show(grown(random_table(0, rows=400), max_depth=3))
    document, painted = window.document, {}

    def place(widget):
        return widget.mapTo(window, QPoint()), widget.size()

    class Watcher(QObject):
        def eventFilter(self, widget, event):
            if event.type() == QEvent.Type.Paint:
                painted.setdefault(widget, place(widget))
            return False

    watcher = Watcher(window)
    for part in (window.inspector, window.workspace.scores):
        for widget in part.findChildren(QWidget):
            widget.installEventFilter(watcher)
    selections = [partial(document.select, node) for node in (1, int(document.tree.leaves[-1]), 0, 1)]
    edits = [window.action(name).trigger for name in ("prune", "restore", "undo")]
    for step in (*selections, *edits):
        # The step, and then what its jobs bring.
        for part in (step, document.jobs.finish):
            painted.clear()
            part()
            QEventLoop().processEvents()
            for _ in range(10):
                QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            assert painted or part is not step
            assert [widget for widget, first in painted.items() if place(widget) != first] == []
        driver.settle()

import csv

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QStyleOptionViewItem

from engine.analysis.segments import Segments
from engine.editing.pruning import prune
from engine.editing.splitting import best_split, with_split
from engine.project.operations.base import set_model
from engine.project.operations.variants import keep_variant
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project
from engine.tree.conditions import rule_of
from engine.tree.tree import Annotation
from engine.tree.words import rule_clauses, rule_words
from gui.dialogs.assigning import ActionDialog
from gui.panels.segments.columns import shortened_rule
from gui.panels.segments.swap import ConditionDialog
from gui.panels.segments.table import RULE
from tests.gui.tables import choose_from, click_row, column, headings
from tests.support import grown, random_table, table_of


@pytest.fixture
def panel(driver):
    driver.show(grown(random_table(0, 400, classes=3), holdout=0.25, max_leaves=7))
    panel = driver.window.show_tab("Segments")
    driver.settle()
    return panel


def listed(panel):
    return panel.table.rows.leaves.tolist()


def selected(panel):
    return [listed(panel)[index.row()] for index in panel.view.selectionModel().selectedRows()]


def test_rules_and_canvas_select_each_other(panel, driver, qtbot):
    tree, view, leaves = driver.document.tree, panel.view, listed(panel)
    qtbot.mouseClick(
        view.viewport(),
        Qt.MouseButton.LeftButton,
        pos=view.visualRect(panel.table.rows.index(1, RULE)).center(),
    )
    assert driver.document.selected == leaves[1]
    qtbot.keyClick(view, Qt.Key.Key_Down)
    assert driver.document.selected == leaves[2]
    driver.press("Ctrl+C")
    assert QGuiApplication.clipboard().text() == rule_words(tree, rule_of(tree, leaves[2]))
    driver.window.canvas.fit()
    driver.settle()
    driver.click_node(leaves[0])
    assert selected(panel) == [leaves[0]]
    click_row(view, 3, Qt.KeyboardModifier.ControlModifier)
    assert driver.document.selection == (leaves[0], leaves[3])
    driver.document.select_many([leaves[1], leaves[2], leaves[5]])
    assert sorted(selected(panel)) == sorted([leaves[1], leaves[2], leaves[5]])


def test_an_inner_node_tints_its_leaves(panel, driver):
    tree = driver.document.tree
    node = next(node for node in tree.nodes[1:].tolist() if not tree.is_leaf[node])
    driver.document.select(node)
    tinted = [
        leaf
        for row, leaf in enumerate(listed(panel))
        if panel.table.rows.index(row, 0).data(Qt.ItemDataRole.BackgroundRole)
    ]
    assert tinted == [leaf for leaf in listed(panel) if node in tree.shape.path(leaf)]
    assert selected(panel) == [] and driver.document.selected == node


@pytest.mark.parametrize("name", ["Rows", "Rate", "Lift"])
def test_sorting_keeps_the_selection(panel, driver, qtbot, name):
    leaf, header = int(driver.document.tree.leaves[3]), panel.view.horizontalHeader()
    driver.document.select(leaf)
    column = headings(panel.view).index(name)
    orders = []
    for _ in range(2):
        qtbot.mouseClick(
            header.viewport(),
            Qt.MouseButton.LeftButton,
            pos=QPoint(header.sectionViewportPosition(column) + 20, 8),
        )
        orders.append([float(panel.table.rows.index(row, column).data().rstrip("%")) for row in range(7)])
    assert orders == [sorted(orders[0], reverse=True), sorted(orders[0])]
    assert selected(panel) == [leaf]


def test_filters_apply_to_the_list_and_its_export(panel, driver, qtbot, tmp_path):
    tree = driver.document.tree
    driver.click(panel.filter)
    driver.choose(panel.predicts, "Predicting class 1")
    panel.least_rows.selectAll()
    qtbot.keyClicks(panel.least_rows, "20")
    wanted = [
        leaf for leaf in tree.leaves if tree.predicted(leaf) == "class 1" and tree.train.rows[leaf] >= 20
    ]
    qtbot.keyClick(panel.least_rows.window(), Qt.Key.Key_Escape)
    assert wanted and sorted(listed(panel)) == sorted(wanted)
    assert panel.count.whole.startswith(f"{len(wanted)} of 7 segments")
    driver.answer_files_with(tmp_path / "rules.txt")
    driver.click(panel.export)
    assert (tmp_path / "rules.txt").read_text("utf-8").count("THEN") == len(wanted)


def test_the_list_follows_edits(panel, driver):
    model = driver.document.model
    driver.document.perform(
        set_model("Prune", prune(model, int(model.tree.shape.parent[model.tree.leaves[-1]])))
    )
    assert (
        set(listed(panel)) == set(driver.document.tree.leaves) and "seen while editing" in panel.count.whole
    )
    driver.document.undo_stack.undo()
    assert set(listed(panel)) == set(model.tree.leaves)
    driver.show(grown(random_table(0, classes=0), max_leaves=3))
    driver.window.show_tab("Segments")
    assert len(listed(panel)) == 3 and panel.predicts.isHidden()


def test_best_for_ranks_rules_that_predict_another_class_too(driver, tmp_path):
    takers = {"a": 1, "b": 8, "c": 0, "d": 4}
    region = [name for name in takers for _ in range(10)]
    y = ["yes" if row < count else "no" for count in takers.values() for row in range(10)]
    model = grown(table_of(region=region, y=y))
    named = next(leaf for leaf in model.tree.leaves.tolist() if model.tree.predicted(leaf) == "yes")
    parent = int(model.tree.shape.parent[named])
    driver.show(model.with_tree(model.tree.with_annotation(parent, Annotation(name="Keen"))))
    panel = driver.window.show_tab("Segments")
    driver.choose(panel.predicts, "Best for no")
    assert column(panel.view, "Rate") == ["100.0%", "90.0%", "60.0%", "20.0%"]
    driver.choose(panel.predicts, "Best for yes")
    assert column(panel.view, "Rate") == ["80.0%", "40.0%", "10.0%", "0.0%"]
    assert column(panel.view, "Lift") == [f"{count / 10 / (13 / 40):.2f}" for count in (8, 4, 1, 0)]
    driver.answer_files_with(tmp_path / "rules.csv")
    driver.click(panel.export)
    written = list(csv.DictReader((tmp_path / "rules.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["rule"], float(row["rate"]), row["within"]) for row in written] == [
        ("region is b", 0.8, "Keen"),
        ("region is d", 0.4, "Keen"),
        ("region is a", 0.1, ""),
        ("region is c", 0.0, ""),
    ]


def drawn_rule(view, row):
    index, option = view.model().index(row, RULE), QStyleOptionViewItem()
    view.itemDelegate().initStyleOption(option, index)
    return option.text.split("\u2028")


def test_on_a_small_screen_every_rule_is_whole_in_as_many_lines_as_it_needs(driver):
    driver.show(grown(random_table(0, 2000), max_leaves=60))
    panel, tree = driver.window.show_tab("Segments"), driver.document.tree
    view, metrics = panel.view, panel.view.fontMetrics()
    for row in reversed(range(60)):
        view.scrollTo(view.model().index(row, RULE))
        lines, cell = drawn_rule(view, row), view.visualRect(view.model().index(row, RULE))
        assert " ".join(lines) == ", ".join(
            rule_clauses(tree, rule_of(tree, int(panel.table.rows.leaves[row])))
        )
        assert view.viewport().rect().contains(cell) and cell.height() >= len(lines) * metrics.height()
        assert max(map(metrics.horizontalAdvance, lines)) < cell.width()


def test_a_new_tree_s_rules_start_at_the_top(driver):
    driver.show(grown(random_table(0, 400)))
    bar = driver.window.show_tab("Segments").view.verticalScrollBar()
    driver.settle()
    bar.setValue(20)
    driver.click_node(0)
    driver.press("L")
    assert bar.value() == 20
    driver.grow()
    assert bar.maximum() > 20 and bar.value() == 0


def test_a_list_of_values_is_set_apart_from_the_next_condition(driver):
    driver.show(grown(table_of(job=list("aabbccdd") * 2, x=[1, 9] * 8, y=list("nynynnnn") * 2)))
    panel = driver.window.show_tab("Segments")
    driver.settle()
    assert "(job is a or b) and x > 5" in column(panel.view, "Rule")


def test_a_narrow_table_hides_lesser_columns_until_asked(panel, driver):
    share = headings(panel.view).index("Share")
    assert panel.view.isColumnHidden(share) and panel.table.foot.isColumnHidden(share)
    driver.click(panel.filter)
    QTest.keyClick(panel.all_columns, Qt.Key.Key_Space)
    assert not panel.view.isColumnHidden(share) and not panel.table.foot.isColumnHidden(share)


@pytest.fixture
def regions(driver):
    """Four leaves of ten rows, with 8, 4, 1 and 0 takers."""
    takers = {"a": 1, "b": 8, "c": 0, "d": 4}
    y = ["yes" if row < count else "no" for count in takers.values() for row in range(10)]
    driver.show(grown(table_of(region=[name for name in takers for _ in range(10)], y=y)))
    panel = driver.window.show_tab("Segments")
    driver.settle()
    return panel


def drag_cut_off(driver, chart, share):
    start, end = (chart.point(at, 0.5).toPoint() for at in (chart.share, share))
    QTest.mousePress(chart, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(chart, end)
    QTest.mouseRelease(chart, Qt.MouseButton.LeftButton, pos=end)
    driver.settle()


def test_the_cut_off_lights_the_leaves_above_it_and_totals_them(regions, driver):
    foot = regions.table.foot
    assert driver.document.lit is None and column(foot, "Rule") == ["Top 50% of rows"]
    drag_cut_off(driver, regions.chart, 0.76)
    assert driver.document.lit.tolist() == listed(regions)[:3]
    assert [column(foot, name) for name in ("Rows", "Events", "Rate")] == [["30"], ["13"], ["43.3%"]]
    driver.press("Left")
    driver.press("Left")
    assert (
        driver.document.lit.tolist() == listed(regions)[:1]
        and regions.chart.words == "25% of rows: 62% of yes"
    )
    driver.press("Escape")
    assert driver.document.lit is None
    driver.press("Right")
    driver.window.show_tab("Size")
    assert driver.document.lit is None


def test_the_list_holds_the_rows_above_the_cut_off(regions, driver, tmp_path):
    regions.chart.setFocus()
    for _ in range(10):
        driver.press("Shift+Left")
    assert column(regions.table.foot, "Rule") == [f"Top 40%, dividing #{listed(regions)[1]}"]
    driver.answer_files_with(tmp_path / "list.csv")
    choose_from(driver, regions.save, "The top 40% of the training rows")
    assert pd.read_csv(tmp_path / "list.csv").region.tolist() == ["b"] * 10 + ["d"] * 6
    assert "6 of 10 rows were chosen at random" in driver.messages()[0]


def test_a_reopened_project_s_list_keeps_its_numbers(driver, tmp_path):
    (tmp_path / "data.csv").write_text("x,y\n" + "".join(f"{x}.5,{'ab'[x > 5]}\n" for x in range(8)))
    driver.open(tmp_path / "data.csv")
    driver.grow("y")
    save_project(driver.document.project, tmp_path / "tree.treewright")
    driver.document.open(load_project(tmp_path / "tree.treewright"))
    driver.answer_files_with(tmp_path / "list.parquet")
    choose_from(driver, driver.window.show_tab("Segments").save, "The top 25% of the training rows")
    assert pd.read_parquet(tmp_path / "list.parquet").x.tolist() == [6.5, 7.5]


def test_the_list_can_come_from_another_file(regions, driver, tmp_path, monkeypatch):
    (tmp_path / "new.csv").write_text("name,region\nw,c\nx,d\ny,a\nz,b\n")
    driver.answer_files_with(tmp_path / "list.csv")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (str(tmp_path / "new.csv"), ""))
    choose_from(driver, regions.save, "The top 50% of another file")
    assert pd.read_csv(tmp_path / "list.csv").name.tolist() == ["z", "x"]


def name_action(driver, name):
    dialog = driver.window.findChildren(ActionDialog)[-1]
    QTest.keyClicks(dialog.name, name)
    driver.click(dialog.apply)


def test_actions_are_totalled_and_a_swap_set_follows_them(regions, driver):
    choose_from(driver, regions.assign, "All above the cut-off (2 leaves)", "New action")
    name_action(driver, "Call")
    assert column(regions.table.foot, "Rule")[1:] == ["Call: 50% of rows", "No action: 50% of rows"]
    assert column(regions.table.foot, "Rate")[1:] == ["60.0%", "5.0%"]
    driver.document.perform(keep_variant("Two", driver.document.model))
    choose_from(driver, regions.compare, "Two")
    assert column(regions.swap.view, "Was Call") == ["20 rows · 60.0% yes", "–"]
    click_row(regions.view, 2)
    choose_from(driver, regions.assign, "Selected (1 leaf)", "Call")
    assert column(regions.view, "Action") == ["Call", "Call", "Call", ""]
    assert column(regions.swap.view, "Was (blank)") == ["10 rows · 10.0% yes", "10 rows · 0.0% yes"]
    assert "10 rows (25.0%) get another decision" in regions.swap.summary.whole
    choose_from(driver, regions.compare, "A column", "region")
    assert headings(regions.swap.view) == ["Now", "Was a", "Was b", "Was c", "Was d"]
    driver.click(regions.swap.close_button)
    assert regions.chart.isVisible() and not regions.swap.isVisible()


def test_a_condition_that_cannot_be_read_says_why(regions, driver):
    choose_from(driver, regions.compare, "A condition")
    dialog = driver.window.findChild(ConditionDialog)
    QTest.keyClicks(dialog.condition, "region is e")
    assert "has no value 'e'" in dialog.outcome.text() and not dialog.confirm.isEnabled()


def test_the_holdout_is_counted_in_the_training_rows_order(panel, driver):
    leaves, holdout, training = listed(panel), column(panel.view, "Holdout"), column(panel.view, "Rate")
    driver.choose(panel.source, "Holdout rows")
    assert listed(panel) == leaves and sum(map(int, column(panel.view, "Rows"))) == 100
    assert column(panel.view, "Rate") == [text.removeprefix("≠ ") for text in holdout]
    assert [text.removeprefix("≠ ") for text in column(panel.view, "Training")] == training


def test_a_copy_without_rows_keeps_its_segments(panel, driver):
    before = [column(panel.view, name) for name in ("Rows", "Rate", "Holdout")]
    driver.document.open(without_rows(driver.document.project))
    driver.window.show_tab("Segments")
    driver.settle()
    assert [column(panel.view, name) for name in ("Rows", "Rate", "Holdout")] == before


def test_a_rule_that_would_fill_the_table_loses_whole_conditions(driver):
    values = np.random.default_rng(0).random((9, 600)).round(2)
    columns = {f"answer {at} to a question whose words take a line or more": values[at] for at in range(9)}
    driver.show(grown(table_of(**columns, y=values.sum(axis=0)), max_leaves=60))
    panel, tree = driver.window.show_tab("Segments"), driver.document.tree
    driver.settle()
    shortened = 0
    for row, leaf in enumerate(panel.table.rows.leaves.tolist()):
        text, clauses = " ".join(drawn_rule(panel.view, row)), rule_clauses(tree, rule_of(tree, leaf))
        kept = [clause for clause in clauses if clause in text]
        assert kept and text == ", ".join(kept if kept == clauses else [*kept, "…"])
        shortened += kept != clauses
    assert shortened


def test_an_enlarged_table_borrows_the_left_panel_on_a_small_screen(panel, driver):
    space, narrow = driver.window.workspace, panel.view.width()
    assert panel.view.viewport().height() >= 7 * panel.view.verticalHeader().defaultSectionSize()
    driver.click(space.drawer.enlarge)
    assert panel.view.width() > narrow + 200
    driver.click(space.drawer.enlarge)
    assert space.left.isVisible() and panel.view.width() == narrow


def test_a_shortened_rule_keeps_the_condition_that_moves_the_rate_most():
    x, z = [0] * 60 + [1] * 40, [0] * 90 + [1] * 10
    for middle, telling in ((20.5, "x"), (1.5, "z")):
        model = grown(table_of(x=x, z=z, y=[0.5] * 60 + [middle] * 30 + [21.5] * 10))
        model = with_split(model, 0, best_split(model, 0, 0))
        right = model.tree.children(0)[1]
        segments = Segments.of(with_split(model, right, best_split(model, right, 1)))
        assert shortened_rule(segments, 0, lambda text: len(text) < 12).startswith(telling)


def test_no_heading_is_cut_short(panel, driver):
    panel.table.show_all_columns(True)
    driver.settle()
    header = panel.view.horizontalHeader()
    shown = header.grab().toImage()
    header.setTextElideMode(Qt.TextElideMode.ElideNone)
    assert header.grab().toImage() == shown

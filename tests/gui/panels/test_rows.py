import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from engine.learning.model import Model
from engine.learning.problem import Role, Seal
from engine.project.operations.base import set_model
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project
from engine.tree.tree import Annotation
from gui.widgets.text_table import TextTable
from tests.gui.tables import click_row, column, headings
from tests.support import grown, random_table, table_of


@pytest.fixture
def model():
    """Female is node 1. Male is node 2, which cuts Age at 20 into 3 and 4. The last row is mispredicted."""
    sex, age = ["female"] * 4 + ["male"] * 5, [10, 30] * 4 + [30]
    y = ["yes"] * 4 + ["maybe", "no"] * 2 + ["yes"]
    return grown(table_of(note=["=1+1", *"<b>" * 2, None, "z"], Sex=sex, Age=age, y=y), ignore=("note",))


def rows_tab(driver):
    panel = driver.window.show_tab("Rows")
    driver.settle()
    return panel


def click_heading(qtbot, driver, view, name):
    header = view.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(headings(view).index(name)) + 12, 8)
    qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)
    driver.settle()


def retype(qtbot, field, text):
    field.selectAll()
    qtbot.keyClick(field, Qt.Key.Key_Delete)
    qtbot.keyClicks(field, text)


def test_the_whole_table_shows_and_sorts_before_any_tree(driver, qtbot):
    driver.document.open(Project(table_of(x=[2.5, None, 1], name=["b", "<i>c", "a"])))
    view = rows_tab(driver).view
    assert headings(view) == ["row", "x", "name"] and column(view, "name") == ["b", "<i>c", "a"]
    for expected in (["1", "2.5", "blank"], ["2.5", "1", "blank"], ["2.5", "blank", "1"]):
        click_heading(qtbot, driver, view, "x")
        assert column(view, "x") == expected and not view.selectionModel().hasSelection()
    view.setFocus()
    for keys in ("Right", "Ctrl+Down"):
        driver.press(keys)
    assert column(view, "row") == ["1", "3", "2"]
    driver.press("Ctrl+Up")
    assert column(view, "row") == ["3", "1", "2"]


def test_only_the_rows_in_view_are_asked_for_even_when_all_are_selected(driver, monkeypatch):
    asked, flags = [], TextTable.flags
    monkeypatch.setattr(
        TextTable, "flags", lambda table, index: asked.append(index.row()) or flags(table, index)
    )
    driver.document.open(Project(table_of(x=np.arange(20_000))))
    view = rows_tab(driver).view
    view.setFocus()
    driver.press("Ctrl+A")
    driver.window.grab()
    assert view.selectionModel().selection().at(0).height() == 20_000
    assert 0 < len(set(asked)) < 200


def test_a_nodes_rows_with_the_mispredicted_marked(driver, model, qtbot):
    driver.show(model)
    driver.click_node(4)
    driver.press("Ctrl+R")
    panel = rows_tab(driver)
    assert column(panel.view, "row") == ["6", "8", "9"] and column(panel.view, "prediction") == ["no"] * 3
    assert column(panel.view, "wrong") == ["", "", "✕"]
    assert (panel.summary.whole, panel.only_mistakes.text()) == ("Node 4: 3 rows", "1 mispredicted")
    qtbot.mouseClick(
        panel.only_mistakes, Qt.MouseButton.LeftButton, pos=QPoint(8, panel.only_mistakes.height() // 2)
    )
    driver.settle()
    assert column(panel.view, "row") == ["9"]
    driver.click_node(1)
    assert not panel.view.isVisible() and not panel.copy.isEnabled()


def test_copying_and_saving(driver, model, tmp_path):
    driver.show(model)
    panel = rows_tab(driver)
    click_row(panel.view, 0)
    click_row(panel.view, 8, Qt.KeyboardModifier.ControlModifier)
    driver.press("Ctrl+C")
    copied = list(csv.DictReader(QApplication.clipboard().text().splitlines(), delimiter="\t"))
    assert [(row["row"], row["note"]) for row in copied] == [("1", "'=1+1"), ("9", "z")]

    driver.answer_files_with(tmp_path / "rows.csv")
    driver.click(panel.save)
    saved = list(csv.DictReader((tmp_path / "rows.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["wrong"] for row in saved] == ["no"] * 8 + ["yes"]
    assert "formula" in driver.messages()[0]


def test_the_end_of_a_long_path_comes_into_view_and_then_the_tree_comes_back(driver):
    model = grown(random_table(0, 2000))
    driver.show(model)
    document, canvas, panel = driver.document, driver.window.canvas, rows_tab(driver)
    leaves = column(panel.view, "leaf")[:50]
    row = max(range(50), key=lambda at: len(model.tree.shape.path(int(leaves[at].replace(",", "")))))
    click_row(panel.view, row)
    driver.settle()
    assert len(document.lit) > 10 and canvas.stage.contains(canvas.centre_of(int(document.lit[-1])))
    driver.click(panel.what_if.dismiss)
    assert canvas.is_fitted and canvas.stage.contains(canvas.centre_of(0))


def test_choosing_a_row_lights_its_path_and_a_change_moves_it(driver, model, qtbot):
    driver.show(model)
    document, panel = driver.document, rows_tab(driver)
    document.set_view(frozenset({2}))
    click_row(panel.view, 5)
    assert list(document.lit) == [0, 2, 4] and not document.folded
    fields, outcome = panel.what_if.fields, panel.what_if.outcome
    assert (fields["Sex"].text(), fields["Age"].text()) == ("male", "30")
    retype(qtbot, fields["Age"], "20")
    assert (
        list(document.lit) == [0, 2, 3]
        and "predicts maybe" in outcome.text()
        and "Before: no" in outcome.text()
    )
    qtbot.keyClick(fields["Sex"].parent(), Qt.Key.Key_Up)
    assert list(document.lit) == [0, 1]
    retype(qtbot, fields["Age"], "old")
    assert document.lit is None and "'old' is not a number" in outcome.text()
    driver.click(panel.what_if.reset)
    assert list(document.lit) == [0, 2, 4] and model.data.table["Age"].values[5] == 30
    driver.click(panel.what_if.dismiss)
    assert document.lit is None and document.folded == {2}


def test_a_save_leaves_out_what_a_row_unfolded_but_for_the_way_to_the_selection(driver, model, tmp_path):
    driver.show(model)
    document, panel = driver.document, rows_tab(driver)
    document.set_view(frozenset({2}))
    click_row(panel.view, 5)
    driver.answer_files_with(path := tmp_path / "traced.treewright")
    driver.press("Ctrl+S")
    driver.settle()
    assert load_project(path).folded == {2} and not document.folded
    document.select(4)
    driver.press("Ctrl+S")
    driver.settle()
    assert load_project(path).folded == frozenset()


def test_typing_a_row_in_a_project_without_rows(driver, model, qtbot):
    driver.document.open(without_rows(Project(None, model=model)))
    driver.press("Ctrl+T")
    qtbot.keyClicks(driver.window.focusWidget(), "male")
    driver.press("Tab")
    qtbot.keyClicks(driver.window.focusWidget(), "7")
    assert list(driver.document.lit) == [0, 2, 3]
    driver.document.select(2)
    driver.trigger("prune")
    assert list(driver.document.lit) == [0, 2]
    driver.window.show_tab("History")
    assert driver.document.lit is None


def test_sealed_rows_are_never_shown_with_a_prediction(driver):
    table = random_table(0, 100)
    model = grown(table, sealed=0.3, holdout=0.2, max_depth=2)
    sealed = model.data.rows(Role.SEALED)
    driver.show(model)
    panel = rows_tab(driver)
    for scope in range(panel.scope.count() - 1):
        driver.choose(panel.scope, panel.scope.itemText(scope))
        driver.settle()
        assert not np.isin([int(row) - 1 for row in column(panel.view, "row")], sealed).any()
    driver.choose(panel.scope, "Whole table")
    driver.settle()
    assert headings(panel.view) == ["row", *(spec.name for spec in table.specs)]
    click_row(panel.view, int(model.data.rows()[0]))
    assert driver.document.lit is not None
    click_row(panel.view, int(sealed[0]))
    assert driver.document.lit is None and not panel.what_if.isVisible()


def test_sealed_rows_that_a_filter_leaves_out_are_not_listed(driver):
    table = random_table(0, 100)
    sealed = grown(table, sealed=0.3, max_depth=2).data.roles == Role.SEALED
    model = grown(table, max_depth=2)
    roles = np.where(np.arange(100) < 50, model.data.roles, np.int8(Role.FILTERED))
    model = Model.of(replace(model.data, roles=roles), model.tree)
    driver.document.open(Project(table, model.settings, model, seal=Seal(sealed, 0.3)))
    panel = rows_tab(driver)
    driver.choose(panel.scope, "Left out")
    driver.settle()
    assert [int(row) - 1 for row in column(panel.view, "row")] == [*50 + np.flatnonzero(~sealed[50:])]
    driver.choose(panel.scope, "Whole table")
    driver.settle()
    click_row(panel.view, 50 + int(sealed[50:].argmax()))
    assert driver.document.lit is None


def test_a_chosen_row_is_dropped_when_a_new_tree_seals_it(driver):
    table = random_table(0, 100)
    sealing = grown(table, sealed=0.3, max_depth=2)
    driver.show(grown(table, max_depth=2))
    panel = rows_tab(driver)
    click_row(panel.view, int(sealing.data.rows(Role.SEALED)[0]))
    driver.document.perform(set_model("Grow", sealing))
    driver.settle()
    assert not any(field.text() for field in panel.what_if.fields.values())


def test_the_rows_of_named_nodes_are_saved_together_with_their_names(driver, model, tmp_path):
    driver.show(model)
    panel = rows_tab(driver)
    driver.choose(panel.scope, "Named nodes")
    driver.settle()
    assert not panel.save.isEnabled()
    tree = model.tree.with_annotation(3, Annotation(name="Boys")).with_annotation(2, Annotation(name="Men"))
    driver.document.perform(set_model("Name", model.with_tree(tree)))
    driver.settle()
    assert panel.summary.whole == "2 named nodes: 5 rows"
    driver.answer_files_with(tmp_path / "segments.csv")
    driver.click(panel.save)
    written = csv.DictReader((tmp_path / "segments.csv").read_text("utf-8-sig").splitlines())
    assert [(row["row"], row["segment"]) for row in written] == list(
        zip("56789", ["Boys", "Men", "Boys", "Men", "Men"], strict=True)
    )


def test_saving_rows_never_replaces_the_file_that_they_came_from(driver, qtbot, tmp_path):
    path, text = tmp_path / "own.csv", "age,y\n1,a\n2,b\n3,a\n"
    path.write_text(text)
    driver.open(path)
    driver.answer_files_with(path)
    with qtbot.captureExceptions() as raised:
        driver.click(rows_tab(driver).save)
    assert path.read_text() == text and "would replace own.csv" in str(raised[0][1])


def test_the_chosen_row_and_the_scrolling_outlast_a_change_of_theme_but_not_of_node(driver):
    driver.show(grown(random_table(0)))
    view = driver.window.show_tab("Rows").view
    driver.settle()
    click_row(view, 90)
    driver.settle()

    def place():
        return [index.row() for index in view.selectionModel().selectedRows()], view.rowAt(0)

    before = place()
    driver.trigger("dark")
    assert place() == before and before[0] == [90] and before[1] > 80
    driver.document.select(1)
    driver.settle()
    assert place() == ([], 0)

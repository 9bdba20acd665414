"""The dialogs that relabel a column and that explain a row."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from gui.dialogs.explanation import ExplanationDialog
from gui.dialogs.relabel import RelabelDialog
from tests.gui.tables import click_row, column
from tests.support import deriving, grown, table_of


@pytest.fixture
def model():
    return grown(table_of(sex=["f"] * 4 + ["m"] * 4, age=[10, 30] * 4, y=["yes"] * 4 + ["yes", "no"] * 2))


def labels(driver):
    drawing = driver.window.canvas.drawing
    return {" ".join(drawing.label(place, False).lines) for place in range(1, len(drawing.scene.drawn))}


def test_a_column_is_relabelled_and_undo_takes_it_back(driver, qtbot, model):
    driver.show(model)
    assert "m" in labels(driver)
    dialog = RelabelDialog(driver.document, "sex", driver.window)
    dialog.open()
    qtbot.keyClicks(dialog.name, "Gender")

    def type_label(text):
        cell = dialog.labels.visualItemRect(dialog.labels.item(1, 1))
        qtbot.mouseClick(dialog.labels.viewport(), Qt.MouseButton.LeftButton, pos=cell.center())
        editor = dialog.labels.viewport().focusWidget()
        editor.selectAll()
        qtbot.keyClicks(editor, text)
        driver.click(dialog.apply)

    type_label("f")
    assert "would both be shown as 'f'" in dialog.problem.text()
    type_label("Men")
    assert "Men" in labels(driver) and "m" not in labels(driver)
    view = driver.window.show_tab("Rows").view
    driver.settle()
    assert set(column(view, "Gender")) == {"f", "Men"}
    driver.trigger("undo")
    assert "m" in labels(driver)


def test_a_row_is_explained_with_columns_held_and_exported(driver, qtbot, model, tmp_path):
    driver.show(model)
    panel = driver.window.show_tab("Rows")
    driver.settle()
    click_row(panel.view, 5)
    driver.click(panel.what_if.explain)
    dialog = panel.findChild(ExplanationDialog)
    assert {line.what for line in dialog.explained.change_lines} == {"sex m → f", "age 30 → 20"}
    dialog.fixed.setCurrentRow(0)
    qtbot.keyClick(dialog.fixed, Qt.Key.Key_Space)
    driver.settle()
    assert [line.what for line in dialog.explained.change_lines] == ["age 30 → 20"]
    driver.click(dialog.copy)
    assert "with sex held fixed" in QApplication.clipboard().text()
    driver.answer_files_with(tmp_path / "row.svg")
    driver.click(dialog.export)
    assert "age 30 → 20" in (tmp_path / "row.svg").read_text()


def test_a_typed_row_has_the_sources_of_derived_columns_as_its_fields(driver, qtbot):
    table = deriving(table_of(a=[1, 2, 8, 9], b=[10] * 4, y=list("nnyy")), share="a / b")
    driver.show(grown(table, ignore=("a", "b")))
    panel = driver.window.show_tab("Rows")
    driver.settle()
    click_row(panel.view, 0)
    assert list(panel.what_if.fields) == ["a", "b"] and list(driver.document.lit) == [0, 1]
    panel.what_if.fields["b"].selectAll()
    qtbot.keyClicks(panel.what_if.fields["b"], "1")
    assert list(driver.document.lit) == [0, 2]

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from engine.data.reading import read_table
from gui.dialogs.column.dialog import ColumnDialog
from gui.panels.columns.panel import ColumnsPanel
from tests.support import deriving, grown

ROWS = "Loan amount,Price,Town,y\n10,20,Leeds,a\n30,0,York,b\n8,2,Bath,a\n40,5,,b\n"


@pytest.fixture
def dialog(driver):
    driver.show(grown(read_table(ROWS)))
    driver.click(driver.window.findChild(ColumnsPanel).add)
    return shown(driver, ColumnDialog)


def shown(driver, kind):
    return next(each for each in driver.window.findChildren(kind) if each.isVisible())


def typed(driver, field, text):
    for letter in text:
        QTest.keyClick(field, letter)
    driver.settle()


def last_column(dialog):
    cells = dialog.first_values.model()
    return [cells.index(row, cells.columnCount() - 1).data() for row in range(cells.rowCount())]


def from_menu(driver, name, entry):
    panel = driver.window.findChild(ColumnsPanel)
    line = next(each for each in panel.model.lines if each and each.column.name == name)
    panel.list.menu_requested.emit(line, QPoint(0, 0))
    menu = shown(driver, QMenu)
    next(action for action in menu.actions() if action.text() == entry).trigger()
    menu.close()
    driver.settle()


def test_names_are_completed_values_show_as_typed_and_the_tree_stays(driver, dialog):
    before, field = driver.document.model, dialog.formula
    assert not dialog.confirm.isEnabled()
    typed(driver, field, "amo")
    QTest.keyClick(field.popup, Qt.Key.Key_Return)
    typed(driver, field, " / pr")
    assert "no column 'pr'" in dialog.problem.text() and not dialog.confirm.isEnabled()
    QTest.keyClick(field.popup, Qt.Key.Key_Tab)
    driver.settle()
    assert field.text() == '"Loan amount" / Price' and not dialog.problem.isVisible()
    assert last_column(dialog) == ["0.5", "blank", "4", "8"]
    assert dialog.histogram.histogram.counts.sum() == 3 and "1 blank" in dialog.histogram.histogram.summary
    typed(driver, dialog.name, "price")
    assert "already has a column" in dialog.problem.text()
    typed(driver, dialog.name, " share")
    driver.click(dialog.confirm)
    model = driver.document.model
    assert model.lineage is before.lineage and model.columns[-1].name == "price share"
    driver.trigger("undo")
    assert driver.document.model is before and len(driver.document.table.columns) == 4


def test_nothing_is_completed_inside_a_text_and_a_leak_is_named(driver, dialog):
    typed(driver, dialog.formula, "y = 'a")
    assert not dialog.formula.popup.isVisible()
    typed(driver, dialog.formula, "'")
    assert "leak" in dialog.leak.text() and dialog.histogram.histogram.words == ("false", "true")


def test_a_ratio_and_a_difference_need_no_typing(driver, dialog):
    dialog.ways["Ratio"].click()
    driver.settle()
    assert last_column(dialog) == ["0.5", "blank", "4", "8"]
    dialog.ways["Difference"].click()
    pair = dialog.builders["Difference"]
    driver.choose(pair.first, "Price")
    driver.choose(pair.second, "Loan amount")
    driver.click(dialog.confirm)
    assert driver.document.table["Price minus Loan amount"].values.tolist() == [10, -30, -6, -35]


def test_values_are_grouped_by_clicks(driver, dialog):
    dialog.ways["Groups of values"].click()
    driver.settle()
    groups = dialog.builders["Groups of values"]
    items = [groups.values.findItems(town, Qt.MatchFlag.MatchExactly)[0] for town in ("Leeds", "York")]
    for item in items:
        at = groups.values.visualItemRect(item).center()
        QTest.mouseClick(groups.values.viewport(), Qt.MouseButton.LeftButton, pos=at)
    driver.click(groups.join)
    assert last_column(dialog) == ["Leeds, York", "Leeds, York", "Bath", "blank"]
    items[1].setText(2, "The north's")
    groups.rest.click()
    driver.settle()
    assert last_column(dialog) == ["The north's", "The north's", "Other", "blank"]
    driver.click(dialog.confirm)
    assert driver.document.table["Town group"].spec.labels == ("Other", "The north's")


def test_a_column_is_changed_and_removed_unless_it_is_in_use(driver):
    driver.show(grown(deriving(read_table(ROWS), twice="2 * Price", more="twice + 1")))
    from_menu(driver, "twice", "Change the formula…")
    dialog = shown(driver, ColumnDialog)
    QTest.keyClick(dialog.formula, Qt.Key.Key_End)
    typed(driver, dialog.formula, " * 5")
    driver.click(dialog.confirm)
    assert driver.document.table["more"].values.tolist() == [201, 1, 21, 51]
    from_menu(driver, "twice", "Remove the column")
    assert "'more' is made from it" in driver.messages()[0]
    from_menu(driver, "more", "Remove the column")
    assert driver.document.model.columns[-1].name == driver.document.table.columns[-1].name == "twice"


def test_a_newer_file_takes_the_tables_place_under_the_tree(driver, tmp_path):
    driver.show(before := grown(deriving(read_table(ROWS), twice="2 * Price")))
    (path := tmp_path / "newer.csv").write_text(ROWS + "50,7,Ely,b\n")
    driver.answer_files_with(path)
    driver.trigger("replace-table")
    document = driver.document
    assert np.array_equal(document.table["twice"].values, [40, 0, 4, 10, 14])
    assert document.model.lineage is before.lineage and document.model.train.rows[0] == 5
    driver.trigger("undo")
    assert document.model is before and document.table.rows == 4

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from engine.data.table import Kind
from engine.project.operations.settings import change_settings
from engine.project.project import Project
from engine.settings import Criterion, Settings
from gui.dialogs.reading.column_editor import ColumnEditor
from gui.dialogs.row_filter import RowFilter
from tests.support import table_of

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(driver):
    random = np.random.default_rng(0)
    table = table_of(
        row=np.arange(100),
        age=[None, -200, *random.integers(18, 60, 98).tolist()],
        size=random.choice(["S", "M", "L"], 100),
        **{"<b>paid": (y := random.integers(0, 2, 100)) * 5, "y": np.where(y, "yes", "no")},
    )
    driver.document.open(Project(table, Settings(target="y")))
    driver.settle()
    return driver.window.workspace.columns


def names(panel):
    return [line.column.name if line else "—" for line in panel.model.lines]


def spot(panel, name, x):
    return QPoint(x, panel.list.visualRect(panel.model.index(names(panel).index(name))).center().y())


def test_the_lines_say_what_each_column_holds(panel):
    assert names(panel) == ["age", "size", "<b>paid", "y", "—", "row"]
    details = [panel.model.details(line) for line in panel.model.lines if line]
    assert details == ["number · 1 blank", "category", "leak? · number", "target · category", "row number"]
    assert panel.summary.text().split() == ["100", "rows", "·", "75", "train", "·", "25", "holdout"]
    assert "&lt;b&gt;paid" in panel.model.index(2).data(Qt.ItemDataRole.ToolTipRole)


def test_one_click_leaves_a_column_out_or_brings_one_back(panel, driver, qtbot):
    assert panel.warning.isVisible() and "<b>paid alone" in panel.warning.text()
    for name in ("<b>paid", "row", "y"):
        qtbot.mouseClick(panel.list.viewport(), LEFT, pos=spot(panel, name, 18))
        driver.settle()
    settings = driver.document.settings
    assert (settings.ignore, settings.use) == (("<b>paid",), ("row",)) and not panel.warning.isVisible()
    driver.press("Ctrl+Z")
    assert driver.document.settings.use == ()


def test_search_and_the_keyboard(panel, driver, qtbot):
    qtbot.keyClicks(panel.search, "E")
    assert names(panel) == ["age", "size"]
    panel.list.setFocus()
    driver.press("Ctrl+A")
    driver.press("Space")
    assert driver.document.settings.ignore == ("age", "size")
    driver.press("Return")
    assert panel.findChild(ColumnEditor).isVisible()


def test_the_menu_changes_a_kind(panel, driver, qtbot):
    qtbot.mouseClick(panel.list.viewport(), LEFT, pos=spot(panel, "age", panel.list.viewport().width() - 8))
    menu = panel.findChild(QMenu)
    category = next(action for action in menu.actions() if action.text() == "Category")
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(category).center())
    driver.settle()
    assert driver.document.table["age"].kind is Kind.CATEGORY
    driver.trigger("undo")
    assert panel.model.lines[0].column.kind is Kind.NUMBER


def edit(panel, name, qtbot):
    qtbot.mouseDClick(panel.list.viewport(), LEFT, pos=spot(panel, name, 60))
    return panel.findChild(ColumnEditor)


def test_putting_values_in_order(panel, driver, qtbot):
    editor = edit(panel, "size", qtbot)
    driver.choose(editor.kind, "Number")
    driver.settle()
    assert "cannot be a number" in editor.problem.text() and not editor.confirm.isEnabled()
    driver.choose(editor.kind, "Ordered")
    driver.settle()
    driver.click(editor.down)
    driver.click(editor.confirm)
    assert driver.document.table["size"].spec.labels == ("M", "S", "L")
    assert driver.document.table.options.orders == (("size", ("M", "S", "L")),)


def test_declaring_a_value_blank_and_pressing_enter_at_once(panel, driver, qtbot):
    editor = edit(panel, "age", qtbot)
    qtbot.keyClicks(editor.blanks, "-200")
    qtbot.keyClick(editor.blanks, Qt.Key.Key_Return)
    driver.settle()
    assert panel.model.details(panel.model.lines[0]) == "number · 2 blank"


def test_filtering_the_rows(panel, driver, qtbot):
    passing = np.count_nonzero(driver.document.table["age"].values >= 30)
    driver.click(panel.filter)
    dialog = panel.findChild(RowFilter)
    driver.choose(dialog.column, "age")
    qtbot.keyClicks(dialog.value, "30x")
    driver.settle()
    assert "not a number" in dialog.outcome.text() and not dialog.confirm.isEnabled()
    qtbot.keyClick(dialog.value, Qt.Key.Key_Backspace)
    driver.click(dialog.add)
    assert dialog.outcome.text() == f"{passing} of 100 rows pass."
    driver.click(dialog.confirm)
    assert driver.document.settings.where == ("age >= 30",) and panel.filter.isChecked()
    assert f"{100 - passing} filtered out" in " ".join(panel.summary.text().split())


@pytest.mark.parametrize("entries", [("S", "L"), ("S, L",), ("S", "S or L")])
def test_a_further_value_joins_those_before_it(panel, driver, qtbot, entries):
    size = driver.document.table["size"]
    passing = np.count_nonzero(size.values != size.spec.labels.index("M"))
    driver.click(panel.filter)
    dialog = panel.findChild(RowFilter)
    assert dialog.outcome.text() == "No condition is set."
    driver.choose(dialog.column, "size")
    for text in entries:
        qtbot.keyClicks(dialog.value, text)
        driver.click(dialog.add)
    assert dialog.outcome.text() == f"{passing} of 100 rows pass."
    driver.click(dialog.confirm)
    assert driver.document.settings.where == ("size in S, L",)


def test_a_target_of_two_numbers_is_called_classes_while_it_is_learned_so(panel, driver):
    def details():
        driver.settle()
        return panel.model.details(panel.model.lines[names(panel).index("<b>paid")])

    driver.document.perform(change_settings("Predict", **vars(Settings(target="<b>paid"))))
    assert details() == "target · two classes"
    driver.document.perform(
        change_settings("Predict", **vars(Settings(target="<b>paid", criterion=Criterion.MSE)))
    )
    assert details() == "target · number"


def test_a_code_for_blank_is_offered_ahead_of_the_leak_that_it_causes(panel, driver):
    assert not panel.blank_warning.isVisible() and not panel.make_blank.isVisible()
    random = np.random.default_rng(0)
    is_off = np.arange(200) % 5 == 0
    readings = {name: np.where(is_off, -200, random.random(200).round(2)) for name in ("a", "b", "y")}
    table = table_of(**readings, balance=np.arange(-300, 100, 2), age=np.where(is_off[::-1], 999, 30))
    driver.document.open(Project(table, Settings(target="y")))
    driver.settle()
    assert panel.blank_warning.text() == "-200 looks like a code for blank in 3 columns."
    assert panel.warning.isVisible() and panel.blank_warning.y() < panel.warning.y()

    driver.click(panel.make_blank)
    changed = driver.document.table
    assert [np.isnan(column.values).sum() for column in changed.columns] == [40, 40, 40, 0, 0]
    assert changed.options.blanks_of("a") == ("-200",) and not any(
        "-200" in note.text for note in changed.notes
    )
    assert not panel.warning.isVisible()
    assert panel.blank_warning.text() == "999 looks like a code for blank in age."
    driver.click(panel.make_blank)
    assert not panel.blank_warning.isVisible() and not panel.make_blank.isVisible()

    driver.press("Ctrl+Z")
    driver.press("Ctrl+Z")
    assert driver.document.table is table and panel.make_blank.text() == "Treat -200 as blank"

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.learning.headline import headline_scores
from engine.project.project import Variant
from engine.tree.tree import Annotation
from engine.validation.metrics import AUC
from gui.dialogs.compare import CompareDialog, show_comparison
from gui.panels.variants.panel import VariantChooser
from tests.gui.tables import click_row, column, headings
from tests.support import grown, random_table


def answer_with_name(name):
    def answer():
        dialog = QApplication.activeModalWidget()
        QTest.keyClicks(dialog.focusWidget(), name)
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)

    QTimer.singleShot(0, answer)


def names(document):
    return [variant.name for variant in document.project.variants]


@pytest.fixture
def panel(driver, qtbot):
    """The whole tree is kept, and the current one has node 1 pruned."""
    driver.show(grown(random_table(0, 400), max_depth=3, holdout=0.25))
    answer_with_name("R&D <b>")
    driver.press("Ctrl+K")
    with qtbot.waitActive(driver.window):
        driver.window.activateWindow()
    driver.click_node(1)
    driver.trigger("prune")
    return driver.window.show_tab("Variants")


def test_the_table_of_scores(driver, panel):
    kept, current = driver.document.project.variants[0].model, driver.document.model
    assert column(panel.view, "Variant") == ["R&D <b>", "Current tree (not kept)"]
    assert column(panel.view, "Leaves") == ["8", "5"]
    assert column(panel.view, "Holdout") == [
        headline_scores(kept)[1].figure,
        f"* {headline_scores(current)[1].figure}",
    ]


def test_the_table_has_the_auc_and_a_key_but_no_empty_column(driver, panel):
    models = driver.document.project.variants[0].model, driver.document.model
    kept, current = (dict(headline_scores(model)[1].others)[AUC] for model in models)
    assert column(panel.view, "Holdout AUC") == [f"{kept:.3f}", f"* {current:.3f}"]
    assert panel.key.whole == "Scores are accuracy. * Holdout: seen while editing."
    hidden = [name for at, name in enumerate(headings(panel.view)) if panel.view.isColumnHidden(at)]
    assert hidden == ["Cross-validated"]


def test_switching_keeps_the_tree_that_is_left(driver, panel):
    document, pruned = driver.document, driver.document.model
    click_row(panel.view, 0, twice=True)
    assert names(document) == ["R&D <b>", "Untitled"] and document.model is document.project.variants[0].model
    chooser = driver.window.findChild(VariantChooser)
    assert chooser.text() == "Variant: R&&D <b>"
    chooser.menu().popup(chooser.pos())
    entry = chooser.menu().actionGeometry(chooser.menu().actions()[1])
    QTest.mouseClick(chooser.menu(), Qt.MouseButton.LeftButton, pos=entry.center())
    assert document.model is pruned and len(names(document)) == 2


def test_renaming_and_deleting_can_be_undone(driver, panel, qtbot):
    click_row(panel.view, 0)
    answer_with_name("Whole")
    driver.click(panel.rename)
    assert names(driver.document) == ["Whole"]
    with qtbot.waitActive(driver.window):
        driver.window.activateWindow()
    panel.view.setFocus()
    driver.press("Delete")
    assert names(driver.document) == [] and not panel.compare.isEnabled()
    driver.press("Ctrl+Z")
    assert names(driver.document) == ["Whole"]


def test_comparing_marks_where_two_differ(driver, panel, qtbot):
    driver.click(panel.compare)
    dialog = driver.window.findChild(CompareDialog)
    driver.settle()
    assert dialog.comparison is not None
    left, right = (side.document for side in dialog.sides)
    assert list(left.lit) == list(left.tree.shape.subtree(1)) and list(right.lit) == [1]
    assert column(dialog.view, "Difference") == ["Only the left tree splits"]
    table = driver.document.table
    ours, theirs = (side.model.predict(table).values for side in dialog.sides)
    assert f"They disagree on {(ours != theirs).sum()} of {table.rows} rows" in dialog.summary.text()
    assert "accuracy" in dialog.sides[0]._scores.toolTip()
    click_row(dialog.view, 0)
    assert left.selected == right.selected == 1
    qtbot.keyClick(dialog.sides[1].chooser, Qt.Key.Key_Up)
    driver.settle()
    assert dialog.comparison is not None
    assert left.lit is right.lit is None and "same" in dialog.summary.text()
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert len(driver.document.tree.leaves) == 5


def test_every_selected_row_stays_selected_through_a_refresh(driver, panel):
    click_row(panel.view, 0)
    click_row(panel.view, 1, Qt.KeyboardModifier.ControlModifier)
    # Or Qt would take Ctrl to be held still.
    QTest.keyClick(panel.view, Qt.Key.Key_Shift)
    driver.trigger("dark")
    assert len(panel.view.selectionModel().selectedRows()) == 2


def test_hundreds_of_differences_wrap_as_they_come_into_view(driver):
    first = grown(random_table(0, 1500, classes=0), max_leaves=300)
    shifted = {leaf: Annotation(override=99.0) for leaf in first.tree.leaves.tolist()}
    second = first.with_tree(replace(first.tree, annotations=shifted))
    view = show_comparison(driver.window, Variant("A", first), Variant("B", second)).view
    driver.settle()
    assert view.model().rowCount() == 300
    view.scrollTo(view.model().index(250, 0), view.ScrollHint.PositionAtTop)
    driver.settle()
    assert view.rowHeight(250) >= view.sizeHintForRow(250) > 30

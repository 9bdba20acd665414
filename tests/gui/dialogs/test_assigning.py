"""Giving actions in the window, and pruning over them."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.editing.assigning import assigned
from gui.dialogs.assigning import ActionDialog, AssignMenu, OneActionDialog
from tests.editing_support import steps_model


def names(document):
    return [document.tree.action_name(leaf) for leaf in document.tree.leaves]


@pytest.fixture
def mixed(driver):
    driver.show(assigned(assigned(steps_model(), [3], "R&D"), [4], "Wait"))
    return driver


def test_a_new_action_goes_to_the_selected_leaves(driver):
    driver.show(steps_model())
    driver.click_node(1)
    canvas = driver.window.canvas
    QTest.mouseClick(
        canvas, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, canvas.centre_of(5).toPoint()
    )
    driver.press("A")
    dialog = driver.window.findChild(ActionDialog)
    QTest.keyClicks(dialog.name, "Decline")
    assert dialog.colour.currentText() == "Red"
    driver.click(dialog.apply)
    assert names(driver.document) == ["Decline", "", "Decline", ""]
    assert not driver.document.model.edited
    driver.trigger("undo")
    assert names(driver.document) == [""] * 4


def test_the_menu_previews_and_assigns(mixed):
    mixed.click_node(1)
    entries = mixed.window.workspace.node_menu.actions()
    menu = next(each for each in mixed.window.findChildren(AssignMenu) if each.menuAction() in entries)
    menu.popup(QPoint(200, 200))
    assert [entry.text() for entry in menu.actions()] == ["R&&D", "Wait", "", "New action…"]
    QTest.keyClick(menu, Qt.Key.Key_Down)
    mixed.settle()
    text = mixed.window.workspace.stage.preview_strip.text
    assert "6 rows change action" in text and "R&D: 25.0% → 75.0% of rows, 100% → 33.3% b" in text
    # Neither the scores nor the other action change.
    assert "accuracy" not in text and "leaves" not in text and "Wait" not in text
    QTest.keyClick(menu, Qt.Key.Key_Return)
    assert names(mixed.document) == ["R&D", "R&D", "Wait", "Wait"]


def test_a_prune_over_different_actions_asks(mixed):
    mixed.click_node(2)
    mixed.press("P")
    dialog = mixed.window.findChild(OneActionDialog)
    assert len(mixed.document.tree.leaves) == 4
    QTest.keyClick(dialog.choice, Qt.Key.Key_Down)
    mixed.click(dialog.apply)
    assert names(mixed.document) == ["", "Wait"]
    mixed.trigger("undo")
    assert names(mixed.document) == ["", "R&D", "Wait", "Wait"]

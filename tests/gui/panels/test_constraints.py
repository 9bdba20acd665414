"""The default learner, the minimum leaf as a share, monotone columns and wild targets, in the window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from engine.learning.monotone import broken_splits
from engine.project.in_force import showing
from engine.project.project import Project
from engine.settings import Algorithm, Direction, Monotone, Pruning, Settings
from gui.panels.preview import PreviewStrip
from tests.support import grown, table_of


@pytest.fixture
def opened(driver):
    def opened(rows=400, slip=None):
        random = np.random.default_rng(0)
        x, z = random.normal(size=(2, rows)).round(2)
        y = (3 * x * x + z + random.normal(size=rows)).round(2)
        y[11] = slip or y[11]
        driver.document.open(Project(table_of(x=x, z=z, y=y), Settings("y")))
        driver.settle()
        return driver.document

    return opened


def test_choosing_a_pruning_chooses_cart_and_says_so(window, driver, opened):
    document, prune, said = opened(), window.workspace.settings.fields["prune"], []
    document.message.connect(said.append)
    assert (window.toolbar.algorithm.currentText(), prune.currentIndex()) == ("Recommended", -1)
    driver.choose(prune, "Cross-validated")
    assert (window.toolbar.algorithm.currentText(), document.settings.prune) == ("CART", Pruning.CV)
    assert "now CART" in said[-1]
    driver.choose(window.toolbar.algorithm, "Recommended")
    assert document.settings == Settings("y")


def test_a_small_table_gets_cart_and_keeps_the_choice(driver, opened):
    document = opened(rows=30)
    driver.grow()
    assert document.model.settings.algorithm is Algorithm.CART
    assert showing(document.project, document.model).settings == Settings("y")


def test_the_minimum_leaf_takes_a_share_or_rows(window, driver, opened, qtbot):
    document, field = opened(), window.workspace.settings.fields["min_leaf"]
    for text, least in (("12%", 36), ("20", 20)):
        field.setFocus()
        field.selectAll()
        qtbot.keyClicks(field, text)
        driver.press("Ctrl+G")
        model = document.model
        assert (field.text(), model.settings.min_leaf) == (text, least)
        assert model.train.rows[model.tree.leaves].min() >= least


def test_a_column_is_made_monotone_from_its_menu(window, driver, opened):
    document, panel = opened(), window.workspace.columns
    driver.grow()
    document.message.connect((said := []).append)
    panel.list.menu_requested.emit(panel.model.lines[0], QPoint())
    menu = next(menu for menu in panel.findChildren(QMenu) if menu.title() == "Monotone")
    next(action for action in menu.actions() if action.text().startswith("Up")).trigger()
    menu.parent().close()
    assert panel.model.details(panel.model.lines[0]) == "monotone up"
    assert f"not monotone at {len(broken_splits(document.model))} split" in said[-1]
    driver.grow()
    assert len(document.model.tree.leaves) > 1
    assert not broken_splits(document.model)


def test_one_click_leaves_out_a_wild_target_and_undo_brings_it_back(window, driver, opened):
    document, panel = opened(slip=2500.5), window.workspace.columns
    assert "2500.5 in row 12" in panel.wild_warning.text()
    driver.click(panel.leave_out)
    assert "1 filtered out" in " ".join(panel.summary.text().split())
    assert not panel.wild_warning.isVisible()
    driver.press("Ctrl+Z")
    assert (document.settings.where, panel.leave_out.isVisible()) == ((), True)


def test_the_preview_of_an_edit_says_that_it_would_break_the_order(window, driver):
    table = table_of(x=[1, 2] * 20, y=[5.25, 2.25, 5.75, 2.75] * 10)
    driver.show(grown(table, max_depth=0, monotone=(Monotone("x", Direction.UP),)))
    driver.click(window.inspector.buttons["own-split"])
    said = window.findChild(PreviewStrip).text
    assert "x is monotone up, but as it rises the mean goes from 5.5 in node 1 to 2.5 in node 2." in said

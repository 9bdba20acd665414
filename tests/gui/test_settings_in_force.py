import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from engine.data.table import Kind
from engine.editing import sizing
from engine.editing.annotating import described
from engine.learning.fit import grow_model
from engine.project.operations.variants import keep_variant
from engine.project.project import Project
from engine.project.storage.archive import load_project, save_project
from engine.settings import Cost, Pruning, Settings
from gui.diagram.cards.badges import Badge
from gui.dialogs.costs import CostsDialog
from gui.panels.variants.panel import VariantChooser
from gui.shell.status import StatusLine
from tests.support import random_table

LEFT = Qt.MouseButton.LeftButton
SETTINGS = Settings(target="y", prune=Pruning.NONE, max_depth=2)


@pytest.fixture
def first(driver):
    """The tree that is open. Its root splits on `amount`."""
    table = random_table(2, 400)
    model = described(grow_model(table, SETTINGS), 1, "Low", "Why")
    assert model.tree.split(0).column == 0
    driver.document.open(Project(table, SETTINGS, model))
    driver.settle()
    return model


@pytest.fixture
def panel(window):
    return window.workspace.settings


def click_column(driver, qtbot, name, x=18):
    columns = driver.window.workspace.columns
    row = [line and line.column.name for line in columns.model.lines].index(name)
    spot = columns.list.visualRect(columns.model.index(row)).center().y()
    qtbot.mouseClick(columns.list.viewport(), LEFT, pos=QPoint(x % columns.list.viewport().width(), spot))
    driver.settle()


def type_into(driver, qtbot, field, text):
    field.setFocus()
    field.selectAll()
    qtbot.keyClicks(field, text + "\r")
    driver.settle()


def press_on(driver, node, keys):
    driver.click_node(node)
    driver.press(keys)


def choose_variant(driver, qtbot, name):
    menu = driver.window.findChild(VariantChooser).menu()
    menu.popup(QPoint(0, 0))
    entry = next(action for action in menu.actions() if action.text() == name)
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
    driver.settle()


def root_card(window):
    return window.canvas.drawing.card(0)


def test_an_unticked_column_is_marked_and_no_longer_offered_or_grown_on(window, driver, qtbot, first):
    document, inspector = driver.document, window.inspector
    driver.settle()
    assert inspector.candidates.found
    click_column(driver, qtbot, "amount")
    assert document.tree.shape is first.tree.shape and document.tree.annotations == first.tree.annotations
    assert Badge.EXCLUDED in root_card(window).badges
    assert inspector.split.excluded.isVisible() and "amount is left out" in inspector.split.excluded.text()
    driver.settle()
    assert inspector.candidates.found
    assert 0 not in [found.split.column for found in inspector.candidates.found]
    press_on(driver, 0, "Shift+G")
    assert document.tree.used_columns and 0 not in document.tree.used_columns
    assert not root_card(window).badges and not inspector.split.excluded.isVisible()
    driver.press("Ctrl+Z")
    driver.press("Ctrl+Z")
    assert document.model is first and not root_card(window).badges


def test_costs_and_weights_change_the_tree_in_view_and_are_saved(
    window, driver, panel, qtbot, first, tmp_path
):
    document = driver.document
    driver.click(panel.more)
    driver.click(panel.costs)
    dialog = panel.findChild(CostsDialog)
    qtbot.keyClick(dialog.table, Qt.Key.Key_9)
    qtbot.keyClicks(dialog.table.focusWidget(), "99")
    driver.click(dialog.buttons.button(dialog.buttons.StandardButton.Ok))
    assert {document.tree.predicted(leaf) for leaf in document.tree.leaves} == {"class 0"}
    assert root_card(window).aside != "weighted" and not window.inspector.weighting.isVisible()

    driver.choose(panel.fields["weight"], "count")
    driver.settle()
    assert document.tree.train.weight[0] == document.table["count"].values[first.data.rows()].sum()
    assert root_card(window).aside == "weighted"
    assert "weighted by count" in window.inspector.weighting.text()
    assert window.workspace.scores.figures[0].name.text() == "training weighted cost per row"
    assert not panel.pending.isVisible()

    driver.answer_files_with(tmp_path / "kept.treewright")
    driver.trigger("save")
    kept = load_project(tmp_path / "kept.treewright").model
    assert kept.settings.weight == "count" and kept.tree.annotation(1).name == "Low"
    assert np.array_equal(kept.tree.prediction, document.tree.prediction)


def test_a_limit_stops_growing_until_it_is_raised(driver, panel, qtbot, first):
    leaf = int(first.tree.leaves[1])
    press_on(driver, leaf, "Shift+G")
    assert "is 2. Raise that" in driver.messages()[0] and driver.document.model is first
    driver.window.activateWindow()
    type_into(driver, qtbot, panel.fields["max_depth"], "3")
    press_on(driver, leaf, "Shift+G")
    assert len(driver.document.tree.leaves) == len(first.tree.leaves) + 1


def test_the_holdout_waits_for_a_new_tree_and_the_window_says_so(driver, panel, qtbot, first):
    type_into(driver, qtbot, panel.fields["holdout"], "50%")
    assert driver.document.model is first
    assert panel.pending.isVisible()
    assert panel.pending.text() == "Not in force until you grow a new tree: the holdout."
    driver.click(panel.regrow)
    # One row has a copy, which goes with it to the training side.
    assert driver.document.model.holdout.rows[0] == 199
    assert not panel.pending.isVisible() and not panel.regrow.isVisible()


def test_a_column_that_is_read_anew_reaches_the_tree(window, driver, qtbot, first):
    click_column(driver, qtbot, "count", -8)
    menu = window.workspace.columns.findChild(QMenu)
    category = next(action for action in menu.actions() if action.text() == "Category")
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(category).center())
    driver.settle()
    tree = driver.document.tree
    assert tree.columns[1].kind is Kind.CATEGORY and tree.annotations == first.tree.annotations
    assert np.array_equal(tree.train.rows, first.tree.train.rows)


def test_a_variant_brings_its_settings_into_view(window, driver, panel, qtbot, first):
    driver.document.perform(keep_variant("Plain", first))
    click_column(driver, qtbot, "amount")
    type_into(driver, qtbot, panel.fields["min_leaf"], "30")
    choose_variant(driver, qtbot, "Plain")
    assert driver.document.model is first and driver.document.settings == SETTINGS
    assert panel.fields["min_leaf"].text() == "" and not panel.pending.isVisible()
    choose_variant(driver, qtbot, "Untitled")
    assert panel.fields["min_leaf"].text() == "30" and Badge.EXCLUDED in root_card(window).badges


def test_costs_that_were_saved_unapplied_wait_for_a_click(driver, panel, first, tmp_path):
    costly = Settings(target="y", costs=(Cost("class 0", "class 1", 999),))
    save_project(Project(first.data.table, costly, first), tmp_path / "old.treewright")
    driver.open(tmp_path / "old.treewright")
    assert np.array_equal(driver.document.tree.prediction, first.tree.prediction)
    assert "not yet in force" in panel.pending.text()
    driver.click(panel.apply)
    assert not driver.document.tree.prediction.any() and not panel.pending.isVisible()


@pytest.mark.threads
def test_the_size_tabs_cross_validation_shows_progress_and_can_be_cancelled(
    window, driver, qtbot, first, monkeypatch
):
    status, real, is_held = window.findChild(StatusLine), sizing.size_curve, threading.Event()

    def held(problem, tree, rows, progress, grower):
        if is_held.is_set():
            progress.report(0.5)
            progress.stop.wait(60)
        return real(problem, tree, rows, progress, grower)

    is_held.set()
    monkeypatch.setattr(sizing, "size_curve", held)
    size = window.show_tab("Size")
    driver.document.open(driver.document.project)
    qtbot.waitUntil(lambda: status.bar.isVisible() and status.bar.value() > 500, timeout=60_000)
    assert status.job_text.text().startswith("Cross-validating")
    driver.click(status.cancel)
    assert size.chart.curve is None and size.validate.isVisible() and not status.bar.isVisible()
    press_on(driver, 1, "P")
    assert size.chart.curve is None
    is_held.clear()
    driver.click(size.validate)
    assert size.chart.curve is not None and not size.validate.isVisible()

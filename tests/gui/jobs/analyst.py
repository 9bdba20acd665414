"""The clicks and keys that an analyst's jobs share."""

import sqlite3
from contextlib import closing

import pandas as pd
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from gui.dialogs.assigning import ActionDialog
from gui.dialogs.measure import MeasureDialog
from tests.gui.tables import choose_from, click_through


def opened(driver, kind):
    return next(each for each in driver.window.findChildren(kind) if each.isVisible())


def type_into(field, text):
    QTest.keySequence(field, "Ctrl+A")
    QTest.keyClicks(field, text)


def pick(driver, box, text):
    """Opens a drop-down list, and clicks an entry."""
    box.showPopup()
    view, entry = box.view(), box.model().index(box.findText(text), 0)
    view.scrollTo(entry)
    at = view.visualRect(entry).center()
    QTest.mouseMove(view.viewport(), at)
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=at)
    driver.settle()


def from_column_menu(driver, name, *entries):
    panel = driver.window.workspace.columns
    row = next(at for at, line in enumerate(panel.model.lines) if line and line.column.name == name)
    panel.list.scrollTo(index := panel.model.index(row, 0))
    at, viewport = panel.list.visualRect(index).center(), panel.list.viewport()
    QTest.mouseClick(viewport, Qt.MouseButton.RightButton, pos=at)
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, viewport.mapToGlobal(at))
    QApplication.sendEvent(viewport, event)
    click_through(opened(driver, QMenu), entries)
    driver.settle()


def grow_each_branch(driver):
    window = driver.window
    for node in driver.document.tree.children(0):
        window.canvas.fit()
        driver.settle()
        driver.click_node(node)
        driver.click(window.inspector.buttons["grow-here"])


def add_money(driver, panel, amount, name, of_events):
    driver.click(panel.measure)
    dialog = opened(driver, MeasureDialog)
    (item,) = dialog.columns.findItems(amount, Qt.MatchFlag.MatchExactly)
    dialog.columns.scrollToItem(item)
    at = dialog.columns.visualItemRect(item).center()
    QTest.mouseClick(dialog.columns.viewport(), Qt.MouseButton.LeftButton, pos=at)
    if of_events:
        QTest.keyClick(dialog.events_only, Qt.Key.Key_Space)
    type_into(dialog.name, name)
    driver.click(dialog.apply)


def assign(driver, panel, leaves, name):
    choose_from(driver, panel.assign, leaves, "New action")
    dialog = opened(driver, ActionDialog)
    type_into(dialog.name, name)
    driver.click(dialog.apply)


def export_sql(driver, path):
    """Returns a function that runs the query on a DataFrame."""
    driver.answer_files_with(path)
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().confirm.click())
    driver.trigger("export-sql")
    assert "agrees on" in " ".join(driver.messages())

    def run(frame):
        with closing(sqlite3.connect(":memory:")) as database:
            frame.to_sql("data", database, index=False)
            return pd.read_sql(path.read_text("utf-8"), database)

    return run


def money(total):
    return f"{total / 1e6:.3g}M" if total > 999_500 else f"{total / 1e3:.3g}k"

import sqlite3
import threading
from contextlib import closing

import pandas as pd
import pytest
from PySide6.QtCore import Qt

from gui.dialogs.reading.database import DatabaseDialog
from gui.widgets import preferences

ENDLESS = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x FROM n"


@pytest.fixture
def url(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3, 4] * 500, "old": list("aabb") * 500, "y": list("abbb") * 500})
    frame.loc[frame.index % 40 == 3, "y"] = "a"
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        frame.to_sql("orders", database, index=False)
    return f"sqlite:///{tmp_path / 'shop.db'}"


def shown(driver):
    (dialog,) = [each for each in driver.window.findChildren(DatabaseDialog) if each.isVisible()]
    return dialog


def open_sample(driver, qtbot, url):
    driver.click(driver.window.start_page.database_button)
    dialog = shown(driver)
    qtbot.keyClicks(dialog.url, url)
    assert not dialog.confirm.isEnabled()
    driver.click(dialog.list)
    dialog.table.hidePopup()
    assert dialog.table.currentText() == "orders"
    qtbot.keyClick(dialog.sampled, Qt.Key.Key_Space)
    dialog.size_of_sample.setValue(400)
    driver.click(dialog.confirm)


def test_a_sample_of_a_listed_table_is_opened_and_only_a_plain_url_is_remembered(driver, qtbot, url):
    open_sample(driver, qtbot, url)
    assert (driver.document.table.name, driver.document.table.rows) == ("orders", 400)
    assert preferences.store().value("database") == url and not preferences.recent_files()
    driver.trigger("open-database")
    dialog = shown(driver)
    dialog.url.setText(f"{url}?timeout=7")
    driver.click(dialog.confirm)
    assert driver.document.table.source.origin.url.endswith("=7")
    assert preferences.store().value("database") == url


def test_a_mistake_is_shown_beside_what_was_typed(driver, url):
    driver.trigger("open-database")
    dialog = shown(driver)
    dialog.url.setText(url)
    dialog.query.setPlainText("SELECT z FROM orders")
    driver.click(dialog.confirm)
    assert "no such column: z" in dialog.problem.text() and driver.document.project is None
    dialog.query.setPlainText("SELECT x, y FROM orders WHERE x < 3;")
    driver.click(dialog.confirm)
    assert driver.document.table.rows == 1000


@pytest.mark.threads
def test_cancel_stops_a_query_that_never_ends(driver, qtbot, url):
    driver.trigger("open-database")
    dialog = shown(driver)
    dialog.url.setText(url)
    dialog.query.setPlainText(ENDLESS)
    qtbot.mouseClick(dialog.confirm, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: dialog.doing.text() == "Counting the rows", timeout=60_000)
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: "database" not in [each.name for each in threading.enumerate()], timeout=60_000)
    assert dialog.confirm.isEnabled() and dialog.query.toPlainText() == ENDLESS and not dialog.problem.text()

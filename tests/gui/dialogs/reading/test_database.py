import sqlite3
import threading
from contextlib import closing

import pandas as pd
import pytest
from PySide6.QtCore import Qt

from engine.analysis.evaluation_report import evaluation_text
from engine.analysis.swap_set import OldPolicy
from engine.data.readers import connection
from engine.project.operations import edits
from engine.project.operations.settings import change_settings
from gui.dialogs.reading.database import DatabaseDialog
from gui.widgets import preferences
from tests.gui.tables import choose_from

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


@pytest.fixture
def connections(driver, qtbot, url, monkeypatch):
    """A tree that was grown on a sample. The list has an entry for each connection since."""
    open_sample(driver, qtbot, url)
    driver.grow("y")
    made, real = [], connection.open_sqlite
    monkeypatch.setattr(connection, "open_sqlite", lambda path: made.append(path) or real(path))
    return made


def test_segments_counts_all_the_rows_and_connects_only_when_asked(driver, connections, tmp_path):
    document, panel = driver.document, driver.window.show_tab("Segments")
    driver.settle()
    driver.choose(panel.source, "In a database…")
    driver.click(shown(driver).confirm)
    assert panel.source.currentText() == "All of orders" and panel.segments.totals.rows.sum() == 2000
    panel.compare.menu().chosen.emit(OldPolicy("old"))
    driver.settle()
    assert panel.source.currentText() == "Training rows" and len(connections) == 1
    driver.click(panel.again)
    assert "500 rows (25.0%) get another decision" in panel.swap.summary.whole
    document.perform(edits.EDITS["prune"](0))
    driver.settle()
    assert list(panel.segments.totals.rows) == [2000] and not panel.again.isVisible()

    driver.answer_files_with(tmp_path / "shop.treewright")
    driver.trigger("save")
    driver.open(tmp_path / "shop.treewright")
    assert panel.segments.totals.rows.sum() == 300 and len(connections) == 2


def test_segments_of_rows_without_outcomes_have_no_rates(driver, connections):
    panel = driver.window.show_tab("Segments")
    driver.settle()
    driver.choose(panel.source, "In a database…")
    shown(driver).query.setPlainText("SELECT x, old FROM orders")
    driver.click(shown(driver).confirm)
    keys = {column.key for column in panel.table.rows.columns}
    assert (
        "rows" in keys and keys.isdisjoint({"rate", "events", "lift"}) and "no outcomes" in panel.count.whole
    )
    assert panel.segments.totals.rows.sum() == 2000 and not panel.grab().isNull()


def test_monitor_counts_all_the_rows_and_waits_to_be_asked_after_an_edit(driver, connections):
    panel = driver.window.show_tab("Monitor")
    driver.settle()
    choose_from(driver, panel.choose, "A table in a database")
    driver.click(shown(driver).confirm)
    assert panel.drift.rows == 2000 and set(panel.drift.columns) == {"x", "old", "y"}
    driver.document.perform(edits.EDITS["prune"](0))
    driver.settle()
    assert panel.drift is None and len(connections) == 1
    driver.click(panel.again)
    assert len(panel.drift.movement.nodes) == 1 and len(connections) == 2


def evaluate_on_the_database(driver, qtbot, url):
    open_sample(driver, qtbot, url)
    driver.trigger("grow")
    panel = driver.window.show_tab("Evaluation")
    driver.settle()
    panel.source.activated.emit(panel.source.findText("A table in a database…"))
    driver.click(shown(driver).confirm)
    return panel


def test_a_database_is_evaluated_scored_recounted_and_put_in_the_tables_place(driver, qtbot, url, tmp_path):
    panel = evaluate_on_the_database(driver, qtbot, url)
    assert panel.source.currentText() == "orders" and "2,000 rows" in evaluation_text(panel.evaluation)
    driver.answer_files_with(tmp_path / "scored.csv")
    driver.trigger("score-database")
    driver.click(shown(driver).confirm)
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert len(scored) == 2000 and ((scored.prediction == "a") == (scored.x == 1)).all()
    driver.messages()
    driver.trigger("recount-database")
    driver.click(shown(driver).confirm)
    assert (driver.document.model.train.rows[0], driver.document.table.rows) == (2000, 400)
    driver.trigger("replace-from-database")
    driver.click(shown(driver).confirm)
    assert driver.document.table.rows == 2000


def test_evaluation_fetches_again_only_when_asked(driver, qtbot, url):
    panel = evaluate_on_the_database(driver, qtbot, url)
    driver.document.perform(change_settings("Depth", max_depth=1))
    driver.trigger("grow")
    assert panel.evaluation is None and "must be fetched again" in panel.message.text()
    driver.click(panel.again)
    assert "2,000 rows" in evaluation_text(panel.evaluation)

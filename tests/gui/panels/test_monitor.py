import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt

from engine.analysis.drift_report import fitted_label
from engine.project.operations.displays import display_name
from tests.gui.tables import choose_from, click_row, column, headings
from tests.support import grown, table_of


@pytest.fixture
def panel(driver, tmp_path):
    table = table_of(x=[1, 2] * 200, year=[1, 1, 1, 1, 1, 1, 2, 2] * 50, y=list("ab") * 200)
    driver.show(grown(table, holdout=0.3, where=("year <= 1",)))
    (tmp_path / "later.csv").write_text("x,year,y\n" + "1,1,a\n2,1,a\n2,1,b\n1,1,a\n1,2,a\n" * 50)
    driver.answer_files_with(tmp_path / "later.csv")
    shown = driver.window.show_tab("Monitor")
    driver.settle()
    return shown


def test_the_nodes_that_moved_are_lit_and_saved_and_the_tree_stays(driver, panel, tmp_path):
    document, project = driver.document, driver.document.project
    assert not panel.save.isVisible() and not panel.filtered.isVisible()
    choose_from(driver, panel.choose, "A later file")
    assert panel.summary.whole.startswith("2 of 3 nodes moved") and list(document.lit) == [0, 2]
    assert column(panel.nodes, "Rate of b")[:2] == ["50.0% → 25.0%", "100% → 50.0%"]
    assert column(panel.columns, "Column")[0] == "y" and "Left out 50 rows" in panel.caption.text()
    click_row(panel.nodes, 1)
    assert document.selected == 2
    driver.answer_files_with(tmp_path / "moved.csv")
    driver.click(panel.save)
    assert list(pd.read_csv(tmp_path / "moved.csv").dropna(subset="moved").node) == [0, 2]
    driver.window.show_tab("Size")
    assert document.lit is None
    driver.window.show_tab("Monitor")
    assert list(document.lit) == [0, 2] and document.project is project


def test_the_filter_can_be_switched_off_even_when_no_row_passes(driver, panel, qtbot, tmp_path):
    (tmp_path / "later.csv").write_text("x,year\n" + "1,5\n" * 80)
    choose_from(driver, panel.choose, "A later file")
    assert "Training filter" in panel.message.text() and panel.drift is None
    qtbot.mouseClick(panel.filtered, Qt.MouseButton.LeftButton, pos=QPoint(8, panel.filtered.height() // 2))
    driver.settle()
    assert panel.drift.rows == 80 and column(panel.nodes, "Moved")[:2] == ["More rows", "No rows"]


@pytest.mark.threads
def test_it_follows_an_edit_and_forgets_the_file_with_the_project(driver, panel):
    choose_from(driver, panel.choose, "A later file")
    driver.document.select(0)
    driver.trigger("prune")
    assert column(panel.nodes, "#") == ["0"] and list(driver.document.lit) == [0]
    driver.show(grown(table_of(x=[1, 2], y=list("ab"))))
    assert panel.drift is None and driver.document.lit is None and "See what" in panel.message.text()


@pytest.mark.threads
def test_stopped_work_can_be_tried_again(driver, panel, monkeypatch):
    def endless(*arguments):
        arguments[-1].stop.wait(60)
        arguments[-1].check()

    choose_from(driver, panel.choose, "A later file")
    with monkeypatch.context() as patch:
        patch.setattr("gui.panels.monitor.monitor", endless)
        panel.filtered.setChecked(False)
        driver.window.status.cancel.click()
        driver.settle()
    assert panel.message.text() == "Stopped." and driver.document.lit is None
    driver.click(panel.again)
    assert panel.drift.rows == 250


def test_a_long_rule_keeps_its_latest_conditions_whole():
    model = grown(table_of(first=[1, 1, 1, 1, 5, 5] * 9, second=[2, 7] * 27, y=list("ababcc") * 9), holdout=0)
    node = int(model.tree.leaves[model.tree.shape.depth[model.tree.leaves] == 2][0])
    earlier, latest = fitted_label(model, node, lambda _: True).split(" and ")
    assert earlier.startswith("first") and latest.startswith("second")
    assert fitted_label(model, node, lambda text: len(text) < len(latest) + 9) == f"… and {latest}"
    assert fitted_label(model, node, lambda text: len(text) < 5) == "…"


def test_a_column_that_is_asked_about_again_counts_as_the_latest():
    rows = [(1, 1, "a"), (1, 2, "a")] * 40
    rows += [(2, 1, "b")] * 15 + [(3, 1, "b")] * 15 + [(2, 2, "c")] * 8 + [(3, 2, "d")] * 8
    first, second, y = map(list, zip(*rows, strict=True))
    model = grown(table_of(first=first, second=second, y=y), holdout=0)
    node = int(model.tree.leaves[model.tree.shape.depth[model.tree.leaves] == 3][-1])
    latest, earlier = fitted_label(model, node, lambda _: True).split(" and ")
    assert latest.startswith("first") and earlier.startswith("second")
    assert fitted_label(model, node, lambda text: len(text) < len(latest) + 9) == f"… and {latest}"


def test_the_last_rows_of_a_long_table_show_their_number_and_condition(driver, panel, tmp_path):
    driver.show(grown(table_of(x=list(range(700)), y=[float(row) for row in range(700)]), holdout=0))
    driver.document.perform(display_name("x", "Times that the applicant has fallen behind with a payment"))
    (tmp_path / "later.csv").write_text("x,y\n" + "".join(f"{row},{row}\n" for row in range(700)))
    choose_from(driver, panel.choose, "A later file")
    table = panel.nodes
    table.scrollToBottom()
    driver.settle()
    last = table.model().rowCount() - 1
    assert last > 1000 and table.rowHeight(last) > table.verticalHeader().defaultSectionSize()
    assert table.columnWidth(0) >= table.sizeHintForIndex(table.model().index(last, 0)).width()


def test_display_names_are_used_and_a_long_one_gets_more_lines(driver, panel):
    name = "Times that the applicant has fallen behind with a payment"
    driver.document.perform(display_name("x", name))
    choose_from(driver, panel.choose, "A later file")
    assert name in column(panel.columns, "Column")
    assert panel.nodes.rowHeight(1) > panel.nodes.rowHeight(0)


def test_in_a_narrow_table_each_reason_takes_a_line_and_leaves_the_room_to_the_rule(driver, panel, tmp_path):
    (tmp_path / "later.csv").write_text("x,year,y\n" + "1,1,a\n2,1,a\n2,1,a\n2,1,a\n2,1,b\n" * 80)
    driver.window.resize(1366, 768)
    choose_from(driver, panel.choose, "A later file")
    table, both = panel.nodes, "Lower rate, more rows"
    row, moved = column(table, "Moved").index(both), headings(table).index("Moved")
    width = table.fontMetrics().horizontalAdvance
    assert width("Lower rate,") < table.columnWidth(moved) < width(both)
    assert table.rowHeight(row) == table.rowHeight(0) + table.fontMetrics().lineSpacing()
    driver.window.resize(1900, 768)
    driver.settle()
    assert table.columnWidth(moved) > width(both) and table.rowHeight(row) == table.rowHeight(0)

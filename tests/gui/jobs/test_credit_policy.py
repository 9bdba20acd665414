"""An analyst's whole job, from the table to the SQL, without leaving the window."""

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui.dialogs.split.editor import SplitDialog
from gui.panels.segments.swap import ConditionDialog
from tests.gui.jobs.analyst import add_money, assign, export_sql, grow_each_branch, money, opened, type_into
from tests.gui.tables import choose_from, click_row, column


def grow_below_a_policy_rule(driver):
    window = driver.window
    driver.choose(window.toolbar.target, "Status")
    type_into(smallest := window.workspace.settings.fields["min_leaf"], "3%")
    QTest.keyClick(smallest, Qt.Key.Key_Return)
    driver.trigger("bare-root")
    driver.click(window.inspector.buttons["own-split"])
    dialog = opened(driver, SplitDialog)
    driver.choose(dialog.column, "Records")
    driver.settle()
    driver.click(dialog.apply)
    grow_each_branch(driver)


def make_policy(driver, path):
    driver.open(path)
    grow_below_a_policy_rule(driver)
    panel = driver.window.show_tab("Segments")
    driver.settle()
    add_money(driver, panel, "Amount", "Lent", of_events=False)
    add_money(driver, panel, "Amount", "Lost", of_events=True)
    QTest.mouseClick(panel.chart, Qt.MouseButton.LeftButton, pos=panel.chart.point(0, 0.5).toPoint())
    driver.press("Right")
    driver.press("Right")
    assign(driver, panel, "All above the cut-off (2 leaves)", "Decline")
    assign(driver, panel, "All below the cut-off", "Approve")
    click_row(panel.view, 2)
    click_row(panel.view, 3, Qt.KeyboardModifier.ShiftModifier)
    assign(driver, panel, "Selected (2 leaves)", "Refer")
    return panel


def compare_with_records(driver, panel):
    choose_from(driver, panel.compare, "A condition")
    dialog = opened(driver, ConditionDialog)
    type_into(dialog.condition, "Records is yes")
    assert (dialog.then.currentText(), dialog.otherwise.currentText()) == ("Decline", "Approve")
    driver.click(dialog.confirm)


def test_a_lending_policy_is_made_compared_and_exported(driver, shared, tmp_path):
    path = shared / "data" / "credit-scoring.csv"
    panel = make_policy(driver, path)
    rows = [int(text.replace(",", "")) for text in column(panel.view, "Rows")]
    assert len(rows) > 4 and min(rows) >= 0.03 * sum(rows)
    assert all(rule.startswith("Records is") for rule in column(panel.view, "Rule"))
    driver.choose(panel.source, "All rows")
    compare_with_records(driver, panel)

    scored = export_sql(driver, tmp_path / "policy.sql")(pd.read_csv(path))

    def figures(own):
        bad = own.Status == "bad"
        return f"{len(own):,}", f"{bad.mean():.1%}", money(own.Amount.sum()), money(own.Amount[bad].sum())

    actions = ["Decline", "Refer", "Approve"]
    totals = zip(
        *(column(panel.table.foot, name)[1:] for name in ("Rows", "Rate", "Lent", "Lost")), strict=True
    )
    assert column(panel.table.foot, "Action")[1:] == column(panel.swap.view, "Now") == actions
    assert list(totals) == [figures(scored[scored.action == action]) for action in actions]
    for old, records in (("Decline", "yes"), ("Approve", "no")):
        cells = [scored[(scored.action == action) & (scored.Records == records)] for action in actions]
        assert column(panel.swap.view, f"Was {old}") == [
            "{} rows · {} bad\nLent {} · Lost {}".format(*figures(own)) if len(own) else "–" for own in cells
        ]

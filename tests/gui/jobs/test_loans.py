"""A policy with a ratio column, monotone in the interest rate: slides for a committee and SQL for IT."""

import numpy as np
import pandas as pd
from pptx import Presentation
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.learning.problem import Role
from gui.dialogs.column.dialog import ColumnDialog
from gui.dialogs.picture.dialog import PictureDialog
from gui.dialogs.split.editor import SplitDialog
from tests.gui.jobs.analyst import (
    add_money,
    assign,
    export_sql,
    from_column_menu,
    grow_each_branch,
    money,
    opened,
    pick,
    type_into,
)
from tests.gui.tables import choose_from, click_row, column

ACTIONS = ["Decline", "Refer", "Approve"]


def add_ratio(driver):
    driver.click(driver.window.workspace.columns.add)
    dialog = opened(driver, ColumnDialog)
    QTest.keyClick(dialog.ways["Ratio"], Qt.Key.Key_Space)
    pick(driver, dialog.builders["Ratio"].second, "annual_inc")
    type_into(dialog.name, "Loan to income")
    driver.settle()
    driver.click(dialog.confirm)


def grow_below_the_ratio(driver):
    window = driver.window
    driver.trigger("bare-root")
    driver.click(window.inspector.buttons["own-split"])
    dialog = opened(driver, SplitDialog)
    pick(driver, dialog.column, "Loan to income")
    type_into(dialog.cuts.fields[0], "0.2")
    driver.settle()
    driver.click(dialog.apply)
    grow_each_branch(driver)


def make_policy(driver):
    panel = driver.window.show_tab("Segments")
    driver.settle()
    add_money(driver, panel, "funded_amnt", "Lent", of_events=False)
    add_money(driver, panel, "funded_amnt", "Lost", of_events=True)
    assign(driver, panel, "All above the cut-off", "Refer")
    assign(driver, panel, "All below the cut-off", "Approve")
    click_row(panel.view, 0)
    assign(driver, panel, "Selected (1 leaf)", "Decline")
    return panel


def export_slides(driver, path):
    """Returns the rows of each slide's table, by the slide's title."""
    driver.answer_files_with(path)
    choose_from(driver, driver.window.toolbar.exports, "PowerPoint")
    driver.click(opened(driver, PictureDialog).save_button)
    return {
        slide.shapes.title.text: [[cell.text for cell in row.cells] for row in shape.table.rows]
        for slide in Presentation(path).slides
        for shape in slide.shapes
        if shape.has_table
    }


def test_a_monotone_policy_goes_to_the_committee_and_to_it(driver, shared, tmp_path):
    driver.open(path := shared / "data" / "loans.csv")
    add_ratio(driver)
    from_column_menu(driver, "int_rate", "Monotone", "Up")
    grow_below_the_ratio(driver)
    panel = make_policy(driver)
    slides = export_slides(driver, tmp_path / "policy.pptx")
    run = export_sql(driver, tmp_path / "policy.sql")

    loans, model = run(pd.read_csv(path)), driver.document.model
    loans["bad"] = loans.Class == "bad"
    loans["lost"] = loans.funded_amnt * loans.bad
    train, holdout = (loans.iloc[model.data.rows(role)] for role in (Role.TRAIN, Role.HOLDOUT))
    earners = loans[loans.annual_inc > 0]
    is_above = earners.leaf.isin(model.tree.shape.subtree(model.tree.children(0)[1]))
    assert is_above.equals(earners.funded_amnt / earners.annual_inc > 0.2)

    rates = train.groupby("leaf").bad.mean()
    swept = np.array([rates[run(loans[:300].iloc[:, :23].assign(int_rate=at)).leaf] for at in range(5, 30)])
    assert (np.diff(swept, axis=0) >= 0).all() and (swept[-1] > swept[0]).all()

    lost = train.groupby("action").lost.sum()
    assert column(panel.table.foot, "Action")[1:] == ACTIONS
    assert column(panel.table.foot, "Lost")[1:] == [money(lost[action]) for action in ACTIONS]

    def line(name, actions):
        own, kept = (rows[rows.action.isin(actions)] for rows in (train, holdout))
        shares = [f"{share:.1%}" for share in (len(own) / len(train), own.bad.mean(), kept.bad.mean())]
        return [name, f"{len(own):,}", *shares, f"{own.funded_amnt.sum():,}", f"{own.lost.sum():,}"]

    assert slides["Actions"][0] == ["Action", "Rows", "Share", "Rate of bad", "Holdout", "Lent", "Lost"]
    assert slides["Actions"][1:] == [*(line(each, [each]) for each in ACTIONS), line("All rows", ACTIONS)]
    method = dict(slides["Data and method"])
    assert method["Formulas"] == "Loan to income = funded_amnt / annual_inc"
    assert "Monotone: int_rate up" in method["Settings"] and "Holdout: 25%" in method["Settings"]
    # Bad loans are so rare that the accuracy is a guess's, which must not stand alone.
    query = (tmp_path / "policy.sql").read_text("utf-8")
    assert f"against {1 - holdout.bad.mean():.1%} for always good, AUC" in query

"""The best 10% to make an offer to, checked on November and December; then one month against the rest."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui.dialogs.row_filter import RowFilter
from tests.gui.jobs.analyst import export_sql, from_column_menu, opened, pick
from tests.gui.tables import choose_from, column


def grow_before_november(driver):
    from_column_menu(driver, "Month", "Hold out rows by it")
    dialog = opened(driver, RowFilter)
    pick(driver, dialog.test, "is one of")
    for month in ("Nov", "Dec"):
        pick(driver, dialog.value, month)
    driver.click(dialog.confirm)
    driver.grow()


def save_the_best_tenth(driver, path):
    panel = driver.window.show_tab("Segments")
    driver.settle()
    pick(driver, panel.source, "Holdout rows")
    QTest.mouseClick(panel.chart, Qt.MouseButton.LeftButton, pos=panel.chart.point(0.1, 0.5).toPoint())
    driver.answer_files_with(path)
    choose_from(driver, panel.save, "The top 10% of the holdout rows")
    driver.messages()
    return panel


def monitor_december(driver, path):
    panel = driver.window.show_tab("Monitor")
    driver.settle()
    choose_from(driver, panel.choose, "Some of these rows")
    dialog = opened(driver, RowFilter)
    pick(driver, dialog.value, "Dec")
    driver.click(dialog.confirm)
    driver.answer_files_with(path)
    driver.click(panel.save)
    return panel


def psi(then, now):
    shares = pd.concat([each.value_counts(normalize=True) for each in (then, now)], axis=1)
    old, new = shares.fillna(0).clip(lower=1e-4).to_numpy().T
    return ((new - old) * np.log(new / old)).sum()


def test_the_best_tenth_is_checked_on_later_months_and_one_month_is_monitored(driver, shared, tmp_path):
    driver.open(path := shared / "data" / "shoppers.csv")
    grow_before_november(driver)
    visits = export_sql(driver, tmp_path / "offer.sql")(pd.read_csv(path))
    is_late = visits.Month.isin(["Nov", "Dec"])
    late, rates = visits[is_late], visits[~is_late].groupby("leaf").Revenue.mean()

    segments = save_the_best_tenth(driver, tmp_path / "list.csv")
    listed = pd.read_csv(tmp_path / "list.csv")
    assert abs(len(listed) - len(late) / 10) < 1 and set(listed.Month) == {"Nov", "Dec"}
    assert column(segments.table.foot, "Rows")[0] == f"{len(listed):,}"
    traced = ["Month", "leaf", "ProductRelated"]
    assert (visits.iloc[listed.row - 1][traced].to_numpy() == listed[traced].to_numpy()).all()
    assert rates[listed.leaf].is_monotonic_decreasing
    assert (rates[late.leaf] > rates[listed.leaf].min()).sum() <= len(listed)
    # The leaf that the cut-off divides counts in proportion.
    expected = late.Revenue.groupby(late.leaf).transform("mean").to_numpy()
    bought = expected[np.argsort(-rates[late.leaf].to_numpy())][: len(listed)].mean()
    shown = float(column(segments.table.foot, "Rate")[0].rstrip("%")) / 100
    assert shown == pytest.approx(bought, abs=0.001) and shown > 3 * late.Revenue.mean()

    monitor = monitor_december(driver, tmp_path / "moved.csv")
    rest, december = visits[visits.Month != "Dec"], visits[visits.Month == "Dec"]
    assert (
        monitor.caption.text()
        == f"Month = Dec: {len(december):,} rows. Compared with the other {len(rest):,} rows."
    )
    assert f"PSI of the leaves {psi(rest.leaf, december.leaf):.3f}" in monitor.summary.whole
    indices = dict(zip(column(monitor.columns, "Column"), column(monitor.columns, "PSI"), strict=True))
    assert indices["VisitorType"] == f"{psi(rest.VisitorType, december.VisitorType):.3f}"
    nodes = pd.read_csv(tmp_path / "moved.csv", index_col="node")
    assert nodes.moved[0] == "Lower rate" and 0 in driver.document.lit
    for side, rows in (("then", rest), ("now", december)):
        leaves = rows.groupby("leaf").Revenue.agg(["size", "mean"])
        assert nodes.loc[leaves.index, [f"rows_{side}", f"rate_{side}"]].to_numpy() == pytest.approx(
            leaves.to_numpy()
        )

"""An author explains a price out of time, with a figure for a journal's column and one booking."""

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.metrics import r2_score

from engine.analysis.row_report import explanation_json
from gui.dialogs.explanation import ExplanationDialog
from gui.dialogs.picture.dialog import PictureDialog
from tests.gui.diagram.figures import pdf_pages
from tests.gui.jobs.analyst import export_sql, pick
from tests.gui.tables import click_row

PRICE = "avg_price_per_room"
COLUMN_POINTS = 85 / 25.4 * 72


def grow_out_of_time(driver, path):
    driver.open(path)
    settings = driver.window.workspace.settings
    pick(driver, driver.window.toolbar.target, PRICE)
    driver.click(settings.more)
    QTest.keyClicks(settings.fields["max_leaves"], "12")
    QTest.keyClick(settings.fields["max_leaves"], Qt.Key.Key_Return)
    driver.settle()
    driver.click(settings.latest)


def saved_page(driver, button, path):
    driver.answer_files_with(path)
    driver.click(button)
    (page,) = pdf_pages(path)
    assert page.width == pytest.approx(COLUMN_POINTS, abs=0.5) and page.smallest >= 7 and not page.faults
    return page


def test_the_price_is_explained_out_of_time_in_a_column_and_for_one_booking(driver, shared, tmp_path):
    window, path = driver.window, shared / "data" / "hotel-rates.csv"
    grow_out_of_time(driver, path)
    bookings = pd.read_csv(path, keep_default_na=False)
    run_sql = export_sql(driver, tmp_path / "prices.sql")
    bookings["leaf"] = run_sql(bookings).leaf
    is_later = bookings.arrival_date >= bookings.arrival_date.sort_values().iloc[len(bookings) * 3 // 4]
    earlier, later = bookings[~is_later], bookings[is_later]
    means, overall = earlier.groupby("leaf")[PRICE].mean(), earlier[PRICE].mean()
    score = r2_score(later[PRICE], later.leaf.map(means))
    guess = r2_score(later[PRICE], [overall] * len(later))
    shown = window.workspace.scores.figures[1]
    assert (shown.value.text(), shown.against.text()) == (f"{score:.3f}", f"against {guess:.3f}")
    # Cuts on the date itself would leave later rows worse off than a guess does.
    assert guess < 0 < score and len(means) == 12

    window.activateWindow()
    driver.settle()
    driver.press("Ctrl+E")
    dialog = window.findChild(PictureDialog)
    pick(driver, dialog.form.kind, "PDF document")
    pick(driver, dialog.form.final_size, "A journal's column")
    driver.click(dialog.form.propose)
    figure = saved_page(driver, dialog.save_button, tmp_path / "figure.pdf").text
    assert f"from {means.min():.4g} to {means.max():.4g} across 12 segments" in figure
    assert all(f"{means[leaf]:.4g} {rows:,}" in figure for leaf, rows in earlier.leaf.value_counts().items())
    assert f"R² {score:.3f} ({len(later):,} rows, latest by arrival_date), against {guess:.3f}" in figure

    rows = window.show_tab("Rows")
    driver.settle()
    click_row(rows.view, 15_000)
    driver.click(rows.what_if.explain)
    dialog, booking = rows.findChild(ExplanationDialog), bookings.iloc[15_000]
    driver.click(dialog.copy)
    pick(driver, dialog.final_size, "A journal's column")
    picture = saved_page(driver, dialog.export, tmp_path / "booking.pdf").text
    for text in (QApplication.clipboard().text(), picture):
        assert f"Row 15,001: {PRICE} is predicted to be {means[booking.leaf]:.4g}" in text
        assert f"month of arrival_date is {pd.Timestamp(booking.arrival_date).month}" in text
        assert f"has {(earlier.leaf == booking.leaf).sum():,} training rows" in text
        assert f"Its actual value is {booking[PRICE]:g}." in text
    changes = explanation_json(dialog.explained)["changes"]
    changed = pd.DataFrame([booking.drop("leaf").to_dict() | change["values"] for change in changes])
    assert len(changes) == 5 and list(run_sql(changed).leaf) == [change["leaf"] for change in changes]

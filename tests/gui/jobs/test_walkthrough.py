"""The manual's walkthrough, followed in the window and on the command line. Its figures are today's."""

import re
import shlex

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui.dialogs.help import DOCS
from gui.dialogs.measure import MeasureDialog
from gui.panels.segments.swap import ConditionDialog
from gui.panels.size.slider import SizeSlider
from resources.samples import SAMPLES
from tests.gui.jobs.analyst import assign, money, opened, pick, type_into
from tests.gui.tables import choose_from, column

PAGE = (DOCS / "walkthrough.md").read_text("utf-8")


def quoted(beginning):
    return re.search(rf"`({re.escape(beginning)}.*?)`", PAGE)[1]


def unsaid(*phrases):
    return [phrase for phrase in phrases if phrase not in PAGE]


def make_policy(driver):
    slider = driver.window.show_tab("Size").findChild(SizeSlider)
    driver.settle()
    QTest.keyPress(slider, Qt.Key.Key_Home)
    for _ in range(slider.stops.index(8)):
        QTest.keyPress(slider, Qt.Key.Key_Right)
    QTest.keyRelease(slider, Qt.Key.Key_Right)
    panel = driver.window.show_tab("Segments")
    driver.settle()
    driver.click(panel.measure)
    dialog = opened(driver, MeasureDialog)
    type_into(dialog.name, "Profit")
    type_into(dialog.formula, quoted("SUM("))
    driver.click(dialog.apply)
    QTest.mouseClick(panel.chart, Qt.MouseButton.LeftButton, pos=panel.chart.point(0.25, 0.5).toPoint())
    assign(driver, panel, "All above the cut-off (5 leaves)", "Decline")
    assign(driver, panel, "All below the cut-off (3 leaves)", "Sell")
    return panel


def test_the_steps_in_the_window_give_the_figures_on_the_page(driver):
    driver.window.resize(1600, 1000)
    driver.window.files.open_sample(next(sample for sample in SAMPLES if sample.title == "Flights"))
    driver.settle()
    assert unsaid(f"a tree of {len(driver.document.tree.leaves)} leaves") == []
    panel = make_policy(driver)
    rates, rows = column(panel.view, "Rate"), column(panel.view, "Rows")
    assert unsaid(f"{rates[0]} late, but they are only {rows[0]}", f"{rates[1]} of {rows[1]}") == []
    lost, earned = column(panel.table.foot, "Profit")[1:]
    assert unsaid(f"lose {lost.lstrip('-−')}, and the rest earn {earned}") == []

    pick(driver, panel.source, "Holdout rows")
    choose_from(driver, panel.compare, "A condition")
    dialog = opened(driver, ConditionDialog)
    type_into(dialog.condition, quoted("hour"))
    assert (dialog.then.currentText(), dialog.otherwise.currentText()) == ("Decline", "Sell")
    driver.click(dialog.confirm)
    cell = r"(\S+) rows.*\nProfit [-−]?(\S+)"
    declined = re.match(cell, column(panel.swap.view, "Was Sell")[0]).groups()
    sold = re.match(cell, column(panel.swap.view, "Was Decline")[1]).groups()
    assert unsaid("{} flights that are sold today, and which lose {}".format(*declined)) == []
    assert unsaid("{} that are declined today, and which earn {}".format(*sold)) == []


def test_the_commands_run_and_make_the_same_policy(treewright, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = re.search(r"(?s)```sh\n(.*?)```", PAGE)[1].replace("\\\n", "").splitlines()
    printed = []
    for command in commands:
        words = [DOCS.parent / word if "/samples/" in word else word for word in shlex.split(command)]
        code, out, errors = treewright(*words[1:])
        assert code == 0, errors
        printed.append(out)
    grown, edited, segments, *_ = printed
    before, after = (re.search(r"holdout .* AUC ([\d.]+)", text)[1] for text in (grown, edited))
    rate, profit = re.search(r"all rows: (\S+) late.*Profit ([\d,]+)", edited).groups()
    profit = money(int(profit.replace(",", "")))
    assert unsaid(f"from {before} to {after}", f"{rate} of the flights", f"all earns {profit}") == []
    declined = re.search(r"(?m)^Sell +Decline +(\S+)", segments)[1]
    assert unsaid(f"declines {declined} flights") == []
    assert (tmp_path / "cover.pptx").is_file() and "'Decline'" in (tmp_path / "cover.sql").read_text("utf-8")

import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest

from engine.data.reading import read_table
from engine.settings import Algorithm
from gui.dialogs.split.editor import SplitDialog
from resources.samples import SAMPLES
from tests.support import grown, table_of


class Moves(QObject):
    """Every place that a widget takes in its parent, however briefly."""

    def __init__(self, widget):
        super().__init__(widget)
        self.tops = {widget.y()}
        widget.installEventFilter(self)

    def eventFilter(self, widget, event):
        if event.type() == QEvent.Type.Move:
            self.tops.add(widget.y())
        return False


def listed(driver):
    section = driver.window.inspector.candidates
    driver.settle()
    assert section.found
    return section


def middle_of(view, row):
    """In the window."""
    return view.viewport().mapTo(view.window(), view.visualItemRect(view.item(row)).center())


def point_at(driver, place):
    for offset in (1, 0):
        QTest.mouseMove(driver.window.windowHandle(), place + QPoint(offset, 0))
        driver.settle()


def test_a_candidate_shows_its_own_arithmetic_while_it_is_pointed_at(driver):
    table = table_of(best=list("aaaabbbb"), other=list("cccdcddd"), y=list("yyyynnnn"))
    driver.show(grown(table, algorithm=Algorithm.ID3))
    driver.document.select(0)
    section = driver.window.inspector.candidates
    driver.settle()
    assert len(section.found) == 2
    section.list.setFocus(Qt.FocusReason.TabFocusReason)
    driver.press("Down")
    words = QTextDocumentFragment.fromHtml(section.working.text()).toPlainText().split()
    assert section.working.isVisible()
    assert " ".join(words) == (
        "c, 4 rows: entropy = −1/4·log₂(1/4) − 3/4·log₂(3/4) = 0.8113 "
        "d, 4 rows: entropy = −3/4·log₂(3/4) − 1/4·log₂(1/4) = 0.8113 "
        "gain = 1.0000 − 4/8·0.8113 − 4/8·0.8113 = 0.1887"
    )
    # It would cover the arithmetic.
    assert not section.list.item(1).toolTip()
    driver.press("Escape")
    assert not section.working.isVisible()


@pytest.mark.parametrize("height", [900, 768, 640])
def test_the_rows_keep_still_so_a_click_takes_the_one_pointed_at(window, driver, height):
    window.resize(1366, height)
    driver.show(grown(read_table(SAMPLES[0].path), "Play", algorithm=Algorithm.ID3))
    driver.trigger("bare-root")
    driver.click_node(0)
    listed(driver)
    driver.press("G")
    driver.click_node(2)
    section = listed(driver)
    places, best = [middle_of(section.list, row) for row in range(3)], section.found[0].split
    moves = [Moves(section), Moves(section.list)]
    for place in reversed(places):
        point_at(driver, place)
        assert section.working.isVisible()
        assert [middle_of(section.list, row) for row in range(3)] == places
    assert [len(each.tops) for each in moves] == [1, 1]
    QTest.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=places[0])
    driver.settle()
    assert driver.document.tree.split(2) == best


@pytest.mark.parametrize("height", [1000, 768, 700])
@pytest.mark.parametrize("is_bare", [True, False])
def test_all_of_the_arithmetic_is_in_sight_beside_the_pointed_line(window, driver, height, is_bare):
    window.resize(1366, height)
    driver.show(grown(read_table(SAMPLES[0].path), "Play", algorithm=Algorithm.ID3))
    if is_bare:
        driver.trigger("bare-root")
    section = listed(driver)
    body = window.inspector._body
    body.ensureVisible(0, section.list.mapTo(body.widget(), section.list.rect().bottomLeft()).y(), 0, 0)
    working, place = section.working, middle_of(section.list, 0 if is_bare else 1)
    point_at(driver, place)
    assert working.isVisible() and working.height() >= working.heightForWidth(working.width())
    assert working.visibleRegion().boundingRect() == working.rect()
    assert not working.rect().contains(working.mapFrom(window, place))


def test_the_rows_keep_still_when_scrolled_to_the_end_of_a_long_working(window, driver):
    table = table_of(best=list("aaaaaabbbbbb"), other=list("cdefgcdefghh"), y=list("yyyyyynnnnnn"))
    driver.show(grown(table, algorithm=Algorithm.ID3))
    section, bar = listed(driver), window.inspector._body.verticalScrollBar()
    section.list.setFocus(Qt.FocusReason.TabFocusReason)
    driver.press("Down")
    bar.setValue(bar.maximum())
    place = middle_of(section.list, 0)
    driver.press("Up")
    assert bar.value() and not section.working.isVisible() and middle_of(section.list, 0) == place


def test_a_leaf_names_the_split_that_the_smallest_leaf_bars(window, driver):
    table = table_of(
        idle=list("ab" * 50), family=["large"] * 10 + ["small"] * 90, y=["yes"] * 10 + ["no"] * 90
    )
    driver.show(grown(table, algorithm=Algorithm.CHAID, min_leaf=20))
    driver.click_node(0)
    reason, remark = window.inspector.split.reason, window.inspector.candidates.remark
    driver.settle()
    assert "family has a useful split" in reason.text()
    for _ in ("lock", "unlock"):
        driver.press("L")
        assert "“Minimum rows in a leaf” is 20" in reason.text() and remark.text().startswith(
            "None within the limit"
        )
    driver.press("S")
    assert window.findChild(SplitDialog).column.currentText() == "family"

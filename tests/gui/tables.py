"""Reading and clicking the cells of a table view, and the entries of a menu."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu


def headings(view):
    model = view.model()
    return [model.headerData(at, Qt.Orientation.Horizontal) for at in range(model.columnCount())]


def column(view, heading):
    at = headings(view).index(heading)
    return [view.model().index(row, at).data() for row in range(view.model().rowCount())]


def click_row(view, row, modifier=Qt.KeyboardModifier.NoModifier, twice=False):
    index = view.model().index(row, 0)
    view.scrollTo(index)
    for click in (QTest.mouseClick, QTest.mouseDClick)[: 1 + twice]:
        click(view.viewport(), Qt.MouseButton.LeftButton, modifier, view.visualRect(index).center())


def choose_from(driver, button, *entries):
    """Clicks a button, and then down its menu the entries that begin with the given words."""
    # The click does not return until the menu closes.
    QTimer.singleShot(0, lambda: click_through(button.menu(), entries))
    driver.click(button)


def click_through(top, entries):
    menu = top
    try:
        for words in entries:
            (entry,) = [each for each in menu.actions() if each.text().startswith(words)]
            assert menu.isVisible() and entry.isEnabled()
            QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(entry).center())
            if (below := QMenu.menuInAction(entry)) and not below.isVisible():
                # The pointer would have to rest there first.
                QTest.keyClick(menu, Qt.Key.Key_Right)
            menu = below
    finally:
        top.close()

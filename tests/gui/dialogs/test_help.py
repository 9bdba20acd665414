import re

from PySide6.QtCore import QPoint, QUrl
from PySide6.QtGui import QTextTable

from gui.dialogs.help import DOCS, HelpDialog


def test_the_manual_opens_and_can_be_searched(window, driver, qtbot):
    driver.press("F1")
    dialog = window.findChild(HelpDialog)
    assert dialog.page.toPlainText().startswith("The window")
    qtbot.keyClicks(dialog.search, "Palmer Station")
    assert dialog.page.textCursor().selectedText() == "Palmer Station"


def test_the_shortcuts_are_listed_from_the_actions(window, driver):
    driver.trigger("shortcuts")
    assert "Grow\nCtrl+G" in window.findChild(HelpDialog).page.toPlainText()


def listed(dialog):
    items = map(dialog.contents.item, range(dialog.contents.count()))
    return [item.text() for item in items if not item.isHidden()]


def test_a_search_wants_every_word_and_says_when_no_page_has_them(window, driver, qtbot):
    driver.press("F1")
    dialog = window.findChild(HelpDialog)
    qtbot.keyClicks(dialog.search, "chart  LIFT")
    assert "Evaluation" in listed(dialog) and not dialog.no_match.isVisible()
    assert dialog.page.textCursor().selectedText().lower() in ("lift", "chart")
    qtbot.keyClicks(dialog.search, " zebra(")
    assert listed(dialog) == [] and dialog.no_match.isVisible()


def test_the_pages_are_in_the_order_of_the_readme(window, driver):
    driver.press("F1")
    pages = re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", (DOCS.parent / "README.md").read_text("utf-8"))
    titles = [(DOCS / page).read_text("utf-8").partition("\n")[0].lstrip("# ") for page in pages]
    assert listed(window.findChild(HelpDialog))[:-2] == titles


def test_tables_have_plain_pipes_and_level_headings(window, driver):
    driver.press("F1")
    dialog = window.findChild(HelpDialog)
    dialog.show_page("evaluation")
    assert "training|holdout" in dialog.page.toPlainText()
    for row in range(dialog.contents.count()):
        dialog.contents.setCurrentRow(row)
        assert not re.search(r"\\\||[\ue000\ue001]", dialog.page.toPlainText())
        for table in dialog.page.document().rootFrame().childFrames():
            assert isinstance(table, QTextTable)
            first = table.cellAt(0, 0)
            assert first.firstCursorPosition().block() == first.lastCursorPosition().block()


def test_a_link_leads_to_its_section_on_another_page_or_the_same(window, driver):
    driver.press("F1")
    page = window.findChild(HelpDialog).page
    for link, heading in (("evaluation.md#the-sealed-test", "The sealed test"), ("#scores", "Scores")):
        page.anchorClicked.emit(QUrl(link))
        driver.settle()
        assert page.cursorForPosition(QPoint(20, 5)).block().text() == heading


def test_the_pictures_show_and_fit_the_page(window, driver):
    driver.press("F1")
    dialog = window.findChild(HelpDialog)
    dialog.show_page("walkthrough")
    driver.settle()
    document = dialog.page.document()
    blocks = map(document.findBlockByNumber, range(document.blockCount()))
    heights = [block.layout().boundingRect().height() for block in blocks if block.text() == "\ufffc"]
    assert len(heights) == (DOCS / "walkthrough.md").read_text("utf-8").count("![") and min(heights) > 100
    assert dialog.page.horizontalScrollBar().maximum() == 0

"""Offline help: the pages under docs/, the shortcuts and the credits."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRegularExpression, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QHBoxLayout, QLineEdit, QListWidget, QTextBrowser, QVBoxLayout, QWidget

from gui.document.action_set import ActionSpec, keys_text, needs_focus
from gui.widgets import theme
from gui.widgets.controls import label
from resources import FOLDER

# An installed copy has the pages among its resources.
DOCS = FOLDER / "docs" if (FOLDER / "docs").is_dir() else FOLDER.parent / "docs"
# The order of the README, which an installed copy lacks.
_ORDER = (
    "walkthrough",
    "window",
    "opening-files",
    "databases",
    "importing",
    "columns",
    "formulas",
    "growing",
    "diagram",
    "segments",
    "editing",
    "rows",
    "evaluation",
    "tuning-and-forests",
    "exports",
    "monitor",
    "projects",
    "command-line",
    "methods",
    "glossary",
    "project-format",
    "benchmarks",
    "architecture",
)
_PICTURE_WIDTH = 720
# Private characters that carry a pipe and an empty paragraph through Qt's reader.
_PIPE, _NOTHING = "\ue000", "\ue001"


def _keys(action: ActionSpec[Any]) -> str:
    return f"`{keys_text(action)}`" + (" †" if needs_focus(action) else "")


def _shortcuts(menus: Sequence[str], actions: Sequence[ActionSpec[Any]]) -> str:
    rows = [
        f"| {menu} | {action.text.removesuffix('…')} | {_keys(action)} |"
        for menu in menus
        for action in actions
        if action.shortcut and action.menu.split("/")[0] == menu
    ]
    head = (
        "# Keyboard shortcuts\n\nKeys marked † work while the diagram has the focus, where the arrow keys "
        "move from node to node. F6 moves the focus, and Shift+F6 moves it back."
        "\n\n| Menu | Action | Keys |\n| --- | --- | --- |"
    )
    return "\n".join([head, *rows])


def _about() -> str:
    credits = (FOLDER / "samples" / "CREDITS.md").read_text(encoding="utf-8")
    return (
        "# About Treewright\n\nTreewright grows, edits and exports decision trees, under the MIT licence. "
        "It uses Qt through PySide6 (LGPL), the Inter typeface (SIL Open Font License) and Phosphor icons "
        f"(MIT).\n\n#{credits}"
    )


def _place(file: Path) -> tuple[int, str]:
    return _ORDER.index(file.stem) if file.stem in _ORDER else len(_ORDER), file.stem


def _read(document: QTextDocument, text: str) -> None:
    """Qt keeps the backslash of a pipe in a cell's code, and spoils a table that follows a code block."""
    text = re.sub(r"(?m)^\|.*", lambda row: row[0].replace("\\|", _PIPE), text)
    text = re.sub(r"(?m)^```\n+(?=\|)", f"```\n\n{_NOTHING}\n\n", text)
    features = QTextDocument.MarkdownFeature
    document.setMarkdown(text, features.MarkdownDialectGitHub | features.MarkdownNoHTML)
    for carrier, meant in ((_PIPE, "|"), (_NOTHING, "")):
        while not (found := document.find(carrier)).isNull():
            found.insertText(meant)


def _fit_pictures(document: QTextDocument, text: str, pixel_ratio: float) -> None:
    """Qt would draw them wider than the page, and its own scaling leaves their letters jagged."""
    for name in re.findall(r"!\[.*?\]\((.*?)\)", text):
        width, smoothly = round(_PICTURE_WIDTH * pixel_ratio), Qt.TransformationMode.SmoothTransformation
        picture = QImage(str(DOCS / name)).scaledToWidth(width, smoothly)
        picture.setDevicePixelRatio(pixel_ratio)
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), picture)


def _section(heading: str) -> str:
    """As a link names it."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def _typeset(document: QTextDocument) -> None:
    """Qt's Markdown comes without any spacing when the font is sized in pixels."""
    # Or each change would lay out its whole table again.
    whole = QTextCursor(document)
    whole.beginEditBlock()
    # Or else each change would lay the page out again.
    (whole := QTextCursor(document)).beginEditBlock()
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            look = table.format()
            look.setBorderCollapse(True)
            look.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
            look.setBorderBrush(QColor(theme.current().border))
            look.setCellPadding(5)
            look.setTopMargin(8)
            look.setBottomMargin(12)
            table.setFormat(look)
    for number in range(document.blockCount()):
        cursor = QTextCursor(document.findBlockByNumber(number))
        spacing = cursor.blockFormat()
        if spacing.hasProperty(QTextFormat.Property.BlockCodeLanguage):
            spacing.setBackground(QColor(theme.current().canvas))
        elif cursor.currentTable() is None:
            spacing.setTopMargin(18 if spacing.headingLevel() > 1 else 2)
            spacing.setBottomMargin(3 if cursor.currentList() else 8)
        cursor.setBlockFormat(spacing)
    whole.endEditBlock()
    whole.endEditBlock()


class HelpDialog(QDialog):
    """The manual, with a list of its pages and a search."""

    def __init__(self, menus: Sequence[str], actions: Sequence[ActionSpec[Any]], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Treewright help")
        self.resize(1020, 660)
        files = sorted(DOCS.glob("*.md"), key=_place)
        self._pages = {file.stem: file.read_text(encoding="utf-8") for file in files}
        self._pages |= {"shortcuts": _shortcuts(menus, actions), "about": _about()}

        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the manual")
        self.contents = QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setSpacing(3)
        self.contents.addItems([text.partition("\n")[0].lstrip("# ") for text in self._pages.values()])
        self.page = QTextBrowser(openLinks=False)
        self.page.setAccessibleName("Page")
        self.page.document().setDocumentMargin(16)
        self.no_match = label("No page has all of these words.", "muted", wrap=True)
        self.no_match.hide()
        side = QVBoxLayout()
        for widget in (self.search, self.no_match, self.contents):
            widget.setFixedWidth(220)
            side.addWidget(widget)
        layout = QHBoxLayout(self)
        layout.addLayout(side)
        layout.addWidget(self.page)

        self.contents.currentRowChanged.connect(self._show_row)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        self.page.anchorClicked.connect(self._follow)

    def show_page(self, name: str) -> None:
        self.search.clear()
        self.show()
        self.contents.setCurrentRow(list(self._pages).index(name))
        self.raise_()

    def _show_row(self, row: int) -> None:
        document, text = self.page.document(), list(self._pages.values())[row]
        _read(document, text)
        _fit_pictures(document, text, self.devicePixelRatioF())
        _typeset(document)
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _filter(self, wanted: str) -> None:
        words = wanted.casefold().split()
        found = [all(word in text for word in words) for text in map(str.casefold, self._pages.values())]
        self.no_match.setVisible(not any(found))
        for row, has_it in enumerate(found):
            self.contents.setRowHidden(row, not has_it)
        if any(found) and not found[self.contents.currentRow()]:
            self.contents.setCurrentRow(found.index(True))
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        """The words together if the page has them so, or else any of them."""
        words = [QRegularExpression.escape(word) for word in self.search.text().split()]
        if not words or self.no_match.isVisible():
            return
        wanted = QRegularExpression(r"\s+".join(words))
        if self.page.document().find(wanted).isNull():
            wanted = QRegularExpression("|".join(words))
        if not self.page.find(wanted):
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(wanted)

    def _follow(self, link: QUrl) -> None:
        name = Path(link.path()).stem or list(self._pages)[self.contents.currentRow()]
        name = "about" if name == "CREDITS" else name
        if link.isRelative() and name in self._pages:
            self.show_page(name)
            self._scroll_to(link.fragment())

    def _scroll_to(self, section: str) -> None:
        document = self.page.document()
        for block in map(document.findBlockByNumber, range(document.blockCount())):
            if block.blockFormat().headingLevel() and _section(block.text()) == section:
                top = document.documentLayout().blockBoundingRect(block).top()
                self.page.verticalScrollBar().setValue(int(top))
                return

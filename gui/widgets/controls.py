"""Small parts that panels and dialogs share. All of them show users' text as text, never as markup."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractItemModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    QSize,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHeaderView,
    QLabel,
    QListWidget,
    QMenu,
    QPushButton,
    QScrollArea,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStyleOptionViewItem,
    QTableView,
    QToolButton,
    QWidget,
)

from gui.widgets import theme
from gui.widgets.painting import elided, paint_lines
from gui.widgets.wrapping import JOINT, lines_of

_Index = QModelIndex | QPersistentModelIndex
# What a cell takes beside its text, and a list's line with its tick.
CELL_MARGINS, _LIST_MARGINS = 14, 44
_SMALL_CHOICE = 10


def plain_tip(text: str) -> str:
    """For setToolTip and ToolTipRole, which would take some text for HTML. Long lines wrap."""
    if max(map(len, text.splitlines()), default=0) > 36:
        # Qt's own width is a narrow column. This one fits the inspector, and leaves a preview uncovered.
        return (
            f'<table width="224"><tr><td style="white-space:pre-wrap">{html.escape(text)}</td></tr></table>'
        )
    return f'<p style="white-space:pre">{html.escape(text)}</p>' if text else ""


def literal(text: str) -> str:
    """For menus, buttons, check boxes and tabs, where "&" would mark a shortcut."""
    return text.replace("&", "&&")


def breakable(text: str) -> str:
    """For a label that wraps, which would cut off a word that is wider than itself."""
    jointed = re.sub(r"\S{34,}", lambda word: JOINT.sub("\u200b", word[0]), text)
    return re.sub(r"[^\s\u200b]{30}(?=[^\s\u200b]{4})", "\\g<0>\u200b", jointed)


def set_role(widget: QWidget, role: str) -> None:
    """Choose one of the looks in resources/style.qss."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def label(text: str = "", role: str = "", *, wrap: bool = False, tip: str = "") -> QLabel:
    """Roles: muted, small, warning, strong, title, box."""
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setText(text)
    made.setToolTip(plain_tip(tip))
    set_role(made, role)
    if wrap:
        # Or one long word would push the panel wider.
        made.setMinimumWidth(1)
    return made


def show_or_hide(note: QLabel, text: str) -> None:
    """For a label that takes no room while it has nothing to say."""
    note.setText(text)
    note.setVisible(bool(text))


def heading(text: str, tip: str = "") -> QLabel:
    made = label(text.upper(), "heading", tip=tip)
    made.setIndent(0)
    return made


def empty_state(text: str = "") -> QLabel:
    """Stands in the middle of a panel that has nothing to show, and says what to do."""
    made = label(text, "empty", wrap=True)
    made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made


def button(text: str, clicked: Callable[[], object], role: str = "", *, tip: str = "") -> QPushButton:
    """Roles: primary (one to a panel), link."""
    made = QPushButton(literal(text), autoDefault=False)
    made.setToolTip(plain_tip(tip))
    set_role(made, role)
    made.clicked.connect(lambda: clicked())
    return made


def menu_button(text: str, menu: QMenu, tip: str) -> QPushButton:
    made = QPushButton(text, autoDefault=False)
    made.setToolTip(plain_tip(tip))
    made.setMenu(menu)
    set_role(made, "menu")
    # If an entry opens a dialog, Qt never tells the button that the pointer has left, and it stays lit.
    menu.aboutToHide.connect(lambda: made.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
    return made


def tool_button(accessible_name: str) -> QToolButton:
    """A flat button for an icon. A click leaves the keyboard where it was."""
    made = QToolButton()
    made.setAccessibleName(accessible_name)
    made.setToolTip(plain_tip(accessible_name))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    set_role(made, "flat")
    return made


def scrolling(content: QWidget) -> QScrollArea:
    """Lets a column of widgets scroll up and down."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


class ElidedLabel(QLabel):
    """One line that ends in "…" where it does not fit, with the whole text as its tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setMinimumWidth(1)
        set_role(self, role)
        self.setText(text)

    def setText(self, text: str, tip: str = "") -> None:
        self.whole, self._tip = " ".join(text.splitlines()), tip
        self._elide()

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance(self.whole) + 4, super().sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._elide()

    def _elide(self) -> None:
        shown = elided(self.fontMetrics(), self.whole, self.width())
        super().setText(shown)
        self.setToolTip(plain_tip(self._tip or (self.whole if shown != self.whole else "")))
        self.updateGeometry()


class Choice(QComboBox):
    """A drop-down list of Python values. The wheel scrolls past it, and does not change it."""

    # Only when the user chooses.
    chosen = Signal(object)

    def __init__(self, accessible_name: str, tip: str = "") -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setToolTip(plain_tip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMaxVisibleItems(20)
        # Unlike a combo box's own delegate, this one follows the style sheet.
        self.setItemDelegate(QStyledItemDelegate(self))
        self._values: list[Any] = []
        self.activated.connect(lambda place: self.chosen.emit(self._values[place]))

    def offer(self, values: Mapping[str, object]) -> None:
        self._values = list(values.values())
        self.clear()
        self.addItems(list(values))

    @property
    def value(self) -> Any:
        return self._values[self.currentIndex()]

    def offers(self, value: object) -> bool:
        return value in self._values

    def show_value(self, value: object) -> None:
        self.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, self.screen().size().width()))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        """A choice that is too long for the box takes two lines of small letters."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self)
        if self.fontMetrics().horizontalAdvance(self.currentText()) <= room.width():
            super().paintEvent(event)
            return
        first, *rest = lines_of(self.currentText(), room.width(), _SMALL_CHOICE)
        with QPainter(self) as painter:
            self.style().drawComplexControl(box, option, painter, self)
            painter.setFont(theme.font(_SMALL_CHOICE))
            second = elided(painter.fontMetrics(), " ".join(rest), room.width())
            ink = theme.current().text if self.isEnabled() else theme.current().faint
            paint_lines(
                painter, room.toRectF().adjusted(0, -4, 0, 4), [first, second] if rest else [first], ink
            )

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class _Wrapping(QStyledItemDelegate):
    """`room` gives the width for a column's text."""

    def __init__(self, parent: QWidget, room: Callable[[int], int]) -> None:
        super().__init__(parent)
        self._room = room

    def initStyleOption(self, option: QStyleOptionViewItem, index: _Index) -> None:
        super().initStyleOption(option, index)
        font, room = option.font, self._room(index.column())
        option.text = "\u2028".join(lines_of(option.text, room, strong=font.bold()))


class NameList(QListWidget):
    """A long name takes more lines."""

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setItemDelegate(_Wrapping(self, lambda _: self.width() - _LIST_MARGINS))


class TableView(QTableView):
    """A read-only table in which whole rows are selected."""

    def __init__(
        self, accessible_name: str, parent: QWidget | None = None, header: QHeaderView | None = None
    ) -> None:
        super().__init__(parent)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        if header is not None:
            self.setHorizontalHeader(header)
        # Gives a row's height, where rows differ. It is asked only about those that come into view.
        self.height_of: Callable[[int], int] | None = None
        self.setAccessibleName(accessible_name)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setResizeContentsPrecision(50)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )

    def setModel(self, model: QAbstractItemModel | None) -> None:
        super().setModel(model)
        if model is not None:
            # With the table's selection, the header would ask about every selected row at each paint.
            self.horizontalHeader().setSelectionModel(QItemSelectionModel(model, self))

    def wrap(self, *columns: int) -> None:
        """Text in these columns takes more lines in place of being cut."""

        def room(column: int) -> int:
            return self.columnWidth(column) - CELL_MARGINS

        def lines(cell: QModelIndex) -> int:
            is_strong = cell.data(Qt.ItemDataRole.FontRole) is not None
            return len(lines_of(cell.data() or "", room(cell.column()), strong=is_strong))

        def height(row: int) -> int:
            more = max(lines(self.model().index(row, column)) for column in columns) - 1
            return self.verticalHeader().defaultSectionSize() + more * self.fontMetrics().lineSpacing()

        self.height_of = height
        for column in columns:
            self.setItemDelegateForColumn(column, _Wrapping(self, room))

    def set_widths(self, widths: Sequence[int | None]) -> None:
        """None hides a column. Qt would lay the table out after the next frame, and paint it twice."""
        with QSignalBlocker(self.horizontalHeader()):
            for column, width in enumerate(widths):
                self.setColumnHidden(column, width is None)
                if width is not None:
                    self.setColumnWidth(column, width)
        self.doItemsLayout()
        if self._fit_rows(max(self.rowAt(0), 0), 1):
            self.updateGeometries()

    def paintEvent(self, event: QPaintEvent) -> None:
        bar = self.verticalScrollBar()
        if self._fit_rows(max(self.rowAt(0), 0), 1):
            self.scheduleDelayedItemsLayout()
            if bar.value() == bar.maximum() > 0:
                QTimer.singleShot(0, self, self.scrollToBottom)
        super().paintEvent(event)

    def scrollTo(
        self, index: _Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible
    ) -> None:
        if self._fit_rows(index.row(), -1) | self._fit_rows(index.row(), 1):
            self.doItemsLayout()
        super().scrollTo(index, hint)

    def _fit_rows(self, row: int, step: int) -> bool:
        """A screenful, from this row up or down. Returns whether the table must be laid out again."""
        room, has_changed = self.viewport().height() + self.rowHeight(row), False
        while self.height_of and room > 0 and 0 <= row < self.verticalHeader().count():
            if (height := self.height_of(row)) != self.rowHeight(row):
                with QSignalBlocker(self.verticalHeader()):
                    self.setRowHeight(row, height)
                has_changed = True
            room, row = room - height, row + step
        return has_changed

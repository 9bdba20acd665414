"""The tabs below the diagram. Each panel is imported and built when it is first shown."""

from __future__ import annotations

from dataclasses import dataclass
from pkgutil import resolve_name

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QScrollArea,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gui.document.action_set import ActionSet
from gui.document.document import Document
from gui.panels.base import Panel
from gui.widgets import theme
from gui.widgets.controls import plain_tip, set_role, tool_button


@dataclass(frozen=True)
class Page:
    """A panel in the drawer."""

    tip: str
    # The class, as "module:Name". It is made with the document and a parent.
    panel: str
    # The tab that it shares with that tab's own page. Without one, it has a tab to itself.
    under: str = ""
    # Of the drawer. It opens no lower, unless it was dragged there.
    height: int = 268


PAGES = {
    "Size": Page("Slide between smaller and larger trees", "gui.panels.size.panel:SizePanel"),
    "Segments": Page(
        "Each leaf's rule, rate and action", "gui.panels.segments.panel:SegmentsPanel", height=320
    ),
    "Rows": Page("The table, or the rows in a node", "gui.panels.rows.panel:RowsPanel"),
    "Evaluation": Page("How well the tree predicts", "gui.panels.evaluation.panel:EvaluationPanel"),
    "Importance": Page("Which columns matter", "gui.panels.importance:ImportancePanel", "Evaluation"),
    "Monitor": Page("What has changed in a later file", "gui.panels.monitor:MonitorPanel"),
    "Variants": Page("Keep trees and compare them", "gui.panels.variants.panel:VariantsPanel"),
    "History": Page("Every step so far", "gui.panels.variants.history:HistoryPanel", "Variants"),
    "Tuning": Page("Search for better settings", "gui.panels.tuning.panel:TuningPanel"),
    "Forest": Page("What many trees would gain over one", "gui.panels.forest.panel:ForestPanel", "Tuning"),
}
# Each tab's pages. Its entry in the View menu and its shortcut follow from this.
TABS = {
    tab: [title for title, page in PAGES.items() if (page.under or title) == tab]
    for tab, own in PAGES.items()
    if not own.under
}
_UNBOUNDED = (1 << 24) - 1


class _Scroller(QScrollArea):
    """Scrolls only below a panel's least size. Qt's own rule would start at its preferred height."""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._fit()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        if panel := self.widget():
            panel.resize(self.viewport().size().expandedTo(panel.minimumSizeHint()))


def _switch(title: str) -> QToolButton:
    switch = tool_button(title)
    switch.setText(title)
    switch.setToolTip(plain_tip(PAGES[title].tip))
    switch.setCheckable(True)
    return switch


class Drawer(QWidget):
    """The row of tabs, and the current tab's panel while it is open."""

    # It was opened, closed, or asked to take more or less of the height.
    toggled = Signal()

    def __init__(self, document: Document, actions: ActionSet) -> None:
        super().__init__()
        self._document, self._actions = document, actions
        self._pages: dict[str, QScrollArea] = {}
        self.is_open = False
        # That of the tallest page since it opened, so that the tabs do not bob up and down.
        self.wanted_height = 0
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName("Tabs")
        for tab, pages in TABS.items():
            tip = "\n".join(PAGES[title].tip for title in pages)
            self.tabs.setTabToolTip(self.tabs.addTab(tab), plain_tip(tip))
        self.switches = {
            title: _switch(title) for pages in TABS.values() if len(pages) > 1 for title in pages
        }
        self.enlarge = tool_button("Enlarge the drawer")
        self.enlarge.setIcon(theme.icon("ph.arrows-out-simple"))
        self.enlarge.setCheckable(True)
        self._handle = tool_button("Open or close the drawer")
        self._stack = QStackedWidget()
        self._head = QWidget()
        head = QHBoxLayout(self._head)
        head.setContentsMargins(4, 0, 6, 0)
        head.setSpacing(0)
        head.addWidget(self.tabs, 1)
        for title, switch in self.switches.items():
            head.addWidget(switch)
            switch.clicked.connect(lambda _=False, title=title: self.show_tab(title))
        head.addSpacing(6)
        head.addWidget(self.enlarge)
        head.addWidget(self._handle)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._head)
        layout.addWidget(self._stack, 1)
        self.setFocusProxy(self.tabs)

        self.tabs.currentChanged.connect(lambda _: self.show_tab(self.title))
        self.tabs.tabBarClicked.connect(self._clicked)
        self._handle.clicked.connect(self.toggle)
        self.enlarge.clicked.connect(lambda: self.toggled.emit())
        self._arrange()

    @property
    def title(self) -> str:
        """The current tab's."""
        return self.tabs.tabText(self.tabs.currentIndex())

    def choose(self, title: str) -> None:
        """Make a tab the current one, without opening the drawer."""
        self.tabs.blockSignals(True)
        self.tabs.setCurrentIndex(list(TABS).index(title))
        self.tabs.blockSignals(False)

    def show_tab(self, title: str) -> QWidget:
        """Opens any page, under its tab."""
        if title not in self._pages:
            page = _Scroller()
            page.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            panel: Panel = resolve_name(PAGES[title].panel)(self._document, page)
            panel.add_buttons(self._actions)
            page.setWidget(panel)
            self._pages[title] = page
            self._stack.addWidget(page)
        self.choose(PAGES[title].under or title)
        self._stack.setCurrentWidget(self._pages[title])
        was_open, least = self.is_open, self.wanted_height if self.is_open else 0
        self.wanted_height = max(least, PAGES[title].height)
        self._set_open(True)
        if was_open and self.wanted_height > least:
            self.toggled.emit()
        self._offer_pages()
        shown = self._pages[title].widget()
        assert shown is not None
        return shown

    def toggle(self) -> None:
        if self.is_open:
            self._set_open(False)
        else:
            left_open = [title for title in TABS[self.title] if self._is_current(title)]
            self.show_tab(left_open[0] if left_open else self.title)

    def _is_current(self, title: str) -> bool:
        return title in self._pages and self._pages[title] is self._stack.currentWidget()

    def _clicked(self, index: int) -> None:
        if index == self.tabs.currentIndex():
            self.toggle()

    def _set_open(self, is_open: bool) -> None:
        if is_open != self.is_open:
            focused = self.window().focusWidget() or self
            if self._stack.isAncestorOf(focused) or focused in self.switches.values():
                # Or hiding the page would send the keyboard to the toolbar's first button.
                self.tabs.setFocus()
            self.is_open = is_open
            self._arrange()
            self.toggled.emit()

    def _offer_pages(self) -> None:
        for title, switch in self.switches.items():
            switch.setVisible(self.is_open and title in TABS[self.title])
            switch.setChecked(self._is_current(title))

    def _arrange(self) -> None:
        self._offer_pages()
        self._stack.setVisible(self.is_open)
        self.enlarge.setVisible(self.is_open)
        self._handle.setIcon(theme.icon("ph.caret-down" if self.is_open else "ph.caret-up"))
        set_role(self.tabs, "" if self.is_open else "closed")
        self.setMaximumHeight(_UNBOUNDED if self.is_open else self._head.sizeHint().height())

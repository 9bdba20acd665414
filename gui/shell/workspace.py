"""What the window shows while a project is open, and how that is divided."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from engine.project.operations.importing import awaits_table
from gui.document.action_set import ActionSet
from gui.document.document import Document
from gui.panels.columns.panel import ColumnsPanel
from gui.panels.inspector.panel import Inspector
from gui.panels.scores import ScoreLine
from gui.panels.settings import SettingsPanel
from gui.shell.drawer import TABS, Drawer
from gui.shell.stage import Stage
from gui.widgets import preferences

_LEFT_WIDTH, _RIGHT_WIDTH = 268, 330
_DRAWER_SHARE, _ENLARGED_SHARE = 0.34, 0.74
# In a narrower window, an enlarged drawer takes the columns' and settings' place too.
_ROOMY_WIDTH = 1600
# They have nothing to show beside a table's first tree, and would take half of its room.
_EMPTY_AT_FIRST = ("Monitor", "Variants", "Tuning")


def _column(*parts: tuple[QWidget, int]) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for part, stretch in parts:
        layout.addWidget(part, stretch)
    return column


class Workspace(QSplitter):
    """The columns and settings, the stage above the drawer, and the inspector, side by side."""

    def __init__(self, document: Document, actions: ActionSet, parent: QWidget) -> None:
        super().__init__(parent, handleWidth=1, childrenCollapsible=False)
        self._document, self._actions = document, actions
        self.columns = ColumnsPanel(document, self)
        self.columns.add_buttons(actions)
        self.columns.setMinimumHeight(150)
        self.settings = SettingsPanel(document, self)
        self.left: QWidget = _column((self.columns, 1), (self.settings, 3))
        self.stage = Stage(document, actions)
        self.scores = ScoreLine(document, self)
        self.drawer: Drawer = Drawer(document, actions)
        self.inspector = Inspector(document, actions, self)
        self._middle = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        self._middle.addWidget(_column((self.stage, 1), (self.scores, 0)))
        self._middle.addWidget(self.drawer)
        self._middle.setStretchFactor(0, 1)
        for part in (self.left, self._middle, self.inspector):
            self.addWidget(part)
        self.setStretchFactor(1, 1)

        canvas = self.stage.canvas
        actions.take_plain_keys(canvas, self.inspector)
        self.node_menu = actions.menu("Node", self)
        canvas.context_menu_requested.connect(self.node_menu.popup)
        # Whether the drawer is open only to show a table that has no tree yet.
        self._is_showing_table = False
        self._has_lent_left = False
        self._restore()
        self.drawer.toggled.connect(self._divide)
        self.drawer.tabs.tabBarClicked.connect(self._keep_drawer)
        self._middle.splitterMoved.connect(self._note_share)
        document.model_changed.connect(self._make_room_for_tree)
        document.changed.connect(self._offer_settings)

    def _offer_settings(self) -> None:
        """Another tool's tree was not grown by ours."""
        project = self._document.project
        self.settings.setVisible(project is None or not awaits_table(project))

    def toggle_side(self, side: QWidget) -> None:
        side.setVisible(side.isHidden())
        self._has_lent_left &= side is not self.left

    def show_tab(self, title: str) -> QWidget:
        self._keep_drawer()
        return self.drawer.show_tab(title)

    def focus_next_area(self, first: QWidget, backwards: bool = False) -> None:
        areas = [first, self.columns, self.settings, self.stage.canvas, self.drawer, self.inspector]
        areas = [area for area in areas if area.isVisible()][:: -1 if backwards else 1]
        focused = self.window().focusWidget()
        here = next((at for at, area in enumerate(areas) if focused and area.isAncestorOf(focused)), -1)
        for area in areas[here + 1 :] + areas[: here + 1]:
            for widget in (area, *area.findChildren(QWidget)):
                takes_tab = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
                if takes_tab and widget.focusProxy() is None and widget.isVisible() and widget.isEnabled():
                    widget.setFocus(Qt.FocusReason.TabFocusReason)
                    return

    def remember(self) -> None:
        store = preferences.store()
        store.setValue("sides", self.saveState())
        store.setValue("left-hidden", self.left.isHidden() and not self._has_lent_left)
        store.setValue("inspector-hidden", self.inspector.isHidden())
        store.setValue("drawer-share", self._drawer_share)
        if not self._is_showing_table:
            store.setValue("tab", self.drawer.title if self.drawer.is_open else "")

    def _restore(self) -> None:
        store = preferences.store()
        self.setSizes([_LEFT_WIDTH, 1, _RIGHT_WIDTH])
        if state := store.value("sides"):
            self.restoreState(state)
        self.left.setHidden(bool(store.value("left-hidden", False, bool)))
        self.inspector.setHidden(bool(store.value("inspector-hidden", False, bool)))
        # 0 until the user has dragged it.
        self._drawer_share = float(str(store.value("drawer-share", 0.0, float)))
        self._remembered_tab = str(store.value("tab", ""))

    def greet(self) -> None:
        """A table that has no tree yet shows its rows, until the tree needs the room."""
        if self._document.model is None and not self._is_showing_table:
            if self.drawer.is_open:
                self._remembered_tab = self.drawer.title
            self._is_showing_table = True
            self.drawer.show_tab("Rows")
        self._make_room_for_tree()
        (self.stage.canvas if self._document.model else self.stage.invitation.grow).setFocus()

    def _keep_drawer(self) -> None:
        self._is_showing_table, self._remembered_tab = False, ""

    def _make_room_for_tree(self) -> None:
        if self._document.model is None or not (self._is_showing_table or self._remembered_tab):
            return
        is_empty = self._is_showing_table and self._remembered_tab in _EMPTY_AT_FIRST
        if self._remembered_tab in TABS and not is_empty:
            self.drawer.show_tab(self._remembered_tab)
        else:
            if self.drawer.is_open:
                self.drawer.toggle()
            self.drawer.choose(next(iter(TABS)))
        self._keep_drawer()
        self.stage.canvas.setFocus()

    def _divide(self) -> None:
        height = self._middle.height()
        drawer = int(height * self._drawer_share) or max(
            int(height * _DRAWER_SHARE), self.drawer.wanted_height
        )
        if not self.drawer.is_open:
            drawer = self.drawer.maximumHeight()
        elif self.drawer.enlarge.isChecked():
            drawer = int(height * _ENLARGED_SHARE)
        self._middle.setSizes([height - drawer, drawer])
        self._lend_left()

    def _lend_left(self) -> None:
        is_wanted = self.drawer.is_open and self.drawer.enlarge.isChecked() and self.width() < _ROOMY_WIDTH
        if self._has_lent_left != is_wanted and self.left.isHidden() == self._has_lent_left:
            self._has_lent_left = is_wanted
            self.left.setHidden(is_wanted)
        self._actions.update()

    def _note_share(self) -> None:
        if self.drawer.is_open:
            self.drawer.enlarge.setChecked(False)
            self._lend_left()
            self._drawer_share = self.drawer.height() / self._middle.height()

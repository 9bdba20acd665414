"""The main window, and the seam that lets it appear at once.

The window, its start page and its status line need Qt alone. Whatever needs the engine is imported in
`load` and the properties below it, once the window is on the screen. Behind them, imports are plain.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QWidget

from gui.dialogs.base import Dialog
from gui.shell.start_page import StartPage
from gui.shell.status import StatusLine
from gui.widgets import preferences, theme
from gui.widgets.controls import literal
from gui.widgets.messages import show_error
from resources.samples import Sample

if TYPE_CHECKING:
    from gui.diagram.canvas.canvas import Canvas
    from gui.dialogs.help import HelpDialog
    from gui.document.action_set import ActionSpec
    from gui.panels.find import FindBar
    from gui.panels.inspector.panel import Inspector
    from gui.shell.toolbar import Toolbar
    from gui.shell.workspace import Workspace

# On a screen that has no room for this and a frame, the window starts maximised.
_USUAL_SIZE = QSize(1600, 900)
_MENUS = {
    title.replace("&", ""): title
    for title in ("&File", "&Edit", "&Tree", "&Node", "&View", "E&xport", "&Help")
}


class MainWindow(QMainWindow):
    """The start page or the workspace. `document`, `files`, `action_set` and `recovery` come with `load`."""

    def __init__(self) -> None:
        super().__init__()
        self._apply_theme()
        self.is_loaded = False
        # The last thing that the user asked for while it was loading.
        self._request: Callable[[], object] | None = None
        self.status = StatusLine(self)
        self.start_page = StartPage()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_page)
        self.setCentralWidget(self._pages)
        self.setStatusBar(self.status)
        self.setAcceptDrops(True)
        self.setWindowTitle("Treewright[*]")
        for title in _MENUS.values():
            self.menuBar().addAction(title)

        self.start_page.action_chosen.connect(self._trigger)
        self.start_page.file_chosen.connect(self.open)
        self.start_page.sample_chosen.connect(self._open_sample)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.start_page.open_button.setShortcut(QKeySequence.StandardKey.Open)
        self.start_page.open_button.setFocus()

    def load(self, actions: Sequence[ActionSpec[MainWindow]]) -> None:
        from gui.document.action_set import ActionSet
        from gui.document.document import Document
        from gui.shell.files import Files
        from gui.shell.recovery import Recovery

        self.document: Document = Document(self)
        # First among those who hear of a project, so that the rest find the workspace there.
        self.document.opened.connect(self._show_page)
        self.document.opened.connect(self._close_dialogs)
        self.files: Files = Files(self.document, self)
        self.action_set: ActionSet = ActionSet(self.document, self, actions)
        self.recovery: Recovery = Recovery(self.document, self)
        self.status.follow(self.document.jobs)
        # The action has the shortcut from now on.
        self.start_page.open_button.setShortcut(QKeySequence())
        self._build_menus()

        self.document.message.connect(self.status.say)
        # What was said of the last tree, such as its size, need not hold for this one.
        self.document.model_changed.connect(lambda: self.status.say(""))
        self.document.jobs.failed.connect(lambda title, error: show_error(self, error, title))
        self.document.undo_stack.cleanChanged.connect(self._show_title)
        self.files.changed.connect(self._show_title)
        self.files.changed.connect(self.start_page.list_recent)
        self.action_set.update()
        self.is_loaded = True

    def begin(self) -> None:
        """Once loaded: offer the work that a crash left, or else do what has been asked for meanwhile."""
        request, self._request = self._request, None
        self.status.say("")
        if not self.recovery.offer(self) and request is not None:
            request()

    def open(self, path: Path) -> None:
        self._once_loaded(lambda: self.files.open(path))

    def _open_sample(self, sample: Sample) -> None:
        self._once_loaded(lambda: self.files.open_sample(sample))

    def _trigger(self, name: str) -> None:
        self._once_loaded(lambda: self.action(name).trigger())

    def _once_loaded(self, request: Callable[[], object]) -> None:
        if self.is_loaded:
            request()
        else:
            self._request = request
            self.status.say("Starting…")

    @cached_property
    def workspace(self) -> Workspace:
        from gui.shell.workspace import Workspace

        made = Workspace(self.document, self.action_set, self)
        self._pages.addWidget(made)
        return made

    @cached_property
    def toolbar(self) -> Toolbar:
        from gui.shell.toolbar import Toolbar

        made = Toolbar(self.document, self.action_set, self)
        self.addToolBar(made)
        return made

    @cached_property
    def help(self) -> HelpDialog:
        from gui.dialogs.help import HelpDialog

        return HelpDialog(list(_MENUS), list(self.action_set.declared.values()), self)

    @property
    def canvas(self) -> Canvas:
        return self.workspace.stage.canvas

    @property
    def find_bar(self) -> FindBar:
        return self.workspace.stage.find_bar

    @property
    def inspector(self) -> Inspector:
        return self.workspace.inspector

    def show_tab(self, title: str) -> QWidget:
        return self.workspace.show_tab(title)

    def action(self, name: str) -> QAction:
        return self.action_set.live[name]

    def toggle_theme(self) -> None:
        """Going back to the system's theme follows the system again."""
        wanted = "light" if theme.current().is_dark else "dark"
        preferences.store().setValue("theme", "" if wanted == _system_theme() else wanted)
        self._apply_theme()

    def _apply_theme(self) -> None:
        name = preferences.store().value("theme", "") or _system_theme()
        theme.apply(theme.DARK if name == "dark" else theme.LIGHT)

    def _build_menus(self) -> None:
        self.menuBar().clear()
        for name, title in _MENUS.items():
            menu = self.action_set.menu(name, self)
            menu.setTitle(title)
            self.menuBar().addMenu(menu)
            if name == "File":
                recent = QMenu("Open recent", menu)
                menu.insertMenu(self.action("paste-table"), recent)
                menu.aboutToShow.connect(partial(self._list_recent, recent))

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in preferences.recent_files():
            menu.addAction(literal(str(path)), partial(self.open, path))
        menu.setEnabled(not menu.isEmpty())

    def show_as_before(self) -> None:
        geometry = preferences.store().value("geometry")
        if not (geometry and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize(_USUAL_SIZE.boundedTo(room * 0.9))
            if self.size() != _USUAL_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self.show()

    def _show_page(self) -> None:
        is_open = self.document.project is not None
        if is_open or self._pages.count() > 1:
            self.toolbar.setVisible(is_open)
            self._pages.setCurrentWidget(self.workspace if is_open else self.start_page)
        if is_open:
            self.workspace.greet()

    def _close_dialogs(self) -> None:
        """Loading or saving can end while one is open, and its answer would then go to another project."""
        for dialog in self.findChildren(Dialog):
            if dialog.isVisible():
                dialog.reject()

    def _show_title(self) -> None:
        # Qt takes "[*]" for the place of its modified mark, and a doubled one for text.
        name = self.files.name.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{name}[*] – Treewright" if self.document.project else "Treewright[*]")
        self.setWindowModified(self.files.is_modified)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_file(event.mimeData()) is not None:
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_file(event.mimeData()):
            # Never a move, after which the file manager would delete the file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            # Later, because the program that the file came from waits until this returns.
            QTimer.singleShot(0, self, partial(self.open, path))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.is_loaded and not self.files.may_leave(self.close):
            event.ignore()
            return
        event.accept()
        preferences.store().setValue("geometry", self.saveGeometry())
        if not self.is_loaded:
            return
        if self._pages.count() > 1:
            self.workspace.remember()
        self.document.jobs.drop()
        self.recovery.close()
        # It signals once more as it is destroyed, when its listeners can no longer ask it anything.
        self.document.undo_stack.blockSignals(True)


def _system_theme() -> str:
    return "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"


def _dropped_file(dropped: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in dropped.urls() if url.isLocalFile()), None)

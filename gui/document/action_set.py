"""Actions: how one is declared, and the live Qt actions, menus and buttons that are made from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QCursor, QEnterEvent, QFocusEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QPushButton, QWidget

from engine.errors import InputError
from gui.document.document import Document, Preview
from gui.widgets import theme
from gui.widgets.controls import literal, plain_tip
from gui.widgets.messages import show_error

Window = TypeVar("Window", bound=QWidget)


@dataclass(frozen=True)
class ActionSpec(Generic[Window]):
    """An action as data. Menus, the toolbar, shortcuts and buttons are all built from these."""

    id: str
    text: str
    # An InputError raised here is shown in a dialog.
    run: Callable[[Window], object]
    # File, Edit, Tree, Node, View, Export or Help; "View/Layout" is a submenu.
    # The Node menu is also the context menu of a node.
    menu: str
    # Actions of one group stand together in their menu, between separators.
    group: str = ""
    # Several stand between "; ". Keys without Ctrl or Alt work only in the diagram and the inspector.
    shortcut: str = ""
    # A name from qtawesome's Phosphor set, such as "ph.scissors".
    icon: str = ""
    tip: str = ""
    enabled: Callable[[Document], bool] = lambda document: document.model is not None
    checked: Callable[[Window], bool] | None = None
    # Shown while the pointer or the keyboard rests on the action, wherever it stands.
    preview: Callable[[Document], Preview | None] | None = None
    # If given, the inspector has a button with this short text while the action is enabled.
    button: str = ""
    # Makes a menu that changes with the document, to stand in the action's place. Its keys still run it.
    submenu: Callable[[Window], QMenu] | None = None


def keys_of(action: ActionSpec[Any]) -> list[QKeySequence]:
    """Several shortcuts stand between "; "."""
    return QKeySequence.listFromString(action.shortcut) if action.shortcut else []


def keys_text(action: ActionSpec[Any]) -> str:
    return " or ".join(keys.toString(QKeySequence.SequenceFormat.NativeText) for keys in keys_of(action))


def needs_focus(action: ActionSpec[Any]) -> bool:
    """A plain key belongs to whatever is being typed in, unless the diagram has the focus."""
    commanding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
    combinations = [keys[0] for keys in keys_of(action)]  # type: ignore[index]
    return any(
        not each.keyboardModifiers() & commanding and not Qt.Key.Key_F1 <= each.key() <= Qt.Key.Key_F35
        for each in combinations
    )


class ActionSet(QObject):
    """A window's live actions, by id. It enables and ticks them as the document changes."""

    # Some actions were enabled or disabled.
    switched = Signal()

    def __init__(self, document: Document, window: Window, actions: Sequence[ActionSpec[Window]]) -> None:
        super().__init__(window)
        self._window: QWidget = window
        self._document = document
        self._preview: Preview | None = None
        self._previewed: ActionSpec[Any] | None = None
        # Where the pointer was when an action last ran.
        self.acted_at: QPoint | None = None
        self.declared: dict[str, ActionSpec[Any]] = {action.id: action for action in actions}
        self.live = {action.id: self._made(action) for action in actions}
        self._enabled: dict[str, bool] = {}
        self._jobs: list[str] = []
        for signal in (document.changed, document.selection_changed, document.view_changed):
            signal.connect(self.update)
        document.highlight_changed.connect(self.update)
        document.jobs.progressed.connect(self._follow_jobs)
        document.undo_stack.indexChanged.connect(self._follow_history)

    def _made(self, action: ActionSpec[Any]) -> QAction:
        made = QAction(literal(action.text), self, checkable=action.checked is not None)
        made.setData(action.id)
        made.setShortcuts(keys_of(action))
        keys = f" ({keys_text(action)})" if action.shortcut else ""
        made.setToolTip(plain_tip((action.tip or action.text) + keys))
        if action.icon and action.checked is None:
            made.setIcon(theme.icon(action.icon))
        if needs_focus(action):
            made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        else:
            self._window.addAction(made)
        made.triggered.connect(lambda: self._run(action))
        return made

    def take_plain_keys(self, canvas: QWidget, inspector: QWidget) -> None:
        for action in filter(needs_focus, self.declared.values()):
            canvas.addAction(self.live[action.id])
            # Keys that work the inspector's own controls stay theirs.
            if all(len(keys.toString().removeprefix("Shift+")) == 1 for keys in keys_of(action)):
                inspector.addAction(self.live[action.id])

    def update(self) -> None:
        self._update(self.declared.values())

    def _update(self, actions: Iterable[ActionSpec[Any]]) -> None:
        before = dict(self._enabled)
        for action in actions:
            enabled = bool(action.enabled(self._document))
            if enabled != self._enabled.get(action.id):
                self._enabled[action.id] = enabled
                self.live[action.id].setEnabled(enabled)
            if action.checked is not None:
                self.live[action.id].setChecked(enabled and action.checked(self._window))
        if self._enabled != before:
            self.switched.emit()

    def _follow_jobs(self) -> None:
        """No action hangs on how far a job has come."""
        jobs = [job.key for job in self._document.jobs.running if job.label]
        if jobs != self._jobs:
            self._jobs = jobs
            self.update()

    def _follow_history(self) -> None:
        self._update(self.declared[name] for name in ("undo", "redo"))
        stack = self._document.undo_stack
        self.live["undo"].setText(literal(f"Undo {stack.undoText()}".strip()))
        self.live["redo"].setText(literal(f"Redo {stack.redoText()}".strip()))

    def _run(self, action: ActionSpec[Any]) -> None:
        self.preview(None)
        self.acted_at = QCursor.pos()
        try:
            typed_in = self._window.focusWidget()
            if isinstance(typed_in, QLineEdit) and typed_in.isModified():
                # A shortcut does not move the focus, and what was typed must count.
                typed_in.editingFinished.emit()
                if QApplication.activeModalWidget() is not None:
                    return
            if action.enabled(self._document):
                action.run(self._window)
        except InputError as error:
            show_error(self._window, error, action.text.removesuffix("…"))
        finally:
            # Qt has turned the tick over by itself, whatever came of the action.
            if action.checked is not None:
                self.update()

    def preview(self, action: ActionSpec[Any] | None) -> None:
        """Show what the action would do. None ends that, and leaves any other preview alone."""
        document = self._document
        # By label, because a slow edit replaces its first preview with the finished one.
        is_ours = bool(self._preview and document.preview and document.preview.label == self._preview.label)
        if action is self._previewed and is_ours:
            return
        self._previewed, self._preview = action, None
        if action is not None and action.preview is not None and action.enabled(document):
            with suppress(InputError):
                self._preview = action.preview(document)
        if is_ours or self._preview is not None:
            document.set_preview(self._preview)

    def menu(self, path: str, parent: QWidget) -> QMenu:
        """Such as "Node" or "View/Layout", with its submenus."""
        menu = QMenu(path.rpartition("/")[2], parent)
        menu.setToolTipsVisible(True)
        inside = [action for action in self.declared.values() if f"{action.menu}/".startswith(f"{path}/")]
        # A submenu stands where its first action would.
        entries: dict[str, ActionSpec[Any]] = {}
        for action in inside:
            below = action.menu.removeprefix(path).split("/")[1:2]
            entries.setdefault(f"{path}/{below[0]}" if below else action.id, action)
        groups = [action.group for action in entries.values()]
        ordered = sorted(entries.items(), key=lambda entry: groups.index(entry[1].group))
        for _, group in groupby(ordered, key=lambda entry: entry[1].group):
            menu.addSeparator()
            for name, action in group:
                if action.menu == path and action.submenu is not None:
                    submenu = action.submenu(self._window)
                    submenu.setEnabled(self.live[action.id].isEnabled())
                    self.live[action.id].enabledChanged.connect(submenu.setEnabled)
                    menu.addMenu(submenu).setData(action.id)
                elif action.menu == path:
                    menu.addAction(self.live[action.id])
                else:
                    menu.addMenu(self.menu(name, menu))
        menu.aboutToShow.connect(self.update)
        menu.hovered.connect(lambda hovered: self.preview(self.declared.get(hovered.data())))
        menu.aboutToHide.connect(partial(self.preview, None))
        return menu


class ActionButton(QPushButton):
    """Runs an action, and previews it while the pointer or the keyboard rests on it."""

    def __init__(self, actions: ActionSet, name: str, text: str) -> None:
        super().__init__(literal(text))
        self._actions, self._action, self.live = actions, actions.declared[name], actions.live[name]
        self.setObjectName(name)
        self.setToolTip(self.live.toolTip())
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setEnabled(self.live.isEnabled())
        self.live.enabledChanged.connect(self._follow)
        self.clicked.connect(self.live.trigger)

    def _follow(self, enabled: bool) -> None:
        if not enabled and self.hasFocus():
            # Or the focus would pass to the next button, and preview an edit that nobody asked about.
            self.parentWidget().setFocus()  # type: ignore[union-attr]
        self.setEnabled(enabled)

    def enterEvent(self, event: QEnterEvent) -> None:
        # A button that has just come to lie under the pointer was not pointed at.
        if event.globalPosition().toPoint() != self._actions.acted_at:
            self._actions.preview(self._action)
        super().enterEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() not in (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason):
            self._actions.preview(self._action)
        super().focusInEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._actions.preview(None)
        super().leaveEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._actions.preview(None)
        super().focusOutEvent(event)

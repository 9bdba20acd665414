"""The learner's settings. The usual ones stand first, and the rest behind "More"."""

from __future__ import annotations

from enum import StrEnum
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from engine.analysis.outlook import Outlook, outlook
from engine.data.profile import suggest_time
from engine.data.table import Kind
from engine.data.text import counted
from engine.editing.typed import SHARE_SETTINGS, read_field
from engine.errors import InputError
from engine.notes import window_text
from engine.project.in_force import Pending, matters, pending
from engine.project.operations.settings import apply, change_settings
from engine.settings import ABOUT, METHOD, Algorithm, Settings, choice_name
from gui.dialogs.costs import CostsDialog
from gui.document.document import Document
from gui.document.growing import grow
from gui.panels.base import Panel
from gui.widgets.controls import Choice, button, heading, label, plain_tip, scrolling, set_role, show_or_hide
from gui.widgets.messages import show_error


def number_text(name: str, value: float | tuple[str, ...] | None) -> str:
    if isinstance(value, tuple):
        return "; ".join(value)
    if value is None:
        return "no limit"
    return f"{value * 100:.10g}%" if name in SHARE_SETTINGS else f"{value:.10g}"


def _is_learners_own(name: str, defaults: Settings) -> bool:
    return defaults.algorithm is Algorithm.AUTO and name in METHOD


class NumberField(QLineEdit):
    """Empty, with the default in grey, until the user types a value."""

    typed = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(ABOUT[name].label)
        self.setToolTip(plain_tip(ABOUT[name].help))
        self._name = name
        self.editingFinished.connect(self._finish)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.typed.emit(self.text())

    def show_setting(self, settings: Settings, defaults: Settings) -> None:
        name = self._name
        self.setPlaceholderText(number_text(name, getattr(defaults, name)) or "set = test")
        if name == "min_leaf" and settings.min_leaf is None:
            name = "min_leaf_share"
        if not self.isModified():
            value = getattr(settings, name)
            self.setText("" if value == getattr(Settings(), name) else number_text(name, value))


class ChoiceField(Choice):
    """A setting that is one of a list."""

    def __init__(self, name: str) -> None:
        about = ABOUT[name]
        super().__init__(about.label, about.help)
        self._name = name
        self.setPlaceholderText("Automatic")
        if issubclass(about.type, StrEnum):
            automatic = {"Automatic": None} if name == "prune_by" else {}
            self.offer({**automatic, **{choice_name(choice): choice for choice in about.type}})

    def show_setting(self, settings: Settings, defaults: Settings) -> None:
        value = getattr(settings, self._name)
        is_open = value is None and not _is_learners_own(self._name, defaults)
        self.show_value(getattr(defaults, self._name) if is_open else value)


class SwitchField(QCheckBox):
    """A setting that is on or off."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(ABOUT[name].label)
        self.setToolTip(plain_tip(ABOUT[name].help))
        self._name = name

    def show_setting(self, settings: Settings, defaults: Settings) -> None:
        self.setChecked(getattr(settings, self._name))


# Longer labels take two lines, so that the fields have room for their choices.
_LABEL_WIDTH = 108
_USUAL = ("criterion", "max_depth", "min_leaf", "prune", "holdout")
# The toolbar and the columns panel have these.
_ELSEWHERE = ("target", "event", "algorithm", "ignore", "use", "where", "monotone", "min_leaf_share")
_COLUMN_KINDS = {
    "weight": (Kind.NUMBER,),
    "holdout_group": tuple(Kind),
    "holdout_time": (Kind.DATE, Kind.TIME, Kind.NUMBER),
}
_FIRST = (*_USUAL, "holdout_where", "holdout_time", "holdout_group", "costs", "balance", "weight")
_NAMES = (*_FIRST, *(name for name in ABOUT if name not in _FIRST + _ELSEWHERE))
_RESET = (*_NAMES, "min_leaf_share")


class SettingsPanel(Panel):
    """A field for each setting, and what is not yet in force on the tree in view."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent)
        set_role(self, "bar")
        self.setAccessibleName("Settings")
        self._shows_all = False
        self._outlook: Outlook | None = None
        self._offered: dict[str, list[str]] = {}
        self.fields: dict[str, NumberField | ChoiceField | SwitchField] = {}
        self.costs = button(
            "", lambda: CostsDialog(document, self).open(), tip="Say which mistakes cost more than others."
        )
        self._form = QFormLayout(verticalSpacing=4, horizontalSpacing=8)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name in _NAMES:
            about = ABOUT[name]
            control = self.costs if name == "costs" else self._field(name)
            caption = label(about.label, wrap=True, tip=about.help)
            caption.setFixedWidth(_LABEL_WIDTH)
            self._form.addRow(caption, control)
        self.latest = button("Hold out the latest rows", self._hold_out_latest, "link")
        self.problem = label("", "warning", wrap=True)
        self.more = button("More…", self._toggle_more, "link")
        self.reset = button("Reset", self._reset, "link", tip="Go back to the defaults.")
        self.pending = label("", "warning", wrap=True)
        self.regrow = button("Grow a new tree", partial(grow, document), "link")
        self.apply = button("Apply", self._apply, "link", tip="Apply it to this tree, and keep its splits.")

        head = QHBoxLayout()
        head.setContentsMargins(12, 2, 12, 0)
        head.addWidget(heading("Settings"), 1)
        links = QHBoxLayout()
        links.setContentsMargins(12, 0, 12, 6)
        links.setSpacing(12)
        links.addWidget(self.more)
        links.addWidget(self.reset)
        links.addStretch()
        links.addWidget(self.regrow)
        links.addWidget(self.apply)
        self._content = QWidget()
        column = QVBoxLayout(self._content)
        column.setContentsMargins(12, 2, 10, 2)
        column.addWidget(self.problem)
        column.addWidget(self.pending)
        column.addLayout(self._form)
        column.addWidget(self.latest, alignment=Qt.AlignmentFlag.AlignRight)
        self._area = scrolling(self._content)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 1, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(head)
        layout.addWidget(self._area)
        layout.addLayout(links)
        self._content.installEventFilter(self)
        document.opened.connect(self._drop_typing)
        self._shown_for: object = None
        document.changed.connect(self._follow)

    def _follow(self) -> None:
        """Not for every edit of the tree, which has a frame to keep."""
        document = self.document
        shown_for = (document.table, document.settings, document.model and document.model.problem)
        if shown_for != self._shown_for:
            self._shown_for = shown_for
            self.invalidate()

    def _field(self, name: str) -> QWidget:
        field: NumberField | ChoiceField | SwitchField
        if ABOUT[name].type in (int, float) or ABOUT[name].repeats:
            field = NumberField(name)
            field.typed.connect(partial(self._take_text, name))
        elif ABOUT[name].type is bool:
            field = SwitchField(name)
            field.clicked.connect(lambda checked: self._set(name, checked))
        else:
            field = ChoiceField(name)
            field.chosen.connect(partial(self._set, name))
        self.fields[name] = field
        return field

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # As tall as the fields need, and no taller: the columns get the rest.
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            needed = self._content.heightForWidth(self._content.width())
            needed = needed if needed > 0 else self._content.sizeHint().height()
            self.setMaximumHeight(needed + self.sizeHint().height() - self._area.sizeHint().height())
        return False

    def refresh(self) -> None:
        document, settings = self.document, self.document.settings
        seen = outlook(document.table, settings, document.model)
        self.setEnabled(document.table is not None)
        waiting = pending(document.project) if document.project else Pending()
        # A problem has a line of its own, and need not be said twice.
        show_or_hide(self.pending, window_text(waiting.notes[:1] if seen.problem else waiting.notes))
        self.regrow.setVisible(waiting.needs_new_tree and not seen.problem)
        self.apply.setVisible(waiting.can_apply)
        self._offer_columns()
        self._offer_latest(seen.resolved)
        self._outlook = seen
        show_or_hide(self.problem, seen.problem)
        changed = [name for name in _RESET if getattr(settings, name) != getattr(Settings(), name)]
        for row, name in enumerate(_NAMES):
            is_wanted = self._shows_all and matters(name, seen.resolved, seen.has_classes)
            # What differs from the default is never out of sight.
            shown = name in _USUAL or name in changed or is_wanted
            if shown != self._form.isRowVisible(row):
                self._form.setRowVisible(row, shown)
        for field in self.fields.values():
            field.show_setting(settings, seen.defaults)
        self.fields["holdout"].setEnabled(not settings.holdout_where)
        if settings.holdout_where and isinstance(share := self.fields["holdout"], NumberField):
            share.setPlaceholderText("as below")
        self.costs.setText(f"{counted(len(settings.costs), 'cost')} set…" if settings.costs else "All equal…")
        self.more.setText("Fewer" if self._shows_all else "More…")
        self.reset.setVisible(bool(changed))

    def _offer_columns(self) -> None:
        table, settings = self.document.table, self.document.settings
        columns = table.columns if table else ()
        for setting, kinds in _COLUMN_KINDS.items():
            names = [each.name for each in columns if each.kind in kinds and each.name != settings.target]
            chosen, field = getattr(settings, setting), self.fields[setting]
            names += [chosen] if chosen and chosen not in names else []
            if names != self._offered.get(setting) and isinstance(field, ChoiceField):
                self._offered[setting] = names
                unset = {"Automatic": None, "(none)": ""} if setting == "holdout_group" else {"(none)": None}
                field.offer({**unset, **{name: name for name in names}})

    def _offer_latest(self, settings: Settings) -> None:
        table = self.document.table
        is_random = settings.holdout and not (settings.holdout_time or settings.holdout_where)
        date = suggest_time(table) if table and is_random else None
        self.latest.setVisible(date is not None)
        self.latest.setToolTip(plain_tip(f"Grow a new tree, and test it on the latest rows by {date}."))

    def _hold_out_latest(self) -> None:
        assert self.document.table is not None
        self._set("holdout_time", suggest_time(self.document.table))
        grow(self.document)

    def _take_text(self, name: str, text: str) -> None:
        try:
            self._change(name, read_field(name, text))
        except InputError as error:
            self.refresh()
            show_error(self, error, "Settings")

    def _set(self, name: str, value: Any) -> None:
        assert self._outlook is not None
        # A list has no empty entry, so choosing the default is the way back to it.
        defaults = self._outlook.defaults
        is_default = isinstance(value, StrEnum) and value is getattr(defaults, name)
        if value is None or (is_default and not _is_learners_own(name, defaults)):
            value = getattr(Settings(), name)
        self._change(name, {name: value})

    def _change(self, name: str, values: dict[str, Any]) -> None:
        self.document.perform(change_settings(f"Change {ABOUT[name].label.lower()}", **values))
        self.refresh()

    def _apply(self) -> None:
        self.document.perform(apply())

    def _drop_typing(self) -> None:
        for field in self.fields.values():
            if isinstance(field, NumberField):
                field.setModified(False)

    def _toggle_more(self) -> None:
        self._shows_all = not self._shows_all
        self.refresh()

    def _reset(self) -> None:
        defaults = {name: getattr(Settings(), name) for name in _RESET}
        self.document.perform(change_settings("Reset the settings", **defaults))

"""The table's columns: what each holds, and which of them a tree may use."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QVBoxLayout, QWidget

from engine.analysis.leaks import find_leaks
from engine.analysis.wild_targets import WildTargets, wild_targets
from engine.data.formulas.columns import made_from
from engine.data.inference.building import with_kind, with_suspected_blank
from engine.data.profile import Glance, glance, suspected_blanks
from engine.data.table import Column, Kind, Table
from engine.data.text import counted, exact_number, some_quoted
from engine.errors import InputError
from engine.learning.monotone import checked_signs
from engine.learning.problem import Role, Seal, prepare, reasons_not_to_use
from engine.progress import Progress
from engine.project.operations.columns import remove_column
from engine.project.operations.importing import awaits_table
from engine.project.operations.settings import (
    change_settings,
    change_table,
    leave_out,
    set_monotone,
    set_table,
)
from engine.settings import ABOUT, Direction, Settings
from gui.dialogs.column.dialog import ColumnDialog
from gui.dialogs.reading.column_editor import ColumnEditor
from gui.dialogs.reading.opening import review_import
from gui.dialogs.relabel import RelabelDialog
from gui.dialogs.row_filter import RowFilter
from gui.document.action_set import ActionButton, ActionSet
from gui.document.document import Document
from gui.panels.base import Panel
from gui.panels.columns.model import ColumnLine, ColumnsModel
from gui.panels.columns.view import LINE_HEIGHT, ColumnsList
from gui.widgets import theme
from gui.widgets.controls import ElidedLabel, button, label, plain_tip, show_or_hide, tool_button
from gui.widgets.messages import show_error

_GLANCES_AT_ONCE = 200
_DIRECTIONS = {
    "Free": None,
    "Up: the rate or mean rises with it": Direction.UP,
    "Down: it falls": Direction.DOWN,
}
# For each setting that holds conditions, its dialog's title and heading.
_CONDITIONS = {
    "where": ("Filter the rows", "Use only rows that meet every condition"),
    "holdout_where": ("Hold out rows", "Test the tree on the rows that meet every condition"),
}


def _survey(table: Table, settings: Settings, known: set[Column], progress: Progress) -> dict[Column, Glance]:
    """Publishes the lines, then the small pictures from the top down."""
    try:
        reasons = reasons_not_to_use(table, settings)
    except InputError:
        # The check of the settings says what is wrong with the condition.
        reasons = reasons_not_to_use(table, replace(settings, holdout_where=()))
    progress.publish([ColumnLine(*pair) for pair in zip(table.columns, reasons, strict=True)])
    found: dict[Column, Glance] = {}
    for column in table.columns:
        progress.check()
        if column not in known:
            found[column] = glance(column)
        if len(found) >= _GLANCES_AT_ONCE or table.rows > 1_000_000:
            progress.publish(found)
            found = {}
    return found


def _likeliest_blank(table: Table, _: Progress) -> tuple[str, list[str]]:
    """The value that looks like a blank in the most columns, and those columns, if there are any."""
    own = (column for column in table.columns if not column.spec.formula)
    found = [(exact_number(value), names) for value, names in suspected_blanks(own).items()]
    return max(found, key=lambda pair: len(pair[1]), default=("", []))


def _check(table: Table, settings: Settings, seal: Seal | None, progress: Progress) -> dict[str, str]:
    """Publishes how the rows are divided, the target as it is learned and its wild values. Returns leaks."""
    problem = prepare(table, settings, seal)
    checked_signs(problem)
    parts = {
        "train": Role.TRAIN,
        "holdout": Role.HOLDOUT,
        "sealed": Role.SEALED,
        "filtered out": Role.FILTERED,
        "left out": Role.UNUSABLE,
    }
    counts = {name: len(problem.rows(role)) for name, role in parts.items()}
    progress.publish((counts, problem.target, wild_targets(problem)))
    return {leak.column: leak.note.in_window for leak in find_leaks(problem, progress)}


class ColumnsPanel(Panel):
    """The list of columns, under the table's size and the warnings of leaks and coded blanks."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self._table: Table | None = None
        self._checked: tuple[Table | None, Settings] | None = None
        self._surveyed: object = None
        self.title = ElidedLabel(role="title")
        self.summary = label(role="small", wrap=True)
        self.summary.setToolTip(
            plain_tip("The rows that a new tree would learn from, and those kept back to score it.")
        )
        self._suspect: tuple[str, list[str]] = "", []
        self.blank_warning = label(role="warning", wrap=True)
        self.make_blank = button("", self._make_blank, "link")
        self._show_suspect(self._suspect)
        self._wild: WildTargets | None = None
        self.wild_warning = label(role="warning", wrap=True)
        self.leave_out = button("", self._leave_out, "link", tip="Add a row filter for the next tree.")
        self._show_wild(None)
        self.warning = label(role="warning", wrap=True)
        self.warning.hide()
        self.notes = button(
            "", lambda: review_import(document, self), "link", tip="See how the file was read"
        )
        self.search = QLineEdit(placeholderText="Search columns", clearButtonEnabled=True)
        self.search.setAccessibleName("Search columns")
        self.filter = tool_button("Filter the rows")
        self.filter.setCheckable(True)
        self.add = tool_button("New column…")
        self.add.clicked.connect(lambda: ColumnDialog(document, self).open())
        self.model = ColumnsModel(document, self)
        self.list = ColumnsList(self.model, self)
        self.list.edit_requested.connect(self._edit)
        self.list.menu_requested.connect(self._show_menu)
        self.filter.clicked.connect(lambda: self._filter_rows(self.list.current_line()))
        self.search.textChanged.connect(self.model.search)

        named, tools, self._head = QHBoxLayout(), QHBoxLayout(), QVBoxLayout()
        named.addWidget(self.title, 1)
        named.addWidget(self.notes)
        tools.setContentsMargins(0, 4, 0, 0)
        tools.addWidget(self.search, 1)
        tools.addWidget(self.add)
        tools.addWidget(self.filter)
        self._head.setContentsMargins(12, 10, 10, 6)
        self._head.setSpacing(3)
        self._head.addLayout(named)
        self._head.addWidget(self.summary)
        self._head.addWidget(self.blank_warning)
        self._head.addWidget(self.make_blank, alignment=Qt.AlignmentFlag.AlignLeft)
        self._head.addWidget(self.wild_warning)
        self._head.addWidget(self.leave_out, alignment=Qt.AlignmentFlag.AlignLeft)
        self._head.addWidget(self.warning)
        self._head.addLayout(tools)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.setSpacing(0)
        whole.addLayout(self._head)
        whole.addWidget(self.list, 1)
        document.opened.connect(self._forget)
        self.refresh_on(document.table_changed, document.settings_changed)

    def add_buttons(self, actions: ActionSet) -> None:
        self.open_table = ActionButton(actions, "open", "Open its table…")
        self.open_table.hide()
        self._head.insertWidget(2, self.open_table, alignment=Qt.AlignmentFlag.AlignLeft)

    def sizeHint(self) -> QSize:
        return QSize(250, self._head.sizeHint().height() + 9 * LINE_HEIGHT)

    def _forget(self) -> None:
        self._table = self._checked = self._surveyed = self.model.learned_target = None
        self.search.clear()
        self.model.show_columns([])
        self._show_suspect(("", []))
        self._show_wild(None)
        self._show_leaks({})

    def refresh(self) -> None:
        document, table, settings = self.document, self.document.table, self.document.settings
        self.add.setIcon(theme.icon("ph.plus"))
        self.filter.setIcon(theme.icon("ph.funnel"))
        self.filter.setChecked(bool(settings.where))
        self.filter.setToolTip(plain_tip("\n".join(("Filter the rows", *settings.where))))
        self.model.redraw()
        for widget in (self.search, self.add, self.filter):
            widget.setEnabled(table is not None)
        notes = len(table.notes) if table else 0
        self.notes.setText(counted(notes, "note"))
        self.notes.setVisible(notes > 0)
        self.title.setText(table.name if table else "No table")
        awaits = document.project is not None and awaits_table(document.project)
        self.open_table.setVisible(awaits)
        if table is None:
            said = "This project was saved without its rows." if document.project else ""
            self.summary.setText("With its table, you can compare this tree with ours." if awaits else said)
            return
        if table is not self._table:
            self._table = table
            self._show_rows({})
            self._show_suspect(("", []))
            document.jobs.run("suspected blanks", "", partial(_likeliest_blank, table), self._show_suspect)
        surveyed = table, settings.holdout_group, settings.holdout_time, settings.holdout_where
        if self._surveyed != surveyed:
            self._surveyed = surveyed
            document.jobs.run(
                "columns",
                "",
                partial(_survey, table, settings, set(self.model.glances)),
                self._show_survey,
                partial=self._show_survey,
            )
        if self._checked != (table, settings):
            self._checked = table, settings
            document.jobs.run(
                "leaks",
                "",
                partial(_check, table, settings, document.seal),
                self._show_leaks,
                partial=lambda found: self._show_plan(*found),
                failed=self._show_problem,
            )

    def _show_survey(self, found: list[ColumnLine] | dict[Column, Glance]) -> None:
        if isinstance(found, dict):
            self.model.glances |= found
            self.list.viewport().update()
            return
        row, scrolled = self.list.currentIndex().row(), self.list.verticalScrollBar().value()
        is_added = len(found) == len(self.model.lines) - (None in self.model.lines) + 1
        self.model.show_columns(found)
        self.list.setCurrentIndex(self.model.index(row))
        self.list.verticalScrollBar().setValue(scrolled)
        if is_added and found[-1].column.spec.formula and found[-1] in self.model.lines:
            self.list.updateGeometries()
            self.list.setCurrentIndex(self.model.index(self.model.lines.index(found[-1])))

    def _show_plan(self, parts: dict[str, int], target: Column, wild: WildTargets | None) -> None:
        self._show_rows(parts)
        self._show_wild(wild)
        self.model.learned_target = target.spec
        self.list.viewport().update()

    def _show_rows(self, parts: dict[str, int]) -> None:
        rows = self._table.rows if self._table else 0
        counts = [
            counted(rows, "row"),
            *(f"{count:,} {name}" for name, count in parts.items() if count),
        ]
        self.summary.setText(" · ".join(count.replace(" ", "\N{NO-BREAK SPACE}") for count in counts))

    def _show_suspect(self, suspect: tuple[str, list[str]]) -> None:
        value, names = self._suspect = suspect
        where = names[0][:40] if len(names) == 1 else counted(len(names), "column")
        show_or_hide(self.blank_warning, f"{value} looks like a code for blank in {where}." if names else "")
        self.make_blank.setText(f"Treat {value} as blank")
        self.make_blank.setVisible(bool(names))
        tip = f"It recurs far from the other values in {some_quoted(names, 20)}." if names else ""
        for widget in (self.blank_warning, self.make_blank):
            widget.setToolTip(plain_tip(tip))

    def _show_wild(self, wild: WildTargets | None) -> None:
        self._wild = wild
        show_or_hide(self.wild_warning, wild.note.in_window if wild else "")
        self.leave_out.setText("Leave these rows out" if wild and wild.rows[1:] else "Leave this row out")
        self.leave_out.setVisible(wild is not None)

    def _leave_out(self) -> None:
        if wild := self._wild:
            self.list.setFocus()
            self._show_wild(None)
            self.document.perform(leave_out(wild))

    def _make_blank(self) -> None:

        # The button is about to go, and the search box after it would keep Undo for itself.
        self.list.setFocus()
        value, names = self._suspect
        blanking = partial(with_suspected_blank, value=value, names=names)
        self.document.perform(change_table(f"Treat {value} as blank", blanking))

    def _warn(self, text: str, tip: str = "") -> None:
        self.warning.setText(text)
        self.warning.setToolTip(plain_tip(tip))
        self.warning.setVisible(bool(text))

    def _show_leaks(self, leaks: dict[str, str]) -> None:
        self.model.leaks = leaks
        self.list.viewport().update()
        # Those that are made from the target are set aside, and say so there.
        made = made_from(self._table.specs, [self.document.settings.target]) if self._table else []
        leaks = {name: words for name, words in leaks.items() if name not in made}
        who = (
            f"{next(iter(leaks))[:40]} alone predicts"
            if len(leaks) == 1
            else f"{len(leaks):,} columns each predict"
        )
        self._warn(
            f"{who} the target almost perfectly, which is usually a leak." if leaks else "",
            "\n".join(list(leaks.values())[:5]),
        )

    def _show_problem(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self._show_leaks({})
        self._show_rows({})
        self._show_wild(None)
        self._warn(error.note.in_window if self.document.settings.target else "")

    def _edit(self, line: ColumnLine, kind: Kind | None = None) -> None:

        document, name = self.document, line.column.name
        if line.column.spec.formula:
            ColumnDialog(document, self, name).open()
        elif document.table is not None:
            editor = ColumnEditor(document.jobs, document.table, name, self)
            editor.chosen.connect(lambda table: document.perform(set_table(f"Edit {name}", table)))
            if kind is not None:
                editor.choose_kind(kind)
            editor.open()

    def _change_kind(self, line: ColumnLine, kind: Kind) -> None:

        name = line.column.name
        if kind is Kind.ORDERED:
            self._edit(line, kind)
        else:
            self.document.perform(
                change_table(f"Read {name} as a {kind}", partial(with_kind, name=name, kind=kind))
            )

    def _remove(self, line: ColumnLine) -> None:
        try:
            self.document.perform(remove_column(line.column.name))
        except InputError as error:
            show_error(self, error)

    def _set_monotone(self, line: ColumnLine, direction: Direction | None) -> None:
        self.document.perform(set_monotone(line.column.name, direction))

    def _filter_rows(self, line: ColumnLine | None) -> None:

        self.filter.setChecked(bool(self.document.settings.where))
        self._ask_conditions("where", line.column.name if line else None)

    def _ask_conditions(self, setting: str, name: str | None) -> None:
        document, (title, heading) = self.document, _CONDITIONS[setting]

        def use(where: tuple[str, ...]) -> None:
            document.perform(change_settings(title, **{setting: where}))

        if self._table is not None:
            where = getattr(document.settings, setting)
            RowFilter(document, self, title, heading, self._table, where, use, name).open()

    def _show_menu(self, line: ColumnLine, where: QPoint) -> None:

        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        is_derived = bool(line.column.spec.formula)
        if is_derived:
            menu.addAction("Change the formula…", partial(self._edit, line))
            menu.addAction("Remove the column", partial(self._remove, line))
        for kind in () if is_derived else Kind:
            action = menu.addAction(
                f"{kind.capitalize()}…" if kind is Kind.ORDERED else kind.capitalize(),
                partial(self._change_kind, line, kind),
            )
            action.setCheckable(True)
            action.setChecked(kind is line.column.kind)
        menu.addSeparator()
        menu.addAction(
            "Name and labels…", lambda: RelabelDialog(self.document, line.column.name, self).open()
        )
        if not is_derived:
            menu.addAction("Declare values blank…", partial(self._edit, line))
        menu.addAction("Filter the rows by it…", partial(self._filter_rows, line))
        menu.addAction(
            "Hold out rows by it…", partial(self._ask_conditions, "holdout_where", line.column.name)
        )
        if self.model.direction(line) or not (self.model.part(line) or line.column.kind is Kind.CATEGORY):
            monotone = menu.addMenu(ABOUT["monotone"].label)
            monotone.setToolTipsVisible(True)
            for words, direction in _DIRECTIONS.items():
                action = monotone.addAction(words, partial(self._set_monotone, line, direction))
                action.setToolTip(plain_tip(ABOUT["monotone"].help))
                action.setCheckable(True)
                action.setChecked(direction is self.model.direction(line))
        menu.addSeparator()
        listed = [each for each in self.model.lines if each and not each.reason]
        menu.addAction("Use all listed columns", partial(self.model.set_used, listed, True))
        menu.addAction(
            "Use none of them",
            partial(self.model.set_used, [each for each in self.model.lines if each], False),
        )
        menu.popup(where)

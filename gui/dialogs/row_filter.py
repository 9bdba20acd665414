"""Choosing rows by conditions: those that trees are grown and scored on, held out or monitored."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from engine.data.filters import (
    BLANK_TESTS,
    LIST_TESTS,
    RowTest,
    join_values,
    matching_rows,
    parse_test,
    split_values,
    tests_for,
)
from engine.data.profile import values_in_brief
from engine.data.table import Table
from engine.data.text import counted
from engine.data.values.places import as_listed
from engine.errors import InputError, error_in_window
from gui.dialogs.base import Dialog, accept_or_cancel
from gui.document.document import Document
from gui.widgets.controls import Choice, NameList, button, label, set_role

_JOB = "filter"
_WORDS = {"=": "is", "!=": "is not", ">=": "≥", "<=": "≤", "in": "is one of", "not in": "is none of"}
_MOST_VALUES_OFFERED = 1000
_CHOOSING = ("=", "in")


class RowFilter(Dialog):
    """Builds conditions, and counts the rows that meet them all."""

    def __init__(
        self,
        document: Document,
        parent: QWidget,
        title: str,
        heading: str,
        table: Table,
        where: Sequence[str],
        use: Callable[[tuple[str, ...]], object],
        name: str | None = None,
    ) -> None:
        """It opens on the conditions in `where`, ready for another on the named column."""
        super().__init__(title, parent)
        self.resize(600, 320)
        self._document, self._table, self._use = document, table, use
        self._typed = ""
        self.column, self.test = Choice("Column"), Choice("Test")
        self.column.offer({column.name: column.name for column in self._table.columns})
        self.column.show_value(name or table.columns[0].name)
        self.value = QComboBox(editable=True)
        self.value.setAccessibleName("Value")
        self.value.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.value.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.add = button("Add", self._add, tip="Keep this condition, and write another")
        self.conditions = NameList("Conditions that every row must meet")
        self.conditions.addItems(where)
        self.remove = button("Remove", self._remove)
        self.outcome = label(wrap=True)
        buttons, self.confirm = accept_or_cancel(self, "Apply")

        line, foot, whole = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for widget, stretch in ((self.column, 4), (self.test, 3), (self.value, 4), (self.add, 0)):
            line.addWidget(widget, stretch)
        foot.addWidget(self.remove)
        foot.addWidget(buttons, 1)
        whole.setContentsMargins(16, 14, 16, 14)
        whole.addWidget(label(heading, "strong"))
        whole.addLayout(line)
        whole.addWidget(self.conditions, 1)
        whole.addWidget(self.outcome)
        whole.addLayout(foot)
        self.column.chosen.connect(self._show_column)
        self.test.chosen.connect(self._count)
        self.value.editTextChanged.connect(self._count)
        self.value.textActivated.connect(self._pick)
        if typed := self.value.lineEdit():
            typed.textEdited.connect(self._remember)
        self._show_column()
        self.value.setFocus()

    def _show_column(self) -> None:
        column = self._table[self.column.value]
        self.test.offer({_WORDS.get(test, test): test for test in tests_for(column.kind)})
        self.value.clear()
        self.value.addItems(as_listed(column.spec, column.spec.labels[:_MOST_VALUES_OFFERED]))
        self.value.setEditText("")
        self._typed = ""
        if typed := self.value.lineEdit():
            typed.setPlaceholderText(values_in_brief(column))
        self._count()

    def _remember(self, text: str) -> None:
        self._typed = text

    def _pick(self, value: str) -> None:
        """Where the test takes several values, a picked one joins those before it."""
        labels = self._table[self.column.value].spec.labels
        if self._test in LIST_TESTS:
            before = [each for each in split_values(self._typed) if each in labels and each != value]
            self.value.setEditText(join_values([*before, value]))
        self._typed = self.value.currentText()

    @property
    def _test(self) -> str:
        return tests_for(self._table[self.column.value].kind)[self.test.currentIndex()]

    def _written(self) -> RowTest | None:
        """The condition that is being written, once it is whole."""
        name, test, text = self.column.value, self._test, self.value.currentText().strip()
        self.value.setEnabled(test not in BLANK_TESTS)
        if test in BLANK_TESTS:
            return RowTest(name, test)
        if not text:
            return None
        if test in LIST_TESTS:
            return RowTest(name, test, split_values(text))
        # Such as "is Nov, Dec".
        with suppress(InputError):
            if (typed := parse_test(self._table, f"{name} {test} {text}")).test in LIST_TESTS:
                return typed
        return RowTest(name, test, (text,))

    def _where(self) -> tuple[str, ...]:
        """A further value of a column joins those before it, since no row could have both."""
        listed = [self.conditions.item(place).text() for place in range(self.conditions.count())]
        if (new := self._written()) is None:
            return tuple(listed)
        for place, text in enumerate(listed if new.test in _CHOOSING else ()):
            with suppress(InputError):
                old = parse_test(self._table, text)
                if old.column == new.column and old.test in _CHOOSING and old != new:
                    listed[place] = str(RowTest(new.column, "in", (*dict.fromkeys(old.values + new.values),)))
                    return tuple(listed)
        return tuple(dict.fromkeys([*listed, str(new)]))

    def _add(self) -> None:
        where = self._where()
        self.conditions.clear()
        self.conditions.addItems(where)
        self._show_column()

    def _remove(self) -> None:
        self.conditions.takeItem(max(self.conditions.currentRow(), 0))
        self._count()

    def _count(self) -> None:
        table, where = self._table, self._where()
        self.add.setEnabled(self._written() is not None)
        self.remove.setEnabled(self.conditions.count() > 0)
        self.confirm.setEnabled(True)
        if not where:
            self._document.jobs.drop(_JOB)
            self._say("No condition is set.", True)
            return
        self._document.jobs.run(
            _JOB,
            "",
            lambda _: int(matching_rows(table, where).sum()),
            lambda rows: self._say(f"{rows:,} of {counted(table.rows, 'row')} pass.", rows > 0),
            failed=lambda error: self._say(error_in_window(error), False),
        )

    def _say(self, text: str, is_usable: bool) -> None:
        self.outcome.setText(text)
        set_role(self.outcome, "muted" if is_usable else "warning")
        self.confirm.setEnabled(is_usable)

    def accept(self) -> None:
        where = self._where()
        try:
            # The count may still be on its way.
            if self._document.jobs.is_running(_JOB) and not matching_rows(self._table, where).any():
                return
        except InputError:
            return
        super().accept()
        self._use(where)

    def done(self, result: int) -> None:
        self._document.jobs.drop(_JOB)
        super().done(result)

"""A dialog that tries changes on a table in the background, and hands over the one that is accepted."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QWidget

from engine.data.options import ChoiceNeeded
from engine.data.table import Table
from engine.errors import InputError, error_in_window
from engine.progress import Progress
from gui.dialogs.base import Dialog, accept_or_cancel
from gui.document.jobs import Jobs
from gui.widgets.controls import label, show_or_hide
from gui.widgets.messages import show_error

_JOB = "draft"
KIND_TIP = (
    "A number is cut at a value, and so is a date or a time. A category's values are grouped in any way. "
    "An ordered column's values are cut between neighbours, as in S, M | L, XL."
)


class DraftDialog(Dialog):
    """Holds the last table that could be made, and the problem with the one after it."""

    chosen = Signal(object)

    def __init__(self, jobs: Jobs, title: str, verb: str, parent: QWidget) -> None:
        super().__init__(title, parent)
        self._jobs = jobs
        self._accept_when_done = False
        # The last table that could be made.
        self.table: Table | None = None
        self.problem = label(role="warning", wrap=True)
        self.problem.hide()
        self._busy = QProgressBar(maximum=0)
        self._busy.setAccessibleName("Reading")
        self._busy.hide()
        buttons, self.confirm = accept_or_cancel(self, verb)
        self.foot = QHBoxLayout()
        self.foot.addWidget(self._busy, 1)
        self.foot.addWidget(buttons, 1)

    @property
    def is_busy(self) -> bool:
        return self._jobs.is_running(_JOB)

    def show_table(self, table: Table) -> None:
        raise NotImplementedError

    def attempt(self, work: Callable[[Progress], Table]) -> None:
        self._busy.show()
        self.confirm.setEnabled(True)
        self._jobs.run(_JOB, "", work, self.succeed, failed=self.fail)

    def withdraw(self) -> None:
        """There is nothing to try, and so nothing to accept."""
        self._jobs.drop(_JOB)
        self._settle("")
        self.confirm.setEnabled(False)

    def succeed(self, table: Table) -> None:
        self.table = table
        self._settle("")
        self.show_table(table)
        if self._accept_when_done:
            self.accept()

    def fail(self, error: Exception) -> None:
        self._accept_when_done = False
        self._settle(self.problem_in_words(error) or "That could not be read.")
        if not isinstance(error, InputError):
            show_error(self, error)

    def problem_in_words(self, error: Exception) -> str:
        """Without the advice to choose, where the dialog has no control for that."""
        return error.note.text if isinstance(error, ChoiceNeeded) else error_in_window(error)

    def _settle(self, problem: str) -> None:
        self._busy.hide()
        show_or_hide(self.problem, problem)
        self.confirm.setEnabled(not problem)

    def accept(self) -> None:
        self._accept_when_done = self.is_busy
        if not self._accept_when_done and self.confirm.isEnabled():
            super().accept()
            self.chosen.emit(self.table)

    def done(self, result: int) -> None:
        self._jobs.drop(_JOB)
        super().done(result)

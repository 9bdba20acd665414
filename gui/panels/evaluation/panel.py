"""The Evaluation tab: how well the tree does on the training rows, the holdout, folds or another file."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QApplication, QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from engine.analysis.evaluation import evaluate, evaluate_sample, leaves_behind, usual_source, validation_for
from engine.analysis.evaluation_report import evaluation_text
from engine.data.location import Database, Location
from engine.data.options import ChoiceNeeded, ReadOptions
from engine.data.schema import Schema
from engine.data.text import counted
from engine.errors import InputError, error_in_window
from engine.learning.model import Model
from engine.learning.samples import ScoredRows, read_scored_file
from engine.progress import Progress
from engine.validation.assessment import Evaluation, RowSet
from engine.validation.scores import ClassOutcomes
from gui.dialogs.reading.other_file import ask_for_rows, read_other_file
from gui.document.document import Document
from gui.document.highlighter import Highlighter
from gui.panels.base import Panel
from gui.panels.evaluation.details import Details, chooser_of
from gui.panels.evaluation.scores import Scores
from gui.widgets.controls import button, empty_state, plain_tip, scrolling

_JOB, _READING = "evaluation", "evaluation file"
_SOURCES = {
    RowSet.HOLDOUT: ("Holdout", "The rows that were kept back from growing."),
    RowSet.TRAINING: ("Training rows", "The rows that the tree was fitted to, so their scores flatter it."),
    RowSet.CV: (
        "Cross-validation",
        "Grow and prune afresh in each fold of the training rows, and score the rows left out of it.",
    ),
    RowSet.FILE: ("Another file…", "A file that has the target and the columns that the tree asks about."),
}
_SCORES_WIDTH = 336


@dataclass(frozen=True, eq=False)
class _Result:
    model: Model
    evaluation: Evaluation
    # A file's rows, which serve again after an edit.
    sample: ScoredRows | None = None


def _evaluate_own(model: Model, source: RowSet, progress: Progress) -> _Result:
    return _Result(model, evaluate(model, source, progress))


def _evaluate_file(
    model: Model, path: Location, options: ReadOptions, sample: ScoredRows | None, progress: Progress
) -> _Result:
    sample = sample or read_scored_file(model, path, options, progress)
    return _Result(model, evaluate_sample(model, sample), sample)


class EvaluationPanel(Panel):
    """Evaluates the open tree on the chosen rows, again after each edit."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        # None follows the tree: the holdout where there is one.
        self._wanted: RowSet | None = None
        self._path: Location | None = None
        self._options = ReadOptions()
        # A database is asked only at the user's word, and not after an edit.
        self._may_connect = False
        # The file as it was read when chosen, and for which model.
        self._read: tuple[Model, ScoredRows] | None = None
        self._results: dict[RowSet, _Result] = {}
        self._working_on: tuple[RowSet, object] | None = None
        self._shown: _Result | None = None

        self.source = chooser_of("Rows to score", "The rows that the figures are from.")
        for place, (name, tip) in enumerate(_SOURCES.values()):
            self.source.addItem(name)
            self.source.setItemData(place, plain_tip(tip), Qt.ItemDataRole.ToolTipRole)
        self.source.addItem("A table in a database…")
        self.source.activated.connect(self._choose_source)
        self.copy = button("Copy report", self._copy_report, "link", tip="Copy these figures as text.")
        self.scores, self.details = Scores(), Details()
        self.save_plot = button(
            "Save plot…",
            self.details.figure.ask_to_save,
            "link",
            tip="Save the chart as a picture. Right-click it to copy it.",
        )
        self.message = empty_state()
        self.again = button("Try again", self._try_again)
        self._lay_out()

        self._highlighter = Highlighter(document, self.details.matrix)
        self.details.matrix.selectionModel().selectionChanged.connect(self._light_cell)
        document.opened.connect(self._forget)
        document.jobs.changed.connect(self._notice_cancel)
        self.refresh_on(document.model_changed)

    def _lay_out(self) -> None:
        waiting = QWidget()
        column = QVBoxLayout(waiting)
        column.addStretch()
        column.addWidget(self.message)
        column.addWidget(self.again, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addStretch()
        self._pages = QStackedWidget()
        self._pages.addWidget(waiting)
        self._pages.addWidget(self.details)

        bar = QHBoxLayout()
        self.source.setFixedWidth(_SCORES_WIDTH // 2)
        bar.addWidget(self.source)
        bar.addStretch()
        bar.addWidget(self.details.choices)
        self._left = QWidget()
        self._left.setFixedWidth(_SCORES_WIDTH)
        left = QVBoxLayout(self._left)
        left.setContentsMargins(0, 2, 0, 0)
        left.addLayout(bar)
        left.addWidget(scrolling(self.scores), 1)
        links = QHBoxLayout()
        links.addWidget(self.copy)
        links.addStretch()
        links.addWidget(self.save_plot)
        left.addLayout(links)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 4, 12, 4)
        layout.setSpacing(14)
        layout.addWidget(self._left)
        layout.addWidget(self._pages, 1)

    @property
    def evaluation(self) -> Evaluation | None:
        """The one on show, once it is of the present tree."""
        return self._shown.evaluation if self._shown and self._shown.model is self.document.model else None

    def refresh(self) -> None:
        model = self.document.model
        self._left.setVisible(model is not None)
        if model is None:
            self.document.jobs.drop(_JOB)
            self._say("Grow a tree to see how well it predicts.")
            return
        source = self._offer_sources(model)
        earlier = self._results.get(source)
        if earlier and source is RowSet.CV and earlier.model.problem is model.problem:
            earlier = _Result(model, validation_for(model, earlier.evaluation))
        if earlier and earlier.model is model:
            self.document.jobs.drop(_JOB)
            self._show(earlier)
        else:
            self._start(model, source, earlier)

    def _offer_sources(self, model: Model) -> RowSet:
        barred = {RowSet.HOLDOUT: model.holdout is None, RowSet.CV: not model.has_rows}
        items = self.source.model()
        assert isinstance(items, QStandardItemModel)
        for place, source in enumerate(_SOURCES):
            items.item(place).setEnabled(not barred.get(source))
        source = usual_source(model) if self._wanted is None or barred.get(self._wanted) else self._wanted
        name = self._path.name if self._path and source is RowSet.FILE else _SOURCES[RowSet.FILE][0]
        self.source.setItemText(list(_SOURCES).index(RowSet.FILE), name)
        self.source.setCurrentIndex(list(_SOURCES).index(source))
        return source

    def _start(self, model: Model, source: RowSet, earlier: _Result | None) -> None:
        jobs, task = self.document.jobs, (source, model.problem if source is RowSet.CV else model)
        if task == self._working_on and jobs.is_running(_JOB):
            return
        title = "Cross-validating" if source is RowSet.CV else ""
        work = partial(_evaluate_own, model, source)
        if source is RowSet.FILE:
            assert self._path is not None
            sample = earlier.sample if earlier and _reads_alike(earlier.model, model) else None
            if self._read is not None and _reads_alike(self._read[0], model):
                sample = self._read[1]
            may_connect, self._may_connect = self._may_connect, False
            if sample is None and isinstance(self._path, Database) and not may_connect:
                jobs.drop(_JOB)
                self._working_on = None
                self._say(
                    f"{self._path.name} must be fetched again for the tree as it is now.", can_retry=True
                )
                return
            title, work = (
                "" if sample else "Reading the rows",
                partial(_evaluate_file, model, self._path, self._options, sample),
            )
        jobs.run(_JOB, title, work, partial(self._finish, source), failed=self._fail)
        self._working_on = task
        # After a quick edit the old figures stay for an instant, which is calmer than a blank.
        if title or self._shown is None or self._shown.evaluation.origin.source is not source:
            self._say(f"{title or 'Scoring'}…")

    def _try_again(self) -> None:
        self._may_connect = isinstance(self._path, Database)
        self.invalidate()

    def _finish(self, source: RowSet, result: _Result) -> None:
        self._results[source], self._read = result, None
        self.invalidate()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, ChoiceNeeded):
            self._say(f"{error.note.text} Choose the file again to say how it is read.")
            return
        self._say(error_in_window(error), can_retry=True)
        if not isinstance(error, InputError):
            raise error

    def _notice_cancel(self) -> None:
        if self._shown is None and self.document.model and not self.document.jobs.is_running(_JOB):
            if self._working_on is not None:
                self._say("Stopped.", can_retry=True)
            self._working_on = None

    def _say(self, text: str, can_retry: bool = False) -> None:
        self._shown = None
        self.message.setText(text)
        self.again.setVisible(can_retry)
        self._pages.setCurrentIndex(0)
        self.details.choices.hide()
        self.scores.hide()
        self.copy.hide()
        self.save_plot.hide()

    def _show(self, result: _Result) -> None:
        self._shown, self._working_on = result, None
        self._highlighter.put_out()
        self._pages.setCurrentWidget(self.details)
        self.scores.show_evaluation(result.evaluation)
        self.details.show_evaluation(result.evaluation)
        self.scores.show()
        self.copy.show()
        self.save_plot.show()

    def _forget(self) -> None:
        self._wanted = self._path = self._read = self._shown = self._working_on = None
        self._results.clear()
        self.details.forget()

    def _choose_source(self, place: int) -> None:
        in_database, model = place == len(_SOURCES), self.document.model
        source = RowSet.FILE if in_database else list(_SOURCES)[place]
        self.document.jobs.drop(_READING)
        if source is not RowSet.FILE:
            self._wanted = source
        elif model:
            title = f"Evaluate on a {'table in a database' if in_database else 'file'}"
            ask_for_rows(self.document, self, title, in_database, partial(self._read_rows, model))
        self.invalidate()

    def _read_rows(self, model: Model, path: Location) -> None:
        read, use = partial(read_scored_file, model, path), partial(self._use_file, model, path)
        read_other_file(
            self.document.jobs, _READING, self, path, "Evaluate", read, lambda rows: rows.table, use
        )

    def _use_file(self, model: Model, path: Location, sample: ScoredRows) -> None:
        self.document.jobs.drop(_JOB)
        self._wanted, self._path, self._shown = RowSet.FILE, path, None
        self._options, self._read = sample.table.options, (model, sample)
        self._results.pop(RowSet.FILE, None)
        self.invalidate()

    def _light_cell(self) -> None:
        evaluation, cell = self.evaluation, self.details.matrix.cell()
        if evaluation is None or cell is None or not isinstance(evaluation.outcomes, ClassOutcomes):
            self._highlighter.put_out()
        elif evaluation.origin.source is RowSet.CV:
            self.document.message.emit(
                "Each fold grew a tree of its own, so this one has no leaves to light."
            )
        else:
            leaves = leaves_behind(evaluation.outcomes, *cell)
            actual, predicted = (evaluation.shown_classes[label] for label in cell)
            where = counted(len(leaves), "leaf", "leaves")
            self._highlighter.light(leaves, f"Rows of {actual} are predicted as {predicted} in {where}.")

    def _copy_report(self) -> None:
        if self.evaluation:
            text = evaluation_text(self.evaluation, self.details.chosen_class())
            QApplication.clipboard().setText(
                "\n\n".join([text, *(note.text for note in self.evaluation.origin.notes)])
            )
            self.document.message.emit("Copied the evaluation as text.")


def _reads_alike(before: Model, after: Model) -> bool:
    """A file that was read for one serves the other, and is known to have the columns that it needs."""
    asks_no_more = Schema.of(before).covers(Schema.of(after))
    return asks_no_more and (before.tree.columns, before.settings) == (after.tree.columns, after.settings)

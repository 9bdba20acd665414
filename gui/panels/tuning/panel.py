"""The Tuning tab: search for better settings, and open any trial's tree."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from operator import attrgetter

from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from engine.data.table import Table
from engine.data.text import counted
from engine.errors import InputError, error_in_window
from engine.learning.model import Model
from engine.learning.problem import Seal, predicts_classes, prepare
from engine.learning.tuning.goals import Search, goals_for
from engine.learning.tuning.proposals import grid_size
from engine.learning.tuning.space import setting_text, usual_space
from engine.learning.tuning.tuning import MOST_TRIALS, USUAL_TRIALS, Trial, Tuning, TuningPlan, tune
from engine.progress import Progress
from engine.project.operations.variants import show_variant
from engine.settings import ABOUT
from engine.validation.metrics import AnyMetric
from gui.document.document import Document
from gui.panels.searching import SearchPanel, number_field
from gui.panels.tuning.plot import TrialPlot, trial_words
from gui.panels.tuning.ranges import Ranges
from gui.widgets.controls import Choice, ElidedLabel, TableView, button, label, show_or_hide
from gui.widgets.text_table import Cell, Heading, TextTable

_SEARCHES = {"Grid": Search.GRID, "Random": Search.RANDOM, "Bayesian": Search.BAYES}
_ABOUT_SEARCHES = (
    "A grid tries every combination. A random search draws them. A Bayesian one looks near its best so far."
)
_ABOUT_SCORE = "The mean over the folds, and its standard error. The best of many scores flatters its tree."
_ABOUT_SMALLEST = "Open the tree with the fewest leaves whose score is within one standard error of the best."


def _search(
    table: Table, seal: Seal | None, plan: TuningPlan, cluster: str | None, progress: Progress
) -> Tuning:
    return tune(prepare(table, plan.settings, seal), plan, progress, cluster)


class TuningPanel(SearchPanel):
    """Runs a search, and shows its trials as a plot or a list."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent, "tune", "Tune", 292)
        self.tuning: Tuning | None = None
        self._drawn: Tuning | None = None
        self._listed: Tuning | None = None
        self._opened: dict[int, Model] = {}
        self._search = Search.GRID
        self._goal: AnyMetric | None = None
        self._build_form()
        self._build_results()
        document.opened.connect(self._forget)
        self.refresh_on(document.settings_changed, document.table_changed, document.model_changed)

    def _build_form(self) -> None:
        self.search = Choice("Kind of search", _ABOUT_SEARCHES)
        self.search.offer(_SEARCHES)
        self.search.chosen.connect(self._choose_search)
        self.goal = Choice("Score to aim at", "What the trials are compared by.")
        self.goal.chosen.connect(partial(setattr, self, "_goal"))
        self.count = number_field("Trials", "How many settings to try.", 1, MOST_TRIALS, USUAL_TRIALS)
        self.ranges = Ranges()
        self.ranges.changed.connect(self._check_ranges)
        self.grid_size = label(role="muted", tip="The number of combinations in the grid.")
        self.fault = label(role="warning", wrap=True)
        head = QHBoxLayout()
        head.setSpacing(4)
        head.addWidget(self.search, 4)
        head.addWidget(self.count)
        head.addWidget(self.grid_size)
        head.addWidget(label("by", "muted"))
        head.addWidget(self.goal, 5)
        self.form.addLayout(head)
        self.form.addWidget(self.ranges)
        self.form.addWidget(self.fault)
        self.form.addStretch()
        self.foot.addWidget(self.ranges.more)
        for field in self.ranges.fields.values():
            field.returnPressed.connect(self.start)

    def _build_results(self) -> None:
        self.plot = TrialPlot()
        self.plot.picked.connect(self.open_trial)
        self._cells = TextTable(self)
        self.table = TableView("Trials")
        self.table.setModel(self._cells)
        self.table.setSelectionMode(TableView.SelectionMode.SingleSelection)
        for signal in (self.table.clicked, self.table.activated):
            signal.connect(lambda index: self._open_pick(lambda tuning: tuning.ranked[index.row()]))
        self._views = QStackedWidget()
        self._views.addWidget(self.plot)
        self._views.addWidget(self.table)
        self.best = button("", partial(self._open_pick, attrgetter("best")), "link", tip=_ABOUT_SCORE)
        self.smallest = button(
            "", partial(self._open_pick, attrgetter("smallest")), "link", tip=_ABOUT_SMALLEST
        )
        self.switch = button("List", self._switch_view, "link", tip="Show the trials as a list or a plot.")
        self.caption = ElidedLabel(role="small")
        head, foot = QHBoxLayout(), QHBoxLayout()
        head.setSpacing(14)
        head.addWidget(self.best)
        head.addWidget(self.smallest)
        head.addStretch()
        foot.setSpacing(10)
        foot.addWidget(self.caption, 1)
        foot.addWidget(self.switch)
        column = QVBoxLayout(self.results)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(head)
        column.addWidget(self._views, 1)
        column.addLayout(foot)

    def refresh(self) -> None:
        table, settings = self.document.table, self.document.settings.without_auto()
        if table is None:
            self.show_message("Tuning needs the table's rows.")
            return
        if any(column.name == settings.target for column in table.columns):
            has_classes = predicts_classes(table, settings)
            goals = goals_for(settings, has_classes)
            self._goal = self._goal if self._goal in goals else None
            if not self.goal.view().isVisible():
                self.goal.offer({goal.label: goal for goal in goals})
                self.goal.show_value(self._goal or goals[0])
            self.ranges.offer(usual_space(settings, has_classes, table.rows))
        if self.tuning is not None:
            self._show(self.tuning)
        elif self.is_running:
            self.show_message("Growing the first trees…")
        else:
            self.show_message(
                "Could other settings do better?\nEach trial is scored by cross-validation on the training "
                "rows. The holdout is not used."
            )

    def start(self) -> None:
        table = self.document.table
        if table is not None:
            count = None if self._search is Search.GRID else self.count.value()
            plan = TuningPlan(
                self.document.settings.without_auto(), self.ranges.space(), self._search, count, self._goal
            )
            self._forget_trials()
            work = partial(_search, table, self.document.seal, plan, self.cluster)
            self.document.jobs.run(self.job, "Tuning", work, self._finish, partial=self._advance)

    def open_trial(self, trial: Trial) -> None:
        """As a variant. The tree that it replaces is kept too."""
        assert self.tuning is not None
        if trial.number in self._opened:
            self._show_trial(self.tuning, trial, self._opened[trial.number])
        else:
            done = partial(self._show_trial, self.tuning, trial)
            self.document.jobs.run("open trial", "Growing", partial(self.tuning.model, trial), done)

    def _open_pick(self, pick: Callable[[Tuning], Trial]) -> None:
        # While trials arrive, the drawn ones lag behind, and a click means what was drawn.
        if self._drawn is not None:
            self.open_trial(pick(self._drawn))

    def _show_trial(self, tuning: Tuning, trial: Trial, model: Model) -> None:
        self._opened[trial.number] = model
        self.document.perform(show_variant(f"Trial {trial.number}", model))
        self.document.message.emit(f"{trial_words(tuning, trial)}.")

    def _open_one(self) -> Trial | None:
        """The trial whose tree is on the canvas, edited or not."""
        shown = self.document.model
        for number, model in self._opened.items():
            if self.tuning and shown and model.lineage is shown.lineage:
                return self.tuning.trials[number - 1]
        return None

    def _show(self, tuning: Tuning) -> None:
        self.show_message("")
        self._drawn = tuning
        opened, text = self._open_one(), tuning.goal.text
        for link, name, trial in (
            (self.best, "Best", tuning.best),
            (self.smallest, "Smallest", tuning.smallest),
        ):
            link.setText(f"{name}: {text(trial.score)}, {counted(trial.leaves, 'leaf', 'leaves')}")
        target = tuning.plan.settings.target
        other = f"For {target}: " if target != self.document.settings.target else ""
        self.caption.setText(f"{other}{counted(len(tuning.trials), 'trial')} by {tuning.source_words}")
        self.plot.show_trials(tuning, opened)
        if self._views.currentWidget() is self.table and self._listed is not tuning:
            self._list(tuning)

    def _list(self, tuning: Tuning) -> None:
        def cells(row: int) -> list[Cell]:
            trial = tuning.ranked[row]
            texts = [str(trial.number), tuning.score_words(trial), f"{trial.leaves:,}"]
            strong = trial in (tuning.best, tuning.smallest)
            return [Cell(text, strong=strong) for text in (*texts, *map(setting_text, trial.point))]

        headings = [
            Heading("Trial", "Click one, or press Enter, to open its tree.", True),
            Heading(tuning.goal.label, _ABOUT_SCORE, True),
            Heading("Leaves", "Of the tree that these settings grow on all the training rows.", True),
            *(Heading(ABOUT[own.name].label, ABOUT[own.name].help, True) for own in tuning.plan.space),
        ]
        self._listed = tuning
        self._cells.show_rows(headings, len(tuning.trials), cells)
        self.table.resizeColumnsToContents()

    def _switch_view(self) -> None:
        self._views.setCurrentIndex(1 - self._views.currentIndex())
        self.switch.setText("Plot" if self._views.currentIndex() else "List")
        self.invalidate()

    def _take(self, tuning: Tuning) -> None:
        if self.tuning is None:
            # The trials have seen these rows, whether or not one is opened.
            self.document.record(lambda project: project.having_learned(tuning.problem))
        self.tuning = tuning

    def _advance(self, tuning: Tuning) -> None:
        self._take(tuning)
        self.redraw_soon()

    def _finish(self, tuning: Tuning) -> None:
        self._take(tuning)
        self.invalidate()
        self.document.message.emit(
            f"Tried {counted(len(tuning.trials), 'setting')}. Click a dot to open its tree."
        )

    def _choose_search(self, search: Search) -> None:
        self._search = Search(search)
        self._check_ranges()

    def _check_ranges(self) -> None:
        try:
            size, fault = grid_size(self.ranges.space()), ""
        except InputError as error:
            size, fault = 0, error_in_window(error)
        self.grid_size.setText(f" of {size:,}")
        self.grid_size.setVisible(self._search is Search.GRID and not fault)
        self.count.setVisible(self._search is not Search.GRID)
        show_or_hide(self.fault, fault)

    def _forget(self) -> None:
        self._goal = None
        self._forget_trials()
        self.ranges.reset()

    def _forget_trials(self) -> None:
        self.tuning = self._drawn = self._listed = None
        self._opened = {}
        self._cells.clear()
        self.plot.forget()
        self.document.jobs.drop("open trial")

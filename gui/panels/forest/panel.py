"""The Forest page: grow many trees, and see what the one tree gives up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from engine.analysis.forest_comparison import (
    comparison_words,
    forest_scores,
    forest_words,
    tree_scores_beside,
)
from engine.analysis.importance import PermutationImportance, permutation_importance
from engine.arrays import Floats
from engine.data.table import Table
from engine.editing.typed import read_field
from engine.errors import InputError
from engine.learning.forest.bagging import EVERY_COLUMN, MOST_TREES, ForestPlan, full_trees, grow_forest
from engine.learning.forest.forest import Forest
from engine.learning.headline import Score
from engine.learning.problem import Seal, predicts_classes, prepare
from engine.progress import Progress
from engine.project.operations.trees import set_forest
from engine.settings import ABOUT
from engine.validation.metrics import usual_metric
from gui.document.document import Document
from gui.panels.figure_table import FigureColumn, FigureTable
from gui.panels.forest.browser import ForestBrowser
from gui.panels.searching import SearchPanel, number_field
from gui.widgets import theme
from gui.widgets.controls import Choice, button, label, plain_tip
from gui.widgets.messages import show_error
from gui.widgets.plots import Plot

_SHUFFLING_JOB = "shuffle forest"
_KINDS = {"Random forest": False, "Bagging": True}
_ABOUT_KINDS = "Each tree draws its own rows. In a random forest, each split also draws some of the columns."
_ABOUT_COLUMNS = "How many columns each split draws. Usually the root of their number, or half for a number."
_ABOUT_VERDICT = "Both are scored on the same holdout rows, by accuracy or R². A point is 1% of the rows."
_ABOUT_BAG = "Out of bag: each training row is predicted by the trees that did not draw it."
_ABOUT_GAIN = "The column's share of the impurity that splits remove. It favours columns with many values."
_ABOUT_SHUFFLING = "How far the holdout score falls when the column's values are shuffled among the rows."
# A step unpacks one node or routes one row. Any tree costs some besides.
_STEPS_A_TREE, _MOST_STEPS_UNASKED = 2000, 6_000_000


def _grow(
    table: Table, seal: Seal | None, plan: ForestPlan, cluster: str | None, progress: Progress
) -> Forest:
    assert plan.settings is not None
    return grow_forest(prepare(table, plan.settings, seal), plan, progress, cluster)


class ForestPanel(SearchPanel):
    """Grows a forest, and shows its out-of-bag score and its importances beside the tree's score."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent, "forest", "Grow forest", 212)
        # While trees are being added: the scores so far, how many are wanted, and whether of classes.
        self._growing: tuple[Floats, int, bool] = np.empty(0), 0, True
        self._shuffled: tuple[Forest, PermutationImportance] | None = None
        self._build_form()
        self._build_results()
        document.opened.connect(partial(setattr, self, "_shuffled", None))
        self.refresh_on(document.changed)

    @property
    def forest(self) -> Forest | None:
        return self.document.forest

    def _build_form(self) -> None:
        self.kind = Choice("Kind of forest", _ABOUT_KINDS)
        self.kind.offer(_KINDS)
        self.trees = number_field(
            "Trees", "More trees never hurt, and soon stop helping.", 1, MOST_TREES, 100
        )
        self.columns = number_field("Columns a split", _ABOUT_COLUMNS, 0, 100_000, 0, "usual")
        leaf, depth = ABOUT["min_leaf"], ABOUT["max_depth"]
        self.min_leaf = QLineEdit(placeholderText="1")
        self.min_leaf.setAccessibleName(leaf.label)
        self.min_leaf.setToolTip(plain_tip(leaf.help))
        self.max_depth = number_field(depth.label, depth.help, 0, 100_000, 0, "none")
        self.kind.chosen.connect(self.columns.setDisabled)
        grid = QGridLayout()
        grid.setVerticalSpacing(3)
        for row, field in enumerate((self.trees, self.columns, self.min_leaf, self.max_depth)):
            grid.addWidget(label(field.accessibleName(), "muted"), row, 0)
            grid.addWidget(field, row, 1)
        self.form.addWidget(self.kind)
        self.form.addLayout(grid)
        self.form.addStretch()

    def _build_results(self) -> None:
        self.verdict = label(role="strong", wrap=True, tip=_ABOUT_VERDICT)
        self.caption = label(role="small", wrap=True)
        self.plot = Plot("Out-of-bag score")
        self.plot.setToolTip(plain_tip(_ABOUT_BAG))
        self.importance = FigureTable("Importance in the forest", "Column")
        self.browse = button(
            "Trees and votes…", self._browse, "link", tip="Browse the trees, and ask about a row."
        )
        self.shuffle = button("Permutation importance", self._shuffle, "link", tip=_ABOUT_SHUFFLING)
        self.discard = button("Discard", self._discard, "link", tip="Take the forest out of the project.")
        middle, foot = QHBoxLayout(), QHBoxLayout()
        middle.addWidget(self.plot, 6)
        middle.addWidget(self.importance, 5)
        foot.setSpacing(12)
        foot.addStretch()
        for link in (self.browse, self.shuffle, self.discard):
            foot.addWidget(link)
        column = QVBoxLayout(self.results)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(self.verdict)
        column.addLayout(middle, 1)
        column.addWidget(self.caption)
        column.addLayout(foot)

    def start(self) -> None:
        table = self.document.table
        if table is not None:
            settings = full_trees(self.document.settings, 1, self.max_depth.value() or None)
            try:
                settings = replace(settings, **read_field("min_leaf", self.min_leaf.text()))
            except InputError as error:
                show_error(self, error, "Forest")
                return
            columns = (self.columns.value() or None) if self.columns.isEnabled() else EVERY_COLUMN
            plan = ForestPlan(self.trees.value(), columns, settings)
            self._growing = (
                np.empty(0),
                plan.trees,
                bool(settings.target) and predicts_classes(table, settings),
            )
            work = partial(_grow, table, self.document.seal, plan, self.cluster)
            self.document.jobs.run(self.job, "Growing a forest", work, self._finish, partial=self._advance)

    def refresh(self) -> None:
        forest = None if self.is_running else self.forest
        for part in (self.importance, self.browse, self.shuffle, self.discard):
            part.setVisible(forest is not None)
        if self.is_running:
            self.show_message("")
            self.verdict.setText("Growing…")
            self.caption.setText("Stop keeps the trees so far.")
            self._draw(*self._growing)
        elif forest is not None:
            self.show_message("")
            self._show(forest)
        elif self.document.table is None:
            self.show_message("A forest needs the table's rows.")
        else:
            self.show_message(
                "How much accuracy does one readable tree give up?\n"
                "A forest of full trees, on the same rows and columns, shows what there is to gain."
            )

    def _show(self, forest: Forest) -> None:
        model, colours = self.document.model, theme.current()
        scores = forest_scores(forest)
        self.verdict.setText(comparison_words(forest, model) if model else forest_words(forest))
        self.caption.setText(" · ".join([forest_words(forest), *(score.words for score in scores)]))
        levels = [("forest", score, colours.accent) for score in scores if score.source == "holdout"]
        levels += [("one tree", score, colours.warning) for score in tree_scores_beside(forest, model)[:1]]
        self._draw(forest.out_of_bag, len(forest.members), bool(forest.classes), levels)
        self._list_columns(forest)

    def _draw(
        self, curve: Floats, trees: int, has_classes: bool, levels: Sequence[tuple[str, Score, str]] = ()
    ) -> None:
        """Each level is a name, a score to draw a line at, and a colour."""
        metric, known = usual_metric(has_classes), np.flatnonzero(~np.isnan(curve))
        plot, accent, right = self.plot, theme.current().accent, max(trees, 2)
        plot.clear()
        plot.set_titles("Trees", metric.label)
        plot.set_left_ticks(metric.text)
        plot.line(known + 1, curve[known], accent)
        legend = [(f"— forest, out of bag {metric.text(curve[-1])}", accent)] if len(known) else []
        for name, score, colour in levels:
            plot.line([1, right], [score.value] * 2, colour, 1.3, dashed=True)
            legend.append((f"- - {name}, {score.source} {score.figure}", colour))
        settled = [*curve[known[len(known) // 3 :]], *(score.value for _, score, _ in levels)] or [0.0, 1.0]
        high = max([*settled, *curve[known]])
        span = (high - min([*settled, *curve[known]])) or 0.05
        # The legend needs the lower right corner.
        low = min(high - span, high - (high - min(settled)) / (1 - 0.16 * len(legend)))
        plot.item.setRange(xRange=(0, right), yRange=(low, high + 0.05 * span), padding=0.01)
        for place, (text, colour) in enumerate(reversed(legend)):
            plot.note(text, right, low, colour, (1, 1 + 0.68 * place))

    def _list_columns(self, forest: Forest) -> None:
        permutation = self._shuffled[1] if self._shuffled and self._shuffled[0] is forest else None
        self.shuffle.setVisible(permutation is None and forest.holdout is not None)
        ranked = forest.ranked_columns
        if permutation is not None:
            ranked.sort(key=(-permutation.mean).__getitem__)
        gain = forest.gain[ranked]
        figures = [
            FigureColumn("Gain", _ABOUT_GAIN, gain, lambda row: f"{gain[row]:.1%}", permutation is None)
        ]
        if permutation is not None:
            lost, about = permutation.mean[ranked], f"{_ABOUT_SHUFFLING} From the {permutation.words}."
            figures.append(
                FigureColumn(
                    permutation.title, about, lost, lambda row: permutation.metric.text(lost[row]), True
                )
            )
        self.importance.show_figures([forest.columns[column].shown_name for column in ranked], figures)

    def _advance(self, curve: Floats) -> None:
        self._growing = curve, *self._growing[1:]
        self.redraw_soon()

    def _finish(self, forest: Forest) -> None:
        self._commit("Grow a forest", forest)
        # Gain flatters columns with many values, so the fairer figure comes unasked where it is cheap.
        steps = sum(len(own.branches) + forest.holdout_rows + _STEPS_A_TREE for own in forest.members)
        if forest.holdout_rows and 0 < steps * len(forest.used_columns) <= _MOST_STEPS_UNASKED:
            self._shuffle()
        self.document.message.emit(
            ": ".join([forest_words(forest), *(own.words for own in forest_scores(forest)[-1:])])
        )

    def _discard(self) -> None:
        self._commit("Discard the forest", None)

    def _commit(self, change: str, forest: Forest | None) -> None:
        self._shuffled = None
        self.document.jobs.drop(_SHUFFLING_JOB)
        self.document.perform(set_forest(change, forest))

    def _browse(self) -> None:
        ForestBrowser(self.document, self.window()).show()

    def _shuffle(self) -> None:
        forest = self.forest
        assert forest is not None

        def show(permutation: PermutationImportance) -> None:
            self._shuffled = forest, permutation
            self.invalidate()

        self.document.jobs.run(
            _SHUFFLING_JOB, "Permutation importance", partial(permutation_importance, forest, None), show
        )

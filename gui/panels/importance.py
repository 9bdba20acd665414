"""The Importance page: what each column adds, by gain and by permutation."""

from __future__ import annotations

from functools import partial

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.importance import PermutationImportance, permutation_importance
from engine.data.text import counted
from engine.learning.maker import NEEDS_FIGURES
from engine.learning.model import Model
from engine.learning.predictor import rows_needed
from engine.notes import window_text
from engine.progress import Progress
from engine.tree.column_use import splitting_nodes
from gui.document.document import Document
from gui.document.highlighter import Highlighter
from gui.panels.base import Panel
from gui.panels.figure_table import FigureColumn, FigureTable
from gui.widgets.controls import ElidedLabel, button, empty_state
from gui.widgets.pictured import Pictured

_JOB = "importance"
_ABOUT_GAIN = (
    "The column's share of all the impurity that the tree's splits remove from the training rows. "
    "It favours columns with many values."
)
_ABOUT_SHUFFLING = (
    "How far the score falls when the column's values are shuffled among the rows: the mean of {} shuffles "
    "and their standard deviation. At or below 0, the column does not help on these rows."
)


def _shuffle(model: Model, progress: Progress) -> tuple[Model, PermutationImportance]:
    return model, permutation_importance(model, progress=progress)


class ImportancePanel(Panel):
    """Lists the columns that the open tree uses, and lights the splits of the chosen one."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self._shuffled: tuple[Model, PermutationImportance] | None = None
        self._columns: list[int] = []
        self._is_waiting = False
        self.message = empty_state()
        self.table = FigureTable("Importance of each column", "Column")
        self.caption = ElidedLabel(role="small")
        self.again = button("Measure permutation importance", self.invalidate, "link")
        self.chart = Pictured("Importance")
        foot = QHBoxLayout()
        foot.addWidget(self.caption, 1)
        foot.addWidget(self.again)
        inner = QVBoxLayout(self.chart)
        inner.setContentsMargins(12, 4, 12, 6)
        inner.setSpacing(3)
        inner.addWidget(self.table)
        inner.addLayout(foot)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.message)
        layout.addWidget(self.chart)

        self._highlighter = Highlighter(document, self.table)
        self.table.selectionModel().selectionChanged.connect(self._light_column)
        document.model_changed.connect(self._forget)
        document.jobs.changed.connect(self._offer_again)
        self.refresh_on(document.model_changed)

    @property
    def permutation(self) -> PermutationImportance | None:
        return self._shuffled[1] if self._shuffled and self._shuffled[0] is self.document.model else None

    def refresh(self) -> None:
        model = self.document.model
        has_splits = model is not None and bool(model.tree.used_columns) and not model.lacks_figures
        self.message.setText(
            "This tree has no splits." if model else "Grow a tree to see which columns matter."
        )
        if model and model.lacks_figures:
            self.message.setText(window_text([NEEDS_FIGURES(what="Importance")]))
        self.message.setVisible(not has_splits)
        self.chart.setVisible(has_splits)
        if model is None or not has_splits:
            return
        self._is_waiting = self.permutation is None and model.has_rows
        if self._is_waiting and not self.document.jobs.is_running(_JOB):
            self.document.jobs.run(_JOB, "Permutation importance", partial(_shuffle, model), self._finish)
        self._offer_again()
        self._show(model)

    def _show(self, model: Model) -> None:
        # The figures of shuffling arrive later, and should not undo a click made meanwhile.
        chosen = self.table.chosen() if self._columns == model.ranked_columns else None
        used = self._columns = model.ranked_columns
        splits, gain, permutation = model.splits[used], model.gain[used], self.permutation
        about_splits = "How many splits ask about the column. Click a row to light them."
        figures = [
            FigureColumn("Splits", about_splits, splits.astype(np.float64), lambda row: f"{splits[row]:,}"),
            FigureColumn(
                "Share of the gain", _ABOUT_GAIN, gain, lambda row: f"{gain[row]:.1%}", has_bars=True
            ),
        ]
        caption = f"Gain on training ({counted(int(model.train.rows[0]), 'row')})"
        if permutation:
            title, about = (
                f"Permutation importance ({permutation.metric.name} lost)",
                _ABOUT_SHUFFLING.format(permutation.falls.shape[1]),
            )
            figures.append(
                FigureColumn(
                    title, about, permutation.mean[used], lambda row: permutation.text(used[row]), True
                )
            )
            caption += f" · Permutation importance on {permutation.words}"
        elif not model.has_rows:
            caption += " · " + rows_needed("Permutation importance")
        else:
            figures.append(
                FigureColumn("Permutation importance", "", np.zeros(len(used)), lambda _: "…", has_bars=True)
            )
        self.table.show_figures([model.columns[column].shown_name for column in used], figures)
        self.caption.setText(caption)
        if chosen is not None:
            self.table.choose(chosen)

    def _finish(self, shuffled: tuple[Model, PermutationImportance]) -> None:
        self._shuffled = shuffled
        self.invalidate()

    def _forget(self) -> None:
        self.document.jobs.drop(_JOB)
        self._shuffled = None
        self.table.clearSelection()

    def _offer_again(self) -> None:
        self.again.setVisible(self._is_waiting and not self.document.jobs.is_running(_JOB))

    def _light_column(self) -> None:
        chosen, tree = self.table.chosen(), self.document.tree
        if chosen is None or tree is None:
            self._highlighter.put_out()
            return
        nodes = splitting_nodes(tree, self._columns[chosen])
        name = tree.columns[self._columns[chosen]].shown_name
        self._highlighter.light(nodes, f"{name} is asked about in {counted(len(nodes), 'split')}.")

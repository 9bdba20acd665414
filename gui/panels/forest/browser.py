"""A forest's trees on a canvas of their own, and how they vote on a row."""

from __future__ import annotations

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.forest_comparison import forest_words
from engine.errors import InputError, error_in_window
from engine.learning.forest.voting import Votes, first_unseen_row, member_as_grown, member_to_edit, votes_on
from engine.learning.model import Model
from engine.project.operations.variants import keep_variant
from engine.project.project import Project
from engine.tree.conditions import rule_of
from engine.tree.words import rule_sentence
from gui.diagram.canvas.canvas import Canvas
from gui.dialogs.base import Dialog
from gui.document.document import Document
from gui.document.jobs import Jobs
from gui.panels.searching import number_field
from gui.widgets import theme
from gui.widgets.controls import ElidedLabel, TableView, button, label
from gui.widgets.text_table import Cell, Heading, TextTable

_HEADINGS = (
    Heading("Tree", is_number=True),
    Heading("Leaves", "The size of this tree.", True),
    Heading("Asks first", "The column of the tree's first split."),
    Heading("Vote", "What this tree alone predicts for the row. The forest takes the mean of the leaves."),
)
# A longer way would fit only with cards too small to read.
_DEEPEST_TO_FIT = 9
_ABOUT_TAKING = "Open this tree in the window, counted on all the training rows. The present tree is kept."
_ABOUT_COUNTS = "Cards count the rows that this tree drew. A row that it drew twice weighs twice."


class ForestBrowser(Dialog):
    """Lists a forest's trees with their votes on one row, and draws the chosen tree."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        assert document.forest is not None
        super().__init__(forest_words(document.forest), parent)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self._document, self._forest = document, document.forest
        self.shown = Document(self)
        self._jobs = Jobs(self)
        self._jobs.failed.connect(document.jobs.failed)
        self.votes: Votes | None = None
        # The tree that is on the canvas, which may lag behind the one that is chosen.
        self._number = 0
        self.canvas = Canvas(self.shown, self)
        self.canvas.setAccessibleName("A tree of the forest")
        rows, first = self._forest.data.table.rows, first_unseen_row(self._forest)
        self.row = number_field("Row", "The table's row that the trees vote on.", 0, rows, first + 1, "none")
        self.outcome = label(wrap=True, tip="The forest predicts from the mean of its trees' leaves.")
        self.reason = label(role="box", wrap=True, tip="The way that the row takes through this tree.")
        self._cells = TextTable(self)
        self._cells.show_rows(_HEADINGS, len(self._forest.members), self._cells_of)
        self.trees = TableView("Trees of the forest")
        self.trees.setModel(self._cells)
        self.trees.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.trees.setFixedWidth(320)
        self.trees.resizeColumnsToContents()
        self.trees.setColumnWidth(2, 110)
        self.trees.wrap(2, 3)
        self.trees.horizontalHeader().setStretchLastSection(True)
        self.take = button("Take as a variant", self._take, "primary", tip=_ABOUT_TAKING)
        self._lay_out()
        self.trees.selectionModel().currentRowChanged.connect(lambda index: self._choose(index.row()))
        self.row.valueChanged.connect(self._ask)
        document.changed.connect(self._close_if_stale)
        self.finished.connect(self._jobs.shut_down)
        self.resize(parent.window().size() * 0.92)
        self.trees.selectRow(0)
        self.trees.setFocus()
        self._ask()

    def _lay_out(self) -> None:
        head, middle, foot = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        head.setSpacing(10)
        head.addWidget(label("Vote on row", "strong"))
        head.addWidget(self.row)
        head.addWidget(self.outcome, 1)
        middle.addWidget(self.trees)
        tree = QVBoxLayout()
        tree.addWidget(self.canvas, 1)
        tree.addWidget(self.reason)
        middle.addLayout(tree, 1)
        foot.addWidget(ElidedLabel(_ABOUT_COUNTS, "small"), 1)
        foot.addWidget(self.take)
        foot.addWidget(button("Close", self.reject))
        layout = QVBoxLayout(self)
        layout.addLayout(head)
        layout.addLayout(middle, 1)
        layout.addLayout(foot)

    def _cells_of(self, number: int) -> list[Cell]:
        forest, votes = self._forest, self.votes
        member, vote = forest.members[number], Cell("")
        if votes is not None:
            value = votes.predicted[number]
            colour = theme.current().class_colour(int(value)) if forest.classes else None
            vote = Cell(votes.text(value), colour=colour, strong=bool(forest.classes))
        first = forest.columns[member.column[0]].shown_name if len(member.column) else ""
        return [Cell(f"{number + 1:,}"), Cell(f"{member.leaves:,}"), Cell(first), vote]

    def _choose(self, number: int) -> None:
        if number >= 0 and (number != self._number or self.shown.model is None):
            work = partial(member_as_grown, self._forest, number)
            self._jobs.run("tree", "", lambda _: work(), partial(self._show_tree, number))
        elif number >= 0:
            self._jobs.drop("tree")

    def _show_tree(self, number: int, model: Model) -> None:
        self._number = number
        self.shown.open(Project(None, model.settings, model))
        self.shown.select(None)
        self._light_path()

    def _ask(self) -> None:
        if self.row.value():
            seal = self._document.seal_for(self._forest)
            work = partial(votes_on, self._forest, self.row.value() - 1, seal=seal)
            self._jobs.run("votes", "", work, self._show_votes, failed=self._refuse)
        else:
            self._jobs.drop("votes")
            self._show_votes(None)

    def _refuse(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self._show_votes(None)
        self.outcome.setText(error_in_window(error))

    def _show_votes(self, votes: Votes | None) -> None:
        self.votes, chosen = votes, self.trees.currentIndex().row()
        self.outcome.setText(votes.words if votes else "")
        scrolled = self.trees.verticalScrollBar().value()
        self._cells.show_rows(_HEADINGS, len(self._forest.members), self._cells_of)
        self.trees.selectRow(chosen)
        self.trees.verticalScrollBar().setValue(scrolled)
        self._light_path()

    def _light_path(self) -> None:
        tree = self.shown.tree
        self.reason.setVisible(tree is not None and self.votes is not None)
        if tree is None or self.votes is None:
            self.shown.light(None)
            return
        path = tree.shape.path(int(self.votes.leaves[self._number]))
        rule, vote = rule_sentence(tree, rule_of(tree, path[-1]), most=4), tree.prediction_text(path[-1])
        self.reason.setText(f"Tree {self._number + 1} says {vote} for {rule}.")
        # Only the row's own way is open, or a full tree would be too small to read.
        self.shown.set_view(frozenset(np.flatnonzero(~tree.is_leaf).tolist()).difference(path))
        self.shown.light(np.array(path))
        if len(path) <= _DEEPEST_TO_FIT:
            self.canvas.fit()

    def _take(self) -> None:
        number = self.trees.currentIndex().row()
        work = partial(member_to_edit, self._forest, number)
        document = self._document

        def keep(model: Model) -> None:
            document.perform(keep_variant(f"Forest tree {number + 1}", model, show=True))

        document.jobs.run("take tree", "Counting", lambda _: work(), keep)
        self.accept()

    def _close_if_stale(self) -> None:
        if self._document.forest is not self._forest:
            self.reject()

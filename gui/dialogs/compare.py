"""Two trees side by side, with the places where they differ lit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QHBoxLayout, QHeaderView, QSplitter, QVBoxLayout, QWidget

from engine.analysis.comparison import Comparison, compare, disagreement, holdout_verdict, node_words
from engine.arrays import Ints
from engine.data.text import counted
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.progress import Progress
from engine.project.project import Project, Variant
from engine.tree.conditions import rule_of
from engine.tree.tree import Tree
from engine.tree.words import rule_sentence
from gui.diagram.canvas.canvas import Canvas
from gui.dialogs.base import Dialog
from gui.document.document import Document
from gui.document.jobs import Jobs
from gui.widgets.controls import ElidedLabel, TableView, button, label
from gui.widgets.text_table import Cell, Heading, TextTable

_HEADINGS = (Heading("Where"), Heading("Difference"), Heading("Left"), Heading("Right"))
# The way to this many differences is unfolded at first.
_UNFOLDED = 4


def show_comparison(
    parent: QWidget, first: Variant, second: Variant, others: Sequence[Variant] = ()
) -> QDialog:
    """Returns at once. Either side can be switched to any of `others`."""
    dialog = CompareDialog(parent, first, second, others)
    dialog.show()
    return dialog


class Side(QWidget):
    """One of the two trees, with its chooser and its scores."""

    def __init__(self, name: str, variants: list[Variant], shown: Variant) -> None:
        super().__init__()
        self._variants = variants
        self.document = Document(self)
        self.canvas = Canvas(self.document, self)
        self.canvas.setAccessibleName(f"{name} tree")
        self.chooser = QComboBox()
        self.chooser.setAccessibleName(f"{name} variant")
        self.chooser.setMaximumWidth(240)
        self.chooser.addItems([variant.name for variant in variants])
        self.chooser.setCurrentIndex(variants.index(shown))
        self._size, self._scores = ElidedLabel(role="muted"), ElidedLabel()
        head = QHBoxLayout()
        head.addWidget(self.chooser)
        head.addWidget(self._size, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(head)
        layout.addWidget(self._scores)
        layout.addWidget(self.canvas, 1)

    @property
    def model(self) -> Model:
        return self._variants[self.chooser.currentIndex()].model

    @property
    def tree(self) -> Tree:
        return self.model.tree

    def show_chosen(self) -> None:
        model = self.model
        self.document.open(Project(None, model.settings, model))
        self.document.select(None)
        shown = headline_scores(model)[:2]
        scores = [f"{score.source} {score.measure} {score.figure}" for score in shown[:-1]]
        scores += [f"{score.source} {score.measure} {score.figures}" for score in shown[-1:]]
        self._size.setText(
            " · ".join([model.tree.size_words, *(each.caveat for each in shown if each.caveat)])
        )
        self._scores.setText(" · ".join(scores), "\n".join(score.full_words for score in shown))

    def light(self, differing: Ints, first_places: list[int]) -> None:
        above = {step for node in first_places for step in self.tree.shape.path(node)[:-1]}
        self.document.set_view(self.document.folded - above)
        self.document.light(differing if len(differing) else None)
        self.canvas.fit()


class CompareDialog(Dialog):
    """Two variants on canvases of their own, above the list of their differences."""

    def __init__(self, parent: QWidget, first: Variant, second: Variant, others: Sequence[Variant]) -> None:
        super().__init__("Compare trees", parent)
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self._jobs = Jobs(self)
        self.comparison: Comparison | None = None
        variants = list(dict.fromkeys((*others, first, second)))
        self.sides = Side("Left", variants, first), Side("Right", variants, second)
        self.summary = label(role="strong", wrap=True)
        self._table = TextTable(self)
        self.view = TableView("Differences")
        self.view.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.view.setModel(self._table)
        self.view.wrap(*range(len(_HEADINGS)))
        self.view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.view.selectionModel().currentRowChanged.connect(self._go_to)
        self._lay_out()
        for side in self.sides:
            side.chooser.currentIndexChanged.connect(self._compare)
        self.finished.connect(self._jobs.shut_down)
        self.resize(parent.window().size().expandedTo(self.screen().availableSize() * 0.7) * 0.95)
        self._compare()

    def _lay_out(self) -> None:
        trees, below = QWidget(), QWidget()
        pair = QHBoxLayout(trees)
        pair.setContentsMargins(0, 0, 0, 8)
        pair.setSpacing(10)
        for side in self.sides:
            pair.addWidget(side, 1)
        head = QHBoxLayout()
        head.addWidget(self.summary, 1)
        head.addWidget(button("Close", self.reject))
        listing = QVBoxLayout(below)
        listing.setContentsMargins(0, 8, 0, 0)
        listing.addLayout(head)
        listing.addWidget(self.view)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(trees)
        splitter.addWidget(below)
        splitter.setSizes([520, 170])
        QVBoxLayout(self).addWidget(splitter)

    def _compare(self) -> None:
        self.comparison = None
        self._table.show_rows(_HEADINGS, 0, lambda _: ())
        self.summary.setText("Comparing…")
        for side in self.sides:
            side.show_chosen()
        self._jobs.run(
            "compare", "", partial(_compared, self.sides[0].model, self.sides[1].model), self._show
        )

    def _show(self, found: tuple[Comparison, str]) -> None:
        comparison, rows = found
        self.comparison, differences = comparison, comparison.differences
        left, right = self.sides
        left.light(comparison.first_differing, [difference.first for difference in differences[:_UNFOLDED]])
        right.light(
            comparison.second_differing, [difference.second for difference in differences[:_UNFOLDED]]
        )
        self._table.show_rows(_HEADINGS, len(differences), partial(_cells, comparison, left.tree, right.tree))
        differ = f"The trees differ in {counted(len(differences), 'place')}. What they share is faded."
        if len(comparison.first_differing) == len(left.tree.nodes):
            differ = "The trees differ from the root down."
        same = "The trees ask the same questions and predict the same."
        self.summary.setText(f"{differ if differences else same} {rows}")

    def _go_to(self, index: QModelIndex) -> None:
        if self.comparison and index.isValid():
            difference = self.comparison.differences[index.row()]
            self.sides[0].document.select(difference.first)
            self.sides[1].document.select(difference.second)


def _compared(first: Model, second: Model, progress: Progress) -> tuple[Comparison, str]:
    words = f"{disagreement(first, second)} {holdout_verdict(first, second)}".rstrip()
    return compare(first.tree, second.tree, progress), words


def _cells(comparison: Comparison, first: Tree, second: Tree, row: int) -> list[Cell]:
    difference = comparison.differences[row]
    return [
        Cell(rule_sentence(first, rule_of(first, difference.first), most=4)),
        Cell(str(difference.change)),
        Cell(node_words(first, difference.first)),
        Cell(node_words(second, difference.second)),
    ]

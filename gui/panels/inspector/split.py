"""The inspector's account of a node's split, or of why it has none."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QVBoxLayout, QWidget

from engine.analysis import arithmetic
from engine.analysis.colourings import lead_scale
from engine.analysis.explanation import exclusion_words, long_groups, odd_values, question_words, stop_reason
from engine.data.table import Kind
from engine.learning.growth.candidates import Candidate
from engine.learning.model import Model
from engine.learning.monotone import broken_splits
from engine.tree.distribution import Distribution, distribution
from engine.tree.split import Split
from engine.tree.tree import Tree
from gui.diagram.distribution import DistributionView
from gui.dialogs.split.preview import CutPreview
from gui.document.document import Document
from gui.document.previews import Edits
from gui.panels.base import laid_out_once
from gui.panels.inspector.working import Working
from gui.widgets.controls import breakable, button, heading, label, show_or_hide

_STEPS_JOB, _DISTRIBUTION_JOB = "inspector steps", "inspector distribution"
_STEPS_UNFOLDED = 2
# A plot that comes later may have another height, and so move the candidates.
_ROWS_COUNTED_AT_ONCE = 60_000


class SplitSection(QWidget):
    """A node's question, its column's distribution and its arithmetic; or why it is a leaf."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        # What the distribution and the adjusted steps depend on. Pruning and restoring leave it the same.
        self._counted: object = None
        self._adjusted: list[arithmetic.WorkedStep] = []
        self._all_values: list[str] = []
        self.heading = heading("Split")
        self.question = label("", "strong", wrap=True)
        self.excluded = label("", "warning", wrap=True)
        self.broken = label("", "warning", wrap=True)
        self.reason = label(wrap=True)
        self.working = Working()
        self._steps: list[arithmetic.WorkedStep] = []
        self._shows_every_step = False
        self.steps_link = button("", self._toggle_steps, "link")
        self.view = DistributionView(self)
        CutPreview(document, self.view.drag)
        self.key = label("", "small", wrap=True)
        self.remark = label("", "small", wrap=True)
        self.list_link = button("List every value", self._toggle_list, "link")
        self.listed = QPlainTextEdit(readOnly=True)
        self.listed.setAccessibleName("Every value of each branch")
        self.listed.setFixedHeight(150)
        self.listed.setTabChangesFocus(True)
        self.listed.hide()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        parts = (
            self.question,
            self.excluded,
            self.broken,
            self.reason,
            self.view,
            self.key,
            self.working,
            self.steps_link,
            self.remark,
            self.list_link,
            self.listed,
        )
        for part in (self.heading, *parts):
            layout.addWidget(part)
        # The node's split with its cuts where the user is holding them, here, on a card or in the editor.
        self._shaped: Split | None = None
        document.service(Edits).split_shaped.connect(self._follow_cuts)
        document.preview_changed.connect(self._follow_preview)

    def show_node(self, model: Model, node: int, barred: Candidate | None) -> None:
        tree, split, self._shaped = model.tree, model.tree.split(node), None
        self.heading.setText("SPLIT" if split else "LEAF")
        self.reason.setVisible(split is None)
        show_or_hide(self.excluded, breakable(exclusion_words(model, node)))
        show_or_hide(self.broken, breakable(broken_splits(model).get(node, "")))
        for part in (self.question, self.remark):
            part.setVisible(split is not None)
        self.view.setVisible(split is not None and model.has_rows)
        has_dots = model.event is not None or not tree.classes
        self.key.setVisible(split is not None and model.has_rows and has_dots)
        self._all_values = long_groups(tree, node) if split else []
        self.list_link.setVisible(bool(self._all_values))
        self._show_list(not self.listed.isHidden() and bool(self._all_values))
        if split is None:
            self.show_reason(stop_reason(model, node, barred))
        else:
            spec = tree.columns[split.column]
            self._show_question(model, node)
            self.view.scale = lead_scale(model)
            is_listed = spec.kind is Kind.CATEGORY
            marks = "Line: all rows." if is_listed else "Bars: rows. Dashes: all rows."
            dots = f"{self.view.scale.title[0].lower()}{self.view.scale.title[1:]}"
            self.key.setText(breakable(f"Dots: {dots}. {marks}"))
        self.view.is_draggable = not tree.annotation(node).locked
        if self._counted != (tree.estimates, model.problem, model.event, node):
            self.forget()
            self._counted = (tree.estimates, model.problem, model.event, node)
        self._show_steps(self._adjusted if split and self._adjusted else arithmetic.steps(model, node))
        if split is not None and model.has_rows:
            self._count(model, node, split)

    def _show_question(self, model: Model, node: int) -> None:
        tree = model.tree
        by_hand = " (by hand)" if tree.annotation(node).split_by_hand and self._shaped is None else ""
        self.question.setText(breakable(question_words(tree, node)) + by_hand)
        self.remark.setText(breakable(odd_values(model, node)))

    def _follow_cuts(self, shaped: Split | None) -> None:
        model, node, drag = self._document.model, self._document.selected, self.view.drag
        if model is None or node is None or (own := model.tree.split(node)) is None:
            return
        was_following = self._shaped is not None
        is_own = shaped is not None and bool(own.cuts) and replace(shaped, cuts=own.cuts) == own
        self._shaped = shaped if is_own else None
        if drag.cuts and not drag.is_moving:
            drag.cuts = list((self._shaped or own).cuts)
            self.view.update()
        if was_following and not is_own:
            self._show_question(model, node)
            self._show_steps(self._adjusted or arithmetic.steps(model, node))

    def _follow_preview(self) -> None:
        preview, node = self._document.preview, self._document.selected
        if self._shaped is None or preview is None or node is None or node not in preview.model.tree:
            return
        if preview.model.tree.split(node) == self._shaped:
            self._show_question(preview.model, node)
            self._show_steps(arithmetic.steps(preview.model, node), preview.model.tree)

    def show_reason(self, reason: str) -> None:
        with laid_out_once(self):
            self.reason.setText(breakable(reason))

    def forget(self) -> None:
        self._counted, self._adjusted = None, []
        for job in (_STEPS_JOB, _DISTRIBUTION_JOB):
            self._document.jobs.drop(job)
        self.view.show_distribution(None, None)

    def _count(self, model: Model, node: int, split: Split) -> None:
        """The passes over rows that have not been made yet."""
        jobs = self._document.jobs

        def count(_: object) -> Distribution:
            data, rows = model.data, model.rows_in(node)
            return distribution(
                data.table, data.target, data.row_weights, rows, split.column, split.cuts, model.event
            )

        def show(made: Distribution) -> None:
            with laid_out_once(self):
                self.view.show_distribution(made, split)

        if self.view.distribution is not None:
            show(self.view.distribution)
        elif len(model.data.roles) <= _ROWS_COUNTED_AT_ONCE:
            show(count(None))
        elif not jobs.is_running(_DISTRIBUTION_JOB):
            jobs.run(_DISTRIBUTION_JOB, "", count, show)
        if arithmetic.needs_rows(model, node) and not self._adjusted:
            jobs.run(_STEPS_JOB, "", partial(arithmetic.adjusted_steps, model, node), self._show_adjusted)

    def _show_adjusted(self, steps: list[arithmetic.WorkedStep]) -> None:
        self._adjusted = steps
        if self.reason.isHidden():
            self._show_steps(steps)

    def _show_steps(self, steps: list[arithmetic.WorkedStep], tree: Tree | None = None) -> None:
        """Long workings fold to their last step, which leaves the candidates in view on a small screen."""
        self._steps, tree, node = steps, tree or self._document.tree, self._document.selected
        if tree is None or node is None:
            return
        shown = steps[-1:] if len(steps) > _STEPS_UNFOLDED or not tree.classes else steps
        with laid_out_once(self):
            self.working.show_steps(
                arithmetic.with_branches(tree, node, steps) if self._shows_every_step else shown
            )
            self.steps_link.setVisible(bool(steps) and not tree.is_leaf[node])
        self.steps_link.setText("Show fewer steps" if self._shows_every_step else "Show every step")

    def _toggle_steps(self) -> None:
        self._shows_every_step = not self._shows_every_step
        self._show_steps(self._steps)

    def _toggle_list(self) -> None:
        self._show_list(self.listed.isHidden())

    def _show_list(self, shown: bool) -> None:
        self.listed.setVisible(shown)
        self.list_link.setText("Hide the list" if shown else "List every value")
        if shown:
            self.listed.setPlainText("\n\n".join(self._all_values))

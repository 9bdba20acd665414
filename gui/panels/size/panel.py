"""The size slider, over the curves of training and cross-validated error."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.data.text import counted
from engine.editing.sizing import Sizes, cross_validated, error_name
from engine.errors import error_in_window
from engine.learning.headline import DESCRIBES_SETTINGS
from engine.learning.model import Model
from engine.learning.problem import Problem
from engine.learning.pruning.curve import SizeCurve
from engine.project.operations.edits import resize
from gui.document.action_set import ActionButton, ActionSet
from gui.document.document import Document
from gui.panels.base import Panel
from gui.panels.size.chart import SizeChart
from gui.widgets.controls import button, empty_state, label

_SIZES_JOB, _CURVE_JOB = "sizes", "size curve"
# The sequence of a larger tree takes more than a frame to work out, and so may the first of any.
_NODES_AT_ONCE = 5000
_BUTTONS = {"prune-weakest": "Prune the weakest split", "add-best": "Add the best next split"}


class SizePanel(Panel):
    """The Size tab."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        # The sequence, and the model that it was worked out for.
        self._sizes: Sizes | None = None
        self._sized: Model | None = None
        self._has_compiled = False
        # Curves that the trees came without, and the problem whose curve was last asked for.
        self._curves: WeakKeyDictionary[Problem, SizeCurve] = WeakKeyDictionary()
        self._validated: Problem | None = None
        self._empty = empty_state("Grow a tree, then slide to make it smaller or larger.")
        self._body = QWidget()
        self._body.hide()
        self.chart = SizeChart(self._body)
        self.caption = label("", "small", wrap=True)
        self.best = button("", self._take_best, "link", tip="The size that cross-validation chooses.")
        self.validate = button("Cross-validate", self._validate_again, "link")
        self._failure = ""
        side = QWidget()
        side.setFixedWidth(184)
        self._side = QVBoxLayout(side)
        self._side.setContentsMargins(0, 4, 0, 0)
        for part in (self.best, self.validate, self.caption):
            self._side.addWidget(part)
        self._side.addStretch()
        body = QHBoxLayout(self._body)
        body.setContentsMargins(0, 0, 0, 0)
        body.addWidget(self.chart, 1)
        body.addWidget(side)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 4, 12, 6)
        layout.addWidget(self._empty)
        layout.addWidget(self._body)
        document.opened.connect(self._forget)
        self.refresh_on(document.model_changed)
        document.jobs.progressed.connect(self._describe)
        self.chart.slider.sliderMoved.connect(self._preview)
        self.chart.slider.valueChanged.connect(self._commit)
        self.chart.slider.abandoned.connect(lambda: document.set_preview(None))

    def add_buttons(self, actions: ActionSet) -> None:
        buttons = [ActionButton(actions, name, text) for name, text in _BUTTONS.items()]
        for place, made in enumerate(buttons):
            self._side.insertWidget(place, made)
        for first, second in pairwise([self.chart.slider, *buttons, self.best, self.validate]):
            self.setTabOrder(first, second)

    def refresh(self) -> None:
        model = self.document.model
        self._empty.setVisible(model is None)
        self._body.setVisible(model is not None)
        self.document.jobs.drop(_SIZES_JOB)
        if model is None:
            self._forget()
            return

        self._cross_validate(model)
        if self._sizes is not None and self._sized is not None and self._sizes.suits(self._sized, model):
            self._show(model, self._sizes)
        elif self._has_compiled and len(model.tree.shape) <= _NODES_AT_ONCE and not model.settings.monotone:
            self._show(model, Sizes.of(model))
        else:
            self._sizes = None
            self.chart.slider.offer((), len(model.tree.leaves))
            self.document.jobs.run(_SIZES_JOB, "", lambda _: Sizes.of(model), partial(self._show, model))

    def _forget(self) -> None:
        self._sizes = self._sized = self._validated = None
        self.document.jobs.drop(_CURVE_JOB)

    def _cross_validate(self, model: Model) -> None:

        jobs, problem = self.document.jobs, model.data if model.has_rows and not model.maker else None
        if problem is self._validated:
            # Work that was cancelled does not start again with each edit.
            return
        self._validated, self._failure = problem, ""
        jobs.drop(_CURVE_JOB)
        if problem is None or self._curve(model) is not None or model.train.rows[0] < 2:
            return

        def keep(curve: SizeCurve) -> None:
            self._curves[problem] = curve
            self.invalidate()

        def explain(error: Exception) -> None:
            self._failure = f"Cross-validation failed: {error_in_window(error)}"
            self._describe()

        jobs.run(_CURVE_JOB, "Cross-validating", partial(cross_validated, problem), keep, failed=explain)

    def _validate_again(self) -> None:
        self._validated = None
        self.invalidate()

    def _curve(self, model: Model) -> SizeCurve | None:
        return model.curve or (self._curves.get(model.data) if model.has_rows and not model.maker else None)

    def _show(self, model: Model, sizes: Sizes) -> None:

        if model is not self.document.model:
            return
        # A curve that arrives during a drag must not take the handle away.
        if (sizes, model) != (self._sizes, self._sized):
            self.chart.slider.offer(sizes.leaves[sizes.steps], len(model.tree.leaves))
        self._sizes, self._sized, self._has_compiled = sizes, model, True
        curve, leaves = self._curve(model), len(model.tree.leaves)
        self.chart.show_curves(sizes, curve, "" if model.lacks_figures else error_name(model))
        best = self._best_leaves()
        self.best.setVisible(best is not None)
        if best is not None:
            self.best.setText(f"Go to the advised {counted(best, 'leaf', 'leaves')}")
            self.best.setEnabled(best != leaves)
        self._describe()

    def _describe(self) -> None:
        model, sizes = self.document.model, self._sizes
        if model is None or sizes is None:
            return

        curve, is_running = self._curve(model), self.document.jobs.is_running(_CURVE_JOB)
        can_validate = model.has_rows and not model.maker and model.train.rows[0] > 1
        self.validate.setVisible(bool(curve is None and can_validate and not is_running))
        lines = []
        if model.maker:
            lines.append(f"Only {model.maker.name} could cross-validate this tree.")
        elif not model.has_rows and curve is None:
            lines.append("Cross-validation needs the rows.")
        elif curve is None:
            lines.append("Cross-validating…" if is_running else self._failure)
        elif model.edited:
            lines.append(f"Cross-validated error {DESCRIBES_SETTINGS}.")
        elif model.grown_by:
            lines.append("Cross-validated error describes the settings, which did not grow this tree.")
        if sizes.keeps_edits:
            lines.append("Locks, and splits and prunes made by hand, are kept.")
        self.caption.setText(" ".join(lines).strip())

    def _best_leaves(self) -> int | None:
        model, sizes = self.document.model, self._sizes
        curve = self._curve(model) if model else None
        # The advice is about the settings' own sequence, which edits by hand have left.
        if curve is None or sizes is None or sizes.keeps_edits:
            return None
        return sizes.nearest(int(curve.leaves[curve.chosen]))

    def _take_best(self) -> None:
        if (best := self._best_leaves()) is not None:
            self._commit(best)

    def _preview(self, leaves: int) -> None:
        self.document.set_preview(self.document.preview_of(resize(leaves, self._sizes), follow=True))

    def _commit(self, leaves: int) -> None:
        self.document.perform(resize(leaves, self._sizes))

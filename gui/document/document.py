"""The open project, its undo stack, and what the user is looking at."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from engine.analysis.colourings import scale_by
from engine.analysis.swap_set import OldPolicy
from engine.arrays import Ints
from engine.data.table import Table
from engine.export.pictures import Layout, View, usual_folds
from engine.export.sizes import Size
from engine.learning.forest.forest import Forest
from engine.learning.model import Model
from engine.learning.predictor import Predictor
from engine.learning.problem import Seal
from engine.notes import window_text
from engine.progress import SILENT
from engine.project.in_force import reopened
from engine.project.operations.base import EDITING, Operation, Result
from engine.project.project import Project
from engine.project.storage.revisions import Seen
from engine.settings import Settings
from engine.tree.folding import unfolded
from engine.tree.scale import NodeScale
from engine.tree.tree import Tree
from gui.document.jobs import Jobs

Service = TypeVar("Service")
# Each step holds a whole project, if mostly shared with its neighbours.
MOST_STEPS = 1000


@dataclass(frozen=True, eq=False)
class Preview:
    """An edit that has not been made. Nodes that it would remove turn to ghosts."""

    label: str
    model: Model
    # Whether the canvas shows the previewed tree itself, as it does while a slider moves.
    follow: bool = False


class Document(QObject):
    """The one way to change the open project is to `perform` an operation."""

    # Another project was opened, or none is open. The signals below follow it.
    opened = Signal()
    # Anything in the project changed. It comes after the four specific signals.
    changed = Signal()
    table_changed = Signal()
    settings_changed = Signal()
    model_changed = Signal()
    variants_changed = Signal()
    selection_changed = Signal()
    # The folds, the focus, the layout or the cards.
    view_changed = Signal()
    # The lit nodes or the colouring.
    highlight_changed = Signal()
    preview_changed = Signal()
    # What a slow operation has to show before its result. It is no part of the project.
    published = Signal(object)
    # A line for the status bar.
    message = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.undo_stack = QUndoStack(self, undoLimit=MOST_STEPS)
        self.project: Project | None = None
        # Where the project is saved.
        self.path: Path | None = None
        # What that file held when it was last opened or saved.
        self.seen: Seen | None = None
        # In the order in which they were chosen.
        self.selection: tuple[int, ...] = ()
        self.folded: frozenset[int] = frozenset()
        # The folds that the view began with. Any difference is the user's doing.
        self._usual_folds: frozenset[int] = frozenset()
        self.view = View()
        # The node that the canvas draws as its root.
        self.focus = 0
        self.lit: Ints | None = None
        # By key, the colourings that need more than the model.
        self.own_colourings: dict[str, Callable[[Model], NodeScale | None]] = {}
        self.preview: Preview | None = None
        # What the swap set compares the tree with, while it shows.
        self.old_policy: OldPolicy | None = None
        self._folds_by_lineage: dict[object, frozenset[int]] = {}
        # By lineage, the folds that are open only to show a row's path.
        self._opened_for_paths: dict[object, frozenset[int]] = {}
        self._services: dict[object, Any] = {}

    def service(self, kind: Callable[[Document], Service]) -> Service:
        """This document's one object of a class, such as its edits in progress. Made when first asked for."""
        if kind not in self._services:
            self._services[kind] = kind(self)
        return cast(Service, self._services[kind])

    @property
    def table(self) -> Table | None:
        return self.project.table if self.project else None

    @property
    def settings(self) -> Settings:
        return self.project.settings if self.project else Settings()

    @property
    def seal(self) -> Seal | None:
        return self.project.seal if self.project else None

    @property
    def model(self) -> Model | None:
        return self.project.model if self.project else None

    @property
    def tree(self) -> Tree | None:
        return self.model.tree if self.model else None

    @property
    def forest(self) -> Forest | None:
        return self.project.forest if self.project else None

    @property
    def selected(self) -> int | None:
        """The node that was selected last, which the inspector shows."""
        return self.selection[-1] if self.selection else None

    @property
    def colouring_key(self) -> str:
        return self.project.colouring if self.project else ""

    @property
    def colouring(self) -> Callable[[Model], NodeScale | None]:
        """Where it gives None, the colours follow what the cards lead with."""
        return self.own_colourings.get(self.colouring_key, partial(scale_by, self.colouring_key))

    @property
    def changes(self) -> list[UndoStep]:
        """Every step that can be undone or redone, the oldest first."""
        stack = self.undo_stack
        return [change for at in range(stack.count()) if isinstance(change := stack.command(at), UndoStep)]

    def open(self, project: Project | None, path: Path | None = None, seen: Seen | None = None) -> None:
        self.jobs.drop()
        if project and project.model:
            project = reopened(project)
        self.path, self.seen = path, seen
        self.view = project.view if project else View()
        self._folds_by_lineage, self._opened_for_paths = {}, {}
        if project and project.model and project.folded is not None:
            self._folds_by_lineage[project.model.lineage] = project.folded
        self._show(project, is_new=True)
        self.undo_stack.clear()

    def to_save(self) -> Project:
        assert self.project is not None
        return replace(self.project, folded=self._lasting_folds(), view=self.view)

    def perform(self, operation: Operation, then: Callable[[Result], object] | None = None) -> None:
        """As one step that can be undone, and in the background if it is slow."""

        def done(label: str, result: Result) -> None:
            self.take(label, result)
            if then is not None:
                then(result)

        self.work_out(operation, done)

    def work_out(self, operation: Operation, done: Callable[[str, Result], None]) -> None:
        """`done` gets the label of the last step, and a result that follows from the present project."""
        assert self.project is not None

        def go_on(made: Result | Operation) -> None:
            if isinstance(made, Result):
                done(operation.label, made)
            else:
                self.work_out(made, done)

        if operation.job:
            work = partial(operation.step, self.project)
            self.jobs.run(operation.job, operation.label, work, go_on, partial=self.published.emit)
        else:
            go_on(operation.step(self.project, SILENT))

    def take(self, label: str, result: Result) -> None:
        """The second half of `perform`, for a caller that has something to do between the two."""
        before, after = self.project, result.project
        assert before is not None
        if after is not before:
            if after.openings != before.openings:
                self.undo_stack.resetClean()
            self.undo_stack.push(UndoStep(label, self._return_to, before, after))
            if before.model and after.model and before.model.lineage is not after.model.lineage:
                self._forget_lost_folds()
        # What was said of the old table or settings must not stay.
        if result.notes or after.table is not before.table or after.settings != before.settings:
            self.message.emit(window_text(result.notes))

    def seal_for(self, predictor: Predictor | None) -> Seal | None:
        return self.project.seal_for(predictor) if self.project and predictor else None

    def record_opening(self, seen: str) -> None:
        self.record(lambda project: project.with_opening(seen))

    def record(self, change: Callable[[Project], Project]) -> None:
        """A seal, or a look at the sealed rows, is no step to undo, but the project needs saving."""
        assert self.project is not None
        if (changed := change(self.project)) is not self.project:
            self.undo_stack.resetClean()
            self._show(changed)

    def preview_of(self, operation: Operation, follow: bool = False) -> Preview:
        """For an operation that is quick."""
        assert self.project is not None
        return Preview(operation.label, operation(self.project).project.shown, follow)

    def select(self, node: int | None) -> None:
        self.select_many([] if node is None else [node])

    def select_many(self, nodes: Iterable[int]) -> None:
        """If the last of them is hidden, the way to it unfolds."""
        selection = tuple(dict.fromkeys(nodes))
        if selection and self.tree is not None:
            path = self.tree.shape.path(selection[-1])
            self.set_view(unfolded(self.folded, path[:-1]), self.focus if self.focus in path else 0)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def set_view(self, folded: frozenset[int], focus: int | None = None) -> None:
        focus = self.focus if focus is None else focus
        if (folded, focus) != (self.folded, self.focus):
            self.folded, self.focus = folded, focus
            self.view_changed.emit()

    def open_path(self, path: Sequence[int]) -> None:
        """Unfold the way from the root until `close_paths`. A save keeps the folds as they were."""
        assert self.model is not None
        opened = self._opened_for_paths.get(self.model.lineage, frozenset())
        self._opened_for_paths[self.model.lineage] = opened | self.folded.intersection(path[:-1])
        self.set_view(self.folded.difference(path[:-1]), self.focus if self.focus in path else 0)

    def close_paths(self) -> None:
        """Otherwise each row that is tried would leave the tree larger."""
        if self.model is not None:
            folded = self._lasting_folds()
            self._opened_for_paths.pop(self.model.lineage, None)
            self.set_view(folded)

    def _lasting_folds(self) -> frozenset[int]:
        """With what paths opened closed again, but for the way to the selection and the focus."""
        if (model := self.model) is None:
            return self.folded
        above = model.tree.shape.path(self.selected or 0)[:-1] + model.tree.shape.path(self.focus)
        opened = {node for node in self._opened_for_paths.get(model.lineage, ()) if node in model.tree}
        return self.folded | opened.difference(above)

    def draw_as(self, view: View) -> None:
        """The folds follow the layout, but for the user's own, and the selection stays in sight."""
        if self.tree is not None and not self._keeps_folds(view.layout):
            usual = usual_folds(self.tree, view.layout)
            above = self.tree.shape.path(self.selected or self.focus)[:-1]
            self.folded, self._usual_folds = unfolded(self._with_own_folds(usual), above), usual
        self.view = view
        self.view_changed.emit()

    def folds_for(self, layout: Layout | None, size: Size | None = None) -> frozenset[int]:
        """Those that suit another view, with what the user has folded and unfolded."""
        assert self.tree is not None
        if self._keeps_folds(layout, size):
            return self.folded
        return self._with_own_folds(usual_folds(self.tree, layout, size))

    def _keeps_folds(self, layout: Layout | None, size: Size | None = None) -> bool:
        own = self.view.layout
        return layout is not None and (
            (layout.has_cards and own.has_cards) or (layout is own and size is None)
        )

    def _with_own_folds(self, usual: frozenset[int]) -> frozenset[int]:
        closed, opened = self.folded - self._usual_folds, self._usual_folds - self.folded
        return usual - opened | closed if closed or opened else usual

    def light(self, nodes: Ints | None) -> None:
        self.lit = nodes
        self.highlight_changed.emit()

    def put_out(self, nodes: Ints | None) -> None:
        """End this light, unless another has taken its place."""
        if nodes is not None and self.lit is nodes:
            self.light(None)

    def set_preview(self, preview: Preview | None) -> None:
        if preview is not self.preview:
            self.preview = preview
            self.preview_changed.emit()

    def _return_to(self, project: Project) -> None:
        assert self.project is not None
        self._show(project.with_record_of(self.project))

    def _show(self, project: Project | None, is_new: bool = False) -> None:
        before, after = self.project or Project(None), project or Project(None)
        selection, previewed = self.selection, self.preview is not None
        model_changed = is_new or after.model is not before.model
        if model_changed:
            # First, because this signals, and its listeners must find a selection that fits the tree.
            self.jobs.drop(EDITING)
        self.project = project
        if model_changed:
            self._follow_model(None if is_new else before.model)
        for signal, differs in (
            (self.opened, is_new),
            (self.table_changed, is_new or after.table is not before.table),
            (self.settings_changed, is_new or after.settings != before.settings),
            (self.model_changed, model_changed),
            (self.variants_changed, is_new or after.variants != before.variants),
            (self.preview_changed, previewed and model_changed),
            (self.selection_changed, self.selection != selection),
            (self.highlight_changed, after.colouring != before.colouring),
            (self.changed, True),
        ):
            if differs:
                signal.emit()

    def _forget_lost_folds(self) -> None:
        """Those of trees that no step and no variant leads back to."""
        projects = [project for change in self.changes for project in (change.before, change.after)]
        models = [project.model for project in projects]
        models += [variant.model for project in projects for variant in project.variants]
        kept = {model.lineage for model in models if model}
        self._folds_by_lineage = {key: folds for key, folds in self._folds_by_lineage.items() if key in kept}

    def _follow_model(self, before: Model | None) -> None:
        """Bring the view in line with a new model. `model_changed` announces all of it."""

        model = self.model
        self.preview = self.lit = None
        if before is not None:
            self._folds_by_lineage[before.lineage] = self.folded
        if model is None:
            self.selection, self.focus, self.folded = (), 0, frozenset()
            return
        folded = self._folds_by_lineage.get(model.lineage)
        nodes, is_related = len(model.tree.shape), before is not None and before.lineage is model.lineage
        if before is None or not is_related or nodes < len(before.tree.shape):
            self.folded = frozenset(node for node in folded or () if node < nodes)
        if before is None or not is_related:
            self._usual_folds = usual_folds(model.tree, self.view.layout)
            if folded is None:
                self.folded = self._usual_folds
            self.selection, self.focus = (0,), 0
            return

        def nearest_left(node: int) -> int:
            return next(step for step in reversed(before.tree.shape.path(node)) if step in model.tree)

        self.focus = nearest_left(self.focus)
        self.selection = tuple(dict.fromkeys(map(nearest_left, self.selection)))


class UndoStep(QUndoCommand):
    """One operation, as the projects before and after it."""

    def __init__(self, label: str, show: Callable[[Project], None], before: Project, after: Project) -> None:
        super().__init__(label)
        self._show, self.before, self.after = show, before, after

    def redo(self) -> None:
        self._show(self.after)

    def undo(self) -> None:
        self._show(self.before)

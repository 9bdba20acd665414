"""Previewing and making edits of the tree. One that passes over rows is worked out once, on a thread."""

from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from engine.analysis.consequences import effect_with_details
from engine.editing.effect import Effect, opened_nodes
from engine.errors import InputError, error_in_window
from engine.progress import Progress
from engine.project.operations.base import Operation, Result
from engine.tree.folding import readable_folds, unfolded
from gui.document.document import Document, Preview

_JOB = "edit preview"
WORKING = "working…"


@dataclass(frozen=True, eq=False)
class EditPreview(Preview):
    """A preview that comes with its figures, or with a remark in their place."""

    operation: Operation | None = None
    effect: Effect | None = None
    # That the effect is being worked out, or why the edit cannot be made.
    remark: str = ""
    # The quick part of the operation, which is all that is left to do.
    rest: Operation | None = None


class Edits(QObject):
    """A document's edits in progress."""

    # A label, with an Effect, a remark or None, for the strip alone: a dragged cut is ahead of the canvas.
    figures_changed = Signal(str, object)
    # The selected node's Split as the user is shaping it, or None when that is over.
    split_shaped = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._awaited: Operation | None = None
        self._ready: EditPreview | None = None
        document.model_changed.connect(self._forget)
        document.preview_changed.connect(self._drop_unwanted)

    def preview(self, operation: Operation, follow: bool = False, foreseen: Effect | None = None) -> Preview:
        """For the caller to show. If it is only a notice, the real preview takes its place when ready.

        The canvas must `follow` an edit in which nodes change, and do not just come or go.
        """
        project, shown = self._document.project, self._document.preview
        assert project is not None
        model, label = project.shown, operation.label
        if not operation.job:
            try:
                return self._document.preview_of(operation, follow)
            except InputError as error:
                return EditPreview("No change", model, remark=error_in_window(error))
        if self._ready is not None and self._ready.operation == operation:
            return self._ready

        def work(progress: Progress) -> EditPreview:
            try:
                rest = operation.step(project, progress)
            except InputError as error:
                return EditPreview(label, model, False, operation, remark=error_in_window(error))
            assert isinstance(rest, Operation)
            made = rest(project).project.shown
            return EditPreview(label, made, follow, operation, effect_with_details(model, made), rest=rest)

        if self._awaited != operation or not self._document.jobs.is_running(_JOB):
            self._awaited = operation
            self._document.jobs.run(_JOB, "", work, self._show)
        # The canvas stays as it is meanwhile, so that it does not flicker between two previews.
        stays = follow and shown is not None and shown.follow
        return EditPreview(
            label, shown.model if shown and stays else model, stays, operation, foreseen, WORKING
        )

    def hold(self, newer: Operation | None) -> None:
        """Stops work on any other edit, whose figures would be out of date when they came."""
        if self._awaited != newer:
            self._awaited = None
            self._document.jobs.drop(_JOB)

    def commit(self, operation: Operation, selects: bool = False) -> None:
        """`selects` is for an edit that chooses its own node, so that the user sees which."""
        ready = self._ready
        if ready is not None and ready.operation == operation and ready.rest is not None:
            operation = ready.rest
        else:
            self.hold(None)
        self._document.work_out(operation, lambda label, result: self._take(label, result, selects))

    def _take(self, label: str, result: Result, selects: bool) -> None:
        """The nodes that the edit adds can be seen, and are folded where they are many."""
        document, after = self._document, result.project.shown.tree
        before = document.tree
        assert before is not None
        if result.project is document.project:
            document.set_preview(None)
            document.message.emit(f"{label}: nothing to change.")
            return
        opened = opened_nodes(before, after)
        if len(opened) == 1:
            node = int(opened[0])
            folded = unfolded(document.folded, after.shape.path(node))
            # What comes back from pruning keeps its old folds.
            if after.shape is not before.shape:
                folded |= readable_folds(after, node)
            # Not set_view: these folds are for the new tree, and its arrival announces them.
            document.folded = folded
        document.take(label, result)
        if selects:
            document.select(int((opened if len(opened) else opened_nodes(after, before))[0]))

    def _is_awaited(self) -> bool:
        shown = self._document.preview
        return isinstance(shown, EditPreview) and shown.operation == self._awaited

    def _show(self, ready: EditPreview) -> None:
        self._ready = ready
        if self._is_awaited():
            self._document.set_preview(ready)

    def _drop_unwanted(self) -> None:
        if not self._is_awaited():
            self._document.jobs.drop(_JOB)

    def _forget(self) -> None:
        self._ready = None
        self.hold(None)

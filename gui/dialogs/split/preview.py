"""Previewing a split while the user shapes it, in the inspector or in the own-split editor."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer

from engine.editing.effect import Effect
from engine.editing.splitting import Below
from engine.editing.trial import SplitTrial
from engine.project.operations import edits
from engine.project.operations.base import Operation
from engine.tree.split import Split
from gui.diagram.distribution import CutDrag
from gui.document.document import Document
from gui.document.previews import WORKING, Edits

# On a larger table the canvas catches up when the pointer rests, so that the recount takes no frames.
_ROWS_FOLLOWED_AT_ONCE = 50_000
_REST_MILLISECONDS = 150


class LiveSplit(QObject):
    """The strip's figures come from a trial at once. The canvas follows with the real edit."""

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._edits = document, document.service(Edits)
        self._edit: Operation | None = None
        self._figures: Effect | None = None
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._follow)
        document.model_changed.connect(self._forget)

    def show(self, node: int, split: Split, below: Below, trial: SplitTrial | None) -> None:
        model = self._document.model
        assert model is not None
        self._edit = edits.split(model.tree, node, split, below)
        self._figures = trial.effect(split, below) if trial else None
        self._edits.hold(self._edit)
        self._edits.split_shaped.emit(split)
        self._edits.figures_changed.emit(self._edit.label, self._figures or WORKING)
        self._rest.start(_REST_MILLISECONDS if model.data.table.rows > _ROWS_FOLLOWED_AT_ONCE else 0)

    def commit(self) -> None:
        edit = self._edit
        self.clear()
        if edit is not None:
            self._edits.commit(edit)

    def clear(self) -> None:
        if self._edit is not None:
            self._forget()
            self._edits.hold(None)
            self._edits.split_shaped.emit(None)
            self._document.set_preview(None)
            self._edits.figures_changed.emit("", None)

    def _forget(self) -> None:
        self._edit = None
        self._rest.stop()

    def _follow(self) -> None:
        assert self._edit is not None
        self._document.set_preview(self._edits.preview(self._edit, follow=True, foreseen=self._figures))


class CutPreview(QObject):
    """Makes the cuts on the selected node's plot live. The subtrees stay, and are recounted."""

    def __init__(self, document: Document, drag: CutDrag) -> None:
        super().__init__(drag)
        self._document, self._drag = document, drag
        self._live = LiveSplit(document, self)
        self._trial: SplitTrial | None = None
        self._is_moving = False
        drag.moved.connect(self._move)
        drag.released.connect(self._release)
        drag.abandoned.connect(self._abandon)
        document.model_changed.connect(self._forget)
        document.selection_changed.connect(self._forget)

    def _move(self) -> None:
        model, node, split = self._document.model, self._document.selected, self._drag.split
        if model is None or node is None or split is None:
            return
        self._is_moving = True
        if self._trial is None and not self._document.jobs.is_running("cut trial"):
            self._document.jobs.run(
                "cut trial", "", lambda _: SplitTrial.of(model, node, split.column), self._ready
            )
        self._live.show(node, replace(split, cuts=tuple(self._drag.cuts)), Below.KEEP, self._trial)

    def _ready(self, trial: SplitTrial) -> None:
        self._trial = trial
        if self._is_moving:
            self._move()

    def _release(self) -> None:
        self._is_moving = False
        # The plot goes back to the tree's own cut, in case the edit is refused or cancelled.
        self._drag.reset(self._drag.distribution, self._drag.split)
        self._live.commit()

    def _abandon(self) -> None:
        self._is_moving = False
        self._live.clear()

    def _forget(self) -> None:
        self._document.jobs.drop("cut trial")
        self._trial = None
        self._abandon()

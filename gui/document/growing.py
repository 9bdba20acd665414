"""Growing a tree in the window, and saying what came of it."""

from collections.abc import Callable

from engine.notes import window_text
from engine.project.operations import trees
from engine.project.operations.base import Result
from gui.document.document import Document


def grow(document: Document, then: Callable[[], None] | None = None) -> None:
    def tell(result: Result) -> None:
        grew = f"Grew a tree with {result.project.shown.tree.size_words}."
        document.message.emit(f"{grew} {window_text(result.notes)}".rstrip())
        if then is not None:
            then()

    document.perform(trees.grow(provisional=True), tell)

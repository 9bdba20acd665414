"""A large table's provisional tree, over the diagram until the final one is ready."""

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.learning.provisional import Provisional
from engine.project.project import Project
from gui.diagram.canvas.canvas import Canvas
from gui.document.document import Document
from gui.widgets.controls import ElidedLabel, label, set_role


class ProvisionalView(QWidget):
    """Its canvas has a document of its own, which no action, panel, save or export knows of."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.canvas = Canvas(Document(self), self)
        self.canvas.setAccessibleName("Provisional tree")
        self.words = ElidedLabel()
        banner = QWidget()
        set_role(banner, "notice")
        line = QHBoxLayout(banner)
        line.setContentsMargins(12, 8, 12, 8)
        line.setSpacing(10)
        line.addWidget(label("Provisional tree", "strong"))
        line.addWidget(self.words, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(banner)
        layout.addWidget(self.canvas, 1)
        self.hide()
        document.published.connect(self._show)
        document.jobs.progressed.connect(self._follow_job)
        # The user has turned to the tree underneath, and must see what is done to it.
        for signal in (
            document.model_changed,
            document.selection_changed,
            document.view_changed,
            document.preview_changed,
        ):
            signal.connect(self._end)

    def _show(self, found: object) -> None:
        if isinstance(found, Provisional):
            model = found.model
            self.words.setText(found.words)
            self.show()
            self.canvas.document.open(Project(model.data.table, model.settings, model))
            self.canvas.document.select(None)

    def _follow_job(self) -> None:
        if not self._document.jobs.is_running("grow"):
            self._end()

    def _end(self) -> None:
        if not self.isHidden():
            self.hide()
            self.canvas.document.open(None)

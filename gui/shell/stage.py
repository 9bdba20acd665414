"""The middle of the window: the diagram, and what floats over it."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from gui.diagram.canvas.canvas import Canvas
from gui.diagram.painting.camera import BRIEF_ZOOM
from gui.dialogs.split.preview import CutPreview
from gui.document.action_set import ActionButton, ActionSet
from gui.document.document import Document
from gui.panels.base import Panel
from gui.panels.find import FindBar
from gui.panels.preview import PreviewStrip
from gui.panels.provisional import ProvisionalView
from gui.widgets import theme
from gui.widgets.controls import label, set_role

_MARGIN = 12


class Invitation(Panel):
    """Covers the diagram until there is a tree."""

    def __init__(self, document: Document, actions: ActionSet, parent: QWidget) -> None:
        super().__init__(document, parent)
        set_role(self, "canvas")
        self._title = label("", "title", wrap=True)
        self._hint = label("", "muted", wrap=True)
        self.grow = ActionButton(actions, "grow", "Grow the tree")
        set_role(self.grow, "primary")
        picture = label()
        picture.setPixmap(theme.icon("ph.tree-structure").pixmap(44, 44))
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addStretch()
        for text in (picture, self._title, self._hint):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(text)
        layout.addWidget(self.grow, alignment=Qt.AlignmentFlag.AlignCenter)
        layout.addStretch()
        self.refresh_on(document.settings_changed, document.jobs.progressed)

    def refresh(self) -> None:
        target, is_growing = self.document.settings.target, self.document.jobs.is_running("grow")
        self._title.setText(f"What explains {target}?" if target else "Choose a column to predict")
        self._hint.setText(
            "Growing…" if is_growing else "You can choose another column under Predict, above."
        )
        self.grow.setVisible(not is_growing)


class Stage(QWidget):
    """The canvas, under the invitation to grow, a provisional tree, the preview strip and the find bar."""

    def __init__(self, document: Document, actions: ActionSet) -> None:
        super().__init__()
        self._document = document
        self.canvas = Canvas(document, self)
        CutPreview(document, self.canvas.cut)
        self.invitation = Invitation(document, actions, self)
        self.provisional = ProvisionalView(document, self)
        self.preview_strip = PreviewStrip(document, self)
        self.find_bar = FindBar(document, self)
        self.setFocusProxy(self.canvas)
        self.setMinimumSize(320, 120)
        document.model_changed.connect(self._follow_model)
        self._has_followed_path = False
        document.highlight_changed.connect(lambda: self.canvas.once_laid_out(self._follow_path))
        self._follow_model()

    def _follow_path(self) -> None:
        """A row's path may unfold far below the view. When its light goes out, the view comes back."""
        lit, tree, canvas = self._document.lit, self._document.tree, self.canvas
        path = [] if lit is None else lit.tolist()
        if tree is None or canvas.drawing is None:
            self._has_followed_path = False
        elif path and path[-1] in tree and path == tree.shape.path(path[-1]):
            if (place := canvas.drawing.scene.drawn.place_of(path[-1])) is not None:
                before = canvas.camera
                canvas.reveal(place)
                self._has_followed_path |= canvas.camera != before
        elif self._has_followed_path:
            self._has_followed_path = False
            canvas.fit(BRIEF_ZOOM)

    def _follow_model(self) -> None:
        self.invitation.setVisible(self._document.model is None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.canvas.setGeometry(self.rect())
        self.invitation.setGeometry(self.rect())
        self.provisional.setGeometry(self.rect())
        self._place_overlays()

    def event(self, event: QEvent) -> bool:
        # A child without a layout around it asks for this when it is shown or its contents change.
        if event.type() == QEvent.Type.LayoutRequest:
            self._place_overlays()
        return super().event(event)

    def _place_overlays(self) -> None:
        room = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        for overlay in (self.preview_strip, self.find_bar):
            width = min(overlay.sizeHint().width(), room.width())
            height = overlay.heightForWidth(width) if overlay.hasHeightForWidth() else -1
            overlay.resize(QSize(width, height if height > 0 else overlay.sizeHint().height()))
        self.preview_strip.move(room.left(), room.bottom() + 1 - self.preview_strip.height())
        self.find_bar.move(room.right() + 1 - self.find_bar.width(), room.top())

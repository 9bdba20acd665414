"""Naming a node, attaching a note, and overriding a leaf's prediction."""

from __future__ import annotations

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from engine.data.text import exact_number
from engine.editing.annotating import overridden
from engine.errors import InputError, error_in_window
from engine.project.operations import edits
from engine.project.operations.base import no_change
from engine.tree.conditions import rule_of
from engine.tree.words import rule_sentence
from gui.dialogs.base import Dialog, accept_or_cancel
from gui.document.document import Document
from gui.widgets.controls import breakable, label, show_or_hide


class NodeDialog(Dialog):
    """About the selected node. It closes if the tree changes under it."""

    def __init__(self, document: Document, parent: QWidget, title: str, verb: str) -> None:
        assert document.model is not None and document.selected is not None
        super().__init__(f"{title} node {document.selected}", parent)
        self.document, self.model, self.node = document, document.model, document.selected
        self.setMinimumWidth(380)
        self.form = QFormLayout()
        self.problem = label("", "warning", wrap=True)
        self.problem.hide()
        buttons, self.apply = accept_or_cancel(self, verb)
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        layout = QVBoxLayout(self)
        rule = rule_sentence(self.model.tree, rule_of(self.model.tree, self.node), most=4)
        layout.addWidget(label(breakable(f"Node {self.node}: {rule}"), "strong", wrap=True))
        layout.addLayout(self.form, 1)
        layout.addWidget(self.problem)
        layout.addWidget(buttons)
        document.model_changed.connect(self._close_if_stale)

    def show_problem(self, text: str) -> None:
        """An empty text says that all is well."""
        show_or_hide(self.problem, text)
        self.apply.setEnabled(not text)

    def _close_if_stale(self) -> None:
        if self.isVisible():
            self.reject()


class NameDialog(NodeDialog):
    """Asks for a node's name and note."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent, "Name", "Save")
        annotation = self.model.tree.annotation(self.node)
        self.name = QLineEdit(annotation.name, placeholderText="Such as: young families")
        self.name.setAccessibleName("Name")
        self.name.selectAll()
        self.note = QPlainTextEdit(tabChangesFocus=True)
        self.note.setAccessibleName("Note")
        self.note.setPlainText(annotation.note)
        self.note.setMinimumHeight(90)
        self.form.addRow("&Name", self.name)
        self.form.addRow("N&ote", self.note)
        self.setTabOrder(self.name, self.note)
        self.name.setFocus()

    def accept(self) -> None:
        describing = edits.describe(self.node, self.name.text(), self.note.toPlainText())
        super().accept()
        self.document.perform(describing)


class OverrideDialog(NodeDialog):
    """Asks what a leaf should predict, and previews it."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent, "Override the prediction of", "Apply")
        tree = self.model.tree
        override, self._overriding = tree.annotation(self.node).override, no_change()
        own = f"What its rows say ({overridden(self.model, self.node, None).tree.prediction_text(self.node)})"
        self.field: QComboBox | QLineEdit
        if tree.classes:
            self.field = QComboBox()
            self.field.addItems([own, *tree.shown_classes])
            self.field.setCurrentIndex(0 if override is None else int(override) + 1)
            self.field.currentIndexChanged.connect(self._preview)
        else:
            self.field = QLineEdit("" if override is None else exact_number(override), placeholderText=own)
            self.field.textChanged.connect(self._preview)
        self.field.setAccessibleName("Prediction")
        self.form.addRow("&Predict", self.field)
        self.field.setFocus()

    def _preview(self) -> None:
        if isinstance(self.field, QComboBox):
            typed = ("", *self.model.classes)[self.field.currentIndex()]
        else:
            typed = self.field.text().strip()
        overriding = edits.override(self.node, typed)
        try:
            preview = self.document.preview_of(overriding, follow=True)
        except InputError as error:
            self.show_problem(error_in_window(error))
            return
        self._overriding = overriding
        self.show_problem("")
        self.document.set_preview(preview)

    def done(self, result: int) -> None:
        self.document.set_preview(None)
        super().done(result)
        if result == QDialog.DialogCode.Accepted:
            self.document.perform(self._overriding)

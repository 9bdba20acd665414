"""Named trees side by side with their scores, and the toolbar's way to switch between them."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QMenu, QPushButton, QVBoxLayout, QWidget

from engine.notes import window_text
from engine.project.operations.variants import delete_variants
from engine.project.project import Variant
from gui.dialogs.compare import show_comparison
from gui.dialogs.sealed import SealedDialog
from gui.document.document import Document
from gui.panels.base import Panel
from gui.panels.variants import actions
from gui.panels.variants.scores import ABSENT, SCORE_HEADINGS, key_to_scores, score_cells
from gui.widgets.controls import ElidedLabel, TableView, button, literal, plain_tip, set_role
from gui.widgets.text_table import Cell, Heading, TextTable

_HEADINGS = (
    Heading("Variant", "The tree on the canvas is in bold. Double-click another to show it."),
    Heading("Predicts"),
    Heading("Algorithm"),
    *SCORE_HEADINGS,
)


def compare_variants(document: Document, parent: QWidget, chosen: list[Variant]) -> None:
    """Two chosen variants; or the current tree against the one chosen, or else against the last kept."""

    every = actions.listed(document)
    shown = [variant for variant in every if variant.model is document.model][:1]
    first, second = list({v.model: v for v in (*chosen, *shown, *every[::-1])}.values())[:2]
    order = [variant.model for variant in every]
    first, second = sorted((first, second), key=lambda variant: order.index(variant.model))
    show_comparison(parent, first, second, every)


def can_compare(document: Document) -> bool:
    return len({variant.model for variant in actions.listed(document)}) > 1


class VariantsPanel(Panel):
    """The Variants tab."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self._listed: list[Variant] = []
        self._table = TextTable(self)
        self.view = TableView("Variants")
        self.view.setModel(self._table)
        self.view.selectionModel().selectionChanged.connect(self._enable)
        self.view.activated.connect(self._show)
        for key, act in ((QKeySequence.StandardKey.Delete, self._delete), (Qt.Key.Key_F2, self._rename)):
            QShortcut(QKeySequence(key), self.view, act, context=Qt.ShortcutContext.WidgetShortcut)
        self.keep = button(
            "Keep…", lambda: actions.keep_current(document, self), "primary", tip="Name this tree."
        )
        self.show_chosen = button("Show", lambda: actions.show(document, self._chosen()[0]))
        self.compare = button(
            "Compare…",
            lambda: compare_variants(document, self, self._chosen()),
            tip="See two trees side by side, with their differences marked.",
        )
        self.rename = button("Rename…", self._rename)
        self.delete = button("Delete", self._delete)
        self.sealed_state = ElidedLabel(role="muted")
        self.sealed = button(
            "Sealed test…", self._open_sealed, tip="A last score, on rows that no edit has seen."
        )
        self.key = ElidedLabel(role="muted")
        bar = QHBoxLayout()
        for widget in (self.keep, self.show_chosen, self.compare, self.rename, self.delete):
            bar.addWidget(widget)
        bar.addStretch()
        bar.addWidget(self.sealed_state)
        bar.addWidget(self.sealed)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 8)
        layout.addLayout(bar)
        layout.addWidget(self.view)
        layout.addWidget(self.key)
        document.opened.connect(self._forget)
        self.refresh_on(document.model_changed, document.variants_changed)
        document.changed.connect(self._describe_sealed)

    def refresh(self) -> None:
        chosen = {variant.model for variant in self._chosen()}
        self._listed = actions.listed(self.document)
        cells = partial(_cells, self._listed, actions.kept(self.document), self.document.model)
        self._table.show_rows(_HEADINGS, len(self._listed), cells)
        self.key.setText(key_to_scores(variant.model for variant in self._listed))
        for at, down in enumerate(zip(*map(cells, range(len(self._listed))), strict=True)):
            self.view.setColumnHidden(at, all(cell is ABSENT for cell in down))
        self.view.resizeColumnsToContents()
        if self._listed:
            self.view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        flags = QItemSelectionModel.SelectionFlag
        for row, variant in enumerate(self._listed):
            if variant.model in chosen:
                self.view.selectionModel().setCurrentIndex(
                    self._table.index(row, 0), flags.Select | flags.Rows
                )
        self._enable()
        self._describe_sealed()

    def _forget(self) -> None:
        self._table.clear()
        self._listed = []

    def _describe_sealed(self) -> None:
        project, model = self.document.project, self.document.model
        has_sealed = project is not None and (bool(project.openings) or bool(model and model.settings.sealed))
        self.sealed_state.setText(f"Sealed rows: {project.openings_words}" if project and has_sealed else "")

    def _chosen(self) -> list[Variant]:
        return [self._listed[index.row()] for index in self.view.selectionModel().selectedRows()]

    def _chosen_kept(self) -> list[Variant]:
        return [variant for variant in self._chosen() if variant in actions.kept(self.document)]

    def _enable(self) -> None:
        chosen, model = self._chosen(), self.document.model
        self.keep.setEnabled(model is not None)
        self.show_chosen.setEnabled(len(chosen) == 1 and chosen[0].model is not model)
        self.compare.setEnabled(can_compare(self.document))
        self.rename.setEnabled(len(self._chosen_kept()) == len(chosen) == 1)
        self.delete.setEnabled(bool(self._chosen_kept()))
        self.sealed.setEnabled(model is not None and model.has_rows)

    def _show(self, index: QModelIndex) -> None:
        actions.show(self.document, self._listed[index.row()])

    def _rename(self) -> None:
        if self.rename.isEnabled():
            actions.rename(self.document, self._chosen_kept()[0], self)

    def _delete(self) -> None:
        if self.delete.isEnabled():
            self.document.perform(delete_variants(self._chosen_kept()))

    def _open_sealed(self) -> None:

        SealedDialog(self.document, self).open()


def _cells(listed: list[Variant], kept: tuple[Variant, ...], shown: object, row: int) -> list[Cell]:
    variant = listed[row]
    model = variant.model
    return [
        Cell(
            variant.name if variant in kept else f"{variant.name} (not kept)",
            window_text(model.notes, "\n"),
            strong=model is shown,
        ),
        Cell(model.settings.target),
        Cell(model.learner_name + (", edited" if model.edited else "")),
        *score_cells(model),
    ]


class VariantChooser(QPushButton):
    """The toolbar's menu of variants."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        set_role(self, "menu")
        self.setAccessibleName("Variant")
        self.setToolTip(plain_tip("Keep this tree under a name, or switch to one that you kept."))
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill)
        document.changed.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        shown = actions.shown_variant(self._document)
        text = f"Variant: {shown.name}" if shown else "Variants"
        self.setText(literal(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 150)))
        self.setEnabled(bool(actions.listed(self._document)))

    def _fill(self) -> None:
        menu, document = self.menu(), self._document
        menu.clear()
        for variant in actions.kept(document):
            entry = menu.addAction(literal(variant.name), partial(actions.show, document, variant))
            entry.setCheckable(True)
            entry.setChecked(variant.model is document.model)
        menu.addSeparator()
        keep = menu.addAction("Keep this tree as a variant…", lambda: actions.keep_current(document, self))
        keep.setEnabled(document.model is not None)
        menu.addAction("Compare…", lambda: compare_variants(document, self, [])).setEnabled(
            can_compare(document)
        )

"""The confusion matrix, shaded by each actual class's shares."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from engine.data.text import counted, rounded_number
from engine.validation.assessment import Evaluation
from engine.validation.metrics import RECALL
from engine.validation.scores import ClassOutcomes, ratio
from gui.widgets import theme
from gui.widgets.controls import TableView
from gui.widgets.text_table import Cell, Heading, Index, TextTable

ROWS, WEIGHTS, SHARES = "Count rows", "Sum weights", "Show shares"
_WIDEST_NAME = 130
# With more classes the headings have no room for their side, and leave it to the caption.
_MOST_WITH_SIDES = 2


class _Cells(TextTable):
    """Has the same headings down as across, and centres all."""

    def show_matrix(self, evaluation: Evaluation, outcomes: ClassOutcomes, unit: str) -> None:
        classes, is_weighted = evaluation.shown_classes, evaluation.origin.weight is not None
        counts = outcomes.confusion(weighted=False)
        weights = outcomes.confusion() if is_weighted else counts
        # The cells outlive the project while the tab is hidden, so they keep figures and not the outcomes.
        class_weight = outcomes.class_weight

        def cell(actual: int, predicted: int) -> Cell:
            rows, weight, colours = (
                int(counts[actual, predicted]),
                weights[actual, predicted],
                theme.current(),
            )
            share = float(ratio(weight, class_weight[actual]))
            text = {ROWS: f"{rows:,}", WEIGHTS: rounded_number(weight), SHARES: RECALL.text(share)}[unit]
            weighing = f", weighing {rounded_number(weight)}," if is_weighted else ""
            tip = f"{counted(rows, 'row')} of {classes[actual]}{weighing} predicted as {classes[predicted]}"
            if not rows:
                return Cell(text, tip, QColor(colours.faint))
            shade = QColor(colours.accent if actual == predicted else colours.warning)
            shade.setAlphaF(0.08 + 0.42 * share)
            return Cell(text, f"{tip}: {share:.1%} of that class", None, shade, actual == predicted)

        self.show_cells([Heading(name, name) for name in classes], len(classes), cell)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        is_alignment = role == Qt.ItemDataRole.TextAlignmentRole
        return Qt.AlignmentFlag.AlignCenter if is_alignment else super().data(index, role)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        is_alignment = role == Qt.ItemDataRole.TextAlignmentRole
        if is_alignment:
            return None
        heading = super().headerData(section, Qt.Orientation.Horizontal, role)
        if role == Qt.ItemDataRole.DisplayRole and self.rowCount() <= _MOST_WITH_SIDES:
            return f"{'predicted' if orientation is Qt.Orientation.Horizontal else 'actual'} {heading}"
        return heading


class Matrix(TableView):
    """The confusion matrix, in rows, weights or shares."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__("Confusion matrix", parent)
        self._cells = _Cells(self)
        self.setModel(self._cells)
        self.setSelectionBehavior(TableView.SelectionBehavior.SelectItems)
        self.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.setCornerButtonEnabled(False)
        self.setShowGrid(True)
        self.verticalHeader().show()
        self.verticalHeader().setMaximumWidth(_WIDEST_NAME)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionsClickable(False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)

    def show_matrix(self, evaluation: Evaluation, outcomes: ClassOutcomes, unit: str) -> None:
        self._cells.show_matrix(evaluation, outcomes, unit)
        self._fit_cells()

    def cell(self) -> tuple[int, int] | None:
        """The selected one, as (actual, predicted)."""
        selected = self.selectionModel().selectedIndexes()
        return (selected[0].row(), selected[0].column()) if selected else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_cells()

    def _fit_cells(self) -> None:
        count = max(self._cells.rowCount(), 1)
        across, down = self.horizontalHeader(), self.verticalHeader()
        width = self.width() - min(down.sizeHint().width(), _WIDEST_NAME) - 14
        height = self.height() - across.sizeHint().height() - 2
        across.setDefaultSectionSize(max(58, min(width // count, 190)))
        down.setDefaultSectionSize(max(22, min(height // count, 90)))

"""Adding, changing and removing the tree's measures."""

from __future__ import annotations

from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from engine.data.formulas.measures import Measure
from engine.data.formulas.terms import AGGREGATES, FUNCTIONS
from engine.editing.measuring import Total, checked, simple_measure
from engine.errors import InputError, error_in_window
from engine.project.operations import measures
from gui.dialogs.base import Dialog, accept_or_cancel
from gui.dialogs.formula_field import FormulaField
from gui.document.document import Document
from gui.widgets.controls import Choice, NameList, breakable, button, label, literal

_FORMULA_TIP = (
    "SQL: SUM, AVG and COUNT, and arithmetic between them, such as "
    "SUM(IF(Status = 'bad', Amount, 0)) / SUM(Amount)"
)


def add_measure(parent: QWidget, document: Document) -> None:
    MeasureDialog(document, parent).open()


class MeasureDialog(Dialog):
    """A click on a column writes the name and the formula, and either can then be typed over."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        assert document.model is not None
        super().__init__("Add a measure", parent)
        self._document, self._model = document, document.model
        # The measure that is being changed, the last name that was suggested, and the list's columns.
        self._replacing: str | None = None
        self._suggested = ""
        self._listed: list[str | None] = []

        self._buttons, self.apply = accept_or_cancel(self, "Add")
        self.which = Choice("Measure")
        self.which.offer(
            {"A new measure": None} | {f"Change {each.name}": each for each in self._model.measures}
        )
        self.which.chosen.connect(self._take_up)
        self.remove = button("Remove", self._remove)
        self.totals = {total: QRadioButton(total.capitalize()) for total in Total}
        self.totals[Total.SUM].setChecked(True)
        group = QButtonGroup(self)
        for each in self.totals.values():
            group.addButton(each)
        group.buttonClicked.connect(self._list_columns)
        self.columns = NameList("Column")
        self.columns.itemSelectionChanged.connect(self._write)
        self.columns.itemDoubleClicked.connect(lambda: self.apply.click())
        self.events_only = QCheckBox(literal(f"Only rows that are {self._model.shown_event}"))
        self.events_only.toggled.connect(self._write)
        self.name = QLineEdit()
        self.name.setAccessibleName("Name")
        names, hint = [spec.name for spec in self._model.columns], "Choose a column, or type a formula"
        self.formula = FormulaField(names, (*AGGREGATES, *FUNCTIONS), hint, _FORMULA_TIP)
        for field in (self.name, self.formula):
            field.textChanged.connect(self._check)
        self.problem = label("", "warning", wrap=True)
        self._lay_out()
        self._list_columns()
        self._take_up(None)
        self.columns.setFocus()
        document.model_changed.connect(self._close_if_stale)

    def _lay_out(self) -> None:
        chosen, totals, form = QHBoxLayout(), QHBoxLayout(), QFormLayout()
        chosen.addWidget(self.which, 1)
        chosen.addWidget(self.remove)
        for each in self.totals.values():
            totals.addWidget(each)
        totals.addStretch()
        form.addRow("Measure", chosen)
        form.addRow("Total", totals)
        form.addRow("&Column", self.columns)
        form.addRow("", self.events_only)
        form.addRow("&Name", self.name)
        form.addRow("&Formula", self.formula)
        layout = QVBoxLayout(self)
        layout.addLayout(form, 1)
        if (weight := self._model.settings.weight) is not None:
            layout.addWidget(label(breakable(f"Rows are weighted by {weight}."), "muted", wrap=True))
        layout.addWidget(self.problem)
        layout.addWidget(self._buttons)
        form.setRowVisible(chosen, bool(self._model.measures))
        form.setRowVisible(self.events_only, self._model.event is not None)
        self.problem.setMinimumHeight(2 * self.problem.fontMetrics().lineSpacing())
        self.resize(540, 440)

    @property
    def _total(self) -> Total:
        return next(total for total, each in self.totals.items() if each.isChecked())

    @property
    def _chosen(self) -> list[str | None]:
        """The selected column, if any. The keyboard's focus alone selects none."""
        return [self._listed[index.row()] for index in self.columns.selectedIndexes()]

    def _list_columns(self) -> None:
        total, chosen = self._total, self._chosen
        self.columns.clearSelection()
        self.columns.clear()
        self._listed = [None] if total is Total.COUNT else []
        self._listed += [
            spec.name for spec in self._model.columns if total.suits(spec) and not spec.is_automatic
        ]
        self.columns.addItems(["(every row)" if name is None else name for name in self._listed])
        if chosen and chosen[0] in self._listed:
            self.columns.setCurrentRow(self._listed.index(chosen[0]))
        elif chosen:
            self.formula.clear()

    def _write(self) -> None:
        if not (chosen := self._chosen):
            return
        made = simple_measure(self._model, self._total, chosen[0], self.events_only.isChecked())
        if self.name.text() in ("", self._suggested):
            self.name.setText(made.name)
        self._suggested = made.name
        self.formula.setText(made.formula)

    def _take_up(self, measure: Measure | None) -> None:
        self._replacing = measure.name if measure else None
        self.remove.setEnabled(measure is not None)
        self.apply.setText("Change" if measure else "Add")
        self.columns.clearSelection()
        self.name.setText(measure.name if measure else "")
        self.formula.setText(measure.formula if measure else "")
        self._check()

    @property
    def _measure(self) -> Measure:
        return Measure(self.name.text(), self.formula.text())

    def _check(self) -> None:
        is_begun, problem = bool(self.formula.text().strip()), ""
        try:
            if is_begun:
                checked(self._model, self._measure, self._replacing)
        except InputError as error:
            problem = error_in_window(error)
        self.problem.setText(breakable(problem))
        self.apply.setEnabled(is_begun and not problem)

    def _remove(self) -> None:
        assert self._replacing is not None
        self.reject()
        self._document.perform(measures.remove_measure(self._replacing))

    def accept(self) -> None:
        setting = measures.set_measure(self._measure, self._replacing)
        super().accept()
        self._document.perform(setting)

    def _close_if_stale(self) -> None:
        if self.isVisible():
            self.reject()

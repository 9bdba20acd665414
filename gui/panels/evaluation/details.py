"""The right half of the Evaluation tab: the matrix, the classes' figures and the plots."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QSizePolicy, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from engine.arrays import Floats
from engine.data.text import rounded_number
from engine.validation.assessment import Evaluation
from engine.validation.curves import class_of_interest
from engine.validation.metrics import AnyMetric, class_metrics
from engine.validation.scores import ClassOutcomes
from gui.panels.evaluation.matrix import ROWS, SHARES, WEIGHTS, Matrix
from gui.panels.evaluation.plots import CURVES, draw_curves, draw_numbers
from gui.panels.figure_table import FigureColumn, FigureTable
from gui.widgets.controls import label, plain_tip, set_role
from gui.widgets.pictured import Pictured
from gui.widgets.plots import Plot

_TABS = {
    "Matrix": "Which classes are taken for which. Click a cell to light the leaves behind it.",
    "Classes": "Each class against the rest. Click a heading to sort.",
    **{words.short_name or words.name: words.about for words in CURVES.values()},
}
_NAMES = ("Matrix", "Classes", *(words.name for words in CURVES.values()))
_MATRIX, _CLASSES, _FIRST_CURVE = range(3)
_MOST_CURVES = 8
_ALL = -1


def chooser_of(name: str, tip: str) -> QComboBox:
    chooser = QComboBox(minimumContentsLength=11)
    chooser.setAccessibleName(name)
    chooser.setToolTip(plain_tip(tip))
    chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    chooser.view().setMinimumWidth(160)
    return chooser


def _measured(metric: AnyMetric, values: Floats) -> FigureColumn:
    return FigureColumn(metric.label, metric.about, values, lambda row: metric.text(values[row]))


def _summed(title: str, about: str, values: Floats) -> FigureColumn:
    return FigureColumn(title, about, values, lambda row: rounded_number(values[row]))


class Details(QWidget):
    """Tabs for the confusion matrix, each class's metrics and the curves."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._evaluation: Evaluation | None = None
        self._labels: tuple[str, ...] = ()
        self._event: int | None = None
        self.tabs = QTabBar(expanding=False)
        set_role(self.tabs, "tight")
        self.tabs.setAccessibleName("View of the evaluation")
        for title, tip in _TABS.items():
            self.tabs.setTabToolTip(self.tabs.addTab(title), plain_tip(tip))
        # The panel places this, as the tabs need the whole width.
        self.choices = QStackedWidget()
        self.unit = chooser_of("Matrix cells", "Show rows, weights, or shares of each actual class.")
        self.label = chooser_of("Class", "The class to set against the rest.")
        self.matrix = Matrix()
        self.classes = FigureTable("Figures for each class", "Class")
        self.plot = Plot("Curves")
        self._pages = QStackedWidget()
        for page in (self.matrix, self.classes, self.plot):
            self._pages.addWidget(page)

        # Or the drawer would scroll to give a plot the height that it prefers.
        self._pages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages.setMinimumHeight(110)
        self.choices.addWidget(self.unit)
        self.choices.addWidget(self.label)
        self.choices.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        # A picture has the caption too, so that it says which rows it is from.
        self.figure, self.caption = Pictured("Evaluation"), label(role="small", wrap=True)
        self.plot.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        for holder, parts in ((self.figure, (self._pages, self.caption)), (self, (self.tabs, self.figure))):
            layout = QVBoxLayout(holder)
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(2)
            for part in parts:
                layout.addWidget(part, 1 if part in (self._pages, self.figure) else 0)
        for signal in (
            self.tabs.currentChanged,
            self.unit.currentIndexChanged,
            self.label.currentIndexChanged,
        ):
            signal.connect(self._draw)

    def forget(self) -> None:
        self._evaluation = None

    def show_evaluation(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        if isinstance(evaluation.outcomes, ClassOutcomes):
            self._offer_choices(evaluation, evaluation.outcomes)
        self._draw()

    def chosen_class(self) -> int | None:
        chosen = self.label.currentData()
        return None if chosen in (None, _ALL) else int(chosen)

    def _offer_choices(self, evaluation: Evaluation, outcomes: ClassOutcomes) -> None:
        units = [ROWS, WEIGHTS, SHARES] if evaluation.origin.weight else [ROWS, SHARES]
        if len(units) != self.unit.count():
            with QSignalBlocker(self.unit):
                self.unit.clear()
                self.unit.addItems(units)
        labels = evaluation.target.labels
        if (labels, evaluation.event) == (self._labels, self._event):
            return
        self._labels, self._event, offers_all = labels, evaluation.event, 2 < len(labels) <= _MOST_CURVES
        with QSignalBlocker(self.label):
            self.label.clear()
            if offers_all:
                self.label.addItem("All classes", _ALL)
            for position, name in enumerate(labels):
                self.label.addItem(f"Class {name}", position)
            shows_all = offers_all and self._event is None
            chosen = _ALL if shows_all else class_of_interest(outcomes, len(labels), self._event)
            self.label.setCurrentIndex(self.label.findData(chosen))

    def _draw(self) -> None:
        evaluation, tab = self._evaluation, self.tabs.currentIndex()
        if evaluation is None:
            return
        outcomes = evaluation.outcomes
        has_classes = isinstance(outcomes, ClassOutcomes)
        self.tabs.setVisible(has_classes)
        self.choices.setVisible(has_classes and tab != _CLASSES)
        self.choices.setCurrentWidget(self.unit if tab == _MATRIX else self.label)
        name = _NAMES[tab] if has_classes else "Predicted against actual"
        self.figure.setAccessibleName(name)
        self.plot.view.setAccessibleName(name)
        lead = (
            "Actual down, predicted across" if has_classes and tab == _MATRIX else evaluation.target.heading
        )
        self.caption.setText(f"{lead} · {evaluation.words}")
        self._pages.setCurrentIndex(min(tab, _FIRST_CURVE) if has_classes else _FIRST_CURVE)
        if not isinstance(outcomes, ClassOutcomes):
            draw_numbers(self.plot, outcomes)
        elif tab == _MATRIX:
            self.matrix.show_matrix(evaluation, outcomes, self.unit.currentText())
        elif tab == _CLASSES:
            figures = [_summed("Rows", "The scored rows of this class.", outcomes.class_rows)]
            if evaluation.origin.weight:
                figures.append(_summed("Weight", "The sum of their weights.", outcomes.class_weight))
            figures += [_measured(*pair) for pair in class_metrics(outcomes).items()]
            self.classes.show_figures(evaluation.shown_classes, figures)
        else:
            chosen = self.chosen_class()
            labels = range(len(self._labels)) if chosen is None else [chosen]
            draw_curves(self.plot, evaluation, outcomes, list(CURVES)[tab - _FIRST_CURVE], labels)

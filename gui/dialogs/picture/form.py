"""The choices of the picture dialog."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLineEdit, QSpinBox, QWidget

from engine.export.formats import FORMATS, Group, formats_in
from engine.export.pictures import (
    DPI_RANGE,
    CardPart,
    CardStyle,
    Colours,
    Layout,
    Paper,
    PictureOptions,
    Scope,
)
from gui.document.document import Document
from gui.widgets.controls import Choice, plain_tip

Value = TypeVar("Value", bound=str)
_CARD_PARTS = {
    CardPart.SHARE: ("Share", "The predicted class's share, or a number's standard deviation."),
    CardPart.BAR: ("Bar", "The classes' shares, or a number's mean and spread."),
    CardPart.ROWS: ("Rows", "The training rows in the node, and their weight."),
    CardPart.COUNTS: ("Class counts", "The training rows of each class."),
    CardPart.IMPURITY: ("Impurity", "How much the node's rows differ."),
    CardPart.GAIN: ("Gain", "How much the question lowers the impurity."),
    CardPart.REASON: ("Why a leaf", "Such as pure, too deep or pruned."),
    CardPart.NOTES: ("Notes", "Your notes on nodes, listed under the tree."),
}


class PictureForm(QWidget):
    """The controls for a picture's format and options."""

    changed = Signal()

    def __init__(self, document: Document, options: PictureOptions, kind: str, parent: QWidget) -> None:
        super().__init__(parent)
        self._tops = {Scope.UNFOLDED: document.focus, Scope.SUBTREE: document.selected or 0}
        self._values: dict[Choice, list[str]] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(9)
        self.setMinimumWidth(290)
        scopes = {Scope.UNFOLDED: "What is unfolded", Scope.WHOLE: "The whole tree"}
        if document.selected:
            scopes[Scope.SUBTREE] = f"The subtree of node {document.selected}"
        self.kind = self._choice(
            "&Format", {name: FORMATS[name].title for name in formats_in(Group.PICTURE)}, kind
        )
        self.scope = self._choice("S&how", scopes, options.scope)
        self.tree_layout = self._choice("&Layout", {each: each.words for each in Layout}, options.layout)
        colours = {Colours.LIGHT: "Light", Colours.DARK: "Dark", Colours.GREYS: "Greys, for printing"}
        self.colours = self._choice("C&olours", colours, options.colours)
        self.title = QLineEdit(options.title, placeholderText="None")
        self.title.setAccessibleName("Title")
        self.title.textChanged.connect(self.changed)
        self._form.addRow("&Title", self.title)
        self.cards = self._choice("Car&ds", {each: each.capitalize() for each in CardStyle}, options.cards)
        self.cards.currentIndexChanged.connect(self._tick_usual_parts)
        shown = options.cards.parts if options.figures is None else options.figures
        self.figures = {part: self._tick(*_CARD_PARTS[part], part in shown) for part in CardPart}
        self._add_ticks("On cards", list(self.figures.values()))
        self.legend = self._tick("Legend", "What the colours mean.", options.legend)
        self.scores = self._tick(
            "Scores", "The tree's scores, with the rows that each is from.", options.scores
        )
        self._add_ticks("Add", [self.legend, self.scores])
        self.dpi = QSpinBox(minimum=DPI_RANGE[0], maximum=DPI_RANGE[1], singleStep=48, suffix=" dpi")
        self.dpi.setValue(options.dpi)
        self.dpi.setAccessibleName("Resolution")
        self.dpi.setToolTip("At 96 dpi a card has its size on the screen. Print wants 300.")
        self.dpi.valueChanged.connect(self.changed)
        self._form.addRow("&Resolution", self.dpi)
        papers: dict[str, str] = {paper: paper.capitalize() for paper in Paper}
        self.paper = self._choice("P&aper", papers | {Paper.AUTO: "As large as the picture"}, options.paper)
        self.tiled = self._tick(
            "Tile over several pages", "Keeps the text large enough to read.", options.tiled
        )
        self._form.addRow("", self.tiled)
        self.changed.connect(self._show_what_applies)
        self._show_what_applies()

    def value_of(self, box: Choice) -> str:
        return self._values[box][box.currentIndex()]

    def _tick_usual_parts(self) -> None:
        for part, tick in self.figures.items():
            tick.setChecked(part in CardStyle(self.value_of(self.cards)).parts)

    def options(self) -> PictureOptions:
        scope = Scope(self.value_of(self.scope))
        return PictureOptions(
            scope=scope,
            node=self._tops.get(scope, 0),
            layout=Layout(self.value_of(self.tree_layout)),
            cards=CardStyle(self.value_of(self.cards)),
            figures=frozenset(part for part, tick in self.figures.items() if tick.isChecked()),
            title=self.title.text(),
            legend=self.legend.isChecked(),
            scores=self.scores.isChecked(),
            colours=Colours(self.value_of(self.colours)),
            dpi=self.dpi.value(),
            paper=Paper(self.value_of(self.paper)),
            tiled=self.tiled.isChecked() and self.tiled.isEnabled(),
        )

    def _show_what_applies(self) -> None:
        for field, kind in ((self.dpi, "png"), (self.paper, "pdf"), (self.tiled, "pdf")):
            self._form.setRowVisible(field, self.value_of(self.kind) == kind)
        self.tiled.setEnabled(self.value_of(self.paper) != Paper.AUTO)

    def _choice(self, name: str, texts: Mapping[Value, str], chosen: Value) -> Choice:
        box = Choice(name.replace("&", ""))
        box.offer({text: value for value, text in texts.items()})
        box.show_value(chosen)
        self._values[box] = list(texts)
        box.currentIndexChanged.connect(self.changed)
        self._form.addRow(name, box)
        return box

    def _tick(self, text: str, tip: str, checked: bool) -> QCheckBox:
        tick = QCheckBox(text)
        tick.setChecked(checked)
        tick.setToolTip(plain_tip(tip))
        tick.toggled.connect(self.changed)
        return tick

    def _add_ticks(self, name: str, ticks: list[QCheckBox]) -> None:
        grid = QGridLayout()
        grid.setContentsMargins(0, 5, 0, 0)
        for column in (0, 1):
            grid.setColumnStretch(column, 1)
        for index, tick in enumerate(ticks):
            grid.addWidget(tick, *divmod(index, 2))
        self._form.addRow(name, grid)

"""The choices of the picture dialog."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from engine.analysis.colourings import measure_key, scale_by
from engine.analysis.node_measures import added_measures
from engine.analysis.takeaway import proposed_title
from engine.export.formats import FORMATS, Group, formats_in
from engine.export.pictures import (
    DPI_RANGE,
    CardPart,
    CardStyle,
    Colours,
    Layout,
    PictureOptions,
    Scope,
    usual_cards,
)
from engine.export.sizes import SIDE_RANGE, SIZES, SLIDE, Size, measured
from engine.learning.model import Model
from engine.tree.scale import NodeScale
from gui.dialogs.picture.palette import PaletteRow
from gui.document.document import Document
from gui.widgets.controls import Choice, button, label, plain_tip

_FITTING, _OTHER_SIZE, _SUITED = "What fits", "other", "suited"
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
    """The controls for a picture's format and options. What the user has not touched follows the size."""

    changed = Signal()

    def __init__(self, document: Document, options: PictureOptions, kind: str, parent: QWidget) -> None:
        super().__init__(parent)
        assert document.model is not None
        self._on_screen = options
        self._titles = cache(partial(proposed_title, document.model))
        self._document = document
        self._tops = {Scope.UNFOLDED: document.focus, Scope.SUBTREE: document.selected or 0}
        self._touched: set[QWidget] = set()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(6)
        self.setFixedWidth(330)
        self._add_file(options, kind)
        self._add_view(document, options)
        self._add_colours(document.model, options)
        self._add_words(options)
        self._follow()
        self.tiled.toggled.connect(self._follow)

    @property
    def format_name(self) -> str:
        return str(self.kind.value)

    @property
    def chosen_colouring(self) -> Callable[[Model], NodeScale | None] | None:
        """None leaves it to the diagram."""
        key = self.colouring.value
        return None if key is None else partial(scale_by, key)

    @property
    def folded(self) -> frozenset[int]:
        return self._suited_folds if self.scope.value == _SUITED else self._document.folded

    @property
    def _scope(self) -> Scope:
        return Scope.UNFOLDED if self.scope.value == _SUITED else Scope(self.scope.value)

    @property
    def _suited_folds(self) -> frozenset[int]:
        """The diagram's own, unless the picture has another view."""
        layout, size = self.tree_layout.value, None if self._is_tiled else self._size
        return self._document.folds_for(layout if size else layout or Layout.DOWN, size)

    def options(self) -> PictureOptions:
        scope, colours = self._scope, self.colours.value
        figures = frozenset(part for part, tick in self.figures.items() if tick.isChecked())
        return PictureOptions(
            scope=scope,
            node=self._tops.get(scope, 0),
            layout=self.tree_layout.value,
            aligns_leaves=self.aligns_leaves.isChecked() and self.aligns_leaves.isEnabled(),
            cards=self.cards.value,
            figures=None if figures == self._style.parts else figures,
            title=self.title.text(),
            legend=self.legend.isChecked(),
            scores=self.scores.isChecked(),
            colours=colours,
            palette=() if colours is Colours.GREYS else self.own_colours.colours,
            dpi=self.dpi.value(),
            size=self._size,
            tiled=self._is_tiled,
        )

    def _add_file(self, options: PictureOptions, kind: str) -> None:
        self.kind = self._choice(
            "&Format", {FORMATS[name].title: name for name in formats_in(Group.PICTURE)}, kind
        )
        sizes = {size.words: size for size in SIZES.values()}
        sizes_offered = {"As large as the picture": None, **sizes, "Another size": _OTHER_SIZE}
        self.final_size = self._choice("Si&ze", sizes_offered, options.size)
        self.sides = [self._side("Width", 170), self._side("Height", 120)]
        self._sides_row = QHBoxLayout()
        for each, stretch in ((self.sides[0], 1), (label("×"), 0), (self.sides[1], 1)):
            self._sides_row.addWidget(each, stretch)
        self._form.addRow("", self._sides_row)
        self.tiled = self._tick("Tile over several pages", "Keeps the text large enough to read.", False)
        self._form.addRow("", self.tiled)
        self.dpi = QSpinBox(minimum=DPI_RANGE[0], maximum=DPI_RANGE[1], singleStep=48, suffix=" dpi")
        self.dpi.setValue(options.dpi)
        self.dpi.setAccessibleName("Resolution")
        self.dpi.setToolTip("At 96 dpi a card has its size on the screen. Print wants 300.")
        self.dpi.valueChanged.connect(self.changed)
        self._form.addRow("&Resolution", self.dpi)

    def _add_view(self, document: Document, options: PictureOptions) -> None:
        scopes = {
            "What is unfolded": Scope.UNFOLDED,
            "What suits the view": _SUITED,
            "The whole tree": Scope.WHOLE,
        }
        if document.selected:
            scopes[f"The subtree of node {document.selected}"] = Scope.SUBTREE
        self.scope = self._choice("S&how", scopes, options.scope)
        layouts = {_FITTING: None, **{each.words: each for each in Layout}}
        self.tree_layout = self._choice("&Layout", layouts, options.layout)
        self.aligns_leaves = self._tick("Align leaves", "On one baseline.", options.aligns_leaves)
        self._form.addRow("", self.aligns_leaves)
        has_rows = document.model is not None and document.model.has_rows
        possible = [each for each in CardStyle if has_rows or each is not CardStyle.DATA]
        styles = {_FITTING: None, **{each.capitalize(): each for each in possible}}
        self.cards = self._choice("Car&ds", styles, options.cards if options.cards in possible else None)
        self._further = (options.figures or frozenset()) - self._style.parts
        self.figures = {part: self._tick(*_CARD_PARTS[part], False) for part in CardPart}
        self._tick_usual_parts()
        self._add_ticks("Figures", list(self.figures.values()))
        self.cards.currentIndexChanged.connect(self._tick_usual_parts)

    def _add_colours(self, model: Model, options: PictureOptions) -> None:
        themes = {"Light": Colours.LIGHT, "Dark": Colours.DARK, "Greys, for printing": Colours.GREYS}
        self.colours = self._choice("C&olours", themes, options.colours)
        keys = {"As in the diagram": None, "Prediction": "prediction", "Impurity": "impurity"}
        if model.event is not None:
            keys["The event's rate"] = ""
        if model.holdout is not None:
            keys["Training against holdout"] = "gap"
        keys |= {f"Measure: {each.label}": measure_key(each) for each in added_measures(model)}
        self.colouring = self._choice("Colour &by", keys, None)
        self.own_colours = PaletteRow(self)
        self.own_colours.changed.connect(self.changed)
        self._form.addRow("Own colours", self.own_colours)

    def _add_words(self, options: PictureOptions) -> None:
        self.title = QLineEdit(placeholderText="None")
        self.title.setAccessibleName("Title")
        self.title.textChanged.connect(self.changed)
        self.title.textEdited.connect(lambda: self._touched.add(self.title))
        self.propose = button("Propose", self._propose, tip="A finding in what the picture shows.")
        self.propose.setAutoDefault(False)
        # For the dialog to place, as a title needs more width than the form has.
        self.title_row, name = QHBoxLayout(), QLabel("&Title")
        name.setBuddy(self.title)
        for each, stretch in ((name, 0), (self.title, 1), (self.propose, 0)):
            self.title_row.addWidget(each, stretch)
        self.legend = self._tick("Legend", "What the colours mean.", options.legend)
        self.scores = self._tick(
            "Scores", "The tree's scores, with the rows that each is from.", options.scores
        )
        self._add_ticks("Add", [self.legend, self.scores])

    @property
    def _style(self) -> CardStyle:
        return self.cards.value or usual_cards(self._size)

    @property
    def _size(self) -> Size | None:
        chosen = SLIDE if self.format_name == "pptx" else self.final_size.value
        return measured(*(side.value() for side in self.sides)) if chosen == _OTHER_SIZE else chosen

    @property
    def _is_tiled(self) -> bool:
        return self.tiled.isChecked() and self.format_name == "pdf" and self._size is not None

    @property
    def _proposed(self) -> str:
        return self._titles(self.folded if self._scope is Scope.UNFOLDED else ())

    def _propose(self) -> None:
        self._touched.add(self.title)
        self._show_title(self._proposed)

    def _show_title(self, title: str) -> None:
        self.title.setText(title)
        self.title.setCursorPosition(0)

    def _tick_usual_parts(self) -> None:
        for part, tick in self.figures.items():
            tick.setChecked(part in (self._style.parts | self._further) & self._style.possible_parts)

    def _follow(self) -> None:
        kind, size, on_screen = self.format_name, self._size, self._on_screen
        is_fitted = size is not None and not self._is_tiled
        for box, value in ((self.tree_layout, on_screen.layout), (self.cards, on_screen.cards)):
            if box not in self._touched:
                # A view that was chosen in the window was chosen.
                is_usual = value in (Layout.DOWN, CardStyle.DETAIL)
                box.show_value(None if (is_fitted and is_usual) or not box.offers(value) else value)
        if self.scope not in self._touched and on_screen.scope is Scope.UNFOLDED:
            self.scope.show_value(Scope.UNFOLDED if self._suited_folds == self._document.folded else _SUITED)
        if self.title not in self._touched:
            is_whole = not self._tops.get(self._scope)
            self._show_title(self._proposed if size == SLIDE and is_whole else "")
        layout = self.tree_layout.value
        self._form.setRowVisible(self.final_size, kind != "pptx")
        self._form.setRowVisible(self._sides_row, kind != "pptx" and self.final_size.value == _OTHER_SIZE)
        self._form.setRowVisible(self.tiled, kind == "pdf" and size is not None)
        self._form.setRowVisible(self.dpi, kind == "png")
        self.aligns_leaves.setEnabled(layout is None or layout.is_tidy)
        self.cards.setEnabled(layout is None or layout.has_cards)
        self.own_colours.setEnabled(self.colours.value is not Colours.GREYS)
        for part, tick in self.figures.items():
            tick.setEnabled(part in self._style.possible_parts)

    def _choice(self, name: str, values: Mapping[str, object], chosen: object) -> Choice:
        box = Choice(name.replace("&", ""))
        box.offer(values)
        box.show_value(chosen)
        box.currentIndexChanged.connect(self.changed)
        box.chosen.connect(lambda: self._touched.add(box))
        box.chosen.connect(self._follow)
        self._form.addRow(name, box)
        return box

    def _side(self, name: str, length: float) -> QDoubleSpinBox:
        low, high = SIDE_RANGE
        side = QDoubleSpinBox(minimum=low, maximum=high, decimals=1, singleStep=5, suffix=" mm")
        side.setValue(length)
        side.setAccessibleName(name)
        side.valueChanged.connect(self.changed)
        return side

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

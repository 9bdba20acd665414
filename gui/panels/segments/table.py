"""The table of segments, with the totals of the cut-off and of each action held below it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterStateGuard, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QVBoxLayout, QWidget

from engine.analysis.certainty import Certainty
from engine.analysis.colourings import lead_scale
from engine.analysis.segments import CutOff, Segments
from engine.analysis.totals import Totals
from engine.arrays import Ints
from engine.data.text import percent
from engine.tree.actions import Action
from engine.tree.scale import NodeScale
from gui.diagram.colours import mixed, scale_colours
from gui.panels.segments.columns import Column, segment_columns, shortened_rule
from gui.widgets import theme
from gui.widgets.controls import TableView
from gui.widgets.data_table import WrappingHeader
from gui.widgets.painting import paint_rounded, paint_text
from gui.widgets.text_table import Cell, Heading, Index, TextTable
from gui.widgets.wrapping import lines_of

RULE = 1
_BEST_FIRST = (-1, Qt.SortOrder.AscendingOrder)
_WIDEST_COLUMN, _CELL_MARGINS, _ROW_HEIGHT = 150, 13, 20
_FEWEST_LINES = 4
_TEXT_PIXELS = 12
# Columns give their room to the rule, in this order, for as long as it is narrower than their figure.
_GIVE_WAY = {
    "holdout rows": 480,
    "share": 480,
    "implied prediction": 400,
    "spread": 380,
    "picture": 340,
    "events": 300,
    "cumulative rows": 280,
    "cumulative events": 280,
    "interval": 260,
    "lift": 180,
}
_LEAST_RULE = 150


class SegmentRows(TextTable):
    """A row for each listed leaf. Only the cells in view are written out."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.segments: Segments | None = None
        self.certainty: Certainty | None = None
        self.columns: list[Column] = []
        self.cut_off: CutOff | None = None
        # The lowest and highest figure that the pictures of rates span, and that of all rows.
        self.scale_ends = (0.0, 1.0, 0.5)
        # For each row, its place among the segments.
        self.places: Ints = np.zeros(0, np.intp)
        self.is_best_first = True
        self.everything: Totals | None = None
        self._scale: NodeScale | None = None
        self._listed = self.places
        self._sorted_by = _BEST_FIRST
        self._tinted: int | None = None
        self._fitted: dict[tuple[int, int, int], tuple[str, ...]] = {}

    def show(self, segments: Segments, listed: Ints) -> None:
        """`listed` has the leaves that pass the filters."""
        self.segments, self.certainty = segments, Certainty(segments)
        self.columns = segment_columns(segments, self.certainty)
        self._listed = np.flatnonzero(np.isin(segments.leaves, listed))
        totals, model = segments.totals, segments.model
        self.everything = totals.combined(np.ones(len(totals)))
        # Where the cards lead with another figure, their colours would mislead.
        self._scale = lead_scale(model) if segments.event == model.event else None
        rate = totals.rate
        if np.isnan(rate).all():
            # The rows have no outcomes.
            self.columns = [each for each in self.columns if not np.isnan(each.values).all()]
        else:
            ends = [self.certainty.interval(int(at)) for at in (np.nanargmin(rate), np.nanargmax(rate))]
            low, high = np.nanmin([*ends[0], np.nanmin(rate)]), np.nanmax([*ends[1], np.nanmax(rate)])
            self.scale_ends = (float(low), float(high), float(self.everything.rate[0]))
        self._arrange()

    def forget(self) -> None:
        self.segments = self.certainty = self.cut_off = self._scale = self._tinted = None
        self.columns, self._listed = [], np.zeros(0, np.intp)
        self._arrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorted_by = column, order
        self._arrange()

    def _arrange(self) -> None:
        (column, order), self.places = self._sorted_by, self._listed
        if 0 <= column < len(self.columns):
            key = self.columns[column].values[self._listed]
            # Negating, unlike reversing, keeps ties best first and missing figures last.
            self.places = self._listed[
                (key if order is Qt.SortOrder.AscendingOrder else -key).argsort(kind="stable")
            ]
        self._fitted = {}
        self.is_best_first = bool((np.diff(self.places) > 0).all())
        self.show_cells([each.heading for each in self.columns], len(self.places), self._cell_at)

    @property
    def leaves(self) -> Ints:
        """Row by row."""
        return self.places if self.segments is None else self.segments.leaves[self.places]

    def action(self, row: int) -> Action | None:
        assert self.segments is not None
        return self.segments.model.tree.action(int(self.segments.leaves[self.places[row]]))

    def rule_lines(self, row: int, width: int, most: int) -> tuple[str, ...]:
        """Cutting within the text could join one condition's column to another's value."""
        assert self.segments is not None
        key = place, *_ = int(self.places[row]), width, most
        if key not in self._fitted:
            lines = partial(lines_of, room=width, pixels=_TEXT_PIXELS)
            self._fitted[key] = lines(
                shortened_rule(self.segments, place, lambda text: len(lines(text)) <= most)
            )
        return self._fitted[key]

    def colour(self, place: int) -> QColor:
        """That of the leaf's rate on the cards."""
        if self._scale is None or self.certainty is None:
            return QColor(theme.current().accent)
        return QColor(int(scale_colours(theme.current(), self._scale, self.certainty.rate[[place]])[0]))

    def tint(self, node: int | None) -> int | None:
        """Tints the leaves below a node. Returns the first row that holds one, or the node itself."""
        self._tinted = node
        if node is None:
            return None
        below = np.flatnonzero(self._is_tinted(self.places))
        return int(below[0]) if len(below) else None

    def _is_tinted(self, places: Ints) -> Ints:
        assert self.segments is not None
        shape = self.segments.model.tree.shape
        distance = shape.position[self.segments.leaves[places]] - shape.position[self._tinted]
        return np.asarray((distance >= 0) & (distance < shape.span[self._tinted]))

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        if role == Qt.ItemDataRole.InitialSortOrderRole and section > RULE:
            return Qt.SortOrder.DescendingOrder.value
        return super().headerData(section, orientation, role)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        """Cells are kept, so the tint, which follows the selection, is not in them."""
        if role == Qt.ItemDataRole.BackgroundRole:
            is_tinted = self._tinted and self._is_tinted(self.places[index.row()])
            return QColor(theme.current().accent_soft) if is_tinted else None
        return super().data(index, role)

    def _cell_at(self, row: int, at: int) -> Cell:
        column, place, colours = self.columns[at], int(self.places[row]), theme.current()
        tip, colour = column.tip(place), None
        if column.key in ("leaf", "interval"):
            colour = QColor(colours.muted)
        elif column.key == "rate":
            colour = mixed(self.colour(place).name(), colours.text, 0.45)
        elif column.key == "holdout" and tip:
            colour = QColor(colours.warning)
        return Cell(
            column.text(place),
            tip or (column.heading.tip if column.heading.is_number else ""),
            colour,
            strong=column.key == "rate",
        )


@dataclass(frozen=True, eq=False)
class _Total:
    title: str
    totals: Totals
    beside: Totals | None
    action: Action | None = None
    tip: str = ""


class TotalRows(TextTable):
    """What lies above the cut-off, and then each action."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: list[Column] = []
        self._totals: list[_Total] = []

    def show(self, segments: Segments, columns: list[Column], cut_off: CutOff) -> None:
        self.columns, self._totals = columns, [_above(segments, cut_off), *_actions(segments)]
        self.show_cells([column.heading for column in columns], len(self._totals), self._cell_at)

    def show_cut_off(self, segments: Segments, cut_off: CutOff) -> None:
        self._totals[0] = _above(segments, cut_off)
        self.renew_row(0)

    def forget(self) -> None:
        self.columns, self._totals = [], []
        self.show_cells([Heading("")], 0, self._cell_at)

    def action(self, row: int) -> Action | None:
        return self._totals[row].action

    def _cell_at(self, row: int, at: int) -> Cell:
        total, column = self._totals[row], self.columns[at]
        background = QColor(theme.current().canvas)
        if at == RULE:
            return Cell(total.title, total.tip, background=background, strong=True)
        text = (
            total.action.name
            if column.key == "action" and total.action
            else column.total(total.totals, total.beside)
        )
        return Cell(text, total.tip, background=background, strong=column.key == "rate")


def _above(segments: Segments, cut_off: CutOff) -> _Total:
    title, tip = (
        f"Top {percent(cut_off.share, 0)} of {segments.whole_words}",
        "All that lies above the cut-off.",
    )
    if cut_off.part:
        leaf = segments.leaves[cut_off.whole]
        title = f"Top {percent(cut_off.share, 0)}, dividing #{leaf}"
        tip = (
            f"The cut-off takes {percent(cut_off.part, 0)} of leaf {leaf}, which counts here in proportion. "
            f"The list draws those rows at random, with the seed {segments.model.settings.seed}."
        )
    beside = None if segments.beside is None else segments.beside.combined(cut_off.parts)
    totals = segments.totals.combined(cut_off.parts)
    # Half a row is in the saved list, whatever the rounding of the sum.
    return _Total(title, replace(totals, rows=np.floor(totals.rows.round(6) + 0.5)), beside, tip=tip)


def _actions(segments: Segments) -> list[_Total]:
    found, actions = segments.by_action, segments.model.tree.actions
    beside = None if segments.beside is None else segments.pooled_by_action(segments.beside)
    return [
        _Total(
            f"{name}: {percent(found.totals.share[at], 0)} of {segments.whole_words}",
            found.totals.taken(np.array([at])),
            None if beside is None else beside.taken(np.array([at])),
            None if action is None else actions[action],
        )
        for at, (action, name) in enumerate(zip(found.actions, found.names, strict=True))
    ]


class _Marks(QStyledItemDelegate):
    """Paints actions as pills, rates as dots on their intervals, and the cut-off."""

    def __init__(
        self, parent: QObject, rows: SegmentRows | TotalRows, rule_lines: Callable[[int], Sequence[str]]
    ) -> None:
        super().__init__(parent)
        self._rows, self._rule_lines = rows, rule_lines

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.font = theme.font(_TEXT_PIXELS, strong=option.font.bold())
        if self._rows.columns[index.column()].key == "action":
            option.text = ""
        if index.column() == RULE and isinstance(self._rows, SegmentRows) and self._rows.segments:
            option.text = "\u2028".join(self._rule_lines(index.row()))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        rows, key, box = self._rows, self._rows.columns[index.column()].key, QRectF(option.rect)
        with QPainterStateGuard(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if key == "action" and (action := rows.action(index.row())):
                _paint_pill(painter, box, action)
            if isinstance(rows, SegmentRows):
                painter.fillRect(box.adjusted(0, box.height() - 1, 0, 0), QColor(theme.current().canvas))
                if key == "picture":
                    _paint_rate(painter, box, rows, int(rows.places[index.row()]))
                _paint_cut_off(painter, box, rows, index)


def _paint_pill(painter: QPainter, box: QRectF, action: Action) -> None:
    colours = theme.current()
    painter.setFont(theme.font(11, strong=True))
    width = min(painter.fontMetrics().horizontalAdvance(action.name) + 16, box.width() - 6)
    pill = QRectF(box.left() + 4, box.center().y() - 8, width, 16)
    paint_rounded(painter, pill, mixed(colours.panel, action.colour, 0.2), 8)
    ink = mixed(action.colour, colours.text, 0.35).name()
    paint_text(painter, pill.adjusted(5, 0, -5, 0), action.name, ink, Qt.AlignmentFlag.AlignHCenter)


def _paint_rate(painter: QPainter, box: QRectF, rows: SegmentRows, place: int) -> None:
    assert rows.segments is not None and rows.certainty is not None
    colours, (low, high, overall), rate = theme.current(), rows.scale_ends, float(rows.certainty.rate[place])

    def point(value: float) -> QPointF:
        share = min(max((value - low) / (high - low), 0.0), 1.0) if high > low else 0.5
        return QPointF(box.left() + 8 + share * (box.width() - 16), box.center().y())

    painter.setPen(QPen(QColor(colours.border), 1))
    painter.drawLine(QPointF(point(overall).x(), box.top()), QPointF(point(overall).x(), box.bottom()))
    if np.isnan(rate):
        return
    ink, (start, end) = rows.colour(place), rows.certainty.interval(place)
    if not np.isnan(start):
        painter.setPen(QPen(mixed(colours.panel, ink.name(), 0.5), 4, c=Qt.PenCapStyle.RoundCap))
        painter.drawLine(point(start), point(end))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ink)
    painter.drawEllipse(point(rate), 3.5, 3.5)
    beside = rows.segments.beside
    if beside is not None and beside.weight[place] > 0:
        painter.setPen(QPen(QColor(colours.muted), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(point(beside.outcome[place] / beside.weight[place]), 2.5, 2.5)


def _paint_cut_off(painter: QPainter, box: QRectF, rows: SegmentRows, index: Index) -> None:
    """A bar beside each leaf above it and, while the best come first, a line below the last."""
    cut_off, row = rows.cut_off, index.row()
    if cut_off is None or not (part := cut_off.parts[rows.places[row]]):
        return
    accent = QColor(theme.current().accent)
    if index.column() == 0:
        painter.fillRect(QRectF(box.left(), box.top(), 2.5, box.height() * part), accent)
    if rows.is_best_first and row + 1 < len(rows.places) and rows.places[row + 1] >= cut_off.reached:
        painter.fillRect(QRectF(box.left(), box.bottom() - 2, box.width(), 2 if part == 1 else 1), accent)


class SegmentTable(QWidget):
    """Two views whose columns keep in step."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows, self.totals = SegmentRows(self), TotalRows(self)
        self._shows_all = self.is_beside_swap = False
        self.view, self.foot = TableView("Segments", header=WrappingHeader()), TableView("Totals")
        for view, rows in ((self.view, self.rows), (self.foot, self.totals)):
            view.setModel(rows)
            view.setFont(theme.font(_TEXT_PIXELS))
            view.setItemDelegate(_Marks(view, rows, self._rule_lines))
            view.horizontalHeader().setMinimumSectionSize(20)
            view.verticalHeader().setMinimumSectionSize(_ROW_HEIGHT)
            view.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.view.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        header = self.view.horizontalHeader()
        header.setSortIndicator(*_BEST_FIRST)
        header.setSortIndicatorClearable(True)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.view.setSortingEnabled(True)
        self.view.setMinimumSize(240, 60)
        self.view.setVerticalScrollMode(TableView.ScrollMode.ScrollPerItem)
        self.foot.horizontalHeader().hide()
        self.foot.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.foot.setSelectionMode(TableView.SelectionMode.NoSelection)
        self.foot.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.horizontalScrollBar().valueChanged.connect(self.foot.horizontalScrollBar().setValue)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.foot)
        self.view.height_of = self._row_height

    def show_segments(self, segments: Segments, listed: Ints, cut_off: CutOff) -> None:
        self.rows.cut_off = cut_off
        self.rows.show(segments, listed)
        self.totals.show(segments, self.rows.columns, cut_off)
        self._fit()

    def show_cut_off(self, cut_off: CutOff) -> None:
        assert self.rows.segments is not None
        self.rows.cut_off = cut_off
        self.totals.show_cut_off(self.rows.segments, cut_off)
        self.view.viewport().update()

    def show_all_columns(self, shows_all: bool) -> None:
        self._shows_all = shows_all
        self._fit()

    def forget(self) -> None:
        self.rows.forget()
        self.totals.forget()

    def selected_leaves(self) -> list[int]:
        """From the ranges, since Qt would ask about every cell of every row."""
        leaves, ranges = self.rows.leaves, self.view.selectionModel().selection()
        runs = [
            leaves[ranges.at(at).top() : ranges.at(at).bottom() + 1].tolist() for at in range(ranges.count())
        ]
        return [leaf for run in runs for leaf in run]

    def select(self, nodes: Sequence[int]) -> None:
        """Selects those that are listed. If the last has leaves below it, they are tinted."""
        node, rows, chosen = nodes[-1] if nodes else None, self.rows, QItemSelection()
        first, found = rows.tint(node), np.flatnonzero(np.isin(rows.leaves, nodes)).tolist()
        for _, steps in groupby(enumerate(found), lambda step: step[1] - step[0]):
            run = [row for _, row in steps]
            chosen.select(rows.index(run[0], 0), rows.index(run[-1], rows.columnCount() - 1))
        flags, selection = QItemSelectionModel.SelectionFlag, self.view.selectionModel()
        selection.select(chosen, flags.ClearAndSelect)
        if node and first is not None:
            index, hints = rows.index(first, RULE), TableView.ScrollHint
            if first in found:
                selection.setCurrentIndex(index, flags.NoUpdate)
            self.view.scrollTo(index, hints.EnsureVisible if first in found else hints.PositionAtTop)
        self.view.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """From the headings and the largest values, as measuring cells would cost more than a frame."""
        columns, metrics = self.rows.columns, self.view.fontMetrics()
        if not columns or (everything := self.rows.everything) is None:
            return
        shown = min(self.totals.rowCount(), max(1, self.height() // 2 // _ROW_HEIGHT))
        self.foot.setFixedHeight(shown * _ROW_HEIGHT)
        widths = {}
        for column in columns:
            # A 1 is narrower than other digits.
            texts = column.heading.text, column.widest.replace("1", "0") + " ", column.total(everything, None)
            widths[column.key] = min(
                max(map(metrics.horizontalAdvance, texts)) + _CELL_MARGINS, _WIDEST_COLUMN
            )
        widths["rule"] = 0
        room = self.width() - self.view.verticalScrollBar().sizeHint().width() - 2
        for key, wanted in _GIVE_WAY.items():
            if room - sum(widths.values()) < wanted and not self._shows_all:
                widths.pop(key, None)
        # Beside the swap set, which has these figures too, they go before a number would be cut in two.
        for key in [key for key in widths if key == "holdout" or key.startswith("=")][::-1]:
            if room - sum(widths.values()) < _LEAST_RULE and self.is_beside_swap and not self._shows_all:
                del widths[key]
        widths["rule"] = max(room - sum(widths.values()), _LEAST_RULE)
        for view in (self.view, self.foot):
            view.set_widths([widths.get(column.key) for column in columns])

    def _rule_lines(self, row: int) -> tuple[str, ...]:
        """A rule is whole, unless it would take more than half of the table."""
        most = max(self.view.viewport().height() // 2 // self.view.fontMetrics().lineSpacing(), _FEWEST_LINES)
        return self.rows.rule_lines(row, self.view.columnWidth(RULE) - _CELL_MARGINS, most)

    def _row_height(self, row: int) -> int:
        return _ROW_HEIGHT + (len(self._rule_lines(row)) - 1) * self.view.fontMetrics().lineSpacing()

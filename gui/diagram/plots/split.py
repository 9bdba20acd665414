"""A column's values in one node, with the rate, the mean or the classes in each bar, and the cuts."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from engine.data.table import Kind
from engine.data.text import shown_value
from engine.tree.cuts import written
from engine.tree.distribution import Distribution, Line
from engine.tree.scale import NodeScale
from engine.tree.split import Split
from gui.diagram.colours import mixed, scale_colour, scale_colours
from gui.diagram.plots.axes import TICK, MeanAxis, paint_stack, paint_value_axis, share_between
from gui.diagram.text import CENTRE, RIGHT, Face, face, printable
from gui.widgets.painting import paint_rounded
from gui.widgets.theme import Theme

LINE = 19
_LEADING, _CARD_LEADING = 14.0, 10.7
_MOST_LINES, _MOST_LINES_ON_A_CARD = 9, 5
_FOOT, _BLANK_ROOM = 16, 32


@dataclass(frozen=True, eq=False)
class SplitPlot:
    """It fills `rect`. On a card it is smaller, and names no category that the split does not."""

    shown: Distribution
    split: Split | None
    # What the diagram's cards lead with.
    scale: NodeScale | None
    theme: Theme
    rect: QRectF
    is_on_card: bool = False
    # Each branch's rate or mean, drawn as a step from cut to cut.
    steps: tuple[float, ...] = ()
    # The bars of a numeric target that `shown` counts by. Then the rows are drawn as a density.
    target: Distribution | None = None

    @property
    def is_listed(self) -> bool:
        return self.shown.spec.kind is Kind.CATEGORY

    @cached_property
    def lines(self) -> list[Line]:
        """A card pools more of its values where long ones take several lines of text."""
        if not self.is_on_card:
            return self.shown.lines(self.split, _MOST_LINES)
        fewest = min(self.split.branches if self.split else 2, _MOST_LINES_ON_A_CARD)
        for most in range(_MOST_LINES_ON_A_CARD, fewest - 1, -1):
            lines = self.shown.lines(self.split, most, only_named=True)
            if sum(map(len, self._wrapped(lines))) <= self._most_text_lines:
                break
        return lines

    @property
    def _letters(self) -> Face:
        return face(TICK if self.is_on_card else 12)

    @property
    def _list_room(self) -> float:
        return self.rect.height() - (2 if self.shown.means is None else _FOOT)

    @property
    def _most_text_lines(self) -> int:
        return int(self._list_room / _CARD_LEADING)

    def _names_width(self, lines: list[Line]) -> float:
        wanted = max((self._letters.width(line.words) for line in lines), default=0) + 10
        return min(
            max(wanted, self.rect.width() * 0.3), self.rect.width() * (0.64 if self.is_on_card else 0.45)
        )

    def _wrapped(self, lines: list[Line]) -> list[list[str]]:
        room = self._names_width(lines) - 5
        return [self._letters.wrapped(printable(line.words), room) or [""] for line in lines]

    @cached_property
    def names(self) -> list[list[str]]:
        """Each line's words, wrapped. Only what a whole card cannot hold is left to be shortened."""
        names = self._wrapped(self.lines)
        while self.is_on_card and sum(map(len, names)) > max(self._most_text_lines, len(names)):
            longest = max(names, key=len)
            longest[-2:] = [" ".join(longest[-2:])]
        return names

    @cached_property
    def line_rects(self) -> list[QRectF]:
        rect, counts = self.rect, [len(name) for name in self.names]
        leading, padding, top = _LEADING, LINE - _LEADING, rect.top() + 2
        if self.is_on_card and counts:
            leading, spare = _CARD_LEADING, self._list_room - sum(counts) * _CARD_LEADING
            padding = min(spare / len(counts), 24 - leading)
            top += (spare - padding * len(counts)) / 2 - 1
        edges = accumulate((count * leading + padding for count in counts), initial=top)
        return [QRectF(rect.left(), start, rect.width(), end - start) for start, end in pairwise(edges)]

    @cached_property
    def axis(self) -> MeanAxis | None:
        shown = self.shown
        if shown.means is None:
            return None
        if self.is_listed:
            return MeanAxis.of(np.array([line.mean for line in self.lines]), self.scale)
        if self.target is not None:
            return MeanAxis.of(np.append(self.target.edges[[0, -1]], self.steps), self.scale)
        return MeanAxis.of(np.append(shown.means[shown.is_solid], self.steps), self.scale)

    @cached_property
    def area(self) -> QRectF:
        """What the bars of the values fill."""
        left = 1.0 if self.axis is None else max(map(face(TICK).width, self.axis.tick_texts)) + 6
        blanks = _BLANK_ROOM if self.shown.rows[-1].any() else 0
        area = self.rect.adjusted(left, self._pill + 4, -1 - blanks, -_FOOT)
        area.setWidth(max(area.width(), 1))
        return area

    @property
    def _pill(self) -> float:
        """The height of a cut's handle."""
        return 14 if self.is_on_card else 19

    def x_of(self, value: float) -> float:
        """Where a cut at this value is drawn."""
        edges = self.shown.edges
        value = math.floor(value) if self.shown.spec.kind is Kind.ORDERED else value
        return self.area.left() + self.area.width() * share_between(value, edges[0], edges[-1])

    def value_at(self, x: float) -> float:
        share = min(max((x - self.area.left()) / self.area.width(), 0.0), 1.0)
        return float(self.shown.edges[0] * (1 - share) + self.shown.edges[-1] * share)

    def paint(self, painter: QPainter) -> None:
        """With the split's own cuts."""
        self.paint_rows(painter)
        cuts = self.split.cuts if self.split and not self.is_listed else ()
        places = [(self.x_of(cut), face(TICK, True).width(self._cut_text(cut))) for cut in cuts]
        # Crowded cuts go without, as the branches name them.
        has_room = all(after[0] - before[0] > before[1] + after[1] + 12 for before, after in pairwise(places))
        for cut in cuts:
            self.paint_cut(painter, cut, QColor(self.theme.text), "{}" if has_room else "")

    def _cut_text(self, cut: float) -> str:
        return shown_value(self.shown.spec, written(self.shown.spec, cut).value)

    def paint_rows(self, painter: QPainter) -> None:
        if self.is_listed:
            self._paint_list(painter)
            return
        area, theme, axis = self.area, self.theme, self.axis
        boxes = self._boxes()
        if axis is not None and self.target is not None:
            self._paint_density(painter, boxes, axis, self.target)
        else:
            self._paint_bars(painter, boxes)
        base = QRectF(area.left(), area.bottom(), self.rect.right() - area.left(), 1)
        painter.fillRect(base, QColor(theme.border))
        paint_value_axis(painter, self.shown, area, theme)
        if self.shown.rows[-1].any():
            x, y = self.rect.right(), area.bottom() + 9
            face(TICK).draw(painter, "blank", x, y, math.inf, QColor(theme.muted), RIGHT)
        if axis is not None:
            self._paint_mean_axis(painter, axis)
            self._paint_steps(painter, axis)
            if self.target is None:
                self._paint_means(painter, axis, boxes)

    def paint_cut(self, painter: QPainter, cut: float, ink: QColor, form: str = "{}") -> None:
        """`form` holds the value on the handle. Without it there is only the line."""
        x, rect = self.x_of(cut), self.rect
        painter.setPen(QPen(ink, 1.5))
        painter.drawLine(QLineF(x, rect.top() + self._pill - 1, x, self.area.bottom() + 2))
        if not form:
            return
        letters, text = face(TICK if self.is_on_card else 11, True), form.format(self._cut_text(cut))
        width = min(letters.width(text) + self._pill - 2, rect.width())
        pill = QRectF(
            min(max(x - width / 2, rect.left()), rect.right() - width), rect.top(), width, self._pill
        )
        paint_rounded(painter, pill, ink, self._pill / 2)
        letters.draw(
            painter, text, pill.center().x(), pill.center().y(), width, QColor(self.theme.card), CENTRE
        )

    def _boxes(self) -> dict[int, QRectF]:
        """Of the bars that have rows, each as tall as its rows."""
        area, totals, boxes = self.area, self.shown.rows.sum(axis=1), {}
        wide = area.width() / (len(totals) - 1)
        for bar in np.flatnonzero(totals).tolist():
            tall = max(area.height() * totals[bar] / totals.max(), 1.5)
            left, width = area.left() + bar * wide + 0.5, max(wide - 1, 0.6)
            if bar == len(totals) - 1:
                left, width = self.rect.right() - 19, 12
            boxes[bar] = QRectF(left, area.bottom() - tall, width, tall)
        return boxes

    def _paint_bars(self, painter: QPainter, boxes: dict[int, QRectF]) -> None:
        for bar, box in boxes.items():
            if self.axis is None:
                paint_stack(painter, box, self.shown.rows[bar], self.theme, upright=True)
            else:
                painter.fillRect(box, mixed(self.theme.card, self.theme.faint, 0.4))

    def _paint_density(
        self, painter: QPainter, boxes: dict[int, QRectF], axis: MeanAxis, target: Distribution
    ) -> None:
        """A cell is darker for more rows. By the root, so that a few rows still show."""
        rows, heights = self.shown.rows, [self._y_of(axis.share(edge)) for edge in target.edges.tolist()]
        depths = (0.1 + 0.75 * np.sqrt(rows / max(rows.max(), 1))).round(2)
        for bar, level in np.argwhere(rows).tolist():
            box, top, bottom = boxes[bar], heights[level + 1], heights[level]
            shade = mixed(self.theme.card, self.theme.muted, float(depths[bar, level]))
            painter.fillRect(QRectF(box.left(), top, box.width(), bottom - top), shade)

    def _y_of(self, share: float) -> float:
        return self.area.bottom() - min(max(share, 0.0), 1.0) * (self.area.height() - 2)

    def _paint_mean_axis(self, painter: QPainter, axis: MeanAxis) -> None:
        left, muted = self.area.left(), QColor(self.theme.muted)
        for tick, text in zip(axis.ticks, axis.tick_texts, strict=True):
            y = self._y_of(axis.share(tick))
            face(TICK).draw(painter, text, left - 5, y, math.inf, muted, RIGHT)
            painter.fillRect(QRectF(left - 3, y - 0.5, 3, 1), QColor(self.theme.faint))
        if not self.steps:
            y = self._y_of(axis.overall)
            painter.setPen(QPen(muted, 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(left, y, self.rect.right(), y))

    def _paint_steps(self, painter: QPainter, axis: MeanAxis) -> None:
        # Over a density they are the only means; beside dots they keep back.
        thick = 1.2 if self.target is None else 3.0
        ends = [self.area.left(), *map(self.x_of, self.split.cuts if self.split else ()), self.area.right()]
        stretches = [*pairwise(ends), (self.rect.right() - 22, self.rect.right() - 4)]
        for (left, right), value in zip(stretches, self.steps, strict=False):
            if not math.isnan(value):
                y = self._y_of(axis.share(value))
                colour = (
                    QColor("black") if self.theme.is_grey else scale_colour(self.theme, axis.scale, value)
                )
                painter.fillRect(QRectF(left, y - thick / 2, right - left, thick), colour)

    def _paint_means(self, painter: QPainter, axis: MeanAxis, boxes: dict[int, QRectF]) -> None:
        """Bars of few rows have a ring and no line, or an arrowhead if they lie off the axis."""
        assert self.shown.means is not None
        theme, is_solid, means = self.theme, self.shown.is_solid, self.shown.means.tolist()
        points = {
            bar: QPointF(box.center().x(), self._y_of(axis.share(means[bar])))
            for bar, box in boxes.items()
            if not math.isnan(means[bar])
        }
        painter.setPen(QPen(QColor(theme.muted), 1))
        painter.drawPolyline(
            [point for bar, point in points.items() if is_solid[bar] and bar < len(means) - 1]
        )
        colours = scale_colours(theme, axis.scale, self.shown.means[list(points)]).tolist()
        for (bar, point), colour in zip(points.items(), map(QColor, colours), strict=True):
            share = axis.share(means[bar])
            painter.setPen(QPen(QColor(theme.card) if is_solid[bar] else colour, 1))
            painter.setBrush(colour if is_solid[bar] else QColor(theme.card))
            if -1e-9 <= share <= 1 + 1e-9:
                radius = (3.6 if is_solid[bar] else 2.0) * (0.8 if self.is_on_card else 1)
                painter.drawEllipse(point, radius, radius)
            else:
                back = 3 if share > 1 else -3
                painter.drawPolyline([point + QPointF(-2.5, back), point, point + QPointF(2.5, back)])

    def _paint_list(self, painter: QPainter) -> None:
        """A card has no room for the counts, so a grey bar behind each name stands for its rows."""
        rect, theme, axis, lines = self.rect, self.theme, self.axis, self.lines
        if not lines:
            return
        pixels, totals = TICK if self.is_on_card else 12, [int(line.rows.sum()) for line in lines]
        letters, muted = self._letters, QColor(theme.muted)
        start, leading = self._names_width(lines), _CARD_LEADING if self.is_on_card else _LEADING
        figure = 0 if self.is_on_card and axis is not None else letters.width(f"{max(totals):,}") + 12
        for place, (line, total, row) in enumerate(zip(lines, totals, self.line_rects, strict=True)):
            y, room = row.center().y(), row.adjusted(start, 0, -figure, 0)
            if place and line.branch != lines[place - 1].branch:
                ink = QColor(theme.text if self.is_on_card else theme.faint)
                painter.fillRect(QRectF(row.left(), row.top() - 0.5, row.width(), 1), ink)
            if axis is None:
                bar = QRectF(room.left(), y - 5, max(room.width() * total / max(totals), 1.5), 10)
                paint_stack(painter, bar, line.rows, theme, upright=False)
            else:
                axis.paint_line(painter, room, line.mean, theme, pixels)
            if figure:
                letters.draw(painter, f"{total:,}", row.right(), y, math.inf, muted, RIGHT)
            else:
                bar = QRectF(
                    row.left(), row.top() + 2, max((start - 4) * total / max(totals), 1.5), row.height() - 4
                )
                painter.fillRect(bar, mixed(theme.card, theme.faint, 0.4))
            left = row.left() + (2 if self.is_on_card else 0)
            for at, words in enumerate(name := self.names[place]):
                down = (at - (len(name) - 1) / 2) * leading
                letters.draw(painter, words, left, y + down, start - 5, QColor(theme.text))
        if axis is not None:
            foot = QRectF(rect.left() + start, row.bottom(), rect.width() - start - figure, _FOOT)
            axis.paint_ends(painter, foot, theme, pixels)
            if figure:
                face(TICK).draw(painter, "rows", rect.right(), foot.center().y(), math.inf, muted, RIGHT)

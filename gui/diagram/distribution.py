"""The split's plot as a widget, and the dragging of its cuts."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from engine.analysis.explanation import class_words, rate_text
from engine.data.text import counted, rounded_number
from engine.tree.distribution import Distribution
from engine.tree.scale import NodeScale
from engine.tree.split import Split
from gui.diagram.plots.split import LINE, SplitPlot
from gui.widgets import theme
from gui.widgets.controls import plain_tip

_HEIGHT = 148


class CutDrag(QObject):
    """A split's cuts while one of them is moved. It snaps to short values, and passes no other cut."""

    moved = Signal()
    released = Signal()
    abandoned = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.distribution: Distribution | None = None
        self.split: Split | None = None
        self.cuts: list[float] = []
        # A position in `cuts`.
        self.active = 0
        self.is_moving = False

    def reset(self, distribution: Distribution | None, split: Split | None) -> None:
        self.distribution, self.split = distribution, split
        self.cuts = list(split.cuts) if split and distribution else []
        self.active = min(self.active, max(len(self.cuts) - 1, 0))
        self.is_moving = False

    def grab(self, plot: SplitPlot, x: float) -> None:
        """The cut that is nearest."""
        self.active = min(range(len(self.cuts)), key=lambda index: abs(plot.x_of(self.cuts[index]) - x))
        self.is_moving = True

    def step(self, steps: int) -> None:
        assert self.distribution is not None
        self.is_moving = True
        self.move_to(self.cuts[self.active] + steps * self.distribution.step(self._precision()))

    def move_to(self, value: float) -> None:
        assert self.distribution is not None
        value = self.distribution.snapped(value, self._precision())
        bounds = [-math.inf, *self.cuts, math.inf]
        if bounds[self.active] < value < bounds[self.active + 2] and value != self.cuts[self.active]:
            self.cuts[self.active] = value
            self.moved.emit()

    def finish(self, keep: bool) -> None:
        if not self.is_moving or self.split is None:
            return
        self.is_moving = False
        if keep and tuple(self.cuts) != self.split.cuts:
            self.released.emit()
        else:
            self.cuts = list(self.split.cuts)
            self.abandoned.emit()

    def _precision(self) -> float:
        assert self.distribution is not None
        return float(self.distribution.edges[-1] / 100 - self.distribution.edges[0] / 100)


class DistributionView(QWidget):
    """If `is_draggable`, a cut follows the pointer or the arrow keys. Enter takes it, and Escape gives up."""

    def __init__(self, parent: QWidget | None = None, is_draggable: bool = True) -> None:
        super().__init__(parent)
        self.setAccessibleName("Distribution of the column")
        self.is_draggable = is_draggable
        # What the diagram's cards lead with.
        self.scale: NodeScale | None = None
        self.drag = CutDrag(self)
        for signal in (self.drag.moved, self.drag.released, self.drag.abandoned):
            signal.connect(self.update)
        self.setFixedHeight(_HEIGHT)

    @property
    def distribution(self) -> Distribution | None:
        return self.drag.distribution

    @property
    def cuts(self) -> list[float]:
        return self.drag.cuts

    @property
    def _plot(self) -> SplitPlot:
        assert self.distribution is not None
        return SplitPlot(self.distribution, self.drag.split, self.scale, theme.current(), QRectF(self.rect()))

    def show_distribution(self, distribution: Distribution | None, split: Split | None) -> None:
        self.drag.reset(distribution, split)
        movable = self.is_draggable and bool(self.cuts)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if movable else Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor if movable else Qt.CursorShape.ArrowCursor)
        self._fit()
        self.update()

    def _fit(self) -> None:
        if self.distribution is not None:
            plot, foot = self._plot, 4 if self.distribution.means is None else LINE + 4
            listed = sum(rect.height() for rect in plot.line_rects) if plot.is_listed else None
            self.setFixedHeight(_HEIGHT if listed is None else round(listed) + foot)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def x_of(self, value: float) -> float:
        return self._plot.x_of(value)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.distribution is None:
            return
        plot, drag, colours = self._plot, self.drag, theme.current()
        form = "‹  {}  ›" if self.is_draggable and len(self.cuts) == 1 else "{}"
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            plot.paint_rows(painter)
            for index in sorted(range(len(self.cuts)), key=lambda index: index == drag.active):
                is_active = index == drag.active
                ink = QColor(
                    colours.accent if is_active and (self.hasFocus() or drag.is_moving) else colours.text
                )
                plot.paint_cut(
                    painter, self.cuts[index], ink, form if is_active or len(self.cuts) <= 3 else ""
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.is_draggable and self.cuts and event.button() == Qt.MouseButton.LeftButton:
            self.drag.grab(self._plot, event.position().x())
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.drag.is_moving:
            self.drag.move_to(self._plot.value_at(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.drag.finish(keep=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, drag = Qt.Key(event.key()), self.drag
        if not self.cuts:
            event.ignore()
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            steps = 10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            drag.step(steps if key == Qt.Key.Key_Right else -steps)
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and not drag.is_moving:
            drag.active = (drag.active + (1 if key == Qt.Key.Key_Down else -1)) % len(self.cuts)
            self.update()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape) and drag.is_moving:
            drag.finish(keep=key != Qt.Key.Key_Escape)
        else:
            event.ignore()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.drag.finish(keep=False)
        super().focusOutEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self.words_at(event.x(), event.y())), self)
            return True
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and self.drag.is_moving
        ):
            event.accept()
        return super().event(event)

    def words_at(self, x: float, y: float) -> str:
        shown = self.distribution
        if shown is None:
            return ""
        plot = self._plot
        if not plot.is_listed:
            area, bars = plot.area, len(shown.rows) - 1
            line = shown.line([min(max(int((x - area.left()) / area.width() * bars), 0), bars)])
        elif (place := sum(rect.bottom() <= y for rect in plot.line_rects)) < len(plot.lines):
            line = plot.lines[place]
        else:
            return ""
        counts = line.rows
        words = [line.words, counted(int(counts.sum()), "training row")]
        if not math.isnan(line.mean):
            words.append(
                f"mean {rounded_number(line.mean)}"
                if shown.event is None
                else f"{rate_text(line.mean)} {class_words(shown.classes[shown.event])}"
            )
        if shown.classes:
            largest = np.argsort(-counts, kind="stable")[:8]
            words += [f"{shown.classes[place]}: {counts[place]:,}" for place in largest if counts[place]]
        return "\n".join(words)

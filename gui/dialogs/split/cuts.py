"""Cuts on a number, a date or an ordered column: dragged over the histogram and the gain, or typed."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import (
    QApplication,
    QCompleter,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from engine.data.text import value_text
from engine.editing.study import Study
from engine.editing.typed import typed_value
from engine.errors import InputError
from engine.tree.split import Split
from gui.diagram.distribution import DistributionView
from gui.widgets import theme
from gui.widgets.controls import button, label, plain_tip
from gui.widgets.painting import Backdrop
from gui.widgets.pictured import Pictured

_FIELDS_A_LINE = 3


class GainCurve(Pictured):
    """Lies under the histogram, on its axis. Dragging here moves the cut too."""

    def __init__(self, view: DistributionView) -> None:
        super().__init__("Gain at every cut")
        self._view = view
        self._study: Study | None = None
        self._backdrop = Backdrop(self, self._paint_curve)
        self.setFixedHeight(66)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setToolTip(plain_tip("What a single cut would gain at each value. The dot is the best."))

    def start(self, study: Study) -> None:
        self._study = study
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._study is None:
            return
        with QPainter(self) as painter:
            self._backdrop.draw(painter, self._study)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.current().text), 1.5))
            for x in map(self._view.x_of, self._view.cuts):
                painter.drawLine(QPointF(x, 0), QPointF(x, self.height()))

    def _paint_curve(self, painter: QPainter) -> None:
        colours, study = theme.current(), self._study
        assert study is not None
        painter.fillRect(self.rect(), QColor(colours.panel))
        values, gains = study.gain_curve(self.width())
        base, scale = self.height() - 1.0, (self.height() - 19) / (study.best_gain or 1.0)
        ends = [self._view.x_of(value) for value in values.tolist()]
        heights = (base - gains * scale).tolist()
        if study.trial.sweep.spec.kind.has_labels:
            # An ordered column can be cut only between its labels.
            points = [QPointF(x, y) for x, y in zip(ends, heights, strict=False)]
        else:
            points = [QPointF(ends[at + end], y) for at, y in enumerate(heights) for end in (0, 1)]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(QRectF(0, base, self.width(), 1), QColor(colours.border))
        is_peak_left = True
        if points:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent_soft))
            painter.drawPolygon(
                QPolygonF([QPointF(points[0].x(), base), *points, QPointF(points[-1].x(), base)])
            )
            painter.setPen(QPen(QColor(colours.accent), 1.4))
            painter.drawPolyline(QPolygonF(points))
            painter.setBrush(QColor(colours.accent))
            peak = QPointF(self._view.x_of(study.best_cut()), base - (study.best_gain or 0.0) * scale)
            painter.drawEllipse(peak, 3, 3)
            is_peak_left = peak.x() < self.width() / 2
        painter.setFont(theme.font(11))
        painter.setPen(QColor(colours.accent))
        side = Qt.AlignmentFlag.AlignRight if is_peak_left else Qt.AlignmentFlag.AlignLeft
        painter.drawText(self.rect(), side, "gain at every cut" if points else "no cut is possible here")

    def _pass_on(self, event: QMouseEvent) -> None:
        QApplication.sendEvent(self._view, event)

    mousePressEvent = mouseMoveEvent = mouseReleaseEvent = _pass_on


class CutEditor(QWidget):
    """A histogram with cuts to drag, the gain under it, and a field for each cut."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._study: Study | None = None
        self.view = DistributionView()
        self.curve = GainCurve(self.view)
        self.fields: list[QLineEdit] = []
        # What each field's text stands for, so that dragging reads no text.
        self._values: dict[str, float] = {}
        self.add = button("Add a cut", self._add, "link", tip="One more branch, cut where that gains most.")
        self.best = button("Best cut", self._take_best, "link", tip="The single cut that gains most.")
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        for column in range(_FIELDS_A_LINE):
            self._grid.setColumnStretch(column, 1)
        row = QHBoxLayout()
        row.setSpacing(10)
        row.addWidget(label("Cuts: values up to each go left", "muted"))
        row.addStretch()
        row.addWidget(self.add)
        row.addWidget(self.best)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.view)
        layout.addWidget(self.curve)
        layout.addSpacing(6)
        layout.addLayout(row)
        layout.addSpacing(3)
        layout.addLayout(self._grid)
        self.setFocusProxy(self.view)
        self.view.drag.moved.connect(self._follow_view)
        self.view.drag.abandoned.connect(self._follow_view)
        self.view.drag.released.connect(lambda: self._draw_cuts(self.view.cuts))

    def start(self, study: Study) -> None:
        self._study, self._values = study, {}
        self.curve.start(study)
        self.best.setEnabled(study.best_gain is not None)
        self._set(list(study.start.cuts) if study.start else [study.best_cut()] if len(study.gains) else [])

    def typed(self) -> list[float]:
        assert self._study is not None
        for text in (field.text() for field in self.fields):
            if not text.strip():
                raise InputError("Type a cut, or remove the empty one.")
            if text not in self._values:
                self._values[text] = typed_value(self._study.distribution.spec, text)
        return [self._values[field.text()] for field in self.fields]

    def _text(self, cut: float) -> str:
        assert self._study is not None
        text = value_text(self._study.distribution.spec, cut)
        self._values[text] = cut
        return text

    def _set(self, cuts: list[float]) -> None:
        assert self._study is not None
        while len(self.fields) > len(cuts):
            gone = self.fields.pop()
            gone.hide()
            gone.deleteLater()
        while len(self.fields) < len(cuts):
            self.fields.append(self._field(len(self.fields)))
        spec = self._study.distribution.spec
        for field, cut in zip(self.fields, sorted(cuts), strict=True):
            field.setText(self._text(cut))
            field.setCompleter(
                QCompleter(spec.labels, field, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
            )
        self.add.setEnabled(len(cuts) < len(self._study.gains))
        self._draw_cuts(cuts)

    def _field(self, place: int) -> QLineEdit:
        field = QLineEdit(self)
        field.setAccessibleName(f"Cut {place + 1}")
        remove = field.addAction(theme.icon("ph.x"), QLineEdit.ActionPosition.TrailingPosition)
        remove.setShortcut("Ctrl+Shift+Del")
        remove.setToolTip("Remove this cut (Ctrl+Shift+Delete)")
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        remove.triggered.connect(partial(self._remove, place))
        field.textEdited.connect(self._follow_fields)
        self._grid.addWidget(field, *divmod(place, _FIELDS_A_LINE))
        self.setTabOrder(self.fields[-1] if self.fields else self.view, field)
        field.show()
        return field

    def _draw_cuts(self, cuts: list[float]) -> None:
        assert self._study is not None
        shown = self._study.distribution
        self.view.show_distribution(shown, Split(shown.column, len(cuts) + 1, 0, 0, tuple(sorted(cuts))))
        self.curve.update()

    def _follow_view(self) -> None:
        for field, cut in zip(self.fields, self.view.cuts, strict=True):
            field.setText(self._text(cut))
        self.curve.update()
        self.changed.emit()

    def _follow_fields(self) -> None:
        try:
            self._draw_cuts(self.typed())
        except InputError:
            # The dialog says what is wrong with the text, and the histogram keeps its last cuts.
            self.curve.update()
        self.changed.emit()

    def _change(self, cuts: list[float]) -> None:
        self._set(cuts)
        self.changed.emit()

    def _add(self) -> None:
        assert self._study is not None
        cuts = sorted(set(self.view.cuts))
        if (cut := self._study.next_cut(cuts)) is not None:
            self._change([*cuts, cut])

    def _remove(self, place: int) -> None:
        cuts = list(self.view.cuts)
        cuts.remove(
            removed if (removed := self._values.get(self.fields[place].text())) in cuts else cuts[place]
        )
        self._change(cuts)

    def _take_best(self) -> None:
        assert self._study is not None
        self._change([self._study.best_cut()])

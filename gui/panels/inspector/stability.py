"""The inspector's section on whether other samples would have made the selected split."""

from __future__ import annotations

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.stability import Stability
from engine.tree.tree import Tree
from gui.document.document import Document
from gui.document.stability import NODE_JOB, StabilityStore
from gui.panels.base import Panel, laid_out_once
from gui.widgets import theme
from gui.widgets.controls import button, heading, label, plain_tip, show_or_hide
from gui.widgets.painting import paint_lines, paint_rounded, paint_text
from gui.widgets.pictured import Pictured
from gui.widgets.wrapping import lines_of

_ABOUT = (
    "The node's training rows are drawn again with replacement, many times, and each draw is split anew. "
    "The splits above it stay as they are."
)
# A node with more cells than this is resampled only on request.
_MOST_CELLS_UNASKED = 200_000
# Walking through the tree, or editing it, should not compete with resampling.
_REST_MILLISECONDS = 250
_RIVALS_SHOWN = 3
_LINE = 20
# The share of the width that the names have.
_NAMES = 0.48


class ShareBars(Pictured):
    """A line for each name, with a bar and a percentage. The first stands out."""

    def __init__(self, accessible_name: str, tip: str) -> None:
        super().__init__(accessible_name)
        self.setToolTip(plain_tip(tip))
        self.shares: list[tuple[str, float]] = []

    def show_shares(self, shares: list[tuple[str, float]]) -> None:
        self.shares = shares
        self.setAccessibleDescription(", ".join(f"{name} {share:.0%}" for name, share in shares))
        self._fit()
        self.update()

    def _lines(self, name: str) -> tuple[str, ...]:
        return lines_of(name, int(self.width() * _NAMES) - 9)

    def _height(self, name: str) -> int:
        return _LINE + (len(self._lines(name)) - 1) * self.fontMetrics().lineSpacing()

    def _fit(self) -> None:
        self.setFixedHeight(sum(self._height(name) for name, _ in self.shares))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.current(), QRectF()
        start, room = self.width() * _NAMES, self.width() * (1 - _NAMES) - 42
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (name, share) in enumerate(self.shares):
                line = QRectF(0, line.bottom(), self.width(), self._height(name))
                ink = colours.muted if index else colours.text
                paint_lines(painter, line, self._lines(name), ink)
                paint_text(painter, line, f"{share:.0%}", ink, Qt.AlignmentFlag.AlignRight)
                paint_rounded(
                    painter,
                    QRectF(start, line.center().y() - 4, max(2.0, room * share), 8),
                    colours.faint if index else colours.accent,
                    3,
                )


class StabilitySection(Panel):
    """How often resamples of the rows choose the same split."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self._store = document.service(StabilityStore)
        self.verdict = label(role="small", tip="Steady: 90% or more pick this column. Unsteady: under 60%.")
        self.bars = ShareBars(
            "Columns that resamples pick", "The share of the resamples that pick each column."
        )
        self.wander = label(wrap=True, tip="Among the resamples that pick the tree's column.")
        self.source = label(role="small", wrap=True, tip=_ABOUT)
        self.measure = button("Resample this split", lambda: self._measure("Resampling"), "link", tip=_ABOUT)
        self.colour = button("Colour the tree by stability", self._store.colour, "link")
        self._rest = QTimer(self, interval=_REST_MILLISECONDS, singleShot=True)
        self._rest.timeout.connect(self._measure)
        self._body = QWidget()
        head = QHBoxLayout()
        head.addWidget(heading("Stability", _ABOUT), 1)
        head.addWidget(self.verdict, 0, Qt.AlignmentFlag.AlignBottom)
        column = QVBoxLayout(self._body)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addLayout(head)
        for part in (self.bars, self.wander, self.source):
            column.addWidget(part)
        for link in (self.measure, self.colour):
            column.addWidget(link, 0, Qt.AlignmentFlag.AlignLeft)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._body)
        for signal in (document.model_changed, document.selection_changed):
            signal.connect(self._abandon)
        self.refresh_on(document.model_changed, document.selection_changed, self._store.changed)

    def refresh(self) -> None:
        with laid_out_once(self._body):
            self._show_node()

    def _show_node(self) -> None:
        model, node = self.document.model, self.document.selected
        if model is None or not model.has_rows or node is None or model.tree.is_leaf[node]:
            self._body.hide()
            return
        found = self._store.findings.of(model).get(node)
        is_small = model.tree.train.rows[node] * len(model.data.features) <= _MOST_CELLS_UNASKED
        for part in (self.verdict, self.bars, self.wander):
            part.setVisible(found is not None)
        self.measure.setVisible(found is None and not is_small)
        self.source.setVisible(found is not None or bool(is_small))
        self.colour.setVisible(not self._store.is_colouring)
        self._body.show()
        if found is not None:
            self._show(model.tree, found)
        elif is_small and not self.document.jobs.is_running(NODE_JOB):
            self.source.setText("Resampling…")
            self._rest.start()

    def _show(self, tree: Tree, found: Stability) -> None:
        shares = [(found.column, found.share), *found.rivals[:_RIVALS_SHOWN]]
        named = [(tree.columns[column].shown_name, share) for column, share in shares]
        self.bars.show_shares([*named, ("(no split)", found.unsplit)] if found.unsplit > 0 else named)
        self.verdict.setText(found.verdict)
        show_or_hide(self.wander, found.wander_words(tree))
        self.source.setText(found.source_words)

    def _measure(self, job_label: str = "") -> None:
        model, node = self.document.model, self.document.selected
        if model is not None and node is not None and node not in self._store.findings.of(model):
            self._store.measure_split(model, node, job_label)

    def _abandon(self) -> None:
        self._rest.stop()
        self.document.jobs.drop(NODE_JOB)

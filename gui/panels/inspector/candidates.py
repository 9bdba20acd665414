"""Each column's best split of the selected node. Pointing at one previews it, and a click takes it."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtCore import (
    QEvent,
    QPoint,
    QRectF,
    QSize,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QCursor,
    QFocusEvent,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterStateGuard,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QHBoxLayout,
    QListWidget,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from engine.analysis import arithmetic
from engine.analysis.choice import choice_words
from engine.analysis.explanation import barred_words, is_stopped_by_barring, stop_reason
from engine.data.text import counted
from engine.editing.splitting import Below, candidate_words, score_name, score_text
from engine.errors import InputError, error_in_window
from engine.learning.growth.candidates import Candidate, barred_by_smallest_leaf, candidates
from engine.learning.model import Model
from engine.progress import Progress
from engine.project.operations import edits
from engine.project.operations.base import Operation
from engine.tree.tree import Stop
from gui.diagram.text import face
from gui.dialogs.split.below import BelowChoice
from gui.document.document import Document
from gui.document.previews import EditPreview, Edits
from gui.panels.base import Panel, laid_out_once
from gui.panels.inspector.working import Working
from gui.widgets import theme
from gui.widgets.controls import breakable, button, heading, label, plain_tip, show_or_hide
from gui.widgets.painting import paint_rounded, paint_text
from gui.widgets.text_table import Index

_ROW, _LEADING, _MOST_ROWS = 24, 15, 14
_BAR, _TIE = 46, 20
_WORDS = int(Qt.TextFlag.TextDontClip | Qt.AlignmentFlag.AlignVCenter)
_RIGHT = Qt.AlignmentFlag.AlignRight


class _Figures(NamedTuple):
    share_of_best: float
    figure: str
    ties: bool
    spoken: str


class CandidateList(QListWidget):
    """A line and a bar for each candidate, best first."""

    # A place in the list; -1 when none is pointed at.
    pointed = Signal(int)
    taken = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._found: list[Candidate] = []
        self.lines: list[_Figures] = []
        self.in_use = -1
        self.figure_width = 0
        self.is_waiting = False
        self.pointed_at = -1
        self._taken_at: QPoint | None = None
        self.setAccessibleName("Candidate splits")
        self.setItemDelegate(_Line(self))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(0)

    def wait(self) -> None:
        self._point(-1)
        self.is_waiting = True
        self.viewport().update()

    def show_candidates(
        self, model: Model, node: int, found: list[Candidate], shown: int, measure: str
    ) -> None:
        self._point(-1)
        self.is_waiting = False
        if found is not self._found or shown != self.count():
            self._list(model, node, found, shown, measure)
        in_use = model.tree.split(node)
        self.in_use = next((at for at, candidate in enumerate(found) if candidate.split == in_use), -1)
        for place, line in enumerate(self.lines):
            spoken = f"{line.spoken}, in use" if place == self.in_use else line.spoken
            self.item(place).setData(Qt.ItemDataRole.AccessibleTextRole, spoken)
        # Qt would do this after the next frame, and paint the list twice.
        self.executeDelayedItemsLayout()
        self.viewport().update()

    def _list(self, model: Model, node: int, found: list[Candidate], shown: int, measure: str) -> None:
        current = self.currentRow()
        self.clear()
        self._found, self.lines = found, []
        for place, candidate in enumerate(found[:shown]):
            split, score = candidate.split, candidate.score
            ties = candidate.tied or (place + 1 < len(found) and found[place + 1].tied)
            figure = score_text(model, node, score)
            words, facts = (
                candidate_words(model, node, split),
                f"{measure} {figure}{', tied' if ties else ''}",
            )
            self.lines.append(_Figures(score / found[0].score, figure, ties, f"{words}, {facts}"))
            self.addItem(words)
        metrics = QFontMetrics(theme.font(12, strong=True))
        self.figure_width = 8 + max(metrics.horizontalAdvance(line.figure) for line in self.lines)
        self.setCurrentRow(min(max(current, 0), shown - 1) if self.hasFocus() else 0)
        self._fit_lines()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_lines()

    def wrapped(self, place: int) -> list[str]:
        """So that neither a column's name nor a number is cut."""
        room = (
            self.viewport().width() - self.figure_width - _BAR - 20 - (_TIE if self.lines[place].ties else 0)
        )
        return face(12, True).wrapped(self.item(place).text(), max(room, 60))

    def _fit_lines(self) -> None:
        heights = [_ROW + _LEADING * (len(self.wrapped(place)) - 1) for place in range(self.count())]
        for place, height in enumerate(heights):
            self.item(place).setSizeHint(QSize(100, height))
        self.setFixedHeight(sum(heights[:_MOST_ROWS]) + 2 if heights else 0)

    def _point(self, place: int) -> None:
        if place != self.pointed_at and not self.is_waiting:
            self.pointed_at = place
            self.viewport().update()
            self.pointed.emit(place)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.globalPosition().toPoint() != self._taken_at:
            self._point(self.indexAt(event.position().toPoint()).row())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        place = self.indexAt(event.position().toPoint()).row()
        if event.button() == Qt.MouseButton.LeftButton and place == self.currentRow():
            self._taken_at = QCursor.pos()
            self.taken.emit(place)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click took the split.
        self.setCurrentRow(-1)

    def leaveEvent(self, event: QEvent) -> None:
        self._point(-1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._point(-1)
        super().wheelEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._point(self.currentRow())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._point(-1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.taken.emit(self.currentRow())
        elif event.key() == Qt.Key.Key_Escape:
            self._point(-1)
        else:
            super().keyPressEvent(event)
            if event.isAccepted():
                self._point(self.currentRow())


class _Line(QStyledItemDelegate):
    def __init__(self, view: CandidateList) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, colours = self._view, theme.current()
        share, figure, ties, _ = view.lines[index.row()]
        in_use = index.row() == view.in_use
        line = QRectF(view.visualRect(index)).adjusted(0.5, 0.5, -0.5, -0.5)
        is_held = index.row() == view.pointed_at or (view.hasFocus() and index.row() == view.currentRow())
        with QPainterStateGuard(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(0.35 if view.is_waiting else 1.0)
            painter.setPen(QColor(colours.accent) if is_held else QColor(Qt.GlobalColor.transparent))
            painter.setBrush(QColor(colours.accent_soft) if in_use else QColor(Qt.GlobalColor.transparent))
            painter.drawRoundedRect(line, 5, 5)
            line.adjust(6, 0, -6, 0)
            start = line.right() - view.figure_width - _BAR
            paint_rounded(
                painter, QRectF(start, line.center().y() - 3.5, max(_BAR * share, 2), 7), colours.accent, 2
            )
            words = QRectF(line.left(), line.top(), start - line.left() - 6, line.height())
            if ties:
                painter.setFont(theme.font(11, strong=True))
                paint_text(painter, words, "tie", colours.warning, _RIGHT)
                words.adjust(0, 0, -_TIE, 0)
            painter.setFont(theme.font(12, strong=in_use))
            painter.setPen(QColor(colours.text))
            painter.drawText(words, _WORDS, "\n".join(view.wrapped(index.row())))
            paint_text(painter, line, figure, colours.text, _RIGHT)


_JOB = "candidates"
_FIRST_SHOWN, _GAP = 5, 4
# The search waits for the frame that shows the selection, as the two would share the processor.
_AFTER_FRAME_MILLISECONDS = 10
_NO_LIMIT = "“Own split…” has no limit on rows."


class CandidatesSection(Panel):
    """Searches for the selected node's candidates, and previews or takes the one pointed at."""

    # The selected leaf's reason, where the search knows it better than the tree does.
    explained = Signal(str)

    def __init__(self, document: Document, viewport: QWidget) -> None:
        """The pointed candidate's working floats over `viewport`, the part of the panel that is in sight."""
        super().__init__(document, viewport)
        self._viewport = viewport
        self.found: list[Candidate] = []
        self._barred: Candidate | None = None
        # The figures and the node that `found` is for, or is being searched for.
        self._searched: tuple[object, int] | None = None
        self._none_found = ""
        self._shows_all = False
        self.list = CandidateList(self)
        self.list.pointed.connect(self._preview)
        self.list.taken.connect(self._take)
        self.remark = label("", "muted", wrap=True)
        self.choice = label("", "muted", wrap=True)
        self.working = Working()
        self.working.setParent(viewport)
        self.working.setObjectName("floating")
        self.working.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.working.hide()
        self._pointed: Operation | None = None
        self.more = button("", self._toggle_all, "link")
        self.below = BelowChoice(Below.REGROW)
        self._measure = heading("")
        self._soon = QTimer(self, singleShot=True, interval=_AFTER_FRAME_MILLISECONDS)
        self._soon.timeout.connect(self._search)

        top = QHBoxLayout()
        top.addWidget(heading("Candidates", "Each column's best split of this node. A click takes one."), 1)
        top.addWidget(self._measure)
        self._replacing = QWidget()
        row = QHBoxLayout(self._replacing)
        row.setContentsMargins(0, 2, 0, 0)
        row.addWidget(label("Below a new split", "muted"))
        row.addWidget(self.below, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addLayout(top)
        for part in (self.list, self.choice, self.remark, self.more, self._replacing):
            layout.addWidget(part)
        layout.addStretch(1)
        self.refresh_on(document.model_changed, document.selection_changed)
        document.preview_changed.connect(self._show_working)

    def refresh(self) -> None:
        model, node = self.document.model, self.document.selected
        if model is None or node is None or not model.has_rows:
            self._searched = self._barred = None
            self.document.jobs.drop(_JOB)
            self._show([], "" if node is None else "Candidates need the rows, and this project has none.")
        elif self._searched != (model.tree.estimates, node):
            self._searched = (model.tree.estimates, node)
            self.document.jobs.drop(_JOB)
            # The old list holds its place, greyed, so that what is below it does not jump.
            self.found, self._barred = [], None
            self.remark.clear()
            self.list.wait()
            self._soon.start()
        elif not self._soon.isActive() and not self.document.jobs.is_running(_JOB):
            self._show(self.found, self._none_found)

    def barred_at(self, model: Model, node: int) -> Candidate | None:
        """The split that only the minimum rows in a leaf forbid, if this node's search has found one."""
        return self._barred if self._searched == (model.tree.estimates, node) else None

    def _search(self) -> None:
        model, node = self.document.model, self.document.selected
        if model is None or node is None or self._searched != (model.tree.estimates, node):
            self._searched = None
            return
        is_pure = model.tree.estimates.impurity[node] == 0
        remark = (
            "This node is pure: nothing is left to explain." if is_pure else "No column has a useful split."
        )

        def search(progress: Progress) -> tuple[list[Candidate], str, Candidate | None]:
            try:
                rows = model.rows_in(node)
                found = candidates(model.data, rows, progress)
                if is_pure or (found and model.tree.stop[node] != Stop.NO_GAIN):
                    return found, remark, None
                barred = barred_by_smallest_leaf(model.data, rows, progress)
            except InputError as error:
                return [], error_in_window(error), None
            return found, remark, barred

        def show(result: tuple[list[Candidate], str, Candidate | None]) -> None:
            current = self.document.model
            if current is not None and self._searched == (current.tree.estimates, self.document.selected):
                found, self._none_found, self._barred = result
                with laid_out_once(self):
                    self._show(found, self._none_found)
            else:
                self._searched = None

        self.document.jobs.run(_JOB, "", search, show)

    def _show(self, found: list[Candidate], remark: str) -> None:
        model, node = self.document.model, self.document.selected
        self.found = found
        if model is not None and node is not None and self._barred:
            self.explained.emit(stop_reason(model, node, self._barred))
            is_told = is_stopped_by_barring(model, node)
            remark = (
                f"{'None within the limit.' if is_told else barred_words(model, self._barred)} {_NO_LIMIT}"
            )
        self.remark.setText(breakable(remark))
        self.remark.setVisible(not found)
        self.list.setVisible(bool(found))
        choice = "" if model is None or node is None else choice_words(model, node, found)
        show_or_hide(self.choice, choice)
        hidden = len(found) - _FIRST_SHOWN
        self.more.setVisible(hidden > 1)
        self.more.setText("Show fewer" if self._shows_all else f"Show {counted(hidden, 'more column')}")
        if model is None or node is None or not found:
            self._measure.setText("")
            self._replacing.hide()
            return
        name, meaning = score_name(model.settings)
        self._measure.setText(name)
        self._measure.setToolTip(plain_tip(meaning))
        self._replacing.setVisible(not model.tree.is_leaf[node])
        shown = len(found) if self._shows_all or hidden <= 1 else _FIRST_SHOWN
        self.list.show_candidates(model, node, found, shown, name)

    def _toggle_all(self) -> None:
        self._shows_all = not self._shows_all
        self.invalidate()

    def _edit(self, place: int) -> Operation | None:
        tree, node = self.document.tree, self.document.selected
        if tree is None or node is None or not 0 <= place < len(self.found):
            return None
        split = self.found[place].split
        if split == tree.split(node):
            return None
        return edits.split(tree, node, split, Below.LEAVES if tree.is_leaf[node] else self.below.value)

    def _preview(self, place: int) -> None:
        self._pointed = self._edit(place)
        if self._pointed:
            self.document.set_preview(self.document.service(Edits).preview(self._pointed, follow=True))
        elif isinstance(self.document.preview, EditPreview):
            self.document.set_preview(None)

    def _show_working(self) -> None:
        preview, node = self.document.preview, self.document.selected
        if not isinstance(preview, EditPreview) or preview.operation != self._pointed or node is None:
            self.working.hide()
        elif not preview.remark:
            # The node's own impurity is worked out in the section above.
            known = arithmetic.impurity_step(preview.model.tree, node)
            worked = [step for step in arithmetic.steps(preview.model, node) if step != known]
            self.working.show_steps(arithmetic.with_branches(preview.model.tree, node, worked))
            self._place_working()

    def _place_working(self) -> None:
        """Where all of it is in sight, and failing that its result. It never hides the pointed line."""
        corner, rows = self.mapTo(self._viewport, QPoint()), self.list.viewport()
        line = self.list.visualRect(self.list.model().index(self.list.pointed_at, 0))
        line.translate(rows.mapTo(self._viewport, QPoint()))
        height = self.working.heightForWidth(self.width())
        list_end, above_heading = corner.y() + self.list.geometry().bottom(), corner.y() - height - _GAP
        tops = (list_end, above_heading, line.bottom() + _GAP)
        fitting = (top for top in tops if 0 <= top <= self._viewport.height() - height)
        self.working.setGeometry(corner.x(), next(fitting, line.top() - height - _GAP), self.width(), height)
        self.working.raise_()

    def _take(self, place: int) -> None:
        if edit := self._edit(place):
            self.document.service(Edits).commit(edit)

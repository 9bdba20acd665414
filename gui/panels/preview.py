"""The strip over the canvas that says what the edit under the pointer would do."""

from __future__ import annotations

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.analysis.consequences import effect_with_details
from engine.editing.effect import Effect, needs_rows
from gui.document.document import Document
from gui.document.previews import WORKING, EditPreview, Edits
from gui.widgets import theme
from gui.widgets.painting import elided, paint_rounded
from gui.widgets.wrapping import lines_of

_JOB = "preview effect"
_PAD, _GAP, _LINE = 12, 14, 18
# The width grows in steps, so that the strip does not tremble while a figure changes.
_WIDTH_STEP = 16
# The canvas's right edge is left to the minimap and the own-split editor.
_LEFT_FREE = 110


def _moves_only_actions(effect: Effect) -> bool:
    is_same = effect.leaves[0] == effect.leaves[1] and not effect.changed_rows
    scores_stay = all(old.figures == new.figures for old, new in effect.scores)
    return effect.changed_actions > 0 and is_same and scores_stay


class PreviewStrip(QWidget):
    """The previewed edit's label, and its effect on the size, the scores, the rows and the actions."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.document = document
        self.effect: Effect | None = None
        self.text = ""
        # Each is (x, line, text, is strong).
        self._runs: list[tuple[int, int, str, bool]] = []
        self._size = QSize()
        # They stay, dimmed, while a dragged cut is ahead of them.
        self._details: tuple[tuple[str, ...], ...] = ()
        self._dimmed_from: int | None = None
        # The lines that hold of the tree without any edit, once they are known.
        self._standing: tuple[tuple[str, ...], ...] | None = None
        self.setAccessibleName("Preview of the edit")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        document.preview_changed.connect(self._follow)
        document.model_changed.connect(self._follow_model)
        document.service(Edits).figures_changed.connect(self._show)

    def _follow_model(self) -> None:
        self._standing = None
        self._follow()

    def _new_details(self, effect: Effect) -> tuple[tuple[str, ...], ...] | None:
        """The totals of an action that the edit leaves alone would only hide the tree."""
        model = self.document.model
        if not effect.details or model is None or not model.tree.actions:
            return effect.details
        if self._standing is None:
            self._standing = effect_with_details(model, model).details or ()
        return tuple(line for line in effect.details if line not in self._standing)

    def _follow(self) -> None:
        preview, model = self.document.preview, self.document.model
        self.document.jobs.drop(_JOB)
        if preview is None or model is None:
            self._show("", None)
            return

        label, after = preview.label, preview.model
        if isinstance(preview, EditPreview):
            self._show(label, preview.effect or preview.remark)
        elif needs_rows(model, after):
            self._show(label, WORKING)
            self.document.jobs.run(
                _JOB, "", lambda _: effect_with_details(model, after), lambda it: self._show(label, it)
            )
        else:
            self._show(label, effect_with_details(model, after))

    def _show(self, label: str, figures: Effect | str | None) -> None:
        if figures is None:
            self.effect, self.text, self._details = None, "", ()
            self.hide()
            return
        self.effect = None if isinstance(figures, str) else figures
        parts = [figures] if isinstance(figures, str) else figures.parts()
        details = () if self.effect is None else self._new_details(self.effect)
        scored = None if self.effect is None or _moves_only_actions(self.effect) else self.effect
        parts = parts if scored else parts[-1:]
        self._details = self._details if details is None else details
        self.text = f"{label}: {' · '.join([*parts, *(part for line in details or () for part in line)])}"
        self.setAccessibleDescription(self.text)
        # One line hides less of the tree. Once there are two they stay, so that the strip keeps still.
        is_tall = self.isVisible() and self.height() > 2 * _LINE
        lines = [scored.parts(brief=True) if scored else parts]
        if scored and (is_tall or self._lay_out(label, lines) > 1):
            scores = parts[1 : 1 + len(scored.scores)]
            lines = [[part for part in parts if part not in scores], scores]
        self._dimmed_from = self._lay_out(label, lines) if details is None else None
        self._lay_out(label, [*lines, *map(list, self._details)])
        if self._size != self.size():
            self.updateGeometry()
            bottom = self.geometry().bottom()
            self.setGeometry(
                self.x(), bottom + 1 - self._size.height(), self._size.width(), self._size.height()
            )
        self.update()
        self.show()

    def _lay_out(self, label: str, lines: list[list[str]]) -> int:
        """Returns the number of lines, as those given may wrap."""
        parent = self.parentWidget()
        room = max((parent.width() if parent else 800) - 2 * _PAD - _LEFT_FREE, 180)
        strong, plain = QFontMetrics(theme.font(12, strong=True)), QFontMetrics(theme.font(12))
        words = lines_of(" ".join(label.split()), room, 12, strong=True)
        self._runs = [(0, line, text, True) for line, text in enumerate(words)]
        widest = max(map(strong.horizontalAdvance, words))
        x, line = strong.horizontalAdvance(words[-1]) + _GAP, len(words) - 1
        for parts in filter(None, lines):
            for part in parts:
                text = elided(plain, part, room)
                wide = plain.horizontalAdvance(text)
                if x and x + wide > room:
                    x, line = 0, line + 1
                self._runs.append((x, line, text, False))
                widest, x = max(widest, x + wide), x + wide + _GAP
            x, line = 0, line + 1
        width = -(-(widest + 2 * _PAD) // _WIDTH_STEP) * _WIDTH_STEP
        if self.isVisible() and 0 < self.width() - width <= 2 * _WIDTH_STEP:
            width = self.width()
        self._size = QSize(min(width, room + 2 * _PAD), line * _LINE + 13)
        return line

    def sizeHint(self) -> QSize:
        return self._size

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_rounded(
                painter, QRectF(self.rect()), colours.border if colours.is_dark else colours.text, 8
            )
            painter.setPen(QColor(colours.text if colours.is_dark else colours.panel))
            for x, line, text, is_strong in self._runs:
                painter.setOpacity(1.0 if self._dimmed_from is None or line < self._dimmed_from else 0.55)
                painter.setFont(theme.font(12, is_strong))
                painter.drawText(_PAD + x, 20 + line * _LINE, text)

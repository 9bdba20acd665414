"""Groups of categories, one a branch. Categories move between them by dragging or by the arrow keys."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterStateGuard, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.editing.study import Study
from engine.tree.distribution import Distribution
from engine.tree.scale import NodeScale
from gui.diagram.plots.axes import MeanAxis, paint_stack
from gui.widgets import theme
from gui.widgets.controls import button, label, plain_tip

_CODE = Qt.ItemDataRole.UserRole


class GroupEditor(QWidget):
    """A list of the node's categories, under a heading for each group."""

    changed = Signal()

    def __init__(self, scale: NodeScale) -> None:
        super().__init__()
        self._scale = scale
        # Label positions. No group is empty.
        self.groups: list[list[int]] = []
        self._shown: Distribution | None = None
        self.tree = _GroupTree()
        self.tree.moved.connect(self._move)
        self.each = button("One each", self._separate, "link", tip="A branch for every value.")
        row = QHBoxLayout()
        row.addWidget(label("Drag values between groups, or press ← and →.", "small"), 1)
        row.addWidget(self.each)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.tree)
        layout.addLayout(row)
        self.setFocusProxy(self.tree)

    def start(self, study: Study) -> None:
        self._shown = self.tree.shown = study.distribution
        present = np.flatnonzero(study.distribution.rows[:-1].any(axis=1)).tolist()
        means = study.distribution.means
        self.tree.axis = MeanAxis.of(None if means is None else means[present], self._scale)
        groups = [list(group) for group in study.start.groups] if study.start else [present]
        if study.start:
            # After a recount, a node may hold values that its split has never seen.
            groups[study.start.unseen] += set(present).difference(*groups)
        self._show(groups, set())

    def _separate(self) -> None:
        self._show([[code] for group in self.groups for code in group], set())
        self.changed.emit()

    def _move(self, codes: set[int], target: int) -> None:
        groups = [[code for code in group if code not in codes] for group in [*self.groups, []]]
        groups[target] += codes
        self._show(groups, codes)
        self.changed.emit()

    def _show(self, groups: list[list[int]], selected: set[int]) -> None:
        shown, tree = self._shown, self.tree
        assert shown is not None
        rows = shown.rows.sum(axis=1).tolist()
        self.groups = [sorted(group, key=lambda code: (-rows[code], code)) for group in groups if group]
        scrolled = tree.verticalScrollBar().value()
        tree.clear()
        chosen = []
        for place, group in enumerate([*self.groups, []]):
            texts = [f"Group {place + 1}", "", f"{sum(rows[code] for code in group):,}"]
            head = QTreeWidgetItem(tree, texts if group else ["New group"])
            head.setFlags(Qt.ItemFlag.ItemIsEnabled)
            head.setFont(0, theme.font(12, strong=True))
            head.setForeground(0, QColor(theme.current().accent if group else theme.current().muted))
            head.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            for code in group:
                item = QTreeWidgetItem(head, [shown.spec.labels[code], "", f"{rows[code]:,}"])
                item.setToolTip(0, plain_tip(shown.spec.labels[code]))
                item.setData(1, _CODE, code)
                item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                if code in selected:
                    chosen.append(item)
        tree.expandAll()
        tree.verticalScrollBar().setValue(scrolled)
        first = tree.topLevelItem(0)
        assert first is not None
        tree.setCurrentItem(chosen[0] if chosen else first.child(0) or first)
        for item in chosen:
            item.setSelected(True)


class _GroupTree(QTreeWidget):
    # Label positions, and the group that they go to. The one after the last is a new group.
    moved = Signal(object, int)

    def __init__(self) -> None:
        super().__init__()
        self.shown: Distribution | None = None
        self.axis: MeanAxis | None = None
        self._pressed_at: QPoint | None = None
        self._target: int | None = None
        self.setAccessibleName("Groups of values")
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(12)
        self.setUniformRowHeights(True)
        self.setMinimumHeight(200)
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.setItemDelegateForColumn(1, _Bar(self))
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(1, 160)
        self.setColumnWidth(2, 64)

    def _group_of(self, item: QTreeWidgetItem | None) -> int:
        return (
            self.topLevelItemCount() - 1 if item is None else self.indexOfTopLevelItem(item.parent() or item)
        )

    def _move_to(self, target: int) -> None:
        if codes := {item.data(1, _CODE) for item in self.selectedItems()}:
            self.moved.emit(codes, target)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = 1 if event.key() == Qt.Key.Key_Right else -1
            self._move_to(
                max(min(self._group_of(self.currentItem()) + step, self.topLevelItemCount() - 1), 0)
            )
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        is_value = item is not None and item.parent() is not None
        self._pressed_at = event.position().toPoint() if is_value else None
        # A press on one of several selected values takes hold of them all.
        if item is None or not item.isSelected() or event.modifiers():
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position().toPoint()
        if self._pressed_at is None:
            return
        if (
            self._target is not None
            or (at - self._pressed_at).manhattanLength() >= QApplication.startDragDistance()
        ):
            bar, bottom = self.verticalScrollBar(), self.viewport().height()
            if not 0 <= at.y() <= bottom:
                bar.setValue(bar.value() + (1 if at.y() > bottom else -1))
            self._target = self._group_of(self.itemAt(QPoint(20, min(max(at.y(), 0), bottom - 1))))
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        target, self._target, self._pressed_at = self._target, None, None
        self.viewport().unsetCursor()
        self.viewport().update()
        if target is not None:
            self._move_to(target)
        elif not event.modifiers() and (item := self.itemAt(event.position().toPoint())):
            self.setCurrentItem(item)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        head = None if self._target is None else self.topLevelItem(self._target)
        if head is not None:
            last = head.child(head.childCount() - 1) or head
            top, bottom = self.visualItemRect(head).top(), self.visualItemRect(last).bottom()
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(theme.current().accent), 1.5))
                painter.drawRoundedRect(
                    QRectF(1, top + 1, self.viewport().width() - 2, bottom - top - 1), 5, 5
                )


class _Bar(QStyledItemDelegate):
    """A value's rate, mean or classes. A group's heading has the axis."""

    def __init__(self, tree: _GroupTree) -> None:
        super().__init__(tree)
        self._tree = tree

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        shown, axis, code = self._tree.shown, self._tree.axis, index.data(_CODE)
        room = QRectF(self._tree.visualRect(index))
        if shown is None:
            return
        with QPainterStateGuard(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if axis is None or shown.means is None:
                if code is not None and shown.rows[code].any():
                    bar = QRectF(room.left(), room.center().y() - 4, room.width(), 8)
                    paint_stack(painter, bar, shown.rows[code], theme.current(), upright=False)
            elif code is not None:
                axis.paint_line(painter, room, float(shown.means[code]), theme.current())
            elif index.row() < self._tree.topLevelItemCount() - 1:
                axis.paint_ends(painter, room, theme.current())

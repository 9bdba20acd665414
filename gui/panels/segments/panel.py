"""One segment a leaf. Choosing segments selects their leaves on the canvas, and the other way round."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QHideEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QMenu,
    QSpinBox,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

from engine.analysis.prediction import write_scored
from engine.analysis.rules import ALL_RULES, RuleFilter, chosen_leaves
from engine.analysis.segment_report import caveats
from engine.analysis.segments import CutOff, OwnRows, Segments
from engine.analysis.swap_set import Decisions, OldPolicy
from engine.analysis.top import Top
from engine.arrays import Ints
from engine.data.location import Database
from engine.data.text import counted, percent
from engine.data.writing import TABLE_FILES
from engine.learning.maker import NEEDS_FIGURES
from engine.learning.model import Model
from engine.learning.samples import ScoredRows
from engine.notes import shortened, window_text
from gui.dialogs import exporting
from gui.dialogs.assigning import TITLE, AssignMenu
from gui.dialogs.measure import add_measure
from gui.dialogs.reading.database import DatabaseDialog
from gui.document.document import Document
from gui.panels.base import Panel
from gui.panels.segments.counted import CountedTable, count_table
from gui.panels.segments.gains import GainsChart
from gui.panels.segments.swap import CompareMenu, SwapView
from gui.panels.segments.table import SegmentTable
from gui.widgets import theme
from gui.widgets.controls import Choice, ElidedLabel, button, empty_state, menu_button, plain_tip, tool_button
from gui.widgets.messages import ask_save_path

_NO_TREE = "Grow a tree to see its segments."
_CHART_WIDTH, _SOURCE_WIDTH = 200, 160
_JOB = "segments in a database"
# Beside OwnRows, what the list of rows to count offers.
_COUNTED, _ASK = "counted", "ask"
# In less width the count would be cut to a few letters, and then the buttons would push the chart out.
_ROOMY, _ROOM_FOR_WORDS = 830, 745
_SAVE = "Save the list"
_ABOUT_ROWS = "The rows to count. The order is always that of the training rows, and sealed rows never count."
_ABOUT_CHOICE = "“Best for” ranks the segments by the rate of one class, without making it the event."


class SegmentsPanel(Panel):
    """The Segments tab: the table, the cut-off, and what can be done with them."""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self.segments: Segments | None = None
        self._source = OwnRows.TRAINING
        self._counted: CountedTable | None = None
        self._wants_counted = False
        # Where the user put the cut-off.
        self._share: float | None = None
        self._lit: Ints | None = None
        self._classes: dict[str, str] | None = None
        self._is_following = False

        self.table, self.chart, self.swap = SegmentTable(self), GainsChart(self), SwapView(document, self)
        self.view = self.table.view
        self._add_copying()
        self.swap.hide()
        self._parts = QSplitter(handleWidth=1)
        for part in (self.table, self.chart, self.swap):
            self._parts.addWidget(part)
        self._parts.setCollapsible(0, False)
        self._parts.setStretchFactor(0, 1)
        self._parts.setSizes([1, _CHART_WIDTH, 0])
        self._content, self._empty = QWidget(), empty_state(_NO_TREE)
        content, layout = QVBoxLayout(self._content), QVBoxLayout(self)
        content.setContentsMargins(0, 0, 0, 0)
        content.addLayout(self._make_bar())
        content.addLayout(self._make_reminder())
        content.addWidget(self._parts, 1)
        layout.setContentsMargins(12, 6, 12, 4)
        layout.addWidget(self._content)
        layout.addWidget(self._empty)

        self.view.selectionModel().selectionChanged.connect(self._choose)
        self.table.rows.modelReset.connect(self._follow_selection)
        self.chart.moved.connect(self._move_cut_off)
        self.chart.dismissed.connect(self._put_out)
        self.swap.closed.connect(partial(self._compare, None))
        document.selection_changed.connect(self._put_out)
        document.selection_changed.connect(self._follow_selection)
        document.opened.connect(self._forget)
        self.refresh_on(document.model_changed)

    def _make_bar(self) -> QHBoxLayout:
        self.source = Choice("Rows to count", _ABOUT_ROWS)
        self.source.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.source.setMaximumWidth(_SOURCE_WIDTH)
        self.source.chosen.connect(self._choose_source)
        tip = "Add a sum, mean or count of any column, or a formula. It changes nothing in the tree."
        self.measure = button("Add a measure", lambda: add_measure(self, self.document), tip=tip)
        self.assign = menu_button(TITLE, self._assign_menu(), "Say what is done with some leaves' rows.")
        comparing = CompareMenu(self.document, self)
        comparing.chosen.connect(self._compare)
        self.compare = menu_button("Compare with", comparing, "The swap set: old against new decisions.")
        self.count = ElidedLabel(role="muted")
        self.export = tool_button("Export the rules that are listed")
        self.export.setIcon(theme.icon("ph.export"))
        self.export.clicked.connect(lambda: exporting.export_rules(self, self.document, self.keep))
        saving = QMenu(self)
        self._save_own = saving.addAction("", self._save_own_list)
        self._save_other = saving.addAction("", self._save_other_list)
        saving.aboutToShow.connect(self._name_lists)
        self.save = menu_button(_SAVE, saving, "Write the rows above the cut-off, best first.")
        bar = QHBoxLayout()
        for widget in (self.source, self.measure, self.assign, self.compare):
            bar.addWidget(widget)
        bar.addWidget(self.count, 100)
        bar.addStretch(1)
        for other in (self._make_filter(), self.export, self.save):
            bar.addWidget(other)
        return bar

    def _make_reminder(self) -> QHBoxLayout:
        self._reminder = ElidedLabel(role="warning")
        self.again = button("Count again", self._count_again, "link")
        line = QHBoxLayout()
        line.addWidget(self._reminder)
        line.addWidget(self.again)
        line.addStretch()
        return line

    def _make_filter(self) -> QToolButton:
        self.predicts = QComboBox(minimumContentsLength=16)
        self.predicts.setToolTip(plain_tip(_ABOUT_CHOICE))
        self.predicts.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.least_rows = QSpinBox(maximum=10**8)
        self.predicts.currentIndexChanged.connect(self.invalidate)
        self.least_rows.valueChanged.connect(self.invalidate)
        fields, menu = QWidget(), QMenu(self)
        self._filters = QFormLayout(fields)
        self._filters.addRow("Show", self.predicts)
        self._filters.addRow("Training rows at least", self.least_rows)
        self.all_columns = QCheckBox("Keep every column in a narrow table")
        self.all_columns.toggled.connect(self.table.show_all_columns)
        self._filters.addRow(self.all_columns)
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(fields)
        menu.addAction(holder)
        self.filter = tool_button("Filter the segments")
        self.filter.clicked.connect(
            lambda: menu.popup(self.filter.mapToGlobal(self.filter.rect().bottomLeft()))
        )
        return self.filter

    def _assign_menu(self) -> QMenu:
        menu = QMenu(self)
        targets: dict[str, Callable[[], list[int]]] = {
            "Selected": self._selected_leaves,
            "All above the cut-off": lambda: self._shown.leaves[: self.cut_off.whole].tolist(),
            "All below the cut-off": lambda: self._shown.leaves[self.cut_off.reached :].tolist(),
        }
        entries = [menu.addMenu(AssignMenu(self.document, leaves, self)) for leaves in targets.values()]

        def count() -> None:
            for entry, (words, leaves) in zip(entries, targets.items(), strict=True):
                entry.setText(f"{words} ({counted(len(leaves()), 'leaf', 'leaves')})")
                entry.setEnabled(bool(leaves()))

        menu.aboutToShow.connect(count)
        return menu

    def _selected_leaves(self) -> list[int]:
        """A selected node stands for the leaves below it."""
        tree = self._shown.model.tree
        is_chosen = np.zeros(len(tree.shape), bool)
        for node in self.document.selection:
            is_chosen[node if tree.is_leaf[node] else tree.shape.subtree(node)] = True
        leaves: list[int] = tree.leaves[is_chosen[tree.leaves]].tolist()
        return leaves

    def _add_copying(self) -> None:
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for form, text in exporting.RULE_FORMS.items():
            action = QAction(text, self.view)
            action.triggered.connect(
                lambda _=False, form=form: exporting.copy_rule(self.document, form, self)
            )
            self.view.addAction(action)
        self.view.actions()[0].setShortcut(QKeySequence.StandardKey.Copy)
        self.view.actions()[0].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.view.addAction(AssignMenu(self.document, self._selected_leaves, self).menuAction())

    @property
    def keep(self) -> RuleFilter:
        return replace(self.predicts.currentData() or ALL_RULES, least_rows=self.least_rows.value())

    @property
    def _shown(self) -> Segments:
        assert self.segments is not None
        return self.segments

    @property
    def cut_off(self) -> CutOff:
        return self._shown.cut_off(self._share)

    def refresh(self) -> None:
        model, before = self.document.model, self.segments
        self._content.setVisible(model is not None and not model.lacks_figures)
        self._empty.setVisible(model is None or model.lacks_figures)
        if model is None or model.lacks_figures:
            self._empty.setText(window_text([NEEDS_FIGURES(what="This tab")]) if model else _NO_TREE)
            self._drop_segments()
            return
        self._offer_classes(dict(zip(model.classes, model.shown_classes, strict=True)))
        if before is None or before.model.lineage is not model.lineage:
            self._share = None
            self.view.scrollToTop()
        source = self._show_source(model)
        self.measure.setEnabled(model.has_rows or bool(model.measures))
        self.segments = segments = Segments.of(model, source, self.keep.best_for)
        listed, cut_off = chosen_leaves(model, self.keep), self.cut_off
        self.table.show_segments(segments, listed, cut_off)
        self.chart.show_segments(segments, cut_off)
        total = counted(len(segments.leaves), "segment")
        shown = total if len(listed) == len(segments.leaves) else f"{len(listed):,} of {total}"
        subject = [segments.subject] if segments.event != model.event else []
        self.filter.setIcon(theme.icon("ph.funnel" if self.keep == ALL_RULES else "ph.funnel-fill"))
        notes = "" if isinstance(source, OwnRows) else window_text(source.origin.notes)
        self.count.setText(" · ".join(filter(None, [shown, *subject, *caveats(segments), notes])))
        if self.document.old_policy is not None:
            self.swap.compare(segments, self.document.old_policy, lambda: None, self._counted_old)

    def _show_source(self, model: Model) -> OwnRows | ScoredRows:
        """After an edit that a database's totals cannot follow, the own rows stand in until it is asked."""
        own, counted = OwnRows.TRAINING if model.holdout is None else self._source, self._counted
        offered: dict[str, str] = {
            f"{rows.capitalize()} rows": rows for rows in ([own] if model.holdout is None else OwnRows)
        }
        if counted is not None:
            offered[f"All of {shortened(counted.database.name)}"] = _COUNTED
        self.source.offer(offered | {"In a database…": _ASK})
        is_shown = self._wants_counted and counted and counted.suits(model, self.document.old_policy)
        self.source.show_value(_COUNTED if is_shown else own)
        self._reminder.setText(f"These are the {own.words}: the database has not counted since the change.")
        for part in (self._reminder, self.again):
            part.setVisible(self._wants_counted and not is_shown)
        return counted.sample if counted and is_shown else own

    @property
    def _counted_old(self) -> Decisions | None:
        return self._counted.old if self._counted and self._shown.source is self._counted.sample else None

    def _ask_for_database(self) -> None:
        def use(_: Database, counted: CountedTable) -> None:
            self._use_counted(counted)

        work = partial(count_table, self._shown.model, self.document.old_policy)
        DatabaseDialog(self.document, self, "Count in a database", "Count", work, use).open()

    def _count_again(self) -> None:
        assert self._counted is not None
        database = self._counted.database
        work = partial(count_table, self._shown.model, self.document.old_policy, database)
        self.document.jobs.run(_JOB, f"Counting {database.name}", work, self._use_counted)

    def _use_counted(self, counted: CountedTable) -> None:
        self._counted, self._wants_counted = counted, True
        notes = window_text(counted.sample.origin.notes)
        self.document.message.emit(f"Counted {counted.database.name} in the database. {notes}".strip())
        self._put_out()
        self.invalidate()

    def _offer_classes(self, classes: dict[str, str]) -> None:
        self._filters.setRowVisible(self.predicts, bool(classes))
        if classes == self._classes:
            return
        self._classes = classes
        with QSignalBlocker(self.predicts):
            self.predicts.clear()
            self.predicts.addItem("All segments", ALL_RULES)
            for name, shown in classes.items():
                self.predicts.addItem(f"Best for {shown}", RuleFilter(best_for=name))
            for name, shown in classes.items():
                self.predicts.addItem(f"Predicting {shown}", RuleFilter(predicts=name))

    def _choose_source(self, source: str) -> None:
        """A cut-off at a leaf's end stays at that leaf's end."""
        before = self.cut_off
        if source == _ASK:
            self._ask_for_database()
        elif source == _COUNTED:
            self._wants_counted = True
        else:
            self._wants_counted, self._source = False, OwnRows(source)
        self._put_out()
        self.refresh()
        if self._share is not None and before.whole and not before.part:
            self._place_cut_off(float(self._shown.cumulative_rows[before.whole - 1]))

    def _place_cut_off(self, share: float) -> CutOff:
        self._share = share
        cut_off = self.cut_off
        self.table.show_cut_off(cut_off)
        self.chart.show_cut_off(self._shown, cut_off)
        return cut_off

    def _move_cut_off(self, share: float) -> None:
        leaves = self._shown.leaves[: self._place_cut_off(share).reached]
        if self._lit is None or self.document.lit is not self._lit or len(leaves) != len(self._lit):
            self._lit = leaves
            self.document.light(leaves)

    def _put_out(self) -> None:
        lit, self._lit = self._lit, None
        self.document.put_out(lit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.count.setVisible(self.width() >= _ROOMY)
        for wide, words in ((self.assign, TITLE), (self.save, _SAVE)):
            wide.setText(words if self.width() >= _ROOM_FOR_WORDS else words.split()[0])

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._put_out()

    def _compare(self, policy: OldPolicy | None) -> None:
        self.document.old_policy = policy
        self.table.is_beside_swap = policy is not None
        self.chart.setVisible(policy is None)
        self.swap.setVisible(policy is not None)
        self.swap.forget()
        width = self._parts.width()
        if policy is None:
            self._parts.setSizes([width - _CHART_WIDTH, _CHART_WIDTH, 0])
            if self._wants_counted and self.segments is not None:
                self.refresh()
            return

        def widen() -> None:
            wanted = min(self.swap.wanted_width, width // 2)
            self._parts.setSizes([width - wanted, 0, wanted])

        self._parts.setSizes([width - _CHART_WIDTH, 0, _CHART_WIDTH])
        if self._wants_counted:
            self.refresh()
        self.swap.compare(self._shown, policy, widen, self._counted_old)

    def _drop_segments(self) -> None:
        self.segments = None
        self.table.forget()
        self._compare(None)

    def _forget(self) -> None:
        self._counted, self._wants_counted = None, False
        self._drop_segments()
        with QSignalBlocker(self.least_rows):
            self.least_rows.setValue(0)

    def _choose(self) -> None:
        if self._is_following or not (leaves := self.table.selected_leaves()):
            return
        self._is_following = True
        self.table.rows.tint(None)
        self.document.select_many(leaves)
        self._is_following = False
        self.view.viewport().update()

    def _follow_selection(self) -> None:
        shown = self.table.rows.segments
        if self._is_following or shown is None or shown.model is not self.document.model:
            return
        self._is_following = True
        self.table.select(self.document.selection)
        self._is_following = False

    def _name_lists(self) -> None:
        share, segments = self.cut_off.share, self._shown
        self._save_own.setText(f"The top {percent(share, 0)} of the {segments.source_words}…")
        self._save_other.setText(f"The top {percent(share, 0)} of another file…")
        self._save_own.setEnabled(
            share > 0 and segments.model.has_rows and isinstance(segments.source, OwnRows)
        )
        self._save_other.setEnabled(share > 0)

    def _save_own_list(self) -> None:
        segments, name = self._shown, exporting.suggested_name(self.document, "list") + ".csv"
        if path := ask_save_path(self, "Save the list", name, TABLE_FILES):
            top = Top(self.cut_off.share, segments.event, segments.sample)
            write = partial(write_scored, segments.model, segments.sample.table, path)
            work = partial(write, top=top, with_segment=exporting.adds_segment())
            exporting.write_file(self, self.document, path, work)

    def _save_other_list(self) -> None:
        top = Top(self.cut_off.share, self._shown.event)
        exporting.score_file_with(self, self.document, self._shown.model, top)

"""The right-hand panel: everything about the selected node, and what can be done to it."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.explanation import (
    SHORT_GROUP,
    lead_words,
    node_figures,
    prediction_remark,
    weighting_words,
)
from engine.data.text import capitalised
from engine.tree.conditions import rule_of
from engine.tree.names import node_name, node_title
from engine.tree.words import rule_sentence
from gui.document.action_set import ActionButton, ActionSet
from gui.document.document import Document
from gui.panels.base import Panel, laid_out_once
from gui.panels.inspector.candidates import CandidatesSection
from gui.panels.inspector.counts import CountsTable
from gui.panels.inspector.split import SplitSection
from gui.panels.inspector.stability import StabilitySection
from gui.panels.inspector.target import TargetView
from gui.widgets.controls import (
    ElidedLabel,
    breakable,
    button,
    empty_state,
    label,
    scrolling,
    set_role,
    show_or_hide,
)
from gui.widgets.flow_layout import FlowLayout

# One of these is enabled at a time, and stands out.
_MAIN_ACTIONS = ("prune", "restore")


class Inspector(Panel):
    """The selected node's rule, figures, split and candidates, above the buttons that edit it."""

    def __init__(self, document: Document, actions: ActionSet, parent: QWidget) -> None:
        super().__init__(document, parent)
        self.setAccessibleName("Inspector")
        self._shows_whole_rule = False
        self.title = ElidedLabel("", "title")
        self.place = label("", "small", tip="The root has depth 0.")
        self.rule = label(
            wrap=True, tip="What a row must meet to come here, merged to one condition a column."
        )
        self.rule.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.whole_rule = button("Show the whole rule", self._show_whole_rule, "link")
        self.note = label("", "box", wrap=True)
        self.lead = label("", "title", wrap=True, tip="Of the training rows.")
        self.prediction = label(wrap=True)
        self.action = label("", "strong", wrap=True)
        self.remark = label("", "small", wrap=True)
        self.target = TargetView(document)
        self.counts = CountsTable()
        self.weighting = label("", "small", wrap=True)
        self.split = SplitSection(document)
        content = QWidget()
        self._body = scrolling(content)
        self.candidates = CandidatesSection(document, self._body.viewport())
        self.candidates.explained.connect(self.split.show_reason)
        self.stability = StabilitySection(document, self)

        column = QVBoxLayout(content)
        column.setContentsMargins(14, 10, 2, 10)
        head = QHBoxLayout()
        head.addWidget(self.title, 1)
        head.addWidget(self.place)
        column.addLayout(head)
        for part in (
            self.rule,
            self.whole_rule,
            self.note,
            self.lead,
            self.prediction,
            self.action,
            self.remark,
            self.target,
            self.counts,
            self.weighting,
        ):
            column.addWidget(part)
        for section in (self.split, self.candidates, self.stability):
            column.addWidget(section)
        # All spare room goes here. Shared among the sections, it would move them when one grows.
        column.addStretch(1)

        # A bar that came and went would wrap the text anew, and move what is under the pointer.
        self._body.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._body.verticalScrollBar().rangeChanged.connect(self._blank_idle_bar)
        self._blank_idle_bar()
        self._foot = self._buttons(actions)
        self._empty = empty_state()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._empty, 1)
        layout.addWidget(self._body, 1)
        layout.addWidget(self._foot)
        document.selection_changed.connect(partial(setattr, self, "_shows_whole_rule", False))
        self.refresh_on(document.model_changed, document.selection_changed)

    def minimumSizeHint(self) -> QSize:
        return QSize(280, 200)

    def _blank_idle_bar(self) -> None:
        """Its handle would fill it while there is nothing to scroll."""
        bar = self._body.verticalScrollBar()
        bar.setEnabled(bar.maximum() > 0)

    def _buttons(self, actions: ActionSet) -> QWidget:
        """They stay at the foot, so that they are in reach however long the rest is."""
        foot, flow = QWidget(), FlowLayout(gap=4)
        set_role(foot, "bar")
        foot.setObjectName("actions")
        layout = QVBoxLayout(foot)
        layout.setContentsMargins(14, 8, 4, 8)
        layout.addLayout(flow)
        self.buttons: dict[str, ActionButton] = {}
        for name, action in actions.declared.items():
            if action.button:
                self.buttons[name] = made = ActionButton(actions, name, action.button)
                set_role(made, "primary" if name in _MAIN_ACTIONS else "")
                flow.addWidget(made)
                made.setVisible(made.isEnabled())
        actions.switched.connect(self._show_enabled_buttons)
        return foot

    def _show_enabled_buttons(self) -> None:
        with laid_out_once(self._foot):
            for made in self.buttons.values():
                made.setVisible(made.isEnabled())

    def refresh(self) -> None:
        # The split's section, and with it the column that holds all the rest.
        with laid_out_once(self.split):
            self._show_node()

    def _show_node(self) -> None:
        model, node = self.document.model, self.document.selected
        for part in (self._body, self._foot):
            part.setVisible(model is not None and node is not None)
        self._empty.setVisible(model is None or node is None)
        if model is None or node is None:
            self._empty.setText(
                "Click a node to inspect it." if model else "A node's details will appear here."
            )
            self.split.forget()
            self.target.forget()
            return
        tree, annotation = model.tree, model.tree.annotation(node)
        self.title.setText(node_title(tree, node))
        place = [f"node {node}"] if node_name(tree, node) else []
        if annotation.locked:
            place.append("locked")
        if len(self.document.selection) > 1:
            place.append(f"{len(self.document.selection):,} selected")
        self.place.setText(" · ".join([*place, f"depth {tree.shape.depth[node]}" if node else "root"]))
        rule = rule_of(tree, node)
        whole = rule_sentence(tree, rule)
        shown = whole if self._shows_whole_rule else rule_sentence(tree, rule, most=SHORT_GROUP)
        self.rule.setText(breakable(shown) if node else "All rows")
        self.whole_rule.setVisible(shown != whole)
        verb = "Predicts" if tree.is_leaf[node] else "As a leaf, would predict"
        lead, against = lead_words(model, node)
        predicts = f"{verb} {tree.prediction_text(node)}"
        is_plain = not tree.classes and bool(lead) and not tree.is_overridden(node)
        sentences = [capitalised(against), "" if is_plain else predicts]
        action = tree.action_name(node)
        for part, text in (
            (self.note, annotation.note),
            (self.lead, lead),
            (self.prediction, ". ".join(filter(None, sentences))),
            (self.action, f"Action: {action}" if action else ""),
            (self.remark, prediction_remark(model, node)),
            (self.weighting, weighting_words(model)),
        ):
            show_or_hide(part, breakable(text))
        self.target.show_node(model, node)
        self.counts.show_figures(node_figures(model, node))
        self.split.show_node(model, node, self.candidates.barred_at(model, node))

    def _show_whole_rule(self) -> None:
        self._shows_whole_rule = True
        self.refresh()

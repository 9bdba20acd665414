"""The row of controls that takes a table to a tree, and the tree out again."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QSizePolicy, QToolBar, QWidget

from engine.data.profile import few_numbers
from engine.learning.problem import predicts_classes
from engine.project.displays import spec_to_show
from engine.project.event_choice import EventChoice, event_choice
from engine.project.operations.settings import (
    change_settings,
    choose_algorithm,
    choose_target,
    choose_target_kind,
)
from engine.settings import ABOUT, Algorithm, choice_name
from gui.document.action_set import ActionButton, ActionSet
from gui.document.document import Document
from gui.panels.variants.panel import VariantChooser
from gui.widgets import theme
from gui.widgets.controls import Choice, label, menu_button, plain_tip, set_role, tool_button

_ALGORITHM_TIPS = {
    Algorithm.AUTO: "Two-way splits that separate rates, judged fairly between columns. The place to start.",
    Algorithm.CART: "The textbook learner of two-way splits, cut back by cross-validation.",
    Algorithm.ID3: "The textbook learner: information gain, a branch for each value, no pruning.",
    Algorithm.C45: "As in Weka's J48: gain ratio, a branch for each value, pessimistic pruning.",
    Algorithm.CHAID: "As in SPSS: merges similar values and splits by significance. Good for segments.",
}


def _fit_to_choice(choice: Choice, least: int) -> None:
    """It widens for a long name, as far as the toolbar has room."""

    def fit(text: str) -> None:
        metrics = choice.fontMetrics()
        choice.setMinimumContentsLength(metrics.horizontalAdvance(text) // metrics.horizontalAdvance("X") + 1)
        choice.updateGeometry()

    choice.setMinimumWidth(least)
    choice.currentTextChanged.connect(fit)


class Toolbar(QToolBar):
    """Files, the target and learner, the layout, variants and exports."""

    def __init__(self, document: Document, actions: ActionSet, parent: QWidget) -> None:
        super().__init__("Toolbar", parent, movable=False)
        self._document, self._actions = document, actions
        self.setIconSize(QSize(18, 18))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        for name in ("open", "save", "undo", "redo"):
            self._add_tool(name)
        self.addSeparator()

        self.target: Choice = Choice("Column to predict", ABOUT["target"].help)
        _fit_to_choice(self.target, 150)
        self.target_kind = Choice(
            "Predict classes or a number", "These few numbers could be codes for classes, or amounts."
        )
        self.target_kind.setFixedWidth(116)
        self.target_kind.offer({"as classes": True, "as a number": False})
        self.event_class = Choice("Event", "The class whose rate the cards, tables and exports lead with.")
        _fit_to_choice(self.event_class, 104)
        self._event_classes: dict[str, str] = {}
        self.algorithm = Choice("Algorithm", "The way in which the tree is learned.")
        self.algorithm.setFixedWidth(136)
        self.algorithm.offer({choice_name(each): each for each in Algorithm})
        for place, each in enumerate(Algorithm):
            self.algorithm.setItemData(place, plain_tip(_ALGORITHM_TIPS[each]), Qt.ItemDataRole.ToolTipRole)
        self.grow = ActionButton(actions, "grow", "Grow")
        set_role(self.grow, "primary")
        predict = label("&Predict ", "muted")
        predict.setBuddy(self.target)
        self.addWidget(predict)
        self.addWidget(self.target)
        # A toolbar's widget is shown and hidden through its action.
        self._target_kind_place = self.addWidget(self.target_kind)
        self._target_kind_place.setVisible(False)
        self._event_places = [self.addWidget(label(" is ", "muted")), self.addWidget(self.event_class)]
        for widget in (label(" with ", "muted"), self.algorithm, self.grow):
            self.addWidget(widget)
        self.addSeparator()

        self.layouts = self._add_menu("Layout", "View/Layout")
        self.addWidget(ActionButton(actions, "fit", "Fit"))
        self.addWidget(VariantChooser(document, self))
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(gap)
        actions.live["dark"].setIcon(theme.icon("ph.moon"))
        actions.live["dark"].setIconVisibleInMenu(False)
        self._add_tool("dark")
        self._add_tool("manual")
        self.exports = self._add_menu("Export", "Export")

        self.target.chosen.connect(lambda name: document.perform(choose_target(name)))
        self.target_kind.chosen.connect(self._choose_target_kind)
        self.algorithm.chosen.connect(lambda algorithm: document.perform(choose_algorithm(algorithm)))
        self.event_class.chosen.connect(self._choose_event)
        document.table_changed.connect(self._list_columns)
        document.changed.connect(self._show_settings)
        for layout in self.layouts.menu().actions():
            layout.toggled.connect(self._name_layout)
        self._show_event()

    def _add_tool(self, name: str) -> None:
        tool = tool_button(self._actions.declared[name].text)
        tool.setDefaultAction(self._actions.live[name])
        self.addWidget(tool)

    def _add_menu(self, text: str, path: str) -> QPushButton:
        made = menu_button(text, self._actions.menu(path, self), "")
        made.setAccessibleName(text)
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.addWidget(made)
        return made

    def _list_columns(self) -> None:
        table, model = self._document.table, self._document.model
        specs = table.specs if table else [model.target_spec] if model else []
        target = self._document.settings.target
        self.target.offer({spec.shown_name: spec.name for spec in specs} or {target: target})

    def _show_settings(self) -> None:
        document = self._document
        self.target.show_value(document.settings.target)
        self.algorithm.show_value(document.settings.algorithm)
        for chooser in (self.target, self.algorithm):
            chooser.setEnabled(document.table is not None)
        for menu in (self.layouts, self.exports):
            menu.setEnabled(document.model is not None)
        self._show_target_kind()
        self._show_event()

    def _show_event(self) -> None:
        project = self._document.project
        classes, event = event_choice(project) if project else EventChoice()
        shown = spec_to_show(project, project.settings.target).shown if project and classes else str
        if (offered := {shown(name): name for name in classes}) != self._event_classes:
            self._event_classes = offered
            optional: dict[str, str | None] = {"(any class)": None} if len(classes) > 2 else {}
            self.event_class.offer(optional | offered)
        self.event_class.show_value(event)
        for place in self._event_places:
            place.setVisible(len(classes) > 1)

    def _choose_event(self, name: str | None) -> None:
        self._show_event()
        self._document.perform(change_settings(f"Lead with {name or 'the commonest class'}", event=name))

    def _show_target_kind(self) -> None:
        table, settings = self._document.table, self._document.settings
        is_open = False
        if table is not None and settings.target:
            is_open = bool(few_numbers(table[settings.target]))
            self.target_kind.show_value(predicts_classes(table, settings))
        self._target_kind_place.setVisible(is_open)

    def _name_layout(self) -> None:
        chosen = [layout.text() for layout in self.layouts.menu().actions() if layout.isChecked()]
        self.layouts.setText(chosen[0] if chosen else "Layout")

    def _choose_target_kind(self, has_classes: bool) -> None:
        # The switch moves when the change is made, so that it stays true if that fails.
        self._show_target_kind()
        self._document.perform(choose_target_kind(self._document.settings.target, has_classes))

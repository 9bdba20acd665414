"""What the diagram's colours show."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QInputDialog

from engine.analysis.colourings import measure_key
from engine.analysis.node_measures import added_measures
from engine.project.operations.colouring import choose_colouring
from gui.document.document import Document
from gui.document.stability import StabilityStore
from gui.shell.actions.base import Action, has_rows, has_tree
from gui.shell.window import MainWindow


def _measure_keys(document: Document) -> dict[str, str]:
    """By the measures' names."""
    return (
        {each.label: measure_key(each) for each in added_measures(document.model)} if document.model else {}
    )


def _ask_for_measure(window: MainWindow) -> None:
    document = window.document
    keys = _measure_keys(document)

    def choose(name: str) -> None:
        document.perform(choose_colouring(keys[name], name))

    if len(keys) == 1:
        choose(*keys)
        return
    dialog = QInputDialog(window)
    dialog.setWindowTitle("Colour by a measure")
    dialog.setLabelText("&Measure")
    dialog.setComboBoxItems(list(keys))
    dialog.setTextValue(
        next((name for name in keys if keys[name] == document.colouring_key), next(iter(keys)))
    )
    dialog.textValueSelected.connect(choose)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def _has_classes(document: Document) -> bool:
    return document.tree is not None and bool(document.tree.classes)


def _has_lead(document: Document) -> bool:
    return document.model is not None and (document.model.event is not None or not document.model.classes)


def _has_holdout(document: Document) -> bool:
    return document.model is not None and document.model.holdout is not None


def _in_effect(document: Document) -> str:
    """A colouring that has nothing to say about this tree gives way to what the cards lead with."""
    key = document.colouring_key
    if key in _measure_keys(document).values():
        return "measure"
    needs = {"prediction": _has_classes, "impurity": has_tree, "gap": _has_holdout, "stability": has_rows}
    if key in needs and needs[key](document):
        return key
    return "rate" if _has_lead(document) else "prediction"


def _action(name: str, text: str, tip: str, enabled: Callable[[Document], bool] = has_tree) -> Action:
    def run(window: MainWindow) -> None:
        is_usual = name == ("rate" if _has_lead(window.document) else "prediction")
        if name == "measure":
            _ask_for_measure(window)
        else:
            window.document.perform(choose_colouring("" if is_usual else name, text.lower()))

    def checked(window: MainWindow) -> bool:
        return _in_effect(window.document) == name

    return Action(f"colour-by-{name}", text, run, "View/Colour by", tip=tip, enabled=enabled, checked=checked)


ACTIONS: tuple[Action, ...] = (
    _action(
        "rate",
        "Rate or mean",
        "Colour each node by how far its event's rate, or its mean, lies from that of all rows.",
        _has_lead,
    ),
    _action("prediction", "Predicted class", "Colour each node by the class that it predicts.", _has_classes),
    _action(
        "measure",
        "A measure…",
        "Colour each node by a measure that you added.",
        lambda document: bool(_measure_keys(document)),
    ),
    _action("impurity", "Impurity", "Colour each node by how mixed its training rows are."),
    _action(
        "gap",
        "Gap between training and holdout",
        "Colour each node by how much worse the tree does on its holdout rows, a sign of overfitting.",
        _has_holdout,
    ),
    Action(
        "colour-by-stability",
        "Stability",
        lambda window: window.document.service(StabilityStore).colour(),
        "View/Colour by",
        tip="Colour each split by how often resampled rows pick the same column.",
        enabled=has_rows,
        checked=lambda window: window.document.service(StabilityStore).is_colouring,
    ),
)

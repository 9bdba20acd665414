"""What some settings would come to on a table, before any tree is grown."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.data.profile import few_numbers
from engine.data.table import Table
from engine.errors import InputError, error_in_window
from engine.learning.model import Model
from engine.learning.problem import predicts_classes
from engine.settings import ABOUT, Algorithm, Settings

# Growing settles this one, by the classes' shares and by what cross-validation finds.
_NOT_FORESEEN = ("prune_by",)
# For each table and target: whether it has classes, and its rows that are not blank.
_known: WeakKeyDictionary[Table, dict[tuple[object, ...], tuple[int, int]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Outlook:
    """The settings as they would be resolved."""

    has_classes: bool
    # What each setting comes to where the user leaves it alone.
    defaults: Settings
    # The user's settings, with those defaults.
    resolved: Settings
    # Why they make no sense together, or empty.
    problem: str


def outlook(table: Table | None, settings: Settings, model: Model | None) -> Outlook:
    classes, rows = _target_facts(table, settings, model)
    has_classes = classes > 0
    sound, problem = settings, ""
    try:
        settings.resolved(classes, rows)
    except InputError as error:
        possible = has_classes or settings.algorithm in (Algorithm.AUTO, Algorithm.CHAID)
        sound, problem = (
            Settings(algorithm=settings.algorithm if possible else Algorithm.CART),
            error_in_window(error),
        )
    # One default can hang on another setting, so each is found with the rest in place.
    usual: dict[str, Any] = {}
    for name in ABOUT:
        left_open: dict[str, Any] = {name: None}
        if getattr(Settings(), name) is None and name not in _NOT_FORESEEN:
            usual[name] = getattr(replace(sound, **left_open).resolved(classes, rows), name)
    unset = {name: value for name, value in usual.items() if getattr(settings, name) is None}
    algorithm = sound.resolved(classes, rows).algorithm
    resolved = replace(settings, algorithm=settings.algorithm if problem else algorithm, **unset)
    return Outlook(has_classes, Settings(algorithm=algorithm, **usual), resolved, problem)


def _target_facts(table: Table | None, settings: Settings, model: Model | None) -> tuple[int, int]:
    """The number of classes, which is 0 for a number, and of rows."""

    def choice_of_rows(each: Settings) -> object:
        return each.target, each.weight, each.where

    classes, rows = 2, 0
    if table is not None and settings.target:
        facts, key = _known.setdefault(table, {}), (settings.target, settings.criterion)
        if key not in facts:
            present = np.count_nonzero(~np.isnan(table[settings.target].values))
            target = table[settings.target]
            values = target.spec.labels or few_numbers(target)
            facts[key] = max(1, len(values)) if predicts_classes(table, settings) else 0, int(present)
        classes, rows = facts[key]
    if model is not None and (table is None or choice_of_rows(model.settings) == choice_of_rows(settings)):
        # The model knows how many rows passed the filter.
        counted = int(model.train.rows[0]) + (int(model.holdout.rows[0]) if model.holdout else 0)
        rows = round(counted / (1 - model.settings.sealed)) if table is None or settings.where else rows
        classes = len(model.tree.classes) if table is None else classes
    return classes, rows

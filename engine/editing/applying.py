"""Putting other settings, and columns that are read in another way, in force on a tree. Its splits stay."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Ints
from engine.data.filters import matching_rows
from engine.data.schema import Schema
from engine.data.table import Table
from engine.data.text import quoted
from engine.editing.grafting import Skeleton
from engine.editing.rereading import following, is_same
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.problem import (
    Problem,
    Role,
    Seal,
    checked_weights,
    predicts_classes,
    prepare,
    usable_columns,
    with_usable_target,
)
from engine.notes import Note, Wording
from engine.settings import ABOUT, LEAF_SIZE, Algorithm, PruneBy, Settings
from engine.tree.tree import Stop, Tree

# They decide which rows a tree learns from and is scored on, so it keeps those that it began with.
_DIVIDING = {
    "where": "the row filter",
    "holdout": "the holdout",
    "holdout_group": "the groups",
    "holdout_time": "holding out the latest rows",
    "holdout_where": "the holdout's condition",
    "sealed": "the sealed share",
    "seed": "the seed",
}
HOLDING_OUT = ("holdout", "holdout_group", "holdout_time", "holdout_where", "sealed")
# They suit a tree whatever it predicts.
_LIMITS = ("ignore", "use", "max_depth", "max_leaves", "min_split", *LEAF_SIZE, "min_gain")
# They can change what a leaf predicts.
WEIGHING = ("weight", "balance", "costs")
_CHANGED_SINCE = Wording(
    "settings-changed", "The settings were changed after this tree was begun, and its splits were kept."
)


@dataclass(frozen=True)
class Applied:
    """A tree under other settings, and what of them it could not follow."""

    # The same object if nothing changed.
    model: Model
    # What only a new tree can follow, such as "the seed".
    needs_new_tree: tuple[str, ...] = ()
    # Why only the columns and the limits are in force, if the other settings make no sense.
    refusal: Note | None = None


def values_of(settings: Settings, *names: str) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in names}


def applied(model: Model, table: Table, settings: Settings, seal: Seal | None = None) -> Applied:
    """`table` and `settings` are as the user left them. No row changes sides, and node ids stay."""
    own, refusal = model.data.table, None
    predicts_alike = settings.target == model.settings.target and (
        predicts_classes(table, settings) == bool(model.tree.classes)
    )
    if predicts_alike:
        try:
            model = with_event(model, settings.event)
            return _wholly_applied(model, table, settings, seal)
        except InputError as error:
            refusal = error.note
    limited = replace(model.settings, **values_of(settings, *_LIMITS))
    made = _with(model, Skeleton.of(model.tree), own, limited, [], seal)
    return Applied(made, () if predicts_alike else ("the target",), refusal)


def with_event(model: Model, event: str | None) -> Model:
    """The event changes what is shown of a tree, and nothing in it."""
    if event == model.settings.event:
        return model
    if event is not None and event not in model.tree.classes:
        raise InputError(f"The event {event!r} is not a class of {model.settings.target!r}.")
    return model.with_event(event)


def _wholly_applied(model: Model, table: Table, settings: Settings, seal: Seal | None) -> Applied:
    skeleton, read, waiting, needs = Skeleton.of(model.tree), model.data.table, list[str](), list[str]()
    if _has_same_rows(model, table, settings):
        skeleton, read, waiting = following(model, table)
        needs += [
            f"the new {_change_of(model.data.table, table, name)} of {quoted(name)}" for name in waiting
        ]
    else:
        needs.append("the table")
    made = _with(model, skeleton, read, settings, waiting, seal)
    wanted = _resolved(made.data, settings).settings
    needs += [
        words for name, words in _DIVIDING.items() if getattr(wanted, name) != getattr(made.settings, name)
    ]
    return Applied(made, tuple(needs))


def _change_of(own: Table, table: Table, name: str) -> str:
    formulas = {spec.formula for each in (own, table) for spec in each.specs if spec.name == name}
    return "formula" if len(formulas) > 1 else "reading"


def _has_same_rows(model: Model, table: Table, settings: Settings) -> bool:
    """With the same target in each, the same ones passing the tree's filter, and its holdout still true."""
    own = model.data.table
    if table is own:
        return True
    if table.name != own.name or not Schema.of(model).needed <= {spec.name for spec in table.specs}:
        return False
    target, known = with_usable_target(table, settings)[settings.target], model.data.target
    # More codes for blank change the spec of a target that holds none of them.
    if target.spec.labels != known.spec.labels or not is_same(replace(target, spec=known.spec), known):
        return False
    try:
        return all(
            np.array_equal(matching_rows(table, where), matching_rows(own, where))
            for where in (model.settings.where, model.settings.holdout_where)
            if where
        ) and all(
            np.array_equal(table[name].values, own[name].values, equal_nan=True)
            for name in (model.settings.holdout_time, model.settings.holdout_group)
            if name and own[name].spec.formula
        )
    except InputError:
        return False


def _resolved(problem: Problem, asked: Settings) -> Problem:
    made = problem.with_settings(asked)
    if made.size_rules and problem.settings.prune_by is PruneBy.PROBABILITY:
        # Growing found that probabilities suit these rows better.
        return made.sized_by(made.size_rules[-1])
    return made


def settings_behind(model: Model, present: Settings) -> Settings:
    """The model's settings as a user would leave them: a default stays open unless `present` names it."""
    settings = model.settings
    if not model.has_rows:
        return settings
    for name in reversed(ABOUT):
        if getattr(Settings(), name) is None and getattr(present, name) != getattr(settings, name):
            left_open = replace(settings, **values_of(Settings(), name))
            settings = left_open if _resolved(model.data, left_open).settings == model.settings else settings
    if present.algorithm is Algorithm.AUTO and not settings.names_method:
        # For a small table, that is CART.
        recommended = replace(settings, algorithm=Algorithm.AUTO)
        with suppress(InputError):
            settings = (
                recommended if _resolved(model.data, recommended).settings == model.settings else settings
            )
    return settings


def _with(
    model: Model, skeleton: Skeleton, table: Table, asked: Settings, barred: list[str], seal: Seal | None
) -> Model:
    before, names = model.data, {column.name for column in table.columns}
    asked = replace(
        replace(asked, weight=None).with_columns(lambda name: name if name in names else None),
        weight=asked.weight,
        **values_of(before.settings, *_DIVIDING),
    )
    keeps_rows = table is before.table and asked.weight == before.settings.weight
    roles = before.roles if keeps_rows else _roles(before, table, asked.weight, seal)
    features = tuple(at for at in usable_columns(table, asked) if table.columns[at].name not in barred)
    problem = _resolved(Problem(table, before.settings, features, roles, groups=before.groups), asked)
    settings = problem.settings
    if table is before.table and (settings, features) == (before.settings, before.features):
        return model

    assert settings.criterion is not None
    weighs_alike = values_of(settings, *WEIGHING) == values_of(before.settings, *WEIGHING)
    is_stated = model.tree.estimates.stated is not None
    if keeps_rows and (weighs_alike if is_stated else settings.balance == before.settings.balance):
        estimates = replace(model.tree.estimates, criterion=settings.criterion, costs=problem.costs)
        made = replace(
            model, tree=replace(model.tree, estimates=estimates), settings=settings, problem=problem
        )
    else:
        target = table.position(before.settings.target)
        tree = replace(model.tree, columns=table.specs, target=target, stop=skeleton.stop).refitted(
            problem.estimates(skeleton.shape)
        )
        if is_stated and weighs_alike and np.array_equal(tree.train.rows, model.tree.train.rows):
            # No row has moved, so an imported tree still predicts as its maker did.
            kept = replace(tree.estimates, train=model.tree.train, stated=model.tree.estimates.stated)
            tree = replace(tree, estimates=kept, stop=skeleton.stop)
        made = Model.of(problem, tree).with_measures(model.measures)
    # Other weighing changes what the leaves predict. Another learner only changes how the tree grows on.
    learns_alike = (settings.algorithm, settings.prune) == (before.settings.algorithm, before.settings.prune)
    is_inherited = not learns_alike and len(model.tree.shape) > 1
    searches_alike = (
        table is before.table
        and features == before.features
        and replace(settings, **values_of(before.settings, "max_depth", "max_leaves")) == before.settings
    )
    # By their text, since a note from a project of format 1 has no code.
    renewed = {note.text for note in (*before.notes, _CHANGED_SINCE())}
    notes = [note for note in model.notes if note.text not in renewed]
    return replace(
        made,
        tree=_without_stale_reasons(made.tree, before.settings, settings, searches_alike),
        curve=None,
        edited=model.edited or not weighs_alike,
        grown_by=model.grown_by or (before.settings.algorithm if is_inherited else None),
        notes=tuple(dict.fromkeys((*problem.notes, *notes, _CHANGED_SINCE()))),
        lineage=model.lineage,
        maker=model.maker,
    )


def _roles(before: Problem, table: Table, weight: str | None, seal: Seal | None) -> Ints:
    """A row without weight is left out. With one, it returns to the side that it was drawn for."""
    roles = before.roles.copy()
    has_weight = np.ones(table.rows, bool)
    if weight is not None:
        has_weight = checked_weights(table, weight, before.settings.target) > 0
    returning = (roles == Role.UNUSABLE.value) & has_weight & ~np.isnan(before.target.values)
    leaving = (roles < Role.UNUSABLE.value) & ~has_weight
    if (returning | leaving).any():
        drawn = prepare(before.table, replace(before.settings, weight=None), seal).roles
        if (drawn != roles)[leaving].any():
            # The tree's rows were divided in another way, so these could not find their side again.
            raise InputError(f"Leaving out the rows without a weight in {weight!r} needs a new tree.")
        roles[returning], roles[leaving] = drawn[returning], Role.UNUSABLE
    if not (roles == Role.TRAIN.value).any():
        raise InputError(f"No training row has a weight in {weight!r}.")
    return roles


def _without_stale_reasons(tree: Tree, before: Settings, after: Settings, searches_alike: bool) -> Tree:
    stale = {
        Stop.TOO_DEEP: after.max_depth is None or tree.shape.depth < after.max_depth,
        Stop.LEAF_LIMIT: after.max_leaves != before.max_leaves,
        Stop.NO_GAIN: not searches_alike,
        Stop.TOO_FEW_ROWS: not searches_alike,
    }
    stop = tree.stop.copy()
    for reason, where in stale.items():
        stop[(stop == reason.value) & where] = Stop.NOT_GROWN
    return replace(tree, stop=stop)

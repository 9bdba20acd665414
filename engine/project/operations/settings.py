"""Changing the settings or the table. The tree in view follows as far as it can."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from engine.analysis.wild_targets import WildTargets
from engine.data.formulas.columns import rederived, with_formulas
from engine.data.inference.building import as_classes, with_kind
from engine.data.profile import suggest_target
from engine.data.table import Kind, Table
from engine.data.text import counted
from engine.editing.applying import values_of
from engine.learning.monotone import broken_splits
from engine.learning.problem import predicts_classes
from engine.notes import Wording
from engine.progress import Progress
from engine.project.displays import displays_of, with_displays
from engine.project.in_force import in_force, pending
from engine.project.operations.base import Operation, Result, no_change
from engine.project.project import Project
from engine.settings import (
    COLUMN_SETTINGS,
    METHOD,
    Algorithm,
    Criterion,
    Direction,
    Monotone,
    Settings,
    choice_name,
)

NOW_IN_FORCE = Wording("now-in-force", "This is now in force on the tree in view. Its splits stay.")
_NOT_MONOTONE = Wording(
    "not-monotone", "The tree in view is not monotone at {splits}.", window="A new tree will be."
)
_NOW_CART = Wording("now-cart", "The algorithm is now CART, as the recommended learner chooses this itself.")


def new_project(table: Table) -> Project:
    return Project(table, suited(Settings(), table))


def put_in_force(project: Project) -> Result:
    made = in_force(project)
    if notes := pending(made).notes:
        return Result(made, notes)
    if made.model and made.model is not project.model and (broken := broken_splits(made.model)):
        return Result(made, (_NOT_MONOTONE(splits=counted(len(broken), "split")),))
    return Result(made, () if made.model is project.model else (NOW_IN_FORCE(),))


def apply() -> Operation:
    return Operation("Apply the settings", lambda project, _: put_in_force(project))


def _changing(label: str, change: Callable[[Settings], Settings]) -> Operation:
    def step(project: Project, _: Progress) -> Result:
        changed = change(project.settings)
        if changed == project.settings:
            return Result(project)
        return put_in_force(replace(project, settings=changed))

    return Operation(label, step)


def change_settings(label: str, **values: Any) -> Operation:
    def step(project: Project, progress: Progress) -> Result:
        made = values
        if project.settings.algorithm is Algorithm.AUTO and Settings(**values).names_method:
            made = {"algorithm": Algorithm.CART, **values}
        result = _changing(label, lambda settings: replace(settings, **made))(project, progress)
        return result if made.keys() == values.keys() else replace(result, notes=(_NOW_CART(), *result.notes))

    return Operation(label, step)


def choose_target(name: str) -> Operation:
    def change(settings: Settings) -> Settings:
        if name == settings.target:
            return settings
        freed = values_of(Settings(), *(own for own in COLUMN_SETTINGS if getattr(settings, own) == name))
        criterion = None if settings.criterion is Criterion.MSE else settings.criterion
        # These speak of the old target and its classes.
        settings = replace(settings, costs=(), event=None, monotone=())
        return replace(settings, target=name, criterion=criterion, **freed)

    return _changing(f"Predict {name}", change)


def choose_algorithm(algorithm: Algorithm) -> Operation:
    def change(settings: Settings) -> Settings:
        if algorithm is settings.algorithm:
            return settings
        # Each learner is known by its criterion and its pruning, so those follow it.
        own = METHOD if algorithm is Algorithm.AUTO else ("criterion", "prune")
        return replace(settings, algorithm=algorithm, **values_of(Settings(), *own))

    return _changing(f"Use {choice_name(algorithm)}", change)


def set_monotone(column: str, direction: Direction | None) -> Operation:
    def change(settings: Settings) -> Settings:
        directions = {each.column: each.direction for each in settings.monotone} | {column: direction}
        return replace(
            settings, monotone=tuple(Monotone(name, way) for name, way in directions.items() if way)
        )

    return _changing(f"Make {column} monotone {direction}" if direction else f"Free {column}", change)


def leave_out(wild: WildTargets) -> Operation:
    label = f"Leave out {counted(len(wild.rows), 'row')}"
    return _changing(label, lambda settings: replace(settings, where=(*settings.where, wild.condition)))


def choose_target_kind(name: str, has_classes: bool) -> Operation:
    """For a target whose few numbers could be codes for classes, or amounts."""

    def step(project: Project, _: Progress) -> Operation:
        table = project.rows
        if has_classes == predicts_classes(table, project.settings):
            return no_change()
        is_derived = bool(table[name].spec.formula)
        if is_derived:
            changed = as_classes(table, name) if has_classes else with_formulas(table, table.specs)
        else:
            changed = rederived(with_kind(table, name, Kind.CATEGORY if has_classes else Kind.NUMBER), [name])
        # A derived column has no reading in which to note the choice.
        criterion = Criterion.MSE if is_derived and not has_classes else None

        def finish(now: Project, _: Progress) -> Result:
            if now.table is not table:
                return Result(now)
            # These suit only classes, or only numbers.
            settings = replace(
                now.settings, criterion=criterion, costs=(), balance=False, prune_by=None, event=None
            )
            return put_in_force(replace(now, table=changed, settings=settings))

        return Operation(label, finish)

    label = f"Predict {name} {'as classes' if has_classes else 'as a number'}"
    return Operation(label, step, "kind")


def use_columns(is_set_aside: Mapping[str, bool], used: bool) -> Operation:
    """Each column comes with whether it is set aside by default. Only what departs from that is listed."""

    def change(settings: Settings) -> Settings:
        ignore = [name for name in settings.ignore if name not in is_set_aside]
        use = [name for name in settings.use if name not in is_set_aside]
        (use if used else ignore).extend(name for name, aside in is_set_aside.items() if aside == used)
        return replace(settings, ignore=tuple(ignore), use=tuple(use))

    what = next(iter(is_set_aside)) if len(is_set_aside) == 1 else f"{len(is_set_aside):,} columns"
    return _changing(f"{'Use' if used else 'Leave out'} {what}", change)


def put_table(label: str, table: Table) -> Operation:
    def step(project: Project, _: Progress) -> Result:
        if table is project.table:
            return Result(project)
        made = project.with_table(table, suited(project.settings, table))
        return put_in_force(with_displays(made, displays_of(project)))

    return Operation(label, step)


def set_table(label: str, table: Table) -> Operation:
    """For a table that was read in another way."""

    def start(project: Project, _: Progress) -> Operation:
        if table is project.table or not any(spec.formula for spec in project.rows.specs):
            return put_table(label, table)
        return change_table(label, lambda _: table)

    return Operation(label, start)


def change_table(label: str, change: Callable[[Table], Table]) -> Operation:
    """Of the file's own columns, from which the derived ones are then worked out again."""

    def step(project: Project, _: Progress) -> Operation:
        changed = with_formulas(change(project.rows), project.rows.specs)
        return Operation(
            label, lambda now, _: put_table(label, changed) if now.table is project.table else slow
        )

    slow = Operation(label, step, "kind")
    return slow


def suited(settings: Settings, table: Table) -> Settings:
    """Without the columns that this table lacks, and with a target."""
    names = {column.name for column in table.columns}
    if settings.target not in names:
        settings = replace(settings, target=suggest_target(table), costs=(), event=None, monotone=())
    return settings.with_columns(lambda name: name if name in names else None)

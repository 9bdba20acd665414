"""The user's names for columns and values hold for the whole project: its table and every tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from engine.data.names import folded, meant
from engine.data.table import Column, ColumnSpec, Display, Kind, Table
from engine.data.text import no_such_value, quoted, some_quoted
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.problem import Problem
from engine.project.project import Project, Variant


def _specs(project: Project) -> list[ColumnSpec]:
    """The table's first. A column comes once for each tree too."""
    return [*(project.table.specs if project.table else ()), *(s for m in project.models for s in m.columns)]


def displays_of(project: Project) -> dict[str, Display]:
    """Those that were given. The table's come first, and a table that has just been read has none."""
    return {spec.name: spec.display for spec in reversed(_specs(project)) if spec.display != Display()}


def spec_to_show(project: Project, typed: str) -> ColumnSpec:
    """A target whose numbers were taken for classes has its labels only in the tree."""
    specs = _specs(project)
    names = list(dict.fromkeys(spec.name for spec in specs))
    if (name := meant(typed, names)) is None:
        raise InputError(f"There is no column {quoted(typed)}. The columns are {some_quoted(names, 20)}.")
    own = [spec for spec in specs if spec.name == name]
    target = project.model.target_spec if project.model else own[0]
    return target if target.name == name and target.labels and not own[0].labels else own[0]


def checked_display(project: Project, spec: ColumnSpec, typed: Display) -> Display:
    """Tidied. Two columns, or two values, that looked alike would change what a rule means."""
    name, unit = (" ".join(text.split()) for text in (typed.name, typed.unit))
    taken = {
        folded(text): s.name
        for s in _specs(project)
        if s.name != spec.name
        for text in (s.name, s.shown_name)
    }
    if name and name != spec.name and folded(name) in taken:
        raise InputError(f"{quoted(name)} already stands for the column {quoted(taken[folded(name)])}.")
    if unit and unit != spec.display.unit and spec.kind is not Kind.NUMBER:
        raise InputError(f"Only numbers have a unit, and {quoted(spec.name)} is of the kind {spec.kind}.")
    values = spec.values_to_label
    labels = {value: " ".join(label.split()) for value, label in typed.labels}
    for value in labels.keys() - values - dict(spec.display.labels).keys():
        if not values:
            raise InputError(f"{quoted(spec.name)} has no labels. Make it a category to relabel its values.")
        raise no_such_value(replace(spec, labels=values), value)
    labels = {value: label for value, label in labels.items() if label not in ("", value)}
    for label, count in Counter(labels.get(value, value) for value in values).items():
        if count > 1:
            raise InputError(f"Two values of {quoted(spec.name)} would both be shown as {quoted(label)}.")
    return Display("" if name == spec.name else name, unit, tuple(sorted(labels.items())))


def with_displays(project: Project, displays: Mapping[str, Display]) -> Project:
    """By the column's name. What was one object stays one, and what needs no change stays the same one."""

    if not displays:
        return project

    def wanted(spec: ColumnSpec) -> Display:
        display = displays.get(spec.name, spec.display)
        part, _, date = spec.name.partition(" of ")
        if spec.is_automatic and date in displays:
            # A part of a date, such as "weekday of Day", is called after it.
            return replace(display, name=displays[date].name and f"{part} of {displays[date].name}")
        return display

    def differs(specs: tuple[ColumnSpec, ...]) -> bool:
        return any(wanted(spec) != spec.display for spec in specs)

    @cache
    def column(old: Column) -> Column:
        return old.shown_as(wanted(old.spec))

    @cache
    def table(old: Table) -> Table:
        return replace(old, columns=tuple(map(column, old.columns))) if differs(old.specs) else old

    @cache
    def problem(old: Problem) -> Problem:
        return old if table(old.table) is old.table else replace(old, table=table(old.table))

    def specs(old: tuple[ColumnSpec, ...]) -> tuple[ColumnSpec, ...]:
        return tuple(replace(s, display=wanted(s)) if differs((s,)) else s for s in old)

    @cache
    def model(old: Model) -> Model:
        rows = old.problem and problem(old.problem)
        if rows is old.problem and not differs(old.columns):
            return old
        # What was drawn is remembered by a tree's estimates, so they are made anew.
        tree = replace(old.tree, columns=specs(old.columns), estimates=replace(old.tree.estimates))
        return replace(old, tree=tree, problem=rows)

    forest = project.forest
    if forest is not None and differs(forest.columns):
        forest = replace(
            forest, columns=specs(forest.columns), problem=forest.problem and problem(forest.problem)
        )
    made = replace(
        project,
        table=project.table and table(project.table),
        model=project.model and model(project.model),
        variants=tuple(
            v if model(v.model) is v.model else Variant(v.name, model(v.model)) for v in project.variants
        ),
        forest=forest,
    )
    parts = ("table", "model", "variants", "forest")
    return project if all(getattr(made, part) == getattr(project, part) for part in parts) else made

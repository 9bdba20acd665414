"""Giving a column a display name and a unit, and its values labels. No tree changes."""

from collections.abc import Callable
from dataclasses import replace

from engine.data.names import meant
from engine.data.table import ColumnSpec, Display
from engine.project.displays import checked_display, spec_to_show, with_displays
from engine.project.operations.base import Operation, quick
from engine.project.operations.edits import edit
from engine.project.project import Project


def _changing(label: str, column: str, change: Callable[[ColumnSpec], Display]) -> Operation:
    def changed(project: Project) -> Project:
        spec = spec_to_show(project, column)
        return with_displays(project, {spec.name: checked_display(project, spec, change(spec))})

    return quick(label, changed)


def show_as(column: str, display: Display) -> Operation:
    return _changing(f"Relabel {column}", column, lambda _: display)


@edit("--display-name COL TEXT", "what pictures and rules call the column; '' brings back its own name")
def display_name(column: str, text: str) -> Operation:
    return _changing(f"Rename {column}", column, lambda spec: replace(spec.display, name=text))


@edit("--unit COL TEXT", "the unit that pictures and rules give its numbers, such as years or $")
def unit(column: str, text: str) -> Operation:
    return _changing(f"Give {column} a unit", column, lambda spec: replace(spec.display, unit=text))


@edit("--relabel COL VALUE TEXT", "what pictures and rules call one of its values; '' brings back its own")
def relabel(column: str, value: str, text: str) -> Operation:
    def change(spec: ColumnSpec) -> Display:
        own = meant(value, spec.values_to_label) or value
        return replace(spec.display, labels=(*spec.display.labels, (own, text)))

    return _changing(f"Relabel {column}", column, change)

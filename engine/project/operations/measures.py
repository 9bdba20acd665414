"""Choosing what is reported of the tree in view: its event and its measures. The tree stays as it is."""

from dataclasses import replace

from engine.data.formulas.measures import Measure
from engine.data.formulas.terms import named_formula
from engine.editing import measuring
from engine.editing.typed import class_position
from engine.progress import Progress
from engine.project.operations.base import EDITING, Operation, quick, set_model, with_model
from engine.project.operations.edits import edit
from engine.project.project import Project


@edit("--event CLASS", "lead with the rate of this class; '' brings back the default")
def choose_event(typed: str) -> Operation:
    def change(project: Project) -> Project:
        model, settings = project.shown, project.settings
        name = model.classes[class_position(model.target_spec, typed)] if typed else None
        if name == model.settings.event:
            return project
        if settings.target == model.settings.target:
            settings = replace(settings, event=name)
        return replace(project, model=model.with_event(name), settings=settings)

    return quick(f"Make {typed} the event" if typed else "Use the default event", change)


def set_measure(measure: Measure, replacing: str | None = None) -> Operation:
    """`replacing` names the measure whose place it takes, if the tree has that one."""

    def step(project: Project, _: Progress) -> Operation:
        is_change = any(each.name == replacing for each in project.shown.measures)
        label = f"{'Change' if is_change else 'Add'} the measure {measure.name}"
        return set_model(label, measuring.with_measure(project.shown, measure, replacing))

    return Operation("Adding up", step, EDITING, (measure, replacing))


def remove_measure(name: str) -> Operation:
    return quick(
        f"Remove the measure {name}",
        lambda project: with_model(project, measuring.without_measure(project.shown, name)),
    )


@edit("--measure NAME=FORMULA", "add or change a measure, such as 'Lent=SUM(Amount)'; 'NAME=' removes it")
def typed_measure(text: str) -> Operation:
    name, formula = named_formula(text, "measure", "Lent=SUM(Amount)")
    return set_measure(Measure(name, formula), name) if formula else remove_measure(name)

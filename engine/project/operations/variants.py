"""Keeping, showing, renaming and deleting variants."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from engine.errors import InputError
from engine.learning.model import Model
from engine.progress import Progress
from engine.project.displays import displays_of, with_displays
from engine.project.in_force import showing
from engine.project.operations.base import Operation, quick
from engine.project.project import Project, Variant


def with_variant(project: Project, name: str, model: Model, show: bool = False) -> Project:
    """The name is made unique. To show the tree keeps the one in view as well, so that saving loses none."""
    if show:
        project = _with_shown_kept(project, "Original")
        if project.model is not None and model.has_rows and not model.measures:
            model = model.with_measures(project.model.measures)
    taken = {variant.name for variant in project.variants}
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    variant = Variant(next(free for free in names if free not in taken), model)
    project = replace(project, variants=(*project.variants, variant))
    project = with_displays(project, displays_of(project))
    return showing(project, project.variants[-1].model) if show else project


def _with_shown_kept(project: Project, name: str) -> Project:
    if project.model is None or project.variant_of(project.model):
        return project
    return with_variant(project, name, project.model)


def with_import_kept(project: Project) -> Project:
    """Before a tree is grown in its place: an imported tree is there to be compared with ours."""
    if project.model is None or project.model.maker is None:
        return project
    sources = (each.name for each in project.variants if each.model.lineage is project.shown.lineage)
    return _with_shown_kept(project, f"{next(sources, project.model.maker.name)}, edited")


def keep_variant(name: str, model: Model, show: bool = False) -> Operation:
    return quick(f"Keep variant {name}", lambda project: with_variant(project, name, model, show))


def show_variant(name: str, model: Model) -> Operation:
    """With its own settings. If it is not a variant yet, it is kept under this name."""

    def step(project: Project, _: Progress) -> Operation:
        variant = project.variant_of(model)
        if variant is None and model is not project.model:
            # If it was kept before, it took on measures then.
            alike = next((each for each in project.variants if each.model.tree is model.tree), None)
            return show_variant(alike.name, alike.model) if alike else keep_variant(name, model, show=True)
        return quick(f"Show variant {variant.name if variant else name}", show)

    def show(project: Project) -> Project:
        return project if model is project.model else showing(_with_shown_kept(project, "Untitled"), model)

    return Operation(f"Show variant {name}", step)


def rename_variant(variant: Variant, name: str) -> Operation:
    def change(project: Project) -> Project:
        if name == variant.name:
            return project
        if any(other.name == name for other in project.variants):
            raise InputError(f"There is already a variant called {name!r}.")
        renamed = (Variant(name, other.model) if other is variant else other for other in project.variants)
        return replace(project, variants=tuple(renamed))

    return quick(f"Rename variant {variant.name} to {name}", change)


def delete_variants(variants: Sequence[Variant]) -> Operation:
    def change(project: Project) -> Project:
        return replace(project, variants=tuple(other for other in project.variants if other not in variants))

    return quick(f"Delete variant {', '.join(variant.name for variant in variants)}", change)

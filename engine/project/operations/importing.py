"""Projects that hold another tool's tree. It is kept as a variant, so that growing one does not lose it."""

from dataclasses import replace
from functools import cache

from engine.data.table import Table
from engine.importers.attaching import target_in, with_table
from engine.learning.model import Model
from engine.progress import Progress
from engine.project.in_force import showing
from engine.project.operations.base import Operation, Result, quick
from engine.project.operations.settings import choose_target
from engine.project.operations.variants import with_variant
from engine.project.project import Project, Variant
from engine.settings import Settings


def alone(name: str, model: Model) -> Project:
    """For a tree that was just read, without a table."""
    return with_variant(Project(None, model.settings), name, model, show=True)


def add_imported(name: str, model: Model, target: str | None = None) -> Operation:
    """As a variant on the project's table, with the same holdout as a tree grown there."""

    def step(project: Project, progress: Progress) -> Operation:
        table = project.rows
        found, notes = (target, ()) if target else target_in(model, table, project.settings.target)
        settings = choose_target(found)(Project(table, project.settings)).project.settings
        made = with_table(model, table, settings, progress, project.seal)
        made = replace(made, notes=(*made.notes, *notes))
        return quick(
            f"Import {name}",
            lambda now: with_variant(now.having_learned(made.data), name, made, show=True),
            *made.notes,
        )

    return Operation(f"Importing {name}", step, "open")


def awaits_table(project: Project) -> bool:
    """Whether it holds nothing but imported trees that have never had rows."""
    return (
        project.table is None
        and project.model is not None
        and all(each.tree.estimates.stated is not None and each.holdout is None for each in project.models)
    )


def add_table(table: Table) -> Operation:
    """For a project that awaits one. What was pruned or named stays."""

    def step(project: Project, progress: Progress) -> Operation:
        target, notes = target_in(project.shown, table)
        settings = Settings(target)
        joined = cache(lambda model: with_table(model, table, settings, progress))
        shown = joined(project.shown)
        variants = tuple(Variant(each.name, joined(each.model)) for each in project.variants)
        made = showing(replace(project, table=table, settings=settings, variants=variants), shown)

        def finish(now: Project, _: Progress) -> Result | Operation:
            return Result(made, (*notes, *shown.notes)) if now is project else add_table(table)

        return Operation(f"Add the table {table.name}", finish)

    return Operation(f"Counting on {table.name}", step, "open")

"""Keeping a project's table and settings, and the tree in view, in agreement."""

from dataclasses import dataclass, replace

from engine.data.formulas.columns import with_formulas
from engine.data.table import Kind, Table
from engine.editing.applying import (
    HOLDING_OUT,
    WEIGHING,
    Applied,
    applied,
    settings_behind,
    values_of,
    with_event,
)
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.problem import predicts_classes
from engine.notes import Note, Wording
from engine.project.displays import displays_of, with_displays
from engine.project.project import Project
from engine.settings import Algorithm, Criterion, Pruning, Settings

_NEEDS_ROWS = Wording("settings-need-rows", "These are the tree's settings. Changing them needs its rows.")
_PARTLY_IN_FORCE = Wording("partly-in-force", "Only the columns and limits are in force on the tree in view.")
_NOT_YET_IN_FORCE = Wording("not-in-force", "Some of what is set is not yet in force on the tree in view.")
_NEEDS_NEW_TREE = Wording("needs-new-tree", "Not in force until you grow a new tree: {settings}.")


@dataclass(frozen=True)
class Pending:
    """What is set but is not in force on the tree in view."""

    note: Note | None = None
    # Why the settings make no sense together.
    refusal: Note | None = None
    # Whether `in_force` would change the tree.
    can_apply: bool = False
    needs_new_tree: bool = False

    @property
    def notes(self) -> tuple[Note, ...]:
        return tuple(note for note in (self.note, self.refusal) if note is not None)


def in_force(project: Project) -> Project:
    """The tree in view follows the project's columns and settings as far as it can. Variants do not."""
    # A tree may have been growing while a column was relabelled.
    project = with_displays(project, displays_of(project))
    model = project.model
    if model is None:
        return project
    if not model.has_rows or project.table is None:
        return replace(project, model=with_event(model, project.settings.event))
    return replace(project, model=_applied(project, project.table, project.settings).model)


def _applied(project: Project, table: Table, settings: Settings) -> Applied:
    return applied(project.shown, table, settings, project.seal_for(project.shown))


def showing(project: Project, model: Model) -> Project:
    """With this tree in view, and with its own settings and its own reading of the columns."""
    settings = settings_behind(model, project.settings)
    if project.table is None or not model.has_rows:
        return replace(project, model=model, settings=settings)
    if model.holdout is None:
        # A tree that was recounted on all rows must not cost the next tree its holdout.
        settings = replace(settings, **values_of(project.settings, *HOLDING_OUT))
    if project.seal and not settings.sealed:
        # Nor may a tree from before the seal lead the next one to the sealed rows.
        settings = replace(settings, sealed=project.settings.sealed)
    table = _as_read_for(model, project.table)
    names = {column.name for column in table.columns}
    if not names.issuperset(settings.named_columns):
        settings = project.settings
    return reopened(replace(project, model=model, table=table, settings=settings))


def _as_read_for(model: Model, table: Table) -> Table:
    own, target = model.data.table, model.settings.target
    if own.cells is None or own.cells is not table.cells:
        return table
    if own.options == table.options:
        return table
    # A number with two values became classes only for this tree.
    was_recast = model.tree.classes and not own[target].spec.formula and not table[target].kind.has_labels
    if was_recast and target not in dict(own.options.kinds):
        own = replace(
            own, columns=tuple(table[target] if each.name == target else each for each in own.columns)
        )
    try:
        return with_formulas(own, table.specs)
    except InputError:
        # The user's formulas matter more than this tree's reading.
        return table


def reopened(project: Project) -> Project:
    """A saved project may hold settings that were never applied. Those that change no prediction now are."""
    model = project.model
    if model is None:
        return project
    if not model.has_rows or project.table is None:
        return showing(project, model)
    target = model.settings.target
    is_number = project.settings.target == target and project.table[target].kind is Kind.NUMBER
    if is_number and not model.tree.classes and predicts_classes(project.table, project.settings):
        # Version 0.1 took codes such as 1, 2, 3 for a number without being told to.
        project = replace(project, settings=replace(project.settings, criterion=Criterion.MSE))
    settings = replace(project.settings, **values_of(model.settings, *WEIGHING))
    made = _applied(project, model.data.table, settings).model
    return project if made is model else replace(project, model=replace(made, curve=model.curve))


def matters(name: str, settings: Settings, has_classes: bool) -> bool:
    """Whether the named setting has any effect beside these others, which must be resolved."""
    by_folds = settings.prune is Pruning.CV
    if settings.algorithm is Algorithm.AUTO and name in ("prune_rule", "prune_by"):
        return False
    return {
        "prune_rule": by_folds,
        "prune_by": (by_folds or settings.prune is Pruning.COMPLEXITY) and has_classes,
        "complexity": by_folds or settings.prune is Pruning.COMPLEXITY,
        "confidence": settings.prune is Pruning.PESSIMISTIC,
        "significance": settings.algorithm is Algorithm.CHAID,
        "effort": settings.optimise,
        "balance": has_classes,
        "costs": has_classes,
    }.get(name, True)


def pending(project: Project) -> Pending:
    model = project.model
    if model is None:
        return Pending()
    if not model.has_rows or project.table is None:
        return Pending(_NEEDS_ROWS())
    found = _applied(project, project.table, project.settings)
    if found.refusal:
        return Pending(_PARTLY_IN_FORCE(), found.refusal)
    if found.model is not model:
        return Pending(_NOT_YET_IN_FORCE(), can_apply=True)
    if not found.needs_new_tree:
        return Pending()
    *firsts, last = found.needs_new_tree
    listed = " and ".join(filter(None, (", ".join(firsts), last)))
    return Pending(_NEEDS_NEW_TREE(settings=listed), needs_new_tree=True)

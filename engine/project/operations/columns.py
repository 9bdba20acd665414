"""Adding, changing and removing derived columns, and replacing the table. The tree in view stays."""

from dataclasses import replace

from engine.analysis.leaks import formula_leaks
from engine.data.formulas.columns import COLUMN_EXAMPLE, with_derived, without_derived
from engine.data.formulas.terms import named_formula
from engine.data.table import Table
from engine.data.text import counted, quoted
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.problem import essential_columns
from engine.learning.sealing import seen_rows
from engine.notes import Wording
from engine.progress import Progress
from engine.project.in_force import in_force
from engine.project.operations.base import EDITING, Operation, Result
from engine.project.operations.edits import edit
from engine.project.operations.settings import NOW_IN_FORCE, put_table, suited
from engine.project.operations.trees import set_recounted
from engine.project.project import Project

_ADDED = Wording("column-added", "Added {column}. The tree in view stays, and the next one can use it.")


def set_column(name: str, formula: str) -> Operation:
    """A derived column of that name gets the new formula."""

    def step(project: Project, _: Progress) -> Operation:
        is_change = any(spec.name == name.strip() for spec in project.rows.specs)
        label = f"{'Change' if is_change else 'Add'} the column {name.strip()}"
        table = with_derived(project.rows, name, formula)

        def finish(now: Project, _: Progress) -> Result | Operation:
            if now.table is not project.table:
                return slow
            result, known = put_table(label, table)(now), formula_leaks(now.rows, now.settings.target)
            leaks = [leak.note for leak in formula_leaks(table, now.settings.target) if leak not in known]
            is_offered = not (is_change or leaks)
            notes = (
                _ADDED(column=name) if is_offered and each == NOW_IN_FORCE() else each
                for each in result.notes
            )
            return replace(result, notes=(*leaks, *notes))

        return Operation(label, finish)

    slow = Operation("Working out the column", step, f"column {name}")
    return slow


def remove_column(typed: str) -> Operation:
    def step(project: Project, _: Progress) -> Operation:
        name = project.rows.spelled(typed)
        table = without_derived(project.rows, name)
        if project.model is not None and name in project.model.needed_columns:
            raise InputError(
                f"{quoted(name)} cannot be removed while the tree in view uses it, "
                "in a split, a measure or a setting."
            )
        if name in essential_columns(project.rows.specs, project.settings):
            raise InputError(f"{quoted(name)} cannot be removed while a setting names it.")
        return put_table(f"Remove the column {name}", table)

    return Operation(f"Remove the column {typed}", step)


@edit("--derive NAME=FORMULA", "add or change a column, such as 'Share=Amount / Price'; 'NAME=' removes it")
def typed_column(text: str) -> Operation:
    name, formula = named_formula(text, *COLUMN_EXAMPLE)
    return set_column(name, formula) if formula else remove_column(name)


def replace_table(table: Table, recounted: Model) -> Operation:
    """With what `replacing.newer_table` gives."""

    def step(project: Project, _: Progress) -> Operation:
        made = set_recounted(table.name, recounted)(project)
        newer = made.project.with_table(table, suited(made.project.settings, table))
        if newer.seal and (rows := int((newer.seal.rows & seen_rows(recounted.data)).sum())):
            newer = newer.with_opening(f"Recounted on {table.name}, with {counted(rows, 'sealed row')}")
        made = replace(made, project=in_force(newer))
        return Operation(slow.label, lambda now, _: made if now is project else slow)

    slow = Operation(f"Replace the table with {table.name}", step, EDITING)
    return slow

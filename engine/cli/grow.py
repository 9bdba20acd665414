"""treewright grow"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from engine.analysis.leaks import leak_notes
from engine.analysis.wild_targets import wild_targets
from engine.cli.common import (
    add_result_flags,
    add_settings_flags,
    print_notes,
    report,
    save,
    settings_from,
    stderr_progress,
)
from engine.cli.reading import add_read_flags, read_options
from engine.data.formulas.columns import COLUMN_EXAMPLE, made_from, with_derived
from engine.data.formulas.terms import named_formula
from engine.data.profile import few_numbers
from engine.data.reading import read_table
from engine.data.table import Table
from engine.data.text import exact_number, quoted
from engine.learning.problem import Problem, prepare, reasons_not_to_use
from engine.project.operations import trees
from engine.project.project import Project
from engine.settings import Algorithm, Settings

_MOST_COLUMNS_NAMED = 12


def add_arguments(parser: ArgumentParser, algorithm: Algorithm | None = None) -> None:
    """`tune` and `forest` take these too, with a default algorithm of their own."""
    parser.add_argument("data", metavar="DATA")
    add_result_flags(parser)
    parser.add_argument(
        "--derive",
        action="append",
        default=[],
        metavar="NAME=FORMULA",
        help="add a column, such as 'Share=Amount / Price'; repeats",
    )
    add_settings_flags(parser, algorithm)
    add_read_flags(parser)


def open_project(arguments: Namespace) -> Project:
    settings = settings_from(arguments)
    formulas = [named_formula(text, *COLUMN_EXAMPLE) for text in arguments.derive]
    table = read_table(arguments.data, read_options(arguments), stderr_progress())
    for name, formula in formulas:
        table = with_derived(table, name, formula)
    return Project(table, _named_as_in(table, settings))


def open_problem(arguments: Namespace) -> tuple[Project, Problem]:
    project = open_project(arguments)
    return project, prepare(project.rows, project.settings)


def _named_as_in(table: Table, settings: Settings) -> Settings:
    return replace(settings, target=table.spelled(settings.target)).with_columns(table.spelled)


def print_problem_notes(problem: Problem) -> None:
    """What was chosen or left out. Call it after the work, so that an error stands alone."""

    print_notes([*problem.table.notes, *problem.notes, *_target_notes(problem)])
    print_notes([*_set_aside_notes(problem), *leak_notes(problem)])
    if wild := wild_targets(problem):
        print_notes([wild.note])


def _target_notes(problem: Problem) -> list[str]:
    """For a target that could be classes or a number, where the user has not said which."""

    name, options, values = problem.target.name, problem.table.options, few_numbers(problem.target)
    if (
        not values
        or problem.target.spec.formula
        or name in dict(options.kinds)
        or name in dict(options.orders)
    ):
        return []
    taken, kind, other = "as a number", "category", "as classes"
    if problem.classes:
        taken, kind, other = other, "number", taken
    flag = f"{name}={kind}" if name.isidentifier() else f'"{name}={kind}"'
    return [
        f"{quoted(name)} holds {len(values)} values from {exact_number(values[0])} to "
        f"{exact_number(values[-1])}, and is predicted {taken}. "
        f"--kind {flag} predicts it {other}."
    ]


def _set_aside_notes(problem: Problem) -> list[str]:

    settings, used = problem.settings, set(problem.features)
    # Leaks have notes of their own.
    leaks = made_from(problem.table.specs, [settings.target])
    by_choice = {*settings.ignore, settings.target, settings.weight, *leaks}
    reasons = reasons_not_to_use(problem.table, settings)
    named = [
        f"{column.name} ({reasons[position]})"
        for position, column in enumerate(problem.table.columns)
        if position not in used and column.name not in by_choice and not column.spec.is_automatic
    ]
    if len(named) > _MOST_COLUMNS_NAMED:
        named[_MOST_COLUMNS_NAMED:] = [f"{len(named) - _MOST_COLUMNS_NAMED:,} more"]
    return [f"Set aside {', '.join(named)}. Bring one back with --use."] if named else []


def run(arguments: Namespace) -> None:
    project = trees.grow()(open_project(arguments), stderr_progress()).project
    model = project.shown
    save(arguments, project)
    print_problem_notes(model.data)
    print_notes(note for note in model.notes if note not in model.data.notes)
    report(model, arguments.json)

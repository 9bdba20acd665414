"""treewright import"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.cli.common import add_result_flags, print_notes, report, save, stderr_progress
from engine.cli.reading import add_read_flags, read_options
from engine.data.reading import read_table
from engine.errors import InputError
from engine.importers.opening import read_model
from engine.project.operations.importing import add_imported, alone
from engine.project.project import Project
from engine.settings import ABOUT, Settings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a PMML file, or a skops file")
    parser.add_argument("data", nargs="?", metavar="DATA", help="the table to count and edit the tree on")
    add_result_flags(parser)
    parser.add_argument("--target", metavar="COL", help="the column that the tree predicts")
    parser.add_argument("--holdout", type=float, metavar="X", help=ABOUT["holdout"].help)
    add_read_flags(parser)


def run(arguments: Namespace) -> None:
    name = arguments.model.stem
    if arguments.data is None:
        if arguments.holdout is not None:
            raise InputError("--holdout needs DATA.")
        project = alone(name, read_model(arguments.model, stderr_progress(), arguments.target))
    else:
        model = read_model(arguments.model, stderr_progress())
        table = read_table(arguments.data, read_options(arguments), stderr_progress())
        adding = add_imported(name, model, arguments.target and table.spelled(arguments.target))
        project = adding(Project(table, Settings(holdout=arguments.holdout)), stderr_progress()).project
    save(arguments, project)
    print_notes([*(project.table.notes if project.table else ()), *project.shown.notes])
    report(project.shown, arguments.json)

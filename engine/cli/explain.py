"""Explain one row's prediction, and what would change it."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.analysis.one_row import row_of
from engine.analysis.row_report import explain, explanation_json, explanation_text
from engine.cli.common import (
    add_identifiers_flag,
    add_size_flag,
    check_identifiers,
    load_model,
    print_json,
    print_lines,
    print_notes,
    stderr_progress,
)
from engine.cli.reading import add_read_flags, read_options
from engine.data.names import meant
from engine.data.schema import Schema, with_unseen_labels
from engine.data.text import counted
from engine.errors import InputError
from engine.export.options import ExportOptions
from engine.export.pictures import Colours, PictureOptions
from engine.export.writing import NOT_THE_FOREST
from engine.project.storage.archive import load_project

_PICTURES = ("png", "svg", "pdf")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT")
    add("data", metavar="DATA")
    add("--row", type=int, required=True, metavar="N", help="the row's place in DATA, from 1")
    add(
        "--hold", action="append", default=[], metavar="COL", help="suggest no change to this column; repeats"
    )
    add("--json", action="store_true", help="print the path and the changes as JSON")
    add("-o", "--output", type=Path, metavar="PICTURE", help="draw it to a .png, .svg or .pdf file too")
    add_size_flag(add)
    add("--colours", type=Colours, choices=list(Colours), default=Colours.LIGHT, help="the picture's colours")
    add_identifiers_flag(parser)
    add_read_flags(parser)


def run(arguments: Namespace) -> None:
    output, progress = arguments.output, stderr_progress()
    if output is not None and (kind := output.suffix.lower()[1:]) not in _PICTURES:
        raise InputError(f"The picture is a .png, .svg or .pdf file, and {output.name} is none of those.")
    schema = Schema.of(load_model(arguments.project)).unchecked()
    # A formula that is held must be worked out, even if the tree never asks about it.
    formulas = [spec.name for spec in schema.columns if spec.formula]
    schema = schema.needing(*(meant(name, formulas) for name in arguments.hold))
    # The training rows say in what steps a column's values come, and how far apart they are.
    project = load_project(arguments.project, progress.part(0, 0.3), only=schema.used)
    table = with_unseen_labels(schema.read(arguments.data, read_options(arguments), progress.part(0.3, 0.9)))
    if not 1 <= arguments.row <= table.rows:
        raise InputError(
            f"There is no row {arguments.row}: {table.name} has {counted(table.rows, 'row')}, from 1."
        )
    held = dict.fromkeys(table.position(table.spelled(name)) for name in arguments.hold)
    explained = explain(
        project.shown, row_of(table, arguments.row - 1), f"Row {arguments.row:,}", held, progress
    )
    if output is not None:
        check_identifiers(project.shown, arguments)
        picture = PictureOptions(size=arguments.size, colours=arguments.colours)
        options = ExportOptions(picture=picture, explained=explained)
        arguments.painter(project.shown, options).save(kind, output, progress)
    print_notes([*table.notes, *([] if project.forest is None else [NOT_THE_FOREST()])])
    if arguments.json:
        print_json(explanation_json(explained))
    else:
        print_lines(explanation_text(explained).split("\n"))

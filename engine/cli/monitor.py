"""Compare a later file with the rows that a project's tree was grown on, or some rows with the rest."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.analysis.drift import monitor, monitor_part, read_later_file
from engine.analysis.drift_report import drift_json, drift_text, write_drift
from engine.cli.common import (
    add_identifiers_flag,
    check_identifiers,
    print_json,
    print_lines,
    print_notes,
    stderr_progress,
)
from engine.cli.reading import add_read_flags, is_counted_there, read_options
from engine.data.writing import check_table_path
from engine.errors import InputError
from engine.export.privacy import with_named_labels
from engine.files import atomic_path
from engine.project.project import model_in
from engine.project.storage.archive import load_project


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT")
    add("data", nargs="?", metavar="DATA", help="the later file or database, with or without the target")
    add(
        "--where",
        action="append",
        metavar="CONDITION",
        help="in place of DATA, compare the project's own rows that meet it with the rest; repeats",
    )
    add("--no-filter", action="store_true", help="count the rows that fail the training filter too")
    add("--json", action="store_true", help="print the indices and the nodes that moved as JSON")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="write every node to a .csv, .xlsx or .parquet file, or the JSON to a .json file",
    )
    add_identifiers_flag(parser)
    add_read_flags(parser)


def run(arguments: Namespace) -> None:
    if (arguments.data is None) == (arguments.where is None):
        raise InputError("Give a later file, or --where to compare some of the project's rows with the rest.")
    output = arguments.output
    writes_table = output is not None and output.suffix.lower() != ".json"
    if writes_table:
        check_table_path(output)
    progress = stderr_progress()
    project = load_project(arguments.project, progress.part(0, 0.2), with_forest=False)
    model = model_in(project, arguments.project)
    if writes_table:
        check_identifiers(model, arguments)
    if arguments.where:
        seal = project.seal_for(model)
        drift = monitor_part(model, arguments.where, not arguments.no_filter, progress.part(0.2, 1), seal)
    elif is_counted_there(arguments):
        from engine.export.counting.counter import monitor_database

        drift = monitor_database(model, arguments.data, not arguments.no_filter, progress.part(0.2, 1))
    else:
        table = read_later_file(model, arguments.data, read_options(arguments), progress.part(0.2, 0.5))
        drift = monitor(model, table, not arguments.no_filter, progress.part(0.5, 1))
    written = write_drift(with_named_labels(model), drift, output) if writes_table else []
    if output is not None and not writes_table:
        with atomic_path(output) as draft:
            draft.write_text(json.dumps(drift_json(drift), ensure_ascii=False) + "\n", "utf-8")
    print_notes([*drift.notes, *written])
    if arguments.json:
        print_json(drift_json(drift))
    else:
        print_lines(drift_text(model, drift).split("\n"))

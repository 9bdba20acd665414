"""List a tree's segments, the totals of its actions, and a swap set."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from engine.analysis.segment_report import segments_json, segments_table, segments_text
from engine.analysis.segments import OwnRows, Segments
from engine.analysis.swap_set import Decisions, OldPolicy, OldTree, column_decisions, file_column, swap_set
from engine.cli.common import (
    add_identifiers_flag,
    check_identifiers,
    print_json,
    print_lines,
    print_notes,
    stderr_progress,
)
from engine.cli.reading import add_read_flags, is_counted_there, read_options
from engine.data.names import meant
from engine.data.schema import Schema
from engine.data.table import Table
from engine.data.text import quoted, some_quoted
from engine.data.writing import check_table_path, write_table
from engine.errors import InputError
from engine.export.privacy import with_named_labels
from engine.files import atomic_path
from engine.learning.model import Model
from engine.learning.samples import ScoredRows, usable_rows
from engine.progress import Progress
from engine.project.project import Project, model_in
from engine.project.storage.archive import load_project


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT")
    add("data", nargs="?", metavar="DATA", help="count this file or database, with or without the target")
    add(
        "--on",
        type=str.lower,
        choices=[rows.value for rows in OwnRows],
        help="Which of the project's rows. Default: training. All leaves out the sealed ones.",
    )
    add("--against", metavar="COL|VARIANT", help="add the swap set against these old decisions")
    add("--json", action="store_true", help="print the figures as JSON")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="write the segments to a .csv, .xlsx or .parquet file, or everything to a .json file",
    )
    add_identifiers_flag(parser)
    add_read_flags(parser)


def run(arguments: Namespace) -> None:
    if arguments.data and arguments.on:
        raise InputError("Give a file to count or --on, not both.")
    output, progress = arguments.output, stderr_progress()
    writes_json = output is not None and output.suffix.lower() == ".json"
    if output is not None and not writes_json:
        check_table_path(output)
    project = load_project(arguments.project, progress, with_rows=arguments.data is None, with_forest=False)
    model, notes = model_in(project, arguments.project), []
    model.check_figures("A list of segments")
    if output is not None:
        check_identifiers(model, arguments)
    if arguments.data:
        sample, old = _counted(project, model, arguments, progress)
        segments, notes = Segments.of(model, sample), list(sample.origin.notes)
    else:
        segments, old = Segments.of(model, OwnRows(arguments.on or OwnRows.TRAINING)), None
    if old is None and arguments.against is not None:
        old = old_decisions(project, arguments.against, segments.sample.table, bool(arguments.data))
    swap = None if old is None else swap_set(segments, old)

    if output is not None:
        segments = replace(segments, ranked=replace(segments.ranked, model=with_named_labels(model)))
    report = segments_json(segments, swap)
    if writes_json:
        with atomic_path(output) as draft:
            draft.write_text(json.dumps(report, ensure_ascii=False, allow_nan=False) + "\n", "utf-8")
    elif output is not None:
        notes += write_table(segments_table(report["segments"]), output, progress)
    print_notes(notes)
    if arguments.json:
        print_json(report)
    else:
        print_lines(segments_text(segments, report).split("\n"))


def _counted(
    project: Project, model: Model, arguments: Namespace, progress: Progress
) -> tuple[ScoredRows, Decisions | None]:
    """A database gives the old decisions too, since its rows are not at hand afterwards."""
    data, typed = arguments.data, arguments.against
    if not is_counted_there(arguments):
        schema = Schema.of(model).wanting(model.settings.target, *model.measure_columns)
        return usable_rows(schema.read(data, read_options(arguments), progress), model.settings), None
    from engine.export.counting.counter import count_segments, database_columns

    if typed is None:
        return count_segments(model, data, None, progress)
    derived = [spec.name for spec in model.columns if spec.formula]
    column = meant(typed, [*database_columns(data, progress), *derived])
    return count_segments(model, data, basis_meant(project, typed, column, data.name), progress)


def old_decisions(project: Project, typed: str, table: Table, is_other_file: bool = False) -> Decisions:
    """What --against names: a column or a variant."""
    column = next((each for each in table.columns if each.name == table.spelled(typed)), None)
    if is_other_file and not (column and column.spec.formula):
        column = file_column(table, typed)
    basis = basis_meant(project, typed, column.name if column else None, table.name)
    if isinstance(basis, OldTree):
        return OldPolicy(basis).decide(table)
    assert column is not None
    return column_decisions(column)


def basis_meant(project: Project, typed: str, column: str | None, table: str) -> OldTree | str:
    """A variant, or else the column that was found for what was typed."""
    variants = {variant.name: variant.model for variant in project.variants}
    variant = meant(typed, variants)
    if column is not None and variant is not None and (column == typed) == (variant == typed):
        raise InputError(f"{quoted(typed)} is both a column and a variant. Rename the variant.")
    if variant is not None and (column is None or variant == typed):
        return OldTree(variants[variant], variant)
    if column is None:
        kept = f"The variants are {some_quoted(list(variants))}." if variants else "There are no variants."
        raise InputError(f"{quoted(typed)} is neither a column of {table} nor a variant. {kept}")
    return column

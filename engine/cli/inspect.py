"""`treewright inspect`: a table's columns and how they were read."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from engine.cli.common import print_json, printable, stderr_progress
from engine.cli.reading import add_read_flags, read_options
from engine.data.profile import distinct_count, present_values, reasons_to_set_aside, values_in_brief
from engine.data.reading import read_table
from engine.data.table import Column, Kind
from engine.data.text import counted, date_text
from engine.parallel import parallel_map


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_read_flags(parser)


def _facts(column: Column, reason: str | None) -> dict[str, Any]:

    values = present_values(column)
    facts: dict[str, Any] = {
        "name": column.name,
        "kind": column.kind.value,
        "missing": len(column.values) - len(values),
        "distinct": distinct_count(column),
        "set_aside": reason,
    }
    if not column.kind.has_labels:
        facts |= {"min": None, "max": None}
        if len(values):
            ends = {"min": float(values.min()), "max": float(values.max())}
            dated = column.kind is Kind.DATE
            facts |= {
                end: date_text(value).replace(" ", "T") if dated else value for end, value in ends.items()
            }
    return facts


def run(arguments: Namespace) -> None:

    table = read_table(arguments.data, read_options(arguments), stderr_progress())
    columns = parallel_map(
        lambda pair: _facts(*pair), list(zip(table.columns, reasons_to_set_aside(table), strict=True))
    )
    if arguments.json:
        print_json(
            {"rows": table.rows, "columns": columns, "notes": [note.on_command_line for note in table.notes]}
        )
        return
    rows = [["column", "kind", "blank", "distinct", "values"]]
    for column, facts in zip(table.columns, columns, strict=True):
        brief = f"set aside: {facts['set_aside']}" if facts["set_aside"] else values_in_brief(column)
        rows.append([column.name, facts["kind"], f"{facts['missing']:,}", f"{facts['distinct']:,}", brief])
    width = min(40, max(len(row[0]) for row in rows))
    print(
        printable(f"{table.name}: {counted(table.rows, 'row')}, {counted(len(columns), 'column')}"),
        end="\n\n",
    )
    for name, kind, blank, distinct, brief in rows:
        print(printable(f"{name:{width}}  {kind:8}  {blank:>9}  {distinct:>9}  {brief}"))
    for number, note in enumerate(table.notes):
        print("Note:" if number else "\nNote:", printable(note.on_command_line))

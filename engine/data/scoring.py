"""Reading a new file's cells as the columns that a tree was grown on."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.arrays import Floats
from engine.data import arrow, categories, conventions, kinds, labels
from engine.data.arrow import Cells
from engine.data.building import source_of, with_blanks
from engine.data.cells import plain_cells
from engine.data.findings import Declared, Findings
from engine.data.names import folded
from engine.data.numbers import ALWAYS_BLANK, BLANK_MARKS
from engine.data.options import ReadOptions
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import counted, quoted, some_quoted
from engine.errors import InputError
from engine.progress import Progress
from engine.threads import spread


def _bare(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", folded(name))


def _positions_by_name(names: Sequence[str], specs: Sequence[ColumnSpec]) -> dict[str, int]:
    """The same name first, then in any case, then with any marks between its words, if only one fits."""
    found: dict[str, int] = {}
    for key in (str, folded, _bare):
        taken = set(found.values())
        offered: dict[str, list[int]] = {}
        wanted: dict[str, list[str]] = {}
        for position, name in enumerate(names):
            if position not in taken:
                offered.setdefault(key(name), []).append(position)
        for spec in specs:
            if spec.name not in found:
                wanted.setdefault(key(spec.name), []).append(spec.name)
        found |= {
            own[0]: offered[text][0]
            for text, own in wanted.items()
            if len(own) == len(offered.get(text, ())) == 1
        }
    return found


def _fits(cells: Cells, spec: ColumnSpec) -> bool:
    some = arrow.sample(cells)
    if spec.kind.has_labels:
        # Free text is never the same twice, and a project omits the labels that its trees do not use.
        unread = np.count_nonzero(categories.positions_in(some, spec) == len(spec.labels))
        return bool(2 * unread <= len(some)) or not 0 < len(spec.labels) <= 50
    return 2 * len(kinds.measure(some, spec).stray_rows) <= len(some)


def _names_by_place(
    cells: pa.Table, specs: Sequence[ColumnSpec], needed: Collection[str], name: str
) -> list[str]:
    """A file without a header has the training file's columns in their order, perhaps less the target."""
    layouts = [list(specs)] if cells.num_columns == len(specs) else []
    if cells.num_columns == len(specs) - 1:
        spare = [spec for spec in specs if spec.name not in needed][-200:]
        layouts = [[spec for spec in specs if spec is not absent] for absent in reversed(spare)]
    fitting = [layout for layout in layouts if all(map(_fits, cells.columns, layout))]
    places = {tuple(place for place, spec in enumerate(layout) if spec.name in needed) for layout in fitting}
    if len(places) != 1:
        raise InputError(
            f"{name} has no header, and its {counted(cells.num_columns, 'column')} cannot be matched "
            f"to the tree's {len(specs)}. Add a first line with the names: "
            f"{some_quoted([spec.name for spec in specs], 20)}."
        )
    return [spec.name for spec in fitting[0]]


def _measured(cells: Cells, spec: ColumnSpec, trained: ColumnSpec, findings: Findings) -> kinds.Measured:
    read = kinds.measure(cells, spec)
    name = quoted(spec.name)
    if len(read.stray_rows) > max(read.present, 1) or (len(read.stray_rows) and len(read.values) == 1):
        raise InputError(
            f"{name} must hold {spec.kind}s, but holds {some_quoted(read.strays, 3)} "
            f"({findings.places(read.stray_rows)})."
        )
    if read.unit and trained.unit and folded(read.unit) != folded(trained.unit):
        raise InputError(
            f"{name} is in {quoted(read.unit)} here, but was in {quoted(trained.unit)} in training."
        )
    if read.present and (read.unit == "%") != (trained.unit == "%"):
        where = "here but not in training" if read.unit == "%" else "in training but not here"
        findings.doubt(f"{name} has percent signs {where}. 12% counts as 12, not 0.12.")
    if spec.kind is Kind.DATE and read.present and kinds.likely_kind(cells, ()) is Kind.NUMBER:
        findings.notes.append(
            f"{name} holds numbers, which were read as a spreadsheet's days or as yyyymmdd."
        )
    kinds.note_unread(spec, read, findings)
    return read


def _labelled(cells: Cells, spec: ColumnSpec, declared: Declared, marks: Collection[str]) -> Floats:
    texts, positions = labels.spellings(cells)
    # What was a value in training stays one.
    spec = with_blanks(
        spec, [mark for mark in (*ALWAYS_BLANK, *marks) if mark in texts and mark not in spec.labels]
    )
    found = labels.label_positions(spec, texts)
    if named := dict(declared.labels):
        by_label = labels.label_positions(spec, [named.get(text, text) for text in texts])
        found = np.where((by_label < len(spec.labels)) & (found == found), by_label, found)
    return found[positions]


def table_like(
    cells: pa.Table,
    specs: Sequence[ColumnSpec],
    needed: Collection[str],
    name: str,
    options: ReadOptions,
    findings: Findings,
    progress: Progress,
) -> Table:
    if not cells.num_columns:
        raise InputError(f"{name} is empty.")
    if findings.guesses.get("header_row") == 0:
        cells = cells.rename_columns(_names_by_place(cells, specs, needed, name))
        findings.notes.append("There is no header, so the columns were taken in the training file's order.")
    cells = plain_cells(cells, findings)
    places = _positions_by_name(cells.column_names, specs)
    if missing := [spec.name for spec in specs if spec.name in needed and spec.name not in places]:
        raise InputError(
            f"{name} lacks {counted(len(missing), 'column')} that the tree needs: {some_quoted(missing, 50)}."
        )
    trained = {spec.name: spec for spec in specs}
    present = [spec for spec in specs if spec.name in places]
    sources = {spec.name: cells.column(places[spec.name]) for spec in present}
    declared = {spec.name: Declared.of(cells.field(places[spec.name])) for spec in present}
    own = conventions.settle(list(sources.values()), present, options, findings, needed)
    own = [with_blanks(spec, (*declared[spec.name].blanks, *options.blanks_of(spec.name))) for spec in own]

    def measured(spec: ColumnSpec) -> tuple[kinds.Measured, Findings]:
        progress.check()
        found = findings.fork()
        if spec.name in needed:
            return _measured(sources[spec.name], spec, trained[spec.name], found), found
        read = kinds.measure(sources[spec.name], spec)
        kinds.note_unread(spec, read, found)
        return read, found

    values: dict[str, Floats] = {}
    marks: set[str] = set()
    continuous = [spec for spec in own if not spec.kind.has_labels]
    for spec, (read, found) in zip(continuous, spread(measured, continuous), strict=True):
        values[spec.name] = read.values
        marks.update(mark for mark in read.marks if mark in BLANK_MARKS)
        findings.join(found)
    labelled = [spec for spec in own if spec.kind.has_labels]
    codes = spread(lambda spec: _labelled(sources[spec.name], spec, declared[spec.name], marks), labelled)
    values |= {spec.name: each for spec, each in zip(labelled, codes, strict=True)}
    absent = np.full(cells.num_rows, np.nan)
    columns = tuple(Column(spec, values.get(spec.name, absent)) for spec in specs)
    return Table(columns, name, tuple(findings.notes), cells, options, source_of(findings))


def places_in_file(table: Table) -> dict[str, int]:
    """For a table read for scoring: the columns that the file has, and where each is among its cells."""
    assert table.cells is not None
    return _positions_by_name(table.cells.column_names, table.specs)


def with_unseen_labels(table: Table) -> Table:
    """For a table read for scoring: each category's unseen values become labels after the known ones."""
    assert table.cells is not None
    cells, places = table.cells, places_in_file(table)

    def extended(column: Column) -> Column:
        spec = column.spec
        unseen = column.values == len(spec.labels)
        if spec.kind is not Kind.CATEGORY or not unseen.any():
            return column
        texts, positions = labels.spellings(arrow.kept(cells.column(places[spec.name]), unseen))
        named = dict(Declared.of(cells.field(places[spec.name])).labels)
        texts = [named.get(text, text) for text in labels.whole_numbers(texts)]
        new = {folded(text) if spec.ignores_case else text: text for text in sorted(texts, reverse=True)}
        spec = replace(spec, labels=(*spec.labels, *labels.natural_order(new.values())))
        values = column.values.copy()
        values[unseen] = labels.label_positions(spec, texts)[positions]
        return Column(spec, values)

    return replace(table, columns=tuple(map(extended, table.columns)))

"""From cells to a Table of typed columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.cells import plain_cells
from engine.data.findings import Declared, Findings
from engine.data.inference import categories, conventions, kinds
from engine.data.limits import check_size
from engine.data.names import meant
from engine.data.options import ReadOptions
from engine.data.profile import suspected_blanks
from engine.data.table import Column, ColumnSpec, Kind, Source, Table
from engine.data.text import exact_number, quoted, some_quoted
from engine.data.values import dates, labels, numbers, places
from engine.errors import InputError
from engine.notes import Note, Wording
from engine.parallel import parallel_map
from engine.progress import SILENT, Progress

# Above this many rows, the text of a column of measurements is not kept beside its numbers.
_MOST_ROWS_AS_TEXT = 50_000
_MOST_CELLS_KEPT_TWICE = 5_000_000
_ROWS_FOR_THREADS = 300_000

_BLANK_EVERYWHERE = Wording(
    "blank-everywhere", "{marks} means blank in every column, since the number columns use it so."
)
_READ_AS_BLANK = Wording("read-as-blank", "{marks} was read as blank{among}.")
_KEPT_AS_VALUE = Wording(
    "kept-as-value",
    "{blank!r} is a value in {columns}, since no number column uses it for blanks.",
    "--blank={blank} makes it blank.",
    "“Declare values blank”, in a column's menu, makes it blank.",
)
_SUSPECTED_BLANK = Wording(
    "suspected-blank",
    "{blank} recurs far from the other values in {columns}.",
    "If it stands for a missing value, --blank={blank} makes it blank.",
    "If it stands for a missing value, “Declare values blank”, in a column's menu, makes it blank.",
)


def with_blanks(spec: ColumnSpec, blanks: Sequence[str]) -> ColumnSpec:
    """The spec with more values that mean blank. One that is a number covers all its spellings."""
    if not blanks:
        return spec
    values = numbers.parse_numbers(arrow.from_texts(blanks), spec.decimal).values.tolist()
    found = [value for value in values if math.isfinite(value) and spec.kind not in (Kind.DATE, Kind.TIME)]
    texts = [
        text
        for text, value in zip(blanks, values, strict=True)
        if spec.kind is not Kind.NUMBER or value not in found
    ]
    return replace(
        spec,
        blank_texts=tuple(dict.fromkeys((*spec.blank_texts, *texts))),
        blank_numbers=tuple(dict.fromkeys((*spec.blank_numbers, *found))),
    )


def _named_as_in(names: Sequence[str], options: ReadOptions, table_name: str) -> ReadOptions:
    """The options with each column under its name in the file, whatever case it was typed in."""
    # The empty name stands for every column.
    offered = {"", *names}

    def known(name: str) -> str:
        if (found := meant(name, offered)) is None:
            raise InputError(
                f"{table_name} has no column {name!r}. Its columns are {some_quoted(names, 20)}."
            )
        return found

    return replace(
        options,
        kinds=tuple((known(name), kind) for name, kind in options.kinds),
        orders=tuple((known(name), order) for name, order in options.orders),
        blanks=tuple((known(name), value) for name, value in options.blanks),
    )


def _are_slight(sources: Sequence[Cells]) -> bool:
    """Whether the columns are short and need no parsing, so that reading them is mostly Python's work."""
    needs_parsing = (pa.string(), pa.float32())
    return len(sources[0]) < _ROWS_FOR_THREADS and sum(own.type in needs_parsing for own in sources) < 2


def _columns(cells: pa.Table, options: ReadOptions, findings: Findings, progress: Progress) -> list[Column]:
    names, sources = cells.column_names, cells.columns
    declared = [Declared.of(field) for field in cells.schema]
    orders = dict(options.orders)
    asked = dict.fromkeys(orders, Kind.ORDERED) | {name: Kind(kind) for name, kind in options.kinds}
    blanks = [(*declared[index].blanks, *options.blanks_of(name)) for index, name in enumerate(names)]
    chosen = [asked.get(name) or said.kind for name, said in zip(names, declared, strict=True)]
    specs = [
        ColumnSpec(name, kind or kinds.likely_kind(source, own), as_stored=False)
        for name, kind, source, own in zip(names, chosen, sources, blanks, strict=True)
    ]
    sources = [
        own if spec.kind.has_labels else arrow.decoded(own) for own, spec in zip(sources, specs, strict=True)
    ]
    specs = conventions.settle(sources, specs, options, findings)
    found = [findings.fork() for _ in specs]
    done: list[int] = []
    is_slight = _are_slight(sources)

    def measured(index: int) -> Column | None:
        if specs[index].kind.has_labels:
            return None
        progress.report(len(done) / len(specs), "Reading the columns")
        done.append(index)
        column = kinds.measured_column(
            sources[index], with_blanks(specs[index], blanks[index]), bool(chosen[index]), found[index]
        )
        return column and column.flagged()

    columns = parallel_map(measured, range(len(specs)), is_slight)
    used = {text for column in columns if column for text in column.spec.blank_texts}.union(
        findings.blank_marks
    )
    shared = [mark for mark in numbers.BLANK_MARKS if mark in used]

    def labelled(index: int) -> Column:
        if column := columns[index]:
            return column
        progress.check()
        name, kind = names[index], specs[index].kind
        spec = ColumnSpec(name, Kind.CATEGORY, as_stored=False)
        if kind is Kind.ORDERED:
            spec = replace(spec, kind=kind, labels=orders.get(name, ()))
        spec = with_blanks(
            spec, (*blanks[index], *(mark for mark in shared if mark not in dict(declared[index].labels)))
        )
        return categories.labelled_column(sources[index], spec, declared[index], found[index])

    result = parallel_map(labelled, range(len(specs)), is_slight)
    for each in found:
        findings.join(each)
    _note_blank_marks(result, shared, findings)
    return result


def _note_blank_marks(columns: Sequence[Column], shared: Sequence[str], findings: Findings) -> None:
    used = {text for column in columns for text in column.spec.blank_texts}
    if shared:
        findings.notes.append(_BLANK_EVERYWHERE(marks=some_quoted(shared)))
    if others := [mark for mark in (*numbers.ALWAYS_BLANK, *numbers.BLANK_WORDS) if mark in used]:
        among = " among numbers" if set(others) <= set(numbers.BLANK_WORDS) else ""
        findings.notes.append(_READ_AS_BLANK(marks=some_quoted(others), among=among))
    tidied = [column.spec for column in columns if len(column.spec.labels) <= labels.MOST_TIDIED]
    for mark in ("NA", "N/A", "n/a", "NULL", "null", "NaN", "nan"):
        if holders := [spec.name for spec in tidied if mark in spec.labels]:
            findings.notes.append(_KEPT_AS_VALUE(blank=mark, columns=some_quoted(holders)))


def _note_sentinels(columns: Sequence[Column], findings: Findings) -> None:
    for value, names in suspected_blanks(columns).items():
        findings.notes.append(_SUSPECTED_BLANK(blank=exact_number(value), columns=some_quoted(names, 3)))


def _compacted(cells: pa.Table, columns: Sequence[Column]) -> pa.Table:
    """A large table's measurements are kept once, as numbers that the cells share with the column."""

    def smaller(source: Cells, column: Column) -> Cells:
        spec, first = column.spec, column.values[:1000]
        if spec.kind is not Kind.NUMBER or spec.unit or spec.blank_numbers:
            return source
        if arrow.is_text(source):
            lossless = set(numbers.NOT_VALUES).issuperset(spec.blank_texts)
            worthwhile = lossless and len(set(first[first > np.floor(first)].tolist())) > 200
        else:
            is_copied = pa.types.is_float64(source.type) and (source.null_count or source.num_chunks > 1)
            worthwhile = is_copied and cells.num_rows * cells.num_columns > _MOST_CELLS_KEPT_TWICE
        return arrow.from_numpy(column.values) if worthwhile else source

    if cells.num_rows <= _MOST_ROWS_AS_TEXT:
        return cells
    pairs = zip(cells.columns, columns, strict=True)
    arrays = parallel_map(lambda pair: smaller(*pair), pairs, _are_slight(cells.columns))
    fields = [field.with_type(array.type) for field, array in zip(cells.schema, arrays, strict=True)]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def source_of(findings: Findings) -> Source:
    return Source(None, ReadOptions(**findings.guesses), findings.sheets, tuple(findings.doubts))


def table_from_cells(
    cells: pa.Table,
    name: str = "table",
    options: ReadOptions = ReadOptions(),
    findings: Findings | None = None,
    progress: Progress = SILENT,
) -> Table:
    """Guess each column's kind, except where the options give it."""
    findings = findings or Findings()
    check_size(cells.num_rows, cells.num_columns)
    if not cells.num_columns:
        raise InputError(f"{name} is empty.")
    if not cells.num_rows:
        raise InputError(f"{name} has a header but no rows.")
    cells = plain_cells(cells, findings)
    options = _named_as_in(cells.column_names, options, name)
    columns = _columns(cells, options, findings, progress)
    _note_sentinels(columns, findings)
    return Table(
        tuple(columns), name, tuple(findings.notes), _compacted(cells, columns), options, source_of(findings)
    )


def _reread(table: Table, names: Sequence[str], options: ReadOptions) -> Table:
    """Some columns read again under new options. The others are shared."""
    if table.cells is None:
        raise InputError(f"{table.name} no longer has its original cells. Open the file again.")
    if derived := next((name for name in names if table[name].spec.formula), None):
        raise InputError(f"{quoted(derived)} is made by a formula, which decides its kind and its blanks.")
    marks = {mark for spec in table.specs if not spec.kind.has_labels for mark in spec.blank_texts}
    # Columns keep the conventions that the whole file gave them.
    alike: dict[tuple[str | None, str], list[str]] = {}
    for name in names:
        old = table[name].spec
        alike.setdefault((old.decimal if old.kind is Kind.NUMBER else None, old.date_order), []).append(name)
    findings = Findings(blank_marks=marks)
    new: dict[str, Column] = {}
    for (decimal, order), group in alike.items():
        own = replace(options, date_order=options.date_order or order or None)
        findings.guesses["decimal"] = decimal
        new |= {column.name: column for column in _columns(table.cells.select(group), own, findings, SILENT)}
    for name, column in new.items():
        new[name] = column.shown_as(table[name].spec.display)
    reread = set(names)
    notes = [
        note for note in _unanswered(table.notes, options.blanks_of("")) if note.value("column") not in reread
    ]
    notes += [note for note in findings.notes if note.value("column") in reread]
    columns = tuple(new.get(column.name, column) for column in table.columns)
    return replace(table, columns=columns, notes=tuple(dict.fromkeys(notes)), options=options)


def _unanswered(notes: Sequence[Note], blanks: Sequence[str]) -> tuple[Note, ...]:
    """Without those that suggest making one of these values blank."""
    return tuple(note for note in notes if note.value("blank") not in blanks)


def as_classes(table: Table, name: str) -> Table:
    """A column of numbers with each number as a label. What was blank among numbers stays blank."""
    old = table[name]
    different = np.unique(old.values[old.values == old.values])
    spec = replace(old.spec, kind=Kind.CATEGORY, labels=tuple(map(exact_number, different)), is_flag=False)
    new = Column(spec, np.where(old.values == old.values, np.searchsorted(different, old.values), np.nan))
    return replace(table, columns=tuple(new if column is old else column for column in table.columns))


def with_kind(table: Table, name: str, kind: Kind, order: Sequence[str] = ()) -> Table:
    """`order` lists an ordered column's values from lowest to highest."""
    options = table.options
    chosen = (*(pair for pair in options.kinds if pair[0] != name), (name, str(kind)))
    orders = tuple(pair for pair in options.orders if pair[0] != name) + (
        ((name, tuple(order)),) if order else ()
    )
    return _reread(table, [name], replace(options, kinds=chosen, orders=orders))


def with_declared_blanks(table: Table, name: str, values: Sequence[str], everywhere: bool = False) -> Table:
    """These values, and no longer those declared before, mean blank in this column or in all."""
    scope = "" if everywhere else name
    before = table.options.blanks
    dropped_everywhere = [value for column, value in before if not column and value not in values]
    blanks = [pair for pair in before if pair[0] not in (name, scope) and (pair[0] or pair[1] in values)]
    if not everywhere:
        blanks += [
            (other.name, value)
            for value in dropped_everywhere
            for other in table.columns
            if other.name != name and not other.spec.formula
        ]
    options = replace(
        table.options, blanks=tuple(dict.fromkeys((*blanks, *((scope, value) for value in values))))
    )
    changed = [
        each.name
        for each in table.columns
        if not each.spec.formula
        and set(options.blanks_of(each.name)) != set(table.options.blanks_of(each.name))
    ]
    return _reread(table, changed, options)


def with_suspected_blank(table: Table, value: str, names: Sequence[str]) -> Table:
    """The value means blank in these columns, beside any declared before. The note that suggested it goes."""
    names = [name for name in names if not table[name].spec.formula]
    options = replace(table.options, blanks=(*table.options.blanks, *((name, value) for name in names)))
    return _reread(replace(table, notes=_unanswered(table.notes, [value])), names, options)


def typed_place(spec: ColumnSpec, text: str) -> float:
    """A label's position or, for a value between two of an ordered column's, a fraction between theirs."""
    position = float(categories.positions_in(arrow.from_texts([text.strip()]), spec)[0])
    if spec.kind is Kind.ORDERED and position == len(spec.labels):
        return float(np.nan_to_num(places.places_among(spec, [text.strip()])[0], nan=position))
    return position


def parse_value(spec: ColumnSpec, text: str) -> float:
    """One typed value as the column holds it. An empty text is blank.

    An unknown label is unseen, unless it has a place on an ordered column's scale.
    """
    if spec.kind.has_labels:
        return float(places.nearest_labels(np.array(typed_place(spec, text))))
    cells = arrow.from_texts([text.strip()])
    if spec.kind is Kind.DATE:
        order, unsure = dates.order_shown(cells)
        if unsure and not spec.date_order:
            raise InputError(f"{text!r} could be day first or month first. Write it like 2024-01-31.")
        spec = replace(spec, date_order=order or spec.date_order)
    # Numbers are shown with a point, whatever the file had, so a typed point is always a decimal point.
    read = kinds.measure(cells, replace(spec, decimal=".") if "." in text else spec)
    if read.strays or len(read.endless_rows):
        example = " Write it like 15:30." if spec.kind is Kind.TIME else ""
        raise InputError(f"{quoted(text)} is not a {spec.kind}, which {quoted(spec.name)} needs.{example}")
    return float(read.values[0])

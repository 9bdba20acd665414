"""The columns that a tree or a forest needs from a file, and how the file's cells become its inputs."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.cells import plain_cells
from engine.data.findings import Declared, Findings
from engine.data.formulas.columns import derived_again, made_from, with_sources
from engine.data.inference import categories, conventions, kinds
from engine.data.inference.building import source_of, with_blanks
from engine.data.location import Location
from engine.data.names import folded, meant
from engine.data.options import ChoiceNeeded, ReadOptions
from engine.data.readers.choosing import read_cells
from engine.data.readers.request import ReadRequest
from engine.data.stored import stored_cells
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import counted, quoted, some, some_quoted, time_text
from engine.data.values import labels, times
from engine.data.values.numbers import ALWAYS_BLANK, BLANK_MARKS
from engine.data.values.percentages import shifted
from engine.data.values.places import nearest_labels, places_among
from engine.errors import InputError
from engine.notes import Note, Wording
from engine.parallel import parallel_map
from engine.progress import SILENT, Progress

LACKS_COLUMNS = Wording("lacks-columns", "{file} lacks {count} that the tree needs: {columns}.")
_BY_PLACE = Wording(
    "columns-by-place", "There is no header, so the columns were taken in the training file's order."
)
_STRAYS = Wording("holds-strays", "{column} must hold {kind}s, but holds {cells} ({where}).")
_OTHER_UNIT = Wording("other-unit", "{column} is in {unit} here, but was in {trained} in training.")
_OTHER_CLOCK = Wording(
    "other-clock",
    "{column} is about {usual} here, but was about {trained} in training. A time such as 45:30 is read as "
    "hours and minutes. If it means minutes, write it 0:45:30 in {where}.",
)
_DAY_NUMBERS = Wording(
    "day-numbers", "{column} holds numbers, which were read as a spreadsheet's days or as yyyymmdd."
)
_PERCENT_SCALE = Wording("percent-scale", "{column} has percent signs {where}. 12% counts as {scale}.")
_NEAREST = Wording(
    "nearest-label",
    "{column}: a value that training did not have counts as the nearest one that it had: {cells}.",
)
_NO_PLACE = Wording("no-place", "{problem} Those cells became blank.")


def lacks_columns(file: str, names: Sequence[str]) -> InputError:
    count = counted(len(names), "column")
    return InputError(LACKS_COLUMNS(file=file, count=count, columns=some_quoted(names, 50)))


class Learned(Protocol):
    """A tree or a forest: the columns that it was grown on, and the positions of those that it asks about."""

    @property
    def columns(self) -> tuple[ColumnSpec, ...]: ...

    @property
    def used_columns(self) -> tuple[int, ...]: ...

    @property
    def row_check(self) -> Callable[[Table], None] | None: ...


@dataclass(frozen=True)
class Schema:
    """Maps a model's inputs to a file's columns. Only needed columns must be there, and must be readable."""

    # Every column of the training table. A table that is read has exactly these, and an absent one is blank.
    columns: Sequence[ColumnSpec]
    # Those that splits ask about, so each of their values must be known or have a place.
    inputs: Sequence[str]
    # Those that a task needs besides, such as the target. Their unseen labels stay unseen.
    extras: Sequence[str] = ()
    # Those that are read as carefully as the extras, but only if the file has them.
    wanted: Sequence[str] = ()
    # Raises for a table with rows that cannot be scored. Every table that is read passes it.
    check: Callable[[Table], None] | None = None

    @staticmethod
    def of(learned: Learned) -> Schema:
        inputs = tuple(learned.columns[at].name for at in learned.used_columns)
        return Schema(learned.columns, inputs, check=learned.row_check)

    def unchecked(self) -> Schema:
        """For a table whose rows will not all be scored."""
        return replace(self, check=None)

    def covers(self, other: Schema) -> bool:
        """Whether a table that this one read has all that the other would ask of it."""
        return other.needed <= self.needed and other.check is None

    def needing(self, *names: str | None) -> Schema:
        """With further columns. None, as for a weight that is not set, adds nothing."""
        return replace(self, extras=(*self.extras, *filter(None, names)))

    def wanting(self, *names: str) -> Schema:
        return replace(self, wanted=(*self.wanted, *names))

    @cached_property
    def used(self) -> frozenset[str]:
        """The inputs, the extras and all that they are made from. They are loaded of a project's rows."""
        return frozenset(spec.name for spec in with_sources(self.columns, (*self.inputs, *self.extras)))

    @cached_property
    def needed(self) -> frozenset[str]:
        """The columns that a file must have. None of them is derived."""
        return self.used.difference(spec.name for spec in self.derived)

    @property
    def derived(self) -> list[ColumnSpec]:
        """The used columns that formulas make, each after those that it is made from."""
        return [spec for spec in self.columns if spec.formula and spec.name in self.used]

    def places(self, cells: pa.Table) -> dict[str, int]:
        """Where each column that the file has is among its cells.

        The same name goes first, then in any case, then with any marks between its words, if only one fits.
        """
        found: dict[str, int] = {}
        for key in (str, folded, _bare):
            taken = set(found.values())
            offered: dict[str, list[int]] = {}
            wanted: dict[str, list[str]] = {}
            for position, name in enumerate(cells.column_names):
                if position not in taken:
                    offered.setdefault(key(name), []).append(position)
            for spec in self.columns:
                if spec.name not in found and not spec.formula:
                    wanted.setdefault(key(spec.name), []).append(spec.name)
            found |= {
                own[0]: offered[text][0]
                for text, own in wanted.items()
                if len(own) == len(offered.get(text, ())) == 1
            }
        return found

    def input_cells(self, table: Table | None) -> dict[str, Cells]:
        """Each input, or what it is made from, as the table's own file has it. Without a table, no cells."""
        names = [spec.name for spec in with_sources(self.columns, self.inputs) if not spec.formula]
        if table is None or table.cells is None:
            return dict.fromkeys(names, arrow.from_texts([]))
        places = self.places(table.cells)
        return {name: arrow.decoded(table.cells.column(places[name])) for name in names}

    @property
    def _in_file(self) -> list[ColumnSpec]:
        return [spec for spec in self.columns if not spec.formula]

    def read(
        self, path: Location, options: ReadOptions = ReadOptions(), progress: Progress = SILENT
    ) -> Table:
        request = ReadRequest(options, Findings(), progress.part(0, 0.7), self._in_file)
        cells = read_cells(path, request)
        return self.table_of(cells, path.name, options, request.findings, progress.part(0.7, 1))

    def table_of(
        self, cells: pa.Table, name: str, options: ReadOptions, findings: Findings, progress: Progress
    ) -> Table:
        """Stops to ask wherever a needed column is in doubt."""
        specs, needed = self._in_file, self.needed
        if not cells.num_columns:
            raise InputError(f"{name} is empty.")
        if findings.guesses.get("header_row") == 0:
            cells = cells.rename_columns(_names_by_place(cells, specs, needed, name))
            findings.notes.append(_BY_PLACE())
        cells = arrow.all_decoded(plain_cells(cells, findings))
        places = self.places(cells)
        if missing := [spec.name for spec in specs if spec.name in needed and spec.name not in places]:
            raise lacks_columns(name, missing)
        present = [spec for spec in specs if spec.name in places]
        needed |= places.keys() & {spec.name for spec in with_sources(self.columns, self.wanted)}
        declared = {spec.name: Declared.of(cells.field(places[spec.name])) for spec in present}
        sources = {
            spec.name: stored_cells(
                cells.column(places[spec.name]), spec, declared[spec.name], findings.from_sheet
            )
            for spec in present
        }
        own = conventions.settle(list(sources.values()), present, options, findings, needed)
        own = [
            with_blanks(spec, (*declared[spec.name].blanks, *options.blanks_of(spec.name))) for spec in own
        ]

        def measured(spec: ColumnSpec) -> tuple[str, _Read]:
            progress.check()
            return spec.name, _measured(
                sources[spec.name], spec, spec.name in needed, options, findings.fork()
            )

        reads = dict(parallel_map(measured, [spec for spec in own if not spec.kind.has_labels]))
        marks = {mark for read in reads.values() for mark in read.marks if mark in BLANK_MARKS}

        def labelled(spec: ColumnSpec) -> tuple[str, _Read]:
            is_asked = spec.name in self.inputs
            return spec.name, _labelled(
                sources[spec.name], spec, declared[spec.name], marks, is_asked, options, findings.fork()
            )

        reads |= parallel_map(labelled, [spec for spec in own if spec.kind.has_labels])
        _ask([read for column, read in reads.items() if column in needed], options)
        for read in reads.values():
            findings.join(read.findings)
        values = {column: read.values for column, read in reads.items()}
        absent = np.full(cells.num_rows, np.nan)
        columns = tuple(Column(spec, values.get(spec.name, absent)) for spec in self.columns)
        table = Table(columns, name, tuple(findings.notes), cells, options, source_of(findings))
        made = _derived(table, [spec.name for spec in self.columns if spec.formula], self.used)
        table = replace(table, columns=tuple(made.get(column.name, column) for column in columns))
        if self.check:
            self.check(table)
        return table


def _bare(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", folded(labels.unescaped(name)))


def _lists_all(spec: ColumnSpec) -> bool:
    """Free text is never the same twice, and a project omits the labels that its trees do not use."""
    return 0 < len(spec.labels) <= 50 and not spec.has_unlisted


def _fits(cells: Cells, spec: ColumnSpec) -> bool:
    sample = arrow.sample(cells)
    if spec.kind.has_labels:
        unread = np.count_nonzero(categories.positions_in(sample, spec) == len(spec.labels))
        return bool(2 * unread <= len(sample)) or not _lists_all(spec)
    return 2 * len(kinds.measure(sample, spec).stray_rows) <= len(sample)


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


@dataclass
class _Read:
    """One column of the new file, and what only the user can settle about it."""

    values: Floats
    findings: Findings
    # The ways to write a blank that occur among its numbers.
    marks: Sequence[str] = ()
    # In words, the cells that have no place on the column's scale. They were left blank.
    unreadable: str = ""
    # In words, which of the two files has percent signs where the other has none.
    percent: str = ""


def _strays_note(spec: ColumnSpec, read: kinds.Measured, findings: Findings) -> Note:
    where = findings.places(read.stray_rows)
    return _STRAYS(column=spec.name, kind=spec.kind, cells=some_quoted(read.strays, 3), where=where)


def _check_clock(cells: Cells, spec: ColumnSpec, usual: float) -> None:
    """45:30 is taken for hours. The other file's 00:45:30 shows that it meant minutes."""
    is_short = not spec.minutes_first and times.have_two_parts(cells)
    short, full = (usual, spec.usual_time) if is_short else (spec.usual_time, usual)
    if is_short != spec.has_two_parts and short > 20 * full > 0:
        where = "this file" if is_short else "the training file, and grow again"
        here, trained = time_text(usual, True), time_text(spec.usual_time, True)
        raise InputError(_OTHER_CLOCK(column=spec.name, usual=here, trained=trained, where=where))


def _check_scale(cells: Cells, spec: ColumnSpec, read: kinds.Measured, findings: Findings) -> None:
    if len(read.stray_rows) > max(read.present, 1) or (len(read.stray_rows) and len(read.values) == 1):
        raise InputError(_strays_note(spec, read, findings))
    if read.unit and spec.unit and folded(read.unit) != folded(spec.unit):
        raise InputError(_OTHER_UNIT(column=spec.name, unit=quoted(read.unit), trained=quoted(spec.unit)))
    if spec.kind is Kind.TIME and spec.usual_time and read.present:
        _check_clock(cells, spec, times.usual_time(read.values))
    if spec.kind is Kind.DATE and read.present and kinds.likely_kind(cells, ()) is Kind.NUMBER:
        findings.notes.append(_DAY_NUMBERS(column=spec.name))


def _had_unlisted_strays(trained: ColumnSpec) -> bool:
    """Whether training made blanks of more odd cells than the spec lists. Copies in format 1 list none."""
    return trained.has_blanks and (trained.as_stored or len(trained.blank_texts) >= kinds.MOST_KEPT_STRAYS)


def _measured(
    cells: Cells, spec: ColumnSpec, is_needed: bool, options: ReadOptions, findings: Findings
) -> _Read:
    if spec.kind is Kind.TIME and arrow.is_text(cells) and times.shows_minutes_first(cells):
        spec = replace(spec, minutes_first=True)
    read, name = kinds.measure(cells, spec), quoted(spec.name)
    if is_needed:
        _check_scale(cells, spec, read, findings)
    kinds.note_unread(spec, read, findings)
    result = _Read(read.values, findings, read.marks)
    if len(read.stray_rows) and not _had_unlisted_strays(spec):
        result.unreadable = _strays_note(spec, read, findings).text
    if read.present and (read.unit == "%") != (spec.unit == "%"):
        where = "here but not in training" if read.unit == "%" else "in training but not here"
        result.percent = f"{name} has percent signs {where}."
        if options.percent == "0.12":
            result.values = shifted(read.values, -2 if read.unit == "%" else 2)
        if options.percent or not is_needed:
            findings.notes.append(_PERCENT_SCALE(column=spec.name, where=where, scale=options.percent or 12))
    return result


def _labelled(
    cells: Cells,
    spec: ColumnSpec,
    declared: Declared,
    marks: Collection[str],
    is_asked: bool,
    options: ReadOptions,
    findings: Findings,
) -> _Read:
    """`is_asked` is for a column that splits ask about, where a value must be known or have a place."""
    if not declared.labels and (places := categories.identifier_positions(cells, spec, marks)) is not None:
        return _Read(places, findings)
    texts, positions = labels.spellings(cells)
    # What was a value in training stays one.
    spec = with_blanks(
        spec, [mark for mark in (*ALWAYS_BLANK, *marks) if mark in texts and mark not in spec.labels]
    )
    found = labels.label_positions(spec, texts)
    if named := dict(declared.labels):
        texts = [named.get(text, text) for text in texts]
        by_label = labels.label_positions(spec, texts)
        found = np.where((by_label < len(spec.labels)) & (found == found), by_label, found)
    unseen = np.flatnonzero(found == len(spec.labels))
    if not is_asked or not len(unseen):
        return _Read(found[positions], findings)
    name, strange, problem = quoted(spec.name), [texts[at] for at in unseen], ""
    if spec.kind is Kind.ORDERED:
        given = {meant(column, [spec.name]): order for column, order in options.orders}.get(spec.name, ())
        order = given or (list(named.values()) if declared.kind is Kind.ORDERED else ())
        found[unseen] = nearest_labels(places_among(spec, strange, order))
        placed = [text for text, at in zip(strange, unseen, strict=True) if found[at] == found[at]]
        if placed:
            findings.notes.append(_NEAREST(column=spec.name, cells=some_quoted(placed)))
        if lost := [text for text, at in zip(strange, unseen, strict=True) if found[at] != found[at]]:
            problem = f"{name} holds {some_quoted(lost)}, with no place in its order: {some(spec.labels, 8)}."
    elif _is_coded_otherwise(spec, found, positions):
        found[unseen] = np.nan
        problem = (
            f"{name} holds {some_quoted(strange, 3)}, and none of the values that it had in training: "
            f"{some_quoted(spec.labels, 3)}."
        )
    if problem:
        findings.notes.append(_NO_PLACE(column=spec.name, problem=problem))
    return _Read(found[positions], findings, unreadable=problem)


def _is_coded_otherwise(spec: ColumnSpec, found: Floats, positions: Ints) -> bool:
    """Such as 1 and 2 for male and female. One new value, or a few rows, may simply be new."""
    unseen = found == len(spec.labels)
    if not _lists_all(spec) or (found < len(spec.labels)).any() or np.count_nonzero(unseen) < 2:
        return False
    return bool(np.count_nonzero(unseen[positions]) >= 5 * np.count_nonzero(unseen))


def _ask(needed: Sequence[_Read], options: ReadOptions) -> None:
    """One answer settles every column, so a question names them all."""
    if not options.percent and (causes := [read.percent for read in needed if read.percent]):
        cause = " ".join(causes) + " Without its sign, 12% could be written 12 or 0.12."
        raise ChoiceNeeded(cause, "percent", "--percent 12 or --percent 0.12")
    if not options.unreadable and (causes := [read.unreadable for read in needed if read.unreadable]):
        flags = "--unreadable blank, which counts those cells as blank, or with --order for an ordered column"
        raise ChoiceNeeded(" ".join(causes), "unreadable", flags)


def places_in_file(table: Table) -> dict[str, int]:
    """`Schema.places`, for a table that a schema has read."""
    assert table.cells is not None
    return Schema(table.specs, ()).places(table.cells)


def names_in_file(table: Table) -> set[str]:
    """The columns that the file has, and those that can be derived from them."""
    present = places_in_file(table).keys()
    absent = [spec.name for spec in table.specs if not spec.formula and spec.name not in present]
    return {spec.name for spec in table.specs}.difference(absent, made_from(table.specs, absent))


def with_unseen_labels(table: Table) -> Table:
    """In a table that a schema has read, a category's unseen values become labels after the known ones."""
    assert table.cells is not None
    cells, places = table.cells, places_in_file(table)
    unseen = [
        column
        for column in table.columns
        if column.kind is Kind.CATEGORY and (column.values == len(column.spec.labels)).any()
    ]
    new = {own.name: _as_written(own, cells, places[own.name]) for own in unseen if not own.spec.formula}
    new |= _derived(table, [own.name for own in unseen if own.spec.formula], (), lists_unseen=True)
    return replace(table, columns=tuple(new.get(column.name, column) for column in table.columns))


def _as_written(column: Column, cells: pa.Table, place: int) -> Column:
    """With the cells that are none of its labels as further labels."""
    spec, values = column.spec, column.values.copy()
    if spec.kind is Kind.ORDERED:
        # A split may have had them count as the nearest label.
        texts, positions = labels.spellings(cells.column(place))
        named = dict(Declared.of(cells.field(place)).labels)
        is_new = labels.label_positions(spec, texts) == len(spec.labels)
        is_new &= labels.label_positions(spec, [named.get(text, text) for text in texts]) == len(spec.labels)
        is_new &= np.array([text not in ALWAYS_BLANK for text in texts], bool)
        values[is_new[positions] & ~np.isnan(values)] = len(spec.labels)
    unseen = values == len(spec.labels)
    if not unseen.any():
        return column
    strange = arrow.decoded(arrow.kept(cells.column(place), unseen))
    named = dict(Declared.of(cells.field(place)).labels)
    if not named and (identifiers := categories.new_identifiers(strange, spec)):
        spec, values[unseen] = identifiers
        return Column(spec, values)
    texts, positions = labels.spellings(strange)
    texts = [named.get(text, text) for text in labels.whole_numbers(texts)]
    new = {folded(text) if spec.ignores_case else text: text for text in sorted(texts, reverse=True)}
    spec = replace(spec, labels=(*spec.labels, *labels.natural_order(new.values())))
    values[unseen] = labels.label_positions(spec, texts)[positions]
    return Column(spec, values)


def _derived(
    table: Table, names: Collection[str], needed: Collection[str], lists_unseen: bool = False
) -> dict[str, Column]:
    """These columns, from the file's real texts. One that fails is left out, unless it is needed."""
    assert table.cells is not None
    places, written = places_in_file(table), list[Column]()
    used = with_sources(table.specs, names)
    scales = {spec.name: spec.labels for spec in used if spec.kind is Kind.ORDERED}
    for spec in used:
        column = table[spec.name]
        if spec.formula:
            try:
                before = Table(tuple(written), table.name)
                written.append(derived_again(before, spec, scales))
            except InputError as error:
                if spec.name in needed:
                    raise InputError(f"Cannot work out {quoted(spec.name)}. {error}") from None
        elif spec.name in places:
            has_labels = spec.kind.has_labels
            written.append(_as_written(column, table.cells, places[spec.name]) if has_labels else column)

    def as_asked(column: Column) -> Column:
        spec = table[column.name].spec
        if lists_unseen or len(column.spec.labels) == len(spec.labels):
            return column
        # No cut could say where a new value of an ordered column goes.
        unseen = len(spec.labels) if spec.kind is Kind.CATEGORY else np.nan
        return Column(spec, np.where(column.values >= len(spec.labels), unseen, column.values))

    return {column.name: as_asked(column) for column in written if column.name in names}

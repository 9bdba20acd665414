"""Handing delimited text to Arrow's parser, a piece to a thread."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from engine.arrays import Floats
from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.limits import check_size
from engine.data.readers.content import Content, count_of
from engine.data.readers.dialect import TextDialect
from engine.parallel import in_turn
from engine.progress import Progress

_PIECE = 2**22
_BLOCK = 2**19
_BYTES_A_COLUMN = 2**11
_MOST_LINES_IN_A_CELL = 1000
_LINE_BREAK = re.compile(b"\n")
USUAL_BLANKS = ("NA", "N/A", "NaN", "nan", "NULL", "null")


@dataclass(frozen=True)
class NumberPlan:
    """The columns to parse straight into float64, their decimal mark, and what means blank beside them."""

    columns: Collection[int] = ()
    mark: str = "."
    blanks: tuple[str, ...] = ()


class _NotNumbers(Exception):
    def __init__(self, start: int, stop: int) -> None:
        self.start, self.stop = start, stop


@dataclass(frozen=True)
class _Piece:
    start: int
    stop: int
    # The rows of the right width, and the text of each other one by its number from 0.
    table: pa.Table
    uneven: dict[int, str]


@dataclass(frozen=True)
class Parser:
    """Delimited text whose dialect and width are known, to be read as text or partly as numbers."""

    data: Content
    dialect: TextDialect
    width: int
    progress: Progress

    def _fitted(self, size: int) -> int:
        """Each part has a cost for each column, so a wide table needs larger ones."""
        return max(size, self.width * _BYTES_A_COLUMN)

    def _spans(self, end: int) -> Iterator[tuple[int, int]]:
        start = 0
        while start < end:
            stop = min(self._likely_end_of_row(start, start + self._fitted(_PIECE)), end)
            yield start, stop
            start = stop

    def _end_of_line(self, start: int) -> int:
        found = _LINE_BREAK.search(self.data, start)
        return found.end() if found else len(self.data)

    def _likely_end_of_row(self, start: int, near: int) -> int:
        """A line break after an even number of quotation marks or, as marks can be strays, any."""
        data, quote = self.data, self.dialect.quote.encode()
        first = stop = self._end_of_line(near)
        marks = count_of(quote, data[start:stop]) if quote else 0
        for _ in range(_MOST_LINES_IN_A_CELL):
            if marks % 2 == 0:
                return stop
            start, stop = stop, self._end_of_line(stop)
            marks += bytes(data[start:stop]).count(quote)
        return first

    def _ends_inside_a_cell(self, piece: _Piece) -> bool:
        if piece.uneven:
            last = piece.uneven[max(piece.uneven)].encode()
            ending = bytes(self.data[max(piece.start, piece.stop - len(last) - 2) : piece.stop])
            marks = (self.dialect.quote + self.dialect.escape).encode()
            if last in ending and any(mark in last for mark in marks):
                return True
        return bool(len(piece.table)) and str(piece.table.column(self.width - 1)[-1].as_py()).endswith("\n")

    def _piece(self, start: int, stop: int, skip: int, plan: NumberPlan) -> _Piece:
        uneven: dict[int, str] = {}

        def set_apart(row: Any) -> str:
            uneven[row.number - 1] = row.text
            return "skip"

        text = pa.py_buffer(self.data)[start:stop]
        # Arrow refuses a first line that has no end.
        if len(text) < _PIECE and text[-1] not in b"\r\n":
            text = text.to_pybytes() + b"\n"
        number, words = pa.float64(), pa.string()
        types = {str(place): number if place in plan.columns else words for place in range(self.width)}
        # Numbers convert faster from blocks that fit the cache. Only a whole piece is sure to hold any row.
        block = self._fitted(_BLOCK) if plan.columns else len(text) + 1
        options = (
            pyarrow.csv.ReadOptions(
                column_names=list(types),
                skip_rows_after_names=0 if start else skip,
                # Only so does Arrow know a row's number, and read quoted text in one pass.
                use_threads=False,
                block_size=min(block, 2**27),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.dialect.separator,
                quote_char=self.dialect.quote or False,
                escape_char=self.dialect.escape or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_apart,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                null_values=["", *plan.blanks],
                strings_can_be_null=True,
                check_utf8=False,
                decimal_point=plan.mark,
            ),
        )
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(text), *options)
        except pa.ArrowInvalid:
            if plan.columns:
                raise _NotNumbers(start, stop) from None
            raise
        return _Piece(start, stop, table.combine_chunks(), uneven)

    def _pieces(self, skip: int, plan: NumberPlan) -> Iterator[_Piece]:
        """In order, up to the last line that holds anything."""
        tail = bytes(self.data[-4096:])
        end = len(self.data) - len(tail) + len(tail.rstrip(b"\r\n\x1a"))
        if self.data[end : end + 1] in (b"\r", b"\n"):
            end += 1
        rows = 0
        for piece in in_turn(lambda span: self._piece(*span, skip, plan), self._spans(end)):
            if piece.stop < end and self._ends_inside_a_cell(piece):
                # Stray marks misled the cut, and could mislead the later ones.
                piece = self._piece(piece.start, end, skip, plan)
            rows += len(piece.table)
            check_size(rows - 1, self.width)
            self.progress.report(piece.stop / end, "Reading the rows")
            yield piece
            if piece.stop == end:
                return

    def _as_planned(self, skip: int, plan: NumberPlan) -> list[Cells] | None:
        places = sorted(plan.columns)
        others = [place for place in range(self.width) if place not in plan.columns]
        numbers, texts = _NumberColumns(len(places)), []
        for piece in self._pieces(skip, plan):
            if piece.uneven:
                return None
            own = piece.table.select(places)
            added = numbers.add(own, piece.stop / len(self.data))
            # Arrow takes NaN for a number, but it is a word for a blank.
            if np.count_nonzero(np.isnan(added)) > sum(cells.null_count for cells in own.columns):
                raise _NotNumbers(piece.start, piece.stop)
            texts.append(piece.table.select(others))
        columns = dict(zip(others, _joined(texts), strict=True))
        columns |= dict(zip(places, numbers.columns(), strict=True))
        return [columns[place] for place in range(self.width)]

    def with_numbers(self, skip: int, plan: NumberPlan) -> tuple[list[Cells] | None, NumberPlan]:
        """The rows after the first few, with some columns as float64, or None if any line does not fit.

        The plan comes back with any more words for a blank that those columns turned out to hold.
        """
        while True:
            try:
                return self._as_planned(skip, plan), plan
            except _NotNumbers as found:
                table = self._piece(found.start, found.stop, skip, NumberPlan()).table
            cells = pa.chunked_array(
                [chunk for place in plan.columns for chunk in table[place].chunks], pa.string()
            )
            words = arrow.kept(cells, arrow.among(cells, USUAL_BLANKS)).unique().to_pylist()
            if set(words) <= set(plan.blanks):
                return None, plan
            plan = replace(plan, blanks=tuple(sorted({*plan.blanks, *words})))

    def as_text(self) -> tuple[list[Cells], dict[int, str]]:
        """The rows of the right width, and the text of each other one by its number from 0."""
        uneven: dict[int, str] = {}
        tables, rows_before = [], 0
        for piece in self._pieces(0, NumberPlan()):
            tables.append(piece.table)
            uneven |= {rows_before + row: text for row, text in piece.uneven.items()}
            rows_before += len(piece.table) + len(piece.uneven)
        return _joined(tables), uneven


def _joined(tables: list[pa.Table]) -> list[Cells]:
    """A wide table's pieces have few rows, and later steps have a cost for each piece of each column."""
    table = pa.concat_tables(tables)
    return list((table.combine_chunks() if len(table) < 2000 * len(tables) else table).columns)


class _NumberColumns:
    """Gathers numbers where the table will keep them, so that they are never in memory twice."""

    def __init__(self, count: int) -> None:
        self._values: Floats = np.empty((count, 0))
        self._rows = 0

    def add(self, table: pa.Table, share_read: float) -> Floats:
        """Returns the table's numbers."""
        before = self._rows
        self._rows += len(table)
        if self._rows > self._values.shape[1]:
            # Room that is never written to takes no memory.
            larger = np.empty((len(self._values), int(self._rows / share_read * 1.2)))
            larger[:, :before] = self._values[:, :before]
            self._values = larger
        added = self._values[:, before : self._rows]
        if len(table):
            (batch,) = table.to_batches()
            added[:] = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy().T
        return added

    def columns(self) -> Sequence[Cells]:
        return [pa.chunked_array([arrow.from_numpy(values[: self._rows])]) for values in self._values]

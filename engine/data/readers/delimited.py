"""Delimited text, parsed by Arrow. Lines of the wrong width are fitted in one by one."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.inference.body import is_of_format_1, misfit_lines, named_cells
from engine.data.inference.grid import Grid
from engine.data.inference.header import filled, is_value
from engine.data.inference.totals import MOST_FOOTER_ROWS
from engine.data.limits import MOST_CELLS, MOST_ROWS, check_size
from engine.data.options import ChoiceNeeded
from engine.data.readers.content import Content, count_of
from engine.data.readers.dialect import TextDialect, find_dialect, tabs_are_padding, usual_width
from engine.data.readers.parsing import USUAL_BLANKS, NumberPlan, Parser
from engine.data.readers.request import ReadRequest
from engine.data.readers.uneven import fitted_lines
from engine.data.values.numbers import are_measurements

_HEAD_BYTES = 64_000
_LARGE_BYTES = 2**22
# A setting, markup or a sentence.
_NO_CELL = re.compile(r"[={}]|[^\d\s]:|\S \S+ \S+ \S")
_SETTING = re.compile(r"(?m)^[ \t]*[\w.-]+(?::\s|:\S*=|:\[| ?=)")


def _head(data: Content) -> str:
    """Whole lines from the start: a good many, or at least a few of a very wide table."""
    head = bytes(data[:_HEAD_BYTES])
    while len(head) < min(len(data), 2**24) and max(head.count(b"\n"), head.count(b"\r")) < 8:
        head = bytes(data[: 2 * len(head)])
    if len(head) < len(data):
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1] or head
    return head.decode(errors="ignore")


def _spaced(data: bytes, head: str, dialect: TextDialect) -> bytes:
    """Tabs become spaces. A line that fits only when split at its tabs alone keeps its cells."""
    width, quote = usual_width(dialect.records(head)), dialect.quote.encode()

    def in_quotes(line: re.Match[bytes]) -> bytes:
        if len(line[0].split()) == width:
            return line[0]
        return b" ".join(quote + cell.strip() + quote for cell in line[0].split(b"\t"))

    if b"\t" in data:
        cell = rb"[^\t\r\n%b]++" % re.escape(quote)
        data = re.sub(rb"(?m)^(?:%b\t){%d}%b(?=\r?$)" % (cell, width - 1, cell), in_quotes, data)
    return data.replace(b"\t", b" ")


def _without_padding(data: Content, head: str, dialect: TextDialect) -> Content:
    """Arrow takes every space as a separator, and a quotation mark after a space as text."""
    gap, quote = re.escape(dialect.separator.encode()), re.escape(dialect.quote.encode())
    inside = rb"(%b(?:[^%b]|%b%b)*%b)" % ((quote,) * 5) if quote else rb"((?!))"
    if dialect.separator == " ":
        spaced = _spaced(bytes(data), head, dialect)
        return re.sub(inside + rb"|^ +| +(?=\r?$)|( ) +", rb"\1\2", spaced, flags=re.MULTILINE)
    if quote and f"{dialect.separator} {dialect.quote}" in head:
        return re.sub(rb"(^|%b) *%b" % (gap, inside), rb"\1\2", bytes(data), flags=re.MULTILINE)
    return data


def _line_breaks(columns: list[Cells], dialect: TextDialect, first_line: int) -> Ints:
    """A row's number for each line break inside a cell, in order."""
    breaks = [np.empty(0, np.intp)]
    gap = f"\\x{ord(dialect.separator):02x}"
    for cells in columns:
        if arrow.is_text(cells) and arrow.holds_any(cells, b"\n"):
            counts = arrow.to_ints(pc.count_substring(cells, "\n"))
            breaks.append(np.repeat(np.arange(len(cells)), counts))
            # A cell that holds whole rows comes from a quotation mark that was never closed.
            fields = min(len(columns) - 1, 200)
            whole_row = rf"\n[^\n{gap}]*(?:{gap}[^\n{gap} ][^\n{gap}]*|{gap}){{{fields},}}\r?(?:\n|$)"
            swallowed = np.flatnonzero(arrow.matches(cells, whole_row) & (fields > 0))
            if len(swallowed) and (len(columns) > 2 or counts[swallowed[0]] > 1):
                row = swallowed[0]
                raise _unclosed(row + first_line + sum(np.count_nonzero(part < row) for part in breaks))
    return np.sort(np.concatenate(breaks))


def _unclosed(line: int) -> ChoiceNeeded:
    cause = f"Line {line} opens a quotation mark that is not closed, so the rows after it would be lost."
    return ChoiceNeeded(cause, "quote", "--quote none, or close the mark")


def _width(records: list[list[str]]) -> int:
    """The header counts, even where most rows leave out their last, empty cells."""
    width = usual_width(records)
    first = next((record for record in records if len(record) >= width), [])
    return len(first) if len(first) > width and first[-1].strip() and not any(map(is_value, first)) else width


def _with_rows(columns: list[Cells], rows: dict[int, list[str]]) -> list[Cells]:
    """The columns with these rows put in at their places."""
    is_added = np.zeros(len(columns[0]) + len(rows), np.bool_)
    is_added[list(rows)] = True
    places = arrow.from_numpy(
        np.where(is_added, len(columns[0]) + np.cumsum(is_added), np.cumsum(~is_added)) - 1
    )
    return [
        pa.chunked_array([*cells.chunks, arrow.from_texts(added)]).take(places)
        for cells, added in zip(columns, zip(*rows.values(), strict=True), strict=True)
    ]


def _grid_of_text(parser: Parser, records: list[list[str]], request: ReadRequest) -> Grid:
    columns, uneven = parser.as_text()
    if not uneven:
        return Grid(columns)
    width = parser.width
    split = {row: (parser.dialect.records(text) or [[""]])[0] for row, text in uneven.items()}
    full = [[cell.strip() for cell in record] for record in records[:200] if len(record) == width]
    counts = {
        row: len(fields)
        for row, fields in split.items()
        if any(map(str.strip, fields if len(fields) < width else fields[width:]))
    }
    fitted = fitted_lines(split, full, width, parser.dialect.separator)
    spoiled = [row for row in counts if filled(fitted[row]) < filled(split[row])]
    if 2 * len(spoiled) > len(columns[0]) + len(counts) and not is_of_format_1(request.expected):
        if len(columns[0]) < 2 or any(counts[row] > width for row in spoiled):
            raise misfit_lines(len(spoiled), len(columns[0]) + len(counts))
        # Where short lines are the rule, they have left out their last cells.
        fitted |= {row: split[row] + [""] * (width - counts[row]) for row in spoiled}
    return Grid(_with_rows(columns, fitted), uneven=counts)


def _refuse_other_text(head: str, records: list[list[str]], width: int, dialect: TextDialect) -> None:
    """Settings, models, programs and prose are made of lines too. Titles and footnotes do not count."""
    full = [row for row, record in enumerate(records) if len(record) >= width] or [0]
    lines = records[full[0] : max(full[-1] + 1, len(records) - MOST_FOOTER_ROWS)]
    used = [record for record in lines if any(record) and not record[0].startswith("#")]
    misfits = sum(
        any(record[width:]) or (not any(record[:-1]) and bool(_NO_CELL.search(record[-1]))) for record in used
    )
    if width > 1 and 4 * sum(len(record) == 1 or any(record[width:]) for record in used) > len(used):
        # Among such lines, the short ones are no rows that leave out their last cells.
        misfits = max(misfits, sum(len(record) < width or any(record[width:]) for record in used))
    if dialect.separator in ": ":
        misfits = max(misfits, len(_SETTING.findall(head)))
    if misfits > max(len(used) / 2, 4):
        raise misfit_lines(misfits, max(len(used), misfits))


def _number_plan(body: list[list[str]], marks: str) -> NumberPlan:
    """The usual words for a blank are taken along, since by the rule they are then blank in every column."""
    by_column = list(zip(*body, strict=True))
    known = [[cell for cell in cells if cell not in USUAL_BLANKS] for cells in by_column]
    fitting = {
        mark: {at for at, cells in enumerate(known) if are_measurements(cells, mark)} for mark in marks
    }
    mark = max(marks, key=lambda each: len(fitting[each]))
    blanks = {cell for at in fitting[mark] for cell in set(USUAL_BLANKS).intersection(by_column[at])}
    return NumberPlan(fitting[mark], mark, tuple(sorted(blanks)))


def _grid_with_numbers(parser: Parser, records: list[list[str]], request: ReadRequest) -> Grid | None:
    """The quick way for a regular file: columns of measurements never exist as text."""
    width = parser.width
    names = next((row for row, fields in enumerate(records) if len(fields) == width), 0)
    lead, body = records[: names + 1], records[names + 1 : names + 200]
    if not body or any(len(fields) != width for fields in body) or max(map(len, lead)) > width:
        return None
    plan = _number_plan(body, request.options.decimal or ".,".replace(parser.dialect.separator, ""))
    if not plan.columns or any(is_value(lead[-1][place].strip()) for place in plan.columns):
        return None
    columns, plan = parser.with_numbers(len(lead), plan)
    if not columns:
        return None
    request.findings.guesses["decimal"], request.findings.blank_marks = plan.mark, plan.blanks
    rows = [[cell.strip() for cell in fields] + [""] * (width - len(fields)) for fields in lead]
    tops = [
        pa.nulls(len(rows), pa.float64()) if place in plan.columns else arrow.from_texts(cells)
        for place, cells in enumerate(zip(*rows, strict=True))
    ]
    columns = [pa.chunked_array([top, *cells.chunks]) for top, cells in zip(tops, columns, strict=True)]
    return Grid(columns, lead=rows)


def _grid(data: Content, request: ReadRequest) -> Grid:
    first_line = 1
    options = request.options
    if hint := re.match(rb'"?sep=([ -~\t])"?[,;]*(?:\r\n?|\n)', data):
        data, first_line = data[hint.end() :], 2
        options = replace(options, separator=options.separator or hint[1].decode())
    head = _head(data)
    if not head.strip():
        head = _head(bytes(data).lstrip())
        if not head.strip():
            return Grid([])
    dialect = find_dialect(head, options)
    may_be_padded = dialect.separator == "\t" and not (options.separator or is_of_format_1(request.expected))
    if may_be_padded and tabs_are_padding(head, dialect.quote):
        dialect = replace(dialect, separator=" ")
    request.findings.guesses |= {"separator": dialect.separator, "quote": dialect.quote}
    data = _without_padding(data, head, dialect)
    records = dialect.records(_head(data) if dialect.separator == " " else head)
    width = _width(records)
    check_size(0, width)
    if not (options.separator or options.header_row is not None or request.expected):
        _refuse_other_text(head, records, width, dialect)
    # Counting lines refuses a table that is too long sooner than parsing them would.
    if len(records) * len(data) / len(head) > min(MOST_ROWS, MOST_CELLS // width):
        check_size(count_of(b"\n", data) - 1, width)
    parser = Parser(data, dialect, width, request.progress.part(0.1, 0.9))
    # A file to score is written out again as it was typed.
    is_large = len(data) > _LARGE_BYTES and not request.expected and options.header_row is None
    grid = (_grid_with_numbers(parser, records, request) if is_large else None) or _grid_of_text(
        parser, records, request
    )
    breaks = _line_breaks(grid.columns, dialect, first_line)
    return replace(grid, line_of=lambda row: row + first_line + int(np.searchsorted(breaks, row)))


def read_delimited(data: Content, request: ReadRequest) -> pa.Table:
    """`data` is UTF-8."""
    request.findings.place_word = "line"
    grid = _grid(data, request)
    request.progress.report(0.9, "Finding the header")
    return named_cells(grid, request.options, request.findings, request.expected)

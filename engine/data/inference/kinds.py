"""Deciding what one column is, and reading its cells as that."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Ints
from engine.data import arrow
from engine.data.arrow import Cells, is_text
from engine.data.findings import Findings
from engine.data.profile import POSTAL_NAME
from engine.data.table import Column, ColumnSpec, Kind
from engine.data.text import counted, quoted, some_quoted
from engine.data.values import dates, labels, numbers, singles, times
from engine.data.values.numbers import NOT_VALUES
from engine.errors import InputError
from engine.notes import Wording

# In these columns 06 is six, not a code.
_CALENDAR_NAME = re.compile(r"(?i)(.*[\W_])?(day|month|week|year|hour|minute|second|dd|mm|hh|yy)s?")
# The digits, and the bytes with which any character outside ASCII begins.
_IN_NUMERALS = b"0123456789" + bytes(range(0xC2, 0xF5))
_MAY_BE_READ = re.compile(r"\d|.[−–-]|[−–-].")
_SHORT_CODE = r"^[A-Za-z]{1,2}\d*$"
_PLAIN_WORDS = re.compile(rf"{_SHORT_CODE}|([^\W\d]| )*", re.ASCII)
MOST_KEPT_STRAYS = 50
# The unit of times that the user has read as numbers.
SECONDS = "seconds"
# So many values at a time stay in the processor's cache.
_PART = 2**15

_STRAYS = Wording("stray-cells", "{column}: {cells} that held no {kind} became blank: {texts} ({places}).")
_INFINITE = Wording("infinite-cells", "{column}: {cells} became blank ({places}).")
_MINUTES_FIRST = Wording("minutes-first", "{column}: a time such as 59:30 was read as minutes and seconds.")
_MIXED = Wording("mixed-cells", "{column} is a category, since beside {kind}s it holds {texts}.")
_TOO_LONG = Wording("long-numbers", "{column} has whole numbers too long to hold exactly, so {outcome}.")
_POSTAL = Wording("postal-codes", "{column} is a category, since postal codes are not amounts.")
_LEADING_ZEROS = Wording("leading-zeros", "{column} has leading zeros, so it is a category of codes.")
_AS_SECONDS = Wording("times-as-seconds", "{column}: the times were read as numbers of seconds.")
_WITHOUT_UNIT = Wording("without-unit", "{column}: the numbers were read without their {unit}.")


def is_moment(cells: Cells) -> bool:
    return bool(pa.types.is_date(cells.type) or pa.types.is_timestamp(cells.type))


def is_number(cells: Cells) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def likely_kind(cells: Cells, blanks: tuple[str, ...]) -> Kind:
    """What a sample suggests. Reading every cell may still turn a number or date into a category."""
    if arrow.is_coded(cells):
        # Its few different cells tell most categories at once.
        different = {text for chunk in cells.chunks for text in chunk.dictionary.to_pylist()}
        if all(map(_PLAIN_WORDS.fullmatch, different)):
            return Kind.CATEGORY
    elif not is_text(cells):
        return Kind.NUMBER if is_number(cells) else Kind.DATE if is_moment(cells) else Kind.CATEGORY
    first = arrow.decoded(cells.slice(0, 20)).drop_null()
    if len(first) > 10 and arrow.holds_any(first, b"0123456789") and numbers.are_plain(first):
        is_dated = dates.day_numbers(first).all() and dates.are_dates(arrow.decoded(arrow.sample(cells)))
        return Kind.DATE if is_dated else Kind.NUMBER
    texts = labels.unescaped_cells(arrow.trimmed(arrow.decoded(arrow.sample(cells))).drop_null())
    texts = arrow.kept(texts, ~arrow.among(texts, (*NOT_VALUES, *blanks)))
    if not len(texts):
        texts = arrow.trimmed(pc.unique(arrow.decoded(cells))).drop_null()
        texts = arrow.kept(texts, ~arrow.among(texts, (*NOT_VALUES, *blanks)))
    if not arrow.holds_any(texts, _IN_NUMERALS):
        return Kind.CATEGORY
    # Each test costs more than the last, so codes such as v12 and "level 3" are turned away early.
    is_code = arrow.matches(texts, _SHORT_CODE)
    if 2 * np.count_nonzero(is_code) >= len(texts):
        return Kind.CATEGORY
    is_code |= arrow.matches(texts, r"^[A-Za-z]{4}") & ~arrow.matches(texts, f"(?i)^({dates.FIRST_WORDS})")
    if 2 * np.count_nonzero(arrow.matches(texts, rf"\pN|{numbers.DASH_FOR_ZERO}") & ~is_code) > len(texts):
        if times.are_times(texts):
            return Kind.TIME
        if dates.are_dates(texts):
            return Kind.DATE
        read = numbers.parse_numbers(texts, has_suffixes=numbers.show_suffixes(texts))
        if 2 * np.count_nonzero(~np.isnan(read.values)) > len(texts):
            return Kind.NUMBER
    return Kind.CATEGORY


@dataclass(frozen=True)
class Measured:
    """A column read as numbers, dates or times, and what could not be read."""

    values: Floats
    unit: str
    # Rows whose cell is neither a value nor a known way to write a blank, and those cells.
    stray_rows: Ints
    strays: list[str]
    # The known ways to write a blank that occur.
    marks: list[str]
    endless_rows: Ints
    has_blanks: bool

    @property
    def present(self) -> int:
        return int(np.count_nonzero(self.values == self.values))


def measure(cells: Cells, spec: ColumnSpec) -> Measured:
    """Read cells as the spec's numbers, dates or times."""
    unit = ""
    if pa.types.is_float32(cells.type) and spec.kind is Kind.NUMBER:
        values = singles.shortest_decimals(cells)
    elif is_number(cells) and (spec.kind is not Kind.TIME):
        values = arrow.shared_floats(cells)
    elif is_moment(cells) and spec.kind is Kind.DATE:
        values = dates.typed_seconds(cells)
    elif pa.types.is_boolean(cells.type) and spec.kind is Kind.NUMBER:
        values = arrow.to_floats(cells)
    else:
        cells = labels.as_texts(cells)
        if declared := [text for text in spec.blank_texts if _MAY_BE_READ.search(text)]:
            usable = arrow.blanked(cells, arrow.among(arrow.trimmed(cells), declared))
        else:
            usable = cells
        usable = labels.unescaped_cells(usable)
        if spec.kind is Kind.TIME:
            values = times.parse_times(usable, spec.minutes_first)
        elif spec.unit == SECONDS and likely_kind(usable, ()) is Kind.TIME:
            values, unit = times.parse_times(usable, spec.minutes_first), SECONDS
        elif spec.kind is Kind.NUMBER:
            found = numbers.parse_numbers(usable, spec.decimal, spec.has_suffixes, spec.only_points)
            values, unit = found.values, found.unit
        else:
            values = dates.parse_dates(usable, spec.date_order, spec.first_year)
            if np.isnan(values).all():
                values = dates.from_numbers(numbers.parse_numbers(usable, spec.decimal).values)
    if spec.kind is Kind.DATE:
        values = dates.from_numbers(values) if is_number(cells) else values
        values = np.where((values < dates.EARLIEST) | (values > dates.LATEST), np.nan, values)

    stray_rows = endless_rows = np.empty(0, np.intp)
    strays: list[str] = []
    marks: list[str] = []
    finite = np.isfinite(values)
    blanks = len(values) - int(np.count_nonzero(finite))
    has_blanks = blanks > 0
    if blanks > cells.null_count:
        endless_rows = np.flatnonzero(np.isinf(values))
        if blanks > cells.null_count + len(endless_rows):
            unread = np.isnan(values) & arrow.to_bools(pc.is_valid(cells))
            texts, positions = labels.spellings(arrow.kept(cells, unread))
            texts = [text if text in spec.blank_texts else labels.unescaped(text) for text in texts]
            known = {"", *NOT_VALUES, *spec.blank_texts}
            stray_rows = np.flatnonzero(unread)[np.array([text not in known for text in texts])[positions]]
            strays = [text for text in dict.fromkeys(texts) if text not in known]
            marks = sorted(known.intersection(texts) - {""})
        if len(endless_rows):
            values = np.where(finite, values, np.nan)
    if spec.blank_numbers and (is_declared := np.isin(values, spec.blank_numbers)).any():
        values, has_blanks = np.where(is_declared, np.nan, values), True
    return Measured(values, unit, stray_rows, strays, marks, endless_rows, has_blanks)


def note_unread(spec: ColumnSpec, read: Measured, findings: Findings) -> None:
    if len(read.stray_rows):
        cells, places = counted(len(read.stray_rows), "cell"), findings.places(read.stray_rows)
        findings.doubt(
            _STRAYS(
                column=spec.name, cells=cells, kind=spec.kind, texts=some_quoted(read.strays), places=places
            )
        )
    if len(read.endless_rows):
        cells, places = counted(len(read.endless_rows), "infinite value"), findings.places(read.endless_rows)
        findings.doubt(_INFINITE(column=spec.name, cells=cells, places=places))


def _strays_are_few(read: Measured) -> bool:
    strays = len(read.stray_rows)
    if not strays:
        return read.present > 0 or len(read.endless_rows) > 0
    share = strays / (strays + read.present)
    if share <= 0.02 or (strays == 1 and read.present >= 3):
        return True
    # Among a few different numbers, a word that recurs is one more value, as in 0, 1, 2, 3+.
    different = len(np.unique(read.values[read.values == read.values][:100_000]))
    if different <= 10:
        return share <= 0.15 and strays == len(read.strays)
    return share <= 0.1 or (share < 0.5 and len(read.strays) <= 3 and different > 20)


def _too_long(cells: Cells, values: Floats) -> bool:
    if not max(np.fmax.reduce(values), -np.fmin.reduce(values)) >= numbers.LARGEST_EXACT:
        return False
    return bool(pa.types.is_integer(cells.type)) or (is_text(cells) and numbers.too_long(cells, values))


def _is_whole(cells: Cells, values: Floats) -> bool:
    """Floats that happen to be whole are amounts, not codes."""
    if is_number(cells):
        return bool(pa.types.is_integer(cells.type))
    parts = (values[start : start + _PART] for start in range(0, len(values), _PART))
    return not any((part > np.floor(part)).any() for part in parts)


def measured_column(cells: Cells, spec: ColumnSpec, insist: bool, findings: Findings) -> Column | None:
    """The cells as the spec's kind or, unless the user insists, None where they are something else."""
    name = spec.name
    if insist and spec.kind is Kind.NUMBER and likely_kind(cells, spec.blank_texts) is Kind.TIME:
        spec = replace(spec, unit=SECONDS)
    if is_text(cells) and (spec.kind is Kind.TIME or spec.unit) and times.shows_minutes_first(cells):
        spec = replace(spec, minutes_first=True)
        findings.notes.append(_MINUTES_FIRST(column=name))
    read = measure(cells, spec)
    if insist and read.strays and not read.present:
        raise InputError(f"{quoted(name)} cannot be a {spec.kind}: it holds {some_quoted(read.strays, 3)}.")
    if (
        not insist
        and is_text(cells)
        and not _strays_are_few(read)
        and not (spec.blank_numbers and not read.strays)
    ):
        if read.present and len(read.strays) < 20:
            findings.notes.append(_MIXED(column=name, kind=spec.kind, texts=some_quoted(read.strays)))
        return None
    if spec.kind is Kind.NUMBER and _is_whole(cells, read.values):
        if _too_long(cells, read.values):
            outcome = "they were rounded" if insist else "it is a category"
            findings.notes.append(_TOO_LONG(column=name, outcome=outcome))
            if not insist:
                return None
        if not insist and POSTAL_NAME.fullmatch(spec.name):
            findings.notes.append(_POSTAL(column=name))
            return None
        padded = not insist and is_text(cells) and not _CALENDAR_NAME.fullmatch(spec.name)
        if padded and numbers.has_leading_zeros(cells):
            findings.notes.append(_LEADING_ZEROS(column=name))
            return None
    if spec.kind is Kind.TIME:
        is_short = is_text(cells) and not spec.minutes_first and times.have_two_parts(cells)
        spec = replace(spec, usual_time=times.usual_time(read.values), has_two_parts=is_short)
    note_unread(spec, read, findings)
    if spec.unit:
        findings.notes.append(_AS_SECONDS(column=name))
    elif read.unit:
        findings.notes.append(_WITHOUT_UNIT(column=name, unit=quoted(read.unit)))
    blank_texts = tuple(dict.fromkeys((*spec.blank_texts, *read.marks, *read.strays[:MOST_KEPT_STRAYS])))
    return Column(
        replace(spec, unit=read.unit, blank_texts=blank_texts, has_blanks=read.has_blanks), read.values
    )

"""Immutable typed columns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.data.location import Location
from engine.data.names import meant
from engine.data.options import ReadOptions
from engine.errors import InputError
from engine.notes import Note


class Kind(StrEnum):
    """How a column's values are compared, and so how a split can divide them."""

    NUMBER = "number"
    CATEGORY = "category"
    ORDERED = "ordered"
    DATE = "date"
    # A time of day or a duration.
    TIME = "time"

    @property
    def has_labels(self) -> bool:
        return self in (Kind.CATEGORY, Kind.ORDERED)


@dataclass(frozen=True)
class Display:
    """What the user calls a column and its values. Pictures and rules use it, and code does not."""

    name: str = ""
    unit: str = ""
    # (a label, or a number as `value_text` writes it, and what to show for it)
    labels: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class ColumnSpec:
    """What a column is and how its cells were read. A tree keeps these to read new files alike."""

    name: str
    kind: Kind
    # In natural order for categories, in the user's order for ordered columns.
    labels: tuple[str, ...] = ()
    has_blanks: bool = False
    # A cell is matched to a label without its outer spaces and, if this is set, in any letter case.
    ignores_case: bool = False
    # Other cells that stand for a label, as (cell, label), such as the codes behind value labels.
    aliases: tuple[tuple[str, str], ...] = ()
    # Cells that mean blank besides the empty one, such as "?" and -200.
    blank_texts: tuple[str, ...] = ()
    blank_numbers: tuple[float, ...] = ()
    # How numbers and dates were spelled: the decimal mark, a sign such as "%", and "dmy", "mdy" or "ymd".
    decimal: str = "."
    unit: str = ""
    date_order: str = ""
    # Whether a time such as 59:30 is minutes and seconds, and not hours and minutes.
    minutes_first: bool = False
    # Typed cells count as the file stores them: a sheet's 12% as 0.12, a 32-bit 4.7 as 4.699999809265137,
    # a duration as its seconds. So it is in projects of format 1, and in no column that is read now.
    as_stored: bool = True
    # For such a column, what its training file was, if that is known: "text", a "sheet" or otherwise "typed".
    stored_in: str = ""
    # Two-digit years lie in the hundred years from this one. 0, in projects of format 1, means 1969, and that
    # neither May-07 nor a day number among dates is read.
    first_year: int = 0
    # Whether numbers may end in K, M or B.
    has_suffixes: bool = False
    # Whether the user said that the decimal mark is a point, so that 1,3 is no number.
    only_points: bool = False
    # Whether the column had further labels, which a shared file leaves out.
    has_unlisted: bool = False
    # A time column's median, roughly, and whether it was written like 45:30, which does not say its unit.
    usual_time: float = 0.0
    has_two_parts: bool = False
    # What makes a derived column from the columns before it. Empty for a file's own column.
    formula: str = ""
    # Whether it is a date's weekday, month or hour, which a tree has and the project's table lacks.
    is_automatic: bool = False
    # These two change only the words for a column, so columns that differ in them are read alike.
    # Whether the numbers are 0 and 1, and no others.
    is_flag: bool = field(default=False, compare=False)
    display: Display = field(default=Display(), compare=False)

    @property
    def widens(self) -> bool:
        """Whether a 32-bit number counts as it is stored. If in doubt, its decimal suits a cut either way."""
        return self.may_be_widened and (self.stored_in != "unknown" or self.kind.has_labels)

    @property
    def may_be_widened(self) -> bool:
        """Whether its training file's 32-bit numbers did. Text and sheets have none."""
        return self.as_stored and self.stored_in not in ("text", "sheet")

    @property
    def shown_name(self) -> str:
        return self.display.name or self.name

    @property
    def heading(self) -> str:
        """For where no number carries the unit: "Income (k€)"."""
        return f"{self.shown_name} ({self.display.unit})" if self.display.unit else self.shown_name

    @property
    def values_to_label(self) -> tuple[str, ...]:
        return ("0", "1") if self.is_flag else self.labels

    def shown(self, text: str) -> str:
        """What the user calls a value, given as the file has it."""
        return self._relabelled.get(text, text)

    def in_file(self, shown: str) -> str:
        """The reverse of `shown`, for what the user types."""
        return next((text for text, label in self._relabelled.items() if label == shown.strip()), shown)

    @property
    def shown_labels(self) -> tuple[str, ...]:
        return self._shown_labels if self.display.labels else self.labels

    @cached_property
    def _shown_labels(self) -> tuple[str, ...]:
        return tuple(map(self.shown, self.labels))

    @cached_property
    def _relabelled(self) -> dict[str, str]:
        return dict(self.display.labels) if self.kind.has_labels or self.is_flag else {}


@dataclass(frozen=True, eq=False)
class Column:
    """`values` is contiguous float64 for every kind, and NaN where blank.

    It holds the number, a date's seconds since 1970, a time's seconds, or the label's position. In a table
    read for scoring, a value that is none of the labels is `len(spec.labels)`. Present values are finite.
    """

    spec: ColumnSpec
    values: Floats

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def kind(self) -> Kind:
        return self.spec.kind

    @cached_property
    def codes(self) -> Ints:
        """Label positions, with -1 for blank."""
        return np.fmax(self.values, -1, out=np.empty(len(self.values), np.int32), casting="unsafe")

    def flagged(self) -> Column:
        """With `is_flag` set by its values. The first few rule most columns out."""
        is_flag = self.kind is Kind.NUMBER and all(
            not ((part != 0) & (part != 1) & (part == part)).any() for part in (self.values[:64], self.values)
        )
        is_flag = is_flag and bool((self.values == 0).any() and (self.values == 1).any())
        return (
            self if is_flag == self.spec.is_flag else Column(replace(self.spec, is_flag=is_flag), self.values)
        )

    def shown_as(self, display: Display) -> Column:
        return (
            self if display == self.spec.display else Column(replace(self.spec, display=display), self.values)
        )


@dataclass(frozen=True)
class Source:
    """Where a table has just come from, so that it can be read again with other choices. It is not saved."""

    origin: Location | str | None = field(default=None, repr=False)  # A str is pasted text.
    # The guesses that reading made. Those that do not apply to the format are None.
    found: ReadOptions = ReadOptions()
    sheets: tuple[str, ...] = ()
    # The notes that the user should check before going on.
    doubts: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length, with the record of how they were read."""

    columns: tuple[Column, ...]
    name: str = "table"
    # What reading chose or found.
    notes: tuple[Note, ...] = ()
    # The cells before kinds were applied. A column is read from them again when its kind changes.
    cells: pa.Table | None = field(default=None, repr=False)
    # The user's own choices.
    options: ReadOptions = ReadOptions()
    source: Source = Source()

    @staticmethod
    def without_rows(specs: Iterable[ColumnSpec]) -> Table:
        """Enough to read a condition or a formula by."""
        return Table(tuple(Column(spec, np.empty(0)) for spec in specs))

    @property
    def rows(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @cached_property
    def specs(self) -> tuple[ColumnSpec, ...]:
        return tuple(column.spec for column in self.columns)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}

    def position(self, name: str) -> int:
        if name not in self._positions:
            known = ", ".join(repr(column.name) for column in self.columns[:20])
            more = ", …" if len(self.columns) > 20 else ""
            raise InputError(f"{self.name} has no column {name!r}. Its columns are {known}{more}.")
        return self._positions[name]

    def spelled(self, typed: str) -> str:
        """The name of the column that a user means, whatever letter case they typed it in."""
        return meant(typed, self._positions) or typed

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.position(name)]

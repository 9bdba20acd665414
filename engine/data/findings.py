"""What reading has to tell the user, and what a file says about its own columns."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import msgspec

from engine.arrays import Ints
from engine.data.table import Kind
from engine.data.text import some
from engine.notes import Note

_KEY = b"treewright"


def from_one(row: int) -> int:
    """A row's number for the user, where the file has no lines between its rows."""
    return row + 1


@dataclass
class Findings:
    """What one reading of a file has noticed and guessed so far."""

    notes: list[Note] = field(default_factory=list)
    # Those of the notes that the user should check before going on.
    doubts: list[Note] = field(default_factory=list)
    # The fields of ReadOptions that were guessed.
    guesses: dict[str, Any] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    # Whether the cells come from a workbook.
    from_sheet: bool = False
    # Ways to write a blank that number columns are known to use, though the cells do not show it.
    blank_marks: Collection[str] = ()
    # What the user calls a place in the file, and its number for a row of the cells.
    place_word: str = "row"
    place_of: Callable[[int], int] = from_one

    def doubt(self, note: Note) -> None:
        self.notes.append(note)
        self.doubts.append(note)

    def places(self, rows: Ints | list[int]) -> str:
        """Such as "lines 4, 9, 12"."""
        numbers = [str(self.place_of(int(row))) for row in rows[:5]]
        return f"{self.place_word}{'s' if len(rows) > 1 else ''} {some(numbers, 5, len(rows))}"

    def fork(self) -> Findings:
        """For one column's work, so that notes come out in column order whatever the threads do."""
        return Findings(place_word=self.place_word, place_of=self.place_of)

    def join(self, other: Findings) -> None:
        self.notes += other.notes
        self.doubts += other.doubts


@dataclass(frozen=True)
class Declared:
    """What a labelled file says of a column. It travels with the cells, in their Arrow field."""

    kind: Kind | None = None
    # (cell, label), in the file's order.
    labels: tuple[tuple[str, str], ...] = ()
    blanks: tuple[str, ...] = ()
    # "target", or "aside" for a column that is not to be split on.
    role: str = ""

    def attach(self, arrow_field: Any) -> Any:
        return arrow_field.with_metadata({_KEY: msgspec.json.encode(self)})

    @staticmethod
    def is_on(arrow_field: Any) -> bool:
        return _KEY in (arrow_field.metadata or {})

    @staticmethod
    def of(arrow_field: Any) -> Declared:
        stored = (arrow_field.metadata or {}).get(_KEY)
        if not stored:
            return Declared()
        try:
            return msgspec.json.decode(stored, type=Declared)
        except msgspec.DecodeError:
            return Declared()


def declared_as(role: str, cells: Any) -> list[str]:
    """The columns that the file itself gives this role. `cells` is a table's, or None."""
    return [] if cells is None else [each.name for each in cells.schema if Declared.of(each).role == role]

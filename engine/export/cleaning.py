"""How exported code turns a raw cell into the value that the tree saw.

SQL, Python, PMML and pandas can all trim and lower a text. Whatever else reading did (codes behind value
labels, merged spellings, declared blanks) reaches them as lists of spellings, which the reader explains.
"""

from __future__ import annotations

import math
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, ranges
from engine.data import arrow, labels, numbers
from engine.data.arrow import Cells
from engine.data.categories import positions_in
from engine.data.names import folded
from engine.data.table import ColumnSpec, Kind
from engine.data.text import exact_number
from engine.model import Model
from engine.tree.conditions import Interval, Membership

BLANK = -1
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# An infinity is read as blank. These are its spellings in databases.
_INFINITIES = ("inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity")
_CASES = (str.lower, str.upper, str.title, str.capitalize)
_TRUE, _FALSE = {"true", "t", "yes", "y", "1"}, {"false", "f", "no", "n", "0"}


@dataclass(frozen=True, eq=False)
class Cleaning:
    spec: ColumnSpec
    # Each known spelling, with its label's position or BLANK. Numbers and dates have only blanks here.
    meanings: dict[str, int]
    # Whether numbers come with a decimal comma, groups or a unit, or dates in a spelling other than ISO.
    is_dressed: bool = False
    # Whether times are finer than a second.
    is_fine: bool = False
    # The table's ways to write zero as a dash beside the currency.
    zeros: tuple[str, ...] = ()
    # Whether it puts negative numbers in brackets.
    has_brackets: bool = False

    @cached_property
    def ignores_case(self) -> bool:
        """Not where case alone tells two meanings apart, such as the blank "NA" and the element "Na"."""
        loose = {(folded(text), meaning) for text, meaning in self.meanings.items()}
        return self.spec.ignores_case and len(loose) == len(dict(loose))

    @cached_property
    def _forms(self) -> dict[int, list[str]]:
        """Each meaning's spellings, trimmed and lowered. Some databases lower only ASCII."""
        forms: dict[str, int] = {}
        for text, meaning in self.meanings.items():
            trimmed = text.strip(" ")
            for form in (
                (trimmed.lower(), trimmed.translate(_ASCII_LOWER)) if self.ignores_case else (trimmed,)
            ):
                forms.setdefault(form, meaning)
        grouped: dict[int, list[str]] = {}
        for form, meaning in forms.items():
            grouped.setdefault(meaning, []).append(form)
        return grouped

    @property
    def blanks(self) -> list[str]:
        """The empty text first."""
        return self._forms[BLANK]

    def listed(self, membership: Membership) -> list[str]:
        """The cleaned texts that pass or, if it is negated, that fail. No value counts as the empty text."""
        texts = [form for code in sorted(membership.codes) for form in self._forms[code]]
        return texts + self.blanks if membership.blank != membership.negated else texts


def bounds(interval: Interval) -> list[tuple[str, float]]:
    """The comparisons that a present value must pass."""
    ends = ((">", interval.low), ("<=", interval.high))
    return [(operator, cut) for operator, cut in ends if math.isfinite(cut)]


def cleanings(model: Model, columns: Iterable[int] | None = None) -> dict[int, Cleaning]:
    """For each column that the tree asks about. The table's own spellings count if the rows are at hand."""
    found, shape = {}, model.tree.shape
    table = model.problem.table if model.problem else None
    for position in model.tree.used_columns if columns is None else columns:
        spec = model.tree.columns[position]
        cells = arrow.from_texts([]) if table is None or table.cells is None else table.cells[spec.name]
        if spec.kind.has_labels:
            found[position] = Cleaning(spec, _label_meanings(spec, cells))
            continue
        values = np.empty(0) if table is None else table.columns[position].values
        asking = shape.column == position
        cuts = shape.keys[ranges(shape.key_start[asking], shape.key_count[asking])]
        is_fine = spec.kind is Kind.DATE and bool(np.any(np.append(values, cuts) % 1 > 0))
        found[position] = _measured(spec, cells, values, is_fine)
    return found


def _measured(spec: ColumnSpec, cells: Cells, values: Floats, is_fine: bool) -> Cleaning:
    blanks, zeros = ["", *spec.blank_texts], []
    is_dressed = spec.kind is Kind.NUMBER and (spec.decimal == "," or bool(spec.unit))
    if arrow.is_text(cells) and len(cells):
        is_blank = np.isnan(values)
        unread = arrow.distinct(arrow.kept(cells, is_blank))[0].drop_null()
        if spec.kind is Kind.NUMBER:
            unread = arrow.kept(
                unread, ~np.isin(numbers.parse_numbers(unread, spec.decimal).values, spec.blank_numbers)
            )
            is_dressed = not numbers.are_plain(arrow.trimmed(arrow.kept(cells, ~is_blank)))
            zero = arrow.trimmed(arrow.kept(cells, values == 0).unique())
            zeros = arrow.kept(zero, arrow.matches(zero, numbers.DASH_FOR_ZERO)).unique().to_pylist()
        else:
            is_dressed = not arrow.matches(
                arrow.kept(cells, ~is_blank), r"^\d{4}-\d\d-\d\d([T ]\d\d:|$)"
            ).all()
        blanks += unread.to_pylist()
    elif spec.kind is Kind.DATE and len(cells):
        is_dressed = not pa.types.is_temporal(cells.type)
    if pa.types.is_floating(cells.type) and np.isinf(arrow.to_floats(cells)).any():
        blanks.append("inf")
    if any(text.strip("+- ").lower() in ("inf", "infinity") for text in blanks):
        blanks += _INFINITIES
    has_brackets = is_dressed and arrow.is_text(cells) and arrow.holds_any(cells, b"(")
    return Cleaning(spec, dict.fromkeys(blanks, BLANK), is_dressed, is_fine, tuple(zeros), has_brackets)


def _label_meanings(spec: ColumnSpec, cells: Cells) -> dict[str, int]:
    seen = labels.as_texts(arrow.distinct(cells)[0]).drop_null().to_pylist()
    declared = [*spec.blank_texts, *map(exact_number, spec.blank_numbers)]
    texts = ["", *spec.labels, *(cell for cell, _ in spec.aliases), *declared, *seen]
    if spec.ignores_case:
        texts += [case(text) for text in spec.labels if not text.isascii() for case in _CASES]
    texts = list(dict.fromkeys(texts))
    read = np.nan_to_num(positions_in(arrow.from_texts(texts), spec), nan=BLANK).astype(int).tolist()
    meanings = {text: code for text, code in zip(texts, read, strict=True) if code < len(spec.labels)}
    for text, meaning in list(_typed_spellings(meanings)):
        meanings.setdefault(text, meaning)
    return meanings


def _typed_spellings(meanings: dict[str, int]) -> Iterator[tuple[str, int]]:
    """What the values look like as text after a database has stored them as numbers or booleans."""
    has_numbers = False
    for text, meaning in meanings.items():
        try:
            number = float(text)
        except ValueError:
            continue
        if abs(number) < numbers.LARGEST_EXACT:
            has_numbers = True
            yield from ((exact_number(number), meaning), (repr(number), meaning))
    if has_numbers:
        yield "nan", BLANK
        yield "NaN", BLANK
    words = {text.strip().lower(): meaning for text, meaning in meanings.items() if meaning != BLANK}
    if words.keys() <= _TRUE | _FALSE:
        for word, meaning in words.items():
            spellings = ("true", "1", "1.0") if word in _TRUE else ("false", "0", "0.0")
            yield from ((text, meaning) for text in spellings)

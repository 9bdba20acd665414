"""How exported code turns a raw cell into the value that the tree saw.

SQL, Python, PMML and pandas can all trim and lower a text. Whatever else reading did (codes behind value
labels, merged spellings, declared blanks) reaches them as lists of spellings, which the reader explains.
Code is shared, so it lists no stray cell of a column of numbers, dates or times, and stops at one.
"""

from __future__ import annotations

import math
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, ranges
from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.formulas.columns import with_sources
from engine.data.inference.categories import positions_in
from engine.data.names import folded
from engine.data.schema import Schema
from engine.data.table import ColumnSpec, Kind
from engine.data.text import exact_number, quoted, some_quoted
from engine.data.values import dates, labels, numbers, times
from engine.data.values.places import nearest_labels, places_among
from engine.errors import InputError
from engine.export.code.date_layouts import layouts_in
from engine.export.privacy import without_strays
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.tree.conditions import Interval, Membership
from engine.tree.cuts import BELOW_ZERO

BLANK = -1
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# An infinity is read as blank. These are its spellings in databases.
INFINITIES = ("inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity")
# What people put into a number, and what a program would write there.
_SIGNS = dict.fromkeys(" \t\u00a0\u2009\u202f'’)", "") | dict.fromkeys("(−–", "-")
_CASES = (str.lower, str.upper, str.title, str.capitalize)
_TRUE, _FALSE = {"true", "t", "yes", "y", "1"}, {"false", "f", "no", "n", "0"}

_DECLARE = {
    "command": "To have such cells count as blank, grow with --blank.",
    "window": "To have such cells count as blank, use “Declare values blank” in the column's menu.",
}
_STRAYS_LEFT_OUT = Wording(
    "strays-left-out",
    "{column} had cells that are no {kind}, such as {cells}. The code does not list them, "
    "and gives no prediction for them.",
    **_DECLARE,
)
_STRAY_MISREAD = Wording(
    "stray-misread",
    "The self-check failed, so nothing was written. {engine} would take {cell} in {column} for a {kind}.",
    **_DECLARE,
)


@dataclass(frozen=True, eq=False)
class Cleaning:
    """What code must do to one input's cells."""

    spec: ColumnSpec
    # As the training file has them. There are none for a project without rows.
    cells: Cells
    # Each known spelling, with its label's position or BLANK. Numbers and dates have only blanks here.
    meanings: dict[str, int]
    # Cells that became blank without being a mark for blank, such as a remark. They never enter the code.
    strays: tuple[str, ...] = ()
    # Whether numbers come with a decimal comma, groups or a unit, or dates in a spelling other than ISO.
    is_formatted: bool = False
    # Whether times are finer than a second.
    is_fine: bool = False
    # Cells without a digit that are numbers: a dash beside the currency, and booleans.
    spelled_numbers: dict[str, int] = field(default_factory=dict)
    # The signs and suffixes in the table's numbers, each with what replaces it, in order.
    signs: tuple[tuple[str, str], ...] = ()
    # How its dates are spelled.
    layouts: tuple[str, ...] = ()
    has_short_hours: bool = False
    # Whether every database lowers a category's letters as Python does, or leaves them.
    lowers_alike: bool = True
    # Whether the tree took 32-bit numbers as they are stored, and not as their shortest decimals.
    is_widened: bool = False
    # Whether a formula reads the column. It takes an unseen value as it is, and not as the nearest label.
    is_source: bool = False

    def holds(self, pattern: str) -> bool:
        """Whether any of the training file's cells is text that matches."""
        return arrow.is_text(self.cells) and bool(arrow.matches(self.cells, pattern).any())

    @cached_property
    def own_texts(self) -> Cells:
        """The training file's different cells, as text and without the strays."""
        texts = _different_texts(self.cells)
        return arrow.kept(texts, ~arrow.among(texts, self.strays))

    @property
    def needs_percent_sign(self) -> bool:
        """Whether a bare 0.12 could be 12%, as a spreadsheet stores it. Not if training had bare ones too."""
        return self.spec.unit == "%" and not self.holds(r"^[^%]*\d[^%]*$")

    @property
    def is_single(self) -> bool:
        """Whether its values are 32-bit numbers, each taken as its shortest decimal."""
        return bool(pa.types.is_float32(self.cells.type)) and not self.spec.widens

    @property
    def first_year(self) -> int:
        return self.spec.first_year or dates.USUAL_FIRST_YEAR

    @property
    def has_stray_numbers(self) -> bool:
        """Whether a bare 1985 among these dates was no date, as it is in a column of years."""
        return any(labels.code_number(text.strip()) is not None for text in self.strays)

    def misread(self, stray: str, engine: str) -> InputError:
        spec = self.spec
        return InputError(_STRAY_MISREAD(engine=engine, cell=quoted(stray), column=spec.name, kind=spec.kind))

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

    @cached_property
    def _by_number(self) -> dict[Decimal, set[int]]:
        """The meanings of the spellings that are numbers, unless they only stand in for yes and no."""
        found: dict[Decimal, set[int]] = {}
        for text, meaning in self.meanings.items():
            if (number := labels.code_number(text.strip())) is not None:
                found.setdefault(number, set()).add(meaning)
        own = (*self.spec.labels, *(cell for cell, _ in self.spec.aliases))
        has_codes = any(labels.code_number(text.strip()) is not None for text in own)
        return found if self.spec.blank_numbers or has_codes else {}

    @property
    def has_twin_codes(self) -> bool:
        """Whether two categories, such as 1.1 and 1.10, are the same number."""
        return any(len(meanings) > 1 for meanings in self._by_number.values())

    @property
    def codes(self) -> dict[float, int]:
        """The meaning of each number among a category's spellings, if a double can tell them all apart."""
        if self.has_twin_codes or any(
            Decimal(repr(float(code))) != code or abs(code) >= 1e15 for code in self._by_number
        ):
            return {}
        return {float(code): meaning for code, (meaning,) in self._by_number.items()}

    @cached_property
    def unseen(self) -> str:
        """A text that is none of the spellings. A formula may need it to be a number."""
        longest = max(map(len, self.meanings))
        return "9" * (min(longest, 300) + 1) if self.is_source else "unseen " + "x" * longest

    @property
    def placed_words(self) -> dict[str, int]:
        return {} if self.is_source else _placed_words(self.spec)

    @property
    def midpoints(self) -> list[float]:
        return [] if self.is_source else _midpoints(self.spec)

    @property
    def blanks(self) -> list[str]:
        """The empty text first."""
        return self._forms[BLANK]

    def listed(self, membership: Membership) -> list[str]:
        """The cleaned texts that pass or, if it is negated, that fail. No value counts as the empty text."""
        return [form for meaning in listed_meanings(membership) for form in self._forms[meaning]]


class Cleanings(dict[int, Cleaning]):
    """By position, for each of the file's own columns that code reads."""

    def __init__(self, columns: Sequence[ColumnSpec], asked: Iterable[int]) -> None:
        super().__init__()
        # All of the table's, and the positions of the derived ones that are asked about.
        self.columns, self.derived = columns, [at for at in asked if columns[at].formula]


def half_lowered(lowered: Sequence[str], spellings: Sequence[str]) -> list[str]:
    """These texts, and what is left of their other spellings by a database that lowers only ASCII."""
    wide = {text for text in lowered if not text.isascii()}
    others = [case(text) for text in wide for case in _CASES]
    others += [text.strip(" ")[:length] for length in set(map(len, wide)) for text in spellings]
    forms = {text.translate(_ASCII_LOWER) for text in others if text.lower() in wide}
    return [*lowered, *sorted(forms - wide)]


def capitals(spellings: Iterable[str]) -> str:
    """Those beyond A to Z: the usual Latin, Greek and Cyrillic ones, and any others of these texts."""
    usual = filter(_lowers_alike, map(chr, range(ord("Я") + 1)))
    letters = {*usual, *"".join(spellings).upper()}
    return "".join(sorted(c for c in letters if not c.isascii() and c.lower() != c and len(c.lower()) == 1))


def listed_meanings(membership: Membership) -> list[int]:
    """The labels' positions, and BLANK, that pass or, if it is negated, that fail."""
    return [*membership.named, BLANK] if membership.blank != membership.negated else [*membership.named]


def stray_notes(cleanings: Iterable[Cleaning]) -> list[Note]:
    return [
        _STRAYS_LEFT_OUT(column=each.spec.name, kind=each.spec.kind, cells=some_quoted(each.strays, 3))
        for each in cleanings
        if each.strays
    ]


def _different_texts(cells: Cells) -> Cells:
    return labels.as_texts(arrow.distinct(cells)[0]).drop_null()


def bounds(interval: Interval) -> list[tuple[str, float]]:
    """The comparisons that a present value must pass."""
    ends = ((">", ">=", interval.low), ("<=", "<", interval.high))
    return [
        (at_zero, 0.0) if cut == BELOW_ZERO else (usual, cut)
        for usual, at_zero, cut in ends
        if math.isfinite(cut)
    ]


def cleanings(model: Model, columns: Iterable[int] | None = None) -> Cleanings:
    """For each column that the tree asks about or, if it is derived, for those that it is made from.

    The table's own spellings count if the rows are at hand.
    """
    specs, shape = model.tree.columns, model.tree.shape
    asked = list(model.tree.used_columns if columns is None else columns)
    found, names = Cleanings(specs, asked), tuple(specs[at].name for at in asked)
    sources = {spec.name for spec in with_sources(specs, [specs[at].name for at in found.derived])}
    table = model.data.table if model.has_rows else None
    own_cells = Schema(specs, names).input_cells(table)
    for position in dict.fromkeys([*asked, *(at for at, spec in enumerate(specs) if spec.name in sources)]):
        spec = specs[position]
        if spec.formula:
            continue
        cells, is_source = own_cells[spec.name], spec.name in sources
        if spec.kind.has_labels:
            found[position] = replace(_labelled(spec, cells), is_source=is_source)
            continue
        values = np.empty(0) if table is None else table.columns[position].values
        internal_nodes = shape.column == position
        cuts = shape.keys[ranges(shape.key_start[internal_nodes], shape.key_count[internal_nodes])]
        is_fine = spec.kind is not Kind.NUMBER and bool(np.any(np.append(values, cuts) % 1 > 0))
        is_widened = spec.widens and _fit_32_bits(values if len(values) else cuts)
        measured = _measured(spec, cells, values, without_strays(spec, model).blank_texts)
        found[position] = replace(measured, is_fine=is_fine, is_widened=is_widened, is_source=is_source)
    return found


def _fit_32_bits(values: Floats) -> bool:
    with np.errstate(over="ignore"):
        return np.array_equal(values.astype(np.float32), values, equal_nan=True)


def _strays_among(blanks: list[str], spec: ColumnSpec, declared: Iterable[str]) -> tuple[str, ...]:
    """Those of a column's blank cells that are neither a usual mark for blank nor one that was declared."""
    texts = arrow.from_texts(spec.blank_texts)
    marks = {"", *numbers.NOT_VALUES, *declared}
    if spec.kind is not Kind.NUMBER:
        # A blank such as 1900-01-01 can only have been declared, if perhaps for an earlier file.
        read = (
            dates.parse_dates(texts, spec.date_order) if spec.kind is Kind.DATE else times.parse_times(texts)
        )
        marks.update(arrow.kept(texts, ~np.isnan(read)).to_pylist())
    return tuple(
        text
        for text, tidy in zip(blanks, labels.tidy_texts(arrow.from_texts(blanks)), strict=True)
        if marks.isdisjoint((tidy, labels.unescaped(tidy))) and not re.match(numbers.INFINITY, tidy)
    )


def _measured(spec: ColumnSpec, cells: Cells, values: Floats, declared: Iterable[str]) -> Cleaning:
    blanks, texts = ["", *spec.blank_texts], arrow.from_texts([])
    if len(cells) and (
        arrow.is_text(cells) or (spec.kind is Kind.DATE and not pa.types.is_temporal(cells.type))
    ):
        is_blank = np.isnan(values)
        texts = arrow.trimmed(labels.as_texts(pc.unique(arrow.kept(cells, ~is_blank))))
        unread = labels.as_texts(pc.unique(arrow.kept(cells, is_blank))).drop_null()
        if spec.kind is Kind.NUMBER:
            unread = arrow.kept(
                unread, ~np.isin(numbers.parse_numbers(unread, spec.decimal).values, spec.blank_numbers)
            )
        blanks += unread.to_pylist()
    if pa.types.is_floating(cells.type) and np.isinf(arrow.to_floats(cells)).any():
        blanks.append("inf")
    if any(text.strip("+- ").lower() in ("inf", "infinity") for text in blanks):
        blanks += INFINITIES
    meanings = dict.fromkeys(blanks, BLANK)
    strays = _strays_among(list(meanings), spec, declared)
    for stray in strays:
        del meanings[stray]
    found = Cleaning(spec, cells, meanings, strays)
    if spec.kind is Kind.DATE and not arrow.matches(texts, r"^\d{4}-\d\d-\d\d([T ]\d\d:|$)").all():
        return replace(
            found,
            is_formatted=True,
            layouts=layouts_in(texts, spec.date_order),
            has_short_hours=bool(arrow.matches(texts, r" \d:").any()),
        )
    if spec.kind is not Kind.NUMBER:
        return found
    spelled = dict.fromkeys(arrow.kept(texts, arrow.matches(texts, numbers.DASH_FOR_ZERO)).to_pylist(), 0)
    if len(values) and np.isin(values[values == values], (0, 1)).all():
        spelled |= {"false": 0, "true": 1}
    return replace(
        found,
        is_formatted=spec.decimal == ","
        or bool(spec.unit)
        or spec.has_suffixes
        or not numbers.are_plain(texts),
        spelled_numbers=spelled,
        signs=_signs(spec, texts),
    )


def _signs(spec: ColumnSpec, texts: Cells) -> tuple[tuple[str, str], ...]:
    if numbers.are_plain(texts) and not spec.unit and not spec.has_suffixes:
        return ()
    signs = [
        (old, new) for old, new in _SIGNS.items() if old == " " or arrow.matches(texts, f"[{old}]").any()
    ]
    if spec.has_suffixes:
        words = pc.struct_field(pc.extract_regex(texts, r"\d\PL*(?P<word>[A-Za-z]+)"), "word")
        suffixes = {"K", "M", "B", *pc.unique(words).drop_null().to_pylist()}
        # The longest go first, since "m" is part of "million".
        for suffix in sorted(suffixes, key=lambda suffix: (-len(suffix), suffix)):
            if suffix.lower() in numbers.SUFFIXES:
                signs.append((suffix, f"e{numbers.SUFFIXES[suffix.lower()]}"))
    return tuple(signs)


def _labelled(spec: ColumnSpec, cells: Cells) -> Cleaning:
    seen = _different_texts(cells).to_pylist()
    declared = [*spec.blank_texts, *map(exact_number, spec.blank_numbers)]
    texts = ["", *spec.labels, *(cell for cell, _ in spec.aliases), *declared, *seen]
    if spec.ignores_case:
        texts += [case(text) for text in spec.labels if not text.isascii() for case in _CASES]
    texts = list(dict.fromkeys(texts))
    read = np.nan_to_num(positions_in(arrow.from_texts(texts), spec), nan=BLANK).astype(int).tolist()
    meanings = {text: code for text, code in zip(texts, read, strict=True) if code < len(spec.labels)}
    # The table may hold values that the tree does not list. They stay unseen.
    unlisted = {text.strip().lower() for text in texts if text not in meanings}
    for text, meaning in list(_typed_spellings(meanings)):
        if text.lower() not in unlisted:
            meanings.setdefault(text, meaning)
    return Cleaning(spec, cells, meanings, lowers_alike=all(map(_lowers_alike, set("".join(texts)))))


def _lowers_alike(letter: str) -> bool:
    """Databases agree with Python on the usual Latin, Greek and Cyrillic capitals, but for two."""
    is_usual = letter < "ƀ" or "Ά" <= letter <= "Ϋ" or "Ѐ" <= letter <= "Я"
    return letter.lower() == letter or (is_usual and letter not in "İΣ")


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


def _placed_words(spec: ColumnSpec) -> dict[str, int]:
    """Letters and words of well-known scales that are no label, each with the label that it counts as."""
    if spec.kind is not Kind.ORDERED or len(spec.labels) > len(string.ascii_lowercase):
        return {}
    words = sorted({*string.ascii_lowercase, *re.split(r", |\|", ", ".join(labels.SCALES))})
    positions = labels.label_positions(spec, words).tolist()
    unseen = [word for word, at in zip(words, positions, strict=True) if at == len(spec.labels)]
    nearest = nearest_labels(places_among(spec, unseen)).tolist()
    return {word: int(at) for word, at in zip(unseen, nearest, strict=True) if at == at}


def _midpoints(spec: ColumnSpec) -> list[float]:
    """Between neighbouring labels, if those are rising numbers. A number at one counts as the lower label."""
    if spec.kind is not Kind.ORDERED or not all(re.fullmatch(r"-?\d+(\.\d+)?", text) for text in spec.labels):
        return []
    pairs = list(pairwise(map(Decimal, spec.labels)))
    return [float((low + high) / 2) for low, high in pairs] if all(low < high for low, high in pairs) else []

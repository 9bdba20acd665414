"""The values of a category: which spellings are one value, and the order that they come in."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Ints
from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.names import folded
from engine.data.table import ColumnSpec
from engine.data.text import exact_number
from engine.data.values.dates import MONTHS, WEEKDAYS
from engine.data.values.times import parse_times

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_DIGITS = re.compile(r"(\d{1,40})", re.ASCII)
_FIRST_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?", re.ASCII)
CLOCK = re.compile(r"(\d{1,7}):(\d\d)(?::(\d\d(?:\.\d+)?))?", re.ASCII)
# In a CSV file, Treewright and others put an apostrophe before text that a spreadsheet would run.
ESCAPED = re.compile(r"^'(\s*[=+@-](?:.*[^'])?)$")
COMMA_NUMBER = re.compile(r"^(-?\d+),(\d\d?)$")
# A column of more values than this holds identifiers or free text, which are taken just as they are.
MOST_TIDIED = 20_000
# Steps are parted by commas, and other words for the same step by bars.
SCALES = (
    "xxxs|3xs, xxs|2xs, xs, s, m, l, xl, xxl|2xl, xxxl|3xl, xxxxl|4xl",
    "none|no, very low|vlow, low|lo|l, medium low, medium|med|mid|middle|moderate|normal|average|m,"
    " medium high, high|hi|h, very high|vhigh, critical|extreme|urgent",
    "tiny, extra small|very small, small|little, medium|med|mid, large|big, extra large|very large, huge",
    "terrible, very poor|very bad, poor|bad, fair, average|ok|okay, good, very good,"
    " great|premium, excellent|ideal",
    "strongly disagree, disagree, somewhat disagree|slightly disagree,"
    " neutral|neither agree nor disagree|undecided, somewhat agree|slightly agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, somewhat dissatisfied, neutral,"
    " somewhat satisfied, satisfied, very satisfied",
    "never, rarely|seldom, occasionally, sometimes, often|frequently, usually|very often, always",
    "none, minimal, mild, moderate, severe, very severe",
    "freezing, cold, cool, mild, warm, hot",
    "first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth",
    "bronze, silver, gold, platinum, diamond",
    "false|no|n, maybe, true|yes|y",
    "spring, summer, autumn|fall, winter",
    ", ".join(f"{name}|{name[:3]}|{name[:4]}" for name in MONTHS),
    ", ".join(f"{name}|{name[:3]}|{name[:4]}|{name[:5]}" for name in WEEKDAYS),
)


def as_texts(cells: Cells) -> Cells:
    """Cells of any type as they would be typed."""
    if pa.types.is_floating(cells.type):
        numbers = cells.cast(pa.string()).to_pylist()
        return arrow.from_texts(
            [(text and text != "nan" and exact_number(float(text))) or None for text in numbers]
        )
    if pa.types.is_temporal(cells.type):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    return cells if arrow.is_text(cells) else cells.cast(pa.string())


def unescaped(text: str) -> str:
    return ESCAPED.sub(r"\1", text).strip() if text[:1] == "'" else text


def unescaped_cells(texts: Cells) -> Cells:
    return (
        pc.replace_substring_regex(texts, ESCAPED.pattern, r"\1") if arrow.holds_any(texts, b"'") else texts
    )


def tidy_texts(cells: Cells) -> list[str]:
    texts = as_texts(cells).to_pylist()
    return [unicodedata.normalize("NFC", (text or "").strip(arrow.SPACES)) for text in texts]


def spellings(cells: Cells) -> tuple[list[str], Ints]:
    """The different cells as tidy text, and each row's position among them. Two may tidy to the same text."""
    different, positions = arrow.distinct(cells)
    return tidy_texts(different), positions


def natural_order(labels: Iterable[str]) -> list[str]:
    """By value when all are numbers, else alphabetical with runs of digits by value."""
    ordered = sorted(labels)
    if all(map(NUMBER.fullmatch, ordered)):
        return sorted(ordered, key=Decimal)
    return sorted(ordered, key=lambda label: _DIGITS.sub(lambda run: run[0].zfill(40), label.casefold()))


def number_inside(label: str) -> tuple[float, int] | None:
    """The first number, and -1 or 1 where the label means what lies below or above it."""
    if not (found := _FIRST_NUMBER.search(label)):
        return None
    number = float(found[0].replace(",", ""))
    below = label.casefold().startswith(("<", "≤", "under", "less", "below", "up to"))
    above = label.casefold().startswith((">", "≥", "over", "more", "above"))
    return number, 1 if above else -1 if below else 0


def steps_on_scales(texts: Sequence[str]) -> Iterator[Floats]:
    """For each well-known scale, the step that each text names, or NaN."""
    keys = [folded(re.sub("[-_]", " ", text)) for text in texts]
    for scale in SCALES:
        steps = {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("|")}
        yield np.array([steps.get(key, np.nan) for key in keys], float)


def sensible_order(labels: Sequence[str]) -> list[str] | None:
    """From lowest to highest, for numbers, ranges and well-known scales."""
    ordered = natural_order(labels)
    if all(map(NUMBER.fullmatch, labels)):
        return ordered
    for steps in (parse_times(arrow.from_texts(ordered)), *steps_on_scales(ordered)):
        if not np.isnan(steps).any():
            return [ordered[at] for at in np.argsort(steps, kind="stable")]
    if all(map(_FIRST_NUMBER.search, labels)):
        # Grades such as A1, A2, B1 go by their letter first.
        lettered = all(re.match(r"[^\W\d]+\d", label) for label in labels)
        return ordered if lettered else sorted(ordered, key=lambda label: number_inside(label) or ())
    return ordered if all(len(label) == 1 for label in labels) else None


def _case_is_code(groups: Collection[list[str]], counts: Mapping[str, int], keys: Collection[str]) -> bool:
    """`groups` holds the spellings that differ only in case, most frequent first."""
    if set(keys) in ({"y", "n"}, {"m", "f"}, {"t", "f"}):
        return False
    for group in groups:
        letters = {letter for letter in group[0].casefold() if letter.isalpha()}
        slips = sum(counts[text] for text in group[1:]) < 0.1 * counts[group[0]]
        # A and a, or the genotypes AA, Aa and aa.
        if len(letters) == 1 and len(group[0]) <= 3 and not slips:
            return True
        jumbled = [
            text for text in group if text.isalnum() and text[1:] not in (text[1:].lower(), text[1:].upper())
        ]
        if len(jumbled) > 1 and not any(len(word) > 3 for word in re.findall("[a-z]+", " ".join(jumbled))):
            return True
    return False


def merge_spellings(counts: Mapping[str, int]) -> tuple[list[str], list[list[str]], bool]:
    """The labels in order of appearance, the spellings that were merged, and whether case is ignored."""
    groups: dict[str, list[str]] = {}
    for text in counts:
        groups.setdefault(folded(text), []).append(text)
    merged = [group for group in groups.values() if len(group) > 1]
    for group in merged:
        group.sort(key=lambda text: (-counts[text], text))
    if _case_is_code(merged, counts, groups):
        return list(counts), [], False
    return [group[0] for group in groups.values()], merged, True


def whole_numbers(texts: Sequence[str]) -> Sequence[str]:
    """12 for 12.0, where every text is a whole number, as programs write codes in a column with blanks."""
    if all(re.fullmatch(r"(-?(0|[1-9]\d*)(\.0)?)?", text) for text in texts):
        return [text.removesuffix(".0") for text in texts]
    return texts


def label_positions(spec: ColumnSpec, texts: Sequence[str]) -> Floats:
    """Where each tidy text stands among the labels: NaN for a blank, and past the end for none of them."""
    known: dict[str, float] = {label: position for position, label in enumerate(spec.labels)}
    blanks = dict.fromkeys(("", *spec.blank_texts), np.nan)
    known = {cell: known[label] for cell, label in spec.aliases if label in known} | known | blanks
    unseen = float(len(spec.labels))
    found = np.array([known.get(text, unseen) for text in texts], float)
    missed = np.flatnonzero(found == unseen)
    if len(missed) and 0 < len(spec.labels) + len(spec.blank_numbers) <= MOST_TIDIED:
        # A spreadsheet turns the code 007 into 7, and other programs turn 7 into 7.0.
        loose: dict[str | Decimal, float] = {Decimal(repr(number)): np.nan for number in spec.blank_numbers}
        for text, position in known.items():
            if text not in blanks or NUMBER.fullmatch(text):
                key = _loose_key(text, spec)
                loose[key] = unseen if loose.get(key, position) not in (position, np.nan) else position
        if {"true", "false"}.issuperset(loose):
            loose |= {Decimal(1 if key == "true" else 0): position for key, position in loose.items()}
        found[missed] = [loose.get(_loose_key(texts[index], spec), unseen) for index in missed.tolist()]
    return found


def code_number(text: str) -> Decimal | None:
    """The number that a category's cell spells, if any. A comma counts only before one or two decimals."""
    pointed = COMMA_NUMBER.sub(r"\1.\2", text) if "," in text else text
    return Decimal(pointed) if NUMBER.fullmatch(pointed) else None


def _loose_key(text: str, spec: ColumnSpec) -> str | Decimal:
    text = unescaped(text)
    if (number := code_number(text)) is not None:
        return number
    if clock := CLOCK.fullmatch(text):
        return f"{int(clock[1])}:{clock[2]}:{float(clock[3] or 0)}"
    return folded(text) if spec.ignores_case else text

"""Values as people read them."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime, timedelta

from engine.data.table import ColumnSpec, Kind
from engine.errors import InputError
from engine.notes import shortened

EPOCH = datetime(1970, 1, 1)
DAY = 86_400
# Dates and times too.
_NUMBER = re.compile(r"-?\d+(?:(?:[-.,:]|e[-+])\d+)*")


def exact_number(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def rounded_number(value: float, digits: int = 4) -> str:
    """A statistic, to a few significant digits. Never use this for a cut."""
    if 10**digits <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"


def percent(share: float, decimals: int = 1) -> str:
    """Only all and none are written as 100% and 0%."""
    if share <= 1e-12 or share >= 1 - 1e-12:
        return f"{share:z.0%}"
    least = 0.01 / 10**decimals
    return f"{min(max(share, least), 1 - least):.{decimals}%}"


def date_text(seconds: float) -> str:
    """ISO 8601, without the time at midnight."""
    moment = EPOCH + timedelta(seconds=float(seconds))
    return moment.date().isoformat() if seconds % DAY == 0 else moment.isoformat(sep=" ")


def time_text(seconds: float, in_full: bool = False) -> str:
    """Such as 09:05, 25:00:30 or -00:00:01.5. Unless `in_full`, a whole minute has no seconds."""
    minutes, micros = divmod(round(abs(float(seconds)) * 1e6), 60 * 10**6)
    rest = f":{micros / 1e6:09.6f}".rstrip("0").rstrip(".") if micros or in_full else ""
    return f"{'-' if seconds < 0 else ''}{minutes // 60:02}:{minutes % 60:02}{rest}"


def value_text(spec: ColumnSpec, value: float) -> str:
    """One of a column's values, exactly. A blank is empty."""
    if value != value:
        return ""
    if spec.kind.has_labels:
        return spec.labels[int(value)] if value < len(spec.labels) else "(unseen)"
    if spec.kind is Kind.TIME:
        return time_text(value, spec.minutes_first)
    return date_text(value) if spec.kind is Kind.DATE else exact_number(value)


def with_unit(spec: ColumnSpec, value: float) -> str:
    """A number, date or time, exactly, with the unit that the user gave: $88, 12% or 4 years."""
    text, unit = value_text(spec, value), spec.display.unit
    if len(unit) == 1 and unicodedata.category(unit) == "Sc":
        return f"-{unit}{text[1:]}" if text.startswith("-") else unit + text
    return text + unit if unit in ("", "%", "°") else f"{text} {unit}"


def shown_value(spec: ColumnSpec, value: float) -> str:
    """As `value_text`, under the label that the user gave it."""
    return spec.shown(value_text(spec, value))


def cut_short(text: str, length: int) -> str:
    """Its start and "…". A number is kept whole or left out, since a part of one would be another number."""
    number = next((found for found in _NUMBER.finditer(text) if found.start() < length < found.end()), None)
    return text[: number.start() if number else length].rstrip() + "…"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters alone."""
    return text[:1].upper() + text[1:]


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def quoted(text: str) -> str:
    """A user's text for a one-line message."""
    return repr(shortened(text))


def some(items: Sequence[str], most: int = 5, total: int = 0) -> str:
    """The first few of a list, and how many more there are."""
    more = max(total, len(items)) - min(most, len(items))
    return ", ".join(items[:most]) + (f" and {more:,} more" if more else "")


def some_quoted(texts: Sequence[str], most: int = 5) -> str:
    return some([quoted(text) for text in texts[:most]], most, len(texts))


def no_such_value(spec: ColumnSpec, text: str) -> InputError:
    known = some_quoted(spec.labels, 20)
    return InputError(f"{quoted(spec.name)} has no value {quoted(text)}. Its values are {known}.")


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """A table as plain text. The first `left` columns are set left, and the others right."""
    cells = [[" ".join(cell.splitlines()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust] * left + [str.rjust] * (len(widths) - left)
    return "\n".join(
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
        for row in cells
    )

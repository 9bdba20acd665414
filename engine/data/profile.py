"""What a column holds at a glance, and whether a tree should use it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.table import Column, Kind, Table
from engine.data.text import some, value_text

# Below this many rows, a column of different values may well be real.
FEWEST_ROWS_FOR_IDENTIFIERS = 50
# A value is rare when fewer rows than this hold it.
_RARE = 4
_FIRST = 1000
_SENTINELS = frozenset((-99, -200, -999, -9999, -99999, 999, 9999))
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uid|uuid|guid|rowid|idcode)|id[\W_].*|key|index|idx|row|#)|.*[a-z](Id|ID)"
)
_NUMBER_NAME = re.compile(
    r"(?i).*(customer|account|order|invoice|serial|ticket|phone|record|case|row|policy|employee|patient|user"
    r"|member)[\W_]?(number|num|no|nr|code|key|id)\.?"
)
_MEASURE_NAME = re.compile(
    r"(?i)(.*[\W_])?(year|age|day|week|month|hour|minute|second|time|temp|temperature|dose|price|size)s?([\W_].*)?"
)
POSTAL_NAME = re.compile(r"(?i)(.*[\W_])?(zip|plz|(zip|post|postal)[\W_]?code)")
_AMOUNT_NAME = re.compile(r"(?i)(sale[\W_]?)?price|sales|revenue|profit|salary|wage|charges")
_TARGET_NAME = re.compile(
    r"(?i)target|class(es)?|label|outcome|y|response|survived|churn(ed)?|default|diagnosis|species|result"
)

_reasons: WeakKeyDictionary[Column, str | None] = WeakKeyDictionary()


def present_values(column: Column) -> Floats:
    blank = np.isnan(column.values)
    return column.values[~blank] if blank.any() else column.values


def blank_count(column: Column) -> int:
    return int(np.count_nonzero(np.isnan(column.values)))


def label_counts(column: Column) -> Ints:
    """The rows that hold each label."""
    labels = len(column.spec.labels)
    return np.bincount(column.codes + 1, minlength=labels + 1)[1 : labels + 1]


def distinct_count(column: Column) -> int:
    """Blanks aside."""
    if column.kind.has_labels:
        return int(np.count_nonzero(label_counts(column)))
    ordered = np.sort(present_values(column))
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))


def values_in_brief(column: Column) -> str:
    """The range of a number or date, or the first few labels."""
    if column.kind.has_labels:
        labels = column.spec.labels
        return some([label if len(label) < 25 else label[:23] + "…" for label in labels[:4]], 4, len(labels))
    values = present_values(column)
    return " to ".join(value_text(column.spec, end(values)) for end in (np.min, np.max) if len(values))


def _text_reason(column: Column) -> str | None:
    if len(column.spec.labels) < 20:
        return None
    counts = label_counts(column)
    values, rows = int(np.count_nonzero(counts)), int(counts.sum())
    if values == rows and values >= 20:
        return "all different"
    if values > 20 and 2 * counts[counts < _RARE].sum() > rows:
        return f"{values:,} values, mostly rare"
    if values > 100 and rows < 30 * values and POSTAL_NAME.fullmatch(column.name):
        return f"{values:,} postal codes"
    return None


def _number_reason(column: Column) -> str | None:
    """Measurements can be sorted or all different too, so it takes a count or a name to tell."""
    first = column.values[:_FIRST]
    if (first % 1 > 0).any():
        return None
    named = bool(_ID_NAME.fullmatch(column.name) or _NUMBER_NAME.fullmatch(column.name))
    if not named and (_MEASURE_NAME.fullmatch(column.name) or len(np.unique(first)) < len(first)):
        return None
    values = present_values(column)
    if len(values) < FEWEST_ROWS_FOR_IDENTIFIERS or (values != np.floor(values)).any():
        return None
    if not named and values.min() >= 1800 and values.max() <= 2100:
        # Years.
        return None
    steps = np.diff(values)
    if (steps == 1).all() or (steps == -1).all():
        return "row number"
    different = distinct_count(column)
    if named:
        return "identifier" if different > 20 and different * _RARE > len(values) else None
    # Row numbers after the rows were shuffled, or a few were deleted.
    dense = different == len(values) and values.min() in (0, 1) and values.max() <= 1.1 * different
    return "row number" if dense and (values.max() - values.min() < different or (steps > 0).all()) else None


def _reason(column: Column) -> str | None:
    values = column.values
    parts = values[:_FIRST], values
    if all(np.isnan(part).all() for part in parts):
        return "empty"
    if all((part == values[0]).all() for part in parts):
        return "constant"
    if len(values) < FEWEST_ROWS_FOR_IDENTIFIERS:
        return None
    if column.kind is Kind.CATEGORY:
        return _text_reason(column)
    return _number_reason(column) if column.kind is Kind.NUMBER else None


def set_aside(column: Column) -> str | None:
    """Why a tree should not use this column unless asked to, in a few words."""
    if column not in _reasons:
        _reasons[column] = _reason(column)
    return _reasons[column]


def suspected_blanks(columns: Iterable[Column]) -> dict[float, list[str]]:
    """Values such as -999 that recur far from all others, and their columns. Only the user can be sure."""
    holders: dict[float, list[str]] = {}
    for column in columns:
        if column.kind is Kind.NUMBER and not column.spec.blank_numbers:
            values = column.values[:: len(column.values) // 2000 + 1]
            for end in _SENTINELS.intersection((np.fmin.reduce(values), np.fmax.reduce(values))):
                others = values[(values != end) & (values == values)]
                if np.count_nonzero(values == end) > 2 and len(others) > 9 and (others / end).max() < 0.5:
                    holders.setdefault(float(end), []).append(column.name)
    return holders


def suggest_target(table: Table) -> str:
    """A column that is named like a target, else the last usable one, though a price beats a measurement."""
    # Beside z, y is a coordinate.
    barred = ("y", "Y") if any(column.name in ("z", "Z") for column in table.columns) else ()
    for column in reversed(table.columns):
        if _TARGET_NAME.fullmatch(column.name) and column.name not in barred and not set_aside(column):
            return column.name
    usable = (
        column for column in reversed(table.columns) if column.kind is not Kind.DATE and not set_aside(column)
    )
    last = next(usable, table.columns[-1])
    amounts = (column for column in usable if _AMOUNT_NAME.fullmatch(column.name))
    is_measure = last.kind is Kind.NUMBER and (last.values[:_FIRST] % 1 > 0).any()
    return (next(amounts, last) if is_measure and not _AMOUNT_NAME.fullmatch(last.name) else last).name


@dataclass(frozen=True)
class Glance:
    """A column in small. `bars` counts rows by interval or by label, for a category the largest first."""

    blanks: int
    bars: Ints
    brief: str


def glance(column: Column, most_bars: int = 14) -> Glance:
    values = present_values(column)
    blanks = len(column.values) - len(values)
    if not len(values):
        return Glance(blanks, np.zeros(0, np.int64), "no values")
    brief = values_in_brief(column)
    if column.kind is Kind.CATEGORY:
        return Glance(blanks, np.sort(label_counts(column))[::-1][:most_bars], brief)
    low, high = float(values.min()), float(values.max())
    # The shape of so small a picture needs only so many rows.
    values = values[:: len(values) // 50_000 + 1]
    if high - low < 10 * most_bars and not (values % 1).any():
        steps = (values - low) // np.ceil((high - low + 1) / most_bars)
    else:
        steps = np.minimum((values / 2 - low / 2) / (high / 2 - low / 2 or 1) * most_bars, most_bars - 1)
    return Glance(blanks, np.bincount(steps.astype(np.int64)), brief)

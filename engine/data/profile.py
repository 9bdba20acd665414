"""What a column holds at a glance, and whether a tree should use it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, filterfalse
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.findings import declared_as
from engine.data.table import Column, Kind, Table
from engine.data.text import some, value_text
from engine.notes import Note, Wording
from engine.parallel import parallel_map

# Below this many rows, a column of different values may well be real.
FEWEST_ROWS_FOR_IDENTIFIERS = 50
# A value is rare when fewer rows than this hold it.
_RARE = 4
# With this many rows for each value, no column of text is set aside for its many values.
_AMPLE_ROWS = 30
# So few are quicker to count one at a time.
_FEW_LABELS = 8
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
# These match a name's words in small letters, with a space between.
_PERSON = (
    "customer|cust|client|account|acct|user|member|patient|employee|emp|person|student|subject|participant"
    "|respondent|subscriber|borrower|applicant|household|donor|guest|visitor|policy|card|passport"
)
_KEY = "id|uid|uuid|guid|key|ref|identifier|number|num|no|nr|nbr"
_PERSON_NAME = re.compile(
    rf"(.* )?({_PERSON}) ?({_KEY}|code|name)|id ({_PERSON})"
    r"|customer|client|patient|user|participant|respondent"
    r"|(.* )?((full|first|last|sur) ?name|ssn|iban|mrn|(phone|telephone|mobile) ?(number|no))"
)
_KEY_NAME = re.compile(rf"(.* )?(id|uid|uuid|guid)|id .*|name|{_PERSON}")
_GROUP_NAME = re.compile(
    r"(.* )?(shop|store|branch|outlet|site|agent|agency|rep|seller|vendor|supplier|merchant|company|team|town"
    r"|city|county|district|region|state|country|area|zone|location|station|school|hospital|clinic|dept"
    r"|department|product|item|brand|model|category|type|class|group|segment|channel|campaign|plan)( .*)?"
)
_EMAIL = re.compile(r"[^@\s]@[^@\s]+\.[^\W\d_]{2}")

_AMOUNT_NAME = re.compile(r"(sale ?)?price|sales|revenue|profit|salary|wage|charges")
_TARGET_NAME = re.compile(r"target|label|outcome|y")
_CLASS_NAME = re.compile(r"class(es)?|response|diagnosis|species|result|surviv(ed|al)|churn(ed)?")
_FLAG = r"((is|has|was|did) ?)?((customer|loan) )?({})( (flag|ind|label|value|status|loan|reported|yn))?"
_OUTCOME_NAME = re.compile(
    _FLAG.format(
        r"target|label|outcome|class|response|diagnosis|result|surviv(ed|al)|churn(ed)?|attrition|exited|bad"
        r"|good ?bad|fraud(ulent)?|defaulted|died|spam|converted|readmitted|cancell?ed|no ?show"
    )
)
# These are as often something known beforehand.
_MAYBE_OUTCOME_NAME = re.compile(
    _FLAG.format(r"default|status|good|left|approved|accepted|admit(ted)?|purchased|bought|passed|renewed")
)
# Up to so many different numbers could as well be classes.
_MOST_CODES = 20

# Why a column is set aside.
_EMPTY = Wording("empty", "empty")
_CONSTANT = Wording("constant", "constant")
_EMAILS = Wording("emails", "email addresses")
_ALL_DIFFERENT = Wording("all-different", "all different")
_MOSTLY_RARE = Wording("mostly-rare", "{values} values, mostly rare")
_POSTAL_CODES = Wording("many-postal-codes", "{values} postal codes")
_ROW_NUMBER = Wording("row-number", "row number")
_IDENTIFIER = Wording("identifier", "identifier")

_reasons: WeakKeyDictionary[Column, Note | None] = WeakKeyDictionary()
_numbers: WeakKeyDictionary[Column, tuple[float, ...]] = WeakKeyDictionary()


def present_values(column: Column) -> Floats:
    blank = np.isnan(column.values)
    return column.values[~blank] if blank.any() else column.values


def blank_count(column: Column) -> int:
    return int(np.count_nonzero(np.isnan(column.values)))


def label_counts(column: Column) -> Ints:
    """The rows that hold each label."""
    labels = len(column.spec.labels)
    if labels <= _FEW_LABELS:
        return np.array([np.count_nonzero(column.values == code) for code in range(labels)], np.intp)
    return np.bincount(column.codes + 1, minlength=labels + 1)[1 : labels + 1]


def distinct_count(column: Column) -> int:
    """Blanks aside."""
    if column.kind.has_labels:
        return int(np.count_nonzero(label_counts(column)))
    ordered = np.sort(present_values(column))
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1 if len(ordered) else 0


def values_in_brief(column: Column) -> str:
    """The range of a number or date, or the first few labels."""
    if column.kind.has_labels:
        labels = column.spec.labels
        return some([label if len(label) < 25 else label[:23] + "…" for label in labels[:4]], 4, len(labels))
    values = present_values(column)
    return " to ".join(value_text(column.spec, end(values)) for end in (np.min, np.max) if len(values))


def name_words(name: str) -> str:
    """Such as "customer id" for CustomerID and customer_id."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _holds_emails(column: Column) -> bool:
    labels = column.spec.labels[:: len(column.spec.labels) // 200 + 1]
    return 2 * sum(len(label) < 100 and bool(_EMAIL.search(label)) for label in labels) > len(labels)


def _is_named_identifier(column: Column) -> bool:
    """Many values under a name such as account_id, however often each repeats. A shop_id is a grouping."""
    words = name_words(column.name)
    is_personal = bool(_PERSON_NAME.fullmatch(words))
    if not is_personal and (not _KEY_NAME.fullmatch(words) or _GROUP_NAME.fullmatch(words)):
        return False
    values = present_values(column)
    if (values != np.floor(values)).any():
        return False
    different = distinct_count(column)
    return different > 20 if is_personal else different > 50 and len(values) < 30 * different


def _text_reason(column: Column) -> Note | None:
    labels = len(column.spec.labels)
    if labels < 20 or len(column.values) - blank_count(column) >= _AMPLE_ROWS * labels:
        return None
    counts = label_counts(column)
    values, rows = int(np.count_nonzero(counts)), int(counts.sum())
    if values == rows and values >= 20:
        return _ALL_DIFFERENT()
    if values > 20 and 2 * counts[counts < _RARE].sum() > rows:
        return _MOSTLY_RARE(values=f"{values:,}")
    if values > 100 and rows < _AMPLE_ROWS * values and POSTAL_NAME.fullmatch(column.name):
        return _POSTAL_CODES(values=f"{values:,}")
    return None


def _number_reason(column: Column) -> Note | None:
    """Measurements can be sorted or all different too, so it takes a count or a name to tell."""
    first = column.values[:_FIRST]
    if (first > np.floor(first)).any():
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
        return _ROW_NUMBER()
    different = distinct_count(column)
    if named:
        return _IDENTIFIER() if different > 20 and different * _RARE > len(values) else None
    # Row numbers after the rows were shuffled, or a few were deleted.
    dense = different == len(values) and values.min() in (0, 1) and values.max() <= 1.1 * different
    return _ROW_NUMBER() if dense and (values.max() - values.min() < different or (steps > 0).all()) else None


def _found_reason(column: Column) -> Note | None:
    values = column.values
    parts = values[:_FIRST], values
    if all(np.isnan(part).all() for part in parts):
        return _EMPTY()
    if all((part == values[0]).all() for part in parts):
        return _CONSTANT()
    if _holds_emails(column):
        return _EMAILS()
    if len(values) < FEWEST_ROWS_FOR_IDENTIFIERS or column.kind not in (Kind.CATEGORY, Kind.NUMBER):
        return None
    reason = _text_reason(column) if column.kind is Kind.CATEGORY else _number_reason(column)
    return reason or (_IDENTIFIER() if _is_named_identifier(column) else None)


def _reason(column: Column) -> Note | None:
    if column not in _reasons:
        _reasons[column] = _found_reason(column)
    return _reasons[column]


def set_aside(column: Column) -> str | None:
    """Why a tree should not use this column unless asked to, in a few words."""
    reason = _reason(column)
    return None if reason is None else reason.text


def reasons_to_set_aside(table: Table) -> list[str | None]:
    """One for each column, by what it holds or by what the file says of it."""
    declared = set(declared_as("aside", table.cells))
    parallel_map(set_aside, [each for each in table.columns if each not in _reasons])
    return ["as the file says" if each.name in declared else set_aside(each) for each in table.columns]


def is_identifier(column: Column) -> bool:
    """Whether the values point to single people or records, so that sharing them needs a yes."""
    reason = _reason(column)
    if reason is None:
        # A table too small for anything to be set aside can still name people.
        return column.kind is Kind.CATEGORY and _is_named_identifier(column)
    return reason.code not in (_EMPTY.code, _CONSTANT.code, _POSTAL_CODES.code)


def identifies_individuals(column: Column) -> bool:
    """Whether rows with the same value are of one person or record. Namesakes and rare codes are not."""
    reason = _reason(column)
    if reason is None or re.fullmatch(r"(.* )?(first|last|sur) ?name|name", name_words(column.name)):
        return False
    if reason.code == _MOSTLY_RARE.code:
        return _is_named_identifier(column)
    return reason.code in (_EMAILS.code, _IDENTIFIER.code)


def suspected_blanks(columns: Iterable[Column]) -> dict[float, list[str]]:
    """Values such as -999 that recur far from all others, and their columns. Only the user can be sure."""
    holders: dict[float, list[str]] = {}
    for column in columns:
        if column.kind is Kind.NUMBER and not column.spec.blank_numbers:
            values = column.values[:: len(column.values) // 2000 + 1].copy()
            for end in _SENTINELS.intersection((np.fmin.reduce(values), np.fmax.reduce(values))):
                others = values[(values != end) & (values == values)]
                if np.count_nonzero(values == end) > 2 and len(others) > 9 and (others / end).max() < 0.5:
                    holders.setdefault(float(end), []).append(column.name)
    return holders


def few_numbers(column: Column) -> tuple[float, ...]:
    """The values in order, if they are two numbers or a few whole ones, as numbers or as labels."""
    if column not in _numbers:
        _numbers[column] = _few_numbers(column)
    return _numbers[column]


def _few_numbers(column: Column) -> tuple[float, ...]:
    if column.kind.has_labels:
        labels = column.spec.labels
        if len(labels) > _MOST_CODES or not all(re.fullmatch(r"-?\d+(\.\d+)?", label) for label in labels):
            return ()
        values = np.unique([float(label) for label in labels])
    elif column.kind is Kind.NUMBER and len(np.unique(column.values[:_FIRST])) <= _MOST_CODES + 1:
        values = np.unique(present_values(column))
    else:
        return ()
    are_few = len(values) == 2 or (2 < len(values) <= _MOST_CODES and not (values % 1).any())
    return tuple(values.tolist()) if are_few else ()


def _is_two_valued(column: Column) -> bool:
    return (distinct_count(column) if column.kind.has_labels else len(few_numbers(column))) == 2


def _has_lone_class(column: Column) -> bool:
    """In a handful of rows, that is to be expected."""
    return column.kind.has_labels and len(column.values) >= 20 and bool((label_counts(column) == 1).any())


def suggest_target(table: Table) -> str:
    """The column that the file declares, or one that is named like a target, or else the last good one."""
    if said := declared_as("target", table.cells):
        return said[0]
    words = {column: name_words(column.name) for column in table.columns}
    # Beside z, y is a coordinate.
    barred = "y" if "z" in words.values() else None
    from_last = [column for column in reversed(table.columns) if words[column] != barred]

    def usable(columns: Iterable[Column]) -> Iterator[Column]:
        predictable = (column for column in columns if column.kind is Kind.NUMBER or column.kind.has_labels)
        return (column for column in predictable if not set_aside(column))

    def named(pattern: re.Pattern[str]) -> Iterator[Column]:
        return usable(column for column in from_last if pattern.fullmatch(words[column]))

    def two_valued(columns: Iterable[Column]) -> Iterator[Column]:
        return (column for column in columns if _is_two_valued(column) and not _has_lone_class(column))

    def best_first(last: Column) -> Iterator[Column]:
        yield from filterfalse(_has_lone_class, named(_TARGET_NAME))
        yield from two_valued(named(_OUTCOME_NAME))
        yield from filterfalse(_has_lone_class, named(_CLASS_NAME))
        is_measurement = last.kind is Kind.NUMBER and (last.values[:_FIRST] % 1 > 0).any()
        yield from two_valued(chain([] if is_measurement else [last], named(_MAYBE_OUTCOME_NAME)))
        yield from chain(named(_TARGET_NAME), named(_CLASS_NAME))
        if is_measurement:
            yield from named(_AMOUNT_NAME)
        if _has_lone_class(last) or (is_measurement and "ratio" in words[last].split()):
            yield from two_valued(each for each in usable(from_last) if words[each] not in ("sex", "gender"))

    last = next(usable(reversed(table.columns)), table.columns[-1])
    return next(best_first(last), last).name


def suggest_time(table: Table) -> str | None:
    """The date that most likely says when a row arose: one without blanks, and more recent than a birth."""

    def merit(column: Column) -> tuple[bool, float]:
        some_values = column.values[:: len(column.values) // _FIRST + 1]
        return not column.spec.has_blanks, float(np.fmin.reduce(some_values, initial=np.inf))

    dates = [column for column in table.columns if column.kind is Kind.DATE and not set_aside(column)]
    return max(dates, key=merit).name if dates else None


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

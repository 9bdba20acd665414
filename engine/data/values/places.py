"""Where values stand on a scale, such as one that an ordered column never held among those that it did."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from engine.arrays import Floats
from engine.data import arrow
from engine.data.table import ColumnSpec, Kind
from engine.data.values import dates, labels, numbers, times

_WORD = re.compile(r"[^\W\d]+")
_BOUNDS = {"under", "less", "below", "up", "to", "over", "more", "above", "than", "and", "or"}


def _by_number_inside(texts: Sequence[str], known: int) -> Floats:
    """For ranges such as 18-24 and steps such as "level 3", where the words are those of the labels."""
    words = _BOUNDS.union(*(_WORD.findall(text.casefold()) for text in texts[:known]))
    found = np.full(len(texts), np.nan)
    for at, text in enumerate(texts):
        if (inside := labels.number_inside(text)) and words.issuperset(_WORD.findall(text.casefold())):
            number, side = inside
            found[at] = np.nextafter(number, number + side)
    # 2024 Q3 starts as 2024 Q1 does, and is elsewhere.
    found[known:][np.isin(found[known:], found[:known])] = np.nan
    return found


def _scales(spec: ColumnSpec, unseen: Sequence[str], order: Sequence[str]) -> Iterator[Floats]:
    """Each way to give the labels, and then the unseen texts, a number. NaN where it gives none."""
    texts = [*spec.labels, *unseen]
    if order:
        listed = ColumnSpec(spec.name, spec.kind, tuple(order), ignores_case=spec.ignores_case)
        ranks = labels.label_positions(listed, texts)
        yield np.where(ranks < len(order), ranks, np.nan)
    cells = arrow.from_texts(texts)
    yield numbers.parse_numbers(cells).values
    yield times.parse_times(cells)
    if codes := {label: cell for cell, label in reversed(spec.aliases)}:
        yield numbers.parse_numbers(arrow.from_texts([codes.get(text, text) for text in texts])).values
    yield from labels.steps_on_scales(texts)
    day_first, month_first = (dates.parse_dates(cells, way) for way in ("dmy", "mdy"))
    yield np.where(day_first == month_first, day_first, np.nan)
    yield _by_number_inside(texts, len(spec.labels))
    if len(spec.labels) > 2:
        yield np.array(
            [ord(text.upper()[0]) if len(text) == 1 and text.isalpha() else np.nan for text in texts]
        )


def places_among(spec: ColumnSpec, unseen: Sequence[str], order: Sequence[str] = ()) -> Floats:
    """2.25 lies a quarter of the way from label 2 to label 3. NaN where no scale runs as the labels do.

    Whatever lies beyond an end is a quarter of a step outside. `order` is the user's or the file's own.
    """
    known, found = len(spec.labels), np.full(len(unseen), np.nan)
    for scale in _scales(spec, unseen, order) if known else ():
        rising = -scale if scale[0] > scale[known - 1] else scale
        if np.isfinite(rising[:known]).all() and (np.diff(rising[:known]) > 0).all():
            between = np.interp(rising[known:], rising[:known], np.arange(known), -0.25, known - 0.75)
            found = np.where(np.isnan(found) & np.isfinite(rising[known:]), between, found)
        if not np.isnan(found).any():
            break
    return found


def nearest_labels(places: Floats) -> Floats:
    """Halfway goes to the lower label, as a value at a cut does."""
    return np.ceil(np.round(places, 9) - 0.5) + 0.0


def as_listed(spec: ColumnSpec, values: Sequence[str]) -> list[str]:
    """For a list to choose from, in which a category's months, weekdays or sizes go in their own order."""
    for steps in labels.steps_on_scales(values) if spec.kind is Kind.CATEGORY else ():
        if not np.isnan(steps).any():
            return [values[at] for at in np.argsort(steps, kind="stable")]
    return list(values)

"""Columns that alone predict the target almost perfectly, which usually means that they leak it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.formulas.columns import made_from
from engine.data.table import Column, Kind, Table
from engine.data.text import quoted, some_quoted
from engine.learning.problem import Problem
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.validation.splitter import Division

# The share of the error of always guessing the same that may be left.
_ERROR_LEFT = 0.03
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 30, 10_000, 2_000_000
_FEWEST_MISTAKES = 10
# The share of the rows whose category the other half must hold too.
_LEAST_JUDGED = 0.6

_LEAK = Wording(
    "leak",
    "{column} alone predicts {target} almost perfectly ({score} on training rows). "
    "That is usually a leak: is it known before the outcome?",
)
MADE_FROM_TARGET = Wording(
    "formula-leak",
    "{column} is made from the target, {target}. That is a leak, so trees leave it out unless asked.",
)
_MORE_LEAKS = Wording("more-leaks", "The same goes for {columns}.")


@dataclass(frozen=True)
class Leak:
    """A column that is suspected, and why."""

    column: str
    note: Note


def _usual(groups: Ints, target: Floats, classes: int) -> Floats:
    """Each group's most frequent class, or its mean."""
    if not classes:
        return np.bincount(groups, target) / np.bincount(groups)
    pairs, counts = np.unique(groups * classes + target.astype(np.int64), return_counts=True)
    usual = np.zeros(groups.max() + 1)
    rising = pairs[np.argsort(counts, kind="stable")]
    usual[rising // classes] = rising % classes
    return usual


def _loss(predicted: Floats, actual: Floats, classes: int) -> float:
    return float(np.sum(predicted != actual) if classes else np.sum((predicted - actual) ** 2))


def _guesses(known: Floats, target: Floats, asked: Floats, classes: int, by_nearest: bool) -> Floats:
    """The target as the same value had it among the known rows. Failing that, the nearest value's, or NaN."""
    values, groups = np.unique(known, return_inverse=True)
    usual = _usual(groups, target, classes)
    above = np.minimum(np.searchsorted(values, asked), len(values) - 1)
    if not by_nearest:
        is_known = (values[above] == asked) | np.isnan(values[above]) & np.isnan(asked)
        return np.where(is_known, usual[above], np.nan)
    below = np.maximum(above - 1, 0)
    # Blanks sort last, and are near to nothing.
    nearer_below = ~(values[above] / 2 - asked / 2 <= asked / 2 - values[below] / 2) & (asked == asked)
    return usual[np.where(nearer_below, below, above)]


def _guessing_loss(target: Floats, classes: int) -> float:
    """The loss of always guessing the same, or 0 where it is too small to judge a column by."""
    loss = _loss(_usual(np.zeros(len(target), np.int64), target, classes), target, classes)
    is_telling = loss >= _FEWEST_MISTAKES if classes else target.min() < target.max()
    return loss if is_telling else 0.0


def _near_perfect_score(
    column: Column, target: Floats, halves: tuple[Division, ...], classes: int, baseline: float
) -> str:
    """In words, or empty. A category that the other half lacks says nothing for the column or against it."""
    values, by_nearest = column.values, column.kind is not Kind.CATEGORY
    guessed, loss = [], 0.0
    for half in halves:
        guesses = _guesses(values[half.train], target[half.train], values[half.test], classes, by_nearest)
        is_guessed = ~np.isnan(guesses)
        guessed.append(target[half.test][is_guessed])
        loss += _loss(guesses[is_guessed], guessed[-1], classes)
        if loss > _ERROR_LEFT * baseline:
            return ""
    judged = np.concatenate(guessed)
    if len(judged) < _LEAST_JUDGED * sum(len(half.test) for half in halves):
        return ""
    baseline = _guessing_loss(judged, classes)
    if not baseline or loss > _ERROR_LEFT * baseline:
        return ""
    return f"{1 - loss / len(judged):.1%} right" if classes else f"R² {1 - loss / baseline:.3f}"


def formula_leaks(table: Table, target: str) -> tuple[Leak, ...]:
    """The columns whose formulas use the target, whether or not a tree may use them."""
    names = made_from(table.specs, [target])
    return tuple(Leak(name, MADE_FROM_TARGET(column=name, target=quoted(target))) for name in names)


def find_leaks(problem: Problem, progress: Progress = SILENT) -> tuple[Leak, ...]:
    certain = formula_leaks(problem.table, problem.target.name)
    names = {leak.column for leak in certain}
    return (*certain, *(leak for leak in _suspected(problem, progress) if leak.column not in names))


def _suspected(problem: Problem, progress: Progress) -> tuple[Leak, ...]:
    """Each half of a sample of the training rows predicts the other, so that memorising does not count."""
    rows, classes = problem.rows(), len(problem.classes)
    if len(rows) < _FEWEST_ROWS:
        return ()
    size = min(_MOST_ROWS, max(500, _MOST_CELLS // max(len(problem.features), 1)))
    halves, target = problem.splitter.halves(rows, size), problem.target.values
    if not (baseline := _guessing_loss(target[np.concatenate([half.test for half in halves])], classes)):
        return ()
    leaks = []
    for position in problem.features:
        progress.check()
        column = problem.table.columns[position]
        if score := _near_perfect_score(column, target, halves, classes, baseline):
            note = _LEAK(column=column.name, target=quoted(problem.target.name), score=score)
            leaks.append(Leak(column.name, note))
    return tuple(leaks)


def leak_notes(problem: Problem) -> list[Note]:
    found = find_leaks(problem)
    certain = [leak.note for leak in found if leak.note.code == MADE_FROM_TARGET.code]
    leaks = found[len(certain) :]
    more = [_MORE_LEAKS(columns=some_quoted([leak.column for leak in leaks[3:]]))] if leaks[3:] else []
    return certain + [leak.note for leak in leaks[:3]] + more

"""A quick tree from a sample of the training rows, to look at while a large table's own is grown."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Ints
from engine.learning.fit import fit
from engine.learning.model import Model
from engine.learning.problem import Problem
from engine.learning.resampling import narrowed
from engine.progress import Progress
from engine.settings import Settings

# More than the recommended learner asks a teacher about, which takes longer than growing.
SAMPLE_ROWS = 25_000
# The table must have this many times the sample's rows, so that the sample adds little to the wait.
_LEAST_TIMES, _LEAST_TIMES_IF_OPTIMISED = 20, 4


@dataclass(frozen=True, eq=False)
class Provisional:
    """The model's figures are of the sample alone."""

    model: Model
    words: str


def takes_long(rows: int, settings: Settings) -> bool:
    return rows >= SAMPLE_ROWS * (_LEAST_TIMES_IF_OPTIMISED if settings.optimise else _LEAST_TIMES)


def provisional_tree(problem: Problem, progress: Progress) -> Provisional | None:
    """By the same learner, but not optimised. None where the final tree will not be long."""
    settings, rows = problem.settings, problem.rows()
    if not takes_long(len(rows), settings):
        return None
    share = SAMPLE_ROWS / len(rows)
    sample = np.sort(np.random.default_rng(settings.seed).choice(rows, SAMPLE_ROWS, replace=False))
    settings = replace(
        settings,
        optimise=False,
        event=settings.event or _rarer_of_two(problem, rows),
        min_leaf=math.ceil((settings.min_leaf or 1) * share),
        min_split=max(2, math.ceil((settings.min_split or 2) * share)),
    )
    small = narrowed(replace(problem, settings=settings), sample)
    found = fit(small, small.rows(), progress.silent())
    words = f"From {SAMPLE_ROWS:,} of {len(rows):,} training rows. Read-only until the final tree is ready."
    return Provisional(Model.of(found.problem, found.tree), words)


def _rarer_of_two(problem: Problem, rows: Ints) -> str | None:
    """The class that the final tree will lead with. In a sample, the other can be the rarer."""
    if len(problem.classes) != 2:
        return None
    weights = None if problem.row_weights is None else problem.row_weights[rows]
    first, second = np.bincount(problem.target.codes[rows], weights, 2)
    return problem.classes[0 if first < second else 1]

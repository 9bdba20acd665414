"""Evaluating a tree or a forest on its training rows, its holdout, by cross-validation or on another file."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.errors import InputError
from engine.learning.cross_validation import cross_validate, fold_count
from engine.learning.forest.bagging import out_of_bag_outcomes
from engine.learning.forest.forest import Forest
from engine.learning.headline import DESCRIBES_SETTINGS, Score, headline_of
from engine.learning.model import Model
from engine.learning.predictor import Predictor, rows_needed
from engine.learning.problem import COUNTS_GROUPS, Role
from engine.learning.samples import ScoredRows, no_such_rows, own_sample
from engine.learning.sealing import have_same_rows, seen_rows
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.validation.assessment import Evaluation, Origin, RowSet, assess, choice_of_rows
from engine.validation.outcomes import in_groups, leaf_outcomes
from engine.validation.scores import ClassOutcomes, Outcomes

_NONE_SEALED = Wording(
    "none-sealed",
    "This {kind} has no sealed rows.",
    command="Grow it with a sealed share (--sealed) above 0.",
    window="Grow it with a sealed share above 0.",
)


def sealed_rows(predictor: Predictor) -> int:
    return int(np.count_nonzero(predictor.data.roles == Role.SEALED.value)) if predictor.has_rows else 0


def seen_before(model: Model, others: Iterable[Model]) -> int:
    """How many of its sealed rows other trees of the same table were grown or scored on."""
    if not sealed_rows(model):
        return 0
    problem = model.data
    seen = np.zeros(problem.table.rows, bool)
    for other in {other.data for other in others if other.has_rows}:
        if have_same_rows(other.table, problem.table):
            seen |= seen_rows(other)
    return int(np.count_nonzero(seen & (problem.roles == Role.SEALED.value)))


def seen_words(model: Model, others: Iterable[Model]) -> str:
    if not (seen := seen_before(model, others)):
        return ""
    return (
        f"Earlier trees saw {seen:,} of the {sealed_rows(model):,} rows that are now sealed, so the sealed "
        "score may flatter."
    )


def sealed_score(predictor: Predictor, progress: Progress = SILENT) -> Score:
    problem = predictor.data
    if not sealed_rows(predictor):
        raise InputError(_NONE_SEALED(kind=predictor.kind))
    outcomes = predictor.outcomes(problem.table, problem.rows(Role.SEALED), problem.row_weights, progress)
    score = headline_of(predictor, "sealed", outcomes)
    return score if problem.seals_latest else replace(score, choice="")


def usual_source(predictor: Predictor) -> RowSet:
    if predictor.holdout_rows:
        return RowSet.HOLDOUT
    # A forest all but learns its training rows by heart, so they are never its default.
    return RowSet.CV if isinstance(predictor, Forest) else RowSet.TRAINING


def _caveat(predictor: Predictor, source: RowSet) -> str:
    if not isinstance(predictor, Model) or not predictor.holdout_caveat:
        return ""
    return {RowSet.HOLDOUT: predictor.holdout_caveat, RowSet.CV: DESCRIBES_SETTINGS}.get(source, "")


def sample_of(predictor: Predictor, source: RowSet) -> ScoredRows:
    return own_sample(predictor.data, source, _caveat(predictor, source))


def evaluate(predictor: Predictor, source: RowSet, progress: Progress = SILENT) -> Evaluation:
    """On the predictor's own rows. Without them, a tree gives what its leaves' statistics can."""
    if source is RowSet.CV:
        return _validation(predictor, progress)
    uses_rows = source is RowSet.SEALED or (predictor.has_rows and needs_rows(predictor, source))
    if isinstance(predictor, Model) and not uses_rows:
        predictor.check_figures("A score")
        return _from_statistics(predictor, source)
    return evaluate_sample(predictor, sample_of(predictor, source), progress)


def needs_rows(predictor: Predictor, source: RowSet) -> bool:
    """Whether the stored statistics fall short of some figure."""
    if not isinstance(predictor, Model) or source not in (RowSet.TRAINING, RowSet.HOLDOUT):
        return True
    return not (predictor.classes and _rows_count_alike(predictor))


def _rows_count_alike(model: Model) -> bool:
    """Whether they have neither weights nor groups, of which statistics keep too little for an interval."""
    return model.settings.weight is None and all(note.code != COUNTS_GROUPS.code for note in model.notes)


def _assessed(predictor: Predictor, outcomes: Outcomes, origin: Origin) -> Evaluation:
    return assess(outcomes, origin, predictor.target_spec, predictor.guess, predictor.event)


def evaluate_sample(predictor: Predictor, sample: ScoredRows, progress: Progress = SILENT) -> Evaluation:
    outcomes = predictor.outcomes(sample.table, sample.rows, sample.weights, progress)
    return _assessed(
        predictor, in_groups(outcomes, sample.groups, sample.rows, sample.weights), sample.origin
    )


def _from_statistics(model: Model, source: RowSet) -> Evaluation:
    statistics, weight = model.train if source is RowSet.TRAINING else model.holdout, model.settings.weight
    if statistics is None:
        raise no_such_rows(source)
    score = "a weighted score" if weight else "a score on copies or groups"
    missing = f"The interval of {score}" if model.classes else "MAE, like any interval,"
    notes = (Note("needs-rows", rows_needed(missing)),) if needs_rows(model, source) else ()
    choice = choice_of_rows(model.settings, source)
    origin = Origin(source, str(source), weight, _caveat(model, source), notes, choice)
    return _assessed(model, leaf_outcomes(model.tree, statistics, not _rows_count_alike(model)), origin)


def _validation(predictor: Predictor, progress: Progress) -> Evaluation:
    """Each training row as predicted by trees that did not learn from it."""
    if isinstance(predictor, Forest):
        name, choice, outcomes = "out-of-bag", "", out_of_bag_outcomes(predictor, progress)
    else:
        name = f"{fold_count(predictor.data)}-fold cross-validation"
        choice = choice_of_rows(predictor.settings, RowSet.CV)
        outcomes = cross_validate(predictor.data, progress)
    origin = Origin(RowSet.CV, name, predictor.settings.weight, _caveat(predictor, RowSet.CV), choice=choice)
    return _assessed(predictor, outcomes, origin)


def validation_for(model: Model, validation: Evaluation) -> Evaluation:
    """Cross-validation depends on the problem alone, so an edit changes only its caveat."""
    return validation.with_caveat(_caveat(model, RowSet.CV))


def leaves_behind(outcomes: ClassOutcomes, actual: int, predicted: int) -> Ints:
    """The leaves that fill one cell of a single tree's confusion matrix."""
    return np.unique(outcomes.group[(outcomes.actual == actual) & (outcomes.guessed == predicted)])

"""The few scores that follow every edit. They come from the leaves' statistics, with no pass over rows."""

import math
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from engine.data.text import rounded_number
from engine.learning.model import Model
from engine.learning.predictor import Predictor
from engine.notes import shortened
from engine.settings import PruneBy
from engine.validation.assessment import RowSet, choice_of_rows
from engine.validation.metrics import COST, AnyMetric, metrics_for, usual_metric
from engine.validation.outcomes import leaf_outcomes
from engine.validation.scores import ClassOutcomes, Outcomes

DESCRIBES_SETTINGS = "describes the settings, not the edited tree"
# Each class takes a ranking of the leaves, and a mean over many classes says little.
_MOST_CLASSES_RANKED = 10
_MOVED = -0.05
_LEAST_LEAD = 0.01
# By `by_cost`. Several panels ask for one model's scores, and so does every preview of an edit to it.
_scores: WeakKeyDictionary[Model, dict[bool, list["Score"]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Score:
    """The headline of one set of rows: a main metric, and any others that are declared to follow it."""

    # "training", "holdout", "cross-validated", "out-of-bag" or "sealed".
    source: str
    metric: AnyMetric
    value: float
    rows: int
    # The column that weighs the rows.
    weight: str | None = None
    caveat: str = ""
    others: tuple[tuple[AnyMetric, float], ...] = ()
    # The main metric for always predicting one class or the training mean, and that prediction.
    baseline: tuple[float, str] | None = None
    # How the rows were chosen, unless at random, such as "latest by date".
    choice: str = ""

    @property
    def measure(self) -> str:
        """The main metric within a sentence, such as "weighted accuracy"."""
        return f"weighted {self.metric.name}" if self.weight else self.metric.name

    @property
    def figure(self) -> str:
        return self.metric.figure(self.value)

    @property
    def figures(self) -> str:
        """The main figure, and then the others with their names."""
        return ", ".join([self.figure, *self.other_figures])

    @property
    def other_figures(self) -> list[str]:
        return [f"{own.short_name} {own.figure(value)}" for own, value in self.others]

    @property
    def against(self) -> str:
        """Such as "against 73.5% for always good"."""
        if self.baseline is None:
            return ""
        return f"against {self.metric.figure(self.baseline[0])} for always {shortened(self.baseline[1])}"

    @property
    def words(self) -> str:
        about = ", ".join(filter(None, [f"{self.rows:,} rows", self.choice, self.caveat]))
        return f"{self.source} {self.measure} {self.figure} ({about})"

    @property
    def full_words(self) -> str:
        """With the baseline and the other metrics."""
        return ", ".join(filter(None, [self.words, self.against, *self.other_figures]))

    @property
    def fair_words(self) -> str:
        """In full where a guess does about as well, as with a rare event: the figure alone would mislead."""
        is_guess = self.metric is not COST and self.baseline and self.value < self.baseline[0] + _LEAST_LEAD
        return self.full_words if is_guess else self.words


def headline_of(
    predictor: Predictor, source: str, outcomes: Outcomes, caveat: str = "", by_cost: bool = True
) -> Score:
    """One that minimises the user's costs is judged by them, as its accuracy may be below a guess's."""
    has_classes = bool(predictor.classes)
    main = COST if by_cost and predictor.costs is not None else usual_metric(has_classes)
    others = tuple(
        (metric, metric.of(outcomes))
        for metric in metrics_for(has_classes)
        if metric.in_headline and metric is not main and len(predictor.classes) <= _MOST_CLASSES_RANKED
    )
    rows, weight = int(outcomes.rows.sum()), predictor.settings.weight
    baseline = _baseline(predictor, main, outcomes)
    choice = choice_of_rows(predictor.settings, source)
    return Score(source, main, main.of(outcomes), rows, weight, caveat, others, baseline, choice)


def _baseline(predictor: Predictor, metric: AnyMetric, outcomes: Outcomes) -> tuple[float, str] | None:
    """A guess's R² is about 0, and worth stating only on rows whose mean has moved, as later ones may."""
    value = metric.baseline(outcomes, predictor.guess)
    if predictor.classes:
        return value, predictor.shown_classes[int(predictor.guess)]
    return (value, rounded_number(predictor.guess)) if value < _MOVED else None


def headline_scores(model: Model, by_cost: bool = True) -> list[Score]:
    known = _scores.setdefault(model, {})
    by_cost = by_cost and model.costs is not None
    if by_cost not in known:
        known[by_cost] = _find_scores(model, by_cost)
    return list(known[by_cost])


def _find_scores(model: Model, by_cost: bool) -> list[Score]:
    if model.lacks_figures:
        return []
    tree, curve, settings = model.tree, model.curve, model.settings
    training = leaf_outcomes(tree, model.train)
    scores = [first := headline_of(model, "training", training, "", by_cost)]
    if model.holdout is not None:
        holdout = leaf_outcomes(tree, model.holdout)
        if isinstance(training, ClassOutcomes) and isinstance(holdout, ClassOutcomes):
            # They are the same, and sorted by now.
            holdout = replace(holdout, chances=training.chances)
        scores.append(headline_of(model, "holdout", holdout, model.holdout_caveat, by_cost))
    is_cost = first.metric is COST
    # The curve's errors are costs of real rows only if it was judged by them, without balancing.
    if curve is not None and (not is_cost or (settings.prune_by is PruneBy.COST and not settings.balance)):
        value = float((curve.cv_error if is_cost else curve.cv_score)[curve.chosen])
        caveat = DESCRIBES_SETTINGS if model.edited else ""
        score = Score(
            "cross-validated", first.metric, value, curve.tested_rows or first.rows, first.weight, caveat
        )
        scores.append(replace(score, choice=choice_of_rows(settings, RowSet.CV)))
    return scores


def headline_json(model: Model) -> dict[str, dict[str, Any]]:
    """By source. `value` is accuracy or R² even where there are costs, which get a key of their own."""
    records: dict[str, dict[str, Any]] = {
        score.source: {
            "measure": score.metric.name,
            "value": score.value,
            "rows": score.rows,
            "caveat": score.caveat,
            **{metric.key: None if math.isnan(value) else value for metric, value in score.others},
        }
        for score in headline_scores(model, by_cost=False)
    }
    for score in headline_scores(model):
        if score.metric is COST:
            records[score.source][COST.key] = score.value
    return records

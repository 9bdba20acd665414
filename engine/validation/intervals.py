"""95% confidence intervals. The rows are the sample, whatever their weights, and the model is fixed.

Where rows come in clusters, those are the sample: the variance is that of their sums.

Shares get Wilson's interval, and errors one on the logarithm, so both stay in range.
"""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from engine.arrays import Floats
from engine.validation.ranking import chance_in
from engine.validation.scores import ClassOutcomes, Clusters, NumberOutcomes, ratio

LEVEL = 0.95
_Z = NormalDist().inv_cdf(0.5 + LEVEL / 2)

Interval = tuple[float, float] | None


def wilson(share: float, rows: float) -> tuple[float, float]:
    pull = _Z**2 / rows
    reach = math.sqrt(pull * max(share * (1 - share), 0.0) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(min(low, share), 0.0), min(max(high, share), 1.0)


def _share_interval(share: float, variance: float, rows: float) -> Interval:
    """Wilson's, for as many rows as would give that variance. A perfect score has none, and uses `rows`."""
    spread = share * (1 - share)
    if spread < 1e-12:
        return wilson(share, rows)
    return wilson(share, spread / variance) if variance > 0 else (share, share)


def _student(freedom: float) -> float:
    # scipy is slow to load, and only the intervals of numbers and of clusters need it.
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.5 + LEVEL / 2))


def effective_count(weights: Floats) -> float:
    """Kish's: as many equal weights as would make a mean as certain."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _allowing_for_clusters(
    outcomes: ClassOutcomes, terms: Floats, variance: float, counted: Floats | float = 1.0
) -> tuple[float, float]:
    """The variance of a weighted sum of one term an entry, and the effective number of clusters.

    It is never less than `variance`, that of independent rows. `counted` is 1 for the entries that matter.
    """
    if outcomes.clusters is None:
        return variance, math.inf
    clusters, entry = outcomes.clusters, outcomes.row_entry
    count = effective_count(clusters.sums(np.broadcast_to(counted, terms.shape)[entry]))
    # A few clusters give too small a variance, and an unsure one.
    freedom = max(count - 1, 1.0)
    between = float((clusters.sums(terms[entry]) ** 2).sum()) * (freedom + 1) / freedom
    return max(variance, between * (_student(freedom) / _Z) ** 2), count


def _mean_share_interval(outcomes: ClassOutcomes, values: Floats) -> Interval:
    """For the mean of one value an entry, between 0 and 1."""
    if outcomes.square_weight is None:
        return None
    squares, total = outcomes.square_weight, outcomes.total_weight
    mean = float((values * outcomes.weight).sum() / total)
    rows, distances = total**2 / float(squares.sum()), (values - mean) ** 2
    # The first is the variance by these rows' own weights, which a few heavy rows can make too small.
    variance = max((squares * distances).sum() / total**2, (outcomes.weight * distances).sum() / total / rows)
    variance, clusters = _allowing_for_clusters(outcomes, (values - mean) / total, float(variance))
    return _share_interval(mean, variance, min(rows, clusters))


def accuracy_interval(outcomes: ClassOutcomes) -> Interval:
    return _mean_share_interval(outcomes, outcomes.is_right)


def cost_interval(outcomes: ClassOutcomes) -> Interval:
    paid, costs = outcomes.entry_costs, outcomes.costs
    dearest = max(float(paid.max()), 1.0 if costs is None else float(costs.max())) or 1.0
    shares = _mean_share_interval(outcomes, paid / dearest)
    return shares and (shares[0] * dearest, shares[1] * dearest)


def _rows_per_class(outcomes: ClassOutcomes, squares: Floats) -> Floats:
    """Kish's effective number of rows, or NaN for an absent class."""
    return ratio(outcomes.class_weight**2, outcomes.per_class(squares))


def balanced_accuracy_interval(outcomes: ClassOutcomes) -> Interval:
    if outcomes.square_weight is None:
        return None
    rows = _rows_per_class(outcomes, outcomes.square_weight)
    present = ~np.isnan(rows)
    for label in np.flatnonzero(present) if outcomes.clusters else ():
        own, share = np.asarray(outcomes.actual == label, np.float64), outcomes.recall[label]
        terms = own * (outcomes.is_right - share) / outcomes.class_weight[label]
        spread = share * (1 - share)
        variance, clusters = _allowing_for_clusters(outcomes, terms, spread / rows[label], own)
        rows[label] = spread / variance if spread > 1e-12 else min(rows[label], clusters)
    rows, recall = rows[present], outcomes.recall[present]
    # Each side pools the classes' own Wilson intervals, as a rare class may be all right or all wrong.
    limits = np.array([wilson(*pair) for pair in zip(recall.tolist(), rows.tolist(), strict=True)])
    below, above = np.sqrt(((limits - recall[:, None]) ** 2).sum(axis=0)) / len(rows)
    return float(recall.mean() - below), float(recall.mean() + above)


def roc_area_interval(outcomes: ClassOutcomes) -> Interval:
    """DeLong's variance, of the mean over the classes."""
    labels = np.flatnonzero(~np.isnan(outcomes.areas[0])).tolist()
    if outcomes.square_weight is None or not labels:
        return None
    # A row is a negative of every class but its own. Most groups give most classes no probability,
    # so the term of those is kept once, and each group keeps only how it differs.
    common, by_group, by_entry = 0.0, np.zeros(len(outcomes.predicted)), np.zeros(len(outcomes.group))
    for label in labels:
        ranking, own = outcomes.ranking(label), outcomes.entries_of(label)
        area, true, false = outcomes.areas[0, label], ranking.true_rate, ranking.false_rate
        as_positive = (1 - (false[:-1] + false[1:]) / 2 - area) / ranking.positive.sum()
        as_negative = ((true[:-1] + true[1:]) / 2 - area) / ranking.negative.sum()
        groups, chances = outcomes.chances(label)
        # A group without rows has no step of its own, and its term is never read.
        steps = np.minimum(ranking.steps_of(chances), len(as_negative) - 1)
        common += as_negative[-1]
        by_group[groups] += as_negative[steps] - as_negative[-1]
        own_steps = ranking.steps_of(chance_in(groups, chances, outcomes.group[own]))
        by_entry[own] = (as_positive - as_negative)[own_steps]
    terms = (common + by_group[outcomes.group] + by_entry) / len(labels)
    variance = float((outcomes.square_weight * terms**2).sum())
    fewest = float(np.nanmin(_rows_per_class(outcomes, outcomes.square_weight)))
    rarest = np.asarray(outcomes.actual == min(labels, key=outcomes.class_weight.__getitem__), np.float64)
    variance, clusters = _allowing_for_clusters(outcomes, terms, variance, rarest)
    return _share_interval(outcomes.roc_area, variance, min(fewest, clusters))


def _ratio_interval(outcomes: NumberOutcomes, above: Floats, below: Floats | float = 1.0) -> Interval:
    """For the ratio of two weighted sums over rows, by the jackknife of its logarithm."""
    if outcomes.clusters is None:
        above, below = above * outcomes.weight, below * outcomes.weight
    else:
        above, below = outcomes.clusters.sums(above), outcomes.clusters.sums(below)
    rows = len(above)
    if outcomes.variance is not None or not (above.max() < above.sum() and below.max() < below.sum()):
        return None
    left_out = np.log1p(-above / above.sum()) - np.log1p(-below / below.sum())
    parts = (left_out - left_out.mean()) ** 2
    error = math.sqrt(parts.sum() * (rows - 1) / rows)
    # A few large errors can carry the variance, which is then less sure than the rows suggest.
    doubt = float(((parts - parts.mean()) ** 2).sum())
    freedom = min(rows - 1, 2 * float(parts.sum()) ** 2 / doubt if doubt else math.inf)
    reach = math.exp(min(_student(freedom) * error, 50))
    value = float(above.sum() / below.sum())
    return value / reach, value * reach


def rmse_interval(outcomes: NumberOutcomes) -> Interval:
    squared = _ratio_interval(outcomes, outcomes.squares_about(outcomes.predicted))
    return squared and (math.sqrt(squared[0]), math.sqrt(squared[1]))


def mae_interval(outcomes: NumberOutcomes) -> Interval:
    return _ratio_interval(outcomes, np.abs(outcomes.actual - outcomes.predicted))


def r2_interval(outcomes: NumberOutcomes) -> Interval:
    errors, spread = outcomes.squares_about(outcomes.predicted), outcomes.squares_about(outcomes.actual_mean)
    unexplained = _ratio_interval(outcomes, errors, spread)
    return unexplained and (1 - unexplained[1], 1 - unexplained[0])


def paired_interval(differences: Floats, clusters: Clusters) -> Interval:
    """For the weighted mean of one difference a row, such as that between two trees' losses."""
    weights, sums = clusters.sums(1.0), clusters.sums(differences)
    # Two trees may differ on a few rows only, and those carry all the variance.
    count = min(effective_count(weights), float(np.count_nonzero(sums)))
    if count < 2:
        return None
    mean = float(sums.sum() / weights.sum())
    variance = float((clusters.sums(differences - mean) ** 2).sum() / weights.sum() ** 2)
    reach = _student(count - 1) * math.sqrt(variance * count / (count - 1))
    return mean - reach, mean + reach

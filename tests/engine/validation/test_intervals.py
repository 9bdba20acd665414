from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest, ttest_1samp

from engine.data.table import ColumnSpec, Kind
from engine.validation import intervals
from engine.validation.assessment import Origin, RowSet, assess
from engine.validation.intervals import paired_interval
from engine.validation.metrics import KS
from engine.validation.scores import Clusters, class_outcomes, number_outcomes


@pytest.mark.parametrize(("right", "rows"), [(0, 5), (1, 1), (7, 10), (180, 223), (50, 50)])
def test_accuracy_has_wilsons_interval(right, rows):
    actual = (np.arange(rows) >= right).astype(int)
    outcomes = class_outcomes(actual, np.zeros(rows), np.full((rows, 2), 0.5))
    assert intervals.accuracy_interval(outcomes) == approx(
        tuple(binomtest(right, rows).proportion_ci(method="wilson"))
    )


def drawn(random, rows, classes, weighted):
    weights = random.lognormal(0, 0.6, rows) if weighted else None
    if not classes:
        predicted = random.normal(size=rows)
        return number_outcomes(predicted + random.laplace(size=rows) / 2, predicted, weights)
    actual = random.choice(classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    votes = random.integers(0, 4, (rows, classes)) + np.eye(classes)[actual] * random.integers(
        1, 3, (rows, 1)
    )
    return class_outcomes(actual, votes.argmax(axis=1), votes / votes.sum(axis=1, keepdims=True), weights)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_hold_the_true_score_95_times_in_100(classes, weighted):
    random = np.random.default_rng(1)
    costs = (1 - np.eye(classes)) * np.arange(1, classes + 1) if classes else None

    def estimates(rows):
        outcomes = drawn(random, rows, classes, weighted)
        outcomes = replace(outcomes, costs=costs) if classes else outcomes
        found = assess(outcomes, Origin(RowSet.FILE, ""), ColumnSpec("y", Kind.NUMBER), 0).estimates
        return [estimate for estimate in found if estimate.metric is not KS]

    truth = np.array([estimate.value for estimate in estimates(200_000)])
    limits = np.array([[estimate.interval for estimate in estimates(150)] for _ in range(500)])
    held = ((limits[..., 0] <= truth) & (truth <= limits[..., 1])).mean(axis=0)
    assert held == approx(0.95, abs=0.03)


def test_the_size_of_the_weights_does_not_change_an_interval():
    actual, chance = np.arange(40) % 2, np.linspace(0, 1, 40)
    light, heavy = (
        class_outcomes(actual, chance > 0.5, np.column_stack([1 - chance, chance]), np.full(40, weight))
        for weight in (1e-3, 1e6)
    )
    for interval in (
        intervals.accuracy_interval,
        intervals.balanced_accuracy_interval,
        intervals.roc_area_interval,
    ):
        assert interval(light) == approx(interval(heavy))


def test_a_perfect_ranking_of_few_rows_is_still_in_doubt():
    actual = np.array([0, 0, 0, 1, 1])
    low, high = intervals.roc_area_interval(class_outcomes(actual, actual, np.eye(2)[actual]))
    assert low < 0.6 and high == 1


def test_one_heavy_row_counts_as_about_one_row():
    actual, weights = np.arange(20) % 2, np.append(1000.0, np.ones(19))
    low, _ = intervals.accuracy_interval(class_outcomes(actual, np.zeros(20), np.full((20, 2), 0.5), weights))
    assert low == approx(intervals.wilson(1, 1)[0], abs=0.01)


def test_a_paired_interval_is_student_s_and_counts_a_cluster_once():
    differences = np.random.default_rng(0).normal(0.2, 1, 40)
    expected = tuple(ttest_1samp(differences, 0).confidence_interval())
    for copies in (1, 5):
        clusters = Clusters(np.repeat(np.arange(40), copies), np.ones(40 * copies))
        assert paired_interval(np.repeat(differences, copies), clusters) == pytest.approx(expected)


@pytest.mark.parametrize("wins", [2, 4, 5, 7, 12])
def test_a_few_wins_among_many_ties_are_judged_as_by_the_sign_test(wins):
    low, _ = paired_interval(1.0 * (np.arange(500) < wins), Clusters(np.arange(500), np.ones(500)))
    assert (low > 0) == (binomtest(wins, wins).pvalue < 0.05)

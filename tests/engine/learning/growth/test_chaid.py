import functools
import itertools
import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import stirling2

from engine.data.table import Kind
from engine.learning.fit import grow_model
from engine.learning.growth.candidates import candidates
from engine.learning.growth.kernels.tails import log_chi_square_tail, log_f_tail, log_groupings
from engine.settings import Algorithm, Settings
from engine.tree.routing import branch_of
from engine.tree.words import edge_label
from tests.support import grown, random_table, table_of


def test_tails_equal_scipys():
    random = np.random.default_rng(0)
    for _ in range(300):
        between, within = int(random.integers(1, 200)), int(random.integers(1, 5000))
        statistic = float(random.uniform(0.01, 3))
        assert log_chi_square_tail(statistic * between, between) == pytest.approx(
            stats.chi2.logsf(statistic * between, between), abs=1e-9
        )
        assert log_f_tail(statistic * between / within, between, within) == pytest.approx(
            stats.f.logsf(statistic, between, within), abs=1e-8
        )
    assert log_chi_square_tail(6400.0, 2) == pytest.approx(-3200)


def ways(values, groups, is_ordered, has_blank):
    if not is_ordered:
        return stirling2(values, groups, exact=True)
    if has_blank:
        return math.comb(values - 2, groups - 2) + groups * math.comb(values - 2, groups - 1)
    return math.comb(values - 1, groups - 1)


def test_bonferroni_multipliers():
    for values, flags in itertools.product((2, 3, 7, 60), [(False, False), (True, False), (True, True)]):
        for groups in range(2, values + 1):
            assert log_groupings(values, groups, *flags, np.empty(60)) == pytest.approx(
                math.log(ways(values, groups, *flags))
            )


def plain_chaid(values, y, is_ordered, has_classes, min_leaf):
    """The groups of values and their adjusted p, with scipy's tests and nothing kept between steps."""
    values = np.nan_to_num(values, nan=1e9)
    groups = [[value] for value in sorted(set(values))]
    count = len(groups)

    def p_value(some):
        samples = [y[np.isin(values, group)] for group in some]
        if not has_classes:
            return stats.f_oneway(*samples).pvalue
        table = np.array(
            [[(sample == label).sum() for label in set(np.concatenate(samples))] for sample in samples]
        )
        return stats.chi2_contingency(table, correction=False).pvalue

    while len(groups) > 1:
        pairs = [
            (p_value([groups[one], groups[other]]), one, other)
            for one, other in itertools.combinations(range(len(groups)), 2)
            if not is_ordered or other == one + 1 or groups[other] == [1e9]
        ]
        sizes = [np.isin(values, group).sum() for group in groups]
        p, one, other = max(pairs, key=lambda pair: pair[0])
        if p <= 0.05 or len(groups) == 2:
            if min(sizes) >= min_leaf:
                break
            _, one, other = max(
                (pair for pair in pairs if np.argmin(sizes) in pair[1:]), key=lambda pair: pair[0]
            )
        groups[one] += groups.pop(other)
    if len(groups) == 1:
        return groups, 1.0
    return groups, p_value(groups) * ways(count, len(groups), is_ordered, 1e9 in values)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_merging_agrees_with_a_plain_chaid(classes, seed):
    table = random_table(seed, rows=900, classes=classes)
    min_leaf = (1, 100, 200)[seed % 3]
    problem = grown(table, algorithm=Algorithm.CHAID, min_leaf=min_leaf, max_depth=0).problem
    found = {one.split.column: one for one in candidates(problem, problem.rows())}
    for name in ("count", "colour", "size"):
        column, position = table[name], table.position(name)
        groups, p = plain_chaid(
            column.values, problem.target.values, column.kind is not Kind.CATEGORY, classes, min_leaf
        )
        assert (position in found) == (p <= 0.05)
        if position in found:
            assert found[position].score == pytest.approx(-math.log10(p))
            taken = branch_of(found[position].split, table, problem.rows())
            values = np.nan_to_num(column.values, nan=1e9)
            assert [sorted(set(values[taken == branch])) for branch in range(len(groups))] == list(
                map(sorted, groups)
            )


def closeness(one, other, has_classes):
    """The log p-value that two samples of the target differ."""
    both = np.concatenate([one, other])
    if has_classes:
        seen = np.array(
            [np.bincount(sample.astype(int), minlength=int(both.max()) + 1) for sample in (one, other)]
        )
        seen = seen[:, seen.any(axis=0)]
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(both)
        return log_chi_square_tail(((seen - expected) ** 2 / expected).sum(), seen.shape[1] - 1)
    between = (one.mean() - other.mean()) ** 2 * len(one) * len(other) / len(both)
    if len(both) == 2 or between < 1e-20:
        return 0.0
    return log_f_tail(between / max(one.var() * len(one) + other.var() * len(other), 1e-15), 1, len(both) - 2)


def merged_by_testing_every_pair(codes, y, has_classes, significance):
    groups = [(code,) for code in sorted(set(codes))]

    @functools.cache
    def alike(pair):
        return round(closeness(*(y[np.isin(codes, group)] for group in pair), has_classes), 11)

    while len(groups) > 2:
        one, other = max(itertools.combinations(groups, 2), key=alike)
        if alike((one, other)) <= math.log(significance):
            break
        groups[groups.index(one)] = tuple(sorted(one + other))
        groups.remove(other)
    return groups


@pytest.mark.parametrize("rows", [300, 1500])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classes", [0, 2, 3, 6])
def test_many_values_merge_as_if_every_pair_were_tested(classes, seed, rows):
    random = np.random.default_rng(seed)
    codes = (random.random(rows) ** 2 * 60).astype(int)
    y = 4 * random.normal(size=60)[codes] + random.normal(size=rows) * random.uniform(0.1, 2, 60)[codes]
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    table = table_of(x=[f"v{code:02}" for code in codes], y=[f"c{label}" for label in y] if classes else y)
    split = grown(table, algorithm=Algorithm.CHAID, max_depth=1).tree.split(0)
    assert list(split.groups) == merged_by_testing_every_pair(table["x"].codes, y, classes, 0.05)


def test_p_values_that_underflow_are_still_compared():
    y = np.repeat(["a", "b"], 5000)
    weak, strong = (np.repeat(list("lrlr"), [n, 5000 - n, 5000 - n, n]) for n in (4000, 4500))
    assert grown(table_of(weak=weak, strong=strong, y=y), algorithm=Algorithm.CHAID).tree.split(0).column == 1


def test_a_small_group_joins_its_most_similar():
    table = table_of(
        x=np.repeat(list("AABBC"), [45, 5, 25, 25, 8]), y=np.repeat(list("pqpqq"), [45, 5, 25, 25, 8])
    )
    tree = grown(table, algorithm=Algorithm.CHAID, min_leaf=10).tree
    assert [edge_label(tree, node) for node in tree.children(0)] == ["A", "not A"]
    statistic = stats.chi2_contingency(tree.train.class_rows([1, 2]), correction=False).statistic
    assert statistic == pytest.approx(25.90, abs=0.005)


def test_numbers_start_as_ten_equal_intervals():
    x = np.arange(2000) + 0.5
    tree = grow_model(table_of(x=x, y=x), Settings("y", Algorithm.CHAID, holdout=0, use=("x",))).tree
    assert tree.train.rows[tree.leaves].tolist() == [200] * 10
    assert tree.split(0).cuts == tuple(range(200, 2000, 200))


def test_usual_limits_scale_down_on_small_tables():
    large, small = (Settings(algorithm=Algorithm.CHAID).resolved(2, rows) for rows in (5000, 200))
    assert (large.max_depth, large.min_split, large.min_leaf) == (3, 100, 50)
    assert (small.min_split, small.min_leaf) == (20, 10)

"""The fast split search, judged by trying every split in plain Python."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.learning.growth import grower
from engine.learning.growth.candidates import candidates
from engine.learning.growth.grower import grow
from engine.learning.problem import prepare
from engine.parallel import thread_count
from engine.settings import Criterion, CutSearch
from engine.tree.routing import branch_of
from engine.tree.tree import Stop
from tests.support import grown, random_table, table_of


def plain_impurity(y, weights, criterion):
    if criterion is Criterion.MSE:
        return np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    shares = np.array([weights[y == label].sum() for label in set(y)]) / weights.sum()
    return -(shares * np.log2(shares)).sum() if criterion is Criterion.ENTROPY else 1 - (shares**2).sum()


def plain_score(y, weights, left, criterion):
    sides = (left, ~left)
    if criterion is Criterion.CHI_SQUARE:
        seen = np.array([[weights[side & (y == label)].sum() for label in set(y)] for side in sides])
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        return ((seen - expected) ** 2 / expected).sum()
    below = sum(weights[side].sum() * plain_impurity(y[side], weights[side], criterion) for side in sides)
    return plain_impurity(y, weights, criterion) - below / weights.sum()


def every_division(values, kind):
    blank, present = np.isnan(values), sorted(set(values[~np.isnan(values)]))
    if kind is Kind.CATEGORY:
        groups = [
            group for size in range(1, len(present) + 1) for group in itertools.combinations(present, size)
        ]
        sides = [np.isin(values, group) for group in groups]
    else:
        sides = [values <= cut for cut in present]
    return sides + [side | blank for side in sides]


def best_score(problem, rows, column):
    y, settings = problem.target.values[rows], problem.settings
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    column = problem.table.columns[column]
    return max(
        (
            plain_score(y, weights, left, settings.criterion)
            for left in every_division(column.values[rows], column.kind)
            if min(left.sum(), (~left).sum()) >= settings.min_leaf
        ),
        default=0.0,
    )


def with_weights(table, weights):
    weight = Column(ColumnSpec("w", Kind.NUMBER), np.asarray(weights, float))
    return Table((*table.columns, weight), cells=table.cells)


CASES = [(0, Criterion.MSE)] + [
    (classes, criterion)
    for classes in (2, 4)
    for criterion in (Criterion.GINI, Criterion.ENTROPY, Criterion.CHI_SQUARE)
]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("classes", "criterion"), CASES)
def test_every_node_has_the_best_split_there_is(classes, criterion, seed):
    table = random_table(seed, rows=45, classes=classes, blanks=0.2 * (seed > 0))
    table = with_weights(table, np.random.default_rng(seed).uniform(0.1, 3, 45))
    weight = {"weight": "w"} if seed % 2 else {"ignore": ("w",)}
    model = grown(table, criterion=criterion, min_leaf=(1, 3, 7)[seed % 3], **weight)
    problem, tree = model.problem, model.tree
    for node in tree.nodes:
        rows = model.rows_in(node)
        assert len(rows) == tree.train.rows[node] >= problem.settings.min_leaf
        scores = {column: best_score(problem, rows, column) for column in problem.features}
        found = {candidate.split.column: candidate.score for candidate in candidates(problem, rows)}
        assert found == pytest.approx({column: score for column, score in scores.items() if score > 1e-10})
        if split := tree.split(node):
            weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
            left = branch_of(split, table, rows) == 0
            made = plain_score(problem.target.values[rows], weights, left, criterion)
            assert made == pytest.approx(max(scores.values()))
            assert split.column == next(column for column in scores if scores[column] > made - 1e-10)
        else:
            assert max(scores.values()) < 1e-10


@pytest.mark.parametrize("criterion", [Criterion.GINI, Criterion.ENTROPY, Criterion.MSE])
@pytest.mark.parametrize("seed", range(4))
def test_whole_weights_act_as_repeated_rows(criterion, seed):
    table = random_table(seed, rows=80, classes=0 if criterion is Criterion.MSE else 2 + seed % 2)
    counts = np.random.default_rng(seed).integers(1, 5, 80)
    repeated = Table(tuple(Column(column.spec, np.repeat(column.values, counts)) for column in table.columns))
    weighted, plain = (
        grown(with_weights(table, counts), weight="w", criterion=criterion),
        grown(repeated, criterion=criterion),
    )
    assert [weighted.tree.split(n) for n in weighted.tree.nodes] == [
        plain.tree.split(n) for n in plain.tree.nodes
    ]
    assert weighted.tree.train.weight.tolist() == plain.tree.train.rows.tolist()


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("extra", [{}, {"max_leaves": 300}, {"splitter": CutSearch.RANDOM}])
def test_threads_do_not_change_the_tree(monkeypatch, classes, extra):
    table = random_table(1, rows=90_000, classes=classes)
    trees = []
    for threads in ("1", "5"):
        monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
        trees.append(grown(table, max_depth=12, **extra).tree)
    for name in ("parent", "column", "blank", "keys", "key_branch"):
        assert np.array_equal(getattr(trees[0].shape, name), getattr(trees[1].shape, name))
    tree = trees[0]
    assert np.array_equal(
        np.bincount(tree.leaf_of(table), minlength=len(tree.shape))[tree.leaves], tree.train.rows[tree.leaves]
    )


@pytest.mark.parametrize("leaves", [2, 5, 17])
@pytest.mark.parametrize("rows", [400, 20_000])
def test_best_first_growth_matches_scikit_learn(rows, leaves):
    from sklearn.tree import DecisionTreeRegressor

    random = np.random.default_rng(leaves)
    features = random.normal(size=(rows, 4)).astype(np.float32)
    y = features[:, 0] * features[:, 1] + np.sin(features[:, 2]) + random.normal(size=rows)
    table = table_of(**{f"x{index}": values for index, values in enumerate(features.T)}, y=y)
    tree = grown(table, max_leaves=leaves, min_leaf=5).tree
    peer = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=5).fit(features, y)
    assert tree.prediction[tree.leaf_of(table)] == pytest.approx(peer.predict(features))
    assert Stop.LEAF_LIMIT in tree.stop[tree.leaves]


def test_with_more_threads_than_subtrees_they_are_still_grown_side_by_side(monkeypatch):
    monkeypatch.setenv("TREEWRIGHT_THREADS", "16")
    spare_threads, whole = [], grower._grow_subtree
    monkeypatch.setattr(
        grower, "_grow_subtree", lambda *own: spare_threads.append(thread_count() - 1) or whole(*own)
    )
    grown(random_table(0, rows=100_000), max_depth=6)
    assert len(spare_threads) > 1 and not any(spare_threads)


def test_limits_hold_and_each_leaf_names_its_own():
    table = random_table(3, rows=600, blanks=0)
    tree = grown(table, max_depth=5, min_split=30, min_leaf=8, min_gain=0.02).tree
    reasons = set()
    for node in tree.nodes:
        rows, stop = tree.train.rows[node], Stop(tree.stop[node])
        reasons.add(stop)
        assert rows >= 8
        assert (stop is Stop.PURE) == (tree.estimates.impurity[node] == 0)
        if stop is Stop.NONE:
            assert rows >= 30 and tree.shape.depth[node] < 5 and tree.gain(node) >= 0.02
        assert stop is not Stop.TOO_DEEP or tree.shape.depth[node] == 5
    assert reasons == {Stop.NONE, Stop.PURE, Stop.NO_GAIN, Stop.TOO_DEEP, Stop.TOO_FEW_ROWS}


def test_a_cut_that_only_the_blanks_make_large_enough_is_not_blamed_on_the_rows():
    table = table_of(x=[-1.0, 0.0, 0.0, None], y=[0.1, 0.3, 0.2, 0.1])
    assert grown(table, min_leaf=2, min_gain=1.0).tree.stop[0] == Stop.NO_GAIN
    assert grown(table, min_leaf=2).tree.train.rows[1] == 2


def test_the_random_splitter_follows_its_seed():
    table = random_table(0, rows=300)
    first, again, other = (grown(table, splitter=CutSearch.RANDOM, seed=seed).tree for seed in (1, 1, 2))
    assert np.array_equal(first.shape.keys, again.shape.keys)
    assert not np.array_equal(first.shape.keys, other.shape.keys)
    assert len(first.leaves) > len(grown(table).tree.leaves)


def test_a_forest_draws_every_column_about_equally():
    random = np.random.default_rng(0)
    table = table_of(**{name: random.normal(size=60) for name in "abcdy"})
    settings = grown(table, max_depth=1).settings
    problems = (prepare(table, replace(settings, seed=seed)) for seed in range(200))
    asked = [grow(problem, problem.rows(), columns_per_split=1).shape.column[0] for problem in problems]
    assert np.bincount(asked).min() > 30


def test_the_heuristic_for_many_values_finds_planted_groups():
    random = np.random.default_rng(0)
    codes = random.integers(0, 40, 4000)
    y = np.where(codes % 2, random.integers(0, 2, 4000), random.integers(2, 5, 4000))
    tree = grown(
        table_of(x=[f"v{code:02}" for code in codes], y=[f"c{label}" for label in y]), max_depth=1
    ).tree
    assert tree.split(0).groups == (tuple(range(0, 40, 2)), tuple(range(1, 40, 2)))

from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.learning.fit import grow_model
from engine.learning.growth.grower import grow
from engine.learning.headline import headline_scores
from engine.learning.problem import Role
from engine.learning.pruning.complexity import collapse_points, node_errors
from engine.settings import Algorithm, Cost, PruneBy, PruneRule, Pruning, Settings
from engine.tree.tree import Stop
from engine.validation.metrics import score_on
from tests.support import grown, random_table, table_of


def best_leaves(tree, errors, complexity, node=0):
    """The cheapest pruning of a subtree, by plain recursion: its cost and its leaves."""
    below = [best_leaves(tree, errors, complexity, child) for child in tree.shape.children(node)]
    cost = sum(cost for cost, _ in below)
    if not below or errors[node] + complexity <= cost:
        return errors[node] + complexity, [node]
    return cost, [leaf for _, leaves in below for leaf in leaves]


def pruned_at(tree, prune_by, complexity):
    return tree.with_stop(best_leaves(tree, node_errors(tree, prune_by), complexity)[1], Stop.PRUNED)


@pytest.mark.parametrize("algorithm", [Algorithm.CART, Algorithm.ID3])
@pytest.mark.parametrize("prune_by", list(PruneBy))
@pytest.mark.parametrize("seed", range(4))
def test_collapse_points_give_the_cheapest_tree(algorithm, prune_by, seed):
    tree = grown(random_table(seed, classes=3), algorithm=algorithm).tree
    points = collapse_points(tree.shape, node_errors(tree, prune_by), tree.is_leaf)
    for complexity in 10 ** np.random.default_rng(seed).uniform(-3.5, -1, 20):
        ours = tree.with_stop(np.flatnonzero(points <= complexity), Stop.PRUNED)
        assert ours.leaves.tolist() == pruned_at(tree, prune_by, complexity).leaves.tolist()


def test_the_sequence_is_scikit_learns():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(300, 1)).astype(np.float32), random.normal(size=300)
    tree = grown(table_of(x=x[:, 0], y=y), min_leaf=3).tree
    points = collapse_points(tree.shape, node_errors(tree, None), tree.is_leaf)
    peer = DecisionTreeRegressor(min_samples_leaf=3).cost_complexity_pruning_path(x, y)
    assert np.unique(points) == pytest.approx(peer.ccp_alphas)


def test_kept_splits_never_collapse():
    tree = grown(random_table(0)).tree
    deepest = tree.shape.parent[np.argmax(tree.shape.depth)]
    points = collapse_points(
        tree.shape, node_errors(tree, None), tree.is_leaf, np.arange(len(tree.shape)) == deepest
    )
    assert np.flatnonzero(np.isinf(points)).tolist() == tree.shape.path(deepest)


@pytest.mark.parametrize(
    ("classes", "prune_by"), [(0, PruneBy.PROBABILITY), (3, PruneBy.PROBABILITY), (2, PruneBy.COST)]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_the_curve_equals_pruning_and_scoring_each_fold_by_hand(classes, prune_by, weighted):
    table = random_table(2, rows=150, classes=classes)
    weights = np.random.default_rng(0).lognormal(size=150) if weighted else np.ones(150)
    table = Table((*table.columns, Column(ColumnSpec("w", Kind.NUMBER), weights)))
    choices = {"prune_by": prune_by, "weight": "w" if weighted else None, "ignore": ("w",)}
    model = grown(table, prune=Pruning.CV, folds=3, complexity=0, min_leaf=4, **choices)
    problem, curve, y = model.problem, model.curve, model.problem.target.values
    folds = problem.splitter.folds(problem.rows())
    trees = [grow(problem, fold.train) for fold in folds]
    assert len(curve.leaves) > 3
    for step in range(1, len(curve.leaves) - 1):
        losses = np.full(150, np.nan)
        for fold, tree in zip(folds, trees, strict=True):
            tree = pruned_at(tree, prune_by, np.sqrt(curve.complexity[step] * curve.complexity[step - 1]))
            leaves, actual = tree.leaf_of(table, fold.test), y[fold.test]
            if classes and prune_by is PruneBy.PROBABILITY:
                misses = tree.probabilities(leaves) - np.eye(classes)[actual.astype(int)]
                losses[fold.test] = (misses**2).sum(axis=1)
            else:
                losses[fold.test] = (tree.prediction[leaves] - actual) ** 2
        assert curve.cv_error[step] == pytest.approx(np.average(losses, weights=weights))
        # The variance of a weighted mean of independent rows: that of one row, times the squared shares.
        variance = np.cov(losses, aweights=weights, bias=True) * ((weights / weights.sum()) ** 2).sum()
        assert curve.cv_standard_error[step] == pytest.approx(np.sqrt(variance))
    assert len(model.tree.leaves) == curve.leaves[curve.chosen]


def test_the_minimum_rule_takes_the_lowest_error():
    table = random_table(0, rows=2000)
    at_minimum, within_one = (
        grown(table, prune=Pruning.CV, prune_rule=rule) for rule in (PruneRule.MINIMUM, PruneRule.ONE_SE)
    )
    assert at_minimum.curve.chosen == np.argmin(at_minimum.curve.cv_error)
    assert 1 < len(within_one.tree.leaves) < len(at_minimum.tree.leaves)


@pytest.mark.parametrize(
    ("algorithm", "prune"),
    [(Algorithm.AUTO, None), *((own, way) for own in Algorithm if own != Algorithm.AUTO for way in Pruning)],
)
def test_no_learner_looks_at_the_holdout(algorithm, prune):
    table = random_table(4, rows=400)
    settings = Settings("y", algorithm, prune=prune, use=("amount", "day"))
    model = grow_model(table, settings)
    held = model.problem.rows(Role.HOLDOUT)
    assert len(held) == 100

    def spoiled(column):
        values = column.values.copy()
        if column.name != "y":
            values[held] = values[held[::-1]] + (0.003 if column.name == "amount" else 0)
        return Column(column.spec, values)

    other = grow_model(Table(tuple(map(spoiled, table.columns))), settings).tree
    tree = model.tree
    assert [other.split(node) for node in other.nodes] == [tree.split(node) for node in tree.nodes]
    reached = np.bincount(tree.leaf_of(model.data.table, model.data.rows()), minlength=len(tree.shape))
    assert reached[tree.leaves].tolist() == tree.train.rows[tree.leaves].tolist()
    assert tree.nodes.max() == len(tree.nodes) - 1


@pytest.mark.parametrize("prune", [Pruning.CV, Pruning.REDUCED_ERROR, Pruning.PESSIMISTIC])
def test_pruning_helps_on_noisy_rows(prune):
    table = random_table(5, rows=4000)
    full, pruned = (grown(table, holdout=0.25, prune=method) for method in (Pruning.NONE, prune))
    assert len(pruned.tree.leaves) < 0.7 * len(full.tree.leaves)
    assert score_on(pruned.tree, pruned.holdout) > score_on(full.tree, full.holdout)


@pytest.mark.parametrize("seed", range(5))
def test_noise_gets_one_leaf(seed):
    random = np.random.default_rng(seed)
    table = table_of(**{name: random.normal(size=1000) for name in "abc"}, y=random.choice(["p", "q"], 1000))
    assert len(grow_model(table, Settings("y", Algorithm.CART)).tree.leaves) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_still_gets_a_tree(seed):
    random = np.random.default_rng(seed)
    columns = {name: random.normal(size=5000) for name in "abcde"}
    rare = random.random(5000) < np.where(columns["a"] > 1.28, 0.2, 0.011)
    tree = grow_model(
        table_of(**columns, y=np.where(rare, "rare", "usual")), Settings("y", Algorithm.CART)
    ).tree
    assert tree.split(0).column == 0
    assert tree.probabilities(tree.leaves)[:, 0].max() > 0.15


def test_costs_and_balancing_move_the_prediction():
    table = table_of(x=[1] * 10 + [2] * 10, y=["bad"] * 3 + ["good"] * 17)
    for changes, expected in [
        ({}, "good"),
        ({"costs": (Cost("bad", "good", 5),)}, "bad"),
        ({"balance": True}, "bad"),
    ]:
        model = grown(table, **changes)
        assert [model.tree.predicted(leaf) for leaf in model.tree.leaves] == [expected, "good"]
        assert headline_scores(model, by_cost=False)[0].value == (0.85 if expected == "good" else 0.65)
        if "costs" in changes:
            # Seven good rows are refused, at a cost of 1 each.
            assert headline_scores(model)[0].value == 7 / 20


def test_the_holdout_is_stratified_seeded_and_absent_on_small_tables():
    table = table_of(x=np.arange(400) % 7, y=["rare"] * 12 + ["usual"] * 388)
    first, again, other = (
        grow_model(table, replace(Settings("y", Algorithm.CART), seed=seed)) for seed in (0, 0, 1)
    )
    assert first.holdout.class_rows([0]).tolist() == [[3, 97]]
    assert np.array_equal(first.problem.roles, again.problem.roles)
    assert not np.array_equal(first.problem.roles, other.problem.roles)
    assert grow_model(random_table(0, rows=49), Settings("y", Algorithm.CART)).holdout is None


def test_scores_are_marked_once_the_tree_is_edited():
    model = grow_model(random_table(0, rows=600), Settings("y", Algorithm.CART))
    assert not any(score.caveat for score in headline_scores(model))
    _, holdout, cross_validated = headline_scores(
        model.with_tree(model.tree.with_stop([0], Stop.PRUNED_BY_HAND))
    )
    assert "seen while editing" in holdout.words
    assert "describes the settings" in cross_validated.words


def test_a_signal_that_never_changes_the_commonest_class_still_gets_a_tree():
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    y = np.where(random.random(3000) < np.where(x > 0, 0.42, 0.15), "p", "q")
    model = grow_model(table_of(x=x, y=y), Settings("y", Algorithm.CART))
    assert model.settings.prune_by is PruneBy.PROBABILITY
    assert model.tree.split(0).cuts[0] == pytest.approx(0, abs=0.1)

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.quality import TARGETS
from benchmarks.search import peer_forest_score
from engine.analysis.forest_comparison import (
    comparison_words,
    tree_scores_beside,
)
from engine.analysis.importance import permutation_importance
from engine.data.reading import read_table
from engine.errors import InputError
from engine.learning.fit import grow_model
from engine.learning.forest.bagging import EVERY_COLUMN, ForestPlan, draw_of, grow_forest, out_of_bag_outcomes
from engine.learning.forest.member import Member
from engine.learning.forest.voting import member_as_grown, member_to_edit, votes_on
from engine.learning.growth.grower import grow
from engine.learning.problem import Role, prepare
from engine.progress import Progress
from engine.settings import Algorithm, Cost, Pruning, Settings
from engine.validation.metrics import usual_score
from tests.support import random_table, table_of

CASES = [
    (2, {}),
    (0, {"weight": "count"}),
    (4, {"min_leaf": 5, "balance": True}),
    (3, {"algorithm": Algorithm.C45}),
    (2, {"algorithm": Algorithm.CHAID}),
    (2, {"max_leaves": 6, "costs": (Cost("class 0", "class 1", 5),)}),
]


def forest_of(table, trees=12, columns=None, **choices):
    settings = Settings("y", **choices)
    return grow_forest(prepare(table, settings), ForestPlan(trees, columns, settings))


@pytest.mark.parametrize(("classes", "choices"), CASES)
def test_a_forest_is_the_mean_of_its_trees_and_scores_rows_by_those_that_missed_them(classes, choices):
    table = random_table(1, 300, classes)
    forest = forest_of(table, **choices)
    problem, table, votes = forest.data, forest.data.table, []
    for number in range(12):
        tree = member_as_grown(forest, number).tree
        leaves = tree.leaf_of(table)
        votes.append(tree.probabilities(leaves) if classes else tree.prediction[leaves, None])
    votes = np.array(votes)

    def score(means, rows):
        actual, weights = problem.target.values[rows], None
        if problem.row_weights is not None:
            weights = problem.row_weights[rows]
        if classes:
            costs = means @ problem.costs if problem.costs is not None else -means
            return np.average(costs.argmin(axis=1) == actual, weights=weights)
        error = np.average((means[:, 0] - actual) ** 2, weights=weights)
        return 1 - error / np.cov(actual, aweights=weights, bias=True)

    predicted, probabilities, _ = forest.predict(table)
    np.testing.assert_allclose(
        probabilities if classes else predicted[:, None], votes.mean(axis=0), atol=1e-12
    )
    held, train = problem.rows(Role.HOLDOUT), problem.rows()
    assert forest.holdout == pytest.approx(score(votes.mean(axis=0)[held], held))
    missed = np.array([np.isin(train, draw_of(problem, number).test) for number in range(12)])
    for count in (1, 5, 12):
        some = missed[:count].any(axis=0)
        sums = (votes[:count, train] * missed[:count, :, None]).sum(axis=0)[some]
        expected = score(sums / missed[:count].sum(axis=0)[some, None], train[some])
        assert forest.out_of_bag[count - 1] == pytest.approx(expected)
    assert usual_score(out_of_bag_outcomes(forest)) == forest.out_of_bag[-1]
    asked = votes_on(forest, int(held[0]))
    assert asked.decision == predicted[held[0]]
    assert list(asked.predicted) == pytest.approx(
        [
            (own := member_as_grown(forest, at).tree).prediction[own.leaf_of(table)[held[0]]]
            for at in range(12)
        ]
    )


def test_a_bagged_tree_is_the_tree_of_its_rows_repeated():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 200))
    forest = forest_of(table_of(x=x, y=x + y), 2, EVERY_COLUMN, holdout=0, max_depth=3)
    draw = draw_of(forest.data, 1)
    drawn = np.repeat(draw.train, draw.counts)
    assert len(drawn) == 200
    assert 110 < len(set(drawn)) < 145
    plain = Settings("y", holdout=0, max_depth=3, prune=Pruning.NONE)
    expected, tree = (
        grow_model(table_of(x=x[drawn], y=(x + y)[drawn]), plain).tree,
        member_as_grown(forest, 1).tree,
    )
    assert [tree.split(node) for node in tree.nodes] == [expected.split(node) for node in expected.nodes]
    np.testing.assert_allclose(tree.prediction, expected.prediction)


def test_only_a_random_forest_draws_columns():
    random = np.random.default_rng(0)
    x = random.normal(size=(4, 400))
    table = table_of(a=x[0], b=x[1], c=x[2], d=x[3], y=np.where(x[2] > 0, "p", "q"))
    bagged, drawn = forest_of(table, 30, EVERY_COLUMN), forest_of(table, 30, 1)
    assert {int(member.column[0]) for member in bagged.members} == {2}
    assert {int(member.column[0]) for member in drawn.members} == {0, 1, 2, 3}
    assert drawn.ranked_columns[0] == np.argmax(permutation_importance(drawn).mean) == 2
    assert drawn.gain.sum() == pytest.approx(1)


def test_a_packed_tree_keeps_its_splits_in_little_memory():
    problem = prepare(random_table(2, 3000, 3), Settings("y", prune=Pruning.NONE))
    tree = grow(problem, problem.rows())
    member = Member.of(tree)
    shape = member.shape()
    assert [shape.split(node) for node in tree.nodes] == [tree.shape.split(node) for node in tree.nodes]
    assert (shape.parent == tree.shape.parent).all()
    assert (member.stops() == tree.stop).all()
    assert member.size < 17 * len(shape)


def test_a_tree_to_edit_is_counted_on_all_the_training_rows():
    forest = forest_of(random_table(3))
    model = member_to_edit(forest, 4)
    assert (model.train.rows[0], model.holdout.rows[0]) == (150, 50)
    assert len(model.tree.leaves) == forest.members[4].leaves


def test_cancelling_keeps_the_trees_so_far():
    problem = prepare(random_table(4), Settings("y"))
    progress = Progress(publish=lambda scores: len(scores) == 3 and progress.stop.set())
    stopped, small = grow_forest(problem, ForestPlan(50), progress), grow_forest(problem, ForestPlan(3))
    assert stopped.holdout == small.holdout
    assert (stopped.predict(problem.table)[1] == small.predict(problem.table)[1]).all()


def test_a_forest_that_would_not_fit_is_refused_after_its_first_tree():
    random = np.random.default_rng(0)
    with pytest.raises(InputError, match="5,000 such trees would take"):
        forest_of(table_of(x=random.random(100_000), y=random.random(100_000)), 5000)


def test_sealed_rows_get_no_votes():
    forest = forest_of(random_table(5), sealed=0.2)
    with pytest.raises(InputError, match="sealed"):
        votes_on(forest, int(forest.data.rows(Role.SEALED)[0]))


def test_a_tree_is_compared_only_on_the_same_rows():
    table = random_table(6)
    forest = forest_of(table)
    same, other = (grow_model(table, Settings("y", seed=seed)) for seed in (0, 1))
    assert "on the holdout (50 rows)" in comparison_words(forest, same)
    assert "seen while editing" in comparison_words(forest, replace(same, edited=True))
    assert "other rows" in comparison_words(forest, other)
    assert not tree_scores_beside(forest, other)


def test_with_costs_the_tree_and_the_forest_are_compared_by_cost():
    table, costs = random_table(6), (Cost("class 1", "class 0", 5.0),)
    forest, model = forest_of(table, costs=costs), grow_model(table, Settings("y", costs=costs))
    held, table = forest.data.rows(Role.HOLDOUT), forest.data.table
    actual = table["y"].codes[held]
    guesses = model.tree.prediction[model.tree.leaf_of(table, held)], forest.predict(table, held)[0]
    tree_cost, forest_cost = (np.mean((actual != guess) * (1 + 4 * actual)) for guess in guesses)
    words = f"costs {tree_cost:.3f} per row on the holdout (50 rows), and the forest {forest_cost:.3f}."
    assert comparison_words(forest, model).endswith(words)
    assert "Grow it again" in comparison_words(forest_of(table), model)
    assert "Grow it again" in comparison_words(forest, grow_model(table, Settings("y")))


@pytest.mark.parametrize(
    "cells", [{"x": [1], "y": ["a"]}, {"x": [1, 1, 1], "y": [1.5, 2, 9]}, {"y": list("abb")}]
)
def test_tables_with_nothing_to_learn(cells):
    forest = forest_of(table_of(**cells))
    assert {member.leaves for member in forest.members} == {1}
    assert len(forest.predict(forest.data.table)[0]) == len(cells["y"])


@pytest.mark.parametrize("name", TARGETS)
def test_the_score_is_within_a_point_of_scikit_learn(shared, name):
    table = read_table(shared / "data" / f"{name}.csv")
    # One row of a small holdout is worth more than a point, so those are averaged over several.
    seeds, trees = (8, 50) if table.rows < 5000 else (1, 12)
    ours, theirs = [], []
    for seed in range(seeds):
        settings = Settings(TARGETS[name], seed=seed)
        problem = prepare(table, settings)
        ours.append(grow_forest(problem, ForestPlan(trees, settings=settings)).holdout)
        theirs.append(peer_forest_score(problem, trees))
    assert np.mean(ours) >= np.mean(theirs) - 0.01

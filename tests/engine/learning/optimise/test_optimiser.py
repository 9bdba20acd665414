import itertools
import json
import threading
from dataclasses import replace

import numpy as np
import pytest

from engine.data.table import Column, Table
from engine.editing.annotating import with_lock
from engine.editing.optimising import OptimisePlan, optimise
from engine.errors import InputError
from engine.learning.fit import NOTHING_BETTER, grow_model
from engine.learning.headline import headline_scores
from engine.learning.optimise.climber import Climber
from engine.learning.optimise.optimiser import optimised
from engine.learning.problem import Role, prepare
from engine.progress import Progress
from engine.settings import Algorithm, Cost, Settings
from engine.tree.conditions import rule_of
from engine.validation.metrics import score_on
from tests.support import grown, random_table, table_of

QUICK = Settings("y", optimise=True, effort=8)


def noise_columns(random, rows, count):
    return {f"x{index}": random.normal(size=rows) for index in range(count)}


def splits(tree):
    return [tree.split(node) for node in tree.nodes]


def test_cuts_among_more_values_than_are_tried_at_once_end_exactly_where_the_classes_part():
    a, b = np.random.default_rng(0).random((2, 99_000))
    table = table_of(a=a, b=b, y=np.where((a > 0.4137) ^ (b > 0.5713), "p", "q"))
    problem = prepare(table, Settings("y", algorithm=Algorithm.CART, holdout=0))
    climber = Climber(problem, problem.rows(), Progress())
    climber.climb(4, 10)
    assert climber.tree().estimates.impurity[climber.tree().leaves].any()
    found = climber.finished(4)
    assert len(found.leaves) == 4 and not found.estimates.impurity[found.leaves].any()


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_an_xor_among_twenty_noise_columns(seed):
    columns = noise_columns(np.random.default_rng(seed), 1000, 22)
    table = table_of(**columns, y=np.where((columns["x7"] > 0) ^ (columns["x15"] > 0), "p", "q"))
    model = grow_model(table, Settings("y", algorithm=Algorithm.CART, optimise=True))
    assert (len(model.tree.leaves), model.tree.used_columns) == (4, (7, 15))
    assert score_on(model.tree, model.holdout) > 0.98
    recommended = grow_model(table, Settings("y", optimise=True))
    assert {7, 15} <= set(recommended.tree.used_columns)
    assert score_on(recommended.tree, recommended.holdout) > 0.98


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("has_classes", [True, False])
def test_noise_gets_a_single_leaf(seed, has_classes):
    random = np.random.default_rng(seed)
    y = random.choice(["p", "q"], 600) if has_classes else random.normal(size=600)
    model = grow_model(table_of(**noise_columns(random, 600, 10), y=y), Settings("y", optimise=True))
    assert len(model.tree.leaves) == 1
    assert NOTHING_BETTER in model.notes


@pytest.mark.parametrize("seed", range(4))
def test_a_close_fit_of_depth_two_is_the_best_there_is(seed):
    random = np.random.default_rng(seed)
    x, y = random.integers(0, 5, (60, 3)), random.integers(0, 2, 60)
    sides = [x[:, column] <= cut for column, cut in itertools.product(range(3), range(5))]

    def right(rows):
        return max(
            np.bincount(y[rows & s], None, 2).max() + np.bincount(y[rows & ~s], None, 2).max() for s in sides
        )

    model = grown(table_of(a=x[:, 0], b=x[:, 1], c=x[:, 2], y=y), max_depth=2, effort=100)
    tree = optimised(model.problem, model.tree, model.problem.rows(), True, fits_closely=True) or model.tree
    assert score_on(tree, tree.train) * 60 == pytest.approx(max(right(side) + right(~side) for side in sides))


@pytest.mark.parametrize(("algorithm", "depth"), [(Algorithm.CART, 4), (Algorithm.CHAID, 8)])
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_the_result_is_an_ordinary_tree_within_the_limits(classes, algorithm, depth):
    table = random_table(classes, rows=500, classes=classes)
    model = grown(table, algorithm=algorithm, max_depth=depth, min_leaf=9, min_split=30, effort=8)
    tree = optimised(model.problem, model.tree, model.problem.rows(), True)
    reached = np.bincount(tree.leaf_of(table), minlength=len(tree.shape))
    assert reached[tree.leaves].tolist() == tree.train.rows[tree.leaves].tolist()
    assert len(tree.leaves) <= len(model.tree.leaves) and tree.shape.depth.max() <= depth
    assert tree.train.rows.min() >= 9 and tree.train.rows[~tree.is_leaf].min() >= 30


def test_threads_and_the_holdout_have_no_say(monkeypatch):
    table = random_table(1, rows=400)
    settings = replace(QUICK, use=("amount", "day"))
    first = grow_model(table, settings)
    held = first.problem.rows(Role.HOLDOUT)
    columns = [Column(column.spec, column.values.copy()) for column in table.columns]
    for column in columns[:-1]:
        column.values[held] = column.values[held[::-1]]
    monkeypatch.setenv("TREEWRIGHT_THREADS", "1")
    assert first.curve is None
    assert splits(grow_model(Table(tuple(columns)), settings).tree) == splits(first.tree)


def test_costs_steer_the_search():
    table = random_table(2, rows=1500)
    plain, wary = (grow_model(table, replace(QUICK, costs=c)) for c in ((), (Cost("class 0", "class 1", 6),)))

    def missed(model):
        passed = model.tree.leaves[model.tree.prediction[model.tree.leaves] == 1]
        return model.holdout.class_rows(passed)[:, 0].sum()

    assert missed(wary) < missed(plain) / 2


def test_a_category_of_many_values_is_grouped():
    random = np.random.default_rng(0)
    codes = random.integers(0, 200, 6000)
    table = table_of(
        x=[f"v{code}" for code in codes],
        z=random.normal(size=6000),
        y=(codes % 2 + random.normal(0, 0.3, 6000)),
    )
    model = grown(table, max_leaves=30, effort=5)
    found = optimise(model, OptimisePlan())
    assert len(found.tree.leaves) < 10
    assert score_on(found.tree, found.train) > 0.7


def test_locked_nodes_and_other_subtrees_stay():
    model = grown(random_table(3, rows=800), max_depth=5, holdout=0.25)
    locked = model.tree.children(1)[0]
    found = optimise(with_lock(model, locked, True), OptimisePlan(keeps_size=True, effort=8)).tree
    assert found.split(locked) == model.tree.split(locked) and found.annotation(locked).locked
    assert rule_of(found, locked) == rule_of(model.tree, locked)
    assert splits(found) != splits(model.tree)

    within = optimise(model, OptimisePlan(node=2, effort=8)).tree
    assert all(within.split(node) == model.tree.split(node) for node in [0, *model.tree.shape.subtree(1)])
    assert len(within.leaves) < len(model.tree.leaves)


def test_a_whole_optimised_tree_is_not_an_edited_one():
    found = optimise(grown(random_table(3, rows=400), holdout=0.25), OptimisePlan(effort=5))
    assert found.settings.optimise and not any(score.caveat for score in headline_scores(found))


def test_cancelling_keeps_the_best_so_far():
    columns = noise_columns(np.random.default_rng(0), 800, 6)
    model = grown(table_of(**columns, y=(columns["x1"] > 0) ^ (columns["x2"] > 0)), max_depth=1)
    model = replace(model, settings=replace(model.settings, max_depth=None))
    stop = threading.Event()
    progress = Progress(lambda _, text: stop.set() if "has 4 leaves" in text else None, stop=stop)
    assert len(optimise(model, OptimisePlan(), progress).tree.leaves) == 4
    assert stop.is_set()


def test_limits_are_named():
    many = table_of(x=np.arange(130), y=[f"c{label % 65}" for label in range(130)])
    with pytest.raises(InputError, match="up to 64 classes"):
        optimise(grown(many), OptimisePlan())
    with pytest.raises(InputError, match="up to 1,000 leaves"):
        optimise(grown(random_table(0, rows=1500, classes=0)), OptimisePlan(keeps_size=True))


def test_the_command_line_optimises(shared, treewright, tmp_path):
    command = ("grow", shared / "data" / "mushroom.csv", "--target", "class", "--holdout", "0", "--json")
    greedy = json.loads(treewright(*command, "--algorithm", "cart")[1])
    usual = json.loads(treewright(*command)[1])
    better = json.loads(treewright(*command, "--optimise", "-o", tmp_path / "m.treewright")[1])
    assert len(better["nodes"]) < len(greedy["nodes"]) and len(better["nodes"]) <= len(usual["nodes"])
    assert any(node["impurity"] > 0 for node in usual["nodes"] if node["column"] is None)
    assert all(node["impurity"] == 0 for node in better["nodes"] if node["column"] is None)
    assert json.loads(treewright("show", tmp_path / "m.treewright", "--json")[1]) == better


@pytest.mark.parametrize("keeps_size", [False, True])
def test_a_tree_that_was_found_on_a_sample_is_finished_on_all_rows(monkeypatch, keeps_size):
    monkeypatch.setattr("engine.learning.optimise.optimiser._MOST_ROWS", 1500)
    table = random_table(1, rows=6000, classes=3)
    model = grown(table, max_leaves=12, effort=10)
    tree = optimised(model.problem, model.tree, model.problem.rows(), keeps_size)
    reached = np.bincount(tree.leaf_of(table), minlength=len(tree.shape))
    assert reached[tree.leaves].tolist() == tree.train.rows[tree.leaves].tolist()
    assert reached.sum() == 6000
    assert score_on(tree, tree.train) > score_on(model.tree, model.tree.train)


@pytest.mark.parametrize("seed", range(2))
def test_choosing_among_many_columns_keeps_the_signal_and_makes_none_of_noise(seed):
    random = np.random.default_rng(seed)
    columns = noise_columns(random, 300, 400)
    settings = Settings("y", algorithm=Algorithm.CART, optimise=True, effort=2)
    noise = grow_model(table_of(**columns, y=random.choice(["p", "q"], 300)), settings)
    assert len(noise.tree.leaves) == 1
    y = np.where((columns["x390"] > 0) & (columns["x205"] > 0), "p", "q")
    assert grow_model(table_of(**columns, y=y), settings).tree.used_columns == (205, 390)

from dataclasses import replace

import numpy as np
import pytest

from engine.analysis.choice import choice_words
from engine.analysis.stability import split_stability
from engine.data.reading import read_table
from engine.editing.growing import grow_level, grow_subtree
from engine.editing.optimising import OptimisePlan, optimise
from engine.editing.sizing import Sizes, cross_validated
from engine.learning.fit import grow_model
from engine.learning.growth.candidates import candidates
from engine.learning.optimise.climber import Climber
from engine.learning.problem import prepare
from engine.learning.single_leaf import single_leaf_notes
from engine.progress import SILENT
from engine.settings import Algorithm, Cost, Settings
from tests.support import random_table, table_of


def settings_for(table, target="y", **settings):
    names = tuple(column.name for column in table.columns)
    return replace(Settings(target, algorithm=Algorithm.AUTO, holdout=0, use=names), **settings)


def recommended(table, **settings):
    return grow_model(table, settings_for(table, **settings))


def used(model):
    return {model.tree.columns[at].name for at in model.tree.used_columns}


def events(random, rates):
    return np.where(random.random(len(rates)) < rates, "yes", "no")


def codes(values):
    return [f"c{value}" for value in values]


@pytest.fixture(scope="module")
def model():
    return recommended(random_table(0, rows=400), folds=2)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_number", [False, True])
def test_noise_gives_one_leaf_with_its_reason(seed, is_number):
    random = np.random.default_rng(seed)
    y = random.lognormal(0, 1.5, 600) if is_number else events(random, np.full(600, 0.3))
    model = recommended(table_of(x=random.random(600), code=codes(random.integers(0, 50, 600)), y=y))
    assert len(model.tree.leaves) == 1
    (note,) = single_leaf_notes(model)
    assert note.value("reason") == "no split stands out from chance"
    assert note.value("split").startswith(("x ", "code "))


@pytest.mark.parametrize("seed", range(3))
def test_copies_of_coin_flips_give_one_leaf(seed):
    random = np.random.default_rng(seed)
    x, y = np.tile(random.random((3, 300)), 4), np.tile(events(random, np.full(300, 0.5)), 4)
    assert len(recommended(table_of(a=x[0], b=x[1], c=x[2], y=y)).tree.leaves) == 1


def test_a_single_leaf_names_the_limit_that_made_it():
    model = recommended(random_table(0, rows=100), max_depth=0)
    (note,) = single_leaf_notes(model)
    assert note.value("reason") == "“Maximum depth” is 0"


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("values", [50, 500])
def test_rates_are_separated_beside_a_noise_column_of_many_values(values, balance):
    random = np.random.default_rng(values)
    x = random.integers(0, 2, 2000)
    table = table_of(
        code=codes(random.integers(0, values, 2000)), x=x, y=events(random, np.where(x, 0.12, 0.02))
    )
    model = recommended(table, balance=balance)
    assert used(model) == {"x"}
    assert candidates(model.data, model.data.rows())[0].split.column == 1


def test_values_that_are_nearly_all_different_are_no_candidate():
    table = table_of(code=codes(np.arange(300) % 280), y=["no"] * 100 + ["yes"] * 10 + ["no"] * 190)
    problem = prepare(table, settings_for(table))
    assert not candidates(problem, problem.rows())


def test_many_values_with_a_real_signal_are_used():
    random = np.random.default_rng(0)
    town = random.integers(0, 100, 2000)
    table = table_of(x=random.random(2000), town=codes(town), y=events(random, np.where(town % 2, 0.7, 0.2)))
    assert recommended(table).tree.split(0).column == 1


def test_the_fair_gain_is_the_gain_less_mallows_charge():
    random = np.random.default_rng(0)
    code = random.integers(0, 8, 300)
    y = code % 3 + random.normal(size=300)
    table = table_of(code=codes(code), y=y)
    problem = prepare(table, settings_for(table, min_leaf=1))
    (fair,) = candidates(problem, problem.rows())
    (plain,) = candidates(prepare(table, settings_for(table, algorithm=Algorithm.CART)), problem.rows())
    within = sum(y[code == value].var() * (code == value).sum() for value in range(8))
    between = y.var() * 300 - within
    assert fair.split == plain.split
    assert fair.gain == pytest.approx(plain.gain)
    assert fair.score == pytest.approx(plain.gain * (1 - 2 * 6 * within / 292 / between))


@pytest.mark.parametrize("seed", range(5))
def test_many_towns_do_not_hide_the_members(shared, seed):
    table = read_table(shared / "faults/trees/many-towns.csv")
    assert used(grow_model(table, Settings("renews", algorithm=Algorithm.AUTO, seed=seed))) == {"member"}


def test_a_rare_event_with_a_plain_signal_is_found():
    random = np.random.default_rng(0)
    x = random.random(30_000)
    model = recommended(table_of(z=random.random(30_000), x=x, y=events(random, np.where(x > 0.9, 0.01, 0))))
    assert used(model) == {"x"}
    assert model.tree.split(0).cuts[0] == pytest.approx(0.9, abs=0.02)


def test_a_wild_target_moves_no_split_and_stays_in_the_mean():
    random = np.random.default_rng(0)
    x = random.integers(0, 3, 900)
    y = 100 + 20 * x + random.normal(0, 5, 900)
    y[7] *= 100
    table = table_of(z=random.random(900), x=x, y=y)
    tree = recommended(table).tree
    leaves = tree.leaf_of(table)
    assert len(tree.leaves) == 3
    assert tree.prediction[leaves] == pytest.approx([y[x == own].mean() for own in x])


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_limits_and_figures_are_of_the_real_rows(classes):
    table = random_table(classes, rows=400, classes=classes)
    tree = recommended(table, min_leaf=20, min_split=60, max_depth=4, max_leaves=7).tree
    assert 2 < len(tree.leaves) <= 7
    assert tree.train.rows.min() >= 20
    assert tree.train.rows[tree.internal_nodes].min() >= 60
    assert tree.shape.depth.max() <= 4
    assert (np.bincount(tree.leaf_of(table))[tree.leaves] == tree.train.rows[tree.leaves]).all()


def test_the_scale_of_the_weights_changes_nothing():
    random = np.random.default_rng(0)
    x, weights = random.random((2, 300)), random.integers(1, 4, 300)
    y = events(random, x.mean(axis=0) ** 2 * 1.5)
    one, other = (
        recommended(table_of(a=x[0], b=x[1], w=weights * scale, y=y), weight="w").tree for scale in (1, 1024)
    )
    assert len(one.leaves) > 1
    assert [one.split(node) for node in one.nodes] == [other.split(node) for node in other.nodes]


def test_costs_choose_the_leaves_classes(model):
    costly = recommended(model.data.table, costs=(Cost("class 1", "class 0", 5),)).tree
    expected = costly.probabilities(costly.leaves)[:, 1] > 1 / 6
    assert expected.any()
    assert (costly.prediction[costly.leaves] == expected).all()


def test_the_tree_can_be_grown_resized_and_resampled(model):
    leaves = model.tree.leaves
    leaf = int(leaves[np.argmax((model.tree.train.rows * model.tree.estimates.impurity)[leaves])])
    assert len(grow_subtree(model, leaf).tree.leaves) > len(leaves)
    assert len(grow_level(model, leaf).tree.leaves) == len(leaves) + 1
    sizes = Sizes.of(model)
    assert sizes.leaves[-1] > len(leaves)
    assert len(sizes.resized(model, 3).tree.leaves) == 3
    assert split_stability(model, 0).share > 0.5
    curve = cross_validated(model.data)
    assert curve.leaves[curve.chosen] == pytest.approx(len(leaves), abs=1)
    assert curve.cv_score[curve.chosen] > 0.6


def test_a_split_that_is_not_the_top_candidate_is_explained(model):
    lines = set()
    for node in model.tree.internal_nodes.tolist():
        found = candidates(model.data, model.rows_in(node))
        line = choice_words(model, node, found)
        if found and model.tree.split(node).column != found[0].split.column:
            assert line
        if found and model.tree.split(node) == found[0].split:
            assert not line
        lines.add(line)
    assert any("smoothed" in line for line in lines)


def test_optimising_goes_on_from_the_tree(model):
    leaves = len(model.tree.leaves)
    climber = Climber(model.data, model.data.rows(), SILENT)
    climber.climb(leaves, 0)
    climber.try_from(model.tree, leaves, 0)
    assert climber.worth_of(climber.tree()) >= climber.worth_of(model.tree) - 1e-3
    better = optimise(model, OptimisePlan(keeps_size=True, effort=3))
    assert len(better.tree.leaves) <= leaves


def test_many_classes_of_few_rows_each_get_their_own_leaves():
    kinds = np.append(np.repeat(np.arange(30), 50), np.repeat(np.arange(30, 40), 6))
    table = table_of(x=kinds, y=[f"class {kind}" for kind in kinds])
    model = recommended(table, holdout=0, holdout_group="")
    assert model.settings.min_leaf == 3
    assert len({model.tree.predicted(leaf) for leaf in model.tree.leaves}) == 40


def test_a_stray_row_among_many_classes_gets_no_leaf_of_its_own():
    random = np.random.default_rng(0)
    x, other = random.random((2, 300))
    y = np.array(["a", "b", "c"])[(x * 3).astype(int)]
    y[np.argsort(x)[[40, 150, 260]]] = ["b", "c", "a"]
    tree = recommended(table_of(x=x, other=other, y=y.tolist()), holdout=0).tree
    assert sorted(map(tree.predicted, tree.leaves)) == ["a", "b", "c"]

"""Monotone columns, judged by predicting every combination of values."""

import itertools
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from engine.data.table import Column, Kind, Table
from engine.editing import growing
from engine.editing.applying import applied
from engine.editing.rounding import rounded
from engine.editing.sizing import Sizes
from engine.errors import InputError
from engine.learning.fit import grow_model
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.learning.growth.candidates import candidates
from engine.learning.monotone import broken_splits
from engine.learning.problem import prepare
from engine.project.operations.displays import display_name
from engine.project.project import Project
from engine.settings import Algorithm, Direction, Monotone, Pruning, Settings
from engine.tree.tree import Stop
from tests.support import grown, random_table, table_of

SCALES = ("amount", "count", "size", "day")


def some_monotone(seed):
    random = np.random.default_rng(seed)
    names = random.choice(SCALES, random.integers(1, 4), replace=False)
    return tuple(
        Monotone(str(name), Direction.UP if random.random() < 0.7 else Direction.DOWN) for name in names
    )


def probes(tree, position):
    """A value on each side of every cut, or every label and an unseen one, and then a blank."""
    spec = tree.columns[position]
    if spec.kind.has_labels:
        return [*range(len(spec.labels) + 1), np.nan]
    splits = [tree.split(node) for node in tree.internal_nodes]
    cuts = sorted({cut for split in splits if split.column == position for cut in split.cuts})
    return [*cuts, 1e18, np.nan]


def wrong_way(model, monotone):
    """The splits that part two rows which differ in one monotone column and are in the wrong order."""
    tree, problem = model.tree, model.data
    rows = problem.rows()
    y, leaves = problem.target.values[rows], tree.leaf_of(problem.table, rows)
    weights = np.ones(len(rows)) if problem.row_weights is None else problem.row_weights[rows]
    y = y == model.event if tree.classes else y
    rate = np.zeros(len(tree.shape))
    for leaf in tree.leaves:
        rate[leaf] = np.average(y[leaves == leaf], weights=weights[leaves == leaf])
    axes = [probes(tree, at) if at in tree.used_columns else [0] for at in range(len(tree.columns))]
    grid = np.meshgrid(*(np.array(axis, float) for axis in axes), indexing="ij")
    every = Table(tuple(Column(spec, cells.ravel()) for spec, cells in zip(tree.columns, grid, strict=True)))
    ends, found = tree.leaf_of(every).reshape(grid[0].shape), set()
    for each in monotone:
        at = problem.table.position(each.column)
        along = np.moveaxis(ends, at, 0)[: -2 if tree.columns[at].kind is Kind.ORDERED else -1]
        sign = 1 if each.direction is Direction.UP else -1
        for lower, higher in itertools.combinations(along, 2):
            wrong = sign * (rate[higher] - rate[lower]) < -1e-9
            for one, other in set(zip(lower[wrong].tolist(), higher[wrong].tolist(), strict=True)):
                found.add(max(set(tree.shape.path(one)) & set(tree.shape.path(other))))
    return found


@pytest.mark.parametrize("seed", range(12))
def test_cart_obeys_and_its_free_tree_is_marked_exactly(seed):
    classes, monotone = (2, 0, 3)[seed % 3], some_monotone(seed)
    table = random_table(seed, 150, classes)
    settings = {"min_leaf": 4, "max_depth": 6, "event": "class 2" if classes == 3 else None}
    if seed % 2:
        weights = Column(
            replace(table["count"].spec, name="w"), np.random.default_rng(seed).random(150) + 0.1
        )
        table = Table((*table.columns, weights))
        settings |= {"weight": "w", "balance": bool(classes)}
    free = grown(table, **settings)
    marked = applied(free, table, replace(free.settings, monotone=monotone)).model
    assert set(broken_splits(marked)) == wrong_way(free, monotone)
    model = grown(table, monotone=monotone, **settings)
    assert wrong_way(model, monotone) == set() == set(broken_splits(model))
    assert 4 <= len(model.tree.leaves) <= len(free.tree.leaves)
    assert model.train.rows[model.tree.leaves].min() >= 4
    assert model.tree.shape.depth[model.tree.leaves].max() <= 6


@pytest.mark.parametrize("classes", [2, 0])
def test_the_recommended_learner_obeys_against_the_data(classes):
    table, settings = random_table(1, 600, classes), Settings("y", event="class 1" if classes else None)
    monotone = (Monotone("amount", Direction.DOWN), Monotone("count", Direction.UP))
    assert wrong_way(grow_model(table, settings), monotone)
    model = grow_model(table, replace(settings, monotone=monotone))
    assert not wrong_way(model, monotone)
    assert len(model.tree.leaves) > 1
    assert "made-monotone" in [note.code for note in model.notes]


def test_a_tree_that_is_monotone_already_is_unchanged_and_the_mark_names_both_leaves():
    table = table_of(x=list(range(30)), y=[1.5] * 10 + [2.5] * 10 + [7.5] * 10)
    model = grown(table, monotone=(Monotone("x", Direction.UP),))
    assert model.tree.prediction[model.tree.leaves].tolist() == [1.5, 2.5, 7.5]
    assert not model.notes
    down = replace(model.settings, monotone=(Monotone("x", Direction.DOWN),))
    assert broken_splits(applied(model, table, down).model)[1] == (
        "x is monotone down, but as it rises the mean goes from 1.5 in node 3 to 2.5 in node 4."
    )
    shown = display_name("x", "Age")(Project(table, down, applied(model, table, down).model)).project.shown
    assert broken_splits(shown)[1].startswith("Age is monotone down")


@pytest.mark.parametrize(
    ("column", "settings", "cause"),
    [
        ("amount", {"algorithm": Algorithm.CHAID}, "CHAID cannot"),
        ("amount", {"algorithm": Algorithm.C45}, "C4.5 cannot"),
        ("amount", {"optimise": True}, "Optimising cannot"),
        ("amount", {}, "needs an event"),
        ("colour", {}, "needs an order"),
        ("y", {}, "is the target"),
    ],
)
def test_what_cannot_obey_refuses(column, settings, cause):
    with pytest.raises(InputError, match=cause):
        grown(random_table(0, classes=3), monotone=(Monotone(column, Direction.UP),), **settings)


@pytest.mark.parametrize("classes", [0, 2])
def test_a_forest_obeys(classes):
    table, falling = random_table(0, classes=classes), (Monotone("amount", Direction.DOWN),)
    amounts = np.unique(table["amount"].values)[:-1]
    columns = [
        Column(
            each.spec,
            np.tile(amounts, 40) if each.name == "amount" else each.values[:40].repeat(len(amounts)),
        )
        for each in table.columns
    ]

    def greatest_rise(monotone):
        settings = Settings(
            "y",
            algorithm=Algorithm.CART,
            monotone=monotone,
            balance=bool(classes),
            event="class 1" if classes else None,
        )
        forest = grow_forest(prepare(table, settings), ForestPlan(4, settings=settings))
        made = forest.predict(Table(tuple(columns)))
        return np.diff((made.probabilities[:, 1] if classes else made.values).reshape(40, -1)).max()

    assert greatest_rise(falling) < 1e-9 < greatest_rise(())


def test_a_forest_refuses_to_obey_with_many_balanced_classes():
    settings = Settings("y", monotone=(Monotone("amount", Direction.UP),), balance=True, event="class 1")
    with pytest.raises(InputError, match="A forest cannot"):
        grow_forest(prepare(random_table(0, classes=3), settings), ForestPlan(2))


@pytest.mark.parametrize("seed", range(6))
def test_the_slider_rounding_and_growing_by_hand_keep_the_order(seed):
    monotone = some_monotone(seed)
    learner = {"algorithm": Algorithm.AUTO} if seed < 2 else {"prune": Pruning.CV, "folds": 3}
    model = grown(random_table(seed, 400, (2, 0)[seed % 2]), monotone=monotone, min_leaf=8, **learner)
    sizes = Sizes.of(model)
    made = [sizes.resized(model, leaves) for leaves in range(1, min(sizes.leaves[-1], 25) + 1)]
    assert len({len(each.tree.leaves) for each in made}) > 2
    made += [rounded(made[-1], 0), growing.add_best_split(model), growing.grow_level(model, 0)]
    for node in model.tree.nodes.tolist():
        with suppress(InputError):
            made.append(growing.grow_subtree(model, node))
            assert not made[-1].tree.is_leaf[node]
    for each in made:
        assert not wrong_way(each, monotone)


@pytest.mark.parametrize("seed", range(3))
def test_a_regrown_leaf_gives_its_true_reason(seed):
    model = grown(random_table(seed, 300), min_leaf=4, monotone=(Monotone("amount", Direction.DOWN),))
    for leaf in model.tree.leaves.tolist():
        rows, stop = np.sort(model.rows_in(leaf)), model.tree.stop[leaf]
        assert (stop == Stop.PURE) == (np.ptp(model.data.target.values[rows]) == 0)
        assert stop != Stop.NO_GAIN or (len(rows) >= 8 and not candidates(model.data, rows))

"""Rounding cuts, judged by counting every leaf again with pandas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.data.table import Column, Table
from engine.data.text import value_text
from engine.editing.annotating import described, with_lock
from engine.editing.assigning import assigned
from engine.editing.rounding import moved_cuts, rounded
from engine.editing.splitting import with_split
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.tree.split import Split
from tests.editing_support import LEARNERS, assert_true_to_rows
from tests.support import grown, random_table, table_of


def error_of(model, groups):
    problem, rows = model.data, model.data.rows()
    y = problem.target.values[rows]
    y = pd.get_dummies(y).astype(float) if problem.classes else pd.DataFrame(y)
    weights = pd.Series(np.ones(len(rows)) if problem.weights is None else problem.weights[rows])
    sums, totals = (each.groupby(groups).transform("sum") for each in (y.mul(weights, axis=0), weights))
    return ((y - sums.div(totals, axis=0)) ** 2).mul(weights, axis=0).sum().sum()


def leaves_of(model):
    return model.tree.leaf_of(model.data.table, model.data.rows())


def cuts_of(model):
    spec = model.tree.columns[0]
    return [value_text(spec, cut) for cut in model.tree.split(0).cuts]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("learner", LEARNERS)
def test_the_cost_is_bounded_and_all_else_stays(learner, seed):
    classes, settings = LEARNERS[learner]
    limits = {"min_leaf": 12, "min_split": 30}
    model = grown(random_table(seed, 700, classes), holdout=0.25, **settings | limits)
    model = assigned(described(model, 1, "First"), [2], "Call")
    made = rounded(model, 0)
    assert moved_cuts(model.tree, made.tree, 0)[0] and made.edited
    assert_true_to_rows(made)
    whole, before = error_of(model, 0 * leaves_of(model)), error_of(model, leaves_of(model))
    assert error_of(made, leaves_of(made)) - before <= min(0.01 * before, 0.02 * (whole - before)) + 1e-9
    tree = made.tree
    assert tree.nodes.tolist() == model.tree.nodes.tolist() and tree.annotations == model.tree.annotations
    least = np.minimum(np.where(tree.is_leaf, 12, 30), model.train.rows)
    assert (made.train.rows >= least)[tree.nodes].all()


def step_model(x, at, cuts):
    """The mean steps up at `at`, under much noise. The root is cut by hand."""
    y = (np.arange(len(x)) >= at) + np.random.default_rng(0).normal(size=len(x))
    model = grown(table_of(x=x, y=y), max_depth=1)
    values = model.data.table["x"].values
    return with_split(model, 0, Split(0, len(cuts) + 1, 0, 0, tuple(values[cuts].tolist())))


@pytest.mark.parametrize(
    ("x", "cuts", "expected"),
    [
        (np.arange(2000) + 1.0, [997], ["1000"]),
        (np.arange(2000) / 4000 - 0.5, [997], ["-0.25"]),
        (np.arange(2000) + 1.0, [212, 997, 1733], ["200", "1000", "1700"]),
        (np.datetime64("2021-04-07") + np.arange(2000), [997], ["2023-12-31"]),
        (np.datetime64("2026-01-18T03:47:00") + np.arange(2000) * 1200, [997], ["2026-02-01"]),
        ([f"{minute // 60}:{minute % 60:02}:07" for minute in np.arange(2000) // 2 + 40], [997], ["09:00"]),
    ],
)
def test_each_kind_has_its_round_values(x, cuts, expected):
    assert cuts_of(rounded(step_model(x, 998, cuts), 0)) == expected


def test_a_sharp_edge_stays_and_so_does_a_locked_cut():
    x = np.arange(2000) + 1.0
    sharp = grown(table_of(x=x, y=np.where(x > 997, "a", "b")))
    assert rounded(sharp, 0) is sharp
    locked = with_lock(step_model(x, 998, [997]), 0, True)
    assert rounded(locked, 0) is locked


def test_only_the_subtree_moves_and_the_holdout_has_no_say():
    model = grown(random_table(3, 1500, 0), holdout=0.3, min_leaf=25)
    problem, made = model.data, rounded(model, 1)
    moved = [node for node in model.tree.nodes if model.tree.split(node) != made.tree.split(node)]
    assert moved and set(moved) <= set(model.tree.shape.subtree(1))
    is_held = problem.roles == Role.HOLDOUT
    other = Table(
        tuple(
            Column(each.spec, np.where(is_held, each.values[::-1], each.values))
            for each in problem.table.columns
        )
    )
    again = rounded(Model.of(replace(problem, table=other), model.tree), 1)
    assert again.tree.shape.keys.tolist() == made.tree.shape.keys.tolist()

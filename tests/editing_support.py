"""Random edits, and a recount that shares no code with the engine's."""

import math

import numpy as np
import pytest

from engine.data.table import Kind
from engine.editing import annotating, growing, pruning, rounding
from engine.editing.sizing import Sizes
from engine.editing.splitting import Below, best_split, with_split
from engine.editing.trial import SplitTrial
from engine.errors import InputError
from engine.learning.problem import Role
from engine.settings import Algorithm, Cost, Pruning
from engine.tree.tree import Stop
from tests.support import grown, random_table, table_of

LEARNERS = {
    "cart": (2, {}),
    "cart-cv": (3, {"prune": Pruning.CV, "folds": 3}),
    "cart-costs": (3, {"balance": True, "costs": (Cost("class 0", "class 1", 4.0),), "max_depth": 3}),
    "cart-numbers": (0, {"max_leaves": 12}),
    "cart-weighted-numbers": (0, {"weight": "count", "max_depth": 3}),
    "id3": (2, {"algorithm": Algorithm.ID3, "weight": "count"}),
    "c45": (3, {"algorithm": Algorithm.C45, "prune": Pruning.PESSIMISTIC, "min_leaf": 2}),
    "chaid": (2, {"algorithm": Algorithm.CHAID, "min_leaf": 5, "significance": 0.5}),
    "chaid-numbers": (0, {"algorithm": Algorithm.CHAID, "min_leaf": 5, "significance": 0.5}),
}


def model_of(learner, seed=0, rows=160):
    classes, settings = LEARNERS[learner]
    return grown(random_table(seed, rows, classes), holdout=0.25, **settings)


def steps_model(**settings):
    """x = 1 to 12. The root cuts at 6; node 1 is pure, and node 2 has two more splits below it."""
    return grown(table_of(x=list(range(1, 13)), y=list("aaaaaabbbabb")), **settings)


def random_split(trial, random):
    """Any cuts or groups, and any branch for blanks. It may be one that the editor refuses."""
    values, ways = trial.sweep.distinct, int(random.integers(2, 4))
    if len(values) < ways:
        raise InputError("too few values")
    blank = [None, None, 0, 1, ways][random.integers(5)]
    if trial.sweep.spec.kind is Kind.CATEGORY:
        groups = np.array_split(random.permutation(values.astype(int)), ways)
        return trial.split(groups=[group.tolist() for group in groups], blank=blank)
    gaps = random.choice(len(values) - 1, ways - 1, replace=False)
    return trial.split(cuts=[trial.sweep.cut_in(gap) for gap in gaps], blank=blank)


def random_edit(model, random):
    """Returns the edit's name and its result. Raises InputError where the edit does not apply."""
    tree = model.tree
    node = int(random.choice(tree.nodes[: 1 + random.integers(len(tree.nodes))]))
    leaf, column = int(random.choice(tree.leaves)), int(random.integers(5))
    below = list(Below)[random.integers(3)]
    value = str(random.choice(tree.classes)) if tree.classes else "1.5"
    edits = {
        "prune": lambda: pruning.prune(model, node),
        "restore": lambda: pruning.restore(model, leaf),
        "restore all": lambda: pruning.restore_all(model, node),
        "weakest": lambda: pruning.prune_weakest(model),
        "merge": lambda: pruning.merge_same_class(model),
        "resize": lambda: Sizes.of(model).resized(model, int(random.integers(1, 20))),
        "best next": lambda: growing.add_best_split(model),
        "level": lambda: growing.grow_level(model, node),
        "subtree": lambda: growing.grow_subtree(model, node),
        "candidate": lambda: with_split(model, node, best_split(model, node, column), below),
        "own": lambda: with_split(
            model, node, random_split(SplitTrial.of(model, node, column), random), below
        ),
        "own, kept": lambda: with_split(
            model, node, random_split(SplitTrial.of(model, node, column), random), Below.KEEP
        ),
        "round": lambda: rounding.rounded(model, node),
        "describe": lambda: annotating.described(model, node, f"<b>{node}", "a\nnote"),
        "override": lambda: annotating.overridden(model, leaf, value),
        "lock": lambda: annotating.with_lock(model, leaf, not tree.annotation(leaf).locked),
        "unlock": lambda: annotating.with_lock(model, next(iter(tree.annotations), 0), False),
    }
    name = str(random.choice(list(edits)))
    return name, edits[name]()


def path_of(tree, table, row):
    path = [0]
    while split := tree.split(path[-1]):
        value = table.columns[split.column].values[row]
        if math.isnan(value):
            branch = split.blank
        elif split.groups:
            holding = [place for place, group in enumerate(split.groups) if value in group]
            assert len(holding) <= 1
            branch = holding[0] if holding else split.unseen
        else:
            branch = sum(value > cut for cut in split.cuts)
        path.append(tree.children(path[-1])[branch])
    return path


def predictions(model):
    """Of the training and holdout rows."""
    rows = np.flatnonzero(model.data.roles <= Role.HOLDOUT)
    return np.array([model.tree.prediction[path_of(model.tree, model.data.table, row)[-1]] for row in rows])


def assert_true_to_rows(model):
    tree, problem = model.tree, model.data
    target, ones = problem.target.values, np.ones(problem.table.rows)
    learned = ones if problem.weights is None else problem.weights
    scored = ones if problem.row_weights is None else problem.row_weights
    counts = [(tree.train, Role.TRAIN, learned), (model.train, Role.TRAIN, scored)]
    counts += [(model.holdout, Role.HOLDOUT, scored)] * (model.holdout is not None)
    paths = [path_of(tree, problem.table, row) for row in range(problem.table.rows)]
    assert tree.leaf_of(problem.table).tolist() == [path[-1] for path in paths]
    for statistics, role, weights in counts:
        inside = {int(node): [] for node in tree.nodes}
        for row in problem.rows(role):
            for node in paths[row]:
                inside[node].append(row)
        in_leaves = np.concatenate([model.rows_in(leaf, role) for leaf in tree.leaves])
        assert sorted(in_leaves) == problem.rows(role).tolist()
        for node, rows in inside.items():
            assert sorted(model.rows_in(node, role)) == rows
            assert statistics.rows[node] == len(rows)
            assert math.isclose(statistics.weight[node], weights[rows].sum())
            if rows:
                _assert_figures(tree, statistics, node, target[rows], weights[rows])


def _assert_figures(tree, statistics, node, target, weights):
    if tree.classes:
        codes = target.astype(int)
        by_class = np.bincount(codes, weights, len(tree.classes))
        assert (statistics.class_rows([node])[0] == np.bincount(codes, minlength=len(tree.classes))).all()
        assert np.allclose(statistics.class_weights([node])[0], by_class)
    else:
        mean = np.average(target, weights=weights)
        assert math.isclose(statistics.mean[node], mean, abs_tol=1e-12)
        assert math.isclose(
            statistics.variance[node], np.average((target - mean) ** 2, weights=weights), abs_tol=1e-12
        )
    if statistics is not tree.train:
        return
    if tree.stop[node] == Stop.PURE:
        assert len(set(target)) == 1
    if tree.is_leaf[node] and tree.annotation(node).override is not None:
        assert tree.prediction[node] == tree.annotation(node).override
    elif tree.classes:
        costs = by_class @ (
            1 - np.eye(len(by_class)) if tree.estimates.costs is None else tree.estimates.costs
        )
        assert costs[int(tree.prediction[node])] == pytest.approx(costs.min())
    else:
        assert math.isclose(tree.prediction[node], mean, abs_tol=1e-12)


def portrait(model):
    """All that a user can see of a tree, to compare two."""
    tree = model.tree
    tallies = [statistics for statistics in (tree.train, model.train, model.holdout) if statistics]
    return model.edited, [
        (
            int(node),
            tree.split(node),
            int(tree.stop[node]),
            tree.annotation(node),
            bool(tree.shape.branches[node]),
            round(float(tree.prediction[node]), 9),
            [
                (int(statistics.rows[node]), round(float(statistics.weight[node]), 9))
                for statistics in tallies
            ],
        )
        for node in tree.nodes
    ]

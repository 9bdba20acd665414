"""Holding a small subtree's rows must change no tree. Growth node by node never holds them."""

from dataclasses import replace

import numpy as np
import pytest

from engine.learning.growth import grower
from engine.learning.growth.grower import grow
from engine.learning.problem import prepare
from engine.settings import Algorithm, Criterion, CutSearch, Pruning, Settings
from tests.support import table_of

MANNERS = {
    "numbers": (0, {}),
    "numbers in larger leaves": (0, {"min_leaf": 3}),
    "random cuts": (0, {"splitter": CutSearch.RANDOM}),
    "two classes": (2, {}),
    "five classes": (5, {}),
    "entropy": (3, {"criterion": Criterion.ENTROPY}),
    "ID3": (3, {"algorithm": Algorithm.ID3}),
    "C4.5": (2, {"algorithm": Algorithm.C45}),
}


def wide_table(seed, classes, columns, is_mixed):
    random, rows = np.random.default_rng(seed), 400
    x = random.normal(size=(columns, rows))
    signal = x[::3].sum(axis=0) + random.normal(size=rows)
    kinds = [
        lambda values: values,
        lambda values: (values > 1) * 1.0,
        lambda values: np.where(random.random(rows) < 0.2, np.nan, values.round(1)),
        lambda values: [f"k{int(abs(value) * 3)}" if value > -1.5 else None for value in values],
    ]
    cells = {f"x{at}": kinds[(at + seed) % 4 * is_mixed](values) for at, values in enumerate(x)}
    edges = np.quantile(signal, np.arange(1, classes) / max(classes, 1))
    return table_of(**cells, y=[f"c{at}" for at in np.searchsorted(edges, signal)] if classes else signal)


@pytest.mark.parametrize(
    ("seed", "columns", "is_mixed", "drawn"),
    [(0, 4, False, None), (1, 9, False, None), (2, 33, False, 5), (3, 7, True, 2), (5, 70, True, None)],
)
@pytest.mark.parametrize("manner", MANNERS)
def test_the_tree_is_the_one_that_partitions_give(monkeypatch, manner, seed, columns, is_mixed, drawn):
    classes, choices = MANNERS[manner]
    settings = replace(Settings("y", min_leaf=1, prune=Pruning.NONE, holdout=0), **choices)
    problem = prepare(wide_table(seed, classes, columns, is_mixed), settings)
    held = grow(problem, problem.rows(), columns_per_split=drawn)
    monkeypatch.setattr(grower, "_grow_subtree", None)
    monkeypatch.setattr(grower, "_STEPS_OF_PROGRESS", 10**9)
    monkeypatch.setattr(grower, "_ENTRIES_FOR_PROGRESS", 0)
    dealt = grow(problem, problem.rows(), columns_per_split=drawn)
    assert len(held.nodes) > 20
    assert [held.split(node) for node in held.nodes] == [dealt.split(node) for node in dealt.nodes]
    assert np.array_equal(held.stop, dealt.stop) and np.array_equal(held.train.rows, dealt.train.rows)

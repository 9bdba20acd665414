"""Passing over cuts and columns must change no tree. Halved weights take the scan of every cut."""

import numpy as np
import pytest

from engine.data.table import Column, Table
from engine.settings import Algorithm, Criterion
from tests.engine.learning.growth.test_search import with_weights
from tests.support import grown, random_table, table_of


def assert_same_as_the_full_scan(table, counts=None, **limits):
    if counts is None:
        skipping, counts = grown(table, **limits).tree, np.ones(table.rows)
    else:
        skipping = grown(with_weights(table, counts), weight="w", **limits).tree
    plodding = grown(with_weights(table, counts / 2), weight="w", **limits).tree
    assert len(skipping.nodes) > 2
    assert [skipping.split(node) for node in skipping.nodes] == [
        plodding.split(node) for node in plodding.nodes
    ]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("criterion", [Criterion.GINI, Criterion.CHI_SQUARE])
@pytest.mark.parametrize("classes", [2, 3, 10, 16, 25])
def test_classes(classes, criterion, seed):
    table = random_table(seed, rows=6000, classes=classes, blanks=0.1 * (seed % 2))
    assert_same_as_the_full_scan(table, criterion=criterion, min_leaf=(1, 40)[seed % 3 == 0])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", [Criterion.GINI, Criterion.CHI_SQUARE, Criterion.ENTROPY])
@pytest.mark.parametrize("most", [4, 31, 32])
def test_two_classes_with_whole_weights(most, criterion, seed):
    table = random_table(seed, rows=4000, classes=2, blanks=0.1 * (seed % 2))
    counts = np.random.default_rng(seed).integers(1, most + 1, table.rows).astype(float)
    assert_same_as_the_full_scan(table, counts, criterion=criterion, min_leaf=(1, 40)[seed == 0])


TARGETS = {
    "plain": lambda y: y,
    "far from zero": lambda y: y + 1e9,
    "long-tailed": lambda y: np.exp(y),
    "few values": lambda y: np.round(y),
    "one outlier": lambda y: np.where(np.arange(len(y)) == 7, 300.0, y),
    "all in one level": lambda y: np.where(np.arange(len(y)) == 7, 1e5, y),
    "minute": lambda y: y * 1e-120,
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("target", TARGETS)
def test_numbers(target, seed):
    table = random_table(seed, rows=4000, classes=0, blanks=0.1 * (seed % 2))
    y = Column(table["y"].spec, TARGETS[target](table["y"].values))
    table = Table(tuple(y if column.name == "y" else column for column in table.columns))
    assert_same_as_the_full_scan(table, min_leaf=(1, 40)[seed % 3 == 0], max_depth=9)


@pytest.mark.parametrize("classes", [0, 2, 10])
def test_the_largest_blocks_on_rows_that_are_sorted_by_the_target(classes):
    table = random_table(0, rows=120_000, classes=classes)
    order = np.argsort(table["y"].values)
    sorted_table = Table(tuple(Column(column.spec, column.values[order]) for column in table.columns))
    assert_same_as_the_full_scan(sorted_table, max_depth=5)


def test_a_difference_finer_than_a_level_decides_and_a_tie_goes_to_the_earlier_column():
    side = np.repeat([0.0, 1.0], 2000)
    y = 1000 * side + np.random.default_rng(0).normal(0, 0.01, 4000)
    y[[0, 1]] = 500 - 0.1, 500 + 0.1
    worse, better = side.copy(), side.copy()
    worse[0] = better[1] = 1
    tree = grown(table_of(worse=worse, better=better, twin=better, y=y), max_depth=1).tree
    assert tree.columns[tree.split(0).column].name == "better"


def many_kinds(seed, classes):
    """Measurements, twins, flags that soon stop varying, and categories, for a tree down to single rows."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(9, 500))
    signal = x[::2].sum(axis=0) + random.normal(size=500)
    edges = np.quantile(signal, np.arange(1, classes) / max(classes, 1))
    return table_of(
        code=[f"k{int(abs(value) * 6)}" for value in x[0]],
        **{f"flag{at}": (x[at] > 0) * 1.0 for at in (1, 2)},
        **{f"rounded{at}": x[at].round(1) for at in (3, 4)},
        **{f"fine{at}": x[at] for at in range(5, 9)},
        twin=-x[6],
        y=[f"c{label}" for label in np.searchsorted(edges, signal)]
        if classes
        else signal + 1e12 * (seed % 2),
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("classes", [0, 2, 7])
def test_ceilings_in_small_nodes(classes, seed):
    assert_same_as_the_full_scan(many_kinds(seed, classes), min_leaf=(1, 1, 3)[seed % 3])


def test_a_column_that_does_not_vary_is_left_alone_in_tiny_nodes():
    """It holds other nodes' rows, which splits by value have sent down branches far past the second."""
    random = np.random.default_rng(0)
    group, x = random.integers(60, size=1200), random.normal(size=1200)
    y = [f"c{label}" for label in 2 * group + (random.random(1200) < 0.5)]
    table = table_of(x=x, group=[f"g{label}" for label in group], same=np.ones(1200), z=x**2, y=y)
    model = grown(table, algorithm=Algorithm.ID3)
    tree = model.tree
    assert tree.split(0).branches == 60
    assert np.array_equal(np.bincount(tree.leaf_of(table))[tree.leaves], tree.train.rows[tree.leaves])
    assert (tree.estimates.impurity[tree.leaves] == 0).all()

import numpy as np
import pytest

from engine.tree.folding import readable_folds
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.tree import Stop
from tests.support import grown, random_table, table_of


def shown(tree, folded, root=0):
    return tree.shape.reached(tree.is_leaf | np.isin(np.arange(len(tree.shape)), list(folded)), root)


@pytest.mark.parametrize("seed", range(4))
def test_a_large_tree_opens_with_few_nodes_and_unfolds_a_level_at_a_time(seed):
    tree = grown(random_table(seed, rows=400)).tree
    folded = readable_folds(tree)
    nodes = shown(tree, folded)
    assert 7 <= len(nodes) <= 13
    assert np.bincount(tree.shape.depth[nodes]).max() <= 5
    closed = next(node for node in nodes.tolist() if node in folded)
    assert set(shown(tree, folded - {closed})) == {*nodes, *tree.children(closed)}


def test_the_side_that_explains_more_stays_open_though_it_is_lighter():
    x = np.arange(1000)
    y = np.where(x < 900, x == 400, x // 25 % 2 == 0)
    tree = grown(table_of(x=x, y=y)).tree
    folded = readable_folds(tree, most_ends=3)
    light, heavy = sorted(tree.children(0), key=lambda node: tree.train.rows[node])
    assert heavy in folded and light not in folded


def test_a_small_tree_is_shown_whole_and_a_deep_one_is_not():
    assert readable_folds(grown(table_of(x=np.arange(5), y=np.arange(5) % 2)).tree) == frozenset()
    deep = grown(table_of(x=np.arange(3000), y=np.arange(3000) % 2)).tree
    assert len(shown(deep, readable_folds(deep))) == 7


def test_only_the_subtree_is_folded():
    tree = grown(random_table(1, rows=400)).tree
    folded = readable_folds(tree, 1)
    assert folded and folded <= set(tree.shape.subtree(1)[1:])


@pytest.mark.parametrize(("values", "opens"), [(7, True), (20, False)])
def test_a_small_side_does_not_take_the_place_of_the_main_one(values, opens):
    rows = np.arange(4000)
    model = grown(table_of(x=rows, group=[f"g{row % values:02}" for row in rows], y=rows % 2), max_depth=1)
    by_group = Split(1, values, 0, 0, groups=tuple((code,) for code in range(values)))
    splits = [Split(0, 2, 0, 0, cuts=(99,)), Split(0, 2, 0, 0, cuts=(49,)), by_group] + [None] * (2 + values)
    shape = Shape.of(splits)
    tree = model.with_shape(shape, np.where(shape.branches > 0, Stop.NONE, Stop.NOT_GROWN), {}).tree
    assert readable_folds(tree) == ({1} if opens else {1, 2})

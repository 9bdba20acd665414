import numpy as np
import pytest

from engine.errors import InputError
from engine.export.pictures import ALL_CARD_PARTS, Layout
from gui.diagram.cards.sizes import CardMetrics
from gui.diagram.layouts.drawn import DrawnTree, drawn_part
from gui.diagram.layouts.layout import lay_out
from gui.diagram.layouts.tidy import tidy_offsets
from tests.support import grown, random_table

METRICS = CardMetrics(width=196, height=75, crown=0, weighted=False, figures=ALL_CARD_PARTS)


def random_children(seed, nodes, most_branches=5):
    random, children, open_ends = np.random.default_rng(seed), [[]], [0]
    while len(children) < nodes:
        parent = open_ends.pop(random.integers(len(open_ends)))
        children[parent] = list(range(len(children), len(children) + random.integers(2, most_branches + 1)))
        open_ends += children[parent]
        children += [[] for _ in children[parent]]
    return children


def drawn_from(children):
    nodes, parents, depths, waiting = [], [], [], [(0, 0, 0)]
    while waiting:
        node, parent, depth = waiting.pop()
        waiting += [(child, len(nodes), depth + 1) for child in reversed(children[node])]
        nodes.append(node), parents.append(parent), depths.append(depth)
    span = np.ones(len(nodes), np.intp)
    for place in range(len(nodes) - 1, 0, -1):
        span[parents[place]] += span[place]
    folded = np.zeros(len(nodes), bool)
    return DrawnTree(np.array(nodes), np.array(parents), np.array(depths), span, folded, np.argsort(nodes))


def offsets_by_node(children):
    drawn = drawn_from(children)
    return tidy_offsets(drawn.parent, drawn.span)[drawn.places]


@pytest.mark.parametrize("seed", range(40))
def test_tidy_trees_are_ordered_centred_close_and_the_same_in_a_mirror(seed):
    children = random_children(seed, 150, 2 + seed % 5)
    drawn, offsets = drawn_from(children), offsets_by_node(children)
    for depth in range(drawn.depth.max() + 1):
        assert (np.diff(offsets[drawn.nodes[drawn.depth == depth]]) >= 1 - 1e-9).all()
    for node, below in enumerate(children):
        if below:
            assert offsets[node] == pytest.approx((offsets[below[0]] + offsets[below[-1]]) / 2)
    assert np.ptp(offsets) <= sum(not below for below in children) - 1 + 1e-9
    if seed % 5 == 0:
        assert offsets_by_node([below[::-1] for below in children]) == pytest.approx(-offsets)


def test_small_subtrees_between_large_ones_are_spread_evenly():
    children = [[1, 2, 3, 4], list(range(5, 12)), [], [], list(range(12, 19))] + [[]] * 14
    assert np.diff(offsets_by_node(children)[1:5]) == pytest.approx([7 / 3] * 3)


def test_a_very_deep_chain_needs_no_recursion():
    children = [[node + 1, node + 2] if node % 2 == 0 else [] for node in range(40_000)] + [[]]
    assert offsets_by_node(children)[-1] == pytest.approx(10_000)


@pytest.mark.parametrize("layout", [layout for layout in Layout if layout.has_cards])
@pytest.mark.parametrize(("seed", "nodes"), [(0, 1), (1, 2), (2, 12), (3, 60)])
def test_no_two_cards_meet(layout, seed, nodes):
    drawn = drawn_from(random_children(seed, nodes))
    x, y = lay_out(drawn, layout, METRICS)
    meet = (np.abs(x - x[:, None]) < METRICS.width) & (np.abs(y - y[:, None]) < METRICS.height)
    assert np.isfinite([x, y]).all()
    assert meet.sum() == len(drawn)


@pytest.mark.parametrize(("layout", "axis"), [(Layout.DOWN, 1), (Layout.RIGHT, 0), (Layout.LAYERED, 1)])
@pytest.mark.parametrize("seed", range(5))
def test_on_a_baseline_a_node_stands_only_above_its_own_branches(layout, axis, seed):
    drawn = drawn_from(random_children(seed, 80, 2 + seed))
    centres = lay_out(drawn, layout, METRICS, aligns_leaves=layout.is_tidy)
    along, across, places = centres[axis], centres[1 - axis], np.arange(len(drawn))
    assert (along[drawn.span == 1] == along.max()).all()
    assert (along[1:] > along[drawn.parent[1:]]).all()
    is_below = (places >= places[:, None]) & (places < (places + drawn.span)[:, None])
    is_in_line = np.abs(across - across[:, None]) < METRICS.pitch(layout)[1 - axis] - 1e-6
    assert not (is_in_line & ~is_below & ~is_below.T).any()


def test_the_force_layout_refuses_a_large_tree():
    with pytest.raises(InputError, match="up to 400 nodes"):
        lay_out(drawn_from(random_children(0, 500)), Layout.FORCE, METRICS)


def test_the_drawn_part_is_what_a_walk_would_meet():
    tree = grown(random_table(0)).tree
    folded = np.random.default_rng(0).random(len(tree.shape)) < 0.2
    folded[1] = False
    met, waiting = [], [1]
    while waiting:
        met.append(waiting.pop())
        waiting += [] if folded[met[-1]] else reversed(tree.children(met[-1]))
    drawn = drawn_part(tree, folded, top=1)
    assert drawn.nodes.tolist() == met
    assert drawn.span.tolist() == [sum(node in tree.shape.path(other) for other in met) for node in met]
    assert drawn.nodes[drawn.parent[1:]].tolist() == tree.shape.parent[met[1:]].tolist()

from dataclasses import replace

import numpy as np
import pytest

from engine.learning.fit import fit
from engine.learning.problem import prepare
from engine.learning.pruning.cross_validation import grow_to_prune
from engine.learning.tuning.truncation import family_of, loosest_of, readable, truncated
from engine.settings import Algorithm, Cost, Criterion, CutSearch, PruneBy, Pruning, Settings
from tests.support import random_table

LEARNERS = [
    (2, {}),
    (2, {"prune_by": PruneBy.PROBABILITY, "weight": "count"}),
    (2, {"costs": (Cost("class 0", "class 1", 4),)}),
    (4, {"criterion": Criterion.ENTROPY, "balance": True}),
    (3, {"criterion": Criterion.GAIN_RATIO}),
    (3, {"criterion": Criterion.CHI_SQUARE}),
    (3, {"splitter": CutSearch.RANDOM}),
    (3, {"algorithm": Algorithm.ID3}),
    (2, {"algorithm": Algorithm.CHAID, "significance": 0.5}),
    (0, {}),
    (0, {"weight": "count"}),
]
LIMITS = {
    "max_depth": [None, 0, 2, 5, 9],
    "min_split": [2, 2, 7, 30],
    "min_gain": [0.0, 0.0, 0.005, 0.03],
    "max_leaves": [None, None, 1, 6, 25, 70],
    "complexity": [0.0, 0.002, 0.01, 0.05],
}


def outline(tree):
    return [(tree.split(node), int(tree.train.rows[node])) for node in tree.nodes]


@pytest.mark.parametrize("prune", [Pruning.NONE, Pruning.COMPLEXITY])
@pytest.mark.parametrize("seed", range(len(LEARNERS)))
def test_a_tree_that_is_read_off_equals_the_one_grown_directly(seed, prune):
    classes, choices = LEARNERS[seed]
    asked = Settings("y", prune=prune, min_leaf=1 + seed % 2, **choices)
    problem, random = prepare(random_table(seed, 500, classes), asked), np.random.default_rng(seed)
    sizes = set()
    for _ in range(8):
        drawn = [
            {name: LIMITS[name][random.integers(len(LIMITS[name]))] for name in readable(problem.settings)}
            for _ in range(3)
        ]
        group = [problem.with_settings(replace(asked, **limits)).settings for limits in drawn]
        (family,) = {family_of(settings) for settings in group}
        grown = grow_to_prune(replace(problem, settings=loosest_of(family, group)), problem.rows())
        for settings in group:
            direct = fit(replace(problem, settings=settings), problem.rows()).tree
            read = truncated(grown, settings)
            assert outline(read) == outline(direct), settings
            # A node's mean is pooled from its children's or from its rows, which round differently.
            np.testing.assert_allclose(read.prediction[read.nodes], direct.prediction[direct.nodes], 1e-12)
            sizes.add(len(direct.leaves))
    assert len(sizes) > 3


def test_settings_that_change_a_split_are_of_different_families():
    plain = Settings("y", prune=Pruning.NONE).resolved(2, 500)
    for change in ({"min_leaf": 3}, {"criterion": Criterion.ENTROPY}, {"balance": True}):
        assert family_of(replace(plain, **change)) != family_of(plain)
    by_ratio = replace(plain, criterion=Criterion.GAIN_RATIO)
    assert family_of(replace(by_ratio, min_gain=0.1)) != family_of(by_ratio)

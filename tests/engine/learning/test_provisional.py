from dataclasses import replace

import numpy as np
import pytest

from engine.learning import provisional
from engine.learning.fit import fit_model
from engine.learning.problem import prepare
from engine.learning.provisional import provisional_tree
from engine.progress import SILENT
from engine.settings import Algorithm, Pruning, Settings
from tests.support import random_table, table_of


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(provisional, "SAMPLE_ROWS", 200)


@pytest.mark.parametrize("algorithm", Algorithm)
def test_every_learner_has_one(algorithm):
    problem = prepare(random_table(0, rows=6000), Settings("y", algorithm=algorithm))
    model = provisional_tree(problem, SILENT).model
    assert model.tree.train.rows[0] == 200 and model.settings.algorithm is algorithm


def test_a_smaller_table_has_one_only_if_it_is_optimised():
    table, settings = random_table(0, rows=2000), Settings("y")
    assert provisional_tree(prepare(table, settings), SILENT) is None
    assert not provisional_tree(
        prepare(table, replace(settings, optimise=True)), SILENT
    ).model.settings.optimise


def test_it_sees_training_rows_only_and_its_leaves_are_to_scale():
    values = np.random.default_rng(0).random(20_000)
    settings = Settings("y", algorithm=Algorithm.CART, prune=Pruning.NONE, min_leaf=1000, sealed=0.25)
    problem = prepare(table_of(x=values, y=values), replace(settings, use=("x",)))
    model = provisional_tree(problem, SILENT).model
    assert np.isin(model.data.target.values, values[problem.rows()]).all()
    sizes = model.tree.train.rows[model.tree.leaves]
    assert sizes.min() >= 20 and sizes.max() < 40


@pytest.mark.parametrize("seed", range(6))
def test_it_leads_with_the_class_that_the_final_tree_will(seed):
    table = table_of(x=np.random.default_rng(seed).random(6000), y=["a"] * 3010 + ["b"] * 2990)
    problem = prepare(table, Settings("y", algorithm=Algorithm.CART, max_depth=1, seed=seed))
    assert provisional_tree(problem, SILENT).model.event_name == fit_model(problem).event_name == "b"

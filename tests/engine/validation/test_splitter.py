import numpy as np
import pytest

from engine.learning.problem import Role, prepare
from engine.settings import Settings
from engine.validation.splitter import Purpose, Splitter
from tests.support import random_table, table_of


@pytest.mark.parametrize("classes", [0, 3])
def test_no_division_tests_on_its_training_rows_or_leaves_the_rows_given(classes):
    splitter = Splitter(random_table(0, 300, classes), Settings("y", folds=7))
    rows = np.arange(1, 300, 2)
    folds = splitter.folds(rows)
    drawn = splitter.bootstrap(rows, Purpose.FOREST, 0)
    for division in (
        *folds,
        drawn,
        splitter.hold_out(rows, 0.2, Purpose.HOLDOUT),
        *splitter.halves(rows, 150),
    ):
        assert sorted([*division.train, *division.test]) == rows.tolist()
    assert sorted(np.concatenate([fold.test for fold in folds])) == sorted(folds.tested) == rows.tolist()
    assert drawn.weights(np.full(300, 2.0))[rows].sum() == 2 * len(rows)


@pytest.mark.parametrize("group", ["", "shop"])
def test_no_seed_target_or_filter_unseals_a_row(group):
    at = np.arange(400)
    table = table_of(x=at * 0.5, shop=at // 5, y=["a", "b"] * 200, z=[None if x % 9 else x / 7 for x in at])

    def problem(target="y", sealed=0.2, **changes):
        return prepare(table, Settings(target, sealed=sealed, holdout_group=group, **changes))

    sealed = set(problem().rows(Role.SEALED))
    assert len(sealed) == 80 and sealed < set(problem(sealed=0.3).rows(Role.SEALED))
    for other in (problem(seed=1), problem("z"), problem(where=("x > 50",))):
        seen = {*other.rows(), *other.rows(Role.HOLDOUT)}
        assert sealed >= set(other.rows(Role.SEALED)) != set() and sealed.isdisjoint(seen)


def test_sealing_leaves_every_class_a_row_to_train_on():
    table = table_of(x=np.arange(60.0), y=["common"] * 40 + [f"rare {at}" for at in range(20)])
    problem = prepare(table, Settings("y", sealed=0.3, holdout=0))
    assert len(problem.rows(Role.SEALED)) and problem.rows(Role.SEALED).max() < 40


def test_a_seed_gives_the_rows_that_it_gave_in_the_first_release():
    table = table_of(x=np.arange(16) % 5, y=["a", "b"] * 8)
    splitter = prepare(table, Settings("y", seed=3, folds=2)).splitter
    holdout = splitter.hold_out(np.arange(1, 15, dtype=np.int32), 0.25 / 0.875, Purpose.HOLDOUT)
    rows = holdout.train
    assert holdout.test.tolist() == [1, 9, 10, 12]
    assert splitter.folds(rows)[0].test.tolist() == [2, 6, 8, 11, 13]
    assert splitter.hold_out(rows, 1 / 3, Purpose.PRUNING).test.tolist() == [5, 6, 8]
    assert splitter.bootstrap(rows, Purpose.FOREST, 1).weights(None)[rows].tolist() == [
        5,
        1,
        1,
        0,
        1,
        0,
        0,
        1,
        1,
        0,
    ]

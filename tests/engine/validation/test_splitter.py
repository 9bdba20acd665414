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


def test_a_seed_gives_the_rows_that_it_gave_in_the_first_release():
    table = table_of(x=np.arange(16) % 5, y=["a", "b"] * 8)
    problem = prepare(table, Settings("y", holdout=0.25, sealed=0.125, seed=3, folds=2))
    rows, splitter = problem.rows(), problem.splitter
    assert problem.rows(Role.HOLDOUT).tolist() == [1, 9, 10, 12]
    assert problem.rows(Role.SEALED).tolist() == [0, 15]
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

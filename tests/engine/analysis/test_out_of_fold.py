import gc
import weakref

from engine.analysis.out_of_fold import flattery
from tests.support import grown, random_table


def test_what_is_remembered_of_the_folds_lets_go_of_the_table():
    model = grown(random_table(1), max_depth=3, holdout=0, folds=3)
    assert flattery(model, model.tree.leaves, model.tree.leaves * 0).any()
    values = weakref.ref(model.data.table["amount"].values)
    del model
    gc.collect()
    assert values() is None

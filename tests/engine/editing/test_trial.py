import numpy as np
import pytest

from engine.editing import trial as trial_module
from engine.editing.annotating import overridden
from engine.editing.effect import effect
from engine.editing.splitting import Below, with_split
from engine.editing.study import study
from engine.editing.sweep import Sweep
from engine.editing.trial import SplitTrial
from engine.errors import InputError
from tests.editing_support import LEARNERS, model_of, random_split
from tests.support import grown, random_table, table_of


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_trial_foresees_what_the_edit_does(learner, monkeypatch):
    monkeypatch.setattr(trial_module, "_LEAST_BLOCK", 16)
    random, model = np.random.default_rng(1), model_of(learner, rows=400)
    model = overridden(
        model, int(model.tree.leaves[-1]), model.tree.classes[0] if model.tree.classes else "9"
    )
    compared = set()
    for _ in range(60):
        node, below = int(random.choice(model.tree.nodes[:4])), [Below.KEEP, Below.LEAVES][random.integers(2)]
        trial = SplitTrial.of(model, node, int(random.integers(5)))
        try:
            split = random_split(trial, random)
            edited = with_split(model, node, split, below)
        except InputError:
            continue
        outcome, children = trial.outcome(split), edited.tree.children(node)
        assert outcome.rows.tolist() == edited.tree.train.rows[children].tolist()
        assert outcome.stump.gain(0) == pytest.approx(edited.tree.gain(node))
        assert outcome.stump.prediction[1:] == pytest.approx(edited.tree.estimates.value[children])
        if model.tree.classes:
            real = edited.train.class_weights(np.array(children))
            assert outcome.shares == pytest.approx(real / edited.train.weight[children][:, None])
        if foreseen := trial.effect(split, below):
            real = effect(model, edited)
            assert (foreseen.leaves, foreseen.changed_rows) == (real.leaves, real.changed_rows)
            assert [new.value for _, new in foreseen.scores] == pytest.approx(
                [new.value for _, new in real.scores]
            )
            for (_, tried), (_, counted) in zip(foreseen.scores, real.scores, strict=True):
                assert dict(tried.others) == pytest.approx(dict(counted.others), nan_ok=True)
            compared.add(below)
    assert Below.LEAVES in compared


@pytest.mark.parametrize("learner", ["cart", "cart-costs", "cart-weighted-numbers", "id3"])
@pytest.mark.parametrize("column", ["amount", "size", "day"])
def test_the_curve_is_the_gain_of_each_cut_with_blanks_on_the_better_side(learner, column, monkeypatch):
    monkeypatch.setattr("engine.editing.sweep._PIECE", 20)
    model = model_of(learner, rows=60)
    trial = SplitTrial.of(model, 0, model.data.table.position(column))
    gains = trial.sweep.gains()
    assert len(gains) == len(trial.sweep.distinct) - 1 > 1
    for gap, gain in enumerate(gains):
        cut = [trial.sweep.cut_in(gap)]
        made = [with_split(model, 0, trial.split(cut, blank=side)).tree.gain(0) for side in (0, 1, None)]
        assert gain == pytest.approx(max(made[:2])) == made[2]


def test_the_curve_keeps_small_differences_of_large_targets():
    model = grown(table_of(x=[1, 2, 3, 4, 5], y=[1e9, 1e9, 1e9 + 1, 1e9 + 1, 1e9 + 2]))
    assert Sweep.of(model, 0, 0).gains() == pytest.approx([0.16, 0.42666667, 0.32666667, 0.36])


def test_a_thinned_curve_keeps_its_peak():
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    made = study(grown(table_of(x=x, y=np.where(x > 0.3, "a", "b"))), 0, None)
    values, gains = made.gain_curve(50)
    assert len(values) == len(gains) + 1 <= 51
    assert gains.max() == made.best_gain == pytest.approx(made.trial.sweep.model.tree.gain(0))
    assert values[gains.argmax()] <= made.best_cut() <= values[gains.argmax() + 1]


def test_the_next_cut_is_where_it_gains_most():
    made = study(grown(table_of(x=list(range(9)), y=list("aaaabbbcc"))), 0, 0)
    assert made.next_cut([]) == 3
    assert made.next_cut([3.0]) == 6
    assert made.next_cut([float(cut) for cut in range(8)]) is None


def test_without_blanks_in_the_node_they_go_with_the_heaviest_branch():
    trial = SplitTrial.of(grown(table_of(x=[1, 2, 3, 4], y=list("abab"))), 0, 0)
    assert [trial.split([cut]).blank for cut in (1.0, 3.0)] == [1, 0]
    assert not trial.split([1.0]).saw_blanks
    with pytest.raises(InputError, match="twice"):
        trial.split([2.0, 2.0])
    with pytest.raises(InputError, match="two branches"):
        trial.split([])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("classes", [0, 3])
def test_the_next_cut_is_the_best_of_all_that_take_more_than_a_row(seed, classes):
    model = grown(random_table(seed, 90, classes), max_depth=1, weight="count" if seed % 2 else None)
    made, rows = study(model, 0, 0), model.rows_in(0)
    values, cuts = model.data.table["amount"].values[rows], [made.best_cut()]
    for _ in range(3):
        gains = {}
        for cut in map(made.trial.sweep.cut_in, range(len(made.gains))):
            every = sorted([*cuts, cut])
            sizes = np.bincount(np.searchsorted(every, values[values == values]), minlength=len(every) + 1)
            if sizes[every.index(cut) :][:2].min() > 1:
                gains[cut] = with_split(model, 0, made.trial.split(every)).tree.gain(0)
        cuts.append(made.next_cut(cuts))
        assert gains[cuts[-1]] == pytest.approx(max(gains.values()))


def test_the_next_cut_passes_over_a_lone_outlier():
    y = [*range(20), *range(100, 120)]
    made = study(grown(table_of(x=list(range(40)), y=[*y[:-1], 160]), max_depth=1), 0, 0)
    assert made.next_cut([19.0]) == 37

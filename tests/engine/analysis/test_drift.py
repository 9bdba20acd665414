from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analysis.drift import monitor, monitor_part, read_later_file
from engine.data.reading import read_table
from engine.editing.pruning import prune
from engine.errors import InputError
from engine.learning.problem import Role
from tests.support import grown


def frame(seed, rows, shift=0.0, classes=2):
    random = np.random.default_rng(seed)
    amount = random.normal(shift, size=rows).round(3)
    colour = random.choice(["red", "green", "blue", *(["teal"] if shift else [])], rows)
    signal = amount + (colour == "red") + random.normal(size=rows)
    made = pd.DataFrame(
        {
            "amount": amount,
            "colour": colour,
            "flag": (random.random(rows) > 0.05 + shift / 4) * 5,
            "w": random.integers(1, 40, rows) / 8,
            "y": np.array(["low", "high", "top"])[np.digitize(signal, [1, 2][: classes - 1])]
            if classes
            else signal.round(3),
        }
    )
    return made.mask(random.random(made.shape) < 0.07)


@pytest.fixture
def watch(tmp_path):
    def grow(then, **settings):
        then.to_csv(tmp_path / "then.csv", index=False)
        return grown(read_table(tmp_path / "then.csv"), **{"max_depth": 3, "min_leaf": 20} | settings)

    def run(model, now, **options):
        now.to_csv(tmp_path / "now.csv", index=False)
        return monitor(model, read_later_file(model, tmp_path / "now.csv"), **options)

    run.grow = grow
    return run


def psi(then, now, bins):
    shares = pd.concat([each.groupby(bins(each)).w.sum() / each.w.sum() for each in (then, now)], axis=1)
    old, new = shares.fillna(0).clip(lower=1e-4).to_numpy().T
    return ((new - old) * np.log(new / old)).sum()


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_every_figure_equals_pandas(watch, tmp_path, classes):
    then, now = frame(classes, 1500, classes=classes), frame(9, 900, 0.5, classes)
    model = prune(watch.grow(then, weight="w", holdout=0.3), 3)
    drift, tree = watch(model, now), model.tree
    then["leaf"], now["leaf"] = (
        tree.leaf_of(table) for table in (model.data.table, read_later_file(model, tmp_path / "now.csv"))
    )
    train, holdout = (then.iloc[model.data.rows(role)] for role in (Role.TRAIN, Role.HOLDOUT))
    now = now.dropna(subset="w")
    known = now.dropna(subset="y")

    def deciles(name):
        edges = [-np.inf, *train[name].quantile(np.arange(1, 10) / 10), np.inf]
        return lambda rows: pd.cut(rows[name], edges, labels=False).fillna(-1)

    assert drift.rows == len(now)
    assert drift.psi == pytest.approx(psi(train, now, lambda rows: rows.leaf))
    assert drift.columns == pytest.approx(
        {
            "amount": psi(train, now, deciles("amount")),
            "colour": psi(train, now, lambda rows: rows.colour.fillna("")),
            "flag": psi(train, now, lambda rows: rows.flag.fillna(-1)),
            "w": psi(train, now, deciles("w")),
            "y": psi(train, known, (lambda rows: rows.y) if classes else deciles("y")),
        }
    )
    moved = drift.movement
    assert sorted(moved.nodes) == sorted(tree.nodes) and moved.source == "holdout"
    for at, node in enumerate(moved.nodes):
        old, kept, new, scored = (
            rows[rows.leaf.isin(tree.shape.subtree(node))] for rows in (train, holdout, now, known)
        )
        assert (moved.rows[0][at], moved.rows[1][at]) == (len(old), len(new))
        assert moved.reach[0][at] == pytest.approx(old.w.sum() / train.w.sum())
        assert moved.reach[1][at] == pytest.approx(new.w.sum() / now.w.sum())
        label = "high" if classes == 2 else old.groupby("y").w.sum().idxmax()
        for level, rows in zip(moved.level, (kept, scored), strict=True):
            expected = np.average(rows.y == label if classes else rows.y, weights=rows.w)
            assert level[at] == pytest.approx(expected)


@pytest.mark.parametrize(
    "settings", [{"holdout_where": ("month >= 3",)}, {"holdout": 0.0}, {"where": ("month < 4",)}]
)
def test_a_part_of_the_own_table_is_set_against_the_rest_as_pandas_does(watch, settings):
    rows = pd.concat(
        [frame(0, 1500).assign(month=np.arange(1500) % 3 + 1), frame(1, 700, 1.0).assign(month=4)]
    )
    model = watch.grow(rows, weight="w", sealed=0.1, **settings)
    drift, tree = monitor_part(model, ["month = 4"], filtered=False), model.tree
    rows["leaf"] = tree.leaf_of(model.data.table)
    rows = rows[model.data.roles != Role.SEALED].dropna(subset="w")
    rest, part = rows[rows.month < 4].dropna(subset="y"), rows[rows.month == 4]
    assert drift.rows == len(part) and drift.psi == pytest.approx(psi(rest, part, lambda each: each.leaf))
    assert drift.columns["colour"] == pytest.approx(psi(rest, part, lambda each: each.colour.fillna("")))
    moved = drift.movement
    assert "month" not in drift.columns and 0 in moved.flagged
    for at, node in enumerate(moved.nodes):
        for side, each in enumerate((rest, part)):
            own = each[each.leaf.isin(tree.shape.subtree(node))]
            assert moved.rows[side][at] == len(own)
            if len(own := own.dropna(subset="y")):
                assert moved.level[side][at] == pytest.approx(np.average(own.y == "high", weights=own.w))
    for where, cause in (("month > 4", "No row has"), ("month > 0", "none is left")):
        with pytest.raises(InputError, match=cause):
            monitor_part(model, [where])


@pytest.mark.parametrize("month", [0, 1])
def test_what_a_tree_learned_by_chance_is_no_movement_of_a_part(watch, month):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.random((3000, 30)).round(3)).add_prefix("x")
    rows = rows.assign(month=np.arange(3000) % 2, y=random.choice(["a", "b"], 3000))
    model = watch.grow(rows, max_depth=6, holdout_where=("month = 1",))
    moved = monitor_part(model, [f"month = {month}"]).movement
    assert np.nanmax(np.abs(np.subtract(*moved.level))) > 0.4 and not moved.moved


def codes(drift):
    return {note.code for note in drift.notes}


def test_a_file_without_outcomes_or_an_unused_column_still_shows_the_shift(watch):
    model = watch.grow(frame(0, 2000), ignore=("flag", "w"))
    drift = watch(model, frame(1, 2000, 1.0).drop(columns=["y", "flag"]))
    assert drift.psi > 0.25 and set(drift.columns) == {"amount", "colour", "w"}
    assert drift.movement.moved and np.isnan(drift.movement.level[1]).all()
    assert {"no-outcomes", "monitor-absent"} <= codes(drift)
    with pytest.raises(InputError, match="'amount'"):
        watch(model, frame(1, 50).drop(columns="amount"))


def test_the_training_filter_applies_unless_it_is_switched_off(watch):
    model = watch.grow(frame(0, 1000).assign(year=2020 + np.arange(1000) % 2), where=("year <= 2020",))
    now = frame(1, 300).assign(year=2020 + np.arange(300) % 3)
    assert (watch(model, now).rows, watch(model, now, filtered=False).rows) == (100, 300)
    for barred in (now.assign(year=2024), now.drop(columns="year")):
        with pytest.raises(InputError, match="--no-filter"):
            watch(model, barred)
        assert watch(model, barred, filtered=False).rows == 300


@pytest.mark.parametrize("classes", [0, 2])
def test_a_copy_without_rows_compares_the_leaves(watch, classes):
    model, now = (
        watch.grow(frame(0, 3000, classes=classes), weight="w", holdout=0.3),
        frame(1, 3000, 1.0, classes),
    )
    whole, bare = watch(model, now), watch(replace(model, problem=None), now)
    assert bare.psi == whole.psi and bare.columns == {} and "needs-rows" in codes(bare)
    assert bare.movement.reason(0) == whole.movement.reason(0) == f"Higher {'rate' if classes else 'mean'}"


def test_outcomes_that_are_spelled_otherwise_are_refused_and_new_classes_counted(watch):
    model, now = watch.grow(frame(0, 500)), frame(1, 500)
    with pytest.raises(InputError, match="one of the tree's classes"):
        watch(model, now.replace({"y": {"low": "L", "high": "H"}}))
    assert "monitor-new-classes" in codes(watch(model, frame(1, 500, classes=3)))


def test_a_column_of_names_has_not_shifted_just_because_they_are_new(watch):
    then, now = (frame(seed, 5000).assign(who=[f"p{seed}-{at}" for at in range(5000)]) for seed in (0, 1))
    assert watch(watch.grow(then, ignore=("who",), holdout=0.2), now).columns["who"] < 0.1

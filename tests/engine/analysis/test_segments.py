from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from engine.analysis.certainty import Certainty, holdout_differs
from engine.analysis.segment_report import segments_json
from engine.analysis.segments import OwnRows, Segments, action_phrases
from engine.analysis.swap_set import IfThen, OldPolicy, OldTree, column_decisions, swap_set
from engine.analysis.top import Top, top_rows
from engine.data.formulas.measures import Measure
from engine.data.table import Column, ColumnSpec, Kind
from engine.errors import InputError
from engine.learning.problem import Role
from engine.project.operations import edits
from engine.project.project import Project
from engine.tree.tree import Stop
from tests.editing_support import path_of, random_edit
from tests.support import grown, random_table, table_of

MEASURES = (
    Measure("Sum", "SUM(amount)"),
    Measure("Mean", "AVG(amount)"),
    Measure("Ratio", "SUM(IF(colour = 'red', \"count\", 0)) / COUNT(*)"),
)
ROLES = {"training": [Role.TRAIN], "holdout": [Role.HOLDOUT], "all": [Role.TRAIN, Role.HOLDOUT]}


def assigned(model, nodes, name):
    return edits.assign(nodes, name)(Project(model.data.table, model.settings, model)).project.model


def edited_model(seed, classes):
    random, table = np.random.default_rng(seed), random_table(seed, 240, classes)
    weights = Column(ColumnSpec("w", Kind.NUMBER), random.choice([0, 0.5, 1, 3, np.nan], 240))
    table = replace(table, columns=(*table.columns, weights), cells=None)
    settings = {"weight": "w" if seed % 2 else None, "balance": bool(classes) and seed % 3 == 0}
    model = grown(table, holdout=0.3, sealed=0.1, max_leaves=8, **settings).with_measures(MEASURES)
    for _ in range(4):
        with suppress(InputError):
            model = random_edit(model, random)[1]
    for name in ("Approve", "Decline"):
        with suppress(InputError):
            model = assigned(model, random.choice(model.tree.leaves, 3).tolist(), name)
    return model


def frame_of(model):
    """The leaves are found by walking each row down the tree, without the router."""
    table, tree = model.data.table, model.tree
    frame = pd.DataFrame({column.name: column.values for column in table.columns})
    frame["leaf"] = [path_of(tree, table, row)[-1] for row in range(table.rows)]
    frame["action"] = [tree.action_name(leaf) or "none" for leaf in frame.leaf]
    frame["colour"] = frame.colour.map(dict(enumerate(table["colour"].spec.labels))).fillna("blank")
    frame["role"] = model.data.roles
    if model.settings.weight is None:
        frame["w"] = 1.0
    if tree.classes:
        weights = frame[frame.role == Role.TRAIN].groupby("y").w.sum()
        event = weights[::-1].idxmin() if len(tree.classes) == 2 else weights.idxmax()
        frame["y"] = (frame.y == event).astype(float)
    return frame


def assert_figures(record, rows, has_event):
    def known(value):
        return approx(value, abs=1e-9) if np.isfinite(value) else None

    with np.errstate(invalid="ignore"):
        weight, amount = rows.w.sum(), (rows.w * rows.amount).sum()
        assert record["rows"] == len(rows)
        assert record["events"] == (rows.y.sum() if has_event else None)
        assert record["rate"] == known((rows.w * rows.y).sum() / weight)
        assert record["measures"] == {
            "Sum": known(amount),
            "Mean": known(amount / rows.w[rows.amount.notna()].sum()),
            "Ratio": known((rows.w * rows["count"])[rows.colour == "red"].sum() / weight),
        }


@pytest.mark.parametrize("classes", [2, 3, 0])
@pytest.mark.parametrize("seed", range(6))
def test_every_figure_equals_pandas(seed, classes):
    model = edited_model(seed, classes)
    whole = frame_of(model)
    training, holdout = (whole[whole.role == role] for role in ROLES["all"])
    for source, roles in ROLES.items():
        rows, segments = whole[whole.role.isin(roles)], Segments.of(model, OwnRows(source))
        has_decisions = classes or model.tree.actions
        swap = swap_set(segments, column_decisions(model.data.table["colour"])) if has_decisions else None
        report, before = segments_json(segments, swap), []
        assert sorted(record["leaf"] for record in report["segments"]) == sorted(model.tree.leaves)
        outcomes = (rows.w * rows.y).groupby(rows.leaf).sum()
        for record in report["segments"]:
            own, held = rows[rows.leaf == record["leaf"]], holdout[holdout.leaf == record["leaf"]]
            before.append(record["leaf"])
            assert_figures(record, own, bool(classes))
            assert record["holdout_rate"] == (
                approx(np.average(held.y, weights=held.w)) if len(held) else None
            )
            assert record["cumulative_rows"] == approx(rows.w[rows.leaf.isin(before)].sum() / rows.w.sum())
            if outcomes.min() < 0:
                assert record["lift"] is None and record["cumulative_events"] is None
                continue
            assert record["cumulative_events"] == approx(
                outcomes[outcomes.index.isin(before)].sum() / outcomes.sum()
            )
            if len(own):
                assert record["lift"] == approx(record["rate"] / np.average(rows.y, weights=rows.w))
        rates = (training.w * training.y).groupby(training.leaf).sum() / training.groupby("leaf").w.sum()
        assert (rates.reindex(before).dropna().diff().dropna() <= 1e-12).all()

        assert sum(record["rows"] for record in report["actions"]) == len(rows)
        for record in report["actions"]:
            assert_figures(record, rows[rows.action == (record["action"] or "none")], bool(classes))
        cells = dict(list(rows.groupby(["colour", "action"])))
        assert len(report["swap"]) == len(cells)
        for record in report["swap"]:
            assert_figures(record, cells[record["old"] or "blank", record["new"] or "none"], bool(classes))

        counted_again = segments_json(Segments.of(model, segments.sample), None)["segments"]
        for record in counted_again:
            assert_figures(record, rows[rows.leaf == record["leaf"]], bool(classes))


@pytest.mark.parametrize("classes", [2, 0])
def test_intervals_equal_scipy_s(classes):
    model = grown(random_table(1, 300, classes), holdout=0.3, max_leaves=4, min_leaf=20)
    frame, segments = frame_of(model), Segments.of(model, OwnRows.ALL)
    for place, leaf in enumerate(segments.leaves):
        y = frame.y[frame.leaf == leaf]
        if classes:
            wanted = stats.binomtest(int(y.sum()), len(y)).proportion_ci(method="wilson")
        else:
            wanted = stats.t.interval(0.95, len(y) - 1, y.mean(), y.sem())
        assert Certainty(segments).interval(place) == approx(tuple(wanted))


def test_weights_count_as_their_effective_rows():
    model = grown(table_of(x=[1] * 4, w=[10, 10, 10, 30], y=["a", "b", "b", "b"]), weight="w")
    # 60² / 1,200 = 3 rows, with a rate of 1/6.
    assert Certainty(Segments.of(model)).interval(0) == approx((0.01765, 0.68996), abs=2e-4)


def test_copies_of_rows_narrow_no_interval():
    random = np.random.default_rng(0)
    x, y = random.normal(size=200), random.choice(["a", "b"], 200)
    once, thrice = (
        grown(table_of(x=np.tile(x, n), y=np.tile(y, n)), max_leaves=1, holdout=0.25) for n in (1, 3)
    )
    intervals = [Certainty(Segments.of(model, OwnRows.ALL)).interval(0) for model in (once, thrice)]
    assert intervals[1] == approx(intervals[0])


@pytest.mark.parametrize("source", OwnRows)
@pytest.mark.parametrize(("weight", "group"), [("w", ""), (None, "g"), ("w", "g")])
def test_a_leaf_is_as_sure_as_kish_counts_its_groups(source, weight, group):
    random = np.random.default_rng(0)
    x, g, w = random.normal(size=600), random.integers(0, 90, 600), random.exponential(size=600)
    table = table_of(x=x, g=g, w=w, y=np.where(x + random.normal(size=600) > 0, "a", "b"))
    model = grown(table, weight=weight, holdout_group=group, holdout=0.3, max_depth=5, ignore=("g",))
    model = model.with_tree(model.tree.with_stop([1], Stop.PRUNED))
    frame = pd.DataFrame({"leaf": model.tree.leaf_of(table), "g": g if group else range(600), "w": w})
    frame = frame[np.isin(model.data.roles, ROLES[source])].assign(**{} if weight else {"w": 1.0})
    heavy = frame.groupby(["leaf", "g"]).w.sum()
    wanted = heavy.groupby("leaf").sum() ** 2 / (heavy**2).groupby("leaf").sum()
    segments = Segments.of(model, source)
    assert Certainty(segments).rows == approx(wanted.reindex(segments.leaves, fill_value=0).to_numpy())


def steps(seed, is_number, shifted=False):
    """Ten leaves that do not depend on the target's values. In one, the holdout can be changed."""
    random, x = np.random.default_rng(seed), np.arange(2000) % 10
    held = np.arange(2000) >= 1500
    level = (0.02 + 0.06 * x) + 0.4 * (shifted & held & (x == 2))
    y = random.exponential(level) if is_number else np.where(random.random(2000) < level, "bad", "good")
    return table_of(x=x, part=np.where(held, "test", "train"), y=y)


@pytest.mark.parametrize("is_number", [False, True])
def test_only_a_holdout_that_really_differs_is_marked(is_number):
    def marked(table):
        model = grown(table, holdout=None, holdout_where=("part = test",), ignore=("part",), holdout_group="")
        segments = Segments.of(model)
        return segments.leaves[holdout_differs(segments)].tolist(), model.tree.leaf_of(table)[2]

    assert sum(bool(marked(steps(seed, is_number))[0]) for seed in range(60)) <= 3
    found, shifted = marked(steps(0, is_number, shifted=True))
    assert found == [shifted]


@pytest.fixture
def regions():
    takers = {"a": 1, "b": 8, "c": 0, "d": 4}
    y = ["yes" if row < count else "no" for count in takers.values() for row in range(10)]
    return grown(table_of(region=[name for name in takers for _ in range(10)], y=y))


def test_a_cut_off_counts_a_divided_leaf_in_proportion(regions):
    segments = Segments.of(regions)
    usual, inside = segments.cut_off(), segments.cut_off(0.375)
    assert (usual.share, usual.whole, usual.part) == (0.5, 2, 0)
    assert (inside.whole, inside.reached, inside.part) == (1, 2, 0.5)
    totals = segments.totals.combined(inside.parts)
    assert (totals.rows[0], totals.events[0]) == (15, 10)
    assert segments.cut_off_words(usual) == "50% of rows: 92% of yes"


def test_the_top_rows_of_a_divided_leaf_are_drawn_by_the_seed(regions):
    def drawn(share, seed=0):
        model = replace(regions, settings=replace(regions.settings, seed=seed))
        rows, notes = top_rows(model, model.predict(model.data.table), Top(share))
        return rows.tolist(), [note.code for note in notes]

    rows, codes = drawn(0.375)
    assert rows[:10] == list(range(10, 20)) and len(rows) == 15 and set(rows[10:]) < set(range(30, 40))
    assert "top-divided" in codes and drawn(0.375)[0] == rows != drawn(0.375, seed=1)[0]
    assert set(rows) < set(drawn(0.4)[0])
    assert drawn(0.5) == ([*range(10, 20), *range(30, 40)], ["top-rows"])


def test_swap_sets_against_a_condition_and_a_variant(regions):
    table, best = regions.data.table, Segments.of(regions).leaves.tolist()
    model = assigned(assigned(regions, best[:2], "Call"), best[2:], "Leave")

    def cells(old):
        found = swap_set(Segments.of(model), old)
        return dict(zip(zip(found.old, found.new, strict=True), found.totals.events, strict=True))

    old = OldPolicy(IfThen("region in a, b", "Call", "Leave")).decide(table)
    assert cells(old) == {
        ("Call", "Call"): 8,
        ("Leave", "Call"): 4,
        ("Call", "Leave"): 1,
        ("Leave", "Leave"): 0,
    }
    # Its table has other columns and other codes for the regions.
    other = grown(table_of(y=["late", "late", "soon", "soon"], region=["d", "d", "c", "b"]))
    old = OldPolicy(OldTree(other, "Other")).decide(table)
    assert cells(old)["late", "Call"] == 4 and cells(old)["soon", "Call"] == 8
    assert action_phrases(model) == {"Call": "50% of rows, 60.0% yes", "Leave": "50% of rows, 5.0% yes"}

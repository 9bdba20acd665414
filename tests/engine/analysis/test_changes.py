"""Suggested changes are applied to their rows, and judged against every row that could be made."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from engine.analysis.changes import bundles, smallest
from engine.analysis.one_row import row_of, varied, with_values
from engine.analysis.row_report import explain, explanation_json, explanation_text
from engine.data.formulas.date_parts import with_date_parts
from engine.data.inference.building import with_kind
from engine.data.table import Column, Kind, Table
from engine.data.text import DAY
from engine.editing.assigning import assigned
from engine.errors import Cancelled
from engine.progress import Progress
from engine.project.project import Project
from engine.project.sharing import without_rows
from tests.editing_support import path_of
from tests.support import deriving, grown, random_table, table_of

SIZES = ("S", "M", "L", "XL")


def smallest_changes(*arguments, **options):
    changes, unsettled = smallest.smallest_changes(*arguments, **options)
    assert not unsettled
    return changes


def small_model(seed, classes):
    random = np.random.default_rng(seed)

    def with_blanks(values):
        return [None if random.random() < 0.08 else value for value in values.tolist()]

    table = table_of(
        count=with_blanks(random.integers(0, 9, 150)),
        tenths=random.integers(-4, 6, 150) / 10,
        flag=random.integers(0, 2, 150),
        colour=with_blanks(random.choice(list("rgby"), 150)),
        size=random.choice(SIZES, 150),
        y=random.choice(list("pqr")[:classes], 150) if classes else random.normal(size=150),
    )
    model = grown(with_kind(table, "size", Kind.ORDERED, SIZES), max_leaves=14)
    return assigned(model, model.tree.leaves[::3].tolist(), "Call") if seed % 2 else model


def outcome(tree, leaf):
    return tree.predicted(leaf), tree.action_name(leaf)


def brute_force(model, row, held):
    """For each leaf, the fewest columns to change and then the least distance, over all possible rows."""
    table, own = model.data.table, [column.values[row] for column in model.data.table.columns]
    choices, costs = [], []
    for at, column in enumerate(table.columns[:-1]):
        others = (
            [] if at in held else [value for value in np.unique(column.values) if value == value != own[at]]
        )
        spread = {Kind.NUMBER: np.nanstd(column.values), Kind.ORDERED: len(SIZES) - 1}.get(column.kind)
        choices.append([own[at], *others])
        costs.append(
            [0, *(abs(each - own[at]) / spread if spread and own[at] == own[at] else 1 for each in others)]
        )
    grid, distances = (np.array(list(itertools.product(*lists)), float) for lists in (choices, costs))
    columns = [Column(spec, values.copy()) for spec, values in zip(table.specs, grid.T, strict=False)]
    best = {}
    for leaf, own_costs in zip(
        model.tree.leaf_of(Table(tuple(columns))).tolist(), distances.tolist(), strict=True
    ):
        size = sum(map(bool, own_costs)), round(sum(own_costs), 9)
        if leaf not in best or size < best[leaf][0]:
            best[leaf] = size, set(np.flatnonzero(own_costs))
    return best


def changed_row(table, row, values):
    return Table(
        tuple(
            Column(each.spec, np.array([values.get(at, each.values[row])]))
            for at, each in enumerate(table.columns)
        )
    )


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("seed", range(6))
def test_no_smaller_change_gives_another_outcome(seed, classes):
    model = small_model(seed, classes)
    tree, table = model.tree, model.data.table
    for row, held in zip(range(12), itertools.cycle([(), (0,), (1, 3)])):
        now, best = outcome(tree, path_of(tree, table, row)[-1]), brute_force(model, row, held)
        changes = smallest_changes(model, row_of(table, row), held, most=100)
        sizes = [(len(change.values), round(change.distance, 9)) for change in changes]
        assert sizes == sorted(sizes) == [best[change.leaf][0] for change in changes]
        for change in changes:
            assert path_of(tree, changed_row(table, row, change.values), 0)[-1] == change.leaf
            assert outcome(tree, change.leaf) != now and change.values.keys().isdisjoint(held)
        # Every other leaf is listed, or outdone by a change of no further columns to the same end.
        for leaf, (size, columns) in best.items():
            assert outcome(tree, leaf) == now or any(
                outcome(tree, change.leaf) == outcome(tree, leaf)
                and change.values.keys() <= columns
                and own <= size
                for change, own in zip(changes, sizes, strict=True)
            )


@pytest.mark.parametrize("has_rows", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_each_change_gives_its_leaf_on_columns_of_every_kind(seed, has_rows):
    table = random_table(seed, classes=(0, 2, 3, 4)[seed])
    model, found = grown(table), 0
    shared = model if has_rows else replace(model, problem=None)
    for row in range(15):
        for change in smallest_changes(shared, row_of(table, row)):
            found += 1
            assert not np.isnan(list(change.values.values())).any()
            assert path_of(model.tree, changed_row(table, row, change.values), 0)[-1] == change.leaf
    assert found > 15


def test_a_number_moves_to_the_nearest_value_that_its_column_could_have():
    for values, expected in (([10, 20, 30, 31], 21), ([0.1, 0.2, 0.3, 0.7], 0.3)):
        model = grown(table_of(x=values, y=list("aabb")))
        model = model.with_shape(
            model.tree.shape.with_split(0, replace(model.tree.split(0), cuts=(values[1] + 0.04,))),
            model.tree.stop,
            {},
        )
        (change,) = smallest_changes(model, row_of(model.data.table, 0))
        assert change.values == {0: expected}


def test_a_derived_column_is_changed_through_its_sources():
    amounts = [10, 20, 30, 40, 50, 60, 70, 80] * 2
    prices = [100] * 8 + [50] * 8
    table = table_of(
        amount=amounts,
        price=prices,
        y=["high" if a / p > 0.5 else "low" for a, p in zip(amounts, prices, strict=True)],
    )
    model = grown(deriving(table, share="amount / price"), ignore=("amount", "price"))
    row = row_of(model.data.table, 3)
    assert model.tree.split(0).cuts == (0.55,)
    assert [change.values for change in smallest_changes(model, row)] == [{0: 56}]
    assert [change.values for change in smallest_changes(model, row, held=[0])] == [{1: 72}]
    assert smallest_changes(model, row, held=[0, 1]) == smallest_changes(model, row, held=[3]) == []
    assert "amount 40 → 56 (so share 0.4 → 0.56)" in explanation_text(explain(model, row, "Row 4"))


def test_a_weekday_is_changed_by_moving_the_date():
    days = np.arange("2024-01-01", "2024-03-01", dtype="datetime64[D]")
    table = table_of(day=days, y=np.where(np.is_busday(days), "work", "rest"))
    model = grown(deriving(table, weekday="WEEKDAY(day)"), ignore=("day",))
    for shown in (model, without_rows(Project(model.data.table, model=model)).shown):
        found = explanation_json(explain(shown, row_of(model.data.table, 3), "Row 4"))
        assert found["path"][0]["value"] == "Thursday"
        assert [(each["values"], each["prediction"]) for each in found["changes"]] == [
            ({"day": "2024-01-06"}, "rest")
        ]


# The greatest value of each of the file's numbers, and formulas that tie them together.
TIED = {
    "ratio": ({"a": 3000, "b": 250}, {"r": "a / b"}),
    "ratio and difference": ({"a": 900, "b": 900}, {"r": "a / b", "d": "a - b"}),
    "pole": ({"a": 700, "b": 700}, {"r": "(a + 50) / (a - b)", "p": "a * b"}),
    "three": ({"a": 120, "b": 90, "c": 60}, {"r": "(a - c) / b", "s": "a + b + c"}),
    "chain": ({"a": 120, "b": 90, "c": 60}, {"d": "ABS(a - b)", "r": "ROUND(d / c, 1)", "l": "LN(r) * c"}),
    "case": (
        {"a": 500, "b": 400},
        {
            "r": "CASE WHEN kind = 'p' THEN a / b WHEN a > b THEN b - a ELSE COALESCE(b, 7) END",
            "band": "IF(r > 1, 'high', IF(a BETWEEN 100 AND 300, 'middle', 'low'))",
            "both": "band <> 'low' AND GREATEST(a, b) > 250",
        },
    ),
    "dates": (
        {"a": 600},
        {"r": "a / DAYS_BETWEEN('2024-02-01', day)"},
    ),
}


def tied_model(name, seed):
    """With the values that each of the file's columns may be given in a row, by position."""
    random, (greatest, formulas) = np.random.default_rng(seed), TIED[name]
    columns = {
        column: np.where(random.random(500) < 0.04, np.nan, random.integers(0, most + 1, 500))
        for column, most in greatest.items()
    }
    for values in columns.values():
        values[random.integers(0, 500, 12)] = 0
    if name == "case":
        columns["kind"] = random.choice(list("pq"), 500)
    if name == "dates":
        columns["day"] = np.datetime64("2024-01-01") + random.integers(0, 200, 500)
    table = deriving(table_of(**columns, y=random.normal(size=500)), **formulas)
    if name == "dates":
        table = with_date_parts(table, [1])
    return grown(table, max_leaves=24, min_leaf=4), len(columns)


def every_row(model, sources, row, held):
    """Each row that the docs allow: its leaf, which columns change, and how far."""
    choices, costs = [], []
    for at, (column, own) in enumerate(zip(model.data.table.columns[:sources], row.columns, strict=False)):
        value, step = own.values[0], DAY if column.kind is Kind.DATE else 1
        low, high = np.nanmin(column.values), np.nanmax(column.values)
        margin = 366 * DAY if column.kind is Kind.DATE else 0
        others = np.setdiff1d([] if at in held else np.arange(low - margin, high + margin + 1, step), value)
        is_even = value != value or column.kind.has_labels
        choices.append(np.append(value, others))
        costs.append(
            np.append(0, others * 0 + 1 if is_even else abs(others - value) / np.nanstd(column.values))
        )
    grid, costs = (
        [each.ravel() for each in np.meshgrid(*lists, indexing="ij")] for lists in (choices, costs)
    )
    rows, is_allowed = varied(model.tree, row, dict(enumerate(grid)), held), np.ones(len(grid[0]), bool)
    for at in {*model.tree.used_columns, *held}:
        old, new = row.columns[at].values[0], rows.columns[at].values
        if at in held:
            is_allowed &= np.isnan(new) if old != old else new == old
        elif old == old:
            is_allowed &= ~np.isnan(new)
    changed = sum((cost > 0) << at for at, cost in enumerate(costs))
    return model.tree.leaf_of(rows)[is_allowed], changed[is_allowed], sum(costs)[is_allowed]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", TIED)
def test_no_smaller_change_to_tied_columns_gives_another_outcome(name, seed):
    model, sources = tied_model(name, seed)
    tree, table, counts = model.tree, model.data.table, set()
    assert name != "dates" or any(tree.columns[at].is_automatic for at in tree.used_columns)
    first, derived = table.columns[0].values, table.position("r")
    odd = [np.flatnonzero(np.isnan(first))[0], np.flatnonzero(np.isnan(table["r"].values) & (first > 0))[0]]
    for position, held in [(0, ()), (1, ()), (2, (1,)), (3, (derived,)), (odd[0], ()), (odd[1], ())]:
        row = row_of(table, position)
        leaves, changed, distances = every_row(model, sources, row, held)
        # No distance comes near 1,000, so one number orders the changes.
        best = np.full(len(tree.shape), np.inf)
        np.minimum.at(best, leaves, 1000.0 * np.bitwise_count(changed) + distances)
        # Every leaf predicts another mean, so none is left out.
        expected = sorted(best[(best > 0) & (best < np.inf)])
        changes = smallest_changes(model, row, held, most=100)
        sizes = [1000 * len(change.values) + change.distance for change in changes]
        assert sizes == pytest.approx(expected, abs=1e-9, rel=0)
        for change, size in zip(changes, sizes, strict=True):
            assert tree.leaf_of(with_values(tree, row, change.values))[0] == change.leaf
            assert size == pytest.approx(best[change.leaf], abs=1e-9, rel=0)
            counts.add(len(change.values))
    assert counts >= {1, 2}


def test_a_search_that_is_given_up_names_its_leaves_and_offers_only_true_changes(monkeypatch):
    model, _ = tied_model("pole", 0)
    tree, row = model.tree, row_of(model.data.table, 0)
    exact = {change.leaf: change for change in smallest_changes(model, row, most=100)}
    monkeypatch.setattr(bundles, "MOST_BOXES", 600)
    changes, unsettled = smallest.smallest_changes(model, row, most=100)
    assert unsettled and exact.keys() <= {*unsettled, *(change.leaf for change in changes)}
    assert any(change.leaf in unsettled for change in changes)
    for change in changes:
        assert tree.leaf_of(with_values(tree, row, change.values))[0] == change.leaf
        assert change.leaf in unsettled or change == exact[change.leaf]
    monkeypatch.setattr(bundles, "MOST_BOXES", 0)
    explained = explain(model, row, "Row 1")
    assert f"was given up for leaves {explained.unsettled[0]}, " in explanation_text(explained)
    assert explanation_json(explained)["unsettled"] == explained.unsettled
    assert "Smallest changes" not in explanation_text(explained)


def test_a_long_search_can_be_cancelled(monkeypatch):
    model, progress, rounds = tied_model("pole", 0)[0], Progress(), []
    monkeypatch.setattr(
        bundles, "varied", lambda *given: rounds.append(progress.stop.set()) or varied(*given)
    )
    with pytest.raises(Cancelled):
        smallest_changes(model, row_of(model.data.table, 0), progress=progress)
    assert len(rounds) == 1


def test_a_held_formula_moves_a_column_that_the_tree_never_asks_about():
    amounts = [10, 20, 30, 40, 50, 60, 70, 80]
    table = table_of(amount=amounts, price=[20, 200] * 4, y=list("aaaabbbb"))
    model = grown(deriving(table, share="amount / price"), ignore=("price", "share"))
    assert model.tree.split(0).cuts == (45,)
    changes = smallest_changes(model, row_of(model.data.table, 0), held=[3])
    assert [change.values for change in changes] == [{0: 46, 1: 92}]


def test_cents_are_searched_among_millions_and_a_number_that_means_blank_is_passed_over():
    table = table_of(a=[0.01, 50_000.0, 90_000.0, 999_999.99], b=[100_000] * 4, y=list("aabb"))
    model = grown(deriving(table, r="a / b"), ignore=("a", "b"))
    assert model.tree.split(0).cuts == (0.7,)
    assert smallest_changes(model, row_of(model.data.table, 0))[0].values == {0: 70_000.01}
    barred = Column(replace(table["a"].spec, blank_numbers=(70_000.01,)), table["a"].values)
    model = grown(deriving(Table((barred, *table.columns[1:])), r="a / b"), ignore=("a", "b"))
    assert smallest_changes(model, row_of(model.data.table, 0))[0].values == {0: 70_000.02}


@pytest.mark.parametrize(("infants_differ", "offered"), [(False, 51.0), (True, 50.1)])
def test_a_few_finer_values_set_the_step_only_as_far_as_a_cut_needs(infants_differ, offered):
    age = np.append(np.tile(np.arange(1.0, 81), 5), [0.4167, 0.4167])
    is_other = (age > 50) | (infants_differ & (age < 1))
    model = grown(table_of(age=age, y=np.where(is_other, "b", "a")))
    changes = smallest_changes(model, row_of(model.data.table, 44))
    assert changes[0].values == {0: offered}

"""Suggested changes are applied to their rows, and judged against every row that could be made."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from engine.analysis.changes import smallest_changes
from engine.analysis.one_row import row_of, varied, with_values
from engine.analysis.row_report import explain, explanation_json, explanation_text
from engine.data.inference.building import with_kind
from engine.data.table import Column, Kind, Table
from engine.editing.assigning import assigned
from engine.project.project import Project
from engine.project.sharing import without_rows
from tests.editing_support import path_of
from tests.support import deriving, grown, random_table, table_of

SIZES = ("S", "M", "L", "XL")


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


@pytest.mark.parametrize("seed", range(4))
def test_columns_that_formulas_tie_change_together_where_a_leaf_needs_it(seed):
    random = np.random.default_rng(seed)
    a, b = random.integers(1, 30, (2, 600))
    y = np.where((a + b > 38) & (abs(a - b) < 5), "in", "out")
    model = grown(deriving(table_of(a=a, b=b, y=y), total="a + b", gap="a - b"), holdout=0, max_leaves=8)
    tree, table = model.tree, model.data.table
    pairs = np.array(list(itertools.product(range(1, 30), repeat=2)), float)
    counts = set()
    for position in range(12):
        row = row_of(table, position)
        ends = tree.prediction[tree.leaf_of(varied(tree, row, dict(enumerate(pairs.T))))]
        moves = abs(pairs - (a[position], b[position]))[ends != tree.prediction[tree.leaf_of(row)[0]]]
        count, distance = min((np.count_nonzero(move), move @ (1 / a.std(), 1 / b.std())) for move in moves)
        change = smallest_changes(model, row)[0]
        assert (len(change.values), change.distance) == (count, pytest.approx(distance))
        assert tree.leaf_of(with_values(tree, row, change.values))[0] == change.leaf
        counts.add(count)
    assert counts == {1, 2}

import numpy as np
import pytest

from engine.tree.distribution import distribution, mean_ticks
from engine.tree.split import Split
from tests.support import grown, random_table, table_of


def bars_of(problem, *where):
    return distribution(problem.table, problem.target, problem.weights, *where)


@pytest.mark.parametrize("classes", [0, 3])
def test_every_bar_equals_a_recount(classes):
    model = grown(random_table(5, classes=classes), max_depth=1)
    rows, problem = model.rows_in(1), model.data
    target = problem.target.values[rows]
    for column in problem.features:
        shown, values = bars_of(problem, rows, column), problem.table.columns[column].values[rows]
        if shown.spec.kind.has_labels:
            members = [values == code for code in range(len(shown.spec.labels))]
        else:
            pairs = zip(shown.edges[:-1], shown.edges[1:], strict=True)
            members = [(low < values) & (values <= high) for low, high in pairs]
        assert shown.rows.sum() == len(rows)
        for bar, member in enumerate([*members, np.isnan(values)]):
            if classes:
                assert shown.rows[bar].tolist() == [np.sum(target[member] == c) for c in range(classes)]
            elif member.any():
                assert shown.means[bar] == pytest.approx(target[member].mean())


def test_each_bars_rate_follows_the_weights_and_its_axis_starts_at_zero():
    table = table_of(x=["p", "p", "q", "q", None], w=[1, 3, 1, 1, 2], y=list("abacb"))
    problem = grown(table, weight="w", max_depth=0).data
    shown = bars_of(problem, problem.rows(), 0, (), 0)
    assert shown.means.tolist() == [0.25, 0.5, 0] and shown.rows.sum(axis=1).tolist() == [2, 2, 1]
    assert mean_ticks(np.append(shown.means, 0.25), from_zero=True) == pytest.approx([0, 0.2, 0.4, 0.6])
    assert bars_of(problem, problem.rows(), 0).means is None


def test_an_outlier_does_not_flatten_the_rest_but_a_cut_is_reached():
    x = np.append(np.linspace(0, 10, 999), 1e6)
    problem = grown(table_of(x=x, y=x > 5), max_depth=0).data
    shown = bars_of(problem, problem.rows(), 0)
    assert shown.edges[-1] < 20 and shown.rows.sum() == 1000
    assert bars_of(problem, problem.rows(), 0, [5e5]).edges[-1] >= 5e5


@pytest.mark.parametrize(
    "x",
    [
        [1.5e308, 1.7e308],
        [-1.7e308, 1.7e308],
        [1.0000000000000002, 1.0000000000000004],
        [1e-8, 4e-8],
        [20270103, 20270105],
        [7.5, None],
        [0, None],
    ],
)
def test_awkward_ranges_get_finite_rising_edges(x):
    problem = grown(table_of(x=x, y=["a", "b"]), max_depth=0).data
    shown = bars_of(problem, problem.rows(), 0)
    assert np.isfinite(shown.edges).all() and (shown.edges[1:] > shown.edges[:-1]).all()
    assert 1 < len(shown.edges) < 45 and shown.rows.sum() == 2


def test_a_dragged_cut_is_short_and_leaves_rows_on_both_sides():
    problem = grown(table_of(x=[0.25, 3.5, 9.75], n=[1, 5, 9], y=list("abb")), max_depth=0).data
    decimals, whole = (bars_of(problem, problem.rows(), column) for column in (0, 1))
    assert decimals.snapped(3.14159, 0.1) == 3.1
    assert whole.snapped(3.6, 0.1) == 4
    assert whole.snapped(99, 0.1) == 8
    assert 0.25 <= decimals.snapped(-5, 0.1) < decimals.snapped(99, 0.1) < 9.75


@pytest.mark.parametrize("seed", range(20))
def test_a_list_pools_the_rest_and_can_keep_to_the_labels_that_the_split_names(seed):
    random = np.random.default_rng(seed)
    values = [f"v{value}" for value in random.zipf(1.4, 300) % random.integers(2, 30)]
    table, most = table_of(g=values, y=random.normal(size=300)), int(random.integers(2, 8))
    labels, branches = table["g"].spec.labels, int(random.integers(2, 10))
    # The last group is that of the labels that the split does not name.
    group_of = random.integers(0, branches + 1, len(labels))
    groups = tuple(tuple(np.flatnonzero(group_of == branch).tolist()) for branch in range(branches))
    shown = distribution(table, table["y"], None, np.arange(300), 0)
    lines = shown.lines(Split(0, branches, 0, 0, groups=groups), most, only_named=True)
    rows, y = [int(line.rows.sum()) for line in lines], table["y"].values
    assert len(lines) <= most and sum(rows) == 300
    assert np.dot(rows, [line.mean for line in lines]) == pytest.approx(y.sum())
    for line in lines:
        if line.words in labels:
            assert group_of[labels.index(line.words)] < branches
            assert line.mean == pytest.approx(y[np.array(values) == line.words].mean())
        elif "other" not in line.words:
            assert group_of[labels.index(line.words.partition(" + ")[0])] < branches
    assert sum("other" in line.words for line in lines) <= 1

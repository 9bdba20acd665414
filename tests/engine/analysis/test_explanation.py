import numpy as np
import pytest

from engine.analysis.explanation import long_groups, node_figures, odd_values, prediction_remark, stop_reason
from engine.data.inference.building import with_kind
from engine.data.table import Kind
from engine.learning.growth.candidates import barred_by_smallest_leaf
from engine.learning.problem import Role
from engine.settings import Algorithm, Cost
from tests.support import grown, random_table, table_of


def figures(model, node):
    return {figure.name: figure.values for figure in node_figures(model, node)}


def test_rows_and_weights_stand_apart():
    model = grown(table_of(x=[1, 1, 2], y=["a", "b", "b"], w=[5, 1, 1]), weight="w")
    shown = figures(model, 1)
    assert shown["Rows"] == ("2  66.7%",)
    assert shown["Weight"] == ("6",)
    assert shown["a"] == ("1  83.3%",)
    assert shown["Gini impurity"] == ("0.2778",)


def test_holdout_figures_equal_a_recount():
    model = grown(random_table(1, classes=0), holdout=0.3, max_depth=2)
    for node in model.tree.nodes.tolist():
        values = model.data.target.values[model.rows_in(node, Role.HOLDOUT)]
        shown = figures(model, node)
        assert int(shown["Rows"][1].split()[0]) == len(values)
        if len(values):
            assert float(shown["Mean"][1]) == pytest.approx(values.mean(), rel=1e-3)
            assert float(shown["Variance"][1]) == pytest.approx(values.var(), rel=1e-3)
        else:
            assert shown["Mean"][1] == "–"


def test_many_classes_are_summed_up_and_still_add_to_the_rows():
    model = grown(random_table(2, rows=400, classes=30), max_depth=1)
    lines = node_figures(model, 0)[1:-1]
    assert len(lines) == 8 and lines[-1].name == "23 other classes"
    assert sum(int(line.values[0].split()[0]) for line in lines) == 400


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_depth": 0}, "Too deep: the maximum depth is 0."),
        ({"min_split": 9}, "a node needs 9 rows"),
        ({"min_leaf": 3}, "at least 3 rows"),
        ({"min_gain": 0.6}, "minimum gain, 0.6"),
        ({"max_leaves": 1}, "Leaf limit"),
    ],
)
def test_a_leaf_names_the_setting_that_stopped_it(settings, words):
    assert words in stop_reason(grown(table_of(x=[1, 2, 3, 4], y=list("aabb")), **settings), 0)


def test_it_says_where_blanks_and_unseen_values_go():
    learned = grown(table_of(x=[1, 2, 8, 9, 10, None, None], y=list("aabbbaa")))
    assert odd_values(learned, 0) == "Blanks go with “≤ 5 or blank”."
    colours = grown(table_of(colour=["red"] * 3 + ["blue"] * 2, y=list("aaabb")))
    assert odd_values(colours, 0) == "Blanks and unseen values go with “red”."
    assert long_groups(colours.tree, 0) == []


def test_an_ordered_columns_unseen_values_go_by_their_place():
    table = with_kind(table_of(size=["S", "S", "M", "L"], y=list("aabb")), "size", Kind.ORDERED)
    assert odd_values(grown(table), 0).endswith(". Unseen values go by their place on the scale.")


def test_a_long_group_is_listed_in_full():
    codes = np.arange(400) % 40
    tree = grown(table_of(shop=[f"s{code}" for code in codes], y=np.where(codes % 2, "a", "b"))).tree
    listed = [
        name
        for line in long_groups(tree, 0)
        for name in line.partition(": ")[2].replace(" or ", ", ").split(", ")
    ]
    assert sorted(listed) == sorted(f"s{code}" for code in range(40))


def test_a_prediction_against_the_majority_is_explained():
    table = table_of(x=[1, 1, 1], y=list("aab"))
    assert prediction_remark(grown(table), 0) == ""
    assert "cost least" in prediction_remark(grown(table, costs=(Cost("b", "a", 5),)), 0)


def reason_after_search(**settings):
    table = table_of(
        idle=list("ab" * 50), family=["large"] * 10 + ["small"] * 90, y=["yes"] * 10 + ["no"] * 90
    )
    model = grown(table, min_leaf=20, **settings)
    return stop_reason(model, 0, barred_by_smallest_leaf(model.data, model.rows_in(0)))


@pytest.mark.parametrize("algorithm", list(Algorithm))
def test_a_split_that_only_the_smallest_leaf_bars_is_named(algorithm):
    # The recommended learner always chooses a size.
    pruning = {"prune": None} if algorithm is Algorithm.AUTO else {}
    assert reason_after_search(algorithm=algorithm, **pruning) == (
        "Too few rows: family has a useful split, but it leaves 10 rows in a branch, "
        "and “Minimum rows in a leaf” is 20."
    )


@pytest.mark.parametrize("settings", [{"min_gain": 0.5}, {"max_depth": 0}, {"min_split": 101}])
def test_the_smallest_leaf_is_not_blamed_where_another_limit_holds_too(settings):
    assert "Minimum rows in a leaf" not in reason_after_search(**settings)

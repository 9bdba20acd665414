import numpy as np
import pytest

from engine.analysis.finding import columns_from_the_top, find_nodes, outcome_words
from engine.analysis.one_row import blank_row, path_of, with_values
from engine.data.text import value_text
from engine.editing.pruning import prune
from engine.tree.conditions import Interval, rule_of
from engine.tree.tree import Annotation
from tests.support import grown, random_table, table_of


@pytest.fixture(scope="module")
def model():
    """Sex at the root: female is node 1, and male is node 2, which cuts Age at 20 into 3 and 4."""
    return grown(
        table_of(Sex=["female"] * 4 + ["male"] * 4, Age=[10, 30] * 4, y=["yes"] * 4 + ["maybe", "no"] * 2)
    )


@pytest.mark.parametrize(
    ("query", "nodes"),
    [
        ("sex", [0]),
        (" AG ", [2]),
        ("male", [2]),
        ("fem", [1]),
        ("ale", [1, 2]),
        ("maybe", [3]),
        ("20", [2]),
        ("#4", [4]),
        ("node 99", []),
        ("age = 20", [3]),
        ("Age=20.5", [4]),
        ("sex is Male", [2]),
        ("age = old", []),
        ("age =", []),
        ("(", []),
        ("", []),
    ],
)
def test_queries(model, query, nodes):
    assert list(find_nodes(model.tree, query)) == nodes


def test_names_and_notes_but_nothing_that_was_pruned(model):
    model = model.with_tree(
        model.tree.with_annotation(1, Annotation(name="Lucky")).with_annotation(3, Annotation(note="unlucky"))
    )
    assert list(find_nodes(model.tree, "lucky")) == [1, 3]
    assert list(find_nodes(prune(model, 2).tree, "lucky")) == [1]
    assert not len(find_nodes(prune(model, 2).tree, "age"))


@pytest.mark.parametrize("name", ["amount", "count", "size", "day"])
def test_a_value_finds_the_branches_whose_rule_admits_it(name):
    table = random_table(1, 400)
    tree, position = grown(table).tree, table.position(name)
    branches = [node for node in tree.nodes[1:] if tree.shape.column[tree.shape.parent[node]] == position]
    assert branches

    def admits(rule, value):
        if value != value:
            return rule.blank
        return (
            rule.low < value <= rule.high
            if isinstance(rule, Interval)
            else (value in rule.codes) != rule.negated
        )

    for value in [*table[name].values[:10], np.nan]:
        expected = {node for node in branches if admits(rule_of(tree, node)[position], value)}
        assert set(find_nodes(tree, f"{name} = {value_text(table[name].spec, value) or 'blank'}")) == expected


def test_a_typed_row_goes_where_the_same_row_of_the_table_does():
    table = random_table(2)
    tree = grown(table).tree
    for row, leaf in enumerate(tree.leaf_of(table)[:40]):
        values = {at: table.columns[at].values[row] for at in tree.used_columns}
        assert path_of(tree, with_values(tree, blank_row(tree), values)) == tree.shape.path(leaf)


def test_the_outcome_names_the_move_and_unseen_values(model):
    assert columns_from_the_top(model.tree) == [0, 1]
    assert outcome_words(model, 4, 4, {}) == "Leaf 4 predicts no (100% of 2 rows)."
    assert outcome_words(model, 1, 4, {0: 2.0}).splitlines()[1:] == [
        "Before: no, in leaf 4.",
        "The tree never saw that value of 'Sex'.",
    ]

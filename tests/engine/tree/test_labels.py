"""Labels are read back by a parser of their own, and judged against the rows that take the branch."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from engine.data.reading import read_table
from engine.data.table import Kind
from engine.export.records import node_records
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project
from engine.tree.conditions import rule_of
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.value_order import ValueOrders
from engine.tree.words import edge_label, edge_words, rule_sentence, rule_words
from tests.support import deriving, grown, table_of


def skewed(seed):
    random = np.random.default_rng(seed)

    def drawn(count):
        shares = random.dirichlet(np.ones(count) / 2)
        return [
            f"v{code}" if random.random() > 0.05 * (seed % 2) else None
            for code in random.choice(count, 400, p=shares)
        ]

    return grown(table_of(a=drawn(14), b=drawn(6), y=random.choice(["p", "q"], 400)), max_depth=5)


def values_in(model, node, column):
    column = model.data.table.columns[column]
    return Counter(
        column.spec.labels[code] if code >= 0 else "blank" for code in column.codes[model.rows_in(node)]
    )


def read_back(label):
    """Whether it names the values that are barred, those that it names, and how many it leaves out."""
    is_negated = label.startswith(("not ", "neither ", "none of "))
    more = re.search(r"(\d+) more", label)
    named = re.findall(r"v\d+|blank", label.removesuffix(", or is blank"))
    return is_negated, named, int(more[1]) if more else 0


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("most", [None, 1, 3])
def test_a_label_is_true_of_its_rows_and_names_the_largest_values_first(seed, most):
    model = skewed(seed)
    tree, negated = model.tree, 0
    for node in tree.nodes[1:].tolist():
        parent = tree.shape.parent[node]
        here, above = (values_in(model, each, tree.shape.column[parent]) for each in (node, parent))
        if edge_label(tree, node) == "present":
            assert here.keys() == above.keys() - {"blank"}
            continue
        is_negated, named, more = read_back(edge_label(tree, node, most))
        negated += is_negated
        if is_negated:
            assert not more and above.keys() - set(named) == here.keys()
            continue
        assert set(named) <= here.keys() and len(named) + more == len(here)
        sizes = sorted((count for value, count in here.items() if value != "blank"), reverse=True)
        listed = [here[value] for value in named if value != "blank"]
        assert listed == sizes[: len(listed)]
    assert negated or most


@pytest.mark.parametrize("seed", range(4))
def test_the_order_outlasts_saving_with_and_without_rows(seed, tmp_path):
    model, path = skewed(seed), tmp_path / "p.treewright"

    def firsts(tree):
        labels = [read_back(edge_label(tree, node)) for node in tree.nodes[1:].tolist()]
        return [None if is_negated else named for is_negated, named, _ in labels]

    before = firsts(model.tree)
    project = Project(model.data.table, model=model)
    for saved, with_rows in ((project, True), (project, False), (without_rows(project), True)):
        save_project(saved, path)
        after = firsts(load_project(path, with_rows=with_rows).shown.tree)
        assert all(old == new for old, new in zip(before, after, strict=True) if old and new)
        assert sum(map(bool, after)) >= sum(map(bool, before))


def test_a_complement_is_not_used_where_a_value_that_it_omits_goes_elsewhere():
    tree = grown(table_of(x=list("abcdez"), y=list("pqqqqp"))).tree

    def label(**split):
        shape = Shape.of([Split(0, 2, 0, **split), None, None])
        return edge_label(
            replace(tree, estimates=replace(tree.estimates, shape=shape, value_orders=ValueOrders())), 2
        )

    assert label(unseen=0, groups=((0,), (1, 2, 3, 4))) == "b, c, d or e"
    assert label(unseen=1, groups=((0,), (1, 2, 3, 4))) == "not a"
    assert label(unseen=0, groups=((0,), (1, 2, 3, 4, 5))) == "not a"


def test_adults_education_is_named_by_its_complement_or_its_largest_values(shared):
    table = read_table(shared / "data/adult.csv")
    others = tuple(spec.name for spec in table.specs if spec.name not in ("education", "income"))
    tree = grown(table, "income", ignore=others, max_depth=1).tree
    lower, higher = sorted(tree.children(0), key=lambda node: -tree.train.rows[node])
    assert edge_label(tree, higher) == "Bachelors, Masters, Prof-school or Doctorate"
    assert edge_label(tree, lower) == "none of Bachelors, Masters, Prof-school or Doctorate"
    assert edge_label(tree, lower, 2) == "HS-grad, Some-college or 10 more"
    assert rule_sentence(tree, rule_of(tree, lower), 2) == "education is HS-grad, Some-college or 10 more"


def test_a_column_of_0_and_1_reads_as_is_1_except_where_programs_read_it():
    model = grown(table_of(owner=[0, 0, 1, 1, 1], y=list("nnyyy")))
    tree = model.tree
    assert tree.columns[0].kind is Kind.NUMBER
    assert [edge_label(tree, node) for node in (1, 2)] == ["is 0", "is 1"]
    assert edge_words(tree, 2) == rule_sentence(tree, rule_of(tree, 2)) == "owner is 1"
    assert rule_words(tree, rule_of(tree, 2)) == node_records(model)[2]["condition"] == "owner > 0"
    assert edge_words(grown(table_of(count=[0, 0, 1, 1, 2], y=list("nnyyy"))).tree, 2) == "count > 0"


def test_a_long_value_is_cut_but_no_number_in_it():
    tree = grown(table_of(band=["from 12500 to 30000", "nothing declared at all"], y=list("ab"))).tree
    assert [edge_label(tree, node, 1, longest=8) for node in (1, 2)] == ["from…", "nothing…"]


def test_a_long_run_of_an_ordered_column_gives_way_to_its_complement():
    days = [f"2024-01-{day:02}" for day in range(1, 8)] * 4
    table = deriving(table_of(d=days, y=list("aaaaabb") * 4), day="WEEKDAY(d)")
    tree = grown(table, ignore=("d",)).tree
    assert [edge_label(tree, node) for node in (1, 2)] == [
        "neither Saturday nor Sunday",
        "Saturday or Sunday",
    ]
    assert rule_sentence(tree, rule_of(tree, 1)) == "day is neither Saturday nor Sunday"


def test_values_that_start_alike_are_shortened_to_where_they_differ():
    tree = grown(table_of(home=["lives in a flat as tenant", "lives in a flat as owner"], y=list("ab"))).tree
    assert {edge_label(tree, node, 1, longest=8) for node in (1, 2)} == {"…tenant", "…owner"}

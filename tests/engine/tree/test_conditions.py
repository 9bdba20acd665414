import math

import numpy as np
import pytest

from engine.data.inference.building import with_kind
from engine.data.table import Column, Kind, Table
from engine.export.office.rules import also_takes
from engine.settings import Algorithm
from engine.tree.conditions import Interval, Membership, all_rules, rule_of
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.words import all_sentences, rule_sentence, rule_words, rule_writer
from tests.support import grown, random_table, table_of


def passes(condition, value):
    if math.isnan(value):
        return condition.blank
    if isinstance(condition, Interval):
        return condition.low < value <= condition.high
    return (int(value) in condition.codes) != condition.negated


@pytest.mark.parametrize("algorithm", list(Algorithm))
@pytest.mark.parametrize("seed", range(3))
def test_every_row_meets_the_rule_of_its_own_leaf_alone(algorithm, seed):
    tree = grown(
        random_table(seed, rows=300, classes=3, blanks=0.1 * seed), algorithm=algorithm, max_depth=6
    ).tree
    random = np.random.default_rng(seed)
    columns = []
    for spec in tree.columns:
        values = (
            np.arange(len(spec.labels) + 1) if spec.labels else np.append(tree.shape.keys, [-1e300, 1e300])
        )
        columns.append(Column(spec, np.where(random.random(200) < 0.2, np.nan, random.choice(values, 200))))
    rules = dict(all_rules(tree))
    assert all(rule == rule_of(tree, node) for node, rule in rules.items())
    for row, leaf in enumerate(tree.leaf_of(Table(tuple(columns)))):
        met = [
            n for n in tree.leaves if all(passes(rules[n][at], columns[at].values[row]) for at in rules[n])
        ]
        assert met == [leaf]


def test_a_path_merges_into_one_condition_a_column():
    tree = grown(table_of(x=[1, 1, 1, 5, 9, 9], y=list("aaabcc"))).tree
    (middle,) = (leaf for leaf in tree.leaves if tree.predicted(leaf) == "b")
    assert rule_words(tree, rule_of(tree, middle)) == "x > 3 and ≤ 7"


def test_what_the_table_never_had_is_said_apart_from_the_rule():
    tree = grown(table_of(colour=["red"] * 3 + ["blue"] * 2, y=list("aaabb"))).tree
    assert rule_words(tree, rule_of(tree, 2)) == "colour is red"
    assert also_takes(tree, rule_of(tree, 2)) == "blank colour; unseen colour"


def test_ids_survive_changes_of_shape():
    cut, three_way = Split(0, 2, 0, 0, cuts=(1.0,)), Split(1, 3, 2, 0, groups=((0, 2), (1,), ()))
    shape = Shape.of([cut, cut, None, None, None])
    moved = shape.with_split(0, Split(0, 2, 1, 1, cuts=(4.0,)))
    assert (moved.split(0).cuts, moved.split(1), moved.preorder.tolist()) == ((4.0,), cut, [0, 1, 3, 4, 2])
    replaced = shape.with_split(1, three_way)
    assert (replaced.split(0), replaced.split(1)) == (cut, three_way)
    assert replaced.preorder.tolist() == [0, 1, 5, 6, 7, 2]
    assert replaced.depth.tolist() == [0, 1, 1, -1, -1, 2, 2, 2]
    assert shape.split(1) == cut


def test_a_sentence_sets_each_list_of_values_apart():
    tree = grown(table_of(job=list("abcdefghi"), x=list(range(9)), y=list("nnnnyyyyy"))).tree
    above = Interval(3, math.inf, False)

    def rule(codes, negated=False):
        return {0: Membership(frozenset(codes), negated, False), 1: above}

    assert rule_sentence(tree, rule([0])) == "job is a and x > 3"
    assert rule_sentence(tree, rule([0, 1, 2])) == "(job is a, b or c) and x > 3"
    assert rule_sentence(tree, rule([0, 1], True)) == "job is neither a nor b and x > 3"
    assert rule_sentence(tree, rule(range(5)), most=2) == "(job is a, b or 3 more) and x > 3"
    assert rule_words(tree, rule([0, 1, 2])) == "job is a, b, c and x > 3"


def test_no_rule_claims_an_ordered_columns_unseen_values():
    tree = grown(with_kind(table_of(size=["S", "L"], y=list("ab")), "size", Kind.ORDERED)).tree
    assert not any("unseen" in also_takes(tree, rule) for _, rule in all_rules(tree))


@pytest.mark.parametrize("most", [None, 1])
@pytest.mark.parametrize("seed", range(3))
def test_the_words_for_all_nodes_are_those_for_each_alone(seed, most):
    tree = grown(random_table(seed)).tree
    rules, write = {node: rule_of(tree, node) for node in tree.nodes.tolist()}, rule_writer(tree)
    assert all_sentences(tree, most) == {
        node: rule_sentence(tree, rule, most) for node, rule in rules.items()
    }
    for node, rule in rules.items():
        assert write(rule) == rule_words(tree, rule)
        assert all(rule_of(tree, node, column) == {column: rule[column]} for column in rule)

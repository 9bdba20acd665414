import csv
import itertools

import numpy as np
import pytest

from engine.cli.common import print_model
from engine.data.reading import read_table
from engine.data.table import ColumnSpec, Kind
from engine.settings import Algorithm
from engine.tree.conditions import Membership, all_rules
from engine.tree.shape import Shape
from engine.tree.words import condition_words, edge_words, list_item, rule_sentence
from tests.engine.export.judges import exported
from tests.support import grown, table_of


def test_values_with_commas_are_quoted_in_every_rule(shared, tmp_path, capsys):
    model = grown(read_table(shared / "faults/trees/commas.csv"))
    listed = 'sometimes, Yes, "Yes, often"'
    print_model(model)
    assert f"is {listed} or blank: 0% p →" in capsys.readouterr().out
    for form in ("rules", "markdown"):
        assert listed in exported(model, form, tmp_path)
    for form in ("json", "dot"):
        assert listed.replace('"', '\\"') in exported(model, form, tmp_path)
    assert listed.replace('"', "#34;") in exported(model, "mermaid", tmp_path)
    sentences = [rule_sentence(model.tree, rule) for _, rule in all_rules(model.tree)]
    assert 'late: how often is sometimes, Yes, "Yes, often" or blank' in sentences


def test_different_conditions_never_have_the_same_words():
    labels = ("a", "b", "a, b", "a or b", "a or blank", "blank", "not a", "present", '"a', 'b"', '"a, b"')
    spec = ColumnSpec("x", Kind.CATEGORY, labels, has_blanks=True)
    groups = [set(group) for size in range(4) for group in itertools.combinations(range(len(labels)), size)]
    conditions = [
        Membership(frozenset(group), negated, blank)
        for group, negated, blank in itertools.product(groups, (False, True), (False, True))
    ]
    assert len({condition_words(spec, condition) for condition in conditions}) == len(conditions)
    line = ", ".join(map(list_item, labels))
    assert tuple(next(csv.reader([line], skipinitialspace=True))) == labels


@pytest.mark.parametrize("value", ["other", "OR", "Oregon", "Andorra", "nothing", '2" pipe', "R&D (EU)"])
def test_plain_values_stay_bare(value):
    assert list_item(value) == value


def test_a_wide_split_is_unpacked_once_for_all_its_branches(monkeypatch):
    names = [f"v{number}" for number in range(300)]
    tree = grown(table_of(x=names, y=np.arange(300) % 2), algorithm=Algorithm.ID3).tree.renumbered()
    unpacked, unpack = [], Shape._unpacked
    monkeypatch.setattr(Shape, "_unpacked", lambda shape, node: unpacked.append(node) or unpack(shape, node))
    assert [edge_words(tree, leaf) for leaf in tree.leaves] == [f"x is {name}" for name in names]
    assert unpacked == [0]

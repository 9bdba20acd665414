"""Exports give the figures of the real rows, and say when they are weighted."""

import json
import re

import pytest

from tests.engine.export.judges import exported
from tests.support import grown, table_of

TABLE = {"x": [1] * 10, "y": list("aaaaaaaabb"), "w": [1] * 8 + [3, 3]}


def test_balancing_changes_no_share_or_weight(tmp_path):
    model = grown(table_of(x=TABLE["x"], y=TABLE["y"]), balance=True)
    assert "rate 20.0%" in exported(model, "rules", tmp_path)
    assert "20.0% b" in exported(model, "dot", tmp_path)
    assert '"shares":[[[0,0.8],[1,0.2]]]' in exported(model, "html", tmp_path)
    assert json.loads(exported(model, "json", tmp_path))["nodes"][0]["weight"] == 10


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("rules", "weighted rate 42.9%"),
        ("markdown", "| weighted share | events | weighted rate |"),
        ("html", '"weighted rate"'),
        ("dot", "weighted by w"),
        ("mermaid", "weighted by w"),
    ],
)
def test_weighted_shares_say_so(tmp_path, name, words):
    assert words in exported(grown(table_of(**TABLE), weight="w"), name, tmp_path)
    assert not re.search("weighted (by|rate|share)", exported(grown(table_of(**TABLE)), name, tmp_path))


def test_a_table_keeps_its_column_names_when_weighted(tmp_path):
    header = exported(grown(table_of(**TABLE), weight="w"), "csv", tmp_path).splitlines()[0]
    assert '"share","events","rate"' in header

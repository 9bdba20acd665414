"""Actions, segment names and the event in exports, judged by running or reading the files."""

import csv
import json
from dataclasses import replace

import networkx as nx
import pyarrow as pa
import pytest

from engine.analysis.leaf_columns import leaf_columns
from engine.analysis.rules import RuleFilter
from engine.data.formulas.measures import Measure
from engine.editing.annotating import described
from engine.editing.assigning import assigned
from engine.editing.measuring import with_measure
from engine.errors import InputError
from engine.export.code.cleaning import cleanings
from engine.export.code.pmml.model import pmml
from engine.export.code.python import python_module
from engine.export.code.self_check import check_pmml, check_python, check_sql
from engine.export.code.sql.dialects import SQLITE
from engine.export.code.sql.query import sql_query
from engine.progress import SILENT
from tests.editing_support import steps_model
from tests.engine.export.judges import exported, sqlite_with
from tests.engine.export.samples import deep_tree

ODD = 'it\'s "A" & <b>]]> \\ -- é {{x}}'
CELLS = pa.table({"x": [1.0, 8.0, 10.0, 12.0]})
WANTED = [(ODD, "Low & <slow>", 0.0), ("007", "Node 3", 1.0), (None, "Node 5", 0.0), ("NULL", "Node 6", 1.0)]
ADDED = ("action", "segment", "event_probability")


@pytest.fixture(scope="module")
def model():
    made = described(steps_model(), 1, "Low & <slow>")
    for node, name in ((1, ODD), (3, "007"), (6, "NULL")):
        made = assigned(made, [node], name)
    return made


def test_sql_gives_them(model, tmp_path):
    import duckdb

    with sqlite_with(CELLS) as database:
        found = database.execute(exported(model, "sql", tmp_path, with_segment=True))
        assert [column[0] for column in found.description] == ["x", "prediction", "leaf", *ADDED]
        assert [row[3:] for row in found] == WANTED
        assert [row[3:] for row in database.execute(exported(model, "sql", tmp_path))] == [
            row[:1] for row in WANTED
        ]
    with duckdb.connect() as database:
        database.register("data", CELLS)
        query = exported(model, "sql", tmp_path, dialect="duckdb", with_segment=True)
        assert [row[3:] for row in database.execute(query).fetchall()] == WANTED


def test_python_gives_them(model, tmp_path):
    module = {}
    exec(exported(model, "python", tmp_path, with_segment=True), module)
    assert [tuple(module[name](row) for name in ADDED) for row in CELLS.to_pylist()] == WANTED


def test_pmml_gives_them(model, tmp_path, java):
    from pypmml import Model

    scorer = Model.fromString(exported(model, "pmml", tmp_path, with_segment=True))
    rows = json.loads(scorer.predict(json.dumps(CELLS.to_pylist())))
    assert [tuple(row.get(name) for name in ADDED) for row in rows] == WANTED


def test_the_self_check_finds_a_wrong_action(model):
    cleaning, added = cleanings(model), leaf_columns(model)
    query = sql_query(model, cleaning, SQLITE, "data", added)
    with pytest.raises(InputError, match="with '008'"):
        check_sql(model, cleaning, replace(query, text=query.text.replace("'007'", "'008'")), SILENT)
    source = python_module(model, cleaning, added).replace("'007'", "'008'")
    with pytest.raises(InputError, match="with '008'"):
        check_python(model, cleaning, source, SILENT, added)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("<text>007<", "<text>008<"),
        ("<text>Node ", "<text>Leaf "),
        ('probability="1"', 'probability="0.5"'),
        (
            'name="event_probability" optype="continuous" dataType="double" feature="probability" value="b"',
            'name="event_probability" optype="continuous" dataType="double" feature="probability" value="a"',
        ),
        ('"lessOrEqual"', '"lessThan"'),
        ('score="a"', 'score="b"'),
    ],
)
def test_the_self_check_reads_the_pmml_as_written(model, right, wrong):
    document = pmml(model, cleanings(model), leaf_columns(model, True))
    assert "agrees on" in check_pmml(model, cleanings(model), document, SILENT)[0].text
    with pytest.raises(InputError, match="self-check failed"):
        check_pmml(
            model, cleanings(model), replace(document, text=document.text.replace(right, wrong)), SILENT
        )


def test_tables_and_graphs_list_them(model, tmp_path):
    wanted = {1: ODD, 3: "007", 5: None, 6: "NULL"}
    whole = json.loads(exported(model, "json", tmp_path))
    assert (whole["event"], whole["nodes"][0]["rate"]) == ("b", 5 / 12)
    assert {node["id"]: node["action"] for node in whole["nodes"] if "action" in node} == wanted
    graph = nx.parse_graphml(exported(model, "graphml", tmp_path))
    assert {leaf: graph.nodes[str(leaf)].get("action") for leaf in wanted} == wanted
    rows = csv.DictReader(exported(model, "csv", tmp_path).lstrip("\ufeff").splitlines())
    # A spreadsheet would take a bare 007 for a number.
    assert {int(row["leaf"]): row["action"] or None for row in rows} == wanted | {3: "'007"}
    assert f"  ACTION {ODD}\n" in exported(model, "rules", tmp_path)
    for name in ("dot", "mermaid"):
        text = exported(model, name, tmp_path)
        assert '"41.7% b' in text and " 007" in text


def test_a_measure_may_be_called_what_another_column_is(model, tmp_path):
    measured = with_measure(model, Measure("action", "SUM(x)"))
    first = next(csv.DictReader(exported(measured, "csv", tmp_path).splitlines()))
    assert (first["action"], first["action_2"]) == (ODD, "21")
    leaf = nx.parse_graphml(exported(measured, "graphml", tmp_path)).nodes["1"]
    assert (leaf["action"], leaf["action_2"]) == (ODD, 21)
    assert json.loads(exported(measured, "json", tmp_path))["nodes"][1]["measures"] == {"action": 21}


def test_a_class_is_the_event_of_one_export(model, tmp_path):
    text = exported(model, "rules", tmp_path, keep=RuleFilter(predicts="a"))
    assert "The event is a, with a rate of 58.3%" in text
    assert text.count("rate 100.0%") == 2


@pytest.mark.parametrize("language", ["sql", "python", "pmml"])
def test_the_self_check_finds_one_cut_among_thousands_that_is_a_hair_off(language):
    """The rows on either side of it take the same way to it, and no row of the table lies between them."""
    model = deep_tree()
    cleaning = cleanings(model)

    def moved(code, cut):
        assert cut.format(2345) in code
        return code.replace(cut.format(2345), cut.format(2345.000001))

    query, document = sql_query(model, cleaning, SQLITE, "data"), pmml(model, cleaning, {})
    with pytest.raises(InputError, match=r"self-check failed.*2345\.0000000000005"):
        if language == "sql":
            check_sql(model, cleaning, replace(query, text=moved(query.text, "({}, NULL)")), SILENT)
        elif language == "python":
            check_python(model, cleaning, moved(python_module(model, cleaning), "({},)"), SILENT)
        else:
            check_pmml(model, cleaning, replace(document, text=moved(document.text, 'value="{}"')), SILENT)

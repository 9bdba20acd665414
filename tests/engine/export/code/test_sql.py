import math
import re
import sqlite3
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from sqlglot import exp

from engine.errors import InputError
from engine.export.code import self_check
from engine.export.code.cleaning import cleanings
from engine.export.code.sql.conditions import SqlConditions
from engine.export.code.sql.dialects import DIALECTS, SQLITE, dialect_named
from engine.export.code.sql.query import sql_query
from engine.export.code.sql.syntax import Syntax
from engine.export.options import ExportOptions
from engine.export.writing import write_export
from engine.progress import SILENT
from engine.settings import Algorithm
from tests.engine.export.judges import by_the_tree, exported, in_duckdb, in_sqlite, sqlite_with
from tests.engine.export.samples import PIPE, deep_tree, edited_tree, markup_tree
from tests.support import grown, random_table, table_of


def query(model, dialect, table="data"):
    return sql_query(model, cleanings(model), DIALECTS[dialect], table).text


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_is_one_select_in_which_users_text_is_text(dialect):
    for model in (edited_tree(1), markup_tree()):
        (parsed,) = sqlglot.parse(query(model, dialect), DIALECTS[dialect].sqlglot)
        assert list(parsed.find_all(exp.Select)) == [parsed]
        asked = {model.tree.columns[column].name for column in model.tree.used_columns}
        assert {column.name for column in parsed.find_all(exp.Column)} - {"*", "BINARY_DOUBLE_NAN"} == asked
        texts = {literal.name for literal in parsed.find_all(exp.Literal, exp.National)}
        assert {model.tree.predicted(leaf) for leaf in model.tree.leaves} <= texts
    assert PIPE in asked and "o'neil" in texts


def test_case_nests_no_deeper_than_sql_server_allows():
    bits = {f"b{bit}": np.arange(4096) >> bit & 1 for bit in range(12)}
    model = grown(table_of(**bits, y=np.arange(4096.0)))
    unlimited = replace(DIALECTS["sqlserver"], most_terms=math.inf)
    words = re.findall(r"\b(CASE|END)\b", sql_query(model, cleanings(model), unlimited, "data").text)
    assert np.cumsum([1 if word == "CASE" else -1 for word in words]).max() == 8


def test_oracle_gets_short_lists_and_no_empty_text():
    values = [f"v{number}" for number in range(2400)]
    model = grown(table_of(x=[*values, None], y=["a"] * 1100 + ["b"] * 1300 + ["a"]))
    parsed = sqlglot.parse_one(query(model, "oracle"), "oracle")
    assert max(len(listed.expressions) for listed in parsed.find_all(exp.In)) == 1000
    assert "" not in {literal.name for literal in parsed.find_all(exp.Literal)}


def test_oracle_gets_no_case_of_more_than_255_arguments():
    model = grown(table_of(x=range(300), y=["a", "b"] * 150))
    parsed = sqlglot.parse_one(query(model, "oracle"), "oracle")
    assert max(len(case.args["ifs"]) for case in parsed.find_all(exp.Case)) == 127


@pytest.mark.parametrize("most", [1, 2, 3])
def test_a_case_that_is_split_sends_every_row_to_the_same_leaf(tmp_path, monkeypatch, most):
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DIALECTS["duckdb"], most_whens=most))
    table = random_table(0, rows=60)
    model = grown(table, algorithm=Algorithm.ID3)
    assert in_duckdb(model, table.cells, tmp_path) == by_the_tree(model, table.cells)


@pytest.mark.parametrize(("limit", "needed"), [("most_bytes", None), ("most_terms", 29_992 + 2 * 55)])
def test_a_query_past_a_limit_is_refused(limit, needed):
    """The terms are the tree's, and those of the guard in each of two columns."""
    model = deep_tree()
    needed = needed or len(query(model, "sqlserver").encode())
    sql_query(model, cleanings(model), replace(DIALECTS["sqlserver"], **{limit: needed}), "data")
    with pytest.raises(InputError, match=f"SQL Server allows {needed - 1:,} .* needs {needed:,}"):
        sql_query(model, cleanings(model), replace(DIALECTS["sqlserver"], **{limit: needed - 1}), "data")


def test_sqlite_reads_every_number_exactly():
    random = np.random.default_rng(0)
    short = random.integers(1, 10**9, 20_000) / 10.0 ** random.integers(1, 12, 20_000)
    values = [
        59.048292,
        5e-324,
        1.7e308,
        -1e23,
        *short.tolist(),
        *np.exp(random.uniform(-700, 700, 500)).tolist(),
    ]
    sql, database = Syntax(SQLITE), sqlite3.connect(":memory:")
    assert [database.execute(f"SELECT {sql.number(value)}").fetchone()[0] for value in values] == values
    assert sql.number(2.45) == "2.45"
    database.close()


def test_taken_names_get_a_suffix_and_the_table_is_quoted(tmp_path):
    cells = pa.table({"Leaf": [1, 2, 3], "prediction": ["a", "b", "b"]})
    model = grown(table_of(**cells.to_pydict()), "prediction")
    notes = write_export(model, "sql", tmp_path / "q.sql", ExportOptions(table="order by"))
    assert "'prediction_2'" in notes[1].text and "'leaf_2'" in notes[2].text
    with sqlite_with(cells, "order by") as database:
        names = [column[0] for column in database.execute((tmp_path / "q.sql").read_text()).description]
    assert names == ["Leaf", "prediction", "prediction_2", "leaf_2"]
    assert 'FROM "sales"."a.b" t\n' in query(model, "postgres", 'sales."a.b"')
    assert 'FROM "SALES"."DATA" t\n' in query(model, "snowflake", "sales.data")


def test_sqlite_reads_the_usual_blanks_among_numbers(tmp_path):
    model = grown(table_of(x=[1, 2, 8, 9, 10], y=list("aabbb")))
    results = in_sqlite(model, pa.table({"x": [" 1 ", "2.0", "NA", " ", ""]}), tmp_path)
    assert [prediction for prediction, _ in results] == list("aabbb")


def test_a_missing_column_is_an_error_and_not_a_text(tmp_path):
    with (
        sqlite_with(pa.table({"other": [1]})) as database,
        pytest.raises(sqlite3.Error, match="no such column"),
    ):
        database.execute(exported(markup_tree(), "sql", tmp_path))


def test_dialects_go_by_their_usual_names():
    assert dialect_named("PostgreSQL") is DIALECTS["postgres"]
    assert dialect_named("sql-server") is dialect_named("tsql")
    with pytest.raises(InputError, match="Choose from sqlite"):
        dialect_named("access")


def test_only_a_query_that_ran_is_said_to_agree(tmp_path):
    note = write_export(edited_tree(0), "sql", tmp_path / "q.sql")[0].text
    agreed, total = re.search(r"SQLite 3.*agrees on ([\d,]+) of ([\d,]+) rows", note).groups()
    assert agreed == total and int(total.replace(",", "")) > 300
    note = write_export(edited_tree(0), "sql", tmp_path / "q.sql", ExportOptions("oracle"))[0].text
    assert "The Oracle query was not run" in note and "agrees" not in note


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("<=", "<"), ("COALESCE(", "NULLIF("), (" END <=", " ELSE -99 END <="), ("<> 'red'", "= 'blue'")],
)
def test_made_rows_catch_faults_that_the_tables_own_rows_would_not(right, wrong):
    model = grown(table_of(x=[10, 20, 20, 10, 10, 10], c=["red"] * 3 + ["blue"] * 3, y=list("abbccc")))
    cleaning = cleanings(model)
    good = sql_query(model, cleaning, SQLITE, "data")
    assert right in good.text, good.text
    with pytest.raises(InputError, match="self-check failed"):
        self_check.check_sql(model, cleaning, replace(good, text=good.text.replace(right, wrong)), SILENT)


@pytest.mark.parametrize("name", ["sql", "python"])
def test_a_disagreement_writes_no_file(tmp_path, monkeypatch, name):
    monkeypatch.setattr(SqlConditions, "number", lambda *_, **__: "99")
    monkeypatch.setattr("engine.export.code.python.exact_number", lambda _: "99")
    with pytest.raises(InputError, match="nothing was written"):
        write_export(grown(table_of(x=[1, 2, 3], y=list("abb"))), name, tmp_path / "tree")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("last", "answers"), [("aaab", 1), ("abbb", 2)])
def test_the_prediction_leaves_out_splits_that_make_no_difference_to_it(last, answers):
    model = grown(table_of(x=np.repeat([1, 2, 3], [8, 8, 4]), y=list("a" * 15 + "b" + last)))
    predictions = query(model, "sqlite").partition('AS "prediction"')[0]
    assert len(model.tree.leaves) == 3 and len(re.findall("'[ab]'", predictions)) == answers

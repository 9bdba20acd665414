"""A file loaded into a database, as text or in the usual types, gets `predict`'s answers or an error."""

import csv
import datetime
import math
import os
import re
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from engine.analysis.leaf_columns import leaf_columns
from engine.data.inference.building import table_from_cells, with_kind
from engine.data.options import ReadOptions
from engine.data.reading import read_table
from engine.data.schema import Schema
from engine.data.table import Kind
from engine.data.text import time_text, value_text
from engine.editing.splitting import Below, with_split
from engine.export.code.cleaning import cleanings
from engine.export.code.filters import rule_as
from engine.export.code.sql.dialects import DIALECTS
from engine.export.code.sql.query import sql_query
from engine.export.options import ExportOptions
from engine.export.privacy import with_named_labels
from engine.export.writing import write_export
from engine.settings import Algorithm
from engine.tree.split import Split
from tests.engine.export import judges
from tests.engine.export.samples import deep_tree
from tests.support import deriving, grown, table_of


def query(model, dialect):
    return sql_query(model, cleanings(model), DIALECTS[dialect], "data").text


def answers(model, table):
    return [(model.tree.predicted(leaf), leaf) for leaf in model.tree.leaf_of(table).tolist()]


def predicted(model, path):
    return answers(model, Schema.of(model).read(path))


def as_text(database, model, path, delimiter=","):
    with path.open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file, delimiter=delimiter)
    return database.run(query(model, database.dialect), dict.fromkeys(names, "text"), rows)


def on_cells(database, model, cells, kind="text"):
    results = database.run(query(model, database.dialect), {"x": kind}, [(cell,) for cell in cells])
    return "".join(prediction for prediction, _ in results)


def one_leaf_each(cells, kind=None, **options):
    """A tree that predicts a, b, c and so on for the cells."""
    y = [chr(ord("a") + at) for at in range(len(cells))]
    table = table_from_cells(pa.table({"x": cells, "y": y}), options=ReadOptions(**options))
    return grown(with_kind(table, "x", kind) if kind else table), "".join(y)


def stops(needs):
    return pytest.raises(Exception, match=f"Column x needs {needs}")


@pytest.mark.parametrize(
    "name",
    [
        *(
            f"sql/{name}"
            for name in ("turkish", "blank", "thousands", "year-month", "umlaut", "decimal-codes")
        ),
        *(f"scoring/{name}" for name in ("times", "durations", "percent", "float32")),
        *(f"reading/{name}" for name in ("births", "suffixes", "months")),
    ],
)
def test_files_loaded_as_text(database, shared, tmp_path, name):
    path = shared / "faults" / f"{name}.csv"
    table = read_table(path)
    model = grown(table, table.columns[-1].name)
    assert len(model.tree.leaves) > 1
    assert as_text(database, model, path, ";" if "thousands" in name else ",") == predicted(model, path)
    if database.name == "sqlite":
        (note,) = write_export(model, "sql", tmp_path / "q.sql")
        assert "agrees" in note.text


def test_titanic_loaded_as_text(database, shared):
    path = shared / "data" / "titanic.csv"
    model = grown(read_table(path), "Survived", use=(), max_depth=7)
    assert as_text(database, model, path) == predicted(model, path)


@pytest.mark.parametrize("kind", ["DECIMAL(5,2)", "single", "double", "padded"])
def test_codes_that_are_decimals(database, shared, kind):
    table = with_kind(read_table(shared / "faults/sql/decimal-codes.csv"), "rate", Kind.CATEGORY)
    model, rows = grown(table), [(cell,) for cell in table.cells["rate"].cast(pa.string()).to_pylist()]
    assert database.run(query(model, database.dialect), {"rate": kind}, rows) == answers(model, table)
    cells = ["0.1", "4.8", "-3", "100", "1234.57"]
    model, expected = one_leaf_each(cells, Kind.CATEGORY)
    assert on_cells(database, model, cells, kind.replace("5,", "7,")) == expected


def test_codes_in_other_databases_spellings(database):
    """Oracle writes .5, and SQL Server 1e+006."""
    model, expected = one_leaf_each(["0.5", "1000000", "other"], Kind.CATEGORY)
    assert on_cells(database, model, [".5", "1e+006", "Other"]) == expected


def test_codes_that_are_one_number_need_text(database):
    model, expected = one_leaf_each(["1.1", "1.10", "2"], Kind.CATEGORY)
    assert on_cells(database, model, ["1.1", "1.10", "2"]) == expected
    with stops("text"):
        on_cells(database, model, ["1.1", "1.10", "2"], "decimal")


def test_categories_that_a_date_type_would_respell_need_text(database):
    model, expected = one_leaf_each(["2024-01-05 10:00", "2024-01-06 10:00"], Kind.CATEGORY)
    if database.name == "sqlite":
        assert on_cells(database, model, model.tree.columns[0].labels, "timestamp") == expected
    else:
        with stops("text"):
            on_cells(database, model, ["2024-01-05 10:00:00"], "timestamp")


@pytest.mark.parametrize("kind", ["single", "double", "decimal", "text"])
def test_cuts_that_are_values(database, shared, kind):
    table = read_table(shared / "data" / "iris.csv")
    model = grown(table, table.columns[-1].name, algorithm=Algorithm.C45)
    columns = [column for column in table.columns if column.kind is Kind.NUMBER]
    rows = list(zip(*(map(repr, column.values.tolist()) for column in columns), strict=True))
    kinds = {column.name: kind for column in columns}
    assert database.run(query(model, database.dialect), kinds, rows) == answers(model, table)


def test_32_bit_numbers_of_many_digits(database):
    cells = ["-99.9", "0.1", "512.3292", "512.3293", "1234567", "1234568", "123456790"]
    options = ReadOptions(blanks=(("x", "-99.9"),))
    table = table_from_cells(pa.table({"x": cells * 9, "y": list("gabcdef") * 9}), options=options)
    model = with_split(
        grown(table), 0, Split(0, 7, 6, 0, tuple(map(float, cells[1:-1])), saw_blanks=True), Below.REGROW
    )
    assert on_cells(database, model, cells, "single") == "gabcdef"


def test_a_tree_of_format_1_takes_32_bit_numbers_as_they_are_stored(database):
    widened = np.float32([4.7, 4.8] * 4).tolist()
    table = table_of(x=widened, y=list("ab") * 4)
    x = replace(table["x"], spec=replace(table["x"].spec, as_stored=True))
    model = grown(replace(table, columns=(x, table["y"])), algorithm=Algorithm.C45)
    assert model.tree.split(0).cuts == (4.699999809265137,)
    assert on_cells(database, model, widened, "single") == "ab" * 4


def test_text_at_a_cut_that_sqlite_misreads(database):
    cells = ["59.048292", "60"] * 4
    model = grown(table_of(x=cells, y=list("ab") * 4), algorithm=Algorithm.C45)
    assert model.tree.split(0).cuts == (59.048292,)
    assert on_cells(database, model, cells) == "ab" * 4


def test_nan_and_infinity_are_blank(database):
    model, _ = one_leaf_each([1.0, 2.0, None])
    assert on_cells(database, model, ["NaN", "inf", "-Infinity", "", "NA", " 1 "]) == "ccccca"
    if database.name != "mariadb":
        assert on_cells(database, model, [math.nan, math.inf, -math.inf, 2.0], "double") == "cccb"


@pytest.mark.parametrize(
    "cells",
    [
        ["ΟΔΟΣ", "ΟΔΟΙ", "οδοσ"],
        ["İzmir", "Izmir", "ızgara"],
        ["STRAẞE", "Ǆungla", "ᲗᲑᲘᲚᲘᲡᲘ", "Ⱥb"],
        ["Århus", "Ÿes", "ЁЖ", "Άλφα", "Œuf"],
        ["a\\b", "a\\\\b", "🙂", "🙃", "e", "é"],
    ],
)
def test_letters_that_databases_lower_in_their_own_way(database, cells):
    model, expected = one_leaf_each(cells)
    assert on_cells(database, model, cells) == expected


def test_mariadbs_client_in_the_c_locale(mariadb, shared):
    table = read_table(shared / "faults/sql/umlaut.csv")
    other = table_of(city=["München"] * 2 + ["Köln"] * 3, y=list("aabbb"))
    client = [
        judges.program("mariadb"),
        "--no-defaults",
        f"--socket={mariadb.unix_socket}",
        "-uroot",
        "-N",
        "judge",
    ]
    for model, second in ((grown(table), "Berlin"), (grown(other), "Köln")):
        script = (
            "CREATE TEMPORARY TABLE data (city TEXT);\n"
            f"INSERT INTO data VALUES (_utf8mb4'München'), (_utf8mb4'{second}');\n{query(model, 'mysql')}"
        )
        output = subprocess.check_output(client, input=script.encode(), env=os.environ | {"LC_ALL": "C"})
        assert [line.split(b"\t")[1] for line in output.splitlines()] == [b"a", b"b"]


@pytest.mark.parametrize(
    ("own", "other"),
    [
        *((["1", "2"], cell) for cell in ("1,500", "12 kg", "high", "1.2.3", "0x10")),
        *((["1,200.5", "$2"], cell) for cell in ("1,5", "0,125", "1.200,5", "€3")),
        *((["1.200,5", "2"], cell) for cell in ("1.5", "1234.567", "1,200.500")),
        *(
            (["2024-01-01", "2024-02-01"], cell)
            for cell in ("40200", "01/02/03", "2024-01-05 9:00 PM", "now")
        ),
        *((["09:00", "25:00"], cell) for cell in ("9:05 PM", "1 day 01:00:00", "900", "9:5", "1:23.4")),
    ],
)
def test_a_cell_that_could_be_misread_stops_the_query(database, own, other):
    model, expected = one_leaf_each(own)
    assert on_cells(database, model, own) == expected
    with stops(""):
        on_cells(database, model, [*own, other])


def test_a_zone_is_converted_or_stops_the_query(database):
    model, expected = one_leaf_each(["2024-01-01 10:00:00", "2024-01-01 11:00:00"])
    cells = ["2024-01-01T12:00:00+02:00", "2024-01-01T06:00:00-05:00"]
    if database.name == "sqlite":
        assert on_cells(database, model, cells) == expected
    else:
        with stops("a date type without a zone"):
            on_cells(database, model, cells)


@pytest.mark.parametrize(("dialect", "notes"), [("sqlite", 1), ("postgres", 2)])
def test_a_files_own_zones_are_named_where_they_would_stop_the_query(tmp_path, dialect, notes):
    model, _ = one_leaf_each(["2024-01-01T12:00:00+02:00", "2024-01-02T12:00:00+02:00"])
    assert len(write_export(model, "sql", tmp_path / "q.sql", ExportOptions(dialect))) == notes


def test_an_ordered_value_that_the_tree_does_not_list_stops_the_query(database):
    model, expected = one_leaf_each(["1", "2", "9"], Kind.ORDERED)
    assert on_cells(database, model, ["1", "2", "9"], "decimal") == expected
    with stops("a value that the tree has in its order"):
        on_cells(database, model, ["8"])


def test_a_copied_rule_stops_too(database):
    model, _ = one_leaf_each(["1", "2"])
    rule = f"SELECT x, x FROM data {rule_as(model, 1, 'sql', database.dialect)}"
    assert database.run(rule, {"x": "text"}, [("1",), ("2",)]) == [("1", "1")]
    with pytest.raises(Exception, match=r"Column x needs|1,500"):
        database.run(rule, {"x": "text"}, [("1,500",)])


def test_a_spelling_that_sql_cannot_read_is_not_said_to_agree(database, tmp_path):
    cells = ["March 3rd, 2024", "April 1st, 2024"]
    model, expected = one_leaf_each(cells)
    outcome, need = write_export(model, "sql", tmp_path / "q.sql", ExportOptions(database.dialect))
    assert "agrees" not in outcome.text and re.search("'x' needs a date type.*March 3rd", need.text)
    assert on_cells(database, model, ["2024-03-03", "2024-04-01"], "date") == expected
    with stops("a date type"):
        on_cells(database, model, cells)


def test_booleans_where_the_file_had_0_and_1(database):
    model, expected = one_leaf_each([0, 1], Kind.NUMBER)
    assert on_cells(database, model, [False, True], "boolean") == expected


def test_a_split_of_many_branches_goes_in_groups(database):
    shops = np.arange(900) % 300
    y = np.where(shops % 7, shops, np.arange(900) // 300) % 11
    table = table_of(
        x=[f"s{shop}" if shop else None for shop in shops], z=np.arange(900) // 300, y=[f"c{n}" for n in y]
    )
    model = grown(table, algorithm=Algorithm.ID3)
    assert model.tree.split(0).branches >= 299
    text = query(model, database.dialect)
    assert len(re.findall("^    WHEN", text, re.MULTILINE)) < 2 * 25
    rows = judges.tuples(table.cells.select(["x", "z"]))
    assert database.run(text, {"x": "text", "z": "whole"}, rows) == answers(model, table)


def test_sqlite_is_not_given_thousands_of_bare_constants():
    text = query(deep_tree(), "sqlite")
    assert 0 < len(set(re.findall(r"(?:<=|>) ([\d.]+)", text))) <= 1000


def test_a_value_that_no_split_names_is_not_taken_for_one_that_is(database):
    table = table_of(x=["izmir", "Ankara", "Ankara", "İzmir"], y=list("abbb"))
    named = tuple(code for code, label in enumerate(table["x"].spec.labels) if label == "izmir")
    rest = (table["x"].spec.labels.index("Ankara"),)
    split = Split(0, 2, 1, 1, groups=(named, rest))
    model = with_named_labels(with_split(grown(table), 0, split, Below.REGROW))
    assert "İzmir" not in model.tree.columns[0].labels
    assert on_cells(database, model, ["izmir", "İzmir"]) == "ab"


def test_a_time_type_is_not_taken_for_a_number(database):
    model, _ = one_leaf_each([100, 60_000])
    with stops("a numeric type"):
        on_cells(database, model, ["15:00:00"], "time")


def test_hours_of_one_digit(database):
    cells = ["1/13/2024 9:05", "1/13/2024 10:05", "11/14/2024 0:00"]
    model, expected = one_leaf_each(cells)
    assert on_cells(database, model, cells) == expected


def test_many_signs_at_the_deepest_nesting(tmp_path):
    """SQLite's parser has little room."""
    amounts = ["($1,200.5 million)", "$2.5 K", "$3bn", "$4\u00a0thousand", "−$4m", "$5k"]
    cells = {f"b{bit}": [amounts[row >> bit & 1] for row in range(512)] + amounts for bit in range(9)}
    options = ReadOptions(blanks=tuple((name, "-1") for name in cells))
    model = grown(table_from_cells(pa.table(cells | {"y": np.arange(518.0)}), options=options))
    assert "agrees" in write_export(model, "sql", tmp_path / "q.sql")[0].text


@pytest.mark.parametrize(
    "cells", [["9:05", "?", "25:00:30", "-0:10"], ["75:30", "1:23.4", "1:20:00", "59:59"]]
)
def test_times_in_a_pandas_filter(cells):
    model, _ = one_leaf_each(cells)
    frame = {"df": pd.DataFrame({"x": cells}), "pd": pd}
    for row, leaf in enumerate(model.tree.leaf_of(model.data.table).tolist()):
        assert eval(rule_as(model, leaf, "pandas"), frame).index.tolist() == [row]


def test_a_pandas_filter_does_not_take_a_date_that_it_cannot_read_for_a_blank():
    model, _ = one_leaf_each(["13/02/2024", "14/02/2024"])
    with pytest.raises(ValueError, match="13/02/2024"):
        eval(rule_as(model, 1, "pandas"), {"df": pd.DataFrame({"x": ["13/02/2024"]}), "pd": pd})


def _day(n):
    return datetime.date(1958, 1, 1) + datetime.timedelta(397 * n)


def _swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


_AMOUNTS = ("double", "single", "decimal")
# For each column: the ways in which a file may spell its nth value, and the types that could store it.
COLUMNS = {
    "amount": (
        [
            lambda n: f"{n * 97.3 - 900:.2f}",
            lambda n: f"${n * 97.3:,.2f}",
            lambda n: _swapped(f"{n * 97.3 - 900:,.1f} €"),
            lambda n: _swapped(f"{n * 97.3:,.1f}").replace(".", "\u00a0"),
            lambda n: f"{n * 1.1:.1f}%",
            lambda n: f"({1500 - n * 97.3:,.1f})" if n < 15 else f"{n * 97.3:,.1f}",
        ],
        _AMOUNTS,
    ),
    "count": (
        [str, lambda n: f"{n * 450:,}", lambda n: f"${n + 1}K" if n < 20 else f"${n / 10}M"],
        ("whole", "double"),
    ),
    "day": (
        [
            (lambda n, form=form: _day(n).strftime(form))
            for form in (
                "%Y-%m-%d",
                "%d/%m/%Y",
                "%m/%d/%y",
                "%d-%b-%y",
                "%Y-%m",
                "%b-%y",
                "%Y/%m/%d",
                "%d.%m.%Y 10:30",
            )
        ],
        ("timestamp",),
    ),
    "clock": (
        [
            lambda n: f"{n * 47 // 60}:{n * 47 % 60:02}",
            lambda n: f"{n * 2}:{n:02}:{n * 7 % 60:02}",
            lambda n: f"{n * 3}:{n:02}.{n % 7}",
        ],
        ("time",),
    ),
    "town": (
        [
            lambda n: ["İzmir", "ΟΔΟΣ", "Köln", " köln", "O'Neil"][n % 5],
            lambda n: ["Århus", "ÅRHUS", "Oslo", "Да", "a\\b"][n % 5],
        ],
        ("padded",),
    ),
    "code": ([lambda n: f"{n % 6 * 0.35:.2f}", lambda n: f"{n % 6:03}"], _AMOUNTS),
    "size": ([lambda n: ["S", "M", "L", "XL"][n % 4]], ("padded",)),
    "flag": ([lambda n: ["false", "true"][n % 2]], ("boolean",)),
}


@pytest.mark.parametrize("seed", range(8))
def test_random_files_as_text_and_in_the_usual_types(database, tmp_path, seed):
    random, rows = np.random.default_rng(seed), 150
    picks = {name: random.integers(0, 30, rows) for name in COLUMNS}
    cells = {
        name: [
            "" if random.random() < 0.1 else spellings[seed % len(spellings)](n) for n in picks[name].tolist()
        ]
        for name, (spellings, _) in COLUMNS.items()
    }
    cells["y"] = random.choice(["yes", "no", "später"], rows).tolist()
    path = tmp_path / "own.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(cells), *zip(*cells.values(), strict=True)])
    table = with_kind(with_kind(read_table(path), "code", Kind.CATEGORY), "size", Kind.ORDERED)
    assert [column.kind for column in table.columns[:4]] == [Kind.NUMBER, Kind.NUMBER, Kind.DATE, Kind.TIME]
    # C4.5's cuts are values.
    model = grown(table, algorithm=Algorithm.C45 if seed % 2 else Algorithm.CART)
    expected = predicted(model, path)
    assert len(model.tree.leaves) > 5
    assert as_text(database, model, path) == expected

    def stored(column, value):
        if value != value:
            return None
        if column.kind is Kind.TIME:
            return time_text(value, in_full=True)
        return (
            value_text(column.spec, value) == "true"
            if column.name == "flag"
            else value_text(column.spec, value)
        )

    kinds = {name: str(random.choice(types)) for name, (_, types) in COLUMNS.items()}
    typed = [[stored(table[name], value) for value in table[name].values.tolist()] for name in COLUMNS]
    assert database.run(query(model, database.dialect), kinds, list(zip(*typed, strict=True))) == expected


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["$1,200", "$950.50", "($3,000)", "$-", "$1,234,567"], {}),
        (["1.200,5 €", "950 €", "1.500 €", "0,125 €"], {"decimal": ","}),
        (["12%", "0.5%", "?", "100%"], {}),
        (["$15.8M", "$622K", "$900", "$2B"], {}),
    ],
)
def test_a_pandas_filter_reads_the_files_own_numbers(cells, options):
    model, _ = one_leaf_each(cells, **options)
    for column in (cells, model.data.table["x"].values):
        frame = {"df": pd.DataFrame({"x": column}), "pd": pd}
        for row, leaf in enumerate(model.tree.leaf_of(model.data.table).tolist()):
            assert eval(rule_as(model, leaf, "pandas"), frame).index.tolist() == [row]


@pytest.mark.parametrize("cell", ["$1,5", "$0,125", "12 kg"])
def test_a_pandas_filter_stops_at_a_number_that_it_could_misread(cell):
    model, _ = one_leaf_each(["$1,200.50", "$950"])
    with pytest.raises(ValueError, match="convert"):
        eval(rule_as(model, 1, "pandas"), {"df": pd.DataFrame({"x": [cell]}), "pd": pd})


def test_a_formula_stops_at_a_32_bit_number_whose_digits_are_hidden(database):
    table = deriving(table_of(x=[0.5, 512.3292], y=list("ab")), f="x * 2")
    model = grown(table, use=("f",), ignore=("x",))
    if database.name == "mariadb":
        with stops("a numeric type other than a 32-bit float"):
            on_cells(database, model, ["512.3292"], "single")
    else:
        assert on_cells(database, model, ["512.3292"], "single") == "b"


VIEWS = {
    "filtered": "SELECT id, x FROM cells WHERE " + " AND ".join(["LOWER(tag) NOT LIKE '%out'"] * 8),
    "joined": "SELECT c.id, c.x FROM cells c JOIN kept k ON k.id = c.id",
    "correlated": "SELECT id, x FROM cells c WHERE EXISTS (SELECT 1 FROM kept k WHERE k.id = c.id)",
    "grouped": "SELECT MIN(id) AS id, x FROM cells GROUP BY x HAVING MAX(tag) = 'in'",
    "windowed": "SELECT id, x FROM (SELECT id, x, MAX(tag) OVER (PARTITION BY x) AS m FROM cells) w "
    "WHERE m = 'in'",
    "subtracted": "SELECT id, x FROM cells EXCEPT SELECT id, x FROM cells WHERE tag = 'out'",
}


def over_view(database, view, rows, query):
    tables = {
        "cells": ({"id": "whole", "x": "text", "tag": "text"}, rows),
        # Many, so that a planner starts from the cells.
        "kept": ({"id": "whole"}, [(each,) for each in range(-50, 50) if each != 2]),
    }
    return sorted(database.run_over(view, tables, query))


@pytest.mark.parametrize("view", VIEWS)
def test_a_cell_that_a_view_leaves_out_does_not_stop_the_query(database, view):
    model, _ = one_leaf_each(["1", "2", "3"])
    rows = [(1, "1", "in"), (2, "12 kg", "out"), (3, "3", "in")]
    first, _, third = answers(model, model.data.table)
    found = over_view(database, VIEWS[view], rows, query(model, database.dialect))
    assert found == [(1, "1", *first), (3, "3", *third)]


@pytest.mark.parametrize("column", ["prediction", "leaf", "segment", "event_probability"])
def test_each_added_column_stops_at_a_cell_that_a_view_keeps(database, column):
    model, _ = one_leaf_each(["1", "2", "3"])
    model = model.with_event("a")
    text = sql_query(
        model, cleanings(model), DIALECTS[database.dialect], "data", leaf_columns(model, True)
    ).text
    with stops("a numeric type"):
        over_view(database, VIEWS["joined"], [(1, "12 kg", "in")], f"SELECT {column} FROM ({text}) scored")

"""The Python module and PMML, on cells as files spell them, give what `predict` gives or nothing."""

import csv
import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from engine.analysis.prediction import score_file
from engine.data.inference.building import with_kind
from engine.data.inference.kinds import measure
from engine.data.options import ReadOptions
from engine.data.reading import read_table
from engine.data.schema import Schema
from engine.data.table import Column, Kind, Table
from engine.export.writing import write_export
from engine.settings import Algorithm
from tests.engine.export.judges import module_of, pmml_results
from tests.support import grown, table_of


def by_python(model, cells, folder):
    leaf = module_of(model, folder)["leaf"]

    def tried(row):
        try:
            return leaf(row)
        except ValueError:
            return None

    return [tried(row) for row in cells.to_pylist()]


def by_pmml(model, cells, folder):
    results = pmml_results(model, cells, folder)
    return [None if row["prediction"] is None else int(row["leaf"]) for row in results]


@pytest.fixture(params=[by_python, by_pmml])
def run(request, tmp_path):
    """Gives the leaf of each row, or None where the export refuses it."""
    if request.param is by_pmml:
        request.getfixturevalue("java")
    return lambda model, cells: request.param(model, pa.table(cells), tmp_path)


def a_leaf_each(cells, kind=None):
    table = table_of(x=cells, y=[f"c{row}" for row in range(len(cells))])
    return grown(with_kind(table, "x", kind) if kind else table)


def predicted(model, cells, folder):
    with (folder / "new.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("row", "x"), *enumerate(cells)])
    return model.tree.leaf_of(Schema.of(model).read(folder / "new.csv")).tolist()


@pytest.mark.parametrize(
    "name",
    [
        *(f"sql/{name}.csv" for name in ("blank", "decimal-codes", "thousands", "turkish", "umlaut")),
        *(f"scoring/{name}" for name in ("times.csv", "durations.xlsx", "percent.csv", "percent.xlsx")),
        *(f"reading/{name}" for name in ("births.csv", "suffixes.csv", "months.csv", "long-times.sav")),
        "sql/year-month.csv",
        "trees/commas.csv",
    ],
)
def test_the_files_own_cells(run, shared, name):
    table = read_table(shared / "faults" / name)
    table = with_kind(table, "rate", Kind.CATEGORY) if "decimal-codes" in name else table
    model = grown(table, table.columns[-1].name)
    cells = table.cells.select(Schema.of(model).inputs)
    assert run(model, cells) == model.tree.leaf_of(table).tolist()


@pytest.mark.parametrize(
    ("kind", "trained", "new"),
    [
        (Kind.NUMBER, ["-1.200,5", "2,5", "1.200", "1.200.300", " NA"], ["2,51", "1 199", "(3)", "7-", "?"]),
        (Kind.NUMBER, [" $(1,200.50)", " $-   ", "$2.00", "$1,50,000", "−$3"], ["-$1.5", "$ 7", "1e3", ""]),
        (Kind.NUMBER, ["$622K", "$15.8M", "$1.2 bn", "$950", "-$1,500k"], ["$0.7m", "$2 billion", "12"]),
        (Kind.NUMBER, ["1,5 kg", "2,5 kg", "12 kg", "-"], ["1,99kg", "7,5"]),
        (Kind.NUMBER, ["0.5%", "12%", "-3 %", "0%"], ["0.2%", "100%"]),
        (Kind.DATE, ["17/08/45", "1/2/68", "03.04.69", "31/12/99 9:05", "n/a"], ["1/1/01", "2/2/1968"]),
        (Kind.DATE, ["2/13/2024 1:05 PM", "2/13/2024 12:05 AM", "2/13/2024 12:05 PM"], ["2/13/2024 6:00 am"]),
        (Kind.DATE, ["17-Aug-85", "Sep 3, 1985", "4 März 1986", "May-87", "June 1988"], ["1 dec 1985"]),
        (Kind.DATE, ["2024-07", "2024/8/1", "9/2024", "2024-10-01T08:00Z"], ["2024-07-20 10:00:00.5"]),
        (Kind.TIME, ["9:05", "25:00:00", "-0:00:01.5", "0:00", "?", "100:30"], ["17:02:29", "-3:00"]),
        (Kind.TIME, ["12:30 AM", "9:05 a.m.", "12:00 PM", "3 pm", "11:59:59 PM"], ["10:40", "1:29 pm"]),
        (Kind.TIME, ["1:23.4", "59:30", "1:02:10", "2:05"], ["1:44", "30:00.5"]),
        (
            Kind.CATEGORY,
            ["İzmir", "ΟΔΟΣ", "Straße", "New York", "?"],
            ["οδος", "STRASSE", "new  york.", "#N/A"],
        ),
        (Kind.CATEGORY, ["0.5", "1.25", "7", "-0.1"], ["0.50", ".5", "007", "7.00", "1,25", "-.10", "70"]),
        (Kind.ORDERED, ["1", "2", "5", "10", None], ["0", "1.5", "3", "3.5", "4", "5.0", "99", ""]),
        (Kind.ORDERED, ["S", "L", "XL"], ["xs", "M", "XXL", " l "]),
    ],
)
def test_spellings_in_the_training_file_and_a_new_one(run, tmp_path, kind, trained, new):
    model = a_leaf_each(trained, kind)
    assert len(model.tree.leaves) == len(trained)
    assert run(model, {"x": trained + new}) == predicted(model, trained + new, tmp_path)


@pytest.mark.parametrize(
    ("kind", "trained", "doubtful"),
    [
        (Kind.NUMBER, ["1 kg", "20 kg"], ["3 lb", "many", "1,2,3", "5%", "1 2"]),
        (Kind.NUMBER, ["5%", "50%"], ["0.47", "1", "$5"]),
        (Kind.DATE, ["2024-01-05", "2024-03-05"], ["01/02/2024", "2024-13-01", "soon"]),
        (Kind.DATE, ["13/01/2024", "13/03/2024"], ["02/13/2024"]),
        (Kind.TIME, ["9:00", "17:00"], ["0.5", "9:75", "13:00 pm"]),
        (Kind.ORDERED, ["low", "high"], ["purple"]),
    ],
)
def test_a_doubtful_cell_gets_no_prediction(run, kind, trained, doubtful):
    assert run(a_leaf_each(trained, kind), {"x": trained + doubtful}) == [1, 2, *[None] * len(doubtful)]


@pytest.mark.parametrize(
    ("kind", "cells", "unread"),
    [
        (Kind.TIME, ["1:00:00", "2h 50m", "1 day, 2:00:00"], "'2h 50m', '1 day, 2:00:00'"),
        (Kind.DATE, ["2024-01-01T10:00Z", "2024-01-01T10:00-02:30", "45400"], "'45400', '2024-01-01T10"),
    ],
)
def test_pmml_says_what_it_cannot_read(tmp_path, java, kind, cells, unread):
    model = a_leaf_each(cells, kind)
    leaves = model.tree.leaf_of(model.data.table).tolist()
    check, note = write_export(model, "pmml", tmp_path / "tree.pmml")
    assert "not on the file's own spellings" in check.text
    assert f"cannot read {unread}" in note.text
    assert "<Annotation>'x' is read as text" in (tmp_path / "tree.pmml").read_text("utf-8")
    assert by_pmml(model, pa.table({"x": cells}), tmp_path) == [leaves[0], None, None]
    assert by_python(model, pa.table({"x": cells}), tmp_path) == leaves


SPELLERS = [
    (Kind.NUMBER, lambda n: f"${n * 7.31 - 900:,.2f}"),
    (Kind.NUMBER, lambda n: f"{n * 37.5:,.1f} €".translate(str.maketrans(",.", ".,"))),
    (Kind.NUMBER, lambda n: f"${n / 10}{'KMB'[n % 3]}"),
    (Kind.NUMBER, lambda n: f"{n / 8}%"),
    (Kind.DATE, lambda n: f"{n % 28 + 1}/{n % 12 + 1}/{n % 55 + 45} {n % 24}:{n % 60:02}"),
    (
        Kind.DATE,
        lambda n: f"{datetime.datetime(1990, 1, 1) + n * datetime.timedelta(hours=701):%b %d, %Y %I:%M %p}",
    ),
    (Kind.DATE, lambda n: f"{n % 60 + 1970}-{n % 12 + 1:02}-{n % 28 + 1:02}"),
    (Kind.TIME, lambda n: f"{n % 40}:{n * 7 % 60:02}:{n % 60:02}"),
    (Kind.TIME, lambda n: f"{n % 12 + 1}:{n * 7 % 60:02} {'ap'[n % 5 > 2]}m"),
]


@pytest.mark.parametrize("seed", range(len(SPELLERS)))
def test_a_mistyped_cell_is_read_as_treewright_reads_it_or_not_at_all(run, seed):
    random, (kind, spell) = np.random.default_rng(seed), SPELLERS[seed]
    own = [spell(int(number)) for number in random.integers(0, 1000, 150)]
    model = grown(with_kind(table_of(x=own, y=random.normal(size=150)), "x", kind))
    tree, slips = model.tree, []
    for text in own * 2:
        at = random.integers(len(text) + 1)
        slips.append(text[:at] + random.choice([*"0139.,-:/ ()", ""]) + text[at + random.integers(2) :])
    values = measure(pa.array(own * 2 + slips), tree.columns[0]).values[300:]
    leaves = tree.leaf_of(Table(tuple(Column(spec, values) for spec in tree.columns))).tolist()
    got = run(model, {"x": own + slips})
    assert got[:150] == tree.leaf_of(model.data.table).tolist()
    pairs = zip(slips, got[150:], leaves, strict=True)
    assert [text for text, leaf, right in pairs if leaf not in (None, right)] == []


def test_a_deep_tree_refuses_too(run):
    model = grown(table_of(x=[f"${row}" for row in range(300)], y=np.arange(300) % 2))
    assert run(model, {"x": ["$299", "many"]}) == [model.tree.leaf_of(model.data.table)[-1], None]


def test_a_32_bit_value_at_a_cut(tmp_path, java):
    doses = np.array([4.7, 4.8, 4.9, 5.0] * 5, np.float32)
    pyarrow.parquet.write_table(pa.table({"x": doses, "y": list("aabb") * 5}), tmp_path / "doses.parquet")
    model = grown(read_table(tmp_path / "doses.parquet"), algorithm=Algorithm.C45)
    assert model.tree.split(0).cuts == (4.8,)
    predict = module_of(model, tmp_path)["predict"]
    assert [predict({"x": dose}) for dose in doses[:4]] == list("aabb")
    assert by_pmml(model, pa.table({"x": doses[:4].tolist()}), tmp_path) == [1, 1, 2, 2]


@pytest.mark.parametrize("kind", [Kind.TIME, Kind.NUMBER])
def test_python_takes_times_of_any_usual_type(tmp_path, kind):
    predict = module_of(a_leaf_each(["9:00", "15:00", "30:00:00"], kind), tmp_path)["predict"]
    times = (datetime.time(9, 30), datetime.timedelta(hours=14), pd.Timedelta(days=2))
    assert [predict({"x": time}) for time in times] == ["c0", "c1", "c2"]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_scored_file_keeps_its_own_fractions(tmp_path, suffix):
    (tmp_path / "new.csv").write_text("row,x\n1,0.05\n2,0.47\n")
    output = tmp_path / f"scored.{suffix}"
    score_file(a_leaf_each(["5%", "50%"]), tmp_path / "new.csv", output, ReadOptions(percent="0.12"))
    if suffix == "xlsx":
        rows = [row[1:3] for row in openpyxl.load_workbook(output).active.values][1:]
    else:
        rows = [(row["x"], row["prediction"]) for row in pyarrow.parquet.read_table(output).to_pylist()]
    assert rows == [(0.05, "c0"), (0.47, "c1")]

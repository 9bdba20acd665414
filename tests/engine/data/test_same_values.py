"""A value means the same in every format, in training and in scoring."""

import json
import sqlite3
from contextlib import closing
from datetime import date, time, timedelta
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from engine.data import arrow
from engine.data.filters import matching_rows
from engine.data.options import ChoiceNeeded, ReadOptions
from engine.data.reading import read_table
from engine.data.schema import Schema
from engine.data.table import ColumnSpec, Kind
from engine.data.text import value_text
from engine.data.values.singles import shortest_decimals
from engine.editing.typed import typed_value
from engine.errors import InputError
from engine.export.records import model_json
from engine.settings import Algorithm
from tests.support import grown

SIZES = ("S", "M", "L", "XL")
ORDERED = ReadOptions(kinds=(("size", "ordered"),))


def random_columns(seed, rows=120):
    """Plain values: `at` and `took` in seconds, `off` in tenths of a percent, and `day` from 2024."""
    random = np.random.default_rng(seed)
    draws = random.random((8, rows))
    signal = (draws > 0.5).sum(axis=0) + random.normal(size=rows)
    columns = {
        "amount": (draws[0] * 900 - 300).round(2),
        "dose": (draws[1] * 9).round(1),
        "off": (draws[2] * 1200).astype(int),
        "at": (draws[3] * 86_400).astype(int),
        "took": (draws[4] * 4000).astype(int) * 60,
        "day": (draws[5] * 300).astype(int),
        "size": np.take(SIZES, (draws[6] * 4).astype(int)),
        "town": np.take(["Ayr", "Bath", "Cork"], (draws[7] * 3).astype(int)),
    }
    blanked = {
        name: [None if random.random() < 0.05 else value for value in values.tolist()]
        for name, values in columns.items()
    }
    return blanked | {"y": np.where(signal > 4, "yes", "no").tolist()}


def converted(columns, **ways):
    return {
        name: [None if value is None else ways.get(name, lambda same: same)(value) for value in values]
        for name, values in columns.items()
    }


def rows_of(columns):
    return list(zip(*columns.values(), strict=True))


def clock(seconds):
    return time(seconds // 3600, seconds // 60 % 60, seconds % 60)


def day_of(days):
    return date(2024, 1, 1) + timedelta(days)


def with_sign(tenths):
    return f"{tenths / 10}%"


def lasting(seconds):
    return timedelta(seconds=seconds)


def as_typed(columns, **ways):
    usual = {
        "off": with_sign,
        "at": lambda seconds: str(clock(seconds)),
        "took": lambda seconds: f"{seconds // 3600}:{seconds // 60 % 60:02}",
        "day": lambda days: str(day_of(days)),
    }
    return converted(columns, **usual | ways)


def save_csv(columns, path):
    texts = as_typed(columns, at=lambda seconds: clock(seconds).strftime("%I:%M:%S %p"))
    pd.DataFrame(texts).to_csv(path, index=False)


def save_json(columns, path):
    texts = as_typed(columns, took=lambda seconds: pd.Timedelta(seconds=seconds).isoformat())
    path.write_text("\n".join(json.dumps(dict(zip(texts, row, strict=True))) for row in rows_of(texts)))


def save_sqlite(columns, path):
    texts = as_typed(columns, took=lambda seconds: str(lasting(seconds)))
    with closing(sqlite3.connect(path)) as database:
        pd.DataFrame(texts).to_sql("rows", database, index=False)


def save_xlsx(columns, path):
    book = openpyxl.Workbook()
    cells = converted(columns, off=lambda tenths: tenths / 1000, at=clock, took=lasting, day=day_of)
    for row in [tuple(cells), *rows_of(cells)]:
        book.active.append(row)
    for cell in book.active["C"]:
        cell.number_format = "0.0%"
    book.save(path)


def save_ods(columns, path):
    def number(value):
        return {"valuetype": "float", "value": value}

    def timed(seconds):
        period = f"PT{seconds // 3600:02}H{seconds // 60 % 60:02}M{seconds % 60:02}S"
        return {"valuetype": "time", "timevalue": period}

    cells = converted(
        columns,
        amount=number,
        dose=number,
        off=lambda tenths: {"valuetype": "percentage", "value": tenths / 1000},
        at=timed,
        took=timed,
        day=lambda days: {"valuetype": "date", "datevalue": str(day_of(days))},
    )
    book, sheet = OpenDocumentSpreadsheet(), Table(name="Rows")
    for values in [tuple(cells), *rows_of(cells)]:
        sheet.addElement(row := TableRow())
        for value in values:
            row.addElement(
                cell := TableCell(valuetype="string") if isinstance(value, str) else TableCell(**value or {})
            )
            if isinstance(value, str):
                cell.addElement(P(text=value))
    book.spreadsheet.addElement(sheet)
    book.save(path)


def save_arrow(write, columns, path):
    cells = converted(columns, off=with_sign, at=clock, took=lasting, day=day_of)
    write(pa.table(cells | {"dose": pa.array(cells["dose"], pa.float32())}), path)


def save_labelled(write, formats, columns, path):
    frame = pd.DataFrame(converted(columns, off=with_sign, day=day_of))
    write(frame.fillna({"off": "", "size": "", "town": ""}), path, variable_format=formats)


def save_dta(columns, path):
    frame = pd.DataFrame(as_typed(columns)).fillna(
        dict.fromkeys(("off", "at", "took", "day", "size", "town"), "")
    )
    frame.astype({"dose": "float32"}).to_stata(path, write_index=False)


SAVERS = {
    "csv": save_csv,
    "jsonl": save_json,
    "sqlite": save_sqlite,
    "xlsx": save_xlsx,
    "ods": save_ods,
    "parquet": partial(save_arrow, pyarrow.parquet.write_table),
    "feather": partial(save_arrow, pyarrow.feather.write_feather),
    "sav": partial(save_labelled, pyreadstat.write_sav, {"at": "TIME8", "took": "DTIME12"}),
    "xpt": partial(save_labelled, pyreadstat.write_xport, {"at": "TOD8", "took": "TIME9"}),
    "dta": save_dta,
}


@pytest.mark.parametrize(("seed", "algorithm"), [(0, Algorithm.CART), (1, Algorithm.C45)])
def test_any_two_formats_give_one_tree_and_score_alike(seed, algorithm, tmp_path):
    columns = random_columns(seed)
    paths = [tmp_path / f"table.{suffix}" for suffix in SAVERS]
    for path, save in zip(paths, SAVERS.values(), strict=True):
        save(columns, path)
    meant = converted(columns, off=lambda tenths: tenths / 10, day=lambda days: (19_723 + days) * 86_400)
    first = None
    for path in paths:
        table = read_table(path, ORDERED)
        assert "".join(spec.kind[0] for spec in table.specs) == "nnnttdocc", path.name
        for name in list(columns)[:6]:
            np.testing.assert_array_equal(
                table[name].values, np.array(meant[name], float), f"{path.name} {name}"
            )
        model = grown(table, algorithm=algorithm)
        first = first or model
        assert model_json(model)["nodes"] == model_json(first)["nodes"], path.name
        for other in paths:
            scored = Schema(model.tree.columns, list(columns)[:-1]).read(other)
            np.testing.assert_array_equal(model.tree.leaf_of(scored), model.tree.leaf_of(table), other.name)
    assert len(first.tree.used_columns) >= 6


def test_a_32_bit_value_is_what_numpy_prints():
    random = np.random.default_rng(0)
    anything = random.integers(0, 2**32, 20_000, np.uint32).view(np.float32)
    usual = (random.normal(size=20_000) * 10.0 ** random.integers(-6, 5, 20_000)).astype(np.float32)
    for singles in (anything, usual, (2.0 ** np.arange(-149, 128)).astype(np.float32)):
        printed = [float(str(value)) for value in singles]
        np.testing.assert_array_equal(shortest_decimals(arrow.from_numpy(singles)), printed)


@pytest.fixture
def scoring(shared):
    return shared / "faults" / "scoring"


@pytest.fixture
def predictions(treewright, tmp_path):
    def run(training, new, *flags, grow=()):
        project, output = tmp_path / "tree.treewright", tmp_path / "out.csv"
        target = read_table(training).columns[-1].name
        assert treewright("grow", training, "--target", target, "-o", project, *grow)[0] == 0
        output.unlink(missing_ok=True)
        code, _, errors = treewright("predict", project, new, "-o", output, *flags)
        assert output.exists() == (code == 0)
        return errors if code else pd.read_csv(output)

    return run


def test_times_of_day_are_cut_once(scoring, predictions):
    scored = predictions(scoring / "times.csv", scoring / "times-new.csv")
    assert (scored["prediction"] == scored["busy"]).mean() >= 0.99 and scored["leaf"].nunique() == 2
    tree = grown(read_table(scoring / "times.csv"), "busy", max_depth=1).tree
    assert "14:50" < value_text(tree.columns[0], tree.split(0).cuts[0]) < "15:10"


@pytest.mark.parametrize("name", ["durations", "percent"])
@pytest.mark.parametrize("suffixes", [("csv", "xlsx"), ("xlsx", "csv")])
def test_a_workbook_and_its_csv_predict_alike(scoring, predictions, name, suffixes):
    training, other = (scoring / f"{name}.{suffix}" for suffix in suffixes)
    own, scored = predictions(training, training), predictions(training, other)
    assert scored["prediction"].tolist() == own["prediction"].tolist()
    assert (scored["prediction"] == scored.iloc[:, 1]).mean() > 0.95


def test_25_hours_are_not_one(shared):
    column = read_table(shared / "faults/reading/long-times.sav")["t"]
    assert column.kind is Kind.TIME and column.values.tolist() == [3600, 90_000, 7200, 100]


def test_statas_times_are_milliseconds(tmp_path):
    frame = pd.DataFrame({"at": [90_000_000.0, 1500.0]})
    pyreadstat.write_dta(frame, path := tmp_path / "a.dta", variable_format={"at": "%tcHH:MM:SS"})
    assert read_table(path)["at"].values.tolist() == [90_000, 1.5]


def test_statas_floats_are_cut_and_found_as_typed(scoring):
    table = read_table(scoring / "float32.dta")
    tree = grown(table, "ok", algorithm=Algorithm.C45).tree
    assert tree.split(0).cuts == (4.7,) and matching_rows(table, ["dose = 4.7"]).any()
    scored = Schema(tree.columns, ["dose"]).read(scoring / "float32.csv")
    np.testing.assert_array_equal(tree.prediction[tree.leaf_of(scored)], scored["ok"].values)


def test_spss_measure_decides(shared, tmp_path):
    table = read_table(shared / "faults/reading/measures.sav")
    assert [spec.kind for spec in table.specs] == ["ordered", "category", "number", "number", "category"]
    frame, path = pd.DataFrame({"pain": [10.0, 0, 2, 7, 9]}), tmp_path / "a.sav"
    ends = {"pain": {0: "None", 10: "Worst"}}
    pyreadstat.write_sav(frame, path, variable_measure={"pain": "ordinal"}, variable_value_labels=ends)
    specs = read_table(path).specs
    assert specs[0].labels == ("None", "2", "7", "9", "Worst")
    (path := tmp_path / "new.csv").write_text("pain\n10\n6\n3\n")
    assert Schema(specs, ["pain"]).read(path)["pain"].values.tolist() == [4, 2, 1]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_predictions_are_read_back(scoring, treewright, tmp_path, suffix):
    (own := tmp_path / "own.csv").write_text(
        "+/- score,lead,off,y\n" + "@home,-0:05,7%,=a\n@away,0:10,55%,-b\n" * 15
    )
    for source, target in ((scoring / "signs.csv", "result"), (own, "y")):
        project, output = tmp_path / f"{target}.treewright", tmp_path / f"{target}.{suffix}"
        assert treewright("grow", source, "--target", target, "-o", project)[0] == 0
        assert treewright("predict", project, source, "-o", output)[0] == 0
        code, printed, _ = treewright("evaluate", project, output)
        expected = treewright("evaluate", project, source)[1]
        assert code == 0 and printed.replace(output.name, source.name) == expected
        table, again = read_table(source), read_table(output)
        for column in table.columns:
            assert again[column.name].spec.labels == column.spec.labels
            np.testing.assert_array_equal(again[column.name].values, column.values)


def written(path, cells):
    path.write_text("x;y\n" + "".join(f"{cell};{'ab'[at % 2]}\n" for at, cell in enumerate(cells)))
    return path


@pytest.mark.parametrize(
    ("training", "new", "answer"),
    [
        (["7%", "55%"], ["0.07", "0.55"], "0.12"),
        (["7%", "55%"], ["7", "55"], "12"),
        (["0.07", "0.55"], ["7%", "55%"], "0.12"),
        (["7", "55"], ["7%", "55%"], "12"),
    ],
)
def test_percent_signs_on_one_side_are_a_question(predictions, tmp_path, training, new, answer):
    files = written(tmp_path / "old.csv", training * 20), written(tmp_path / "new.csv", new)
    assert "--percent 12 or --percent 0.12" in predictions(*files)
    assert predictions(*files, "--percent", answer)["prediction"].tolist() == ["a", "b"]
    table = read_table(files[0])
    scored = Schema(table.specs, ["x"]).read(files[1], ReadOptions(percent=answer))
    assert scored["x"].values.tolist() == table["x"].values[:2].tolist()


def test_a_workbooks_column_has_one_scale(tmp_path):
    book = openpyxl.Workbook()
    book.active.title, sheet = "Notes", book.create_sheet("Rows")
    formats = ["0%", '0.0" %"', "[Red]0.00%;-0%", "0.0"]
    for row, values in enumerate([["a", "b", "c", "d"], *[[0.07, 7, 0.12345, 0.07]] * 4], 3):
        for place, (value, look) in enumerate(zip(values, formats, strict=True), 27):
            sheet.cell(row, place, value).number_format = "General" if row == 4 else look
    book.save(path := tmp_path / "book.xlsx")
    assert [(column.spec.unit, column.values.tolist()) for column in read_table(path).columns][::2] == [
        ("%", [7] * 4),
        ("%", [12.345] * 4),
    ]
    assert [column.values.tolist() for column in read_table(path).columns][1::2] == [[7] * 4, [0.07] * 4]


@pytest.mark.parametrize(
    ("known", "new", "nearest"),
    [
        (["8", "12", "16"], ["9", "15", "21", "-1", "10"], ["8", "16", "16", "8", "8"]),
        (["S", "M", "XXL"], ["xs", "XL"], ["S", "XXL"]),
        (["18-24", "25-34", "55-64"], ["45-54", "under 18", "65+"], ["55-64", "18-24", "55-64"]),
        (["9:00", "11:00", "15:00"], ["2 PM", "9:10"], ["15:00", "9:00"]),
        (["A", "B", "E"], ["D", "G"], ["E", "E"]),
        (["30", "20", "10"], ["28", "5"], ["30", "10"]),
    ],
)
def test_an_unseen_ordered_value_goes_by_its_place(tmp_path, known, new, nearest):
    specs = read_table(written(tmp_path / "old.csv", known), ReadOptions(orders=(("x", tuple(known)),))).specs
    values = Schema(specs, ["x"]).read(written(tmp_path / "new.csv", new))["x"].values
    assert [value_text(specs[0], value) for value in values] == nearest


def test_filters_and_cuts_may_lie_between_ordered_values(tmp_path):
    table = read_table(written(tmp_path / "a.csv", [8, 12, 16]), ReadOptions(kinds=(("x", "ordered"),)))
    assert matching_rows(table, ["x >= 13"]).tolist() == [False, False, True]
    assert typed_value(table["x"].spec, "15") == 1


def test_an_ordered_value_without_a_place_is_a_question(predictions, tmp_path):
    files = (
        written(tmp_path / "old.csv", ["cadet", "major"] * 20),
        written(tmp_path / "new.csv", ["general"] * 2),
    )
    run = partial(predictions, *files, grow=("--order", "x=cadet,major"))
    assert "'general', with no place in its order" in run()
    assert run("--order", "x=cadet,major,general")["prediction"].tolist() == ["b", "b"]
    assert len(run("--unreadable", "blank")) == 2


def test_an_unseen_class_is_not_moved_to_a_known_one(tmp_path):
    specs = read_table("x,y\n1,low\n2,high\n", ReadOptions(kinds=(("y", "ordered"),))).specs
    (path := tmp_path / "new.csv").write_text("x,y\n1,low\n2,very high\n")
    assert Schema(specs, ["x"], ["y"]).read(path)["y"].values.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("training", "new", "cause"),
    [
        (["1", "2"], ["1", "2", "1 or 2"], "'1 or 2'"),
        (["9:00", "17:00"], ["9:00", "17:00", "noon"], "'noon'"),
        (["male", "female"], ["1", "2"] * 10, "none of the values"),
    ],
)
def test_cells_that_fit_nothing_are_a_question(tmp_path, training, new, cause):
    specs = read_table(written(tmp_path / "old.csv", training)).specs
    path = written(tmp_path / "new.csv", new)
    with pytest.raises(ChoiceNeeded, match=cause):
        Schema(specs, ["x"]).read(path)
    assert np.isnan(Schema(specs, ["x"]).read(path, ReadOptions(unreadable="blank"))["x"].values[-1])


def test_minutes_are_not_scored_as_hours(tmp_path):
    short = written(tmp_path / "short.csv", ["3:45", "4:10", "2:58"])
    minutes = written(tmp_path / "minutes.csv", ["0:03:45", "0:04:10", "0:02:58"])
    for training, new in ((short, minutes), (minutes, short)):
        with pytest.raises(InputError, match="write it 0:45:30"):
            Schema(read_table(training).specs, ["x"]).read(new)


@pytest.mark.parametrize(
    ("cells", "known"),
    [
        (pa.array([0.5, 4.7], pa.float32()), ("0.5", "4.7")),
        (pa.array([0.5, 4.7], pa.float32()), ("0.5", "4.699999809265137")),
        (pa.array([timedelta(0), timedelta(hours=25)]), ("0", "90000", "open")),
    ],
)
def test_labels_of_format_1_are_found_in_typed_cells(tmp_path, cells, known):
    pyarrow.parquet.write_table(pa.table({"x": cells}), path := tmp_path / "a.parquet")
    assert Schema([ColumnSpec("x", Kind.CATEGORY, known)], ["x"]).read(path)["x"].values.tolist() == [0, 1]


def test_columns_of_format_1_take_cells_as_they_are_stored(shared, scoring):
    def read(path, *fields, **more):
        spec = ColumnSpec(*fields, **more)
        return Schema([spec], [spec.name]).read(path)[spec.name].values.tolist()

    def first_column(path):
        return [cell.value for cell in openpyxl.load_workbook(path).active["A"][1:]]

    path = scoring / "percent.xlsx"
    assert read(path, "discount", Kind.NUMBER, stored_in="sheet") == first_column(path)
    with pytest.raises(ChoiceNeeded, match="--percent"):
        read(path, "discount", Kind.NUMBER)
    path = scoring / "durations.xlsx"
    seconds = [value.total_seconds() for value in first_column(path)]
    assert read(path, "open_for", Kind.NUMBER) == seconds
    path = scoring / "float32.dta"
    assert read(path, "dose", Kind.NUMBER) == pd.read_stata(path)["dose"].astype(float).tolist()
    wrapped = ("00:01:40", "01:00:00", "02:00:00")
    assert read(shared / "faults/reading/long-times.sav", "t", Kind.ORDERED, wrapped) == [1, 1, 2, 0]
    path = shared / "faults/reading/measures.sav"
    assert read(path, "educ", Kind.NUMBER) == pd.read_spss(path)["educ"].tolist()

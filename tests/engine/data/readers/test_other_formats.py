"""R's files, ARFF as Weka reads it, unusual workbooks and databases, and files that are no tables."""

import json
import os
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import rdata
from rdata.conversion import ConverterFromPythonToR, convert_python_to_r_data
from rdata.conversion.to_r import build_r_list
from rdata.unparser import unparse_file

from engine.data.options import ReadOptions
from engine.data.readers import columnar, content
from engine.data.readers.database import read_only_uri
from engine.data.reading import read_table
from engine.errors import InputError
from tests.engine.data.forms import lines


@pytest.mark.parametrize(
    ("name", "rows", "first"),
    [
        ("table.rds", 20, ["x|y"]),
        ("flat.xlsx", 5, ["column_1|column_2", "1|1", "2|0"]),
        ("virtual-table.sqlite", 2, ["x|y"]),
        ("tabs.arff", 2, ["x|c", "1|a", "2|b"]),
        ("comment.arff", 2, ["x|c", "1|a", "2|b"]),
        ("date-format.arff", 2, ["d|c", "2024-02-01|a", "2024-04-03|b"]),
    ],
)
def test_they_open(shared, name, rows, first):
    table = read_table(shared / "faults/reading" / name)
    assert (table.rows, lines(table)[: len(first)]) == (rows, first)


@pytest.mark.parametrize("compression", ["gzip", "bzip2", "xz", None])
@pytest.mark.parametrize("layout", ["xdr", "ascii"])
def test_an_r_workspace_gives_its_largest_data_frame_or_the_one_named(compression, layout, tmp_path):
    people = pd.DataFrame(
        {"age": pd.array([30, None, 7], "Int32"), "town": pd.Categorical(["Köln", None, "Ulm"])}
    )
    objects = {"few": pd.DataFrame({"x": [1.5]}), "people": people, "numbers": np.arange(99.0)}
    rdata.write_rda(path := tmp_path / "all.RData", objects, compression=compression, file_format=layout)
    table = read_table(path)
    assert (lines(table), table.source.sheets) == (["age|town", "30|Köln", "|", "7|Ulm"], ("few", "people"))
    assert lines(read_table(path, ReadOptions(sheet="few"))) == ["x", "1.5"]


def test_rs_dates_and_ordered_factors(tmp_path):
    frame = pd.DataFrame({"day": [19_753.0, np.nan], "at": [86_460.0, 0], "size": np.int32([2, 1])})
    data = convert_python_to_r_data(frame)
    convert = ConverterFromPythonToR().convert_to_r_object
    classes = [
        {"class": ["Date"]},
        {"class": ["POSIXct", "POSIXt"]},
        {"levels": ["wee", "big"], "class": ["ordered", "factor"]},
    ]
    for column, attributes in zip(data.object.value, classes, strict=True):
        symbol = ConverterFromPythonToR().convert_to_r_sym
        column.attributes = build_r_list(
            [(symbol(key), convert(np.array(v))) for key, v in attributes.items()]
        )
        column.info.object = column.info.attributes = True
    unparse_file(path := tmp_path / "a.rds", data, file_type="rds")
    table = read_table(path)
    assert lines(table) == ["day|at|size", "2024-01-31|1970-01-02 00:01:00|big", "|1970-01-01|wee"]
    assert (table["size"].kind, table["size"].spec.labels) == ("ordered", ("wee", "big"))


def test_an_r_file_without_a_data_frame(tmp_path):
    rdata.write_rds(path := tmp_path / "model.rds", {"weights": np.arange(3.0)})
    with pytest.raises(InputError, match="holds no data frame"):
        read_table(path)


def test_arff_with_remarks_white_space_and_a_date_format():
    table = read_table(
        "@relation r % about\n@attribute x numeric % in cm\n@attribute c {'5% off' 'a b'}\n"
        "@attribute d date \"d MMM yyyy 'at' H:mm\"\n@data % rows\n"
        "1 '5% off'\t'3 Feb 2024 at 9:05' % it's first\n2, 'a b' , ?\n"
    )
    assert lines(table) == ["x|c|d", "1|5% off|2024-02-03 09:05:00", "2|a b|"]


def test_a_workbook_may_keep_its_parts_in_any_folder(tmp_path):
    pd.DataFrame({"x": [1, 2]}).to_excel(usual := tmp_path / "usual.xlsx", index=False)
    with zipfile.ZipFile(usual) as source, zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as moved:
        for name in source.namelist():
            moved.writestr(name.replace("xl/", "book/"), source.read(name).replace(b"xl/", b"book/"))
    assert lines(read_table(path)) == ["x", "1", "2"]


def test_a_table_that_needs_an_extension_does_not_hide_the_others(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.db")) as database:
        database.executescript(
            "CREATE TABLE t (x); INSERT INTO t VALUES (1); PRAGMA writable_schema = ON;"
            "INSERT INTO sqlite_master VALUES ('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING vec0()')"
        )
    assert lines(read_table(path)) == ["x", "1"]
    with pytest.raises(InputError, match="no such module: vec0"):
        read_table(path, ReadOptions(sheet="v"))


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\my rows.db"), "file:////server/share/my%20rows.db"),
        (PureWindowsPath(r"C:\data\a#1.db"), "file:///C:/data/a%231.db"),
        (PurePosixPath("/data/a?.db"), "file:///data/a%3F.db"),
    ],
)
def test_a_databases_uri_never_names_a_host(path, uri):
    assert read_only_uri(path) == f"{uri}?mode=ro"


@pytest.mark.skipif(os.name == "nt", reason="two slashes would name a real share")
def test_sqlite_takes_a_path_that_begins_like_a_shares(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.db")) as database:
        database.executescript("CREATE TABLE t (x); INSERT INTO t VALUES (1)")
    assert read_table(Path(f"/{path}")).rows == 1


TREE = "Tree=0\nnum_leaves=3\nsplit_feature=0 1\nthreshold=1.5 2.5\nleaf_value=0.1 -0.2 0.3\nshrinkage=1\n\n"


@pytest.mark.parametrize(
    "content",
    [
        "tree\nversion=v4\nnum_class=1\nfeature_names=a b c\n\n" + TREE * 5 + "end of trees\n",
        "booster[0]:\n0:[f2<2.45] yes=1,no=2,missing=1\n\t1:leaf=0.43\n\t2:leaf=-0.22\n" * 5,
        json.dumps({"learner": {"trees": [[1, 2]]}, "version": [2, 0]}),
        "name: shop\nversion: 2\nservices:\n  web:\n    image: a\n    port: 80\n",
        "1 1:0.5 3:2\n-1 2:0.25 3:1\n1 1:4 2:1\n",
        "\x89HDF\r\n\x1a\n" + "\0\0\1\x08" * 200,
        "Obj\x01\x04\x16avro.schema" + "\x02\x04\xe4\x06" * 200,
    ],
    ids=["lightgbm", "xgboost dump", "json model", "yaml", "libsvm", "hdf5", "avro"],
)
def test_another_format_is_neither_a_table_nor_blamed_on_its_encoding(content, tmp_path):
    (path := tmp_path / "file").write_bytes(content.encode("latin-1"))
    with pytest.raises(InputError, match=r"no table|not a (table|list of records)|not text") as refusal:
        read_table(path)
    assert "encoding" not in str(refusal.value)


@pytest.mark.parametrize("size", [0, 50, 5000])
def test_text_that_is_cut_short_or_grows_while_it_loads_is_refused(size, tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text("x\n" + "1\n" * 100)
    # After the file's size is taken, and before its bytes are.
    changing = SimpleNamespace(
        fromfile=lambda *at: os.truncate(path, size) or np.fromfile(*at), uint8=np.uint8
    )
    monkeypatch.setattr(content, "np", changing)
    with pytest.raises(InputError, match="changed while it was being read"):
        read_table(path)


def test_parquet_that_is_cut_short_while_it_loads_is_refused(tmp_path, monkeypatch):
    pd.DataFrame({"x": np.random.default_rng(0).random(100_000)}).to_parquet(path := tmp_path / "a.parquet")
    monkeypatch.setattr(columnar, "check_size", lambda *_: os.truncate(path, 50))
    with pytest.raises(InputError, match="changed while it was being read"):
        read_table(path)

"""Release 0.1 grew and saved these projects, and predicted with them. Each tree asks about every column.

Their files hold what is now read in another way: times, durations, two-digit years, suffixes, months, ticked
lists, class codes, a sheet's percentages, 32-bit floats, SPSS's measures, and a stray word among numbers.
"""

import csv
import json
import re
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm
from engine.tree.words import edge_words
from tests.engine.project.same import assert_same
from tests.support import grown, table_of

FOLDER = Path(__file__).parent / "fixtures" / "release-0.1"
PREDICTED = json.loads((FOLDER / "predicted.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", PREDICTED)
def test_it_predicts_what_it_did_on_its_own_file_also_once_saved_again(treewright, tmp_path, name):
    old, new, out = (
        (FOLDER / name).with_suffix(".treewright"),
        tmp_path / "new.treewright",
        tmp_path / "o.csv",
    )
    project = load_project(old)
    assert len(project.model.tree.used_columns) == len(project.model.tree.columns) - 1
    save_project(project, new)
    assert_same(project, load_project(new))
    for path in (old, new):
        code, _, error = treewright("predict", path, FOLDER / name, "-o", out)
        assert code == 0, error
        with out.open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert {key: [row[key] for row in rows] for key in ("leaf", "prediction")} == PREDICTED[name]


@pytest.mark.parametrize("name", PREDICTED)
def test_it_can_be_recounted_on_its_own_file(treewright, tmp_path, name):
    old, new = (FOLDER / name).with_suffix(".treewright"), tmp_path / "new.treewright"
    code, _, error = treewright("edit", old, "--recount", FOLDER / name, "-o", new)
    assert code == 0, error
    before, after = load_project(old).model.tree, load_project(new).model.tree
    assert after.train.rows.tolist() == before.train.rows.tolist()
    assert after.prediction.tolist() == pytest.approx(before.prediction.tolist())


def leaves(treewright, project, data, *flags):
    out = data.with_name("out.csv")
    code, _, error = treewright("predict", project, data, "-o", out, *flags)
    return error if code else pd.read_csv(out)["leaf"].tolist()


def test_grown_on_32_bit_numbers_it_predicts_alike_on_their_text(treewright, tmp_path):
    frame = pd.read_parquet(FOLDER / "narrow.parquet")
    frame["dose"] = frame["dose"].astype(str)
    frame.to_parquet(tmp_path / "text.parquet")
    found = leaves(treewright, FOLDER / "narrow.treewright", tmp_path / "text.parquet")
    assert list(map(str, found)) == PREDICTED["narrow.parquet"]["leaf"]


def save_as_its_copy_without_rows(project, path):
    """Such a copy names no file, and 0.1 noted nothing else of its format."""
    save_project(without_rows(project), whole := path.with_name("whole.treewright"))
    with zipfile.ZipFile(whole) as new, zipfile.ZipFile(path, "w") as old:
        for name in new.namelist():
            old.writestr(name, re.sub(rb'"stored_in":"\w*"', b'"stored_in":""', new.read(name)))


@pytest.mark.parametrize("name", PREDICTED)
def test_its_copy_without_rows_predicts_what_it_did_or_asks(treewright, tmp_path, name):
    copy, data = tmp_path / "copy.treewright", Path(shutil.copy(FOLDER / name, tmp_path))
    save_as_its_copy_without_rows(load_project((FOLDER / name).with_suffix(".treewright")), copy)
    found = leaves(treewright, copy, data)
    if name == "typed.xlsx":
        assert "--percent" in found
        found = leaves(treewright, copy, data, "--percent", "0.12")
    assert list(map(str, found)) == PREDICTED[name]["leaf"]


@pytest.mark.parametrize("save", [save_project, save_as_its_copy_without_rows])
def test_grown_on_text_it_takes_typed_cells_as_they_show(treewright, tmp_path, save):
    table = table_of(x=[4.8, 12.0] * 4, y=list("ab") * 4)
    columns = tuple(replace(each, spec=replace(each.spec, as_stored=True)) for each in table.columns)
    model = grown(replace(table, name="old.csv", columns=columns), algorithm=Algorithm.C45)
    save(Project(model.data.table, model.settings, model), old := tmp_path / "old.treewright")
    pd.DataFrame({"x": [4.8, 12]}, dtype="float32").to_parquet(tmp_path / "new.parquet")
    assert leaves(treewright, old, tmp_path / "new.parquet") == [1, 2]
    with xlsxwriter.Workbook(sheet := tmp_path / "new.xlsx") as book:
        book.add_worksheet().write_column("A1", ["x", 0.04, 0.12], book.add_format({"num_format": "0%"}))
    assert "--percent" in leaves(treewright, old, sheet)
    assert leaves(treewright, old, sheet, "--percent", "12") == [1, 2]


@pytest.mark.parametrize("with_rows", [True, False])
def test_its_columns_of_0_and_1_read_as_flags(tmp_path, with_rows):
    model = grown(table_of(flag=[0, 1] * 10, count=[0, 1, 2, 0] * 5, y=list("ab") * 10))
    save_project(Project(model.data.table, model.settings, model), tmp_path / "new.treewright")
    with zipfile.ZipFile(tmp_path / "new.treewright") as new, zipfile.ZipFile(tmp_path / "old", "w") as old:
        for name in new.namelist():
            unmarked = new.read(name).replace(b'"is_flag":true', b'"is_flag":false')
            old.writestr(name, unmarked.replace(b'project","version":2', b'project","version":1'))
    tree = load_project(tmp_path / "old", with_rows=with_rows).model.tree
    assert edge_words(tree, 2) == "flag is 1" and not tree.columns[1].is_flag

"""A shared file holds only the labels that its splits name, and identifiers leave only after a yes."""

import csv
import re
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from engine.data.findings import Findings
from engine.data.options import ReadOptions
from engine.data.schema import Schema
from engine.editing.pruning import prune
from engine.export.privacy import identifiers_in, with_named_labels
from engine.export.writing import write_export
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.progress import SILENT
from engine.project.project import Project, Variant
from engine.project.sharing import identifiers_in_copy
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm, Settings
from engine.tree.conditions import rule_of
from engine.tree.words import rule_words
from gui.diagram.figures.formats import painter_without_screen
from tests.engine.export.written import WORDED
from tests.support import grown, random_table, table_of


def text_in(path):
    if not zipfile.is_zipfile(path):
        return path.read_text(encoding="utf-8").lower()
    with zipfile.ZipFile(path) as archive:
        return " ".join(archive.read(name).decode(errors="ignore") for name in archive.namelist()).lower()


def test_people_whom_the_filter_left_out_are_in_no_shared_file(treewright, shared, tmp_path):
    source, project, out = shared / "faults/trees/emails.csv", tmp_path / "p.treewright", tmp_path / "out"
    with source.open() as file:
        rows = list(csv.DictReader(file))
    inside = {row["email"] for row in rows if row["site"] == "A"}
    assert inside < {row["email"] for row in rows}
    flags = ["--target", "arrears", "--use", "email", "--where", "site = A"]
    # With each person's rows on one side, no tree would split on the emails.
    flags += ["--algorithm", "cart", "--holdout-group", ""]
    assert treewright("grow", source, *flags, "-o", project)[0] == 0
    for name in [*sorted(WORDED), "svg"]:
        code, _, error = treewright("export", project, "--format", name, "-o", out)
        assert code == 2 and "email" in error and "--share-identifiers" in error and not out.exists()
        assert treewright("export", project, "--format", name, "--share-identifiers", "-o", out)[0] == 0
        assert set(re.findall(r"u\d+@example\.org", text_in(out))) <= inside, name
        out.unlink()
    assert identifiers_in_copy(load_project(project)) == ["email"]
    save_project(load_project(project), out, with_rows=False)
    assert set() < set(re.findall(r"u\d+@example\.org", text_in(out))) <= inside
    assert identifiers_in_copy(load_project(out)) == ["email"]


@pytest.fixture
def shops():
    """A grouping, so nothing is asked. One shop is filtered out, and its name has two spellings."""
    shop = ["Ash", "Birch", "Cedar", "Secret"] * 15
    shop[-1] = "SECRET"
    y = ["yes" if name == "Ash" else "no" for name in shop]
    table = table_of(shop=shop, site=["A", "A", "A", "B"] * 15, y=y)
    return grown(table, where=("site = A",))


@pytest.mark.parametrize("name", sorted(WORDED))
def test_an_export_names_no_label_that_its_splits_do_not(shops, tmp_path, name):
    assert "Secret" in shops.tree.columns[0].labels and identifiers_in(shops) == []
    write_export(shops, name, tmp_path / "out", painter=painter_without_screen)
    assert "secret" not in text_in(tmp_path / "out") and "ash" in text_in(tmp_path / "out")


def test_a_rule_stays_true_of_the_labels_that_were_left_out(shops):
    tree = with_named_labels(shops).tree
    assert {rule_words(tree, rule_of(tree, leaf)) for leaf in tree.leaves} == {
        "shop is Ash",
        "shop is not Ash",
    }


def test_a_copy_hides_them_in_its_variants_too_and_drops_the_forest(shops, tmp_path):
    whole = grown(shops.data.table)
    variants = (Variant("Filtered", shops), Variant("Pruned", prune(whole, 0)))
    forest = grow_forest(whole.data, ForestPlan(trees=2))
    save_project(
        Project(shops.data.table, variants=variants, forest=forest), tmp_path / "copy", with_rows=False
    )
    assert "secret" not in text_in(tmp_path / "copy") and "birch" in text_in(tmp_path / "copy")


def test_a_json_export_holds_no_stray_word(treewright, tmp_path):
    table = table_of(x=[*(f"{row}.5" for row in range(60)), "Secret remark"], y=["a"] * 30 + ["b"] * 31)
    save_project(Project(table, model=grown(table)), tmp_path / "p.treewright")
    assert treewright("export", tmp_path / "p.treewright", "--format", "json", "-o", tmp_path / "out")[0] == 0
    assert "secret" not in text_in(tmp_path / "out")


def test_a_filter_that_names_an_account_needs_a_yes_too(treewright, tmp_path):
    accounts = [f"AC-{row // 5:04}" for row in range(400)]
    table = table_of(account_id=accounts, x=[0.5, 1.5] * 200, y=["a", "b"] * 200)
    where = ("Account_ID != AC-0007",)
    save_project(Project(table, model=grown(table, where=where, use=())), tmp_path / "p.treewright")
    code, _, error = treewright(
        "export", tmp_path / "p.treewright", "--format", "html", "-o", tmp_path / "out"
    )
    assert code == 2 and "account_id" in error
    assert identifiers_in_copy(Project(table, Settings(where=where), grown(table, use=()))) == ["account_id"]


@pytest.mark.parametrize("algorithm", [Algorithm.CART, Algorithm.ID3, Algorithm.CHAID])
@pytest.mark.parametrize("seed", range(4))
def test_every_row_reaches_the_same_leaf_without_the_other_labels(algorithm, seed):
    random = np.random.default_rng(seed)
    codes = np.array(["7", "007", "NA", "b", "c", "d", "e", "f", "g", None])[random.integers(0, 10, 300)]
    cells = random_table(seed, 300).cells.to_pydict()
    cells["y"] = ["class 0" if code in ("7", "b") else y for code, y in zip(codes, cells["y"], strict=True)]
    cells["site"] = ["B" if code in ("007", "NA", "g") else "A" for code in codes]
    table = table_of(code=codes, **cells)
    model = grown(table, algorithm=algorithm, where=("site = A",), max_depth=4, holdout=0.25)
    fewer = with_named_labels(model)
    assert "g" not in fewer.tree.columns[0].labels
    expected = model.tree.leaf_of(table).tolist()
    assert fewer.tree.leaf_of(fewer.data.table).tolist() == expected
    raw = pa.table(table.cells)
    read = Schema(fewer.tree.columns, ()).table_of(raw, "new", ReadOptions(), Findings(), SILENT)
    assert fewer.tree.leaf_of(read).tolist() == expected


@pytest.mark.parametrize("command", ["segments", "monitor"])
def test_tables_of_rules_ask_about_identifiers_and_name_nobody_else(treewright, tmp_path, command):
    source, project, out = tmp_path / "e.csv", tmp_path / "e.treewright", tmp_path / "out.csv"
    lines = [f"u{n % 20}@example.org,{'B' if n % 20 == 19 else 'A'},{n % 20 < 10}" for n in range(600)]
    source.write_text("\n".join(["email,site,y", *lines]))
    flags = ["--use", "email", "--where", "site = A", "--algorithm", "cart", "--holdout-group", ""]
    assert treewright("grow", source, "--target", "y", *flags, "-o", project)[0] == 0
    words = [command, project, source, "-o", out]
    code, _, error = treewright(*words)
    assert code == 2 and "--share-identifiers" in error and not out.exists()
    assert treewright(*words, "--share-identifiers")[0] == 0
    assert "@example.org" in out.read_text("utf-8") and "u19@" not in out.read_text("utf-8")

import json
import zipfile

import numpy as np
import pytest

from engine.data.inference.building import with_kind
from engine.data.table import Display, Kind
from engine.errors import InputError
from engine.export.records import model_json
from engine.progress import SILENT
from engine.project.in_force import pending
from engine.project.operations import displays, trees
from engine.project.operations.settings import set_table
from engine.project.operations.variants import keep_variant
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm, Pruning, Settings
from engine.tree.words import edge_words
from tests.engine.export.judges import exported
from tests.engine.project.same import assert_same
from tests.support import table_of

EDITS = (
    displays.display_name("inc", "Earnings"),
    displays.unit("inc", "$"),
    displays.relabel("own", "1", "Homeowner"),
    displays.relabel("job", "a", "Clerk"),
    displays.relabel("y", "0", "Sound"),
    displays.relabel("y", "1", "Failed"),
    displays.display_name("y", "Verdict"),
)
GIVEN = ("Earnings", "Homeowner", "Clerk", "Sound", "Failed", "Verdict")


@pytest.fixture
def plain():
    random = np.random.default_rng(0)
    inc, own, job = random.integers(0, 20, 300), random.integers(0, 2, 300), random.choice(["a", "b"], 300)
    table = table_of(inc=inc, own=own, job=job, y=((inc > 9) & (own == 1) & (job == "a")) * 1)
    settings = Settings(target="y", algorithm=Algorithm.CART, prune=Pruning.NONE, holdout=0)
    project = trees.grow()(Project(table, settings)).project
    return keep_variant("First", project.model)(project).project


@pytest.fixture
def named(plain):
    for operation in EDITS:
        plain = operation(plain).project
    return plain


def words(model):
    tree = model.tree
    return {
        text for node in tree.nodes.tolist() for text in (edge_words(tree, node), tree.prediction_text(node))
    }


def test_words_change_and_the_tree_does_not(plain, named):
    assert {"Earnings > $9", "own is Homeowner", "own is 0", "job is Clerk", "Failed"} <= words(named.model)
    assert model_json(named.model) == model_json(plain.model)
    assert not named.model.edited and named.variants[0].model is named.model and not pending(named).notes
    assert "inc > 9" in words(plain.model)


def test_rules_use_them_and_code_does_not(plain, named, tmp_path):
    rules = exported(named.model, "rules", tmp_path)
    assert all(text in rules for text in ("Earnings ($) > 9", "own is Homeowner", "THEN Verdict = Failed"))
    for form in ("sql", "python", "pmml"):
        code = exported(named.model, form, tmp_path)
        assert code == exported(plain.model, form, tmp_path)
    found = json.loads(exported(named.model, "json", tmp_path))
    assert not any(text in json.dumps([found["nodes"], found["scores"], found["classes"]]) for text in GIVEN)


def test_they_outlast_saving_regrowing_and_another_reading(named, tmp_path):
    save_project(named, tmp_path / "p.treewright")
    opened = load_project(tmp_path / "p.treewright")
    assert_same(named, opened)
    reread = set_table("Edit", with_kind(opened.table, "job", Kind.ORDERED))(opened).project
    for project in (opened, reread, without_rows(opened), trees.grow()(reread).project):
        assert words(project.model) == words(named.model)


def test_a_tree_that_was_growing_meanwhile_takes_them_too(plain, named):
    finishing = trees.grow().step(plain, SILENT)
    assert words(finishing(named).project.model) == words(named.model)


def test_a_date_gives_its_name_to_its_parts():
    days = np.arange("2022-01-01", "2024-01-01", dtype="datetime64[D]")
    project = Project(table_of(d=days, y=np.where(np.is_busday(days), "work", "rest")), Settings(target="y"))
    project = trees.grow()(displays.display_name("d", "Day")(project).project).project
    assert edge_words(project.model.tree, 1).startswith("weekday of Day is")
    assert edge_words(displays.display_name("d", "")(project).project.model.tree, 1).startswith(
        "weekday of d is"
    )


def test_a_copy_without_rows_has_no_label_of_a_value_that_no_split_names(tmp_path):
    table = table_of(job=["a", "b"] * 20 + ["rare"], note=["n", "m"] * 20 + ["n"], y=["p", "q"] * 20 + [None])
    project = trees.grow()(Project(table, Settings(target="y", ignore=("note",), holdout=0))).project
    for column, value in (("job", "rare"), ("note", "m")):
        project = displays.relabel(column, value, "Confidential")(project).project
    save_project(without_rows(project), tmp_path / "copy.treewright")
    with zipfile.ZipFile(tmp_path / "copy.treewright") as archive:
        texts = [archive.read(name) for name in archive.namelist()]
    texts += [exported(project.model, form, tmp_path).encode() for form in ("json", "rules", "python", "dot")]
    assert project.model.tree.used_columns == (0,)
    assert not any(b"Confidential" in text or b'"rare"' in text for text in texts)


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (displays.display_name("own", "earnings"), "already stands for the column 'inc'"),
        (displays.display_name("own", "job"), "already stands for the column 'job'"),
        (displays.relabel("job", "b", "Clerk"), "would both be shown as 'Clerk'"),
        (displays.relabel("job", "a", "b"), "would both be shown as 'b'"),
        (displays.relabel("job", "c", "Cook"), "has no value 'c'"),
        (displays.relabel("inc", "3", "Three"), "Make it a category"),
        (displays.unit("job", "kg"), "Only numbers have a unit"),
        (displays.unit("height", "cm"), "There is no column 'height'"),
    ],
)
def test_what_would_mislead_is_refused(named, operation, cause):
    with pytest.raises(InputError, match=cause):
        operation(named)


def test_an_empty_text_brings_back_the_files_own(named):
    cleared = displays.relabel("job", "a", "")(named).project
    assert cleared.table["job"].spec.display == cleared.model.columns[2].display == Display()
    assert displays.relabel("job", "a", "")(cleared).project is cleared

import subprocess
import sys
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from engine.data.inference.building import table_from_cells, with_kind
from engine.data.options import ReadOptions
from engine.data.reading import read_table
from engine.data.table import Kind
from engine.editing.pruning import prune, restore
from engine.errors import Cancelled, InputError
from engine.learning.fit import grow_model
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.learning.problem import Role
from engine.progress import Progress
from engine.project.project import Project, Variant
from engine.project.storage import packing
from engine.project.storage.archive import is_project, load_project, save_project
from engine.settings import Algorithm, Cost, Settings
from engine.tree.split import Split
from engine.tree.tree import Annotation, Stop
from tests.engine.project.same import assert_same
from tests.support import grown, random_table, table_of


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.treewright"


def reopened(project, path, **how):
    save_project(project, path)
    return load_project(path, **how)


@pytest.mark.parametrize(
    ("classes", "changes"),
    [
        (2, {"sealed": 0.1, "where": ("count > 0",)}),
        (0, {"weight": "count"}),
        (3, {"balance": True, "costs": (Cost("class 0", "class 2", 4.5),)}),
        (3, {"algorithm": Algorithm.C45}),
        (4, {"algorithm": Algorithm.ID3, "holdout": 0}),
        (0, {"algorithm": Algorithm.CHAID}),
        (2, {"max_depth": 0}),
    ],
)
def test_saving_and_opening_changes_nothing(path, classes, changes):
    table, settings = random_table(1, 400, classes), Settings(target="y", **changes)
    project = Project(table, settings, grow_model(table, settings), folded=frozenset({0}))
    project = project.with_opening("seen").with_seal_of(project.shown.data)
    assert_same(project, reopened(project, path))


def test_edits_keep_their_ids_marks_and_pruned_nodes(path):
    table = random_table(2, 300)
    first = grown(table, max_depth=4, holdout=0.25)
    shape = first.tree.shape.with_split(2, Split(0, 3, 0, 0, cuts=(-0.5, 0.5)))
    stop = np.append(first.tree.stop, np.full(3, Stop.NOT_GROWN, np.int8))
    marks = {1: Annotation("<b>名", "two\nlines", 1.0), 2: Annotation(locked=True, split_by_hand=True)}
    project = Project(table, model=prune(first.with_shape(shape, stop, marks), 1))
    opened = reopened(project, path)
    assert_same(project, opened)
    assert list(restore(opened.model, 1).tree.nodes) == list(restore(project.model, 1).tree.nodes)


def test_what_was_shared_is_shared_again(path):
    table = random_table(3, 300)
    first, other = grown(table, max_depth=3), grown(with_kind(table, "count", Kind.CATEGORY), max_depth=2)
    variants = (Variant("first", first), Variant("pruned", prune(first, 1)), Variant("other", other))
    opened = reopened(Project(table, model=first, variants=variants), path)
    first, pruned, other = (variant.model for variant in opened.variants)
    assert opened.model is first and first.data.table is opened.table
    assert pruned.tree.estimates is first.tree.estimates and pruned.problem is first.problem
    assert pruned.lineage is first.lineage is not other.lineage
    assert (
        other.data.table["amount"] is opened.table["amount"] and other.data.table.cells is opened.table.cells
    )
    assert other.data.table["count"].kind is Kind.CATEGORY


def test_a_table_comes_back_with_its_cells_options_and_notes(path, tmp_path, monkeypatch):
    file = tmp_path / "prices.csv"
    file.write_text("code;price;day;y\n007;1,5;31.01.2026;a\n008;?;01.02.2026;A \n009;-200;02.02.2026;b\n")
    monkeypatch.setattr(packing, "_CELLS_A_PART", 9)
    project = Project(read_table(file, ReadOptions(blanks=(("price", "-200"),), kinds=(("y", "ordered"),))))
    assert project.table.notes
    opened = reopened(project, path)
    assert_same(project, opened)
    assert with_kind(opened.table, "price", Kind.CATEGORY)["price"].spec.labels == ("1,5",)


def test_typed_cells_come_back(path):
    cells = {
        "single": pa.array([0.1, None, 3], pa.float32()),
        "double": pa.array([0.1, float("nan"), float("inf")]),
        "long": pa.array([2**62, 1, None]),
        "flag": pa.array([True, None, False]),
        "day": pa.array([0, 1, None], pa.date32()),
        "moment": pa.array([0, 10**9, None], pa.timestamp("us")),
        "group": pa.array(["a", "b", None]).dictionary_encode(),
        "nothing": pa.nulls(3),
    }
    project = Project(table_from_cells(pa.table(cells)))
    assert_same(project, reopened(project, path))


def test_roles_are_stored_and_not_drawn_again(path):
    model = grown(random_table(4), holdout=0.25)
    roles = np.where(np.arange(200) < 150, Role.TRAIN, Role.HOLDOUT).astype(np.int8)
    project = Project(model.data.table, model=replace(model, problem=replace(model.data, roles=roles)))
    assert list(reopened(project, path).model.data.rows(Role.HOLDOUT)) == list(range(150, 200))


@pytest.mark.parametrize("classes", [0, 3])
def test_a_forest_comes_back_and_can_be_left_unread(path, classes):
    table = random_table(4, 300, classes)
    model = grown(table, holdout=0.25, max_depth=1, costs=(Cost("class 0", "class 1", 3.0),) * bool(classes))
    problem = model.data.with_settings(replace(model.settings, max_depth=None))
    project = Project(
        table, model=model, forest=replace(grow_forest(problem, ForestPlan(trees=4)), is_main=True)
    )
    assert_same(project, reopened(project, path))
    assert_same(project.forest.predict(table), load_project(path, with_rows=False).forest.predict(table))
    assert load_project(path, with_rows=False).forest.columns[2].labels == table["colour"].spec.labels
    assert load_project(path, with_forest=False).forest is None


def test_a_very_deep_tree(path):
    table = table_of(x=np.arange(3000), y=np.arange(3000) % 2)
    project = Project(table, model=grown(table))
    assert_same(project.model.tree, reopened(project, path).model.tree)


def test_opening_without_rows_reads_none(path, monkeypatch):
    table = random_table(5)
    project, names, really_open = Project(table, model=grown(table)), [], zipfile.ZipFile.open
    save_project(project, path)
    monkeypatch.setattr(
        zipfile.ZipFile, "open", lambda zip, name: names.append(name) or really_open(zip, name)
    )
    opened = load_project(path, with_rows=False)
    assert names and not [name for name in names if name.startswith("rows/")]
    assert opened.table is None and opened.model.problem is None
    assert list(opened.model.tree.leaf_of(table)) == list(project.model.tree.leaf_of(table))


def test_equal_projects_give_equal_files(path, tmp_path):
    table = random_table(6)
    save_project(reopened(Project(table, model=grown(table, holdout=0.25)), path), tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


def test_a_project_is_known_by_its_name_or_its_start(path, tmp_path):
    save_project(Project(random_table(7)), path)
    renamed = path.rename(tmp_path / "work.zip")
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", "a,b\n1,2\n")
    assert is_project(renamed) and is_project(tmp_path / "absent.TREEWRIGHT")
    assert not any(map(is_project, [tmp_path / "table.zip", tmp_path / "absent.csv", tmp_path]))


def test_a_failed_or_cancelled_save_leaves_the_old_file(path):
    project = Project(random_table(8))
    save_project(project, path)
    old, stop = path.read_bytes(), threading.Event()
    with pytest.raises(Cancelled):
        save_project(
            replace(project, model=grown(project.table)),
            path,
            progress=Progress(lambda *_: stop.set(), stop=stop),
        )
    with pytest.raises(InputError, match="cannot be saved"):
        save_project(replace(project, settings=Settings(min_gain=float("inf"))), path)
    model = grown(project.table)
    endless = model.with_tree(replace(model.tree, stop=np.zeros_like(model.tree.stop)))
    with pytest.raises(InputError, match="cannot be saved"):
        save_project(replace(project, model=endless), path)
    assert path.read_bytes() == old and list(path.parent.iterdir()) == [path]


_SLOW_SAVE = """
import sys
from pathlib import Path
from engine.progress import Progress
from engine.project.storage.archive import load_project, save_project

def pause(share, _):
    if share > 0:
        print("half way", flush=True)
        sys.stdin.read()

save_project(load_project(Path(sys.argv[1])), Path(sys.argv[2]), progress=Progress(pause))
"""


def test_killing_the_process_during_a_save_leaves_the_old_file_whole(path, tmp_path, request, monkeypatch):
    old, table = Project(random_table(9)), random_table(10, 5000)
    save_project(old, path)
    save_project(Project(table, model=grown(table)), tmp_path / "new")
    monkeypatch.setenv("TREEWRIGHT_THREADS", "1")
    command = [sys.executable, "-c", _SLOW_SAVE, tmp_path / "new", path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=request.config.rootpath, text=True, **pipes) as saver:
        assert saver.stdout.readline() == "half way\n"
        assert [draft for draft in tmp_path.glob(".*") if draft.stat().st_size > 0]
        saver.kill()
    assert_same(old, load_project(path))

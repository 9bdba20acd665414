import io
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from engine.analysis.certainty import Certainty
from engine.analysis.segments import OwnRows, Segments
from engine.data.inference.building import with_declared_blanks
from engine.editing.pruning import prune
from engine.errors import InputError
from engine.export.records import model_json
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.learning.headline import headline_scores
from engine.notes import Note
from engine.project.project import Project, Variant
from engine.project.storage.archive import load_project, save_project
from engine.tree.tree import Annotation
from tests.engine.analysis.test_movement import customers, later_movement
from tests.support import grown, random_table, table_of


def shared_copy(project, tmp_path):
    save_project(project, tmp_path / "shared.treewright", with_rows=False)
    return load_project(tmp_path / "shared.treewright")


def everything_in(path):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return "\n".join(
        content.decode() if name.endswith(".json") else str(pq.read_table(io.BytesIO(content)).to_pydict())
        for name, content in parts.items()
    )


@pytest.mark.parametrize("settings", [{"holdout_group": "who"}, {"holdout_group": "", "weight": "who"}])
def test_its_intervals_allow_for_groups_and_weights_also_after_a_prune(tmp_path, settings):
    table = customers(np.random.default_rng(0), 300)
    whole = grown(table, holdout=0.3, max_depth=3, min_leaf=40, **settings)
    copy = shared_copy(Project(table, whole.settings, whole), tmp_path).model
    for models in ((whole, copy), (prune(whole, 1), prune(copy, 1))):
        for rows in OwnRows:
            exact, kept = (Certainty(Segments.of(model, rows)) for model in models)
            assert kept.rows == pytest.approx(exact.rows)
            assert kept.rows.sum() < 0.9 * Segments.of(whole, rows).totals.rows.sum()


def test_it_allows_for_groups_in_what_has_moved(tmp_path):
    random = np.random.default_rng(0)
    whole = grown(customers(random, 500), holdout=0.3, holdout_group="who", max_depth=2, min_leaf=100)
    copy = shared_copy(Project(whole.data.table, whole.settings, whole), tmp_path).model
    for shift in (0, 0, 0, 0, 0.3, 0.6, 1.5):
        later = customers(random, 500, shift)
        assert list(later_movement(copy, later).flagged) == list(later_movement(whole, later).flagged)


def test_nothing_of_the_rows_is_left(tmp_path):
    rows = np.arange(40)
    table = table_of(
        team=["north", "south"] * 20,
        person=[f"Secret person {row}" for row in rows],
        age=[*(f"{row}.125" for row in rows[:-1]), "Secret remark"],
        y=1000.0 * (rows % 2) + rows + 0.0078125,
    )
    assert any("Secret" in note.text for note in table.notes)
    model = grown(table)
    model = model.with_tree(model.tree.with_annotation(3, Annotation(note="Secret note")))
    model = replace(prune(prune(model, 1), 2), notes=(Note("", "Secret"),))
    forest = grow_forest(model.data, ForestPlan(trees=2))
    project = Project(table, model=model, variants=(Variant("kept", model),), forest=forest)
    save_project(project, tmp_path / "whole.treewright")
    opened = shared_copy(project, tmp_path)

    for secret in ("Secret", "1039.0078125", "37.125"):
        assert secret in everything_in(tmp_path / "whole.treewright")
        assert secret not in everything_in(tmp_path / "shared.treewright")
    assert opened.table is None and opened.model.problem is None and opened.variants[0].model is opened.model
    assert opened.forest is None
    assert [spec.labels for spec in opened.model.tree.columns] == [("north", "south"), (), (), ()]


@pytest.mark.parametrize("classes", [0, 3])
def test_the_tree_its_ids_and_its_scores_stay(tmp_path, classes):
    table = random_table(1, 400, classes)
    model = prune(grown(table, holdout=0.25, max_depth=5, balance=bool(classes)), 1)
    opened = shared_copy(Project(table, model=model, folded=frozenset({2, 3})), tmp_path)
    assert model_json(opened.model) == model_json(model)
    assert headline_scores(opened.model) == headline_scores(model)
    assert list(opened.model.tree.leaf_of(table)) == list(model.tree.leaf_of(table))
    assert not opened.model.tree.train.rows[~opened.model.tree.is_current].any()
    assert not opened.model.holdout.rows[~opened.model.tree.is_current].any()
    assert opened.folded == {2}
    assert len(prune(opened.model, 2).tree.leaves) == 2


def test_a_column_that_is_asked_about_keeps_its_marks_for_blank_but_not_its_stray_words(tmp_path):
    table = table_of(x=[*map(str, range(60)), "Secret remark", "?", "refused"], y=["a"] * 30 + ["b"] * 33)
    table = with_declared_blanks(table, "x", ["refused"])
    assert "Secret remark" in table["x"].spec.blank_texts
    opened = shared_copy(Project(table, model=grown(table)), tmp_path)
    assert set(opened.model.tree.columns[0].blank_texts) == {"?", "refused"}


def test_a_project_without_a_tree_has_nothing_to_share(tmp_path):
    with pytest.raises(InputError, match="no tree yet"):
        shared_copy(Project(random_table(0)), tmp_path)

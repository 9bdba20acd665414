"""Projects that earlier releases saved must open, whole, and give the answers that they gave then."""

import json
import zipfile
from dataclasses import MISSING, fields, replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from engine.data.table import Table
from engine.editing.recount import recount_on_all
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.learning.forest.forest import Forest
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.learning.pruning.curve import SizeCurve
from engine.project.project import Project
from engine.project.storage import records
from engine.project.storage.archive import load_project, save_project
from engine.tree.tree import Annotation, NodeEstimates, Tree
from tests.support import grown, random_table

FIXTURES = Path(__file__).parent / "fixtures"
VERSIONS = range(1, records.VERSION + 1)


def answers(project):
    """Each fixture has these beside it, as JSON."""
    models = {"current": project.model} | {variant.name: variant.model for variant in project.variants}
    return {
        "trees": {
            name: {
                "leaves": model.tree.leaf_of(model.data.table).tolist(),
                "predictions": [model.tree.prediction_text(leaf) for leaf in model.tree.leaves],
                "scores": [
                    [score.source, round(score.value, 9), score.rows]
                    for score in headline_scores(model, by_cost=False)
                ],
                "roles": model.data.roles.tolist(),
            }
            for name, model in models.items()
        },
        "forest": project.forest.predict(project.table)[0].tolist(),
        "cells": [
            [str(cell) for cell in row.values()] for row in project.table.cells.slice(0, 3).to_pylist()
        ],
    }


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("project.json"))


def holds(new, old):
    """Whether everything in `old` is in `new`, which may have more fields and other part names."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old or str(old).endswith((".parquet", ".json"))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_saved_project_gives_its_old_answers(version):
    expected = json.loads((FIXTURES / f"version-{version}.json").read_text(encoding="utf-8"))
    assert answers(load_project(FIXTURES / f"version-{version}.treewright")) == expected


def test_version_2_holds_the_event_measures_actions_and_colouring():
    project = load_project(FIXTURES / "version-2.treewright")
    model = project.model
    assert (model.event_name, model.tree.action_name(0), project.colouring) == (
        "class 2",
        "Review",
        "impurity",
    )
    each = np.nansum(project.table["amount"].values[model.data.rows()]) / len(model.data.rows())
    assert model.measure_sums[Role.TRAIN]["Each"].values[0] == pytest.approx(each)


@pytest.mark.parametrize("is_recounted", [False, True])
def test_a_forest_that_version_1_left_behind_in_a_recount_is_not_the_main_predictor(tmp_path, is_recounted):
    model = grown(random_table(0), holdout=0.2, max_depth=2)
    forest = replace(grow_forest(model.data, ForestPlan(trees=2)), is_main=True)
    new, old = tmp_path / "new", tmp_path / "old"
    tree = recount_on_all(model) if is_recounted else model
    save_project(Project(model.data.table, model=tree, forest=forest), new)
    manifest = manifest_of(new) | {"version": 1}
    manifest["forest"]["is_main"] = True
    manifest["models"][0]["notes"] = [note.text for note in tree.notes]
    with zipfile.ZipFile(new) as source, zipfile.ZipFile(old, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, json.dumps(manifest) if name == records.MANIFEST else source.read(name))
    assert load_project(old, with_rows=False).forest.is_main is not is_recounted


def test_no_field_of_the_present_version_is_lost_or_renamed(tmp_path):
    fixture = FIXTURES / f"version-{records.VERSION}.treewright"
    save_project(load_project(fixture), tmp_path / "again")
    assert holds(manifest_of(tmp_path / "again"), manifest_of(fixture))


@pytest.mark.parametrize("kind", [Project, Table, Model, Tree, NodeEstimates, Annotation, SizeCurve, Forest])
def test_a_field_with_a_default_is_not_forgotten(kind):
    """Loading would quietly give it the default. A field without one makes loading fail."""
    declared = fields(kind)
    optional = {own.name for own in declared if (own.default, own.default_factory) != (MISSING, MISSING)}
    described = msgspec.json.schema(records.Manifest)["$defs"].values()
    saved = {name for record in described for name in record.get("properties", ())}
    saved_as = {"annotations": "marks", "action_colours": "actions", "measure_sums": "measures"}
    saved_as["earlier_seals"] = "earlier_seal"
    assert {saved_as.get(name, name) for name in optional} <= saved | {"source"}


def test_every_saved_field_is_documented(request):
    page = (request.config.rootpath / "docs" / "project-format.md").read_text(encoding="utf-8")
    described = msgspec.json.schema(records.Manifest)["$defs"].values()
    names = {field for record in described for field in record.get("properties", ())}
    layouts = [value for name, value in vars(records).items() if name.isupper() and isinstance(value, dict)]
    assert not [name for name in sorted(names.union(*layouts)) if f"`{name}`" not in page]

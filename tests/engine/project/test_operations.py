from dataclasses import FrozenInstanceError

import pytest

from engine.errors import InputError
from engine.progress import SILENT
from engine.project.operations import edits, trees
from engine.project.operations.settings import change_settings, choose_target, use_columns
from engine.project.operations.variants import keep_variant, rename_variant, show_variant
from engine.project.project import Project
from engine.settings import Cost, Pruning, Settings
from tests.support import random_table


@pytest.fixture(scope="module")
def project():
    settings = Settings("y", max_depth=2, prune=Pruning.NONE, sealed=0.2)
    return trees.grow()(Project(random_table(0, 400), settings)).project


def names(project):
    return [variant.name for variant in project.variants]


def test_a_look_at_the_sealed_rows_changes_no_earlier_project_and_outlasts_a_return_to_one(project):
    recounted = trees.recount_on_all()(project).project
    assert (len(project.openings), len(recounted.openings)) == (0, 1)
    back = project.with_record_of(recounted)
    assert back.model is project.model and back.openings == recounted.openings
    with pytest.raises(FrozenInstanceError):
        back.openings = ()


def test_a_slow_edit_keeps_what_else_changed_while_it_ran(project):
    rest = edits.grow_level(0).step(project, SILENT)
    done = rest(keep_variant("Meanwhile", project.model)(project).project).project
    assert names(done) == ["Meanwhile"] and len(done.model.tree.leaves) > len(project.model.tree.leaves)


def test_a_grown_tree_gets_the_names_and_settings_that_came_while_it_grew(project):
    rest = trees.grow().step(project, SILENT)
    for meanwhile in (edits.name(1, "Upper"), change_settings("Limit", min_leaf=7)):
        project = meanwhile(project).project
    model = rest(project).project.model
    assert model.lineage is not project.model.lineage
    assert (model.tree.annotation(1).name, model.settings.min_leaf) == ("Upper", 7)


@pytest.mark.parametrize(
    "operation", [edits.name(0, ""), edits.override(0, ""), choose_target("y"), use_columns({}, True)]
)
def test_an_operation_that_changes_nothing_gives_the_same_project(project, operation):
    assert operation(project).project is project


def test_another_target_drops_the_settings_that_were_about_the_last(project):
    other = project.table.columns[0].name
    settings = Settings("y", weight=other, costs=(Cost("a", "b", 5),))
    assert choose_target(other)(Project(project.table, settings)).project.settings == Settings(other)


def test_variants_get_free_names_and_showing_one_loses_no_tree(project):
    first = project.model
    for operation in (keep_variant("A", first), keep_variant("A", first), edits.prune(0)):
        project = operation(project).project
    shown = show_variant("A", first)(project).project
    assert names(shown) == ["A", "A 2", "Untitled"]
    assert shown.model is first and shown.variants[-1].model is project.model
    with pytest.raises(InputError, match="already a variant"):
        rename_variant(shown.variants[0], "A 2")(shown)

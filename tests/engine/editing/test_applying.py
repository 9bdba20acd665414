from dataclasses import replace

import numpy as np
import pytest

from engine.data.inference.building import with_declared_blanks, with_kind
from engine.data.table import Kind
from engine.editing.annotating import described
from engine.editing.applying import applied
from engine.editing.growing import add_best_split, bare_root, grow_level, grow_subtree
from engine.editing.optimising import OptimisePlan, optimise
from engine.editing.pruning import prune
from engine.editing.recount import recount_on_all
from engine.editing.sizing import Sizes
from engine.errors import InputError
from engine.learning.fit import grow_model
from engine.learning.growth.candidates import candidates
from engine.learning.model import Model
from engine.learning.problem import Role
from engine.notes import window_text
from engine.project.in_force import Pending, in_force, pending, reopened, showing
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm, Cost, Criterion, Pruning, Settings
from engine.tree.tree import Stop
from tests.support import random_table, table_of

PLAIN = Settings(target="y", prune=Pruning.NONE, max_depth=3)


def project_of(table, settings=PLAIN):
    return Project(table, settings, grow_model(table, settings))


def changed(project, table=None, **settings):
    return in_force(
        replace(project, table=table or project.table, settings=replace(project.settings, **settings))
    )


def splits(model):
    return {int(node): model.tree.split(node) for node in model.tree.nodes}


def leaves_of_rows(model):
    return model.tree.leaf_of(model.data.table)


def saved(project, tmp_path):
    save_project(project, tmp_path / "kept.treewright")
    return load_project(tmp_path / "kept.treewright")


def weighed_table(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=300).round(2)
    return table_of(
        x=x,
        w=random.integers(0, 4, 300),
        v=np.where(random.random(300) < 0.2, np.nan, random.random(300).round(2) + 0.1),
        y=np.where(x + random.normal(size=300) > 0.8, "bad", "good"),
    )


@pytest.mark.parametrize("algorithm", Algorithm)
@pytest.mark.parametrize("rows", [30, 400])
def test_a_tree_that_was_just_grown_has_its_settings_in_force(algorithm, rows):
    project = project_of(random_table(rows, rows), Settings(target="y", algorithm=algorithm))
    assert in_force(project).model is reopened(project).model is project.model
    assert pending(project) == Pending()
    # On a small table CART's tree is the recommended one, so that choice can stay.
    expected = Settings("y") if (algorithm, rows) == (Algorithm.CART, 30) else project.settings
    assert showing(replace(project, settings=Settings("y")), project.model).settings == expected


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("balance", [False, True])
def test_each_leaf_predicts_its_cheapest_class_by_the_new_costs_and_weights(seed, balance, tmp_path):
    before = project_of(weighed_table(seed), replace(PLAIN, ignore=("w", "v")))
    before = replace(before, model=described(before.model, 1, "Low", "Why"))
    after = changed(before, weight="w", balance=balance, costs=(Cost("bad", "good", 2.7),))
    is_train = before.model.data.roles == Role.TRAIN
    weights, is_bad = before.table["w"].values * is_train, before.table["y"].codes == 0
    bad, good = weights * is_bad, weights * ~is_bad
    if balance:
        bad, good = bad / bad.sum(), good / good.sum()
    for model in (after.model, saved(after, tmp_path).model):
        assert (
            splits(model) == splits(before.model) and model.tree.annotations == before.model.tree.annotations
        )
        for leaf in model.tree.leaves:
            inside = leaves_of_rows(before.model) == leaf
            assert model.train.weight[leaf] == weights[inside].sum()
            if weights[inside].any():
                is_risky = 2.7 * bad[inside].sum() > good[inside].sum()
                assert model.tree.predicted(leaf) == ("bad" if is_risky else "good")


@pytest.mark.parametrize("first", [None, "w", "v"])
def test_no_row_changes_sides_whatever_the_weights(first, tmp_path):
    project = project_of(weighed_table(1), replace(PLAIN, weight=first, sealed=0.1))
    sides = project.model.data.roles.copy()
    for weight in ("v", "w", None, "w", "v", None):
        project = saved(changed(project, weight=weight), tmp_path)
        weights = np.ones(300) if weight is None else project.table[weight].values
        for roles in (project.model.data.roles, grow_model(project.table, project.settings).data.roles):
            assert ((roles == Role.UNUSABLE) == ~(weights > 0)).all()
            sides = np.where(sides == Role.UNUSABLE, roles, sides)
            assert (roles == sides)[weights > 0].all()


def test_rows_that_could_not_find_their_side_again_are_not_left_out():
    project = project_of(weighed_table(1))
    otherwise = replace(project.model.data, roles=project.model.data.roles[::-1].copy())
    project = replace(project, model=Model.of(otherwise, project.model.tree))
    after = changed(project, weight="w")
    assert after.model is project.model and "needs a new tree" in window_text(pending(after).notes)


def test_no_edit_adds_a_split_on_a_column_that_is_left_out():
    before = project_of(random_table(2, 400), Settings(target="y"))
    column = before.model.tree.split(0).column
    model = changed(before, ignore=(before.table.columns[column].name,)).model
    assert splits(model) == splits(before.model) and column in model.excluded and not model.edited
    assert column not in [found.split.column for found in candidates(model.data, model.rows_in(0))]
    stump = prune(model, 0)
    for made in (grow_subtree(model, 0), grow_level(stump, 0), add_best_split(stump)):
        assert column not in made.tree.used_columns

    def on_column(tree):
        return {int(node) for node in tree.internal_nodes if tree.shape.column[node] == column}

    assert on_column(Sizes.of(before.model).resized(before.model, 999).tree) > on_column(model.tree)
    assert on_column(Sizes.of(model).resized(model, 999).tree) == on_column(model.tree)
    better = optimise(model, OptimisePlan(effort=3, fits_closely=True, keeps_size=True))
    assert better is None or len(on_column(better.tree)) <= len(on_column(model.tree))


def test_growing_keeps_to_new_limits_and_names_the_one_that_it_meets():
    table = random_table(4, 400)
    project = Project(table, PLAIN, bare_root(table, PLAIN))
    model = grow_subtree(changed(project, max_depth=2, min_leaf=30).model, 0, keeps_limits=True)
    leaves = model.tree.leaves
    assert model.tree.shape.depth[leaves].max() == 2 and model.tree.train.rows[leaves].min() >= 30
    deep = int(leaves[model.tree.stop[leaves] == Stop.TOO_DEEP][0])
    for grow in (grow_subtree, grow_level):
        with pytest.raises(InputError, match=r"is 2\. Raise that"):
            grow(model, deep, keeps_limits=True)
    roomy = changed(replace(project, model=model), max_depth=None, max_leaves=len(leaves) + 1).model
    assert roomy.tree.stop[deep] == Stop.NOT_GROWN
    full = grow_level(roomy, 0, keeps_limits=True)
    assert splits(full) == splits(add_best_split(roomy, keeps_limits=True))
    assert len(full.tree.leaves) == len(leaves) + 1
    with pytest.raises(InputError, match="Raise that"):
        add_best_split(full, keeps_limits=True)


def test_what_divides_the_rows_waits_for_a_new_tree_while_the_rest_applies():
    before = project_of(random_table(5))
    after = changed(before, seed=3, holdout=0.4, sealed=0.1, where=("count > 1",), min_leaf=9)
    assert (after.model.data.roles == before.model.data.roles).all() and after.model.settings.min_leaf == 9
    assert window_text(pending(after).notes).endswith(
        "the row filter, the holdout, the sealed share and the seed."
    )
    other = changed(before, target="amount", ignore=("day",))
    assert other.model.tree.target_spec.name == "y" and other.table.position("day") in other.model.excluded
    assert window_text(pending(other).notes).endswith("new tree: the target.")


def test_a_weight_that_cannot_be_used_is_named_and_changes_nothing():
    before = project_of(weighed_table(0))
    after = changed(before, weight="x")
    assert after.model is before.model and "Weights run from 0" in window_text(pending(after).notes)


@pytest.mark.parametrize("algorithm", [Algorithm.CART, Algorithm.C45])
@pytest.mark.parametrize(
    ("name", "kind"),
    [("count", Kind.CATEGORY), ("count", Kind.ORDERED), ("size", Kind.CATEGORY), ("amount", Kind.CATEGORY)],
)
def test_rows_keep_their_leaves_when_a_column_becomes_another_kind(name, kind, algorithm, tmp_path):
    before = project_of(random_table(6, 600), Settings(target="y", algorithm=algorithm, complexity=0))
    assert before.table.position(name) in before.model.tree.used_columns
    after = saved(changed(before, with_kind(before.table, name, kind)), tmp_path)
    assert after.model.data.table[name].kind is kind and pending(after) == Pending()
    assert (leaves_of_rows(after.model) == leaves_of_rows(before.model)).all()


def test_a_code_that_is_declared_blank_keeps_its_branch_and_a_new_blank_follows_it(tmp_path):
    x = np.array([-999] * 10 + list(range(20)) + list(range(100, 160)))
    table = table_of(x=x, y=np.where(x < 50, "low", "high"))
    before = project_of(table, replace(PLAIN, holdout=0))
    assert before.model.tree.split(0).blank == 1
    after = saved(changed(before, with_declared_blanks(table, "x", ["-999"], everywhere=True)), tmp_path)
    assert np.isnan(after.model.data.table["x"].values).sum() == 10
    assert after.model.tree.split(0) == replace(before.model.tree.split(0), blank=0, saw_blanks=True)
    assert pending(after) == Pending()


def test_splits_that_cannot_follow_a_column_are_marked_until_they_are_pruned(tmp_path):
    table = table_of(code=list("abc") * 20, other=[1, 2] * 30, y=["yes", "no", "yes"] * 20)
    before = project_of(table)
    after = changed(before, with_kind(table, "code", Kind.ORDERED, "abc"))
    assert splits(after.model) == splits(before.model) and 0 in after.model.excluded
    assert window_text(pending(after).notes).endswith("the new reading of 'code'.")
    pruned = replace(after, model=prune(after.model, 0))
    assert pending(pruned).can_apply
    model = saved(in_force(pruned), tmp_path).model
    assert model.data.table["code"].kind is Kind.ORDERED and 0 not in model.excluded


def test_a_reading_that_changes_the_target_or_the_filtered_rows_needs_a_new_tree():
    table = random_table(7, classes=3)
    model = grow_model(table, settings := replace(PLAIN, where=("count < 4",)))
    for name, value in (("y", "class 2"), ("count", "1")):
        found = applied(model, with_declared_blanks(table, name, [value]), settings)
        assert found.model is model and found.needs_new_tree == ("the table",)


def test_a_variant_brings_its_own_settings_and_columns():
    first = changed(project_of(random_table(8)), costs=(Cost("class 0", "class 1", 3),))
    second = changed(first, with_kind(first.table, "count", Kind.CATEGORY), costs=(), ignore=("day",))
    back = showing(second, first.model)
    assert back.settings == first.settings and back.table["count"].kind is Kind.NUMBER
    assert pending(back) == pending(showing(back, second.model)) == Pending()
    assert showing(first, recount_on_all(first.model)).settings.holdout is None


def test_settings_that_were_saved_unapplied_change_no_prediction_on_opening():
    before = project_of(random_table(9))
    settings = replace(PLAIN, ignore=("amount",), costs=(Cost("class 0", "class 1", 99),))
    opened = reopened(replace(before, settings=settings))
    assert opened.settings == settings and 0 in opened.model.excluded and pending(opened).can_apply
    assert (opened.model.tree.prediction == before.model.tree.prediction).all()
    assert (in_force(opened).model.tree.prediction != before.model.tree.prediction).any()


def test_a_tree_that_took_class_codes_for_a_number_reopens_as_one():
    table = table_of(x=np.arange(60) % 7, y=np.arange(60) % 3 + 1)
    model = grow_model(table, replace(PLAIN, criterion=Criterion.MSE))
    opened = reopened(Project(table, PLAIN, model))
    assert opened.model is model and pending(opened) == Pending()


def test_without_rows_the_settings_are_the_trees_own(tmp_path):
    project = changed(project_of(random_table(9)), ignore=("amount",), seed=5)
    opened = reopened(saved(without_rows(project), tmp_path))
    assert (
        opened.settings.seed == 0
        and opened.model.excluded == {0}
        and "rows" in window_text(pending(opened).notes)
    )


@pytest.mark.parametrize("change", [{"algorithm": Algorithm.CHAID, "prune": None}, {"prune": Pruning.CV}])
def test_another_learner_is_no_edit_and_does_not_get_the_credit(change, tmp_path):
    project = changed(project_of(random_table(0, rows=400)), **change)
    save_project(project, tmp_path / "p.treewright")
    for model in (
        project.model,
        load_project(tmp_path / "p.treewright").model,
        recount_on_all(project.model),
    ):
        assert (model.learner_name, model.edited, model.holdout_caveat) == ("CART", False, "")
        assert not model.is_as_grown
    assert project.model.holdout is not None and prune(project.model, 1).learner_name == "CART"


def test_a_tree_that_is_begun_again_takes_the_name_of_the_new_learner():
    table, chaid = random_table(0, rows=400), {"algorithm": Algorithm.CHAID, "prune": None}
    assert grow_subtree(changed(project_of(table), **chaid).model, 0).learner_name == "CHAID"
    assert changed(Project(table, PLAIN, bare_root(table, PLAIN)), **chaid).model.learner_name == "CHAID"


def test_other_costs_count_as_an_edit():
    project = project_of(random_table(0, rows=400))
    assert changed(project, costs=(Cost(*project.model.classes[:2], 5),)).model.edited

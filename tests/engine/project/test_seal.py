"""A project's sealed rows stay sealed, and no row that it has seen joins them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.analysis.evaluation import sealed_score
from engine.analysis.row_list import may_predict, node_rows
from engine.data.reading import read_table
from engine.editing.replacing import newer_table
from engine.errors import InputError
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.learning.forest.voting import votes_on
from engine.learning.problem import Role, prepare
from engine.project.operations import trees
from engine.project.operations.columns import replace_table
from engine.project.operations.settings import change_settings, set_table
from engine.project.operations.variants import keep_variant, show_variant
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm, Pruning, Settings
from main import main

FIXTURES = Path(__file__).parent / "fixtures"
QUICK = Settings("y", algorithm=Algorithm.CART, prune=Pruning.NONE, max_depth=2, sealed=0.2)
CHOICES = {
    "seed": (0, 1, 2),
    "target": ("y", "z"),
    "where": ((), ("x > 0",), ("x < 0.5",), ("town = a",)),
    "holdout": (0.0, 0.25, 0.4),
    "sealed": (0.1, 0.2, 0.3),
    "weight": (None, "w"),
    "holdout_group": (None, "shop"),
    "holdout_time": (None, "day"),
    "holdout_where": ((), ("w = 2",)),
}


def frame(rows=600, seed=0):
    random = np.random.default_rng(seed)
    made = pd.DataFrame({"x": random.normal(size=rows).round(6), "town": random.choice([*"abc"], rows)})
    made["y"] = pd.Series(np.where(made.x + random.normal(size=rows) > 0, "yes", "no"))
    made["z"], made["w"] = made.x + random.normal(size=rows).round(2), random.integers(0, 4, rows)
    made["shop"], made["day"] = random.integers(0, rows // 3, rows), random.integers(0, 300, rows)
    for name in ("y", "z", "day"):
        made[name] = made[name].where(random.random(rows) > 0.15)
    return made


def written(rows, path):
    rows.to_csv(path, index=False)
    return path


@pytest.fixture
def table(tmp_path):
    return read_table(written(frame(), tmp_path / "first.csv"))


def regrown(project, **changes):
    return trees.grow()(replace(project, settings=replace(project.settings, **changes)))


def rows_of(project, *roles):
    return set(np.flatnonzero(np.isin(project.shown.data.roles, roles)).tolist())


@pytest.mark.parametrize("seed", range(25))
def test_no_row_changes_sides_whatever_is_chosen_saved_or_undone(table, tmp_path, seed):
    random, sealed, seen = np.random.default_rng(seed), set(), set()
    project = start = Project(table, QUICK)
    for step in range(6):
        changes = {name: values[random.integers(len(values))] for name, values in CHOICES.items()}
        project = regrown(project, **changes).project
        roles = project.shown.data.roles
        if not step:
            assert np.array_equal(roles, prepare(project.rows, project.settings).roles)
        assert np.array_equal(regrown(project).project.shown.data.roles, roles)
        sealed |= rows_of(project, Role.SEALED)
        seen |= rows_of(project, Role.TRAIN, Role.HOLDOUT)
        assert sealed and not sealed & seen and not project.openings
        if step % 3 == seed % 3:
            save_project(project, tmp_path / "saved.treewright")
            project = load_project(tmp_path / "saved.treewright")
        elif random.random() < 0.3:
            project = start.with_record_of(project)


def test_rows_that_the_first_draw_left_out_have_their_share_sealed_with_their_groups(table):
    first = regrown(Project(table, QUICK), where=("town = a",), holdout_group="shop").project
    wider = regrown(first, where=(), target="z")
    shops = table["shop"].values
    assert len(rows_of(wider.project, Role.SEALED)) / np.isfinite(table["z"].values).sum() == pytest.approx(
        0.2, abs=0.06
    )
    sealed, others = (rows_of(wider.project, *own) for own in ([Role.SEALED], [Role.TRAIN, Role.HOLDOUT]))
    assert not set(shops[[*sealed]]) & set(shops[[*others]])
    assert not [note for note in wider.notes if note.code.startswith("sealed")]


@pytest.mark.parametrize("first", [(), ("town = a",)])
def test_sealed_rows_stay_hidden_where_a_tree_leaves_them_out(table, tmp_path, capsys, first):
    project = regrown(regrown(Project(table, QUICK), where=first).project, where=("town = a",)).project
    model, seal = project.shown, project.seal_for(project.shown)
    sealed = rows_of(regrown(project, where=(), target="x").project, Role.SEALED)
    left_out = rows_of(project, Role.UNUSABLE, Role.FILTERED)
    assert len(left_out & sealed) > 50
    assert set(node_rows(model, 0, [Role.UNUSABLE, Role.FILTERED], seal=seal).rows) == left_out - sealed
    assert {row for row in range(table.rows) if not may_predict(model, table, row, seal)} == sealed
    with pytest.raises(InputError, match="is sealed"):
        votes_on(grow_forest(model.data, ForestPlan(2)), min(left_out & sealed), seal=seal)

    save_project(project, path := tmp_path / "sealed.treewright")
    assert main(["monitor", str(path), "--where", "town = b", "--no-filter"]) == 0
    assert f"{len({*np.flatnonzero(frame().town == 'b')} - sealed)} rows" in capsys.readouterr().out


def test_rows_that_a_tree_saw_before_the_seal_do_not_join_it_later(table):
    before = regrown(Project(table, QUICK), where=("town = a",), sealed=0.0).project
    later = regrown(regrown(before, where=("town = b",), sealed=0.2).project, where=()).project
    assert not rows_of(later, Role.SEALED) & rows_of(before, Role.TRAIN, Role.HOLDOUT)
    assert "sealed-unusable" in [note.code for note in regrown(later, where=("town = a",)).notes]


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"sealed": 0.3}, "sealed-share-stays"),
        ({"holdout_group": "shop"}, "sealed-in-groups"),
        ({"holdout_time": "day"}, "sealed-not-latest"),
    ],
)
def test_a_note_says_what_the_sealed_rows_cannot_follow(table, changes, code):
    fresh = regrown(Project(table, QUICK), **changes).project
    assert not [note for note in regrown(fresh, seed=1).notes if note.code.startswith("sealed")]
    assert bool(sealed_score(fresh.shown).choice) == ("holdout_time" in changes)
    made = regrown(regrown(Project(table, QUICK)).project, **changes)
    assert [note.code for note in made.notes if note.code.startswith("sealed")] == [code]
    assert not sealed_score(made.project.shown).choice


def test_a_share_of_0_counts_as_one_look_and_an_earlier_variant_does_not_set_it(table):
    original = regrown(Project(table, QUICK), sealed=0.0).project
    project = trees.seal(0.2)(original).project
    sealed = rows_of(project, Role.SEALED)
    project = regrown(show_variant("Original", project.variants[0].model)(project).project).project
    assert rows_of(project, Role.SEALED) == sealed and not project.openings
    project = regrown(regrown(project, sealed=0.0).project).project
    assert not rows_of(project, Role.SEALED) and len(project.openings) == 1
    assert rows_of(regrown(project, sealed=0.1, seed=5).project, Role.SEALED) == sealed


def test_a_row_that_regains_its_weight_returns_to_its_side(table):
    first = regrown(Project(table, QUICK)).project
    project = regrown(first, seed=1, weight="w").project
    project = change_settings("No weight", weight=None)(project).project
    assert rows_of(project, Role.SEALED) == rows_of(first, Role.SEALED)


def test_the_seal_follows_its_rows_into_a_newer_table(table, tmp_path):
    first = regrown(Project(table, QUICK)).project
    newer = pd.concat([frame().fillna({"y": "no"})[50:], frame(400, 1).assign(town="A new one")])
    newer = newer.set_axis(range(50, 1000)).sample(frac=1, random_state=0)
    path = written(newer, tmp_path / "newer.csv")
    project = replace_table(*newer_table(first.shown, table, path))(first).project
    assert len(project.openings) == 1
    sealed = set(newer.index[[*rows_of(regrown(project).project, Role.SEALED)]])
    assert sealed >= rows_of(first, Role.SEALED) - set(range(50))
    assert not sealed & rows_of(first, Role.TRAIN, Role.HOLDOUT)
    assert project.seal.rows[newer.index >= 600].sum() == 80


def test_the_seal_follows_sorted_rows_though_most_columns_look_the_same(tmp_path):
    rows = frame()[["x", "y"]].assign(year=2026, country="CH", remarks=None)
    first = regrown(Project(read_table(written(rows, tmp_path / "first.csv")), QUICK)).project
    rows = rows.sort_values("x")
    again = set_table("Sorted", read_table(written(rows, tmp_path / "sorted.csv")))(first).project
    assert set(rows.index[[*rows_of(regrown(again).project, Role.SEALED)]]) == rows_of(first, Role.SEALED)


def test_a_table_that_is_read_again_keeps_the_seal_and_another_starts_afresh(table, tmp_path):
    first = regrown(Project(table, QUICK)).project
    mended = read_table(written(frame().assign(x=lambda rows: rows.x * 10), tmp_path / "first.csv"))
    assert np.array_equal(set_table("Again", mended)(first).project.seal.rows, first.seal.rows)
    other = read_table(written(frame(seed=1), tmp_path / "other.csv"))
    assert set_table("Other", other)(first).project.seal is None
    assert without_rows(first).seal is None


@pytest.mark.parametrize("version", [1, 2])
def test_a_project_that_was_saved_without_a_seal_keeps_its_sealed_rows(version):
    project = load_project(FIXTURES / f"version-{version}.treewright")
    sealed = rows_of(project, Role.SEALED)
    assert sealed and rows_of(regrown(project, seed=7).project, Role.SEALED) == sealed


def hidden_rows(project, model):
    table, seal = model.data.table, project.seal_for(model)
    return {row for row in range(table.rows) if not may_predict(model, table, row, seal)}


def replaced(project, rows, path):
    return replace_table(*newer_table(project.shown, project.table, written(rows, path)))(project).project


def saved_and_opened(project, path):
    save_project(project, path)
    return load_project(path)


@pytest.mark.parametrize("kept", [600, 300, 0])
@pytest.mark.parametrize("share", [0.0, 0.2])
def test_a_variant_hides_the_same_rows_after_the_table_is_replaced(table, tmp_path, capsys, kept, share):
    project = regrown(Project(table, QUICK), where=("town = a",), sealed=share).project
    project = keep_variant("Old", project.shown)(project).project
    project = regrown(project, where=(), sealed=0.2).project
    hidden = hidden_rows(project, project.variants[0].model)
    assert len(hidden & set(np.flatnonzero(frame().town != "a"))) > 50

    for seed in (1, 2):
        newer = pd.concat([frame()[:kept], frame(400, seed)]).sample(frac=1, random_state=seed)
        project = replaced(project, newer, tmp_path / "newer.csv")
        for each in (project, saved_and_opened(project, tmp_path / "saved.treewright")):
            assert hidden_rows(each, each.variants[0].model) == hidden

    save_project(show_variant("Old", project.variants[0].model)(project).project, tmp_path / "old.treewright")
    assert main(["monitor", str(tmp_path / "old.treewright"), "--where", "town = b", "--no-filter"]) == 0
    assert f"{len({*np.flatnonzero(frame().town == 'b')} - hidden)} rows" in capsys.readouterr().out


def test_the_recounted_tree_hides_the_newer_tables_sealed_rows_that_it_leaves_out(table, tmp_path):
    first = regrown(Project(table, QUICK), where=("town = a",)).project
    project = replaced(first, pd.concat([frame(400, 1), frame()]), tmp_path / "newer.csv")
    left_out = rows_of(project, Role.UNUSABLE, Role.FILTERED) & set(np.flatnonzero(project.seal.rows))
    assert len(left_out) > 100 and hidden_rows(project, project.shown) == left_out


def test_a_variant_hides_rows_that_were_sealed_only_in_the_newer_table(table, tmp_path):
    project = regrown(Project(table, QUICK), where=("town = a",), sealed=0.0).project
    old, newer = project.shown, frame()[::-1]
    project = replaced(keep_variant("Old", old)(project).project, newer, tmp_path / "newer.csv")
    project = regrown(project, where=(), sealed=0.2).project
    left_out = set(np.flatnonzero(old.data.roles >= Role.UNUSABLE))
    assert hidden_rows(project, old) == set(newer.index[project.seal.rows]) & left_out != set()


def test_a_variant_that_is_sealed_after_the_table_is_replaced_keeps_the_first_draw(table, tmp_path):
    project = trees.seal(0.2)(regrown(Project(table, QUICK), sealed=0.0).project).project
    sealed = rows_of(project, Role.SEALED)
    project = replaced(project, frame(seed=1), tmp_path / "newer.csv")
    project = show_variant("Original", project.variants[0].model)(project).project
    assert rows_of(trees.seal(0.3)(project).project, Role.SEALED) == sealed


def test_undo_does_not_unseal_the_rows_of_a_replaced_table(table, tmp_path):
    project = regrown(Project(table, QUICK), sealed=0.0).project
    old = project.shown
    project = replaced(keep_variant("Old", old)(project).project, frame(seed=1), tmp_path / "newer.csv")
    before = show_variant("Old", old)(project).project
    first = trees.seal(0.2)(before).project
    again = trees.seal(0.3)(before.with_record_of(first)).project
    assert rows_of(again, Role.SEALED) == rows_of(first, Role.SEALED) != set()

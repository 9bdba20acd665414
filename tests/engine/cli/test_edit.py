import json

import pytest

from engine.project.project import Project
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm
from engine.validation.metrics import score_on
from tests.editing_support import assert_true_to_rows, model_of
from tests.support import grown, random_table, table_of


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    model, path = model_of("cart", rows=300), tmp_path_factory.mktemp("edit") / "first.treewright"
    save_project(Project(model.data.table, model.settings, model), path)
    return path


@pytest.fixture
def edit(treewright, source, tmp_path):
    def run(*flags, project=source):
        code, out, err = treewright("edit", project, *flags, "-o", tmp_path / "out.treewright", "--json")
        assert code == 0, err
        model = load_project(tmp_path / "out.treewright").model
        if model.problem:
            assert_true_to_rows(model)
        assert {node["id"] for node in json.loads(out)["nodes"]} == set(model.tree.nodes.tolist())
        return model, [node["condition"] for node in json.loads(out)["nodes"] if node["parent"] == 0]

    return run


def test_prunes_repeat_in_any_order_and_can_be_restored_later(edit, source, tmp_path):
    model, _ = edit("--prune", 1, "--prune", 3, "--prune", 2)
    assert model.tree.leaves.tolist() == [1, 2] and model.edited
    model, _ = edit("--restore", 1, "--restore", 2, project=tmp_path / "out.treewright")
    assert model.tree.nodes.tolist() == load_project(source).model.tree.nodes.tolist()


@pytest.mark.parametrize(
    ("flags", "branches"),
    [
        (["count", "--cut", 3, "--cut", 1], ["count ≤ 1", "count > 1 and ≤ 3", "count > 3"]),
        (["amount", "--cut", -0.5, "--blanks", "last"], ["amount ≤ -0.5", "amount > -0.5 or blank"]),
        (["day", "--cut", "2026-01-20", "--blanks", 1], ["day ≤ 2026-01-20 or blank", "day > 2026-01-20"]),
        (["size", "--cut", "m", "--blanks", "own"], ["size is S, M", "size is L, XL", "size is blank"]),
        (
            ["colour", "--group", "red, Blue", "--blanks", "first"],
            ["colour is blue, red or blank", "colour is green, grey, pink"],
        ),
    ],
)
def test_a_split_is_made_as_typed(edit, flags, branches):
    model, conditions = edit("--split", 0, *flags)
    assert conditions == branches and len(model.tree.leaves) == len(branches)


def test_details_belong_to_the_split_before_them(edit):
    model, _ = edit("--split", 0, "count", "--cut", 2, "--below", "keep", "--split", 1, "amount", "--cut", 0)
    assert (model.tree.split(0).cuts, model.tree.split(1).cuts) == ((2,), (0,))
    assert model.tree.children(2)


def test_leaves_keeps_a_split_made_by_hand(edit):
    model, _ = edit("--split", 0, "day", "--below", "regrow", "--leaves", 5)
    assert len(model.tree.leaves) == 5 and model.tree.columns[model.tree.split(0).column].name == "day"


def test_marks_and_growing(edit):
    marks = ["--name", 1, "low", "--note", 1, "ask", "--override", 1, "class 1", "--lock", 1]
    model, _ = edit("--leaves", 2, *marks, "--grow-level", 2, "--add-best", "--prune-weakest")
    mark = model.tree.annotation(1)
    assert (mark.name, mark.note, mark.locked, model.tree.predicted(1)) == ("low", "ask", True, "class 1")
    assert len(model.tree.leaves) == 3


def test_optimising_mends_a_poor_split(edit):
    poor = ["--split", 0, "day", "--cut", "2026-01-03", "--grow-level", 0]
    (before, _), (after, _) = edit(*poor), edit(*poor, "--optimise", 0)
    assert len(after.tree.leaves) <= len(before.tree.leaves)
    assert score_on(after.tree, after.train) > score_on(before.tree, before.train)


def test_a_recount_on_all_rows_leaves_no_holdout(edit):
    model, _ = edit("--leaves", 4, "--recount")
    assert (model.tree.train.rows[0], model.holdout, len(model.tree.leaves)) == (300, None, 4)


def test_a_project_without_rows_can_be_pruned_and_named(edit, source, treewright, tmp_path):
    bare = tmp_path / "bare.treewright"
    save_project(load_project(source), bare, with_rows=False)
    model, _ = edit("--leaves", 6, "--prune", 1, "--merge", "--name", 1, "low", project=bare)
    assert model.problem is None and model.tree.is_leaf[1] and model.tree.annotation(1).name == "low"
    code, _, err = treewright("edit", bare, "--split", 0, "count", "-o", tmp_path / "no.treewright")
    assert code and "saved without" in err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--prune", 9999], "no node 9999"),
        (["--prune", "root"], "whole number"),
        (["--leaves", 0], "at least 1 leaf"),
        (["--cut", 3], "needs --split"),
        (["--split", 0, "height"], "no column 'height'"),
        (["--split", 0, "y"], "is the target"),
        (["--split", 0, "count", "--cut", "many"], "many"),
        (["--split", 0, "count", "--cut", "nan"], "nan"),
        (["--split", 0, "count", "--cut", 50], "no training row where count > 50"),
        (["--split", 0, "count", "--cut", 2, "--blanks", 7], "--blanks takes"),
        (["--split", 0, "count", "--below", "all"], "--below takes"),
        (["--split", 0, "colour", "--cut", 2], "takes --group"),
        (["--split", 0, "colour", "--group", "red", "--group", "red,pink"], "'red' is in two groups"),
        (["--split", 0, "colour", "--group", "mauve"], "no value 'mauve'"),
        (["--split", 0, "amount", "--blank", "own"], "use --blanks"),
        (["--lock", 1, "--prune", 0], "is locked"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(treewright, source, tmp_path, flags, cause):
    code, _, err = treewright("edit", source, *flags, "-o", tmp_path / "out.treewright")
    assert code and cause in err and len(err.splitlines()) == 1
    assert not (tmp_path / "out.treewright").exists()


def test_a_column_may_be_typed_in_any_letter_case(treewright, tmp_path):
    table, project = tmp_path / "t.csv", tmp_path / "t.treewright"
    table.write_text("Age,y\n1,a\n2,a\n3,b\n4,b\n")
    treewright("grow", table, "--target", "y", "-o", project)
    code, out, _ = treewright("edit", project, "--split", 0, "age", "--cut", 1, "-o", project)
    assert code == 0 and "Age ≤ 1" in out


def test_rounding_names_the_cuts_that_moved(treewright, source, tmp_path):
    code, _, said = treewright("edit", source, "--round", 0, "-o", tmp_path / "out.treewright")
    before, after = (load_project(path).model.tree for path in (source, tmp_path / "out.treewright"))
    moved = sum(before.split(node) != after.split(node) for node in before.nodes)
    assert code == 0 and moved and f"Rounded {moved} of" in said


def test_resizing_leads_back_to_the_grown_tree_after_saving(edit, tmp_path):
    model = grown(random_table(2, 1500), algorithm=Algorithm.AUTO)
    save_project(Project(model.data.table, model.settings, model), path := tmp_path / "out.treewright")
    for away in (1, 3, 60):
        edit("--leaves", away, project=path)
        back, _ = edit("--leaves", len(model.tree.leaves), project=path)
        assert back.tree.nodes.tolist() == model.tree.nodes.tolist()


def test_a_recount_can_switch_the_filter_off(edit, tmp_path):
    model = grown(table_of(x=list(range(20)), y=list("ab") * 10), where=("x > 9",))
    save_project(Project(model.data.table, model.settings, model), path := tmp_path / "some.treewright")
    (later := tmp_path / "later.csv").write_text("x,y\n" + "".join(f"{x},a\n" for x in range(14)))
    assert edit("--recount", later, project=path)[0].train.rows[0] == 4
    assert edit("--recount", later, "--no-filter", project=path)[0].train.rows[0] == 14

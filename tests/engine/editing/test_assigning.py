"""Actions through edits, judged by following every row down the tree."""

from contextlib import suppress

import numpy as np
import pytest

from engine.editing import growing, pruning
from engine.editing.assigning import assigned
from engine.editing.carrying import with_descriptions
from engine.editing.effect import changed_actions
from engine.editing.optimising import OptimisePlan, optimise
from engine.editing.recount import recount_on_all
from engine.editing.splitting import Below, best_split, with_split
from engine.errors import InputError
from engine.project.project import Project
from engine.project.storage.archive import load_project, save_project
from tests.editing_support import model_of, random_edit, steps_model


def of_rows(model):
    return np.array([model.tree.action_name(leaf) for leaf in model.tree.leaf_of(model.data.table)], object)


def with_random_action(model, random):
    return assigned(
        model, random.choice(model.tree.nodes[len(model.tree.nodes) // 8 :], 2), random.choice([*"ABC", ""])
    )


def test_an_action_is_no_edit_and_reaches_every_leaf_below():
    model = assigned(assigned(steps_model(), [0], " Call  now "), [5], "")
    assert of_rows(model).tolist() == ["Call now"] * 9 + [""] + ["Call now"] * 2
    assert not model.edited
    assert assigned(model, [1], "call NOW") is model


def test_colours_stay_when_another_action_goes():
    model = assigned(assigned(steps_model(), [1], "A"), [3], "B")
    assert len({action.colour for action in model.tree.actions}) == 2
    assert assigned(model, [1], "").tree.actions == model.tree.actions[1:]


@pytest.mark.parametrize("learner", ["cart", "chaid", "cart-numbers"])
def test_only_a_split_that_keeps_its_subtrees_moves_rows_between_actions(learner):
    random, model = np.random.default_rng(1), model_of(learner)
    for _ in range(120):
        model = with_random_action(model, random)
        with suppress(InputError):
            name, edited = random_edit(model, random)
            moved = int((of_rows(edited) != of_rows(model)).sum())
            assert changed_actions(model, edited) == moved
            assert not moved or name in ("candidate", "own", "own, kept", "round"), name
            model = edited


def test_what_replaces_different_actions_is_refused():
    model = assigned(assigned(steps_model(), [3], "A"), [4], "B")
    for edit in (
        lambda: pruning.prune(model, 2),
        lambda: growing.grow_subtree(model, 2),
        lambda: with_split(model, 2, best_split(model, 2, 0), Below.REGROW),
    ):
        with pytest.raises(InputError, match=r"“A” on 3 rows, “B” on 3 rows.*--action 2 NAME"):
            edit()


def test_optimising_and_recounting_keep_them():
    random = np.random.default_rng(0)
    model = with_random_action(assigned(model_of("cart"), [1], "A"), random)
    for made in (optimise(model, OptimisePlan(effort=1)), recount_on_all(model)):
        assert (of_rows(made) == of_rows(model)).all()


def test_a_new_tree_takes_those_that_fit_and_tells_of_the_rest():
    earlier = assigned(assigned(steps_model(), [1], "A"), [6], "B")
    made, notes = with_descriptions(steps_model(max_depth=1), earlier.tree)
    assert of_rows(made).tolist() == ["A"] * 6 + [""] * 6
    assert [note.text for note in notes] == [
        "Dropped the actions of 1 leaf that the new tree lacks (“B” on 2 rows)."
    ]


def test_on_the_command_line(treewright, tmp_path):
    model, path = steps_model(), tmp_path / "steps.treewright"
    save_project(Project(model.data.table, model.settings, model), path)
    treewright("edit", path, "--action", 3, "Call", "--action", 4, "Wait", "-o", path)
    assert of_rows(load_project(path).model).tolist() == [""] * 6 + ["Call"] * 3 + ["Wait"] * 3
    treewright("edit", path, "--action", 2, "Wait", "--prune", 2, "-o", path)
    assert of_rows(load_project(path).model).tolist() == [""] * 6 + ["Wait"] * 6

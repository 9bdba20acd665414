from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import t

from engine.analysis.comparison import (
    Difference,
    DifferenceKind,
    compare,
    disagreement,
    holdout_verdict,
    node_words,
)
from engine.editing.pruning import prune
from engine.learning.problem import Role
from engine.settings import Cost
from engine.tree.tree import Annotation
from tests.support import grown, random_table, table_of


def changes(first, second):
    return [difference.change for difference in compare(first.tree, second.tree).differences]


def test_the_same_tree_has_no_differences_whatever_its_ids_and_columns_places():
    model = prune(grown(random_table(0), max_depth=4), 1)
    renumbered = model.tree.renumbered()
    assert renumbered.nodes.tolist() != model.tree.nodes.tolist()
    assert not compare(model.tree, renumbered).differences
    colour, y = ["red", "red", "blue"], ["a", "a", "b"]
    assert not changes(grown(table_of(colour=colour, y=y)), grown(table_of(y=y, colour=colour)))


def test_a_prune_marks_the_node_and_all_that_went():
    whole = grown(random_table(0), max_depth=4)
    found = compare(whole.tree, prune(whole, 1).tree)
    assert found.differences == [Difference(1, 1, DifferenceKind.FIRST_SPLITS)]
    assert list(found.first_differing) == list(whole.tree.shape.subtree(1)) and list(
        found.second_differing
    ) == [1]
    assert changes(prune(whole, 1), whole) == [DifferenceKind.SECOND_SPLITS]


def test_other_columns_cuts_and_predictions():
    y = list("aabb")
    model = grown(table_of(x=[1, 2, 3, 4], y=y))
    moved = grown(table_of(x=[10, 20, 30, 40], y=y))
    assert changes(model, grown(table_of(z=[1, 2, 3, 4], y=y))) == [DifferenceKind.COLUMN]
    assert changes(model, moved) == [DifferenceKind.BRANCHES]
    assert list(compare(model.tree, moved.tree).first_differing) == [0]
    assert changes(model, model.with_tree(model.tree.with_annotation(1, Annotation(override=1.0)))) == [
        DifferenceKind.PREDICTION
    ]
    assert [node_words(model.tree, node) for node in (0, 1)] == ["x ≤ 2 | > 2", "predicts a"]


def test_the_rows_on_which_two_trees_disagree_are_counted_by_name():
    x = [1, 2, 3, 4, 5, 6]
    first = grown(table_of(x=x, y=list("bbbccc")))
    assert disagreement(first, first) == "They disagree on 0 of 6 rows."
    other = grown(table_of(y=list("abcccc"), x=x))
    assert disagreement(first, other) == "They disagree on 2 of 6 rows (33.3%)."
    assert "lacks" in disagreement(first, grown(table_of(z=x, y=list("bbbccc"))))
    assert (
        disagreement(first, grown(table_of(x=x, z=list("bbbccc")), "z")) == "They predict different things."
    )
    bare = replace(first, problem=None)
    assert "needs the table's rows" in disagreement(bare, bare)
    assert disagreement(bare, other) == disagreement(first, other)


@pytest.mark.parametrize("classes", [0, 3])
def test_a_prune_disagrees_on_the_rows_whose_prediction_it_changed_but_no_sealed_one(classes):
    whole = grown(random_table(0, classes=classes), max_depth=4, holdout=0.2, sealed=0.1)
    pruned, rows = prune(whole, 1), np.flatnonzero(whole.data.roles != Role.SEALED)
    before, after = (model.predict(whole.data.table, rows).values for model in (whole, pruned))
    assert (before != after).any()
    assert disagreement(whole, pruned).startswith(f"They disagree on {(before != after).sum()} of 180 rows")


@pytest.mark.parametrize("outcomes", [("a", "b"), (1.5, 9.5)])
@pytest.mark.parametrize(("wins", "margin"), [(3, "but within chance"), (20, "by more than chance")])
def test_the_better_tree_on_the_holdout_is_named_with_its_margin(outcomes, wins, margin):
    x = [0] * 80 + [1] * 10 + [0] * 60 + [1] * wins
    table = table_of(x=x, part=["old"] * 90 + ["new"] * (60 + wins), y=[outcomes[each] for each in x])
    split = grown(table, holdout_where=("part = new",))
    root = prune(split, 0)
    measure = "accuracy" if split.classes else "R²"
    for side, pair in {"left": (split, root), "right": (root, split)}.items():
        said = holdout_verdict(*pair)
        assert said.startswith(f"The {side} tree has the better holdout {measure}, ")
        assert margin in said
    assert holdout_verdict(split, split) == f"Their holdout {measure} is the same."
    assert holdout_verdict(split, grown(table, holdout=0.3)) == holdout_verdict(split, grown(table)) == ""


def verdict_by_hand(gains, weights):
    """The side that gains, and Student's test of the weighted mean, with Kish's count of the rows."""
    mean = np.average(gains, weights=weights)
    count = min(weights.sum() ** 2 / (weights @ weights), np.count_nonzero(gains))
    error = np.linalg.norm(weights * (gains - mean)) / weights.sum() * np.sqrt(count / (count - 1))
    is_sure = 2 * t.sf(abs(mean) / error, count - 1) < 0.05
    return "left" if mean > 0 else "right", "by more than chance" if is_sure else "but within chance"


@pytest.mark.parametrize(
    ("is_number", "weight", "miss"), [(False, "w", 1), (False, None, 4), (False, "w", 4), (True, "w", 1)]
)
def test_the_verdict_follows_weights_and_costs(is_number, weight, miss):
    random, seen, overturned = np.random.default_rng(0), set(), 0
    weighted = "weighted " if weight else ""
    costs = (Cost("1", "0", miss),) if miss > 1 else ()
    # In training y is x, and is mostly 0 even by cost, so the split predicts x and the root 0, or 0.1.
    old = np.repeat([0, 1], [90, 10])
    for share in np.linspace(0.02, 0.9, 40):
        x = random.integers(0, 2, 120)
        y = 1 * (random.random(120) < np.where(x, share, 0.2))
        w = random.uniform(0.2, 2, 120) * np.where(y, 3, 1)
        y = y + random.normal(0, 0.1, 120) if is_number else y
        table = table_of(
            x=np.append(old, x),
            y=np.append(old, y),
            w=np.append(np.ones(100), w),
            part=["old"] * 100 + ["new"] * 120,
        )
        asked = {"weight": weight, "costs": costs, "holdout_where": ("part = new",), "holdout_group": ""}
        split = grown(table, use=("x",), ignore=() if weight else ("w",), **asked)
        gains = (y - 0.1) ** 2 - (y - x) ** 2 if is_number else miss * y - np.where(y, miss, 1) * (x != y)
        side, margin = expected = verdict_by_hand(gains, w if weight else np.ones(120))
        # A smaller gain may be rounded away.
        if abs(np.average(gains, weights=w if weight else None)) > 0.002:
            measure = "R²" if is_number else "cost per row" if costs else "accuracy"
            said = holdout_verdict(split, prune(split, 0))
            assert said.startswith(f"The {side} tree has the better holdout {weighted}{measure}, {margin}.")
            seen.add(expected)
            overturned += expected != verdict_by_hand(gains if is_number else y - (x != y), np.ones(120))
    assert len(seen) == 4 and overturned >= 5


def test_trees_with_other_weights_or_costs_get_no_verdict():
    table = random_table(0)
    plain = grown(table, holdout=0.3, max_depth=2)
    assert holdout_verdict(plain, grown(table, holdout=0.3, max_depth=1))
    for other in ({"weight": "count"}, {"costs": (Cost("class 0", "class 1", 4),)}):
        assert holdout_verdict(plain, grown(table, holdout=0.3, max_depth=1, **other)) == ""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics as peer

from engine.analysis.evaluation import evaluate, leaves_behind
from engine.data.inference.building import table_from_cells
from engine.editing.pruning import prune
from engine.errors import Cancelled, InputError
from engine.learning import cross_validation as validation
from engine.learning.fit import fit
from engine.learning.headline import DESCRIBES_SETTINGS, headline_scores
from engine.learning.model import SEEN_WHILE_EDITING
from engine.learning.problem import Role
from engine.progress import Progress
from engine.settings import Cost, Pruning
from engine.tree.tree import Annotation
from engine.validation.assessment import RowSet
from engine.validation.intervals import roc_area_interval
from engine.validation.scores import class_outcomes
from tests.support import grown, random_table, table_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def model_of(seed, classes, weighted=False, **settings):
    table = random_table(seed, 400, classes)
    if weighted:
        weights = np.random.default_rng(seed).lognormal(size=400)
        table = table_from_cells(table.cells.append_column("w", [weights]))
    return grown(table, **{"holdout": 0.3, "min_leaf": 5, "weight": "w" if weighted else None, **settings})


def by_key(evaluation):
    return {estimate.metric.key: estimate for estimate in evaluation.estimates}


def row_by_row(tree, problem, rows):
    leaves, weights = tree.leaf_of(problem.table, rows), problem.row_weights
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    chances = tree.probabilities(leaves) if tree.classes else leaves
    return problem.target.values[rows], tree.prediction[leaves], chances, weights


def assert_equals_scikit_learn(evaluation, actual, predicted, chances, weights):
    scores, weighted = by_key(evaluation), {"sample_weight": weights}
    guess = np.full(len(actual), evaluation.guess)
    judges = {"r2": peer.r2_score, "rmse": peer.root_mean_squared_error, "mae": peer.mean_absolute_error}
    if evaluation.classes:
        judges = {"accuracy": peer.accuracy_score, "balanced_accuracy": peer.balanced_accuracy_score}
        areas = [peer.roc_auc_score(actual == k, chances[:, int(k)], **weighted) for k in np.unique(actual)]
        assert scores["roc_area"].value == approx(np.mean(areas))
        dense = class_outcomes(actual, predicted, chances, weights)
        assert scores["roc_area"].interval == approx(roc_area_interval(dense))
        assert evaluation.outcomes.confusion() == approx(dense.confusion())
        assert evaluation.outcomes.areas == approx(dense.areas, nan_ok=True)
    for key, judge in judges.items():
        assert scores[key].value == approx(judge(actual, predicted, **weighted))
        assert scores[key].baseline == approx(judge(actual, guess, **weighted))
        assert scores[key].interval[0] <= scores[key].value <= scores[key].interval[1]
    assert evaluation.rows == len(actual)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("classes", "balance"), [(0, False), (2, False), (3, True), (60, False)])
@pytest.mark.parametrize(("source", "role"), [(RowSet.TRAINING, Role.TRAIN), (RowSet.HOLDOUT, Role.HOLDOUT)])
def test_an_edited_trees_scores_equal_scikit_learns(classes, balance, weighted, source, role):
    model = prune(model_of(classes, classes, weighted, balance=balance), 1)
    model = model.with_tree(model.tree.with_annotation(1, Annotation(override=1.0)))
    evaluation, problem = evaluate(model, source), model.problem
    assert_equals_scikit_learn(evaluation, *row_by_row(model.tree, problem, problem.rows(role)))
    assert evaluation.estimates[0].value == approx(headline_scores(model)[role].value)
    actual, _, _, weights = row_by_row(model.tree, problem, problem.rows())
    usual = (
        np.bincount(actual.astype(int), weights).argmax() if classes else np.average(actual, weights=weights)
    )
    assert evaluation.guess == approx(usual)


@pytest.mark.parametrize("classes", [0, 3])
def test_cross_validation_repeats_the_whole_procedure_without_the_holdout(classes, monkeypatch):
    model = model_of(1, classes, weighted=True, prune=Pruning.CV, folds=4, sealed=0.1)
    problem, rows, taught = model.problem, model.problem.rows(), []
    monkeypatch.setattr(validation, "fit", lambda *given: taught.append(given[1]) or fit(*given))
    evaluation = evaluate(model, RowSet.CV)
    assert (np.bincount(np.concatenate(taught), minlength=400) == 3 * (problem.roles == Role.TRAIN)).all()
    folds = problem.splitter.folds(rows)
    parts = [row_by_row(fit(problem, fold.train).tree, problem, fold.test) for fold in folds]
    assert_equals_scikit_learn(evaluation, *map(np.concatenate, zip(*parts, strict=True)))


def test_cross_validation_finds_nothing_in_noise():
    random = np.random.default_rng(0)
    model = grown(table_of(x=random.random(600), y=random.choice(["a", "b"], 600)))
    assert evaluate(model, RowSet.TRAINING).outcomes.accuracy == 1
    assert evaluate(model, RowSet.CV).outcomes.accuracy == approx(0.5, abs=0.07)


def test_cross_validation_of_tiny_tables_and_cancelling():
    assert "3-fold" in evaluate(grown(table_of(x=[1, 2, 3], y=["a", "b", "b"])), RowSet.CV).words
    with pytest.raises(InputError, match="two training rows"):
        evaluate(grown(table_of(x=[1], y=["a"])), RowSet.CV)
    stopped = Progress()
    stopped.stop.set()
    with pytest.raises(Cancelled):
        evaluate(model_of(0, 2), RowSet.CV, stopped)


def test_edits_bring_caveats():
    model = model_of(0, 2, folds=2)
    sources = (RowSet.TRAINING, RowSet.HOLDOUT, RowSet.CV)
    assert [evaluate(model, source).origin.caveat for source in sources] == ["", "", ""]
    edited = [evaluate(prune(model, 1), source) for source in sources]
    assert [evaluation.origin.caveat for evaluation in edited] == ["", SEEN_WHILE_EDITING, DESCRIBES_SETTINGS]
    assert edited[1].words == "holdout (120 rows, seen while editing)"


def test_costs_are_the_users():
    model = model_of(0, 2, costs=(Cost("class 1", "class 0", 5),))
    evaluation = evaluate(model, RowSet.HOLDOUT)
    matrix = evaluation.outcomes.confusion()
    assert by_key(evaluation)["cost"].value == approx((5 * matrix[1, 0] + matrix[0, 1]) / 120)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [0, 3])
def test_without_rows_the_scores_stay_and_nothing_is_made_up(classes, weighted):
    model = model_of(2, classes, weighted)
    bare = replace(model, problem=None)
    whole, left = by_key(evaluate(model, RowSet.HOLDOUT)), by_key(evaluate(bare, RowSet.HOLDOUT))
    for key, estimate in left.items():
        assert estimate.value == approx(np.nan if key == "mae" else whole[key].value, nan_ok=True)
        assert estimate.interval == (whole[key].interval if classes and not weighted else None)
    with pytest.raises(InputError, match="saved without"):
        evaluate(bare, RowSet.CV)


def test_the_leaves_behind_each_cell():
    model = model_of(3, 3)
    rows, outcomes = model.problem.rows(Role.HOLDOUT), evaluate(model, RowSet.HOLDOUT).outcomes
    leaves, actual = model.tree.leaf_of(model.problem.table, rows), model.problem.target.values[rows]
    for cell in np.ndindex(3, 3):
        inside = (actual == cell[0]) & (model.tree.prediction[leaves] == cell[1])
        assert set(leaves_behind(outcomes, *cell)) == set(leaves[inside])

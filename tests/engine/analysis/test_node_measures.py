import numpy as np
import pytest
from pytest import approx

from engine.analysis.colourings import lead_scale, measure_scale
from engine.analysis.explanation import node_figures
from engine.analysis.finding import outcome_words
from engine.analysis.node_measures import Listing, node_measures, phrases
from engine.analysis.rules import RuleFilter, chosen_leaves, rule_columns
from engine.errors import InputError
from engine.learning.problem import Role
from tests.support import grown, table_of

ROWS = 400


def weighted_model(of_classes, **settings):
    random = np.random.default_rng(0)
    x, w = random.normal(size=ROWS), random.uniform(0.5, 3, ROWS)
    level = x + random.normal(size=ROWS)
    y = np.where(level > 1.5, "rare", np.where(level > 0, "b", "a")) if of_classes else level + 10
    return grown(table_of(x=x, w=w, y=y), weight="w", holdout=0.3, max_depth=3, min_leaf=20, **settings), w


@pytest.mark.parametrize("role", [Role.TRAIN, Role.HOLDOUT])
@pytest.mark.parametrize("balance", [False, True])
def test_counts_and_rates_are_those_of_the_real_rows(balance, role):
    model, w = weighted_model(True, balance=balance)
    tree, y, every = model.tree, model.data.target.codes, model.rows_in(0, role)
    for event in (None, "rare"):
        measures = node_measures(model, event)
        for node in tree.nodes.tolist():
            rows = model.rows_in(node, role)
            sought = y == (tree.prediction[node] if event is None else tree.classes.index(event))
            rate = np.average(sought[rows], weights=w[rows])
            expected = {
                "rows": len(rows),
                "weight": w[rows].sum(),
                "share": w[rows].sum() / w[every].sum(),
                "confidence" if event is None else "rate": rate,
            }
            if event is None:
                for at, name in enumerate(tree.classes):
                    expected[f"rate of {name}"] = np.average(y[rows] == at, weights=w[rows])
            else:
                expected["lift"] = rate / np.average(sought[every], weights=w[every])
            assert {key: measures[key].value(model, node, role) for key in expected} == approx(expected)


@pytest.mark.parametrize("role", [Role.TRAIN, Role.HOLDOUT])
def test_impurity_sees_the_classes_as_the_learner_did(role):
    model, w = weighted_model(True, balance=True)
    y, training = model.data.target.codes, model.rows_in(0)
    totals = np.bincount(y[training], w[training])
    for node in model.tree.nodes.tolist():
        rows = model.rows_in(node, role)
        balanced = np.bincount(y[rows], w[rows], 3) / totals
        expected = 1 - ((balanced / balanced.sum()) ** 2).sum()
        assert node_measures(model)["impurity"].value(model, node, role) == approx(expected)


@pytest.mark.parametrize("role", [Role.TRAIN, Role.HOLDOUT])
def test_a_numbers_measures_are_those_of_its_rows(role):
    model, w = weighted_model(False)
    measures, y, every = node_measures(model), model.data.target.values, model.rows_in(0, role)
    for node in model.tree.nodes.tolist():
        rows = model.rows_in(node, role)
        mean = np.average(y[rows], weights=w[rows])
        variance = np.average((y[rows] - mean) ** 2, weights=w[rows])
        lift = mean / np.average(y[every], weights=w[every])
        expected = {"mean": mean, "spread": variance**0.5, "impurity": variance, "lift": lift}
        assert {key: measures[key].value(model, node, role) for key in expected} == approx(expected)


def test_a_balanced_leaf_has_one_share_wherever_it_is_shown():
    model = grown(table_of(x=[0] * 5 + [1] * 15, y=list("bbaaa" + "a" * 15)), balance=True)
    columns = {column.name: column.values[0] for column in rule_columns(model, model.tree.leaves)}
    assert model.tree.predicted(1) == "b"
    assert columns["rate"] == lead_scale(model.with_event("b")).values[1] == approx(0.4)
    assert {line.name: line.values for line in node_figures(model, 1)}["b"] == ("2  40.0%",)
    assert outcome_words(model, 1, 1, {}) == "Leaf 1 predicts b (40% of 5 rows)."
    assert phrases(model, Listing.CARD, [0, 1]) == [("20 rows",), ("5 rows",)]


def test_every_measure_can_colour_the_diagram():
    model, _ = weighted_model(True)
    for measure in node_measures(model).values():
        scale = measure_scale(model, measure)
        values = scale.values[model.tree.nodes]
        assert scale.low <= values.min() and scale.high == values.max()


def test_a_number_has_no_class_to_rank_by():
    with pytest.raises(InputError, match="has no classes"):
        chosen_leaves(weighted_model(False)[0], RuleFilter(best_for="a"))

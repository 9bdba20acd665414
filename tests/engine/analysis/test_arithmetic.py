import math
import re

import pytest
from scipy import stats

from engine.analysis.arithmetic import adjusted_steps, steps, with_branches
from engine.data.reading import read_table
from engine.settings import Algorithm, Criterion
from resources.samples import SAMPLES
from tests.support import grown, random_table, table_of


def results(worked):
    return {step.name.split(" (")[0]: step.result for step in worked}


def by_hand(working):
    """What a reader with a calculator gets from the text."""
    for shown, typed in {"−": "-", "·": "*", "×": "*", "²": "**2", "log₂": "log2", ",": ""}.items():
        working = working.replace(shown, typed)
    assert re.fullmatch(r"([-+*/().\de ]|log2)+", working)
    return eval(working, {"log2": math.log2})


def test_the_textbook_values():
    tennis = read_table(SAMPLES[0].path)
    ratio = results(steps(grown(tennis, "Play", algorithm=Algorithm.ID3, criterion=Criterion.GAIN_RATIO), 0))
    assert (ratio["entropy"], ratio["gain"], ratio["gain ratio"]) == ("0.9403", "0.2467", "0.1564")
    chi = results(steps(grown(tennis, "Play", algorithm=Algorithm.ID3, criterion=Criterion.CHI_SQUARE), 0))
    assert (chi["Gini impurity"], chi["χ²"]) == ("0.4592", "3.5467")


@pytest.mark.parametrize(
    ("classes", "settings", "expected"),
    [
        (3, {}, "gain"),
        (3, {"criterion": Criterion.GAIN_RATIO, "balance": True}, "gain ratio"),
        (2, {"criterion": Criterion.CHI_SQUARE}, "χ²"),
        (0, {}, "gain"),
        (0, {}, "variance explained"),
        (2, {"algorithm": Algorithm.C45, "min_leaf": 2}, "corrected gain"),
        (2, {"algorithm": Algorithm.CHAID, "min_leaf": 20}, "adjusted p"),
        (2, {"algorithm": Algorithm.CHAID, "min_leaf": 20, "weight": "count"}, "χ² by rows"),
        (0, {"algorithm": Algorithm.CHAID, "min_leaf": 20}, "F"),
    ],
)
def test_each_working_gives_its_result(classes, settings, expected):
    model = grown(random_table(3, rows=600, classes=classes), max_depth=3, **settings)
    checked = set()
    for node in model.tree.nodes.tolist():
        for step in with_branches(model.tree, node, adjusted_steps(model, node)):
            if step.working and "…" not in step.working:
                result = float(step.result.replace(",", "").replace("%", "e-2"))
                slack = 1e-300 if step.name == "adjusted p" else 2e-3
                assert by_hand(step.working) == pytest.approx(result, rel=5e-3, abs=slack), step
                checked.add(step.name)
    assert expected in checked


def test_c45_is_charged_for_the_cuts_that_it_could_take():
    model = grown(table_of(x=list(range(10)), y=list("aaaaabbbbb")), algorithm=Algorithm.C45, min_leaf=2)
    assert "corrected gain = 1.0000 − log₂(7)/10 = 0.7193" in [
        step.lead + step.result for step in adjusted_steps(model, 0)
    ]


def test_chaid_tests_agree_with_scipy():
    table = table_of(g=list("A" * 50 + "B" * 50 + "C" * 8), y=list("n" * 45 + "y" * 5 + "ny" * 25 + "y" * 8))
    shown = results(adjusted_steps(grown(table, algorithm=Algorithm.CHAID, min_leaf=10), 0))
    p = stats.chi2_contingency([[45, 5], [25, 33]], correction=False).pvalue
    assert float(shown["p"]) == pytest.approx(p, rel=1e-3)
    assert float(shown["adjusted p"]) == pytest.approx(3 * p, rel=1e-3)

    model = grown(random_table(4, classes=0), algorithm=Algorithm.CHAID, min_leaf=20)
    test = stats.f_oneway(*(model.data.target.values[model.rows_in(n)] for n in model.tree.children(0)))
    shown = results(steps(model, 0))
    assert (float(shown["F"]), float(shown["p"])) == pytest.approx((test.statistic, test.pvalue), rel=1e-3)


def test_a_p_value_below_any_double_is_still_shown():
    table = table_of(g=list("A" * 5000 + "B" * 5000), y=list("n" * 4500 + "y" * 5000 + "n" * 500))
    assert results(steps(grown(table, algorithm=Algorithm.CHAID), 0))["p"].endswith("e-1392")

"""A split's criterion, worked out with the node's own numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.analysis.explanation import SHORT_GROUP
from engine.analysis.node_measures import EXPLAINED, NumberStyle
from engine.arrays import Floats, weights_of
from engine.data.text import counted, rounded_number
from engine.learning.growth.candidates import Candidate, candidates
from engine.learning.growth.kernels.tails import log_chi_square_tail, log_f_tail
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.settings import Algorithm, Criterion
from engine.tree.impurity import chi_square, impurity, impurity_name
from engine.tree.tree import Tree
from engine.tree.words import edge_label

_MOST_TERMS = 6


@dataclass(frozen=True)
class WorkedStep:
    """One line of arithmetic: a name, its working and its result."""

    name: str
    # What the result is made from. It may be empty.
    working: str
    result: str
    meaning: str
    # The branch that it is about, if not the node itself.
    branch: str = ""

    @property
    def lead(self) -> str:
        """All that stands before the result."""
        return "".join(f"{part} = " for part in (self.name, self.working) if part)


def _statistic(value: float, criterion: Criterion) -> str:
    """An impurity or a gain, as the node's measures write it."""
    return (NumberStyle.NUMBER if criterion is Criterion.MSE else NumberStyle.IMPURITY).text(value)


def _joined(terms: Sequence[str], sign: str, count: int) -> str:
    more = [f"… ({count - _MOST_TERMS:,} more)"] if count > _MOST_TERMS else []
    return f" {sign} ".join([*terms[:_MOST_TERMS], *more])


def _amount(weight: float) -> str:
    return f"{weight:.0f}" if float(weight).is_integer() and weight < 1e15 else rounded_number(weight)


def _shares(weights: Floats) -> list[str]:
    return [f"{_amount(weight)}/{_amount(weights.sum())}" for weight in weights[:_MOST_TERMS]]


def _entropy_working(weights: Floats) -> str:
    return "−" + _joined([f"{share}·log₂({share})" for share in _shares(weights)], "−", len(weights))


def _filled_children(tree: Tree, node: int) -> list[int]:
    return [child for child in tree.children(node) if tree.train.weight[child] > 0]


def impurity_step(tree: Tree, node: int) -> WorkedStep | None:
    """For classes. A variance has no short working."""
    if not tree.classes or not tree.train.weight[node] > 0:
        return None
    criterion, weights = tree.estimates.criterion, tree.train.class_weights([node])[0]
    weights, result = weights[weights > 0], _statistic(tree.estimates.impurity[node], criterion)
    if impurity_name(criterion) == "entropy":
        meaning = "Entropy: for each class, its share times the share's logarithm, with the sign turned."
        return WorkedStep("entropy", _entropy_working(weights), result, meaning)
    working = "1 − " + _joined([f"({share})²" for share in _shares(weights)], "−", len(weights))
    return WorkedStep(
        "Gini impurity", working, result, "Gini impurity: 1 less the square of each class's share."
    )


def steps(model: Model, node: int) -> list[WorkedStep]:
    """What can be worked out from the counts alone."""
    if model.lacks_figures:
        return []
    tree, criterion = model.tree, model.tree.estimates.criterion
    worked = list(filter(None, [impurity_step(tree, node)]))
    children = _filled_children(tree, node)
    if not children:
        return worked
    weights = tree.train.weight[children]
    terms = [
        f"{share}·{_statistic(tree.estimates.impurity[child], criterion)}"
        for share, child in zip(_shares(weights), children, strict=False)
    ]
    working = f"{_statistic(tree.estimates.impurity[node], criterion)} − {_joined(terms, '−', len(children))}"
    meaning = f"Gain: the node's {impurity_name(criterion)}, less each branch's times its share of the node."
    worked.append(WorkedStep("gain", working, _statistic(tree.gain(node), criterion), meaning))
    if len(children) < 2:
        return worked
    if not tree.classes:
        working = f"{worked[-1].result} / {_statistic(tree.estimates.impurity[node], criterion)}"
        share = EXPLAINED.style.text(EXPLAINED.value(model, node))
        worked.append(WorkedStep(EXPLAINED.label, working, share, EXPLAINED.meaning))
    if criterion is Criterion.GAIN_RATIO:
        worked += _ratio_steps(tree, node, tree.gain(node))
    if criterion is Criterion.CHI_SQUARE:
        worked.append(_chi_square_step(tree, children))
    if model.settings.algorithm is Algorithm.CHAID:
        worked += _test_steps(tree, node)[0]
    return worked


def with_branches(tree: Tree, node: int, worked: list[WorkedStep]) -> list[WorkedStep]:
    """The node's steps, with the impurity of each branch worked out before the gain that uses it."""
    criterion, added = tree.estimates.criterion, []
    meaning = "Variance: the mean squared distance of the target from its mean."
    for child in _filled_children(tree, node)[:_MOST_TERMS]:
        step = impurity_step(tree, child) or WorkedStep(
            "variance", "", _statistic(tree.estimates.impurity[child], criterion), meaning
        )
        rows = counted(int(tree.train.rows[child]), "row")
        added.append(replace(step, branch=f"{edge_label(tree, child, SHORT_GROUP)}, {rows}"))
    gain = next((at for at, step in enumerate(worked) if step.name == "gain"), len(worked))
    return [*worked[:gain], *added, *worked[gain:]]


def needs_rows(model: Model, node: int) -> bool:
    """Whether `adjusted_steps` may have more to say than `steps`."""
    adjusts = model.settings.algorithm in (Algorithm.C45, Algorithm.CHAID)
    return adjusts and model.has_rows and len(_filled_children(model.tree, node)) > 1


def adjusted_steps(model: Model, node: int, progress: Progress = SILENT) -> list[WorkedStep]:
    """With C4.5's corrections or CHAID's multiplier, if the node's split is the one that a search finds."""
    plain, tree = steps(model, node), model.tree
    if not needs_rows(model, node):
        return plain
    rows, column = model.rows_in(node), int(tree.shape.column[node])
    found = candidates(replace(model.data, features=(column,)), rows, progress)
    sizes = tuple(tree.train.rows[tree.children(node)].tolist())
    if not found or found[0].rows != sizes or not math.isclose(found[0].gain, tree.gain(node), rel_tol=1e-6):
        return plain
    if model.settings.algorithm is Algorithm.CHAID:
        return [*plain, _bonferroni_step(_test_steps(tree, node)[1], found[0])]
    weights = weights_of(model.data.weights, rows)
    blank = float(weights[np.isnan(model.data.table.columns[column].values[rows])].sum())
    corrected = _correction_step(found[0], blank, float(weights.sum()), len(rows))
    if corrected is None:
        return plain
    if tree.estimates.criterion is not Criterion.GAIN_RATIO:
        return [*plain, corrected]
    return [*plain[:-2], corrected, *_ratio_steps(tree, node, found[0].corrected_gain)]


def _ratio_steps(tree: Tree, node: int, gain: float) -> list[WorkedStep]:
    weights, bits = tree.train.weight[_filled_children(tree, node)], Criterion.ENTROPY
    spread = float(impurity(weights, bits))
    return [
        WorkedStep(
            "split information",
            _entropy_working(weights),
            _statistic(spread, bits),
            "Split information: the entropy of the branches' sizes. Many small branches make it large.",
        ),
        WorkedStep(
            "gain ratio",
            f"{_statistic(gain, bits)} / {_statistic(spread, bits)}",
            _statistic(gain / spread, bits),
            "Gain ratio: gain over split information, so that a column gains nothing by its many values.",
        ),
    ]


def _correction_step(found: Candidate, blank: float, weight: float, rows: int) -> WorkedStep | None:
    cuts = round(2 ** ((found.gain * (1 - blank / weight) - found.corrected_gain) * rows))
    if not blank and cuts < 2:
        return None
    working = _statistic(found.gain, Criterion.ENTROPY)
    working += f"·{_amount(weight - blank)}/{_amount(weight)}" if blank else ""
    working += f" − log₂({cuts})/{rows}" if cuts > 1 else ""
    meaning = "C4.5 keeps only the share of the gain that is not blank, and charges a number for its cuts."
    return WorkedStep("corrected gain", working, _statistic(found.corrected_gain, Criterion.ENTROPY), meaning)


def _observed(tree: Tree, children: list[int]) -> Floats:
    observed = tree.train.class_weights(children)
    return observed[:, observed.any(axis=0)]


def _chi_square_step(tree: Tree, children: list[int]) -> WorkedStep:
    observed = _observed(tree, children)
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    terms = [
        f"({_amount(seen)}−{rounded_number(due)})²/{rounded_number(due)}"
        for seen, due in zip(observed.flat[:_MOST_TERMS], expected.flat, strict=False)
    ]
    meaning = "Chi-square: how far each branch's class counts lie from what the node's own shares would give."
    return WorkedStep(
        "χ²", _joined(terms, "+", observed.size), rounded_number(chi_square(observed), 5), meaning
    )


def _test_steps(tree: Tree, node: int) -> tuple[list[WorkedStep], float]:
    """CHAID's test, and the logarithm of its p-value."""
    children, rows = _filled_children(tree, node), int(tree.train.rows[node])
    between, weight, worked = len(children) - 1, float(tree.train.weight[node]), []
    if tree.classes:
        observed = _observed(tree, children)
        degrees, value = between * (observed.shape[1] - 1), chi_square(observed) * rows / weight
        if not math.isclose(rows, weight):
            working = f"{rounded_number(chi_square(observed), 5)}·{rows}/{_amount(weight)}"
            meaning = "Weights are scaled to the rows, so that their unit cannot make a test significant."
            worked.append(WorkedStep("χ² by rows", working, rounded_number(value, 5), meaning))
        log_p, freedom = log_chi_square_tail(value, degrees), counted(degrees, "degree")
    else:
        gain, within = tree.gain(node), rows - len(children)
        if not within or gain <= 0:
            return [], 0.0
        left = max(float(tree.estimates.impurity[node]) - gain, 1e-15 * gain)
        working = f"({rounded_number(gain)}/{between}) / ({rounded_number(left)}/{within})"
        meaning = "F: the variance between the branches, against the variance that is left within them."
        worked.append(WorkedStep("F", working, rounded_number(gain / between / (left / within)), meaning))
        log_p, freedom = log_f_tail(gain / left, between, within), f"{between} and {within:,} degrees"
    meaning = "The chance of so large a difference if the branches did not really differ."
    return [*worked, WorkedStep(f"p ({freedom} of freedom)", "", _from_log(log_p), meaning)], log_p


def _bonferroni_step(log_p: float, found: Candidate) -> WorkedStep:
    adjusted = -found.score * math.log(10)
    meaning = "Bonferroni's adjustment: p times the number of ways to merge the values into these groups."
    ways = _from_log(max(adjusted - log_p, 0.0))
    return WorkedStep("adjusted p", f"{_from_log(log_p)} × {ways}", _from_log(adjusted), meaning)


def _from_log(logarithm: float) -> str:
    """Also where the number itself is beyond a double."""
    if abs(logarithm) < 600:
        return rounded_number(math.exp(logarithm))
    exponent, rest = divmod(logarithm / math.log(10), 1)
    return f"{10**rest:.3g}e{exponent:+.0f}"

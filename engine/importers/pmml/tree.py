"""A TreeModel's nodes. A row takes the first child whose predicate holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from engine.data.table import ColumnSpec, Kind
from engine.data.text import quoted
from engine.errors import InputError
from engine.importers.foreign import Foreign, Fork, Node, check_size, damaged, not_reproduced
from engine.importers.pmml.columns import AskedColumn, Probes
from engine.importers.pmml.document import needed, number, parsed, tree_model
from engine.importers.pmml.fields import UNSEEN, Fields, Input, label, listed, typed
from engine.importers.pmml.predicates import (
    AsksElsewhere,
    Predicate,
    Test,
    input_of,
    predicate_of,
    tests_in,
)
from engine.notes import shortened
from engine.progress import Progress
from engine.settings import Criterion

_NOT_SCORED_HERE = ("Regression", "DecisionTree")
_NO_PREDICTION = "which leads to no prediction"
_RETURN_INVALID = "the invalid-value treatment returnInvalid"
_RESCALING = {"rescaleFactor": 1.0, "rescaleConstant": 0.0, "min": None, "max": None, "castInteger": None}
_is_same = partial(math.isclose, rel_tol=1e-13)
_is_close = partial(math.isclose, rel_tol=1e-5, abs_tol=1e-8)


@dataclass(eq=False)
class _Child:
    """A Node element."""

    element: Element
    predicate: Predicate
    node: Node
    children: list[_Child] = field(default_factory=list)

    @property
    def target(self) -> Node | None:
        """None for a leaf without a prediction."""
        return self.node if self.children or self.node.value is not None else None


def read_pmml(content: bytes, progress: Progress) -> Foreign:
    document = parsed(content, progress.part(0, 0.5))
    model = tree_model(document)
    fields = Fields(document, model)
    target = _Target(model, fields)
    children = _read_nodes(model, fields, target, progress)
    if children[0].target is None:
        raise damaged("its only Node has no score")
    if any(tests_in(children[0].predicate)) or not children[0].predicate.holds(None):
        raise not_reproduced("a predicate on the root")
    tests: dict[Input, list[Test]] = {}
    for child in children:
        for test in tests_in(child.predicate):
            tests.setdefault(test.field.input, []).append(test)
    columns = {source: AskedColumn(source, own) for source, own in tests.items()}
    if target.spec.name in (source.name for source in columns):
        raise damaged("a predicate asks about the target")
    forks = _Forks(model, columns)
    with np.errstate(all="ignore"):
        for at, child in enumerate(children):
            if not at % 1000:
                progress.report(0.5 + at / len(children) / 2, "Reading the model")
            forks.add(child)
    maker = document.find("Header/Application")
    return Foreign(
        shortened(" ".join((maker.get("name", "") if maker is not None else "").split())) or "PMML",
        [*(column.spec for column in columns.values()), target.spec],
        children[0].node,
        Criterion.GINI if target.spec.labels else Criterion.MSE,
    )


class _Target:
    """The predicted field, and what each Node says of it."""

    def __init__(self, model: Element, fields: Fields) -> None:
        function = needed(model, "functionName")
        if function not in ("classification", "regression"):
            raise not_reproduced(f"a tree for {quoted(function)}")
        mined = model.findall("MiningSchema/MiningField")
        names = [needed(own, "name") for own in mined if own.get("usageType") in ("predicted", "target")]
        if len(names) > 1:
            raise not_reproduced("several targets")
        for own in model.findall("Targets/Target"):
            for name, usual in _RESCALING.items():
                if name in own.attrib and (usual is None or number(own.attrib[name]) != usual):
                    raise not_reproduced(f"a Target's {name}")
        name = names[0] if names else "target"
        self.spec = ColumnSpec(name, Kind.NUMBER, as_stored=False)
        if function == "classification":
            declared = fields.declared.get(name, Element("DataField"))
            self._type = declared.get("dataType", "string")
            texts = listed(declared, "valid")
            texts += [needed(own, "value") for own in model.iter("ScoreDistribution")]
            texts += [own.attrib["score"] for own in model.iter("Node") if "score" in own.attrib]
            labels = {text: label(typed(text, self._type)) for text in dict.fromkeys(texts)}
            classes = {own: at for at, own in enumerate(dict.fromkeys(labels.values()))}
            if not classes:
                raise damaged("it names no class")
            self._classes = {text: classes[own] for text, own in labels.items()}
            self.spec = replace(self.spec, kind=Kind.CATEGORY, labels=tuple(classes))

    def node(self, element: Element) -> Node:
        score, count = element.get("score"), element.get("recordCount")
        rows = None if count is None else number(count)
        if not self.spec.labels:
            return Node(None if score is None else number(score), rows)
        value = None if score is None else float(self._classes[score])
        if not (entries := element.findall("ScoreDistribution")):
            return Node(value, rows)
        classes = [self._classes[needed(entry, "value")] for entry in entries]

        def by_class(attribute: str) -> list[float]:
            """In plain floats, since numpy takes far longer over so few."""
            sums = [0.0] * len(self.spec.labels)
            for at, entry in zip(classes, entries, strict=True):
                sums[at] += number(entry.get(attribute, "0"))
            return sums

        counts = weights = by_class("recordCount")
        total = sum(counts)
        rows = total if rows is None else rows
        if all("probability" in entry.attrib for entry in entries):
            stated = [share * (total or 1.0) for share in by_class("probability")]
            weights = counts if all(map(_is_same, stated, counts)) else stated
        if value is None and any(weights):
            value = float(max(classes, key=weights.__getitem__))
        if total and not _is_close(total, rows):
            # Some makers write shares or weights here.
            counts = [count * (rows / total) for count in counts]
        return Node(value, rows, np.array(counts), np.array(weights))


def _read_nodes(model: Element, fields: Fields, target: _Target, progress: Progress) -> list[_Child]:
    """Level by level."""
    check_size(sum(1 for _ in model.iter("Node")), len(target.spec.labels))

    def read(element: Element) -> _Child:
        progress.check()
        for part in element:
            if part.tag in _NOT_SCORED_HERE:
                raise not_reproduced(f"a {part.tag} model within a Node")
        return _Child(element, predicate_of(element, fields), target.node(element))

    if (root := model.find("Node")) is None:
        raise InputError("Its TreeModel has no Node.")
    children = [read(root)]
    for child in children:
        child.children = list(map(read, child.element.findall("Node")))
        children += child.children
    return children


class _Forks:
    """Children that ask about one column become one split. Those on the next column make a split below it."""

    def __init__(self, model: Element, columns: dict[Input, AskedColumn]) -> None:
        self._columns, self._positions = columns, {source: at for at, source in enumerate(columns)}
        self._strategy = model.get("missingValueStrategy", "none")
        self._falls_back = model.get("noTrueChildStrategy") == "returnLastPrediction"
        self._tried = 0

    def add(self, parent: _Child) -> None:
        if not parent.children:
            return
        runs = _runs(parent.children)
        own, below = replace(parent.node), [child.node.rows for child in parent.children]
        # For rows that stop here. It predicts as the parent does.
        staying = None
        if own.value is not None:
            staying = replace(own, rows=0.0, counts=None if own.counts is None else own.counts * 0)
        last = staying if self._falls_back else None
        is_total = own.rows is not None and None not in below and _is_close(own.rows, sum(below))  # type: ignore[arg-type]
        if last and (len(runs) > 1 or not is_total) and self._lets_values_through(runs[-1]):
            # JPMML folds the last leaf into its parent, whose figures are then that leaf's.
            last = own
            parent.node.value = parent.node.rows = parent.node.counts = parent.node.weights = None
        nodes = [parent.node, *(Node() for _ in runs[1:])]
        for node, run, rest in zip(nodes, runs, [*nodes[1:], last], strict=True):
            node.fork = self._fork(parent, run, rest, staying, rest is last)

    def _lets_values_through(self, run: Sequence[_Child]) -> bool:
        values = self._probes(run).values.values()
        return any(not any(child.predicate.holds(value) for child in run) for value in values)

    def _probes(self, run: Sequence[_Child]) -> Probes:
        if (source := _input_of(run)) is None:
            return Probes([], [0], {0: None})
        tests = [test for child in run for test in tests_in(child.predicate)]
        probes = self._columns[source].probes(tests)
        self._tried += max(len(probes.keys), len(probes.values) * len(tests))
        check_size(0, categories=self._tried)
        return probes

    def _fork(
        self, parent: _Child, run: Sequence[_Child], rest: Node | None, staying: Node | None, is_last: bool
    ) -> Fork:
        """`rest` is for the rows that no child of the run takes."""
        default = next(
            (own for own in run if own.element.get("id") == parent.element.get("defaultChild", 0)), None
        )
        if self._strategy == "lastPrediction" and rest is not staying:
            staying = staying and replace(staying)

        def target(value: Any) -> tuple[Node | None, str]:
            for child in run:
                try:
                    holds = child.predicate.holds(value)
                except AsksElsewhere:
                    return default.target if default else None, "surrogate splits"
                if holds:
                    return child.target, "" if child.target else f"a Node without a score, {_NO_PREDICTION}"
                if holds is None and self._strategy != "none":
                    return self._for_unknown(default, "defaultChild" in parent.element.attrib, staying)
            return rest, "" if rest else f"the strategy returnNullPrediction, {_NO_PREDICTION}"

        causes = []

        def for_present(value: Any) -> Node | None:
            """A field can take a value for missing. Only true blanks can be left to a surrogate."""
            found, gap = target(value)
            if gap and not gap.endswith(_NO_PREDICTION):
                raise not_reproduced(f"{gap} for values that count as missing")
            causes.append(gap)
            return found

        source, (cuts, keys, values) = _input_of(run), self._probes(run)
        found = {key: for_present(value) for key, value in values.items()}
        targets = list(map(found.__getitem__, keys))
        if source is None:
            return Fork(None, targets, targets[0])
        unseen = None if source.is_number else for_present(UNSEEN)
        refuses = not source.is_number and bool(source.valid) and source.treatment == "returnInvalid"
        if refuses and is_last and unseen is rest:
            # The maker refuses such a value, so it needs no branch of its own.
            unseen = None
        blank, gap = target(None)
        left_out, unknown = next(filter(None, causes), ""), _RETURN_INVALID if refuses else ""
        return Fork(self._positions[source], targets, blank, unseen, cuts, gap, left_out, unknown)

    def _for_unknown(
        self, default: _Child | None, has_default: bool, staying: Node | None
    ) -> tuple[Node | None, str]:
        name = f"the missing-value strategy {quoted(self._strategy)}"
        if self._strategy not in ("defaultChild", "lastPrediction", "nullPrediction"):
            raise not_reproduced(name)
        found = {"defaultChild": default and default.target, "lastPrediction": staying}.get(self._strategy)
        if found:
            return found, ""
        if self._strategy == "defaultChild" and has_default:
            return None, f"{name} with a child on another column"
        return None, f"{name}, {_NO_PREDICTION}"


def _input_of(run: Sequence[_Child]) -> Input | None:
    return next(filter(None, (input_of(child.predicate) for child in run)), None)


def _runs(children: Sequence[_Child]) -> list[list[_Child]]:
    """Neighbours that ask about the same column, or about none."""
    runs: list[list[_Child]] = [[]]
    current = None
    for child in children:
        source = input_of(child.predicate)
        if source and current and source is not current:
            runs.append([])
        current = source or current
        runs[-1].append(child)
    return runs

"""One row explained: in words, for the command line and the picture, and as JSON."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from engine.analysis.changes.smallest import Change, smallest_changes
from engine.analysis.explanation import rate_text
from engine.analysis.one_row import Step, followed_class, keys_of, rates, steps_of, with_values
from engine.data.table import Kind, Table
from engine.data.text import (
    aligned,
    capitalised,
    counted,
    rounded_number,
    shown_value,
    some,
    value_text,
    with_unit,
)
from engine.learning.maker import check_gaps
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.tree.conditions import rule_of, split_above
from engine.tree.names import node_name
from engine.tree.tree import Tree
from engine.tree.words import branch_words, edge_label, edge_words, list_item

_MOST_VALUES = 3


class Line(NamedTuple):
    """A step or a change in words, with the node that it leads to and that node's rate or mean."""

    what: str
    # A step's condition, or a change's outcome.
    effect: str
    node: int
    rate: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a row gets its prediction, and what would change that."""

    model: Model
    row: Table
    # Such as "Row 7".
    name: str
    held: tuple[int, ...]
    steps: list[Step]
    changes: list[Change]
    # The leaves for which the search was given up.
    unsettled: list[int]

    @property
    def leaf(self) -> int:
        return self.steps[-1].child if self.steps else 0

    @property
    def followed(self) -> int | None:
        return followed_class(self.model, self.leaf)

    @property
    def title(self) -> str:
        return (
            f"{self.name}: {self.model.target_spec.shown_name} is predicted to be {self._outcome(self.leaf)}"
        )

    @property
    def subtitle(self) -> str:
        tree, name = self.model.tree, node_name(self.model.tree, self.leaf)
        rows = counted(int(self.model.train.rows[self.leaf]), "training row")
        by_hand = " Its prediction was set by hand." if tree.is_overridden(self.leaf) else ""
        own = _value_words(tree, self.row, tree.target)
        actual = "" if math.isnan(self.row.columns[tree.target].values[0]) else f" Its actual value is {own}."
        size = "" if self.model.lacks_counts else f", which has {rows}"
        return f"It reaches leaf {self.leaf}{f' ({name})' if name else ''}{size}.{by_hand}{actual}"

    @property
    def rate_heading(self) -> str:
        model, label = self.model, self.followed
        words = (
            f"mean of {model.target_spec.heading}"
            if label is None
            else f"rate of {model.shown_classes[label]}"
        )
        return capitalised(words) if model.settings.weight is None else f"Weighted {words}"

    def rate_words(self, rate: float) -> str:
        return rate_text(rate) if self.model.classes or rate != rate else rounded_number(rate)

    @cached_property
    def step_lines(self) -> list[Line]:
        """The first is for all rows."""
        nodes = [0, *(step.child for step in self.steps)]
        texts = [("All rows", ""), *map(self._step_words, self.steps)]
        return self._lines(texts, nodes)

    @cached_property
    def change_lines(self) -> list[Line]:
        texts = [(self._change_words(change), self._outcome(change.leaf)) for change in self.changes]
        return self._lines(texts, [change.leaf for change in self.changes])

    @property
    def changes_heading(self) -> str:
        what = "another prediction or action" if self.model.tree.actions else "another prediction"
        names = ", ".join(self.model.columns[at].shown_name for at in self.held)
        held = f", with {names} held fixed" if names else ""
        if not self.unsettled:
            return f"{'Smallest changes that give' if self.changes else 'No change gives'} {what}{held}"
        leaves = f"{'leaves' if len(self.unsettled) > 1 else 'leaf'} {some([*map(str, self.unsettled)])}"
        found = "Changes that give" if self.changes else "No change was found that gives"
        return f"{found} {what}{held} (the search for the smallest was given up for {leaves})"

    @property
    def footnotes(self) -> list[str]:
        """The conditions that were shortened, in full."""
        tree = self.model.tree
        short = (step.child for step in self.steps if self._is_shortened(step))
        return [f"{edge_words(tree, node)}." for node in short]

    def _lines(self, texts: list[tuple[str, str]], nodes: list[int]) -> list[Line]:
        figures = rates(self.model, self.followed, nodes) if nodes else []
        return [Line(*pair, node, rate) for pair, node, rate in zip(texts, nodes, figures, strict=True)]

    def _is_shortened(self, step: Step) -> bool:
        return edge_label(self.model.tree, step.child, _MOST_VALUES) != edge_label(
            self.model.tree, step.child
        )

    def _outcome(self, leaf: int) -> str:
        tree = self.model.tree
        action = tree.action_name(leaf)
        return (
            f"{tree.prediction_text(leaf)}, with the action {action}"
            if action
            else tree.prediction_text(leaf)
        )

    def _step_words(self, step: Step) -> tuple[str, str]:
        column, label = self.row.columns[step.column], edge_label(self.model.tree, step.child, _MOST_VALUES)
        what = f"{column.spec.shown_name} is {_value_words(self.model.tree, self.row, step.column)}"
        return what, f"goes with “{label}”" if step.is_unnamed else label

    def _change_words(self, change: Change) -> str:
        """What formulas make of the new values follows in brackets, if the way to the leaf asks about it."""
        tree = self.model.tree
        after = with_values(tree, self.row, change.values)

        def moved(at: int) -> str:
            old, new = (_value_words(tree, row, at) for row in (self.row, after))
            return f"{tree.columns[at].shown_name} {old} → {new}"

        derived = [
            at
            for at in rule_of(tree, change.leaf)
            if tree.columns[at].formula and _value_words(tree, self.row, at) != _value_words(tree, after, at)
        ]
        following = f"\n(so {', '.join(map(moved, derived))})" if derived else ""
        return ";\n".join(map(moved, change.values)) + following


def explain(
    model: Model, row: Table, name: str, held: Collection[int] = (), progress: Progress = SILENT
) -> Explanation:
    check_gaps(model.maker, model.tree, replace(row, name=name))
    changes, unsettled = smallest_changes(model, row, held, progress=progress)
    return Explanation(model, row, name, tuple(held), steps_of(model.tree, row), changes, unsettled)


def _value_words(tree: Tree, row: Table, at: int) -> str:
    spec, value = row.columns[at].spec, float(row.columns[at].values[0])
    if value != value:
        return "blank"
    if spec.kind.has_labels or spec.is_flag:
        return (
            "a new value"
            if spec.kind.has_labels and value >= len(spec.labels)
            else list_item(shown_value(spec, value))
        )
    if spec.formula and spec.kind is Kind.NUMBER and not value.is_integer():
        # A ratio needs only the digits that show on which side of each cut it lies.
        cuts, rounded = keys_of(tree, at), (float(f"{value:.{digits}g}") for digits in range(4, 18))
        value = next(each for each in rounded if cuts.searchsorted(each) == cuts.searchsorted(value))
    return with_unit(spec, value)


def explanation_text(explained: Explanation) -> str:
    def table(headings: tuple[str, str], lines: list[Line]) -> str:
        rows = [[line.what, line.effect, explained.rate_words(line.rate), str(line.node)] for line in lines]
        return aligned([[*headings, explained.rate_heading, "Node"], *rows], left=2)

    parts = [f"{explained.title}.\n{explained.subtitle}", table(("Step", "Branch"), explained.step_lines)]
    parts += ["\n".join(f"In full: {note}" for note in explained.footnotes)] if explained.footnotes else []
    changes = f":\n{table(('Change', 'Prediction'), explained.change_lines)}" if explained.changes else "."
    return "\n\n".join([*parts, explained.changes_heading + changes])


def _known(rate: float) -> float | None:
    """A tree from another tool may have no counts."""
    return rate if rate == rate else None


def explanation_json(explained: Explanation) -> dict[str, Any]:
    """In the file's own names and values."""
    tree, row = explained.model.tree.as_in_file(), explained.row

    def plain(at: int, value: float) -> str | float | None:
        spec = row.columns[at].spec
        if value != value or spec.kind is not Kind.NUMBER:
            return value_text(spec, value) or None
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    def outcome(line: Line) -> dict[str, Any]:
        action = {"action": tree.action_name(line.node) or None} if tree.actions else {}
        return {
            "leaf": line.node,
            "prediction": tree.predicted(line.node),
            **action,
            "rate": _known(line.rate),
        }

    def step_record(step: Step, line: Line) -> dict[str, Any]:
        spec, way = tree.columns[step.column], rule_of(tree, step.child)[step.column]
        return {
            "node": step.node,
            "column": spec.name,
            "value": plain(step.column, float(row.columns[step.column].values[0])),
            "condition": branch_words(spec, *split_above(tree, step.child), way),
            "next": step.child,
            "rate": _known(line.rate),
        }

    return {
        **outcome(explained.step_lines[-1]),
        "event": None if explained.followed is None else tree.classes[explained.followed],
        "path": list(map(step_record, explained.steps, explained.step_lines[1:])),
        "changes": [
            {
                "values": {tree.columns[at].name: plain(at, new) for at, new in change.values.items()},
                **outcome(line),
            }
            for change, line in zip(explained.changes, explained.change_lines, strict=True)
        ],
        **({"unsettled": explained.unsettled} if explained.unsettled else {}),
    }

"""The list of rules: which leaves it has, in what order, and the measures that stand beside them."""

from __future__ import annotations

from dataclasses import dataclass

from engine.analysis.node_measures import Listing, NodeMeasure, NumberStyle, listed_measures
from engine.analysis.segments import ranked_leaves
from engine.arrays import Floats, Ints
from engine.editing.typed import class_position
from engine.learning.model import Model
from engine.learning.problem import Role


@dataclass(frozen=True)
class RuleFilter:
    """Which rules to list."""

    # The class that a rule must predict.
    predicts: str | None = None
    least_rows: int = 0
    # A class to rank every rule by. The measures are then about it, whatever each leaf predicts.
    best_for: str | None = None


ALL_RULES = RuleFilter()


@dataclass(frozen=True, eq=False)
class RuleColumn:
    """One measure of the training or holdout rows, as an array, so that many rules sort at once."""

    measure: NodeMeasure
    is_holdout: bool
    values: Floats

    @property
    def name(self) -> str:
        """Its heading in a file."""
        return f"holdout {self.measure.key}" if self.is_holdout else self.measure.key

    @property
    def shown_name(self) -> str:
        """For people: a class goes by its display name."""
        is_rate = self.style is NumberStyle.SHARE
        return self.name.removesuffix(self.measure.key) + self.measure.label if is_rate else self.name

    @property
    def meaning(self) -> str:
        return f"{self.measure.meaning} From the {'holdout' if self.is_holdout else 'training'} rows."

    @property
    def style(self) -> NumberStyle:
        return self.measure.style


def chosen_leaves(model: Model, keep: RuleFilter = ALL_RULES) -> Ints:
    """In the order of the diagram, unless they are ranked for a class."""
    tree, leaves = model.tree, model.tree.leaves
    if keep.best_for is not None:
        leaves = ranked_leaves(model, class_position(tree.target_spec, keep.best_for))
    leaves = leaves[model.train.rows[leaves] >= keep.least_rows]
    if keep.predicts is not None:
        leaves = leaves[tree.prediction[leaves] == class_position(tree.target_spec, keep.predicts)]
    return leaves


def rule_columns(model: Model, nodes: Ints, event: str | None = None) -> list[RuleColumn]:
    """The training rows' columns, and then the holdout's."""
    listings = {Role.TRAIN: Listing.RULES}
    if model.holdout is not None:
        listings[Role.HOLDOUT] = Listing.HOLDOUT_RULES
    return [
        RuleColumn(measure, role is Role.HOLDOUT, measure.values(model, nodes, role))
        for role, listing in listings.items()
        for measure in listed_measures(model, listing, event)
    ]

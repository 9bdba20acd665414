"""The tree: its shape, where it stops, and what each node predicts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.table import ColumnSpec, Display, Table
from engine.data.text import counted, rounded_number
from engine.settings import Criterion
from engine.tree.actions import NO_ACTION, Action, first_colour
from engine.tree.impurity import node_impurity
from engine.tree.routing import route
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.statistics import NodeStatistics
from engine.tree.value_order import Order, ValueOrders


class Stop(IntEnum):
    """Why a node is a leaf. Projects store these numbers."""

    NONE = 0
    PURE = 1
    NO_GAIN = 2
    TOO_DEEP = 3
    TOO_FEW_ROWS = 4
    PRUNED = 5
    PRUNED_BY_HAND = 6
    LEAF_LIMIT = 7
    NOT_GROWN = 8
    IMPORTED = 9

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True)
class Annotation:
    """What the user has said about a node."""

    name: str = ""
    note: str = ""
    # A class's position, or a number, to predict in place of the fitted one.
    override: float | None = None
    locked: bool = False
    split_by_hand: bool = False
    # For every leaf at or below the node. Read it through `Tree.action_name`.
    action: str = ""

    @property
    def is_only_action(self) -> bool:
        return not (self.name or self.note or self.locked or self.split_by_hand) and self.override is None


_NOTHING_SAID = Annotation()
# Weights or costs that differ by less than this part are equal but for rounding.
_TIE = 1e-12


def cheapest_classes(weights: Floats, costs: Floats | None) -> Floats:
    """For weights of shape (classes, nodes), the class that costs least to predict. Ties go to the first."""
    if costs is None:
        is_best = weights >= weights.max(axis=0) * (1 - _TIE)
    else:
        expected = costs.T @ weights
        is_best = expected <= expected.min(axis=0) * (1 + _TIE)
    # Several times faster than argmax along so short an axis.
    ranks = np.arange(len(weights), 0, -1, dtype=np.int16)[:, None]
    return np.asarray(len(weights) - (is_best * ranks).max(axis=0), np.float64)


@dataclass(frozen=True, eq=False)
class NodeEstimates:
    """What the training rows say about every node. Pruning and restoring leave it as it is."""

    shape: Shape
    train: NodeStatistics
    criterion: Criterion
    # Indexed [actual, predicted].
    costs: Floats | None = None
    value_orders: ValueOrders = field(default_factory=ValueOrders)
    # An imported tree's predictions, until it is counted again. `train` then has its maker's weights.
    stated: Floats | None = None

    def stated_for(self, nodes: Ints) -> Floats | None:
        return None if self.stated is None else self.stated[nodes]

    def renumbered(self, order: Ints, shape: Shape, train: NodeStatistics) -> NodeEstimates:
        """For a shape and counts whose nodes had the ids in `order`."""
        orders, stated = self.value_orders.renumbered(order), self.stated_for(order)
        return replace(self, shape=shape, train=train, value_orders=orders, stated=stated)

    @cached_property
    def impurity(self) -> Floats:
        return node_impurity(self.train, self.criterion)

    @cached_property
    def gain(self) -> Floats:
        weight, below = self.train.weight, self.shape.preorder[1:]
        children = np.bincount(self.shape.parent[below], (weight * self.impurity)[below], len(weight))
        gain = self.impurity - children / np.where(weight > 0, weight, 1.0)
        return np.where(self.shape.branches > 0, np.maximum(gain, 0.0), 0.0)

    @cached_property
    def split_columns(self) -> list[int]:
        """The columns that any split asks about, pruned or not."""
        return list(np.flatnonzero(np.bincount(self.shape.column[self.shape.branches > 0])).tolist())

    @cached_property
    def basis(self) -> Ints:
        """The node itself or, if no training row reaches it, the nearest one above that has rows."""
        basis = np.arange(len(self.shape))
        for node in np.flatnonzero(self.train.weight[1:] == 0) + 1:
            basis[node] = basis[self.shape.parent[node]]
        return basis

    @cached_property
    def value(self) -> Floats:
        """The mean, or the position of the class that costs least to predict. Ties go to the first."""
        train = self.train
        if self.stated is not None:
            return self.stated
        if not train.classes:
            return train.mean[self.basis]
        if self.costs is not None:
            return cheapest_classes(train.class_weights(self.basis).T, self.costs)
        winners = np.flatnonzero(train.entry_weight >= (train.heaviest() * (1 - _TIE))[train.entry_node])
        first = np.full(len(self.shape), train.classes - 1, np.int32)
        np.minimum.at(first, train.entry_node[winners], train.entry_class[winners])
        return first[self.basis].astype(np.float64)


@dataclass(frozen=True, eq=False)
class Tree:
    """Arrays are indexed by node id, and cover pruned and detached nodes too. `nodes` lists the rest."""

    # Every column of the table that it was grown on; splits and `target` are positions in this.
    columns: tuple[ColumnSpec, ...]
    target: int
    estimates: NodeEstimates
    # int8 values of Stop. Anything but NONE makes a leaf, whatever was grown below it.
    stop: Ints
    annotations: Mapping[int, Annotation] = field(default_factory=dict)
    # By the action's name, in the order in which actions are listed.
    action_colours: Mapping[str, str] = field(default_factory=dict)

    @property
    def shape(self) -> Shape:
        return self.estimates.shape

    @property
    def train(self) -> NodeStatistics:
        return self.estimates.train

    @property
    def target_spec(self) -> ColumnSpec:
        return self.columns[self.target]

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a numeric target."""
        return self.target_spec.labels

    @property
    def shown_classes(self) -> tuple[str, ...]:
        return self.target_spec.shown_labels

    def as_in_file(self) -> Tree:
        """Without the user's names for columns and values, for words that programs read."""
        return replace(self, columns=tuple(replace(spec, display=Display()) for spec in self.columns))

    @cached_property
    def is_leaf(self) -> Bools:
        return np.asarray(self.stop != Stop.NONE.value)

    @cached_property
    def nodes(self) -> Ints:
        """The current tree, without what was pruned, in preorder."""
        return self.shape.reached(self.is_leaf)

    @cached_property
    def leaves(self) -> Ints:
        return self.nodes.compress(self.is_leaf.take(self.nodes))

    @cached_property
    def internal_nodes(self) -> Ints:
        """The current nodes that are not leaves, in preorder."""
        return self.nodes.compress(~self.is_leaf.take(self.nodes))

    @property
    def size_words(self) -> str:
        return counted(len(self.leaves), "leaf", "leaves")

    @cached_property
    def is_current(self) -> Bools:
        current = np.zeros(len(self.shape), bool)
        current[self.nodes] = True
        return current

    def __contains__(self, node: int) -> bool:
        return 0 <= node < len(self.shape) and bool(self.is_current[node])

    @cached_property
    def used_columns(self) -> tuple[int, ...]:
        """The columns that the current tree asks about."""
        return tuple(np.flatnonzero(np.bincount(self.shape.column[self.internal_nodes])).tolist())

    def split(self, node: int) -> Split | None:
        return None if self.is_leaf[node] else self.shape.split(node)

    def children(self, node: int) -> range:
        return range(0) if self.is_leaf[node] else self.shape.children(node)

    def largest_first(self, node: int) -> list[int]:
        """The categories that a node's split names, from that with the most rows there to the fewest."""
        return self.estimates.value_orders.largest_first(self.shape, node)

    def counted_orders(self) -> dict[int, Order]:
        """Those of the current splits, for a tree that is to go without its rows."""
        return self.estimates.value_orders.of_splits(self.shape, self.internal_nodes)

    def gain(self, node: int) -> float:
        return 0.0 if self.is_leaf[node] else float(self.estimates.gain[node])

    def annotation(self, node: int) -> Annotation:
        return self.annotations.get(node, _NOTHING_SAID)

    @cached_property
    def remarks(self) -> Mapping[int, Annotation]:
        """The annotations that say more than an action. They are few, where actions may be thousands."""
        return {node: said for node, said in self.annotations.items() if not said.is_only_action}

    @cached_property
    def _written_actions(self) -> dict[int, str]:
        is_current = self.is_current.tolist() if self.annotations else []
        return {
            node: said.action for node, said in self.annotations.items() if said.action and is_current[node]
        }

    def is_overridden(self, node: int) -> bool:
        """Whether it predicts what the user set. An override rests while its node is split."""
        annotation = self.annotations.get(node)
        return annotation is not None and annotation.override is not None and bool(self.is_leaf[node])

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """Those in use."""
        used = set(self._written_actions.values())
        colours = {name: colour for name, colour in self.action_colours.items() if name in used}
        for name in sorted(used - colours.keys()):
            colours[name] = first_colour(name, colours.values())
        return tuple(Action(name, colour) for name, colour in colours.items())

    @cached_property
    def action_index(self) -> Ints:
        """Each node's action, as a position in `actions`. It is NO_ACTION too where its leaves differ."""
        positions = {action.name: position for position, action in enumerate(self.actions)}
        index = np.full(len(self.shape), NO_ACTION, np.int32)
        nodes = np.fromiter(self._written_actions, np.intp)
        own = [positions[name] for name in self._written_actions.values()]
        index[self.shape.subtrees(nodes)] = np.repeat(own, self.shape.span[nodes])
        return index

    @cached_property
    def has_mixed_actions(self) -> Bools:
        """The nodes whose leaves differ in their actions, counting none as one."""
        return self._differ_below(self.action_index) if self.actions else np.zeros(len(self.shape), bool)

    def _differ_below(self, values: Ints) -> Bools:
        """For each current node, whether its leaves have more than one of the values."""
        changes = np.append(0, np.cumsum(np.diff(values[self.leaves]) != 0))
        places, nodes = self.shape.position[self.leaves], self.internal_nodes
        first = np.searchsorted(places, self.shape.position[nodes])
        last = np.searchsorted(places, self.shape.position[nodes] + self.shape.span[nodes]) - 1
        differ = np.zeros(len(self.shape), bool)
        differ[nodes] = changes[first] != changes[last]
        return differ

    def action(self, node: int) -> Action | None:
        position = self.action_index[node]
        return None if position == NO_ACTION else self.actions[position]

    def action_name(self, node: int) -> str:
        action = self.action(node)
        return action.name if action else ""

    def with_actions(self, index: Ints, actions: Sequence[Action]) -> Tree:
        """With these positions in `actions` for the leaves. Other nodes' positions are not read.

        An action is written on the highest node whose leaves all have it, and on none below that.
        So it outlasts any prune, split or restore at or below that node.
        """
        shape, mixed = self.shape, self._differ_below(index)
        reached = shape.reached(~mixed)
        tops = reached[~mixed[reached]]
        first_leaves = self.leaves[np.searchsorted(shape.position[self.leaves], shape.position[tops])]
        own = index[first_leaves]
        tops, positions = tops[own != NO_ACTION], own[own != NO_ACTION].tolist()
        alone = [Annotation(action=action.name) for action in actions]
        annotations = dict(zip(tops.tolist(), [alone[position] for position in positions], strict=True))
        for node, said in self.remarks.items():
            annotations[node] = replace(said, action=annotations.get(node, _NOTHING_SAID).action)
        used = {actions[position].name for position in set(positions)}
        return replace(
            self,
            annotations=annotations,
            action_colours={action.name: action.colour for action in actions if action.name in used},
        )

    @cached_property
    def prediction(self) -> Floats:
        """Each node's number, or its class's position, with the user's overrides of leaves."""
        overridden = list(filter(self.is_overridden, self.remarks))
        if not overridden:
            return self.estimates.value
        prediction = self.estimates.value.copy()
        prediction[overridden] = [self.annotations[node].override for node in overridden]
        return prediction

    def predicted(self, node: int) -> str | float:
        value = float(self.prediction[node])
        return self.classes[int(value)] if self.classes else value

    def prediction_text(self, node: int) -> str:
        predicted = self.predicted(node)
        return self.target_spec.shown(predicted) if isinstance(predicted, str) else rounded_number(predicted)

    def probabilities(self, nodes: Ints | list[int]) -> Floats:
        """The classes' shares of the weight that the learner saw, of shape (nodes, classes)."""
        basis = self.estimates.basis[nodes]
        return np.asarray(self.train.class_weights(basis) / self.train.weight[basis, None])

    def confidence(self, nodes: Ints | list[int]) -> Floats:
        """The predicted class's probability, which may be balanced. Show the node measure instead."""
        basis = self.estimates.basis[nodes]
        predicted = self.prediction[nodes].astype(np.int64)
        return self.train.weight_of(basis, predicted) / self.train.weight[basis]

    def leaf_of(self, table: Table, rows: Ints | None = None) -> Ints:
        """The leaf of each row, for a table that has this tree's columns."""
        return route(self.shape, table, rows, self.is_leaf)

    def with_stop(self, nodes: Ints | list[int], stop: Stop) -> Tree:
        """Prunes, or with Stop.NONE restores. Nodes with nothing grown below keep their own reason."""
        nodes = np.asarray(nodes, np.intp)
        stops = self.stop.copy()
        stops[nodes[self.shape.branches[nodes] > 0]] = stop
        return replace(self, stop=stops)

    def refitted(self, estimates: NodeEstimates, no_longer_pure: Stop = Stop.NOT_GROWN) -> Tree:
        """With figures from other rows, which can change whether a node that was never split is pure."""
        ends, stop = estimates.shape.branches == 0, self.stop.copy()
        is_pure = (estimates.impurity == 0) & (estimates.train.rows > 0)
        stop[ends & ~is_pure & (stop == Stop.PURE.value)] = no_longer_pure
        stop[ends & is_pure] = Stop.PURE
        return replace(self, estimates=estimates, stop=stop)

    def with_annotation(self, node: int, annotation: Annotation) -> Tree:
        annotations = {**self.annotations, node: annotation}
        return replace(
            self,
            annotations={
                node: annotation for node, annotation in annotations.items() if annotation != _NOTHING_SAID
            },
        )

    def renumbered(self) -> Tree:
        """With new ids: the current nodes level by level, then the pruned ones. Detached nodes go."""
        shape = self.shape
        pruned = shape.preorder[~self.is_current[shape.preorder]]
        order = np.append(shape.breadth_first(self.nodes), shape.breadth_first(pruned))
        estimates = self.estimates.renumbered(order, shape.renumbered(order), self.train.renumbered(order))
        annotated = np.flatnonzero(np.isin(order, list(self.annotations)))
        annotations = {int(node): self.annotations[int(order[node])] for node in annotated}
        return replace(self, estimates=estimates, stop=self.stop[order], annotations=annotations)

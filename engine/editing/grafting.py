"""Putting new subtrees into a tree, with one recount at the end."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Ints
from engine.learning.model import Model
from engine.tree.shape import Shape
from engine.tree.split import Split
from engine.tree.tree import Annotation, Stop, Tree


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A tree without its figures."""

    shape: Shape
    stop: Ints
    annotations: Mapping[int, Annotation] = field(default_factory=dict)

    @staticmethod
    def of(tree: Tree) -> Skeleton:
        return Skeleton(tree.shape, tree.stop, tree.annotations)

    @staticmethod
    def stump(split: Split) -> Skeleton:
        stop = np.array([Stop.NONE] + [Stop.NOT_GROWN] * split.branches, np.int8)
        return Skeleton(Shape.of([split] + [None] * split.branches), stop)

    def below(self, node: int) -> Skeleton:
        """A copy of the node's subtree, pruned nodes included."""
        order = self.shape.breadth_first(self.shape.subtree(node))
        kept = np.flatnonzero(np.isin(order, list(self.annotations))).tolist()
        annotations = {place: self.annotations[int(order[place])] for place in kept}
        return Skeleton(self.shape.renumbered(order), self.stop[order], annotations)

    def grafted(self, node: int, skeleton: Skeleton) -> Skeleton:
        """With the skeleton in place of the node's subtree. The node keeps its id and what was said of it."""
        stop = np.append(self.stop, skeleton.stop[1:])
        stop[node] = skeleton.stop[0]
        shift = len(self.shape) - 1
        annotations = dict(self.annotations)
        if node in annotations:
            annotations[node] = replace(annotations[node], split_by_hand=False)
        annotations.update(
            {
                place + shift if place else node: annotation
                for place, annotation in skeleton.annotations.items()
            }
        )
        return Skeleton(self.shape.grafted(node, skeleton.shape), stop, annotations)

    def rerouted(self, shape: Shape, nodes: Ints) -> Skeleton:
        """With other cuts. Other rows reach these nodes, so what was said of the old may be untrue."""
        stop = self.stop.copy()
        stop[nodes[np.isin(stop[nodes], (Stop.NO_GAIN.value, Stop.TOO_FEW_ROWS.value))]] = Stop.NOT_GROWN
        return Skeleton(shape, stop, self.annotations)

    def counted_in(self, model: Model) -> Model:
        """The model with this in place of its tree."""
        position, nothing = self.shape.position, Annotation()
        annotations = {
            node: annotation
            for node, annotation in self.annotations.items()
            if position[node] >= 0 and annotation != nothing
        }
        made = model.with_shape(self.shape, self.stop, annotations)
        tree = made.tree.refitted(made.tree.estimates)
        # The subtrees that are left below a split may now have one action.
        return replace(
            made, tree=tree.with_actions(tree.action_index, tree.actions) if tree.actions else tree
        )

"""Names, notes, overrides and locks, and what a lock forbids."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.arrays import Bools
from engine.editing.typed import label_position, typed_value
from engine.errors import InputError
from engine.learning.model import Model
from engine.tree.tree import Annotation, Tree


def check_node(tree: Tree, node: int) -> None:
    if node in tree:
        return
    if 0 <= node < len(tree.shape) and tree.shape.position[node] >= 0:
        leaf = next(step for step in tree.shape.path(node) if tree.is_leaf[step])
        raise InputError(f"Node {node} is not in the tree: it was pruned away below node {leaf}.")
    raise InputError(f"The tree has no node {node}.")


def described(model: Model, node: int, name: str | None = None, note: str | None = None) -> Model:
    """Words change no prediction, so the tree does not count as edited. None leaves a text as it is."""
    check_node(model.tree, node)
    annotation = model.tree.annotation(node)
    name = annotation.name if name is None else " ".join(name.split())
    note = annotation.note if note is None else note.strip()
    if (name, note) == (annotation.name, annotation.note):
        return model
    return replace(model, tree=model.tree.with_annotation(node, replace(annotation, name=name, note=note)))


def with_lock(model: Model, node: int, locked: bool) -> Model:
    """A locked node stays in the tree, as the same leaf or with the same split."""
    check_node(model.tree, node)
    return replace(
        model, tree=model.tree.with_annotation(node, replace(model.tree.annotation(node), locked=locked))
    )


def overridden(model: Model, node: int, prediction: str | None) -> Model:
    """The leaf predicts the named class or the typed number. None brings back the fitted prediction."""
    tree = model.tree
    check_node(tree, node)
    value = None if prediction is None else _prediction_value(tree, prediction)
    if value == tree.annotation(node).override:
        return model
    if value is not None and not tree.is_leaf[node]:
        raise InputError(f"Node {node} is not a leaf, and only a leaf predicts. Prune it first.")
    return model.with_tree(tree.with_annotation(node, replace(tree.annotation(node), override=value)))


def _prediction_value(tree: Tree, text: str) -> float:
    if tree.classes:
        return float(label_position(tree.target_spec, text))
    value = typed_value(tree.target_spec, text)
    if abs(value) > 1e100:
        raise InputError(f"{text!r} is too large to predict.")
    return value


def annotated(tree: Tree, holds: Callable[[Annotation], bool]) -> Bools:
    """`holds` asks about anything but the action."""
    found = np.zeros(len(tree.shape), bool)
    found[[node for node, annotation in tree.remarks.items() if holds(annotation)]] = True
    return found


def held_open(tree: Tree) -> Bools:
    """The splits that automatic pruning must leave.

    They are locked, made by hand or part different actions, or they lie on the way to one that does.
    """
    held = tree.has_mixed_actions.copy()
    for node, annotation in tree.remarks.items():
        if node in tree and (annotation.locked or (annotation.split_by_hand and not tree.is_leaf[node])):
            held[tree.shape.path(node)] = True
    return held & ~tree.is_leaf


def lock_within(tree: Tree, node: int) -> int | None:
    """The first locked node in the node's current subtree, itself included."""
    first = int(tree.shape.position[node])
    places = range(first, first + int(tree.shape.span[node]))
    locked = (other for other, annotation in tree.remarks.items() if annotation.locked and other in tree)
    return min((other for other in locked if int(tree.shape.position[other]) in places), default=None)


def check_unlocked(tree: Tree, node: int, below_too: bool = True) -> None:
    check_node(tree, node)
    if tree.annotation(node).locked:
        raise InputError(f"Node {node} is locked. Unlock it first.")
    if below_too and (locked := lock_within(tree, node)) is not None:
        raise InputError(f"Node {locked}, below node {node}, is locked. Unlock it first.")

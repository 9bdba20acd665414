"""Giving actions to leaves. It needs no rows and changes no prediction, so it is no edit by hand."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from engine.data.text import counted
from engine.editing.annotating import check_node
from engine.errors import InputError
from engine.learning.model import Model
from engine.notes import Wording, shortened
from engine.tree.actions import NO_ACTION, Action, first_colour, is_colour
from engine.tree.tree import Tree

_MIXED = Wording(
    "mixed-actions",
    "The leaves below node {node} have different actions ({found}).",
    command="Put '--action {node} NAME' before this edit, to give them one.",
    window="Assign one action to node {node} first.",
)


def assigned(model: Model, nodes: Iterable[int], name: str, colour: str | None = None) -> Model:
    """Every leaf at or below the nodes gets the action, or none if the name is empty.

    A name that differs from one in use only by letter case means that one.
    """
    tree, name = model.tree, spelled(model.tree, name)
    actions, positions = list(tree.actions), tree.action_index.copy()
    names = [action.name for action in actions]
    if colour is not None and not is_colour(colour):
        raise InputError(f"A colour is written as #rrggbb, which {colour!r} is not.")
    if any(unicodedata.category(sign) in ("Cc", "Cs") for sign in name):
        raise InputError(f"An action's name cannot hold control characters, as {name!r} does.")
    if name and name not in names:
        names.append(name)
        actions.append(Action(name, first_colour(name, [action.colour for action in actions])))
    position = names.index(name) if name else NO_ACTION
    if name and colour:
        actions[position] = Action(name, colour)
    nodes = list(nodes)
    for node in sorted(set(nodes).difference(tree.nodes.tolist())):
        check_node(tree, node)
    positions[tree.shape.subtrees(np.array(nodes, np.intp))] = position
    made = tree.with_actions(positions, actions)
    is_same = made.actions == tree.actions and np.array_equal(made.action_index, tree.action_index)
    return model if is_same else replace(model, tree=made)


def spelled(tree: Tree, name: str) -> str:
    name = " ".join(name.split())
    return next((action.name for action in tree.actions if action.name.casefold() == name.casefold()), name)


def actions_below(tree: Tree, node: int) -> dict[str, int]:
    below = tree.shape.reached(tree.is_leaf, node)
    return action_rows(tree, below[tree.is_leaf[below]].tolist())


def action_rows(tree: Tree, leaves: Iterable[int]) -> dict[str, int]:
    """The training rows of each action among the leaves, most first. "" stands for no action."""
    # The last serves NO_ACTION.
    names, rows, own = [*(action.name for action in tree.actions), ""], dict[str, int](), list(leaves)
    for position, count in zip(tree.action_index[own].tolist(), tree.train.rows[own].tolist(), strict=True):
        rows[names[position]] = rows.get(names[position], 0) + count
    return dict(sorted(rows.items(), key=lambda pair: -pair[1]))


def rows_words(rows: Mapping[str, int]) -> str:
    """Such as "“Approve” on 12 rows, none on 3 rows"."""
    return ", ".join(
        f"{f'“{shortened(name)}”' if name else 'none'} on {counted(count, 'row')}"
        for name, count in rows.items()
    )


def check_one_action(tree: Tree, node: int) -> None:
    """For an edit that replaces what is below the node, and so can pass down only one action."""
    if tree.has_mixed_actions[node]:
        raise InputError(_MIXED(node=node, found=rows_words(actions_below(tree, node))))

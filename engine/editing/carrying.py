"""Carrying names, notes and actions from one tree to the tree that replaces it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import starmap

import numpy as np

from engine.arrays import Bools
from engine.data.text import counted
from engine.editing.assigning import action_rows, rows_words
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.tree.actions import NO_ACTION
from engine.tree.conditions import Condition, Rule, all_rules, rule_of
from engine.tree.names import node_mention
from engine.tree.tree import Tree
from engine.tree.words import condition_writer

_MOST_NAMED = 3
_DROPPED = Wording(
    "names-dropped", "Dropped the names and notes of {nodes} that the new tree lacks ({names})."
)
_ACTIONS_DROPPED = Wording(
    "actions-dropped", "Dropped the actions of {leaves} that the new tree lacks ({rows})."
)


def nodes_to_carry(tree: Tree) -> list[int]:
    """Those with an action, and those with a name or a note, including pruned ones that could be restored."""
    described = (node for node in tree.annotations if _is_described(tree, node))
    acting = tree.nodes[tree.action_index[tree.nodes] != NO_ACTION].tolist()
    return sorted({*acting, *(node for node in described if tree.shape.position[node] >= 0)})


def _is_described(tree: Tree, node: int) -> bool:
    return bool(tree.annotation(node).name or tree.annotation(node).note)


def with_descriptions(
    model: Model, earlier: Tree, progress: Progress = SILENT
) -> tuple[Model, tuple[Note, ...]]:
    """Names, notes and actions go to the nodes that have the same conditions. Notes tell of any left over."""
    waiting: dict[frozenset[str], list[int]] = defaultdict(list)
    asked, rules = set(), dict(all_rules(earlier))
    old_words, new_words = condition_writer(earlier), condition_writer(model.tree)
    for node in nodes_to_carry(earlier):
        progress.check()
        rule = rules[node] if node in rules else rule_of(earlier, node)
        waiting[_conditions(old_words, rule)].append(node)
        asked.add(_columns(earlier, rule))
    tree, annotations = model.tree, dict(model.tree.annotations)
    actions, is_carried = np.full(len(tree.shape), NO_ACTION), np.zeros(len(earlier.shape), bool)
    for node, rule in all_rules(tree):
        progress.check()
        # Columns first, as words for every node of a large tree are slow.
        if _columns(tree, rule) in asked and (same := waiting.get(_conditions(new_words, rule))):
            source = same.pop(0)
            annotation = earlier.annotation(source)
            if _is_described(earlier, source) or node in annotations:
                annotations[node] = replace(tree.annotation(node), name=annotation.name, note=annotation.note)
            if earlier.action(source):
                actions[tree.shape.subtree(node)] = earlier.action_index[source]
                is_carried[earlier.shape.subtree(source)] = True
    dropped = sorted(node for nodes in waiting.values() for node in nodes if _is_described(earlier, node))
    tree = replace(tree, annotations=annotations).with_actions(actions, earlier.actions)
    return replace(model, tree=tree), _action_notes(earlier, is_carried) + _dropped_notes(earlier, dropped)


def _action_notes(tree: Tree, is_carried: Bools) -> tuple[Note, ...]:
    lost = tree.leaves[(tree.action_index[tree.leaves] != NO_ACTION) & ~is_carried[tree.leaves]].tolist()
    if not lost:
        return ()
    return (
        _ACTIONS_DROPPED(
            leaves=counted(len(lost), "leaf", "leaves"), rows=rows_words(action_rows(tree, lost))
        ),
    )


def _columns(tree: Tree, rule: Rule) -> frozenset[str]:
    return frozenset(tree.columns[column].name for column in rule)


def _conditions(words: Callable[[int, Condition], str], rule: Rule) -> frozenset[str]:
    """In words, since columns and labels may have other positions in the other tree."""
    return frozenset(starmap(words, rule.items()))


def _dropped_notes(tree: Tree, nodes: list[int]) -> tuple[Note, ...]:
    if not nodes:
        return ()
    names = [node_mention(tree, node) for node in nodes[:_MOST_NAMED]]
    if len(nodes) > _MOST_NAMED:
        names.append("…")
    return (_DROPPED(nodes=counted(len(nodes), "node"), names=", ".join(names)),)

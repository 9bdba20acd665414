"""Finding nodes: by what they ask or are called, and by where a row goes."""

import re
from collections.abc import Mapping

import numpy as np

from engine.analysis.node_measures import node_measures
from engine.arrays import Bools, Floats, Ints, ranges
from engine.data.inference.building import parse_value
from engine.data.table import ColumnSpec, Kind
from engine.data.text import counted, percent, quoted
from engine.errors import InputError
from engine.learning.model import Model
from engine.tree.names import node_name
from engine.tree.tree import Tree

_NODE_ID = re.compile(r"(?:#|node )? ?(\d{1,10})")
_IS = re.compile(r"\s*=+\s*|\s+is\s+")


def outcome_words(model: Model, leaf: int, earlier_leaf: int, values: Mapping[int, float]) -> str:
    """What a row's leaf predicts, and how that differs from where the row ended before it was changed."""
    tree = model.tree
    name = f" ({node_name(tree, leaf)})" if node_name(tree, leaf) else ""
    basis, share = int(tree.estimates.basis[leaf]), ""
    if tree.classes:
        rate = node_measures(model, str(tree.predicted(leaf)))["rate"].value(model, basis)
        share = f"{percent(rate, 0)} of "
    rows = counted(int(model.train.rows[basis]), "row")
    lines = [f"Leaf {leaf}{name} predicts {tree.prediction_text(leaf)} ({share}{rows})."]
    if earlier_leaf != leaf:
        lines.append(f"Before: {tree.prediction_text(earlier_leaf)}, in leaf {earlier_leaf}.")
    for position, value in values.items():
        if tree.columns[position].kind.has_labels and value == len(tree.columns[position].labels):
            lines.append(f"The tree never saw that value of {quoted(tree.columns[position].shown_name)}.")
    return "\n".join(lines)


def columns_from_the_top(tree: Tree) -> list[int]:
    """The columns that the tree asks about, those nearest the root first."""
    internal_nodes = tree.shape.breadth_first(tree.internal_nodes)
    columns, first = np.unique(tree.shape.column[internal_nodes], return_index=True)
    return list(columns[np.argsort(first)].tolist())


def find_nodes(tree: Tree, query: str) -> Ints:
    """The current nodes that match, level by level. Letter case does not matter.

    Text matches a node's name or note, the column that it asks about, a value on the branch that leads
    to it, and a leaf's class. A number matches a cut and an id. "Age = 30" finds the branches that take 30.
    """
    query = query.strip()
    found = np.zeros(len(tree.shape), bool)
    if not query:
        return tree.nodes[:0]
    wanted = query.casefold()
    for node, annotation in tree.annotations.items():
        found[node] = wanted in annotation.name.casefold() or wanted in annotation.note.casefold()
    if (named := _NODE_ID.fullmatch(wanted)) and int(named[1]) in tree:
        found[int(named[1])] = True
    found[tree.leaves] |= np.isin(tree.prediction[tree.leaves], _labels_with(tree.target_spec, wanted))
    asked = tree.shape.column[tree.internal_nodes]
    sides = [(query[: gap.start()].casefold(), query[gap.end() :]) for gap in _IS.finditer(query)]
    for position in tree.used_columns:
        spec, nodes = tree.columns[position], tree.internal_nodes[asked == position]
        names = {spec.name.casefold(), spec.shown_name.casefold()}
        if any(wanted in name for name in names):
            found[nodes] = True
        if spec.kind.has_labels:
            found |= _taking(tree, spec, nodes, _labels_with(spec, wanted))
        else:
            keys, owner = _keys(tree, nodes)
            found[nodes[owner[np.isin(tree.shape.keys[keys], _typed(spec, query))]]] = True
        for name, value in sides:
            if name in names:
                found |= _taking_typed(tree, spec, nodes, value)
    return tree.shape.breadth_first(tree.nodes[found[tree.nodes]])


def _labels_with(spec: ColumnSpec, wanted: str) -> Floats:
    """A whole label outranks a part of one, so that "male" does not find "female"."""
    labels = [
        (code, text.casefold()) for own in (spec.labels, spec.shown_labels) for code, text in enumerate(own)
    ]
    whole = [code for code, label in labels if label == wanted]
    return np.unique(np.array(whole or [code for code, label in labels if wanted in label], np.float64))


def _typed(spec: ColumnSpec, text: str) -> Floats:
    try:
        value = parse_value(spec, spec.in_file(text))
    except InputError:
        return np.empty(0)
    return np.array([value] if value == value else [])


def _keys(tree: Tree, nodes: Ints) -> tuple[Ints, Ints]:
    """The places of these splits' keys, and for each the position of its node in `nodes`."""
    counts = tree.shape.key_count[nodes]
    return ranges(tree.shape.key_start[nodes], counts), np.repeat(np.arange(len(nodes)), counts)


def _taking_typed(tree: Tree, spec: ColumnSpec, nodes: Ints, text: str) -> Bools:
    values = _labels_with(spec, text.casefold()) if spec.kind.has_labels and text else _typed(spec, text)
    if len(values) or text.casefold() != "blank":
        return _taking(tree, spec, nodes, values)
    return _unbarred(tree, nodes, tree.shape.first_child[nodes] + tree.shape.blank[nodes])


def _taking(tree: Tree, spec: ColumnSpec, nodes: Ints, values: Floats) -> Bools:
    """The children of these splits on one column that any of the values, in rising order, can reach."""
    shape = tree.shape
    if not len(values):
        return np.zeros(len(shape), bool)
    keys, owner = _keys(tree, nodes)
    first_child = shape.first_child[nodes]
    if spec.kind is Kind.CATEGORY:
        named = np.isin(shape.keys[keys], values)
        return _unbarred(tree, nodes, first_child[owner[named]] + shape.key_branch[keys[named]])
    # Values between the same two cuts go the same way everywhere, so one stands for them all.
    cuts = shape.keys[keys]
    _, distinct = np.unique(np.searchsorted(np.unique(cuts), values), return_index=True)
    taking = np.zeros(len(shape), bool)
    for value in values[distinct]:
        taking |= _unbarred(tree, nodes, first_child + np.bincount(owner[cuts < value], minlength=len(nodes)))
    return taking


def _unbarred(tree: Tree, nodes: Ints, taken: Ints) -> Bools:
    """Those of the taken children that do not lie below a branch that was not taken."""
    is_taken = np.zeros(len(tree.shape), bool)
    is_taken[taken] = True
    closed = tree.is_leaf.copy()
    children = tree.shape.children_of(nodes)
    closed[children] |= ~is_taken[children]
    reached = np.zeros(len(tree.shape), bool)
    reached[tree.shape.reached(closed)] = True
    return reached & is_taken

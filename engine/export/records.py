"""The current tree as plain values: the JSON export, what `--json` prints, and what graphs are made from."""

from __future__ import annotations

import json
import math
from dataclasses import asdict
from typing import Any

from engine.analysis.node_measures import Listing, NodeMeasure, NumberStyle, added_measures, listed_measures
from engine.arrays import Floats, Ints
from engine.data.formulas.columns import with_sources
from engine.data.table import ColumnSpec, Kind
from engine.data.text import date_text
from engine.export.privacy import without_strays
from engine.export.steps import branch_of_label
from engine.export.writing import Export
from engine.learning.headline import headline_json
from engine.learning.model import Model
from engine.notes import Note
from engine.tree.conditions import Rule, all_rules
from engine.tree.names import described_nodes, description
from engine.tree.split import Split
from engine.tree.tree import Stop, Tree
from engine.tree.words import branch_words, edge_label

Record = dict[str, Any]

# Above this many classes, a node's counts leave out those that it does not have.
_CLASSES_LISTED = 100


def branch_labels(tree: Tree, most: int | None = None) -> dict[int, str]:
    """The label of the branch to every node but the root."""
    rules = rules_if_ordered(tree)
    return {node: edge_label(tree, node, most, rules.get(node)) for node in tree.nodes[1:].tolist()}


def rules_if_ordered(tree: Tree) -> dict[int, Rule]:
    """Only a branch on an ordered column takes its words from the whole way there."""
    asks_order = any(tree.columns[column].kind is Kind.ORDERED for column in tree.used_columns)
    return dict(all_rules(tree)) if asks_order else {}


def _conditions(tree: Tree) -> dict[int, str]:
    rules, columns, conditions = rules_if_ordered(tree), tree.as_in_file().columns, {0: "all rows"}
    for node, split in current_splits(tree).items():
        for branch, child in enumerate(tree.children(node)):
            path = rules[child][split.column] if rules else None
            conditions[child] = branch_words(columns[split.column], split, branch, path)
    return conditions


def current_splits(tree: Tree) -> dict[int, Split]:
    """In preorder."""
    return {node: split for node in tree.internal_nodes.tolist() if (split := tree.shape.split(node))}


def class_entries(tree: Tree, values: Floats | Ints) -> list[list[tuple[int, Any]]]:
    """For each node id, its classes with their `values`, one item for each entry of `tree.train`."""
    entries = list(zip(tree.train.entry_class.tolist(), values.tolist(), strict=True))
    starts = tree.train.entry_start.tolist()
    return [entries[starts[node] : starts[node + 1]] for node in range(len(tree.shape))]


def _plain_values(measure: NodeMeasure, model: Model) -> list[float | None]:
    """In preorder. JSON has no NaN or infinity."""
    kind = int if measure.style is NumberStyle.COUNT else float
    values = measure.values(model, model.tree.nodes).tolist()
    return [kind(value) if math.isfinite(value) else None for value in values]


def record_measures(model: Model) -> list[NodeMeasure]:
    """Those with a key of their own. The user's stand apart, under "measures", since any name will do."""
    return [measure for measure in listed_measures(model, Listing.RECORDS) if not measure.formula]


def node_records(model: Model) -> list[Record]:
    """In preorder."""
    tree = model.tree
    shape, classes, conditions = tree.shape, tree.classes, _conditions(tree)
    parents, depths, columns = shape.parent.tolist(), shape.depth.tolist(), shape.column.tolist()
    predictions, is_leaf = tree.prediction.tolist(), tree.is_leaf.tolist()
    measured = {each.key: _plain_values(each, model) for each in record_measures(model)}
    rows = measured.pop("rows")
    entries = class_entries(tree, tree.train.entry_rows)
    no_rows = dict.fromkeys(classes if len(classes) <= _CLASSES_LISTED else (), 0)
    records = {
        node: {
            "id": node,
            "parent": parents[node] if node else None,
            "depth": depths[node],
            "condition": conditions[node],
            "column": None if is_leaf[node] else tree.columns[columns[node]].name,
            "rows": rows[place],
            "counts": no_rows | {classes[label]: count for label, count in entries[node]},
            "prediction": classes[int(predictions[node])] if classes else predictions[node],
            **{key: values[place] for key, values in measured.items()},
        }
        for place, node in enumerate(tree.nodes.tolist())
    }
    for record in records.values() if model.lacks_figures else ():
        record["counts"] = {}
    for node in described_nodes(tree):
        records[node].update(description(tree, node))
    for measure in added_measures(model):
        for record, value in zip(records.values(), _plain_values(measure, model), strict=True):
            record.setdefault("measures", {})[measure.label] = value
    for leaf in tree.leaves.tolist() if tree.actions else ():
        records[leaf]["action"] = tree.action_name(leaf) or None
    return list(records.values())


def model_json(model: Model) -> Record:
    tree = model.tree
    return {
        "target": tree.target_spec.name,
        "task": "classification" if tree.classes else "regression",
        "classes": list(tree.classes),
        "event": model.event_name,
        "measures": {measure.label: measure.formula for measure in added_measures(model)},
        "actions": [asdict(action) for action in tree.actions],
        "scores": headline_json(model),
        "nodes": node_records(model),
    }


def write_json(export: Export) -> list[Note]:
    return export.save_text(json_text(export.model))


def json_text(model: Model) -> str:
    """A node a line, with each split and how its column is read: all that routing a row takes."""
    tree, whole = model.tree, model_json(model)
    splits, stops, weights = current_splits(tree), tree.stop.tolist(), model.train.weight.tolist()
    reasons = {stop.value: stop.words for stop in Stop}
    for record in whole["nodes"]:
        node = record["id"]
        record["weight"] = None if model.lacks_figures else weights[node]
        if split := splits.get(node):
            record["split"] = _split_json(split, tree.columns[split.column], list(tree.children(node)))
        else:
            record["stop"] = reasons[stops[node]]
    used = with_sources(tree.columns, [tree.columns[column].name for column in tree.used_columns])
    columns = [asdict(without_strays(spec, model)) for spec in used]
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    nodes = ",\n    ".join(map(encode, whole.pop("nodes")))
    head = {**whole, "settings": asdict(model.settings), "columns": columns}
    lines = [f'  "{key}": {encode(value)},' for key, value in head.items()]
    return "\n".join(["{", *lines, '  "nodes": [', f"    {nodes}", "  ]", "}", ""])


def _split_json(split: Split, spec: ColumnSpec, children: list[int]) -> Record:
    routes = {"children": children, "blank": children[split.blank]}
    if not spec.kind.has_labels:
        return {"cuts": [date_text(cut) if spec.kind is Kind.DATE else cut for cut in split.cuts], **routes}
    groups: list[list[str]] = [[] for _ in children]
    for code, branch in branch_of_label(split, spec).items():
        groups[branch].append(spec.labels[code])
    return {"groups": groups, **routes, "unseen": children[split.unseen]}

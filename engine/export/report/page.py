"""One HTML file that works offline. It holds the nodes' totals, and no rows."""

from __future__ import annotations

import math
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from engine.analysis.node_measures import leading_measure, node_measures
from engine.analysis.rules import rule_columns
from engine.arrays import Floats
from engine.data.text import rounded_number
from engine.export.captions import figure_lines, heading, settings_rows, title
from engine.export.records import branch_labels, class_entries
from engine.export.templating import render
from engine.export.writing import Export
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.notes import Note
from engine.tree.conditions import all_rules
from engine.tree.folding import readable_folds
from engine.tree.names import described_nodes, description
from engine.tree.tree import Stop
from engine.tree.words import condition_words

_MOST_VALUES = 3


def write_report(export: Export) -> list[Note]:
    return export.save_text(_page(export.model))


def _page(model: Model) -> str:
    tree, measures = model.tree, node_measures(model)
    return render(
        "report/page.html",
        title=title(model),
        scores=headline_scores(model),
        about=figure_lines(model),
        settings=settings_rows(model.settings),
        notes=[note.text for note in model.notes],
        caveat=model.holdout_caveat if model.holdout is not None else "",
        tree={
            "target": tree.target_spec.heading,
            "classes": tree.shown_classes,
            "event": model.event,
            "actions": [asdict(action) for action in tree.actions],
            "columns": {column: tree.columns[column].shown_name for column in tree.used_columns},
            "stops": [stop.words for stop in Stop],
            "folded": sorted(readable_folds(tree, most_ends=10)),
            "annotations": {node: description(tree, node) for node in described_nodes(tree)},
            "measures": [
                _measure(heading(model, column), column.meaning, column.style, column.values)
                for column in rule_columns(model, tree.nodes)
            ],
            **{
                each.key: _measure(each.label, each.meaning, each.style, each.values(model, tree.nodes))
                for each in (measures["impurity"], measures["gain"])
            },
            "nodes": _node_columns(model),
        },
    )


def _measure(name: str, meaning: str, style: str, values: Floats) -> dict[str, Any]:
    return {"name": name, "meaning": meaning, "style": style, "values": _short(values)}


def _short(values: Floats) -> list[float | None]:
    """Statistics to six digits, to keep the file small, and totals to the unit. JSON has no NaN."""

    @cache
    def short(value: float) -> float | None:
        if not math.isfinite(value):
            return None
        return round(value) if value % 1 == 0 or abs(value) >= 1e5 else float(f"{value:.6g}")

    return [short(value) for value in values.tolist()]


def _node_columns(model: Model) -> dict[str, list[Any]]:
    """One list for each property, with the nodes in preorder."""
    tree, train = model.tree, model.train
    nodes, shape = tree.nodes, tree.shape
    ids, labels = nodes.tolist(), branch_labels(tree, _MOST_VALUES)
    # A node's rule is the last of these for each column on its path, so it is not stored whole.
    asked_above = shape.column[shape.parent].tolist()
    demands = [
        condition_words(tree.columns[asked_above[node]], rule[asked_above[node]]) if node else ""
        for node, rule in all_rules(tree)
    ]
    predicted = tree.prediction[nodes]
    counts = class_entries(tree, tree.train.entry_rows)
    weights = class_entries(tree, np.round(train.entry_weight / train.weight[train.entry_node], 4))
    return {
        "id": ids,
        "parent": shape.parent[nodes].tolist(),
        "column": shape.column[nodes].tolist(),
        "stop": tree.stop[nodes].tolist(),
        "rows": train.rows[nodes].tolist(),
        "label": [labels.get(node, "") for node in ids],
        "demand": demands,
        "value": predicted.tolist(),
        "prediction": [] if tree.classes else [rounded_number(value) for value in predicted.tolist()],
        "rate": [] if model.event is None else _short(leading_measure(model).values(model, nodes)),
        "action": tree.action_index[nodes].tolist() if tree.actions else [],
        "counts": [counts[node] for node in ids],
        "shares": [weights[node] for node in ids],
    }

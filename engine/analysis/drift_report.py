"""What monitoring found, as words, as JSON and as a file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from engine.analysis.drift import Drift
from engine.analysis.movement import Movement
from engine.data.text import aligned, counted, percent, rounded_number, some
from engine.data.writing import add_sheet, workbook, write_table
from engine.learning.model import Model
from engine.notes import Note
from engine.progress import SILENT, Progress
from engine.tree.conditions import rule_of
from engine.tree.names import node_name
from engine.tree.tree import Tree
from engine.tree.words import all_sentences, rule_clauses, rule_sentence

ABOUT_PSI = (
    "The population stability index: how far the rows have shifted since training. By custom, below 0.1 is "
    "stable, and from 0.25 is a large shift."
)
STABLE = "stable"
_MOST_VALUES_LISTED = 4
# A table asks for a rule again at each width and height that it tries, and at each paint.
_wordings: WeakKeyDictionary[Tree, dict[int, tuple[str, list[str]]]] = WeakKeyDictionary()


def psi_words(psi: float) -> str:
    return STABLE if psi < 0.1 else "some shift" if psi < 0.25 else "large shift"


def moved_words(moved: Movement) -> str:
    total = counted(len(moved.nodes), "node")
    return f"{moved.moved:,} of {total} moved" if moved.moved else "No node moved"


def level_name(model: Model) -> str:
    if not model.classes:
        return "Mean"
    return "Commonest class" if model.event is None else f"Rate of {model.shown_classes[model.event]}"


def level_change(model: Model, moved: Movement, position: int) -> str:
    """Such as "6.5% → 11.2%"."""
    written = rounded_number if moved.labels is None else percent
    old, new = ("–" if np.isnan(level[position]) else written(level[position]) for level in moved.level)
    if moved.labels is None or model.event is not None:
        return f"{old} → {new}"
    return f"{model.shown_classes[moved.labels[position]]} {old} → {new}"


def reach_change(moved: Movement, position: int) -> str:
    return " → ".join(percent(reach[position]) for reach in moved.reach)


def rows_change(moved: Movement, position: int) -> str:
    return " → ".join(f"{rows[position]:,}" for rows in moved.rows)


def node_label(model: Model, node: int) -> str:
    return node_name(model.tree, node) or _worded(model.tree, node)[0]


def fitted_label(model: Model, node: int, fits: Callable[[str], bool]) -> str:
    """`node_label` in whole conditions. It keeps the latest, which tell a node from those above it."""
    whole = node_label(model, node)
    if not node or node_name(model.tree, node) or fits(whole):
        return whole
    clauses, label = _worded(model.tree, node)[1], "…"
    for first in reversed(range(len(clauses))):
        longer = " and ".join(["…"] * (first > 0) + clauses[first:])
        if not fits(longer):
            break
        label = longer
    return label


def _worded(tree: Tree, node: int) -> tuple[str, list[str]]:
    """The node's rule, and its clauses at their shortest, in the order of each column's last split."""
    known = _wordings.setdefault(tree, {})
    if node not in known:
        rule, shape = rule_of(tree, node), tree.shape
        clauses = dict(zip(rule, rule_clauses(tree, rule, 1), strict=True))
        latest_first = dict.fromkeys(shape.column[shape.path(node)[-2::-1]].tolist())
        sentence = rule_sentence(tree, rule, most=_MOST_VALUES_LISTED)
        known[node] = sentence, [clauses[column] for column in reversed(latest_first)]
    return known[node]


def basis_words(model: Model, moved: Movement) -> str:
    """Which rows the earlier figures are from."""
    words = "Compared with training shares"
    if moved.source == "rest":
        words = f"Compared with the other {counted(int(moved.rows[0][moved.nodes == 0][0]), 'row')}"
    elif moved.has_outcomes:
        words += f" and {moved.source} {'rates' if model.classes else 'means'}"
        if moved.source == "holdout" and model.holdout_caveat:
            words += f" ({model.holdout_caveat})"
    weight = model.settings.weight
    return f"{words}, weighted by {weight}." if weight else f"{words}."


def new_predictions(before: Model, after: Model) -> str:
    """The leaves that a recount gave another class."""
    leaves = before.tree.leaves
    changed = leaves[before.tree.prediction[leaves] != after.tree.prediction[leaves]]
    if not before.classes or not len(changed):
        return ""
    return f"Another class is now predicted in {some([f'node {leaf}' for leaf in changed], 8)}."


def drift_json(drift: Drift) -> dict[str, object]:
    return {"psi": drift.psi, "columns": drift.columns, "flagged": sorted(drift.movement.flagged.tolist())}


def shown_indices(model: Model, drift: Drift) -> list[tuple[str, float]]:
    """Each column's index, under its display name."""
    shown = {spec.name: spec.shown_name for spec in model.columns}
    return [(shown.get(name, name), psi) for name, psi in drift.columns.items()]


def drift_text(model: Model, drift: Drift) -> str:
    """The nodes that moved, and every leaf."""
    moved = drift.movement
    nodes = [["Node", "Moved", "Rows", "Share of rows", level_name(model)]]
    rules, sentences = ["Rule"], all_sentences(model.tree, _MOST_VALUES_LISTED)
    for at, node in enumerate(moved.nodes.tolist()):
        if at < moved.moved or model.tree.is_leaf[node]:
            changes = rows_change(moved, at), reach_change(moved, at), level_change(model, moved, at)
            nodes.append([str(node), moved.reason(at), *changes])
            rules.append(node_name(model.tree, node) or sentences[node])
    figures = aligned([row if moved.has_outcomes else row[:-1] for row in nodes], left=2).split("\n")
    parts = [
        f"{drift.file}: {counted(drift.rows, 'row')}\n"
        f"PSI of the leaves: {drift.psi:.3f} ({psi_words(drift.psi)})\n"
        f"{moved_words(moved)}. {basis_words(model, moved)}",
        "\n".join(f"{line}  {rule}" for line, rule in zip(figures, rules, strict=True)),
    ]
    if drift.columns:
        columns = [[name, f"{psi:.3f}", psi_words(psi)] for name, psi in shown_indices(model, drift)]
        parts.append(aligned([["Column", "PSI", ""], *columns]))
    return "\n\n".join(parts)


def write_drift(model: Model, drift: Drift, path: Path, progress: Progress = SILENT) -> list[Note]:
    """A row for each node, the moved ones first. A workbook has a second sheet, of the indices."""
    nodes = _node_cells(model, drift.movement)
    if path.suffix.lower() != ".xlsx":
        return write_table(nodes, path, progress)
    indices = {"column": ["(leaves)", *drift.columns], "psi": [drift.psi, *drift.columns.values()]}
    with workbook(path) as book:
        add_sheet(book, "Nodes", nodes, {"rule": {"width": 60}}, progress)
        add_sheet(book, "PSI", pa.table(indices), {"column": {"width": 30}})
    return []


def _node_cells(model: Model, moved: Movement) -> pa.Table:
    tree, nodes = model.tree, moved.nodes.tolist()
    sentences = all_sentences(tree)
    cells: dict[str, object] = {
        "node": nodes,
        "is_leaf": tree.is_leaf[moved.nodes],
        "name": [node_name(tree, node) for node in nodes],
        "rule": [sentences[node] for node in nodes],
        "moved": [moved.reason(at) for at in range(len(nodes))],
    }
    if moved.labels is not None:
        cells["class"] = [model.classes[label] for label in moved.labels]
    pairs = {"rows": moved.rows, "share": moved.reach, "rate" if model.classes else "mean": moved.level}
    for name, (then, now) in pairs.items():
        cells[f"{name}_then"], cells[f"{name}_now"] = (
            pa.array(each, from_pandas=True) for each in (then, now)
        )
    cells["compared_with"] = [moved.source] * len(nodes)
    return pa.table(cells)

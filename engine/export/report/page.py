"""One HTML file that works offline. It holds the nodes' totals, and no rows."""

from __future__ import annotations

import math
from dataclasses import asdict, replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from engine.analysis.colourings import lead_scale
from engine.analysis.explanation import class_words
from engine.analysis.node_measures import NumberStyle, added_measures, leading_measure, node_measures
from engine.analysis.rules import rule_columns
from engine.analysis.segments import Segments
from engine.analysis.takeaway import proposed_title
from engine.arrays import Floats, Ints
from engine.data.text import rounded_number
from engine.export.captions import heading, method_facts, settings_rows
from engine.export.marks import Artwork, Palette
from engine.export.pictures import CardPart, Colours, Layout, PictureOptions, Scope, TooLargeError
from engine.export.records import branch_labels, class_entries
from engine.export.report.summary import (
    action_table,
    leading_segments,
    listed_leaves,
    score_table,
    segment,
    verdict,
)
from engine.export.sizes import POINTS_A_MM, SIDE_RANGE, Size
from engine.export.templating import render
from engine.export.writing import Export
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.learning.monotone import broken_splits
from engine.notes import Note
from engine.tree.conditions import all_rules
from engine.tree.folding import readable_folds
from engine.tree.names import described_nodes, description
from engine.tree.scale import NodeScale
from engine.tree.tree import Stop, Tree
from engine.tree.words import condition_words

_MOST_VALUES = 3
_SCHEMES = (Colours.LIGHT, Colours.DARK)
# The outline's rows: as many as suit one printed page, and more if the first split needs them.
_USUAL_ROWS, _MOST_ROWS = 20, 50
# The outline's width, its text and its figures: for a desk or paper, and for a phone. Points become pixels.
_OUTLINES = {"wide": (960, 13, None), "narrow": (343, 12, frozenset({CardPart.BAR, CardPart.NOTES}))}


def write_report(export: Export) -> list[Note]:
    model, colouring = export.model, export.options.colouring
    model.check_figures("The report")
    segments, scores, ends = Segments.of(model), headline_scores(model), _outline_ends(model.tree)
    folded = frozenset(ends[~model.tree.is_leaf[ends]].tolist())
    outlines = _outlines(export, folded) if len(ends) > 1 else {}
    scale = (colouring(model) if colouring else None) or lead_scale(model)
    palettes = {each: export.diagram().palette(each, scale.middle is not None) for each in _SCHEMES}
    colour_of = _colour_names(scale, palettes[Colours.LIGHT])
    top_heading, top = leading_segments(segments)
    page = render(
        "report/page.html",
        title=proposed_title(model),
        facts=method_facts(model),
        weight=model.settings.weight,
        top_heading=top_heading,
        top=[(leaf, segment(model, leaf), colour_of[leaf]) for leaf in top],
        outlines=outlines,
        footnotes=list(dict.fromkeys(note for each in outlines.values() for note in each.overleaf)),
        ends=[segment(model, node) for node in ends.tolist()],
        hidden=len(model.tree.leaves) - (len(ends) - len(folded)),
        palettes=palettes,
        scale=scale,
        scale_style=NumberStyle.SHARE if scale.is_share else NumberStyle.NUMBER,
        action_colours={action.name: action.colour for action in model.tree.actions},
        actions=action_table(segments),
        verdict=verdict(model, scores),
        scores=score_table(scores),
        metrics=[scores[0].metric, *(metric for metric, _ in scores[0].others)],
        settings=settings_rows(model.settings, bool(broken_splits(model))),
        notes=[note.text for note in model.notes],
        caveat=model.holdout_caveat if model.holdout is not None else "",
        tree={**_tree(segments, colour_of), "colours": len(palettes[Colours.LIGHT].classes)},
    )
    return export.save_text(page)


def _outline_ends(tree: Tree) -> Ints:
    """The rows of the outline. The largest nodes open first, for as long as there is room."""
    inner, shape = tree.internal_nodes, tree.shape
    inner = inner[np.argsort(-tree.train.rows[inner], kind="stable")]
    is_end = np.ones(len(shape), bool)
    room = np.clip(shape.branches[0], _USUAL_ROWS, _MOST_ROWS)
    is_end[inner[np.cumsum(shape.branches[inner] - 1) < room]] = False
    shown = shape.reached(is_end, 0)
    return shown[is_end[shown]]


def _outlines(export: Export, folded: frozenset[int]) -> dict[str, Artwork]:
    """By the classes that the page's style chooses one by. None at all if names are too long to draw."""
    outlines = {}
    usual = PictureOptions(Scope.UNFOLDED, layout=Layout.OUTLINE, scores=False, notes_apart=True)
    for (form, (width, text, figures)), colours in product(_OUTLINES.items(), _SCHEMES):
        size = Size(form, form, width / POINTS_A_MM, SIDE_RANGE[1], text, 0.5, is_trimmed=True)
        picture = replace(usual, figures=figures, colours=colours, size=size)
        diagram = replace(export, options=replace(export.options, picture=picture, folded=folded)).diagram()
        try:
            outlines[f"{form} {colours}"] = diagram.artwork("html", export.progress.part(0, 0))
        except TooLargeError:
            return {}
    return outlines


def _colour_names(scale: NodeScale, palette: Palette) -> list[str]:
    """By node id, the property of the page's style that holds its colour."""
    if scale.of_classes:
        return [f"c{place % len(palette.classes)}" for place in scale.values.astype(int).tolist()]
    steps = np.rint(scale.places(scale.values) * (len(palette.steps) - 1))
    return ["border" if math.isnan(step) else f"s{step:.0f}" for step in steps.tolist()]


def _tree(segments: Segments, colour_of: list[str]) -> dict[str, Any]:
    """What the scripts are given."""
    model = segments.model
    tree, measures, added = model.tree, node_measures(model), added_measures(model)
    columns = rule_columns(model, tree.nodes)
    return {
        "target": tree.target_spec.heading,
        "classes": tree.shown_classes,
        "event": None if model.shown_event is None else class_words(model.shown_event),
        "actions": [asdict(action) for action in tree.actions],
        "columns": {column: tree.columns[column].shown_name for column in tree.used_columns},
        "stops": [stop.words for stop in Stop],
        "folded": sorted(readable_folds(tree)),
        "leaves": listed_leaves(segments).tolist(),
        "annotations": {node: description(tree, node) for node in described_nodes(tree)},
        "measures": [
            _measure(heading(model, each), each.meaning, each.style, each.values) for each in columns
        ],
        "onCards": [each.name for each in columns].index(added[0].key) if added else None,
        **{
            each.key: _measure(each.label, each.meaning, each.style, each.values(model, tree.nodes))
            for each in (measures["impurity"], measures["gain"])
        },
        "nodes": {**_node_columns(model), "colour": [colour_of[node] for node in tree.nodes.tolist()]},
    }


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
        condition_words(tree.columns[asked_above[node]], rule[asked_above[node]], for_people=True)
        if node
        else ""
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
        "rate": _short(leading_measure(model).values(model, nodes)) if tree.classes else [],
        "action": tree.action_index[nodes].tolist() if tree.actions else [],
        "counts": [counts[node] for node in ids],
        "shares": [weights[node] for node in ids],
    }

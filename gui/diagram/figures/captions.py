"""The words around a figure: its title, its scores, and in full whatever the drawing shortens."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QPainter

from engine.analysis.takeaway import proposed_title
from engine.data.text import capitalised
from engine.export.captions import costs_words
from engine.export.marks import Words
from engine.export.pictures import CardPart, PictureOptions
from engine.export.privacy import with_named_labels
from engine.export.sizes import SLIDE
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.tree.conditions import rule_of
from engine.tree.names import node_name
from engine.tree.tree import Tree
from engine.tree.words import edge_words, rule_sentence
from gui.diagram.cards.badges import Badge, badges_of
from gui.diagram.figures.recording import record
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import Drawing
from gui.diagram.painting.painter import paint_tree
from gui.diagram.painting.scene import Scene
from gui.diagram.painting.scenes import BoxScene
from gui.diagram.text import noting_shortened, printable

_MOST_COSTS = 6
# Of a larger tree, one node of each kind is read.
_MOST_READ = 300
_WORD = re.compile(r"[^\s,]+")
_OTHER_BRANCH = "The other branch has none of these."
_BADGE_WORDS = {
    Badge.HAND: "A pencil marks what was set by hand.",
    Badge.LOCK: "A lock marks what is locked.",
}


class Captions:
    """Those that do not depend on the view. Each text is a paragraph."""

    def __init__(self, model: Model, options: PictureOptions, folded: list[int]) -> None:
        self._model, top = model, options.top
        is_proposed = options.title is None and options.size == SLIDE and not top
        self.title = proposed_title(model, folded) if is_proposed else options.title or ""
        self.above = [f"Rows where {self._rule(top)}"] if top else []
        # They explain a card that predicts the rarer class.
        has_costs = options.legend and model.settings.costs
        self.below = [costs_words(model.settings.costs, _MOST_COSTS) + "."] if has_costs else []
        if options.scores:
            scores = [
                capitalised(score.fair_words if model.classes else score.full_words)
                for score in headline_scores(model)
            ]
            if scores and (top or folded):
                scores.insert(0, f"Scores of the whole tree, which has {model.tree.size_words}")
            if model.settings.weight:
                scores.append(f"Shares and scores are weighted by {model.settings.weight}.")
            # Height is scarce at a final size.
            source = [model.data.table.name] if model.has_rows else []
            self.below += (
                scores
                if options.size is None or options.size.is_trimmed
                else [" · ".join([*source, *scores])]
            )

    def on_nodes(self, scene: Scene) -> list[str]:
        tree = self._model.tree
        return [
            f"Note on {node_name(tree, node) or self._rule(node)}: {annotation.note}"
            for node, annotation in sorted(tree.annotations.items())
            if annotation.note
            and CardPart.NOTES in scene.metrics.figures
            and scene.drawn.place_of(node) is not None
        ]

    @cached_property
    def _named(self) -> Tree:
        """A rule must not give away values that no split names."""
        return with_named_labels(self._model).tree

    def _rule(self, node: int) -> str:
        return rule_sentence(self._named, rule_of(self._named, node))


class Proofreading(NamedTuple):
    """What painting a drawing showed."""

    # In its own pixels.
    smallest: float
    # How many lines of text it has.
    lines: int
    footnotes: list[str]


def proofread(drawing: Drawing) -> Proofreading:
    def paint(painter: QPainter) -> None:
        for part in _parts_to_read(drawing.scene):
            paint_tree(painter, drawing, Camera(), part)

    with noting_shortened() as shortened:
        words = record(paint, drawing.theme.canvas, has_shapes=False).words
    names = (_in_full(shown, whole) for whole, shown in shortened.items())
    footnotes = list(dict.fromkeys([*_condition_notes(drawing), *names]))
    smallest = min((each.box.height for each in words), default=np.inf)
    return Proofreading(smallest, _lines(words), footnotes)


def _in_full(shown: str, whole: str) -> str:
    return f"“{shown}” in full: {whole}."


def _condition_notes(drawing: Drawing) -> list[str]:
    """Two branches that part over one list give it once."""
    shape, conditions = drawing.scene.tree.shape, _shortened_conditions(drawing)
    notes = {node: _in_full(*pair) for node, pair in conditions.items()}
    for parent in {int(shape.parent[node]) for node in conditions}:
        branches = drawing.scene.tree.children(parent)
        if len(branches) == 2 and all(node in conditions for node in branches):
            listing, other = sorted(branches, key=lambda node: len(conditions[node][1]))
            listed, repeated = (set(_WORD.findall(conditions[node][1])) for node in (listing, other))
            if repeated - listed <= set(_WORD.findall(f"{_OTHER_BRANCH} {conditions[other][0]}")):
                notes[listing] += f" {_OTHER_BRANCH}"
                del notes[other]
    return list(notes.values())


def key_to_signs(drawing: Drawing) -> list[str]:
    """On paper there is no tooltip to say what they mean."""
    scene, tree = drawing.scene, drawing.scene.tree
    badges = {
        badge
        for node in tree.annotations
        if scene.drawn.place_of(node) is not None
        for badge in badges_of(tree, node, scene.metrics.figures, asks_excluded=False, is_broken=False)
    }
    key = [words for badge, words in _BADGE_WORDS.items() if badge in badges]
    # Other cards spell it out.
    if (scene.metrics.is_compact or not scene.layout.has_cards) and scene.drawn.folded.any():
        key.insert(0, "“+” counts the nodes that are not drawn.")
    key += [
        f"“!” warns that {why}"
        for node, why in drawing.broken.items()
        if scene.drawn.place_of(node) is not None
    ][:1]
    return [" ".join(key)] if key else []


def _lines(words: list[Words]) -> int:
    middles = np.sort([each.box.top + each.box.height / 2 for each in words])
    return 1 + int(np.count_nonzero(np.diff(middles) > 2))


def _parts_to_read(scene: Scene) -> list[QRectF]:
    tree, nodes = scene.tree, scene.drawn.nodes
    if len(nodes) <= _MOST_READ:
        return [scene.bounds]
    named = np.where(np.isin(nodes, list(tree.annotations)), nodes, -1)
    says = np.where(tree.is_leaf[nodes], tree.prediction[nodes] if tree.classes else 0, -1)
    asks = np.where(tree.is_leaf[nodes], -1, tree.shape.column[nodes])
    kinds = np.stack([named, says, asks, tree.action_index[nodes], scene.drawn.folded])
    places = np.unique(kinds, axis=1, return_index=True)[1]
    return [QRectF(scene.centre(place), QSizeF(1, 1)) for place in places.tolist()]


def _shortened_conditions(drawing: Drawing) -> dict[int, tuple[str, str]]:
    """By node, each as it is drawn, and in full. Only lists are ever shortened."""
    scene, tree, nodes = drawing.scene, drawing.scene.tree, drawing.scene.drawn.nodes
    has_labels = np.array([spec.kind.has_labels for spec in tree.columns])
    places = 1 + np.flatnonzero(has_labels[tree.shape.column[tree.shape.parent[nodes[1:]]]])
    if isinstance(scene, BoxScene):
        shown = {int(nodes[place]): text for place in places.tolist() if (text := scene.condition(place))}
        pairs = {node: (text, printable(edge_words(tree, node))) for node, text in shown.items()}
        return {node: (text, whole) for node, (text, whole) in pairs.items() if text != whole}
    labels = {int(nodes[place]): drawing.label(place, brief=False) for place in places.tolist()}
    return {node: (" ".join(label.lines), label.full) for node, label in labels.items() if label.full}

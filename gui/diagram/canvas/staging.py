"""From what the document says to what is drawn: folds, focus, lit nodes and previews."""

from __future__ import annotations

import numpy as np

from engine.arrays import Bools, Ints
from engine.learning.model import Model
from engine.tree.folding import readable_folds
from engine.tree.tree import Tree
from gui.diagram.layouts.drawn import DrawnTree, drawn_part, fold_mask
from gui.diagram.painting.drawing import Drawing, PlotSource, State
from gui.diagram.painting.scene import Scene
from gui.document.document import Document
from gui.widgets import theme

_ADDED_LEVELS = 2


def staged(document: Document) -> tuple[Model, DrawnTree]:
    """The model to draw, and its drawn part. A preview that only adds nodes shows the first of them."""
    model, preview = document.model, document.preview
    assert model is not None
    present, related = model.tree, preview is not None and preview.model.lineage is model.lineage
    if preview is not None and preview.follow:
        model = preview.model
        if not related:
            return model, drawn_part(model.tree, np.zeros(len(model.tree.shape), bool))
    elif preview is not None and related and not len(_lacking(preview.model.tree, present)):
        model = preview.model
    tree = model.tree
    folded = fold_mask(document.folded, len(tree.shape))
    if preview is not None and tree is not present:
        folded = _with_additions_folded(present, tree, folded, preview.follow)
    top = next(node for node in reversed(present.shape.path(document.focus)) if node in tree)
    return model, drawn_part(tree, folded, top)


def drawing_of(document: Document, model: Model, scene: Scene, plots: PlotSource) -> Drawing:
    nodes, preview = scene.drawn.nodes, document.preview
    states = np.zeros(len(nodes), np.int8)
    if document.lit is not None:
        states[:] = np.where(_lit_places(scene, document.lit), State.LIT.value, State.DIMMED.value)
    doomed: frozenset[int] = frozenset()
    if preview and not preview.follow and document.model and preview.model.lineage is model.lineage:
        after = preview.model.tree
        states[~_current_in(document.model.tree, nodes)] = State.ADDED
        states[~_current_in(after, nodes)] = State.GHOST
        folds = nodes[scene.drawn.folded & (states != State.GHOST.value)]
        doomed = frozenset(folds[~_current_in(after, scene.tree.shape.first_child[folds])].tolist())
    elif preview and preview.follow and document.model:
        states[_changed(document.model, model, nodes)] = State.ADDED
    colouring = document.colouring(model)
    return Drawing(model, scene, theme.current(), states, colouring, doomed, model.excluded, plots)


def _changed(present: Model, after: Model, nodes: Ints) -> Bools:
    """Which of a preview's nodes are new, or have other rows, another question or another prediction."""
    if after.lineage is not present.lineage:
        return np.ones(len(nodes), bool)
    old, new = present.tree, after.tree
    changed = ~_current_in(old, nodes)
    kept = nodes[~changed]
    asked = [np.where(tree.is_leaf[kept], -1, tree.shape.column[kept]) for tree in (old, new)]
    changed[~changed] = (
        (asked[0] != asked[1])
        | (old.train.rows[kept] != new.train.rows[kept])
        | ~np.isclose(old.prediction[kept], new.prediction[kept], atol=0)
    )
    return changed


def _with_additions_folded(present: Tree, tree: Tree, folded: Bools, follow: bool) -> Bools:
    folded, known = folded.copy(), len(present.shape)
    if not follow:
        added = _lacking(present, tree)
        depth = tree.shape.depth[added]
        folded[added[depth >= depth.min(initial=len(folded)) + _ADDED_LEVELS - 1]] = True
    elif known in tree:
        regrown = int(tree.shape.parent[known])
        folded[regrown] = False
        folded[list(readable_folds(tree, regrown))] = True
    return folded


def _current_in(tree: Tree, nodes: Ints) -> Bools:
    """For ids from a related tree, which may have more of them."""
    return tree.is_current.take(nodes, mode="clip") & (nodes < len(tree.shape))


def _lacking(tree: Tree, related: Tree) -> Ints:
    """The nodes of a related tree that this one has not."""
    is_lacking, known = related.is_current.copy(), min(len(tree.shape), len(related.shape))
    is_lacking[:known] &= ~tree.is_current[:known]
    return np.flatnonzero(is_lacking)


def _lit_places(scene: Scene, lit: Ints) -> Bools:
    """A folded card is lit if a node under it is."""
    shape, drawn = scene.tree.shape, scene.drawn
    lit = np.asarray(lit, np.intp)
    positions = np.sort(shape.position[lit[_current_in(scene.tree, lit)]])
    start = shape.position[drawn.nodes]
    end = start + np.where(drawn.folded, shape.span[drawn.nodes], 1)
    return np.asarray(np.searchsorted(positions, end) > np.searchsorted(positions, start))

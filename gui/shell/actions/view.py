"""Folding, layouts and zoom."""

from __future__ import annotations

from engine.export.pictures import CardStyle, Layout
from engine.tree.folding import readable_folds
from gui.diagram.canvas.viewport import ZOOM_STEP
from gui.document.document import Document
from gui.shell.actions.base import Action
from gui.shell.window import MainWindow


def _has_branches(document: Document) -> bool:
    tree, node = document.tree, document.selected
    return tree is not None and node is not None and not tree.is_leaf[node]


def _toggle_fold(window: MainWindow) -> None:
    document = window.document
    assert document.selected is not None
    document.set_view(document.folded ^ {document.selected})


def _open_below(document: Document, node: int) -> frozenset[int]:
    assert document.tree is not None
    return document.folded.difference(document.tree.shape.subtree(node).tolist())


def _readable_below(document: Document, node: int) -> frozenset[int]:

    assert document.tree is not None
    return _open_below(document, node) | readable_folds(document.tree, node)


def _unfold_below(window: MainWindow) -> None:
    window.document.set_view(_open_below(window.document, window.document.selected or 0))


def _unfold_all(window: MainWindow) -> None:
    window.document.set_view(frozenset())
    window.canvas.once_laid_out(window.canvas.fit)


def _fold_to_readable(window: MainWindow) -> None:
    document = window.document
    assert document.tree is not None
    folded = _readable_below(document, document.focus)
    document.set_view(folded)
    if document.selected is not None:
        path = document.tree.shape.path(document.selected)
        document.select(next((node for node in path if node in folded), document.selected))
    window.canvas.once_laid_out(window.canvas.fit)


def _focus(window: MainWindow) -> None:
    """Opens as much more of the subtree as can now be read, and folds nothing."""
    document, node = window.document, window.document.selected or 0
    document.set_view(document.folded & _readable_below(document, node), node)


def _layout(layout: Layout, tip: str) -> Action:
    return Action(
        f"layout-{layout}",
        layout.words,
        lambda window: window.canvas.set_layout(layout),
        "View/Layout",
        tip=tip,
        checked=lambda window: window.document.view.layout is layout,
    )


def _cards(style: CardStyle) -> Action:
    return Action(
        f"cards-{style}",
        style.capitalize(),
        lambda window: window.canvas.set_card_style(style),
        "View/Cards",
        tip=style.meaning,
        enabled=lambda document: (
            document.model is not None and (document.model.has_rows or style is not CardStyle.DATA)
        ),
        checked=lambda window: window.document.view.cards is style,
    )


ACTIONS: tuple[Action, ...] = (
    Action(
        "fold",
        "Fold",
        _toggle_fold,
        "Node",
        group="fold",
        shortcut="-",
        icon="ph.arrows-in-line-vertical",
        tip="Hide what is below this node. No prediction changes.",
        enabled=lambda document: _has_branches(document) and document.selected not in document.folded,
        button="Fold",
    ),
    Action(
        "unfold",
        "Unfold",
        _toggle_fold,
        "Node",
        group="fold",
        shortcut="+; =",
        icon="ph.arrows-out-line-vertical",
        tip="Show this node's branches.",
        enabled=lambda document: _has_branches(document) and document.selected in document.folded,
        button="Unfold",
    ),
    Action(
        "unfold-below",
        "Unfold everything below",
        _unfold_below,
        "Node",
        group="fold",
        shortcut="*",
        tip="Show this node's whole subtree.",
        enabled=_has_branches,
    ),
    Action(
        "focus",
        "Focus on this subtree",
        _focus,
        "Node",
        group="fold",
        shortcut="Return; Enter",
        icon="ph.crosshair",
        tip="Draw only this node and what is below it.",
        enabled=lambda document: _has_branches(document) and document.selected != document.focus,
    ),
    Action(
        "unfold-all",
        "Unfold all",
        _unfold_all,
        "View",
        group="fold",
        shortcut="Ctrl+Shift+U",
        tip="Show every node.",
        enabled=lambda document: bool(document.folded),
    ),
    Action(
        "fold-readable",
        "Fold to what can be read",
        _fold_to_readable,
        "View",
        group="fold",
        shortcut="Ctrl+U",
        tip="Keep open the nodes with most rows, as many as fit on the screen.",
    ),
    Action(
        "unfocus",
        "Show the whole tree",
        lambda window: window.document.set_view(window.document.folded, 0),
        "View",
        group="fold",
        shortcut="Backspace",
        tip="Leave the subtree that is in focus.",
        enabled=lambda document: document.focus != 0,
    ),
    _layout(Layout.DOWN, "The root at the top. Nothing overlaps."),
    _layout(Layout.RIGHT, "The root at the left, which suits many branches. Nothing overlaps."),
    _layout(Layout.OUTLINE, "A row for each leaf, with all leaves on one axis."),
    _layout(Layout.ICICLE, "A box for each node, as high as its rows. An overview of a tree of any size."),
    _layout(Layout.RADIAL, "The root in the middle, and a ring for each level."),
    _layout(Layout.LAYERED, "The leaves in the last layer, and each node just above its branches."),
    _layout(Layout.FORCE, "Nodes joined by springs. For small trees."),
    *map(_cards, CardStyle),
    Action(
        "class-counts",
        "Class counts",
        lambda window: window.canvas.toggle_class_counts(),
        "View/Cards",
        group="counts",
        tip="The rows of each class on every card, as in a textbook.",
        enabled=lambda document: document.tree is not None and bool(document.tree.classes),
        checked=lambda window: window.document.view.class_counts,
    ),
    Action(
        "align-leaves",
        "Leaves on one baseline",
        lambda window: window.canvas.toggle_aligned_leaves(),
        "View/Layout",
        group="baseline",
        tip="In the tidy layouts, put all leaves side by side at the last level.",
        checked=lambda window: window.document.view.aligns_leaves,
    ),
    Action(
        "fit",
        "Fit",
        lambda window: window.canvas.fit(),
        "View",
        group="zoom",
        shortcut="Ctrl+0",
        icon="ph.corners-out",
        tip="Bring all of the tree into view.",
    ),
    Action(
        "zoom-in",
        "Zoom in",
        lambda window: window.canvas.zoom_about_selection(window.canvas.camera.zoom * ZOOM_STEP),
        "View",
        group="zoom",
        shortcut="Ctrl++; Ctrl+=",
        icon="ph.magnifying-glass-plus",
    ),
    Action(
        "zoom-out",
        "Zoom out",
        lambda window: window.canvas.zoom_about_selection(window.canvas.camera.zoom / ZOOM_STEP),
        "View",
        group="zoom",
        shortcut="Ctrl+-",
        icon="ph.magnifying-glass-minus",
    ),
    Action(
        "zoom-actual",
        "Actual size",
        lambda window: window.canvas.zoom_about_selection(1.0),
        "View",
        group="zoom",
        shortcut="Ctrl+Alt+0",
    ),
    Action(
        "minimap",
        "Minimap",
        lambda window: window.canvas.toggle_minimap(),
        "View",
        group="zoom",
        tip="A small map of the tree, shown while part of it is out of view.",
        checked=lambda window: window.canvas.shows_minimap,
    ),
)

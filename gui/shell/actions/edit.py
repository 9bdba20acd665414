"""Changing the tree by hand."""

from collections.abc import Callable
from typing import Any

from engine.editing.assigning import actions_below
from engine.project.operations import edits, trees
from engine.project.operations.base import Operation
from engine.tree.tree import Tree
from gui.dialogs.assigning import TITLE, ActionDialog, AssignMenu, OneActionDialog
from gui.dialogs.node import NameDialog, OverrideDialog
from gui.dialogs.split.editor import edit_split
from gui.document.document import Document, Preview
from gui.document.previews import Edits
from gui.shell.actions.base import Action, has_node, has_table
from gui.shell.window import MainWindow


def _at_selection(suits: edits.Suits) -> Callable[[Document], bool]:
    def test(document: Document) -> bool:
        model, node = document.model, document.selected
        return model is not None and node is not None and bool(suits(model, node))

    return test


def _making(
    edit: edits.Edit[...],
    selects: bool = False,
    follow: Callable[[Tree], bool] = lambda tree: False,
    replaces: str = "",
    **options: object,
) -> dict[str, Any]:
    """`run`, `preview` and `enabled` for an edit of the selected node, or of the whole tree.

    `replaces` is the verb of an edit that replaces the node's leaves, and so asks if their actions differ.
    """

    def operation(document: Document) -> Operation:
        return edit(document.selected, **options) if edit.words else edit(**options)

    def asks(document: Document) -> bool:
        return bool(replaces and document.tree and document.tree.has_mixed_actions[document.selected])

    def run(window: MainWindow) -> None:
        if asks(window.document):
            OneActionDialog(window.document, window, replaces, operation(window.document)).open()
        else:
            window.document.service(Edits).commit(operation(window.document), selects)

    def preview(document: Document) -> Preview:
        tree, node, shown = document.tree, document.selected, operation(document)
        assert tree is not None
        if node is not None and asks(document):
            shown = edits.with_one_action(node, next(iter(actions_below(tree, node))), shown)
        return document.service(Edits).preview(shown, follow(tree))

    def suits_tree(document: Document) -> bool:
        return document.model is not None and bool(edit.suits(document.model, 0))

    return {
        "run": run,
        "preview": preview,
        "enabled": _at_selection(edit.suits) if edit.words else suits_tree,
    }


def _is_locked(window: MainWindow) -> bool:
    tree, node = window.document.tree, window.document.selected
    return tree is not None and node is not None and tree.annotation(node).locked


def _toggle_lock(window: MainWindow) -> None:
    assert window.document.selected is not None
    edit = edits.unlock if _is_locked(window) else edits.lock
    window.document.perform(edit(window.document.selected))


ACTIONS: tuple[Action, ...] = (
    Action(
        "prune",
        "Prune here",
        menu="Node",
        group="prune",
        shortcut="P",
        icon="ph.scissors",
        tip="Make this node a leaf. What is below it is kept, and can be restored.",
        button="Prune here",
        **_making(edits.prune, replaces="Prune"),
    ),
    Action(
        "restore",
        "Restore",
        menu="Node",
        group="prune",
        shortcut="R",
        icon="ph.arrow-u-up-left",
        tip="Bring back what was pruned at this leaf.",
        button="Restore",
        **_making(edits.restore),
    ),
    Action(
        "restore-all",
        "Restore all below",
        menu="Node",
        group="prune",
        shortcut="Shift+R",
        tip="Bring back everything that was pruned below this node.",
        **_making(edits.restore_all),
    ),
    Action(
        "own-split",
        "Own split…",
        lambda window: edit_split(window.document, window),
        "Node",
        "split",
        shortcut="S",
        icon="ph.git-fork",
        tip="Choose this node's column, its cuts or groups, and where blanks go.",
        enabled=_at_selection(edits.can_split),
        button="Own split…",
    ),
    Action(
        "grow-level",
        "Grow one level",
        menu="Node",
        group="split",
        shortcut="G",
        icon="ph.plus",
        tip="Give this leaf, or every leaf below this node, its best split.",
        button="Grow one level",
        **_making(edits.grow_level, keeps_limits=True),
    ),
    Action(
        "grow-here",
        "Grow from here",
        menu="Node",
        group="split",
        shortcut="Shift+G",
        icon="ph.tree-structure",
        tip="Grow and prune a subtree by the settings, in place of what is below this node.",
        button="Grow from here",
        **_making(edits.grow_subtree, replaces="Grow from", keeps_limits=True),
    ),
    Action(
        "round-cuts",
        "Round the cuts",
        menu="Node",
        group="split",
        tip="Move every cut from this node down to the roundest value that costs next to nothing.",
        **_making(edits.round_cuts, follow=lambda tree: True),
    ),
    Action(
        "name",
        "Name and note…",
        lambda window: NameDialog(window.document, window).open(),
        "Node",
        "annotate",
        shortcut="F2",
        icon="ph.note-pencil",
        tip="Name this node or attach a note. Exports carry both.",
        enabled=has_node,
    ),
    Action(
        "assign",
        TITLE,
        lambda window: ActionDialog(window.document, window.document.selection, window).open(),
        "Node",
        "annotate",
        shortcut="A",
        tip="Say what to do with the rows of the selected leaves, such as Approve.",
        enabled=has_node,
        submenu=lambda window: AssignMenu(window.document, lambda: window.document.selection, window),
    ),
    Action(
        "override",
        "Override the prediction…",
        lambda window: OverrideDialog(window.document, window).open(),
        "Node",
        "annotate",
        shortcut="O",
        icon="ph.pencil-simple",
        tip="Make this leaf predict a class or a number of your choice.",
        enabled=_at_selection(edits.override.suits),
    ),
    Action(
        "lock",
        "Lock",
        _toggle_lock,
        "Node",
        "annotate",
        shortcut="L",
        tip="Keep this node as it is through the size slider and other edits.",
        enabled=has_node,
        checked=_is_locked,
    ),
    Action(
        "prune-weakest",
        "Prune the weakest split",
        menu="Tree",
        group="size",
        shortcut="Ctrl+Shift+P",
        icon="ph.minus",
        tip="Of the splits that end in leaves, prune the one that removes the least impurity.",
        **_making(edits.prune_weakest, selects=True),
    ),
    Action(
        "add-best",
        "Add the best next split",
        menu="Tree",
        group="size",
        shortcut="Ctrl+Shift+B",
        icon="ph.plus",
        tip="Split the leaf where that removes the most impurity.",
        **_making(edits.add_best, selects=True, keeps_limits=True),
    ),
    Action(
        "merge-leaves",
        "Merge leaves of the same class",
        menu="Tree",
        group="size",
        shortcut="Ctrl+Shift+M",
        icon="ph.git-merge",
        tip="Join sibling leaves that predict one class. No row's prediction changes.",
        # Ghosts cannot show branches that join.
        **_making(edits.merge, follow=lambda tree: bool((tree.shape.branches > 2).any())),
    ),
    Action(
        "bare-root",
        "Start from a bare root",
        lambda window: window.document.perform(trees.bare_root()),
        "Tree",
        "size",
        icon="ph.circle",
        tip="Begin with one leaf that holds every training row, and build the tree by hand.",
        enabled=has_table,
    ),
)

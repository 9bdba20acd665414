"""Asking about rows and nodes, and keeping track of variants."""

from __future__ import annotations

from typing import cast

from engine.project.operations.trees import can_recount_on_all
from gui.dialogs.recount import recount_all_rows, recount_new_rows
from gui.dialogs.sealed import SealedDialog
from gui.panels.rows.panel import RowsPanel
from gui.panels.variants.actions import keep_current
from gui.panels.variants.panel import can_compare, compare_variants
from gui.shell.actions.base import Action, has_node, has_rows, has_table, has_tree
from gui.shell.window import MainWindow


def _rows_tab(window: MainWindow) -> RowsPanel:
    return cast(RowsPanel, window.show_tab("Rows"))


def _sealed_test(window: MainWindow) -> None:

    SealedDialog(window.document, window).open()


def _recount_on_all(window: MainWindow) -> None:

    recount_all_rows(window.document, window)


ACTIONS: tuple[Action, ...] = (
    Action(
        "find",
        "Find nodes…",
        lambda window: window.find_bar.open(),
        "Edit",
        "find",
        "Ctrl+F",
        "ph.magnifying-glass",
        "Find nodes by column, value or name.",
    ),
    Action(
        "history",
        "History",
        lambda window: window.show_tab("History"),
        "Edit",
        "find",
        "Ctrl+Shift+H",
        "ph.clock-counter-clockwise",
        "List every step, and return to any.",
        enabled=lambda document: has_table(document) or has_tree(document),
    ),
    Action(
        "show-rows",
        "Show rows",
        lambda window: _rows_tab(window).show_node(),
        "Node",
        "ask",
        "Ctrl+R",
        "ph.table",
        "List this node's rows, with the mispredicted ones marked.",
        enabled=lambda document: has_node(document) and has_rows(document),
        button="Show rows",
    ),
    Action(
        "try-row",
        "Try a row…",
        lambda window: _rows_tab(window).type_a_row(),
        "Tree",
        "ask",
        "Ctrl+T",
        "ph.path",
        "Type a row's values, and see where it goes.",
    ),
    Action(
        "keep-variant",
        "Keep as a variant…",
        lambda window: keep_current(window.document, window),
        "Tree",
        "variants",
        "Ctrl+K",
        "ph.bookmark-simple",
        "Name this tree, to return to it or compare it later.",
    ),
    Action(
        "compare-variants",
        "Compare variants…",
        lambda window: compare_variants(window.document, window, []),
        "Tree",
        "variants",
        icon="ph.columns",
        tip="See two trees side by side, with their differences marked.",
        enabled=can_compare,
    ),
    Action(
        "sealed-test",
        "Sealed test…",
        _sealed_test,
        "Tree",
        "recount",
        icon="ph.envelope-simple",
        tip="A last score, on rows that no edit has seen.",
        enabled=has_rows,
    ),
    Action(
        "recount-all",
        "Recount on all rows",
        _recount_on_all,
        "Tree",
        "recount",
        icon="ph.arrows-clockwise",
        tip="Keep the splits, and count every figure again with the rows that were kept back.",
        enabled=lambda document: document.model is not None and can_recount_on_all(document.model),
    ),
    Action(
        "recount-file",
        "Recount on a new file…",
        lambda window: recount_new_rows(window.document, window),
        "Tree",
        "recount",
        tip="Keep the splits, and count every figure again on the rows of another file.",
    ),
    Action(
        "recount-database",
        "Recount on a table in a database…",
        lambda window: recount_new_rows(window.document, window, in_database=True),
        "Tree",
        "recount",
        tip="Keep the splits, and count every figure again on rows that are fetched from a database.",
    ),
)

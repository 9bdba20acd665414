"""Tuning and forests."""

from __future__ import annotations

from gui.dialogs.cluster import ClusterDialog
from gui.document.document import Document
from gui.panels.forest.browser import ForestBrowser
from gui.panels.searching import SearchPanel
from gui.shell.actions.base import Action, has_table
from gui.shell.window import MainWindow


def _start(window: MainWindow, tab: str) -> None:

    panel = window.show_tab(tab)
    assert isinstance(panel, SearchPanel)
    panel.start()


def _browse(window: MainWindow) -> None:

    ForestBrowser(window.document, window).show()


def _choose_cluster(window: MainWindow) -> None:

    ClusterDialog(window.document, window).open()


def _has_forest(document: Document) -> bool:
    return document.forest is not None


ACTIONS: tuple[Action, ...] = (
    Action(
        "tune",
        "Tune the settings",
        lambda window: _start(window, "Tuning"),
        "Tree",
        "search",
        icon="ph.sliders-horizontal",
        tip="Try many settings, each by cross-validation on the training rows",
        enabled=has_table,
    ),
    Action(
        "grow-forest",
        "Grow a forest",
        lambda window: _start(window, "Forest"),
        "Tree",
        "search",
        icon="ph.tree-evergreen",
        tip="See how much accuracy one readable tree gives up",
        enabled=has_table,
    ),
    Action(
        "browse-forest",
        "Browse the forest…",
        _browse,
        "Tree",
        "search",
        tip="Look at the forest's trees, and at how they vote on a row",
        enabled=_has_forest,
    ),
    Action(
        "cluster",
        "Work on a cluster…",
        _choose_cluster,
        "Tree",
        "search",
        tip="Send tuning and forests to a Dask cluster",
        enabled=has_table,
    ),
)

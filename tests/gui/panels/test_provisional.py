import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from engine.learning import provisional
from engine.learning.fit import fit_model, grow_model
from engine.project.operations import trees
from engine.project.project import Project
from engine.project.storage.archive import load_project
from engine.settings import Algorithm, Settings
from tests.support import grown, random_table

pytestmark = pytest.mark.threads
TABLE, SETTINGS = random_table(1, rows=9000), Settings(target="y")


@pytest.fixture
def view(window):
    return window.workspace.stage.provisional


@pytest.fixture
def grow(window, view, qtbot, monkeypatch):
    """Grows as far as the provisional tree, and gives the event that lets the final one go on."""
    go = threading.Event()
    monkeypatch.setattr(provisional, "SAMPLE_ROWS", 200)
    monkeypatch.setattr(trees, "fit_model", lambda *given: go.wait(60) and fit_model(*given))

    def grow(model=None, **settings):
        window.document.open(Project(TABLE, replace(SETTINGS, **settings), model))
        window.action("grow").trigger()
        qtbot.waitUntil(view.isVisible, timeout=120_000)
        return go

    yield grow
    go.set()


def test_it_is_marked_and_read_only_and_gives_way_to_the_same_final_tree(window, driver, view, grow, qtbot):
    go, document = grow(), window.document
    assert view.words.text().startswith("From 200 of 6,750 training rows")
    assert view.canvas.drawing.scene.tree.train.rows[0] == 200
    qtbot.mouseClick(view.canvas, Qt.MouseButton.LeftButton, pos=view.canvas.centre_of(0).toPoint())
    assert not window.action("prune").isEnabled()
    assert document.to_save().model is None and document.undo_stack.count() == 0
    go.set()
    driver.settle()
    assert not view.isVisible() and view.canvas.document.project is None
    assert document.tree.prediction.tolist() == grow_model(TABLE, SETTINGS).tree.prediction.tolist()
    driver.trigger("undo")
    assert document.model is None and not view.isVisible()


@pytest.mark.parametrize("has_tree", [False, True])
def test_cancel_brings_back_what_was_there(window, driver, view, grow, has_tree):
    earlier = grown(TABLE, max_depth=1) if has_tree else None
    go = grow(earlier)
    before = window.document.project
    window.action("cancel").trigger()
    go.set()
    driver.settle()
    assert not view.isVisible() and window.document.project is before
    assert window.workspace.stage.invitation.grow.isVisible() != has_tree


def test_saving_and_editing_take_the_earlier_tree(window, driver, view, grow, qtbot, tmp_path):
    grow(grown(TABLE, max_depth=1))
    driver.answer_files_with(tmp_path / "kept.treewright")
    window.action("save").trigger()
    qtbot.waitUntil(lambda: window.document.path is not None, timeout=60_000)
    assert load_project(window.document.path).model.tree.train.rows[0] == TABLE.rows
    window.action("prune").trigger()
    assert not view.isVisible() and len(window.document.tree.leaves) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"ignore": ("colour", "size"), "weight": "count", "balance": True, "holdout": 0},
        {"holdout_time": "day", "algorithm": Algorithm.CART, "where": ("amount > -2",)},
        {"target": "amount", "ignore": ("y",), "holdout_group": "day", "algorithm": Algorithm.CHAID},
    ],
)
def test_it_shows_under_other_settings(view, grow, settings):
    grow(**settings)
    assert view.canvas.drawing.scene.tree.train.rows[0] == 200

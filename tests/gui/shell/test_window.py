"""The main job, from a file to an export, and the window around it."""

from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMenu,
    QScrollArea,
)

from gui.dialogs.picture.dialog import PictureDialog
from gui.document.action_set import keys_of
from gui.shell.actions import ALL_ACTIONS
from gui.shell.drawer import PAGES
from gui.shell.window import MainWindow
from gui.widgets import theme
from resources.samples import SAMPLES
from tests.support import grown, random_table


@pytest.fixture
def tree(driver):
    driver.show(grown(random_table(1, rows=300), max_depth=3, holdout=0.25))
    return driver.document.tree


@pytest.mark.parametrize(
    ("file", "target"), [("adult.csv", "income"), ("titanic.csv", "Survived"), ("diamonds.csv", "price")]
)
def test_the_main_job(window, driver, shared, tmp_path, file, target):
    document, scores = window.document, window.workspace.scores
    driver.open(shared / "data" / file)
    driver.grow(target)
    first, leaves = document.tree, scores.leaves.text()
    node = next(child for child in first.children(0) if not first.is_leaf[child])

    driver.click_node(node)
    assert window.inspector.title.text() == f"Node {node}"
    assert window.inspector.split.view.distribution.rows.sum() == first.train.rows[node]

    driver.click(window.inspector.buttons["fold"])
    assert node in document.folded and document.tree is first

    driver.click(window.inspector.buttons["prune"])
    assert document.tree.is_leaf[node] and scores.leaves.text() != leaves
    assert scores.figures[1].caveat.text() == "seen while editing"

    driver.press("Ctrl+Z")
    assert document.tree is first and scores.leaves.text() == leaves
    assert not scores.figures[1].caveat.isVisible()

    driver.answer_files_with(tmp_path / "work")
    driver.press("Ctrl+S")
    folded = document.folded
    driver.press("Ctrl+W")
    assert window.start_page.isVisible()
    driver.open(tmp_path / "work.treewright")
    assert np.array_equal(document.tree.leaf_of(document.table), first.leaf_of(document.table))
    assert document.folded == folded and not window.isWindowModified()

    driver.answer_files_with(tmp_path / "tree.svg")
    driver.trigger("export-picture")
    dialog = window.findChild(PictureDialog)
    driver.click(dialog.save_button)
    asked = first.columns[first.split(0).column].name
    assert f"{asked}?" in "".join(ElementTree.parse(tmp_path / "tree.svg").getroot().itertext())
    assert driver.messages() == []


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.title)
def test_one_click_on_a_sample_gives_a_tree(window, driver, sample):
    driver.click(window.start_page.samples[sample.title])
    assert f"{window.document.table.rows:,} rows" == sample.size
    assert len(window.document.tree.leaves) >= 3
    assert window.canvas.centre_of(0) is not None and not window.isWindowModified()


def test_the_penguins_are_told_apart_by_what_their_tile_names(window, driver):
    driver.click(window.start_page.samples["Penguins"])
    tree = window.document.tree
    assert len(window.canvas.drawing.scene.drawn) == len(tree.nodes)
    assert {tree.columns[at].name.split("_")[0] for at in tree.used_columns} == {"bill", "flipper", "island"}
    assert {tree.predicted(leaf) for leaf in tree.leaves} == {"Adelie", "Chinstrap", "Gentoo"}


def test_a_dropped_file_opens_and_shows_its_rows_until_it_has_a_tree(window, driver):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(SAMPLES[1].path)])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    details = (actions, dropped, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPoint(99, 99), *details))
    drop = QDropEvent(QPointF(99, 99), *details)
    QApplication.sendEvent(window, drop)
    driver.settle()
    drawer = window.workspace.drawer
    assert drop.dropAction() == Qt.DropAction.CopyAction
    assert window.document.table.rows == 344 and drawer.is_open and drawer.title == "Rows"
    driver.click(window.workspace.stage.invitation.grow)
    assert window.document.tree is not None and not drawer.is_open


@pytest.mark.parametrize(("tab", "returns"), [("Segments", True), ("Monitor", False), ("Tuning", False)])
def test_a_first_tree_shares_its_room_only_with_a_tab_that_has_something_to_show(
    window, driver, tab, returns
):
    driver.open(SAMPLES[0].path)
    window.show_tab(tab)
    driver.open(SAMPLES[1].path)
    driver.grow()
    drawer = window.workspace.drawer
    assert (drawer.is_open, drawer.title == tab) == (returns, returns)


def test_no_two_actions_share_an_id_or_a_shortcut():
    names = [action.id for action in ALL_ACTIONS]
    names += [keys.toString() for action in ALL_ACTIONS for keys in keys_of(action)]
    assert "" not in names
    assert [name for name, count in Counter(names).items() if count > 1] == []


def test_every_action_stands_in_a_menu(window):
    listed = {action.data() for menu in window.findChildren(QMenu) for action in menu.actions()}
    assert {action.id for action in ALL_ACTIONS} <= listed


def test_pointing_at_an_action_previews_it(window, driver, tree, qtbot):
    document, prune = window.document, window.inspector.buttons["prune"]
    prune.setFocus(Qt.FocusReason.TabFocusReason)
    assert len(document.preview.model.tree.leaves) == 1 and document.tree is tree
    window.canvas.setFocus()
    assert document.preview is None

    window.canvas.context_menu_requested.emit(QPoint(500, 300))
    menu = window.workspace.node_menu
    menu.setActiveAction(window.action("prune"))
    assert window.workspace.stage.preview_strip.isVisible()
    qtbot.keyClick(menu, Qt.Key.Key_Escape)
    assert document.preview is None and document.tree is tree


def test_plain_keys_act_on_the_diagram_and_not_while_typing(window, driver, tree):
    window.workspace.settings.fields["max_depth"].setFocus()
    driver.press("-")
    assert 0 not in window.document.folded
    window.workspace.settings.fields["max_depth"].clear()
    window.canvas.setFocus()
    driver.press("-")
    assert 0 in window.document.folded


def test_f6_visits_every_area(window, driver, tree):
    space, visited = window.workspace, set()
    areas = (window.toolbar, space.columns, space.settings, window.canvas, space.drawer, window.inspector)
    for _ in areas:
        driver.press("F6")
        assert not isinstance(window.focusWidget(), QScrollArea)
        visited |= {area for area in areas if area.isAncestorOf(window.focusWidget())}
    assert len(visited) == len(areas)


def test_shift_f6_retraces_the_way(window, driver, tree):
    visited = []
    for _ in range(7):
        driver.press("F6")
        visited.append(window.focusWidget())
    for widget in reversed(visited[:-1]):
        driver.press("Shift+F6")
        assert window.focusWidget() is widget


# The second is what a full HD laptop leaves a window, scaled to 150%.
@pytest.mark.parametrize("size", [(1366, 768), (1280, 650)])
@pytest.mark.parametrize("title", PAGES)
def test_a_tab_fits_a_small_screen_and_names_its_controls(window, driver, tree, title, size):
    window.resize(*size)
    panel = window.show_tab(title)
    driver.settle()
    assert panel.isVisible() and (window.width(), window.height()) == size
    assert panel.size() == panel.parentWidget().size()
    for kind in (QAbstractButton, QComboBox, QLineEdit):
        for control in window.findChildren(kind):
            takes_tab = control.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
            if control.isVisible() and takes_tab and control.focusProxy() is None:
                assert control.accessibleName() or (kind is QAbstractButton and control.text()), control


def test_the_layout_and_the_theme_are_remembered(window, driver, tree, qtbot):
    for keys in ("Ctrl+2", "Ctrl+[", "Ctrl+Shift+L"):
        driver.press(keys)
    project = window.document.project
    assert window.close()
    theme.apply(theme.LIGHT)
    again = MainWindow()
    again.load(ALL_ACTIONS)
    qtbot.addWidget(again)
    again.document.open(project)
    assert theme.current().is_dark and again.workspace.left.isHidden()
    assert again.workspace.drawer.is_open and again.workspace.drawer.title == "Segments"


@pytest.mark.threads
def test_work_shows_progress_and_can_be_cancelled(window, driver, qtbot):
    def work(progress):
        progress.report(0.5, "half")
        progress.stop.wait(60)
        progress.check()

    results = []
    window.document.jobs.run("test", "Working", work, results.append)
    qtbot.waitUntil(lambda: window.status.job_text.text() == "Working: half")
    driver.click(window.status.cancel)
    assert results == [] and not window.status.bar.isVisible() and driver.messages() == []


def test_closing_the_drawer_leaves_the_keyboard_on_its_tabs(window, driver, tree):
    window.show_tab("Segments").view.setFocus()
    driver.press("Ctrl+J")
    assert window.focusWidget() is window.workspace.drawer.tabs


def test_the_status_line_forgets_a_tree_that_has_changed(window, driver, tree):
    driver.grow()
    assert window.status.message.whole.startswith("Grew a tree")
    driver.trigger("prune")
    assert "Grew" not in window.status.message.whole


def test_the_shortcut_to_open_works_before_and_after_loading(qtbot, monkeypatch):
    asked = []
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: asked.append(True) or ("", ""))
    early = MainWindow()
    qtbot.addWidget(early)
    with qtbot.waitActive(early):
        early.show()
        early.activateWindow()
    with qtbot.waitSignal(early.start_page.action_chosen):
        qtbot.keySequence(early, "Ctrl+O")
    early.load(ALL_ACTIONS)
    early.begin()
    assert len(asked) == 1
    qtbot.keySequence(early, "Ctrl+O")
    assert len(asked) == 2

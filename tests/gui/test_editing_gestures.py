"""Every gesture of editing by hand, by real clicks, drags and keys in the window."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QPushButton, QToolButton

from engine.editing.annotating import with_lock
from engine.editing.recount import recount_on_all
from engine.project.operations.base import set_model
from engine.project.operations.settings import change_settings
from engine.project.project import Project
from engine.settings import Algorithm
from gui.dialogs.node import NameDialog, OverrideDialog
from gui.dialogs.split.editor import SplitDialog
from tests.editing_support import assert_true_to_rows, model_of, steps_model
from tests.support import grown, table_of

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


@pytest.fixture
def ui(driver, qtbot):
    class Editing:
        window, document = driver.window, driver.document

        def __getattr__(self, name):
            return getattr(driver, name)

        @property
        def tree(self):
            return self.document.tree

        @property
        def strip(self):
            return self.window.workspace.stage.preview_strip

        @property
        def steps(self):
            return self.document.undo_stack.count()

        def point(self, widget, at=None):
            handle = widget.window().windowHandle()
            place = widget.mapTo(widget.window(), at or widget.rect().center())
            # In two moves, as Qt ignores one to where an earlier test left the pointer.
            for offset in (1, 0):
                QTest.mouseMove(handle, place + QPoint(offset, 0))
            driver.settle()

        def point_away(self):
            self.point(self.window.canvas, QPoint(5, 80))

        def drag(self, widget, start, end):
            QTest.mousePress(widget, LEFT, pos=start)
            for at in ((start + end) / 2, end):
                QTest.mouseMove(widget, at)
                driver.settle()

        def drop(self, widget, at):
            QTest.mouseRelease(widget, LEFT, pos=at)
            driver.settle()

        def key(self, widget, key):
            QTest.keyClick(widget, key)
            driver.settle()

        def on_canvas(self, node, keys):
            driver.click_node(node)
            driver.press(keys)

        def dialog(self, kind):
            return next(each for each in self.window.findChildren(kind) if each.isVisible())

        def candidates(self):
            section = self.window.inspector.candidates
            driver.settle()
            # The stability section comes after a rest, and would move the list from under the pointer.
            timers = self.window.inspector.findChildren(QTimer)
            qtbot.waitUntil(lambda: not any(timer.isActive() for timer in timers))
            # Each round takes its height up one nested layout.
            for _ in range(5):
                driver.settle()
            assert section.found
            self.window.inspector._body.ensureWidgetVisible(section.list)
            driver.settle()
            return section

        def slider(self):
            panel = self.window.show_tab("Size")
            driver.settle()
            return panel.chart.slider

        def type_into(self, field, text):
            QTest.keySequence(field, "Ctrl+A")
            QTest.keyClicks(field, text)
            driver.settle()

    made = Editing()
    yield made
    assert driver.messages() == []


def drawn(ui):
    return set(ui.window.canvas.drawing.scene.drawn.nodes.tolist())


def test_pointing_at_prune_previews_it_and_a_click_makes_it(ui):
    ui.show(steps_model())
    ui.click_node(2)
    prune = ui.window.inspector.buttons["prune"]
    ui.point(prune)
    assert ui.strip.isVisible() and ui.strip.text == (
        "Prune node 2: 4 → 2 leaves · training accuracy 100.0% → 91.7% against 58.3%, "
        "AUC 1.000 → 0.929, KS 1.00 → 0.86"
        " · 1 of 12 rows changes prediction · leaf 2: 83.3% b"
    )
    assert ui.window.canvas.drawing.states.astype(bool).sum() == 4
    ui.point_away()
    assert not ui.strip.isVisible() and len(ui.tree.leaves) == 4
    ui.click(prune)
    assert drawn(ui) == {0, 1, 2}
    ui.click(ui.window.inspector.buttons["restore"])
    assert len(ui.tree.leaves) == 4 and ui.steps == 2


def test_keys_prune_restore_and_lock(ui):
    ui.show(steps_model())
    ui.on_canvas(2, "P")
    ui.on_canvas(0, "P")
    ui.press("R")
    assert len(ui.tree.leaves) == 2
    ui.press("Shift+R")
    assert len(ui.tree.leaves) == 4
    ui.on_canvas(3, "L")
    ui.on_canvas(0, "P")
    assert ui.tree.annotation(3).locked and len(ui.tree.leaves) == 4


def test_a_slow_edit_is_previewed_until_the_pointer_leaves(ui):
    ui.show(model_of("cart-costs"))
    ui.on_canvas(1, "P")
    ui.point(ui.window.inspector.buttons["grow-level"])
    before, after = ui.strip.effect.leaves
    assert after == before + 1 and "holdout cost per row" in ui.strip.text
    ui.point_away()
    assert ui.document.preview is None and not ui.strip.isVisible()


def test_a_tree_is_built_from_a_bare_root(ui):
    ui.show(steps_model())
    ui.trigger("bare-root")
    assert drawn(ui) == {0}
    ui.on_canvas(0, "G")
    assert drawn(ui) == {0, 1, 2}
    ui.click_node(2)
    ui.click(ui.window.inspector.buttons["grow-here"])
    assert len(drawn(ui)) == 7
    assert_true_to_rows(ui.document.model)


def test_the_weakest_and_the_best_next_split_by_button_and_key(ui):
    ui.show(steps_model(max_depth=1))
    ui.document.perform(change_settings("Lift the limit", max_depth=None))
    panel = ui.window.show_tab("Size")
    ui.settle()
    ui.click(panel.findChild(QPushButton, "add-best"))
    ui.press("Ctrl+Shift+B")
    assert len(ui.tree.leaves) == 4 and ui.tree.shape.depth[ui.document.selected] == 2
    ui.click(panel.findChild(QPushButton, "prune-weakest"))
    ui.press("Ctrl+Shift+P")
    assert len(ui.tree.leaves) == 2 and ui.document.selected == 2


def test_leaves_of_one_class_merge(ui):
    ui.show(grown(table_of(c=list("pqrs") * 2, y=list("abab") * 2), algorithm=Algorithm.ID3))
    ui.press("Ctrl+Shift+M")
    assert ui.tree.split(0).groups == ((0, 2), (1, 3)) and drawn(ui) == {0, 1, 2}
    ui.press("Ctrl+Shift+M")
    assert ui.steps == 1
    ui.press("Ctrl+Z")
    assert len(drawn(ui)) == 5


@pytest.mark.parametrize("learner", ["cart-cv", "cart-numbers", "c45", "chaid"])
def test_the_canvas_follows_the_slider_and_a_release_is_one_step(ui, learner):
    first = model_of(learner)
    ui.show(first)
    slider = ui.slider()
    assert slider.parent().curve.cv_error.size > 1
    wanted = slider.stops[1] if slider.stops[1] != slider.value() else slider.stops[2]
    start, end = (QPoint(round(slider.x_of(leaves)), 60) for leaves in (slider.value(), wanted))
    ui.drag(slider, start, end)
    assert ui.document.model is first and ui.strip.effect.leaves == (len(first.tree.leaves), wanted)
    assert len(ui.window.canvas.drawing.scene.tree.leaves) == wanted
    ui.drop(slider, end)
    assert (len(ui.tree.leaves), ui.steps, ui.strip.isVisible()) == (wanted, 1, False)
    ui.press("Ctrl+Z")
    assert slider.value() == len(first.tree.leaves)


def test_the_slider_by_keys_keeps_a_lock_and_needs_no_rows(ui):
    model = replace(with_lock(steps_model(), 3, True), problem=None)
    ui.document.open(Project(None, model.settings, model))
    slider = ui.slider()
    slider.setFocus()
    QTest.keyPress(slider, Key.Key_Left)
    assert ui.document.preview.follow
    ui.key(slider, Key.Key_Escape)
    QTest.keyRelease(slider, Key.Key_Left)
    assert ui.document.preview is None and ui.steps == 0
    ui.key(slider, Key.Key_Home)
    assert len(ui.tree.leaves) == 3 and 3 in ui.tree
    ui.key(slider, Key.Key_Right)
    assert len(ui.tree.leaves) == 4
    assert not ui.window.action("own-split").isEnabled()


@pytest.mark.parametrize("learner", ["cart-numbers", "id3", "c45", "chaid"])
def test_a_candidate_is_previewed_and_taken_by_a_click(ui, learner):
    ui.show(model_of(learner))
    section = ui.candidates()
    place, split = next((at, it.split) for at, it in enumerate(section.found) if it.split != ui.tree.split(0))
    at = section.list.visualItemRect(section.list.item(place)).center()
    ui.point(section.list.viewport(), at)
    assert ui.window.canvas.drawing.scene.tree.split(0) == split != ui.tree.split(0)
    foreseen = ui.strip.effect.leaves[1]
    QTest.mouseClick(section.list.viewport(), LEFT, pos=at)
    ui.settle()
    assert (ui.tree.split(0), len(ui.tree.leaves), ui.steps) == (split, foreseen, 1)
    assert_true_to_rows(ui.document.model)


def test_a_tie_is_shown_and_taken_by_keys(ui):
    ui.show(grown(table_of(p=[1, 2, 3, 4], q=[1, 2, 3, 4], r=[1, 2, 2, 2], y=list("aabb"))))
    listed = ui.candidates().list
    spoken = [listed.item(place).data(Qt.ItemDataRole.AccessibleTextRole) for place in range(3)]
    assert spoken == ["p ≤ 2, gain 0.500, tied, in use", "q ≤ 2, gain 0.500, tied", "r ≤ 1, gain 0.167"]
    listed.setFocus()
    ui.key(listed, Key.Key_Down)
    assert ui.strip.text.startswith("Split node 0: q ≤ 2")
    ui.key(listed, Key.Key_Return)
    assert ui.tree.split(0).column == 1


def test_the_inspectors_cut_is_dragged_and_the_subtrees_stay(ui):
    first = steps_model()
    ui.show(first)
    view = ui.window.inspector.split.view
    start, end = (QPoint(round(view.x_of(value)), 60) for value in (6, 3))
    ui.drag(view, start, end)
    assert ui.strip.text.startswith("Split node 0: x ≤ 3: 4 → 4 leaves") and ui.document.model is first
    ui.drop(view, end)
    assert ui.tree.split(0).cuts == (3,) and ui.tree.split(2) == first.tree.split(2) and ui.steps == 1
    view.setFocus()
    ui.key(view, Key.Key_Right)
    ui.key(view, Key.Key_Escape)
    assert ui.document.preview is None and not ui.strip.isVisible()
    ui.key(view, Key.Key_Right)
    ui.key(view, Key.Key_Return)
    assert ui.tree.split(0).cuts == (4,)


def own_split(ui, node, column=None):
    ui.click_node(node)
    ui.click(ui.window.inspector.buttons["own-split"])
    dialog = ui.dialog(SplitDialog)
    if column:
        ui.choose(dialog.column, column)
        ui.settle()
    return dialog


def test_without_an_event_the_branches_list_classes_and_no_shares_of_different_ones(ui):
    ui.show(grown(table_of(x=list(range(30)), y=["a"] * 15 + ["b"] * 10 + ["c"] * 5)))
    table = own_split(ui, 0).branches.model()
    assert [table.index(row, 2).data() for row in range(2)] == ["a", "b"]


def test_an_own_cut_is_dragged_over_the_gain_curve_and_regrown_below(ui):
    ui.show(steps_model())
    dialog = own_split(ui, 0)
    cuts = dialog.cuts
    start, end = (QPoint(round(cuts.view.x_of(value)), 20) for value in (6, 9))
    ui.drag(cuts.curve, start, end)
    assert cuts.fields[0].text() == "9" and dialog.gain.text().startswith("Gain 0.04167")
    assert ui.window.canvas.drawing.scene.tree.split(0).cuts == (9,)
    ui.drop(cuts.curve, end)
    ui.key(dialog.below, Key.Key_Down)
    ui.click(dialog.apply)
    assert ui.tree.split(0).cuts == (9,) and ui.tree.split(ui.tree.children(0)[0]).cuts == (6,)
    assert ui.steps == 1 and not ui.strip.isVisible()


@pytest.mark.parametrize(
    ("column", "typed", "cut"),
    [("amount", "-0.25", -0.25), ("day", "2026-01-11", 1768089600), ("size", "m", 1)],
)
def test_a_cut_is_typed_another_added_and_blanks_sent_alone(ui, column, typed, cut):
    ui.show(model_of("cart-numbers"))
    dialog = own_split(ui, 0, column)
    ui.type_into(dialog.cuts.fields[0], typed)
    ui.click(dialog.cuts.add)
    ui.key(dialog.blanks, Key.Key_End)
    ui.key(dialog.cuts.fields[0], Key.Key_Return)
    split = ui.tree.split(0)
    assert cut in split.cuts and (len(split.cuts), split.branches, split.blank) == (2, 4, 3)
    assert_true_to_rows(ui.document.model)


def test_a_bad_cut_is_explained_and_cancelling_changes_nothing(ui):
    ui.show(steps_model())
    dialog = own_split(ui, 0)
    for typed, cause in (("soon", "soon"), ("99", "no training row where x > 99")):
        ui.type_into(dialog.cuts.fields[0], typed)
        assert cause in dialog.problem.text() and not dialog.apply.isEnabled()
    ui.click(dialog.cuts.best)
    ui.click(dialog.cuts.add)
    assert dialog.split.branches == 3
    ui.click(dialog.cuts.fields[1].findChild(QToolButton))
    assert dialog.split.branches == 2 and ui.strip.isVisible()
    ui.key(dialog, Key.Key_Escape)
    assert ui.steps == 0 and ui.document.preview is None and not ui.strip.isVisible()


def test_categories_move_between_groups_by_drag_and_by_key(ui):
    ui.show(grown(table_of(c=list("pppqqqrrss"), y=list("aaabbbaabb"))))
    dialog = own_split(ui, 0)
    tree = dialog.groups.tree

    def place(text):
        (item,) = tree.findItems(text, Qt.MatchFlag.MatchRecursive | Qt.MatchFlag.MatchExactly)
        return tree.visualItemRect(item).center()

    def groups():
        return sorted(dialog.split.groups)

    assert groups() == [(0, 2), (1, 3)]
    ui.drag(tree.viewport(), place("r"), place("q"))
    ui.drop(tree.viewport(), place("q"))
    assert groups() == [(0,), (1, 2, 3)]
    QTest.mouseClick(tree.viewport(), LEFT, pos=place("s"))
    ui.key(tree, Key.Key_Right)
    wanted = dialog.split
    assert groups() == [(0,), (1, 2), (3,)]
    ui.click(dialog.apply)
    assert ui.tree.split(0) == wanted


def test_the_editor_closes_when_the_tree_changes_under_it(ui):
    ui.show(steps_model())
    ui.on_canvas(2, "P")
    own_split(ui, 2)
    ui.trigger("undo")
    assert not any(dialog.isVisible() for dialog in ui.window.findChildren(SplitDialog))
    assert ui.document.preview is None and not ui.strip.isVisible()


def test_a_name_and_a_note(ui):
    ui.show(steps_model())
    ui.on_canvas(1, "F2")
    dialog = ui.dialog(NameDialog)
    QTest.keyClicks(dialog.name, "<b>low & slow")
    QTest.keyClicks(dialog.note, "ask sales")
    ui.click(dialog.apply)
    assert (ui.tree.annotation(1).name, ui.tree.annotation(1).note) == ("<b>low & slow", "ask sales")


def test_an_override_of_a_class_is_previewed(ui):
    ui.show(steps_model())
    ui.on_canvas(1, "O")
    dialog = ui.dialog(OverrideDialog)
    ui.key(dialog.field, Key.Key_End)
    assert ui.strip.effect.changed_rows == 6
    ui.click(dialog.apply)
    assert ui.tree.predicted(1) == "b"


def test_an_override_of_a_number_is_checked(ui):
    ui.show(grown(table_of(x=[1, 2, 3], y=[1.0, 2.0, 9.0]), max_depth=1))
    ui.on_canvas(1, "O")
    dialog = ui.dialog(OverrideDialog)
    ui.type_into(dialog.field, "lots")
    assert not dialog.apply.isEnabled()
    ui.type_into(dialog.field, "2.5")
    ui.key(dialog.field, Key.Key_Return)
    assert ui.tree.predicted(1) == 2.5


def test_a_curve_that_arrives_during_a_drag_leaves_the_handle_held(ui):
    ui.show(steps_model())
    slider = ui.slider()
    QTest.keyPress(slider, Key.Key_Home)
    ui.window.show_tab("Size").invalidate()
    QTest.keyRelease(slider, Key.Key_Home)
    assert len(ui.tree.leaves) == 1


def test_a_recounted_tree_gets_a_curve_of_its_own_rows(ui):
    ui.show(model_of("cart"))
    chart = ui.slider().parent()
    first = chart.curve
    ui.document.perform(set_model("Recount", recount_on_all(ui.document.model)))
    ui.settle()
    assert chart.curve.leaves[-1] > first.leaves[-1]


def test_a_candidates_preview_ends_with_the_selection(ui):
    ui.show(model_of("cart"))
    listed = ui.candidates().list
    ui.point(listed.viewport(), listed.visualItemRect(listed.item(1)).center())
    assert ui.strip.isVisible()
    ui.document.select(1)
    assert ui.document.preview is None


def test_typing_a_cut_moves_no_button(ui):
    ui.show(grown(table_of(x=list(range(5000, 5030)), y=["a"] * 10 + ["b"] * 20)))
    ui.on_canvas(0, "S")
    dialog = ui.dialog(SplitDialog)
    dialog.resize(dialog.width(), dialog.minimumSizeHint().height())
    ui.settle()
    before = dialog.size(), dialog.apply.mapTo(dialog, QPoint())
    for text, is_valid in (("5", False), ("five", False), ("5020", True)):
        ui.type_into(dialog.cuts.findChild(QLineEdit), text)
        assert dialog.problem.isVisible() != is_valid and dialog.gain.isVisible() == is_valid
        assert (dialog.size(), dialog.apply.mapTo(dialog, QPoint())) == before


def test_rounding_is_previewed_from_the_menu_and_is_one_step(ui):
    ui.show(first := model_of("cart-numbers", rows=600))
    ui.click_node(0)
    menu, action = ui.window.workspace.node_menu, ui.window.action("round-cuts")
    menu.popup(ui.window.mapToGlobal(QPoint(400, 100)))
    ui.point(menu, menu.actionGeometry(action).center())
    assert ui.strip.text.startswith("Round the cuts from node 0: 12 → 12 leaves · training R²")
    previewed = ui.document.preview.model
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    ui.settle()
    assert ui.tree.shape.keys.tolist() == previewed.tree.shape.keys.tolist() != first.tree.shape.keys.tolist()
    assert ui.steps == 1

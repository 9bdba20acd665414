"""Choosing what to predict."""

from PySide6.QtCore import Qt

from engine.project.in_force import pending


def test_class_codes_are_classes_until_the_switch_says_otherwise(driver, qtbot, shared):
    switch = driver.window.toolbar.target_kind
    driver.open(shared / "faults/reading/coded-classes.csv")
    assert switch.isVisible() and switch.currentText() == "as classes"
    driver.grow()
    assert driver.document.tree.classes == ("1", "2", "3")

    qtbot.keyClick(switch, Qt.Key.Key_Down)
    driver.settle()
    assert switch.currentText() == "as a number"
    assert pending(driver.document.project).needs_new_tree
    driver.trigger("undo")
    assert switch.currentText() == "as classes"
    driver.trigger("redo")
    driver.grow()
    assert driver.document.tree.classes == ()


def test_a_score_is_a_number_and_a_measurement_has_no_switch(driver, qtbot, shared):
    toolbar = driver.window.toolbar
    driver.open(shared / "data/wild/winequality-red.csv")
    assert toolbar.target_kind.isVisible() and toolbar.target_kind.currentText() == "as a number"
    qtbot.keyClick(toolbar.target_kind, Qt.Key.Key_Up)
    driver.settle()
    driver.grow()
    assert driver.document.tree.classes == tuple("345678")
    assert toolbar.target_kind.isVisible() and toolbar.exports.isVisible()

    driver.choose(toolbar.target, "alcohol")
    driver.settle()
    assert not toolbar.target_kind.isVisible()


def test_the_window_warns_of_a_code_that_gives_the_answer_away(driver, shared):
    driver.open(shared / "faults/trees/leak.csv")
    warning = driver.window.workspace.columns.warning
    assert warning.isVisible() and "code" in warning.text()


def test_the_event_is_chosen_beside_the_target_and_leads_the_tree_in_view(driver, window, qtbot, tmp_path):
    path = tmp_path / "loans.csv"
    rows = [f"{x},{'bad' if x < 10 else 'good'},{'abc'[x % 3]},{x * 1.5}" for x in range(40)]
    path.write_text("\n".join(["x,status,grade,amount", *rows]))
    toolbar, box = window.toolbar, window.toolbar.event_class
    assert not box.isVisible()
    driver.open(path)
    driver.choose(toolbar.target, "status")
    driver.settle()
    assert box.isVisible() and box.currentText() == "bad"
    driver.grow()
    assert window.inspector.lead.text() == "25.0% bad"

    qtbot.keyClick(box, Qt.Key.Key_Down)
    driver.settle()
    assert window.inspector.lead.text() == "75.0% good" and not driver.document.model.edited
    assert window.canvas.drawing.card(0).beside == "good"
    driver.trigger("undo")
    assert box.currentText() == "bad" and window.canvas.drawing.card(0).beside == "bad"

    driver.choose(toolbar.target, "grade")
    driver.settle()
    assert box.currentText() == "(any class)" and box.count() == 4
    driver.choose(toolbar.target, "amount")
    driver.settle()
    assert not box.isVisible()


def test_a_long_name_of_the_target_is_not_cut(driver, window, tmp_path):
    name = "Default within the next twelve months"
    (tmp_path / "long.csv").write_text(f"x,{name}\n" + "1,a\n2,b\n" * 20)
    window.resize(1600, 768)
    driver.open(tmp_path / "long.csv")
    box = window.toolbar.target
    assert box.currentText() == name and box.width() > box.fontMetrics().horizontalAdvance(name) + 30
    window.resize(1366, 768)
    driver.settle()
    assert window.toolbar.exports.isVisible()

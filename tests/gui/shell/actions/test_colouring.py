from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QInputDialog

from engine.project.operations.base import set_model
from engine.project.operations.measures import typed_measure
from engine.project.storage.archive import load_project, save_project
from gui.shell.actions import ALL_ACTIONS
from tests.support import grown, table_of

NAMES = ("prediction", "measure", "impurity", "gap", "rate")


def ticked(window):
    return [name for name in NAMES if window.action(f"colour-by-{name}").isChecked()]


def show_loans(driver):
    table = table_of(x=range(200), y=["bad" if x % 7 < x / 50 else "good" for x in range(200)])
    driver.show(grown(table, holdout=0.25, max_depth=2))
    for text in ("Lent=sum(x)", "Typical=avg(x)"):
        driver.document.perform(typed_measure(text))
        driver.settle()
    driver.settle()


def test_each_colouring_changes_the_diagram_and_is_ticked(driver, window, qtbot):
    show_loans(driver)
    assert [name for name, _ in window.canvas.drawing.card(0).lines] == ["Lent", "Typical"]
    pictures = []
    for name in NAMES:
        driver.trigger(f"colour-by-{name}")
        if name == "measure":
            dialog = window.findChild(QInputDialog)
            qtbot.keyClick(dialog.findChild(QComboBox), Qt.Key.Key_Down)
            dialog.accept()
            assert window.canvas.drawing.scale.title == "Typical"
        driver.settle()
        assert ticked(window) == [name]
        pictures.append(window.canvas.grab().toImage())
    assert all(pictures.count(picture) == 1 for picture in pictures)

    driver.trigger("colour-by-gap")
    driver.document.perform(set_model("Grow", grown(table_of(x=[1, 2, 3], y=[1.5, 2, 9]))))
    driver.settle()
    assert ticked(window) == ["rate"]
    assert not any(
        window.action(f"colour-by-{name}").isEnabled() for name in ("prediction", "measure", "gap")
    )


def test_the_colouring_is_saved_and_undone(driver, window, tmp_path):
    show_loans(driver)
    driver.trigger("colour-by-impurity")
    save_project(driver.document.to_save(), tmp_path / "loans.treewright")
    driver.trigger("undo")
    assert ticked(window) == ["rate"] and window.canvas.drawing.scale.title == "Rate of bad"
    driver.document.open(load_project(tmp_path / "loans.treewright"))
    driver.settle()
    assert ticked(window) == ["impurity"] and window.canvas.drawing.scale.title == "Gini impurity in training"


def test_declining_a_measure_changes_nothing(driver, window):
    show_loans(driver)
    driver.trigger("colour-by-measure")
    window.findChild(QInputDialog).reject()
    driver.settle()
    assert ticked(window) == ["rate"]


def test_the_usual_colouring_heads_the_menu_and_the_slow_one_ends_it():
    entries = [action.text for action in ALL_ACTIONS if action.menu == "View/Colour by"]
    assert (entries[0], entries[-1]) == ("Rate or mean", "Stability")

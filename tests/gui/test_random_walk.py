"""Actions at random, also while jobs run. For a long walk, set TREEWRIGHT_WALK_STEPS and _SEED."""

import gc
import os
import random
from contextlib import suppress
from dataclasses import replace

import pytest
import skops.io
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QInputDialog, QMenu, QMessageBox, QPushButton
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.analysis.explanation import node_figures
from engine.data.text import counted
from engine.errors import InputError
from engine.project.operations import columns, displays, edits, measures
from engine.project.operations.settings import change_settings, set_monotone
from engine.project.project import Project
from engine.settings import Algorithm, Direction, Settings
from gui.diagram.plots.split import SplitPlot
from gui.dialogs.cluster import ClusterDialog
from gui.dialogs.reading.database import DatabaseDialog
from gui.shell.actions import ALL_ACTIONS
from tests.engine.importers.test_pmml import TWO, document
from tests.support import random_table

STEPS = int(os.environ.get("TREEWRIGHT_WALK_STEPS", "100"))
SEED = int(os.environ.get("TREEWRIGHT_WALK_SEED", "0"))
LEFT = Qt.MouseButton.LeftButton
# Any other action must be taken, or the test fails.
LEFT_OUT = {"quit": "ends the walk", "open-database": "connects elsewhere", "cluster": "connects elsewhere"}
ACTIONS = [each for each in ALL_ACTIONS if each.id not in LEFT_OUT]
# What must come first, on a new tree with a split selected: mostly other actions.
NEEDS = {
    "redo": ["prune", "undo"],
    "restore": ["prune"],
    "restore-all": ["prune"],
    "override": ["prune"],
    "unfold": ["fold"],
    "unfold-below": ["fold"],
    "unfold-all": ["fold"],
    "unfocus": ["focus"],
    "compare-variants": ["keep-variant", "prune"],
    "colour-by-measure": ["a measure"],
    "browse-forest": ["grow-forest"],
}
FORMULAS = ["amount / count", "amount * 2 + 1", "count > 2", "colour = 'red'", "made + 1", ""]
MEASURES = ["SUM(amount)", "AVG(count)", "SUM(amount) / SUM(count)", "SUM(made)", ""]


class Walk:
    def __init__(self, driver, folder):
        self.driver, self.window, self.document = driver, driver.window, driver.document
        self.random, self.folder = random.Random(SEED), folder
        self.taken, self.classes = set(), 2
        self.moves = {
            self.act: 28,
            self.select: 8,
            self.point: 4,
            self.change_settings: 2,
            self.driver.settle: 4,
            self.press_a_button: 3,
            **dict.fromkeys((self.choose_event, self.change_measure, self.assign, self.move_cut_off), 1),
            **dict.fromkeys((self.derive, self.rename, self.constrain, self.drag_a_cut, self.explain), 1),
            self.import_tree: 0.7,
        }

    def table(self):
        return random_table(self.random.randrange(99), 300, classes=self.classes)

    def open_table(self, classes=None):
        self.classes = classes or self.random.choice([0, 2, 4])
        table = self.table()
        self.document.open(Project(table, Settings(target="y")))
        self.window.action("grow").trigger()
        self.driver.settle()

    def enabled(self):
        return [each for each in ACTIONS if self.window.action(each.id).isEnabled()]

    def act(self):
        actions = self.enabled()
        # Restyling every widget is slow, and edits are what can go wrong.
        weights = [
            0.2 if each.id == "dark" else 3 if each.preview or each.id == "undo" else 1 for each in actions
        ]
        self.take(self.random.choices(actions, weights)[0].id, self.random.random() < 0.3)

    def take(self, name, cancels=False):
        path = self.folder / ("work.treewright" if name == "open" or name.startswith("save") else "out")
        if name in ("replace-table", "recount-file", "score-file"):
            self.table().cells.to_pandas().to_csv(path := self.folder / "newer.csv", index=False)
        # A patch of its own for each step, or the record of patches would look like a leak.
        with pytest.MonkeyPatch.context() as patch:
            user = type(self.driver)(self.window, None, patch)
            user.answer_files_with(path)
            user.answer_questions_with("Cancel" if cancels else None)
            self.window.action(name).trigger()
        self.taken.add(name)

    def press_a_button(self):
        """Of any panel. Those with a menu would wait for it to close."""
        buttons = self.window.workspace.findChildren(QPushButton)
        if buttons := [each for each in buttons if each.isVisible() and each.isEnabled() and not each.menu()]:
            self.random.choice(buttons).click()

    def perform(self, operation, *arguments):
        """As a dialog would. It would show a refusal in place."""
        if self.document.model is not None:
            with suppress(InputError):
                self.document.perform(operation(*arguments))

    def choose_event(self):
        self.perform(measures.choose_event, self.random.choice(["", "class 0", "class 1", "red"]))

    def add_measure(self):
        self.perform(measures.typed_measure, "Sum=SUM(amount)")

    def change_measure(self):
        name = self.random.choice(["Sum", "<b>rows"])
        self.perform(measures.typed_measure, f"{name}={self.random.choice(MEASURES)}")

    def assign(self):
        if self.document.selected is not None:
            self.perform(edits.action, self.document.selected, self.random.choice(["Go", "<i>a & b", ""]))

    def derive(self):
        name = self.random.choice(["made", "more"])
        self.perform(columns.typed_column, f"{name}={self.random.choice(FORMULAS)}")

    def rename(self):
        text, column = self.random.choice(["<b>a & b", "$", ""]), self.random.choice(["amount", "made", "y"])
        self.perform(self.random.choice([displays.display_name, displays.unit]), column, text)
        self.perform(displays.relabel, *self.random.choice([("colour", "red"), ("y", "class 0")]), text)

    def constrain(self):
        if self.document.table is not None:
            self.perform(set_monotone, "amount", self.random.choice([None, *Direction]))

    def move_cut_off(self):
        if self.document.model is not None and (chart := self.window.show_tab("Segments").chart).isVisible():
            QTest.mouseClick(
                chart, LEFT, pos=QPoint(self.random.randrange(chart.width()), chart.height() // 2)
            )

    def drag_a_cut(self):
        canvas = self.window.canvas
        if not self.window.action("cards-data").isEnabled():
            return
        self.take("cards-data")
        self.driver.settle()
        if self.document.model is None or canvas.drawing is None:
            return
        drawn = canvas.drawing.scene.drawn.nodes.tolist()
        plots = [(node, canvas.drawing.card(place).plot) for place, node in enumerate(drawn[:7])]
        if plots := [each for each in plots if isinstance(each[1], SplitPlot) and each[1].split.cuts]:
            node, plot = self.random.choice(plots)
            at = QPointF(plot.x_of(plot.split.cuts[0]), plot.area.center().y()) * canvas.camera.zoom
            start = (canvas.centre_of(node) + at).toPoint()
            end = start + QPoint(self.random.randrange(-40, 40), 0)
            for event, place in ((QTest.mousePress, start), (QTest.mouseRelease, end)):
                QTest.mouseMove(canvas, place)
                QApplication.processEvents()
                event(canvas, LEFT, pos=place)

    def explain(self):
        if self.window.action("try-row").isEnabled():
            self.take("try-row")
            self.window.show_tab("Rows").what_if.explain.click()

    def import_tree(self):
        """Onto the open table, or alone. The PMML file has gaps, and lacks its spreads."""
        frame = self.table().cells.to_pandas()
        if self.random.random() < 0.3:
            self.document.open(None)
        if self.random.random() < 0.3:
            (path := self.folder / "theirs.pmml").write_text(document(*TWO).replace('"x"', '"count"'))
        else:
            kind = DecisionTreeClassifier if self.classes else DecisionTreeRegressor
            tree = kind(max_depth=3, random_state=0).fit(frame[["amount", "count"]], frame.y)
            skops.io.dump(tree, path := self.folder / "theirs.skops")
        self.driver.open(path)

    def select(self):
        if self.document.tree is not None:
            self.document.select(self.random.choice(self.document.tree.nodes.tolist()))

    def point(self):
        self.window.action_set.preview(self.random.choice([None, *(a for a in self.enabled() if a.preview)]))

    def change_settings(self):
        if self.document.table is not None:
            changed = replace(
                self.document.settings,
                target=self.random.choice(["y", "y", "amount", "colour"]),
                algorithm=self.random.choice(list(Algorithm)),
                max_depth=self.random.choice([None, 0, 2]),
                weight=self.random.choice([None, "count"]),
                sealed=self.random.choice([0.0, 0.1]),
            )
            if {changed.target, "count"} <= {column.name for column in self.document.table.columns}:
                self.document.perform(change_settings("Change settings", **vars(changed)))

    def dismiss(self):
        """Takes or leaves each dialog that a step opened."""
        for popup in self.window.findChildren(QMenu):
            popup.hide()
        for dialog in [each for each in self.window.findChildren(QDialog) if each.isVisible()]:
            assert not (isinstance(dialog, QMessageBox) and dialog.detailedText()), dialog.detailedText()
            connects = isinstance(dialog, DatabaseDialog | ClusterDialog)
            if dialog.isModal() and not connects and self.random.random() < 0.5:
                QTest.keyClick(dialog, "\r")
            dialog.close()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def check(self):
        model, node, window = self.document.model, self.document.selected, self.window
        if model is None:
            return
        assert window.workspace.scores.leaves.text() == counted(len(model.tree.leaves), "leaf", "leaves")
        assert node is None or node in model.tree
        if node is not None and window.inspector.isVisible():
            assert window.inspector.counts.figures == node_figures(model, node)
            shown = window.inspector.split.view.distribution
            assert shown is None or shown.rows.sum() == model.train.rows[node]
        for action in ALL_ACTIONS:
            assert window.action(action.id).isEnabled() == action.enabled(self.document), action.id

    def step(self, move=None):
        if self.document.project is None or self.random.random() < 0.01:
            self.open_table()
        move = move or self.random.choices(list(self.moves), list(self.moves.values()))[0]
        move()
        self.taken.add(move.__name__)
        self.look()

    def look(self):
        QApplication.processEvents()
        self.dismiss()
        self.check()

    def take_the_rest(self):
        """Whatever chance has passed over."""
        for move in self.moves:
            if move.__name__ not in self.taken:
                self.step(move)
        for name in (each.id for each in ACTIONS if each.id not in self.taken):
            if not self.window.action(name).isEnabled():
                self.open_table(classes=2)
                self.document.set_view(frozenset(), 0)
                self.document.select(self.random.choice(self.document.tree.internal_nodes[1:].tolist()))
                for first in NEEDS.get(name, ()):
                    self.add_measure() if first == "a measure" else self.take(first)
                    self.driver.settle()
                if name == "cancel":
                    self.take("grow")
            assert self.window.action(name).isEnabled(), f"Add {name} to NEEDS or to LEFT_OUT."
            self.take(name)
            self.look()


@pytest.mark.threads
def test_a_random_walk_meets_no_fault_and_no_stale_panel(driver, tmp_path, monkeypatch):
    for blocking in (QDialog, QPrintDialog):
        monkeypatch.setattr(blocking, "exec", lambda dialog: 0)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("<b>a & b", True))
    driver.answer_files_with(tmp_path / "out")
    driver.answer_questions_with(None)
    walk = Walk(driver, tmp_path)
    for step in range(STEPS):
        walk.step()
        if step % 100 == 99:
            gc.collect()
        if step % 1000 == 999:
            print(
                f"step {step + 1}: {len(QApplication.allWidgets())} widgets, {len(gc.get_objects())} objects"
            )
    walk.take_the_rest()
    driver.settle()
    walk.check()
    assert {each.id for each in ALL_ACTIONS} - walk.taken == LEFT_OUT.keys()

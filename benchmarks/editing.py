"""Editing in the real window, from the input event to the painted frame.

python -m benchmarks.editing [--rows N] [--kind KIND] [--nodes N]... [--unfolded]
Without a screen, set QT_QPA_PLATFORM=offscreen.
"""

import argparse
import gc
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from benchmarks.tables import KINDS, generated
from benchmarks.timing import print_header, print_row
from engine.data.inference.building import table_from_cells
from engine.data.table import Table
from engine.editing.rounding import rounded
from engine.editing.sizing import Sizes
from engine.learning.fit import grow_model
from engine.learning.model import Model
from engine.learning.pruning.cross_validation import size_curve
from engine.project.operations import edits
from engine.project.project import Project
from engine.settings import Pruning, Settings
from gui.dialogs.split.editor import SplitDialog
from gui.shell.actions import ALL_ACTIONS
from gui.shell.app import SWITCH_SECONDS
from gui.shell.window import MainWindow

LEFT = Qt.MouseButton.LeftButton
REPEATS = 12
# Milliseconds by the clock, and of the window's own thread. A busy machine stretches only the first.
Timing = tuple[float, float]


def model_of(table: Table, nodes: int) -> Model:
    """It comes with a curve of two folds, so that the size panel has no cross-validation left to do."""
    settings = Settings(
        target="y", prune=Pruning.NONE, folds=2, max_leaves=nodes // 2 if nodes < 20_000 else None
    )
    model = grow_model(table, settings)
    model = replace(model, curve=size_curve(model.data, model.tree, model.data.rows()))
    return Sizes.of(model).resized(model, nodes // 2)


class Driver:
    def __init__(self, window: MainWindow) -> None:
        self.window, self.document = window, window.document

    def settle(self) -> None:
        until = time.perf_counter() + 0.03
        while self.document.jobs.running or time.perf_counter() < until:
            QApplication.processEvents()
            time.sleep(0.002)

    def frame(self, event: Callable[[], object]) -> Timing:
        """Until the event, the layouts and the painting that it asks for are all done."""
        start, own = time.perf_counter(), time.thread_time()
        event()
        for _ in range(2):
            QApplication.processEvents()
        return 1000 * (time.perf_counter() - start), 1000 * (time.thread_time() - own)

    def point(self, widget: QWidget, at: QPoint) -> None:
        QTest.mouseMove(widget.window().windowHandle(), widget.mapTo(widget.window(), at))

    def gestures(self) -> Iterator[tuple[str, list[Timing]]]:
        yield from self.prunes()
        yield "one step of the slider", self.slider()
        # A split of categories has no cut to drag.
        if self.document.tree.split(0).cuts:
            yield from self.drags()
        yield "the root's candidates", self.candidates()

    def drags(self) -> Iterator[tuple[str, list[Timing]]]:
        yield "drag the root's cut, in the inspector", self.drag(self.window.inspector.split.view)
        self.window.action("own-split").trigger()
        self.settle()
        dialog = self.window.findChild(SplitDialog)
        yield "drag the root's cut, in the editor", self.drag(dialog.cuts.view)
        dialog.reject()
        self.window.activateWindow()

    def prunes(self) -> Iterator[tuple[str, list[Timing]]]:
        canvas, tree = self.window.canvas, self.document.tree
        self.document.select(max(tree.children(0), key=lambda child: tree.shape.span[child]))
        canvas.setFocus()
        self.settle()
        times: dict[str, list[Timing]] = {"preview": [], "prune": [], "restore": []}
        for _ in range(REPEATS):
            button = self.window.inspector.buttons["prune"]
            times["preview"].append(self.frame(lambda at=button: self.point(at, at.rect().center())))
            assert self.document.preview is not None
            self.point(canvas, QPoint(4, 90))
            self.settle()
            for name, key in (("prune", Qt.Key.Key_P), ("restore", Qt.Key.Key_R)):
                before = self.document.model
                times[name].append(self.frame(lambda key=key: QTest.keyClick(canvas, key)))
                assert self.document.model is not before
                self.settle()
        yield from times.items()

    def segments(self) -> Iterator[tuple[str, list[Timing]]]:
        panel, moves, assignments = self.window.show_tab("Segments"), [], []
        for step in range(1, REPEATS // 2):
            moves.append(self.frame(lambda step=step: panel.chart.moved.emit(step / REPEATS)))
            leaves = panel.segments.leaves[: panel.cut_off.whole].tolist()
            assigning = edits.assign(leaves, f"Action {step % 2}")
            assignments.append(self.frame(lambda each=assigning: self.document.perform(each)))
            self.settle()
        for _ in assignments:
            self.document.undo_stack.undo()
        self.settle()
        yield "move the cut-off", moves
        yield "assign an action to all above it", assignments

    def slider(self) -> list[Timing]:
        self.document.select(0)
        self.settle()
        slider = self.window.show_tab("Size").chart.slider
        self.settle()
        times = []
        for _ in range(REPEATS):
            before = self.document.preview
            times.append(self.frame(lambda: QTest.keyPress(slider, Qt.Key.Key_Left)))
            assert self.document.preview is not before
            self.settle()
        QTest.keyClick(slider, Qt.Key.Key_Escape)
        self.settle()
        return times

    def drag(self, view: QWidget) -> list[Timing]:
        """Sixty moves a second. The rows are sorted once, in the background, after the first move."""
        x = round(view.x_of(view.cuts[0]))
        QTest.mousePress(view, LEFT, pos=QPoint(x, 60))
        QTest.mouseMove(view, QPoint(x + 4, 60))
        time.sleep(0.2)
        self.settle()
        strip, times = self.window.workspace.stage.preview_strip, []
        for step in range(1, 3 * REPEATS):
            at = QPoint(x + 28 - 4 * abs(step % 24 - 12), 60)
            times.append(self.frame(lambda at=at: QTest.mouseMove(view, at)))
            assert strip.effect is not None
            time.sleep(max(0.016 - times[-1][0] / 1000, 0))
        QTest.keyClick(view, Qt.Key.Key_Escape)
        QTest.mouseRelease(view, LEFT, pos=QPoint(x, 60))
        self.settle()
        return times

    def candidates(self) -> list[Timing]:
        section, times = self.window.inspector.candidates, []

        def select_root() -> None:
            QTest.keyClick(self.window.canvas, Qt.Key.Key_Home)
            while not section.found:
                QApplication.processEvents()
                time.sleep(0.001)

        for _ in range(5):
            self.document.select(int(self.document.tree.leaves[0]))
            self.settle()
            times.append(self.frame(select_root))
        return times


@contextmanager
def open_window() -> Iterator[Driver]:
    with tempfile.TemporaryDirectory() as folder:
        # The user's own settings and recovery files stay untouched.
        os.environ["XDG_DATA_HOME"] = folder
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        application = QApplication([])
        # As in the application, where only the window's thread collects, between events.
        gc.disable()
        sys.setswitchinterval(SWITCH_SECONDS)
        window = MainWindow()
        window.load(ALL_ACTIONS)
        window.resize(1366, 768)
        window.show()
        window.activateWindow()
        yield Driver(window)
        window.document.undo_stack.setClean()
        window.close()
        window.document.jobs.shut_down()
        application.quit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--kind", choices=KINDS, default="float64")
    parser.add_argument("--nodes", type=int, action="append")
    parser.add_argument("--unfolded", action="store_true", help="draw every node, not the tree as it opens")
    arguments = parser.parse_args()
    table = table_from_cells(generated(arguments.kind, arguments.rows))
    with open_window() as driver:
        window = driver.window
        print_header(["nodes", "gesture", "median ms", "slowest ms", "median ms of the window's thread"])
        for nodes in arguments.nodes or (1000, 100_000):
            model = model_of(table, nodes)
            folded = frozenset[int]() if arguments.unfolded else None
            window.document.open(Project(table, model.settings, model, folded=folded))
            window.show_tab("Size")
            driver.settle()
            for name, times in driver.gestures():
                clock, own = zip(*times, strict=True)
                figures = [statistics.median(clock), max(clock), statistics.median(own)]
                print_row([f"{len(model.tree.nodes):,}", name, *figures])
            clock, own = driver.frame(lambda model=model: rounded(model, 0))
            print_row(
                [f"{len(model.tree.nodes):,}", "round every cut, once", round(clock), round(clock), own]
            )


if __name__ == "__main__":
    main()

"""Starting the window, and inspecting nodes in it: python -m benchmarks.window [--rows N]

Without a screen, set QT_QPA_PLATFORM=offscreen.
"""

import argparse
import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from benchmarks.editing import Driver
from benchmarks.tables import generated
from benchmarks.timing import best_seconds, print_header, print_row
from engine.data.inference.building import table_from_cells
from engine.learning.fit import grow_model
from engine.project.project import Project
from engine.settings import Algorithm, Pruning, Settings
from gui.shell.actions import ALL_ACTIONS
from gui.shell.app import SWITCH_SECONDS
from gui.shell.window import MainWindow
from resources.samples import SAMPLES

_BARE = """
import os
from PySide6.QtWidgets import QApplication, QMainWindow
application, window = QApplication([]), QMainWindow()
window.show()
application.processEvents()
os._exit(0)
"""
_OURS = """
import os, main, gui.shell.app
gui.shell.app.load_behind = lambda window: (window.repaint(), os._exit(0))
main.main([])
"""


def launch(program: str) -> float:
    return best_seconds(
        lambda: subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    )


def samples(window: MainWindow, driver: Driver) -> None:
    print_header(["sample", "seconds from the click to the painted tree"])
    for place, sample in enumerate((SAMPLES[1], *SAMPLES)):
        window.document.open(None)
        start = time.perf_counter()
        window.start_page.samples[sample.title].click()
        while window.document.model is None:
            QApplication.processEvents()
            time.sleep(0.002)
        QApplication.processEvents()
        # The first loads the libraries and the kernels.
        if place:
            print_row([f"{sample.title}, {sample.size}", time.perf_counter() - start])
        driver.settle()


def inspecting(window: MainWindow, driver: Driver, rows: int) -> None:
    table = table_from_cells(generated("float64", rows))
    model = grow_model(table, Settings(target="y", prune=Pruning.NONE, max_depth=8))
    window.document.open(Project(table, model.settings, model))
    driver.settle()
    painted, counted = [], []
    for node in (1, 2, 0) * 4:
        start = time.perf_counter()
        painted.append(driver.frame(lambda node=node: window.document.select(node))[0])
        while window.inspector.split.view.distribution is None:
            QApplication.processEvents()
            time.sleep(0.001)
        counted.append(1000 * (time.perf_counter() - start))
        driver.settle()
    print_header([f"selecting a top node of {rows:,} rows", "median ms"])
    print_row(["to the painted figures", statistics.median(painted)])
    print_row(["to the histogram", statistics.median(counted)])


def provisional(window: MainWindow, driver: Driver, rows: int) -> None:
    table, view = table_from_cells(generated("mixed", rows)), window.workspace.stage.provisional
    print_header([f"growing from {rows:,} rows", "seconds to the provisional tree", "CPU seconds"])
    cases = {name: Settings("y", algorithm=name) for name in Algorithm}
    for name, settings in {**cases, "optimised": Settings("y", optimise=True)}.items():
        window.document.open(Project(table, settings))
        driver.settle()
        start, cpu = time.perf_counter(), time.process_time()
        window.action("grow").trigger()
        while not view.isVisible() and window.document.jobs.is_running("grow"):
            time.sleep(0.005)
            QApplication.processEvents()
        window.repaint()
        print_row([name, time.perf_counter() - start, time.process_time() - cpu])
        window.document.jobs.shut_down()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        ours, bare = launch(_OURS), launch(_BARE)
        print_header(["seconds to the start page", "to an empty Qt window", "ratio"])
        print_row([ours, bare, ours / bare])

        sys.setswitchinterval(SWITCH_SECONDS)
        gc.disable()
        application, window = QApplication([]), MainWindow()
        window.load(ALL_ACTIONS)
        window.resize(1366, 768)
        window.show()
        samples(window, Driver(window))
        inspecting(window, Driver(window), rows)
        provisional(window, Driver(window), rows)
        window.document.jobs.shut_down()
        window.close()
        application.quit()


if __name__ == "__main__":
    main()

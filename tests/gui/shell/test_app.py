"""The application as a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

from resources.samples import SAMPLES


def run(program, tmp_path, **variables):
    folders = {"XDG_CONFIG_HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    return subprocess.run(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parents[3],
        env={**os.environ, **folders, **variables},
        capture_output=True,
        text=True,
        timeout=240,
    )


def test_the_window_appears_before_the_heavy_libraries_load(tmp_path):
    done = run(
        """
import sys, main, gui.shell.app
def look(window):
    heavy = {"numba", "numpy", "pandas", "pyarrow", "pyqtgraph", "scipy", "networkx"}
    print(window.isVisible(), sorted(heavy & set(sys.modules)))
    window.close()
gui.shell.app.load_behind = look
sys.exit(main.main([]))
""",
        tmp_path,
    )
    assert (done.returncode, done.stdout) == (0, "True []\n"), done.stderr


def test_leaving_in_the_middle_of_a_first_compile_is_clean(tmp_path):
    done = run(
        f"""
import sys, main, gui.shell.window
from PySide6.QtCore import QTimer
begin = gui.shell.window.MainWindow.begin
def watch(window):
    if not window.status.compiling.isVisible():
        return QTimer.singleShot(50, lambda: watch(window))
    print("compiling")
    window.close()
gui.shell.window.MainWindow.begin = lambda window: (begin(window), watch(window))
main.main([{str(SAMPLES[0].path)!r}])
print("waited for the compile")
""",
        tmp_path,
        NUMBA_CACHE_DIR=str(tmp_path / "kernels"),
        # A processor that the shipped kernels were not compiled for.
        NUMBA_CPU_NAME="generic",
    )
    assert (done.returncode, done.stdout) == (0, "compiling\n"), done.stderr
    assert "Traceback" not in done.stderr


def test_a_fault_gets_a_dialog_and_the_window_lives_on(tmp_path):
    done = run(
        """
import sys, main, gui.shell.window
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMessageBox
def look(window):
    box = window.findChild(QMessageBox)
    print(box.isVisible(), "KeyError('<b>')" in box.text(), "Traceback" in box.detailedText())
    box.accept()
    window.close()
def begin(window):
    QTimer.singleShot(0, lambda: look(window))
    raise KeyError("<b>")
gui.shell.window.MainWindow.begin = begin
sys.exit(main.main([]))
""",
        tmp_path,
    )
    assert (done.returncode, done.stdout) == (0, "True True True\n"), done.stderr


def test_what_is_asked_for_while_the_engine_loads_is_done_afterwards(tmp_path):
    done = run(
        """
import sys, main, gui.shell.app
load_behind = gui.shell.app.load_behind
def report(window):
    heavy = {"pyqtgraph", "optuna", "distributed"}
    print(window.document.table.rows, sorted(heavy & set(sys.modules)))
    window.close()
def click(window):
    window.start_page.samples["Tennis"].click()
    print(window.is_loaded, window.status.message.whole == "Starting\\u2026")
    begin = window.begin
    window.begin = lambda: (begin(), window.document.opened.connect(lambda: later(window)))
    load_behind(window)
def later(window):
    gui.shell.app.QTimer.singleShot(0, lambda: report(window))
gui.shell.app.load_behind = click
sys.exit(main.main([]))
""",
        tmp_path,
    )
    assert (done.returncode, done.stdout) == (0, "False True\n14 []\n"), done.stderr

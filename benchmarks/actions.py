"""Every action and tab of the window: how long its thread is held, and the CPU time to the result.

python -m benchmarks.actions [--case NAME]... [--least MS]
Without a screen, set QT_QPA_PLATFORM=offscreen.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QInputDialog, QMessageBox

from benchmarks.cases import CASES, Case
from benchmarks.editing import open_window
from benchmarks.timing import print_header, print_row
from engine.learning.tuning.goals import Search
from gui.dialogs.optimise import OptimiseDialog
from gui.shell.drawer import PAGES
from gui.shell.window import MainWindow

Step = tuple[str, Callable[[], object]]
# They grow many trees. On the deep tree's 25,000 splits, stability alone would take many minutes.
_SEARCHES = ("optimise", "tune", "colour-by-stability")
# They leave the project, or are timed as commands or as tabs.
_LEFT_OUT = ("open", "paste-table", "new", "quit", "grow-forest", "export-", "tab-", *_SEARCHES)
# Longer than any timer by which a panel waits for the user to rest.
_REST_SECONDS = 0.3


def measure(window: MainWindow, step: Callable[[], object]) -> tuple[float, float]:
    """The longest turn of the window's thread, and the CPU time of all threads but for its waiting, in ms."""
    start, own = time.process_time(), time.thread_time()
    step()
    QApplication.processEvents()
    turns, until = [time.thread_time() - own], time.perf_counter() + _REST_SECONDS
    while window.document.jobs.running or time.perf_counter() < until:
        time.sleep(0.005)
        before = time.thread_time()
        QApplication.processEvents()
        turns.append(time.thread_time() - before)
        if window.document.jobs.running:
            until = time.perf_counter() + 0.02
    others = time.process_time() - start - (time.thread_time() - own)
    return 1000 * max(turns), 1000 * (others + sum(turn for turn in turns if turn > 0.001))


def steps(window: MainWindow, case: Case) -> Iterator[Step]:
    """Each starts from the project as it opened, with the root's larger branch selected."""
    document = window.document
    yield "open the table", partial(window.files.open, case.table)
    _close_dialogs()
    yield "open the project", partial(window.files.open, case.project)
    document.path = None
    tree, folded = document.tree, document.folded
    node = max(tree.children(0), key=lambda child: tree.shape.span[child])
    yield "select a node", partial(document.select, node)

    def reset() -> None:
        _close_dialogs()
        document.undo_stack.setIndex(0)
        document.set_view(folded, 0)
        document.select(node)
        measure(window, lambda: None)

    for title in PAGES:
        yield f"tab {title}", partial(window.show_tab, title)
        if title == "Monitor":
            yield "monitor a file", window.show_tab(title).choose.menu().actions()[0].trigger
        yield f"prune beside {title}", window.action("prune").trigger
        reset()
    window.workspace.drawer.toggle()
    for name, action in window.action_set.live.items():
        if action.isEnabled() and not name.startswith(_LEFT_OUT):
            yield name, action.trigger
            if name.startswith(("layout-", "cards-")):
                window.action("layout-top-down" if "layout" in name else "cards-detail").trigger()
            elif action.isCheckable() and not document.undo_stack.canUndo():
                action.trigger()
            reset()
    for name in ("export-picture", "export-pptx", "export-rules", "export-sql"):
        yield f"{name}, the dialog", window.action(name).trigger
        reset()
    for name in _SEARCHES if case.name != "deep" else ():
        yield name, partial(_search, window, name)
        reset()
    document.undo_stack.setClean()
    document.open(None)


def _search(window: MainWindow, name: str) -> None:
    """With the defaults, but for tuning, which makes three random trials."""
    if name == "tune":
        panel = window.show_tab("Tuning")
        panel.search.chosen.emit(Search.RANDOM)
        panel.count.setValue(3)
    window.action(name).trigger()
    if name == "optimise":
        window.findChildren(OptimiseDialog)[-1].accept()


def _close_dialogs() -> None:
    for widget in QApplication.topLevelWidgets():
        if isinstance(widget, QDialog) and widget.isVisible():
            widget.reject()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def answered(window: MainWindow, case: Case) -> Iterator[Step]:
    """File dialogs give the later table or a new file, and questions get their first answer."""
    with (
        patch.object(QFileDialog, "getOpenFileName", lambda *_: (str(case.later), "")),
        patch.object(QFileDialog, "getSaveFileName", lambda *_: (f"{case.folder}/{time.time_ns()}", "")),
        patch.object(QMessageBox, "exec", lambda box: box.buttons()[0].click()),
        patch.object(QInputDialog, "getText", lambda *_, text: (text, True)),
        patch.object(QDialog, "exec", lambda dialog: dialog.show()),
    ):
        yield from steps(window, case)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--least", type=float, default=0, help="list only what holds or takes this many ms")
    arguments = parser.parse_args()
    names, cells = arguments.case or list(CASES), {}
    with tempfile.TemporaryDirectory() as folder, open_window() as driver:
        # The first round loads the libraries and the kernels.
        for name in ("small", *names):
            case = Case(name, Path(folder)).write()
            for title, step in answered(driver.window, case):
                cells.setdefault(title, {})[name] = measure(driver.window, step)
    print_header(["ms held, ms to the result", *names])
    for title, row in cells.items():
        if any(max(row[name]) >= arguments.least for name in names if name in row):
            print_row(
                [title, *("{:.0f}, {:,.0f}".format(*row[name]) if name in row else "" for name in names)]
            )


if __name__ == "__main__":
    main()

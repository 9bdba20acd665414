"""Loading the engine and its kernels behind a window that is already on the screen."""

import gc
import threading
from collections.abc import Callable
from importlib import import_module

from PySide6.QtCore import QTimer

from gui.shell.window import MainWindow

THREAD_NAME = "loading"
# With their libraries, these are nearly all of the wait. Modules that use Qt stay off the thread.
_ENGINE = (
    "engine.project.operations.edits",
    "engine.project.operations.trees",
    "engine.project.storage.archive",
    "engine.export.formats",
    "engine.data.reading",
)
_POLL_MILLISECONDS = 20


def load_behind(window: MainWindow) -> None:
    window.repaint()
    window.start_page.load_icons()
    importing = _start(lambda: [import_module(name) for name in _ENGINE])

    def finish() -> None:
        if importing.is_alive():
            QTimer.singleShot(_POLL_MILLISECONDS, window, finish)
        elif window.isVisible():
            from gui.shell.actions import ALL_ACTIONS

            window.load(ALL_ACTIONS)
            window.status.watch(_start(_warm_up))
            window.begin()

    finish()


def _warm_up() -> None:
    from engine.learning import fit
    from gui.diagram.layouts import layout
    from gui.diagram.painting import blocks, raster

    # The diagram's kernels run on the window's thread, so they must be ready before the first tree is.
    layout.warm_up()
    raster.warm_up()
    blocks.warm_up()
    fit.warm_up()
    # The libraries' objects live to the end, and would make every full collection a visible pause.
    gc.freeze()


def _start(work: Callable[[], object]) -> threading.Thread:
    """Not a job: opening a file must not drop it, and leaving must not wait for it."""
    thread = threading.Thread(target=work, name=THREAD_NAME, daemon=True)
    thread.start()
    return thread

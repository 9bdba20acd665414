"""The first tree after installing, against a warm one: python -m benchmarks.first_tree [--python PATH]

Without a screen, set QT_QPA_PLATFORM=offscreen.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.commands import measured
from benchmarks.timing import print_header, print_row
from engine.settings import Algorithm
from resources.samples import SAMPLES

_COMMAND = "import sys, main; sys.exit(main.main())"
_WINDOW = """
import os, sys, main, gui.shell.app
from PySide6.QtCore import QTimer

def click_the_sample(window, load=gui.shell.app.load_behind):
    def leave_once_painted():
        if window.canvas.drawing:
            window.repaint()
            os._exit(0)

    def begin(go_on=window.begin):
        go_on()
        window.document.model_changed.connect(lambda: QTimer.singleShot(0, leave_once_painted))
        window.start_page.samples[sys.argv[1]].click()

    window.begin = begin
    load(window)

gui.shell.app.load_behind = click_the_sample
main.main([])
sys.exit("No tree was painted. Without a screen, set QT_QPA_PLATFORM=offscreen.")
"""


def _cases(table: Path, target: str) -> dict[str, list[object]]:
    grow = [_COMMAND, "grow", table, "--target", target]
    cases = {f"grow --algorithm {name}": [*grow, "--algorithm", name] for name in Algorithm}
    cases["grow --optimise"] = [*grow, "--optimise"]
    return cases | {f"window, {sample.title}": [_WINDOW, sample.title] for sample in SAMPLES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="of the environment to measure")
    parser.add_argument("--table", type=Path, default=SAMPLES[1].path)
    parser.add_argument("--target", default=SAMPLES[1].target)
    arguments = parser.parse_args()
    print_header(["from launch to tree", "first, s", "warm, s", "ratio", "ratio of CPU time"])
    for name, words in _cases(arguments.table, arguments.target).items():
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(NUMBA_CACHE_DIR=folder, XDG_DATA_HOME=folder, XDG_CONFIG_HOME=folder)
            # -P keeps this checkout from standing in for what is installed.
            first, warm = (measured([arguments.python, "-P", "-c", *words]) for _ in range(2))
        ratios = first.seconds / warm.seconds, first.cpu_seconds / warm.cpu_seconds
        print_row([name, first.seconds, warm.seconds, *ratios])


if __name__ == "__main__":
    main()

"""Opens the window, or runs a command. Each is imported only once it is chosen, so --help is quick."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from argparse import RawDescriptionHelpFormatter
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING

from engine.cli.commands import COMMANDS, Parser, exit_code_of, run_command

if TYPE_CHECKING:
    from engine.export.options import ExportOptions
    from engine.export.writing import Diagram
    from engine.learning.model import Model


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if not words or words[0] not in COMMANDS:
        return exit_code_of(partial(_open_window, words), words)
    if argv is None:
        # Seeking cycles among the libraries' objects, as they load and at exit, is a third of a short run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    return exit_code_of(partial(run_command, words[0], words[1:], _painter), words)


def _painter(model: Model, options: ExportOptions) -> Diagram:
    """The window's painter, which the engine may not import. Only an export that draws loads Qt."""
    from gui.diagram.figures.formats import painter_without_screen

    return painter_without_screen(model, options)


def _open_window(words: list[str]) -> int:
    listing = "\n".join(f"  {name:10}{command.purpose}" for name, command in COMMANDS.items())
    parser = Parser(
        prog="treewright",
        usage="treewright [FILE]\n       treewright COMMAND ...",
        description="Grow, inspect, edit and export decision trees.",
        epilog=f"commands, each with its own --help:\n{listing}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="a table or project for the window"
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    arguments, extra = parser.parse_known_args(words)
    if arguments.version:
        versions = (found.version for found in distributions(name="treewright"))
        print("treewright", next(versions, "(not installed)"))
        return 0
    if arguments.file and not arguments.file.exists():
        parser.error(f"{str(arguments.file)!r} is neither a file nor a command")
    if extra:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    # Qt would abort the process.
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        parser.error("The window needs a screen, and there is none; the commands need no screen")

    from gui.shell.app import run

    return run(arguments.file)


if __name__ == "__main__":
    sys.exit(main())

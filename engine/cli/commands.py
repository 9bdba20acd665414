"""The list of commands, and running one. A command's module is imported only once it is chosen."""

from __future__ import annotations

import io
import os
import re
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from engine.data.location import is_url, without_passwords
from engine.errors import Cancelled, InputError

if TYPE_CHECKING:
    from engine.export.writing import Painter


class Command(NamedTuple):
    """The module of the same name in engine/cli has its `add_arguments(parser)` and `run(arguments)`."""

    purpose: str
    # What -o names: a project, or else a file made from one.
    writes_project: bool = True


COMMANDS = {
    "inspect": Command("show a table's columns and how they were read"),
    "grow": Command("grow a tree"),
    "import": Command("open a tree that another tool made"),
    "show": Command("print a project's tree"),
    "edit": Command("prune, split or annotate a project's tree"),
    "evaluate": Command("score a project's tree"),
    "segments": Command("list a tree's leaves, best first, and its actions", writes_project=False),
    "monitor": Command("show what has changed in a later file", writes_project=False),
    "predict": Command("add predictions to a table", writes_project=False),
    "explain": Command(
        "show why one row gets its prediction, and what would change it", writes_project=False
    ),
    "export": Command("write a picture, rules, code or a model", writes_project=False),
    "tune": Command("search for better settings"),
    "forest": Command("grow a random forest"),
}


class Parser(ArgumentParser):
    """Reports a mistake as an InputError, so that it takes one line like any other."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Before Python 3.14, argparse takes a value such as -1e-3 for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def run_command(name: str, words: list[str], painter: Painter) -> int:
    """A command that draws finds the painter as `arguments.painter`."""
    from engine.cli.output import check_output
    from engine.cli.reading import location_of, refuse_database_flags

    command, module = COMMANDS[name], import_module(f"engine.cli.{name}")
    parser = Parser(
        prog=f"treewright {name}", description=f"{command.purpose.capitalize()}.", allow_abbrev=False
    )
    parser.set_defaults(painter=painter)
    module.add_arguments(parser)
    arguments = parser.parse_args(words)
    if getattr(arguments, "data", None) is not None:
        arguments.data = location_of(arguments.data, arguments)
    elif hasattr(arguments, "data"):
        refuse_database_flags(arguments)
    if getattr(arguments, "output", None) is not None:
        check_output(arguments, command.writes_project)
    module.run(arguments)
    # A full disk shows here, while it can still be reported.
    print(end="", flush=True)
    return 0


def exit_code_of(work: Callable[[], int], words: list[str]) -> int:
    """Does the work with UTF-8 output. What the user can put right ends it with one line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        return work()
    except InputError as error:
        return _fail(str(error), words)
    except BrokenPipeError:
        # The reader has gone, as `head` does.
        _drop_unwritten_output()
        return 1
    except OSError as error:
        _drop_unwritten_output()
        return _fail(
            f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.", words
        )
    except MemoryError:
        return _fail("There is not enough memory for this.", words)
    except (KeyboardInterrupt, Cancelled):
        return _fail("Stopped.", words, 130)


def _drop_unwritten_output() -> None:
    """Python would try again at exit, and complain."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, words: list[str], code: int = 2) -> int:
    """A URL that was typed in the wrong place is quoted like any other word."""
    for word in words:
        if is_url(url := re.sub(r"^--[\w-]+=", "", word)):
            message = without_passwords(message, url)
    print("treewright:", " ".join(message.splitlines()), file=sys.stderr)
    return code

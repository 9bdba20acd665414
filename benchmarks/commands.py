"""Each warm command on a small table, beside the time of importing the libraries that it needs."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import print_header, print_row

_ROOT = Path(__file__).parents[1]
_TABLE = _ROOT / "resources" / "samples" / "penguins.csv"
_REPEATS = 9

_READING = ("numpy", "pyarrow.compute", "pyarrow.csv")
_PROJECT = ("numpy", "numba", "pyarrow.compute", "pyarrow.parquet", "msgspec")
_PAINTING = ("PySide6.QtGui", "PySide6.QtSvg")
_EXPORTS = {
    "rules": (),
    "json": (),
    "csv": ("pyarrow.csv",),
    "xlsx": ("xlsxwriter",),
    "sql": ("sqlglot", "sqlite3"),
    "python": ("jinja2",),
    "html": ("jinja2",),
    "svg": _PAINTING,
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    system_seconds: float
    peak_bytes: int


def treewright(*words: object) -> list[object]:
    return [sys.executable, _ROOT / "main.py", *words]


def measured(command: Sequence[object]) -> Cost:
    """Runs a command to its end. It may keep its bytecode, as an installed program does."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr is not None
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{process.args!r} failed: {said}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_stime, peak)


def _commands(folder: Path) -> dict[str, tuple[list[object], tuple[str, ...]]]:
    project, both = folder / "grown.treewright", (*_READING, *_PROJECT)
    commands: dict[str, tuple[list[object], tuple[str, ...]]] = {
        "inspect": (["inspect", _TABLE], _READING),
        "grow": (["grow", _TABLE, "--target", "species", "-o", project], both),
        "show": (["show", project], _PROJECT),
        "edit": (["edit", project, "--leaves", 3, "-o", folder / "edited.treewright"], _PROJECT),
        "evaluate": (["evaluate", project], _PROJECT),
        "predict": (["predict", project, _TABLE, "-o", folder / "scored.csv"], both),
    }
    for name, libraries in _EXPORTS.items():
        words: list[object] = ["export", project, "--format", name, "-o", folder / f"tree.{name}"]
        commands[f"export {name}"] = words, (*_PROJECT, *libraries)
    return commands


def main() -> None:
    print_header(["command", "seconds", "importing its libraries", "ratio"])
    with tempfile.TemporaryDirectory() as folder:
        for name, (words, libraries) in _commands(Path(folder)).items():
            pair = treewright(*words), [sys.executable, "-c", f"import {', '.join(libraries)}"]
            # In turns, so that a busy moment slows both.
            turns = [[measured(command).seconds for command in pair] for _ in range(_REPEATS)]
            own, imports = map(min, zip(*turns, strict=True))
            print_row([name, own, imports, own / imports])


if __name__ == "__main__":
    main()

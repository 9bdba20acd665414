"""The time of each warm command, with its imports and over them, and how to measure a command."""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow.csv
import skops.io
from sklearn.tree import DecisionTreeClassifier

from benchmarks.cases import CASES, Case, run
from benchmarks.timing import print_header, print_row
from engine.export.formats import FORMATS, Group

_ROOT = Path(__file__).parents[1]
# These grow trees of their own, or take only a smaller tree.
_NOT_DEEP = ("tune", "forest", "forest --monotone", "edit --optimise")


@dataclass(frozen=True)
class Usage:
    """What one run of a command took."""

    seconds: float
    cpu_seconds: float
    system_seconds: float
    peak_bytes: int


def treewright(*words: object) -> list[object]:
    return [sys.executable, _ROOT / "main.py", *words]


def measured(command: Sequence[object]) -> Usage:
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
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_stime, peak)


def _models(case: Case) -> dict[str, Path]:
    """Trees to import, about as large as the project's. A split on a date would be refused."""
    pmml, scikit, project = (
        case.folder / f"{case.name}-model.{end}" for end in ("pmml", "skops", "treewright")
    )
    run(*case.growing, "--ignore", "opened", "-o", project)
    run("export", project, "--format", "pmml", "-o", pmml)
    rows = pyarrow.csv.read_csv(case.table).slice(0, 200_000).to_pandas()
    tree = DecisionTreeClassifier(max_leaf_nodes=25_000 if case.name == "deep" else 20, random_state=0)
    skops.io.dump(tree.fit(rows[["age", "income", "amount", "rate"]], rows["y"]), scikit)
    return {"pmml": pmml, "skops": scikit}


def commands(case: Case) -> dict[str, list[object]]:
    project, later, out = case.project, case.later, case.folder / f"{case.name}-out"
    saved = ["-o", out.with_suffix(".treewright")]
    listed: dict[str, list[object]] = {
        "inspect": ["inspect", case.table],
        "grow": [*case.growing, *saved],
        "show": ["show", project],
        "show --json": ["show", project, "--json"],
        "edit --leaves": ["edit", project, "--leaves", 3, *saved],
        "edit --split": ["edit", project, "--split", 0, "age", "--below", "keep", *saved],
        "edit --derive": ["edit", project, "--derive", "share=amount / income", *saved],
        "edit --round": ["edit", project, "--round", 0, *saved],
        "edit --optimise": ["edit", project, "--optimise", 0, *saved],
        "edit --replace-table": ["edit", project, "--replace-table", later, *saved],
        "evaluate": ["evaluate", project, later],
        "segments": ["segments", project, "--against", "approved"],
        "monitor": ["monitor", project, later],
        "predict": ["predict", project, later, "-o", out.with_suffix(".csv")],
        "explain": ["explain", project, later, "--row", 7],
        "tune": ["tune", case.table, "--target", "y", "--search", "random", "--trials", 3, "--folds", 3],
        "forest": ["forest", case.table, "--target", "y", "--trees", 10],
        "forest --monotone": ["forest", case.table, "--target", "y", "--trees", 10, "--monotone", "rate=up"],
    }
    for name, each in FORMATS.items():
        # Slides turn to the icicle by themselves.
        shown = ["--unfolded"] if each.group is Group.PICTURE and name != "pptx" else []
        listed[f"export {name}"] = ["export", project, "--format", name, *shown, "-o", f"{out}{each.suffix}"]
    for name, file in _models(case).items():
        listed[f"import {name}"] = ["import", file, *saved]
        listed[f"import {name}, with the table"] = ["import", file, case.table, "--target", "y", *saved]
    return {name: words for name, words in listed.items() if case.name != "deep" or name not in _NOT_DEEP}


def cpu_seconds(words: list[object]) -> float:
    start = time.process_time()
    run(*words)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, action="append")
    names = parser.parse_args().case or list(CASES)
    # As in a command's own process.
    gc.set_threshold(200_000)
    with tempfile.TemporaryDirectory() as folder:
        small, *cases = (commands(Case(name, Path(folder)).write()) for name in ("small", *names))
        print_header(["CPU seconds", "small, with imports", *names])
        print_row(["--help", min(measured(treewright("--help")).cpu_seconds for _ in range(2))])
        for name, words in small.items():
            run(*words)
            whole = measured(treewright(*words)).cpu_seconds
            print_row([name, whole, *(cpu_seconds(case[name]) if name in case else "" for case in cases)])


if __name__ == "__main__":
    main()

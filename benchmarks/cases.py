"""The inputs on which every command and every action of the window is timed."""

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path

import pyarrow.csv

import main
from benchmarks.tables import loans

_MEASURE = ("--measure", "Lent=SUM(amount)", "--action", 1, "Approve", "--action", 2, "Refer")
# Rows, further columns, and how the tree is grown.
CASES = {
    "small": (1000, 0, ()),
    "long": (1_000_000, 0, ()),
    "wide": (2000, 2000, ()),
    "deep": (400_000, 0, ("--prune", "none", "--min-leaf", 1, "--min-split", 2, "--max-leaves", 50_000)),
}


def run(*words: object) -> None:
    """A command in this process, which keeps its imports."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as said:
        code = main.main(list(map(str, words)))
    if code:
        raise RuntimeError(said.getvalue().strip())


@dataclass(frozen=True)
class Case:
    """A table, a later one like it, and a project with a measure and two actions."""

    name: str
    folder: Path

    @property
    def table(self) -> Path:
        return self.folder / f"{self.name}.csv"

    @property
    def later(self) -> Path:
        return self.folder / f"{self.name}-later.csv"

    @property
    def project(self) -> Path:
        return self.folder / f"{self.name}.treewright"

    @property
    def growing(self) -> list[object]:
        return ["grow", self.table, "--target", "y", *CASES[self.name][2]]

    def write(self) -> "Case":
        """Unless the folder has it from an earlier run."""
        if not self.project.exists():
            rows, columns, _ = CASES[self.name]
            for seed, path in enumerate((self.table, self.later)):
                pyarrow.csv.write_csv(loans(rows, columns, seed), path)
            run(*self.growing, "-o", self.project)
            run("edit", self.project, *_MEASURE, "-o", self.project)
        return self

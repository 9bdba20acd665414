"""Another tool's tree, in the terms that every importer shares. That tool is the tree's maker."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data import arrow
from engine.data.table import ColumnSpec, Kind
from engine.data.text import quoted
from engine.data.values.labels import natural_order, tidy_texts
from engine.errors import InputError
from engine.learning.problem import MOST_CLASSES
from engine.settings import Criterion

LARGEST = sys.float_info.max
# Squares and sums of larger ones would overflow.
LARGEST_FIGURE = 1e100
MOST_FILE_BYTES = 512 * 2**20
_MOST_NODES = 1_000_000
# Nodes times classes, and the categories of all splits together.
_MOST_ENTRIES = 20_000_000
_LARGEST_BITS = int(np.float64(LARGEST).view(np.int64))

EXPLAIN_INSTEAD = (
    "To explain it with a tree, add its predictions to your table as a column, "
    "and grow a tree with that column as the target."
)


@dataclass(eq=False)
class Node:
    """What the file does not say is None."""

    # The number, or the class's position, that the maker predicts.
    value: float | None = None
    rows: float | None = None
    # By class: the rows, and the weights that the maker's probabilities are the shares of.
    counts: Floats | None = None
    weights: Floats | None = None
    # For a numeric target.
    weight: float | None = None
    variance: float | None = None
    fork: Fork | None = None


@dataclass(frozen=True, eq=False)
class Fork:
    """Where each value of one column goes. None is for a value to which the maker gives no prediction."""

    # None if nothing is asked, and there is one target.
    column: int | None
    # One for each label or, for numbers, one for each cut and one for the values above the last.
    targets: Sequence[Node | None]
    blank: Node | None
    unseen: Node | None = None
    cuts: Sequence[float] = ()
    # By name, what the maker does with a blank here, if no branch can do the same.
    gap: str = ""
    # Likewise for the targets, and `unseen`, that are None.
    left_out: str = ""
    # Likewise for a category that it does not know, if it refuses one wherever it would go.
    unknown: str = ""


@dataclass(frozen=True, eq=False)
class Foreign:
    """A whole tree. Its target is the last of the columns."""

    maker: str
    columns: Sequence[ColumnSpec]
    root: Node
    criterion: Criterion
    # Whether the nodes' figures stand in for some that the file lacks.
    lacks_figures: bool = False

    def predicting(self, name: str) -> Foreign:
        *inputs, target = self.columns
        if name in (spec.name for spec in inputs):
            raise InputError(f"{quoted(name)} is one of its inputs, so it cannot be the target.")
        return replace(self, columns=[*inputs, replace(target, name=name)])


class NotReproduced(InputError):
    """The file is sound, and asks for more than a tree here can do."""


def not_reproduced(what: str) -> InputError:
    return NotReproduced(f"It uses {what}, which Treewright cannot reproduce.")


def damaged(fault: str) -> InputError:
    return InputError(f"It is damaged: {fault}.")


def many_trees(kind: str) -> InputError:
    return InputError(f"It is a boosted model, a forest or another ensemble ({kind}). {EXPLAIN_INSTEAD}")


def check_size(nodes: int, classes: int = 0, categories: int = 0) -> None:
    for count, most, what in (
        (nodes, _MOST_NODES, "nodes"),
        (classes, MOST_CLASSES, "classes"),
        (nodes * classes, _MOST_ENTRIES, "counts of classes"),
        (categories, _MOST_ENTRIES, "categories in its splits"),
    ):
        if count > most:
            raise InputError(f"It has more than {most:,} {what}, which is the limit.")


def category_spec(name: str, texts: Sequence[str]) -> tuple[ColumnSpec, list[int]]:
    """A column of these categories, as a table would list them, and each label's position among the texts.

    A cell is read without its outer spaces, and an empty one is blank.
    """
    tidied = tidy_texts(arrow.from_texts(texts))
    positions = {label: at for at, label in enumerate(tidied) if label}
    if len(positions) < sum(map(bool, tidied)):
        raise not_reproduced(f"categories of {quoted(name)} that differ only in their spaces or their type")
    labels = natural_order(positions)
    # Programs write these two in all letter cases.
    is_boolean = {"true", "false"}.issuperset(label.lower() for label in labels)
    spec = ColumnSpec(name, Kind.CATEGORY, tuple(labels), ignores_case=is_boolean, as_stored=False)
    return spec, [positions[label] for label in labels]


def last_passing(passes: Callable[[Floats], Bools], count: int) -> Floats:
    """For each of some tests that hold up to a point, the largest double that passes, or -inf for none.

    So `x <= cut` does just what the test does, whether that is `<`, or rounds to 32 bits, or rescales.
    """
    low, high = np.full(count, -_LARGEST_BITS - 1), np.full(count, _LARGEST_BITS + 1)
    with np.errstate(all="ignore"):
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            passed = passes(_doubles(middle)) | (middle == low)
            low, high = np.where(passed, middle, low), np.where(passed, high, middle)
    return _doubles(low)


def _doubles(ranks: Ints) -> Floats:
    """The doubles of one sign are in the order of their bits."""
    return np.copysign(np.abs(ranks).view(np.float64), ranks)

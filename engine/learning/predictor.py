"""What a tree and a forest share: all that evaluation, importance and prediction ask of either."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.table import ColumnSpec, Table
from engine.errors import InputError
from engine.learning.problem import Problem
from engine.progress import SILENT, Progress
from engine.settings import Settings
from engine.validation.scores import Outcomes


def rows_needed(what: str = "This") -> str:
    """Why something cannot be done or shown for a predictor without rows."""
    return f"{what} needs the table's rows, and the project was saved without them."


class Predictions(NamedTuple):
    """One entry for each row."""

    # The number, or the class's position.
    values: Floats
    # Of shape (rows, classes). None for a numeric target.
    probabilities: Floats | None
    # None for a forest.
    leaves: Ints | None = None


class Predictor(ABC):
    """A tree (Model) or a Forest. It predicts and scores other tables with or without rows of its own."""

    # "tree" or "forest".
    kind: ClassVar[str]
    settings: Settings
    # Ask `has_rows`, and then use `data`.
    problem: Problem | None

    # Fields of a forest and properties of a model. A real property here would hide a field.
    if TYPE_CHECKING:

        @property
        def columns(self) -> tuple[ColumnSpec, ...]:
            """Every column of the table that it was grown on."""

        @property
        def target(self) -> int:
            """A position among the columns."""

        @property
        def costs(self) -> Floats | None:
            """Indexed [actual, predicted]."""

        @property
        def baseline(self) -> tuple[float, ...]:
            """The training rows' mean, or each class's share of their weight."""

        @property
        def gain(self) -> Floats:
            """By column: its share of the gain."""

        @property
        def holdout_rows(self) -> int: ...

    @property
    def has_rows(self) -> bool:
        return self.problem is not None

    @property
    def data(self) -> Problem:
        """The problem, for work that needs the rows."""
        if self.problem is None:
            raise InputError(rows_needed())
        return self.problem

    @property
    def target_spec(self) -> ColumnSpec:
        return self.columns[self.target]

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a numeric target."""
        return self.target_spec.labels

    @property
    def event(self) -> int | None:
        """The position of the class whose rate leads: the chosen one, or the rarer of two in training."""
        if self.settings.event in self.classes:
            return self.classes.index(self.settings.event)
        if len(self.classes) != 2:
            return None
        # Of two that are as common, the second is the likelier to be "yes", "true" or 1.
        return 0 if self.baseline[0] < self.baseline[1] else 1

    @property
    def event_name(self) -> str | None:
        return None if self.event is None else self.classes[self.event]

    @property
    def shown_classes(self) -> tuple[str, ...]:
        return self.target_spec.shown_labels

    @property
    def shown_event(self) -> str | None:
        """For people to read. Settings, JSON and code take `event_name`."""
        return None if self.event is None else self.shown_classes[self.event]

    @property
    def used_columns(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.splits).tolist())

    @property
    def ranked_columns(self) -> list[int]:
        """The used columns, by falling gain."""
        return sorted(self.used_columns, key=lambda column: -self.gain[column])

    @property
    def guess(self) -> float:
        """What is best to predict for every training row alike: the mean, or a class's position."""
        if not self.classes:
            return self.baseline[0]
        shares = np.array(self.baseline)
        return float(shares.argmax() if self.costs is None else (shares @ self.costs).argmin())

    @property
    def title(self) -> str:
        return f"{self.kind.capitalize()} of {self.size_words}"

    @property
    @abstractmethod
    def size_words(self) -> str:
        """Its leaves, or its trees, counted."""

    @property
    @abstractmethod
    def splits(self) -> Ints:
        """By column: how many splits ask about it."""

    @property
    def row_check(self) -> Callable[[Table], None] | None:
        """What raises for rows that it cannot score. Only an imported tree can have any."""
        return None

    @abstractmethod
    def predict(self, table: Table, rows: Ints | None = None, progress: Progress = SILENT) -> Predictions:
        """For a table that has its columns."""

    @abstractmethod
    def outcomes(
        self, table: Table, rows: Ints, weights: Floats | None = None, progress: Progress = SILENT
    ) -> Outcomes:
        """The rows all have a target. `weights` has one value for each row of the table."""

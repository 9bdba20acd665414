"""Everything that an analyst has open, as one immutable value."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from engine.analysis.forest_comparison import are_same_rows
from engine.data.table import Table
from engine.errors import InputError
from engine.export.pictures import View
from engine.learning.forest.forest import Forest
from engine.learning.model import Model
from engine.learning.predictor import rows_needed
from engine.settings import Settings


@dataclass(frozen=True, eq=False)
class Variant:
    """A tree that is kept under a name."""

    name: str
    model: Model


@dataclass(frozen=True)
class Opening:
    """One look at the sealed rows."""

    # ISO 8601, with the offset from UTC.
    time: str
    # What was seen, in words.
    result: str


@dataclass(frozen=True, eq=False)
class Project:
    """A table, its settings and its trees. Operations make a new one, and never change this."""

    # The table as the next tree will see it. Each model keeps the one that it was grown on.
    # None if the project was saved without its rows.
    table: Table | None
    # As the user left them, not resolved.
    settings: Settings = field(default_factory=Settings)
    model: Model | None = None
    variants: tuple[Variant, ...] = ()
    forest: Forest | None = None
    # The model's folded nodes when it was saved; None leaves the choice to the window.
    folded: frozenset[int] | None = None
    # Only ever added to: a look at the sealed rows cannot be taken back. See `with_openings_of`.
    openings: tuple[Opening, ...] = ()
    # The key of what the diagram is coloured by. Empty for the usual colours.
    colouring: str = ""
    # As it was when the project was saved.
    view: View = field(default_factory=View)

    @property
    def shown(self) -> Model:
        """The tree in view, for work that needs one."""
        if self.model is None:
            raise InputError("There is no tree yet.")
        return self.model

    @property
    def rows(self) -> Table:
        """The table, for work that needs it."""
        if self.table is None:
            raise InputError(rows_needed())
        return self.table

    def variant_of(self, model: Model | None) -> Variant | None:
        return next((variant for variant in self.variants if variant.model is model), None)

    @property
    def models(self) -> list[Model]:
        """The open one and the variants'."""
        return [*([self.model] if self.model else []), *(variant.model for variant in self.variants)]

    @property
    def has_stale_forest(self) -> bool:
        """Whether the forest learned from other rows than the open tree did. It takes the rows to tell."""
        forest, model = self.forest, self.model
        if forest is None or model is None or not (forest.has_rows and model.has_rows):
            return False
        return not are_same_rows(forest.data, model.data)

    def with_opening(self, result: str) -> Project:
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        return replace(self, openings=(*self.openings, Opening(now, result)))

    def with_openings_of(self, present: Project) -> Project:
        """For a return to this project from the present one, as by Undo."""
        return (
            self if len(self.openings) >= len(present.openings) else replace(self, openings=present.openings)
        )

    @property
    def openings_words(self) -> str:
        count = len(self.openings)
        return {0: "never opened", 1: "opened once"}.get(count, f"opened {count:,} times")


def model_in(project: Project, path: Path) -> Model:
    """`path` is the file that the project was opened from."""
    if project.model is None:
        raise InputError(f"{path} holds no tree yet.")
    return project.model

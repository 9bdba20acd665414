"""Everything that an analyst has open, as one immutable value."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from engine.analysis.forest_comparison import are_same_rows
from engine.data.table import Table
from engine.data.text import counted
from engine.errors import InputError
from engine.export.pictures import View
from engine.learning.forest.forest import Forest
from engine.learning.model import Model
from engine.learning.predictor import Predictor, rows_needed
from engine.learning.problem import Problem, Role, Seal
from engine.learning.sealing import found_in, have_same_rows, moved, seal_of, seen_rows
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
    # Only ever added to: a look at the sealed rows cannot be taken back. See `with_record_of`.
    openings: tuple[Opening, ...] = ()
    # The key of what the diagram is coloured by. Empty for the usual colours.
    colouring: str = ""
    # As it was when the project was saved.
    view: View = field(default_factory=View)
    # Of the table's rows, from the first tree or forest that had sealed ones. Like a look, it outlasts Undo.
    seal: Seal | None = None
    # Those of the tables that it has replaced, whose rows variants keep.
    earlier_seals: tuple[tuple[Table, Seal], ...] = ()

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
    def problems(self) -> list[Problem]:
        """The rows of the open tree, the variants and the forest."""
        return [each.data for each in (*self.models, self.forest) if each is not None and each.has_rows]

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

    def with_record_of(self, present: Project) -> Project:
        """For a return to this project from the present one, as by Undo. The seals and the looks stay."""
        seal = self.seal if self.seal or self.table is None else present.seal_on(self.table)
        openings = max(self.openings, present.openings, key=len)
        earlier = max(self.earlier_seals, present.earlier_seals, key=len)
        if seal is self.seal and openings is self.openings and earlier is self.earlier_seals:
            return self
        return replace(self, seal=seal, openings=openings, earlier_seals=earlier)

    def seal_for(self, predictor: Predictor) -> Seal | None:
        """Those of the tree's or forest's rows that are sealed now, or were when its table was replaced."""
        if self.table is None or not predictor.has_rows:
            return None
        table = predictor.data.table
        if have_same_rows(table, self.table):
            return self.seal
        earlier = self.earlier_seal(table)
        found = self.seal and found_in(self.seal, self.table, table, self.settings.target)
        if found is None or not found.rows.any():
            return earlier
        return replace(earlier, rows=earlier.rows | found.rows) if earlier else found

    def earlier_seal(self, table: Table) -> Seal | None:
        return next((seal for own, seal in self.earlier_seals if have_same_rows(own, table)), None)

    def seal_on(self, table: Table) -> Seal | None:
        """The seal, in the rows of this table."""
        return self.earlier_seal(table) or (self.seal and moved(self.seal, self.rows, table, self.settings))

    def with_table(self, table: Table, settings: Settings) -> Project:
        seal = self.seal and moved(self.seal, self.rows, table, settings)
        made = replace(self, table=table, settings=settings, seal=seal)
        return made._remembering(self.rows, self.seal) if self.seal else made

    def _remembering(self, table: Table, seal: Seal) -> Project:
        if have_same_rows(table, self.rows) or self.earlier_seal(table):
            return self
        return replace(self, earlier_seals=(*self.earlier_seals, (table, seal)))

    def with_seal_of(self, problem: Problem) -> Project:
        """The first problem to have sealed rows gives the project its seal."""
        if self.seal or self.table is None or not problem.settings.sealed or Role.SEALED not in problem.roles:
            return self
        seal = self.earlier_seal(problem.table) or seal_of(problem, self.problems)
        made = replace(self, seal=moved(seal, problem.table, self.table, self.settings))
        return made._remembering(problem.table, seal)

    def having_learned(self, problem: Problem) -> Project:
        """For work on these rows. Without a sealed share it takes in the sealed ones, which is a look."""
        if self.seal is None:
            return self.with_seal_of(problem)
        if not have_same_rows(problem.table, self.rows):
            return self
        seen = int((self.seal.rows & seen_rows(problem)).sum())
        look = f"Grown without a sealed test, with {counted(seen, 'sealed row')}"
        is_known = not seen or any(opening.result == look for opening in self.openings)
        return self if is_known else self.with_opening(look)

    @property
    def openings_words(self) -> str:
        count = len(self.openings)
        return {0: "never opened", 1: "opened once"}.get(count, f"opened {count:,} times")


def model_in(project: Project, path: Path) -> Model:
    """`path` is the file that the project was opened from."""
    if project.model is None:
        raise InputError(f"{path} holds no tree yet.")
    return project.model

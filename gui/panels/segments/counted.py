"""The segments of a table that stays in its database."""

from __future__ import annotations

from dataclasses import dataclass

from engine.analysis.segments import tally_suits
from engine.analysis.swap_set import Decisions, OldPolicy
from engine.data.location import Database
from engine.learning.model import Model
from engine.learning.samples import ScoredRows
from engine.progress import Progress


@dataclass(frozen=True, eq=False)
class CountedTable:
    """What a database gave for one tree and one old policy."""

    database: Database
    model: Model
    policy: OldPolicy | None
    sample: ScoredRows
    old: Decisions | None

    def suits(self, model: Model, policy: OldPolicy | None) -> bool:
        return tally_suits(self.model, model) and policy in (None, self.policy)


def count_table(
    model: Model, policy: OldPolicy | None, database: Database, progress: Progress
) -> CountedTable:
    from engine.export.counting.counter import count_segments

    sample, old = count_segments(model, database, None if policy is None else policy.basis, progress)
    return CountedTable(database, model, policy, sample, old)

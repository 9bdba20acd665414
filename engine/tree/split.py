"""The question that one node asks."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Split:
    """Numbers, dates and ordered columns have `cuts`; categories have `groups`.

    A value goes to the first branch whose cut it does not exceed, or else to branch `len(cuts)`.
    A branch past those, or with an empty group, is for blanks alone. So "present against blank"
    on a number has no cuts, two branches and `blank=1`.
    """

    column: int
    branches: int
    # The branch for blanks.
    blank: int
    # The branch for categories in no group, and for values that are none of the column's labels.
    unseen: int
    cuts: tuple[float, ...] = ()
    # Label positions, one tuple a branch.
    groups: tuple[tuple[int, ...], ...] = ()
    # Whether the blank branch was learned or chosen, and is therefore worth naming on the branch.
    saw_blanks: bool = False

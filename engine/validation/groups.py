"""Rows that belong together, and so must stay on one side: copies of a row, and those of one identifier.

pattern: The values of a row, in the columns that are compared.
neighbour: A pattern that differs from another in one column. Where rows repeat by chance, as in a table of a
    few categories, most patterns have one. A copied row stands alone.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.data.formulas.columns import named_by
from engine.data.profile import identifies_individuals, reasons_to_set_aside
from engine.data.table import Column, ColumnSpec, Table
from engine.jit import kernel

Hashes = NDArray[np.uint64]

# Below this share of the rows, repeats are strays.
STRAY_SHARE = 0.05
_FEWEST_PATTERNS, _FEWEST_PATTERNS_OF_A_REPEATED_TABLE = 20, 50
# A pattern with more rows than this is a common case, unless it stands alone among rarer ones.
_MOST_COPIES = 20
_PATTERNS_TRIED, _VALUES_TRIED, _COLUMNS_TRIED = 200, 32, 64
_COLUMNS_FIRST, _ROWS_FIRST = 5, 10_000
# An identifier with this share of the rows, such as 0 for every guest, names nobody.
_PLACEHOLDER_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Groups:
    """Which rows of a table belong together."""

    # One a row, from 0 and below the number of rows. The rows of a group have the same.
    ids: Ints
    # The column that names the groups, or None if they are all copies.
    column: str | None = None

    def of(self, rows: Ints) -> Ints:
        """These rows' groups, numbered from 0 without gaps, in an order that other rows do not affect."""
        ids = self.ids[rows]
        return (np.cumsum(np.bincount(ids) > 0, dtype=np.int32) - 1)[ids]

    def widen_intervals(self, rows: Ints) -> bool:
        """Whether counting these rows as independent could make a variance too small by a twentieth."""
        sizes = np.bincount(self.ids[rows])
        return bool(sizes @ sizes > 1.05 * len(rows))


def find_groups(
    table: Table,
    target: str,
    column: str | None,
    unseen: Collection[str] = (),
    seen: Collection[str] = (),
    are_surely_distinct: Callable[[Sequence[Column]], bool] = lambda _: False,
) -> Groups | None:
    """By the named column, or else by a repeating identifier, and by copies. None if every row is alone.

    Copies may differ in the columns that are set aside or `unseen`, but not in those that are `seen`.
    `are_surely_distinct` may know, from the compared inputs, that there are none to look for.
    """
    hidden = [
        each.name != target and each.name not in seen and (reason is not None or each.name in unseen)
        for each, reason in zip(table.columns, reasons_to_set_aside(table), strict=True)
    ]
    shown = {each.name for each, is_hidden in zip(table.columns, hidden, strict=True) if not is_hidden}
    specs = table.specs
    # What is made from compared columns tells no rows apart, so adding it must not move the holdout.
    own = [at for at, spec in enumerate(specs) if not spec.formula or _tells_apart(specs, spec, shown)]
    compared = Table(tuple(table.columns[at] for at in own))
    alone = ids = np.arange(table.rows, dtype=np.int32)
    if not are_surely_distinct(
        [each for each in compared.columns if each.name in shown and each.name != target]
    ):
        ids = _copies(compared, [hidden[at] for at in own])
    column, named = (column, _holders(table[column])) if column else _repeating_identifier(table, target)
    if named is not None:
        shares_a_name = np.bincount(named)[named] > 1
        ids = np.where(shares_a_name, named, named[ids])
    return None if np.array_equal(ids, alone) else Groups(ids, column)


def _tells_apart(specs: Sequence[ColumnSpec], derived: ColumnSpec, shown: set[str]) -> bool:
    sources = set(named_by(specs, derived.name).values())
    return derived.name in shown and not derived.is_automatic and not sources <= shown


def _holders(column: Column) -> Ints:
    """For each row, the first with its value. A blank is like no other."""
    firsts = _first_equal(row_hashes([(0, column.values)]))
    return np.where(np.isnan(column.values), np.arange(len(firsts), dtype=np.int32), firsts)


def _repeating_identifier(table: Table, target: str) -> tuple[str | None, Ints | None]:
    """Of several, the one with the fewest groups, as a customer holds their orders."""
    alone, fewest = np.arange(table.rows, dtype=np.int32), table.rows
    found: tuple[str | None, Ints | None] = None, None
    for column in table.columns:
        if column.name != target and identifies_individuals(column):
            ids = _holders(column)
            ids = np.where(np.bincount(ids)[ids] > _PLACEHOLDER_SHARE * table.rows, alone, ids)
            if (count := int(np.count_nonzero(ids == alone))) < fewest:
                found, fewest = (column.name, ids), count
    return found


def _copies(table: Table, hidden: Sequence[bool]) -> Ints:
    """For each row, the first of which it is a copy, or itself."""
    alone = np.arange(table.rows, dtype=np.int32)
    compared = [(at, column.values) for at, column in enumerate(table.columns) if not hidden[at]]
    if _few_tell_all_apart(compared):
        return alone
    hashes = row_hashes(compared)
    firsts = _first_equal(hashes)
    repeats = np.count_nonzero(firsts != alone)
    if not repeats:
        return alone
    if repeats < STRAY_SHARE * table.rows and any(hidden):
        # A few rows that are alike but for a name or a number are different cases.
        others = row_hashes((at, column.values) for at, column in enumerate(table.columns) if hidden[at])
        firsts = _first_equal(hashes + others)
    counts = np.bincount(firsts)
    patterns, repeated = np.flatnonzero(counts), np.flatnonzero(counts > 1)
    if not len(repeated) or len(patterns) < _FEWEST_PATTERNS:
        return alone

    tried = repeated[:: -(-len(repeated) // _PATTERNS_TRIED)]
    common = np.flatnonzero(counts > _MOST_COPIES)[:_PATTERNS_TRIED]
    crowded = _have_neighbours(compared, hashes, patterns, np.append(tried, common))
    if crowded[: len(tried)].mean() < 0.5 and table.rows <= _MOST_COPIES * len(patterns):
        return np.where(np.isin(firsts, common[crowded[len(tried) :]]), alone, firsts)
    # Chance does not make every count a multiple of one number: the whole table was repeated.
    times = int(np.gcd.reduce(counts[patterns]))
    if times == 1 or len(patterns) < _FEWEST_PATTERNS_OF_A_REPEATED_TABLE:
        return alone
    order, ids = np.argsort(firsts, kind="stable"), np.empty_like(alone)
    ids[order] = np.repeat(order[::times], times)
    return ids


def _few_tell_all_apart(columns: Sequence[tuple[int, Floats]]) -> bool:
    """Whether a few columns tell all rows apart, as measurements do. The first rows are tried first."""
    if len(columns) < 2 * _COLUMNS_FIRST:
        return False
    some = columns[:: -(len(columns) // _COLUMNS_FIRST + 1)]
    for rows in (slice(_ROWS_FIRST), slice(None)):
        hashes = row_hashes((at, values[rows]) for at, values in some)
        # Several times faster than finding which are equal.
        hashes.sort()
        if (hashes[1:] == hashes[:-1]).any():
            return False
    return True


def _have_neighbours(
    columns: Sequence[tuple[int, Floats]], hashes: Hashes, patterns: Ints, rows: Ints
) -> Bools:
    """Whether each of the rows becomes another row of the table when one of its values is exchanged."""
    donors = np.random.default_rng(0).choice(patterns, min(len(patterns), 1000), replace=False)
    trials = [np.zeros((len(rows), 0), np.uint64)]
    for at, values in columns[:: -(-len(columns) // _COLUMNS_TRIED)]:
        if not _is_fine(values[donors]):
            own, offered = row_hashes([(at, values[rows])]), np.unique(row_hashes([(at, values[donors])]))
            trials.append((hashes[rows] - own)[:, None] + offered[:_VALUES_TRIED])
    changed = np.hstack(trials)
    firsts = _first_equal(np.append(hashes[patterns], changed))[len(patterns) :].reshape(changed.shape)
    return np.asarray(((firsts < len(patterns)) & (changed != hashes[rows, None])).any(axis=1))


def _is_fine(values: Floats) -> bool:
    """Whether it is measured so finely that rows hardly agree in it by chance."""
    different = np.unique(values[~np.isnan(values)]) / 2
    if len(different) < max(3, len(values) / 4):
        return False
    return bool((different[-1] - different[0]) / (10 * len(different)) > np.diff(different).min())


def row_hashes(columns: Iterable[tuple[int, Floats]]) -> Hashes:
    """One a row: a sum over the columns, so that one column's part can be exchanged."""
    own = list(columns)
    sums = np.zeros(len(own[0][1]), np.uint64)
    for position, values in own:
        _add_hashes(sums, values, position)
    return sums


@kernel
def _add_hashes(sums: Hashes, values: Floats, position: int) -> None:
    salt = np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    for row in range(len(sums)):
        # Blanks have many bit patterns, and zero has two.
        value = np.float64(values[row] + 0.0 if values[row] == values[row] else np.inf)
        # The finishing steps of SplitMix64.
        bits = value.view(np.uint64) + salt
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        sums[row] += bits ^ (bits >> np.uint64(31))


@kernel
def _first_equal(hashes: Hashes) -> Ints:
    """For each, the place of the first that equals it, by a hash table with linear probing."""
    size = 2
    while size < 2 * len(hashes):
        size *= 2
    slots, firsts = np.full(size, -1, np.int32), np.empty(len(hashes), np.int32)
    for place in range(len(hashes)):
        slot = np.int64(hashes[place] & np.uint64(size - 1))
        while slots[slot] >= 0 and hashes[slots[slot]] != hashes[place]:
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot] = place
        firsts[place] = slots[slot]
    return firsts

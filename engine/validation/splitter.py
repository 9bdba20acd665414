"""The one source of training and test rows: holdouts, folds and bootstrap draws.

Whoever asks gets pairs of rows, and must assume neither that a pair holds all the rows, nor that the folds
test every row. Rows are positions in the table.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.data.table import Column, Table
from engine.jit import kernel
from engine.settings import Settings
from engine.validation.groups import STRAY_SHARE, Groups

# The random streams of one seed.
_FOLDS, _SHARES = 1, 2
# The earliest share of the rows, which forward folds only learn from. Less would favour too small a tree.
_NEVER_TESTED = 0.5
_LARGEST_STRAY = 20


class Purpose(IntEnum):
    """What rows are drawn for. Each number enters the seed, so saved projects rely on it."""

    HOLDOUT = 0
    SEALED = 1
    PRUNING = 2
    SAMPLE = 3
    FOREST = 4
    STABILITY = 8
    DISTILLATION = 10


@dataclass(frozen=True, eq=False)
class Division:
    """Rows to learn from, and other rows to judge the result on."""

    train: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Bootstrap(Division):
    """A draw with replacement. Its test rows are those that are out of the bag."""

    # How often each of `train` was drawn.
    counts: Ints
    table_rows: int

    def weights(self, weights: Floats | None) -> Floats:
        """One for each row of the table, as `weights` has. A row counts as often as it was drawn."""
        drawn = np.zeros(self.table_rows)
        drawn[self.train] = self.counts if weights is None else self.counts * weights[self.train]
        return drawn


@dataclass(frozen=True, eq=False)
class Folds:
    """The divisions of one cross-validation. Each is made when it is asked for, to spare memory."""

    _rows: Ints
    # The fold that tests each of the rows, or -1.
    _numbers: Ints
    _count: int
    # Whether a fold learns only from the rows before those that it tests.
    runs_forward: bool = False

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, fold: int) -> Division:
        trains = self._numbers < fold if self.runs_forward else self._numbers != fold
        return Division(self._rows[trains], self._rows[self._numbers == fold])

    def __iter__(self) -> Iterator[Division]:
        return (self[fold] for fold in range(len(self)))

    @property
    def tested(self) -> Ints:
        """The rows that some fold tests."""
        return self._rows[self._numbers >= 0] if self.runs_forward else self._rows


@dataclass(frozen=True, eq=False)
class Splitter:
    """Divides rows by time if the settings name one, and else at random, stratified by the target.

    A group stays on one side. Rows that are all of one group, or of one time, are divided as if there were
    none, so that any node can still be grown and pruned.
    """

    table: Table
    settings: Settings
    groups: Groups | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads."""
        return tuple(filter(None, (self.settings.target, self.settings.holdout_time)))

    def hold_out(self, rows: Ints, share: float, purpose: Purpose) -> Division:
        """Tests on about that share of the rows. At random, every class keeps a row to train on."""
        if share <= 0 or not len(rows):
            return Division(rows, rows[:0])
        # A sample stands for all the rows, and nothing is judged on the rest.
        is_sample = purpose is Purpose.SAMPLE
        if not is_sample and (times := self._times(rows)) is not None:
            is_late = times >= _first_times(times, np.array([1 - share]))[0]
            return Division(rows[~is_late], rows[is_late])

        def deal(count: int) -> Ints:
            return _evenly_spread(count, float(share))

        target, groups = self._target, None if is_sample else self.groups_of(rows)
        is_test = self._dealt(rows, groups, deal, self.settings.seed + purpose, _SHARES) > 0
        labels = target.codes[rows] if target.kind.has_labels else np.zeros(len(rows), np.int32)
        trained, tested = np.bincount(2 * labels + is_test, minlength=2 * labels.max() + 2).reshape(-1, 2).T
        for label in np.flatnonzero((trained == 0) & (tested > 0)):
            first = np.argmax(labels == label)
            is_test[first if groups is None else groups == groups[first]] = False
        # This is several times as quick as indexing by a random mask.
        return Division(rows.compress(~is_test), rows.compress(is_test))

    def hold_out_matching(self, rows: Ints, matches: Bools) -> Division:
        """Tests on the rows that match. Their copies, and the rest of a named group, are on neither side."""
        trains = ~matches
        if (groups := self._binding_groups(rows)) is not None:
            trains = np.bincount(groups, matches)[groups] == 0
        return Division(rows[trains], rows[matches])

    def folds(self, rows: Ints, count: int | None = None) -> Folds:
        """As many as the settings say, unless told, and fewer if the rows, groups or times are too few."""
        count = count or self.settings.folds
        if (times := self._times(rows)) is not None:
            starts = _first_times(times, np.linspace(_NEVER_TESTED, 1, count, endpoint=False))
            return Folds(rows, np.searchsorted(starts, times, "right") - 1, len(starts), runs_forward=True)
        groups = self.groups_of(rows)
        most = min(count, len(rows) if groups is None else int(groups.max()) + 1)
        numbers = self._dealt(rows, groups, lambda size: np.arange(size) % most, self.settings.seed, _FOLDS)
        return Folds(rows, numbers, most)

    def bootstrap(self, rows: Ints, purpose: Purpose, number: int) -> Bootstrap:
        """The draw of this number: as many rows, or whole groups, as there are."""
        groups = self.groups_of(rows)
        size = len(rows) if groups is None else int(groups.max()) + 1
        # numpy promises that the raw stream never changes, so a saved forest's draws can be made again.
        raw = np.random.PCG64([self.settings.seed, purpose.value, number]).random_raw(size)
        places = (raw >> np.uint64(32)) * np.uint64(size) >> np.uint64(32)
        counts = np.bincount(places.view(np.int64), minlength=size)
        counts = counts if groups is None else counts[groups]
        drawn = np.flatnonzero(counts > 0)
        return Bootstrap(rows[drawn], rows.compress(counts == 0), counts[drawn], self.table.rows)

    def halves(self, rows: Ints, most: int) -> tuple[Division, ...]:
        """Two folds of a sample, for a quick check whose answer should not hang on the seed."""
        random = np.random.default_rng(0)
        sample = random.choice(rows, min(most, len(rows)), replace=False)
        groups = self.groups_of(sample)
        if groups is None:
            first, second = np.split(sample, [len(sample) // 2])
        else:
            is_first = random.permutation(int(groups.max()) + 1)[groups] % 2 == 0
            first, second = sample[is_first], sample[~is_first]
        return Division(first, second), Division(second, first)

    def groups_of(self, rows: Ints) -> Ints | None:
        """As `Groups.of`, or None if these rows are all alone or all together."""
        if self.groups is None or not len(rows):
            return None
        groups = self.groups.of(rows)
        return groups if 0 < groups.max() < len(rows) - 1 else None

    def kept_together(self, rows: Ints) -> Ints | None:
        """The groups that no holdout of these rows parts."""
        is_chosen = self.settings.holdout_time or self.settings.holdout_where
        return self._binding_groups(rows) if is_chosen else self.groups_of(rows)

    def are_later(self, rows: Ints, others: Ints) -> bool:
        """Whether all the rows come after all the others in the holdout's time."""
        times = self._times(np.append(rows, others)) if len(rows) else None
        return times is not None and bool(times[: len(rows)].min() > times[len(rows) :].max())

    def _binding_groups(self, rows: Ints) -> Ints | None:
        """A time or a condition that the user chose overrules an identifier that they did not."""
        is_guessed = self.groups is not None and self.groups.column and not self.settings.holdout_group
        return None if self.groups is None or is_guessed else self.groups.of(rows)

    @property
    def _target(self) -> Column:
        return self.table[self.settings.target]

    def _times(self, rows: Ints) -> Floats | None:
        """A group has the time of its latest row. None if there are no two times to tell apart."""
        if not self.settings.holdout_time or not len(rows):
            return None
        times = self.table[self.settings.holdout_time].values[rows]
        if (groups := self._binding_groups(rows)) is not None:
            latest = np.full(groups.max() + 1, -np.inf)
            np.maximum.at(latest, groups, times)
            times = latest[groups]
        return times if times.min() < times.max() else None

    def _dealt(self, rows: Ints, groups: Ints | None, deal: Callable[[int], Ints], *seed: int) -> Ints:
        """Each row's part. `deal` gives the parts of so many rows or groups, which stand in strata."""
        values = self._target.values[rows]
        if groups is None:
            return self._dealt_in_strata(values, deal, seed)
        sizes = np.bincount(groups)
        if len(rows) - len(sizes) < STRAY_SHARE * len(rows) and sizes.max() <= _LARGEST_STRAY:
            # Strays join their first row, and all the others stay where they would be without them.
            parts, firsts = self._dealt_in_strata(values, deal, seed), np.full(len(sizes), len(rows))
            np.minimum.at(firsts, groups, np.arange(len(rows)))
            if np.array_equal(np.bincount(parts[firsts]) > 0, np.bincount(parts) > 0):
                return parts.take(firsts[groups])
        if self._target.kind.has_labels:
            # A group stands with its rarest class, so that rare events are spread evenly.
            codes = values.astype(np.intp)
            rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable")).astype(np.float64)
            typical = np.full(len(sizes), np.inf)
            np.minimum.at(typical, groups, rarity[codes])
        else:
            typical = np.bincount(groups, values) / sizes
        parts = self._dealt_in_strata(typical, deal, seed, np.log2(sizes / sizes.mean()).astype(np.int16))
        if not parts.any():
            # Less than half a group was asked for.
            parts[np.argmin(sizes)] = 1
        return parts[groups]

    def _dealt_in_strata(
        self, values: Floats, deal: Callable[[int], Ints], seed: tuple[int, ...], sizes: Ints | None = None
    ) -> Ints:
        """A stratum is a class or a run of similar numbers, and within that a size. Each is shuffled."""
        order = np.random.default_rng(seed).permutation(len(values))
        if sizes is not None:
            order = order[np.argsort(sizes[order], kind="stable")]
        if not self._target.kind.has_labels:
            edges = np.sort(values[order[:2000]])[:: max(1, min(len(values), 2000) // 10)]
            values = np.searchsorted(edges, values).astype(np.float64)
        strata, parts = values.astype(np.uint16)[order], np.zeros(len(values), np.int32)
        turns = np.zeros(int(strata.max(initial=0)) + 2, np.int64)
        _deal_out(order, strata, deal(len(values)).astype(np.int32, copy=False), turns, parts)
        return parts


@kernel
def _evenly_spread(count: int, share: float) -> Ints:
    """Ones, as that share of so many, among zeros."""
    parts = np.empty(count, np.int32)
    for place in range(count):
        parts[place] = np.floor((place + 1) * share + 0.5) - np.floor(place * share + 0.5)
    return parts


@kernel
def _deal_out(order: Ints, strata: NDArray[np.uint16], dealt: Ints, turns: Ints, parts: Ints) -> None:
    """As if `order` were sorted stably by `strata`, its members get `dealt` in turn. The rest start as 0."""
    for stratum in strata:
        turns[stratum + 1] += 1
    for later in range(1, len(turns)):
        turns[later] += turns[later - 1]
    for place in range(len(order)):
        part = dealt[turns[strata[place]]]
        turns[strata[place]] += 1
        if part:
            parts[order[place]] = part


def _first_times(times: Floats, shares: Floats) -> Floats:
    """The times that have, as nearly as ties allow, those shares of the rows before them. Never the first."""
    different, counts = np.unique(times, return_counts=True)
    before = np.cumsum(counts[:-1]) / len(times)
    return np.unique(different[1 + np.searchsorted((before[:-1] + before[1:]) / 2, shares)])

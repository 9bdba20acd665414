"""A project's seal: the rows of its first sealed draw, which every later tree and forest keeps back too."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import counted
from engine.errors import InputError
from engine.learning.problem import Problem, Role, Seal, groups_for, prepare
from engine.notes import Note, Wording
from engine.settings import Settings
from engine.validation.groups import Groups, Hashes, row_hashes
from engine.validation.splitter import Purpose, Splitter

_SHARE_STAYS = Wording(
    "sealed-share-stays", "The same {share} of the rows stay sealed, as trees have seen the others."
)
_TAKEN_IN = Wording("sealed-taken-in", "A sealed share of 0 takes in the sealed rows, and counts as a look.")
_NONE_USABLE = Wording(
    "sealed-unusable", "None of the project's sealed rows is among these, so there is no sealed test."
)
_OF_KNOWN_GROUPS = Wording(
    "sealed-in-groups", "The sealed test has {rows} with a copy, or a row of the same group, in training."
)
_NOT_LATEST = Wording("sealed-not-latest", "The sealed rows were drawn earlier, and are not the latest.")

# The window asks at every click, and matching two long tables is slow.
_found: WeakKeyDictionary[Seal, WeakKeyDictionary[Table, Seal]] = WeakKeyDictionary()


def seen_rows(problem: Problem) -> Bools:
    """Those that a tree is grown or scored on."""
    return problem.roles < Role.SEALED.value


def have_same_rows(table: Table, other: Table) -> bool:
    return table.cells is other.cells and table.rows == other.rows


def seal_of(first: Problem, others: Iterable[Problem] = ()) -> Seal:
    """It settles the rows that `first` left out too, so that no later choice can. None that `others` saw."""
    roles, settings = first.roles, first.settings
    if settings.weight is not None:
        with suppress(InputError):
            # Rows without a weight were drawn with the rest.
            drawn = prepare(first.table, replace(settings, weight=None)).roles
            roles = drawn if (drawn == roles)[roles < Role.UNUSABLE.value].all() else roles
    settled = roles < Role.UNUSABLE.value
    for other in others:
        if have_same_rows(other.table, first.table):
            settled |= seen_rows(other)
    return _completed(Seal(roles == Role.SEALED.value, settings.sealed), settled, first.splitter)


def moved(seal: Seal, old: Table, new: Table, settings: Settings) -> Seal | None:
    """For a table that takes another's place. None if they have no row in common."""
    if have_same_rows(old, new):
        return seal
    places = _places_in(old, new, settings.target)
    settled = places >= 0
    if not settled.any():
        return None
    groups: Groups | None = None
    if not settled.all():
        with suppress(InputError):
            groups = groups_for(new, settings)
    return _completed(
        replace(seal, rows=seal.rows[places] & settled), settled, Splitter(new, settings, groups)
    )


def found_in(seal: Seal, own: Table, other: Table, target: str) -> Seal:
    """The sealed rows of its `own` table that the other has too. No further row is drawn."""
    known = _found.setdefault(seal, WeakKeyDictionary())
    if other not in known:
        places = _places_in(own, other, target)
        known[other] = replace(seal, rows=seal.rows[places] & (places >= 0))
    return known[other]


def _completed(seal: Seal, settled: Bools, splitter: Splitter) -> Seal:
    """A row that is not settled goes with its group, and the seal's share of the others is sealed."""
    rows, is_free = seal.rows.copy(), ~settled
    if not is_free.any():
        return seal
    if (groups := splitter.kept_together(np.arange(len(rows)))) is not None:
        rows |= is_free & (np.bincount(groups, rows) > 0)[groups]
        is_free &= (np.bincount(groups, settled) == 0)[groups]
    # These rows need have no target, so the draw is stratified by a constant.
    columns, settings = [Column(ColumnSpec("target", Kind.NUMBER), np.zeros(len(rows)))], splitter.settings
    draws: list[tuple[Bools, str | None]] = [(is_free, None)]
    if time := next((each for each in splitter.table.columns if each.name == settings.holdout_time), None):
        columns.append(Column(ColumnSpec("time", Kind.NUMBER), time.values))
        draws = [(is_free & np.isnan(time.values), None), (is_free & ~np.isnan(time.values), "time")]
    for among, by in draws:
        own = replace(settings, target="target", holdout_time=by, holdout_where=(), seed=0)
        drawing = Splitter(Table(tuple(columns)), own, splitter.groups)
        rows[drawing.hold_out(np.flatnonzero(among), seal.share, Purpose.SEALED).test] = True
    return replace(seal, rows=rows)


def _places_in(old: Table, new: Table, target: str) -> Ints:
    """Each new row's place in the old table, or -1. Its target may have become known since."""
    earlier = {column.name: column for column in old.columns if not column.spec.formula}
    pairs = [
        (earlier[column.name].values, _in_terms_of(earlier[column.name], column))
        for column in new.columns
        if column.name in earlier
        and column.name != target
        and column.kind.has_labels == earlier[column.name].kind.has_labels
    ]
    if not pairs:
        return np.full(new.rows, -1)
    places = _paired(*(row_hashes(enumerate(side)) for side in zip(*pairs, strict=True)))
    unchanged = sum(np.array_equal(before, after, equal_nan=True) for before, after in pairs)
    # The same rows in the same order, with a few columns mended or read in another way.
    is_mended = (places < 0).any() and 2 * unchanged > len(pairs)
    return np.arange(new.rows) if is_mended else places


def _paired(before: Hashes, after: Hashes) -> Ints:
    """The place of each later hash among the earlier, or -1. Equal ones pair off in their order."""
    old_order, new_order = np.argsort(before, kind="stable"), np.argsort(after, kind="stable")
    before, after = before[old_order], after[new_order]
    at = np.searchsorted(before, after) + np.arange(len(after)) - np.searchsorted(after, after)
    is_found = at < np.searchsorted(before, after, "right")
    places = np.full(len(after), -1)
    places[new_order[is_found]] = old_order[at[is_found]]
    return places


def _in_terms_of(known: Column, column: Column) -> Floats:
    if not column.kind.has_labels:
        return column.values
    places = {label: at for at, label in enumerate(known.spec.labels)}
    values = np.array([*(places.get(label, -1) for label in column.spec.labels), np.nan])
    return values[np.nan_to_num(column.values, nan=-1).astype(np.intp)]


def seal_notes(problem: Problem, seal: Seal | None) -> list[Note]:
    """Where the sealed rows are not those that the settings ask for, since they were drawn under others."""
    if seal is None:
        return []
    if not problem.settings.sealed:
        return [_TAKEN_IN()]
    sealed, train, notes = problem.rows(Role.SEALED), problem.rows(), []
    if not len(sealed):
        return [_NONE_USABLE()]
    if problem.settings.sealed != seal.share:
        notes.append(_SHARE_STAYS(share=f"{100 * seal.share:g}%"))
    if (groups := problem.splitter.kept_together(np.append(sealed, train))) is not None and (
        tied := int(np.isin(groups[: len(sealed)], groups[len(sealed) :]).sum())
    ):
        notes.append(_OF_KNOWN_GROUPS(rows=counted(tied, "row")))
    return notes if problem.seals_latest or not problem.settings.holdout_time else [*notes, _NOT_LATEST()]

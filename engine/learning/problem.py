"""A table made ready for learning: the target, the columns to use, and each row's part."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.data.filters import matching_rows, parse_test, tested_columns
from engine.data.formulas.columns import made_from
from engine.data.formulas.date_parts import date_of, with_date_parts
from engine.data.inference.building import as_classes
from engine.data.profile import few_numbers, label_counts, reasons_to_set_aside
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import counted, quoted, some_quoted, value_text
from engine.errors import InputError
from engine.learning.growth.sorting import one_never_repeats
from engine.notes import Note, Wording
from engine.settings import COLUMN_SETTINGS, Algorithm, Criterion, PruneBy, PruneRule, Settings
from engine.tree.routing import Placement, place
from engine.tree.shape import Shape
from engine.tree.statistics import node_statistics
from engine.tree.tree import NodeEstimates, Tree
from engine.tree.value_order import ValueOrders
from engine.validation.groups import Groups, find_groups
from engine.validation.splitter import Division, Purpose, Splitter

MOST_CLASSES = 1024
_MOST_CODED_CLASSES = 5
# Squares of larger numbers, summed over many rows, would overflow.
_LARGEST_TARGET = 1e100
_PLACEMENTS_KEPT = 6
# A class is rare below this share of the average class: under 20% of the rows, for two classes.
_RARE = 0.4

_BLANK_TARGET = Wording("left-out-blank-target", "Left out {rows} with a blank in {column}.")
_NO_WEIGHT = Wording("left-out-no-weight", "Left out {rows} with no weight.")
_NO_TIME = Wording("left-out-no-time", "Left out {rows} with a blank in {column}, which orders the holdout.")
_TIED_TO_HOLDOUT = Wording(
    "left-out-tied", "Left out {rows} with a copy, or a row of the same group, in the holdout."
)
_COPIES = Wording(
    "copies",
    "Found {copies} of other rows. Copies stay on one side of the holdout and of every fold.",
)
_GROUPS = Wording(
    "groups",
    "The rows are {groups} by {column}. Each stays on one side of the holdout and of every fold.",
    command="--holdout-group names another column.",
    window="The settings can name another column.",
)
_GROUPS_OVERRULED = Wording(
    "groups-overruled",
    "{column} repeats, and its rows can be on both sides of this holdout. It has {groups}.",
    command="Name it with --holdout-group to keep each on one side.",
    window="Name it as the group in the settings to keep each on one side.",
)
# It also tells a model that has lost its rows to give no interval.
COUNTS_GROUPS = Wording("counts-groups", "Intervals count groups, not rows.")()
_LATEST = Wording("latest-held-out", "The holdout is the {rows} with {column} from {start} on.")
_DATE_TARGET = Wording("date-target", "{column} holds dates. A tree predicts classes or numbers.")
_TIME_TARGET = Wording(
    "time-target",
    "{column} holds times. A tree predicts classes or numbers.",
    command="--kind {name}=number reads them as seconds.",
    window="Make the column a number to read them as seconds.",
)


class Role(IntEnum):
    """A row's part. Projects store these numbers."""

    TRAIN = 0
    HOLDOUT = 1
    SEALED = 2
    # Its target is blank, or its weight is blank or 0.
    UNUSABLE = 3
    FILTERED = 4


@dataclass(frozen=True, eq=False)
class Seal:
    """The rows that a project keeps sealed, whatever its settings become. See `sealing`."""

    # One for each row of the table.
    rows: Bools
    # What they were drawn as.
    share: float


SizeRule = tuple[PruneBy | None, PruneRule | None]


@dataclass(frozen=True, eq=False)
class Problem:
    """What a learner is given: a table, the settings, the columns to use and each row's part."""

    table: Table
    # Resolved: each setting that was left to the algorithm has its value.
    settings: Settings
    # Positions of the columns that splits may use.
    features: tuple[int, ...]
    # int8 values of Role, one a row.
    roles: Ints
    # Where the user left it to each fit how to judge size: the usual rule, and the one to try after it.
    size_rules: tuple[SizeRule, ...] = ()
    # None if every row stands alone, as in all projects of format 1.
    groups: Groups | None = None
    _rows: dict[Role, Ints] = field(default_factory=dict, init=False, repr=False)
    _placements: dict[tuple[Shape, Role], Placement] = field(default_factory=dict, init=False, repr=False)
    _widened: dict[tuple[Role, ...], bool] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def target(self) -> Column:
        return self.table[self.settings.target]

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.spec.labels

    @property
    def splitter(self) -> Splitter:
        return Splitter(self.table, self.settings, self.groups)

    def rows(self, role: Role = Role.TRAIN) -> Ints:
        """They are shared, and must not be changed."""
        if role not in self._rows:
            self._rows[role] = np.flatnonzero(self.roles == role.value).astype(np.int32)
        return self._rows[role]

    def is_hidden(self, rows: Ints | int | slice, seal: Seal | None) -> Bools:
        """Whether they may get no prediction: its sealed rows, and those of the seal that it left out."""
        roles = self.roles[rows]
        is_kept_back = seal is not None and seal.rows[rows] & (roles >= Role.UNUSABLE.value)
        return np.asarray((roles == Role.SEALED.value) | is_kept_back)

    @property
    def seals_latest(self) -> bool:
        """Whether the sealed rows are the latest, as they are unless other settings drew them."""
        return self.splitter.are_later(self.rows(Role.SEALED), self.rows())

    def groups_widen(self, *roles: Role) -> bool:
        """Whether intervals on those rows must count groups. Segments ask after every edit."""
        if roles not in self._widened:
            rows = np.concatenate([self.rows(role) for role in roles])
            self._widened[roles] = self.groups is not None and self.groups.widen_intervals(rows)
        return self._widened[roles]

    @cached_property
    def row_weights(self) -> Floats | None:
        """The user's weights, which scores use."""
        return None if self.settings.weight is None else self.table[self.settings.weight].values

    @cached_property
    def weights(self) -> Floats | None:
        """The weights to learn with: the user's, balanced on the training rows if that was asked for."""
        if not self.settings.balance:
            return self.row_weights
        weights = np.ones(self.table.rows) if self.row_weights is None else self.row_weights
        train = self.rows()
        totals = np.bincount(self.target.codes[train], weights[train], len(self.classes))
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
        return np.asarray(weights * factors[self.target.codes])

    @cached_property
    def costs(self) -> Floats | None:
        """Indexed [actual, predicted]."""
        if not self.settings.costs:
            return None
        costs = 1.0 - np.eye(len(self.classes))
        for entry in self.settings.costs:
            for name in (entry.actual, entry.predicted):
                if name not in self.classes:
                    known = ", ".join(map(repr, self.classes[:20]))
                    raise InputError(f"A cost names the class {name!r}, but the classes are {known}.")
            costs[self.classes.index(entry.actual), self.classes.index(entry.predicted)] = entry.cost
        return costs

    def placement(self, shape: Shape, role: Role = Role.TRAIN) -> Placement:
        placement = self._placements.pop((shape, role), None) or place(shape, self.table, self.rows(role))
        self._placements[shape, role] = placement
        for oldest in list(self._placements)[:-_PLACEMENTS_KEPT]:
            self._placements.pop(oldest, None)
        return placement

    def estimates(
        self, shape: Shape, placement: Placement | None = None, weights: Floats | None = None
    ) -> NodeEstimates:
        """The shape's figures on the training rows, or on the placed ones, with other weights if given."""
        assert self.settings.criterion is not None
        weights = self.weights if weights is None else weights
        counts = node_statistics(shape, placement or self.placement(shape), self.target, weights)
        return NodeEstimates(
            shape, counts, self.settings.criterion, self.costs, ValueOrders(None, self.codes_in)
        )

    def codes_in(self, shape: Shape, node: int) -> Ints:
        """The label positions of a node's training rows, in the column that it asks about."""
        return self.table.columns[int(shape.column[node])].codes[self.placement(shape).rows_in(node)]

    def tree(self, estimates: NodeEstimates, stop: Ints) -> Tree:
        return Tree(self.table.specs, self.table.position(self.settings.target), estimates, stop)

    def with_settings(self, asked: Settings) -> Problem:
        """The same rows and columns, to be learned in another way. `asked` is as the user left it."""
        training_rows = int(np.count_nonzero(self.roles == Role.TRAIN.value))
        settings = resolved_for(asked, self.target, self.roles < Role.UNUSABLE.value, training_rows)
        return replace(self, settings=settings, size_rules=_size_rules(asked, settings))

    def sized_by(self, rule: SizeRule) -> Problem:
        return replace(self, settings=replace(self.settings, prune_by=rule[0], prune_rule=rule[1]))

    def as_asked(self, asked: Settings) -> Problem:
        """For a problem of format 1, whose settings are all filled in. `asked` shows which were left open."""
        own = self.settings
        if asked.prune_by is not None or not self.classes:
            return self
        rules = self.with_settings(replace(own, prune_by=None, prune_rule=asked.prune_rule)).size_rules
        return replace(self, size_rules=rules) if (own.prune_by, own.prune_rule) in rules else self

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        blank = np.isnan(self.target.values[self.roles == Role.UNUSABLE.value])
        left_out = {_BLANK_TARGET: np.count_nonzero(blank), _NO_WEIGHT: np.count_nonzero(~blank)}
        notes = [
            wording(rows=counted(int(count), "row"), column=self.target.name)
            for wording, count in left_out.items()
            if count
        ]
        return (*notes, *self._group_notes(), *self._holdout_notes())

    def _group_notes(self) -> list[Note]:
        if self.groups is None:
            return []
        settings, used = self.settings, np.flatnonzero(self.roles < Role.UNUSABLE.value)
        if (count := int(self.groups.of(used).max(initial=-1)) + 1) == len(used):
            return []
        intervals = [COUNTS_GROUPS] if self.groups.widen_intervals(used) else []
        if self.groups.column is None:
            return [_COPIES(copies=counted(len(used) - count, "copy", "copies")), *intervals]
        is_overruled = (settings.holdout_time or settings.holdout_where) and not settings.holdout_group
        wording = _GROUPS_OVERRULED if is_overruled else _GROUPS
        return [wording(column=self.groups.column, groups=counted(count, "group")), *intervals]

    def _holdout_notes(self) -> list[Note]:
        settings, notes = self.settings, []
        if not (settings.holdout_time or settings.holdout_where):
            return []
        left_out = (self.roles == Role.FILTERED.value) & matching_rows(self.table, settings.where)
        if settings.holdout_time:
            time, held = self.table[settings.holdout_time], self.rows(Role.HOLDOUT)
            if undated := int(np.count_nonzero(left_out & np.isnan(time.values))):
                notes.append(_NO_TIME(rows=counted(undated, "row"), column=time.name))
            left_out &= ~np.isnan(time.values)
            if len(held) and (start := time.values[held].min()) > time.values[self.rows()].max():
                rows = counted(len(held), "row")
                notes.append(_LATEST(rows=rows, column=time.name, start=value_text(time.spec, start)))
        if left_out.any():
            notes.append(_TIED_TO_HOLDOUT(rows=counted(int(left_out.sum()), "row")))
        return notes


def prepare(table: Table, settings: Settings, seal: Seal | None = None) -> Problem:
    """Sealed rows are drawn only if there is no seal yet."""
    table = with_usable_target(table, settings)
    target = table[settings.target]
    roles = np.where(np.isnan(target.values), np.int8(Role.UNUSABLE), np.int8(Role.TRAIN))
    if settings.where:
        roles[~matching_rows(table, settings.where)] = Role.FILTERED
    if settings.holdout_time:
        roles[(roles == Role.TRAIN.value) & np.isnan(_checked_times(table, settings))] = Role.FILTERED
    usable = np.flatnonzero(roles == Role.TRAIN.value)
    weightless = np.zeros(table.rows, bool)
    if settings.weight is not None:
        weightless[usable] = ~(checked_weights(table, settings.weight, settings.target)[usable] > 0)
    if weightless[usable].all():
        cause = "passes the filter and has" if settings.where else "has"
        weight = " and a weight" if settings.weight else ""
        raise InputError(f"No row {cause} a value in {target.name!r}{weight}.")

    asked, settings = settings, resolved_for(settings, target, (roles == Role.TRAIN.value) & ~weightless)
    if settings.event is not None and settings.event not in target.spec.labels:
        known = some_quoted(target.spec.labels)
        raise InputError(
            f"The event {quoted(settings.event)} is no class of {target.name!r}, which has {known}."
        )
    groups = groups_for(table, settings)
    train, holdout, sealed = _divided(
        Splitter(table, settings, groups), usable, seal if settings.sealed else None
    )
    roles[usable] = Role.FILTERED
    roles[train], roles[holdout], roles[sealed] = Role.TRAIN, Role.HOLDOUT, Role.SEALED
    # Only now, so that no row changes sides when the weights change.
    roles[weightless] = Role.UNUSABLE
    if settings.weight is not None and not (roles == Role.TRAIN.value).any():
        raise InputError(f"No training row has a weight in {settings.weight!r}.")
    if settings.algorithm is Algorithm.AUTO:
        table = with_date_parts(table, _offering_parts(table, settings))
    features = usable_columns(table, settings)
    # Only now are the training rows known, of which the smallest leaf can be a share.
    return Problem(table, settings, features, roles, groups=groups).with_settings(
        replace(asked, holdout=settings.holdout)
    )


def _checked_times(table: Table, settings: Settings) -> Floats:
    column = table[settings.holdout_time or ""]
    if column.name == settings.target:
        raise InputError(f"{column.name!r} cannot be both the target and the holdout's time.")
    if column.kind is Kind.CATEGORY:
        raise InputError(f"The latest rows need a date or a number, and {column.name!r} is a category.")
    if np.isnan(column.values).all():
        raise InputError(f"{column.name!r} is blank in every row, so no rows are the latest.")
    return column.values


def groups_for(table: Table, settings: Settings) -> Groups | None:
    if settings.holdout_group == "":
        return None
    if settings.holdout_group == settings.target:
        raise InputError(f"{settings.target!r} cannot be both the target and the holdout's group.")
    unseen = (*settings.ignore, *tested_columns(table, settings.holdout_where))
    seen = [settings.holdout_time] if settings.holdout_time else []
    return find_groups(table, settings.target, settings.holdout_group, unseen, seen, one_never_repeats)


def essential_columns(specs: Sequence[ColumnSpec], settings: Settings) -> set[str]:
    """The columns without which the settings would mean something else."""
    names = {name for own in ("target", *COLUMN_SETTINGS) if (name := getattr(settings, own))}
    header = Table.without_rows(specs)
    for text in (*settings.where, *settings.holdout_where):
        with suppress(InputError):
            names.add(parse_test(header, text).column)
    return names


def _divided(splitter: Splitter, rows: Ints, seal: Seal | None) -> tuple[Ints, Ints, Ints]:
    """The training, holdout and sealed rows."""
    settings = splitter.settings

    def sealing(among: Ints, share: float) -> Division:
        if seal is None:
            return splitter.hold_out(among, share, Purpose.SEALED)
        if seal.rows[among].all():
            raise InputError("Every row that could be trained on is sealed.")
        return Division(among[~seal.rows[among]], rows[seal.rows[rows]])

    if settings.holdout_where:
        condition = quoted(" and ".join(settings.holdout_where))
        matches = matching_rows(splitter.table, settings.holdout_where)[rows]
        holdout = splitter.hold_out_matching(rows, matches)
        if not matches.any():
            raise InputError(f"No usable row meets the holdout's condition, {condition}.")
        if not len(holdout.train):
            others = "" if matches.all() else ", or has a copy or a row of its group that does"
            raise InputError(f"Every row meets {condition}{others}, so none is left to train on.")
        share = min(settings.sealed * len(rows) / len(holdout.train), 0.5)
        sealed = sealing(holdout.train, share)
        if seal is not None:
            holdout = replace(holdout, test=holdout.test[~seal.rows[holdout.test]])
            if not len(holdout.test):
                raise InputError(f"Every row that meets the holdout's condition, {condition}, is sealed.")
        train = sealed.train
    else:
        sealed = sealing(rows, settings.sealed)
        share = (settings.holdout or 0) / (1 - (settings.sealed if seal is None else seal.share))
        if share >= 1:
            raise InputError("The holdout and the sealed rows would leave none to train on.")
        holdout = splitter.hold_out(sealed.train, share, Purpose.HOLDOUT)
        train = holdout.train
    # The splitter would fall back on single rows, which is not what the user asked for.
    if settings.holdout_time and not splitter.folds(train).runs_forward:
        raise InputError(
            f"{settings.holdout_time!r} has too few different values to hold out the latest rows: "
            "the training rows need two of their own, for folds that run forward."
        )
    if settings.holdout_group and splitter.groups is not None and not splitter.groups.of(train).any():
        raise InputError(
            f"{settings.holdout_group!r} has too few groups: the training rows need two of their own."
        )
    return train, holdout.test, sealed.test


def _size_rules(asked: Settings, resolved: Settings) -> tuple[SizeRule, ...]:
    if asked.prune_by is not None or asked.costs or resolved.prune_by is not PruneBy.COST:
        return ()
    return (PruneBy.COST, resolved.prune_rule), (PruneBy.PROBABILITY, asked.prune_rule or PruneRule.ONE_SE)


def resolved_for(
    settings: Settings, target: Column, usable: Bools, training_rows: int | None = None
) -> Settings:
    own = target if usable.all() else Column(target.spec, target.values[usable])
    counts = label_counts(own) if target.kind.has_labels else np.ones(1)
    counts = counts[counts > 0]
    has_rare_class = bool(counts.min() < _RARE * counts.mean())
    classes = len(target.spec.labels) if target.kind.has_labels else 0
    return settings.resolved(classes, int(np.count_nonzero(usable)), has_rare_class, training_rows)


def usable_columns(table: Table, settings: Settings) -> tuple[int, ...]:
    specs, in_use = table.specs, _in_use(table, settings)
    if not any(spec.is_automatic for spec in specs):
        return tuple(in_use)
    offering = {specs[at].name for at in _offering_parts(table, settings)}
    return tuple(at for at in in_use if not specs[at].is_automatic or date_of(specs, specs[at]) in offering)


def _offering_parts(table: Table, settings: Settings) -> list[int]:
    """A date's parts come round again. So later rows have them too, and they cannot be monotone in it."""
    monotone = {each.column for each in settings.monotone}
    in_use = _in_use(table, replace(settings, holdout_time=None))
    return [at for at in in_use if table.columns[at].name not in monotone]


def _in_use(table: Table, settings: Settings) -> list[int]:
    barred = {table.position(name) for name in (*settings.ignore, settings.target, settings.weight) if name}
    wanted = {table.position(name) for name in settings.use}
    reasons = reasons_not_to_use(table, settings)
    return [at for at, reason in enumerate(reasons) if at not in barred and (at in wanted or not reason)]


def reasons_not_to_use(table: Table, settings: Settings) -> list[str | None]:
    """Why each column is set aside. One that decides the holdout has other values there than in training."""
    deciding = dict.fromkeys(tested_columns(table, settings.holdout_where), "the holdout's condition")
    deciding |= dict.fromkeys(made_from(table.specs, [settings.target]), "a leak: made from the target")
    if settings.holdout_group:
        deciding[settings.holdout_group] = "the holdout's group"
    if settings.holdout_time:
        deciding[settings.holdout_time] = "the holdout's time"
    reasons = zip(table.columns, reasons_to_set_aside(table), strict=True)
    return [deciding.get(column.name, reason) for column, reason in reasons]


def predicts_classes(table: Table, settings: Settings) -> bool:
    """Two numbers, or a few codes such as 1, 2, 3, are classes, unless the user chose otherwise."""
    column = table[settings.target]
    if column.kind is not Kind.NUMBER:
        return column.kind.has_labels
    if settings.criterion is Criterion.MSE or (column.name, Kind.NUMBER) in table.options.kinds:
        return False
    values = few_numbers(column)
    if not 2 < len(values) <= _MOST_CODED_CLASSES:
        return len(values) == 2
    return values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1


def with_usable_target(table: Table, settings: Settings) -> Table:
    name = settings.target
    if not name:
        raise InputError("Choose a column to predict.")
    target = table[name]
    if not table.rows:
        raise InputError(f"{table.name} has a header but no rows.")
    if np.isnan(target.values).all():
        raise InputError(f"{name!r} is blank in every row, so there is nothing to learn.")
    if target.kind is Kind.DATE:
        raise InputError(_DATE_TARGET(column=name))
    if target.kind is Kind.TIME:
        raise InputError(_TIME_TARGET(column=name, name=name))
    if len(target.spec.labels) > MOST_CLASSES:
        raise InputError(f"{name!r} has {len(target.spec.labels):,} classes; the limit is {MOST_CLASSES:,}.")
    if target.kind.has_labels:
        return table
    if predicts_classes(table, settings):
        return as_classes(table, name)
    if np.nanmax(np.abs(target.values)) > _LARGEST_TARGET:
        raise InputError(f"{name!r} has values beyond ±{_LARGEST_TARGET:g}, which are too large to predict.")
    return table


def checked_weights(table: Table, name: str, target: str) -> Floats:
    column = table[name]
    if name == target:
        raise InputError(f"{name!r} cannot be both the target and the weight.")
    if column.kind is not Kind.NUMBER:
        raise InputError(f"Weights must be numbers, and {name!r} is of the kind {column.kind}.")
    wrong = (column.values < 0) | (column.values > 1e30)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"Weights run from 0 to 1e30, but {name!r} has {column.values[row]:g} in row {row + 1}."
        )
    return column.values

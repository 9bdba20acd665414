"""Which rows are sealed. They must stay so whatever trees are grown before they are opened."""

import numpy as np

from engine.arrays import Ints
from engine.validation.splitter import Division, Purpose, Splitter


def seal(splitter: Splitter, rows: Ints, share: float) -> Division:
    """The draw is over the whole table, so no seed, target or filter changes it. A larger share adds."""
    table, settings = splitter.table, splitter.settings
    if share <= 0 or settings.holdout_time:
        return splitter.hold_out(rows, share, Purpose.SEALED)
    groups = np.arange(table.rows)
    if splitter.groups is not None and splitter.groups.of(rows).any():
        groups = splitter.groups.ids
    # A group has the ticket of its first row, so few rows move if other groups are found.
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    tickets = np.random.PCG64(Purpose.SEALED.value).random_raw(table.rows)[firsts]
    last = max(round(share * len(tickets)), 1) - 1
    is_sealed, groups = tickets <= np.partition(tickets, last)[last], groups[rows]
    # Every class keeps a row to train on.
    target = table[settings.target]
    labels = target.codes[rows] if target.kind.has_labels else np.zeros(len(rows), np.int32)
    lost = np.flatnonzero(~np.isin(labels, labels[~is_sealed[groups]]))
    is_sealed[groups[lost[np.unique(labels[lost], return_index=True)[1]]]] = False
    return Division(rows[~is_sealed[groups]], rows[is_sealed[groups]])

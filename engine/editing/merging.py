"""Joining the branches of a many-way split that end in leaves of one class. It needs no rows."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.learning.model import Model
from engine.tree.split import Split
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Annotation, Stop, Tree


def merge_branches(model: Model) -> Model:
    """Siblings keep consecutive ids, so those after a joined leaf move down. All other ids stay."""
    tree, nodes = model.tree, np.arange(len(model.tree.shape))
    # The old id of the node at each new id, and the new id that each old node's rows go to.
    order, into = nodes.copy(), nodes.copy()
    splits: dict[int, Split] = {}
    for node in np.flatnonzero(tree.is_current & ~tree.is_leaf & (tree.shape.branches > 2)).tolist():
        split, annotation = tree.split(node), tree.annotation(node)
        assert split is not None
        joined = _joined_branches(tree, node, split)
        _, firsts = np.unique(joined, return_index=True)
        if 1 < len(firsts) < split.branches and not (annotation.locked or annotation.split_by_hand):
            children = np.array(tree.children(node))
            into[children] = children[0] + joined
            order[children] = np.append(children[firsts], np.delete(children, firsts))
            splits[node] = _joined_split(split, joined.tolist())
    if not splits:
        return model

    sources = np.bincount(into, minlength=len(nodes))
    shape = tree.shape.renumbered(order).with_splits_in_place(into[list(splits)], list(splits.values()))
    # What was pruned below a joined leaf described only a part of its rows.
    ended = sources != 1
    shape = replace(
        shape,
        branches=shape.branches * ~ended,
        column=np.where(ended, np.int32(-1), shape.column),
        key_count=shape.key_count * ~ended,
    )
    stop = np.where(ended, np.int8(Stop.PRUNED), tree.stop[order])
    estimates = tree.estimates.renumbered(order, shape, _pooled(tree.train, into))
    annotations = {int(into[node]): annotation for node, annotation in tree.annotations.items()}
    return replace(
        model,
        tree=replace(tree, estimates=estimates, stop=stop, annotations=annotations),
        resized_from=None,
        maker=model.maker and model.maker.renumbered(into),
        train=estimates.train if model.train is tree.train else _pooled(model.train, into),
        holdout=model.holdout and _pooled(model.holdout, into),
        measure_sums=model.changed_sums(
            lambda sums: np.column_stack([np.bincount(into, part, len(into)) for part in sums.T])
        ),
        design_effects=None if model.design_effects is None else _largest(model.design_effects, into),
        edited=True,
    )


def _largest(effects: Floats, into: Ints) -> Floats:
    """Only the rows could say how far the groups of joined leaves overlap."""
    joined = np.ones_like(effects)
    np.maximum.at(joined, into, effects)
    return joined


def _joined_branches(tree: Tree, node: int, split: Split) -> Ints:
    """Each branch's new position. Ranges join only their neighbours; categories and blanks join any."""
    joined: list[int] = []
    first_with: dict[tuple[float, Annotation], int] = {}
    previous, count = None, 0
    for branch, child in enumerate(tree.children(node)):
        annotation = tree.annotation(child)
        may_join = tree.is_leaf[child] and replace(annotation, name="", note="", action="") == Annotation()
        label = (float(tree.prediction[child]), annotation) if may_join else None
        joins_any = bool(split.groups) or branch > len(split.cuts)
        if label is not None and joins_any and label in first_with:
            joined.append(first_with[label])
        elif label is not None and label == previous:
            joined.append(joined[-1])
        else:
            joined.append(count)
            count += 1
        if label is not None:
            first_with.setdefault(label, joined[-1])
        previous = label
    return np.array(joined)


def _joined_split(split: Split, joined: list[int]) -> Split:
    branches = max(joined) + 1
    groups: list[list[int]] = [[] for _ in range(branches if split.groups else 0)]
    for branch, group in enumerate(split.groups):
        groups[joined[branch]] += group
    return replace(
        split,
        branches=branches,
        blank=joined[split.blank],
        unseen=joined[split.unseen],
        cuts=tuple(cut for branch, cut in enumerate(split.cuts) if joined[branch] != joined[branch + 1]),
        groups=tuple(tuple(sorted(group)) for group in groups),
    )


def _pooled(statistics: NodeStatistics, into: Ints) -> NodeStatistics:
    nodes = len(into)
    keys, entries = np.unique(
        into[statistics.entry_node] * statistics.classes + statistics.entry_class, return_inverse=True
    )
    return replace(
        statistics,
        rows=np.bincount(into, statistics.rows, nodes).astype(np.int64),
        weight=np.bincount(into, statistics.weight, nodes).astype(np.float64),
        entry_start=np.searchsorted(keys, np.arange(nodes + 1) * statistics.classes),
        entry_class=(keys % statistics.classes).astype(np.int32),
        entry_rows=np.bincount(entries, statistics.entry_rows).astype(np.int64),
        entry_weight=np.bincount(entries, statistics.entry_weight).astype(np.float64),
    )

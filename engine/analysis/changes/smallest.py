"""The leaves with another prediction or action, in the order of the smallest changes that lead to them.

smaller: Changing fewer of the file's columns or, with as many, moving them a shorter distance in all.

Every step down the tree only rules changes out. So a search that always goes on from the node with the
smallest change meets the leaves in order of size. A step asks about one bundle of columns, and that is
searched only when the node's turn comes.
"""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain, combinations, product

import numpy as np

from engine.analysis.changes.bundles import Bundle, Option
from engine.analysis.one_row import path_of, source_columns
from engine.arrays import Ints
from engine.data.table import Table
from engine.learning.maker import gaps_of
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from engine.tree.tree import Tree

MOST_CHANGES = 5
# For each bundle that the way to a node asks about.
_Options = dict[Bundle, Option]


@dataclass(frozen=True)
class Change:
    """New values for some of the file's columns, by position, and the leaf that the row then reaches."""

    values: Mapping[int, float]
    leaf: int
    distance: float


def smallest_changes(
    model: Model,
    row: Table,
    held: Collection[int] = (),
    most: int = MOST_CHANGES,
    progress: Progress = SILENT,
) -> tuple[list[Change], list[int]]:
    """Smallest first, and then the leaves for which the search was given up, so that one may be missed.

    A change to all the columns of an earlier one, to the same end, is left out. No value is made blank, and
    the `held` columns keep their values. Those may be derived ones.
    """
    tree = model.tree
    outcomes = _outcomes(tree)
    is_wanted = tree.is_current & tree.is_leaf & (outcomes != outcomes[path_of(tree, row)[-1]])
    has_wanted, wanted = tree.shape.subtree_sums(is_wanted) > 0, set(outcomes[is_wanted].tolist())
    tied, gaps = _tied(tree, held), gaps_of(model.maker, tree)
    bundle_of = cache(lambda asked: Bundle(model, row, asked, held))
    found, unsettled = list[Change](), list[int]()

    def reached(columns: Collection[int]) -> set[int]:
        return {int(outcomes[each.leaf]) for each in found if all(at in columns for at in each.values)}

    def wait(node: int, options: _Options) -> None:
        own = options.values()
        size = sum(each.columns for each in own), sum(each.distance for each in own)
        heapq.heappush(waiting, (size, node, options))

    waiting: list[tuple[tuple[int, float], int, _Options]] = [((0, 0.0), 0, {})] if wanted else []
    while waiting and len(found) < most:
        progress.check()
        (_, distance), node, options = heapq.heappop(waiting)
        split = tree.split(node)
        ends = wanted if split else {int(outcomes[node])}
        if all(ends <= reached(columns) for columns in _fewest_columns(options)):
            continue
        best = {bundle: option.best for bundle, option in options.items() if option.best}
        given_up = [bundle for bundle, option in options.items() if option.is_given_up]
        if bundle := next((each for each in options if each not in best and each not in given_up), None):
            if option := bundle.searched(options[bundle], progress):
                wait(node, {**options, bundle: option})
        elif split:
            bundle = bundle_of(tied[split.column])
            above = options.get(bundle, bundle.unchanged)
            for branch, option in bundle.branches(above, split, gaps.get(node, ())):
                if has_wanted[child := tree.children(node)[branch]]:
                    wait(child, {**options, bundle: option})
        elif given_up:
            unsettled.append(node)
            if len(best) == len(options):
                # The best that was found still leads there, and takes its turn by its own size.
                wait(
                    node, {each: Option({}, len(own.values), own.distance, own) for each, own in best.items()}
                )
        else:
            values = {at: new for own in best.values() for at, new in own.values.items()}
            if not ends <= reached(values):
                found.append(Change(values, node, distance))
    return found, unsettled


def _fewest_columns(options: _Options) -> Iterator[set[int]]:
    """Any change that leads to this node, or below it, alters all the columns of one of these sets."""
    choices = (combinations(bundle.free, option.columns) for bundle, option in options.items())
    return (set(chain(*parts)) for parts in product(*choices))


def _outcomes(tree: Tree) -> Ints:
    """For each node, a number that stands for its prediction and its action together."""
    predictions = np.unique(tree.prediction, return_inverse=True)[1]
    return np.asarray(predictions * (len(tree.actions) + 1) + tree.action_index)


def _tied(tree: Tree, held: Collection[int]) -> dict[int, tuple[int, ...]]:
    """For each column that is asked about or held, all such columns that are made from the same bundle."""
    tied, first_user = dict[int, tuple[int, ...]](), dict[int, int]()
    for at in dict.fromkeys((*tree.used_columns, *held)):
        users = (first_user.setdefault(source, at) for source in source_columns(tree, [at]))
        together = tuple(sorted({at, *(member for user in users for member in tied.get(user, ()))}))
        tied |= dict.fromkeys(together, together)
    return tied

"""Whether other samples would have split a node as the tree does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.data.table import Kind
from engine.data.text import counted, value_text
from engine.learning.growth.grower import grow
from engine.learning.model import Model
from engine.learning.resampling import ENTRIES_FOR_THREADS, narrowed
from engine.parallel import parallel_map
from engine.progress import SILENT, Progress
from engine.settings import Algorithm, CutSearch
from engine.tree.scale import NodeScale
from engine.tree.split import Split
from engine.tree.tree import Tree
from engine.validation.splitter import Purpose

_RESAMPLES = 100
# Large nodes seldom waver, and each of their resamples costs much.
_LARGE_NODE, _RESAMPLES_OF_LARGE = 50_000, 25
# The share of the rows that a resample holds, each counted once.
_DISTINCT_SHARE = 1 - 1 / np.e


@dataclass(frozen=True)
class Stability:
    """How the bootstrap draws of one node's rows were split."""

    column: int
    rows: int
    resamples: int
    # (column, resamples that chose it), commonest first. The rest found no split.
    choices: tuple[tuple[int, int], ...]
    # These describe the resamples that chose the tree's own column. The first is for a single cut.
    cuts: tuple[float, ...]
    same_branches: int

    @property
    def agreeing(self) -> int:
        return dict(self.choices).get(self.column, 0)

    @property
    def share(self) -> float:
        return self.agreeing / self.resamples

    @property
    def rivals(self) -> list[tuple[int, float]]:
        return [(column, count / self.resamples) for column, count in self.choices if column != self.column]

    @property
    def unsplit(self) -> float:
        return 1 - sum(count for _, count in self.choices) / self.resamples

    @property
    def verdict(self) -> str:
        return "Steady" if self.share >= 0.9 else "Fairly steady" if self.share >= 0.6 else "Unsteady"

    @property
    def cut_range(self) -> tuple[float, float] | None:
        """Where nine cuts in ten fell."""
        if not self.cuts:
            return None
        spare = len(self.cuts) // 20
        return self.cuts[spare], self.cuts[-1 - spare]

    @property
    def source_words(self) -> str:
        return f"{self.resamples} resamples of {counted(self.rows, 'training row')}"

    def wander_words(self, tree: Tree) -> str:
        if not self.agreeing:
            return ""
        if self.cut_range is None:
            return (
                f"Of those on this column, {self.same_branches / self.agreeing:.0%} made the same branches."
            )
        low, high = (value_text(tree.columns[self.column], cut) for cut in self.cut_range)
        return f"Nine cuts in ten fell {f'at {low}' if low == high else f'from {low} to {high}'}."

    def words(self, tree: Tree) -> str:
        rivals = ", ".join(
            f"{tree.columns[column].shown_name} {share:.0%}" for column, share in self.rivals[:3]
        )
        parts = [
            f"{tree.columns[self.column].shown_name} in {self.share:.0%} of {self.source_words}.",
            f"Rivals: {rivals}." if rivals else "",
            self.wander_words(tree),
        ]
        return " ".join(filter(None, parts))

    def record(self, tree: Tree) -> dict[str, Any]:
        spec = tree.columns[self.column]
        ends = self.cut_range and [
            own if spec.kind is Kind.NUMBER else value_text(spec, own) for own in self.cut_range
        ]
        return {
            "column": spec.name,
            "resamples": self.resamples,
            "same_column": self.share,
            "same_branches": self.same_branches / self.resamples,
            "rivals": {tree.columns[column].name: share for column, share in self.rivals},
            "cut_range": ends,
        }


def split_stability(model: Model, node: int, progress: Progress = SILENT) -> Stability:
    """Draws the node's own training rows again and again, and lets the learner split each draw."""
    own, rows = model.tree.shape.split(node), np.sort(model.rows_in(node))
    assert own is not None
    # A split by hand may ask about a column that the learner was not given.
    features = tuple(sorted({*model.data.features, own.column}))
    problem, weights, depth = replace(model.data, features=features), model.data.weights, 0
    if model.settings.algorithm is Algorithm.CHAID:
        # Its intervals come from all the training rows, as they do below any root.
        depth = 1
    else:
        weights = None if weights is None else weights[rows]
        problem, rows = narrowed(problem, rows), np.arange(len(rows), dtype=np.int32)
    settings = replace(
        problem.settings,
        splitter=CutSearch.BEST,
        max_depth=depth + 1,
        max_leaves=None,
        min_split=2,
        min_gain=0.0,
        min_leaf=max(1, round((problem.settings.min_leaf or 1) * _DISTINCT_SHARE)),
    )
    resamples = _RESAMPLES if len(rows) <= _LARGE_NODE else _RESAMPLES_OF_LARGE
    finished: list[int] = []

    def resample(number: int) -> Split | None:
        progress.report(len(finished) / resamples, "Resampling")
        draw = problem.splitter.bootstrap(rows, Purpose.STABILITY, number)
        # Ties go to the earlier column, which would hide a rival that is just as good.
        shuffled = np.random.default_rng([settings.seed, 9, number]).permutation(features).tolist()
        drawn = draw.weights(weights)
        mixed = replace(problem, settings=settings, features=tuple(shuffled))
        finished.append(number)
        return grow(mixed, draw.train, progress.silent(), depth=depth, weights=drawn).split(0)

    # The first one sorts the columns for the rest.
    found, rest = [resample(0)], range(1, resamples)
    found += (
        parallel_map(resample, rest)
        if len(rows) * len(features) >= ENTRIES_FOR_THREADS
        else map(resample, rest)
    )
    agreeing = [split for split in found if split and split.column == own.column]
    counts = Counter(split.column for split in found if split)
    return Stability(
        column=own.column,
        rows=len(rows),
        resamples=resamples,
        choices=tuple(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))),
        cuts=tuple(sorted(split.cuts[0] for split in agreeing if len(split.cuts) == len(own.cuts) == 1)),
        same_branches=sum(_same_branches(own, split) for split in agreeing),
    )


def _same_branches(one: Split, other: Split) -> bool:
    """Categories that only one of them saw do not count."""
    if not one.groups:
        return one.cuts == other.cuts
    shared = {code for group in one.groups for code in group} & {
        code for group in other.groups for code in group
    }
    first, second = ({frozenset(shared.intersection(group)) for group in own.groups} for own in (one, other))
    return first - {frozenset()} == second - {frozenset()}


def tree_stability(
    model: Model, progress: Progress = SILENT, known: Iterable[int] = ()
) -> dict[int, Stability]:
    """For each current split but the known ones, from the top. It publishes each as {node: Stability}."""
    tree, skipped = model.tree, set(known)
    nodes = [node for node in tree.shape.breadth_first(tree.internal_nodes).tolist() if node not in skipped]
    found = {}
    for index, node in enumerate(nodes):
        step = progress.part(
            index / len(nodes), (index + 1) / len(nodes), f"Split {index + 1:,} of {len(nodes):,}"
        )
        found[node] = split_stability(model, node, step)
        progress.publish({node: found[node]})
    return found


def stability_scale(tree: Tree, found: Mapping[int, Stability]) -> NodeScale:
    shares = np.full(len(tree.shape), np.nan)
    shares[list(found)] = [stability.share for stability in found.values()]
    shares[tree.is_leaf] = np.nan
    return NodeScale("Resamples that pick the same column", shares, 0.0, 1.0, is_share=True)

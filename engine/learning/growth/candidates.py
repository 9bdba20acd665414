"""Each column's best split of a node, from the search that grows trees."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Ints
from engine.learning.growth.assembly import Subtrees, assemble
from engine.learning.growth.kernels.steps import DIVIDE
from engine.learning.growth.workspace import GrowthWorkspace
from engine.learning.problem import Problem
from engine.progress import SILENT, Progress
from engine.settings import Algorithm, Criterion, CutSearch
from engine.tree.routing import place
from engine.tree.split import Split
from engine.tree.tree import Stop

# Scores that agree this closely are shown as a tie.
_TIE = 1e-9


@dataclass(frozen=True)
class Candidate:
    """One column's best split of a node."""

    split: Split
    # The node's impurity less its children's weighted mean.
    gain: float
    # What the learner ranks by: gain, fair gain, gain ratio or chi-square; for CHAID, -log10 of adjusted p.
    score: float
    # The gain after C4.5's corrections for blanks and for the cuts tried. Otherwise the same as `gain`.
    corrected_gain: float
    # Whether the score equals that of the candidate before.
    tied: bool
    # For each branch.
    rows: tuple[int, ...]


def candidates(
    problem: Problem, rows: Ints, progress: Progress = SILENT, least_gain: float = 0.0
) -> list[Candidate]:
    """Best first. Only the limit on a branch's rows applies. Columns with no useful split are left out."""
    return list(each_candidate(problem, rows, progress, least_gain))


def each_candidate(
    problem: Problem, rows: Ints, progress: Progress, least_gain: float
) -> Iterator[Candidate]:
    """Each is made only when it is asked for, on the thread that asked for the first."""
    if not problem.features or len(rows) < 2:
        return
    free = replace(problem.settings, max_depth=None, min_split=2, splitter=CutSearch.BEST)
    workspace = GrowthWorkspace(replace(problem, settings=free), rows, progress, problem.weights)
    if not workspace.search(workspace.start_subtree(workspace.root())):
        return
    findings = workspace.focus.findings
    scores = findings["score"].tolist()
    useful = (findings["branches"] > 0) & (findings["score"] > 0) & (findings["gain"] >= least_gain)
    columns = sorted(np.flatnonzero(useful).tolist(), key=lambda column: -scores[column])
    start = 0
    while start < len(columns):
        end = start + 1
        while end < len(columns) and scores[columns[end]] >= scores[columns[start]] * (1 - _TIE):
            end += 1
        for position, column in enumerate(sorted(columns[start:end], key=problem.features.__getitem__)):
            yield replace(_candidate(workspace, column), tied=position > 0)
        start = end


def barred_by_smallest_leaf(problem: Problem, rows: Ints, progress: Progress = SILENT) -> Candidate | None:
    """The best split without that limit, if no split that gains enough keeps within it."""
    least_rows, least_gain = problem.settings.min_leaf or 1, problem.settings.min_gain
    if least_rows == 1 or candidates(problem, rows, progress, least_gain):
        return None
    free = replace(problem, settings=replace(problem.settings, min_leaf=1))
    found = candidates(free, rows, progress, least_gain)
    return next((candidate for candidate in found if min(candidate.rows) < least_rows), None)


def _candidate(workspace: GrowthWorkspace, column: int) -> Candidate:
    problem, finding = workspace.problem, workspace.focus.findings[column]
    subtree = workspace.start_subtree(workspace.root())
    workspace.take(DIVIDE, subtree, column)
    subtree = workspace.finish_subtree(subtree)
    subtree.nodes["stop"][1:] = Stop.NOT_GROWN
    (subtrees := Subtrees()).add(0, subtree)
    grown, _ = assemble(subtrees, workspace, lambda _: None)
    split = grown.shape.split(0)
    assert split is not None
    gain = float(finding["merit"] / workspace.focus.state[0]["weight"])
    is_charged = problem.settings.algorithm is Algorithm.AUTO and bool(split.groups)
    if problem.settings.criterion is Criterion.CHI_SQUARE or workspace.is_chaid or is_charged:
        # These searches do not keep the fall in impurity.
        gain = float(
            problem.estimates(grown.shape, place(grown.shape, problem.table, workspace.rows)).gain[0]
        )
    corrected = float(finding["gain"]) if problem.settings.algorithm is Algorithm.C45 else gain
    sizes = (grown.end - grown.start)[1:]
    return Candidate(split, gain, float(finding["score"]), corrected, False, tuple(sizes.tolist()))

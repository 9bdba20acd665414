"""The one way from a problem to a tree. Folds, tuning and growing by hand repeat it on their own rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Ints
from engine.data.profile import set_aside
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.learning.growth.grower import grow
from engine.learning.growth.sorting import sorted_column
from engine.learning.many_values import many_values_notes
from engine.learning.model import Model
from engine.learning.monotone import checked_signs, obeying
from engine.learning.optimise.optimiser import optimised
from engine.learning.problem import Problem, Seal, prepare
from engine.learning.pruning.complexity import prune_to_complexity
from engine.learning.pruning.cross_validation import grow_to_prune, prune_by_cross_validation
from engine.learning.pruning.curve import SizeCurve
from engine.learning.pruning.pessimistic import collapse, prune_pessimistically
from engine.learning.pruning.reduced_error import grow_with_reduced_error
from engine.learning.recommended.learner import recommended_tree
from engine.learning.single_leaf import single_leaf_notes
from engine.notes import Note, Wording
from engine.parallel import parallel_map
from engine.progress import SILENT, Progress
from engine.settings import Algorithm, Pruning, Settings
from engine.tree.tree import Tree

# In standard errors. It is high because the best of many sizes is compared.
_BEYOND_CHANCE = 3
_ROWS_TO_SORT_AHEAD = 30_000
NOTHING_BETTER = Wording("nothing-better", "Optimising found no tree that is smaller or more accurate.")()


@dataclass(frozen=True, eq=False)
class Fit:
    """What a learner made of some rows."""

    # With whatever the learner settled for itself, such as how to judge size.
    problem: Problem
    tree: Tree
    curve: SizeCurve | None = None
    notes: tuple[Note, ...] = ()


def fit(problem: Problem, rows: Ints, progress: Progress = SILENT) -> Fit:
    """Grows, prunes and optimises as the settings say, using no rows but these."""
    learner = LEARNERS[problem.settings.algorithm]
    if checked_signs(problem):
        found = learner(problem, rows, progress)
        tree, notes = obeying(found.problem, found.tree, rows, progress)
        return found if tree is found.tree else Fit(found.problem, tree, None, (*found.notes, *notes))
    if not problem.settings.optimise:
        return learner(problem, rows, progress)
    greedy = learner(problem, rows, progress.part(0, 0.1))
    keeps_size = problem.settings.prune is Pruning.NONE
    better = optimised(greedy.problem, greedy.tree, rows, keeps_size, progress.part(0.1, 1))
    return Fit(greedy.problem, better) if better else replace(greedy, notes=(*greedy.notes, NOTHING_BETTER))


def fit_model(problem: Problem, progress: Progress = SILENT) -> Model:
    """The fit of all the training rows, with its scores."""
    found = fit(problem, problem.rows(), progress)
    model = Model.of(found.problem, found.tree, found.curve)
    return replace(
        model,
        notes=(
            *model.notes,
            *found.notes,
            *many_values_notes(found.problem, found.tree),
            *single_leaf_notes(model, progress),
        ),
    )


def grow_model(table: Table, settings: Settings, progress: Progress = SILENT) -> Model:
    return fit_model(prepared_and_sorted(table, settings, progress), progress)


def prepared_and_sorted(
    table: Table, settings: Settings, progress: Progress, seal: Seal | None = None
) -> Problem:
    """Preparing takes one thread, so the others meanwhile sort the columns that a tree is likely to use."""

    def work(column: Column | None) -> Problem | None:
        if column is None:
            return prepare(table, settings, seal)
        progress.check()
        # Few numbers are set aside, and asking would hold up the thread that prepares.
        is_aside = column.kind.has_labels and set_aside(column)
        if column.name not in (settings.target, *settings.ignore) and not is_aside:
            sorted_column(column)
        return None

    # Labels take least time, so they go last, and the threads finish together.
    columns = sorted(table.columns, key=lambda column: column.kind.has_labels)
    problem = parallel_map(work, [None, *(columns if table.rows > _ROWS_TO_SORT_AHEAD else ())])[0]
    assert problem is not None
    return problem


def _recommended(problem: Problem, rows: Ints, progress: Progress) -> Fit:
    return Fit(problem, recommended_tree(problem, rows, progress))


def _textbook(problem: Problem, rows: Ints, progress: Progress) -> Fit:
    """CART, ID3, C4.5 and CHAID, which differ in how the grower searches and in their defaults."""
    if problem.settings.prune is not Pruning.CV or not problem.size_rules:
        return _grown_and_pruned(problem, rows, progress)
    by_mistakes, by_probability = map(problem.sized_by, problem.size_rules)
    first = _grown_and_pruned(by_mistakes, rows, progress)
    if first.curve is None or first.curve.beats_the_root(_BEYOND_CHANCE):
        return first
    # Counting mistakes can miss a weak signal, and can take noise for one. Probabilities tell them apart.
    second = _grown_and_pruned(by_probability, rows, progress)
    return second if len(second.tree.leaves) == 1 or not first.curve.beats_the_root(1) else first


def _grown_and_pruned(problem: Problem, rows: Ints, progress: Progress) -> Fit:
    settings, curve = problem.settings, None
    progress.report(0, "Growing")
    if settings.prune is Pruning.CV and len(rows) > 1:
        share = 1.5 / (settings.folds + 1)
        tree = grow_to_prune(problem, rows, progress.part(0, share, "Growing"))
        tree, curve = prune_by_cross_validation(problem, tree, rows, progress.part(share, 1))
    elif settings.prune is Pruning.COMPLEXITY:
        tree = prune_to_complexity(grow_to_prune(problem, rows, progress.part(0, 1, "Growing")), settings)
    elif settings.prune is Pruning.REDUCED_ERROR:
        tree = grow_with_reduced_error(problem, rows, progress.part(0, 1, "Growing"))
    else:
        tree = grow(problem, rows, progress.part(0, 1, "Growing"))
        if settings.algorithm is Algorithm.C45:
            tree = collapse(tree)
        if settings.prune is Pruning.PESSIMISTIC:
            tree = prune_pessimistically(problem, tree, rows, progress)
    # The grower numbers level by level already, so only pruning leaves gaps in the current tree's ids.
    is_whole = 1 + (tree.shape.branches * ~tree.is_leaf).sum() == len(tree.shape)
    return Fit(problem, tree if is_whole else tree.renumbered(), curve)


# A learner reads only the rows that it is given, and divides them only by `problem.splitter`.
LEARNERS: dict[Algorithm, Callable[[Problem, Ints, Progress], Fit]] = {
    Algorithm.AUTO: _recommended,
    Algorithm.CART: _textbook,
    Algorithm.ID3: _textbook,
    Algorithm.C45: _textbook,
    Algorithm.CHAID: _textbook,
}


def warm_up(progress: Progress = SILENT) -> None:
    """Compiles, or loads from the cache, every kernel that a default tree needs."""
    values = np.linspace(0.0, 5.9, 60)
    table = Table(
        (
            Column(ColumnSpec("number", Kind.NUMBER), values),
            Column(ColumnSpec("class", Kind.CATEGORY, ("a", "b")), (values > 3).astype(np.float64)),
        )
    )
    settings = Settings(folds=2, use=("number", "class"))
    for step, target in enumerate(settings.use):
        tree = grow_model(
            table, replace(settings, target=target), progress.part(step / 2, step / 2 + 0.5)
        ).tree
        tree.confidence(tree.leaves)
    tree.shape.subtree_sums(tree.is_leaf)

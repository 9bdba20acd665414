"""Forests and tuning beside scikit-learn and YDF, Bayesian beside random search, and the time to cancel.

Every learner starts from a table in memory, sorts it itself, and has all the cores.
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from benchmarks.growth import as_numbers
from benchmarks.quality import SHARED, TARGETS
from benchmarks.tables import KINDS, generated
from benchmarks.timing import best_seconds, print_header, print_row
from engine.analysis.stability import tree_stability
from engine.data.inference.building import table_from_cells
from engine.data.reading import read_table
from engine.errors import Cancelled
from engine.learning.fit import grow_model
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.learning.problem import Problem, Role, prepare
from engine.learning.tuning.goals import Search
from engine.learning.tuning.space import Dimension, usual_space
from engine.learning.tuning.tuning import TuningPlan, tune
from engine.parallel import thread_count
from engine.progress import Progress
from engine.project.project import Project
from engine.project.storage.archive import save_project
from engine.settings import Algorithm, Pruning, Settings
from engine.validation.metrics import score_on

EVERY_ROW = Settings("y", holdout=0, prune=Pruning.NONE, folds=5)
GRID = {"max_depth": (2, 3, 4, 5, 6, 8, 10, 12, 16, None), "min_leaf": (1, 2, 5, 10, 20)}


def forest_speed(arguments: argparse.Namespace) -> None:
    import ydf

    ydf.verbose(0)
    print_header(["50 trees", "Rows", "Treewright", "scikit-learn", "YDF", "Nodes", "In memory", "On disk"])
    for kind in arguments.kinds:
        cells, is_number = generated(kind, arguments.rows), kind == "regression"
        start = time.perf_counter()
        forest = grow_forest(prepare(table_from_cells(cells), EVERY_ROW), ForestPlan(50))
        ours, columns = time.perf_counter() - start, forest.columns_per_split
        peer = RandomForestRegressor if is_number else RandomForestClassifier
        first = peer(50, max_features=columns, n_jobs=thread_count())
        second = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.REGRESSION if is_number else ydf.Task.CLASSIFICATION,
            num_trees=50,
            max_depth=-1,
            min_examples=1,
            num_candidate_attributes=columns,
            compute_oob_performances=False,
            num_threads=thread_count(),
        )
        peers = (partial(first.fit, *as_numbers(cells)), partial(second.train, cells.to_pandas()))
        ratios = [
            f"{seconds:.3g} s, {seconds / ours:.1f}×" for seconds in (best_seconds(own, 1) for own in peers)
        ]
        nodes = sum(len(member.branches) for member in forest.members)
        memory = sum(member.size for member in forest.members)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "forest.treewright"
            save_project(Project(None, forest=replace(forest, problem=None)), path)
            sizes = [f"{size / 1e6:.1f} MB" for size in (memory, path.stat().st_size)]
        print_row([kind, f"{arguments.rows:,}", f"{ours:.3g} s", *ratios, f"{nodes:,}", *sizes])


def grid_speed(arguments: argparse.Namespace) -> None:
    print_header(
        ["50 settings by 5 folds", "Treewright", "GridSearchCV", "Best accuracy", "Its best accuracy"]
    )
    plan = TuningPlan(EVERY_ROW, tuple(Dimension(name, values) for name, values in GRID.items()))
    theirs = {"max_depth": GRID["max_depth"], "min_samples_leaf": GRID["min_leaf"]}
    peer = GridSearchCV(DecisionTreeClassifier(), theirs, cv=5, n_jobs=thread_count(), refit=False)
    # Its processes start once, before it is timed.
    peer.fit(*as_numbers(generated("float64", 50)))
    for rows in arguments.grid_rows:
        cells = generated("float64", rows)

        def search(cells=cells):
            return tune(prepare(table_from_cells(cells), EVERY_ROW), plan).best.score

        ours, seconds = best_seconds(search), best_seconds(partial(peer.fit, *as_numbers(cells)), 1)
        ratio = f"{seconds:.3g} s, {seconds / ours:.0f}×"
        print_row([f"{rows:,} rows", f"{ours:.3g} s", ratio, search(), float(peer.best_score_)])


def _problems(arguments: argparse.Namespace, name: str) -> list[Problem]:
    table = read_table(SHARED / "data" / f"{name}.csv")
    seeds = arguments.seeds if table.rows < 5000 else max(1, arguments.seeds // 5)
    return [
        prepare(table, Settings(TARGETS[name], algorithm=Algorithm.CART, seed=seed)) for seed in range(seeds)
    ]


def peer_forest_score(problem: Problem, trees: int = 100) -> float:
    """scikit-learn's defaults on the same holdout. Categories are codes."""
    features = np.column_stack([problem.table.columns[position].values for position in problem.features])
    train, held, target = problem.rows(), problem.rows(Role.HOLDOUT), problem.target.values
    kind = RandomForestClassifier if problem.classes else RandomForestRegressor
    peer = kind(trees, random_state=problem.settings.seed).fit(features[train], target[train])
    return float(peer.score(features[held], target[held]))


def forest_quality(arguments: argparse.Namespace) -> None:
    print_header(["Holdout score of 100 trees", "Holdouts", "Treewright", "scikit-learn", "Points ahead"])
    for name in arguments.tables:
        problems = _problems(arguments, name)
        ours = np.mean(
            [
                grow_forest(
                    own, ForestPlan(settings=Settings(TARGETS[name], algorithm=Algorithm.CART, seed=seed))
                ).holdout
                for seed, own in enumerate(problems)
            ]
        )
        theirs = np.mean([peer_forest_score(problem) for problem in problems])
        print_row([name, len(problems), f"{ours:.4f}", f"{theirs:.4f}", f"{100 * (ours - theirs):+.2f}"])


def bayes_against_random(arguments: argparse.Namespace) -> None:
    names = ["Runs", "Bayesian's CV lead", "Won, tied, lost", "Its holdout lead", "Its time"]
    print_header([f"{arguments.trials} trials; leads in points", *names])
    for name in arguments.tables:
        found: dict[Search, list[tuple[float, float, float]]] = {Search.BAYES: [], Search.RANDOM: []}
        for problem in _problems(arguments, name):
            settings = Settings(TARGETS[name], algorithm=Algorithm.CART, seed=problem.settings.seed)
            space = usual_space(settings, bool(problem.classes), problem.table.rows)
            for search, figures in found.items():
                start = time.perf_counter()
                tuning = tune(problem, TuningPlan(settings, space, search, arguments.trials))
                seconds, model = time.perf_counter() - start, tuning.model(tuning.best)
                figures.append((tuning.best.score, score_on(model.tree, model.holdout), seconds))
        bayes, random = np.array(list(found.values()))
        cv, holdout, _ = 100 * (bayes - random).T
        record = f"{(cv > 1e-9).sum()}, {(abs(cv) <= 1e-9).sum()}, {(cv < -1e-9).sum()}"
        slower = f"{bayes[:, 2].sum() / random[:, 2].sum():.1f}×"
        print_row([name, len(cv), f"{cv.mean():+.2f}", record, f"{holdout.mean():+.2f}", slower])


def _seconds_to_stop(work: Callable[[Progress], object], delay: float) -> float:
    progress, asked = Progress(), []
    timer = threading.Timer(delay, lambda: (asked.append(time.perf_counter()), progress.stop.set()))
    timer.start()
    with suppress(Cancelled):
        work(progress)
    timer.cancel()
    return time.perf_counter() - asked[0] if asked else 0.0


def cancelling(arguments: argparse.Namespace) -> None:
    print_header([f"Slowest of three cancels, {arguments.rows:,} rows", "Seconds"])
    table, settings = (
        table_from_cells(generated("float64", arguments.rows)),
        Settings("y", algorithm=Algorithm.CART),
    )
    problem, space = prepare(table, settings), usual_space(settings, True, table.rows)
    model = grow_model(table, replace(settings, prune=Pruning.NONE, max_depth=8))
    jobs = {
        "forest": partial(grow_forest, problem, ForestPlan(1000)),
        **{f"{own} search": partial(tune, problem, TuningPlan(settings, space, own, 300)) for own in Search},
        "stability": partial(tree_stability, model),
    }
    for name, work in jobs.items():
        print_row([name, max(_seconds_to_stop(work, delay) for delay in (0.05, 0.5, 1.6))])


PARTS = {
    "forest": forest_speed,
    "grid": grid_speed,
    "cancel": cancelling,
    "quality": forest_quality,
    "bayes": bayes_against_random,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=["float64"])
    parser.add_argument("--grid-rows", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--tables", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--seeds", type=int, default=10, help="large tables get a fifth as many")
    parser.add_argument("--trials", type=int, default=30)
    arguments = parser.parse_args()
    for kind in ("float64", "regression"):
        small = prepare(table_from_cells(generated(kind, 100)), EVERY_ROW)
        grow_forest(small, ForestPlan(2))
        tune(small, TuningPlan(EVERY_ROW, (Dimension("max_depth", (2, 3)),)))
    for part in arguments.parts:
        PARTS[part](arguments)


if __name__ == "__main__":
    main()

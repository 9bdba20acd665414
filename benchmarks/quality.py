"""Score and size of trees over five fixed folds, beside peers.

`shared` and `ranking` (AUC) use the tables and the peers' recorded figures in ../shared. `faults` adds noise
columns and a wild target to those. `other` uses further public tables;
with Debian's r-cran-mlbench and r-cran-rpart it has more of them, and rpart's figures.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from scipy.stats import mannwhitneyu

from benchmarks.timing import peer_numbers, print_header, print_row
from engine.data.formulas.columns import derived_column
from engine.data.inference.building import table_from_cells, with_kind
from engine.data.reading import read_table
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.learning.fit import grow_model
from engine.learning.problem import usable_columns, with_usable_target
from engine.settings import Algorithm, Settings
from engine.tree.tree import Tree

SHARED = Path(__file__).resolve().parents[2] / "shared"
TARGETS = {
    "iris": "species",
    "penguins": "species",
    "titanic": "Survived",
    "mushroom": "class",
    "congressional-votes": "party",
    "german-credit": "class",
    "adult": "income",
    "auto-mpg": "mpg",
    "diamonds": "price",
}
RANKING_TARGETS = {
    "german-credit": "class",
    "titanic": "Survived",
    "adult": "income",
    "credit-scoring": "Status",
    "phone-churn": "churn",
    "loans": "Class",
    "attrition": "Attrition",
    "shoppers": "Revenue",
}
NUMBER_TARGETS = {"diamonds": "price", "hotel-rates": "avg_price_per_room"}
NOISE_VALUES = (50, 500, 2000)
MLBENCH_TARGETS = {
    "Zoo": "type",
    "Satellite": "classes",
    "Ozone": "V4",
    "LetterRecognition": "lettr",
    **dict.fromkeys(("Vowel", "Soybean", "Vehicle", "Sonar", "Ionosphere", "DNA", "Shuttle"), "Class"),
}
RPART = """
library(rpart); set.seed(0)
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
cat(rowMeans(sapply(0:4, function(fold) {
  held <- rows[rows$fold == fold & !is.na(rows$y), ]
  fit <- rpart(y ~ . - fold, rows[rows$fold != fold, ], cp = 0.0001, minsplit = 10)
  sizes <- fit$cptable; best <- which.min(sizes[, "xerror"])
  enough <- sizes[best, "xerror"] + sizes[best, "xstd"]
  fit <- prune(fit, cp = sizes[which(sizes[, "xerror"] <= enough)[1], "CP"])
  score <- ifelse(is.factor(held$y), mean(predict(fit, held, type = "class") == held$y),
    1 - mean((predict(fit, held) - held$y)^2) / mean((held$y - mean(held$y))^2))
  c(score, sum(fit$frame$var == "<leaf>"))
})))
"""
Learner = Callable[[Table, Settings], Tree]
# A (score, leaves) for each table and learner.
Figures = dict[str, dict[str, tuple[float, float]]]


def shared_tables(targets: dict[str, str] = TARGETS) -> Iterator[tuple[str, Table, str]]:
    for name, target in targets.items():
        yield name, with_usable_target(read_table(SHARED / "data" / f"{name}.csv"), Settings(target)), target


def other_tables(folder: Path) -> Iterator[tuple[str, Table, str]]:
    from sklearn import datasets

    for name in ("wine", "breast_cancer", "digits", "diabetes"):
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        table = table_from_cells(pa.Table.from_pandas(frame))
        yield name, table if name == "diabetes" else with_kind(table, "target", Kind.CATEGORY), "target"
    for name, target in MLBENCH_TARGETS.items() if shutil.which("Rscript") else ():
        path = folder / f"{name}.csv"
        script = f'library(mlbench); data({name}); write.csv({name}, commandArgs(TRUE), na="", row.names=F)'
        peer_numbers("Rscript", "-e", script, path)
        yield name, read_table(path), target


def fold_of_each_row(rows: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows) % 5


def learned(table: Table, settings: Settings) -> Tree:
    return grow_model(table, settings).tree


def accuracy_or_r2(tree: Tree, leaves: np.ndarray, actual: np.ndarray) -> float:
    errors = actual - tree.prediction[leaves]
    return float((errors == 0).mean() if tree.classes else 1 - (errors**2).mean() / actual.var())


def auc_or_r2(tree: Tree, leaves: np.ndarray, actual: np.ndarray) -> float:
    if not tree.classes:
        return accuracy_or_r2(tree, leaves, actual)
    rates = tree.probabilities(leaves)[:, 1]
    events, others = rates[actual == 1], rates[actual == 0]
    return float(mannwhitneyu(events, others).statistic / len(events) / len(others))


def median_error(tree: Tree, leaves: np.ndarray, actual: np.ndarray) -> float:
    return float(np.median(np.abs(actual - tree.prediction[leaves])))


def score_and_leaves(
    table: Table,
    settings: Settings,
    learner: Learner = learned,
    score_of: Callable[[Tree, np.ndarray, np.ndarray], float] = accuracy_or_r2,
) -> tuple[float, float]:
    """Each the mean of five folds."""
    folds, results = fold_of_each_row(table.rows), []
    for fold in range(5):
        seen = Table(tuple(Column(column.spec, column.values[folds != fold]) for column in table.columns))
        tree = learner(seen, settings)
        held = np.flatnonzero((folds == fold) & ~np.isnan(table[settings.target].values))
        actual = table[settings.target].values[held]
        # The learner may have added the parts of a date.
        parts = (derived_column(table, spec) for spec in tree.columns[len(table.columns) :])
        leaves = tree.leaf_of(Table((*table.columns, *parts)), held)
        results.append((score_of(tree, leaves, actual), len(tree.leaves)))
    score, leaves = np.mean(results, axis=0)
    return float(score), float(leaves)


def with_noise(table: Table, values: int) -> Table:
    spec = ColumnSpec("noise", Kind.CATEGORY, tuple(f"code {value}" for value in range(values)))
    codes = np.random.default_rng(values).integers(0, values, table.rows)
    return Table((*table.columns, Column(spec, codes.astype(np.float64))))


def learned_with_a_wild_target(table: Table, settings: Settings) -> Tree:
    target = table[settings.target]
    values = target.values.copy()
    values[np.random.default_rng(0).integers(table.rows)] *= 100
    columns = tuple(Column(one.spec, values) if one is target else one for one in table.columns)
    return learned(Table(columns), settings)


def print_faults() -> None:
    """What each fault costs. The noise column is used even where it would be set aside."""
    print_header(["Table", "AUC or R²", *(f"{values:,} codes" for values in NOISE_VALUES), "Wild target"])
    for name, table, target in shared_tables({**RANKING_TARGETS, "mushroom": "class", **NUMBER_TARGETS}):
        if table.rows < 1000:
            continue
        settings = Settings(target, algorithm=Algorithm.AUTO, holdout=0)
        clean = score_and_leaves(table, settings, score_of=auc_or_r2)[0]
        noisy = replace(settings, use=("noise",))
        changes = [
            score_and_leaves(with_noise(table, values), noisy, score_of=auc_or_r2)[0] - clean
            for values in NOISE_VALUES
        ]
        wild = ""
        if name in NUMBER_TARGETS:
            before, after = (
                score_and_leaves(table, settings, learner, median_error)[0]
                for learner in (learned, learned_with_a_wild_target)
            )
            wild = f"{after / before - 1:+.1%}"
        print_row([name, f"{clean:.4f}", *(f"{change:+.4f}" for change in changes), wild])


def print_comparison(figures: Figures, class_tables: list[str]) -> None:
    learners = list(dict.fromkeys(name for row in figures.values() for name in row))
    summary = {}
    for name in learners:
        scores, leaves = np.transpose([figures[table][name] for table in class_tables])
        summary[name] = (scores.mean(), np.exp(np.log(leaves).mean()))
    print_header(["Table", *learners])
    for table, row in {**figures, "Classes: mean, geometric mean": summary}.items():
        cells = (f"{row[name][0]:.4f}, {row[name][1]:.1f}" if name in row else "" for name in learners)
        print_row([table, *cells])


def rpart_figures(table: Table, target: str, folder: Path) -> dict[str, tuple[float, float]]:
    """rpart-1se as it was recorded for the other tables: cp 0.0001, minsplit 10, one standard error."""
    cells = {
        "y" if column.name == target else f"x{position}": [
            None if value != value else f"v{value}" if column.kind.has_labels else value
            for value in column.values
        ]
        for position, column in enumerate(table.columns)
        if column.name == target or position in usable_columns(table, Settings(target))
    }
    pyarrow.csv.write_csv(pa.table({**cells, "fold": fold_of_each_row(table.rows)}), folder / "rows.csv")
    score, leaves = peer_numbers("Rscript", "-e", RPART, folder / "rows.csv")
    return {"rpart-1se": (score, leaves)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", choices=("shared", "ranking", "faults", "other"))
    parser.add_argument("--cart", action="store_true", help="add a column for CART")
    parser.add_argument("--optimise", action="store_true", help="add a column for optimised trees")
    arguments = parser.parse_args()
    if arguments.tables == "faults":
        print_faults()
        return
    ours = {"Default": Settings(algorithm=Algorithm.AUTO, holdout=0)}
    if arguments.optimise:
        ours["Optimised"] = replace(ours["Default"], optimise=True)
    if arguments.cart:
        ours["CART"] = Settings(algorithm=Algorithm.CART, holdout=0)
    is_ranking = arguments.tables == "ranking"
    score_of = auc_or_r2 if is_ranking else accuracy_or_r2
    recorded = SHARED / ("peer-ranking.json" if is_ranking else "peer-quality.json")
    figures: Figures = {}
    class_tables = []
    with tempfile.TemporaryDirectory() as folder:
        is_shared = arguments.tables != "other"
        tables = shared_tables(RANKING_TARGETS if is_ranking else TARGETS)
        for name, table, target in tables if is_shared else other_tables(Path(folder)):
            figures[name] = {
                label: score_and_leaves(table, replace(settings, target=target), score_of=score_of)
                for label, settings in ours.items()
            }
            if is_shared:
                peers = json.loads(recorded.read_text())[name]
                figures[name] |= {peer: found for peer, found in peers.items() if found[1]}
            elif shutil.which("Rscript"):
                figures[name] |= rpart_figures(table, target, Path(folder))
            class_tables += [name] * table[target].kind.has_labels
    print_comparison(figures, class_tables)


if __name__ == "__main__":
    main()

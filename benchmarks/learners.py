"""`default`: the default tree beside YDF's. `textbook`: CART beside rpart, C4.5 beside J48, and CHAID.

They need ydf, and Debian's r-cran-rpart, weka and a Java compiler.
No learner's time includes reading the table.
"""

import argparse
import tempfile
from pathlib import Path

import pyarrow.csv

from benchmarks.quality import SHARED
from benchmarks.tables import generated
from benchmarks.timing import best_seconds, peer_numbers, print_header, print_row
from engine.data.inference.building import table_from_cells
from engine.data.reading import read_table
from engine.data.table import Column, Table
from engine.learning.fit import grow_model, warm_up
from engine.settings import Algorithm, Settings

RPART = """
library(rpart)
rows <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
names(rows)[ncol(rows)] <- "y"
for (cp in c(0.01, 0.0001)) cat(system.time(rpart(y ~ ., rows, cp = cp, xval = 10))[["elapsed"]], "")
"""
J48 = """
public class Timed {
    public static void main(String[] words) throws Exception {
        weka.core.Instances rows = weka.core.converters.ConverterUtils.DataSource.read(words[0]);
        rows.setClassIndex(rows.numAttributes() - 1);
        double best = Double.MAX_VALUE;
        for (int run = 0; run < 2; run++) {
            long start = System.nanoTime();
            new weka.classifiers.trees.J48().buildClassifier(rows);
            best = Math.min(best, (System.nanoTime() - start) / 1e9);
        }
        System.out.println(best);
    }
}
"""


def grow_with_sorting(table: Table, settings: Settings) -> None:
    grow_model(Table(tuple(Column(column.spec, column.values) for column in table.columns)), settings)


def our_seconds(table: Table, algorithm: Algorithm) -> float:
    settings = Settings(table.columns[-1].name, algorithm=algorithm, holdout=0)
    return best_seconds(lambda: grow_with_sorting(table, settings))


def print_default() -> None:
    """A first run also pays for memory that the machine has not handed out before."""
    import ydf

    ydf.verbose(0)
    warm_up()
    cells = generated("mixed", 1_000_000)
    table, frame = table_from_cells(cells), cells.to_pandas()
    print_header(["Learner", "First run", "Best of three"])
    for name, work in {
        "Default": lambda: grow_with_sorting(table, Settings("y", algorithm=Algorithm.AUTO)),
        "YDF's CartLearner": lambda: ydf.CartLearner(label="y").train(frame),
    }.items():
        runs = [best_seconds(work, 1) for _ in range(3)]
        print_row([name, f"{runs[0]:.3g} s", f"{min(runs):.3g} s"])


def print_textbook() -> None:
    print_header(["Table", "CART", "rpart, cp 0.01", "rpart, cp 0.0001", "C4.5", "J48", "CHAID"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "Timed.java").write_text(J48)
        (folder / "timed.R").write_text(RPART)
        pyarrow.csv.write_csv(generated("float64", 200_000, seed=1), folder / "generated.csv")
        for path in (SHARED / "data" / "adult.csv", folder / "generated.csv"):
            table = read_table(path)
            cart, c45, chaid = (
                our_seconds(table, one) for one in (Algorithm.CART, Algorithm.C45, Algorithm.CHAID)
            )
            rpart = peer_numbers("Rscript", folder / "timed.R", path)
            (j48,) = peer_numbers("java", "-cp", "/usr/share/java/weka.jar", folder / "Timed.java", path)
            print_row(
                [
                    f"{path.name}, {table.rows:,} rows",
                    f"{cart:.3g} s",
                    *(f"{seconds:.3g} s, {seconds / cart:.1f}×" for seconds in rpart),
                    f"{c45:.3g} s",
                    f"{j48:.3g} s, {j48 / c45:.1f}×",
                    f"{chaid:.3g} s, {chaid / cart:.2f} of CART",
                ]
            )


def main() -> None:
    reports = {"default": print_default, "textbook": print_textbook}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("learners", choices=reports)
    reports[parser.parse_args().learners]()


if __name__ == "__main__":
    main()

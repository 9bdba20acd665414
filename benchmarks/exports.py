"""Predicting a million rows beside scikit-learn, and writing each export of a tree of 100,000 nodes."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.tree import DecisionTreeClassifier

from benchmarks.tables import generated
from benchmarks.timing import best_seconds, print_header, print_row
from engine.data.inference.building import table_from_cells
from engine.export.code import self_check
from engine.export.code.cleaning import cleanings
from engine.export.code.pmml.model import pmml
from engine.export.code.python import python_module
from engine.export.code.sql.dialects import DIALECTS
from engine.export.code.sql.query import sql_query
from engine.export.formats import FORMATS, Group
from engine.export.writing import write_export
from engine.files import write_text
from engine.learning.fit import grow_model
from engine.progress import SILENT
from engine.settings import Pruning, Settings
from gui.diagram.figures.formats import painter_without_screen


def unpruned(table, **limits):
    return grow_model(table, Settings(target="y", holdout=0, prune=Pruning.NONE, **limits))


def predicting():
    """scikit-learn gets its own format, a float32 matrix, ready made. Both trees have as many leaves."""
    cells = generated("float32", 1_000_000)
    table, training = table_from_cells(cells), table_from_cells(cells.slice(0, 100_000))
    matrix = np.column_stack([column.values for column in table.columns[:-1]]).astype(np.float32)
    print_header(["1,000,000 rows: leaves", "Treewright, s", "scikit-learn, s", "times as fast"])
    for leaves in (16, 256, 4096):
        tree = unpruned(training, max_leaves=leaves).tree
        peer = DecisionTreeClassifier(max_leaf_nodes=leaves).fit(matrix[:100_000], training["y"].codes)
        ours = best_seconds(lambda tree=tree: tree.prediction.take(tree.leaf_of(table)), 7)
        theirs = best_seconds(partial(peer.predict, matrix), 7)
        print_row([leaves, ours, theirs, theirs / ours])


def frames():
    """The exported module on a DataFrame, beside itself on single rows and scikit-learn on the same frame."""
    print_header(["1,000,000 rows, 256 leaves", "DataFrame, s", "row by row, s", "scikit-learn, s"])
    for kind in ("float64", "float32", "mixed"):
        frame = generated(kind, 1_000_000).to_pandas()
        training, module = frame[:100_000], {}
        model = unpruned(table_from_cells(pa.Table.from_pandas(training)), max_leaves=256)
        exec(python_module(model, cleanings(model)), module)
        predict, rows = module["predict"], frame[:10_000].to_dict("records")
        singly = best_seconds(lambda predict=predict, rows=rows: list(map(predict, rows)))
        times = [best_seconds(partial(predict, frame)), singly * len(frame) / len(rows)]
        if kind != "mixed":
            peer = DecisionTreeClassifier(max_leaf_nodes=256).fit(training.drop(columns="y"), training["y"])
            times.append(best_seconds(partial(peer.predict, frame.drop(columns="y"))))
        print_row([kind, *times])


def large_model(splits):
    return unpruned(table_from_cells(generated("mixed", 18 * splits)), max_leaves=splits + 1)


def writing():
    model = large_model(50_000)
    code = {
        "sql": lambda: sql_query(model, cleanings(model), DIALECTS["sqlite"], "data").text,
        "python": lambda: python_module(model, cleanings(model)),
        "pmml": lambda: pmml(model, cleanings(model), {}).text,
    }
    print_header([f"{len(model.tree.nodes):,} nodes, without the self-check", "s", "MB"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tree")
        for name in (each.name for each in FORMATS.values() if each.group is not Group.PICTURE):
            if name in code:
                seconds = best_seconds(lambda name=name: write_text(path, code[name]()), 1)
            else:
                seconds = best_seconds(
                    partial(write_export, model, name, path, painter=painter_without_screen), 1
                )
            print_row([name, seconds, path.stat().st_size / 1e6])


def checking():
    model = large_model(5000)
    cleaning = cleanings(model)
    checks = {
        "python": partial(self_check.check_python, model, cleaning, python_module(model, cleaning)),
        "pmml": partial(self_check.check_pmml, model, cleaning, pmml(model, cleaning, {})),
        "sql": partial(
            self_check.check_sql, model, cleaning, sql_query(model, cleaning, DIALECTS["sqlite"], "t")
        ),
    }
    print_header([f"Self-check of {len(model.tree.nodes):,} nodes", "CPU seconds"])
    for name, check in checks.items():
        start = time.process_time()
        check(SILENT)
        print_row([name, time.process_time() - start])


if __name__ == "__main__":
    parts = {"predicting": predicting, "frames": frames, "writing": writing, "checking": checking}
    for part in sys.argv[1:] or parts:
        parts[part]()

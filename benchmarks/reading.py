"""Reading each format, kinds included, beside its bare library call."""

import argparse
import sqlite3
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet
import pyreadstat
from python_calamine import CalamineWorkbook

from benchmarks.commands import measured
from benchmarks.tables import generated
from benchmarks.timing import best_seconds, print_header, print_row
from engine.data.profile import set_aside
from engine.data.reading import read_table

# What the file is, the peer's name, and the peer's call.
Case = tuple[str, str, Callable[[], object]]
_ALONE = {
    "Treewright": "from engine.data.reading import read_table as read",
    "pandas": "from pandas import read_csv as read",
}


def _business(rows: int) -> pa.Table:
    """Mixed columns with blanks, among them an identifier and a day-first time."""
    random = np.random.default_rng(0)
    table = generated("mixed", rows).drop_columns(["x0", "x1"])
    moments = pa.array(random.integers(16 * 10**8, 17 * 10**8, rows), pa.timestamp("s"))
    names = pa.array([f"C{number:08}" for number in random.permutation(rows)])
    return table.append_column("customer", names).append_column(
        "time", pa.compute.strftime(moments, "%d/%m/%Y %H:%M")
    )


def text_cases(path: Path, rows: int) -> Iterator[Case]:
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    tables = {
        "floats": partial(generated, "regression"),
        "mixed": partial(generated, "mixed"),
        "with ids and times": _business,
    }
    for name, make in tables.items():
        pyarrow.csv.write_csv(make(rows), path, plain)
        yield f"CSV, {name}", "pandas.read_csv", partial(pd.read_csv, path)
        if name == "mixed":
            path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))
            yield "CSV, decimal commas", "pandas.read_csv", partial(pd.read_csv, path, sep=";", decimal=",")
            pyarrow.csv.write_csv(make(rows), path)
            yield "CSV, quoted", "pandas.read_csv", partial(pd.read_csv, path)


def wide_cases(path: Path, rows: int) -> Iterator[Case]:
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(rows, 9000)).round(4)).add_prefix("x")
    words = pd.DataFrame(random.choice(["low", "mid", "high"], (rows, 1000))).add_prefix("c")
    pd.concat([numbers, words], axis=1).to_csv(path, index=False)
    yield "CSV, 10,000 columns", "pandas.read_csv", partial(pd.read_csv, path)


def columnar_cases(path: Path, rows: int) -> Iterator[Case]:
    for kind in ("regression", "mixed"):
        table = generated(kind, rows)
        pyarrow.parquet.write_table(table, path)
        yield f"Parquet, {kind}", "pyarrow", partial(pyarrow.parquet.read_table, path)
    pyarrow.feather.write_feather(table, path)
    yield "Feather, mixed", "pyarrow", partial(pyarrow.feather.read_table, path)


def other_cases(path: Path, rows: int) -> Iterator[Case]:
    frame = generated("mixed", rows).to_pandas()
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("data", database, index=False)
        yield "SQLite", "sqlite3", lambda: database.execute("SELECT * FROM data").fetchall()
    frame.to_json(path, orient="records", lines=True)
    yield "JSON Lines", "pyarrow", partial(pyarrow.json.read_json, path)
    with path.open("wb") as file:
        frame.to_excel(file, index=False, engine="xlsxwriter")
    yield (
        "xlsx",
        "calamine",
        lambda: CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=True).to_python(),
    )
    for name, suffix in (("SPSS", "sav"), ("Stata", "dta")):
        getattr(pyreadstat, f"write_{suffix}")(frame, str(path))
        yield name, "pyreadstat", partial(getattr(pyreadstat, f"read_{suffix}"), str(path))
    types = ["numeric" if pd.api.types.is_numeric_dtype(frame[name]) else "string" for name in frame]
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(frame, types, strict=True))
    body = frame.replace(" ", "_", regex=True).to_csv(header=False, index=False, na_rep="?")
    path.write_text(f"@relation data\n{header}@data\n{body}")
    yield "ARFF", "liac-arff", lambda: arff.loads(path.read_text())


def _write_copies(path: Path, rows: int, copies: int) -> None:
    table = pa.concat_tables([generated("mixed", rows)] * copies)
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))


def scaling(rows: int) -> None:
    """Each in a process of its own, imports included. The system's time goes on handing out fresh memory."""
    print_header(["rows", "file, MB", "reader", "seconds", "own CPU seconds", "the system's", "peak MB"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for copies in (1, 10):
            # A child's peak memory is never reported as less than this process's.
            with ProcessPoolExecutor(1) as apart:
                apart.submit(_write_copies, path, rows, copies).result()
            for reader, start in _ALONE.items():
                program = f"import pathlib, sys; {start}; read(pathlib.Path(sys.argv[1]))"
                runs = (measured([sys.executable, "-c", program, path]) for _ in range(3))
                cost = min(runs, key=lambda run: run.seconds)
                times = cost.seconds, cost.cpu_seconds - cost.system_seconds, cost.system_seconds
                sizes = f"{rows * copies:,}", path.stat().st_size // 10**6
                print_row([*sizes, reader, *times, cost.peak_bytes // 10**6])


def main() -> None:
    groups = {
        "text": (text_cases, 1_000_000),
        "wide": (wide_cases, 500),
        "columnar": (columnar_cases, 1_000_000),
        "other": (other_cases, 20_000),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*groups, "scaling"])
    parser.add_argument("--rows", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.only == "scaling":
        scaling(arguments.rows or 1_000_000)
        return
    print_header(["file", "rows", "Treewright, s", "peer", "peer, s", "Treewright / peer"])
    for group in [arguments.only] if arguments.only else groups:
        cases, rows = groups[group][0], arguments.rows or groups[group][1]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.xlsx" if group == "other" else "table")
            for name, peer, call in cases(path, rows):
                ours = best_seconds(
                    lambda path=path: list(map(set_aside, read_table(path).columns)), arguments.repeats
                )
                theirs = best_seconds(call, arguments.repeats)
                print_row([name, f"{rows:,}", ours, peer, theirs, ours / theirs])


if __name__ == "__main__":
    main()

"""Counting in DuckDB: whether it agrees with counting here, and what it takes as the rows grow.

python -m benchmarks.databases [--rows N]...
Each command has a process of its own. DuckDB runs inside it, so the peak memory includes DuckDB's.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

from benchmarks.timing import print_header, print_row

MAIN = Path(__file__).parents[1] / "main.py"
FITS, SAMPLE = 1_000_000, 100_000
VIEW = """
CREATE VIEW loans_{rows} AS
SELECT amount, age, region, IF(
    h // 10000000 % 100 < 10 + IF(amount > 600, 30, 0) + IF(region = 'South', 20, 0) + IF(age < 30, 15, 0),
    'bad', 'good') AS status
FROM (
    SELECT h, (h % 1000)::DOUBLE AS amount, 18 + h // 1000 % 60 AS age,
        CASE h // 100000 % 3 WHEN 0 THEN 'North' WHEN 1 THEN 'South' ELSE 'West' END AS region
    FROM (SELECT (hash(range) >> 1)::BIGINT AS h FROM range({rows}))
)
"""
BY_HAND = "SELECT COUNT(*), COUNT(*) FILTER (status = 'bad'), SUM(amount) FROM loans_{rows}"


def run(*words: object) -> tuple[str, float, float]:
    """The command's output, its seconds of CPU, and its peak memory in MB."""
    with subprocess.Popen(
        [sys.executable, MAIN, *map(str, words)], stdout=subprocess.PIPE, text=True
    ) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def figures(segments: str, monitor: str) -> list[float]:
    drift, listed = json.loads(monitor), json.loads(segments)["segments"]
    counts = [
        figure for each in listed for figure in (each["rows"], each["events"], each["measures"]["Lent"])
    ]
    return [*counts, drift["psi"], *drift["columns"].values(), *drift["flagged"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, action="append")
    sizes = sorted({FITS, *(parser.parse_args().rows or (10_000_000, 100_000_000))})
    with tempfile.TemporaryDirectory() as folder:
        file, copy, project = (
            Path(folder, name) for name in ("bank.duckdb", "loans.parquet", "a.treewright")
        )
        with duckdb.connect(file) as database:
            for rows in sizes:
                database.execute(VIEW.format(rows=rows))
            database.table(f"loans_{FITS}").write_parquet(str(copy))
            start = time.process_time()
            wholes = {rows: database.execute(BY_HAND.format(rows=rows)).fetchone() for rows in sizes}
            scan = (time.process_time() - start) / sum(sizes)
        print_header(["Rows", "Command", "CPU seconds", "Against a plain scan", "Peak MB"])
        for rows in sizes:
            data, outputs = (f"duckdb:///{file}", "--table", f"loans_{rows}"), []
            growing = "--sample", SAMPLE, "--target", "status", "--max-depth", 3, "-o", project
            for command, *words in (
                ("grow", *data, *growing),
                ("segments", project, *data, "--json"),
                ("monitor", project, *data, "--json"),
            ):
                output, seconds, peak = run(command, *words)
                print_row([f"{rows:,}", command, seconds, seconds / (scan * rows), round(peak)])
                outputs.append(output)
                if command == "grow":
                    run("edit", project, "--measure", "Lent=SUM(amount)", "-o", project)
            there, leaves = figures(*outputs[1:]), len(json.loads(outputs[1])["segments"])
            assert tuple(np.reshape(there[: 3 * leaves], (-1, 3)).sum(axis=0)) == wholes[rows]
            if rows == FITS:
                here = figures(
                    *(run(command, project, copy, "--json")[0] for command in ("segments", "monitor"))
                )
                assert there == here
    print(f"\nThe figures for {FITS:,} rows equal a Parquet copy's, and all totals equal DuckDB's own.")


if __name__ == "__main__":
    main()

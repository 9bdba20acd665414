"""Derived columns: their time against numpy's for the same values, and what a date's parts add to a tree.

python -m benchmarks.formulas [--rows N]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.quality import SHARED
from benchmarks.timing import print_header, print_row
from engine.arrays import Floats
from engine.data.formulas.columns import with_derived
from engine.data.options import ReadOptions
from engine.data.reading import read_table
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import DAY
from engine.learning.fit import fit_model, warm_up
from engine.learning.problem import prepare
from engine.settings import Settings
from engine.validation.metrics import score_on

ROUNDS, SEEDS = 15, 5
_AIR_SENSORS = ("PT08.S1(CO)", "NMHC(GT)", "C6H6(GT)", "PT08.S2(NMHC)", "NOx(GT)", "PT08.S3(NOx)", "NO2(GT)")
DATED = {
    "hotel-rates.csv": (Settings("avg_price_per_room"), "arrival_date"),
    # Traffic's carbon monoxide from the time and the weather, without the other gases.
    "wild/AirQualityUCI.csv": (
        Settings("CO(GT)", ignore=(*_AIR_SENSORS, "PT08.S4(NO2)", "PT08.S5(O3)")),
        "Date",
    ),
}


def finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def by_hand(a: Floats, b: Floats, town: Floats, day: Floats) -> dict[str, Callable[[], Floats]]:
    """Each formula as one would write it with numpy, blanks included."""

    def month() -> Floats:
        return day.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64) % 12 + 1.0

    return {
        "a - b": lambda: a - b,
        "a / b": lambda: finite(a / b),
        "LN(ABS(a) + 1) * b": lambda: np.log(np.abs(a) + 1) * b,
        "a > b": lambda: np.where(np.isnan(a) | np.isnan(b), np.nan, a > b),
        "IF(a > 0 AND b < 5, a, b)": lambda: np.where((a > 0) & (b < 5), a, b),
        "COALESCE(a, b)": lambda: np.where(np.isnan(a), b, a),
        "ROUND(a, 1)": lambda: np.sign(a) * np.floor(np.abs(a) * 10 + 0.5) / 10,
        "town IN ('t1', 't2')": lambda: np.where(np.isnan(town), np.nan, np.isin(town, (1, 2))),
        "LEFT(town, 2)": lambda: np.array([*range(10), *(at // 10 for at in range(10, 50)), np.nan])[
            np.nan_to_num(town, nan=-1).astype(np.intp)
        ],
        "WEEKDAY(day)": lambda: (day.astype(np.int64) // DAY + 3) % 7 + 0.0,
        "MONTH(day)": month,
    }


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(rows: int) -> None:
    random = np.random.default_rng(0)
    a = np.where(random.random(rows) < 0.05, np.nan, random.normal(0, 100, rows))
    b, town = random.integers(0, 50, (2, rows)).astype(np.float64)
    day = random.integers(16 * 10**8, 17 * 10**8, rows).astype(np.float64)
    specs = (
        ColumnSpec("a", Kind.NUMBER),
        ColumnSpec("b", Kind.NUMBER),
        ColumnSpec("town", Kind.CATEGORY, tuple(f"t{at}" for at in range(50))),
        ColumnSpec("day", Kind.DATE),
    )
    table = Table(tuple(map(Column, specs, (a, b, town, day))))
    print_header(["Formula", "Treewright, ms", "numpy, ms", "Ratio"])
    for formula, peer in by_hand(a, b, town, day).items():
        ours = partial(with_derived, table, "new", formula)
        with np.errstate(all="ignore"):
            assert np.allclose(ours()["new"].values, peer(), equal_nan=True), formula
            # In turns, so that a busy spell slows both alike.
            own, theirs = np.min([(cpu_seconds(ours), cpu_seconds(peer)) for _ in range(ROUNDS)], axis=0)
        print_row([f"`{formula}`", 1000 * own, 1000 * theirs, own / theirs])


def date_parts() -> None:
    warm_up()
    print_header(["Table", "Holdout", "R² without", "R² with", "Time with, over without"])
    for name, (settings, date) in DATED.items():
        table = read_table(SHARED / "data" / name, ReadOptions(blanks=(("", "-200"),)))
        for holdout, column in (("random", None), ("latest", date)):
            figures = np.zeros((2, 2))
            for seed in range(SEEDS):
                offered = prepare(table, replace(settings, seed=seed, holdout_time=column))
                own = tuple(at for at in offered.features if at < len(table.columns))
                for side, problem in enumerate((replace(offered, features=own), offered)):
                    start, model = time.process_time(), fit_model(problem)
                    assert model.holdout is not None
                    figures[side] += score_on(model.tree, model.holdout) / SEEDS, time.process_time() - start
            print_row([table.name, holdout, *figures[:, 0], figures[1, 1] / figures[0, 1]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    speed(parser.parse_args().rows)
    date_parts()


if __name__ == "__main__":
    main()

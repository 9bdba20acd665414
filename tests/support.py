"""Small tables and trees for tests."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.data.formulas.columns import with_derived
from engine.data.inference.building import table_from_cells, with_kind
from engine.data.table import Kind
from engine.learning.fit import grow_model
from engine.settings import Algorithm, Pruning, Settings


def table_of(**columns):
    """From lists or arrays. None and NaN are blank."""
    return table_from_cells(
        pa.table({name: pa.array(cells, from_pandas=True) for name, cells in columns.items()})
    )


def deriving(table, **formulas):
    """With a derived column for each formula."""
    for name, formula in formulas.items():
        table = with_derived(table, name, formula)
    return table


def grown(table, target="y", **settings):
    """A model by CART of every row and column, unpruned, unless the settings say otherwise."""
    names = tuple(column.name for column in table.columns)
    plain = Settings(
        target, algorithm=Algorithm.CART, holdout=0, prune=Pruning.NONE, min_leaf=1, min_split=2, use=names
    )
    if settings.get("algorithm") is Algorithm.AUTO:
        # It chooses its own size.
        settings = {"prune": None, **settings}
    return grow_model(table, replace(plain, **settings))


def random_table(seed, rows=200, classes=2, blanks=0.1):
    """Columns of every kind, with ties and blanks, and a target `y`, which is a number if classes is 0."""
    random = np.random.default_rng(seed)
    amount, count = random.normal(size=rows).round(2), random.integers(0, 6, rows)
    colour, size, day = random.integers(0, 5, rows), random.integers(0, 4, rows), random.integers(0, 40, rows)
    signal = amount + (count > 2) + (colour % 2) + size / 2 + day / 40 + random.normal(size=rows)

    def some_blank(cells):
        return pa.array(cells, mask=random.random(rows) < blanks)

    y = signal.round(3)
    if classes:
        edges = np.quantile(signal, np.arange(1, classes) / classes)
        y = [f"class {label}" for label in np.searchsorted(edges, signal)]
    cells = {
        "amount": some_blank(amount),
        "count": count,
        "colour": some_blank(np.array(["red", "green", "blue", "grey", "pink"])[colour]),
        "size": some_blank(np.array(["S", "M", "L", "XL"])[size]),
        "day": some_blank(np.datetime64("2026-01-01") + day),
        "y": y,
    }
    return with_kind(table_from_cells(pa.table(cells)), "size", Kind.ORDERED)

"""Random formulas, and cells that are awkward for them."""

import numpy as np
import pyarrow as pa

from engine.data.inference.building import table_from_cells, with_kind
from engine.data.options import ReadOptions
from engine.data.table import Kind

SIZES = ("S", "M", "L", "XL")
TOWNS = ["Oslo", "OSLO", " oslo ", "Århus", "ÅRHUS", "O'Neil", "a b", "a", "50% [x]", "b\\c", "]]>.*", "Да"]
MOMENTS = [
    *("1969-12-31 23:59:59", "1970-01-01 00:00:00", "1900-03-01 12:00:00", "2000-02-29 00:30:00"),
    *("2023-12-31 23:00:00", "2024-01-01 00:00:00", "2024-02-29 13:05:09", "2100-03-01 07:59:59"),
]
_CELLS = {
    "a": [0, 1, -1, 2, 7, -7, 1000003, 15, 25, -35],
    "b c": [
        0.0,
        0.5,
        -0.5,
        1.5,
        2.5,
        -2.5,
        1.005,
        0.285,
        0.1,
        0.2,
        0.3,
        1e-9,
        4503599627370497.0,
        1e15,
        -200.0,
    ],
    "money": ["$1,200.50", "$0.00", "$3.00", "$7.25", "n/a"],
    "town": TOWNS,
    "gene": ["AA", "Aa", "aa", "a", "Oslo"],
    "code": ["1", "2", "10", "25"],
    "flag": [True, False],
    "size": list(SIZES),
    "at": MOMENTS,
    "day": ["13/02/2024", "29/02/2024", "01/01/2024", "31/12/1999", "07/07/2024"],
    "clock": ["00:00:00", "09:05:30", "23:59:59", "25:30:00", "12:00:00"],
}
# Only in later rows.
_UNSEEN = {
    "town": ["Bergen", "OSAKA", "århavn"],
    "gene": ["aA", "b"],
    "code": ["7"],
    "a": [3],
    "b c": [-1.005],
}

# In a pattern, N is any number, C a condition, T a text, D a date and O an ordered value.
_LEAVES = {
    "N": ["a", "a", '"b c"', '"b c"', "money", "clock", "(code + 0)", "(flag * 1)", "0", "2", "0.1", "-3"],
    "C": [
        *(
            "town = 'oslo'",
            "town NOT IN ('Århus', 'a b')",
            "gene <> 'Aa'",
            "code IN (1, 10)",
            "flag = 'true'",
        ),
        *("size >= 'L'", "size = 'M'", "clock < '12:00'", "a > 0", "day IS NULL", "town = gene"),
    ],
    "T": ["town", "town", "gene", "size", "COALESCE(town, '')"],
    "D": ["at", "day"],
    "O": ["size"],
}
_STEPS = {
    "N": [
        *("(<N> + <N>)", "(<N> - <N>)", "(<N> * <N>)", "(<N> / <N>)", "(<N> / <N>)", "-(<N>)", "ABS(<N>)"),
        *("LN(<N>)", "ROUND(<N>)", "ROUND(<N>, 2)", "ROUND(<N>, -1)", "ROUND(<N>, LEAST(a, 2))", "(<C>)"),
        *("IF(<C>, <N>, <N>)", "IF(<C>, <N>)", "CASE WHEN <C> THEN 1 WHEN <C> THEN <N> ELSE NULL END"),
        *("COALESCE(<N>, <N>)", "LEAST(<N>, <N>)", "GREATEST(<N>, <N>, 1)", "YEAR(<D>)", "MONTH(<D>)"),
        *("HOUR(<D>)", "HOUR(clock)", "DAYS_BETWEEN(<D>, <D>)", "DAYS_BETWEEN('2024-02-28', <D>)"),
    ],
    "C": [
        *(
            "<N> < <N>",
            "<N> >= <N>",
            "<N> = <N>",
            "<N> <> <N>",
            "<N> BETWEEN 0 AND <N>",
            "<N> IN (0, 1, 2.5)",
        ),
        *("<N> NOT IN (1, <N>)", "(<C> AND <C>)", "(<C> OR <C>)", "NOT (<C>)", "NOT (<N>)", "<N> IS NULL"),
        *("<T> IS NOT NULL", "<T> LIKE 'o%'", "<T> NOT LIKE '_'", "<T> LIKE '%å%'", "<T> LIKE '%[x]'"),
        *("<T> LIKE 'b\\%'", "<T> LIKE ']]>.%'", "<T> = <T>", "<T> <> <T>", "LEFT(town, 2) IN ('os', 'a ')"),
        *("<D> <= <D>", "<D> > '2024-01-01'", "WEEKDAY(<D>) >= 'Friday'", "WEEKDAY(<D>) = 'Monday'"),
        "<O> < 'L'",
    ],
    "T": [
        *("LEFT(<T>, 1)", "LEFT(<T>, 2)", "IF(<C>, <T>, 'Other')", "IF(<C>, 'it''s', <T>)", "WEEKDAY(<D>)"),
        *("COALESCE(<T>, <T>)", "IF(<C>, 'a', 'A')", "IF(<C>, '', 'a ')", "<O>"),
    ],
    "D": ["at", "day", "COALESCE(<D>, <D>)", "LEAST(<D>, <D>)", "IF(<C>, <D>, '2024-03-31 22:00')"],
    "O": ["size", "GREATEST(<O>, 'M')"],
}


def random_formula(random, kind, depth, leaves=_LEAVES):
    pattern = str(random.choice((_STEPS if depth else leaves)[kind]))
    while found := [hole for hole in _LEAVES if f"<{hole}>" in pattern]:
        inner = random_formula(random, found[0], int(random.integers(depth // 2, depth)), leaves)
        pattern = pattern.replace(f"<{found[0]}>", inner, 1)
    return pattern


def random_formulas(random, count):
    """By name. Later ones may use earlier ones."""
    leaves, formulas = {kind: list(own) for kind, own in _LEAVES.items()}, {}
    while len(formulas) < count:
        kind, name = str(random.choice(list("NNNNCCCTTD"))), f"f{len(formulas)}"
        depth = int(random.integers(1, 4))
        formula = random_formula(random, kind, depth, leaves)
        if any(column in formula for column in _CELLS if len(column) > 1):
            formulas[name] = formula
            leaves[kind] += [name] * 2 * (depth == 1)
    return formulas


def random_cells(random, rows, is_later=False):
    def drawn(values):
        picks = np.resize(np.arange(len(values)), rows)
        return pa.array(values).take(pa.array(random.permutation(picks), mask=random.random(rows) < 0.1))

    return pa.table({name: drawn(own + _UNSEEN.get(name, []) * is_later) for name, own in _CELLS.items()})


def random_table(random, rows):
    cells = random_cells(random, rows).append_column("y", pa.array(random.normal(size=rows)))
    table = table_from_cells(cells, options=ReadOptions(orders=(("size", SIZES),), blanks=(("b c", "-200"),)))
    return with_kind(with_kind(table, "code", Kind.CATEGORY), "a", Kind.NUMBER)

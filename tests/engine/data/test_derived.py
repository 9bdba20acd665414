import numpy as np
import pytest

from engine.data.formulas.columns import made_from, with_derived, without_derived
from engine.data.formulas.drafting import histogram
from engine.data.formulas.measures import Measure
from engine.data.inference.building import with_kind
from engine.data.reading import read_table
from engine.data.schema import Schema, with_unseen_labels
from engine.data.table import Column, ColumnSpec, Kind
from engine.data.text import value_text
from engine.errors import InputError
from tests.support import deriving

TRAINING = """Amount,Price,Town,Day,y
10,20,London,2024-01-01 08:00,a
30,0,Leeds,2024-01-06 17:30,b
,5,York,2024-03-03 00:10,a
8,2,,,b
"""


def derived(text=TRAINING, **formulas):
    return deriving(read_table(text), **formulas)


def texts(column):
    return [value_text(column.spec, value) if value == value else None for value in column.values.tolist()]


def later(tmp_path, table, text, *inputs):
    (tmp_path / "later.csv").write_text(text)
    return Schema(table.specs, inputs).read(tmp_path / "later.csv")


@pytest.mark.parametrize(
    ("formula", "kind", "expected"),
    [
        ("amount / Price", Kind.NUMBER, ["0.5", None, None, "4"]),
        ("Amount > 9", Kind.CATEGORY, ["true", "true", None, "false"]),
        ("LEFT(Town, 1)", Kind.CATEGORY, ["L", "L", "Y", None]),
        ("IF(Price > 4, 'dear', '')", Kind.CATEGORY, ["dear", None, "dear", None]),
        ("WEEKDAY(Day)", Kind.ORDERED, ["Monday", "Saturday", "Sunday", None]),
        ("HOUR(Day)", Kind.NUMBER, ["8", "17", "0", None]),
    ],
)
def test_a_formula_gives_a_column_of_its_own_kind(formula, kind, expected):
    column = derived(new=formula)["new"]
    assert (column.kind, texts(column), column.spec.has_blanks) == (kind, expected, True)


@pytest.mark.parametrize(
    ("name", "formula", "cause"),
    [
        ("price", "Amount", "already has a column 'Price'"),
        (" ", "Amount", "needs a name"),
        ("new", "SUM(Amount)", "suits a measure"),
        ("new", "1 + 2", "names no column"),
        ("new", "Town = 'Paris'", "Paris"),
        ("ratio", "twice + 1", "only the columns before it"),
        ("ratio", "Town", "'twice' would no longer work"),
    ],
)
def test_what_cannot_be_a_column_is_refused(name, formula, cause):
    with pytest.raises(InputError, match=cause):
        with_derived(derived(ratio="Amount / Price", twice="2 * ratio"), name, formula)


def test_another_formula_reaches_the_columns_that_are_made_from_it():
    table = with_derived(derived(ratio="Amount / Price", twice="2 * ratio"), "ratio", "Price")
    assert texts(table["twice"]) == ["40", "0", "10", "4"]
    assert made_from(table.specs, ["Price"]) == ["ratio", "twice"]
    with pytest.raises(InputError, match="twice"):
        without_derived(table, "ratio")


def test_a_later_file_needs_only_the_sources_and_its_own_column_of_that_name_is_not_taken(tmp_path):
    table = derived(ratio="Amount / Price", twice="2 * ratio", place="COALESCE(Town, 'none')")
    assert Schema(table.specs, ["twice"]).needed == {"Amount", "Price"}
    read = later(tmp_path, table, "price,amount,ratio\n4,2,9\n0,1,9\n", "twice")
    assert (texts(read["twice"]), texts(read["place"])) == (["1", None], [None, None])
    with pytest.raises(InputError, match="lacks 1 column that the tree needs: 'Price'"):
        later(tmp_path, table, "Amount,twice\n1,2\n", "twice")


def test_formulas_see_the_real_text_of_values_that_training_did_not_have(tmp_path):
    table = derived(
        first="LEFT(Town, 2)",
        like="Town LIKE 'l%'",
        among="Town IN ('Leeds', 'York')",
        filled="COALESCE(Town, 'none')",
        again="LEFT(filled, 1)",
    )
    inputs = ("Town", "first", "like", "among", "filled", "again")
    read = later(tmp_path, table, "Town,Price\nLOUTH,1\nBath,1\n,1\nyork,1\n", *inputs)
    assert np.array_equal(read["first"].values, [1, 3, np.nan, 2], equal_nan=True)
    assert read.specs == table.specs
    read = with_unseen_labels(read)
    assert [texts(read[name]) for name in inputs[1:]] == [
        ["Lo", "Ba", None, "Yo"],
        ["true", "false", None, "false"],
        ["false", "false", None, "true"],
        ["LOUTH", "Bath", "none", "York"],
        ["L", "B", "n", "Y"],
    ]


def test_a_new_value_of_an_ordered_column_has_its_text_but_no_place(tmp_path):
    table = with_kind(read_table("size,y\nS,a\nM,b\nL,a\n"), "size", Kind.ORDERED, ["S", "M", "L"])
    table = deriving(table, large="size > 'M'", extra="size LIKE 'X%'")
    for inputs in (("large", "extra"), ("size", "large", "extra")):
        read = later(tmp_path, table, "size\nXL\nL\nS\n", *inputs)
        assert (texts(read["large"]), texts(read["extra"])) == (
            [None, "true", "false"],
            ["true", "false", "false"],
        )


@pytest.mark.parametrize("rows", ["", ",,,\n", "1,2,Ely,2024-01-01\n"])
def test_a_later_file_may_have_no_rows_or_only_blanks(tmp_path, rows):
    table = derived(first="LEFT(Town, 1)", month="MONTH(Day)", dear="IF(Amount > Price, 'dear', Town)")
    read = later(tmp_path, table, "Amount,Price,Town,Day\n" + rows, "first", "month", "dear")
    assert {len(column.values) for column in with_unseen_labels(read).columns} == {read.rows}


def test_totals_of_one_set_of_rows_can_be_compared():
    assert Measure("more", "SUM(a) > SUM(b) AND NOT SUM(b) = 0").value(np.array([3.0, 2.0])) == 1


@pytest.mark.parametrize(
    "values", [[5.0], [0, 1, 1], range(24), range(95), [-1e308, 1e308], [*range(500), 1e9]]
)
def test_a_histogram_counts_every_value_and_gives_whole_numbers_equal_room(values):
    values = np.array(values, float)
    counts = histogram(Column(ColumnSpec("x", Kind.NUMBER), np.append(values, np.nan))).counts
    assert counts.sum() == len(values) and len(counts) <= 30
    if len(values) > 20:
        assert len(set(counts[1:-1].tolist())) == 1 and len(counts) > 10

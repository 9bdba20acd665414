import numpy as np
import pytest

from engine.data.filters import RowTest, matching_rows, parse_test
from engine.data.options import ReadOptions
from engine.data.reading import read_table
from engine.errors import InputError


@pytest.fixture(scope="module")
def table():
    text = 'age,pay in €,size,day\n20,<=50K,S,2024-01-01\n30,">50K, net",L,2024-06-01\n,this is it,M,\n'
    return read_table(text, ReadOptions(kinds=(("size", "ordered"),)))


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (["age >= 30"], [1]),
        (["AGE<30"], [0]),
        (["age != 30"], [0, 2]),
        (["age is blank"], [2]),
        (["age is not blank", "size > s"], [1]),
        (["size in (S, L)"], [0, 1]),
        (["size not in S, L"], [2]),
        (["day ≥ 1 Feb 2024"], [1]),
        (["pay in € = <=50K"], [0]),
        (["pay in € == '>50K, net'"], [1]),
        (["pay in € is this is it"], [2]),
        (["size is S or L"], [0, 1]),
        (["size = S, M or L"], [0, 1, 2]),
        (["size is not S or M"], [1]),
        (["pay in € = >50K, net"], [1]),
        ([], [0, 1, 2]),
    ],
)
def test_matching(table, where, rows):
    assert np.flatnonzero(matching_rows(table, where)).tolist() == rows


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("age", "Write it like"),
        ("size is S or huge", "no value 'S or huge'"),
        ("height > 3", "names no column"),
        ("age > old", "not a number"),
        ("age >", "needs one value"),
        ("size = XL", "has no value 'XL'"),
        ("pay in € > this is it", "has no order"),
        ("age > __import__('os')", "not a number"),
    ],
)
def test_faults_are_named(table, text, cause):
    with pytest.raises(InputError, match=cause):
        matching_rows(table, [text])


@pytest.mark.parametrize("values", [("a, b", 'say "x"'), ("(1]", "O'Neil", "blank"), ("<18",)])
def test_a_test_reads_back_as_it_was_written(table, values):
    for test in (RowTest("pay in €", "in", values), RowTest("size", "=", values[-1:])):
        assert parse_test(table, str(test)) == test


def test_a_label_that_reads_like_a_list_is_one_value():
    table = read_table("kind,n\ntea,1\nmilk,2\ntea or milk,3\njuice,4\n")
    assert np.flatnonzero(matching_rows(table, ["kind is tea or milk"])).tolist() == [2]
    assert np.flatnonzero(matching_rows(table, ["kind in juice, tea or milk"])).tolist() == [2, 3]

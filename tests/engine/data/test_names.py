import pytest

from engine.data.filters import parse_test
from engine.data.names import meant
from engine.data.options import ReadOptions
from engine.data.reading import read_table
from engine.errors import InputError


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("Age", "Age"), ("age", None), (" STRASSE ", "Straße"), ("owner’s  name", "Owner's name"), ("x", None)],
)
def test_a_typed_name(typed, expected):
    assert meant(typed, ["Age", "AGE", "Straße", "Owner's name"]) == expected


def test_a_name_that_fits_two_columns_picks_neither():
    text = "Age,AGE\n1,2\n3,4\n"
    with pytest.raises(InputError, match="'Age', 'AGE'"):
        parse_test(read_table(text), "age > 1")
    with pytest.raises(InputError, match="'Age', 'AGE'"):
        read_table(text, ReadOptions(kinds=(("age", "category"),)))

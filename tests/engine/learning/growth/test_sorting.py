import numpy as np
import pytest

from engine.data.table import Column, ColumnSpec, Kind
from engine.learning.growth.kernels.ordering import NEW_VALUE
from engine.learning.growth.sorting import sorted_column


@pytest.mark.parametrize("digits", [0, 2, 6, 9])
@pytest.mark.parametrize("odd", [0.25, np.nextafter(0.25, 1), 1e-9, 1.7e308, -0.0, 2.0**53 + 2])
def test_rounded_decimals_keep_their_order_and_their_ties_beside_any_other_value(digits, odd):
    values = np.random.default_rng(digits).normal(0, 3, 40_000).round(digits)
    values[::17], values[1:4] = np.nan, (odd, 0.25, np.nextafter(odd, 0) if odd > 1 else 0.0)
    found = sorted_column(Column(ColumnSpec("x", Kind.NUMBER), values))
    expected = np.sort(values[~np.isnan(values)])
    np.testing.assert_array_equal(values[found.present_rows], expected)
    np.testing.assert_array_equal(found.order[1 : found.present] >= NEW_VALUE, np.diff(expected) > 0)


@pytest.mark.parametrize("first", [0.0, -7.0, 1e15, 2.0**53, -1.7e308, np.nan])
@pytest.mark.parametrize("last", [-0.0, 0.5, -1e-20, 2047.0, 2048.0, -2048.0, -2049.0, np.nan])
def test_whole_numbers_are_in_order_with_their_ties_by_row(first, last):
    values = first + np.random.default_rng(0).integers(-20, 20, 500)
    values[::17], values[1], values[-1] = np.nan, first, first + last
    found = sorted_column(Column(ColumnSpec("x", Kind.NUMBER), values))
    expected = np.argsort(values, kind="stable")
    np.testing.assert_array_equal(found.order % NEW_VALUE, expected)
    assert found.present == np.count_nonzero(~np.isnan(values))
    rises = np.diff(values[expected[: found.present]]) > 0
    np.testing.assert_array_equal(found.order[: found.present][1:] >= NEW_VALUE, rises)

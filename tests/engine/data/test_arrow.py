import numpy as np
import pyarrow as pa
import pytest

from engine.data.arrow import distinct, shared_floats, to_floats

NUMBERS = pa.array([0.5, 1.5, 2.5, 3.5])
CELLS = {
    "sliced": NUMBERS[1:3],
    "in chunks": pa.chunked_array([NUMBERS[:0], NUMBERS[2:], NUMBERS]),
    "with a blank": pa.array([0.5, None]),
    "whole": pa.array([1, 2]),
    "read-only": pa.Array.from_buffers(pa.float64(), 2, [None, pa.py_buffer(np.ones(2).tobytes())]),
    "empty": NUMBERS[:0],
}


@pytest.mark.parametrize("name", CELLS)
def test_shared_floats_are_the_cells_in_the_one_form_that_kernels_are_compiled_for(name):
    values = shared_floats(CELLS[name])
    np.testing.assert_array_equal(values, np.array(CELLS[name].to_pylist(), float), strict=True)
    assert values.flags.carray


def test_plain_numbers_are_held_once():
    assert np.shares_memory(shared_floats(NUMBERS), NUMBERS.to_numpy())


@pytest.mark.parametrize("start", [0, 3, 8, 13])
def test_nulls_become_nan_wherever_a_chunk_starts_and_whatever_they_hide(start):
    random = np.random.default_rng(start)
    values = random.choice([1.5, -0.0, np.inf, -2.0], 100)
    is_null = random.random(100) < 0.3
    cells = pa.array(values, mask=is_null)
    expected = np.where(is_null, np.nan, values)
    found = to_floats(pa.chunked_array([cells[start:71], pa.array(values)[5:9], cells[71:]]))
    np.testing.assert_array_equal(found, np.concatenate([expected[start:71], values[5:9], expected[71:]]))
    assert np.signbit(found[found == 0]).all()


@pytest.mark.parametrize("start", [0, 3, 8, 13])
@pytest.mark.parametrize("kind", [np.int8, np.int32])
def test_coded_cells_are_distinct_in_order_of_appearance(kind, start):
    random = np.random.default_rng(start)
    codes = pa.array(random.integers(5, size=90).astype(kind), mask=random.random(90) < 0.2)
    cells = pa.DictionaryArray.from_arrays(codes, [*"abcde", "unused"])[start:]
    different, positions = distinct(pa.chunked_array([cells]))
    assert different.to_pylist() == list(dict.fromkeys(cells.to_pylist()))
    assert different.take(positions).to_pylist() == cells.to_pylist()

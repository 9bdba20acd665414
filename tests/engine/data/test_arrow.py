import numpy as np
import pyarrow as pa
import pytest

from engine.data.arrow import shared_floats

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

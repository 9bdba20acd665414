"""Arrays as Parquet parts, and back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from engine.data import arrow
from engine.project.storage.checks import require
from engine.project.storage.records import Layout, Part

_CELLS_A_BATCH = 2**21
# An array of texts holds at most 2 GB.
_TEXTS_A_BATCH = 2**17
_TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def written(table: pa.Table) -> memoryview:
    sink = pa.BufferOutputStream()
    pq.write_table(
        arrow.all_decoded(table),
        sink,
        compression="zstd",
        write_statistics=False,
        dictionary_pagesize_limit=1 << 18,
    )
    return memoryview(sink.getvalue()).cast("B")


def as_columns(arrays: list[Any], names: list[str]) -> memoryview:
    return written(pa.Table.from_arrays([arrow.from_numpy(array) for array in arrays], names))


def as_lists(arrays: list[Any], names: list[str]) -> memoryview:
    """For arrays of different lengths: one row, with a list in each column."""
    ends = [arrow.from_numpy(np.array([0, len(array)], np.int32)) for array in arrays]
    lists = list(map(pa.ListArray.from_arrays, ends, map(arrow.from_numpy, arrays)))
    return written(pa.Table.from_arrays(lists, names))


def unpacked_size(file: pq.ParquetFile) -> int:
    """As far as the file declares it, and at least 8 bytes a value."""
    groups = [file.metadata.row_group(at) for at in range(file.metadata.num_row_groups)]
    chunks = [(group.column(at), group.num_rows) for group in groups for at in range(group.num_columns)]
    return sum(max(chunk.total_uncompressed_size, 8 * chunk.num_values, 8 * rows) for chunk, rows in chunks)


def declared_rows(file: pq.ParquetFile, part: Part) -> int:
    groups = [file.metadata.row_group(at).num_rows for at in range(file.metadata.num_row_groups)]
    rows = int(file.metadata.num_rows)
    require(min(groups, default=0) >= 0 and sum(groups) == rows, f"{part!r} miscounts its rows")
    return rows


def read(content: pa.Buffer, file: pq.ParquetFile, part: Part, spend: Callable[[int], None]) -> pa.Table:
    """In batches, since pyarrow takes memory for all the rows that it is asked for, whether there or not.

    A text that repeats is stored once, so its true size is declared nowhere. It is spent before it is made.
    """
    schema = file.schema_arrow
    texts = [field.name for field in schema if field.type in _TEXTS]
    coded = pq.ParquetFile(pa.BufferReader(content), metadata=file.metadata, read_dictionary=texts)
    step = max(1, _CELLS_A_BATCH // max(1, file.metadata.num_columns))
    batches = list(coded.iter_batches(min(step, _TEXTS_A_BATCH) if texts else step, use_threads=False))
    rows = sum(batch.num_rows for batch in batches)
    require(rows == declared_rows(file, part), f"{part!r} has fewer rows than it declares")
    for column in (batch[name] for batch in batches for name in texts):
        spend(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return pa.Table.from_batches([batch.cast(schema) if texts else batch for batch in batches], schema)


def arrays_of(table: pa.Table, layout: Layout, part: Part) -> dict[str, Any]:
    """From columns or lists. They can be written to, or numba would compile its kernels again for them."""
    arrays: dict[str, Any] = {}
    for name, dtype in layout.items():
        at, fault = table.schema.get_field_index(name), f"{part!r} has no proper column {name!r}"
        require(at >= 0, fault)
        stored = table[at].combine_chunks().flatten() if pa.types.is_list(table[at].type) else table[at]
        if dtype is np.signedinteger:
            require(stored.type in (pa.int8(), pa.int16(), pa.int32()), fault)
        else:
            require(stored.type == pa.from_numpy_dtype(dtype), fault)
        require(dtype is np.float64 or not stored.null_count, fault)
        if dtype is np.float64:
            arrays[name] = arrow.to_floats(stored)
        elif dtype is np.bool_:
            arrays[name] = arrow.to_bools(stored)
        else:
            empty = np.empty(0, f"int{stored.type.bit_width}")
            arrays[name] = np.concatenate([empty, *map(np.from_dlpack, arrow.chunks(stored))])
    return arrays

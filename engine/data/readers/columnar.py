"""Parquet and Feather."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

from engine.data.arrow import stored
from engine.data.findings import Declared
from engine.data.limits import check_bytes, check_size
from engine.data.readers.request import ReadRequest
from engine.parallel import parallel_map, thread_count
from engine.progress import Progress

_TEXTS = (pa.string(), pa.large_string())
_ROWS_WORTH_CODING = 10_000
# Read a page at a time, a column is decoded while it is still in the processor's cache.
_BUFFER = 2**14
# Arrow cannot read text in these encodings as codes.
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


def _without_index(table: pa.Table) -> pa.Table:
    """pandas stores its row labels as a column, unless they merely count the rows."""
    return table.drop_columns(
        [name for name in table.column_names if re.fullmatch(r"__index_level_\d+__", name)]
    )


def read_parquet(path: Path, _: ReadRequest) -> pa.Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        about, schema = file.metadata, file.schema_arrow
    check_size(about.num_rows, about.num_columns)
    check_bytes(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
    coded = _coded_texts(about, schema)
    with pyarrow.parquet.ParquetFile(
        path, metadata=about, read_dictionary=coded, pre_buffer=False, buffer_size=_BUFFER
    ) as file:
        table = file.read(use_threads=thread_count() > 1)
    texts = [cells for cells in table.columns if cells.type in _TEXTS]
    # Arrow's reader takes UTF-8 on trust.
    parallel_map(lambda cells: cells.validate(full=True), texts)
    fields = list(table.schema)
    for place in coded:
        for chunk in table.column(place).chunks:
            _check_codes(chunk)
        # Without a declaration, codes would mean that the file calls the column a category.
        fields[place] = Declared.of(schema[place]).attach(fields[place])
    return _without_index(
        pa.Table.from_arrays(table.columns, schema=pa.schema(fields, table.schema.metadata))
    )


def _check_codes(cells: Any) -> None:
    """Arrow's reader takes them on trust, and its own check is ten times as slow."""
    cells.dictionary.validate(full=True)
    if stored(cells.indices, np.uint32).max(initial=0) >= len(cells.dictionary):
        cells.validate(full=True)


def _coded_texts(about: Any, schema: pa.Schema) -> list[int]:
    """Columns so small that they must be a few texts and a code for each row. They are kept so."""
    if about.num_rows < _ROWS_WORTH_CODING or any(each.type.num_fields for each in schema):
        return []
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    return [
        place
        for place, kind in enumerate(schema.types)
        if kind in _TEXTS
        and groups[0].column(place).total_uncompressed_size < 2 * groups[0].num_rows
        and all(_DELTAS.isdisjoint(group.column(place).encodings) for group in groups)
    ]


def _unpacked_batches(reader: Any, progress: Progress) -> pa.Table:
    """One at a time, so that a compressed file is refused before it fills the memory."""
    check_size(reader.count_rows(), len(reader.schema))
    batches, size = [], 0
    for number in range(reader.num_record_batches):
        progress.report(number / reader.num_record_batches, "Reading the rows")
        batches.append(reader.get_batch(number))
        # The batches share their dictionaries.
        size += sum(getattr(cells, "indices", cells).nbytes for cells in batches[-1].columns)
        check_bytes(size)
    return pa.Table.from_batches(batches, reader.schema)


def read_feather(path: Path, request: ReadRequest) -> pa.Table:
    # Not mapped, so that the table outlives changes to the file.
    with pa.OSFile(str(path)) as file:
        if file.read(4) == b"FEA1":
            table = pyarrow.feather.read_table(str(path), memory_map=False)
        else:
            table = _unpacked_batches(pa.ipc.open_file(file), request.progress)
    parallel_map(lambda cells: cells.validate(full=True), table.columns)
    return _without_index(table)

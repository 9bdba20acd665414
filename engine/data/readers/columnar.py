"""Parquet and Feather."""

import re
import threading
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet

from engine.data.arrow import Cells, is_coded, stored
from engine.data.findings import Declared
from engine.data.limits import check_bytes, check_size
from engine.data.readers.request import ReadRequest
from engine.parallel import parallel_map, thread_count
from engine.progress import Progress

_TEXTS = (pa.string(), pa.large_string())
_ROWS_WORTH_CODING = 10_000
# Read a page at a time, a column is decoded while it is still in the processor's cache.
_BUFFER = 2**14
_PARTS_EACH = 16
# Arrow cannot read text in these encodings as codes.
_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


def _without_index(table: pa.Table) -> pa.Table:
    """pandas stores its row labels as a column, unless they merely count the rows."""
    return table.drop_columns(
        [name for name in table.column_names if re.fullmatch(r"__index_level_\d+__", name)]
    )


def read_parquet(path: Path, request: ReadRequest) -> pa.Table:
    """A few columns at a time. Arrow's own threads could not be cancelled, and take more memory."""
    with pa.OSFile(str(path)) as source:
        whole = pyarrow.parquet.ParquetFile(source)
        about, schema = whole.metadata, whole.schema_arrow
        check_size(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        coded, parts = _coded_texts(about, schema), _column_parts(schema)
        begun, own = count(), threading.local()

        def read(names: list[str] | None) -> pa.Table:
            request.progress.report(next(begun) / len(parts), "Reading the columns")
            if not hasattr(own, "file"):
                own.file = pyarrow.parquet.ParquetFile(
                    source, metadata=about, read_dictionary=coded, pre_buffer=False, buffer_size=_BUFFER
                )
            part = own.file.read(names, use_threads=names is None and thread_count() > 1)
            for cells in part.columns:
                _check(cells)
            return part

        tables = parallel_map(read, parts)
    columns = [cells for table in tables for cells in table.columns]
    fields = [field for table in tables for field in table.schema]
    for place in coded:
        # Without a declaration, codes would mean that the file calls the column a category.
        fields[place] = Declared.of(schema[place]).attach(fields[place])
    return _without_index(pa.Table.from_arrays(columns, schema=pa.schema(fields, schema.metadata)))


def _is_nested(schema: pa.Schema) -> bool:
    """Then a column may be several in the file. An extension, such as pandas' intervals, hides its fields."""
    return any(getattr(kind, "storage_type", kind).num_fields for kind in schema.types)


def _column_parts(schema: pa.Schema) -> list[list[str] | None]:
    """Runs of names or, where a name could mean several columns, None for all at once."""
    names = schema.names
    if not names or len(set(names)) < len(names) or _is_nested(schema):
        return [None]
    parts = min(len(names), _PARTS_EACH * thread_count())
    return [names[len(names) * part // parts : len(names) * (part + 1) // parts] for part in range(parts)]


def _check(cells: Cells) -> None:
    """Arrow's reader takes UTF-8 and codes on trust. Its own check of codes is ten times as slow."""
    if cells.type in _TEXTS:
        cells.validate(full=True)
    for chunk in cells.chunks if is_coded(cells) else ():
        chunk.dictionary.validate(full=True)
        codes = chunk.indices
        if codes.type != pa.int32() or stored(codes, np.uint32).max(initial=0) >= len(chunk.dictionary):
            chunk.validate(full=True)


def _coded_texts(about: Any, schema: pa.Schema) -> list[int]:
    """Columns so small that they must be a few texts and a code for each row. They are kept so."""
    if about.num_rows < _ROWS_WORTH_CODING or _is_nested(schema):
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

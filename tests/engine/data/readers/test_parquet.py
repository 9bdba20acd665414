"""Parquet is read a few columns at a time, which must give what Arrow gives in one go."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engine.data.findings import Findings
from engine.data.options import ReadOptions
from engine.data.readers.columnar import read_parquet
from engine.data.readers.request import ReadRequest
from engine.data.reading import read_table
from engine.errors import Cancelled
from engine.progress import SILENT, Progress


def numbered(names, rows=5):
    return pa.table([pa.array(range(place, place + rows), pa.int64()) for place in range(len(names))], names)


WIDE = numbered([f"x{place}" for place in range(101, 0, -1)])
SPANS = pa.table(pd.DataFrame({"a": pd.interval_range(0, 5), "a.left": range(5)}))
TABLES = {
    "wide": WIDE,
    "one column": numbered(["x"]),
    "no rows": numbered(["x", "y"], rows=0),
    "one name twice": numbered(["x", "y", "x"]),
    "dots and no name": numbered(["a", "a.b", "a.b.c", ""]),
    "a record's field named as a column": pa.table({"a": [{"b": 1}], "a.b": [2]}),
    "a span's end named as a column": SPANS,
    "spans before repeated text": pa.table(
        pd.DataFrame({"span": pd.interval_range(0, 20_000), "x": 1, "town": "Zug"})
    ),
    "lists": pa.table({"x": [1, 2], "tags": [["a"], []], "y": ["p", "q"]}),
}


@pytest.mark.parametrize("threads", ["1", "3"])
@pytest.mark.parametrize("name", TABLES)
def test_the_columns_are_those_of_one_reading(tmp_path, monkeypatch, name, threads):
    monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
    pq.write_table(
        TABLES[name], path := tmp_path / "t.parquet", row_group_size=max(2, len(TABLES[name]) // 2)
    )
    found = read_parquet(path, ReadRequest(ReadOptions(), Findings(), SILENT))
    assert found.equals(pq.ParquetFile(path).read(), check_metadata=True)


def test_reading_can_be_cancelled_between_columns(tmp_path, monkeypatch):
    monkeypatch.setenv("TREEWRIGHT_THREADS", "1")
    pq.write_table(WIDE, path := tmp_path / "t.parquet")
    shares = []

    def on_report(done, text):
        if text == "Reading the columns":
            shares.append(done)
        if len(shares) == 3:
            progress.stop.set()

    progress = Progress(on_report)
    with pytest.raises(Cancelled):
        read_table(path, progress=progress)
    assert len(shares) == 3
    assert shares[0] < shares[1] < shares[2]

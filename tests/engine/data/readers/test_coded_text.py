"""Parquet's repeated text stays coded in memory, which nothing that a user sees may show."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engine.data import arrow
from engine.data.inference.building import table_from_cells, with_kind
from engine.data.reading import read_table
from engine.data.table import Kind
from engine.errors import InputError

ROWS = 30_000


@pytest.fixture
def cells():
    random = np.random.default_rng(0)

    def drawn(*texts):
        return pa.array(texts).take(random.integers(len(texts), size=ROWS))

    town = drawn("Zug", "Bern", "bern", " Chur", None, "?", "Genève")
    is_good = np.asarray(town) == "Zug"
    return pa.table(
        {
            "town": town,
            "wide": drawn("v1", "v2", "NA").cast(pa.large_string()),
            "stage": drawn("seed", "growth", "exit"),
            "amount": drawn("1.5", "20", "3", "NA"),
            "day": drawn("2026-01-31", "2026-02-01"),
            "grade": drawn("3", "1", "2").dictionary_encode(),
            "late": ["a"] * (ROWS - 2) + ["c", "b"],
            "empty": pa.nulls(ROWS, pa.string()),
            "y": np.where(is_good ^ (random.random(ROWS) < 0.1), "good", "bad"),
        }
    )


@pytest.fixture
def path(cells, tmp_path):
    pq.write_table(cells, path := tmp_path / "coded.parquet", row_group_size=7000)
    return path


def assert_alike(coded, plain):
    assert coded.specs == plain.specs
    assert [note.text for note in coded.notes] == [note.text for note in plain.notes]
    for one, other in zip(coded.columns, plain.columns, strict=True):
        np.testing.assert_array_equal(one.values, other.values)


def test_the_table_is_that_of_the_plain_texts(cells, path):
    coded, plain = read_table(path), table_from_cells(cells)
    assert arrow.is_coded(coded.cells["town"])
    assert (coded["amount"].kind, coded["grade"].kind) == (Kind.NUMBER, Kind.CATEGORY)
    assert_alike(coded, plain)
    for name, kind in (("stage", Kind.ORDERED), ("late", Kind.ORDERED), ("amount", Kind.CATEGORY)):
        assert_alike(with_kind(coded, name, kind), with_kind(plain, name, kind))


def test_projects_scored_files_and_exports_have_the_texts(cells, path, tmp_path, treewright):
    project, scored = tmp_path / "p.treewright", tmp_path / "scored.parquet"
    assert treewright("grow", path, "--target", "y", "-o", project)[0] == 0
    assert treewright("predict", project, path, "-o", scored)[0] == 0
    assert pq.read_table(scored)["town"].equals(cells["town"])
    assert (pd.read_parquet(scored).eval("(town == 'Zug') == (prediction == 'good')")).all()
    assert treewright("export", project, "--format", "sql", "-o", tmp_path / "tree.sql")[0] == 0


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_that_is_small_without_being_coded_is_read(cells, tmp_path, encoding):
    path, cells = tmp_path / "deltas.parquet", cells.select(["late", "town"])
    pq.write_table(cells, path, use_dictionary=False, column_encoding=encoding)
    assert_alike(read_table(path), table_from_cells(cells))


@pytest.mark.parametrize("rows", [10, ROWS])
def test_text_that_is_not_utf_8_is_refused(tmp_path, rows):
    texts = pa.array([b"Z\xfcrich", b"Bern"] * rows).view(pa.string())
    pq.write_table(pa.table({"town": texts}), path := tmp_path / "latin.parquet")
    with pytest.raises(InputError, match="UTF8"):
        read_table(path)


def test_a_code_past_the_texts_is_refused(tmp_path):
    path = tmp_path / "damaged.parquet"
    pq.write_table(pa.table({"x": ["a", "b", "c", "a"] * 5000}), path, compression="none")
    # Four codes of two bits fill a byte.
    path.write_bytes(path.read_bytes().replace(bytes([0b00100100]) * 8, b"\xff" * 8))
    with pytest.raises(InputError, match="damaged"):
        read_table(path)

"""Reading from a database URL. It stands here because the servers' fixtures do."""

import pickle
import sys
import threading
import time
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

from engine.data.location import Database, may_be_kept, without_passwords
from engine.data.readers import database as fetching
from engine.data.readers.connection import in_session
from engine.data.reading import read_table
from engine.data.table import Kind
from engine.errors import Cancelled, InputError
from engine.progress import SILENT, Progress
from tests.engine.export.counting.conftest import loans
from tests.support import grown


def test_a_table_is_read_with_its_values_and_kinds(url, monkeypatch):
    monkeypatch.setattr(fetching, "BATCH_ROWS", 7)
    table, frame = read_table(Database(url, "LOANS")), loans()
    assert [spec.name for spec in table.specs] == list(frame)
    for name in ("id", "Loan amount", "score", "loss"):
        np.testing.assert_array_equal(table[name].values, frame[name].astype(float))
    assert table["opened"].kind is Kind.DATE
    seconds = (pd.to_datetime(frame.opened) - pd.Timestamp(0)).dt.total_seconds()
    np.testing.assert_array_equal(table["opened"].values, seconds)
    query = "SELECT id FROM loans WHERE region LIKE '%5%' OR region = 'a:b'; -- a remark"
    assert read_table(Database(url, query=query)).rows == frame.region.isin(["O'Hare 5%", "a:b"]).sum()


def test_a_column_is_text_if_any_batch_of_it_is(monkeypatch):
    monkeypatch.setattr(fetching, "BATCH_ROWS", 1)
    query = "SELECT NULL AS a, NULL AS b UNION ALL SELECT 1, 2 UNION ALL SELECT 'x', 2.5"
    cells = read_table(Database("sqlite://", query=query)).cells
    assert cells.to_pydict() == {"a": [None, "1", "x"], "b": [None, 2, 2.5]}


def test_a_sample_follows_its_seed_and_is_the_same_in_every_database(url, sqlite_url):
    database = Database(url, "loans", sample=200)
    first, other = (read_table(replace(database, seed=seed)) for seed in (0, 1))
    ids = first["id"].values
    assert len(set(ids)) == 200 and (np.diff(ids) > 0).all() and len(set(ids) & set(other["id"].values)) < 50
    np.testing.assert_array_equal(ids, read_table(replace(database, url=sqlite_url))["id"].values)
    assert "200 of the 1,500 rows" in first.notes[0].text
    assert read_table(replace(database, sample=1500)).rows == 1500


def test_a_sample_favours_no_stretch_or_stride_of_rows_and_parts_equal_ones():
    database = Database("duckdb:///:memory:", query="SELECT range AS id FROM range(1000000)", sample=20_000)
    for seed in range(3):
        ids = read_table(replace(database, seed=seed))["id"].values.astype(int)
        assert min(chisquare(np.bincount(cells)).pvalue for cells in (ids // 10_000, ids % 64)) > 1e-3
    equal = replace(database, query="SELECT range % 2 AS half FROM range(1000000)")
    assert read_table(equal)["half"].values.mean() == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize(
    "query",
    ["DELETE FROM loans", "SELECT 1; DELETE FROM loans", "WITH a AS (SELECT 1) DELETE FROM loans", "-- none"],
)
def test_a_query_that_writes_is_refused(url, query):
    with pytest.raises(InputError):
        read_table(Database(url, query=query))
    assert read_table(Database(url, query="SELECT id FROM loans")).rows == 1500


def test_a_query_cannot_leave_its_brackets():
    with pytest.raises(InputError, match="one SELECT"):
        read_table(Database("duckdb:///:memory:", query="SELECT 1 AS a) s, (SELECT 2 AS b"))


def test_the_database_itself_refuses_to_write(url):
    with pytest.raises(InputError, match=r"(?i)read.?only"):
        in_session(Database(url), lambda session: session.run("DELETE FROM loans"), SILENT)


def test_a_function_that_writes_changes_nothing(postgres, postgres_url):
    postgres.execute("CREATE SEQUENCE tickets")
    with pytest.raises(InputError, match="read-only"):
        read_table(Database(postgres_url, query="SELECT nextval('tickets')"))
    assert postgres.execute("SELECT is_called FROM tickets").fetchone() == (False,)


def test_cancel_stops_the_statement_in_the_database(url):
    endless = "SELECT a.id FROM loans a, loans b, loans c, loans d WHERE a.id + b.id + c.id + d.id > a.ratio"
    progress = Progress(lambda _, doing: doing.startswith("Counting") and timer.start())
    timer = threading.Timer(0.2, progress.stop.set)
    with pytest.raises(Cancelled):
        read_table(Database(url, query=endless), progress=progress)
    while "database" in [thread.name for thread in threading.enumerate()]:
        time.sleep(0.05)


def test_a_table_past_the_limit_is_refused_with_the_way_out(treewright):
    code, _, error = treewright("inspect", "duckdb:///:memory:", "--query", "FROM range(50000001)")
    assert code == 2 and "50,000,001 rows" in error and "--sample" in error


def test_bad_input_is_named(treewright, sqlite_url, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    absent = tmp_path / "absent.db"
    for words, said in (
        ([f"mysql+pymysql:///x?unix_socket={absent}", "--table", "t"], "pip install pymysql"),
        (["nonesuch:///x", "--table", "t"], "No driver is installed for nonesuch://"),
        ([f"sqlite:///{absent}", "--table", "t"], "no database file"),
        ([sqlite_url], "has 'loans'. Choose with --table"),
        ([sqlite_url, "--table", "lones"], "no such table"),
        ([sqlite_url, "--table", "loans", "--query", "SELECT 1"], "not both"),
        ([sqlite_url, "--table", "loans", "--sample", "0"], "not a number of rows"),
        ([absent, "--sample", "5"], "need a database URL"),
    ):
        code, _, error = treewright("inspect", *words)
        assert code == 2 and said in error
    assert not absent.exists()


def test_every_command_takes_a_url_and_none_lets_the_password_out(
    treewright, postgres, postgres_url, tmp_path
):
    password, project = postgres.info.password, tmp_path / "a.treewright"
    by_parameter = f"{postgres_url.replace(f':{password}', '')}?password={password}"
    for url in (postgres_url, by_parameter):
        data = url, "--query", f"SELECT score, region, status FROM loans /* {password} */"
        for words, expected in (
            (["inspect", *data, "--json"], 0),
            (["grow", *data, "--target", "status", "--algorithm", "cart", "--json", "-o", project], 0),
            (["forest", *data, "--target", "status", "--trees", "2"], 0),
            (["evaluate", project, *data, "--json"], 0),
            (["segments", project, *data, "-o", tmp_path / "segments.json"], 0),
            (["monitor", project, *data, "-o", tmp_path / "monitor.csv"], 0),
            (["predict", project, *data, "-o", tmp_path / "scored.csv"], 0),
            (["edit", project, "--recount", *data, "-o", project], 0),
            (["edit", project, "--replace-table", *data, "-o", project], 0),
            (["explain", project, *data, "--row", 1, "--json"], 0),
            (["export", project, "--format", "html", "-o", tmp_path / "tree.html"], 0),
            (["export", project, "--format", "sql", "-o", tmp_path / "tree.sql"], 0),
            (["inspect", url, "--table", "absent"], 2),
            (["inspect", url.replace("judge", "nobody"), "--table", "loans"], 2),
            (["segments", url, project], 2),
            (["show", project, url], 2),
            ([url], 2),
        ):
            code, *said = treewright(*words)
            assert code == expected and password not in "".join(said), said
        with zipfile.ZipFile(project) as archive:
            written = [archive.read(name) for name in archive.namelist()]
        written += [path.read_bytes() for path in tmp_path.iterdir()]
        assert not any(password.encode() in each or b"127.0.0.1" in each for each in written)


def test_a_cluster_gets_the_rows_without_the_password(postgres, postgres_url):
    model = grown(read_table(Database(postgres_url, "loans", sample=50)), target="status", max_depth=1)
    sent = pickle.dumps(model.data)
    assert b"loans" in sent and postgres.info.password.encode() not in sent


def test_a_password_with_a_bare_at_sign_is_not_taken_for_a_host(tmp_path):
    with pytest.raises(InputError, match="%40"):
        read_table(Database(f"sqlite://me:a@b@/{tmp_path}", "t"))


@pytest.mark.parametrize(
    ("url", "secret"),
    [
        ("x://me:s3%2Fcr%40t@host/name", "s3/cr@t"),
        ("x://me@host/name?sslmode=require&password=s3cret", "s3cret"),
        ("x:///?odbc_connect=UID%3Dme%3BPWD%3Ds3cret%3BDSN%3Dd", "s3cret"),
        ("x:///name?access_token=s3cret", "s3cret"),
    ],
)
def test_secrets_are_hidden_wherever_a_url_holds_them(url, secret):
    hidden = without_passwords(f"{url} refused {secret!r}", url)
    assert "s3" not in hidden and "refused" in hidden
    assert "s3" not in repr(Database(url, password=secret)) and not may_be_kept(url)

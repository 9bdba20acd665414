"""One awkward table, which each database loads, and a URL to reach it by."""

import sqlite3
from contextlib import closing
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest

from tests.engine.export.databases import TYPES, quoted

KINDS = {
    "id": "whole",
    "Loan amount": "decimal",
    "ratio": "double",
    "score": "single",
    "region": "text",
    "rooms": "whole",
    "opened": "timestamp",
    "owner": "boolean",
    "w": "double",
    "old": "text",
    "loss": "double",
    "status": "text",
}


def loans(count=1500):
    chance = np.random.default_rng(0)
    later = np.arange(count) >= count // 2
    frame = pd.DataFrame(
        {
            "id": np.arange(count),
            "Loan amount": chance.integers(100, 90_000, count) / 100,
            "ratio": np.minimum(chance.normal(0, 1, count), 0) + later * 0.25,
            "score": chance.integers(0, 60, count) / 10,
            "region": chance.choice(["North", "South", "O'Hare 5%", "a:b"], count),
            "rooms": chance.integers(1, 5, count),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(chance.integers(0, 9000, count), "h"),
            "owner": chance.random(count) < 0.4,
            "w": chance.choice([0, 0.5, 1, 3], count),
            "old": chance.choice(["Approve", "Decline"], count),
        }
    )
    frame.loc[later & (frame.id % 9 == 0), "region"] = "New"
    risk = (frame.score > 3) * 1.0 + (frame.region == "South") + (frame.opened.dt.month > 6) + frame.owner
    risk += frame["Loan amount"] / frame.rooms > 300
    frame["loss"] = 1e6 + risk + later + chance.normal(0, 0.3, count)
    frame["status"] = np.where(chance.random(count) < risk / 6 + later * 0.5, "bad", "good")
    frame["opened"] = frame.opened.astype(str)
    frame = frame.astype(object)
    for name in list(KINDS)[1:]:
        frame.loc[chance.random(count) < 0.04, name] = None
    return frame


def _load(cursor, name, mark, slot):
    columns = ", ".join(f"{quoted(column, mark)} {TYPES[name][kind]}" for column, kind in KINDS.items())
    cursor.execute(f"CREATE TABLE loans ({columns})")
    rows = loans().to_numpy().tolist()
    values = ", ".join([f"({', '.join([slot] * len(KINDS))})"] * len(rows))
    cursor.execute(f"INSERT INTO loans VALUES {values}", [cell for row in rows for cell in row])


@pytest.fixture(scope="session")
def sqlite_url(tmp_path_factory):
    path = tmp_path_factory.mktemp("sqlite") / "bank.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        _load(database, "sqlite", '"', "?")
    return f"sqlite:///{path}"


@pytest.fixture(scope="session")
def duckdb_url(tmp_path_factory):
    import duckdb

    path = tmp_path_factory.mktemp("duckdb") / "bank.duckdb"
    with duckdb.connect(path) as database:
        _load(database, "duckdb", '"', "?")
    return f"duckdb:///{path}"


@pytest.fixture(scope="session")
def postgres_url(postgres):
    _load(postgres, "postgres", '"', "%s")
    return f"postgresql+psycopg://judge:{postgres.info.password}@127.0.0.1:{postgres.info.port}/postgres"


@pytest.fixture(scope="session")
def mariadb_url(mariadb):
    with mariadb.cursor() as cursor:
        _load(cursor, "mariadb", "`", "%s")
    return f"mysql+pymysql://root@/judge?unix_socket={quote(mariadb.unix_socket)}"


@pytest.fixture(params=list(TYPES))
def url(request):
    return request.getfixturevalue(f"{request.param}_url")

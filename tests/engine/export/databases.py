"""Four databases behind one call: load rows in chosen column types, and run a query on them."""

import sqlite3
from contextlib import ExitStack, closing

_KINDS = ("text", "padded", "double", "single", "decimal", "whole", "boolean", "date", "timestamp", "time")
TYPES = {
    name: dict(zip(_KINDS, types.split(), strict=True))
    for name, types in {
        "sqlite": "TEXT CHAR(40) REAL FLOAT DECIMAL(12,4) INTEGER BOOLEAN DATE DATETIME TIME",
        "duckdb": "TEXT CHAR(40) DOUBLE REAL DECIMAL(12,4) BIGINT BOOLEAN DATE TIMESTAMP INTERVAL",
        "postgres": "TEXT CHAR(40) FLOAT8 REAL DECIMAL(12,4) BIGINT BOOLEAN DATE TIMESTAMP INTERVAL",
        "mariadb": "TEXT CHAR(40) DOUBLE FLOAT DECIMAL(12,4) BIGINT BOOLEAN DATE DATETIME(6) TIME(6)",
    }.items()
}


def quoted(name, mark='"'):
    return mark + name.replace(mark, mark * 2) + mark


class Database:
    def __init__(self, name, connection=None):
        self.name, self.connection = name, connection
        self.dialect = "mysql" if name == "mariadb" else name

    def run(self, query, kinds, rows):
        """Each row's (prediction, leaf). `kinds` gives each column one of the kinds above, or a type."""
        table = f"CREATE TEMPORARY TABLE data ({self._columns(kinds)})"
        return [tuple(row[-2:]) for row in getattr(self, f"_in_{self.name}")(table, rows, query)]

    def run_over(self, view, tables, query):
        """Whole rows, where `data` is this view. `tables` has each one's kinds and rows, by its name."""
        import duckdb

        with ExitStack() as stack:
            connect = sqlite3.connect if self.name == "sqlite" else duckdb.connect
            connection = self.connection or stack.enter_context(closing(connect(":memory:")))
            cursor = stack.enter_context(closing(connection.cursor()))
            if self.name == "mariadb":
                cursor.execute("DROP TEMPORARY TABLE IF EXISTS data")
            for name, (kinds, rows) in tables.items():
                cursor.execute(f"CREATE TABLE {name} ({self._columns(kinds)})")
                stack.callback(cursor.execute, f"DROP TABLE {name}")
                marks = ", ".join(["%s" if self.connection else "?"] * len(kinds))
                cursor.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
            cursor.execute(f"CREATE VIEW data AS {view}")
            stack.callback(cursor.execute, "DROP VIEW data")
            cursor.execute(query)
            return list(map(tuple, cursor.fetchall()))

    def _columns(self, kinds):
        mark, types = "`" if self.name == "mariadb" else '"', TYPES[self.name]
        return ", ".join(f"{quoted(name, mark)} {types.get(kind, kind)}" for name, kind in kinds.items())

    def _in_sqlite(self, table, rows, query):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(table)
            database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(rows[0]))})", rows)
            return database.execute(query).fetchall()

    def _in_duckdb(self, table, rows, query):
        import duckdb
        import pyarrow as pa

        with duckdb.connect() as database:
            database.execute(table)
            database.register(
                "cells", pa.table({str(at): cells for at, cells in enumerate(zip(*rows, strict=True))})
            )
            database.execute("INSERT INTO data SELECT * FROM cells")
            return database.execute(query).fetchall()

    def _in_postgres(self, table, rows, query):
        with self.connection.transaction(force_rollback=True), self.connection.cursor() as cursor:
            cursor.execute(table)
            with cursor.copy("COPY data FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return cursor.execute(query).fetchall()

    def _in_mariadb(self, table, rows, query):
        with self.connection.cursor() as cursor:
            cursor.execute("DROP TEMPORARY TABLE IF EXISTS data")
            cursor.execute(table)
            # It has no NaN.
            rows = [[cell if cell == cell else None for cell in row] for row in rows]
            cursor.executemany(f"INSERT INTO data VALUES ({', '.join(['%s'] * len(rows[0]))})", rows)
            cursor.execute(query)
            # In a strict CREATE TABLE AS, a warning would be an error.
            assert {level for level, *_ in self.connection.show_warnings()} <= {"Note"}
            return cursor.fetchall()

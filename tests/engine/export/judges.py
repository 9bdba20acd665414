"""Programs that run exports. Each takes raw cells and gives every row's (prediction, leaf)."""

import datetime
import os
import shutil
import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest

from engine.data.inference.categories import positions_in
from engine.data.inference.kinds import measure
from engine.data.table import Column, Table
from engine.export.options import ExportOptions
from engine.export.writing import write_export
from gui.diagram.figures.formats import painter_without_screen
from tests.engine.export.databases import Database, quoted

_STORED = {
    "double": "double",
    "float": "single",
    "int64": "whole",
    "bool": "boolean",
    "date32[day]": "date",
    "string": "text",
}


def absent(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what} is absent")
    pytest.skip(f"{what} is absent")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or absent(names[0])


def exported(model, name, folder, **options):
    path = folder / f"tree.{name}"
    write_export(model, name, path, ExportOptions(**options), painter=painter_without_screen)
    return path.read_bytes().decode()


def by_the_tree(model, cells):
    tree = model.tree
    blank = pa.nulls(cells.num_rows, pa.string())
    own = {name: cells[name] for name in cells.column_names}

    def read(spec):
        raw = own.get(spec.name, blank)
        return Column(spec, positions_in(raw, spec) if spec.kind.has_labels else measure(raw, spec).values)

    table = Table(tuple(map(read, tree.columns)))
    return [(tree.predicted(leaf), leaf) for leaf in tree.leaf_of(table).tolist()]


def tuples(cells, dates_as_text=False):
    def plain(cell):
        return cell.isoformat() if dates_as_text and isinstance(cell, datetime.date) else cell

    return [tuple(map(plain, row.values())) for row in cells.to_pylist()]


def sqlite_with(cells, table="data"):
    database = sqlite3.connect(":memory:")
    affinity = {"double": "REAL", "int64": "INTEGER", "bool": "INTEGER"}
    columns = ", ".join(f"{quoted(f.name)} {affinity.get(str(f.type), 'TEXT')}" for f in cells.schema)
    database.execute(f"CREATE TABLE {quoted(table)} ({columns})")
    marks = ", ".join("?" * cells.num_columns)
    database.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", tuples(cells, dates_as_text=True))
    return closing(database)


def in_sqlite(model, cells, folder):
    with sqlite_with(cells) as database:
        return [row[-2:] for row in database.execute(exported(model, "sql", folder))]


def in_duckdb(model, cells, folder):
    import duckdb

    with duckdb.connect() as database:
        database.register("data", cells)
        return [
            row[-2:] for row in database.execute(exported(model, "sql", folder, dialect="duckdb")).fetchall()
        ]


def _in_server(database, model, cells, folder):
    types = {field.name: _STORED.get(str(field.type), "timestamp") for field in cells.schema}
    return database.run(exported(model, "sql", folder, dialect=database.dialect), types, tuples(cells))


def in_postgres(connection, model, cells, folder):
    return _in_server(Database("postgres", connection), model, cells, folder)


def in_mariadb(connection, model, cells, folder):
    return _in_server(Database("mariadb", connection), model, cells, folder)


def module_of(model, folder):
    module = {}
    exec(exported(model, "python", folder), module)
    return module


def in_python(model, cells, folder):
    module = module_of(model, folder)
    return [(module["predict"](row), module["leaf"](row)) for row in cells.to_pylist()]


def pmml_results(model, cells, folder):
    import json

    from pypmml import Model

    scorer = Model.fromString(exported(model, "pmml", folder))
    # Through JSON, the whole table crosses to Java in one call.
    rows = [dict(zip(cells.column_names, row, strict=True)) for row in tuples(cells, dates_as_text=True)]
    return json.loads(scorer.predict(json.dumps(rows)))


def in_pmml(model, cells, folder):
    return [(row["prediction"], int(row["leaf"])) for row in pmml_results(model, cells, folder)]

"""A formula gives the same in the table and in every export. FORMULA_SEEDS=100 tries more of them."""

import json
import math
import os
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlglot

from engine.data.findings import Findings
from engine.data.formulas.terms import parsed
from engine.data.inference.building import table_from_cells
from engine.data.options import ReadOptions
from engine.data.reading import read_table
from engine.data.schema import Schema
from engine.errors import InputError
from engine.export.code.cleaning import cleanings
from engine.export.code.filters import rule_as
from engine.export.code.formulas import Formulas
from engine.export.code.pmml.model import pmml
from engine.export.code.pmml.scorer import Scorer
from engine.export.code.python import python_module
from engine.export.code.sql.conditions import SqlConditions
from engine.export.code.sql.dialects import DIALECTS
from engine.learning.fit import grow_model
from engine.progress import SILENT
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.settings import Settings
from tests.engine.export.judges import exported, sqlite_with, tuples
from tests.engine.export.random_formulas import random_cells, random_formulas, random_table
from tests.support import deriving, grown, table_of

SEEDS = range(int(os.environ.get("FORMULA_SEEDS", "2")))
STORED = {"double": "double", "int64": "whole", "bool": "boolean", "string": "text"}


def grown_on(table, *names, **settings):
    others = tuple(spec.name for spec in table.specs if spec.name not in (*names, "y"))
    return grown(table, use=names, ignore=others, **settings)


def read(model, cells, names=()):
    schema = Schema.of(model).needing(*names)
    return schema.table_of(cells, "later", ReadOptions(), Findings(), SILENT)


def by_the_tree(model, cells):
    return [(model.tree.predicted(leaf), leaf) for leaf in model.tree.leaf_of(read(model, cells)).tolist()]


class Trial:
    """Ten random derived columns, a tree on them, and rows of which some have unseen values."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        formulas = random_formulas(random, 10)
        table = deriving(random_table(random, 100), **formulas)
        self.model = grown_on(table, *formulas, max_leaves=8, min_leaf=5)
        self.cells = pa.concat_tables(
            [table.cells.drop_columns("y"), random_cells(random, 60, is_later=True)]
        )
        # DuckDB would scan the two parts in either order.
        self.cells = self.cells.combine_chunks()
        self.table = read(self.model, self.cells, formulas)
        self.cleanings = cleanings(self.model, map(table.position, formulas))

    def check(self, name, values):
        """LN may differ in its last digit."""
        column, own = self.table[name], Formulas(self.cleanings).column(self.table.position(name))
        got = [math.nan if pd.isna(value) else value for value in values]
        if column.kind.has_labels:
            codes = {key: code for code, key in enumerate(own.keys)}
            got = [value if value != value else codes.get(value, len(own.keys)) for value in got]
        formulas = [spec.formula for spec in self.table.specs if spec.formula]
        slack = 1e-12 * any("LN" in formula for formula in formulas)
        np.testing.assert_allclose(np.array(got, float), column.values, slack, err_msg=column.spec.formula)

    @property
    def names(self):
        return [self.table.specs[at].name for at in self.cleanings.derived]


trial_of = cache(Trial)


@pytest.mark.parametrize("seed", SEEDS)
def test_values_in_databases(database, seed):
    trial = trial_of(seed)
    values = SqlConditions(DIALECTS[database.dialect], trial.cleanings).values()
    kinds = {field.name: STORED[str(field.type)] for field in trial.cells.schema}
    for first, second in zip(trial.names[::2], trial.names[1::2], strict=True):
        query = f"SELECT {values[first]}, {values[second]} FROM data"
        found = database.run(query, kinds, tuples(trial.cells))
        for name, own in zip((first, second), zip(*found, strict=True), strict=True):
            # Some lower only ASCII, for which a split lists both spellings.
            is_lowered = trial.table[name].spec.ignores_case
            trial.check(
                name, [each.lower() if is_lowered and isinstance(each, str) else each for each in own]
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_values_in_python(seed):
    trial, module = trial_of(seed), {}
    exec(python_module(trial.model, trial.cleanings), module)
    rows = [module["_Values"](row, module["_read"]) for row in trial.cells.to_pylist()]
    frame = module["_Values"](trial.cells.to_pandas(), module["_read_all"])
    for name in trial.names:
        trial.check(name, [row[name] for row in rows])
        with np.errstate(all="ignore"):
            trial.check(name, np.broadcast_to(frame[name], len(rows)))


@pytest.mark.parametrize("seed", SEEDS)
def test_values_in_pmml(seed, java):
    from pypmml import Model

    trial = trial_of(seed)
    outputs = "".join(
        f'<OutputField name="{name} out" dataType="{kind}" feature="transformedValue">'
        f'<FieldRef field="{name}"/></OutputField>'
        for name, at in zip(trial.names, trial.cleanings.derived, strict=True)
        for kind in ["string" if Formulas(trial.cleanings).column(at).value.is_text else "double"]
    )
    scorer = Model.fromString(
        pmml(trial.model, trial.cleanings, {}).text.replace("</Output>", outputs + "</Output>")
    )
    rows = json.loads(scorer.predict(json.dumps(trial.cells.to_pylist())))
    for name in trial.names:
        values = [row[f"{name} out"] for row in rows]
        trial.check(name, [each[1:-1] if isinstance(each, str) else each for each in values])


@pytest.mark.parametrize("seed", SEEDS)
def test_trees_on_random_formulas(judge, seed):
    trial = trial_of(seed)
    assert judge(trial.model, trial.cells) == by_the_tree(trial.model, trial.cells)


@pytest.mark.parametrize("seed", SEEDS)
def test_copied_rules_select_the_leafs_rows(seed):
    trial = trial_of(seed)
    model, frame = trial.model, trial.cells.to_pandas()
    # A filter leaves the spelling of dates to pandas.
    frame["day"] = pd.to_datetime(frame["day"], dayfirst=True)
    leaves = model.tree.leaf_of(trial.table)
    with sqlite_with(trial.cells) as database:
        for leaf in model.tree.leaves.tolist():
            rows = np.flatnonzero(leaves == leaf).tolist()
            assert eval(rule_as(model, leaf, "pandas"), {"df": frame, "pd": pd}).index.tolist() == rows
            found = database.execute(f"SELECT rowid - 1 FROM data {rule_as(model, leaf, 'sql')}")
            assert [row for (row,) in found] == rows


@pytest.mark.parametrize("dialect", ["sqlserver", "oracle", "bigquery", "snowflake"])
def test_other_dialects_parse(dialect):
    for value in SqlConditions(DIALECTS[dialect], trial_of(0).cleanings).values().values():
        sqlglot.parse_one(f"SELECT {value}", DIALECTS[dialect].sqlglot)


@cache
def rentals():
    moments = np.datetime64("1969-06-01T00:00:00") + np.arange(500) * (31 * 3600 + 59)
    at = pd.DatetimeIndex(moments)
    y = 100.0 * (at.day_of_week >= 5) + 50 * (at.month > 8) + 25 * (at.hour < 7)
    return grow_model(table_from_cells(pa.table({"at": moments, "y": y})), Settings(target="y")), moments, y


@pytest.mark.parametrize("as_text", [False, True])
def test_the_default_tree_asks_for_weekday_month_and_hour(judge, as_text):
    model, moments, y = rentals()
    cells = pa.table({"at": moments.astype(str) if as_text else moments})
    assert [prediction for prediction, _ in judge(model, cells)] == pytest.approx(y.tolist(), abs=1)


def test_date_parts_of_the_files_own_spelling_in_a_deep_tree(judge):
    at = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(400) * 23, "h")
    cells = {"at": [f"{each:%d/%m/%Y} {each.hour}:30" for each in at], "y": np.arange(400.0) * 37 % 101}
    table = deriving(table_of(**cells), w="WEEKDAY(at)", m="MONTH(at)", h="HOUR(at)")
    model = grown_on(table, "w", "m", "h", max_leaves=40)
    assert judge(model, table.cells) == by_the_tree(model, table.cells)


def test_a_formula_forty_steps_deep(judge):
    formula = "ABS(1 - " * 3 + "ROUND(x / 2)" + ")" * 3
    table = deriving(table_of(x=[0.5, 30.5, 70.5], y=list("abc")), f="ABS(" * 32 + formula + ")" * 32)
    assert [each for each, _ in judge(grown_on(table, "f"), table.cells)] == list("abc")


def test_a_sum_of_ninety_columns(judge):
    cells = {f"x{at}": [at + 0.5, 2.5, 3.25] for at in range(90)}
    table = deriving(table_of(**cells, y=list("abc")), f=" + ".join(cells))
    assert [each for each, _ in judge(grown_on(table, "f"), pa.table(cells))] == list("abc")


def test_formulas_see_the_labels_behind_a_files_codes(judge, shared):
    table = read_table(shared / "data" / "wild" / "nlsw88.dta")
    table = deriving(table, f="IF(industry LIKE '%serv%', 'services', LEFT(occupation, 2))")
    others = tuple(spec.name for spec in table.specs if spec.name not in ("f", "wage"))
    model = grown(table, "wage", use=("f",), ignore=others, max_depth=3)
    cells = pa.table({name: table.cells[name].cast(pa.float64()) for name in ("industry", "occupation")})
    assert [leaf for _, leaf in judge(model, cells)] == model.tree.leaf_of(table).tolist()


@pytest.mark.parametrize("name", ["sql", "python", "pmml"])
def test_the_self_check_finds_a_wrong_formula_also_without_rows(name, tmp_path, monkeypatch):
    model = grown_on(deriving(table_of(a=[1.5, 2.5, 9], b=[2, 2.5, 3], y=list("aab")), f="a / b"), "f")
    model = without_rows(Project(model.data.table, model.settings, model)).model
    assert not model.has_rows and exported(model, name, tmp_path)
    monkeypatch.setattr("engine.export.code.formulas.parsed", lambda _: parsed("b / a"))
    with pytest.raises(InputError, match="self-check failed"):
        exported(model, name, tmp_path)


def test_fractions_of_a_second(judge):
    at = ["2024-01-07 23:59:59.9999", "2024-01-08 00:00:00.0001", "2024-01-08 00:00:00.5"]
    table = table_of(at=at, lap=["1:23.4", "1:23.5", "0:01:23.4"], y=list("abc"))
    table = deriving(table, f="IF(WEEKDAY(at) = 'Sunday', 0, lap + (at > '2024-01-08 00:00:00.25'))")
    assert [each for each, _ in judge(grown_on(table, "f"), table.cells.drop_columns("y"))] == list("abc")


def test_an_overflow_is_blank_or_stops_the_query(judge):
    table = deriving(table_of(x=[0.5, 3.5, None], y=list("abc")), f="1 / (x * x)")
    model, cells = grown_on(table, "f"), pa.table({"x": [1e200]})
    if judge.name in ("postgres", "mariadb"):
        with pytest.raises(Exception, match="out of range"):
            judge(model, cells)
    else:
        assert judge(model, cells) == by_the_tree(model, cells) == by_the_tree(model, pa.table({"x": [0.0]}))


@pytest.mark.parametrize("name", ["sql", "python", "pmml", "json"])
def test_a_formula_gives_away_no_other_labels(name, tmp_path):
    people = ["Ann Smith", "Bob Jones", "Cy Young", "Di Prince"] * 2
    table = deriving(table_of(who=people, y=list("abcc") * 2), f="IF(who = 'Ann Smith', 'x', LEFT(who, 1))")
    text = exported(grown_on(table, "f"), name, tmp_path).lower()
    assert "ann smith" in text and not any(word in text for word in ("jones", "young", "prince"))


def test_json_lists_what_a_column_is_made_from(tmp_path):
    table = deriving(table_of(a=[1, 2, 9], b=[3, 2, 1], c=[0, 0, 0], y=list("aab")), f="a / b", g="f + 1")
    columns = json.loads(exported(grown_on(table, "g"), "json", tmp_path))["columns"]
    assert {each["name"]: each["formula"] for each in columns} == {
        "a": "",
        "b": "",
        "f": "a / b",
        "g": "f + 1",
    }


@pytest.mark.parametrize(
    ("formula", "dialect", "words"),
    [
        ("ROUND(" * 8 + "x" + " * 3)" * 8, "duckdb", "formula of 'f' is too long for SQL"),
        ("IF(x < 0, 0, " * 10 + "x" + ")" * 10, "sqlserver", "nests CASE 10 deep.*formula of 'f'"),
    ],
)
def test_what_sql_cannot_hold_is_refused_by_name(formula, dialect, words, tmp_path):
    model = grown_on(deriving(table_of(x=[1.5, 2.5], y=list("ab")), f=formula), "f")
    with pytest.raises(InputError, match=words):
        exported(model, "sql", tmp_path, dialect=dialect)
    assert exported(model, "python", tmp_path) and exported(model, "pmml", tmp_path)


def test_a_formula_takes_a_32_bit_number_as_its_shortest_decimal(judge):
    cells = pa.table({"x": pa.array([4.8, 4.7, -0.1, 0, None], pa.float32())})
    table = table_from_cells(cells.append_column("y", pa.array(list("abcde"))))
    model = grown_on(deriving(table, f="IF(x = 4.8 OR x = -0.1, x, x + 100)"), "f")
    # These two are handed Python's floats, which have 64 bits.
    given = pa.table({"x": table["x"].values}) if judge.name in ("sqlite", "python") else cells
    assert [each for each, _ in judge(model, given)] == list("abcde")
    for row, leaf in enumerate(model.tree.leaf_of(model.data.table).tolist()):
        assert eval(rule_as(model, leaf, "pandas"), {"df": cells.to_pandas(), "pd": pd}).index.tolist() == [
            row
        ]


def test_pmml_finds_the_shortest_decimal_of_any_32_bit_number():
    random = np.random.default_rng(0)
    singles = np.float32(
        [*random.normal(size=300) * 10.0 ** random.integers(-9, 7, 300), 131072.125, 1e3, 1e10]
    )
    table = table_from_cells(pa.table({"x": singles, "y": np.sign(singles)}))
    model = grown_on(deriving(table, f="x + 0"), "f")
    output = '<OutputField name="got" dataType="double"><FieldRef field="f"/></OutputField></Output>'
    scorer = Scorer(pmml(model, cleanings(model), {}).text.replace("</Output>", output))
    assert [scorer({"x": float(each)})["got"] for each in singles] == [float(str(each)) for each in singles]
    assert scorer({"x": 0.123456789012})["got"] == 0.123456789012


def test_two_columns_are_compared_in_any_letter_case(judge):
    one = ["Évora", "МОСКВА", "Łódź", "ΒΟΛΟΣ", "Huế", "Évora", "Paris", "Köln"]
    other = ["évora", "Москва", "ŁÓDŹ", "Βολος", "HUẾ", "Evora", "Rome", "Kiln"]
    table = deriving(table_of(a=one, b=other, y=list("sssssddd")), f="a = b")
    later = pa.table({"a": [*one, "Århus"], "b": [*other, "århus"]})
    assert [each for each, _ in judge(grown_on(table, "f"), later)] == list("sssssddds")

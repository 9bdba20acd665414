"""Code for an imported tree gives its maker's answer, or stops."""

import pandas as pd
import pyarrow as pa
import pytest

from engine.export.code.filters import rule_as
from tests.engine.export import judges
from tests.engine.importers.test_pmml import among, document, joined, node, read, simple


def either(score, test, *children, more=""):
    return node(score, joined("surrogate", test, simple("z", "lessThan", 0)), *children, more=more)


@pytest.fixture
def model(tmp_path):
    """As R writes it: x < 0, and then c, each with a surrogate."""
    below = either(3, among("c", "a")), either(4, among("c", "b"))
    sides = either(1, simple("x", "lessThan", 0)), either(2, simple("x", "greaterOrEqual", 0), *below)
    return read(
        document(*sides, model='missingValueStrategy="defaultChild"', root='defaultChild="1"'), tmp_path
    )


def cells(x, c):
    return pa.table({"x": pa.array(x, pa.float64()), "c": pa.array(c, pa.string())})


SCORED = cells([-1, -1e-300, 0, 1e-300, 2], [None, "a", "a", "b", "b"])
STOPPED = {
    "x is blank where.*surrogate": cells([1, None], ["a", "a"]),
    "c is blank where.*surrogate": cells([-1, 1], ["a", None]),
    "c has a category that no branch names.*returnNullPrediction": cells([-1, 1], ["d", "d"]),
}


@pytest.mark.parametrize("where", ["sqlite", "duckdb", "postgres", "mariadb", "python"])
def test_code_stops_at_a_gap_and_only_there(model, where, request, tmp_path):
    server = [request.getfixturevalue(where)] if where in ("postgres", "mariadb") else []
    run = getattr(judges, f"in_{where}")
    assert [row[0] for row in run(*server, model, SCORED, tmp_path)] == [1, 1, 3, 4, 4]
    for said, rows in STOPPED.items():
        with pytest.raises(Exception, match=f"Column {said}"):
            run(*server, model, rows, tmp_path)


def test_so_do_a_dataframe_and_a_copied_filter(model, tmp_path):
    predict, copied = judges.module_of(model, tmp_path)["predict"], rule_as(model, 3, "pandas")
    assert predict(SCORED.to_pandas()).tolist() == [1, 1, 3, 4, 4]
    exec(copied, {"df": SCORED.to_pandas(), "pd": pd})
    for said, rows in STOPPED.items():
        with pytest.raises(ValueError, match=f"Column {said}"):
            predict(rows.to_pandas())
        with pytest.raises(AssertionError, match=f"Column {said}"):
            exec(copied, {"df": rows.to_pandas(), "pd": pd})


def test_pmml_predicts_nothing_there(model, tmp_path):
    results = judges.pmml_results(model, pa.concat_tables([SCORED, *STOPPED.values()]), tmp_path)
    assert [row["prediction"] for row in results] == [1, 1, 3, 4, 4, 3, None, 1, None, 1, None]


def test_no_rule_claims_such_a_blank_and_no_query_has_a_number_too_small(model, tmp_path):
    assert "blank x" not in judges.exported(model, "rules", tmp_path)
    assert "e-324" not in judges.exported(model, "sql", tmp_path, dialect="oracle")

"""What a database counts must equal what is counted here on the same rows."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from engine.analysis.drift import monitor, read_later_file
from engine.analysis.movement import Counted
from engine.analysis.segment_report import segments_json
from engine.analysis.segments import Segments, tally_suits
from engine.analysis.swap_set import IfThen, OldPolicy, OldTree, swap_set
from engine.data.formulas.measures import Measure
from engine.data.location import Database
from engine.data.reading import read_table
from engine.data.schema import Schema
from engine.editing.measuring import with_measure
from engine.errors import InputError
from engine.export.counting.counter import count_segments, monitor_database
from engine.learning.samples import usable_rows
from engine.settings import Algorithm
from engine.tree.routing import place
from engine.tree.tree import Stop
from tests.engine.export.counting.conftest import loans
from tests.support import deriving, grown

MEASURES = (
    Measure("Lent", 'SUM("Loan amount")'),
    Measure("Lost", 'SUM(IF(status = \'bad\', "Loan amount", 0)) / SUM("Loan amount")'),
    Measure("Known", "COUNT(region) + AVG(per_room) + COUNT(*)"),
)
WHERE = ("score >= 0.3", "region not in North", "opened < 2024-12-01", "rooms is not blank")
CASES = {
    "classes": {"target": "status"},
    "weighted classes": {"target": "status", "weight": "w", "where": WHERE},
    "number": {"target": "loss", "holdout": 0.3},
    "weighted number": {"target": "loss", "weight": "w", "holdout": 0.3},
}


def earlier_model(url, **settings):
    table = read_table(Database(url, query="SELECT * FROM loans WHERE id < 750"))
    table = deriving(table, per_room='"Loan amount" / rooms', month="MONTH(opened)", day="WEEKDAY(opened)")
    ignored = ("id", "status" if settings["target"] == "loss" else "loss")
    model = grown(table, **{"algorithm": Algorithm.CART, "max_depth": 4, "ignore": ignored, **settings})
    for measure in MEASURES:
        model = with_measure(model, measure)
    return model


def assert_same(there, here, path=""):
    if isinstance(here, dict):
        assert list(there) == list(here)
        for key in here:
            assert_same(there[key], here[key], f"{path}/{key}")
    elif isinstance(here, list):
        assert len(there) == len(here), path
        for at, pair in enumerate(zip(there, here, strict=True)):
            assert_same(*pair, f"{path}/{at}")
    else:
        assert there == (pytest.approx(here, rel=1e-9) if isinstance(here, float) else here), path


def fetched(model, database):
    schema = Schema.of(model).wanting(model.settings.target, *model.measure_columns)
    return usable_rows(schema.read(database), model.settings)


def report(model, sample, old=None):
    segments = Segments.of(model, sample)
    return segments_json(segments, old and swap_set(segments, old))


@pytest.mark.parametrize("case", CASES)
def test_segments_and_monitor_equal_those_of_the_fetched_rows(url, case):
    model, database = earlier_model(url, **CASES[case]), Database(url, "loans")
    (there, _), here = count_segments(model, database), fetched(model, database)
    assert there.table.rows < 200 and len(model.tree.leaves) > 8
    assert_same(report(model, there), report(model, here))
    assert set(there.origin.notes) == set(here.origin.notes) - set(here.table.notes)

    table = read_later_file(model, database)
    there, here = monitor_database(model, database), monitor(model, table)
    assert there.rows == here.rows and set(there.notes) == set(here.notes) - set(table.notes)
    assert there.psi == pytest.approx(here.psi) and there.columns == pytest.approx(here.columns)
    assert list(there.movement.nodes) == list(here.movement.nodes)
    assert there.movement.moved == here.movement.moved > 0
    for figure in ("rows", "reach", "level"):
        np.testing.assert_allclose(getattr(there.movement, figure), getattr(here.movement, figure), 1e-12)


def test_the_squares_of_the_weights_add_up_as_those_of_rows_do(sqlite_url):
    model, database = earlier_model(sqlite_url, target="loss", weight="w"), Database(sqlite_url, "loans")
    there, here, shape = count_segments(model, database)[0], fetched(model, database), model.tree.shape
    by_groups = Counted.of_tally(shape, there.tally, there.rows, there.table["loss"])
    by_rows = Counted.of(shape, place(shape, here.table, here.rows), here.table["loss"], here.weights)
    for found, expected in zip(by_groups, by_rows, strict=True):
        for figure in ("rows", "weight", "mean", "variance"):
            np.testing.assert_allclose(getattr(found, figure), getattr(expected, figure), 1e-8)


def test_swap_sets_equal_those_of_the_fetched_rows(url):
    model, database = earlier_model(url, target="status", weight="w"), Database(url, "loans")
    here, variant = fetched(model, database), earlier_model(url, target="status", max_depth=2)
    for basis in ("old", "rooms", "day", OldTree(variant, "Small"), IfThen("score > 3", "bad", "good")):
        local = report(model, here, OldPolicy(basis).decide(here.table))
        assert len(local["swap"]) > 2
        assert_same(report(model, *count_segments(model, database, basis)), local)
    with pytest.raises(InputError, match="1,500 different values"):
        count_segments(model, database, "id")


def test_counts_outlast_a_prune_but_not_a_new_measure(sqlite_url):
    model, database = earlier_model(sqlite_url, target="status"), Database(sqlite_url, "loans")
    pruned = model.with_tree(model.tree.with_stop([1], Stop.PRUNED_BY_HAND))
    assert tally_suits(model, pruned) and not tally_suits(pruned, model)
    assert not tally_suits(replace(model, measures=()), model)
    here = report(pruned, fetched(pruned, database))
    assert_same(report(pruned, count_segments(model, database)[0]), here)
    later = monitor(pruned, read_later_file(pruned, database)).movement
    np.testing.assert_allclose(monitor_database(pruned, database).movement.level, later.level)


def test_stray_cells_that_training_read_as_blank_stay_blank(sqlite_url):
    database = Database(
        sqlite_url, query="SELECT IIF(id = 7, 'see note 3', score) AS score, status FROM loans"
    )
    model = grown(read_table(database), target="status", max_depth=2)
    assert_same(report(model, count_segments(model, database)[0]), report(model, fetched(model, database)))


def test_nan_and_infinity_are_blank(postgres_url, duckdb_url):
    odd = "CASE id % 9 WHEN 0 THEN 'NaN' WHEN 1 THEN 'Infinity' WHEN 2 THEN '-Infinity' ELSE '0' END"
    for url in (postgres_url, duckdb_url):
        database = Database(url, query=f"SELECT loss + CAST({odd} AS FLOAT8) AS loss, status FROM loans")
        model = grown(read_table(database), target="status", max_depth=3)
        there, here = count_segments(model, database)[0], fetched(model, database)
        assert_same(report(model, there), report(model, here))


def test_our_memory_does_not_grow_with_the_rows(postgres_url):
    def peak(rows):
        query = f"SELECT n % 100 AS x, CAST(n % 100 + n % 7 AS FLOAT8) AS y FROM generate_series(1, {rows}) n"
        database = Database(postgres_url, query=query)
        tracemalloc.start()
        try:
            model = grown(read_table(replace(database, sample=2000)), max_depth=2)
            assert Segments.of(model, count_segments(model, database)[0]).totals.rows.sum() == rows
            assert monitor_database(model, database).rows == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, small, large = map(peak, (4000, 4000, 200_000))
    # One byte a row would show.
    assert large < small + 150_000


@pytest.fixture
def project(treewright, sqlite_url, tmp_path):
    path = tmp_path / "a.treewright"
    data = sqlite_url, "--query", 'SELECT score, "Loan amount", status FROM loans', "--sample", 600
    assert (
        treewright("grow", *data, "--target", "status", "--prune", "none", "--max-depth", 1, "-o", path)[0]
        == 0
    )
    measures = [word for each in MEASURES[:2] for word in ("--measure", f"{each.name}={each.formula}")]
    assert treewright("edit", path, *measures, "--action", 1, "Approve", "-o", path)[0] == 0
    return path


def test_the_command_counts_every_row_as_pandas_does(treewright, project, url):
    code, output, _ = treewright("segments", project, url, "--table", "loans", "--against", "OLD", "--json")
    found, frame = json.loads(output), loans().dropna(subset="status")
    assert code == 0 and sum(each["rows"] for each in found["segments"]) == len(frame)
    assert sum(each["events"] for each in found["actions"]) == (frame.status == found["event"]).sum()
    lent = sum(each["measures"]["Lent"] for each in found["swap"] if each["old"] == "Decline")
    assert lent == pytest.approx(frame["Loan amount"][frame.old == "Decline"].sum())


def test_without_outcomes_there_are_rows_and_the_measures_that_can_be_had(
    treewright, project, sqlite_url, tmp_path
):
    frame = loans()[["score", "Loan amount"]].dropna(how="all")
    frame.to_csv(tmp_path / "new.csv", index=False)
    query = 'SELECT score AS SCORE, "Loan amount" FROM loans WHERE COALESCE(score, "Loan amount") IS NOT NULL'
    for data in ([tmp_path / "new.csv"], [sqlite_url, "--query", query]):
        code, output, notes = treewright("segments", project, *data, "--json")
        segments = json.loads(output)["segments"]
        assert code == 0 and "no outcomes" in notes and sum(each["rows"] for each in segments) == len(frame)
        assert sum(each["measures"]["Lent"] for each in segments) == pytest.approx(frame["Loan amount"].sum())
        assert {(each["events"], each["rate"], each["measures"]["Lost"]) for each in segments} == {
            (None,) * 3
        }
        assert "Rate" not in treewright("segments", project, *data)[1]
        assert treewright("monitor", project, *data)[0] == 0


def test_what_cannot_be_counted_is_named(treewright, project, url):
    for words, said in (
        (["--query", "SELECT status FROM loans"], "lacks 1 column"),
        (["--query", "SELECT * FROM loans WHERE id < 0"], "has no rows"),
        (["--query", "SELECT region AS score FROM loans"], "needs a numeric type"),
        (["--table", "loans", "--blank", "0"], "do not apply"),
    ):
        code, _, error = treewright("segments", project, url, *words)
        assert code == 2 and said in error

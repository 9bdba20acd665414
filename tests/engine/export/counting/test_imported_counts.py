"""A database counts an imported tree's rows as they are counted here, and stops at those that we refuse."""

import pytest

from engine.analysis.drift import monitor, read_later_file
from engine.data.location import Database
from engine.errors import InputError
from engine.export.counting.counter import count_segments, monitor_database
from tests.engine.export.code.test_imported import either
from tests.engine.export.counting.conftest import loans
from tests.engine.export.counting.test_counter import assert_same, fetched, report
from tests.engine.importers.scoring import on_table
from tests.engine.importers.test_pmml import among, document, read, simple

# Rows with a blank region, or a new one, count too where their way does not ask for it.
SCORED = "rooms < 3 OR (rooms >= 3 AND region <> 'New')"
STOPPED = {
    "rooms is blank.*surrogate": "rooms IS NULL",
    "region is blank.*surrogate": "rooms >= 3 AND region IS NULL",
    "region has a category that no branch names": "rooms >= 3 AND region = 'New'",
}


@pytest.fixture
def model(tmp_path):
    below = either(3, among("c", "North South")), either(4, among("c", '"O\'Hare 5%" a:b'))
    text = document(
        either(1, simple("x", "lessThan", 3)), either(2, simple("x", "greaterOrEqual", 3), *below)
    )
    for old, new in (("x", "rooms"), ("c", "region"), ("y", "loss")):
        text = text.replace(f'"{old}"', f'"{new}"')
    early = loans()[:750].dropna(subset=["rooms", "region"])
    return on_table(read(text, tmp_path), early[["rooms", "region", "loss"]], tmp_path).shown


def rows_with(url, condition):
    return Database(url, query=f"SELECT rooms, region, loss FROM loans WHERE {condition}")


def test_the_counts_equal_those_of_the_fetched_rows(url, model):
    database = rows_with(url, SCORED)
    assert_same(report(model, count_segments(model, database)[0]), report(model, fetched(model, database)))
    there, here = monitor_database(model, database), monitor(model, read_later_file(model, database))
    assert there.rows == here.rows > 1000 and there.psi == pytest.approx(here.psi)


def test_a_row_that_is_refused_here_stops_the_count_there(url, model):
    for said, condition in STOPPED.items():
        database = rows_with(url, f"{SCORED} OR ({condition})")
        for count in (count_segments, monitor_database):
            with pytest.raises(InputError, match=said):
                count(model, database)

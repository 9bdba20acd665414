import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def run(treewright):
    def call(*arguments):
        code, out, errors = treewright(*arguments)
        assert code == 0, errors
        return json.loads(out) if "--json" in arguments else errors

    return call


@pytest.fixture
def data(tmp_path):
    """Forty shops, each with an outcome and a size of its own."""
    random, shop = np.random.default_rng(0), np.arange(240) % 40
    cells = {
        "Shop": shop,
        "floor": random.normal(size=40)[shop],
        "x": random.normal(size=240),
        "Day": pd.date_range("2024-01-01", periods=240),
        "y": random.choice(["a", "b"], 40)[shop],
    }
    pd.DataFrame(cells).to_csv(tmp_path / "shops.csv", index=False)
    return tmp_path / "shops.csv"


@pytest.mark.parametrize(
    "command",
    [("grow",), ("grow", "--optimise", "--effort", 2), ("forest", "--trees", 20), ("tune", "--trials", 3)],
)
def test_every_command_keeps_a_named_group_together(run, data, tmp_path, command):
    path = tmp_path / "p.treewright"
    notes = run(
        *command, data, "--target", "y", "--holdout-group", "shop", "--folds", 3, "--sealed", 0.1, "-o", path
    )
    assert "40 groups by 'Shop'" in notes and "Shop (the holdout's group)" in notes
    assert run("evaluate", path, "--json")["description"] == "holdout (60 rows in 10 groups)"
    assert "24 rows in 4 groups" in run("evaluate", path, "--on", "sealed", "--json")["description"]
    inner = run("evaluate", path, "--on", "cv", "--json")
    assert "in 26 groups" in inner["description"] and inner["scores"]["accuracy"]["value"] < 0.75


@pytest.mark.parametrize(
    "command", [("grow",), ("grow", "--optimise", "--effort", 2), ("tune", "--trials", 3)]
)
@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--holdout-time", "day"), "holdout (60 rows, latest by Day)"),
        (("--holdout-where", "Day >= 2024-08-01"), "holdout (27 rows, where Day >= 2024-08-01)"),
    ],
)
def test_a_chosen_holdout_is_named_and_a_recount_needs_none_of_its_columns(
    run, data, tmp_path, command, flags, words
):
    path, later = tmp_path / "p.treewright", tmp_path / "later.csv"
    run(*command, data, "--target", "y", *flags, "--ignore", "Day", "--folds", 3, "-o", path)
    assert run("evaluate", path, "--json")["description"] == words
    pd.read_csv(data).drop(columns="Day").to_csv(later, index=False)
    run("edit", path, "--recount", later, "-o", path)
    assert load_project(path).model.train.rows[0] == 240


def test_without_its_rows_a_tree_of_groups_gives_no_interval_by_rows(run, data, tmp_path):
    path = tmp_path / "p.treewright"
    run("grow", data, "--target", "y", "--holdout-group", "Shop", "-o", path)
    save_project(without_rows(load_project(path)), path)
    found = run("evaluate", path, "--json")
    assert found["scores"]["accuracy"]["interval"] is None and "groups" in found["notes"][0]


def test_a_forest_of_the_first_release_keeps_its_own_draws_of_copied_rows(run, tmp_path):
    old, new = FIXTURES / "copies-0.1.treewright", tmp_path / "new.treewright"
    save_project(load_project(old), new)
    for path in (old, new):
        found = run("evaluate", path, "--on", "cv", "--json")
        assert (found["rows"], found["scores"]["accuracy"]["value"]) == (45, pytest.approx(40 / 45))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ((), {"weekday of Day", "month of Day"}),
        (("--use", "Day"), {"Day", "weekday of Day", "month of Day"}),
        (("--ignore", "Day"), set()),
        (("--algorithm", "cart"), set()),
    ],
)
def test_the_holdouts_time_is_set_aside_but_its_parts_are_not(run, data, tmp_path, flags, expected):
    path = tmp_path / "p.treewright"
    run("grow", data, "--target", "y", "--holdout-time", "Day", *flags, "-o", path)
    problem = load_project(path).model.data
    assert {name for at in problem.features if "Day" in (name := problem.table.specs[at].name)} == expected

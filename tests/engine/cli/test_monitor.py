import json

import pandas as pd
import pytest


def write(path, events):
    rows = ["0,bad"] * events + ["0,good"] * (3000 - events) + ["1,bad", "1,good"] * 1500
    path.write_text("\n".join(["x,y", *rows]) + "\n")
    return path


@pytest.fixture
def project(treewright, tmp_path):
    path = tmp_path / "p.treewright"
    flags = ["--target", "y", "--algorithm", "cart", "--prune", "none", "--holdout", "0.25"]
    assert treewright("grow", write(tmp_path / "then.csv", 195), *flags, "-o", path)[0] == 0
    return path


def test_a_rate_that_rose_is_flagged_and_written_and_the_project_stays(treewright, project, tmp_path):
    before, later = project.read_bytes(), write(tmp_path / "now.csv", 336)
    code, out, _ = treewright("monitor", project, later, "--json", "-o", tmp_path / "out.csv")
    found = json.loads(out)
    assert code == 0 and list(found) == ["psi", "columns", "flagged"]
    assert found["flagged"] == [1] and found["psi"] < 0.01 and set(found["columns"]) == {"x", "y"}
    first = pd.read_csv(tmp_path / "out.csv").iloc[0]
    assert (first.node, first.moved, first.rows_now, first.rate_now) == (1, "Higher rate", 3000, 0.112)
    code, out, _ = treewright("monitor", project, later, "-o", tmp_path / "out.xlsx")
    assert "1 of 3 nodes moved" in out and "→ 11.2%" in out and "holdout" in out
    indices = pd.read_excel(tmp_path / "out.xlsx", "PSI", engine="calamine")
    assert list(indices.psi) == pytest.approx([found["psi"], *found["columns"].values()])
    treewright("monitor", project, later, "-o", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == found
    assert project.read_bytes() == before


def test_no_input_is_written_over(treewright, project, tmp_path):
    later = write(tmp_path / "now.csv", 200)
    for output in (later, project, tmp_path / "then.csv", tmp_path / "out.doc"):
        assert treewright("monitor", project, later, "-o", output)[0] == 2
    assert "No node moved" in treewright("monitor", project, later)[1]


def test_some_of_the_projects_rows_stand_in_for_a_file(treewright, project, tmp_path):
    code, out, _ = treewright("monitor", project, "--where", "x = 1")
    assert (
        code == 0 and "x = 1: 3,000 rows" in out and "the other 3,000 rows" in out and "6.5% → 50.0%" in out
    )
    for words in ([], [tmp_path / "then.csv", "--where", "x = 1"]):
        code, _, error = treewright("monitor", project, *words)
        assert code == 2 and "Give a later file, or --where" in error

import json
from pathlib import Path

import pandas as pd
import pytest

FIXTURES = Path(__file__).parents[1] / "importers" / "fixtures"
MODEL = FIXTURES / "spark-classes.pmml"


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.read_parquet(FIXTURES / "rows.parquet")
    rows.loc[:, :"grade"].to_csv("rows.csv", index=False)
    return rows


@pytest.mark.parametrize("data", [[], ["rows.csv"]])
def test_an_imported_tree_predicts_is_pruned_and_is_exported(treewright, rows, data):
    code, printed, notes = treewright("import", MODEL, *data, "-o", "p.treewright")
    assert code == 0 and "JPMML-SparkML" in notes and ("perhaps seen by its maker" in printed) == bool(data)
    assert treewright("predict", "p.treewright", "rows.csv", "-o", "out.csv")[0] == 0
    assert pd.read_csv("out.csv").prediction.tolist() == rows["spark-classes"].tolist()
    assert treewright("edit", "p.treewright", "--prune", 1, "-o", "p.treewright")[0] == 0
    assert "pruned by hand" in treewright("show", "p.treewright")[1]
    for name in ("sql", "python", "pmml", "json", "dot"):
        assert treewright("export", "p.treewright", "--format", name, "-o", f"tree.{name}")[0] == 0
    assert "JPMML-SparkML library tree for grade" in Path("tree.sql").read_text()


def test_the_target_and_the_holdout_can_be_named(treewright, rows):
    rows.rename(columns={"grade": "Band"}).to_csv("rows.csv", index=False)
    code, printed, _ = treewright("import", MODEL, "rows.csv", "--target", "band", "--holdout", 0, "--json")
    assert code == 0 and json.loads(printed)["target"] == "Band" and '"holdout":' not in printed
    assert treewright("import", MODEL, "--target", "Band")[1].startswith("Band: ")
    assert "needs DATA" in treewright("import", MODEL, "--holdout", 0.5)[2]


def test_a_table_is_no_model(treewright, rows):
    code, _, said = treewright("import", "rows.csv", "-o", "p.treewright")
    assert code == 2 and "neither PMML nor" in said and not Path("p.treewright").exists()

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from engine.project.operations.variants import keep_variant
from engine.project.storage.archive import load_project, save_project


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    x = random.integers(0, 4, 400)
    y = np.where(random.random(400) < 0.05 + 0.2 * x, "bad", "good")
    old = random.choice(["Approve", "Decline", None], 400)
    return pd.DataFrame({"x": x, "lent": random.integers(1, 99, 400), "old": old, "y": y})


@pytest.fixture
def run(treewright):
    def run(*arguments):
        code, out, errors = treewright(*arguments)
        assert code == 0, errors
        return json.loads(out) if "--json" in arguments else out + errors

    return run


@pytest.fixture
def data(tmp_path, frame):
    frame.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


@pytest.fixture
def project(run, tmp_path, data):
    path = tmp_path / "tree.treewright"
    flags = ["--prune", "none", "--ignore", "lent", "--ignore", "old", "--holdout", "0.25"]
    run("grow", data, "--target", "y", *flags, "-o", path)
    best = run("segments", path, "--json")["segments"][0]["leaf"]
    edits = ["--action", 0, "Approve", "--action", best, "Decline", "--name", best, "=Worst"]
    run("edit", path, *edits, "--measure", "Lent=SUM(lent)", "-o", path)
    return path


def test_a_file_and_the_project_s_own_rows_give_pandas_figures(run, project, data, frame):
    report = run("segments", project, data, "--against", "OLD", "--json")
    assert list(report) == ["event", "segments", "actions", "swap"] and report["event"] == "bad"
    assert report == run("segments", project, "--on", "all", "--against", "old", "--json")
    frame["bad"], frame["new"] = frame.y == "bad", np.where(frame.x == 3, "Decline", "Approve")
    leaves = frame.groupby("x").agg(rows=("x", "size"), rate=("bad", "mean"), lent=("lent", "sum"))[::-1]
    found = [[each["rows"], each["rate"], each["measures"]["Lent"]] for each in report["segments"]]
    assert np.array(found) == approx(leaves.to_numpy())
    assert [(each["name"], each["action"]) for each in report["segments"][:2]] == [
        ("=Worst", "Decline"),
        (None, "Approve"),
    ]
    assert {each["action"]: each["events"] for each in report["actions"]} == frame.groupby(
        "new"
    ).bad.sum().to_dict()
    wanted = frame.fillna("").groupby(["old", "new"]).lent.sum().to_dict()
    assert {(each["old"] or "", each["new"]): each["measures"]["Lent"] for each in report["swap"]} == wanted
    assert sum(each["rows"] for each in run("segments", project, "--json")["segments"]) == 300


def test_against_a_variant_and_a_column_that_only_the_file_has(run, project, data, frame):
    saved = load_project(project)
    save_project(keep_variant("Before", saved.model)(saved).project, project)
    run("edit", project, "--action", 0, "Refer", "-o", project)
    frame.assign(flag=frame.x > 1).to_csv(data, index=False)
    swap = run("segments", project, data, "--against", "Before", "--json")["swap"]
    assert {(each["old"], each["new"]): each["rows"] for each in swap} == {
        ("Approve", "Refer"): (frame.x < 3).sum(),
        ("Decline", "Refer"): (frame.x == 3).sum(),
    }
    swap = run("segments", project, data, "--against", "flag", "--json")["swap"]
    assert [each["rows"] for each in swap] == [(frame.x <= 1).sum(), (frame.x > 1).sum()]


def test_a_measure_is_blank_without_its_column_and_refuses_stray_text(treewright, run, project, data, frame):
    frame.drop(columns="lent").to_csv(data, index=False)
    assert {each["measures"]["Lent"] for each in run("segments", project, data, "--json")["segments"]} == {
        None
    }
    frame.assign(lent=frame.lent.astype(str).mask(frame.index == 7, "twelve")).to_csv(data, index=False)
    code, _, errors = treewright("segments", project, data)
    assert code == 2 and "'twelve'" in errors


def test_text_and_files(run, project, tmp_path):
    report = run("segments", project, "--json", "-o", tmp_path / "all.json")
    assert json.loads((tmp_path / "all.json").read_text("utf-8")) == report
    text = run("segments", project, "--against", "old", "-o", tmp_path / "segments.csv")
    assert (
        "y is bad: 4 segments, on the training rows" in text and "=Worst: x > 2" in text and "(blank)" in text
    )
    written = pd.read_csv(tmp_path / "segments.csv")
    assert written.Lent.tolist() == [each["measures"]["Lent"] for each in report["segments"]]
    assert written.name[0] == "'=Worst"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--against", "nothing"], "neither a column"),
        (["--against", "lent"], "at most 50"),
        (["data.csv", "--on", "all"], "not both"),
        (["-o", "segments.txt"], "Cannot tell what to write"),
    ],
)
def test_mistakes_name_their_cause(treewright, project, words, cause):
    code, _, errors = treewright("segments", project, *words)
    assert code == 2 and cause in errors


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_predict_lists_the_top_rows_with_their_action(run, project, data, frame, tmp_path, suffix):
    path = tmp_path / f"top{suffix}"
    said = run("predict", project, data, "--top", "30%", "--with-segment", "-o", path)
    listed = pd.read_csv(path) if suffix == ".csv" else pd.read_excel(path, engine="calamine")
    worst = (frame.x == 3).sum()
    assert listed.x.tolist() == [3] * worst + [2] * (120 - worst)
    assert listed.lent[:worst].tolist() == frame.lent[frame.x == 3].tolist()
    assert listed.row.is_unique and frame.lent.iloc[listed.row - 1].tolist() == listed.lent.tolist()
    assert listed.action.tolist() == ["Decline"] * worst + ["Approve"] * (120 - worst)
    assert listed.event_probability.equals(listed.probability_bad) and listed.segment[0].endswith("=Worst")
    assert f"{120 - worst} of {(frame.x == 2).sum()} rows were chosen at random, with the seed 0" in said


def test_a_forest_s_top_rows_are_its_likeliest(run, data, tmp_path):
    run("forest", data, "--target", "y", "--trees", 5, "-o", tmp_path / "forest.treewright")
    for name, flags in {"all": [], "top": ["--top", 0.1]}.items():
        run("predict", tmp_path / "forest.treewright", data, *flags, "-o", tmp_path / f"{name}.csv")
    whole, top = (pd.read_csv(tmp_path / f"{name}.csv").probability_bad for name in ("all", "top"))
    assert top.tolist() == whole.nlargest(40).tolist()


@pytest.mark.parametrize("share", ["0", "10", "nan", "ten"])
def test_top_takes_only_a_share(treewright, share):
    code, _, errors = treewright("predict", "tree", "data.csv", "--top", share, "-o", "top.csv")
    assert code == 2 and "such as 0.1 or 10%" in errors


def test_the_printed_rules_use_display_names_and_json_keeps_the_files(treewright, tmp_path):
    data, project = tmp_path / "flags.csv", tmp_path / "flags.treewright"
    data.write_text("f,y\n" + "0,a\n1,b\n" * 20)
    treewright("grow", data, "--target", "y", "-o", project)
    treewright("edit", project, "--display-name", "f", "In arrears", "-o", project)
    assert "In arrears is 1" in treewright("segments", project)[1]
    assert '"rule": "f > 0"' in treewright("segments", project, "--json")[1]

import json

import pandas as pd
import pytest

from engine.export.sizes import POINTS_A_MM, SIZES
from tests.gui.diagram.figures import pdf_pages


@pytest.fixture
def files(treewright, shared, tmp_path):
    data, project = shared / "data/credit-scoring.csv", tmp_path / "credit.treewright"
    flags = [
        "--algorithm",
        "cart",
        "--prune",
        "none",
        "--max-leaves",
        20,
        "--derive",
        "Financed=Amount / Price",
    ]
    assert treewright("grow", data, "--target", "Status", *flags, "-o", project)[0] == 0
    return project, data


def test_each_change_written_into_the_file_is_scored_as_stated(treewright, files, tmp_path):
    frame, rows, stated = pd.read_csv(files[1], dtype=str), [], []
    for number in range(1, 9):
        found = json.loads(treewright("explain", *files, "--row", number, "--json")[1])
        assert found["path"][0]["node"] == 0 and found["path"][-1]["next"] == found["leaf"]
        for case in ({**found, "values": {}}, *found["changes"]):
            assert case["values"].keys() <= set(frame.columns)
            rows.append(frame.iloc[number - 1].to_dict() | case["values"])
            stated.append((case["leaf"], case["prediction"]))
    pd.DataFrame(rows).to_csv(tmp_path / "changed.csv", index=False)
    assert treewright("predict", files[0], tmp_path / "changed.csv", "-o", tmp_path / "scored.csv")[0] == 0
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert list(zip(scored.leaf, scored.prediction, strict=True)) == stated and len(stated) > 16


def test_a_column_can_be_held_fixed(treewright, files):
    def changed(*flags):
        found = json.loads(treewright("explain", *files, "--row", 3, "--json", *flags)[1])
        return {name for change in found["changes"] for name in change["values"]}

    first = min(changed())
    assert first not in changed("--hold", first.upper())


def test_a_formula_is_held_though_the_tree_never_asks_about_it(treewright, tmp_path):
    data, project = tmp_path / "loans.csv", tmp_path / "loans.treewright"
    pd.DataFrame({"a": range(10, 90, 10), "b": [20, 200] * 4, "y": list("ppppqqqq")}).to_csv(
        data, index=False
    )
    flags = [
        "--algorithm",
        "cart",
        "--prune",
        "none",
        "--holdout",
        "0",
        "--min-leaf",
        "1",
        "--min-split",
        "2",
        "--derive",
        "r=a/b",
    ]
    assert treewright("grow", data, "--target", "y", *flags, "-o", project)[0] == 0
    for held, values in (([], {"a": 46}), (["--hold", "R"], {"a": 46, "b": 92})):
        found = json.loads(treewright("explain", project, data, "--row", 1, "--json", *held)[1])
        assert [change["values"] for change in found["changes"]] == [values]


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_the_picture_is_written_beside_the_words(treewright, files, tmp_path, qapp, suffix, start):
    code, out, _ = treewright("explain", *files, "--row", 3, "-o", tmp_path / f"row.{suffix}")
    assert code == 0 and out.startswith("Row 3: Status is predicted to be") and "Rate of bad" in out
    assert (tmp_path / f"row.{suffix}").read_bytes().startswith(start)


@pytest.mark.parametrize("size", ["slide", "page", "column"])
def test_the_picture_takes_a_final_size(treewright, files, tmp_path, qapp, size):
    path, wanted = tmp_path / "row.pdf", SIZES[size]
    assert treewright("explain", *files, "--row", 3, "-o", path, "--size", size, "--colours", "dark")[0] == 0
    (page,) = pdf_pages(path)
    assert page.width == pytest.approx(wanted.width * POINTS_A_MM, abs=0.5) and not page.faults
    assert page.smallest == pytest.approx(wanted.least_text, abs=0.05)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--row", 0], "There is no row 0"),
        (["--row", 4455], "has 4,454 rows"),
        (["--row", 1, "--hold", "Height"], "no column 'Height'"),
        (["--row", 1, "-o", "row.gif"], ".png, .svg or .pdf"),
    ],
)
def test_a_mistake_is_named(treewright, files, flags, cause):
    code, _, error = treewright("explain", *files, *flags)
    assert code == 2 and cause in error

import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from engine.errors import InputError
from engine.export.code.cleaning import cleanings
from engine.export.code.filters import rule_as
from engine.export.code.python import python_module
from engine.export.code.self_check import check_python
from engine.progress import SILENT
from engine.tree.conditions import rule_of
from tests.engine.export.judges import exported, module_of, pmml_results, sqlite_with
from tests.engine.export.samples import NOTE, awkward_cells, edited_tree, markup_tree
from tests.support import grown, table_of


def test_the_module_needs_no_packages_and_no_locale(tmp_path):
    exported(markup_tree(), "python", tmp_path)
    (tmp_path / "tree.python").rename(tmp_path / "tree.py")
    script = "import tree; print(ascii(tree.predict({tree.COLUMNS[0]: '<b>x'})), ascii(tree.NOTES[1]))"
    run = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=tmp_path, env={"LC_ALL": "C"}, capture_output=True
    )
    assert (
        run.stdout.decode().strip() == f"{'否'!a} { {'name': '=name', 'note': NOTE, 'set_by_hand': True}!a}"
    )


def test_values_of_any_usual_type(tmp_path):
    predict = module_of(grown(table_of(x=[1, 2, 8, 9, 10, None], y=list("aabbbc"))), tmp_path)["predict"]
    assert [predict({"x": x}) for x in (1, "1", " 9.0 ", Decimal(9), np.float32(2), "1e1")] == list("aabbab")
    assert {predict({"x": x}) for x in (None, np.nan, "", " ", "NA", pd.NA, np.inf)} == {"c"}
    with pytest.raises(ValueError, match="'x' cannot hold 'many'"):
        predict({"x": "many"})
    with pytest.raises(KeyError, match="x"):
        predict({"X": 1})


def test_dates_in_any_usual_form(tmp_path):
    predict = module_of(grown(table_of(d=["13/02/2024", "14/02/2024"], y=list("ab"))), tmp_path)["predict"]
    early = (datetime.date(2024, 2, 13), pd.Timestamp("2024-02-12"), "2024-02-13T02:00+02:00", "1/2/2024")
    late = (np.datetime64("2024-02-14"), "2024-02-13T00:00:01Z", "01/03/2024")
    assert [predict({"d": day}) for day in early + late] == list("aaaabbb")


@pytest.mark.parametrize("seed", [0, 1, 4])
@pytest.mark.parametrize("types", [None, pd.ArrowDtype])
def test_a_data_frame_gets_what_its_rows_get(tmp_path, seed, types):
    module, cells = module_of(edited_tree(seed), tmp_path), awkward_cells(seed + 100, 300, 2, unseen=True)
    frame = cells.to_pandas(types_mapper=types).set_axis(np.arange(300)[::-1] // 2)
    for name in ("predict", "leaf"):
        answers = module[name](frame)
        assert answers.index.equals(frame.index)
        assert answers.tolist() == list(map(module[name], cells.to_pylist()))
        assert module[name](frame[:0]).empty
    if "probabilities" in module:
        shares = module["probabilities"](frame)
        assert shares.to_dict("records") == list(map(module["probabilities"], cells.to_pylist()))


@pytest.mark.parametrize("kind", ["float32", "Float32", "Float64", "category", "string", object])
def test_a_column_of_any_usual_type(tmp_path, kind):
    predict = module_of(grown(table_of(x=[4.8, 4.81, None], y=list("abc"))), tmp_path)["predict"]
    cells = pd.Series([4.8, 4.81, None, np.inf]).astype(kind)
    assert predict(pd.DataFrame({"x": cells})).tolist() == list("abcc")
    with pytest.raises(ValueError, match="'x' cannot hold 'many'"):
        predict(pd.DataFrame({"x": ["1", "many"]}))


def test_32_bit_columns_are_their_shortest_decimals(tmp_path):
    module, random = (
        module_of(grown(table_of(x=[4.8, 4.81], y=list("ab"))), tmp_path),
        np.random.default_rng(0),
    )
    anything = random.integers(0, 0x7F80_0000, 50_000, np.int32).view(np.float32)
    singles = np.concatenate([anything, -anything, 2.0 ** np.arange(-60, 60), [0]]).astype(np.float32)
    assert module["_read_all"]("x", pd.Series(singles)).tolist() == [float(str(each)) for each in singles]


def test_a_column_of_dates_in_any_usual_form(tmp_path):
    predict = module_of(grown(table_of(d=["13/02/2024", "14/02/2024", None], y=list("abc"))), tmp_path)[
        "predict"
    ]
    texts = pd.Series(["2024-02-13", "2024-02-13 00:00:01", None], dtype="string")
    moments = pd.to_datetime(texts, format="ISO8601")
    zoned = moments.dt.tz_localize("UTC").dt.tz_convert("America/New_York")
    for cells in (
        texts,
        moments,
        moments.dt.as_unit("ns"),
        zoned,
        moments.astype(object),
        ["1/2/2024", "1/3/2024", ""],
    ):
        assert predict(pd.DataFrame({"d": cells})).tolist() == list("abc")


def test_the_self_check_finds_a_fault_that_only_a_data_frame_meets():
    model = grown(table_of(x=[1, 2, 8, 9], y=list("aabb")))
    source = python_module(model, cleanings(model)).replace("own > question[0]", "own >= question[0]")
    with pytest.raises(InputError, match="but in a DataFrame"):
        check_python(model, cleanings(model), source, SILENT)


def test_probabilities_match_in_python_and_pmml(tmp_path, java):
    model = edited_tree(1)
    tree, cells = model.tree, awkward_cells(1, 300, 3).drop_columns("y")
    expected = tree.probabilities(tree.leaf_of(model.data.table))
    probabilities = module_of(model, tmp_path)["probabilities"]
    assert [list(probabilities(row).values()) for row in cells.to_pylist()] == expected.tolist()
    scored = pmml_results(model, cells, tmp_path)
    assert np.allclose([[row[f"probability_{label}"] for label in tree.classes] for row in scored], expected)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_copied_rule_selects_the_nodes_rows(seed):
    model = edited_tree(seed)
    tree, table = model.tree, model.data.table
    frame, places = table.cells.to_pandas(), tree.shape.position[tree.leaf_of(table)]
    assert max(len(rule_of(tree, node)) for node in tree.nodes[::3]) > 2
    with sqlite_with(table.cells) as database:
        for node in tree.nodes[::3].tolist():
            first = tree.shape.position[node]
            rows = np.flatnonzero((places >= first) & (places < first + tree.shape.span[node])).tolist()
            assert eval(rule_as(model, node, "pandas"), {"df": frame, "pd": pd}).index.tolist() == rows
            found = database.execute(f"SELECT rowid - 1 FROM data {rule_as(model, node, 'sql')}")
            assert [row for (row,) in found] == rows

"""A row gets its maker's prediction, or is refused by name. pypmml and scikit-learn are the judges."""

import itertools
import json
import random
import re

import pandas as pd
import pypmml
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeRegressor

from engine.analysis.explanation import odd_values
from engine.data.schema import Schema
from engine.editing.merging import merge_branches
from engine.editing.recount import recount_on_file
from engine.errors import InputError
from engine.learning.maker import every_gap, stopped_at
from engine.project.operations.importing import alone
from engine.project.storage.archive import load_project, save_project
from tests.engine.export import judges
from tests.engine.importers.scoring import on_table, scored
from tests.engine.importers.test_pmml import TWO, among, document, node, read, simple
from tests.engine.importers.test_scikit import imported

VALID = list("abdef")


def listing(text, valid=VALID, treatment="returnInvalid"):
    values = "".join(f'<Value value="{each}"/>' for each in valid)
    text = text.replace(
        '"categorical" dataType="string"/>', f'"categorical" dataType="string">{values}</DataField>'
    )
    return text.replace('MiningField name="c"', f'MiningField name="c" invalidValueTreatment="{treatment}"')


def random_document(seed):
    """Every way begins with c, since a scorer refuses an invalid value even where no split asks for it."""
    chance, ids = random.Random(seed), itertools.count(1)

    def split(left, depth):
        if not depth:
            return [], ""
        if depth == 2 or len(left) < 2:
            tests = [(simple("x", test, depth), left) for test in ("lessThan", "greaterOrEqual")]
        else:
            named = chance.sample(left, chance.randint(max(2, len(left) - 1), len(left)))
            groups = named[:1], named[1:]
            tests = [(among("c", " ".join(group)), group) for group in groups]
            if chance.random() < 0.3:
                tests[1] = "<True/>", [each for each in left if each != named[0]]
        own = [next(ids) for _ in tests]
        below = [split(group, 0 if depth == 2 and len(group) < 2 else depth - 1) for _, group in tests]
        nodes = [
            node(at, test, *inner, rows=10 * 2**depth, more=more)
            for at, (test, _), (inner, more) in zip(own, tests, below, strict=True)
        ]
        # The standard takes the default child at the first unknown test, but pypmml prefers a later True.
        default = own[1] if tests[1][0] == "<True/>" else chance.choice(own)
        return nodes, f'defaultChild="{default}"'

    children, default = split(VALID, 3)
    fallback = ("returnNullPrediction", "returnLastPrediction")[seed % 4 == 3]
    model = f'missingValueStrategy="defaultChild" noTrueChildStrategy="{fallback}"'
    text = document(*children, model=model, root=default)
    text = text.replace('score="0" recordCount="20"', 'score="0" recordCount="160"')
    return listing(text, *((VALID, "returnInvalid"), (VALID, "asIs"), ((), "returnInvalid"))[seed % 3])


def answers(model, frame, folder):
    """None for a row that is refused."""
    frame.to_csv(folder / "rows.csv", index=False)
    table = Schema.of(model).unchecked().read(folder / "rows.csv")
    stops = stopped_at(every_gap(model.maker, model.tree), model.tree, table)
    return [None if stop >= 0 else own for stop, own in zip(stops, model.predict(table).values, strict=True)]


@pytest.mark.parametrize("seed", range(12))
def test_random_files_predict_and_refuse_as_pypmml_does(seed, tmp_path):
    text = random_document(seed)
    # Against the standard, pypmml takes an invalid category for a blank under asIs.
    values = (*VALID, None, *(() if "asIs" in text else ["new"]))
    rows = [{"c": c, "x": x, "z": 0, "size": "S"} for c in values for x in (0, 3, None)]
    theirs = json.loads(pypmml.Model.fromString(text).predict(json.dumps(rows)))
    expected = [None if (own := row["predicted_y"]) in (None, "NaN") else own for row in theirs]
    model, frame = read(text, tmp_path), pd.DataFrame(rows).assign(y=[0.5 + at for at in range(len(rows))])
    save_project(alone("Theirs", model), tmp_path / "p.treewright")
    attached = on_table(model, frame[[own is not None for own in expected]], tmp_path).shown
    for each in (model, load_project(tmp_path / "p.treewright").shown, attached):
        assert answers(each, frame, tmp_path) == expected
    predict = judges.module_of(attached, tmp_path)["predict"]
    for row, own in zip(rows, expected, strict=True):
        if own is None:
            with pytest.raises(ValueError, match="Column c has a category that no branch names"):
                predict(row)
        else:
            assert predict(row) == own
    back = pypmml.Model.fromString(judges.exported(attached, "pmml", tmp_path)).predict(json.dumps(rows))
    assert [row["prediction"] for row in json.loads(back)] == expected


def test_the_refusal_names_the_values_the_cause_and_a_way_out(tmp_path):
    model = read(listing(document(node(1, among("c", "a")), node(2, among("c", "b d")))), tmp_path)
    rows = pd.DataFrame({"c": ["a", "e", "new", "b"], "y": [0.5, 1.5, 2.5, 3.5]})
    for work in (scored, on_table):
        with pytest.raises(InputError, match=r"2 rows.*'c'.*'e', 'new'.*returnInvalid.*returnNullPrediction"):
            work(model, rows, tmp_path)
    assert any("no branch names" in note.text for note in model.notes)
    assert "no branch names is refused" in odd_values(model, 0)
    rules = judges.exported(on_table(model, rows[::3], tmp_path).shown, "rules", tmp_path)
    assert "unseen" not in rules and not re.search(r"\b[ef]\b", rules)
    rows.to_csv(tmp_path / "all.csv", index=False)
    assert len(scored(recount_on_file(model, tmp_path / "all.csv"), rows, tmp_path)[0]) == 4


def test_a_gap_follows_its_node_when_branches_are_merged(tmp_path):
    below = node(2, among("c", "a")), node(3, among("c", "b"))
    sides = (
        node(1, simple("x", "lessThan", 1)),
        node(1, simple("x", "lessThan", 2)),
        node(2, "<True/>", *below),
    )
    model = merge_branches(read(document(*sides).replace("regression", "classification"), tmp_path))
    assert len(model.tree.leaves) == 3
    with pytest.raises(InputError, match="1 row with a category"):
        scored(model, pd.DataFrame({"x": [0, 5], "c": "d"}), tmp_path)


@pytest.mark.parametrize(
    "children",
    [
        (node(1, simple("x", "lessThan", 1)), node(2, simple("x", "greaterThan", 1))),
        (node(1, among("c", "a")),),
    ],
    ids=["a number", "all but one branch"],
)
def test_a_file_that_leaves_out_what_no_row_check_can_name_is_refused(children, tmp_path):
    with pytest.raises(InputError, match=r"no branch for some values.*returnNullPrediction"):
        read(document(*children), tmp_path)


@pytest.mark.parametrize("encoder", [OneHotEncoder, OrdinalEncoder])
def test_what_an_encoder_refuses_is_refused(encoder, tmp_path):
    known = pd.DataFrame({"c": VALID, "id": 1})
    pipeline = make_pipeline(ColumnTransformer([("c", encoder(), ["c"])]), DecisionTreeRegressor())
    model = imported(pipeline.fit(known, range(5)), tmp_path)
    assert scored(model, known, tmp_path)[0] == [0, 1, 2, 3, 4]
    for value, said in (("new", "'new'"), (None, "a blank")):
        rows = pd.DataFrame({"c": ["a", value], "id": 1})
        with pytest.raises(ValueError, match="unknown categories"):
            pipeline.predict(rows)
        with pytest.raises(InputError, match=f"{said}.*{encoder.__name__}.handle_unknown"):
            scored(model, rows, tmp_path)


def test_leaves_without_counts_have_no_probabilities_until_a_table_gives_them(tmp_path, treewright):
    model = read(document(*TWO).replace("regression", "classification").replace(' score="0"', ""), tmp_path)
    rows = pd.DataFrame({"x": [1, 1, 1, 3], "y": [1, 2, 2, 2]})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    save_project(alone("Theirs", model), project := tmp_path / "p.treewright")
    assert not treewright(
        "predict", project, tmp_path / "rows.csv", "--with-segment", "-o", tmp_path / "o.csv"
    )[0]
    out = pd.read_csv(tmp_path / "o.csv")
    assert out.prediction.tolist() == [1, 1, 1, 2] and not out.filter(like="probab").size
    module = judges.module_of(model, tmp_path)
    assert module["predict"]({"x": 3}) == "2" and "probabilities" not in module
    written = judges.exported(model, "pmml", tmp_path)
    assert "probability" not in written and "ScoreDistribution" not in written
    assert pypmml.Model.fromString(written).predict({"x": 3})["prediction"] == "2"

    attached = on_table(model, pd.concat([rows] * 20), tmp_path).shown
    predictions, probabilities = scored(attached, rows, tmp_path)
    counts = attached.train.class_rows([1])[0]
    assert predictions == ["1", "1", "1", "2"] and 0 < counts[0] < counts[1]
    assert probabilities["1"].tolist() == pytest.approx([counts[0] / counts.sum()] * 3 + [0])

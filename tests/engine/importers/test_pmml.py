"""Files that other tools wrote, with their own predictions, and how the standard scores rows."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.editing.recount import recount_on_file
from engine.errors import InputError
from engine.export.writing import write_export
from engine.importers import foreign
from engine.importers.opening import read_model
from engine.learning.headline import headline_scores
from engine.project.operations.importing import alone
from engine.project.project import Project
from engine.project.storage.archive import save_project
from engine.tree.words import edge_words
from tests.engine.importers.scoring import on_table, scored
from tests.support import grown, random_table, table_of

FIXTURES = Path(__file__).parent / "fixtures"
ROWS = pd.read_parquet(FIXTURES / "rows.parquet")


@pytest.mark.parametrize("name", [name for name in ROWS if "-" in name and not name.endswith(" high")])
def test_other_tools_files_predict_as_their_makers_did(name, tmp_path):
    model, rows = read_model(FIXTURES / f"{name}.pmml"), ROWS.loc[:, :"grade"]
    # Nyoka declares doubles where scikit-learn rounds to 32 bits, so its file is not its tree right at a cut.
    rows = rows[:150] if name.startswith("nyoka") else rows
    expected = ROWS[: len(rows)]
    for each in (model, on_table(model, rows, tmp_path).shown):
        predictions, probabilities = scored(each, rows, tmp_path)
        assert predictions == expected[name].tolist()
        if model.classes:
            np.testing.assert_allclose(probabilities["high"], expected[f"{name} high"], rtol=0, atol=1e-12)
    if name.startswith("jpmml") or not model.classes:
        assert headline_scores(model) == []
    else:
        assert model.train.rows[0] == model.train.rows[model.tree.leaves].sum() == 600


def test_where_the_file_has_no_counts_the_tables_weigh_its_leaves(tmp_path):
    text = document(*TWO).replace('recordCount="10"', "").replace('score="0" recordCount="20"', "")
    rows = pd.DataFrame({"x": [1, 3, 4, 5], "y": [1.5, 2.5, 2.5, 2.0]})
    assert on_table(read(text, tmp_path), rows, tmp_path).shown.tree.prediction.tolist() == [1.75, 1, 2]


@pytest.mark.parametrize("function", ["regression", "classification"])
@pytest.mark.parametrize("has_counts", [True, False])
def test_no_figure_is_shown_that_the_file_lacks(function, has_counts, tmp_path, treewright):
    text = document(*TWO).replace("regression", function)
    model = read(text if has_counts else re.sub(r'recordCount="\d+"', "", text), tmp_path)
    save_project(alone("Theirs", model), project := tmp_path / "theirs.treewright")
    shown = [treewright("show", project)[1]]
    for name in ("rules", "dot", "svg"):
        assert not treewright("export", project, "--format", name, "-o", tmp_path / f"out.{name}")[0]
        shown.append(re.sub(r"<[^>]*>", " ", (tmp_path / f"out.{name}").read_text("utf-8")))
    for each in shown:
        assert not re.search(r"%|±|deviation|impurity|gain|lift|\b1 row|rows 1\b|n=1\b", each)
        assert bool(re.search("10 rows|rows 10|n=10", each)) == has_counts
    leaf = json.loads(treewright("show", project, "--json")[1])["nodes"][1]
    assert (leaf["rows"], leaf["counts"], leaf["impurity"]) == (10 if has_counts else None, {}, None)
    write_export(model, "pmml", tmp_path / "back.pmml")
    assert (
        bool(re.search("<Node [^>]*recordCount", (tmp_path / "back.pmml").read_text("utf-8"))) == has_counts
    )
    for name in ("html", "pptx"):
        assert (
            "file lacks" in treewright("export", project, "--format", name, "-o", tmp_path / f"o.{name}")[2]
        )
    for command in ("segments", "evaluate"):
        assert "file lacks" in treewright(command, project)[2]
    pd.DataFrame({"x": [1, 3], "y": [1, 2]}).to_csv(tmp_path / "later.csv")
    assert "file lacks" in treewright("monitor", project, tmp_path / "later.csv")[2]


@pytest.mark.parametrize("seed", range(4))
def test_our_own_export_comes_back(seed, tmp_path):
    table = random_table(seed, classes=seed)
    ours = (
        grown(table, max_depth=5, ignore=("day", "size"))
        if seed != 1
        else grown(random_table(1), max_depth=0)
    )
    write_export(ours, "pmml", tmp_path / "ours.pmml")
    back, rows = read_model(tmp_path / "ours.pmml"), table.cells.to_pandas()
    rows.loc[:20, "colour"] = ["mauve", " RED", "?"] * 7
    assert len(back.tree.leaves) == len(ours.tree.leaves)
    np.testing.assert_equal(scored(back, rows, tmp_path), scored(ours, rows, tmp_path))


@pytest.mark.parametrize(("kept", "other"), [("day", "size"), ("size", "day")])
def test_our_own_export_is_refused_by_the_column_that_cannot_come_back(kept, other, tmp_path):
    write_export(grown(random_table(0), ignore=(other,)), "pmml", tmp_path / "ours.pmml")
    with pytest.raises(InputError, match=f"work on '{kept}'\\. .*dates.*ordered.*Open the project"):
        read_model(tmp_path / "ours.pmml")


def test_categories_that_a_split_does_not_name_count_once_towards_the_limit(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    towns = np.char.add("t", random.integers(300, size=3000).astype(str))
    table = table_of(town=towns, x=random.random(3000), y=random.choice(["a", "b"], 3000))
    ours = grown(table, max_leaves=400)
    write_export(ours, "pmml", tmp_path / "ours.pmml")
    monkeypatch.setattr(foreign, "_MOST_ENTRIES", 300 * len(ours.tree.internal_nodes))
    back, rows = read_model(tmp_path / "ours.pmml"), table.cells.to_pandas()
    rows.loc[:20, "town"] = ["Oz", " T7", "?"] * 7
    np.testing.assert_equal(scored(back, rows, tmp_path), scored(ours, rows, tmp_path))


def simple(field, operator, value=None):
    compared = "" if value is None else f' value="{value}"'
    return f'<SimplePredicate field="{field}" operator="{operator}"{compared}/>'


def among(field, items):
    array = f'<Array type="string">{items}</Array>'
    return f'<SimpleSetPredicate field="{field}" booleanOperator="isIn">{array}</SimpleSetPredicate>'


def joined(operator, *predicates):
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(predicates)}</CompoundPredicate>'


def node(score, predicate, *children, rows=10, more=""):
    inside = predicate + "".join(children)
    return f'<Node id="{score}" score="{score}" recordCount="{rows}" {more}>{inside}</Node>'


def document(*children, model="", root="", mined="", derived="", x="double", values=""):
    """A tree for the number y, whose root predicts 0."""
    return f"""<PMML xmlns="http://www.dmg.org/PMML-4_2" version="4.2"><Header/><DataDictionary>
        <DataField name="x" optype="continuous" dataType="{x}">{values}</DataField>
        <DataField name="z" optype="continuous" dataType="double"/>
        <DataField name="c" optype="categorical" dataType="string"/>
        <DataField name="size" optype="ordinal" dataType="string">
            <Value value="S"/><Value value="M"/><Value value="L"/></DataField>
        <DataField name="y" optype="continuous" dataType="double"/></DataDictionary>
        <TreeModel functionName="regression" {model}><MiningSchema><MiningField name="x" {mined}/>
        <MiningField name="z"/><MiningField name="c"/><MiningField name="size"/>
        <MiningField name="y" usageType="predicted"/></MiningSchema>
        <LocalTransformations>{derived}</LocalTransformations>
        {node(0, "<True/>", *children, rows=10 * len(children), more=root)}</TreeModel></PMML>"""


def read(text, folder):
    (folder / "tree.pmml").write_text(text)
    return read_model(folder / "tree.pmml")


LOW, HIGH = simple("x", "lessThan", 2.45), simple("x", "greaterOrEqual", 2.45)
TWO = node(1, LOW), node(2, HIGH)
X = {"x": [2.4499999999999997, 2.45, None], "id": [1, 2, 3]}
SURROGATES = (
    node(1, joined("surrogate", LOW, simple("z", "lessThan", 0))),
    node(2, joined("surrogate", HIGH, simple("z", "greaterOrEqual", 0))),
)
NORMALISED = """<DerivedField name="n" dataType="string"><Apply function="SAS-EM-String-Normalize">
    <Constant>32</Constant><FieldRef field="c"/></Apply></DerivedField>"""


@pytest.mark.parametrize(
    ("text", "rows", "expected"),
    [
        # As R writes a tree without surrogates.
        (document(*TWO, model='missingValueStrategy="defaultChild"', root='defaultChild="1"'), X, [1, 2, 1]),
        # As KNIME does.
        (document(*TWO, model='missingValueStrategy="lastPrediction"'), X, [1, 2, 0]),
        (document(*TWO, model='noTrueChildStrategy="returnLastPrediction"'), X, [1, 2, 0]),
        (document(node(1, LOW), node(2, "<True/>")), X, [1, 2, 2]),
        (document(*TWO, mined='missingValueReplacement="1"'), X, [1, 2, 1]),
        (
            document(node(1, LOW), node(2, "<True/>"), values='<Value value="-9" property="missing"/>'),
            {"x": [-9, -8]},
            [2, 1],
        ),
        # As SPSS writes CHAID.
        (
            document(
                node(1, joined("surrogate", simple("x", "lessOrEqual", 1), "<False/>")),
                node(2, joined("surrogate", joined("and", simple("x", "greaterThan", 1), LOW), "<True/>")),
                node(3, joined("surrogate", HIGH, "<False/>")),
                model='missingValueStrategy="weightedConfidence"',
            ),
            {"x": [1, 2, 3, None], "id": [1, 2, 3, 4]},
            [1, 2, 3, 2],
        ),
        # As SAS writes categories.
        (
            document(
                node(1, joined("or", among("n", '"DARK RED" BLUE'), simple("n", "isMissing"))),
                node(2, "<True/>"),
                derived=NORMALISED,
            ),
            {"c": ["Dark red", "blue", "pink", None], "id": [1, 2, 3, 4]},
            [1, 1, 2, 1],
        ),
        (
            document(node(1, among("c", r'"a \"b\"" d')), model='noTrueChildStrategy="returnLastPrediction"'),
            {"c": ['a "b"', "d", "a"]},
            [1, 1, 0],
        ),
        (
            document(node(1, simple("size", "lessOrEqual", "M")), node(2, "<True/>")),
            {"size": ["L", "M", "S"]},
            [2, 1, 1],
        ),
        (
            document(node(1, simple("x", "equal", 2)), node(2, simple("x", "notEqual", 2))),
            {"x": [1.5, 2.0, 3]},
            [2, 1, 2],
        ),
        (
            document(node(1, LOW), node(2, simple("z", "greaterThan", 0)), node(3, "<True/>")),
            {"x": [1, 3, 3, None], "z": [1, 1, 0, None], "id": [1, 2, 3, 4]},
            [1, 2, 3, 3],
        ),
        # 2.44999999 and 2.45 are the same 32-bit float.
        (document(*TWO, x="float"), {"x": [2.4499998, 2.44999999]}, [1, 2]),
    ],
)
def test_rows_go_where_the_standard_sends_them(text, rows, expected, tmp_path):
    assert scored(read(text, tmp_path), pd.DataFrame(rows), tmp_path)[0] == expected


@pytest.mark.parametrize(
    ("test", "cut", "kind", "words"),
    [
        ("lessThan", 2.45, "double", ["x < 2.45", "x ≥ 2.45"]),
        ("lessThan", 0, "double", ["x < 0", "x ≥ 0"]),
        ("lessThan", -61251.765, "double", ["x < -61251.765", "x ≥ -61251.765"]),
        ("lessOrEqual", 0.1234567890123, "double", ["x ≤ 0.1234567890123", "x > 0.1234567890123"]),
        ("lessOrEqual", 2.45, "float", ["x ≤ 2.45", "x > 2.45"]),
        ("lessThan", 2.45, "float", ["x < 2.45", "x ≥ 2.45"]),
    ],
)
def test_a_cut_reads_as_the_file_has_it(test, cut, kind, words, tmp_path):
    model = read(document(node(1, simple("x", test, cut)), node(2, "<True/>"), x=kind), tmp_path)
    assert [edge_words(model.tree, child).removesuffix(" or blank") for child in (1, 2)] == words
    assert any("32 bits" in note.text for note in model.notes) == (kind == "float")


def test_whole_numbers_get_a_plain_cut(tmp_path):
    for cut, words in ((4, "x ≤ 3"), (3.5, "x ≤ 3.5")):
        text = document(node(1, simple("x", "lessThan", cut)), node(2, "<True/>"), x="integer")
        assert edge_words(read(text, tmp_path).tree, 1) == words


def test_a_score_outranks_the_counts_and_probabilities_outrank_them_too(tmp_path):
    def counts(*figures):
        entry = '<ScoreDistribution value="{}" recordCount="{}" probability="{}"/>'
        return entry.format(1, *figures[:2]) + entry.format(2, *figures[2:])

    text = document(node(1, LOW + counts(3, 0.6, 7, 0.4)), node(2, HIGH + counts(9, 0.9, 1, 0.1)))
    model = read(text.replace("regression", "classification").replace('score="0"', ""), tmp_path)
    predictions, probabilities = scored(model, pd.DataFrame({"x": [1, 3]}), tmp_path)
    assert predictions == ["1", "2"] and probabilities["1"].tolist() == pytest.approx([0.6, 0.9])
    assert model.train.class_rows([0]).tolist() == [[12, 8]] and headline_scores(model)[0].value == 0.2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            document(*SURROGATES, model='missingValueStrategy="defaultChild"', root='defaultChild="1"'),
            "surrogate",
        ),
        (document(*TWO, model='missingValueStrategy="nullPrediction"'), "'nullPrediction'"),
        (document(*TWO), "returnNullPrediction"),
    ],
)
def test_a_blank_that_cannot_be_reproduced_is_refused_by_name(text, said, tmp_path, treewright):
    model, rows = read(text, tmp_path), pd.DataFrame(X).assign(z=1, y=[1.5, 2.5, 3.5])
    assert said in model.notes[-1].text and said in write_export(model, "sql", tmp_path / "q.sql")[-1].text
    attached = on_table(model, rows[:2], tmp_path).shown
    assert scored(attached, rows[:2], tmp_path)[0] == [1, 2]
    for work, own in ((scored, model), (scored, attached), (on_table, model)):
        with pytest.raises(InputError, match=f"1 row with a blank in 'x'.*{said}"):
            work(own, rows, tmp_path)
    file = tmp_path / "table.csv"
    save_project(
        Project(attached.data.table, attached.settings, attached), project := tmp_path / "p.treewright"
    )
    for command in ("monitor", "segments", "evaluate", "predict -o out.csv", "explain --row 3"):
        name, *flags = command.replace("out.csv", str(tmp_path / "out.csv")).split()
        assert said in treewright(name, project, file, *flags)[2]
    assert not treewright("explain", project, file, "--row", 1)[0]
    # The way out that the message names.
    assert recount_on_file(model, tmp_path / "table.csv").train.rows.tolist() == [3, 2, 1]


LOGGED = '<DerivedField name="d"><Apply function="ln"><FieldRef field="x"/></Apply></DerivedField>'
CIRCULAR = '<DerivedField name="d"><FieldRef field="d"/></DerivedField>'
ON_DERIVED = node(1, simple("d", "lessThan", 1)), node(2, "<True/>")
DEEP = '<CompoundPredicate booleanOperator="and">' * 5000 + LOW + "</CompoundPredicate>" * 5000


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (document(*TWO, model='missingValueStrategy="weightedConfidence"'), "'weightedConfidence'"),
        (document(*TWO, model='missingValueStrategy="aggregateNodes"'), "'aggregateNodes'"),
        (document(node(1, joined("and", LOW, simple("z", "lessThan", 1)))), r"several columns \('x', 'z'\)"),
        (
            document(node(1, joined("or", LOW, simple("x", "greaterThan", 9))), TWO[1]),
            "separate ranges of 'x'",
        ),
        (document(*ON_DERIVED, derived=LOGGED), "function 'ln'"),
        (document(*ON_DERIVED, derived=CIRCULAR), "derived from itself"),
        (
            document(
                node(1, joined("surrogate", simple("size", "equal", "S"), LOW)), node(2, "<True/>")
            ).replace('MiningField name="size"', 'MiningField name="size" invalidValueTreatment="asMissing"'),
            "surrogate splits for values that count as missing",
        ),
        (document(*TWO, x="date"), "data type 'date'"),
        (document(*TWO, mined='outliers="asMissingValues"'), "asMissingValues"),
        (
            document(*TWO).replace("<Local", '<Targets><Target rescaleFactor="2"/></Targets><Local'),
            "rescaleFactor",
        ),
        (document(*TWO).replace("TreeModel", "RegressionModel"), "RegressionModel"),
        ("<PMML><MiningModel><Segment><TreeModel/></Segment></MiningModel></PMML>", "boosted.*as the target"),
        ('<!DOCTYPE PMML [<!ENTITY e "2.45">]>' + document(*TWO).replace("2.45", "&e;"), "XML entities"),
        (document(*TWO)[:-40], "not well formed"),
        (document(node(1, simple("x", "lessThan", "NaN"))), "'NaN' is not a number"),
        (document(node(1, LOW, rows=-1), TWO[1]), "negative"),
        (document(node(1, LOW, rows="1e300"), TWO[1]), "too large"),
        (document(node(1, "")), "no predicate"),
        (document(node(1, DEEP)), "nested too deeply"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_the_rest_is_refused_by_name(text, said, tmp_path):
    with pytest.raises(InputError, match=said):
        read(text, tmp_path)


def test_a_very_deep_tree_opens(tmp_path):
    levels = (f"{node(at, simple('x', 'lessOrEqual', at))}<Node><True/>" for at in range(1, 3001))
    text = document("".join(levels) + node(-1, "<True/>") + "</Node>" * 3000)
    assert scored(read(text, tmp_path), pd.DataFrame({"x": [2999.5, 4000]}), tmp_path)[0] == [3000, -1]

import numpy as np
import pytest

from engine.export.formats import FORMATS, Format, Group
from engine.export.writing import write_export
from engine.project.project import Project, Variant
from engine.project.storage import packing
from engine.project.storage.archive import load_project, save_project
from tests.engine.export.written import WORDED
from tests.support import grown, random_table, table_of


@pytest.fixture
def project(treewright, tmp_path):
    (tmp_path / "t.csv").write_text("年齢,y\n1,да\n2,да\n8,否\n", encoding="utf-8")
    assert treewright("grow", tmp_path / "t.csv", "--target", "y", "-o", tmp_path / "p.treewright")[0] == 0
    return tmp_path / "p.treewright"


@pytest.mark.parametrize("with_rows", [True, False])
def test_every_format_is_written_in_utf8(treewright, project, tmp_path, with_rows):
    save_project(load_project(project), project, with_rows=with_rows)
    for name in sorted(WORDED):
        code, _, notes = treewright("export", project, "--format", name, "-o", tmp_path / name)
        assert code == 0 and ("agrees on" in notes) == (name in ("sql", "python", "pmml"))
        assert name == "xlsx" or all(
            text.encode() in (tmp_path / name).read_bytes() for text in ("年齢", "否")
        )


def test_flags(treewright, project, tmp_path):
    output = tmp_path / "out"
    treewright(
        "export", project, "--format", "sql", "--dialect", "mysql", "--table", "s.people", "-o", output
    )
    assert "FROM `s`.`people` t\n" in output.read_text("utf-8")
    treewright("export", project, "--format", "rules", "--class", "да", "--min-rows", 2, "-o", output)
    assert output.read_text("utf-8").count("THEN") == 1
    treewright("export", project, "--format", "rules", "--best-for", "否", "-o", output)
    ranked = output.read_text("utf-8")
    assert ranked.index("THEN y = 否") < ranked.index("THEN y = да")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["sql", "--dialect", "access"], "no SQL dialect"),
        (["sql", "--table", "a."], "not a table"),
        (["dot", "--min-rows", 3], "filter rules"),
    ],
)
def test_bad_flags_get_one_line(treewright, project, tmp_path, flags, cause):
    code, _, error = treewright("export", project, "--format", *flags, "-o", tmp_path / "out")
    assert code and cause in error and error.count("\n") == 1 and not (tmp_path / "out").exists()


def test_the_project_is_never_replaced(treewright, project):
    before = project.read_bytes()
    assert "would replace" in treewright("export", project, "--format", "json", "-o", project)[2]
    assert project.read_bytes() == before


@pytest.mark.parametrize("cells_a_part", [1, 400, 10**6])
@pytest.mark.parametrize("depth", [1, 6])
def test_code_needs_only_the_trees_own_columns(treewright, tmp_path, monkeypatch, cells_a_part, depth):
    monkeypatch.setattr(packing, "_CELLS_A_PART", cells_a_part)
    table, path = random_table(0), tmp_path / "p.treewright"
    model, other = grown(table, max_depth=depth), grown(table, "amount", weight="count", max_depth=1)
    save_project(Project(table, model.settings, model, (Variant("other", other),)), path)
    for name in ("sql", "python"):
        code, _, notes = treewright("export", path, "--format", name, "-o", tmp_path / "part")
        assert code == 0 and write_export(model, name, tmp_path / "whole")[0].text in notes
        assert (tmp_path / "part").read_bytes() == (tmp_path / "whole").read_bytes()
    partly = load_project(path, only=["size"]).table
    assert np.isnan(partly["day"].values).all() and partly.rows == table.rows
    assert cells_a_part > 1 or "day" not in partly.cells.column_names
    bare = load_project(path, with_cells=False, only=["amount"]).table
    assert bare.cells is None and np.array_equal(
        bare["amount"].values, table["amount"].values, equal_nan=True
    )


ROWLESS = [[name] for name in ("rules", "markdown", "csv", "dot", "mermaid", "graphml", "svg")]
ROWLESS += [
    ["svg", "--layout", "icicle"],
    ["svg", "--colour-by", "gap", "--title"],
    ["svg", "--cards", "rate"],
]
OUTLINED = [["html"], ["svg", "--layout", "outline"], ["svg", "--size", "column"]]


@pytest.mark.parametrize(
    ("settings", "routes"),
    [
        ({}, False),
        ({"target": "amount"}, True),
        ({"weight": "count"}, True),
        ({"holdout_group": "count"}, True),
    ],
)
def test_an_export_reads_only_the_rows_that_it_needs(treewright, tmp_path, monkeypatch, settings, routes):
    table, path = random_table(0, rows=600), tmp_path / "p.treewright"
    model = grown(table, max_depth=3, holdout=0.25, **settings)
    save_project(Project(table, model.settings, model), path)
    asked = []

    def recording(path, **how):
        asked.append(how.get("only") if how.get("with_rows", True) else "no rows")
        return load_project(path, **how)

    def written(load, words):
        monkeypatch.setattr("engine.cli.export.load_project", load)
        code, _, notes = treewright("export", path, "--format", *words, "-o", tmp_path / "out")
        assert code == 0
        return (tmp_path / "out").read_bytes(), notes

    for words in (*ROWLESS, *OUTLINED, ["json"], ["svg", "--cards", "data"]):
        assert written(recording, words) == written(lambda path, **_: load_project(path), words), words
        if words in ROWLESS or (words in OUTLINED and not routes):
            assert asked[-1] == ("no rows" if words in ROWLESS else []), words


@pytest.mark.parametrize("is_saved", [True, False])
def test_identifiers_that_only_the_rows_show_need_a_yes(treewright, tmp_path, monkeypatch, is_saved):
    table, path = table_of(place=list(range(1, 101)), y=list("a" * 50 + "b" * 50)), tmp_path / "p.treewright"
    model = grown(table, use=("place",))
    if not is_saved:
        monkeypatch.setattr(packing, "identifiers_in", lambda _: None)
    save_project(Project(table, model.settings, model), path)
    code, _, said = treewright("export", path, "--format", "rules", "-o", tmp_path / "out")
    assert code == 2 and "values of 'place'" in said


def write_unused_column(export):
    return export.save_text(str(export.model.data.table["unused"].values.sum()))


def test_a_format_that_needs_rows_gets_every_column_or_is_refused(treewright, tmp_path, monkeypatch):
    writer = f"{__name__}:write_unused_column"
    monkeypatch.setitem(FORMATS, "sum", Format("sum", "sum", ".txt", Group.DOCUMENT, writer, needs_rows=True))
    model, path = grown(table_of(x=[1, 2, 3], unused=[5, 7, 5], y=list("abb"))), tmp_path / "p.treewright"
    project, words = (
        Project(model.data.table, model.settings, model),
        ["--format", "sum", "-o", tmp_path / "out"],
    )
    save_project(project, path, with_rows=False)
    assert "needs the table's rows" in treewright("export", path, *words)[2]
    save_project(project, path)
    assert treewright("export", path, *words)[0] == 0 and (tmp_path / "out").read_text() == "17.0"


def test_a_leaf_of_one_holdout_row_is_told_of_where_the_export_has_its_figures(treewright, tmp_path):
    rows = ["1,10.5,old"] * 5 + ["2,20.5,old"] * 5 + ["1,11.5,new"] * 2 + ["2,987.25,new"]
    (data := tmp_path / "t.csv").write_text("\n".join(["x,y,batch", *rows]))
    flags = "--target", "y", "--algorithm", "cart", "--prune", "none", "--holdout-where", "batch = new"
    assert treewright("grow", data, *flags, "-o", tmp_path / "p.treewright")[0] == 0
    for name, tells in {"csv": True, "sql": False}.items():
        code, _, notes = treewright(
            "export", tmp_path / "p.treewright", "--format", name, "-o", tmp_path / name
        )
        assert code == 0 and ("987.2" in (tmp_path / name).read_text("utf-8")) == tells
        assert ("1 leaf with a single holdout row, such as node 2" in notes) == tells

import pytest

from engine.data.formulas.columns import with_derived
from engine.export.captions import figure_lines, method_facts, settings_rows, summary
from engine.export.writing import write_export
from engine.settings import Algorithm, Cost, Settings
from tests.support import grown, table_of


def costly(bad):
    return grown(table_of(x=[1, 2, 3, 4], y=[bad, bad, "good", "good"]), costs=(Cost(bad, "good", 5),))


@pytest.mark.parametrize("name", ["sql", "python", "pmml", "rules", "markdown", "dot", "mermaid", "graphml"])
def test_a_header_that_quotes_a_cost_states_the_costs(name, tmp_path):
    write_export(costly("bad"), name, tmp_path / "tree")
    text = (tmp_path / "tree").read_text("utf-8")
    assert "cost per row" in text
    assert "predicting good for an actual bad costs 5; other mistakes cost 1" in text


@pytest.mark.parametrize(("name", "mark"), [("sql", "--"), ("python", "#"), ("mermaid", "%%")])
def test_a_class_with_a_cost_stays_inside_the_comment(name, mark, tmp_path):
    write_export(costly("bad\nor */ worse"), name, tmp_path / "tree")
    (line,) = (line for line in (tmp_path / "tree").read_text("utf-8").splitlines() if "costs 5" in line)
    assert line.lstrip().startswith(f"{mark} Mistakes are weighed by cost")


def test_without_costs_none_are_stated():
    assert "cost" not in " ".join(summary(grown(table_of(x=[1, 2], y=["a", "b"]))))


def test_the_recommended_tree_is_not_said_to_be_pruned_by_cross_validation():
    def listed(algorithm):
        return {label: value for label, value, _ in settings_rows(Settings("y", algorithm).resolved(2, 500))}

    assert listed(Algorithm.CART)["Pruning"] == "Cross-validated"
    assert "Pruning" not in listed(Algorithm.AUTO) and listed(Algorithm.AUTO)["Holdout"] == "25%"


@pytest.mark.parametrize(
    ("name", "formula"), [("a b / c", '"a b" / c'), ("c / 2", "c / 2"), ("Half", "c / 2")]
)
def test_a_column_that_is_named_by_its_formula_is_not_defined_as_itself(name, formula):
    table = with_derived(table_of(**{"a b": [9, 8, 2, 1]}, c=[1, 2, 3, 4], y=list("aabb")), name, formula)
    model = grown(table, ignore=("a b", "c"))
    assert method_facts(model)["Columns used"] == name
    defined = [line for line in (*method_facts(model).values(), *figure_lines(model)) if " = " in line]
    assert defined == (["Half = c / 2"] * 2 if name == "Half" else [])

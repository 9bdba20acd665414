import codecs
import csv
import io

import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from engine.analysis.rules import RuleFilter
from engine.data.inference.building import with_kind
from engine.data.table import Kind
from engine.errors import InputError
from engine.export.code.filters import rule_as
from engine.export.writing import write_export
from tests.engine.export.judges import exported
from tests.engine.export.samples import NOTE, PIPE, deep_tree, edited_tree, markup_tree
from tests.engine.export.written import WORDED
from tests.support import grown, random_table, table_of


def csv_rules(model, folder, **options):
    return list(csv.DictReader(io.StringIO(exported(model, "csv", folder, **options)[1:], newline="")))


@pytest.mark.parametrize("classes", [3, 0])
def test_figures_equal_a_recount(tmp_path, classes):
    model = grown(random_table(1, 400, classes), holdout=0.25, max_leaves=6)
    leaves, y = model.tree.leaf_of(model.data.table), model.data.target.values
    train, holdout = model.data.roles == 0, model.data.roles == 1
    rules = csv_rules(model, tmp_path)
    assert len(rules) == 6
    for rule in rules:
        inside = leaves == int(rule["leaf"])
        own, held = y[inside & train], y[inside & holdout]
        expected = {"rows": len(own), "share": len(own) / train.sum(), "holdout rows": len(held)}
        if classes:
            for label, name in enumerate(model.tree.classes):
                expected[f"rate of {name}"] = (own == label).mean()
                expected[f"holdout rate of {name}"] = (held == label).mean()
            assert not {"confidence", "holdout confidence", "lift"} & rule.keys()
        else:
            expected |= {"prediction": own.mean(), "spread": own.std(), "holdout mean": held.mean()}
        assert {name: float(rule[name]) for name in expected} == pytest.approx(expected)


def test_past_ten_classes_the_rarer_share_a_column(tmp_path):
    names = [*"abcdefghijk", "other classes"]
    y = pd.Series([name for count, name in enumerate(names, 1) for _ in range(count)])
    rules = csv_rules(grown(table_of(x=y.index // 40, y=list(y))), tmp_path)
    for rule, (_, own) in zip(rules, y.groupby(y.index // 40), strict=True):
        expected = {f"rate of {name}": (own == name).mean() for name in names[3:]}
        expected["rate of other classes_2"] = own.isin(names[:3]).mean()
        rates = {name: float(cell) for name, cell in rule.items() if name.startswith("rate")}
        assert rates == pytest.approx(expected)


def test_cuts_are_printed_whole_and_merged(tmp_path):
    text = exported(grown(table_of(x=[1e-8, 2e-8, 3e-8, 4e-8], y=list("aabb"))), "rules", tmp_path)
    assert "IF x ≤ 2.5e-08\n  THEN y = a\n  rows 2 " in text
    text = exported(deep_tree(), "rules", tmp_path)
    assert text.count("  IF ") == 3000 and "IF x > 1499 and ≤ 1500\n" in text


def test_rules_say_where_blanks_and_unseen_values_go(tmp_path):
    rules = csv_rules(grown(table_of(colour=["red"] * 3 + ["blue"] * 2, y=list("aaabb"))), tmp_path)
    assert {r["rule"]: r["also takes"] for r in rules} == {
        "colour is red": "blank colour; unseen colour",
        "colour is blue": "",
    }
    assert "IF x ≤ 5 or blank" in exported(
        grown(table_of(x=[1, 2, 8, 9, None], y=list("aabba"))), "rules", tmp_path
    )


def test_a_rule_lists_only_possible_values(tmp_path):
    model = grown(with_kind(table_of(size=["S", "M", "L", "XL"], y=[1, 2, 10, 100]), "size", Kind.ORDERED))
    assert "IF size is L\n  THEN y = 10\n" in exported(model, "rules", tmp_path)


def test_predictions_far_from_zero_stay_apart(tmp_path):
    text = exported(grown(table_of(x=[1, 2, 3], y=[1e9, 1e9 + 0.25, 1e9 + 0.5])), "rules", tmp_path)
    assert "y = 1000000000.25\n" in text


def test_filters(tmp_path):
    model = edited_tree(1)
    every = csv_rules(model.with_event("R&D"), tmp_path)
    wanted = [r for r in every if r["prediction"] == "R&D" and int(r["rows"]) >= 4]
    assert wanted and csv_rules(model, tmp_path, keep=RuleFilter("R&D", 4)) == wanted
    assert f"Only the {len(wanted)} of" in exported(model, "rules", tmp_path, keep=RuleFilter("R&D", 4))
    assert csv_rules(model, tmp_path, keep=RuleFilter(least_rows=10**6)) == []
    assert csv_rules(model, tmp_path, keep=RuleFilter("r&d", 4)) == wanted
    with pytest.raises(InputError, match="no value 'x'"):
        csv_rules(model, tmp_path, keep=RuleFilter("x"))


def test_markdown_shows_markup_as_text(tmp_path):
    page = MarkdownIt("commonmark").enable("table").render(exported(markup_tree(), "markdown", tmp_path))
    assert "<td>pipe 2&quot; &amp; up\\ is &lt;b&gt;x</td>" in page
    assert "<b>" not in page and "<img" not in page and page.count("<tr>") == 5


def test_no_spreadsheet_cell_is_a_formula(tmp_path):
    rules = csv_rules(markup_tree(), tmp_path)
    assert {"'=2+2", "'=name"} <= {cell for rule in rules for cell in rule.values()}
    write_export(markup_tree(), "xlsx", tmp_path / "rules.xlsx")
    cells = [
        cell for sheet in openpyxl.load_workbook(tmp_path / "rules.xlsx") for row in sheet for cell in row
    ]
    assert {"=2+2", "=name", NOTE, f"{PIPE} is =1+1"} <= {cell.value for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}


@pytest.mark.parametrize("name", sorted(WORDED - {"xlsx"}))
def test_every_export_carries_names_notes_and_caveats(tmp_path, name):
    text = exported(edited_tree(0), name, tmp_path)
    assert "seen while editing" in text
    assert "=first" in text and "line one" in text and "root" in text
    assert any(words in text for words in ("by hand", "by_hand", "overridden"))


def test_a_rule_csv_opens_rightly_in_excel(tmp_path):
    converted = ["1-2", "10/20", "2024-07", "MARCH1", "3-Sep", "3:1", "007", "1E5", "+ve"]
    kept = ["1", "2.5", "18-24", "May", "Marketing 1", "Größe"]
    model = grown(table_of(x=range(15), y=converted + kept))
    notes = write_export(model, "csv", tmp_path / "rules.csv")
    assert (tmp_path / "rules.csv").read_bytes().startswith(codecs.BOM_UTF8)
    rules = pd.read_csv(tmp_path / "rules.csv", dtype=str)
    assert rules.columns[0] == "leaf" and "≤" in rules["rule"][0]
    assert list(rules["prediction"]) == [f"'{label}" for label in converted] + kept
    assert "1 cell that a spreadsheet would run" in notes[0].text
    assert "8 cells that Excel would turn" in notes[1].text


def test_people_read_is_1_and_what_other_numbers_do_while_programs_keep_the_cut(tmp_path):
    model = grown(table_of(owner=[0, 0, 1, 1, 1], y=list("nnyyy")))
    write_export(model, "xlsx", tmp_path / "rules.xlsx")
    sheet = (
        pd.read_excel(tmp_path / "rules.xlsx", engine="openpyxl").set_index("rule")["also takes"].to_dict()
    )
    assert sheet == {
        "owner is 0": "any owner up to 0",
        "owner is 1": "blank owner; any owner above 0",
    }
    for form in ("rules", "markdown"):
        text = exported(model, form, tmp_path)
        assert "owner is 1" in text and "any owner above 0" in text and "> 0" not in text
    assert rule_as(model, 2, "words") == "owner is 1" and "> 0" in rule_as(model, 2, "sql")
    assert {rule["rule"]: rule["also takes"] for rule in csv_rules(model, tmp_path)} == {
        "owner ≤ 0": "",
        "owner > 0": "blank owner",
    }

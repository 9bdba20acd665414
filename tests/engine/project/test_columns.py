import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analysis.comparison import DifferenceKind, compare
from engine.analysis.leaks import find_leaks
from engine.analysis.swap_set import tree_leaves
from engine.data.formulas.measures import Measure
from engine.data.inference.building import with_declared_blanks, with_kind
from engine.data.reading import read_table
from engine.data.schema import Schema
from engine.data.table import Kind
from engine.editing.replacing import newer_table
from engine.errors import InputError
from engine.export.writing import write_export
from engine.learning.problem import Role, prepare
from engine.project.in_force import pending
from engine.project.operations import columns, edits, measures, settings, trees, variants
from engine.project.project import Project
from engine.project.sharing import identifiers_in_copy, without_rows
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm, Direction, Monotone, Settings
from tests.support import deriving, grown, table_of

TOWNS = ["London", "Leeds", "Bath", "Bristol", "York"]


def loans(seed=0, rows=600, towns=TOWNS):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Amount": random.integers(1, 100, rows),
            "Price": random.integers(1, 100, rows),
            "Town": random.choice(towns, rows),
            "Day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D"),
        }
    )
    is_bad = (frame.Amount / frame.Price > 1) & frame.Town.str.startswith("L")
    return frame.assign(Status=np.where(is_bad, "bad", "good"))


@pytest.fixture
def written(tmp_path):
    def write(frame, name="loans.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


def after(project, *operations):
    for operation in operations:
        project = operation(project).project
    return project


@pytest.fixture
def project(written):
    return after(
        Project(read_table(written(loans())), Settings("Status", Algorithm.CART)),
        columns.set_column("Spare", "Town = 'York'"),
        columns.set_column("Share", "Amount / Price"),
        columns.set_column("First", "LEFT(Town, 1)"),
        settings.change_settings("", ignore=("Town", "Spare")),
        trees.grow(),
        edits.EDITS["name"](1, "Safe"),
        edits.EDITS["action"](1, "Approve"),
        measures.set_measure(Measure("Mean share", "AVG(Share)")),
    )


def asked(model):
    return {model.columns[at].name for at in model.used_columns}


def kept(model):
    tree = model.tree
    return tree.nodes.tolist(), asked(model), tree.annotations, tree.actions, model.measures, model.lineage


def same_leaves_from_the_file(model, path):
    """Its formulas and its values must never drift apart."""
    leaves = model.tree.leaf_of(Schema.of(model).read(path))
    return np.array_equal(leaves, model.tree.leaf_of(model.data.table))


def test_adding_and_removing_a_column_keeps_the_tree_and_its_rows(project, written):
    assert asked(project.model) == {"Share", "First"}
    changed = after(project, columns.set_column("Gap", "Price - Amount"), columns.remove_column("spare"))
    model = changed.model
    assert kept(model) == kept(project.model) and not model.edited and not pending(changed).notes
    assert model.columns == changed.table.specs and changed.table.position("Gap") in model.data.features
    assert np.array_equal(model.holdout.rows, project.model.holdout.rows)
    assert same_leaves_from_the_file(model, written(loans()))
    assert np.array_equal(prepare(changed.table, changed.settings).roles, model.data.roles)


def test_a_column_in_use_is_not_removed(project):
    with pytest.raises(InputError, match="tree in view uses it"):
        columns.remove_column("Share")(project)
    with pytest.raises(InputError, match="a setting names it"):
        after(project, settings.change_settings("", where=("Spare = false",)), columns.remove_column("Spare"))
    with pytest.raises(InputError, match="file's own"):
        columns.remove_column("Day")(project)


def test_cuts_follow_a_formula_that_keeps_the_order_and_otherwise_the_old_one_stays(project, written):
    scaled = after(project, columns.set_column("Share", "Amount / Price * 128"))
    assert not pending(scaled).notes and np.array_equal(scaled.model.train.rows, project.model.train.rows)
    assert scaled.model.measure_sums[Role.TRAIN]["Mean share"].values[0] == pytest.approx(
        128 * project.model.measure_sums[Role.TRAIN]["Mean share"].values[0]
    )
    other = after(
        project,
        columns.set_column("Share", "Price"),
        columns.set_column("Twice", "2 * Share"),
        columns.set_column("Gap", "Price - Amount"),
    )
    assert "the new formula of 'Share'" in pending(other).note.text
    assert [spec.name for spec in other.model.columns[5:]] == ["Spare", "Share", "First", "Gap"]
    for each in (scaled, other):
        assert same_leaves_from_the_file(each.model, written(loans()))


def test_trees_are_compared_and_exported_by_their_own_formulas(project, tmp_path):
    only_high = settings.change_settings("", ignore=("Amount", "Price", "Town", "Spare", "Share"))
    old = after(project, columns.set_column("High", "Share > 1"), only_high, trees.grow())
    waiting = after(old, columns.set_column("Share", "Price / Amount"))
    new = after(waiting, trees.grow()).model
    assert np.array_equal(tree_leaves(old.model, new.data.table), old.model.tree.leaf_of(old.table))
    assert DifferenceKind.COLUMN in {each.change for each in compare(old.model.tree, new.tree).differences}
    write_export(waiting.model, "rules", tmp_path / "rules.txt")
    assert "Share = Amount / Price\n" in (tmp_path / "rules.txt").read_text("utf-8")


@pytest.mark.parametrize("held", [{"holdout_where": ("Late > 80",)}, {"holdout_time": "Late"}])
def test_a_formula_that_chose_the_holdout_waits_for_a_new_tree(project, held):
    choice = settings.change_settings("", **held)
    before = after(project, columns.set_column("Late", "Price"), choice, trees.grow())
    changed = after(before, columns.set_column("Late", "Amount"))
    assert pending(changed).needs_new_tree and changed.model.data.table["Late"].spec.formula == "Price"


def test_another_reading_of_a_source_reaches_its_formulas(project, written):
    blanked = with_declared_blanks(project.table, "Price", ["7"], everywhere=True)
    changed = after(project, settings.set_table("", blanked))
    frame = loans()
    expected = (frame.Amount / frame.Price).mask((frame.Amount == 7) | (frame.Price == 7))
    for table in (changed.table, changed.model.data.table):
        assert np.array_equal(table["Share"].values, expected, equal_nan=True)
    assert same_leaves_from_the_file(changed.model, written(frame))
    again = after(project, settings.set_table("", read_table(written(frame))))
    assert again.table.specs == project.table.specs
    dated = after(project, columns.set_column("Year", "YEAR(Day)"))
    with pytest.raises(InputError, match="'Year' would no longer work"):
        settings.set_table("", with_kind(dated.table, "Day", Kind.CATEGORY))(dated)


def test_showing_a_variant_that_was_read_otherwise_loses_no_formula(project):
    first = project.model
    changed = after(
        project,
        variants.keep_variant("First", first),
        settings.set_table("", with_declared_blanks(project.table, "Price", ["7"])),
        columns.set_column("Gap", "Price - Amount"),
        variants.show_variant("First", first),
    )
    assert np.array_equal(changed.table["Gap"].values, loans().Price - loans().Amount)


def test_a_newer_workbook_gives_the_sheet_that_has_the_trees_columns(project, tmp_path):
    with pd.ExcelWriter(tmp_path / "newer.xlsx") as book:
        loans(2, 900).add_prefix("Old ").to_excel(book, sheet_name="Archive", index=False)
        loans(1, 400).to_excel(book, sheet_name="Loans", index=False)
    table, model = newer_table(project.model, project.table, tmp_path / "newer.xlsx")
    assert table.rows == model.train.rows[0] == 400
    assert table["Amount"].values.tolist() == loans(1, 400).Amount.tolist()


def test_a_newer_file_keeps_the_tree_and_is_what_the_next_tree_learns_from(project, written, tmp_path):
    frame = loans(1, 400, ["Luton", "Leeds", "Ely"]).rename(columns={"Price": "PRICE"}).drop(columns="Day")
    frame.insert(0, "Age", np.arange(400) % 50)
    path = written(frame, "newer.csv")
    newer = after(project, columns.replace_table(*newer_table(project.model, project.table, path)))
    assert kept(newer.model) == kept(project.model) and newer.model.train.rows[0] == 400
    assert newer.model.columns == newer.table.specs
    assert [spec.name for spec in newer.table.specs] == [
        "Age",
        "Amount",
        "Price",
        "Town",
        "Status",
        "Spare",
        "Share",
        "First",
    ]
    assert newer.model.measure_sums[Role.TRAIN]["Mean share"].values[0] == pytest.approx(
        (frame.Amount / frame.PRICE).mean()
    )
    old = written(loans())
    leaves = [each.model.tree.leaf_of(Schema.of(each.model).read(old)) for each in (project, newer)]
    assert np.array_equal(*leaves) and same_leaves_from_the_file(newer.model, path)
    save_project(newer, tmp_path / "newer.treewright")
    regrown = after(load_project(tmp_path / "newer.treewright"), trees.grow()).model
    assert regrown.train.rows[0] + regrown.holdout_rows == 400 > regrown.train.rows[0]


def test_a_copy_without_rows_predicts_alike_and_names_no_town(project, written, tmp_path, treewright):
    later = written(loans(2, 200, ["LUTON", "london", "Ely", "Bath"]), "later.csv")
    predicted = []
    for name, each in (("whole", project), ("copy", without_rows(project))):
        save_project(each, path := tmp_path / f"{name}.treewright")
        assert treewright("predict", path, later, "-o", tmp_path / f"{name}.csv")[0] == 0
        predicted.append(pd.read_csv(tmp_path / f"{name}.csv"))
        assert (
            treewright("edit", path, "--replace-table", later, "-o", tmp_path / f"{name}2.treewright")[0] == 0
        )
    assert predicted[0].equals(predicted[1])
    frame = predicted[0]
    sure = frame[(frame.Amount / frame.Price - 1).abs() > 0.1]
    is_bad = (sure.Amount > sure.Price) & sure.Town.str.lower().str.startswith("l")
    assert (sure.prediction == "bad")[sure.Town != "Ely"].equals(is_bad[sure.Town != "Ely"])
    with zipfile.ZipFile(path) as file:
        content = b"".join(map(file.read, file.namelist()))
    assert not any(town.encode() in content for town in TOWNS)


def test_a_formula_that_names_a_person_is_asked_about():
    table = table_of(email=[f"p{at}@example.org" for at in range(60)], y=["a", "b"] + ["b"] * 58)
    model = grown(deriving(table, vip="email = 'p0@example.org'"), ignore=("email",))
    assert identifiers_in_copy(Project(model.data.table, model.settings, model)) == ["email"]


def test_a_formula_that_uses_the_target_is_a_leak_and_is_set_aside(project):
    project = after(project, columns.set_column("Lost", "IF(Status = 'bad', Amount, 0)"))
    result = columns.set_column("Noisy", "Lost / 1000 + Price")(project)
    assert "leak" in result.notes[0].text and "Noisy" in result.notes[0].text
    table, chosen = result.project.table, result.project.settings
    problem = prepare(table, chosen)
    assert [leak.column for leak in find_leaks(problem)] == ["Lost", "Noisy"]
    assert table.position("Noisy") not in problem.features
    assert table.position("Noisy") in prepare(table, replace(chosen, use=("Noisy",))).features


def test_settings_may_name_derived_columns_and_every_command_takes_the_raw_file(
    written, tmp_path, treewright
):
    frame, saved = loans().drop(columns="Status"), tmp_path / "p.treewright"
    path = written(frame)
    formulas = ["Dear=IF(Amount > Price, 1, 0)", "Share=Amount / Price", "W=Price / 10", "Wd=WEEKDAY(Day)"]
    flags = [word for formula in (*formulas, "Late=YEAR(Day) > 2024") for word in ("--derive", formula)]
    flags += [
        "--target",
        "dear",
        "--weight",
        "W",
        "--where",
        "Wd <= Friday",
        "--holdout-where",
        "Late = true",
    ]
    assert treewright("grow", path, *flags, "-o", saved)[0] == 0
    weekdays = int((frame.Day.dt.day_of_week < 5).sum())
    code, out, _ = treewright("segments", saved, path, "--json")
    assert code == 0 and sum(each["events"] for each in json.loads(out)["segments"]) == min(
        (frame.Amount > frame.Price).sum(), (frame.Amount <= frame.Price).sum()
    )
    assert treewright("evaluate", saved, path)[0] == 0
    code, out, _ = treewright("monitor", saved, path, "--json")
    assert code == 0 and json.loads(out)["columns"]["Share"] < 0.1
    assert treewright("edit", saved, "--recount", path, "--derive", "Gap=Price - Amount", "-o", saved)[0] == 0
    assert load_project(saved).model.train.rows[0] == weekdays
    for command, more in (("forest", ["--trees", 3]), ("tune", ["--trials", 2])):
        assert treewright(command, path, *flags, *more)[0] == 0
    code, _, error = treewright("grow", path, "--target", "Town", "--derive", "Amount >= 5")
    assert code == 2 and "NAME=FORMULA" in error


@pytest.fixture
def weekends(written):
    frame = loans(rows=1500)
    path = written(frame.assign(Status=np.where(frame.Day.dt.day_of_week > 4, "bad", "good")))
    return after(Project(read_table(path), Settings("Status")), trees.grow()), path


def test_the_recommended_learner_alone_is_offered_the_parts_of_a_date_that_vary(weekends):
    project, path = weekends
    assert asked(project.model) == {"weekday of Day"} and len(project.model.tree.leaves) == 2
    assert [spec.name for spec in project.model.columns[5:]] == ["weekday of Day", "month of Day"]
    assert len(project.table.columns) == 5 and not pending(project).notes
    assert same_leaves_from_the_file(project.model, path)
    for other in (
        {"algorithm": Algorithm.CART},
        {"ignore": ("Day",)},
        {"monotone": (Monotone("Day", Direction.UP),)},
    ):
        problem = prepare(project.table, replace(project.settings, **other))
        assert max(problem.features) < 5
    own = prepare(deriving(project.table, Wd="weekday(day)"), project.settings).table
    assert [spec.name for spec in own.specs[5:]] == ["Wd", "month of Day"]


def test_the_parts_of_a_date_stay_with_the_tree_through_changes_of_the_table(weekends, tmp_path):
    project, path = weekends
    added = after(project, columns.set_column("Share", "Amount / Price"))
    as_text = after(added, settings.set_table("", with_kind(added.table, "Day", Kind.CATEGORY)))
    newer = after(added, columns.replace_table(*newer_table(added.model, added.table, path)))
    assert not pending(added).notes and "'Day'" in pending(as_text).note.text
    for each in (added, as_text, newer):
        save_project(each, tmp_path / "p.treewright")
        opened = load_project(tmp_path / "p.treewright")
        assert kept(each.model) == kept(project.model) and same_leaves_from_the_file(opened.model, path)
        assert len(opened.table.columns) == 6


@pytest.mark.parametrize("formula", ["1 + 2", "First", "Amount +"])
def test_a_project_whose_formula_cannot_be_worked_out_is_damaged(project, tmp_path, formula):
    save_project(project, path := tmp_path / "p.treewright")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(damaged := tmp_path / "d.treewright", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"Amount / Price", formula.encode()))
    with pytest.raises(InputError, match="formula"):
        load_project(damaged, with_rows=False)

"""The window asks before identifiers leave, and keeps exports off the project's tables."""

from dataclasses import replace

import pytest

from engine.data.reading import read_table
from engine.editing.recount import recount_on_file
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.project.operations.variants import keep_variant
from engine.project.project import Project, Variant
from engine.project.storage.archive import load_project, save_project
from gui.dialogs.picture.dialog import PictureDialog
from tests.support import grown, table_of


@pytest.mark.parametrize(
    ("action", "name"),
    [("export-html", "out.html"), ("save-without-rows", "out.treewright"), ("export-picture", "out.svg")],
)
def test_identifiers_leave_only_after_a_yes(window, driver, tmp_path, action, name):
    people = [row // 5 for row in range(300)]
    emails, y = [f"p{person}@example.org" for person in people], ["ab"[person % 2] for person in people]
    driver.show(grown(table_of(email=emails, y=y)))
    driver.answer_files_with(path := tmp_path / name)
    for answer in (None, "Share them"):
        asked = driver.answer_questions_with(answer)
        driver.trigger(action)
        if action == "export-picture":
            dialog = next(each for each in window.findChildren(PictureDialog) if each.isVisible())
            driver.settle()
            assert dialog.save_button.isEnabled()
            driver.click(dialog.save_button)
            if answer is None:
                dialog.reject()
        assert len(asked) == 1 and "email" in asked[0] and path.exists() == bool(answer)


@pytest.fixture
def january(tmp_path):
    path = tmp_path / "january.csv"
    path.write_text("x,y\n" + "".join(f"{x / 4},{'ab'[x < 30]}\n" for x in range(60)))
    return path


def test_an_export_does_not_replace_the_table_of_a_reopened_project(driver, january, tmp_path):
    model = grown(read_table(january))
    save_project(Project(model.data.table, model.settings, model), tmp_path / "p.treewright")
    january.write_text("x,y,new\n1,a,2\n")
    driver.open(tmp_path / "p.treewright")
    driver.answer_files_with(january)
    driver.trigger("export-rules")
    assert "would replace" in driver.messages()[0] and january.read_text() == "x,y,new\n1,a,2\n"


def test_a_forest_that_a_recount_left_behind_is_neither_the_default_nor_saved_as_it(
    driver, january, tmp_path
):
    model = grown(read_table(january))
    forest = replace(grow_forest(model.data, ForestPlan(trees=2)), is_main=True)
    (february := tmp_path / "february.csv").write_text(january.read_text().replace(",a", ",b", 9))
    driver.document.open(Project(model.data.table, model.settings, model, forest=forest))
    driver.document.perform(keep_variant("February", recount_on_file(model, february), show=True))
    asked = driver.answer_questions_with("Cancel")
    driver.trigger("score-file")
    assert "other rows than the tree, in january.csv" in asked[0]
    driver.answer_files_with(path := tmp_path / "p.treewright")
    for is_main in (False, True):
        driver.trigger("save")
        assert load_project(path).forest.is_main == is_main
        if not is_main:
            driver.trigger("undo")


@pytest.mark.parametrize("is_variant", [False, True])
def test_a_copy_with_a_leaf_of_one_row_is_saved_only_after_a_yes(driver, tmp_path, is_variant):
    table = table_of(x=[1] * 5 + [2] * 5 + [3], y=[10.5] * 5 + [20.5] * 5 + [987.25])
    telling, coarse = grown(table), grown(table, min_leaf=5)
    variants = (Variant("Deep", telling),) if is_variant else ()
    driver.document.open(Project(table, coarse.settings, coarse if is_variant else telling, variants))
    driver.answer_files_with(path := tmp_path / "copy.treewright")
    name = "The variant 'Deep'" if is_variant else "The tree"
    told = f"{name} has 1 leaf with a single training row"
    for answer in (None, "Share them"):
        asked = driver.answer_questions_with(answer)
        driver.trigger("save-without-rows")
        assert len(asked) == 1 and asked[0].startswith(told) and path.exists() == bool(answer)


@pytest.mark.parametrize("smallest", [1, 5])
def test_an_export_tells_of_a_leaf_of_one_row(driver, tmp_path, smallest):
    driver.show(grown(table_of(x=[1] * 5 + [2] * 5 + [3], y=list("aaaaabbbbba")), min_leaf=smallest))
    driver.answer_files_with(tmp_path / "rules.csv")
    driver.trigger("export-rules")
    assert ("a single training row" in " ".join(driver.messages())) == (smallest == 1)

from engine.analysis.evaluation import sealed_rows, sealed_score
from engine.learning.problem import Role
from engine.project.operations.settings import change_settings
from engine.project.operations.variants import keep_variant
from engine.project.project import Project
from engine.project.storage.archive import load_project
from engine.settings import Settings
from gui.dialogs.sealed import SealedDialog
from tests.support import grown, random_table


def opened_dialog(driver):
    driver.trigger("sealed-test")
    return next(dialog for dialog in driver.window.findChildren(SealedDialog) if dialog.isVisible())


def test_a_score_comes_only_on_request_and_its_count_never_falls(driver, tmp_path):
    document = driver.document
    driver.show(grown(random_table(0, 400), sealed=0.2, max_depth=3))
    document.perform(keep_variant("first", document.model))
    driver.grow()
    document.undo_stack.setClean()
    dialog = opened_dialog(driver)
    assert dialog.state.text() == "80 sealed rows, never opened" and not dialog.figure.isVisible()
    driver.click(dialog.score)
    assert dialog.figure.text() == f"{sealed_score(document.model).figure} accuracy"
    assert driver.window.files.is_modified
    dialog.reject()

    document.undo_stack.setIndex(0)
    driver.grow()
    assert driver.window.show_tab("Variants").sealed_state.whole == "Sealed rows: opened once"
    driver.answer_files_with(tmp_path / "work.treewright")
    driver.trigger("save")
    assert len(load_project(tmp_path / "work.treewright").openings) == 1


def test_sealing_is_offered_and_keeps_the_tree_so_far(driver):
    first = grown(random_table(0, 400), max_depth=3)
    driver.show(first)
    driver.click(opened_dialog(driver).seal)
    assert sealed_rows(driver.document.model) == 60 and driver.document.settings.sealed == 0.15
    assert driver.document.project.variants[0].model is first


def test_rows_sealed_after_a_tree_are_known_to_have_been_seen(driver):
    driver.show(grown(random_table(0, 400), max_depth=3))
    driver.click(opened_dialog(driver).seal)
    assert opened_dialog(driver).seen.text().startswith("Earlier trees saw 60 of the 60 rows")


def test_trials_trees_and_forests_keep_the_first_sealed_rows_through_undo(driver):
    document = driver.document
    document.open(Project(random_table(0, 400), Settings("y", sealed=0.2, max_depth=2, folds=2)))
    tuning, forest = driver.window.show_tab("Tuning"), driver.window.show_tab("Forest")
    tuning.start()
    driver.settle()
    first = list(tuning.tuning.problem.rows(Role.SEALED))
    assert len(first) == 80

    def sealed_by_another_seed(seed, work, problem):
        document.undo_stack.setIndex(0)
        document.perform(change_settings("Seed", seed=seed))
        work()
        driver.settle()
        return list(problem().rows(Role.SEALED))

    assert sealed_by_another_seed(1, driver.grow, lambda: document.model.data) == first
    assert not opened_dialog(driver).seen.isVisible()
    assert sealed_by_another_seed(2, tuning.start, lambda: tuning.tuning.problem) == first
    assert sealed_by_another_seed(3, forest.start, lambda: document.forest.data) == first
    assert not document.project.openings

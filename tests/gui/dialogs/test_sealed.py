from engine.analysis.evaluation import sealed_rows, sealed_score
from engine.learning.problem import Role
from engine.project.operations.settings import change_settings
from engine.project.operations.variants import keep_variant
from engine.project.storage.archive import load_project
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


def test_rows_that_another_seed_sealed_are_known_to_have_been_seen(driver):
    document, first = driver.document, grown(random_table(0, 400), sealed=0.2, max_depth=3)
    driver.show(first)
    driver.grow()
    dialog = opened_dialog(driver)
    assert not dialog.seen.isVisible()
    dialog.reject()
    document.perform(change_settings("Seed", seed=1))
    driver.grow()
    moved = set(document.model.rows_in(0, Role.SEALED)) - set(first.rows_in(0, Role.SEALED))
    assert opened_dialog(driver).seen.text().startswith(f"Earlier trees saw {len(moved)} of the 80 rows")

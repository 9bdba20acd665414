from gui.dialogs.recount import RecountDialog
from tests.gui.tables import click_row, column
from tests.support import grown, random_table, table_of


def test_a_recount_on_all_rows_ends_the_holdout_and_opens_the_sealed_rows(driver):
    document, first = driver.document, grown(random_table(0, 400), holdout=0.2, sealed=0.1, max_depth=2)
    driver.show(first)
    driver.answer_questions_with("Cancel")
    driver.trigger("recount-all")
    assert document.model is first and not document.project.openings
    driver.answer_questions_with("Recount")
    driver.trigger("recount-all")
    assert document.model.holdout is None and document.tree.train.rows[0] == 400
    assert not driver.window.action("recount-all").isEnabled()
    dialog = driver.window.findChild(RecountDialog)
    assert "280 → 400" in column(dialog.view, "Rows")
    driver.trigger("undo")
    assert document.model is first and len(document.project.openings) == 1
    assert not [dialog for dialog in driver.window.findChildren(RecountDialog) if dialog.isVisible()]


def test_a_recount_on_a_new_file_shows_which_nodes_moved(driver, tmp_path):
    document, file = driver.document, tmp_path / "later.csv"
    driver.show(grown(table_of(x=[1, 2, 3, 4] * 10, y=list("aabb") * 10)))
    driver.answer_files_with(file)
    file.write_text("z,y\n1,a\n")
    driver.trigger("recount-file")
    assert "'x'" in driver.messages()[0] and not document.project.variants

    file.write_text("x,y\n" + "1,a\n2,a\n3,a\n4,a\n4,b\n" * 6)
    driver.trigger("recount-file")
    dialog = driver.window.findChild(RecountDialog)
    assert dialog.summary.text() == "1 of 3 nodes moved" and list(document.lit) == [2]
    assert column(dialog.view, "Rate of b")[0] == "100% → 33.3%"
    assert "Another class is now predicted in node 2." in dialog.notes.text()
    click_row(dialog.view, 0)
    assert document.selected == 2
    dialog.reject()
    assert document.lit is None
    assert [variant.name for variant in document.project.variants] == ["Original", "Recounted on later.csv"]


def test_a_recount_asks_whether_the_training_filter_holds(driver, tmp_path):
    driver.show(first := grown(table_of(x=list(range(20)), y=list("ab") * 10), where=("x > 9",)))
    (later := tmp_path / "later.csv").write_text("x,y\n" + "".join(f"{x},a\n" for x in range(14)))
    driver.answer_files_with(later)
    for answer, rows in (("Only such rows", 4), ("Every row", 14)):
        driver.answer_questions_with(answer)
        driver.trigger("recount-file")
        assert driver.document.tree.train.rows[0] == rows
        driver.trigger("undo")
    driver.answer_questions_with("Cancel")
    driver.trigger("recount-file")
    assert driver.document.model is first

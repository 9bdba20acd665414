from dataclasses import replace

import pytest
from pptx import Presentation
from PySide6.QtGui import QColor, QImage
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QApplication, QColorDialog, QDialog

from engine.analysis.swap_set import OldPolicy
from engine.editing.splitting import Below
from engine.project.operations import edits
from engine.settings import Direction, Monotone
from gui.dialogs.picture.dialog import PictureDialog
from tests.gui.jobs.analyst import pick
from tests.support import grown, random_table, table_of


@pytest.fixture
def opened(driver, qtbot):
    def open_with(action):
        driver.show(grown(random_table(0, rows=1500)))
        driver.trigger(action)
        dialog = driver.window.findChild(PictureDialog)
        driver.settle()
        assert dialog.preview.proof is not None
        return dialog

    return open_with


def test_the_preview_follows_the_choices_and_the_file_has_them(opened, driver, qtbot, tmp_path):
    dialog = opened("export-picture")
    assert dialog.status.text().startswith(f"{len(driver.window.canvas.drawing.scene.drawn)} nodes")
    driver.choose(dialog.form.colours, "Dark")
    driver.settle()
    assert dialog.preview.proof.image.pixelColor(1, 1).lightness() < 40
    driver.choose(dialog.form.kind, "SVG drawing")
    qtbot.keyClicks(dialog.form.title, "R&D")
    driver.answer_files_with(tmp_path / "tree.svg")
    driver.click(dialog.save_button)
    assert ">R&amp;D</text>" in (tmp_path / "tree.svg").read_text(encoding="utf-8")


def test_a_picture_that_is_too_large_cannot_be_saved_until_the_advice_is_taken(opened, driver):
    dialog = opened("export-picture")
    driver.choose(dialog.form.scope, "The whole tree")
    driver.settle()
    assert not dialog.save_button.isEnabled()
    assert "too large for a PNG" in dialog.status.text() and "SVG" in dialog.status.text()
    driver.choose(dialog.form.kind, "SVG drawing")
    driver.settle()
    assert dialog.save_button.isEnabled()


def test_copy_puts_the_picture_on_the_clipboard(driver):
    driver.show(grown(random_table(0)))
    QApplication.clipboard().setImage(QImage())
    driver.press("Ctrl+Shift+C")
    assert QApplication.clipboard().image().width() > 2 * driver.window.canvas.drawing.scene.bounds.width()
    QApplication.clipboard().clear()


def test_printing_gives_a_page(opened, driver, monkeypatch, tmp_path):
    def print_to_file(internal_nodes):
        internal_nodes.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return QDialog.DialogCode.Accepted

    monkeypatch.setattr(QPrintDialog, "exec", print_to_file)
    driver.click(opened("print").print_button)
    assert (tmp_path / "printed.pdf").read_bytes().count(b"/Type /Page\n") == 1


def test_a_slide_picks_what_fits_and_offers_a_title_until_the_user_chooses(opened, driver, qtbot):
    dialog = opened("export-picture")
    form = dialog.form
    driver.choose(form.final_size, "A slide")
    driver.settle()
    assert form.tree_layout.currentText() == "What fits" and "of the rows hold" in form.title.text()
    assert "338.7 × 190.5 mm" in dialog.status.text() and "smallest text 11 pt" in dialog.status.text()
    driver.choose(form.tree_layout, "Tidy, top-down")
    driver.choose(form.final_size, "A journal's column")
    driver.settle()
    assert form.title.text() == "" and "top-down" in dialog.status.text()
    assert "This size needs 7 pt" in dialog.status.text() and dialog.save_button.isEnabled()
    driver.click(form.propose)
    driver.choose(form.final_size, "Another size")
    driver.settle()
    assert "of the rows hold" in form.title.text() and "170 × 120 mm" in dialog.status.text()


def test_own_colours_reach_the_file_and_are_remembered(opened, driver, monkeypatch, tmp_path):
    dialog = opened("export-picture")
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#123456"))
    driver.click(dialog.form.own_colours.add)
    driver.choose(dialog.form.colouring, "Prediction")
    driver.choose(dialog.form.kind, "SVG drawing")
    driver.answer_files_with(tmp_path / "tree.svg")
    driver.click(dialog.save_button)
    assert 'fill="#123456"' in (tmp_path / "tree.svg").read_text(encoding="utf-8")
    driver.trigger("export-picture")
    form = driver.window.findChildren(PictureDialog)[-1].form
    assert form.options().palette == ("#123456",)
    driver.click(form.own_colours.clear)
    assert form.options().palette == ()


def test_the_menu_writes_slides_with_the_swap_set_that_shows(driver, tmp_path):
    driver.show(grown(random_table(0, rows=400), max_leaves=9))
    driver.document.old_policy = OldPolicy("colour")
    driver.trigger("export-pptx")
    driver.answer_files_with(tmp_path / "tree.pptx")
    driver.click(driver.window.findChild(PictureDialog).save_button)
    titles = [slide.shapes.title.text for slide in Presentation(tmp_path / "tree.pptx").slides]
    assert "of the rows hold" in titles[0] and "Swap set" in titles and driver.messages() == []


def test_what_is_unfolded_is_the_diagram_s_own_nodes_at_any_size(opened, driver):
    dialog = opened("export-picture")
    form, drawn = dialog.form, len(driver.window.canvas.drawing.scene.drawn)
    assert form.scope.currentText() == "What is unfolded"
    pick(driver, form.final_size, "A journal's column")
    assert form.scope.currentText() == "What suits the view" and int(dialog.status.text().split()[0]) > drawn
    pick(driver, form.scope, "What is unfolded")
    for size in ("A journal's column", "A slide"):
        pick(driver, form.final_size, size)
        assert dialog.status.text().startswith(f"{drawn} nodes")


@pytest.mark.parametrize(("action", "name"), [("export-html", "tree.html"), ("export-pptx", "tree.pptx")])
@pytest.mark.parametrize("is_broken", [False, True])
def test_the_method_says_where_a_split_by_hand_breaks_a_monotone_column(
    driver, tmp_path, action, name, is_broken
):
    table = table_of(x=[1] * 10 + [2] * 10 + [3] * 10, y=[1.5] * 10 + [9.5] * 10 + [7.5] * 10)
    driver.show(grown(table, monotone=(Monotone("x", Direction.UP),)))
    if is_broken:
        tree, leaf = driver.document.tree, int(driver.document.tree.leaves[-1])
        driver.document.perform(edits.split(tree, leaf, replace(tree.split(0), cuts=(2.5,)), Below.LEAVES))
        driver.settle()
    driver.answer_files_with(tmp_path / name)
    driver.trigger(action)
    if action == "export-pptx":
        driver.click(driver.window.findChild(PictureDialog).save_button)
        shapes = [shape for slide in Presentation(tmp_path / name).slides for shape in slide.shapes]
        text = " ".join(cell.text for shape in shapes if shape.has_table for cell in shape.table.iter_cells())
    else:
        text = (tmp_path / name).read_text("utf-8")
    assert "x up" in text and ("x up (asked for, but not kept)" in text) == is_broken
    assert ("as it rises the mean goes from 9.5 in node" in text) == is_broken

import pytest
from PySide6.QtGui import QImage
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QApplication, QDialog

from gui.dialogs.picture.dialog import PictureDialog
from tests.support import grown, random_table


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

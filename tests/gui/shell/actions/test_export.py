import re
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QApplication, QFileDialog

from engine.export.formats import FORMATS, Group
from engine.project.operations.colouring import choose_colouring
from engine.project.project import Project
from gui.dialogs import exporting
from gui.dialogs.picture.dialog import PictureDialog
from gui.dialogs.reading.import_preview import ImportPreview
from gui.widgets import theme
from tests.engine.export.written import WORDED
from tests.support import grown, table_of


@pytest.fixture(autouse=True)
def small_tree(driver):
    driver.show(grown(table_of(colour=["red"] * 3 + ["blue"] * 2, y=list("aaabb"))))


def test_each_format_is_written(driver, tmp_path):
    for name in WORDED - {"sql"}:
        path = tmp_path / f"tree{FORMATS[name].suffix}"
        driver.answer_files_with(path)
        driver.trigger("export-rules" if FORMATS[name].group is Group.RULES else f"export-{name}")
        assert (b"PK" if name == "xlsx" else b"colour") in path.read_bytes()
        assert ["agrees on" in text for text in driver.messages()] == [True] * (name in ("python", "pmml"))


def test_sql_asks_for_the_database_and_copying_remembers_it(driver, qtbot, tmp_path):
    def answer():
        dialog = QApplication.activeModalWidget()
        driver.choose(dialog.dialect, "MySQL")
        qtbot.keyClicks(dialog.table, "_2027")
        qtbot.keyClick(dialog.table, Qt.Key.Key_Return)

    driver.answer_files_with(tmp_path / "tree.sql")
    QTimer.singleShot(0, answer)
    driver.trigger("export-sql")
    assert "FROM `data_2027` t\n" in (tmp_path / "tree.sql").read_text("utf-8")
    assert "The MySQL query was not run" in driver.messages()[0]
    driver.click_node(1)
    for form, start in (
        ("words", "colour is "),
        ("sql", "WHERE COALESCE(LOWER(TRIM(CAST(`colour`"),
        ("pandas", "df["),
    ):
        driver.trigger(f"copy-rule-{form}")
        assert QGuiApplication.clipboard().text().startswith(start)


@pytest.mark.parametrize(
    ("cells", "output", "message", "is_written"),
    [
        ("colour\ngreen\nblue\n", "out.csv", "unseen category in 1 row", True),
        ("hue,n\ngreen,1\n", "out.csv", "needs: 'colour'", False),
        ("colour\nblue\n", "new.csv", "would replace", False),
    ],
)
def test_scoring_a_file(driver, tmp_path, monkeypatch, cells, output, message, is_written):
    (tmp_path / "new.csv").write_text(cells)
    driver.answer_files_with(tmp_path / "new.csv")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / output), ""))
    driver.trigger("score-file")
    assert message in driver.messages()[0]
    assert (tmp_path / "out.csv").exists() == is_written and (tmp_path / "new.csv").read_text() == cells


def test_scoring_asks_how_to_read_an_ambiguous_file(driver, qtbot, tmp_path, monkeypatch):
    driver.show(grown(table_of(day=["2024-01-10", "2024-01-20"], y=["early", "late"])))
    (tmp_path / "new.csv").write_text("day,n\n01/02/2024,1\n")
    driver.answer_files_with(tmp_path / "new.csv")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.csv"), ""))
    driver.trigger("score-file")
    preview = driver.window.findChild(ImportPreview)
    assert "01/02/2024" in preview.problem.text() and "--" not in preview.problem.text()
    assert not preview.confirm.isEnabled() and not (tmp_path / "out.csv").exists()
    qtbot.keyClick(preview.choices["date_order"], Qt.Key.Key_D)
    driver.settle()
    driver.click(preview.confirm)
    assert '"01/02/2024","1","late"' in (tmp_path / "out.csv").read_text()


def test_exports_are_named_after_the_table(driver, monkeypatch):
    model = grown(table_of(x=[1, 2], y=["a", "b"]))
    driver.document.open(Project(replace(model.data.table, name="loans 2024.csv"), model.settings, model))
    offered = []
    monkeypatch.setattr(
        QFileDialog, "getSaveFileName", lambda *asked, **_: offered.append(Path(asked[2]).name) or ("", "")
    )
    exporting.export(driver.window, driver.document, ["python"])
    exporting.export_rules(driver.window, driver.document)
    assert offered == ["loans_2024_tree.py", "loans_2024_rules.txt"]


def test_the_report_has_the_colours_and_the_colouring_of_the_window(driver, tmp_path):
    driver.document.perform(choose_colouring("impurity", "Impurity"))
    driver.answer_files_with(path := tmp_path / "tree.html")
    driver.trigger("export-html")
    page, count = path.read_text("utf-8"), len(theme.LIGHT.classes)
    colours = tuple(re.findall(r"--c\d+: (#\w+)", page))
    assert colours[:count] == theme.LIGHT.classes and colours[3 * count : 4 * count] == theme.DARK.classes
    assert "<span>Gini impurity in training</span>" in page


def tree_of_emails():
    people = [row // 5 for row in range(300)]
    emails, y = [f"p{person}@example.org" for person in people], ["ab"[person % 2] for person in people]
    return grown(table_of(email=emails, y=y))


@pytest.mark.parametrize("action", ["copy-picture", "copy-rule-words", "copy-rule-sql"])
def test_identifiers_reach_the_clipboard_only_after_a_yes(driver, action):
    driver.show(tree_of_emails())
    driver.click_node(1)
    clipboard = QGuiApplication.clipboard()
    for answer in (None, "Share them"):
        clipboard.setText("before")
        asked = driver.answer_questions_with(answer)
        driver.trigger(action)
        assert len(asked) == 1 and "email" in asked[0] and (clipboard.text() != "before") == bool(answer)


def test_identifiers_reach_the_printer_only_after_a_yes(window, driver, monkeypatch):
    driver.show(tree_of_emails())
    offered = []
    monkeypatch.setattr(QPrintDialog, "exec", lambda _: offered.append("a printer"))
    driver.trigger("print")
    dialog = next(each for each in window.findChildren(PictureDialog) if each.isVisible())
    for answer in (None, "Share them"):
        asked = driver.answer_questions_with(answer)
        driver.click(dialog.print_button)
        assert len(asked) == 1 and bool(offered) == bool(answer)
    dialog.reject()

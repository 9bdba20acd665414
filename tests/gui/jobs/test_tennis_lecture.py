"""A lecturer builds the textbook's tree by ID3, a split at a time, and takes it to a slide."""

import pandas as pd
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtTest import QTest
from scipy.stats import entropy

from engine.export.captions import title
from engine.export.pictures import CardPart
from gui.dialogs.picture.dialog import PictureDialog
from resources.samples import SAMPLES
from tests.gui.diagram.figures import pdf_pages
from tests.gui.jobs.analyst import pick

DAYS = pd.read_csv(SAMPLES[0].path, dtype=str)


def entropy_of(days):
    return entropy(days.Play.value_counts(), base=2)


def gains_in(days):
    """Of the columns that still vary, the largest first."""
    gains = {
        name: entropy_of(days)
        - sum(len(part) / len(days) * entropy_of(part) for _, part in days.groupby(name))
        for name in days.columns.drop("Play")
        if days[name].nunique() > 1
    }
    return pd.Series(gains).sort_values(ascending=False)


def take_the_best_candidate(driver, node, days):
    """Reads the candidates and the best one's arithmetic, as a class would. Returns its column."""
    driver.click_node(node)
    section, gains = driver.window.inspector.candidates, gains_in(days)
    names = [driver.document.tree.columns[each.split.column].name for each in section.found]
    assert sorted(names) == sorted(gains.index) and names[0] == gains.index[0]
    assert [line.figure for line in section.list.lines] == [f"{gains[name]:.3f}" for name in names]
    rows, at = section.list.viewport(), section.list.visualItemRect(section.list.item(0)).center()
    # In two moves, as Qt ignores one to where the pointer is already.
    for offset in (1, 0):
        QTest.mouseMove(driver.window.windowHandle(), rows.mapTo(driver.window, at) + QPoint(offset, 0))
    driver.settle()
    working = " ".join(QTextDocumentFragment.fromHtml(section.working.text()).toPlainText().split())
    assert f"gain = {entropy_of(days):.4f} −" in working and working.endswith(f"= {gains.iloc[0]:.4f}")
    QTest.mouseClick(rows, Qt.MouseButton.LeftButton, pos=at)
    driver.settle()
    return names[0]


def test_the_tennis_tree_is_built_step_by_step_and_put_on_a_slide(driver, tmp_path):
    window, document = driver.window, driver.document
    driver.click(window.start_page.samples["Tennis"])
    driver.trigger("bare-root")
    # Quinlan's own figures, which are cut off after three places.
    assert (gains_in(DAYS) - [0.246, 0.151, 0.048, 0.029]).between(0, 0.001).all()
    assert take_the_best_candidate(driver, 0, DAYS) == "Outlook"
    _, rain, sunny = document.tree.children(0)
    assert take_the_best_candidate(driver, sunny, DAYS[DAYS.Outlook == "sunny"]) == "Humidity"
    assert take_the_best_candidate(driver, rain, DAYS[DAYS.Outlook == "rain"]) == "Windy"
    assert len(document.tree.leaves) == 5 and not window.action("add-best").isEnabled()
    assert all(window.canvas.stage.contains(window.canvas.centre_of(leaf)) for leaf in document.tree.leaves)

    driver.press("Ctrl+E")
    dialog = window.findChild(PictureDialog)
    pick(driver, dialog.form.kind, "PDF document")
    pick(driver, dialog.form.final_size, "A slide")
    for part in (CardPart.IMPURITY, CardPart.GAIN):
        QTest.keyClick(dialog.form.figures[part], Qt.Key.Key_Space)
    driver.settle()
    driver.answer_files_with(tmp_path / "lecture.pdf")
    driver.click(dialog.save_button)
    (slide,) = pdf_pages(tmp_path / "lecture.pdf")
    assert slide.smallest >= 11 and not slide.faults
    for days in (DAYS, DAYS[DAYS.Outlook == "rain"], DAYS[DAYS.Outlook == "sunny"]):
        yes, gains = (days.Play == "yes").sum(), gains_in(days)
        counts = f"{yes / len(days):.1%} yes: {yes} no: {len(days) - yes}"
        assert (
            f"{counts} entropy {entropy_of(days):.3f} gain {gains.iloc[0]:.3f} {gains.index[0]}?"
            in slide.text
        )


def test_choosing_id3_before_growing_leaves_the_tree_in_view_its_name(driver):
    driver.open(SAMPLES[0].path)
    driver.grow()
    before = title(driver.document.model)
    pick(driver, driver.window.toolbar.algorithm, "ID3")
    assert title(driver.document.model) == before and not driver.document.model.holdout_caveat
    assert driver.window.inspector.candidates.choice.text().endswith("by CART, before the settings changed.")
    driver.grow()
    assert title(driver.document.model) == "ID3 tree for Play: 5 leaves"

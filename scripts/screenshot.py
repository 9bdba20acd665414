"""Write the manual's pictures, by the steps of docs/walkthrough.md.

xvfb-run -a -s "-screen 0 1920x1200x24" python -m scripts.screenshot
"""

import tempfile
from pathlib import Path

from PIL import Image, ImageOps
from PySide6.QtCore import QSettings
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from engine.analysis.swap_set import IfThen, OldPolicy
from engine.project.operations import edits, measures
from engine.project.storage.archive import save_project
from gui.panels.segments.panel import SegmentsPanel
from gui.panels.segments.swap import CompareMenu
from gui.shell.actions import ALL_ACTIONS
from gui.shell.window import MainWindow
from main import main as treewright
from resources.samples import SAMPLES

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"


def settle(window: MainWindow) -> None:
    for _ in ("work", "what its results start"):
        window.document.jobs.finish()
        QTest.qWait(400)


def finish(picture: Path) -> None:
    """A frame sets it off from a white page, and a palette makes the file smaller."""
    framed = ImageOps.expand(Image.open(picture).convert("RGB"), 2, "#c8cad4")
    framed.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(picture, optimize=True)


def photograph(widget: QWidget, name: str) -> None:
    widget.grab().save(str(PICTURES / name))
    finish(PICTURES / name)


def make_policy(window: MainWindow) -> SegmentsPanel:
    window.files.open_sample(next(sample for sample in SAMPLES if sample.title == "Flights"))
    settle(window)
    panel = window.show_tab("Segments")
    assert isinstance(panel, SegmentsPanel)
    for step in (edits.resize(8), measures.typed_measure("Profit=SUM(IF(arrival = 'late', -70, 30))")):
        window.document.perform(step)
        settle(window)
    assert panel.segments is not None
    leaves = panel.segments.leaves.tolist()
    for step in (edits.assign(leaves[:5], "Decline"), edits.assign(leaves[5:], "Sell")):
        window.document.perform(step)
        settle(window)
    return panel


def show_window(window: MainWindow) -> None:
    window.action("cards-rate").trigger()
    # High enough for all eight segments.
    divider = window.workspace.drawer.parentWidget()
    assert isinstance(divider, QSplitter)
    divider.moveSplitter(divider.height() - 450, 1)
    window.document.select(2)
    settle(window)
    window.canvas.fit()
    settle(window)
    photograph(window, "window.png")


def show_segments(window: MainWindow, panel: SegmentsPanel) -> None:
    window.document.select(None)
    for side in ("show-columns", "show-inspector"):
        window.action(side).trigger()
    window.workspace.drawer.enlarge.click()
    window.resize(1180, 700)
    settle(window)
    photograph(panel, "segments.png")
    panel.source.setCurrentText("Holdout rows")
    panel.source.activated.emit(panel.source.currentIndex())
    comparing = panel.compare.menu()
    assert isinstance(comparing, CompareMenu)
    comparing.chosen.emit(OldPolicy(IfThen("hour >= 17", "Decline", "Sell")))
    settle(window)
    photograph(panel, "swap-set.png")


def show_slide(project: Path) -> None:
    picture = PICTURES / "slide.png"
    treewright(["export", str(project), "--format=png", "--size=slide", "--dpi=96", f"--output={picture}"])
    finish(picture)


def main() -> None:
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = MainWindow()
        window.resize(1600, 1110)
        window.load(ALL_ACTIONS)
        window.show()
        panel = make_policy(window)
        save_project(window.document.to_save(), project := Path(folder) / "cover.treewright")
        show_window(window)
        show_segments(window, panel)
        show_slide(project)
        window.document.undo_stack.setClean()
        window.close()
    application.quit()


if __name__ == "__main__":
    main()

from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from gui.pictured import Pictured
from gui.plots import Plot
from tests.support import grown, random_table


def tags(path, name):
    return list(ElementTree.parse(path).iter(f"{{http://www.w3.org/2000/svg}}{name}"))


def texts(path):
    return [tag.text for tag in tags(path, "text")]


def test_a_plot_is_saved_and_copied_as_it_is_drawn(qtbot, tmp_path):
    plot = Plot("Curve")
    qtbot.addWidget(plot)
    plot.line([0, 1], [1, 1], "#ff0000", width=6)
    plot.resize(300, 200)
    plot.show()
    plot.save(tmp_path / "curve.png")
    plot.copy()
    for image in (QImage(str(tmp_path / "curve.png")), QApplication.clipboard().image()):
        assert image.width() == 600
        assert QColor("#ff0000") in [image.pixelColor(300, y) for y in range(400)]
    QApplication.clipboard().clear()


def test_a_plot_is_saved_as_an_svg_of_shapes_and_text(qtbot, tmp_path):
    plot, path = Plot("Curve"), tmp_path / "curve.SVG"
    qtbot.addWidget(plot)
    plot.dots(range(21), [0] * 21, 12, QColor("#ff0000"))
    plot.note("<18 & \x01up", 0, 0, "#000000")
    plot.resize(300, 200)
    plot.show()
    plot.save(path)
    assert "<18 &  up" in texts(path)
    # Qt writes the plain background as one.
    assert len(tags(path, "image")) <= 1
    image = QImage(plot.size(), QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(str(path)).render(painter)
    dot = plot.view.mapFromScene(plot.item.vb.mapViewToScene(QPointF(15, 0)))
    assert image.pixelColor(dot) == QColor("#ff0000")


@pytest.mark.parametrize(
    ("tab", "words"), [("Size", "training error"), ("Evaluation", "actual class 0"), ("Importance", "amount")]
)
def test_the_menu_saves_a_chart_as_svg(window, driver, tmp_path, tab, words):
    driver.show(grown(random_table(0, 300, 2), max_depth=3))
    panel, path = window.show_tab(tab), tmp_path / "chart.svg"
    driver.settle()
    driver.answer_files_with(path)
    next(chart for chart in panel.findChildren(Pictured) if chart.isVisible()).ask_to_save()
    assert words in texts(path) and not tags(path, "image") and not tags(path, "clipPath")


def test_small_values_are_not_rescaled_on_the_axis(qtbot):
    plot = Plot("Curve")
    qtbot.addWidget(plot)
    plot.show()
    for title in ("Error", "Error rate"):
        plot.item.setYRange(0.1, 0.2)
        plot.set_titles("Leaves", title)
    assert plot.item.getAxis("left").autoSIPrefixScale == 1

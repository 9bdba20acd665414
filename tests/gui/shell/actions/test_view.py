import pytest

from engine.export.pictures import Layout
from gui.widgets import theme
from tests.support import grown, random_table


@pytest.fixture
def canvas(driver):
    driver.show(grown(random_table(0, rows=1500)))
    driver.window.canvas.setFocus()
    return driver.window.canvas


def drawn(canvas):
    return canvas.drawing.scene.drawn.nodes.tolist()


def test_keys_fold_unfold_and_focus(driver, canvas):
    before = drawn(canvas)
    driver.press("-")
    assert drawn(canvas) == [0]
    driver.press("+")
    assert drawn(canvas) == before
    driver.click_node(2)
    driver.press("Return")
    assert drawn(canvas)[0] == 2 and len(drawn(canvas)) >= 7
    driver.press("*")
    assert len(drawn(canvas)) == driver.document.tree.shape.span[2]
    driver.press("Backspace")
    assert drawn(canvas)[0] == 0


def test_unfold_all_and_back(driver, canvas):
    before, tree = drawn(canvas), driver.document.tree
    driver.trigger("unfold-all")
    assert drawn(canvas) == tree.nodes.tolist()
    driver.document.select(int(tree.leaves[40]))
    driver.trigger("fold-readable")
    assert drawn(canvas) == before and driver.document.selected in before


def test_a_layout_that_cannot_take_the_tree_says_so(driver, canvas):
    driver.trigger("layout-force")
    assert canvas.drawing.scene.layout is Layout.FORCE
    driver.trigger("unfold-all")
    assert canvas.drawing.scene.layout is Layout.DOWN and driver.window.action("layout-top-down").isChecked()
    driver.trigger("layout-force")
    assert "up to 400 nodes" in driver.messages()[0] and driver.document.view.layout is Layout.DOWN


def test_zoom_and_fit(driver, canvas):
    fitted = canvas.camera
    for _ in range(4):
        driver.press("Ctrl+=")
    assert canvas.camera.zoom > 2 * fitted.zoom and canvas.minimap.isVisible()
    driver.trigger("minimap")
    assert canvas.minimap.isHidden()
    driver.trigger("fit")
    assert canvas.camera == fitted


def test_the_canvas_follows_the_theme(driver, canvas):
    driver.press("Ctrl+Shift+L")
    assert canvas.grab().toImage().pixelColor(canvas.width() - 2, 2).name() == theme.DARK.canvas


@pytest.mark.parametrize("layout", [Layout.DOWN, Layout.LAYERED])
def test_unfolding_all_brings_all_into_view(driver, canvas, layout):
    driver.trigger(f"layout-{layout}")
    driver.trigger("unfold-all")
    assert all(canvas.stage.contains(canvas.centre_of(node)) for node in driver.document.tree.nodes)


@pytest.mark.parametrize("layout", [Layout.DOWN, Layout.LAYERED])
def test_a_hidden_node_that_is_selected_comes_into_view(driver, canvas, layout):
    driver.trigger(f"layout-{layout}")
    driver.trigger("zoom-actual")
    tree = driver.document.tree
    deepest = int(tree.shape.depth.argmax())
    driver.document.select(deepest)
    driver.settle()
    assert canvas.stage.contains(canvas.centre_of(deepest))

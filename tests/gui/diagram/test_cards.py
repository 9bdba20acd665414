from functools import partial
from itertools import combinations, pairwise

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, qGray

from engine.analysis.explanation import lead_words
from engine.editing.annotating import described
from engine.export.pictures import ALL_CARD_PARTS, CardPart, CardStyle, Colours, Layout, Scope
from engine.tree.tree import Annotation
from gui.diagram.canvas.tips import node_tip
from gui.diagram.cards.card import paint_card
from gui.diagram.colours import GREYS
from gui.diagram.figures.recording import record
from gui.diagram.painting.bands import label_centre
from gui.diagram.painting.camera import Camera
from gui.diagram.plots.axes import number_texts
from gui.diagram.text import Face, noting_shortened
from gui.diagram.textures import paint_texture
from gui.dialogs.picture.dialog import as_on_screen
from tests.gui.diagram.figures import picture_with
from tests.support import grown, random_table, table_of

pytestmark = pytest.mark.usefixtures("qapp")
LONG = "The kind of internet service that the customer had when the contract was last renewed"


def painted(drawing, place, brief=False):
    image = QImage(400, 400, QImage.Format.Format_RGB32)
    image.fill(QColor("white"))
    with QPainter(image) as painter:
        painter.translate(200, 200)
        paint_card(painter, drawing.card(place), drawing.scene.metrics, drawing.theme, brief)
    return image


def awkward_models():
    random = np.random.default_rng(0)
    x, g = random.normal(size=3000), random.choice(list("abcdefg"), 3000)
    noise, columns = random.normal(size=3000), {LONG: x * 1e-5, "InternetService": g}
    signal = x + (g < "c") + noise / 4
    for y in (
        signal * -4.4e8,
        signal * 4e-7,
        signal + 1e6,
        np.exp(signal * 4),
        signal > 3,
        signal.round().clip(-2, 3).astype(str),
    ):
        yield grown(table_of(**columns, y=y), max_leaves=10)
    yield grown(table_of(**columns, y=signal > 0, w=np.exp(noise * 3)), max_leaves=10, weight="w")


@pytest.mark.parametrize("style", CardStyle)
def test_no_figure_and_no_columns_name_is_cut_or_left_out(style, monkeypatch):
    said, draw = [], Face.draw
    monkeypatch.setattr(
        Face, "draw", lambda face, painter, text, *rest: said.append(text) or draw(face, painter, text, *rest)
    )
    for model in awkward_models():
        for figures in (None, ALL_CARD_PARTS):
            drawing = picture_with(model, cards=style, figures=figures).drawing
            for place, node in enumerate(drawing.scene.drawn.nodes.tolist()):
                for brief in (False, True):
                    said.clear()
                    with noting_shortened() as shortened:
                        painted(drawing, place, brief)
                    assert not shortened
                    if split := model.tree.split(node):
                        assert model.tree.columns[split.column].name.replace(" ", "") in "".join(
                            said
                        ).replace(" ", "")


@pytest.mark.parametrize("layout", [Layout.DOWN, Layout.RIGHT])
def test_no_compact_card_question_fold_or_label_overlaps_another(layout):
    for model in awkward_models():
        folded = model.tree.nodes[5::6].tolist()
        drawing = picture_with(
            model, folded, scope=Scope.UNFOLDED, cards=CardStyle.COMPACT, layout=layout
        ).drawing
        scene, rects = drawing.scene, []
        for place in range(len(scene.drawn)):
            card, rect = drawing.card(place), scene.card_rect(place, Camera())
            wider = 0 if card.is_leaf or card.hidden else scene.metrics.overhang
            rects.append(rect.adjusted(-wider, 0, wider, 11 if card.hidden else 2))
            if place:
                label = drawing.label(place, brief=False)
                rects.append(label.rect.translated(label_centre(scene, place, Camera(), label)))
        assert not any(one.intersects(other) for one, other in combinations(rects, 2))


@pytest.mark.parametrize("style", [CardStyle.RATE, CardStyle.DETAIL])
def test_a_brief_card_breaks_a_long_question_before_it_shrinks_it(style):
    model = grown(table_of(number_customer_service_calls=[1, 2], y=list("ab")))
    drawing = picture_with(model, cards=style).drawing
    paint = partial(paint_card, card=drawing.card(0), metrics=drawing.scene.metrics, theme=drawing.theme)
    words = record(partial(paint, brief=True), "white").words
    assert "".join(each.text for each in words) == "50.0%number_customer_service_calls?"
    assert min(each.box.height for each in words) >= 17
    assert all(one.box.top + one.box.height <= below.box.top for one, below in pairwise(words))


def test_a_name_that_is_shortened_is_noted_in_full():
    model = grown(table_of(x=[1, 2], y=list("ab")))
    drawing = picture_with(model.with_tree(model.tree.with_annotation(1, Annotation(name=LONG)))).drawing
    with noting_shortened() as shortened:
        painted(drawing, 1)
    assert list(shortened) == [LONG] and shortened[LONG].endswith("…")


def test_a_class_that_is_a_number_does_not_run_into_its_share():
    model = grown(table_of(x=[0] * 20 + [1] * 20, y=[1] * 13 + [0] * 27))
    card = picture_with(model).drawing.card(1)
    assert (card.lead, card.beside, card.verdict) == ("65.0%", "class 1", "→ class 1")
    assert lead_words(model, 1)[0] == "65.0% class 1"


def test_a_numbers_split_shows_the_share_of_variance_that_it_explains(window, driver):
    y = np.array([1, 3, 10, 14]) * 1e5
    model = grown(table_of(x=[1, 2, 3, 4], y=y), max_depth=1)
    share = f"{1 - (y[:2].var() + y[2:].var()) / 2 / y.var():.1%}"
    drawing = picture_with(model, cards=CardStyle.DETAIL).drawing
    assert (drawing.card(0).impurity, drawing.card(0).gain) == ("", f"explains {share} of variance")
    assert f"Variance explained by “x?”: {share}" in node_tip(drawing, 0)
    driver.show(model)
    assert window.inspector.candidates.list.lines[0].figure == share
    assert share in window.inspector.split.working.text()


def test_every_spread_has_its_whole_length_on_the_bar():
    model = grown(random_table(2, classes=0), max_leaves=12)
    drawing = picture_with(model).drawing
    deviations = np.sqrt(model.train.variance[drawing.scene.drawn.nodes])
    low, mean, high = np.array([drawing.card(place).spread for place in range(len(deviations))]).T
    unit = (high[0] - mean[0]) / deviations[0]
    assert mean - low == pytest.approx(deviations * unit) and high - mean == pytest.approx(deviations * unit)


def test_of_many_classes_a_card_counts_the_commonest_and_the_rest():
    model = grown(table_of(x=[0] * 21, y=list("abbcccddddeeeeeffffff")))
    lines = picture_with(model, figures=ALL_CARD_PARTS).drawing.card(0).lines
    assert lines == (("f", "6"), ("e", "5"), ("d", "4"), ("3 others", "6"))


@pytest.mark.parametrize("y", ["aaaabbbbcccc", "nnnnnnyyyyyy"])
def test_leaves_in_greys_differ_in_lightness(y):
    model = grown(table_of(x=[0] * 4 + [1] * 4 + [2] * 4, y=list(y)))
    drawing = picture_with(model, colours=Colours.GREYS).drawing
    leaves, x = (
        np.flatnonzero(model.tree.is_leaf[drawing.scene.drawn.nodes]),
        204 - drawing.scene.metrics.width // 2,
    )
    greys = [qGray(painted(drawing, place).pixel(int(x), 200)) for place in leaves.tolist()]
    assert len(greys) == 3 and min(abs(one - other) for one, other in combinations(greys, 2)) >= 25


def test_the_windows_cards_have_impurity_and_gain_and_can_count_classes(window, driver):
    driver.show(grown(table_of(x=[0] * 8 + [1] * 6, y=list("aaaaaabbaaabbb"))))
    card = window.canvas.drawing.card(0)
    assert "0.459" in card.impurity and "0.031" in card.gain and not card.lines
    window.action("class-counts").trigger()
    driver.settle()
    assert window.canvas.drawing.card(0).lines == (("b", "5"), ("a", "9"))
    assert CardPart.COUNTS in as_on_screen(window.document).figures


def test_twenty_classes_in_greys_differ_in_lightness_or_texture():
    swatches = []
    for position in range(20):
        image, colour = QImage(20, 10, QImage.Format.Format_RGB32), GREYS.class_colour(position)
        image.fill(colour)
        with QPainter(image) as painter:
            paint_texture(painter, QRectF(image.rect()), colour.rgb(), GREYS)
        swatches.append(np.array([qGray(image.pixel(x, y)) for x in range(20) for y in range(10)]))
    assert min((abs(one - other) >= 40).mean() for one, other in combinations(swatches, 2)) >= 0.1


def test_a_compact_card_has_room_for_its_name():
    model = grown(table_of(x=[0, 1] * 4, y=list("ab") * 4))
    named = described(model, 1, name="Dear ones")
    assert "Dear ones" in [
        each.text for each in record(picture_with(named, cards=CardStyle.COMPACT).paint, "#ffffff").words
    ]


def test_in_greys_the_palest_class_s_full_bar_differs_from_an_empty_one():
    model = grown(table_of(x=[0] * 4 + [1] * 4 + [2] * 4, y=list("aaaabbbbcccc")))
    drawing = picture_with(model, colours=Colours.GREYS, cards=CardStyle.DATA).drawing
    greys = {}
    for place in np.flatnonzero(model.tree.is_leaf[drawing.scene.drawn.nodes]).tolist():
        plot = drawing.card(place).plot
        x, y = 200 + plot.rect.width() / 4, 200 + plot.rect.top() + plot.rect.height() / 5
        greys[plot.bars[0].share] = qGray(painted(drawing, place).pixel(int(x), int(y)))
    assert greys[1] == GREYS.class_colour(0).red() and greys[0] - greys[1] >= 48


def test_an_axis_writes_its_thousands_in_one_way():
    assert number_texts([-5000, 0, 5000, 10_000]) == ["-5k", "0", "5k", "10k"]
    assert number_texts([0, 2000, 4000]) == ["0", "2,000", "4,000"]


def test_the_selection_s_ring_passes_under_a_badge(window, driver):
    model = grown(table_of(x=[0, 0, 1, 1], y=list("aabb")))
    driver.show(described(model, 0, "", "A note"))
    canvas = window.canvas
    card = canvas.drawing.scene.card_rect(0, canvas.camera)
    badge = QRectF(0, 0, 9, 9)
    badge.moveCenter(card.topRight() - QPointF(4, 0.5) * canvas.camera.zoom)
    seen = []
    for node in (None, 0):
        driver.document.select(node)
        driver.settle()
        image = canvas.grab(badge.toRect()).toImage()
        seen.append(sum(qGray(image.pixel(x, y)) > 170 for x in range(9) for y in range(9)))
    # The pale pixels of its sign.
    assert seen[1] >= 0.9 * seen[0] > 0

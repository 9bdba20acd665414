from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from engine.analysis.colourings import prediction_scale
from engine.analysis.node_measures import NumberStyle
from engine.data.text import percent
from engine.export.pictures import ALL_CARD_PARTS, CardPart, Colours, Layout, Scope
from engine.tree.actions import Action
from engine.tree.scale import NodeScale
from engine.tree.tree import Annotation, Stop
from gui.diagram.canvas.tips import node_tip
from gui.diagram.cards.badges import Badge
from gui.diagram.painting.bands import label_centre
from gui.diagram.painting.camera import Camera
from gui.diagram.painting.drawing import scale_value_text
from tests.gui.diagram.figures import picture_with
from tests.support import grown, random_table, table_of

pytestmark = pytest.mark.usefixtures("qapp")


def drawn(model, folded=(), **options):
    return picture_with(model, folded, scope=Scope.UNFOLDED, **options).drawing


def test_a_card_has_the_textbook_figures():
    model = grown(table_of(x=[0] * 8 + [1] * 6, y=list("aaaaaabbaaabbb")))
    card = drawn(model, figures=frozenset(CardPart)).card(0)
    assert (card.lead, card.beside, card.number) == ("35.7%", "b", "#0")
    assert (card.rows, card.rows_share, card.lines) == ("14 rows", "100%", (("b", "5"), ("a", "9")))
    assert (card.impurity, card.gain, card.foot) == ("Gini impurity 0.459", "gain 0.031", "x?")
    assert card.rate == card.overall == pytest.approx(5 / 14)


def test_the_event_leads_and_colour_runs_both_ways_in_both_themes():
    model = grown(table_of(x=[0] * 8 + [1] * 6, y=list("aaaaaabbaaabbb")))
    for colours in (Colours.LIGHT, Colours.DARK):
        for event, leads, warm in (("b", ["25.0%", "50.0%"], 2), ("a", ["75.0%", "50.0%"], 1)):
            drawing = drawn(model.with_event(event), colours=colours)
            assert [drawing.card(place).lead for place in (1, 2)] == leads
            root, high, low = (QColor(drawing.card(place).colour) for place in (0, warm, 3 - warm))
            assert high.red() > high.blue() and low.blue() > low.red() and root.hsvSaturationF() < 0.2
            assert drawing.stripes(warm) == ((1.0, high.rgb()),)
    card = drawn(model).card(1)
    assert (card.rows_share, card.aside, card.verdict) == ("57%", "lift 0.70", "→ a")


def test_without_an_event_the_commonest_class_leads():
    model = grown(table_of(x=[0] * 4 + [1] * 4, y=list("aaabbccc")))
    card = drawn(model).card(1)
    assert (card.lead, card.beside, card.overall) == ("a", "· 75.0%", None)
    assert [share for share, _ in card.classes] == [0.75, 0.25]
    card = drawn(model.with_event("b")).card(1)
    assert (card.lead, card.beside, card.classes, card.overall) == ("25.0%", "b", (), 0.25)


def test_a_rare_event_keeps_its_digits_and_fills_its_bar():
    y = ["yes"] + ["no"] * 4999 + ["yes"] * 9 + ["no"] * 4991
    drawing = drawn(grown(table_of(x=[0] * 5000 + [1] * 5000, y=y)))
    assert [drawing.card(place).lead for place in range(3)] == ["0.10%", "0.020%", "0.18%"]
    assert (drawing.bar_end, drawing.card(2).rate) == pytest.approx((0.002, 0.9))


def test_a_leaf_has_its_actions_chip():
    model = grown(table_of(x=[1, 2], y=list("ab")))
    assert drawn(model).card(2).action is None
    drawing = drawn(
        model.with_tree(model.tree.with_actions(np.array([-1, -1, 0]), [Action("Call", "#123456")]))
    )
    assert [drawing.card(place).action for place in range(3)] == [None, None, ("Call", 0xFF123456)]
    assert "Action: Call" in node_tip(drawing, 2)


def test_rows_and_weights_are_shown_apart():
    drawing = drawn(grown(table_of(x=[1, 1, 2], y=list("abb"), w=[5, 1, 1]), weight="w"))
    card = drawing.card(1)
    assert (card.rows, card.lines, card.aside) == ("2 rows", (("weight", "6"),), "weighted")
    assert (card.lead, card.beside) == ("16.7%", "b")
    by_class = replace(drawing, colouring=prediction_scale(drawing.model))
    assert [share for share, _ in by_class.stripes(1)] == [0.5, 0.5]


def test_a_number_has_its_mean_and_spread():
    drawing = drawn(grown(table_of(x=[1, 2, 3, 4], y=[1, 3, 10, 14]), max_depth=1), figures=ALL_CARD_PARTS)
    low, high = drawing.card(1), drawing.card(2)
    assert (low.lead, low.beside, high.lead, high.beside) == ("2", "± 1", "12", "± 2")
    assert low.spread[2] < high.spread[0] and low.colour != high.colour
    assert high.foot == "too deep"


def test_folded_and_pruned_nodes_differ():
    model = grown(random_table(0))
    cut_back = model.with_tree(model.tree.with_stop([1], Stop.PRUNED_BY_HAND))
    pruned, unasked = drawn(cut_back, figures=ALL_CARD_PARTS).card(1), drawn(cut_back).card(1)
    assert (unasked.is_pruned, unasked.foot) == (False, "")
    folded = drawn(model, [1]).card(1)
    assert (pruned.is_leaf, pruned.is_pruned, pruned.hidden, pruned.foot) == (True, True, 0, "pruned by hand")
    assert (folded.is_leaf, folded.is_pruned) == (False, False) and folded.foot.endswith("?")
    assert folded.hidden == sum(1 in model.tree.shape.path(node)[:-1] for node in model.tree.nodes)


def test_marks_show_although_the_cards_were_drawn_before():
    model = grown(table_of(x=[1, 2], y=list("ab")))
    assert drawn(model).card(1).verdict == "→ a"
    mark = Annotation(name="Low", note="Check", override=1.0, locked=True)
    card = drawn(model.with_tree(model.tree.with_annotation(1, mark))).card(1)
    assert (card.name, card.verdict, card.lead, card.foot) == ("Low", "→ b", "0%", "set by hand")
    assert set(card.badges) == {Badge.NOTE, Badge.LOCK, Badge.HAND}


def test_a_long_list_of_values_keeps_its_count():
    values = [f"category {number}" for number in range(500)]
    label = drawn(grown(table_of(x=values, y=[number % 2 for number in range(500)]))).label(1, brief=False)
    words = " ".join(label.lines)
    assert words.endswith(f"or {250 - words.count('category')} more")


@pytest.mark.parametrize("layout", [Layout.DOWN, Layout.RIGHT])
def test_no_card_fold_or_label_overlaps_another_in_the_tidy_layouts(layout):
    model = grown(random_table(3, rows=150, classes=4))
    model = model.with_tree(
        model.tree.with_annotation(2, Annotation(name="A name that is far too long for any card"))
    )
    drawing = drawn(model, model.tree.nodes[9::5].tolist(), layout=layout)
    scene, rects = drawing.scene, []
    for place in range(len(scene.drawn)):
        rects.append(scene.card_rect(place, Camera()).adjusted(0, 0, 0, 19.5 * scene.drawn.folded[place]))
        if place:
            label = drawing.label(place, brief=False)
            rects.append(label.rect.translated(label_centre(scene, place, Camera(), label)))
    assert len(rects) > 60
    assert not any(one.intersects(other) for index, one in enumerate(rects) for other in rects[:index])
    assert all(scene.bounds.contains(rect) for rect in rects)
    assert scene.nearest(Camera(), scene.centre(7) + QPointF(30, 20)) == 7


def test_figures_never_round_to_a_false_certainty():
    assert [percent(share) for share in (1, 0.99999, 0.00001, 0)] == ["100%", "99.9%", "0.1%", "0%"]
    assert [NumberStyle.IMPURITY.short_text(value) for value in (0.0, 0.0002, np.float64(0.25))] == [
        "0.000",
        "<0.001",
        "0.250",
    ]
    assert [NumberStyle.NUMBER.short_text(value) for value in (3932.4, 15_915_629, -20_500, 2e-9)] == [
        "3,932",
        "15.9M",
        "-20.5k",
        "2e-09",
    ]


def test_a_number_that_rounds_up_to_the_next_suffix_takes_it():
    values = (999_400, 999_600, -999_700_000, 9999.7)
    assert [NumberStyle.NUMBER.short_text(value) for value in values] == ["999k", "1M", "-1G", "10,000"]


def test_only_all_and_none_are_coloured_as_100_and_0_percent():
    scale = NodeScale("Share", np.zeros(1), -1, 1, is_share=True)
    texts = [scale_value_text(scale, value) for value in (1, 0.9999, 0.0001, -1e-17, -0.0001, -0.25)]
    assert texts == ["100%", "99.9%", "0.1%", "0%", "-0.1%", "-25%"]


def test_balanced_classes_change_the_prediction_and_not_the_cards_share():
    model = grown(table_of(x=[0] * 5 + [1] * 15, y=list("bbaaa" + "a" * 15)), balance=True)
    drawing = drawn(model)
    card = drawing.card(1)
    assert (card.verdict, card.lead, card.aside, card.lines) == ("→ b", "40.0%", "lift 4.00", ())
    assert (card.rate, card.overall) == pytest.approx((0.4, 0.1))
    assert node_tip(drawing, 1).splitlines()[1] == "40.0% b, against 10.0% in all rows"
    assert "• b: 2 (40.0%)" in node_tip(drawing, 1)

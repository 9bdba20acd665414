import re

import pytest
from PySide6.QtGui import QFontMetrics

from engine.tree.words import edge_label, edge_words
from gui.diagram.painting.labels import label_of
from gui.widgets import theme
from gui.widgets.painting import elided
from tests.support import grown, table_of

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.mark.parametrize("brief", [False, True])
@pytest.mark.parametrize("room", [40, 92, 150])
def test_a_number_is_never_cut(room, brief):
    tree = grown(table_of(x=[0.000123456789012, 0.000123456789013, None], y=list("aba"))).tree
    for node in (1, 2):
        label = label_of(tree, node, room, brief)
        assert (" ".join(label.lines), label.full) == (edge_label(tree, node), "")


@pytest.mark.parametrize("brief", [False, True])
def test_a_shortened_label_fits_and_has_its_whole_condition(brief):
    values = [f"a-long-name-without-any-spaces-{letter}" for letter in "abcdefgh"]
    tree = grown(table_of(x=values, y=list("pqpqpqpq"))).tree
    label = label_of(tree, 1, 92, brief)
    assert label.width <= 92 and len(label.lines) <= 2
    assert " ".join(label.lines).endswith("… or 3 more")
    assert label.full == edge_words(tree, 1)


def test_a_panel_that_shortens_a_line_leaves_no_part_of_a_number():
    metrics, text = QFontMetrics(theme.font(12)), "rate > -0.00125 and day ≤ 2024-01-31 or blank"
    lines = [elided(metrics, text, room) for room in range(10, 400, 3)]
    assert {number for line in lines for number in re.findall(r"-?\d[-\d.]*", line)} == {
        "-0.00125",
        "2024-01-31",
    }

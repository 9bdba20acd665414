import pytest

from engine.tree.words import edge_label, edge_words
from gui.diagram.painting.labels import label_of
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

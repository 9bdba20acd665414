import pytest

from engine.editing.annotating import described
from engine.export.pictures import Scope
from tests.gui.diagram.figures import picture_with
from tests.support import grown, table_of


def words_of(picture):
    drawing = picture.drawing
    labels = [drawing.label(place, False) for place in range(1, len(drawing.scene.drawn))]
    return " ".join(
        [*(line.text for line in picture.lines), *(line for each in labels for line in each.lines)]
    )


@pytest.mark.usefixtures("qapp")
def test_a_picture_names_nobody_whom_the_filter_left_out_and_labels_weighted_scores():
    who = ["ann", "bob", "bob", "bob", "bob", "zoe"]
    table = table_of(who=who, site=list("AAAAAB"), w=[1, 2, 1, 2, 1, 2], y=list("abbbbb"))
    model = grown(table, where=("site = A",), weight="w", ignore=("site",))
    for leaf in model.tree.leaves.tolist():
        model = described(model, leaf, note="Look")
    words = words_of(picture_with(model, scores=True))
    assert "Note on who is" in words and "weighted by w" in words and "zoe" not in words
    for leaf in model.tree.leaves.tolist():
        assert "zoe" not in words_of(picture_with(model, scope=Scope.SUBTREE, node=leaf))

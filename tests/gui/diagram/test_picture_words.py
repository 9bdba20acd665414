from dataclasses import replace

import pytest

from engine.editing.annotating import described
from engine.export.pictures import Layout, Scope
from engine.export.sizes import SIZES, SLIDE
from engine.settings import Direction, Monotone
from engine.tree.tree import Annotation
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


@pytest.mark.usefixtures("qapp")
def test_a_picture_explains_its_signs_and_no_others():
    table = table_of(x=[1, 2, 3, 4] * 10, y=[5, 6, 1, 2] * 10)
    model = grown(table)
    assert not picture_with(model, layout=Layout.OUTLINE, scores=False).lines
    folded = picture_with(model, [1], scope=Scope.UNFOLDED, layout=Layout.OUTLINE)
    assert "“+” counts the nodes that are not drawn." in words_of(folded)

    settings = replace(model.settings, monotone=(Monotone("x", Direction.UP),))
    tree = model.tree.with_annotation(0, Annotation(split_by_hand=True))
    broken = replace(model.with_tree(tree), settings=settings)
    words = words_of(picture_with(broken, size=SLIDE))
    assert (
        "A pencil marks what was set by hand. “!” warns that x is monotone up, but as it rises the mean"
        in words
    )
    assert "lock" not in words and "pencil" not in words_of(picture_with(broken, legend=False))


@pytest.mark.usefixtures("qapp")
@pytest.mark.parametrize(("few", "notes"), [(20, 1), (30, 2)])
def test_a_long_list_is_given_in_full_once(few, notes):
    agents = [f"agent_{at:03}" for at in range(60)]
    table = table_of(agent=agents * 5, y=[at < few for at in range(60)] * 5)
    picture = picture_with(grown(table), size=SIZES["column"])
    in_full = " ".join(note.partition(" in full: ")[2] for note in picture.notes)
    assert len(picture.notes) == notes
    assert [in_full.count(agent) for agent in agents] == [1] * few + [notes - 1] * (60 - few)
    assert in_full.endswith("The other branch has none of these.") == (notes == 1)

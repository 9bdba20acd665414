import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from engine.errors import InputError
from engine.export.pictures import Colours, Layout
from engine.export.sizes import A4
from engine.settings import Cost
from engine.tree.tree import Annotation, Stop
from gui.diagram.figures.formats import as_image, write_picture
from gui.diagram.figures.pages import plan_pages
from tests.gui.diagram.figures import export_command, picture_with, svg_texts
from tests.support import grown, random_table, table_of

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture(scope="module")
def model():
    return grown(random_table(0, rows=300), holdout=0.25, max_depth=5)


@pytest.fixture
def export(treewright, tmp_path):
    return export_command(treewright, tmp_path)


def cards_in(path):
    return sum(bool(re.fullmatch(r"[\d,]+ rows?", text)) for text in svg_texts(path))


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def test_an_svg_has_every_card_as_real_text(export, model):
    code, _, path = export(model, "svg")
    assert code == 0 and cards_in(path) == len(model.tree.nodes)
    assert 'font-family="Inter, Arial' in path.read_text(encoding="utf-8")


def test_users_text_stays_text(export):
    table = table_of(
        **{'pipe 2" & up\\': ["O'Neil", "<b>x", "a\x01b"], "年齢": [1, 1, 1], "y": ["<18", "R&D", "否"]}
    )
    model = grown(table)
    model = model.with_tree(model.tree.with_annotation(0, Annotation(name="</text>x", note="<script> & so")))
    _, _, path = export(model, "svg", "--title", "<i>A</i> & \x02B")
    found = svg_texts(path)
    assert {'pipe 2" & up\\?', "O'Neil", "<b>x", "a b", "<18", "R&D", "否", "</text>x"} <= set(found)
    assert "Note on </text>x: <script> & so" in found and any(text.startswith("<i>A</i> &") for text in found)


def test_an_edited_tree_marks_its_scores(export, model):
    assert not any("seen while editing" in text for text in svg_texts(export(model, "svg")[2]))
    edited = model.with_tree(model.tree.with_stop([1], Stop.PRUNED_BY_HAND))
    assert any(re.match("Holdout .*seen while editing", text) for text in svg_texts(export(edited, "svg")[2]))
    assert not any("accuracy" in text for text in svg_texts(export(edited, "svg", "--no-scores")[2]))


def test_flags_choose_the_nodes_figures_and_colours(export, model):
    _, _, path = export(model, "svg", "--node", 1)
    assert cards_in(path) == len(model.tree.shape.reached(model.tree.is_leaf, 1))
    assert any(text.startswith("Rows where ") for text in svg_texts(path))
    assert cards_in(export(model, "svg", "--unfolded", folded=frozenset({1, 2}))[2]) == 3
    found = svg_texts(export(model, "svg", "--figures", "rows,gain", "--no-legend", "--no-scores")[2])
    assert any(text.startswith("gain") for text in found)
    assert not any(text.startswith("Gini") or text.endswith("%") or text == "y" for text in found)
    for event in model.classes:
        assert f"Rate of {event}" in svg_texts(export(model, "svg", "--share-of", event)[2])


@pytest.mark.parametrize(
    ("kind", "flags", "cause"),
    [
        ("svg", ["--node", 9999], "no node 9999"),
        ("svg", ["--figures", "size"], "'size'"),
        ("svg", ["--dpi", 300], "--dpi needs --format png"),
        ("png", ["--dpi", 0], "from 48 to 1200"),
        ("png", ["--share-of", "none"], "'y' has no value 'none'"),
        ("png", ["--dpi", 1200], "dpi or less, SVG"),
    ],
)
def test_what_cannot_be_drawn_gets_one_line_and_no_file(export, model, kind, flags, cause):
    code, error, path = export(model, kind, *flags)
    assert code == 2 and cause in error and error.count("\n") == 1
    assert [file.name for file in path.parent.glob("*") if file.is_file()] == ["tree.treewright"]


def test_a_png_has_its_resolution_and_nothing_at_its_edges(export, model):
    small, large = (QImage(str(export(model, "png", "--node", 3, "--dpi", dpi)[2])) for dpi in (96, 288))
    assert large.size() == small.size() * 3 and large.dotsPerMeterX() == round(288 / 0.0254)
    colours = pixels(small)
    assert (colours[[0, 8, -8, -1]] == 255).all() and (colours[:, [0, 8, -8, -1]] == 255).all()
    assert (colours < 100).any()


def test_greys_have_no_colour(model):
    colours = pixels(as_image(picture_with(model, colours=Colours.GREYS, dpi=48)))
    assert np.ptp(colours, axis=2).max() <= 1 and colours.min() < 60


def test_the_svg_looks_like_the_png(model, tmp_path):
    picture = picture_with(model, colours=Colours.DARK, dpi=96)
    write_picture(picture, "svg", tmp_path / "tree.svg")
    expected = as_image(picture)
    image = QImage(expected.size(), QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.red)
    # Unlike a browser, Qt's reader takes a list of fonts for one name.
    content = (tmp_path / "tree.svg").read_bytes().replace(b", Arial, Helvetica, sans-serif", b"")
    with QPainter(image) as painter:
        QSvgRenderer(content).render(painter)
    assert (np.abs(pixels(image) - pixels(expected)).max(axis=2) > 60).mean() < 0.01


def test_tiles_cover_every_card_and_each_is_a_page(export, model):
    picture = picture_with(model, size=A4, tiled=True)
    parts = plan_pages(picture).parts.values()
    scene = picture.drawing.scene
    for place in range(len(scene.drawn)):
        assert any(part.contains(picture.camera.to_screen(scene.centre(place))) for part in parts)
    tiled, fitted = (
        export(model, "pdf", *flags)[2].read_bytes() for flags in (["--tile"], ["--paper", "A3"])
    )
    assert len(re.findall(rb"/Type /Page\b", tiled)) == len(parts) > 1
    assert len(re.findall(rb"/Type /Page\b", fitted)) == 1 and b"1191" in fitted


def test_a_very_deep_tree_is_refused_with_advice_where_it_cannot_fit(tmp_path):
    deep = grown(table_of(x=np.arange(3000), y=np.arange(3000) % 2))
    with pytest.raises(InputError, match=r"At 210 × 297 mm.*Choose tiled pages"):
        plan_pages(picture_with(deep, size=A4, layout=Layout.DOWN))
    for kind, options in (("png", {}), ("pdf", {}), ("pdf", {"tiled": True})):
        with pytest.raises(InputError, match="Choose SVG, what is unfolded or one subtree"):
            write_picture(picture_with(deep, **options), kind, tmp_path / "deep")


def test_the_command_needs_no_screen(export, model):
    path = export(model, "svg")[2]
    picture = path.with_suffix(".png")
    screenless = {
        name: value for name, value in os.environ.items() if not name.endswith(("DISPLAY", "PLATFORM"))
    }
    main = Path(__file__).parents[3] / "main.py"
    command = [
        sys.executable,
        main,
        "export",
        path.with_suffix(".treewright"),
        "--format",
        "png",
        "-o",
        picture,
    ]
    done = subprocess.run(command, env=screenless, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and not QImage(str(picture)).isNull()


def test_a_picture_states_the_costs_behind_its_predictions(export):
    model = grown(table_of(x=[1, 2, 3], y=["bad", "good", "good"]), costs=(Cost("bad", "good", 5),))
    assert "predicting good for an actual bad costs 5" in " ".join(svg_texts(export(model, "svg")[2]))


def test_the_command_names_the_flags_that_make_a_picture_smaller(export):
    deep = grown(table_of(x=np.arange(300), y=np.arange(300) % 2))
    status, message, _ = export(deep, "pdf", "--paper", "a4", "--layout", "top-down", "--share-identifiers")
    assert status and "--unfolded and --node" in message

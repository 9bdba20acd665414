"""Figures at their final size, as poppler reads them from the PDF."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage

from engine.data.reading import read_table
from engine.export.options import ExportOptions
from engine.export.pictures import CardStyle, Layout, PictureOptions
from engine.export.sizes import SIZES, SLIDE
from engine.export.writing import write_export
from engine.learning.fit import grow_model
from engine.settings import Algorithm, Pruning, Settings
from engine.tree.words import edge_words
from gui.diagram.figures.formats import export_painter
from tests.gui.diagram.figures import export_command, pdf_pages, picture_with, svg_texts
from tests.support import grown, random_table, table_of

pytestmark = pytest.mark.usefixtures("qapp")

# A class and a number, where the table has both.
TARGETS = {
    "adult": ("income", "hours-per-week"),
    "attrition": ("Attrition", "MonthlyIncome"),
    "auto-mpg": ("origin", "mpg"),
    "congressional-votes": ("party",),
    "credit-scoring": ("Status", "Amount"),
    "diamonds": ("cut", "price"),
    "german-credit": ("class", "credit_amount"),
    "golf": ("play", "humidity"),
    "hotel-rates": ("customer_type", "avg_price_per_room"),
    "iris": ("species", "sepal_length"),
    "loans": ("Class", "funded_amnt"),
    "mushroom": ("class",),
    "penguins": ("species", "body_mass_g"),
    "phone-churn": ("churn", "total_day_minutes"),
    "play-tennis": ("play",),
    "shoppers": ("Revenue", "PageValues"),
    "titanic": ("Survived", "Fare"),
}
CASES = [(name, target) for name, targets in TARGETS.items() for target in targets]


def twelve_leaves(shared, name, target):
    """Fewer where the table is told apart sooner."""
    settings = Settings(target, algorithm=Algorithm.CART, prune=Pruning.NONE, max_leaves=12)
    return grow_model(read_table(shared / "data" / f"{name}.csv"), settings)


def written(model, path, **options):
    chosen = ExportOptions(picture=PictureOptions(**options))
    return write_export(model, path.suffix[1:], path, chosen, painter=export_painter)


@pytest.mark.parametrize(("name", "target"), CASES)
def test_twelve_leaves_are_legible_on_a_slide_and_in_a_column(shared, tmp_path, name, target):
    model, path = twelve_leaves(shared, name, target), tmp_path / "tree.pdf"
    for size, width, least in (("slide", 338.7, 11), ("column", 85, 7)):
        (note,) = written(model, path, size=SIZES[size])
        pages = pdf_pages(path)
        smallest = min(page.smallest for page in pages)
        assert smallest >= least and f"smallest text {least} pt" in note.text
        assert "Icicle" not in note.text and pages[0].width == pytest.approx(width / 25.4 * 72, abs=0.6)
        assert [page.faults for page in pages] == [[]] * len(pages)
        text = "".join("".join(page.text.split()) for page in pages)
        assert "…" not in text
        for node in model.tree.nodes[1:].tolist():
            words = edge_words(model.tree, node).replace(",", " ").split()
            assert [word for word in words if word not in text and word != "is"] == []


@pytest.fixture(scope="module")
def model():
    return grown(random_table(0, rows=400), holdout=0.25, max_leaves=12)


@pytest.fixture
def export(treewright, tmp_path):
    return export_command(treewright, tmp_path)


def test_the_view_is_the_fullest_that_fits_unless_one_is_chosen():
    table = random_table(1, rows=3000, blanks=0)
    picked = [
        picture_with(grown(table, max_leaves=leaves, use=("amount", "count")), size=SLIDE)
        for leaves in (3, 14, 18, 300)
    ]
    assert [each.layout for each in picked] == [Layout.DOWN, Layout.DOWN, Layout.OUTLINE, Layout.ICICLE]
    assert [each.cards for each in picked[:2]] == [CardStyle.RATE, CardStyle.COMPACT]
    assert all(each.smallest_text * each.points >= 11 for each in picked)
    chosen = picture_with(grown(table, max_leaves=14), size=SLIDE, cards=CardStyle.DETAIL)
    assert chosen.layout.has_cards and chosen.cards is CardStyle.DETAIL


@pytest.mark.parametrize("flags", [["--layout", "top-down"], ["--layout", "outline"], ["--tile"]])
def test_the_command_states_the_smallest_text_that_the_file_has(export, model, flags):
    code, said, path = export(model, "pdf", "--size", "120x90mm", *flags)
    smallest = min(page.smallest for page in pdf_pages(path))
    assert code == 0 and 0 <= smallest - float(said.split("smallest text ")[1].split()[0]) + 0.01 < 0.12


def test_every_format_has_the_size(export, model):
    (page,) = pdf_pages(export(model, "pdf", "--size", "170x120mm")[2])
    assert (page.width, page.height) == (482, 340)
    assert QImage(str(export(model, "png", "--size", "slide", "--dpi", 144)[2])).size().toTuple() == (
        1920,
        1080,
    )
    assert ElementTree.parse(export(model, "svg", "--size", "column")[2]).getroot().get("width") == "85mm"
    (page,) = pdf_pages(export(model, "pdf", "--size", "page")[2])
    assert (page.width, page.height) == (595, 842)
    (page,) = pdf_pages(export(model, "pdf", "--paper", "A4", "--layout", "top-down")[2])
    assert (page.width, page.height) == (842, 595)


def test_a_slide_takes_the_proposed_title_and_others_when_asked(export, model):
    def has_title(*flags):
        return "of the rows hold" in " ".join(svg_texts(export(model, "svg", *flags)[2]))

    assert has_title("--size", "slide") and has_title("--title")
    assert not has_title("--size", "slide", "--title", "") and not has_title("--size", "column")
    assert not has_title("--size", "slide", "--node", 1)


def test_a_palette_colours_classes_and_the_ends_of_a_scale(export):
    classes = grown(table_of(x=[1, 2, 3], y=list("abc"))).with_event(None)
    content = export(classes, "svg", "--palette", "#003366,FF6600")[2].read_text(encoding="utf-8")
    assert 'fill="#003366"' in content and 'fill="#ff6600"' in content and "#e08a2b" not in content
    rates = picture_with(grown(table_of(x=[1, 2], y=["no", "yes"])), palette=("#003366", "#ff6600"))
    low, high = (np.array(list(int(each).to_bytes(4))[1:]) for each in rates.drawing.colours[1:])
    assert np.abs(low - (0, 0x33, 0x66)).max() <= 2 and np.abs(high - (255, 0x66, 0)).max() <= 2


def long_lists(values):
    codes = np.arange(values * 60) % values
    names = [f"branch office {code}" for code in codes]
    return grown(table_of(office=names, y=np.where(codes % 2, "an outcome with a very long name " * 3, "no")))


@pytest.mark.parametrize("layout", [Layout.DOWN, Layout.OUTLINE, Layout.ICICLE])
def test_whatever_is_shortened_is_given_in_full(tmp_path, layout):
    model = long_lists(120)
    written(model, tmp_path / "tree.svg", layout=layout)
    text = " ".join(" ".join(svg_texts(tmp_path / "tree.svg")).split())
    assert edge_words(model.tree, 1) in text and edge_words(model.tree, 2) in text
    assert model.classes[0].strip() in text or not layout.has_cards


def test_notes_that_would_crowd_a_slide_follow_it_or_else_are_smaller(tmp_path):
    model = long_lists(500)
    written(model, tmp_path / "tree.pdf", size=SLIDE)
    pages = pdf_pages(tmp_path / "tree.pdf")
    assert len(pages) > 1 and min(page.smallest for page in pages) >= 11
    assert not any(page.faults for page in pages)
    assert all(f"office {code}" in " ".join(page.text for page in pages) for code in range(500))
    (note,) = written(model, tmp_path / "tree.svg", size=SLIDE)
    assert edge_words(model.tree, 1) in " ".join(svg_texts(tmp_path / "tree.svg"))
    assert float(note.text.split()[-2]) < 11


@pytest.mark.parametrize(
    ("kind", "flags", "cause"),
    [
        ("pdf", ["--size", "huge"], "'huge' is not a size"),
        ("pdf", ["--size", "5x5mm"], "from 40 to 5,000 mm"),
        ("png", ["--size", "40x40mm", "--title", "word " * 400], "too small to read"),
        ("csv", ["--size", "slide"], "need --format png"),
        ("pptx", ["--size", "column"], "the size of a slide"),
        ("svg", ["--palette", "red"], "not a list of colours"),
        ("svg", ["--palette", "003366", "--colours", "greys"], "not both"),
        ("svg", ["--against", "colour"], "--against needs --format pptx"),
    ],
)
def test_bad_choices_get_one_line_and_no_file(export, model, kind, flags, cause):
    code, error, path = export(model, kind, *flags)
    assert code == 2 and cause in error and error.count("\n") == 1 and not path.exists()

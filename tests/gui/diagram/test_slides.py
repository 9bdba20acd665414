"""PowerPoint, read back by python-pptx and rendered by LibreOffice."""

import subprocess
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE_TYPE

from engine.data.formulas.measures import Measure
from engine.editing.annotating import described
from engine.export.office.slides.contents import MOST_ROWS
from engine.export.writing import write_export
from engine.project.operations import edits
from engine.project.project import Project
from engine.tree.words import edge_words
from gui.diagram.figures.formats import export_painter
from tests.gui.diagram.figures import export_command, pdf_pages
from tests.support import grown, random_table, table_of

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture(scope="module")
def policy():
    model = grown(random_table(0, rows=600), holdout=0.25, max_leaves=12)
    project = Project(model.data.table, model.settings, model.with_measures([Measure("Sum", "SUM(amount)")]))
    for node, name in ((1, "Approve"), (2, "Decline")):
        project = edits.assign([node], name)(project).project
    return project.model


@pytest.fixture
def export(treewright, tmp_path):
    return export_command(treewright, tmp_path)


def slides_of(model, tmp_path):
    notes = write_export(model, "pptx", tmp_path / "tree.pptx", painter=export_painter)
    return list(Presentation(tmp_path / "tree.pptx").slides), notes


def titles(slides):
    return [slide.shapes.title.text.split(":")[0] for slide in slides]


def table_named(slides, title):
    tables = [
        [[cell.text.strip() for cell in row.cells] for row in shape.table.rows]
        for slide in slides
        for shape in slide.shapes
        if shape.has_table and slide.shapes.title.text.startswith(title)
    ]
    return pd.concat([pd.DataFrame(rows[1:], columns=rows[0]) for rows in tables], ignore_index=True)


def groups_of(slide):
    return [shape for shape in slide.shapes if shape.shape_type == MSO_SHAPE_TYPE.GROUP]


def tree_texts(slide):
    parts = [shape for group in groups_of(slide) for shape in group.shapes]
    numbers = [shape.shape_id for shape in (*slide.shapes, *parts)]
    assert len(set(numbers)) == len(numbers)
    assert MSO_SHAPE_TYPE.PICTURE not in {shape.shape_type for shape in parts}
    return [shape.text_frame.text for shape in parts if shape.shape_type == MSO_SHAPE_TYPE.TEXT_BOX]


def test_the_slides_hold_the_tree_and_its_figures_as_objects(export, policy):
    code, said, path = export(policy, "pptx", "--against", "colour")
    slides = list(Presentation(path).slides)
    assert code == 0 and "smallest text 11 pt" in said
    rest = [title for title in titles(slides)[1:] if "continued" not in title]
    assert rest == ["Segments", "Gains", "Actions", "Swap set", "Data and method"]
    drawn = " ".join(tree_texts(slides[0]))
    assert all(edge_words(policy.tree, node) in drawn for node in policy.tree.nodes[1:].tolist())

    table, rows = policy.data.table, np.flatnonzero(policy.data.roles == 0)
    frame = pd.DataFrame({"leaf": policy.tree.leaf_of(table), "hit": table["y"].values == policy.event})
    leaves = frame.iloc[rows].groupby("leaf").hit.agg(["size", "mean", "sum"])
    listed = table_named(slides, "Segments")
    leaves = leaves.loc[listed.Node.astype(int)]
    assert len(leaves) == 12 and leaves["mean"].is_monotonic_decreasing
    assert listed.Rows.tolist() == leaves["size"].astype(str).tolist()
    assert listed[f"Rate of {policy.event_name}"].tolist() == leaves["mean"].map("{:.1%}".format).tolist()
    *actions, whole = table_named(slides, "Actions").Rows.astype(int)
    assert sum(actions) == whole == table_named(slides, "Swap set").Rows.astype(int).sum() == len(rows)
    (chart,) = (shape.chart for slide in slides for shape in slide.shapes if shape.has_chart)
    assert chart.series[0].values[1:] == pytest.approx(
        (leaves["sum"].cumsum() / leaves["sum"].sum()).tolist()
    )


def test_libreoffice_shows_every_word_on_its_slide_and_clear_of_the_others(export, policy, tmp_path):
    model = described(policy, int(policy.tree.leaves[0]), name="A long name " * 3, note="A remark. " * 400)
    path = export(model, "pptx", "--against", "colour")[2]
    profile = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path, path]
    subprocess.run(command, capture_output=True, check=True)
    slides, pages = list(Presentation(path).slides), pdf_pages(path.with_suffix(".pdf"))
    assert len(pages) == len(slides) and " ".join(page.text for page in pages).count("remark.") == 400
    for slide, page in zip(slides, pages, strict=True):
        assert page.text.startswith(slide.shapes.title.text) and page.faults == []
        assert page.lowest < page.height - 20


def test_a_large_tree_is_an_overview_whose_table_still_adds_up(tmp_path):
    model = grown(random_table(2, rows=3000, classes=0), max_leaves=400)
    slides, notes = slides_of(model, tmp_path)
    listed = table_named(slides, "Segments")
    assert "Icicle" in notes[0].text and notes[1].code == "segments-pooled"
    assert len(listed) == MOST_ROWS + 1 and listed.Segment.iloc[-1] == f"The other {400 - MOST_ROWS} segments"
    assert listed.Rows.str.replace(",", "").astype(int).sum() == 3000


def test_users_text_stays_text_and_unnamed_labels_stay_behind(tmp_path):
    who = ["<a:t>&x", "=1+1", "=1+1", "=1+1", "=1+1", "zoe"]
    table = table_of(**{'a"\x01b': who}, site=list("AAAAAB"), y=["</p>", *["=cmd"] * 5])
    slides, _ = slides_of(grown(table, where=("site = A",), ignore=("site",)), tmp_path)
    assert any("<a:t>&x" in text for text in tree_texts(slides[0]))
    with zipfile.ZipFile(tmp_path / "tree.pptx") as deck:
        assert not any(b"zoe" in deck.read(name) for name in deck.namelist() if name.endswith(".xml"))
        (workbook,) = (name for name in deck.namelist() if name.endswith(".xlsx"))
        assert b"<f>" not in zipfile.ZipFile(deck.open(workbook)).read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(("classes", "leaves"), [(2, 1), (0, 1), (0, 5), (4, 6)])
def test_any_target_gives_slides_without_rows(tmp_path, classes, leaves):
    size = {"max_leaves": leaves} if leaves > 1 else {"min_split": 1000}
    model = grown(random_table(3, classes=classes), holdout=0.2, **size)
    slides, _ = slides_of(replace(model, problem=None), tmp_path)
    assert len(table_named(slides, "Segments")) == leaves and titles(slides)[-1] == "Data and method"


def test_many_measures_follow_in_tables_of_their_own(policy, tmp_path):
    measures = [Measure(f"Measure{at}", f"SUM(amount) * {10**at}") for at in range(9)]
    slides, _ = slides_of(policy.with_measures(measures), tmp_path)
    assert {measure.name for measure in measures} <= set(table_named(slides, "Segments"))
    deck = Presentation(tmp_path / "tree.pptx")
    for shape in (shape for slide in slides for shape in slide.shapes):
        assert shape.left + shape.width <= deck.slide_width and shape.top + shape.height <= deck.slide_height


def ends_of(connector):
    """From its box, flips and rotation, as the format defines them."""
    element = connector.element
    half = complex(connector.width * (-1) ** element.flipH, connector.height * (-1) ** element.flipV) / 2
    middle = complex(connector.left + connector.width / 2, connector.top + connector.height / 2)
    half *= 1j ** round(connector.rotation / 90)
    return middle - half, middle + half


@pytest.mark.parametrize("flags", [["top-down"], ["left-right"], ["radial"], ["top-down", "--align-leaves"]])
def test_each_branch_is_a_connector_glued_to_its_two_cards(export, flags):
    model = grown(random_table(0, rows=600), max_leaves=6)
    slide = Presentation(export(model, "pptx", "--cards", "rate", "--layout", *flags)[2]).slides[0]
    assert tree_texts(slide)
    owners = {}
    for group in groups_of(slide):
        texts = [shape.text_frame.text for shape in group.shapes if shape.has_text_frame]
        node = next((int(text[1:]) for text in texts if text.startswith("#")), None)
        owners |= {shape.shape_id: (node, shape) for shape in group.shapes}
    joined = set()
    for connector in (shape for shape in slide.shapes if shape.shape_type == MSO_SHAPE_TYPE.LINE):
        glued = connector.element.xpath(".//a:stCxn | .//a:endCxn")
        for glue, end in zip(glued, ends_of(connector), strict=True):
            frame = owners[int(glue.get("id"))][1]
            x, y = [(0.5, 0), (0, 0.5), (0.5, 1), (1, 0.5)][int(glue.get("idx"))]
            assert abs(end - complex(frame.left + x * frame.width, frame.top + y * frame.height)) < 3
        joined.add(tuple(owners[int(glue.get("id"))][0] for glue in glued))
    branches = {(int(model.tree.shape.parent[node]), node) for node in model.tree.nodes[1:].tolist()}
    assert {(first, second) for first, second in joined if first != second} == branches

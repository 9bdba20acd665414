"""Making pictures for tests, and reading them back."""

import itertools
import subprocess
from typing import NamedTuple
from xml.etree import ElementTree

from engine.export.options import ExportOptions
from engine.export.pictures import PictureOptions
from engine.project.project import Project
from engine.project.storage.archive import save_project
from gui.diagram.figures.fitting import picture_of


def picture_with(model, folded=(), **options):
    return picture_of(model, ExportOptions(picture=PictureOptions(**options), folded=frozenset(folded)))


def export_command(treewright, tmp_path):
    """Runs `treewright export` on a model, and returns the exit code, stderr and the file."""

    def run(model, kind, *flags, folded=None):
        project, path = tmp_path / "tree.treewright", tmp_path / f"tree.{kind}"
        save_project(Project(model.data.table, model.settings, model, folded=folded), project)
        code, _, error = treewright("export", project, "--format", kind, "-o", path, *flags)
        return code, error, path

    return run


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


class Page(NamedTuple):
    """In points."""

    width: float
    height: float
    # The height of the smallest word's box, and the bottom of the lowest.
    least_line: float
    lowest: float
    text: str
    # The words that leave the page, and the pairs that overlap.
    faults: list

    @property
    def smallest(self):
        """The size of text in Inter, whose ascent and descent make a word's box."""
        return self.least_line / (0.96875 + 0.241477)


def pdf_pages(path):
    """As poppler reads them."""
    boxed = subprocess.run(["pdftotext", "-bbox", "-raw", path, "-"], capture_output=True, check=True).stdout
    pages = []
    for page in ElementTree.fromstring(boxed).iterfind(".//{*}page"):
        width, height = float(page.get("width")), float(page.get("height"))
        words = [(word.text, _letters(word)) for word in page]
        faults = [text for text, box in words if min(box) < 0 or box[2] > width or box[3] > height]
        faults += [
            (first, second)
            for (first, one), (second, other) in itertools.combinations(words, 2)
            if all(min(one[at + 2], other[at + 2]) - max(one[at], other[at]) > 0.3 for at in (0, 1))
        ]
        least_line = min(float(word.get("yMax")) - float(word.get("yMin")) for word in page)
        lowest = max(box[3] for _, box in words)
        pages.append(Page(width, height, least_line, lowest, " ".join(text for text, _ in words), faults))
    return pages


def _letters(word):
    """Its box, without the room that a font leaves above its letters."""
    left, top, right, bottom = (float(word.get(side)) for side in ("xMin", "yMin", "xMax", "yMax"))
    return left, top + (bottom - top) * 0.15, right, bottom

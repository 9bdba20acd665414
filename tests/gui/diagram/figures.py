"""Making pictures for tests."""

from engine.export.options import ExportOptions
from engine.export.pictures import PictureOptions
from gui.diagram.figures.fitting import picture_of


def picture_with(model, folded=(), **options):
    return picture_of(model, ExportOptions(picture=PictureOptions(**options), folded=frozenset(folded)))

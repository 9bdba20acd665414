"""Choosing the view and the detail that fit a figure's final size."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from engine.export.options import ExportOptions
from engine.export.pictures import CardPart, CardStyle, Layout, PictureOptions, TooLargeError
from engine.export.sizes import Size
from engine.learning.model import Model
from engine.progress import SILENT, Progress
from gui.diagram.figures.picture import MOST_CARDS, Fit, Picture, Subject

LEAST_POINTS = 2.0
# How far a small tree is magnified, on a sheet whose short side is no longer than this.
_MOST_ZOOM, _SHEET = 1.5, 210.0
# An outline is magnified so far, if that adds no lines to it.
_OUTLINE_ZOOMS = (1.45, 1.3, 1.15)
# An icicle leaves small nodes unnamed, so it is picked only where other text is under this part of the least.
_BEARABLE = 0.7
_SMALLER_NOTES = (0.85, 0.7, 0.55, 0.4, 0.25)
# Square millimetres that a card, and an outline's row, take at the very least, for each square point of text.
_CARD_AREA, _ROW_AREA = 3.0, 3.0


def picture_of(
    model: Model, export: ExportOptions, has_pages: bool = False, progress: Progress = SILENT
) -> Picture:
    """With `has_pages`, notes that would crowd the tree go on pages of their own."""
    options, size = export.picture, export.picture.size
    subject = Subject.of(model, options, export.folded, export.colouring)
    if size is None or options.tiled:
        return Picture(subject, options)
    best = _best(subject, options, size, has_pages, progress)
    if _is_free(options) and (best is None or _points(best) < size.least_text * _BEARABLE):
        overview = _best(subject, replace(options, layout=Layout.ICICLE), size, has_pages, progress)
        best = max(filter(None, [best, overview]), key=_points)
    assert best is not None
    if _points(best) < LEAST_POINTS:
        raise TooLargeError(
            f"At {size.width:g} × {size.height:g} mm, this picture's text would be too small to read. "
            "Choose tiled pages, a larger size, the icicle, what is unfolded or one subtree."
        )
    return best


def _is_free(options: PictureOptions) -> bool:
    """Whether a view without cards may be picked."""
    return options.layout is None and options.cards is None and not options.aligns_leaves


def _has_room_for_labels(picture: Picture) -> bool:
    """An outline has more."""
    labels = (
        picture.drawing.label(place, brief=False) for place in range(1, len(picture.drawing.scene.drawn))
    )
    return all(len(label.lines) <= 2 and not label.full for label in labels)


def _clutter(picture: Picture) -> int:
    return picture.proof.lines + len(picture.notes)


def _points(picture: Picture) -> float:
    return picture.smallest_text * picture.points


def _best(
    subject: Subject, options: PictureOptions, size: Size, has_pages: bool, progress: Progress
) -> Picture | None:
    """The first whose text is large enough, or else that with the largest. None if none is worth trying."""
    best = None
    for notes in (1.0, *((None,) if has_pages else _SMALLER_NOTES)):
        has_notes = False
        for view in _views(subject, options, size):
            for picture in _fits(subject, view, size, notes):
                progress.check()
                if _is_free(options) and picture.layout.has_cards and not _has_room_for_labels(picture):
                    continue
                if _points(picture) >= size.least_text:
                    return picture
                has_notes = has_notes or bool(picture.notes)
                if best is None or _points(picture) > _points(best) * 1.01:
                    best = picture
        if not has_notes:
            break
    return best


def _views(subject: Subject, options: PictureOptions, size: Size) -> Iterator[PictureOptions]:
    """The fullest first. Whatever the user chose is kept."""
    room = size.width * size.height / size.least_text**2
    is_chosen = not _is_free(options)
    styles = [options.cards] if options.cards else [CardStyle.RATE, CardStyle.COMPACT]
    # A bar only repeats the rate.
    wanted = (options.figures or frozenset()) - {CardPart.BAR}
    styles = [each for each in styles if wanted <= each.possible_parts] or styles
    if options.layout is not None:
        for cards in styles if options.layout.has_cards else styles[:1]:
            yield replace(options, cards=cards)
        return
    if not is_chosen and len(subject.drawn) > MOST_CARDS:
        return
    if not is_chosen and subject.model.measures:
        # Compact cards leave the measures out, and an outline does not.
        styles = styles[:1]
    if is_chosen or len(subject.drawn) * _CARD_AREA <= room:
        for cards in styles:
            for layout in (Layout.DOWN, Layout.RIGHT):
                yield replace(options, layout=layout, cards=cards)
    if not is_chosen and len(subject.drawn) / 2 * _ROW_AREA * _BEARABLE**2 <= room:
        yield replace(options, layout=Layout.OUTLINE)
        if options.figures is None and subject.model.measures:
            yield replace(options, layout=Layout.OUTLINE, figures=CardStyle.RATE.parts - {CardPart.ROWS})


def _fits(subject: Subject, view: PictureOptions, size: Size, notes: float | None) -> Iterator[Picture]:
    """One view at several zooms, and on paper both ways up, the better way first."""
    ways = [replace(view, size=way) for way in ((size.turned, size) if size.turns else (size,))]

    def at(zoom: float) -> Picture:
        return max((Picture(subject, way, Fit(zoom, notes)) for way in ways), key=lambda each: each.zoom)

    assert view.layout is not None
    larger = max(min(size.width, size.height) / _SHEET, 1.0)
    if view.layout is not Layout.OUTLINE:
        yield at(_MOST_ZOOM * larger if view.layout.has_cards else 1.0)
        return
    zoom, picture = 1.0, at(1.0)
    for more in _OUTLINE_ZOOMS if picture.zoom == zoom and not size.is_trimmed else ():
        roomy = at(more * larger)
        if roomy.zoom == more * larger and _clutter(roomy) <= _clutter(picture):
            yield roomy
    yield picture
    # With smaller text it has more room, and so fewer lines.
    for _ in range(3):
        zoom = math.sqrt(zoom * picture.zoom)
        picture = at(zoom)
        yield picture

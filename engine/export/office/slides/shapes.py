"""The painter's marks as PowerPoint's own shapes and text boxes."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise
from typing import Any

from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE

from engine.export.marks import Artwork, Box, Branch, Shape, Words
from engine.export.office.slides.deck import LEADING, length, lengths, paint, rgb, without_margins, write
from engine.progress import Progress

# A box's connection sites, as PowerPoint numbers them.
_TOP, _LEFT, _BOTTOM, _RIGHT = range(4)
# Beyond any number that the library gives while the shapes wait.
_FIRST_NUMBER = 100


def add_marks(slide: Any, artwork: Artwork, progress: Progress) -> None:
    """Each card is a group, and so is all the rest. Branches are connectors, which follow a moved card."""
    shapes, numbers = slide.shapes, count(_FIRST_NUMBER)

    def set_aside(made: Any, name: str) -> Any:
        """The library searches the whole slide for each new shape's number, so they wait outside it."""
        made.element.xpath("*/p:cNvPr")[0].set("id", str(next(numbers)))
        made.name = f"{name} {made.shape_id}"
        made.element.getparent().remove(made.element)
        return made

    parts: defaultdict[int | None, list[Any]] = defaultdict(list)
    outlines: defaultdict[int | None, list[tuple[Box, Any]]] = defaultdict(list)
    for done, mark in enumerate(artwork.marks):
        progress.report(done / len(artwork.marks))
        if isinstance(mark, Words):
            parts[mark.card].append(set_aside(_add_words(shapes, mark), "Text"))
            continue
        parts[mark.card] += [set_aside(_add_shape(shapes, strip), "Shape") for strip in _strips(mark)]
        if mark.line and not mark.points:
            outlines[mark.card].append((mark.box, parts[mark.card][-1]))

    def frame(card: int, box: Box) -> Any:
        return min(outlines[card], key=lambda outline: math.dist(outline[0], box))[1]

    behind = [
        set_aside(_add_branch(shapes, branch, *map(frame, branch.cards, branch.frames)), "Branch")
        for branch in artwork.branches
    ]
    groups = [
        set_aside(shapes.add_group_shape(own), "Figure" if card is None else "Card")
        for card, own in parts.items()
    ]
    for made in (*behind, *groups):
        slide.element.cSld.spTree.append(made.element)


def _add_branch(shapes: Any, branch: Branch, parent: Any, child: Any) -> Any:
    kind = MSO_CONNECTOR.STRAIGHT if branch.axis is None else MSO_CONNECTOR.CURVE
    made = shapes.add_connector(kind, 0, 0, 0, 0)
    start, end = branch.frames
    across, down = end.left - start.left, end.top - start.top
    is_upright = abs(down) * start.width > abs(across) * start.height if branch.axis is None else branch.axis
    if is_upright:
        sites = (_BOTTOM, _TOP) if down > 0 else (_TOP, _BOTTOM)
    else:
        sites = (_RIGHT, _LEFT) if across > 0 else (_LEFT, _RIGHT)
    made.begin_connect(parent, sites[0])
    made.end_connect(child, sites[1])
    if branch.axis == 1:
        _turn_downwards(made)
    _outline(made, branch.colour, branch.width)
    return made


def _turn_downwards(connector: Any) -> None:
    """A curve leaves sideways, so one that leaves downwards is turned about its middle."""
    goes_right, width, height = connector.end_x > connector.begin_x, connector.width, connector.height
    connector.left, connector.top = (
        connector.left + (width - height) // 2,
        connector.top + (height - width) // 2,
    )
    connector.width, connector.height = height, width
    connector.rotation = 270 if goes_right else 90
    connector.element.flipH, connector.element.flipV = goes_right, False


def _add_words(shapes: Any, words: Words) -> Any:
    points = words.box.height
    box = words.box._replace(top=words.box.top - points * (LEADING - 1) / 2, height=points * LEADING)
    made = shapes.add_textbox(*lengths(box))
    frame = without_margins(made.text_frame, wraps=True)
    # Text that does not wrap is centred by some programs, so it wraps, in a box with room to spare.
    spare = points * 0.4 + box.width * 0.03
    made.left, made.width = length(box.left - spare * words.align), length(box.width + spare)
    write(frame, words.text, points, words.colour, words.is_bold, words.align)
    return made


def _strips(shape: Shape) -> list[Shape]:
    """A blend of many colours as blends of two, which is what the library writes."""
    if len(shape.fills) <= 2:
        return [shape]
    left, step = shape.box.left, shape.box.width / (len(shape.fills) - 1)
    return [
        shape._replace(box=shape.box._replace(left=left + at * step, width=step + 0.3), radius=0, fills=pair)
        for at, pair in enumerate(pairwise(shape.fills))
    ]


def _add_shape(shapes: Any, shape: Shape) -> Any:
    points = [(length(x), length(y)) for x, y in shape.points]
    if len(points) == 2:
        made = shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *points[0], *points[1])
    else:
        made = _add_run(shapes, points, bool(shape.fills)) if points else _add_box(shapes, shape)
        _fill(made.fill, shape.fills)
    _outline(made, shape.line, shape.line_width, shape.is_dashed)
    return made


def _outline(made: Any, colour: str, width: float, is_dashed: bool = False) -> None:
    # The template's style would add a shadow.
    made.element.remove(made.element.xpath("p:style")[0])
    if colour:
        paint(made.line.fill, colour)
        made.line.width = length(width)
        made.line.dash_style = MSO_LINE.DASH if is_dashed else None


def _add_run(shapes: Any, points: Sequence[tuple[int, int]], is_closed: bool) -> Any:
    return shapes.build_freeform(*points[0]).add_line_segments(points[1:], is_closed).convert_to_shape()


def _add_box(shapes: Any, shape: Shape) -> Any:
    if not shape.radius:
        kind = MSO_SHAPE.OVAL if shape.radius is None else MSO_SHAPE.RECTANGLE
        return shapes.add_shape(kind, *lengths(shape.box))
    made = shapes.add_shape(MSO_SHAPE.ROUNDED_RECTANGLE, *lengths(shape.box))
    made.adjustments[0] = min(shape.radius / min(shape.box.width, shape.box.height), 0.5)
    return made


def _fill(fill: Any, colours: Sequence[str]) -> None:
    if not colours:
        fill.background()
    elif len(colours) == 1:
        paint(fill, colours[0])
    else:
        fill.gradient()
        fill.gradient_angle = 0
        for stop, colour in zip(fill.gradient_stops, colours, strict=True):
            stop.color.rgb = rgb(colour)

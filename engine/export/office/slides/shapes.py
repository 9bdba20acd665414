"""The painter's marks as PowerPoint's own shapes and text boxes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE

from engine.export.marks import Mark, Shape, Words
from engine.export.office.slides.deck import LEADING, length, lengths, paint, rgb, without_margins, write
from engine.progress import Progress


def add_marks(slide: Any, marks: Sequence[Mark], progress: Progress) -> None:
    """In one group, so that the tree can be moved or copied whole."""
    shapes, made = slide.shapes, []
    for done, mark in enumerate(marks):
        progress.report(done / len(marks))
        parts = [mark] if isinstance(mark, Words) else _strips(mark)
        for part in parts:
            made.append(_add_words(shapes, part) if isinstance(part, Words) else _add_shape(shapes, part))
            # The library searches the whole slide for each new shape's number, so they wait outside it.
            made[-1].element.getparent().remove(made[-1].element)
    group = shapes.add_group_shape(made)
    group.name = "Tree"
    for number, shape in enumerate(made, group.shape_id + 1):
        shape.element.xpath("*/p:cNvPr")[0].set("id", str(number))
        shape.name = f"Tree {number}"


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
    # The template's style would add a shadow.
    made.element.remove(made.element.xpath("p:style")[0])
    if shape.line:
        paint(made.line.fill, shape.line)
        made.line.width = length(shape.line_width)
        made.line.dash_style = MSO_LINE.DASH if shape.is_dashed else None
    return made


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

"""Real tables, which go on over as many slides as they need."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pptx.enum.text import MSO_ANCHOR
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from engine.export.office.slides.deck import LEADING, Deck, length, lengths, write

_ACROSS, _DOWN = 6.0, 3.0
# The text is the first of these sizes at which a table fits one slide, or else the last.
_POINTS = (16.0, 14.0, 12.0, 11.0)
# Of a column of figures, and the least that is left to the column of prose.
_WIDEST, _PROSE = 170.0, 330.0
_CONTINUED = " (continued)"
# PowerPoint's "No Style, No Grid".
_PLAIN_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


class Column(NamedTuple):
    """A table has one column of prose, which takes the room that the others leave."""

    heading: str
    cells: Sequence[str]
    align: float = 1.0
    is_prose: bool = False
    is_bold: bool = False


class _Row(NamedTuple):
    cells: Sequence[str]
    height: float


def add_table(deck: Deck, title: str, about: str, columns: Sequence[Column]) -> None:
    """Columns that do not fit beside the others follow in a table of their own, behind the prose again."""
    room, name = deck.room(title + _CONTINUED, about), title
    for part in _abreast(deck, columns, room.width):
        for points in _POINTS:
            widths = _widths(deck, part, points, room.width)
            pages = _pages(deck, part, widths, points, room.height)
            if len(pages) == 1 and _prose_width(part, widths) >= _PROSE:
                break
        if len(pages) == 1:
            pages = [_spread(pages[0], room.height, points)]
        for rows in pages:
            box = room._replace(height=sum(row.height for row in rows))
            frame = deck.add(name, about).shapes.add_table(len(rows), len(part), *lengths(box))
            frame.name, name = title, title + _CONTINUED
            _fill(deck, frame, part, widths, rows, points)


def _width(deck: Deck, column: Column, points: float) -> float:
    """A heading may break between its words."""
    texts = [*column.heading.split(), *column.cells]
    return min(max(deck.artwork.width_of(text, points) for text in texts) + 2 * _ACROSS + 2, _WIDEST)


def _widths(deck: Deck, columns: Sequence[Column], points: float, room: float) -> list[float]:
    own = [0.0 if column.is_prose else _width(deck, column, points) for column in columns]
    prose = next(column for column in columns if column.is_prose)
    longest = max(deck.artwork.width_of(text, points) for text in [prose.heading, *prose.cells])
    # What short prose does not need is shared out, so that the eye has no gap to cross.
    spare = max(room - sum(own) - max(longest + 2 * _ACROSS + 2, _PROSE), 0.0) / len(columns)
    own = [width and width + spare for width in own]
    return [width or max(room - sum(own), _WIDEST) for width in own]


def _spread(rows: Sequence[_Row], room: float, points: float) -> list[_Row]:
    more = min((room - sum(row.height for row in rows)) / len(rows), points)
    return [row._replace(height=row.height + more) for row in rows]


def _prose_width(columns: Sequence[Column], widths: Sequence[float]) -> float:
    return next(width for column, width in zip(columns, widths, strict=True) if column.is_prose)


def _abreast(deck: Deck, columns: Sequence[Column], room: float) -> list[list[Column]]:
    leading = next(at for at, column in enumerate(columns) if column.is_prose) + 1
    parts = [list(columns[:leading])]
    for column in columns[leading:]:
        wider = [*parts[-1], column]
        if _prose_width(wider, _widths(deck, wider, _POINTS[-1], room)) < _PROSE:
            parts.append(list(columns[:leading]))
        parts[-1].append(column)
    return parts


def _pages(
    deck: Deck, columns: Sequence[Column], widths: Sequence[float], points: float, room: float
) -> list[list[_Row]]:
    line = points * LEADING

    def rows_of(cells: Sequence[str], room: float, is_head: bool = False) -> Iterator[_Row]:
        """Several, if one would be higher than the room."""
        lines = [
            deck.artwork.wrapped(cell, points, width - 2 * _ACROSS, is_head or column.is_bold)
            for cell, column, width in zip(cells, columns, widths, strict=True)
        ]
        most, count = max(int((room - 2 * _DOWN) / line), 1), max(1, *map(len, lines))
        for first in range(0, count, most):
            part = cells if count <= most else [" ".join(own[first : first + most]) for own in lines]
            yield _Row(part, min(count - first, most) * line + 2 * _DOWN)

    headings = [column.heading for column in columns]
    head = [next(rows_of(headings, room, is_head=True))] if any(headings) else []
    free = room - sum(row.height for row in head)
    rows = [
        row for cells in zip(*(each.cells for each in columns), strict=True) for row in rows_of(cells, free)
    ]
    # The least height that takes no more slides shares the rows evenly among them.
    ways = [_divided(rows, free * tenths / 10) for tenths in range(5, 11)]
    return [head + page for page in min(ways, key=len)]


def _divided(rows: Sequence[_Row], room: float) -> list[list[_Row]]:
    pages: list[list[_Row]] = [[]]
    for row in rows:
        if pages[-1] and sum(each.height for each in pages[-1]) + row.height > room:
            pages.append([])
        pages[-1].append(row)
    return pages


def _fill(
    deck: Deck,
    frame: Any,
    columns: Sequence[Column],
    widths: Sequence[float],
    rows: Sequence[_Row],
    points: float,
) -> None:
    table, inks, has_head = frame.table, deck.inks, any(column.heading for column in columns)
    table.first_row, table.horz_banding = has_head, False
    for own, width in zip(table.columns, widths, strict=True):
        own.width = length(width)
    for at, (own, row) in enumerate(zip(table.rows, rows, strict=True)):
        own.height, is_head = length(row.height), has_head and at == 0
        for cell, column, text in zip(own.cells, columns, row.cells, strict=True):
            cell.margin_left = cell.margin_right = length(_ACROSS)
            cell.margin_top = cell.margin_bottom = length(_DOWN)
            cell.vertical_anchor = MSO_ANCHOR.BOTTOM if is_head else MSO_ANCHOR.MIDDLE
            ink = inks.muted if is_head else inks.text
            write(cell.text_frame, text, points, ink, is_head or column.is_bold, column.align)
    # The library has no call for a table's style, nor for a cell's borders.
    frame.element.xpath(".//a:tableStyleId")[0].text = _PLAIN_STYLE
    for at, properties in enumerate(frame.element.xpath(".//a:tcPr")):
        properties.append(_rule(inks.muted if has_head and at < len(columns) else inks.rule))


def _rule(colour: str) -> Any:
    fill = f'<a:solidFill><a:srgbClr val="{colour[1:]}"/></a:solidFill>'
    return parse_xml(f'<a:lnB {nsdecls("a")} w="{length(0.75)}">{fill}</a:lnB>')

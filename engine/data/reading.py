"""Opening a table: the way in for every kind of file."""

from contextlib import suppress
from dataclasses import replace

from engine.data.findings import Findings
from engine.data.inference.building import table_from_cells
from engine.data.location import Location
from engine.data.options import ReadOptions
from engine.data.readers.choosing import read_cells, read_text_cells
from engine.data.readers.request import ReadRequest
from engine.data.table import Table
from engine.errors import InputError
from engine.progress import SILENT, Progress


def read_table(
    origin: Location | str, options: ReadOptions = ReadOptions(), progress: Progress = SILENT
) -> Table:
    """From a file or a database or, given a str, from that text itself, such as cells that were pasted."""
    request = ReadRequest(options, Findings(), progress.part(0, 0.6))
    if not isinstance(origin, str):
        name, cells = origin.name, read_cells(origin, request)
    else:
        name, cells = "Pasted cells", read_text_cells(origin.encode(errors="replace"), request)
    table = table_from_cells(cells, name, options, request.findings, progress.part(0.6, 1))
    return replace(table, source=replace(table.source, origin=origin))


def read_again(origin: Location | str, options: ReadOptions, progress: Progress = SILENT) -> Table:
    """After the user changed a choice. Those made for single columns go if they no longer fit."""
    plain = replace(
        options, kinds=(), orders=(), blanks=tuple(pair for pair in options.blanks if not pair[0])
    )
    if plain != options:
        with suppress(InputError):
            return read_table(origin, options, progress)
    return read_table(origin, plain, progress)

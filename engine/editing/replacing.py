"""A newer file in the table's place. The tree is recounted on it, and the next tree learns from it."""

from dataclasses import replace

import numpy as np

from engine.data.formulas.columns import with_formulas, with_sources
from engine.data.location import Location
from engine.data.options import ReadOptions
from engine.data.reading import read_again
from engine.data.schema import places_in_file
from engine.data.table import Column, Table
from engine.editing.recount import recount_on_file
from engine.learning.model import Model
from engine.progress import SILENT, Progress


def newer_table(
    model: Model,
    table: Table | None,
    path: Location,
    options: ReadOptions = ReadOptions(),
    progress: Progress = SILENT,
) -> tuple[Table, Model]:
    """The file with the derived columns of `table`, and the tree counted on all its rows.

    The columns that the tree asks about are read in its terms, and the others as if the file were opened.
    """
    recounted = recount_on_file(model, path, options, progress.part(0, 0.5))
    counted, specs = recounted.data.table, model.columns if table is None else table.specs
    places = places_in_file(counted)
    assert counted.cells is not None
    headers = counted.cells.column_names
    in_file = {name: headers[place] for name, place in places.items()}
    chosen = _with_choices(options, table.options if table else ReadOptions(), in_file)
    fresh = read_again(path, chosen, progress.part(0.5, 1))
    if options.sheet is None and counted.source.found.sheet not in (None, fresh.source.found.sheet):
        # The tree's columns say which sheet is meant.
        return newer_table(model, table, path, replace(options, sheet=counted.source.found.sheet), progress)
    assert fresh.cells is not None
    # Formulas and settings know the columns by their old names, whatever their case is now.
    known = {own: name for name, own in in_file.items()}
    renamed = {column.name: known.get(column.name, column.name) for column in fresh.columns}
    names = list(renamed.values())

    shape = model.tree.shape
    asked = [model.columns[at].name for at in np.unique(shape.column[shape.branches > 0]).tolist()]
    own = {spec.name for spec in with_sources(model.columns, [*asked, model.settings.target])}
    displays = {spec.name: spec.display for spec in specs}

    def named(column: Column, name: str) -> Column:
        if name in own:
            return counted[name]
        display = displays.get(name, column.spec.display)
        return Column(replace(column.spec, name=name, display=display), column.values)

    made = with_formulas(
        replace(
            fresh,
            columns=tuple(map(named, fresh.columns, names)),
            cells=fresh.cells.rename_columns(names),
            options=_with_choices(replace(options, kinds=(), orders=(), blanks=()), fresh.options, renamed),
        ),
        specs,
    )
    # A label that the new rows lack must keep its branch.
    alike = {
        spec.name
        for spec in made.specs
        if spec.name in own and spec.formula == counted[spec.name].spec.formula
    }
    columns = tuple(counted[column.name] if column.name in alike else column for column in made.columns)
    return replace(made, columns=columns), recounted


def _with_choices(options: ReadOptions, earlier: ReadOptions, names: dict[str, str]) -> ReadOptions:
    """With the kinds, orders and blanks chosen earlier for these columns, under their other names."""
    names = {"": "", **names}
    return replace(
        options,
        kinds=(*((names[name], kind) for name, kind in earlier.kinds if name in names), *options.kinds),
        orders=(*((names[name], order) for name, order in earlier.orders if name in names), *options.orders),
        blanks=(*((names[name], text) for name, text in earlier.blanks if name in names), *options.blanks),
    )

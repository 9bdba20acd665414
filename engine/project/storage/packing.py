"""From a Project to the parts of its file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from engine.arrays import Floats
from engine.data import arrow
from engine.data.formulas.columns import with_sources
from engine.data.formulas.measures import Measure
from engine.data.table import Column, ColumnSpec, Table
from engine.errors import InputError
from engine.export.privacy import identifiers_in
from engine.learning.forest.forest import Forest
from engine.learning.model import Model
from engine.learning.problem import Problem, Role, Seal
from engine.learning.pruning.curve import SizeCurve
from engine.notes import Note
from engine.project.project import Project
from engine.project.sharing import bare
from engine.project.storage import checks, parquet, records
from engine.project.storage.records import Layout, Part
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Tree

Item = TypeVar("Item")
Record = TypeVar("Record")
Maker = Callable[[], bytes | memoryview]

# A table is cut into parts of about this many cells, which are written and read in parallel.
_CELLS_A_PART = 2_000_000


class PartNames:
    """Names a part after the immutable objects that it is made from.

    Kept from one save to the next, it gives an unchanged part the same name, and never reuses a name.
    """

    def __init__(self) -> None:
        # The sources are held so that no other object can take their ids.
        self._known: dict[tuple[object, ...], tuple[Part, Sequence[object]]] = {}
        self._count = 0

    def of(self, pattern: str, sources: Sequence[object], detail: object) -> Part:
        key = (pattern, detail, *map(id, sources))
        if key not in self._known:
            self._count += 1
            self._known[key] = pattern.format(self._count), sources
        return self._known[key][0]

    def keep_only(self, parts: dict[Part, Maker]) -> None:
        self._known = {key: known for key, known in self._known.items() if known[0] in parts}


def pack(project: Project, names: PartNames) -> tuple[bytes, dict[Part, Maker]]:
    """The manifest, and a way to make each part that it names."""
    packer = _Packer(project, names)
    try:
        # A file that would not open must never take the place of one that does.
        for model in set(project.models):
            checks.check_shape(model.tree.shape)
            checks.check_statistics(model.tree.train, len(model.tree.shape))
            checks.check_tree(model.tree)
        manifest = _json(packer.manifest())
        msgspec.json.decode(manifest, type=records.Manifest)
    except (msgspec.ValidationError, UnicodeError, checks.Damaged) as error:
        raise InputError(f"The project has a value that cannot be saved: {error}.") from error
    names.keep_only(packer.parts)
    return manifest, packer.parts


class _Pool(Generic[Item, Record]):
    """One record for each distinct object, so that what is shared in memory is shared in the file."""

    def __init__(self, describe: Callable[[Item], Record]) -> None:
        self._describe = describe
        self._indexes: dict[int, int] = {}
        self.records: list[Record] = []

    def index(self, item: Item) -> int:
        if id(item) not in self._indexes:
            self._indexes[id(item)] = len(self.records)
            self.records.append(self._describe(item))
        return self._indexes[id(item)]

    def index_if_any(self, item: Item | None) -> int | None:
        return None if item is None else self.index(item)


class _Packer:
    def __init__(self, project: Project, names: PartNames) -> None:
        self.parts: dict[Part, Maker] = {}
        self._project, self._names = project, names
        self._specs: _Pool[ColumnSpec, ColumnSpec] = _Pool(lambda spec: spec)
        self._headers = _Pool(self._header)
        self._tables = _Pool(self._table)
        self._samples = _Pool(self._sample)
        self._models = _Pool(self._model)
        self._lineages: dict[object, int] = {}
        # The columns that some tree predicts, asks about or measures, and those that formulas make or read.
        self._needed: set[int] = set()
        self._stored: dict[int, tuple[Part, int]] = {}

    def manifest(self) -> records.Manifest:
        project = self._project
        table, model = self._tables.index_if_any(project.table), self._models.index_if_any(project.model)
        variants = [
            records.VariantRecord(kept.name, self._models.index(kept.model)) for kept in project.variants
        ]
        forest = self._forest(project.forest, project.has_stale_forest) if project.forest else None
        seal = self._seal(project.seal) if project.seal else None
        specs = self._specs.records
        details = {at: spec for at, spec in enumerate(specs) if at not in self._needed and not _is_bare(spec)}
        make_details = partial(_json, details)
        return records.Manifest(
            format=records.FORMAT,
            version=records.VERSION,
            settings=project.settings,
            columns=[bare(spec) if at in details else spec for at, spec in enumerate(specs)],
            details=(
                self._part("rows/details-{}.json", list(details.values()), make_details, tuple(details))
                if details
                else None
            ),
            headers=self._headers.records,
            tables=self._tables.records,
            samples=self._samples.records,
            models=self._models.records,
            table=table,
            model=model,
            variants=variants,
            forest=forest,
            folded=None if project.folded is None else sorted(project.folded),
            openings=list(project.openings),
            colouring=project.colouring,
            view=project.view,
            seal=seal,
            identifiers=identifiers_in(project.model) if project.model else None,
        )

    def _part(self, pattern: str, sources: Sequence[object], make: Maker, detail: object = None) -> Part:
        name = self._names.of(pattern, sources, detail)
        self.parts[name] = make
        return name

    def _arrays(self, kind: str, source: object, layout: Layout, arrays: dict[str, Any]) -> Part:
        def make() -> memoryview:
            return parquet.as_columns(
                [np.asarray(arrays[name], dtype) for name, dtype in layout.items()], [*layout]
            )

        return self._part(kind + "-{}.parquet", [source], make)

    def _header(self, specs: tuple[ColumnSpec, ...]) -> list[int]:
        return [self._specs.index(spec) for spec in specs]

    def _table(self, table: Table) -> records.TableRecord:
        width = max(1, _CELLS_A_PART // max(1, table.rows))
        cell_parts = []
        for start in range(0, 0 if table.cells is None else table.cells.num_columns, width):
            assert table.cells is not None
            cells = table.cells.select(range(start, min(start + width, table.cells.num_columns)))
            part = self._part("rows/cells-{}.parquet", [table.cells], partial(parquet.written, cells), start)
            cell_parts.append(part)
            for field, column in enumerate(table.columns[start : start + cells.num_columns]):
                if id(column) not in self._stored and _same_numbers(cells.column(field), column):
                    self._stored[id(column)] = part, field
        for start in range(0, len(table.columns), width):
            batch = [
                column for column in table.columns[start : start + width] if id(column) not in self._stored
            ]
            if batch:
                part = self._part("rows/values-{}.parquet", batch, partial(_values_parquet, batch))
                self._stored.update({id(column): (part, field) for field, column in enumerate(batch)})
        values = [
            records.ValuesRecord(self._specs.index(column.spec), *self._stored[id(column)])
            for column in table.columns
        ]
        return records.TableRecord(table.name, values, cell_parts, table.options, _notes(table.notes))

    def _seal(self, seal: Seal) -> records.SealRecord:
        rows = self._arrays("rows/seal", seal.rows, records.SEAL, {"sealed": seal.rows})
        return records.SealRecord(rows, seal.share)

    def _sample(self, problem: Problem) -> records.SampleRecord:
        groups, seal = problem.groups, self._project.earlier_seal(problem.table)
        return records.SampleRecord(
            table=self._tables.index(problem.table),
            settings=problem.settings,
            features=list(problem.features),
            roles=self._arrays("rows/roles", problem.roles, records.ROLES, {"role": problem.roles}),
            size_rules=problem.size_rules,
            groups=None
            if groups is None
            else self._arrays("rows/groups", groups.ids, records.GROUPS, {"group": groups.ids}),
            group_column=None if groups is None else groups.column,
            earlier_seal=self._seal(seal) if seal else None,
        )

    def _statistics(self, statistics: NodeStatistics) -> records.StatisticsRecord:
        totals = {
            "rows": statistics.rows,
            "weight": statistics.weight,
            "mean": statistics.mean,
            "variance": statistics.variance,
            "entries": np.diff(statistics.entry_start),
        }
        entries = {
            "class": statistics.entry_class,
            "rows": statistics.entry_rows,
            "weight": statistics.entry_weight,
        }
        return records.StatisticsRecord(
            self._arrays("trees/totals", statistics, records.TOTALS, totals),
            self._arrays("trees/entries", statistics, records.ENTRIES, entries),
        )

    def _tree(self, tree: Tree) -> records.TreeRecord:
        shape = tree.shape
        self._need(
            tree.columns, [tree.target, *np.flatnonzero(np.bincount(shape.column[shape.branches > 0]))]
        )
        nodes = {name: getattr(shape, name) for name in records.NODES}
        return records.TreeRecord(
            header=self._headers.index(tree.columns),
            target=tree.target,
            criterion=tree.estimates.criterion,
            nodes=self._arrays("trees/nodes", shape, records.NODES, nodes),
            keys=self._arrays(
                "trees/keys", shape, records.KEYS, {"key": shape.keys, "branch": shape.key_branch}
            ),
            stops=self._arrays("trees/stops", tree.stop, records.STOPS, {"stop": tree.stop}),
            tally=self._statistics(tree.train),
            costs=self._costs(tree.estimates.costs),
            stated=self._stated(tree.estimates.stated),
            marks=[
                records.AnnotationRecord(
                    node,
                    annotation.name,
                    annotation.note,
                    annotation.override,
                    annotation.locked,
                    annotation.split_by_hand,
                    annotation.action,
                )
                for node, annotation in sorted(tree.annotations.items())
            ],
            actions=tuple(tree.action_colours.items()),
            value_orders=tree.counted_orders(),
        )

    def _need(self, columns: tuple[ColumnSpec, ...], positions: list[int]) -> None:
        worked_out = with_sources(columns, [spec.name for spec in columns if spec.formula])
        self._needed.update(map(self._specs.index, [*(columns[at] for at in positions), *worked_out]))

    def _stated(self, stated: Floats | None) -> Part | None:
        if stated is None:
            return None
        return self._arrays("trees/stated", stated, records.STATED, {"prediction": stated})

    def _costs(self, costs: Floats | None) -> Part | None:
        if costs is None:
            return None
        return self._arrays("trees/costs", costs, records.COSTS, {"cost": costs.ravel()})

    def _lists(self, kind: str, source: object, layout: Layout) -> Part:
        arrays = [np.asarray(getattr(source, name)) for name in layout]
        return self._part(kind + "-{}.parquet", [source], partial(parquet.as_lists, arrays, [*layout]))

    def _forest(self, forest: Forest, is_stale: bool) -> records.ForestRecord:
        self._need(forest.columns, [forest.target, *forest.used_columns])
        return records.ForestRecord(
            header=self._headers.index(forest.columns),
            target=forest.target,
            members=[self._lists("forest/member", member, records.MEMBER) for member in forest.members],
            settings=forest.settings,
            sample=self._samples.index_if_any(forest.problem),
            columns_per_split=forest.columns_per_split,
            costs=self._costs(forest.costs),
            figures=self._lists("forest/figures", forest, records.FOREST_FIGURES),
            out_of_bag_rows=forest.out_of_bag_rows,
            holdout=forest.holdout,
            holdout_rows=forest.holdout_rows,
            holdout_cost=forest.holdout_cost,
            is_main=forest.is_main and not is_stale,
        )

    def _curve(self, curve: SizeCurve) -> records.CurveRecord:
        sizes = {name: getattr(curve, name) for name in records.CURVE}
        part = self._arrays("trees/curve", curve, records.CURVE, sizes)
        return records.CurveRecord(part, curve.chosen, curve.folds, curve.tested_rows)

    def _model(self, model: Model) -> records.ModelRecord:
        measured = set(model.measure_columns)
        self._need(model.columns, [at for at, spec in enumerate(model.columns) if spec.name in measured])
        return records.ModelRecord(
            tree=self._tree(model.tree),
            settings=model.settings,
            sample=self._samples.index_if_any(model.problem),
            training=self._statistics(model.train),
            holdout=None if model.holdout is None else self._statistics(model.holdout),
            curve=None if model.curve is None else self._curve(model.curve),
            edited=model.edited,
            grown_by=model.grown_by,
            maker=model.maker,
            resized_from=model.resized_from,
            design_effects=self._effects(model.design_effects),
            lineage=self._lineages.setdefault(model.lineage, len(self._lineages)),
            notes=_notes(model.notes),
            measures=tuple(self._measure(model, measure) for measure in model.measures),
        )

    def _effects(self, effects: Floats | None) -> Part | None:
        if effects is None:
            return None
        return self._arrays("trees/effects", effects, records.EFFECTS, {"effect": effects.ravel()})

    def _measure(self, model: Model, measure: Measure) -> records.MeasureRecord:
        def part(role: Role) -> Part:
            sums = model.measure_sums[role][measure.name].sums
            return self._arrays("trees/sums", sums, records.SUMS, {"sum": sums.ravel()})

        holdout = None if model.holdout is None else part(Role.HOLDOUT)
        return records.MeasureRecord(measure.name, measure.formula, part(Role.TRAIN), holdout)


def _is_bare(spec: ColumnSpec) -> bool:
    return spec == bare(spec) and not spec.is_flag and not spec.display.labels


def _same_numbers(cells: pa.ChunkedArray, column: Column) -> bool:
    """Whether the cells are the column's values already, and can be stored once for both."""
    if cells.type not in (pa.float64(), pa.float32()):
        return False
    numbers, values = arrow.to_floats(cells), column.values
    differ = numbers != values
    return bool(np.isnan(numbers[differ]).all() and np.isnan(values[differ]).all())


def _values_parquet(columns: list[Column]) -> memoryview:
    return parquet.as_columns([column.values for column in columns], [column.name for column in columns])


def _json(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=lambda scalar: scalar.item())


def _notes(notes: Sequence[Note]) -> list[records.NoteRecord | str]:
    return [
        records.NoteRecord(note.code, note.text, dict(note.values), note.command, note.window)
        if note.code
        else note.text
        for note in notes
    ]

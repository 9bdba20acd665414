"""From the parts of a file back to a Project. Nothing is guessed, drawn or counted again."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from engine.analysis.design_effects import EFFECTS
from engine.arrays import Floats
from engine.data import arrow
from engine.data.formulas.measures import Measure
from engine.data.stored import decimal_cuts, with_origin
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.learning.forest.forest import Forest
from engine.learning.forest.member import Member
from engine.learning.model import Model, NodeSums
from engine.learning.problem import Problem, Role, Seal
from engine.learning.pruning.curve import SizeCurve
from engine.notes import Note
from engine.parallel import parallel_map
from engine.progress import Progress
from engine.project.project import Project, Variant
from engine.project.storage import checks, parquet, records
from engine.project.storage.checks import require
from engine.project.storage.records import Layout, Part, StatisticsRecord
from engine.settings import Criterion
from engine.tree.shape import Shape
from engine.tree.statistics import NodeStatistics
from engine.tree.tree import Annotation, NodeEstimates, Tree
from engine.tree.value_order import ValueOrders
from engine.validation.groups import Groups

Item = TypeVar("Item")

MOST_BYTES = 32 * 2**30


class TooLarge(Exception):
    """The parts would unpack to more than MOST_BYTES."""


def _at(items: Sequence[Item], index: int) -> Item:
    require(index < len(items), "it refers to something that it does not hold")
    return items[index]


def _notes(saved: Sequence[records.NoteRecord | str]) -> tuple[Note, ...]:
    return tuple(
        Note("", each)
        if isinstance(each, str)
        else Note(each.code, each.text, tuple(each.values.items()), each.command, each.window)
        for each in saved
    )


class Unpacker:
    """Raises Damaged, TooLarge, or the error of the library that could not read a part."""

    def __init__(self, manifest: records.Manifest, read: Callable[[Part], bytes], progress: Progress) -> None:
        self._manifest, self._read, self._progress = manifest, read, progress
        self._file_names = [table.name for table in manifest.tables]
        self._specs = [with_origin(spec, self._file_names) for spec in manifest.columns]
        self._problems: list[Problem] | None = None
        self._spent, self._spending = 0, threading.Lock()
        # Whatever the file names twice is one object again.
        self._header = cache(self._read_header)
        self._shape = cache(self._read_shape)
        self._statistics = cache(self._read_statistics)
        self._estimates = cache(self._read_estimates)
        self._model = cache(self._read_model)
        self._lineage: Callable[[int], object] = cache(lambda _: object())

    def project(
        self, with_rows: bool, with_forest: bool, with_cells: bool, only: Collection[str] | None
    ) -> Project:
        manifest = self._manifest
        if only is not None:
            settings = [sample.settings for sample in manifest.samples]
            only = {*only, *(name for each in settings for name in (each.target, each.weight) if name)}
        tables = self._tables(only, with_cells) if with_rows else []
        if manifest.version == 1 and not with_rows:
            # Only the rows can say which columns hold 0 and 1.
            asked = {_at(self._specs, index) for header in manifest.headers for index in header}
            self._tables({spec.name for spec in asked if spec.kind is Kind.NUMBER}, with_cells=False)
        for spec in self._specs:
            checks.check_spec(spec)
        if with_rows:
            self._problems = [self._problem(sample, tables) for sample in manifest.samples]
        project = Project(
            table=_at(tables, manifest.table) if with_rows and manifest.table is not None else None,
            settings=manifest.settings,
            model=None if manifest.model is None else self._model(manifest.model),
            variants=tuple(Variant(kept.name, self._model(kept.model)) for kept in manifest.variants),
            forest=self._forest(manifest.forest) if with_forest and manifest.forest else None,
            folded=None if manifest.folded is None else frozenset(manifest.folded),
            openings=tuple(manifest.openings),
            colouring=manifest.colouring,
            view=manifest.view,
        )
        return project if project.table is None or only is not None else self._with_seal(project)

    def _with_seal(self, project: Project) -> Project:
        samples = zip(self._manifest.samples, self._problems or (), strict=True)
        earlier = tuple(
            (own.table, self._seal(each.earlier_seal, own.table))
            for each, own in samples
            if each.earlier_seal
        )
        project = replace(project, earlier_seals=earlier)
        if (saved := self._manifest.seal) is None:
            return reduce(Project.with_seal_of, project.problems, project)
        return replace(project, seal=self._seal(saved, project.rows))

    def _seal(self, record: records.SealRecord, table: Table) -> Seal:
        return Seal(self._arrays(record.rows, records.SEAL, table.rows)["sealed"], record.share)

    def _spend(self, size: int) -> None:
        with self._spending:
            self._spent += size
        if self._spent > MOST_BYTES:
            raise TooLarge

    def _declared_rows(self, part: Part) -> int:
        return parquet.declared_rows(pq.ParquetFile(pa.BufferReader(self._read(part))), part)

    def _parquet(self, part: Part, rows: int | None, only: Collection[str] | None = None) -> pa.Table:
        """`rows` is what other parts say that this one has, so that a false count costs no memory.

        Given `only`, a part with none of those columns comes back without any.
        """
        self._progress.check()
        content = pa.py_buffer(self._read(part))
        file = pq.ParquetFile(pa.BufferReader(content))
        require(
            rows in (None, parquet.declared_rows(file, part)),
            f"{part!r} and its other parts differ in length",
        )
        if only is not None and not any(name in only for name in file.schema_arrow.names):
            return pa.table({})
        self._spend(parquet.unpacked_size(file))
        return parquet.read(content, file, part, self._spend)

    def _arrays(self, part: Part, layout: Layout, rows: int | None = None) -> dict[str, Any]:
        is_ragged = layout in (records.MEMBER, records.FOREST_FIGURES)
        arrays = parquet.arrays_of(self._parquet(part, 1 if is_ragged else rows), layout, part)
        require(
            is_ragged or len(set(map(len, arrays.values()))) == 1, f"the columns of {part!r} differ in length"
        )
        return arrays

    def _tables(self, only: Collection[str] | None, with_cells: bool) -> list[Table]:
        manifest = self._manifest
        if manifest.details is not None:
            for index, spec in msgspec.json.decode(
                self._read(manifest.details), type=records.Details
            ).items():
                require(_at(self._specs, index).name == spec.name, "its lists of columns disagree")
                self._specs[index] = with_origin(spec, self._file_names)
        wanted: dict[Part, set[tuple[int, int]]] = {}
        for record in manifest.tables:
            for values in record.values:
                if only is None or _at(self._specs, values.column).name in only:
                    wanted.setdefault(values.part, set()).add((values.column, values.field))
        cell_parts = {part for record in manifest.tables for part in record.cells if with_cells}
        parts, finished = sorted({*wanted, *cell_parts}), []
        part_rows = self._rows_of_parts()
        cells: dict[Part, pa.Table] = {}
        columns: dict[tuple[int, Part, int], Column] = {}

        def read_part(part: Part) -> None:
            stored = self._parquet(part, part_rows[part], None if part in wanted else only)
            if part in cell_parts and (only is None or stored.num_columns):
                stored.validate(full=True)
                cells[part] = stored
            fields = stored.columns
            for index, field in wanted.get(part, ()):
                columns[index, part, field] = self._column(_at(self._specs, index), _at(fields, field))
            finished.append(part)
            self._progress.report(len(finished) / len(parts), "Reading the rows")

        parallel_map(read_part, parts)
        if manifest.version == 1:
            self._find_flags(columns)
        joined = cache(lambda own: _side_by_side([cells[part] for part in own]) if own else None)
        tables = []
        for record in manifest.tables:
            read = [columns.get((values.column, values.part, values.field)) for values in record.values]
            own_cells = tuple(part for part in record.cells if part in cells)
            lengths = {len(column.values) for column in read if column}
            lengths |= {cells[part].num_rows for part in own_cells}
            require(bool(read) and len(lengths) <= 1, "a table's columns differ in length")
            blank = np.broadcast_to(np.nan, max(lengths, default=0))
            own = tuple(
                column or Column(self._specs[values.column], blank)
                for column, values in zip(read, record.values, strict=True)
            )
            table = Table(own, record.name, _notes(record.notes), joined(own_cells), options=record.options)
            checks.check_options(table.options)
            checks.check_formulas(table.specs)
            tables.append(table)
        return tables

    def _find_flags(self, columns: dict[tuple[int, Part, int], Column]) -> None:
        """Format 1 does not mark the columns of 0 and 1. Tables that share a column's record must agree."""
        others = {index for (index, *_), column in columns.items() if not column.flagged().spec.is_flag}
        for key, column in columns.items():
            if key[0] not in others:
                self._specs[key[0]] = replace(column.spec, is_flag=True)
                columns[key] = Column(self._specs[key[0]], column.values)

    def _rows_of_parts(self) -> dict[Part, int]:
        """For the tables' parts. The roles are the quickest to ask, where a table has any."""
        roles = {sample.table: sample.roles for sample in self._manifest.samples}
        rows: dict[Part, int] = {}
        for index, record in enumerate(self._manifest.tables):
            require(bool(record.values), "a table has no columns")
            require(len(set(record.cells)) == len(record.cells), "a table lists the same cells twice")
            count = self._declared_rows(roles.get(index, record.values[0].part))
            rows |= dict.fromkeys([*record.cells, *(values.part for values in record.values)], count)
        return rows

    def _column(self, spec: ColumnSpec, stored: pa.ChunkedArray) -> Column:
        require(stored.type in (pa.float64(), pa.float32()), f"the column {spec.name!r} has no values")
        self._spend(8 * len(stored))
        column = Column(spec, arrow.to_floats(stored))
        checks.check_column(column)
        return column

    def _problem(self, record: records.SampleRecord, tables: list[Table]) -> Problem:
        table = _at(tables, record.table)
        roles = self._arrays(record.roles, records.ROLES, table.rows)["role"]
        groups = None
        if record.groups is not None:
            groups = Groups(
                self._arrays(record.groups, records.GROUPS, table.rows)["group"], record.group_column
            )
        problem = Problem(
            table, record.settings, tuple(record.features), roles, record.size_rules or (), groups
        )
        checks.check_problem(problem)
        require(len(problem.size_rules) in (0, 2), "a sample has the wrong number of size rules")
        return problem.as_asked(self._manifest.settings) if record.size_rules is None else problem

    def _read_header(self, index: int) -> tuple[ColumnSpec, ...]:
        specs = tuple(_at(self._specs, column) for column in _at(self._manifest.headers, index))
        checks.check_formulas(specs)
        return specs

    def _cuts(self, saved: Floats) -> Floats:
        return decimal_cuts(saved) if all(spec.may_be_widened for spec in self._specs) else saved

    def _read_shape(self, nodes: Part, keys: Part, count: int) -> Shape:
        stored = self._arrays(keys, records.KEYS)
        cuts = self._cuts(stored["key"])
        shape = Shape(**self._arrays(nodes, records.NODES, count), keys=cuts, key_branch=stored["branch"])
        checks.check_shape(shape)
        return shape

    def _read_statistics(self, record: StatisticsRecord, shape: Shape, classes: int) -> NodeStatistics:
        totals = self._arrays(record.totals, records.TOTALS, len(shape))
        fault = "a tree's counts do not match its nodes"
        require(self._declared_rows(record.entries) == totals["entries"].sum(), fault)
        entries = self._arrays(record.entries, records.ENTRIES)
        statistics = NodeStatistics(
            classes=classes,
            rows=totals["rows"],
            weight=totals["weight"],
            mean=totals["mean"],
            variance=totals["variance"],
            entry_start=np.append(0, np.cumsum(totals["entries"])),
            entry_class=entries["class"],
            entry_rows=entries["rows"],
            entry_weight=entries["weight"],
        )
        checks.check_statistics(statistics, len(shape))
        return statistics

    def _costs(self, part: Part | None, classes: int) -> Floats | None:
        if part is None:
            return None
        costs: Floats = self._arrays(part, records.COSTS, classes**2)["cost"]
        require(len(costs) == classes**2 > 0, "the costs do not match the classes")
        require(np.isfinite(costs) & (costs >= 0), "a cost is negative or not a number")
        return costs.reshape(classes, classes)

    def _read_estimates(
        self,
        shape: Shape,
        statistics: NodeStatistics,
        criterion: Criterion,
        costs: Part | None,
        stated: Part | None,
        problem: Problem | None,
    ) -> NodeEstimates:
        orders = ValueOrders(None, None if problem is None else problem.codes_in)
        matrix = self._costs(costs, statistics.classes)
        values = None if stated is None else self._arrays(stated, records.STATED, len(shape))["prediction"]
        return NodeEstimates(shape, statistics, criterion, matrix, orders, values)

    def _problem_of(self, sample: int | None, columns: tuple[ColumnSpec, ...], target: int) -> Problem | None:
        if self._problems is None or sample is None:
            return None
        problem = _at(self._problems, sample)
        checks.check_belonging(columns, target, problem)
        return problem

    def _was_left_behind(self, forest: records.ForestRecord) -> bool:
        """Version 1 kept the forest as the main predictor when the tree was recounted on other rows."""
        manifest = self._manifest
        if manifest.version > 1 or manifest.model is None:
            return False
        model = _at(manifest.models, manifest.model)
        if model.sample is None or forest.sample is None:
            return False
        tree_rows, forest_rows = (
            (sample.table, sample.settings.holdout, sample.settings.sealed)
            for sample in (_at(manifest.samples, model.sample), _at(manifest.samples, forest.sample))
        )
        # That version's own words are its only record of a recount.
        was_recounted = any(isinstance(note, str) and note.startswith("Recounted on") for note in model.notes)
        return was_recounted and tree_rows != forest_rows

    def _forest(self, record: records.ForestRecord) -> Forest:

        columns = self._header(record.header)
        classes = len(_at(columns, record.target).labels)

        def read_member(part: Part) -> Member:
            member = Member(**self._arrays(part, records.MEMBER))
            checks.check_member(member, columns, classes)
            return replace(member, keys=self._cuts(member.keys))

        require(len(set(record.members)) == len(record.members), "the forest lists the same tree twice")
        figures = self._arrays(record.figures, records.FOREST_FIGURES)
        forest = Forest(
            columns=columns,
            target=record.target,
            members=tuple(parallel_map(read_member, record.members)),
            settings=record.settings,
            problem=self._problem_of(record.sample, columns, record.target),
            columns_per_split=record.columns_per_split,
            costs=self._costs(record.costs, classes),
            baseline=tuple(figures["baseline"].tolist()),
            out_of_bag=figures["out_of_bag"],
            out_of_bag_rows=record.out_of_bag_rows,
            holdout=record.holdout,
            holdout_rows=record.holdout_rows,
            holdout_cost=record.holdout_cost,
            is_main=record.is_main and not self._was_left_behind(record),
            gain=figures["gain"],
        )
        checks.check_forest(forest)
        return forest

    def _tree(self, record: records.TreeRecord, sample: int | None) -> Tree:
        columns = self._header(record.header)
        shape = self._shape(record.nodes, record.keys, self._declared_rows(record.stops))
        statistics = self._statistics(record.tally, shape, len(_at(columns, record.target).labels))
        problem = self._problem_of(sample, columns, record.target)
        estimates = self._estimates(shape, statistics, record.criterion, record.costs, record.stated, problem)
        for order in record.value_orders.values():
            require(sorted(order) == list(range(len(order))), "a split's categories have no order")
        estimates.value_orders.learn(record.value_orders)
        tree = Tree(
            columns=columns,
            target=record.target,
            estimates=estimates,
            stop=self._arrays(record.stops, records.STOPS)["stop"],
            annotations={
                annotation.node: Annotation(
                    annotation.name,
                    annotation.note,
                    annotation.override,
                    annotation.locked,
                    annotation.split_by_hand,
                    annotation.action,
                )
                for annotation in record.marks
            },
            action_colours=dict(record.actions),
        )
        checks.check_tree(tree)
        return tree

    def _curve(self, record: records.CurveRecord) -> SizeCurve:
        curve = SizeCurve(
            **self._arrays(record.sizes, records.CURVE),
            chosen=record.chosen,
            folds=record.folds,
            tested_rows=record.tested_rows,
        )
        require(curve.chosen < len(curve.leaves), "the chosen size is not on the curve")
        return curve

    def _read_model(self, index: int) -> Model:
        record = _at(self._manifest.models, index)
        tree = self._tree(record.tree, record.sample)
        checks.check_resolved(record.settings)
        model = Model(
            tree=tree,
            settings=record.settings,
            problem=self._problem_of(record.sample, tree.columns, tree.target),
            train=self._statistics(record.training, tree.shape, len(tree.classes)),
            holdout=self._statistics(record.holdout, tree.shape, len(tree.classes))
            if record.holdout
            else None,
            curve=self._curve(record.curve) if record.curve else None,
            edited=record.edited,
            grown_by=record.grown_by,
            maker=record.maker,
            resized_from=record.resized_from,
            design_effects=self._effects(record.design_effects, len(tree.shape)),
            notes=_notes(record.notes),
            lineage=self._lineage(record.lineage),
        )
        checks.check_counts(model)
        return self._with_measures(model, record.measures)

    def _effects(self, part: Part | None, nodes: int) -> Floats | None:
        if part is None:
            return None
        effects: Floats = self._arrays(part, records.EFFECTS, nodes * EFFECTS)["effect"]
        require(len(effects) == nodes * EFFECTS, "a tree's design effects do not match its nodes")
        require(np.isfinite(effects) & (effects >= 1), "a design effect is below 1 or not a number")
        return effects.reshape(nodes, EFFECTS)

    def _with_measures(self, model: Model, saved: Sequence[records.MeasureRecord]) -> Model:
        measures = tuple(Measure(record.name, record.formula) for record in saved)
        checks.check_measures(measures)
        sums: dict[Role, dict[str, NodeSums]] = {}
        for measure, record in zip(measures, saved, strict=True):
            fault = "a measure's sums do not match its tree"
            require((record.holdout is None) == (model.holdout is None), fault)
            for role, part in ((Role.TRAIN, record.training), (Role.HOLDOUT, record.holdout)):
                if part is not None:
                    count = len(model.tree.shape) * len(measure.parts)
                    flat = self._arrays(part, records.SUMS, count)["sum"]
                    require(len(flat) == count, fault)
                    own = NodeSums(measure, flat.reshape(-1, len(measure.parts)))
                    sums.setdefault(role, {})[measure.name] = own
        return replace(model, measures=measures, measure_sums=sums)


def _side_by_side(parts: list[pa.Table]) -> pa.Table:
    schema = pa.schema([field for part in parts for field in part.schema], parts[0].schema.metadata)
    return pa.Table.from_arrays([column for part in parts for column in part.columns], schema=schema)

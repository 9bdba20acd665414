"""The saved project's fields, as docs/project-format.md gives them.

Users' files depend on every name here, and on the field names of Settings, Cost, ReadOptions, ColumnSpec,
Maker, Opening and View. A new field needs a default. Any other change needs a new VERSION, and a way to read
the old. A `Part` is the name of a file in the archive. An index is a position in a list of the manifest.
"""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from engine.data.options import ReadOptions
from engine.data.table import ColumnSpec
from engine.export.pictures import View
from engine.learning.maker import Maker
from engine.project.project import Opening
from engine.settings import Algorithm, Criterion, PruneBy, PruneRule, Settings

FORMAT = "treewright-project"
VERSION = 2
MANIFEST = "project.json"

Part = str
Index = Annotated[int, Meta(ge=0, lt=2**31)]
Colour = Annotated[str, Meta(pattern=r"\A#[0-9a-fA-F]{6}\Z")]
# The columns of one kind of Parquet part.
Layout = dict[str, type[np.generic]]

NODES: Layout = {
    "parent": np.int32,
    "first_child": np.int32,
    "branches": np.int32,
    "column": np.int32,
    "blank": np.int32,
    "unseen": np.int32,
    "saw_blanks": np.bool_,
    "key_start": np.int32,
    "key_count": np.int32,
}
KEYS: Layout = {"key": np.float64, "branch": np.int32}
STOPS: Layout = {"stop": np.int8}
TOTALS: Layout = {
    "rows": np.int64,
    "weight": np.float64,
    "mean": np.float64,
    "variance": np.float64,
    "entries": np.int64,
}
ENTRIES: Layout = {"class": np.int32, "rows": np.int64, "weight": np.float64}
COSTS: Layout = {"cost": np.float64}
STATED: Layout = {"prediction": np.float64}
SUMS: Layout = {"sum": np.float64}
EFFECTS: Layout = {"effect": np.float64}
CURVE: Layout = {
    "complexity": np.float64,
    "leaves": np.int64,
    "train_error": np.float64,
    "cv_error": np.float64,
    "cv_standard_error": np.float64,
    "cv_score": np.float64,
}
ROLES: Layout = {"role": np.int8}
SEAL: Layout = {"sealed": np.bool_}
GROUPS: Layout = {"group": np.int32}
# One tree of a forest. Its whole numbers have 8, 16 or 32 bits.
MEMBER: Layout = {
    "branches": np.signedinteger,
    "column": np.signedinteger,
    "blank": np.signedinteger,
    "unseen": np.signedinteger,
    "saw_blanks": np.bool_,
    "key_count": np.signedinteger,
    "keys": np.float64,
    "key_branch": np.signedinteger,
    "stop": np.int8,
    "vote_count": np.signedinteger,
    "vote_class": np.signedinteger,
    "vote_value": np.float64,
}
FOREST_FIGURES: Layout = {"baseline": np.float64, "out_of_bag": np.float64, "gain": np.float64}


class Stamp(Struct):
    """All that every version has in common."""

    format: str
    version: int


class NoteRecord(Struct):
    """A note without a code, as all are in version 1, is saved as its sentence instead."""

    code: str
    text: str
    values: dict[str, str]
    command: str
    window: str


class ValuesRecord(Struct):
    column: Index
    part: Part
    field: Index


class TableRecord(Struct):
    name: str
    values: list[ValuesRecord]
    # Side by side, these hold the cells.
    cells: list[Part]
    options: ReadOptions
    notes: list[NoteRecord | str]


class SealRecord(Struct):
    rows: Part
    share: Annotated[float, Meta(gt=0, le=0.5)]


class SampleRecord(Struct):
    table: Index
    settings: Settings
    features: list[Index]
    roles: Part
    # Format 1 lacks it.
    size_rules: tuple[tuple[PruneBy | None, PruneRule | None], ...] | None = None
    # None if every row stands alone.
    groups: Part | None = None
    group_column: str | None = None
    # If its table has been replaced.
    earlier_seal: SealRecord | None = None


class StatisticsRecord(Struct, frozen=True):
    totals: Part
    entries: Part


class AnnotationRecord(Struct):
    node: Index
    name: str
    note: str
    override: float | None
    locked: bool
    split_by_hand: bool
    action: str = ""


class TreeRecord(Struct):
    header: Index
    target: Index
    criterion: Criterion
    nodes: Part
    keys: Part
    stops: Part
    tally: StatisticsRecord
    costs: Part | None
    marks: list[AnnotationRecord]
    # Each action's name and colour, in the order of listing.
    actions: tuple[tuple[str, Colour], ...] = ()
    # By node: the places of its categories among its keys, from most training rows to fewest.
    value_orders: dict[Index, tuple[Index, ...]] = {}
    stated: Part | None = None


class CurveRecord(Struct):
    sizes: Part
    chosen: Index
    folds: Index
    tested_rows: Index | None = None


class MeasureRecord(Struct):
    name: str
    formula: str
    training: Part
    holdout: Part | None


class ModelRecord(Struct):
    tree: TreeRecord
    settings: Settings
    sample: Index | None
    training: StatisticsRecord
    holdout: StatisticsRecord | None
    curve: CurveRecord | None
    edited: bool
    lineage: Index
    notes: list[NoteRecord | str]
    measures: tuple[MeasureRecord, ...] = ()
    maker: Maker | None = None
    resized_from: tuple[Index, ...] | None = None
    design_effects: Part | None = None
    grown_by: Algorithm | None = None


class VariantRecord(Struct):
    name: str
    model: Index


class ForestRecord(Struct):
    header: Index
    target: Index
    members: list[Part]
    settings: Settings
    sample: Index | None
    columns_per_split: Index
    costs: Part | None
    figures: Part
    out_of_bag_rows: Index
    holdout: float | None
    holdout_rows: Index
    is_main: bool
    holdout_cost: float | None = None


class Manifest(Stamp):
    settings: Settings
    # A column that no tree needs has little but its name and kind here, and the rest in `details`.
    columns: list[ColumnSpec]
    details: Part | None
    headers: list[list[Index]]
    tables: list[TableRecord]
    samples: list[SampleRecord]
    models: list[ModelRecord]
    table: Index | None
    model: Index | None
    variants: list[VariantRecord]
    forest: ForestRecord | None
    folded: list[Index] | None
    openings: list[Opening]
    colouring: str = ""
    view: View = View()
    seal: SealRecord | None = None
    # Those that the open tree gives away, so that an export can ask without reading the rows.
    identifiers: list[str] | None = None


Details = dict[Index, ColumnSpec]

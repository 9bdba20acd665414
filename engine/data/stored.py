"""Typed cells as their file stores them, for projects in format 1. See `ColumnSpec.as_stored`."""

from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pyarrow as pa

from engine.arrays import Floats
from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.findings import Declared
from engine.data.inference import kinds
from engine.data.table import ColumnSpec, Kind
from engine.data.text import DAY
from engine.data.values import labels, times
from engine.data.values.objects import text_cells
from engine.data.values.percentages import fraction_of

_SUFFIXES = {
    "text": ".csv .tsv .tab .txt .dat .data .json .jsonl .arff",
    "sheet": ".xlsx .xlsm .xlsb .xls .ods",
    "typed": ".parquet .feather .sav .dta .sas7bdat .sqlite .db",
}
# A number that is spelled longer than this, and fits in 32 bits, was widened.
_LONGEST_TYPED = 13


def with_origin(spec: ColumnSpec, file_names: list[str]) -> ColumnSpec:
    """Format 1 says of a project's files only what they were called."""
    if not spec.as_stored or spec.stored_in:
        return spec
    if not file_names:
        return replace(spec, stored_in="unknown")
    suffixes = {PurePath(name.lower()).suffix for name in file_names}
    return replace(
        spec, stored_in=next((kind for kind, own in _SUFFIXES.items() if suffixes <= {*own.split()}), "")
    )


def decimal_cuts(cuts: Floats) -> Floats:
    """A cut at 4.699999809265137 rises to 4.7, so that other files' 4.7 goes with its own.

    No 32-bit number lies between the two, so no row of the training file moves.
    """
    with np.errstate(over="ignore"):
        singles, raised = cuts.astype(np.float32), cuts.copy()
    for at in np.flatnonzero((singles == cuts) & (cuts != np.floor(cuts))):
        if len(str(cuts[at])) > _LONGEST_TYPED:
            raised[at] = max(cuts[at], float(str(singles[at])))
    return raised


def _fractions(cells: Cells) -> Cells:
    different, positions = arrow.distinct(cells)
    stored = text_cells([text and fraction_of(text) for text in different.to_pylist()])
    return stored.take(arrow.from_numpy(positions))


def _durations(cells: Cells, spec: ColumnSpec) -> Cells:
    """Their seconds or, where SPSS, Stata and SAS files were read, the time of day that they come to."""
    seconds, learned = times.parse_times(cells), times.parse_times(arrow.from_texts(spec.labels))
    if np.isnan(learned).all():
        pairs = zip(seconds.tolist(), cells.to_pylist(), strict=True)
        return text_cells([count if count == count else text for count, text in pairs])
    wrapped = seconds % DAY
    if (learned < DAY).all() and np.isin(wrapped[wrapped == wrapped], learned).all():
        return times.time_cells(wrapped)
    return cells


def stored_cells(cells: Cells, spec: ColumnSpec, declared: Declared, from_sheet: bool) -> Cells:
    if not spec.as_stored or spec.kind in (Kind.DATE, Kind.TIME):
        return cells
    if pa.types.is_float32(cells.type) and spec.widens:
        wide = cells.cast(pa.float64())
        # Stata's floats were widened before they became labels, and Parquet's were not.
        if spec.kind.has_labels:
            only_wide = set(labels.spellings(wide)[0]).difference(labels.spellings(cells)[0])
            return cells if only_wide.isdisjoint(spec.labels) else wide
        return wide
    if from_sheet and arrow.is_text(cells) and arrow.holds_any(cells, b"%"):
        has_signs = spec.unit == "%" or any(label.endswith("%") for label in spec.labels)
        # Where the signs stay, scoring asks what they mean. Labels show it for themselves.
        was_sheet = spec.stored_in == "sheet" or (spec.kind.has_labels and spec.stored_in in ("", "unknown"))
        return _fractions(cells) if was_sheet and not has_signs else cells
    is_timed = declared.kind is Kind.TIME or (from_sheet and kinds.likely_kind(cells, ()) is Kind.TIME)
    return _durations(cells, spec) if is_timed else cells

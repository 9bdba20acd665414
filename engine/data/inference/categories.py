"""Reading one column's cells as a category or as an ordered column."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Floats, Ints
from engine.data import arrow
from engine.data.arrow import Cells, is_text
from engine.data.findings import Declared, Findings
from engine.data.names import folded
from engine.data.table import Column, ColumnSpec, Kind
from engine.data.text import quoted, some, some_quoted
from engine.data.values import labels
from engine.data.values.numbers import ALWAYS_BLANK
from engine.errors import InputError
from engine.notes import Wording

_PUT_IN_ORDER = Wording(
    "put-in-order",
    "{column} was put in order{how}: {order}.",
    "--order gives another.",
    "Double-click it in the Columns panel to give another.",
)
_MERGED = Wording("merged-spellings", "{column}: spellings of the same value were merged: {examples}.")


def _given_order(spec: ColumnSpec, present: list[str]) -> tuple[str, ...]:
    """The order that the user gave, in the file's own spelling."""
    if len(set(spec.labels)) < len(spec.labels):
        raise InputError(f"The order for {quoted(spec.name)} names a value twice.")
    ordered = list(spec.labels)
    left_out = []
    for label, position in zip(present, labels.label_positions(spec, present), strict=True):
        if position < len(ordered):
            ordered[int(position)] = label
        else:
            left_out.append(label)
    if left_out:
        raise InputError(f"The order for {quoted(spec.name)} leaves out {some_quoted(left_out)}.")
    return tuple(ordered)


def _ordered(
    spec: ColumnSpec, present: list[str], declared: list[str], findings: Findings
) -> tuple[str, ...]:
    if spec.labels:
        return _given_order(spec, present)
    if declared:
        ranks = {label: rank for rank, label in reversed(list(enumerate(declared)))}
        return tuple(sorted(labels.natural_order(present), key=lambda label: ranks.get(label, len(ranks))))
    if spec.kind is Kind.CATEGORY or not present:
        return tuple(labels.natural_order(present))
    sensible = labels.sensible_order(present)
    how = "" if sensible else " as the values first appear"
    shown = some(sensible or present, 8).replace("\n", " ")
    findings.notes.append(_PUT_IN_ORDER(column=spec.name, how=how, order=shown))
    return tuple(sensible or present)


def _begins_with_identifiers(cells: Cells) -> bool:
    """Then so few cells repeat that setting the repeats aside would cost more than it saves."""
    repeats = labels.MOST_TIDIED // 20
    # A few cells are enough to rule most columns out.
    return len(cells) > labels.MOST_TIDIED and all(
        pc.count_distinct(cells.slice(0, different + repeats)).as_py() > different
        for different in (repeats, labels.MOST_TIDIED)
    )


def _identifiers(cells: Cells, spec: ColumnSpec) -> tuple[ColumnSpec, Floats]:
    """In character order, and all in Arrow, as Python would take ten times as long as reading the file."""
    texts = arrow.trimmed(cells)
    is_blank = arrow.among(texts, [*spec.blank_texts, *ALWAYS_BLANK])
    blanks = dict.fromkeys((*spec.blank_texts, *pc.unique(arrow.kept(texts, is_blank)).to_pylist()))
    different, values = arrow.ranked(arrow.blanked(texts, is_blank))
    return replace(spec, labels=tuple(different.to_pylist()), blank_texts=tuple(blanks)), values


def _are_identifiers(cells: Cells, spec: ColumnSpec) -> bool:
    """Both in training, where a copy without rows lists none of them, and in these cells."""
    is_tidied = spec.ignores_case or spec.aliases or spec.blank_numbers
    if spec.kind is not Kind.CATEGORY or is_tidied or 0 < len(spec.labels) <= labels.MOST_TIDIED:
        return False
    return is_text(cells) and _begins_with_identifiers(cells)


def identifier_positions(cells: Cells, spec: ColumnSpec, marks: Collection[str]) -> Floats | None:
    """Each cell's position among the labels, or past them. None unless both are of identifiers."""
    if not _are_identifiers(cells, spec):
        return None
    texts = arrow.trimmed(cells)
    places = arrow.to_floats(pc.index_in(texts, arrow.from_texts(spec.labels)))
    is_unseen = np.isnan(places)
    is_blank = arrow.to_bools(texts.is_null()) | arrow.among(texts, spec.blank_texts)
    is_blank |= is_unseen & arrow.among(texts, [*ALWAYS_BLANK, *marks])
    return np.where(is_blank, np.nan, np.where(is_unseen, len(spec.labels), places))


def new_identifiers(cells: Cells, spec: ColumnSpec) -> tuple[ColumnSpec, Floats] | None:
    """Cells that are none of the labels, as further labels. None unless they are identifiers."""
    if not _are_identifiers(cells, spec):
        return None
    different, values = arrow.ranked(arrow.trimmed(cells))
    return replace(spec, labels=(*spec.labels, *different.to_pylist())), values + len(spec.labels)


def _column(spec: ColumnSpec, values: Floats, positions: Ints | None = None) -> Column:
    """From each row's value or, given their positions, from those of the different cells."""
    if spec.has_blanks != np.isnan(values).any():
        spec = replace(spec, has_blanks=not spec.has_blanks)
    return Column(spec, values if positions is None else values.take(positions))


def labelled_column(cells: Cells, spec: ColumnSpec, declared: Declared, findings: Findings) -> Column:
    """The cells as a category or an ordered column. The spec's labels, if any, are the user's order."""
    is_free = spec.kind is Kind.CATEGORY and not declared.labels
    if is_free and is_text(cells) and _begins_with_identifiers(cells):
        return _column(*_identifiers(cells, spec))
    different, positions = arrow.distinct(cells)
    if is_free and is_text(different) and len(different) - different.null_count > labels.MOST_TIDIED:
        return _column(*_identifiers(different, spec), positions)
    texts = labels.tidy_texts(different)
    usual = [text for text in ALWAYS_BLANK if text in texts and text not in dict(declared.labels)]
    if usual:
        spec = replace(spec, blank_texts=tuple(dict.fromkeys((*spec.blank_texts, *usual))))
    blank = np.isnan(labels.label_positions(replace(spec, labels=()) if spec.labels else spec, texts))
    cleaned = labels.whole_numbers(
        ["" if gone else labels.unescaped(text) for text, gone in zip(texts, blank, strict=True)]
    )
    named = dict(declared.labels)
    counts: Counter[str] = Counter()
    # Rows are counted only to choose among the spellings of one value.
    spellings = {named.get(text, text) for text in cleaned}
    are_distinct = len(set(map(folded, spellings))) == len(spellings)
    rows = [1] * len(cleaned) if are_distinct else np.bincount(positions).tolist()
    for text, count in zip(cleaned, rows, strict=True):
        counts[named.get(text, text)] += count
    del counts[""]
    present, merged, ignores_case = labels.merge_spellings(counts)
    if merged:
        examples = some([" = ".join(map(quoted, group[:3])) for group in merged[:3]], 3, len(merged))
        findings.notes.append(_MERGED(column=spec.name, examples=examples))
    spec = replace(spec, ignores_case=ignores_case)
    ordered = _ordered(spec, present, list(named.values()), findings)
    aliases = tuple((cell, label) for cell, label in named.items() if cell != label and label in counts)
    aliases += tuple(
        (text, label) for text, label in zip(texts, cleaned, strict=True) if label not in ("", text)
    )
    aliases += tuple(
        (text, group[0]) for group in merged for text in group[1:] if text.lower() != group[0].lower()
    )
    spec = replace(spec, labels=ordered, aliases=aliases)
    return _column(spec, labels.label_positions(spec, texts), positions)


def positions_in(cells: Cells, spec: ColumnSpec) -> Floats:
    """No guesses: the spec says which label each cell is."""
    texts, positions = labels.spellings(cells)
    return labels.label_positions(spec, texts)[positions]

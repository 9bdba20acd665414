"""What may leave with a tree. A column lists every label of the table, and a split only some."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Bools
from engine.data.filters import LIST_TESTS, parse_test
from engine.data.formulas.columns import made_from, with_sources
from engine.data.formulas.terms import parsed
from engine.data.names import meant
from engine.data.profile import is_identifier
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import counted, some_quoted
from engine.data.values.labels import label_positions
from engine.data.values.numbers import ALWAYS_BLANK, BLANK_MARKS, NOT_VALUES
from engine.export.formats import FORMATS, SCORING, Group
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.tree.value_order import ValueOrders

# Enough for no label to count as rare.
_ROWS_A_LABEL = 50
_SINGLE_ROWS = Wording(
    "single-row-leaves",
    "{tree} has {leaves} with a single {role} row, such as node {node}. "
    "The figures of such a leaf are that row's own values.",
)


def identifiers_in(model: Model) -> list[str]:
    """The identifier columns whose values the splits, the classes or the row filter give away."""
    tree = model.tree
    shown = [*tree.used_columns, *([tree.target] if tree.classes else [])]
    if not model.has_rows:
        return [
            column.name for column in _stand_ins(tree.columns[at] for at in shown) if is_identifier(column)
        ]
    table = model.data.table
    names = [table.columns[at].name for at in shown if is_identifier(table.columns[at])]
    filters = (*model.settings.where, *model.settings.holdout_where)
    names += _identifiers_in_formulas(model)
    return list(dict.fromkeys([*names, *identifiers_in_filter(table, filters)]))


def _identifiers_in_formulas(model: Model) -> list[str]:
    """A formula that holds a text may name someone."""
    table = model.data.table
    naming = [name for name in model.derived_columns if parsed(table[name].spec.formula).has_text]
    sources = with_sources(table.specs, naming)
    return [spec.name for spec in sources if spec.kind.has_labels and is_identifier(table[spec.name])]


def _stand_ins(specs: Iterable[ColumnSpec]) -> Iterator[Column]:
    """Without the rows, only a column's name and its labels can tell."""
    for spec in specs:
        if spec.labels:
            yield Column(spec, np.repeat(np.arange(len(spec.labels), dtype=np.float64), _ROWS_A_LABEL))


def identifiers_in_filter(table: Table, where: Sequence[str]) -> list[str]:
    tests = (parse_test(table, text) for text in where)
    naming = (test.column for test in tests if test.test in ("=", "!=", *LIST_TESTS))
    return [name for name in naming if is_identifier(table[name])]


def identifier_words(names: Sequence[str]) -> str:
    return f"This would give away values of {some_quoted(names, 5)}, which identify people or records."


def single_row_notes(model: Model, name: str = "The tree", with_holdout: bool = True) -> list[Note]:
    """One note, if the figures of a leaf would give away a row."""
    if model.lacks_counts:
        return []
    leaves, sides = model.tree.leaves, {"training": model.train}
    if with_holdout and model.holdout is not None:
        sides["holdout"] = model.holdout
    alone = {role: side.rows[leaves] == 1 for role, side in sides.items()}
    found = leaves[np.any(list(alone.values()), axis=0)]
    if not len(found):
        return []
    roles = " or ".join(role for role in alone if alone[role].any())
    return [_SINGLE_ROWS(tree=name, leaves=counted(len(found), "leaf", "leaves"), role=roles, node=found[0])]


def single_rows_in_export(model: Model, format_name: str) -> list[Note]:
    """A picture hides nothing from whoever looks at it, and code that scores has no holdout figures."""
    if FORMATS[format_name].group is Group.PICTURE and format_name != "pptx":
        return []
    return single_row_notes(model, with_holdout=format_name not in SCORING)


def with_named_labels(model: Model, keeps_sources: bool = False) -> Model:
    """The same tree, whose categories have only the labels that its splits name. Pruned splits go.

    Any other label takes the branch for unseen values, as it did. An ordered column keeps its whole scale,
    which its cuts refer to. Rows that are at hand are coded again to match. `keeps_sources` leaves
    the columns that formulas read whole, for a writer of code that picks the labels it needs.
    """
    tree = model.tree
    open_branches = np.where(tree.is_current & ~tree.is_leaf, tree.shape.branches, 0)
    shape = replace(tree.shape, branches=open_branches).renumbered(np.arange(len(tree.shape)))
    key_columns, keys = np.repeat(shape.column, shape.key_count), shape.keys.copy()
    specs, table = list(tree.columns), model.data.table if model.has_rows else None
    columns = list(table.columns) if table else []
    asked = [tree.columns[at].name for at in tree.used_columns]
    used = with_sources(tree.columns, [*asked, *model.derived_columns])
    names = {spec.name for spec in used if not (keeps_sources and made_from(used, [spec.name]))}
    for at, spec in enumerate(tree.columns):
        if spec.kind is not Kind.CATEGORY or at == tree.target or spec.name not in names:
            continue
        own = key_columns == at
        named = keys[own].astype(np.intp)
        is_named = np.bincount(named, minlength=len(spec.labels)) > 0
        kept = _needed_labels(spec, is_named | _named_by_formulas(spec, used))
        if kept.all():
            continue
        specs[at] = _with_labels(specs[at], kept)
        unseen = len(specs[at].labels)
        # The last two entries serve a value that was unseen already, and a blank.
        codes = np.append(np.where(kept, np.cumsum(kept) - 1, unseen), [unseen, np.nan])
        keys[own] = codes[named]
        if columns:
            columns[at] = Column(specs[at], codes[columns[at].codes])
    if tuple(specs) == tree.columns:
        return model
    # The rows that these are counted from have the old codes.
    orders = ValueOrders(tree.counted_orders())
    estimates = replace(tree.estimates, shape=replace(shape, keys=keys), value_orders=orders)
    tree = replace(tree, columns=tuple(specs), estimates=estimates)
    if not model.has_rows:
        return replace(model, tree=tree)
    recoded = replace(model.data.table, columns=tuple(columns))
    return replace(model, tree=tree, problem=replace(model.data, table=recoded))


def _named_by_formulas(spec: ColumnSpec, used: Sequence[ColumnSpec]) -> Bools:
    """The labels that formulas spell out, and those whose text they could not learn from a file's codes."""
    readers = made_from(used, [spec.name])
    terms = [term for each in used if each.name in readers for term in parsed(each.formula).walk()]
    wanted = {meant(term.text, spec.labels) for term in terms if term.operation == "text"}
    wanted.update(label for _, label in spec.aliases if readers)
    return np.array([label in wanted for label in spec.labels], bool)


def _needed_labels(spec: ColumnSpec, named: Bools) -> Bools:
    """A label stays if it would otherwise be read as a blank or as another label, as NA or 007 can be."""
    fewer = _with_labels(spec, named)
    is_mark = [label in ALWAYS_BLANK or label in BLANK_MARKS for label in spec.labels]
    return np.asarray(named | is_mark | (label_positions(fewer, spec.labels) != len(fewer.labels)))


def _with_labels(spec: ColumnSpec, kept: Bools) -> ColumnSpec:
    labels = dict.fromkeys(label for label, is_kept in zip(spec.labels, kept, strict=True) if is_kept)
    aliases = tuple(alias for alias in spec.aliases if alias[1] in labels)
    return replace(spec, labels=tuple(labels), aliases=aliases, has_unlisted=True)


def without_strays(spec: ColumnSpec, model: Model) -> ColumnSpec:
    """Stray words among numbers are cells of the table, unlike the marks that stand for a blank.

    So are values that were relabelled, and that the column no longer lists.
    """
    listed = set(spec.values_to_label)
    labels = tuple(pair for pair in spec.display.labels if pair[0] in listed)
    spec = replace(spec, display=replace(spec.display, labels=labels))
    if not model.has_rows or spec.kind.has_labels:
        return spec
    marks = {*NOT_VALUES, *model.data.table.options.blanks_of(spec.name)}
    return replace(spec, blank_texts=tuple(text for text in spec.blank_texts if text in marks))

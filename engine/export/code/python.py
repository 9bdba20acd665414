"""The tree as a Python module that needs no packages. The tree is a table in it, so any depth works."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Mapping, Sequence

from engine.analysis.leaf_columns import NO_COLUMNS, LeafColumns
from engine.data.inference.kinds import SECONDS
from engine.data.table import Kind
from engine.data.text import date_text, exact_number
from engine.data.values import dates, labels, numbers, times
from engine.data.values.numbers import ALWAYS_BLANK, NOT_VALUES
from engine.export.captions import summary
from engine.export.code.cleaning import BLANK, Cleaning, Cleanings
from engine.export.code.expressions import in_order
from engine.export.code.formulas import Derived, Formulas, formula_lines
from engine.export.code.python_formulas import function_lines
from engine.export.records import class_entries, current_splits
from engine.export.steps import branch_of_label
from engine.export.templating import render
from engine.learning.maker import every_gap
from engine.learning.model import Model
from engine.tree.names import described_nodes, description
from engine.tree.split import Split
from engine.tree.tree import Tree

# The module reads cells by the same patterns as Treewright does.
_SPELLINGS = {
    "not_values": sorted({"", *NOT_VALUES}),
    "escaped": labels.ESCAPED.pattern,
    "code_patterns": {"comma": labels.COMMA_NUMBER, "number": labels.NUMBER, "clock": labels.CLOCK},
    "day_number": dates.DAY_NUMBER,
    "infinity": numbers.INFINITY,
    "number_patterns": {
        "_NUMBER": numbers.PARTS.replace(r"[\pL/]", r"(?:\pL|/)").replace(r"\pL", r"[^\W\d_]"),
        "_CURRENCY": numbers.CURRENCY,
        "_DASH_FOR_ZERO": numbers.DASH_FOR_ZERO,
    },
    "digits": {mark: numbers.spelling(mark) for mark in ".,"},
    "suffixes": numbers.SUFFIXES,
    "date_pattern": dates.PARTS,
    "months": dates.MONTH_NUMBERS,
    "time_patterns": {
        "_CLOCK": times.CLOCK,
        "_LAP": times.LAP,
        "_HALF_DAY": times.HALF_DAY,
        "_UNITS": times.UNITS,
    },
}


def python_module(model: Model, cleanings: Cleanings, added: LeafColumns = NO_COLUMNS) -> str:
    tree = model.tree
    annotations = {node: description(tree, node) for node in described_nodes(tree)}
    for said in annotations.values():
        said["set_by_hand"] = said.pop("overridden")
    kinds = {"label" if c.spec.kind.has_labels else c.spec.kind.value for c in cleanings.values()}
    units = {cleaning.spec.unit for cleaning in cleanings.values()}
    formulas, splits, gaps = Formulas(cleanings), current_splits(tree), every_gap(model.maker, tree)
    stops = {(gap.node, gap.is_blank): ~at for at, gap in enumerate(gaps)}
    derived = {at: formulas.column(at) for at in cleanings.derived}
    named: dict[int, set[int]] = {at: set() for at in cleanings}
    for each in in_order(own.value for own in derived.values()):
        if each.operation == "meets":
            named[each.column].update(each.detail.codes)
    for split in splits.values():
        named.get(split.column, set()).update(*split.groups)
    return render(
        "code/module.py.jinja",
        about=[*summary(model), *formula_lines(cleanings)],
        classes=tree.classes,
        has_probabilities=bool(model.probable_classes),
        kinds=kinds | {"time"} if SECONDS in units else kinds,
        has_percent="%" in units,
        has_seconds=SECONDS in units,
        columns=[(cleaning.spec.name, _reader(cleaning, named[at])) for at, cleaning in cleanings.items()],
        formulas={tree.columns[at].name: function_lines(own.value, cleanings) for at, own in derived.items()},
        splits=[
            _split_line(tree, node, split, derived.get(split.column), stops) for node, split in splits.items()
        ],
        stops={~at: gap.words(tree) for at, gap in enumerate(gaps)},
        leaves=_leaf_lines(model),
        annotations=annotations,
        added=added,
        event=model.event_name,
        **_SPELLINGS,
    )


def _reader(cleaning: Cleaning, named: Collection[int]) -> str:
    spec = cleaning.spec
    if spec.kind.has_labels:
        return _label_reader(cleaning, named)
    blanks = [text.strip() for text in cleaning.meanings if text.strip() not in ("", *NOT_VALUES)]
    if spec.kind is Kind.DATE:
        years = ", takes_years=False" if cleaning.has_stray_numbers else ""
        return f"_date({spec.date_order!r}, {cleaning.first_year}, {_set(blanks)}{years})"
    if spec.kind is Kind.TIME:
        return f"_time({spec.minutes_first}, {_set(blanks)})"
    marks = numbers.marks_to_try(spec.decimal, spec.only_points)
    rules = [repr(marks), repr(spec.unit), _set([*blanks, *spec.blank_numbers])]
    if spec.has_suffixes:
        rules.append("has_suffixes=True")
    if cleaning.needs_percent_sign:
        rules.append("takes_bare=False")
    if spec.widens:
        rules.append("widens=True")
    reader = f"_number({', '.join(rules)})"
    return f"_either(_time({spec.minutes_first}, ()), {reader})" if spec.unit == SECONDS else reader


def _set(items: Sequence[object]) -> str:
    return f"{{{', '.join(map(repr, items))}}}" if items else "()"


def _label_reader(cleaning: Cleaning, named: Collection[int]) -> str:
    """`named` are the labels that splits and formulas name."""
    spec = cleaning.spec
    meanings = cleaning.placed_words | dict.fromkeys(ALWAYS_BLANK, BLANK)
    meanings |= {unicodedata.normalize("NFC", text.strip()): code for text, code in cleaning.meanings.items()}
    if cleaning.is_source and spec.kind is Kind.CATEGORY:
        # The others serve as they are written, unless they would be taken for a blank or another code.
        kept = {BLANK, *named, *(meanings[text] for text in ALWAYS_BLANK)}
        meanings = {
            text: code
            for text, code in meanings.items()
            if code in kept or (cleaning.has_twin_codes and labels.code_number(text) is not None)
        }
    known = {text: None if code == BLANK else spec.labels[code] for text, code in meanings.items()}
    rules = f"{known!r}, is_loose={len(spec.labels) <= labels.MOST_TIDIED}, ignores_case={spec.ignores_case}"
    if spec.kind is Kind.ORDERED:
        rules += f", order={spec.labels!r}, midpoints={cleaning.midpoints!r}"
    return f"_label({rules})"


def _split_line(
    tree: Tree, node: int, split: Split, derived: Derived | None, stops: Mapping[tuple[int, bool], int]
) -> str:
    """`stops` take the place of children, by the node and whether they are for blanks."""
    spec, children = tree.columns[split.column], tree.children(node)
    if spec.kind.has_labels:
        keys = derived.keys if derived else spec.labels
        named = branch_of_label(split, spec)
        if (node, False) in stops:
            named |= dict.fromkeys(split.groups[split.unseen], split.unseen)
        branches = {keys[code]: children[branch] for code, branch in named.items()}
        question = f"{branches!r}, {stops.get((node, False), children[split.unseen])}"
    else:
        is_date = spec.kind is Kind.DATE and not derived
        cuts = [f"_moment({date_text(cut)!r})" if is_date else exact_number(cut) for cut in split.cuts]
        question = f"({', '.join(cuts)}{',' if len(cuts) == 1 else ''}), {children[0]}"
    return f"{node}: ({spec.name!r}, {question}, {stops.get((node, True), children[split.blank])})"


def _leaf_lines(model: Model) -> list[str]:
    tree, leaves = model.tree, model.tree.leaves.tolist()
    if not model.probable_classes:
        return [f"{leaf}: {tree.predicted(leaf)!r}" for leaf in leaves]
    entries = class_entries(tree, tree.train.entry_weight / tree.train.weight[tree.train.entry_node])
    return [
        f"{leaf}: ({tree.predicted(leaf)!r}, {tuple(entries[tree.estimates.basis[leaf]])!r})"
        for leaf in leaves
    ]

"""The tree as a Python module that needs no packages. The tree is a table in it, so any depth works."""

from __future__ import annotations

from collections.abc import Mapping

from engine.data.names import folded
from engine.data.numbers import ALWAYS_BLANK, NOT_VALUES
from engine.data.table import Kind
from engine.data.text import date_text, exact_number
from engine.export.captions import is_overridden, marked_nodes, summary
from engine.export.cleaning import BLANK, Cleaning
from engine.export.records import class_entries, current_splits
from engine.export.steps import branch_of_label
from engine.export.templating import render
from engine.model import Model
from engine.tree.split import Split
from engine.tree.tree import Tree


def python_module(model: Model, cleanings: Mapping[int, Cleaning]) -> str:
    tree = model.tree
    marks = {
        node: {
            "name": tree.mark(node).name,
            "note": tree.mark(node).note,
            "set_by_hand": is_overridden(tree, node),
        }
        for node in marked_nodes(tree)
    }
    return render(
        "module.py.jinja",
        about=summary(model),
        classes=tree.classes,
        kinds={"label" if c.spec.kind.has_labels else c.spec.kind.value for c in cleanings.values()},
        not_values=sorted({"", *NOT_VALUES}),
        columns=[(cleaning.spec.name, _reader(cleaning)) for cleaning in cleanings.values()],
        splits=[_split_line(tree, node, split) for node, split in current_splits(tree).items()],
        leaves=_leaf_lines(tree),
        marks=marks,
    )


def _reader(cleaning: Cleaning) -> str:
    spec = cleaning.spec
    if spec.kind.has_labels:
        key = folded if cleaning.ignores_case else str.strip
        meanings = dict.fromkeys(map(key, ALWAYS_BLANK), BLANK) | {
            key(t): m for t, m in cleaning.meanings.items()
        }
        known = {text: None if code == BLANK else spec.labels[code] for text, code in meanings.items()}
        return f"_label, {cleaning.ignores_case}, {known!r}"
    blanks = [text.strip() for text in cleaning.meanings if text.strip() not in ("", *NOT_VALUES)]
    if spec.kind is Kind.DATE:
        return f"_date, {spec.date_order!r}, {blanks!r}"
    return f"_number, {spec.decimal!r}, {spec.unit!r}, {[*blanks, *spec.blank_numbers]!r}"


def _split_line(tree: Tree, node: int, split: Split) -> str:
    spec, children = tree.columns[split.column], tree.children(node)
    if spec.kind.has_labels:
        branches = {
            spec.labels[code]: children[branch] for code, branch in branch_of_label(split, spec).items()
        }
        question = f"{branches!r}, {children[split.unseen]}"
    else:
        is_date = spec.kind is Kind.DATE
        cuts = [f"_moment({date_text(cut)!r})" if is_date else exact_number(cut) for cut in split.cuts]
        question = f"({', '.join(cuts)}{',' * (len(cuts) == 1)}), {children[0]}"
    return f"{node}: ({spec.name!r}, {question}, {children[split.blank]})"


def _leaf_lines(tree: Tree) -> list[str]:
    leaves = tree.leaves.tolist()
    if not tree.classes:
        return [f"{leaf}: {tree.predicted(leaf)!r}" for leaf in leaves]
    entries = class_entries(tree, tree.train.entry_weight / tree.train.weight[tree.train.entry_node])
    return [
        f"{leaf}: ({tree.predicted(leaf)!r}, {tuple(entries[tree.fit.basis[leaf]])!r})" for leaf in leaves
    ]

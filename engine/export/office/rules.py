"""One rule a leaf, as text, Markdown, CSV or an Excel workbook."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from engine.analysis.node_measures import NumberStyle
from engine.analysis.prediction import prediction_cells
from engine.analysis.rules import RuleColumn, RuleFilter, chosen_leaves, rule_columns
from engine.data import arrow
from engine.data.names import free_names
from engine.data.table import Kind
from engine.data.text import exact_number
from engine.data.writing import add_sheet, workbook, write_csv
from engine.export.captions import heading, one_line, remark, summary_over_shares
from engine.export.writing import Export
from engine.learning.maker import gaps_of, past_gaps
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.tree.conditions import Membership, Rule, all_rules
from engine.tree.names import described_nodes, node_name
from engine.tree.tree import Tree
from engine.tree.words import beyond_flag, list_item, rule_writer

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<|&~$#]")
_CELL_FORMATS = {NumberStyle.COUNT: "#,##0", NumberStyle.SHARE: "0.0%", NumberStyle.RATIO: "0.00"}
_OTHER_COLUMNS = (
    "leaf",
    "rule",
    "prediction",
    "action",
    "also takes",
    "name",
    "note",
    "set by hand",
    "within",
)
_NO_RULES = Wording("no-rules", "No rule passes the filter, so the file has none.")


def write_rules(export: Export) -> list[Note]:
    book = _book(export)
    return export.save_text(book.text(), book.notes)


def write_markdown(export: Export) -> list[Note]:
    book = _book(export)
    return export.save_text(book.markdown(), book.notes)


def write_table(export: Export) -> list[Note]:
    book = _book(export, for_people=False)
    return book.notes + write_csv(book.cells(), export.path, export.progress.part(0.6, 1), for_excel=True)


def write_workbook(export: Export) -> list[Note]:
    book = _book(export)
    book.save_workbook(export.path, export.progress.part(0.6, 1))
    return book.notes


def _book(export: Export, for_people: bool = True) -> RuleBook:
    return RuleBook(export.model, export.options.keep, export.progress.part(0, 0.6), for_people)


def also_takes(tree: Tree, rule: Rule, for_people: bool = False) -> str:
    """What a rule admits in new data beyond its words: values of a sort that the table did not have."""
    blank, unseen, numbers = [], [], []
    for column, condition in rule.items():
        spec = tree.columns[column]
        if condition.blank and not spec.has_blanks:
            blank.append(spec.heading)
        # An ordered column's unseen values go by their place on its scale.
        if isinstance(condition, Membership) and condition.negated and spec.kind is Kind.CATEGORY:
            unseen.append(spec.heading)
        if spec.is_flag and (words := beyond_flag(spec, condition, for_people)):
            numbers.append(words)
    parts = (("blank ", blank), ("unseen ", unseen))
    return "; ".join([sort + ", ".join(map(list_item, names)) for sort, names in parts if names] + numbers)


@dataclass(frozen=True)
class _Entry:
    leaf: int
    words: str
    also: str


class RuleBook:
    """The chosen leaves' rules, ready to be written in any form."""

    def __init__(self, model: Model, keep: RuleFilter, progress: Progress, for_people: bool) -> None:
        self.model, self.tree, self.keep = model, model.tree, keep
        self.leaves = chosen_leaves(model, keep)
        self.measured = rule_columns(model, self.leaves, keep.best_for)
        self.notes = [] if len(self.leaves) else [_NO_RULES()]
        wanted = {leaf: place for place, leaf in enumerate(self.leaves.tolist())}
        self.entries: list[_Entry] = []
        write = rule_writer(self.tree, for_people)
        gaps = gaps_of(model.maker, self.tree)
        for node, rule in all_rules(self.tree):
            if node in wanted:
                if not len(self.entries) % 1000:
                    progress.report(len(self.entries) / len(wanted), "Writing the rules")
                if gaps:
                    rule = past_gaps(gaps, self.tree, self.tree.shape.path(node), rule)
                self.entries.append(_Entry(node, write(rule), also_takes(self.tree, rule, for_people)))
        self.entries.sort(key=lambda entry: wanted[entry.leaf])

    @cached_property
    def preface(self) -> list[str]:
        lines = summary_over_shares(self.model)
        if len(self.leaves) < len(self.tree.leaves):
            tests = [] if self.keep.predicts is None else [f"predict {self.keep.predicts}"]
            if self.keep.least_rows > 0:
                tests.append(f"have at least {self.keep.least_rows:,} rows")
            count = f"{len(self.leaves):,} of {len(self.tree.leaves):,} rules"
            lines.append(one_line(f"Only the {count} that {' and '.join(tests)}"))
        if self.keep.best_for is not None:
            lines.append(one_line(f"Ranked by the rate of {self.keep.best_for}, highest first"))
        return lines

    def _with_caveat(self, name: str, column: RuleColumn) -> str:
        """The holdout's count of rows is no score, so editing does not flatter it."""
        caveat = self.model.holdout_caveat
        is_seen = caveat and column.is_holdout and column.measure.key != "rows"
        return f"{name} ({caveat})" if is_seen else name

    @cached_property
    def _column_names(self) -> list[str]:
        """Of the measures. The user's may be called what another column is."""
        return free_names([self._with_caveat(each.name, each) for each in self.measured], _OTHER_COLUMNS)[0]

    def _headings(self) -> list[str]:
        return [self._with_caveat(heading(self.model, column), column) for column in self.measured]

    def _measure_texts(self) -> Iterator[tuple[str, ...]]:
        texts = (map(cache(column.style.text), column.values.tolist()) for column in self.measured)
        return zip(*texts, strict=True) if self.measured else iter([()] * len(self.entries))

    def _prediction(self, leaf: int) -> str:
        predicted = self.tree.predicted(leaf)
        if isinstance(predicted, str):
            return self.tree.prediction_text(leaf)
        # Enough digits to tell leaves apart, however far from zero the target lies.
        spread = float(self.model.train.variance[0]) ** 0.5
        is_fine = abs(predicted) > 100 * spread or self.tree.is_overridden(leaf)
        return exact_number(predicted) if is_fine else self.tree.prediction_text(leaf)

    def _branch_remarks(self) -> list[str]:
        inner = (node for node in described_nodes(self.tree) if not self.tree.is_leaf[node])
        return [f"Node {node}: {remark(self.tree, node)}" for node in inner]

    def text(self) -> str:
        target, headings = self.tree.target_spec.heading, self._headings()
        lines = list(self.preface)
        for entry, texts in zip(self.entries, self._measure_texts(), strict=True):
            said = remark(self.tree, entry.leaf)
            lines += ["", f"Leaf {entry.leaf}: {said}" if said else f"Leaf {entry.leaf}"]
            lines.append(one_line(f"  IF {entry.words}"))
            lines.append(one_line(f"  THEN {target} = {self._prediction(entry.leaf)}"))
            if action := self.tree.action_name(entry.leaf):
                lines.append(one_line(f"  ACTION {action}"))
            if figures := [f"{name} {text}" for name, text in zip(headings, texts, strict=True)]:
                lines.append("  " + " · ".join(figures))
            if entry.also:
                lines.append(one_line(f"  also takes {entry.also}"))
        if remarks := self._branch_remarks():
            lines += ["", *remarks]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        def literal(text: str) -> str:
            return _MARKDOWN_SIGNS.sub(r"\\\g<0>", one_line(text))

        first, *rest = map(literal, self.preface)
        has_remarks = bool(described_nodes(self.tree))
        names = ["leaf", "rule", literal(self.tree.target_spec.heading), *map(literal, self._headings())]
        last = ["also takes", "remarks"] if has_remarks else ["also takes"]
        last += ["action"] if self.tree.actions else []
        aligns = ["--:", "---", "---", *["--:"] * len(self.measured), *["---"] * len(last)]
        rows = [names + last, aligns]
        for entry, texts in zip(self.entries, self._measure_texts(), strict=True):
            predicted = literal(self._prediction(entry.leaf))
            rows.append([str(entry.leaf), literal(entry.words), predicted, *texts, literal(entry.also)])
            if has_remarks:
                rows[-1].append(literal(remark(self.tree, entry.leaf)))
            if self.tree.actions:
                rows[-1].append(literal(self.tree.action_name(entry.leaf)))
        lines = [f"# {first}", "", *(f"- {line}" for line in rest), ""]
        lines += ["| " + " | ".join(row) + " |" for row in rows]
        if remarks := self._branch_remarks():
            lines += ["", *(f"- {literal(line)}" for line in remarks)]
        return "\n".join(lines) + "\n"

    def cells(self) -> pa.Table:
        tree, leaves = self.tree, self.leaves.tolist()
        columns = {
            "leaf": arrow.from_numpy(self.leaves.astype(np.int64)),
            "rule": arrow.from_texts([entry.words for entry in self.entries]),
            "prediction": prediction_cells(tree.shown_classes, tree.prediction[self.leaves]),
        }
        for column, name in zip(self.measured, self._column_names, strict=True):
            values = arrow.from_numpy(column.values)
            columns[name] = values.cast(pa.int64()) if column.style is NumberStyle.COUNT else values
        if tree.actions:
            columns["action"] = arrow.from_texts([tree.action_name(leaf) for leaf in leaves])
        columns["also takes"] = arrow.from_texts([entry.also for entry in self.entries])
        if described_nodes(tree):
            columns["name"] = arrow.from_texts([node_name(tree, leaf) for leaf in leaves])
            columns["note"] = arrow.from_texts([tree.annotation(leaf).note for leaf in leaves])
            columns["set by hand"] = arrow.from_numpy(
                np.array([tree.is_overridden(leaf) for leaf in leaves], bool)
            )
            columns["within"] = arrow.from_texts(self._within())
        return pa.table(columns)

    def _within(self) -> list[str]:
        """For each leaf, what was said of the nodes above it."""
        shape = self.tree.shape
        order = shape.position[self.leaves].argsort()
        places = shape.position[self.leaves][order]
        said: list[list[str]] = [[] for _ in places]
        for node in described_nodes(self.tree):
            first, last = places.searchsorted(
                [shape.position[node] + 1, shape.position[node] + shape.span[node]]
            )
            for remarks in said[first:last]:
                remarks.append(remark(self.tree, node))
        return ["; ".join(remarks) for remarks in (said[place] for place in order.argsort())]

    def save_workbook(self, path: Path, progress: Progress = SILENT) -> None:
        cells = self.cells()
        looks: dict[str, dict[str, Any]] = {name: {"valign": "top"} for name in cells.column_names}
        for name in looks.keys() & {"rule", "also takes", "note", "within"}:
            looks[name].update(width=80 if name == "rule" else 36, text_wrap=True)
        for column, name in zip(self.measured, self._column_names, strict=True):
            looks[name]["num_format"] = _CELL_FORMATS.get(column.style, "General")
        about = [*self.preface, "", *(f"{column.name}: {column.meaning}" for column in self.measured)]
        with workbook(path) as book:
            sheet = add_sheet(book, "Rules", cells, looks, progress)
            if cells.num_rows:
                rows = cells.column_names.index("rows")
                sheet.conditional_format(
                    1, rows, cells.num_rows, rows, {"type": "data_bar", "bar_color": "#b9b0f5"}
                )
            add_sheet(book, "About", pa.table({"about": arrow.from_texts(about)}), {"about": {"width": 110}})

"""Prune, split or annotate a project's tree."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.cli.common import print_notes, report, save, stderr_progress
from engine.cli.reading import add_read_flags, location_of, read_options
from engine.data.location import Location, file_of
from engine.data.options import ReadOptions
from engine.data.table import Kind
from engine.editing.annotating import check_node
from engine.editing.recount import recount_on_file
from engine.editing.replacing import newer_table
from engine.editing.splitting import Below, best_split
from engine.editing.trial import SplitTrial
from engine.editing.typed import typed_groups, typed_value
from engine.errors import InputError
from engine.files import refuse_to_replace
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.project.operations import columns, displays, edits, measures, trees  # noqa: F401 (they declare edits)
from engine.project.operations.base import Operation
from engine.project.project import Project, model_in
from engine.project.storage.archive import load_project
from engine.tree.split import Split
from engine.tree.tree import Tree

_SPLITS_GONE = Wording(
    "splits-gone",
    "The splits below node {node} are gone.",
    command="'--below keep' or '--below regrow' fills in there.",
)
_SPLIT_DETAILS = {
    "cut": ("X", "a number, date or ordered value; values up to it go left; repeats"),
    "group": ("A,B", "categories that share a branch; those left over share the last; repeats"),
    "blanks": ("BRANCH", "where blanks go: first, last, a branch's number from 1, or own; default: the best"),
    "below": ("WHAT", "leaves (the default), keep (the subtrees, recounted) or regrow"),
}


@dataclass
class _Step:
    flag: str
    words: list[str]
    details: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in _SPLIT_DETAILS})


class _InOrder(argparse.Action):
    def __call__(self, _: Any, namespace: argparse.Namespace, words: Any, flag: str | None = None) -> None:
        words = [] if words is None else [words] if isinstance(words, str) else list(words)
        namespace.steps = [*namespace.steps, _Step(self.option_strings[0].removeprefix("--"), words)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="PROJECT", help="save it here")
    parser.add_argument("--json", action="store_true", help="print the tree as JSON")
    parser.set_defaults(steps=[])
    group = parser.add_argument_group("edits", "They repeat, and are made in order. 'show' gives the ids.")
    for flag, edit in edits.EDITS.items():
        group.add_argument(
            f"--{flag}", action=_InOrder, nargs=len(edit.words), metavar=edit.words, help=edit.help
        )
    split = "split the node on a column; at its best, unless --cut or --group follows"
    group.add_argument("--split", action=_InOrder, nargs=2, metavar=("NODE", "COL"), help=split)
    recount = "count the same tree on all the rows, or on another file"
    group.add_argument("--recount", action=_InOrder, nargs="?", metavar="DATA", help=recount)
    unfiltered = "with --recount DATA: count the rows that fail the training filter too"
    group.add_argument("--no-filter", action="store_true", help=unfiltered)
    newer = "put a newer file in the table's place, and count the same tree on it"
    group.add_argument("--replace-table", action=_InOrder, metavar="DATA", help=newer)
    details = parser.add_argument_group("details of the --split before them")
    for flag, (word, purpose) in _SPLIT_DETAILS.items():
        details.add_argument(f"--{flag}", action=_InOrder, metavar=word, help=purpose)
    add_read_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    steps = _with_details(arguments.steps)
    reads_data = any(step.flag in ("recount", "replace-table") and step.words for step in steps)
    if (read_options(arguments) != ReadOptions() or arguments.query or arguments.sample) and not reads_data:
        hint = " To place a split's blanks, use --blanks." if arguments.blank else ""
        raise InputError(
            f"The flags for reading a file apply only to --recount DATA and --replace-table.{hint}"
        )
    if arguments.no_filter and not any(step.flag == "recount" and step.words for step in steps):
        raise InputError("--no-filter applies only to --recount DATA.")
    project = load_project(arguments.project, stderr_progress())
    first, notes = model_in(project, arguments.project).tree, list[Note]()
    for step in steps:
        if not _is_pruned_already(step, first, project.shown.tree):
            result = _operation(project, step, arguments, notes)(project, stderr_progress())
            project = result.project
            notes += result.notes
    save(arguments, project)
    report(project.shown, arguments.json)
    print_notes(notes)


def _with_details(given: Sequence[_Step]) -> list[_Step]:
    steps = [step for step in given if step.flag not in _SPLIT_DETAILS]
    split = next((step for step in steps if step.flag == "split"), None)
    for step in given:
        if step.flag == "split":
            split = step
        elif step.flag in _SPLIT_DETAILS:
            if split is None:
                raise InputError(f"--{step.flag} describes a split, so it needs --split NODE COL.")
            split.details[step.flag] += step.words
    return steps


def _whole(step: _Step, word: str) -> int:
    try:
        return int(word)
    except ValueError:
        raise InputError(f"--{step.flag} needs a whole number, and {word!r} is not one.") from None


def _is_pruned_already(step: _Step, first: Tree, now: Tree) -> bool:
    """A node that an earlier flag pruned away needs no more."""
    if step.flag != "prune" or now.shape is not first.shape:
        return False
    node = _whole(step, step.words[0])
    return node in first and not first.is_leaf[node] and (node not in now or bool(now.is_leaf[node]))


def _operation(project: Project, step: _Step, arguments: argparse.Namespace, notes: list[Note]) -> Operation:
    model = project.shown
    if step.flag == "replace-table":
        path, options = _data(step.words[0], arguments), read_options(arguments)
        return columns.replace_table(*newer_table(model, project.table, path, options, stderr_progress()))
    if step.flag == "split":
        return _splitting(model, step, notes)
    if step.flag == "recount":
        return _recounting(model, step.words[0], arguments) if step.words else trees.recount_on_all()
    edit = edits.EDITS[step.flag]
    typed = zip(edit.words, step.words, strict=True)
    return edit(*(_whole(step, word) if kind in ("NODE", "N") else word for kind, word in typed))


def _data(typed: str, arguments: argparse.Namespace) -> Location:
    path = location_of(typed, arguments)
    refuse_to_replace(arguments.output, file_of(path))
    return path


def _recounting(model: Model, data: str, arguments: argparse.Namespace) -> Operation:
    path = _data(data, arguments)
    counted = recount_on_file(
        model, path, read_options(arguments), stderr_progress(), not arguments.no_filter
    )
    return trees.set_recounted(path.name, counted)


def _splitting(model: Model, step: _Step, notes: list[Note]) -> Operation:
    tree, node, chosen = model.tree, _whole(step, step.words[0]), step.details["below"]
    check_node(tree, node)
    if chosen and chosen[-1].lower() not in list(Below):
        raise InputError(f"--below takes {', '.join(Below)}, not {chosen[-1]!r}.")
    if not chosen and any(map(tree.children, tree.children(node))):
        notes.append(_SPLITS_GONE(node=node))
    below = Below(chosen[-1].lower()) if chosen else Below.LEAVES
    return edits.split(tree, node, _split_of(model, node, step), below)


def _split_of(model: Model, node: int, step: _Step) -> Split:
    column = model.data.table.position(model.data.table.spelled(step.words[1]))
    spec, details = model.tree.columns[column], step.details
    wrong, right = ("cut", "group") if spec.kind is Kind.CATEGORY else ("group", "cut")
    if details[wrong]:
        raise InputError(
            f"{spec.name!r} is of the kind {spec.kind}, so it takes --{right} and not --{wrong}."
        )
    if not details[right] and not details["blanks"]:
        return best_split(model, node, column)

    trial = SplitTrial.of(model, node, column)
    if details[right]:
        cuts = [typed_value(spec, text) for text in details["cut"]]
        groups = typed_groups(spec, details["group"], trial.sweep.distinct) if details["group"] else []
    else:
        best = best_split(model, node, column)
        cuts, groups = list(best.cuts), [group for group in best.groups if group]
    blank = _branch(details["blanks"][-1], len(groups) or len(cuts) + 1) if details["blanks"] else None
    return trial.split(cuts, groups, blank)


def _branch(text: str, branches: int) -> int:
    named = {"first": 0, "left": 0, "last": branches - 1, "right": branches - 1, "own": branches}
    named |= {str(branch + 1): branch for branch in range(branches)}
    if text.lower() not in named:
        raise InputError(f"--blanks takes first, last, own or a number from 1 to {branches}, not {text!r}.")
    return named[text.lower()]

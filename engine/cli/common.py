"""What several commands share: the settings' flags, progress, and printing a model."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from engine.analysis.node_measures import Listing, leading_measure, phrases
from engine.cli.output import save_output
from engine.data.text import percent
from engine.editing.typed import read_field
from engine.errors import InputError
from engine.export.privacy import identifier_words, identifiers_in
from engine.export.records import model_json, rules_if_ordered
from engine.export.sizes import SIZES, Size, size_named
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.learning.monotone import broken_splits
from engine.notes import Note
from engine.progress import Progress
from engine.project.project import Project, model_in
from engine.project.storage.archive import load_project
from engine.settings import ABOUT, LEAF_SIZE, METHOD, Algorithm, Cost, Direction, Monotone, Settings, flag
from engine.tree.names import node_mention, node_name
from engine.tree.tree import Stop
from engine.tree.words import edge_words

_MOST_VALUES_LISTED = 6
_DEEPEST_INDENT = 30
_METAVARS = {"event": "CLASS", "where": "CONDITION", "holdout_where": "CONDITION"}


def add_settings_flags(parser: ArgumentParser, algorithm: Algorithm | None = None) -> None:
    group = parser.add_argument_group("settings")
    defaults = Settings(algorithm=algorithm) if algorithm else Settings()
    for name, about in ABOUT.items():
        options: dict[str, Any] = {"dest": name, "help": about.help, "default": None}
        if name == "min_leaf_share":
            continue
        if name == "min_leaf":
            options.update(type=_leaf_size, metavar="N|P%")
        elif about.type is bool:
            options.update(action="store_true")
        elif issubclass(about.type, StrEnum):
            options.update(type=str.lower, choices=[choice.value for choice in about.type])
        elif about.type is Cost:
            options.update(type=_cost, metavar="ACTUAL:PREDICTED=COST")
        elif about.type is Monotone:
            options.update(type=_monotone, metavar="COL=up|down")
        else:
            metavar = _METAVARS.get(name) or {int: "N", float: "X", str: "COL"}[about.type]
            options.update(type=about.type, metavar=metavar, required=name == "target")
        if about.repeats:
            options.update(action="append", help=f"{about.help} Repeats.")
        elif getattr(defaults, name) and about.type is not bool:
            options.update(help=f"{about.help} Default: {getattr(defaults, name)}.")
        group.add_argument(flag(name), **{**options, "help": options["help"].replace("%", "%%")})
    parser.set_defaults(algorithm=algorithm)


def _leaf_size(text: str) -> dict[str, Any]:
    try:
        if text.rstrip().endswith("%"):
            return read_field("min_leaf", text)
        return {"min_leaf": int(text)}
    except (InputError, ValueError):
        raise ArgumentTypeError(f"{text!r} is neither a number of rows nor a share, such as 3%") from None


def _monotone(text: str) -> Monotone:
    column, _, direction = text.rpartition("=")
    if not column or direction.strip().lower() not in tuple(Direction):
        raise ArgumentTypeError(f"{text!r} is not of the form COL=up or COL=down")
    return Monotone(column, Direction(direction.strip().lower()))


def _cost(text: str) -> Cost:
    classes, _, cost = text.rpartition("=")
    # A class with a colon in its name is written with a backslash before that colon.
    names = [name.replace("\0", ":") for name in classes.replace("\\:", "\0").split(":")]
    try:
        actual, predicted = names
        return Cost(actual, predicted, float(cost))
    except ValueError:
        raise ArgumentTypeError(
            f"{text!r} is not of the form ACTUAL:PREDICTED=COST, such as bad:good=5"
        ) from None


def settings_from(arguments: Namespace) -> Settings:
    given: dict[str, Any] = dict(arguments.min_leaf or {})
    for name, about in ABOUT.items():
        if name not in LEAF_SIZE and (value := getattr(arguments, name)) is not None:
            given[name] = tuple(value) if about.repeats else about.type(value)
    if given.keys() & METHOD:
        given.setdefault("algorithm", Algorithm.CART)
    return Settings(**given)


def stderr_progress() -> Progress:
    """A line that rewrites itself on a terminal. Logs and pipes get none."""

    def report(done: float, text: str) -> None:
        print(f"\r\033[K{text} {done:.0%}\r", end="", file=sys.stderr, flush=True)

    return Progress(on_report=report) if sys.stderr.isatty() else Progress()


def _clear_progress() -> None:
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Users' text, without the control characters that a terminal would obey."""
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))


def print_notes(notes: Iterable[Note | str]) -> None:
    _clear_progress()
    for note in notes:
        print("Note:", printable(note.on_command_line if isinstance(note, Note) else note), file=sys.stderr)


def print_json(value: object) -> None:
    _clear_progress()
    print(json.dumps(value, ensure_ascii=False, allow_nan=False))


def print_model(model: Model) -> None:

    _clear_progress()
    tree, event = model.tree, model.shown_event
    lines = [f"{tree.target_spec.heading}: {tree.size_words}"]
    lines += [score.full_words for score in headline_scores(model)] + [""]
    shares = leading_measure(model).values(model, tree.nodes) if tree.classes else [np.nan] * len(tree.nodes)
    measures, broken = phrases(model, Listing.CARD, tree.nodes), broken_splits(model)
    rules = rules_if_ordered(tree)
    for node, share, own in zip(tree.nodes.tolist(), shares, measures, strict=True):
        facts, outcome = list(own), f" → {tree.prediction_text(node)}"
        if not np.isnan(share):
            outcome = (
                f"{outcome} {percent(share)}" if event is None else f": {percent(share)} {event}{outcome}"
            )
        if tree.is_leaf[node]:
            facts.append(Stop(tree.stop[node]).words)
            facts += [f"action {tree.action_name(node)}"] if tree.action(node) else []
        elif node in broken:
            facts.append("not monotone")
        indent = "  " * min(int(tree.shape.depth[node]), _DEEPEST_INDENT)
        name = f" {node_mention(tree, node)}" if node_name(tree, node) else ""
        branch = edge_words(tree, node, _MOST_VALUES_LISTED, rules.get(node))
        lines.append(
            f"{indent}[{node}]{name} {branch}{outcome}" + (f" ({', '.join(facts)})" if facts else "")
        )
    print_lines(lines)


def add_size_flag(add: Callable[..., object]) -> None:
    sizes = f"{', '.join(SIZES)}, or such as 170x120mm. Default: auto, which is as large as the picture."
    add("--size", "--paper", type=_size, metavar="SIZE", help=f"The final size: {sizes}")


def _size(text: str) -> Size | None:
    try:
        return size_named(text)
    except InputError as error:
        raise ArgumentTypeError(str(error).rstrip(".")) from None


def add_identifiers_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--share-identifiers",
        action="store_true",
        help="Write the file even though the tree names people or records, by email or account number.",
    )


def check_identifiers(model: Model, arguments: Namespace, known: list[str] | None = None) -> None:
    if not arguments.share_identifiers and (names := identifiers_in(model) if known is None else known):
        raise InputError(f"{identifier_words(names)} To write it all the same, add --share-identifiers.")


def add_result_flags(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="PROJECT", help="save the project here")
    parser.add_argument("--json", action="store_true", help="print the tree as JSON")


def report(model: Model, as_json: bool) -> None:
    if as_json:
        print_json(model_json(model))
    else:
        print_model(model)


def save(arguments: Namespace, project: Project) -> None:
    """Saves to -o if it was given."""
    if arguments.output is not None:
        save_output(arguments, project, stderr_progress())


def load_model(path: Path) -> Model:
    """A project's tree, without the cost of reading its rows."""

    return model_in(load_project(path, with_rows=False, with_forest=False), path)

"""Score a project's tree or forest."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from engine.analysis import evaluation_report as report
from engine.analysis.evaluation import evaluate_sample, usual_source
from engine.analysis.importance import permutation_importance, sample_to_permute
from engine.analysis.stability import tree_stability
from engine.cli.common import print_json, print_lines, print_notes, stderr_progress
from engine.cli.reading import add_read_flags, read_options
from engine.cli.searching import add_predictor_flag
from engine.editing.typed import class_position
from engine.errors import InputError
from engine.learning.model import Model
from engine.learning.samples import read_scored_file
from engine.project.evaluating import evaluate_saved, open_predictor, with_its_rows
from engine.validation.assessment import RowSet


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", type=Path, metavar="PROJECT")
    add("data", nargs="?", metavar="DATA", help="score this file, which must have the target")
    add(
        "--on",
        type=str.lower,
        choices=["training", "holdout", "cv", "sealed"],
        help="Which of the project's rows. Default: the holdout, or else the training rows. "
        "Each look at the sealed rows is counted in the project file.",
    )
    add("--importance", action="store_true", help="add each column's importance, by gain and by permutation")
    add("--class", dest="label", metavar="CLASS", help="the class whose gains, lift and curves are given")
    add_predictor_flag(parser)
    add("--stability", action="store_true", help="add how often resampled rows choose each split of the tree")
    add("--json", action="store_true", help="print the figures as JSON")
    add_read_flags(parser)


def run(arguments: Namespace) -> None:
    if arguments.data and arguments.on:
        raise InputError("Give a file to score or --on, not both.")
    if arguments.stability and arguments.predictor == "forest":
        raise InputError("--stability is for the splits of a tree, not for a forest.")
    path, progress, sample = arguments.project, stderr_progress(), None
    predictor, choice = open_predictor(path, "tree" if arguments.stability else arguments.predictor)
    label = None if arguments.label is None else class_position(predictor.target_spec, arguments.label)
    source = RowSet(arguments.on or usual_source(predictor))
    if arguments.data:
        sample = read_scored_file(predictor, arguments.data, read_options(arguments), progress)
        evaluation = evaluate_sample(predictor, sample, progress)
    else:
        predictor, evaluation = evaluate_saved(path, predictor, source, progress)
    if arguments.stability or (arguments.importance and sample is None):
        predictor = with_its_rows(path, predictor, progress)

    figures: dict[str, object] = {"model": predictor.kind}
    parts = []
    if arguments.json:
        figures |= report.evaluation_json(evaluation, label)
    else:
        parts.append(f"{predictor.title} for {report.evaluation_text(evaluation, label)}")
    if arguments.importance:
        if isinstance(predictor, Model):
            predictor.check_figures("Importance")
        if sample is None and predictor.has_rows:
            sample = sample_to_permute(predictor, source)
        permutation = permutation_importance(predictor, sample, progress) if sample else None
        figures["importance"] = report.importance_json(predictor, permutation)
        parts.append(report.importance_text(predictor, permutation))
    if arguments.stability and isinstance(predictor, Model):
        tree, splits = predictor.tree, tree_stability(predictor, progress).items()
        figures["stability"] = [{"node": node, **split.record(tree)} for node, split in splits]
        lines = [f"[{node}] {split.words(tree)}" for node, split in splits]
        parts.append("\n".join(["Stability on resampled training rows", *lines]))
    if arguments.json:
        print_json(figures)
        return
    print_notes([*evaluation.origin.notes, *choice])
    print_lines("\n\n".join(parts).split("\n"))

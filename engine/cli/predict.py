"""Add a prediction, a leaf, probabilities and an action to each row of a table."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from engine.analysis.prediction import score_file
from engine.analysis.top import Top
from engine.cli.common import print_notes, stderr_progress
from engine.cli.reading import add_read_flags, read_options
from engine.cli.searching import add_predictor_flag
from engine.errors import InputError
from engine.project.evaluating import open_predictor


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", required=True, help="a .csv, .xlsx or .parquet file"
    )
    parser.add_argument(
        "--top",
        type=_top,
        metavar="SHARE",
        help="write only this share of the rows, such as 0.1 or 10%%, with the highest rate or mean first",
    )
    parser.add_argument(
        "--with-segment", action="store_true", help="give the segment's name and the event's probability too"
    )
    add_predictor_flag(parser)
    add_read_flags(parser)


def _top(text: str) -> Top:
    try:
        share = float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        share = 0.0
    if not 0 < share <= 1:
        raise ArgumentTypeError(f"{text!r} is not a share above 0 and up to 1, such as 0.1 or 10%")
    return Top(share)


def run(arguments: Namespace) -> None:
    predictor, choice = open_predictor(arguments.project, arguments.predictor)
    if arguments.with_segment and predictor.kind != "tree":
        raise InputError("--with-segment needs a tree, since a forest has no segments. Add --with tree.")
    files, options = (arguments.data, arguments.output), read_options(arguments)
    notes = score_file(predictor, *files, options, stderr_progress(), arguments.top, arguments.with_segment)
    print_notes([*notes, *choice])

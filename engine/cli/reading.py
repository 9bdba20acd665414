"""The flags that say how a file is read."""

import argparse
from pathlib import Path

from engine.data.filters import split_values
from engine.data.location import Database, Location, is_url
from engine.data.options import DATE_ORDERS, DECIMAL_MARKS, PERCENT_SCALES, SEPARATORS, ReadOptions
from engine.data.table import Kind
from engine.errors import InputError

_KINDS = tuple(kind.value for kind in Kind)


def add_read_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file", "Whatever is not given is guessed.").add_argument
    add(
        "--kind", action="append", default=[], metavar="COL=KIND", help=f"one of {', '.join(_KINDS)}; repeats"
    )
    add(
        "--order",
        action="append",
        default=[],
        metavar="COL=A,B,C",
        help="make a column ordered, lowest first; repeats",
    )
    add(
        "--blank",
        action="append",
        default=[],
        metavar="[COL=]VALUE",
        help="a value that means blank, such as -200; repeats",
    )
    add(
        "--sheet",
        "--table",
        dest="sheet",
        metavar="NAME",
        help="a workbook's sheet, a database's table or an archive's file",
    )
    add("--header-row", type=int, metavar="N", help="the line that holds the column names, or 0 for none")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1252 or shift_jis")
    add("--separator", metavar="CHAR", help=f"one character, or {', '.join(SEPARATORS)}")
    add("--quote", metavar="CHAR", help="the quotation mark around cells, or none")
    add("--decimal", choices=[*DECIMAL_MARKS, *DECIMAL_MARKS.values()], metavar="MARK", help="point or comma")
    add("--date-order", choices=list(DATE_ORDERS), help="for dates such as 01/02/03")
    add(
        "--percent", choices=PERCENT_SCALES, help="in scoring: how the file without percent signs writes 12%%"
    )
    add("--unreadable", choices=["blank"], help="in scoring: let cells that fit no scale count as blank")
    about = "DATA may be a URL, such as postgresql://user@host/name, with --table or --query."
    add = parser.add_argument_group("reading a database", about).add_argument
    add("--query", metavar="SQL", help="a SELECT, in place of a table")
    add("--sample", type=_sample_size, metavar="ROWS", help="fetch only this many rows, drawn at random")


def _sample_size(text: str) -> int:
    digits = text.strip().replace(",", "").replace("_", "")
    if not digits.isdecimal() or not int(digits):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of rows, such as 100000")
    return int(digits)


def refuse_database_flags(arguments: argparse.Namespace) -> None:
    if arguments.query is not None or arguments.sample:
        raise InputError("--query and --sample need a database URL as DATA, such as sqlite:///shop.db.")


def location_of(data: str, arguments: argparse.Namespace) -> Location:
    """What DATA and the flags for a database name."""
    if not is_url(data):
        refuse_database_flags(arguments)
        return Path(data)
    if arguments.sheet is not None and arguments.query is not None:
        raise InputError("Give --table or --query, not both.")
    seed = getattr(arguments, "seed", None) or 0
    return Database(data, arguments.sheet, arguments.query, arguments.sample, seed)


def is_counted_there(arguments: argparse.Namespace) -> bool:
    """Whether DATA is a database that is to count its own rows."""
    if not isinstance(arguments.data, Database) or arguments.sample:
        return False
    if read_options(arguments) != ReadOptions(sheet=arguments.sheet):
        raise InputError(
            "A database counts its own rows, so the flags for reading a file do not apply. "
            "Clean the values in a --query, or fetch rows with --sample."
        )
    return True


def _kind(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name or kind.strip().lower() not in _KINDS:
        raise InputError(f"--kind takes COL={'|'.join(_KINDS)}, not {text!r}.")
    return name, kind.strip().lower()


def _order(text: str) -> tuple[str, tuple[str, ...]]:

    name, _, values = text.partition("=")
    if not name or not split_values(values):
        raise InputError(f"--order takes COL=LOWEST,...,HIGHEST, not {text!r}.")
    return name, split_values(values)


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        encoding=arguments.encoding,
        separator=(SEPARATORS | {"\\t": "\t"}).get(arguments.separator, arguments.separator),
        quote="" if arguments.quote == "none" else arguments.quote,
        decimal=DECIMAL_MARKS.get(arguments.decimal, arguments.decimal),
        date_order=arguments.date_order,
        header_row=arguments.header_row,
        sheet=arguments.sheet,
        kinds=tuple(map(_kind, arguments.kind)),
        orders=tuple(map(_order, arguments.order)),
        blanks=tuple(text.rpartition("=")[::2] for text in arguments.blank),
        percent=arguments.percent,
        unreadable=arguments.unreadable,
    )

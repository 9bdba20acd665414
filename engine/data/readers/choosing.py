"""From a file to its cells: unpacking it, choosing its reader, and naming the file when that fails."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from engine.data.limits import check_bytes
from engine.data.location import Database, Location
from engine.data.options import ChoiceNeeded
from engine.data.readers import archives
from engine.data.readers.content import Content, read_content
from engine.data.readers.encoding import as_utf8
from engine.data.readers.registry import (
    BINARY_READERS,
    DELIMITED,
    QUERIED,
    TEXT_READERS,
    WORKBOOK,
    reader_for,
)
from engine.data.readers.request import ReadRequest
from engine.errors import Cancelled, InputError

_ARCHIVES = {"zip": rb"PK(\x03\x04|\x05\x06)", "gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY", "xz": rb"\xfd7zXZ"}
_NOT_TABLES = {
    "a PDF": rb"%PDF-",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table[ >])",
    "a Python pickle, which could run code": rb"\x80[\x02-\x05]",
    "a tar archive": rb"(?s).{257}ustar",
    "JSON that is not a list of records": rb"\s*\[\s*\[",
    "in LIBSVM's format": rb"(?:[-+.\d]+(?: qid:\d+)?(?: \d+:[-+.\deE]+)+ *(?:\r?\n|\d*:?$)){2}",
}


@contextmanager
def _blaming_the_file(what: str, request: ReadRequest) -> Iterator[None]:
    """Each library has errors of its own for a damaged file, and calamine's may not be an Exception."""
    try:
        yield
    except (InputError, Cancelled, MemoryError, ImportError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        request.progress.check()
        detail = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"It is damaged, or is not {what} that can be read ({detail}).") from error


@contextmanager
def _unchanged(path: Path) -> Iterator[None]:
    """What was read of a file that another program is writing may lack rows, or look damaged."""
    before = path.stat()
    try:
        yield
    finally:
        after = path.stat()
        if (after.st_size, after.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
            raise InputError("It changed while it was being read. Try again when it is complete.")


def read_text_cells(data: Content, request: ReadRequest) -> pa.Table:
    """`data` is UTF-8."""
    request.progress.report(0.1, "Reading the rows")
    reader = reader_for(data, TEXT_READERS) or DELIMITED
    with _blaming_the_file(reader.what, request):
        return reader.load()(memoryview(data), request)


def _unpacked(path: Path, kind: str, request: ReadRequest) -> pa.Table:
    with tempfile.TemporaryDirectory(prefix="treewright-") as folder:
        inner = Path(folder, "table")
        if kind == "zip":
            archives.unpack_zip(path, inner, request)
            if len(request.findings.sheets) > 1:
                request = replace(request, options=replace(request.options, sheet=None))
        elif kind == "pipe":
            with path.open("rb") as source:
                archives.copy_within_limit(source, inner, None, request)
        else:
            archives.unpack_stream(path, inner, request, kind)
        return _read(inner, request, may_unpack=kind == "pipe")


def _read_archive(path: Path, kind: str, request: ReadRequest, may_unpack: bool) -> pa.Table:
    if kind == "zip" and archives.is_workbook(path):
        return WORKBOOK.load()(path, request)
    if not may_unpack:
        raise InputError("It holds another archive. Unpack it first.")
    return _unpacked(path, kind, request)


def _read(path: Path, request: ReadRequest, may_unpack: bool) -> pa.Table:
    if path.is_fifo():
        return _unpacked(path, "pipe", request)
    check_bytes(path.stat().st_size)
    if not path.is_file():
        raise InputError("It is a folder or a device, not a file.")
    with path.open("rb") as file:
        head = file.read(512)
    if reader := reader_for(head, BINARY_READERS):
        steady = nullcontext() if reader.is_transactional else _unchanged(path)
        with steady, _blaming_the_file(reader.what, request):
            return reader.load()(path, request)
    for kind, signature in _ARCHIVES.items():
        if re.match(signature, head):
            with _unchanged(path), _blaming_the_file(f"{kind} data", request):
                return _read_archive(path, kind, request, may_unpack)
    for what, signature in _NOT_TABLES.items():
        if re.match(signature, head):
            raise InputError(f"It is {what}, not a table. Save the data as CSV, xlsx or Parquet.")
    with _unchanged(path):
        data: Content = read_content(path)
    data = as_utf8(data, request)
    return read_text_cells(data, request)


def read_cells(path: Location, request: ReadRequest) -> pa.Table:
    if isinstance(path, Database):
        return QUERIED.load()(path, request)
    request.progress.report(0, f"Opening {path.name}")
    try:
        if path.suffix.lower() == ".treewright":
            raise InputError("It is a project, not a table.")
        return _read(path, request, may_unpack=True)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except ChoiceNeeded:
        raise
    except InputError as error:
        raise InputError(error.note.after(f"Cannot read {path.name}:")) from error

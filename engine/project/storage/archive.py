"""Saving and opening a project: a zip of JSON and Parquet, described in docs/project-format.md."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pyarrow as pa

from engine.data.limits import ALWAYS_UNPACKED, MOST_SHRINKAGE
from engine.data.options import ReadOptions
from engine.errors import InputError
from engine.files import atomic_path
from engine.parallel import parallel_map, thread_count
from engine.progress import SILENT, Progress
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage import records
from engine.project.storage.checks import Damaged, require
from engine.project.storage.packing import Maker, PartNames, pack
from engine.project.storage.records import MANIFEST, Manifest
from engine.project.storage.revisions import Seen
from engine.project.storage.unpacking import MOST_BYTES, TooLarge, Unpacker

SUFFIX = ".treewright"
_MANIFEST_FIRST = b"project.json"
_NAME_OFFSET = 30
_MOST_PART_BYTES = 4 * 2**30


def is_project(path: Path) -> bool:
    """By its name or, for a renamed one, by its first bytes."""
    if path.suffix.lower() == SUFFIX:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_NAME_OFFSET + len(_MANIFEST_FIRST))
    except OSError:
        return False
    return head.startswith(b"PK\x03\x04") and head[_NAME_OFFSET:] == _MANIFEST_FIRST


def save_project(
    project: Project,
    path: Path,
    with_rows: bool = True,
    progress: Progress = SILENT,
    seen: Seen | None = None,
) -> None:
    """The file at `path` is replaced only once the new one is whole and, given `seen`, if it is as seen."""

    manifest, parts = pack(project if with_rows else without_rows(project), PartNames())
    writing = atomic_path(path) if seen is None else seen.replacing(path)
    with writing as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in made_parts({MANIFEST: lambda: manifest, **parts}, progress):
            # Parquet has compressed itself. A ZipInfo's fixed date makes equal projects equal files.
            method = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=1)


def made_parts(parts: dict[str, Maker], progress: Progress) -> Iterator[tuple[str, bytes | memoryview]]:
    """In order, and a few at a time, so that saving never holds a second copy of the table."""
    names, step = list(parts), 2 * thread_count()
    for start in range(0, len(names), step):
        progress.report(start / len(names), "Saving")
        wave = names[start : start + step]
        yield from zip(wave, parallel_map(lambda name: parts[name](), wave), strict=True)


def load_project(
    path: Path,
    progress: Progress = SILENT,
    *,
    with_rows: bool = True,
    with_forest: bool = True,
    with_cells: bool = True,
    only: Collection[str] | None = None,
) -> Project:
    """What is left out is not read, and costs nothing. Do not save such a project over its file.

    Given `only`, columns other than those, targets and weights are blank and have no cells.
    """
    with _parts_of(path) as read:
        return read_parts(read, progress, with_rows, with_forest, with_cells, only)


def saved_tables(path: Path) -> list[tuple[str, ReadOptions, set[str]]]:
    """Each table's name, how it was read, and its columns' names. No rows are read."""
    with _parts_of(path) as read:
        manifest = _manifest(read)
    names = dict(enumerate(spec.name for spec in manifest.columns))
    return [
        (table.name, table.options, {names.get(values.column, "") for values in table.values})
        for table in manifest.tables
    ]


def saved_identifiers(path: Path) -> list[str] | None:
    """Those that the open tree gives away, if the file says. No rows are read."""
    with _parts_of(path) as read:
        return _manifest(read).identifiers


@contextmanager
def _parts_of(path: Path) -> Iterator[Callable[[str], bytes]]:

    with explained(path), _opened(path) as archive:
        if MANIFEST not in archive.namelist():
            raise _Foreign
        _check_sizes(archive.infolist(), path.stat().st_size)

        def read(name: str) -> bytes:
            with archive.open(name) as part:
                # With a size, no more is unpacked than the archive declared.
                return part.read(archive.getinfo(name).file_size + 1)

        yield read


def _check_sizes(parts: list[zipfile.ZipInfo], file_size: int) -> None:
    """zipfile asks for as much memory as a part declares, before it finds out how much there is."""

    fault = "its parts are not of the sizes that it declares"
    require(sum(part.compress_size for part in parts) <= file_size, fault)
    for part in parts:
        if part.compress_type == zipfile.ZIP_STORED:
            require(part.file_size == part.compress_size, fault)
        else:
            # zipfile unpacks the other methods without a limit.
            require(part.compress_type == zipfile.ZIP_DEFLATED, "a part is neither stored nor deflated")
    sizes = [part.file_size for part in parts]
    most = min(MOST_BYTES, max(ALWAYS_UNPACKED, MOST_SHRINKAGE * file_size))
    if sum(sizes) > most or max(sizes) > _MOST_PART_BYTES:
        raise TooLarge


def read_parts(
    read: Callable[[str], bytes],
    progress: Progress,
    with_rows: bool = True,
    with_forest: bool = True,
    with_cells: bool = True,
    only: Collection[str] | None = None,
) -> Project:
    """Call this inside `explained`."""

    return Unpacker(_manifest(read), read, progress).project(with_rows, with_forest, with_cells, only)


def _manifest(read: Callable[[str], bytes]) -> Manifest:

    text = read(records.MANIFEST)
    try:
        stamp = msgspec.json.decode(text, type=records.Stamp)
    except msgspec.ValidationError as error:
        raise _Foreign from error
    if stamp.format != records.FORMAT or stamp.version < 1:
        raise _Foreign
    if stamp.version > records.VERSION:
        raise _Newer(f"format {stamp.version}; this one reads up to {records.VERSION}")
    return msgspec.json.decode(text, type=records.Manifest)


class _Foreign(Exception):
    pass


class _Newer(Exception):
    pass


def _opened(path: Path) -> zipfile.ZipFile:
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _Foreign
    return zipfile.ZipFile(path)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns whatever is wrong with a saved project into one line."""

    try:
        yield
    except _Foreign as error:
        raise InputError(f"{path} is not a Treewright project.") from error
    except _Newer as error:
        raise InputError(f"{path} was saved by a newer Treewright ({error}). Update to open it.") from error
    except (TooLarge, MemoryError) as error:
        raise InputError(f"{path} unpacks to too much to be opened.") from error
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged: it is cut short, or some of its bytes have changed.") from error
    # zipfile raises KeyError for a missing part, and RuntimeError for an encrypted or oddly packed one.
    except (
        Damaged,
        InputError,
        ValueError,
        KeyError,
        RuntimeError,
        EOFError,
        OSError,
        pa.ArrowException,
    ) as error:
        cause = " ".join(str(error).split())[:200].strip('".')
        raise InputError(f"{path} is damaged: {cause}.") from error

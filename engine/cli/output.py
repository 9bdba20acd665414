"""Checking -o before the work starts, so that no wait is wasted and none of the user's data is replaced."""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from engine.data.location import file_of
from engine.data.reading import read_table
from engine.errors import InputError
from engine.files import has_name, refuse_to_replace
from engine.progress import Progress
from engine.project.project import Project
from engine.project.storage.archive import is_project, save_project, saved_tables
from engine.project.storage.revisions import ChangedOnDisk, Seen


def check_output(arguments: Namespace, writes_project: bool) -> None:
    """Also notes what a project's file holds now, as `arguments.seen`."""
    output: Path = arguments.output
    if not output.resolve().parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
    if not os.access(output.resolve().parent, os.W_OK):
        raise InputError(f"Cannot write {output}: its folder is read-only.")
    if output.exists() and not output.is_file():
        raise InputError(f"Cannot write {output}: it is a folder or a device, not a file.")
    data = getattr(arguments, "data", None)
    refuse_to_replace(output, file_of(data), None if writes_project else arguments.project)
    if writes_project:
        arguments.seen = Seen.now(output)
    if not output.is_file() or not output.stat().st_size:
        return
    if writes_project != is_project(output):
        what = "which is not a project" if writes_project else "a project"
    elif not writes_project and _is_own_table(output, arguments.project, is_scoring=data is not None):
        what = "the table that the tree was grown on"
    else:
        return
    raise InputError(f"Writing {output} would replace {output.name}, {what}. Choose another name.")


def _is_own_table(path: Path, project: Path, is_scoring: bool) -> bool:
    """A project keeps its table's name but no path, and the table may have changed in any way since.

    So a file of that name is taken for the table, unless it is plainly an earlier output of the same sort.
    """
    for name, options, columns in saved_tables(project):
        if has_name(path, name):
            try:
                found = {spec.name for spec in read_table(path, options).specs}
            except InputError:
                return True
            if not _are_ours(found - columns, is_scoring):
                return True
    return False


def _are_ours(added: set[str], is_scoring: bool) -> bool:
    if not is_scoring:
        return {"rule", "also takes"} <= added
    return "prediction" in added and any(name == "leaf" or name.startswith("probability_") for name in added)


def save_output(arguments: Namespace, project: Project, progress: Progress) -> None:
    """If someone else wrote the file while the command ran, neither their work nor this is lost."""
    output: Path = arguments.output
    try:
        save_project(project, output, progress=progress, seen=arguments.seen)
    except ChangedOnDisk as error:
        free = _save_beside(output, project, progress)
        raise InputError(
            f"{error.note.text} It is left as it is, and this command's result is in {free}."
        ) from error


def _save_beside(taken: Path, project: Project, progress: Progress) -> Path:
    number = 1
    while True:
        number += 1
        path = taken.with_stem(f"{taken.stem}-{number}")
        # A third writer may take the name first.
        with suppress(ChangedOnDisk):
            if not path.exists():
                save_project(project, path, progress=progress, seen=Seen(None))
                return path

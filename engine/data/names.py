"""Telling which name or value someone means, however they typed it, and finding free names."""

import csv
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from engine.errors import InputError
from engine.notes import Note, Wording

_NAME_TAKEN = Wording("name-taken", "The name {wanted!r} is taken, so the added column is {free!r}.")
_TYPOGRAPHY = str.maketrans("‘’“”–—−", "''\"\"---")


def folded(text: str) -> str:
    """A name or value without what people do not count as a difference."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    text = " ".join(text.split()).lower()
    return text[:-1] if len(text) > 2 and text[-1] == "." and text[-2].isalpha() else text


def meant(typed: str, names: Collection[str]) -> str | None:
    """The name itself, or else the only one that differs from it in no more than case or spacing."""
    if typed in names:
        return typed
    for key in (str.casefold, folded):
        wanted = key(typed.strip())
        if len(alike := [name for name in names if key(name) == wanted]) == 1:
            return alike[0]
    return None


def table_parts(table: str) -> list[str]:
    """Points part a database table's name, except inside double quotes."""
    parts = next(csv.reader([" ".join(table.strip().splitlines())], delimiter="."), [])
    if not parts or not all(parts):
        raise InputError(f"{table!r} is not a table's name. Write it as table or schema.table.")
    return parts


def free_names(wanted: Sequence[str], taken: Iterable[str]) -> tuple[list[str], list[Note]]:
    """Names for added columns, and a note for each that needed a suffix. Case is ignored, as SQL does."""
    used = {name.strip().lower() for name in taken}
    names, notes = [], []
    for name in wanted:
        free, count = name, 1
        while free.lower() in used:
            count += 1
            free = f"{name}_{count}"
        if free != name:
            notes.append(_NAME_TAKEN(wanted=name, free=free))
        used.add(free.lower())
        names.append(free)
    return names, notes

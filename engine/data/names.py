"""Telling which name or value someone means, however they typed it."""

import unicodedata
from collections.abc import Collection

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

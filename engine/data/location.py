"""Where rows are read from: a file, or a table or query in a database."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, unquote_plus

# A scheme has two letters or more, unlike a Windows drive.
_URL = re.compile(r"[A-Za-z][\w+]+://")
_PASSWORD = re.compile(r"://[^:/]*:(.*)@", re.DOTALL)
_SECRET_PARAMETER = re.compile(r"(?i)(?:pass|pwd|secret|token|key|credential)\w*=(\{.*?\}|[^&;]+)")


@dataclass(frozen=True)
class Database:
    """It lives in memory only. Projects, notes and exports get its `name`, which has no part of the URL."""

    url: str = field(repr=False)
    table: str | None = None
    query: str | None = field(default=None, repr=False)
    # How many rows to draw at random, or None for all.
    sample: int | None = None
    seed: int = 0
    # It takes the place of any in the URL, and needs no escaping.
    password: str = field(default="", repr=False)

    def __reduce__(self) -> tuple[type[Database], tuple[str, str]]:
        """A table is pickled for a cluster's workers, which must not get the way into its database."""
        return Database, ("", self.name)

    @property
    def name(self) -> str:
        return self.table or ("Query" if self.query else "the database")


Location = Path | Database


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def file_of(location: Location | str | None) -> Path | None:
    """The file that holds the rows, if one does. Pasted text has none."""
    if isinstance(location, Database):
        found = re.match(r"(?:sqlite|duckdb)[\w+]*:///([^?]+)", location.url)
        return Path(unquote(found[1])) if found and found[1] != ":memory:" else None
    return location if isinstance(location, Path) else None


def may_be_kept(url: str) -> bool:
    """Only a URL without a password or parameters, since any of those could be a secret."""
    return is_url(url) and not _PASSWORD.search(url) and set(url).isdisjoint("?;=")


def without_passwords(message: str, url: str, password: str = "") -> str:
    """For a message that may quote the URL or a part of it, as drivers' errors do."""
    found = _PASSWORD.findall(url) + _PASSWORD.findall(url.partition("?")[0])
    found += _SECRET_PARAMETER.findall(url) + _SECRET_PARAMETER.findall(unquote_plus(url))
    # A path that is made of the URL may end or begin at a slash in the password.
    found += [part for secret in found for part in secret.split("/")]
    secrets = {form for secret in found for form in (secret, unquote(secret), repr(secret)[1:-1])}
    for secret in sorted(filter(None, {password, *secrets}), key=len, reverse=True):
        message = re.sub(rf"(?:(?<![^\W_])|(?<=%[0-9A-F]{{2}})){re.escape(secret)}(?![^\W_])", "***", message)
    return message

"""Bytes to UTF-8. chardetng guesses the encoding, and webencodings heeds a byte-order mark."""

import codecs
import io
import re
from contextlib import suppress
from encodings.aliases import aliases
from itertools import islice

import chardetng_py
import webencodings

from engine.data.options import CONTROLS, ChoiceNeeded
from engine.data.readers.content import Content, count_of, is_ascii
from engine.data.readers.request import ReadRequest
from engine.data.text import quoted
from engine.errors import InputError
from engine.notes import Wording

# The detector is slow, so it is given two such blocks, from the first that is not all ASCII.
_BLOCK = 2**18
_WORD = re.compile(r"[A-Za-z]*+[^\0-\x7f][^\0-@\[-`{-\x7f]*+|[A-Za-z]++")
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19]")
_SPACED_BY_ZEROS = re.compile(rb"(?:\xff\xfe|\0\0\xfe\xff)?\0{0,3}(?:[\t-~]\0{1,3}){4}")

_GUESSED = Wording(
    "guessed-encoding",
    "The encoding was guessed to be {encoding}, which gives {words}.",
    "--encoding names another.",
    f"“{CONTROLS['encoding']}” names another.",
)


def _guess(data: Content) -> str | None:
    """None for plain ASCII."""
    for start in range(0, len(data), _BLOCK):
        if not is_ascii(data[start : start + _BLOCK]):
            detector, stop = chardetng_py.EncodingDetector(), start + 2 * _BLOCK
            detector.feed(bytes(data[start:stop]), last=stop >= len(data))
            return str(detector.guess(tld=None, allow_utf8=True))
    return None


def _spelling_the_trees_words(data: Content, guess: str, request: ReadRequest) -> str:
    """A file to score is in the encoding that gives most of the tree's own names and values."""
    texts = (text for spec in request.expected for text in (spec.name, spec.unit, *spec.labels[:1000]))
    known = set(_WORD.findall(" ".join(texts).lower()))
    accented = islice((line[:2000] for line in io.BytesIO(data) if not line.isascii()), 300)
    sample = bytes(data[: 2**14]) + b"\n" + b"\n".join(accented)[: 2**15]
    found = {}
    for name in (guess, "cp1252", *sorted(set(aliases.values()))):
        with suppress(LookupError):
            found[name] = len(known.intersection(_WORD.findall(sample.decode(name, "replace").lower())))
    return max(found, key=found.__getitem__)


def _is_text(start: str, request: ReadRequest) -> bool:
    start = start.rstrip("\0").replace(request.options.separator or ",", ",")
    return 20 * len(_CONTROL.findall(start)) <= len(start)


def _note_guess(text: str, encoding: str, request: ReadRequest) -> None:
    words = islice((word[0] for word in _WORD.finditer(text[:1_000_000]) if not word[0].isascii()), 100)
    shown = ", ".join(list(dict.fromkeys(map(quoted, words)))[:4]) or "plain letters at first"
    request.findings.doubt(_GUESSED(encoding=encoding, words=shown))


def as_utf8(data: Content, request: ReadRequest) -> Content:
    given, head = request.options.encoding, bytes(data[:4096])
    guess = None if given else _guess(data)
    try:
        start, used = webencodings.decode(head, guess or "utf-8")
        encoding = given or used.codec_info.name
        if request.expected and not given and not (encoding.startswith("utf") and _is_text(start, request)):
            encoding = _spelling_the_trees_words(data, encoding, request)
        if not _is_text(head.decode(encoding, "replace"), request):
            if _SPACED_BY_ZEROS.match(data):
                raise ChoiceNeeded("The text seems to be in UTF-16 or UTF-32.", "encoding", "--encoding")
            raise InputError("It is not text, nor any other kind of table that Treewright reads.")
        if not given:
            request.findings.guesses["encoding"] = encoding
        if not given and not guess and encoding == "utf-8":
            return data
        text = str(data, encoding)
    except LookupError:
        raise InputError(f"There is no text encoding called {given!r}.") from None
    except UnicodeError as error:
        line = count_of(b"\n", data[: getattr(error, "start", 0)]) + 1
        raise ChoiceNeeded(f"Line {line:,} is not {encoding} text.", "encoding", "--encoding") from None
    if not given and not encoding.startswith("utf"):
        _note_guess(text, encoding, request)
    data = data if encoding == "utf-8" else text.encode()
    return memoryview(data)[3:] if data[:3] == codecs.BOM_UTF8 else data

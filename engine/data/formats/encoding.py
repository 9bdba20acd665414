"""Bytes to UTF-8."""

import codecs
import re
from itertools import islice

import numpy as np
import pyarrow as pa

from engine.data.formats.parsing import Bytes
from engine.data.formats.request import Request
from engine.data.options import ChoiceNeeded
from engine.data.text import quoted
from engine.errors import InputError
from engine.threads import spread

_PART = 2**25
# Left in, these win over the Windows code pages for most files that have a euro sign.
_RARE_IN_DOS = [
    f"cp{page}" for page in (720, 737, 775, 855, 856, 857, 858, 860, 861, 862, 863, 864, 865, 869, 1006, 1125)
]


def _is_utf8(data: Bytes) -> bool:
    """Checked by Arrow, which makes no copy."""
    # A cut at a line break splits no character.
    cuts = [0, *(data.find(b"\n", at) + 1 or len(data) for at in range(_PART, len(data), _PART)), len(data)]
    buffers = [None, pa.py_buffer(np.array(cuts, np.int64)), pa.py_buffer(data)]
    parts = pa.Array.from_buffers(pa.large_string(), len(cuts) - 1, buffers)
    try:
        spread(lambda part: parts.slice(part, 1).validate(full=True), range(len(parts)))
    except pa.ArrowInvalid:
        return False
    # UTF-16 without a mark is valid UTF-8 too, with a zero in every other byte.
    return data[:1000].count(0) * 4 < min(len(data), 1000) or not data


def as_utf8(data: Bytes, request: Request) -> Bytes:
    encoding = request.options.encoding
    if encoding is None:
        if _is_utf8(data):
            request.findings.guesses["encoding"] = "utf-8"
            return data[3:] if data[:3] == codecs.BOM_UTF8 else data
        import chardet

        encoding = chardet.detect(data[:], max_bytes=len(data), exclude_encodings=_RARE_IN_DOS)["encoding"]
        if encoding is None:
            raise InputError("It is not text, nor any other kind of table that Treewright reads.")
        request.findings.guesses["encoding"] = encoding = encoding.lower()
    try:
        text = data[:].decode(encoding).removeprefix("\ufeff")
        if request.options.encoding is None and not encoding.startswith("utf"):
            words = islice(re.finditer(r"\w{0,12}[^\0-\x7f]\w{0,12}", text[:1_000_000]), 100)
            shown = (
                ", ".join(list(dict.fromkeys(quoted(word[0]) for word in words))[:4])
                or "plain letters at first"
            )
            request.findings.doubt(
                f"The encoding was guessed to be {encoding}, which gives {shown}. --encoding names another."
            )
        return text.encode()
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise ChoiceNeeded(f"Line {line:,} is not {encoding} text.", "encoding", "--encoding") from None

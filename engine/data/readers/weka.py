"""Weka's ARFF, dense and sparse."""

import re

import arff
import pyarrow as pa
import pyarrow.compute as pc

from engine.data import arrow
from engine.data.arrow import Cells
from engine.data.findings import Declared
from engine.data.limits import check_size
from engine.data.readers.content import Content
from engine.data.readers.request import ReadRequest
from engine.data.table import Kind
from engine.errors import InputError

_ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)[ \t]*(.*?)[ \t]*$"""
)
_QUOTED = r"""'(?:\\.|[^'\\\n])*+'|"(?:\\.|[^"\\\n])*+\""""
_REMARK = re.compile(rf"({_QUOTED})|(?<![^\s,'\"}}])%.*")
_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")
# By a letter of Java's date patterns: what it stands for once, twice, and so on.
_JAVA_DATE_PARTS = {
    "y": ("%Y", "%y", "%Y"),
    "M": ("%m", "%m", "%b"),
    "d": ("%d",),
    "E": ("%a",),
    "H": ("%H",),
    "h": ("%I",),
    "a": ("%p",),
    "m": ("%M",),
    "s": ("%S",),
    "Z": ("%z",),
    "X": ("%z",),
}


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text.startswith(("'", '"')) else text


def _dates(texts: Cells, java_format: str) -> Cells:
    """By the declared format where that can be followed, and otherwise left as text."""

    def translated(part: re.Match[str]) -> str:
        if part[1] is not None:
            return part[1]
        return _JAVA_DATE_PARTS.get(part[2], (part[0],))[: len(part[0])][-1]

    pattern = re.sub(r"'([^']*)'|([A-Za-z])\2*", translated, _unquoted(java_format))
    moments = pc.strptime(texts, pattern, "s", error_is_null=True)
    return moments if moments.null_count == texts.null_count else texts


def _with_commas(line: str, width: int) -> str:
    """Weka parts values by white space as well, which the library does not."""
    if (" " not in line and "\t" not in line) or line.lstrip().startswith("{"):
        return line
    values = _VALUE.findall(line)
    return ",".join(values) if len(values) == width else line


def read_arff(data: Content, request: ReadRequest) -> pa.Table:
    text = str(data, "utf-8").replace("\r\n", "\n").replace("\r", "\n")
    text = _REMARK.sub(r"\1", text) if "%" in text else text
    types: list[str] = []

    def as_text(line: re.Match[str]) -> str:
        # The library knows no dates and cuts the decimals off integers, so it is asked for text.
        types.append(line[2])
        listed = line[2][: line[2].rfind("}") + 1] if line[2].startswith("{") else "string"
        if listed != "string" and "," not in listed:
            listed = f"{{{','.join(_VALUE.findall(listed[1:-1]))}}}"
        return f"@attribute a{len(types)} {listed}"

    names = [_unquoted(name) for name, _ in _ATTRIBUTE.findall(text)]
    check_size(text.count("\n") - len(names), len(names))
    text = re.sub(r"(?im)^[ \t]*@relation.*", "@relation table", _ATTRIBUTE.sub(as_text, text), count=1)
    if any(kind.lower().startswith("relational") for kind in types):
        raise InputError("It has a relational attribute, which is a table within a cell.")
    header, *rows = re.split(r"(?im)^[ \t]*@data\b", text, maxsplit=1)
    lines = [_with_commas(line, len(names)) for line in "".join(rows).split("\n")]
    loaded = arff.loads(header + ("@data" if rows else "") + "\n".join(lines))
    request.progress.check()
    by_column = list(zip(*loaded["data"], strict=True)) or [()] * len(names)
    fields, columns = [], []
    for name, kind, (_, listed), values in zip(names, types, loaded["attributes"], by_column, strict=True):
        cells, declared = arrow.from_texts(values), Declared(Kind.NUMBER)
        if isinstance(listed, list):
            declared = Declared(
                Kind.CATEGORY, tuple((value.strip(), value.strip()) for value in listed if value)
            )
        elif kind.lower().startswith("date"):
            cells, declared = _dates(cells, kind[4:].strip()), Declared(Kind.DATE)
        elif kind.lower().startswith("string"):
            declared = Declared()
        fields.append(declared.attach(pa.field(name, cells.type)))
        columns.append(cells)
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))

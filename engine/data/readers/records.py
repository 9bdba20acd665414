"""JSON Lines, and JSON that is one list of records. Nested records become columns such as address.city."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from engine.data import arrow
from engine.data.limits import check_size
from engine.data.readers.content import Content
from engine.data.readers.request import ReadRequest
from engine.data.values.numbers import LARGEST_EXACT
from engine.data.values.objects import typed_cells
from engine.errors import InputError

_BETWEEN = re.compile(r"(?:[\s,]++|(?://|#|```).*+)++")


def _by_arrow(data: Content) -> pa.Table | None:
    """The quick way. It cannot take a column of mixed types, and would round long whole numbers."""
    with suppress(pa.ArrowInvalid):
        table = pyarrow.json.read_json(pa.BufferReader(data))
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        floats = (arrow.to_floats(cells) for cells in table.columns if pa.types.is_floating(cells.type))
        if not any((np.abs(values) >= LARGEST_EXACT).any() for values in floats):
            return table
    return None


def _past_remarks(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _records(text: str, request: ReadRequest) -> list[Any]:
    """Every value in the text, with the items of a list taken one by one."""
    decode = json.JSONDecoder().raw_decode
    found, position = [], _past_remarks(text, 0)
    while position < len(text):
        try:
            value, end = decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(f"Line {error.lineno} is not valid JSON: {error.msg}.") from None
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, dict) for item in items):
            line = text.count("\n", 0, position) + 1
            raise InputError(f'Line {line} is not a record such as {{"age": 30}}.')
        found += items
        position = _past_remarks(text, end)
    if len(found) == 1:
        # One record that wraps the list, as web services send it.
        lists = [value for value in found[0].values() if isinstance(value, list)]
        if len(lists) == 1 and lists[0] and all(isinstance(item, dict) for item in lists[0]):
            return lists[0]
        if not request.expected and any(isinstance(value, list | dict) for value in found[0].values()):
            raise InputError('It is JSON, but not a list of records such as {"age": 30}.')
    return found


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def read_records(data: Content, request: ReadRequest) -> pa.Table:
    request.findings.place_word = "record"
    # Records with ever new keys would fill the memory with blanks before Arrow came back.
    head = [line for line in bytes(data[:200_000]).split(b"\n")[:-1] if line.strip()]
    with suppress(ValueError, TypeError, AttributeError):
        keys = [_flat(json.loads(line)).keys() for line in head[:200]]
        if (
            len(keys) > 1
            and len(set().union(*keys)) <= 2 * max(map(len, keys))
            and (table := _by_arrow(data))
        ):
            return table
    records = [_flat(record) for record in _records(str(data, "utf-8"), request)]
    names = list(dict.fromkeys(key for record in records for key in record))
    check_size(len(records), len(names))
    request.progress.check()
    return pa.Table.from_arrays(
        [typed_cells([record.get(name) for record in records]) for name in names], names
    )

"""Columns of Arrow cells, with masks and numbers in numpy. A blank is null there and NaN here."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints
from engine.jit import kernel
from engine.parallel import parallel_map

# An Array or a ChunkedArray.
Cells = Any
SPACES = " \t\r\n\0\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
_RUN = 2**17
# For each byte of a validity bitmap, a factor for each of its cells.
_NAN_FOR_NULL = np.where(np.arange(256)[:, None] >> np.arange(8) & 1, 1.0, np.nan)


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))


def is_coded(cells: Cells) -> bool:
    """Whether each different cell is stored once, and the rows hold codes for them."""
    return bool(pa.types.is_dictionary(cells.type))


def decoded(cells: Cells) -> Cells:
    """The cells themselves in place of any codes. It goes by runs, as an array of texts holds only 2 GB."""
    if not is_coded(cells):
        return cells
    if isinstance(cells, pa.Array):
        return cells.dictionary_decode()
    parts = [part.dictionary_decode() for run in runs(cells) for part in chunks(run)]
    return pa.chunked_array(parts, cells.type.value_type)


def all_decoded(table: pa.Table) -> pa.Table:
    if not any(map(is_coded, table.schema)):
        return table
    columns = parallel_map(decoded, table.columns)
    fields = [field.with_type(cells.type) for field, cells in zip(table.schema, columns, strict=True)]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, table.schema.metadata))


def chunks(cells: Cells) -> list[Cells]:
    return [chunk for chunk in getattr(cells, "chunks", [cells]) if len(chunk)]


def runs(cells: Cells) -> list[Cells]:
    """A long column in runs that are each worth a thread's while."""
    return [cells.slice(start, _RUN) for start in range(0, max(len(cells), 1), _RUN)]


def cast(cells: Cells, wanted: Any) -> Cells:
    """Numbers may be rounded. Arrow is slow to see that it has nothing to do, which tells on wide tables."""
    return cells if cells.type == wanted else cells.cast(wanted, safe=False)


def from_texts(texts: Sequence[str | None]) -> Cells:
    """Empty texts become nulls. Half a surrogate pair, which Arrow refuses, becomes a question mark."""
    return pa.array([text.encode(errors="replace") if text else None for text in texts], pa.string())


def from_numpy(values: NDArray[Any]) -> Cells:
    """NaN becomes null. Numbers are shared, not copied."""
    if values.dtype != np.float64 or not values.flags.c_contiguous:
        return pa.array(values, from_pandas=True)
    # Ten times as quick as Arrow's own search for NaN.
    present = pa.py_buffer(np.packbits(values == values, bitorder="little"))
    return pa.Array.from_buffers(pa.float64(), len(values), [present, pa.py_buffer(values)])


def stored(chunk: Cells, kind: type) -> NDArray[Any]:
    """An array's numbers, copied only if a kernel could not take them. A null's can be anything."""
    numbers: NDArray[Any] = np.frombuffer(chunk.buffers()[1], kind, chunk.offset + len(chunk))[chunk.offset :]
    return numbers if numbers.flags.carray else numbers.copy()


def _validity(chunk: Cells) -> NDArray[np.uint8]:
    """A bit for each cell, set unless it is null. The first is bit `offset % 8`."""
    start, end = chunk.offset // 8, (chunk.offset + len(chunk) + 7) // 8
    if not chunk.null_count:
        return np.full(end - start, 255, np.uint8)
    return np.frombuffer(chunk.buffers()[0], np.uint8, end)[start:].copy()


def _to_numpy(cells: Cells) -> NDArray[Any]:
    # numba compiles a kernel again for an array that is read-only.
    return np.require(np.asarray(cells), requirements="W")


def to_floats(cells: Cells) -> Floats:
    """Nulls become NaN."""
    cells = cast(cells, pa.float64())
    if not cells.null_count:
        return _to_numpy(cells)
    # Arrow would decide cell by cell, which takes four times as long.
    parts = []
    for chunk in chunks(cells):
        factors = _NAN_FOR_NULL.take(_validity(chunk), axis=0).ravel()[chunk.offset % 8 :][: len(chunk)]
        with np.errstate(invalid="ignore"):
            parts.append(np.multiply(factors, stored(chunk, np.float64), out=factors))
    return np.concatenate(parts) if len(parts) > 1 else parts[0]


def shared_floats(cells: Cells) -> Floats:
    """As `to_floats`, but not copied where the cells already hold them. They must not be changed."""
    parts = chunks(cells)
    if len(parts) == 1 and pa.types.is_float64(cells.type) and not cells.null_count:
        return stored(parts[0], np.float64)
    return to_floats(cells)


def to_ints(cells: Cells, blank: int = 0) -> Ints:
    return _to_numpy(cast(cells.fill_null(blank) if cells.null_count else cells, pa.int32()))


def to_bools(cells: Cells) -> Bools:
    """Nulls become False."""
    return _to_numpy(cells.fill_null(False))


def matches(texts: Cells, pattern: str) -> Bools:
    return to_bools(pc.match_substring_regex(texts, pattern))


def among(texts: Cells, wanted: Sequence[str]) -> Bools:
    return to_bools(pc.is_in(texts, from_texts([text for text in wanted if text])))


def kept(cells: Cells, mask: Bools) -> Cells:
    return cells if mask.all() else cells.filter(from_numpy(mask))


def taken(cells: Cells, rows: Ints) -> Cells:
    """`rows` are in rising order. Arrow's own `take` would first join all the chunks."""
    mask = np.zeros(len(cells), np.bool_)
    mask[rows] = True
    return kept(cells, mask)


def blanked(cells: Cells, mask: Bools) -> Cells:
    return pc.if_else(from_numpy(mask), pa.scalar(None, cells.type), cells) if mask.any() else cells


def holds_any(texts: Cells, characters: bytes) -> bool:
    """Whether any of these bytes occurs. It is far quicker than a search cell by cell."""
    for chunk in chunks(texts):
        _, offsets, data = chunk.buffers()
        start, end = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)[[0, -1]]
        content = data[start:end].to_pybytes() if end > start else b""
        if any(character in content for character in characters):
            return True
    return False


def trimmed(texts: Cells) -> Cells:
    """Without outer spaces, and null where nothing is left."""
    texts = pc.utf8_trim(texts, SPACES)
    return blanked(texts, to_ints(pc.binary_length(texts), 1) == 0)


def sample(cells: Cells, size: int = 500) -> Cells:
    """Cells that are not null, in a few runs from all along the column."""
    if len(cells) > size:
        starts = np.linspace(0, len(cells) - size // 10, 10, dtype=int)
        some = [chunk for start in starts for chunk in chunks(cells.slice(start, size // 10))]
        picked = pa.concat_arrays(some).drop_null()
        return picked if len(picked) > size // 10 else sample(cells.drop_null(), size)
    return cells.drop_null()


def distinct(cells: Cells) -> tuple[Cells, Ints]:
    """The different cells in order of appearance, null among them, and each row's position there."""
    if is_coded(cells) and len(cells):
        parts = chunks(cells)
        whole = pa.concat_arrays(parts) if len(parts) > 1 else parts[0]
        indices, positions = cast(whole.indices, pa.int32()), np.empty(len(whole), np.intp)
        is_valid = np.unpackbits(_validity(indices), bitorder="little")[indices.offset % 8 :][: len(whole)]
        order = _by_appearance(stored(indices, np.int32), is_valid, len(whole.dictionary), positions)
        texts = [*whole.dictionary.to_pylist(), None]
        return pa.array([texts[code] for code in order.tolist()], whole.type.value_type), positions
    parts = chunks(pc.dictionary_encode(cells, "encode"))
    if not parts:
        return pa.nulls(0, cells.type), np.empty(0, np.intp)
    return parts[-1].dictionary, np.concatenate([part.indices.to_numpy() for part in parts], dtype=np.intp)


@kernel
def _by_appearance(codes: Ints, is_valid: NDArray[np.uint8], null: int, positions: Ints) -> Ints:
    """Numbers the codes anew as they first appear, with `null` for nulls. Returns them in that order."""
    new, order, count = np.full(null + 1, -1), np.empty(null + 1, np.int64), 0
    most = null + 1 - is_valid.min()
    for row in range(len(codes)):
        code = codes[row]
        positions[row] = code if is_valid[row] else null
    for code in positions:
        if new[code] < 0:
            new[code], order[count], count = count, code, count + 1
            if count == most:
                break
    # Most files list their texts as they appear.
    if (order[:count] != np.arange(count)).any():
        for row in range(len(positions)):
            positions[row] = new[np.uint64(positions[row])]
    return order[:count]


def _first_words(texts: Cells) -> NDArray[np.uint64]:
    """Each text's first eight bytes, past those that all share, as a number in the same order."""
    least, greatest = (end.as_py().encode() for end in pc.min_max(texts).values())
    shared = next((at for at, byte in enumerate(least) if byte != greatest[at]), len(least))
    starts = pc.binary_slice(texts.view(pa.binary()), shared, shared + 8)
    padded = pc.ascii_rpad(starts.view(pa.string()), 8, "\0")
    return np.frombuffer(padded.buffers()[2], ">u8", len(texts)).astype(np.uint64)


def ranked(texts: Cells) -> tuple[Cells, Floats]:
    """The different texts in character order, and each row's position among them, or NaN for null."""
    values, rows = np.full(len(texts), np.nan), np.flatnonzero(to_bools(texts.is_valid()))
    texts = pa.concat_arrays(chunks(texts.drop_null()))
    # Arrow sorts texts seven times as fast once they are nearly in order.
    order = np.argsort(_first_words(texts))
    texts = texts.take(from_numpy(order))
    ranks = to_ints(pc.rank(texts, tiebreaker="dense")) - 1
    holders = np.empty(ranks.max() + 1, np.int64)
    holders[ranks] = np.arange(len(ranks))
    values[rows[order]] = ranks
    return texts.take(from_numpy(holders)), values

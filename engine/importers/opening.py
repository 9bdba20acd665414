"""Telling a model's file from a table's, and reading it."""

from __future__ import annotations

import re
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engine.errors import Cancelled, InputError
from engine.importers.building import model_of
from engine.importers.foreign import EXPLAIN_INSTEAD, MOST_FILE_BYTES, Foreign, damaged, many_trees
from engine.importers.pmml.tree import read_pmml
from engine.importers.scikit.loading import SCHEMA
from engine.importers.scikit.tree import read_scikit
from engine.learning.model import Model
from engine.notes import Wording
from engine.progress import SILENT, Progress

MODEL_SUFFIXES = ("pmml", "xml", "skops")
_HEAD = 4096
# By a file's first bytes or, failing that, by its suffix.
_SIGNATURES = {
    "pmml": rb"(?s)(\xef\xbb\xbf)?\s*<(.*?<)?(\w+:|!DOCTYPE\s+)?PMML\b",
    "pickle": rb"\x80[\x02-\x05]",
    "LightGBM": rb"tree\r?\nversion=",
    "XGBoost": rb'\{\s*"learner"\s*:\s*\{|\{L\0{7}\x07learner',
    "CatBoost": rb"CBM1",
}
_BY_SUFFIX = {".pmml": "pmml", ".skops": "skops"} | dict.fromkeys((".pkl", ".pickle", ".joblib"), "pickle")
_PICKLE = (
    "It is a Python pickle, which could run code, so Treewright never opens one. Save a table as CSV, xlsx "
    "or Parquet. Save a model from the Python session that has it, with:\n"
    'import skops.io; skops.io.dump(model, "model.skops")'
)
_IMPORTED = Wording("imported", "Imported from {file} ({maker}).")


def is_model(path: Path) -> bool:
    """Also for those that are refused, so that the user is told what to do about them."""
    with suppress(OSError):
        return path.is_file() and _format_of(path) is not None
    return False


def _format_of(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(_HEAD)
    if head.startswith(b"PK"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if [name for name in names if not name.endswith((".npy", ".npz", ".bin"))] == [SCHEMA]:
                return "skops"
    found = (name for name, signature in _SIGNATURES.items() if re.match(signature, head))
    return next(found, _BY_SUFFIX.get(path.suffix.lower()))


def read_model(path: Path, progress: Progress = SILENT, target: str | None = None) -> Model:
    """A model without rows, whose figures are its maker's. `target` is another name for what it predicts."""
    progress.report(0, f"Opening {path.name}")
    try:
        model = _read(path, progress, target)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except InputError as error:
        raise InputError(error.note.after(f"Cannot import {path.name}:")) from error
    assert model.maker is not None
    return replace(model, notes=(_IMPORTED(file=path.name, maker=model.maker.name), *model.notes))


def _read(path: Path, progress: Progress, target: str | None) -> Model:
    if path.stat().st_size > MOST_FILE_BYTES:
        raise InputError(f"It holds more than {MOST_FILE_BYTES // 2**20} MB, which is the limit.")
    if not path.is_file():
        raise InputError("It is a folder or a device, not a file.")
    # XML in UTF-16 has no signature.
    kind = _format_of(path) or ("pmml" if path.suffix.lower() == ".xml" else None)
    if kind is None:
        raise InputError(f"It is neither PMML nor a scikit-learn tree saved with skops. {EXPLAIN_INSTEAD}")
    if kind == "pickle":
        raise InputError(_PICKLE)
    if kind not in ("pmml", "skops"):
        raise many_trees(kind)
    content = path.read_bytes()
    try:
        foreign: Foreign = (read_pmml if kind == "pmml" else read_scikit)(content, progress)
        return model_of(foreign.predicting(target) if target else foreign, progress)
    except (InputError, Cancelled, MemoryError):
        raise
    except RecursionError as error:
        raise damaged("its parts are nested too deeply, or hold themselves") from error
    except Exception as error:
        # skops builds whatever the file describes, so any attribute may be missing or of any shape.
        detail = " ".join(str(error).split())[:200].rstrip(".")
        raise damaged(f"it is not what {kind} should be ({type(error).__name__}: {detail})") from error

"""Loading a skops file that holds only the types of a fixed list."""

from __future__ import annotations

import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from engine.data.limits import check_bytes
from engine.data.text import some
from engine.errors import InputError
from engine.importers.foreign import EXPLAIN_INSTEAD, MOST_FILE_BYTES, many_trees, not_reproduced

SCHEMA = "schema.json"
_TREE = "sklearn.tree._tree.Tree"
_TRUSTED = frozenset(
    f"{module}.{name}"
    for module, names in {
        "builtins": "NoneType bool dict float int list object slice str tuple",
        "numpy": "bool bool_ dtype float32 float64 int8 int16 int32 int64 ndarray number object_ str_ "
        "uint8 uint16 uint32 uint64",
        "numpy.random.mtrand": "RandomState",
        "sklearn.compose._column_transformer": "ColumnTransformer _RemainderColsList make_column_selector",
        "sklearn.impute._base": "MissingIndicator SimpleImputer",
        "sklearn.pipeline": "Pipeline",
        "sklearn.preprocessing._data": "MinMaxScaler StandardScaler",
        "sklearn.preprocessing._encoders": "OneHotEncoder OrdinalEncoder",
        "sklearn.preprocessing._function_transformer": "FunctionTransformer",
        "sklearn.tree._classes": "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier "
        "ExtraTreeRegressor",
        "sklearn.tree._tree": "Tree",
    }.items()
    for name in names.split()
)
_ENSEMBLE = re.compile(r"(sklearn\.ensemble|xgboost|lightgbm|catboost)\.")


def load_estimator(content: bytes) -> Any:
    """Nothing in the file is built, or even imported, before all of its types have passed."""
    with zipfile.ZipFile(BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_bytes(size, len(content))
        if size > MOST_FILE_BYTES:
            raise InputError(f"It unpacks to more than {MOST_FILE_BYTES // 2**20} MB, which is the limit.")
        _check_types(list(_objects(json.loads(archive.read(SCHEMA)))))
    try:
        import skops.io
    except ImportError as error:
        raise InputError("Reading it needs skops. Install that with: pip install skops") from error
    # scikit-learn warns of a file from another of its versions, but only arrays are read of it.
    with warnings.catch_warnings(action="ignore"):
        return skops.io.loads(content, trusted=sorted(_TRUSTED))


def _objects(schema: Any) -> Iterator[dict[str, Any]]:
    waiting = [schema]
    for part in waiting:
        if isinstance(part, dict):
            if "__loader__" in part or "__class__" in part:
                yield part
            waiting += part.values()
        elif isinstance(part, list):
            waiting += part


def _check_types(objects: list[dict[str, Any]]) -> None:
    types = [f"{each['__module__']}.{each['__class__']}" for each in objects]
    if others := [name for name in dict.fromkeys(types) if name not in _TRUSTED]:
        if ensemble := next(filter(_ENSEMBLE.match, others), None):
            raise many_trees(ensemble.rpartition(".")[2])
        if any(name.endswith("SearchCV") for name in others):
            raise InputError("It is a search for settings, not a tree. Save its best_estimator_ instead.")
        named = some([name[:100] for name in others], 3)
        if _TREE not in types:
            raise InputError(f"It holds {named}, and no decision tree. {EXPLAIN_INSTEAD}")
        raise InputError(f"It holds {named}, which Treewright neither trusts nor can reproduce.")
    for each in objects:
        # The compiled constructor takes this count on trust.
        if each["__loader__"] == "TreeNode" and each["__reduce__"]["args"]["content"][2]["content"] != "1":
            raise not_reproduced("several targets")

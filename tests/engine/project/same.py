"""Comparing whole projects, field by field, so that a field which saving forgets fails a test."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass

import numpy as np
import pyarrow as pa

from engine.tree.tree import Tree

# A lineage is compared only with another, and a source is about the file that was just read.
# Orders are counted on demand, so they are compared by their answers.
NOT_SAVED = ("lineage", "source", "value_orders")


def assert_same(before, after, where="project"):
    if is_dataclass(before):
        assert type(after) is type(before), where
        for field in fields(before):
            if field.init and field.name not in NOT_SAVED:
                assert_same(getattr(before, field.name), getattr(after, field.name), f"{where}.{field.name}")
        if isinstance(before, Tree):
            orders = [
                tree.estimates.value_orders.of_splits(tree.shape, tree.internal_nodes)
                for tree in (before, after)
            ]
            assert orders[0] == orders[1], where
    elif isinstance(before, np.ndarray):
        assert after.dtype == before.dtype and after.flags.writeable and after.flags.c_contiguous, where
        np.testing.assert_array_equal(after, before, where)
    elif isinstance(before, pa.Table):
        assert after.schema.equals(before.schema, check_metadata=True), where
        assert repr(after.to_pylist()) == repr(before.to_pylist()), where
    elif isinstance(before, Mapping):
        assert after.keys() == before.keys(), where
        for key in before:
            assert_same(before[key], after[key], f"{where}[{key!r}]")
    elif isinstance(before, tuple | list):
        assert type(after) is type(before) and len(after) == len(before), where
        for at, (one, other) in enumerate(zip(before, after, strict=True)):
            assert_same(one, other, f"{where}[{at}]")
    else:
        assert after == before, where

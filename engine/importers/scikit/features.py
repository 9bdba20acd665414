"""What the steps before a tree make of the table's columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from engine.data.limits import MOST_COLUMNS
from engine.importers.foreign import damaged, not_reproduced

# A category that the maker never saw.
UNSEEN = object()


@dataclass(frozen=True)
class Feature:
    """One input of a step, as a function of one column of the table."""

    column: int
    # It takes None for a blank, and otherwise an array of numbers or, once encoded, a category or UNSEEN.
    # It gives None for a blank, and never falls as a number rises.
    of: Callable[[Any], Any] = lambda value: value
    # The column's categories, if it was encoded.
    categories: tuple[Any, ...] | None = None
    # Whether the values are still the column's own.
    is_plain: bool = True
    # Whether it only says if the column is blank, which suits numbers and categories alike.
    is_indicator: bool = False
    # By name, the encoder that raises an error for an unknown category, and whether a blank is one to it.
    refuser: str = ""
    refuses_blanks: bool = False

    def then(self, step: Callable[[Any], Any]) -> Feature:
        return replace(self, of=lambda value: step(self.of(value)))


def column_names(step: Any) -> list[str]:
    """Those of a tree that was fitted to an array are x0, x1 and so on, as in scikit-learn."""
    while type(step).__name__ == "Pipeline":
        step = next(own for _, own in step.steps if not _passes_through(own, unfitted=True))
    if not 0 < step.n_features_in_ <= MOST_COLUMNS:
        raise damaged(f"it has no columns, or more than {MOST_COLUMNS:,}")
    if hasattr(step, "feature_names_in_"):
        return [str(name) for name in step.feature_names_in_]
    return [f"x{at}" for at in range(step.n_features_in_)]


def through(step: Any, features: list[Feature]) -> list[Feature]:
    """The step's outputs, in order."""
    if _passes_through(step):
        return features
    if (kind := type(step).__name__) not in _STEPS:
        raise not_reproduced(f"the step {kind}")
    if kind != "Pipeline" and step.n_features_in_ != len(features):
        raise damaged(f"its {kind} does not fit the step before it")
    return _STEPS[kind](step, features)


def _passes_through(step: Any, unfitted: bool = False) -> bool:
    if type(step).__name__ == "FunctionTransformer":
        return step.func is None and not unfitted
    return step is None or step == "passthrough"


def _pipeline(pipeline: Any, features: list[Feature]) -> list[Feature]:
    for _, step in pipeline.steps:
        features = through(step, features)
    return features


def _by_column(transformer: Any, features: list[Feature]) -> list[Feature]:
    if transformer.transformer_weights:
        raise not_reproduced("transformer_weights")
    positions = pd.Series(range(len(features)), getattr(transformer, "feature_names_in_", None))
    outputs = []
    for _, step, chosen in transformer.transformers_:
        keys = [chosen.start, chosen.stop] if isinstance(chosen, slice) else list(chosen)
        by = positions.loc if any(isinstance(key, str) for key in keys) else positions.iloc
        own = [features[at] for at in by[chosen if isinstance(chosen, slice) else keys]]
        if own and step != "drop":
            outputs += through(step, own)
    return outputs


def _imputed(imputer: Any, features: list[Feature]) -> list[Feature]:
    if not pd.isna(imputer.missing_values):
        raise not_reproduced(f"an imputer of missing_values={imputer.missing_values!r}")
    # A column that was all blank has no fill, and is dropped.
    filled = [
        feature.then(partial(_filled, fill))
        for feature, fill in zip(features, imputer.statistics_, strict=True)
        if not pd.isna(fill)
    ]
    flagged = [features[at] for at in imputer.indicator_.features_] if imputer.add_indicator else []
    return filled + [
        replace(feature.then(lambda value: float(value is None)), is_plain=False, is_indicator=True)
        for feature in flagged
    ]


def _filled(fill: Any, value: Any) -> Any:
    return fill if value is None else value


def _encoded(
    encoder: Any, feature: Feature, known: Sequence[Any], codes: Sequence[Any], unknown: Any
) -> Feature:
    """`codes` has the output for each of the known categories."""
    if not feature.is_plain:
        raise not_reproduced("an encoder of values that an earlier step has changed")
    outputs = {None if pd.isna(own) else own: code for own, code in zip(known, codes, strict=True)}
    categories = tuple(own for own in outputs if own is not None)
    encoded = feature.then(lambda value: outputs.get(value, unknown))
    if encoder.handle_unknown == "error":
        refuser = f'{type(encoder).__name__}(handle_unknown="error")'
        encoded = replace(encoded, refuser=refuser, refuses_blanks=feature.of(None) not in outputs)
    return replace(encoded, categories=categories, is_plain=False)


def _slots(encoder: Any, column: int) -> tuple[list[int], int | None]:
    """Each category's code, and the last one, which the infrequent categories share if there are any."""
    known = encoder.categories_[column]
    infrequent = getattr(encoder, "infrequent_categories_", [None] * (column + 1))[column]
    if infrequent is None:
        return list(range(len(known))), None
    is_rare = pd.Series(known, dtype=object).isin(infrequent).to_numpy()
    shared = int(np.count_nonzero(~is_rare))
    return np.where(is_rare, shared, np.cumsum(~is_rare) - 1).tolist(), shared


def _one_hot(encoder: Any, features: list[Feature]) -> list[Feature]:
    outputs = []
    for at, feature in enumerate(features):
        slots, shared = _slots(encoder, at)
        unknown = shared if encoder.handle_unknown in ("infrequent_if_exist", "warn") else None
        coded = _encoded(encoder, feature, encoder.categories_[at], slots, unknown)
        dropped = None if encoder.drop_idx_ is None else encoder.drop_idx_[at]
        kept = [slot for slot in range(max(slots) + 1) if dropped is None or slot != slots[dropped]]
        outputs += [coded.then(partial(_is_slot, slot)) for slot in kept]
    return outputs


def _is_slot(slot: int, value: int | None) -> float:
    return float(value == slot)


def _ordinal(encoder: Any, features: list[Feature]) -> list[Feature]:
    def code(number: Any) -> float | None:
        return None if pd.isna(number) else float(number)

    outputs = []
    for at, feature in enumerate(features):
        slots, shared = _slots(encoder, at)
        if shared is not None:
            raise not_reproduced("an OrdinalEncoder with infrequent categories")
        known = encoder.categories_[at]
        codes = [
            code(encoder.encoded_missing_value if own != own else slot)
            for own, slot in zip(known, slots, strict=True)
        ]
        outputs.append(_encoded(encoder, feature, known, codes, code(encoder.unknown_value)))
    return outputs


def _rescaled(features: list[Feature], before: Any, over: Any, times: Any, after: Any) -> list[Feature]:
    """In the scaler's own order of steps, since another would round differently."""
    terms = np.column_stack(np.broadcast_arrays(before, over, times, after, np.zeros(len(features)))[:4])
    if not (np.isfinite(terms).all() and (terms[:, 1:3] > 0).all()):
        raise not_reproduced("a scaler whose scale is not a positive number")

    def scaled(own: Any, value: Any) -> Any:
        return None if value is None else (value - own[0]) / own[1] * own[2] + own[3]

    return [
        replace(feature.then(partial(scaled, own)), is_plain=False)
        for feature, own in zip(features, terms, strict=True)
    ]


def _standardised(scaler: Any, features: list[Feature]) -> list[Feature]:
    mean, scale = scaler.mean_ if scaler.with_mean else 0.0, scaler.scale_ if scaler.with_std else 1.0
    return _rescaled(features, mean, scale, 1.0, 0.0)


def _min_max(scaler: Any, features: list[Feature]) -> list[Feature]:
    scaled = _rescaled(features, 0.0, 1.0, scaler.scale_, scaler.min_)
    if not scaler.clip:
        return scaled
    low, high = scaler.feature_range
    return [own.then(lambda value: None if value is None else np.clip(value, low, high)) for own in scaled]


_STEPS: dict[str, Callable[[Any, list[Feature]], list[Feature]]] = {
    "Pipeline": _pipeline,
    "ColumnTransformer": _by_column,
    "SimpleImputer": _imputed,
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": _ordinal,
    "StandardScaler": _standardised,
    "MinMaxScaler": _min_max,
}

"""An edit's effect in the analyst's terms: its leaves, each action's totals and any order that it breaks."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from engine.analysis.node_measures import NumberStyle, added_measures, leading_measure
from engine.analysis.segments import Segments
from engine.arrays import Ints
from engine.editing.effect import Effect, effect
from engine.learning.model import Model
from engine.learning.monotone import broken_splits
from engine.notes import shortened

_MOST_LEAVES = 3
_MOST_ACTIONS = 6
_Figures = dict[str, dict[tuple[str, str], str]]
# Every preview of an edit to a model sets out from its figures.
_figures: WeakKeyDictionary[Model, _Figures] = WeakKeyDictionary()


def effect_with_details(before: Model, after: Model) -> Effect:
    """Details are of the training rows, and take no pass over them."""
    lines = [_leaf_parts(after, _new_leaves(before, after)), *_action_lines(before, after)]
    lines.append([why for node, why in broken_splits(after).items() if node not in broken_splits(before)][:1])
    return replace(effect(before, after), details=tuple(tuple(line) for line in lines if line))


def _new_leaves(before: Model, after: Model) -> Ints:
    """Those that were no leaves, or had other rows."""
    leaves = after.tree.leaves
    if before.lineage is not after.lineage:
        return leaves
    old, known = before.tree, min(len(before.tree.shape), len(after.tree.shape))
    is_same = np.zeros(len(after.tree.shape), bool)
    has_same_rows = before.train.rows[:known] == after.train.rows[:known]
    is_same[:known] = (old.is_leaf & old.is_current)[:known] & has_same_rows
    return leaves.compress(~is_same.take(leaves))


def _leaf_parts(model: Model, leaves: Ints) -> list[str]:
    leaves = leaves[model.train.rows[leaves] > 0]
    if not len(leaves) or (model.classes and model.event is None):
        return []
    leading = leading_measure(model)
    rates = leading.values(model, leaves)

    def with_name(figures: str) -> str:
        return f"mean {figures}" if model.shown_event is None else f"{figures} {shortened(model.shown_event)}"

    if len(leaves) > _MOST_LEAVES:
        span = f"{leading.style.text(rates.min())} to {leading.style.text(rates.max())}"
        return [f"{len(leaves):,} changed leaves: {with_name(span)}"]
    measures = added_measures(model)
    return [
        ", ".join(
            [
                f"leaf {leaf}: {with_name(leading.style.text(rate))}",
                *(measure.short_phrase(model, leaf) for measure in measures),
            ]
        )
        for leaf, rate in zip(leaves.tolist(), rates.tolist(), strict=True)
    ]


def _action_figures(model: Model) -> _Figures:
    """For each action, its figures by the words that stand before and after each."""
    if model not in _figures:
        _figures[model] = (
            _find_action_figures(model) if model.tree.actions and not model.lacks_figures else {}
        )
    return _figures[model]


def _find_action_figures(model: Model) -> _Figures:
    segments = Segments.of(model)
    totals = segments.by_action.totals
    columns = [
        (("", f" of {segments.whole_words}"), NumberStyle.SHARE, totals.share),
        (
            ("mean ", "") if segments.shown_event is None else ("", f" {shortened(segments.shown_event)}"),
            segments.rate_style,
            totals.rate,
        ),
        *(
            ((f"{each.label} ", ""), each.style, totals.measures[each.label])
            for each in added_measures(model)
        ),
    ]
    return {
        name: {words: style.short_text(values[place]) for words, style, values in columns}
        for place, name in enumerate(segments.by_action.names)
    }


def _action_lines(before: Model, after: Model) -> list[list[str]]:
    old, new = _action_figures(before), _action_figures(after)
    lines = []
    for name in list(new | old)[:_MOST_ACTIONS]:
        parts = []
        for (start, end), figure in new.get(name, {}).items():
            was = old.get(name, {}).get((start, end), figure)
            parts.append(f"{start}{figure if was == figure else f'{was} → {figure}'}{end}")
        lines.append([f"{shortened(name)}: {', '.join(parts) or 'no rows'}"])
    return lines

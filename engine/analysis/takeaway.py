"""What a tree's training rows show, in one sentence: the title that figures, slides and reports propose."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from engine.analysis.segments import Segments
from engine.data.text import percent
from engine.learning.model import Model
from engine.tree.tree import Stop
from engine.validation.outcomes import leaf_losses

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def proposed_title(model: Model, folded: Collection[int] = ()) -> str:
    """Such as "Four segments with 25% of the rows hold 54% of those where Status is bad".

    A folded node counts as one segment, so that a reader finds the title's figures in the picture.
    """
    if model.lacks_figures:
        return f"A tree for {model.target_spec.shown_name}"
    if ends := [node for node in folded if node in model.tree and not model.tree.is_leaf[node]]:
        model = model.with_tree(model.tree.with_stop(ends, Stop.PRUNED_BY_HAND))
    segments = Segments.of(model)
    if not model.classes:
        words = _range_of_means(segments)
    elif model.event is None:
        words = _share_predicted(model)
    else:
        words = _concentration(segments)
    weighted = f", weighted by {model.settings.weight}" if model.settings.weight else ""
    return " ".join(f"{words}{weighted}".split())


def top_segments(segments: Segments) -> int:
    """How many of the best segments hold half of the events. None of them is at or under the overall rate."""
    totals = segments.totals
    overall = totals.outcome.sum() / totals.weight.sum()
    above = int((totals.rate > overall * (1 + 1e-9)).sum())
    return min(above, int(np.searchsorted(segments.cumulative_events, 0.5)) + 1)


def _segments(count: int) -> str:
    number = _NUMBERS[count] if count < len(_NUMBERS) else f"{count:,}"
    return f"{number} segment{'' if count == 1 else 's'}"


def _share(share: float) -> str:
    return percent(share, 0 if share >= 0.01 else 1 if share >= 0.001 else 2)


def _concentration(segments: Segments) -> str:
    totals, count = segments.totals, top_segments(segments)
    event = f"{segments.model.target_spec.shown_name} is {segments.shown_event}"
    if not count:
        overall = _share(totals.outcome.sum() / totals.weight.sum())
        return f"{event} in {overall} of the rows, and no segment stands out"
    rows, held = segments.cumulative_rows[count - 1], segments.cumulative_events[count - 1]
    return (
        f"{_segments(count).capitalize()} with {_share(rows)} of the rows "
        f"{'holds' if count == 1 else 'hold'} {_share(held)} of those where {event}"
    )


def _share_predicted(model: Model) -> str:
    tree, name, count = model.tree, model.target_spec.shown_name, len(model.tree.leaves)
    right = _share(1 - leaf_losses(tree, model.train).sum() / model.train.weight[0])
    if count == 1:
        return f"{name} is {tree.prediction_text(0)} in {right} of the rows, and no segment stands out"
    return f"{_segments(count).capitalize()} give the right {name} for {right} of the training rows"


def _range_of_means(segments: Segments) -> str:
    means, name = segments.totals.rate, segments.model.target_spec.shown_name
    low, high = segments.rate_style.text(np.nanmin(means)), segments.rate_style.text(np.nanmax(means))
    if low == high:
        return f"The mean of {name} is {low}, and no segment stands out"
    return f"The mean of {name} runs from {low} to {high} across {_segments(len(means))}"

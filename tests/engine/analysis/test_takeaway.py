import re

import numpy as np
import pandas as pd
import pytest

from engine.analysis.takeaway import proposed_title
from tests.support import grown, random_table, table_of


def frame_of(model):
    table = model.data.table
    return pd.DataFrame({"leaf": model.tree.leaf_of(table), "y": table["y"].values})


@pytest.mark.parametrize("seed", range(5))
def test_the_top_segments_are_the_fewest_that_hold_half_of_the_events(seed):
    model = grown(random_table(seed, 400), max_leaves=9)
    frame = frame_of(model).assign(hit=lambda rows: rows.y == model.event)
    leaves = frame.groupby("leaf").hit.agg(["mean", "size", "sum"])
    leaves = leaves.sort_values(["mean", "size"], ascending=False)
    shares = leaves[["size", "sum"]].cumsum() / leaves[["size", "sum"]].sum()
    count = int((shares["sum"] < 0.5).sum()) + 1
    rows, held = shares.iloc[count - 1]
    number = ["One", "Two", "Three", "Four", "Five", "Six"][count - 1]
    assert re.fullmatch(
        f"{number} segments? with {rows:.0%} of the rows holds? {held:.0%} "
        f"of those where y is {model.event_name}",
        proposed_title(model),
    )


def test_weights_count_and_are_named():
    table = table_of(x=[1, 1, 2, 2, 2], w=[3, 1, 1, 5, 10], y=["bad", "good", "bad", "good", "good"])
    model = grown(table, weight="w").with_event("bad")
    assert proposed_title(model) == (
        "One segment with 20% of the rows holds 75% of those where y is bad, weighted by w"
    )


def test_many_classes_and_numbers():
    classes = grown(table_of(x=[1, 1, 1, 2, 2, 3, 3, 3], y=list("aabbbccc"))).with_event(None)
    assert proposed_title(classes) == "Three segments give the right y for 88% of the training rows"
    numbers = grown(table_of(x=np.repeat([1, 2], 15), y=np.arange(30) - 20.5))
    assert proposed_title(numbers) == "The mean of y runs from -13.5 to 1.5 across two segments"


@pytest.mark.parametrize(
    ("cells", "start"),
    [
        (["no", "no", "no", "yes"], "y is yes in 25% of the rows"),
        (list("aabc"), "y is a in 50% of the rows"),
        (np.arange(30) + 0.25, "The mean of y is 14.75"),
    ],
)
def test_a_single_leaf_claims_nothing(cells, start):
    model = grown(table_of(x=np.arange(len(cells)), y=cells), min_split=100)
    assert proposed_title(model) == f"{start}, and no segment stands out"

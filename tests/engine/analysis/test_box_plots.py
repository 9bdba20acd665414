import numpy as np
import pytest

from engine.analysis.box_plots import box_plot


@pytest.mark.parametrize("seed", range(40))
def test_a_weighted_box_is_numpys_of_the_repeated_rows(seed):
    random = np.random.default_rng(seed)
    values = random.standard_t(2, random.integers(1, 40)).round(1)
    weights = np.append(1, random.integers(0, 4, len(values) - 1))
    repeated = np.repeat(values, weights)
    first, median, third = np.quantile(repeated, [0.25, 0.5, 0.75], method="averaged_inverted_cdf")
    box = box_plot(repeated)
    assert box[1:4] == pytest.approx((first, median, third))
    reach = 1.5 * (box.third_quartile - box.first_quartile)
    inside = repeated[(repeated >= box.first_quartile - reach) & (repeated <= box.third_quartile + reach)]
    assert (box.low, box.high) == pytest.approx((min(inside.min(), first), max(inside.max(), third)))
    assert box_plot(values, weights * 0.1) == box


def test_no_rows_have_no_box():
    assert box_plot(np.empty(0)) is None
    assert box_plot(np.ones(3), np.zeros(3)) is None

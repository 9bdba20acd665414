"""The chance that two sets of rows would differ as much as they do if nothing had changed.

Arguments have the shape (2, tests). `rows` are effective ones: as many equal rows as would be as sure.
A test that has too few rows gives NaN.
"""

import numpy as np
from scipy.special import erfc, stdtr, xlogy

from engine.arrays import Floats


def rates_alike(rows: Floats, rates: Floats) -> Floats:
    """The p-value of the G-test with Yates's correction, which holds for a few events too."""
    pooled = (rows * rates).sum(axis=0) / rows.sum(axis=0)
    # Every cell is as far from what is expected. Most tests of small sets have nothing left after correcting.
    excess = rows[0] * np.abs(rates[0] - pooled) - 0.5
    far = np.flatnonzero(excess > 0)
    rows, rates, pooled = rows.take(far, axis=1), rates.take(far, axis=1), pooled[far]
    seen, expected = rows * np.array([rates, 1 - rates]), rows * np.array([pooled, 1 - pooled])[:, None]
    seen = np.maximum(seen - np.clip(seen - expected, -0.5, 0.5), 0)
    statistic = np.where(np.isnan(excess), np.nan, 0.0)
    statistic[far] = 2 * xlogy(seen, seen / expected).sum(axis=(0, 1))
    # The tail of chi-square with one degree of freedom, many times faster than by the general function.
    return np.asarray(erfc(np.sqrt(np.maximum(statistic, 0.0) / 2)))


def means_alike(rows: Floats, means: Floats, variances: Floats) -> Floats:
    """The p-value of a t-test. A few rows of a skewed column often look calm, so they borrow a variance."""
    pooled = (rows * variances).sum(axis=0) / rows.sum(axis=0)
    # Where the values are all the same, two means can still differ by rounding.
    error = np.sqrt((np.maximum(variances, pooled) / rows).sum(axis=0)) + 1e-12 * np.abs(means[0])
    return np.asarray(2 * stdtr(rows.min(axis=0) - 1, -np.abs(means[1] - means[0]) / error))

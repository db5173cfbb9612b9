"""The marks that a scaler leaves on the rows that it was fitted to.

On those rows some statistic of a column is exactly 0 or 1. On any other rows it is only near.
"""

from typing import Any

import numpy as np
from scipy import sparse

from svmbounds.features.survey import dense
from svmbounds.svm.kernels import Array

EXACT = 1e-8  # So close a match is no accident, even among thousands of columns.
NEAR = 1e-6  # Single precision may leave this much, so at this distance one match is too few.
EXAMINED = 1_000  # Measurements, unlike indicators, are among the fullest columns.
TYPED_DECIMALS = 4  # Values with few decimals can add up to a round number by accident.


def was_scaled_by_its_rows(X: Any) -> bool:
    """Whether ``X``, dense or sparse, or one of its columns, bears the mark of a scaler."""
    if sparse.issparse(X):
        X = sparse.csc_array(X)  # This form is quick to read by columns.
    if _is_all_centred(X) or _small_columns_reach_one(X):
        return True
    fullest = np.argsort(-(X != 0).sum(axis=0), kind="stable")[:EXAMINED]
    return any(_is_scaled(dense(X[:, [at]]).ravel()) for at in fullest)


def _is_all_centred(X: Any) -> bool:
    return bool(np.all(abs(X.mean(axis=0)) <= NEAR * abs(X).mean(axis=0)))


def _small_columns_reach_one(X: Any) -> bool:
    """Whether every column that stays within 1 of zero goes exactly that far."""
    if X.shape[0] == X.shape[1]:  # Many Gram matrices have a diagonal of ones.
        return False
    sizes = abs(X)
    largest = dense(sizes.max(axis=0)).ravel()
    is_large = largest > 1 + NEAR
    if np.any(largest[largest > 0] < 1 - NEAR):
        return False
    # Indicators and saturated pixels reach 1 by nature. A measurement does so in one row alone.
    at_the_top = (sizes > 1 - NEAR).sum(axis=0)
    is_filled = (sizes > 0).sum(axis=0) > X.shape[0] / 2
    measurements = np.sum(~is_large & is_filled & (at_the_top <= 2))
    # Among unscaled columns, a single one may well be a proportion.
    return bool(measurements >= (2 if is_large.any() else 1))


def _is_scaled(column: Array) -> bool:
    """Whether it was centred, or divided by its standard deviation or interquartile range."""
    if np.allclose(column, column.round(TYPED_DECIMALS), rtol=NEAR, atol=EXACT):
        return False
    mean_gap = abs(column.mean()) / abs(column).mean()
    # scikit-learn divides the sum of squares by n, and pandas by n - 1.
    deviation_gap = min(abs(column.std() - 1), abs(column.std(ddof=1) - 1))
    if min(mean_gap, deviation_gap) < EXACT or max(mean_gap, deviation_gap) < NEAR:
        return True
    lower, median, upper = np.percentile(column, [25, 50, 75])
    return bool(max(abs(median), abs(upper - lower - 1)) < NEAR)

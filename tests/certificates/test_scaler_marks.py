"""Columns that a scaler fitted to these rows are refused, and the same columns otherwise not."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    PowerTransformer,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC

from svmbounds import certify_fitted
from svmbounds.certificates.scaler_marks import was_scaled_by_its_rows

X, Y = load_breast_cancer(return_X_y=True)
RNG = np.random.default_rng(0)
INDICATORS = np.eye(3)[RNG.integers(3, size=len(Y))]
OTHER_COLUMNS = {"alone": X[:, :0], "with indicators": INDICATORS, "with raw columns": X[:, :2]}
SCALERS = [
    StandardScaler(),
    StandardScaler(with_mean=False),
    StandardScaler(with_std=False),
    MinMaxScaler(),
    MinMaxScaler((-1, 1)),
    MaxAbsScaler(),
    RobustScaler(),
    PowerTransformer(),
    PCA(5),
]


@pytest.mark.parametrize("others", OTHER_COLUMNS)
@pytest.mark.parametrize("scaler", SCALERS, ids=repr)
def test_a_scaler_is_seen_only_on_the_rows_that_it_was_fitted_to(scaler, others):
    scaled = clone(scaler).fit(X[:300]).transform(X)
    table = np.column_stack([scaled, OTHER_COLUMNS[others]])
    for form in (np.asarray, sparse.csr_matrix):
        assert was_scaled_by_its_rows(form(table[:300]))
        assert not was_scaled_by_its_rows(form(table[300:]))


@pytest.mark.parametrize(
    "column",
    [
        StandardScaler().fit_transform(X[:, :1]),
        StandardScaler().fit_transform(X[:, :1].astype(np.float32)),
        StandardScaler().fit_transform(X[:, :1]).round(6),
        (X[:, 0] - X[:, 0].mean()) / X[:, 0].std(ddof=1),
    ],
    ids=["plain", "single precision", "saved with six decimals", "as in pandas"],
)
def test_one_standardised_column_is_enough_to_refuse_a_certificate(column):
    table = np.column_stack([INDICATORS, column])
    with pytest.raises(ValueError, match="scaled on these same rows"):
        certify_fitted(SVC(gamma=1).fit(table, Y), table, Y)


@pytest.mark.parametrize(
    "table",
    [
        X,
        load_iris().data,
        load_wine().data,
        load_diabetes(scaled=False).data,
        load_digits().data[:100] / 16,
        RNG.integers(256, size=(100, 900)) / 255,
        RNG.normal(size=(1000, 999)),
        RNG.choice([-1.0, 1.0], size=(100, 200)),
        1.0 * (RNG.random((80, 30)) < 0.3),
        np.column_stack([np.arange(50) / 49, 100 * RNG.random(50)]),
    ],
    ids=["wdbc", "iris", "wine", "diabetes", "digits", "pixels", "noise", "signs", "bits", "share"],
)
def test_columns_that_are_near_0_or_1_by_nature_pass(table):
    assert not was_scaled_by_its_rows(table)

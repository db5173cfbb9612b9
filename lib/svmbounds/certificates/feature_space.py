"""A fitted model and its prior as two vectors of one feature space.

That space must not depend on the bound set (:prf:ref:`thm-conditioning`). Whatever shows that it
does, or that there is no such space, is refused here.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC, LinearSVC
from sklearn.utils import check_array
from sklearn.utils.extmath import row_norms

from svmbounds.certificates.foreign import fresh_clone
from svmbounds.certificates.learners import is_gram_matrix
from svmbounds.certificates.scaler_marks import was_scaled_by_its_rows
from svmbounds.estimators.unbiased import UnbiasedSVC
from svmbounds.features.survey import dense
from svmbounds.svm.kernels import Array

_CLASSIFIERS = SVC, LinearSVC, LogisticRegression, UnbiasedSVC
_SCALERS = StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler
# Rounding may leave a Gram matrix short of positive semi-definite by this share of its diagonal.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class Geometry:
    """What the bound needs of the model's score <w, phi(x)> + b, and of the prior's.

    ``products`` is the 2 by 2 matrix of the inner products of w and w_p, and ``intercepts`` holds
    b and b_p. ``diagonal`` holds kappa(x, x) for every row.
    """

    products: Array
    intercepts: Array
    diagonal: Array


def scaler_and_classifier(model: Any) -> tuple[Any, Any]:
    """The two parts of a model that can be certified. Without a scaler, the first does nothing."""
    steps = [step for _, step in model.steps] if type(model) is Pipeline else [model]
    classifier = steps.pop()
    # A subclass, or a wrapper, might predict otherwise or remember the rows when it is cloned.
    if type(classifier) not in _CLASSIFIERS:
        raise ValueError(
            "certify_fitted takes an SVC, LinearSVC, LogisticRegression or UnbiasedSVC, not a "
            f"{type(classifier).__name__}: pass the one inside it (of a search, best_estimator_, "
            "with tried set to the number of settings), or use CertifiedClassifier"
        )
    if not steps:
        return FunctionTransformer(), classifier
    scaler = steps.pop()
    is_plain = type(scaler) in _SCALERS and scaler.copy and not getattr(scaler, "clip", False)
    if steps or not is_plain or _kernel(classifier) != "linear":
        raise ValueError(
            "the Pipeline may have fitted the kernel to these rows, and only one scaler (with "
            "copy, without clip) before a linear model is safe: fit the other steps on other rows "
            "and apply them to X beforehand, or use CertifiedClassifier"
        )
    return scaler, classifier


def geometry_of(model: Any, X: Any, y: NDArray, prior_rows: NDArray) -> Geometry:
    """Learn the prior by fitting the model's settings to the ``prior_rows`` alone."""
    scaler, classifier = scaler_and_classifier(model)
    rows = check_array(X, accept_sparse="csr", dtype=np.float64)
    _refuse_fitted_features(classifier, rows)
    prior = fresh_clone(classifier, needs_scores=False)
    if hasattr(prior, "random_state"):
        prior.random_state = 0  # So that the same call gives the same certificate.
    if _kernel(classifier) == "linear":
        return _linear_geometry(scaler, classifier, prior, rows, y, prior_rows)

    diagonal = _kernel_diagonal(classifier, rows)
    own_rows = rows[prior_rows]
    if classifier.kernel == "precomputed":
        own_rows = own_rows[:, prior_rows]
    prior.fit(own_rows, y[prior_rows])
    prior_scores = prior.decision_function(own_rows)

    # Since w = sum_i a_i phi(x_i), its inner products are sums of scores over its support vectors.
    svm, scores = _fitted_again(classifier, X, y)
    a, b = dense(svm.dual_coef_)[0], _intercept(svm)
    a_p, b_p = dense(prior.dual_coef_)[0], _intercept(prior)
    support, prior_support = svm.support_, prior_rows[prior.support_]
    square = a @ (scores[support] - b)
    prior_square = a_p @ (prior_scores[prior.support_] - b_p)
    product = a_p @ (scores[prior_support] - b)

    # These sums can cancel to almost nothing. The allowance keeps rounding from lowering the KL.
    square += 2 * _ROUNDING * a**2 @ diagonal[support]
    prior_square += 2 * _ROUNDING * a_p**2 @ diagonal[prior_support]
    products = np.array([[square, product], [product, prior_square]])
    return Geometry(products, np.array([b, b_p]), diagonal)


def _linear_geometry(
    scaler: Any, classifier: Any, prior: Any, X: Any, y: NDArray, prior_rows: NDArray
) -> Geometry:
    """The features are the columns as the prior's own scaler leaves them."""
    prior_scaler = clone(scaler).fit(X[prior_rows])
    if getattr(scaler, "with_std", False):
        # The prior set gives no scale for a column that is 0 there, and the model's weight on it
        # can be huge. A tiny scale shortens that weight, and spoils only the rows that use it.
        is_unseen = (prior_scaler.mean_ == 0) & (prior_scaler.var_ == 0)
        prior_scaler.scale_[is_unseen] = 1e-9
    features = check_array(prior_scaler.transform(X), accept_sparse="csr")
    prior.fit(features[prior_rows], y[prior_rows])

    # The model's scaler saw every row. But each scaler only shifts and stretches the columns, so
    # two points tell how to write the model's score in the prior's features.
    landmarks = scaler.inverse_transform(np.outer([0.0, 1.0], np.ones(X.shape[1])))
    zero, one = np.asarray(prior_scaler.transform(np.asarray(landmarks)))
    w = _weights(classifier) / (one - zero)
    b = _intercept(classifier) - w @ zero

    weights = np.array([w, _weights(prior)])
    intercepts = np.array([b, _intercept(prior)])
    return Geometry(weights @ weights.T, intercepts, row_norms(features, squared=True))


def _refuse_fitted_features(classifier: Any, X: Any) -> None:
    """Refuse columns, and a width, that were evidently computed from all the rows."""
    kernel = _kernel(classifier)
    if kernel != "precomputed" and is_gram_matrix(X):
        raise ValueError("X is a Gram matrix, so the model needs kernel='precomputed'")
    if was_scaled_by_its_rows(X):
        raise ValueError(
            "columns of X were centred or scaled on these same rows, so the kernel depends on "
            "them: scale by other rows, or put the scaler in a Pipeline with a linear model"
        )
    if type(classifier) is SVC and kernel in ("rbf", "poly"):
        # A number that was copied from gamma="scale" is no better than the word.
        spread = row_norms(X, squared=True).mean() - X.shape[1] * X.mean() ** 2
        if classifier.gamma == "scale" or (
            classifier.gamma != "auto" and abs(classifier.gamma * spread - 1) < 1e-11
        ):
            raise ValueError(
                "gamma='scale', or its value, fits the kernel to these rows: fit the model with a "
                "gamma that was fixed beforehand or computed on other rows"
            )


def _kernel_diagonal(svm: Any, X: Any) -> Array:
    """kappa(x, x) for every row, if the kernel is an inner product."""
    if svm.kernel in ("rbf", "laplacian"):
        return np.ones(X.shape[0])
    if svm.kernel == "poly" and svm.coef0 >= 0:
        gamma = 1 / X.shape[1] if svm.gamma == "auto" else svm.gamma
        return (gamma * row_norms(X, squared=True) + svm.coef0) ** svm.degree
    if svm.kernel == "precomputed" or callable(svm.kernel):
        gram = _called(svm.kernel, X) if callable(svm.kernel) else dense(X)
        if _is_positive_semidefinite(gram):
            return gram.diagonal()
    raise ValueError(
        "the kernel is not positive semi-definite, so it has no feature space: use a symmetric "
        "one that is, computed in float64 (not a sigmoid, nor coef0 < 0), or CertifiedClassifier"
    )


def _called(kernel: Any, X: Any) -> Array:
    """The Gram matrix of a function, whose value for two rows must not depend on the others."""
    gram = dense(kernel(X, X))
    if not np.allclose(dense(kernel(X[:5], X[:5])), gram[:5, :5]):
        raise ValueError("the kernel adapts to the rows that it is given: fix its constants")
    return gram


def _is_positive_semidefinite(gram: Array) -> bool:
    slack = _ROUNDING * abs(gram.diagonal()) + np.finfo(np.float64).tiny
    if not np.allclose(gram, gram.T, rtol=0, atol=slack.max()):
        return False
    try:
        np.linalg.cholesky(gram + np.diag(slack))
    except np.linalg.LinAlgError:
        return False
    return True


def _fitted_again(svm: Any, X: Any, y: NDArray) -> tuple[Any, Array]:
    """The same SVM afresh, and its scores. That proves these to be its rows and its kernel."""
    again = clone(svm).fit(X, y)
    scores = svm.decision_function(X)
    gap = abs(scores - again.decision_function(X)).max()
    if not np.array_equal(svm.support_, again.support_) or gap > 1e-8 * abs(scores).max():
        raise ValueError(
            "the model was not fitted on this X and y, in this order and without sample_weight: "
            "pass its own rows or Gram matrix, or use certify_predictions on rows that it never saw"
        )
    return again, scores


def _kernel(classifier: Any) -> Any:
    return getattr(classifier, "kernel", "linear")


def _weights(classifier: Any) -> Array:
    if type(classifier) is UnbiasedSVC:
        return classifier.dual_coef_[0] @ classifier.support_vectors_
    return dense(classifier.coef_)[0]


def _intercept(classifier: Any) -> float:
    return np.ravel(getattr(classifier, "intercept_", 0.0))[0]

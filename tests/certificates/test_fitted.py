"""The bound for a fitted model, against explicit features, the chapters' code and known risks."""

import ast
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import ndtr
from scipy.stats import binom
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import pairwise_kernels, polynomial_kernel, rbf_kernel, sigmoid_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
    scale,
)
from sklearn.svm import SVC, LinearSVC

from svmbounds import CertificateWarning, RunStopped, UnbiasedSVC, certify_fitted
from svmbounds.certificates import fitted
from svmbounds.inequalities import kl_inverse, maurer_constant
from svmbounds.pacbayes import Budget, gibbs_bound
from svmbounds.svm import solve_path

pytestmark = [
    pytest.mark.filterwarnings("ignore::svmbounds.CertificateWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

RNG = np.random.default_rng(0)
Y = RNG.choice([-1, 1], 200, p=[0.6, 0.4])
X = (RNG.normal(size=(200, 3)) + 1.3 * Y[:, None] + 0.5) * [1, 2, 0.5]
ORDER = np.random.RandomState(0).permutation(200)
PRIOR, BOUND = ORDER[:100], ORDER[100:]


def certified(model, X=X, y=Y, **options):
    return certify_fitted(clone(model).fit(X, y), X, y, independent=True, **options)


@pytest.fixture
def known_split(monkeypatch):
    """The real split depends on the table's digest, and so differs between its forms."""
    monkeypatch.setattr(fitted, "split_rows", lambda *_: (PRIOR, BOUND))


def quadratic_features(X):
    """Their inner product is (<x, x'> / 2 + 2)^2."""
    lifted = np.column_stack([X / np.sqrt(2), np.full(len(X), np.sqrt(2))])
    return (lifted[:, :, None] * lifted[:, None, :]).reshape(len(X), -1)


def rbf_features(X):
    values, vectors = np.linalg.eigh(rbf_kernel(X, gamma=0.2))
    return vectors * np.sqrt(values.clip(0))


def scaled_by_prior(scaler):
    return make_pipeline(scaler, LogisticRegression()), clone(scaler).fit(X[PRIOR]).transform


@pytest.mark.parametrize(
    ("model", "features"),
    [
        (SVC(kernel="linear"), np.asarray),
        (LinearSVC(random_state=0, class_weight="balanced"), np.asarray),
        (LogisticRegression(warm_start=True), np.asarray),
        (LogisticRegression(fit_intercept=False), np.asarray),
        (UnbiasedSVC(kernel="linear"), np.asarray),
        (SVC(kernel="poly", degree=2, gamma=0.5, coef0=2), quadratic_features),
        (SVC(gamma=0.2, class_weight="balanced"), rbf_features),
        *map(scaled_by_prior, [StandardScaler(), MinMaxScaler(), MaxAbsScaler(), RobustScaler()]),
    ],
)
@pytest.mark.usefixtures("known_split")
def test_every_term_is_that_of_explicit_weight_vectors(model, features):
    certificate = certified(model, tried=7, delta=0.05)
    parts = certificate.gibbs_parts
    constants = dict(parts.constants)
    phi = np.column_stack([features(X), np.full(200, constants["constant feature"])])

    def weights(rows):
        """Recovered from the model's scores alone."""
        svm = clone(model).fit(X[rows], Y[rows])
        scores = svm.decision_function(X)
        if features in (quadratic_features, rbf_features):
            w = svm.dual_coef_[0] @ phi[rows][svm.support_, :-1]
            w = np.append(w, svm.intercept_ / phi[0, -1])
        else:
            w = np.linalg.lstsq(phi, scores)[0]
        assert phi @ w == pytest.approx(scores, abs=1e-6)
        return w / np.linalg.norm(w)

    v = constants["posterior length"] * weights(np.arange(200))
    v_prior = constants["prior length"] * weights(PRIOR)
    kl = np.sum((v - v_prior) ** 2) / 2
    empirical = ndtr(-Y * (phi @ v) / np.linalg.norm(phi, axis=1))[BOUND].mean()
    priors = 7 * 10 * (1 if type(model) is UnbiasedSVC else 3)
    expected = kl_inverse(empirical, (kl + np.log(priors * maurer_constant(100) / 0.05)) / 100)
    assert (parts.kl, parts.empirical) == pytest.approx((kl, empirical), rel=1e-4)
    assert certificate.gibbs_bound == pytest.approx(expected, rel=1e-4)
    assert certificate.bound == pytest.approx(2 * expected, rel=1e-4)
    assert certificate.bound < 0.8


def learning_the_prior(**names):
    """The functions that the chapter prints."""
    chapter = Path(__file__).parents[2] / "chapters" / "learning-the-prior.ipynb"
    names |= {"np": np, "ndtr": ndtr, "kl_inverse": kl_inverse, "solve_path": solve_path}
    for cell in json.loads(chapter.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            tree = ast.parse("".join(cell["source"]))
            tree.body = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
            exec(compile(tree, chapter.name, "exec"), names)
    return names


def printed_bound(G, y, delta):
    chapter, r = learning_the_prior(C=1.0), len(y) // 2
    a, a_prior = (chapter["unit_svm"](G, y, size) for size in (len(y), r))
    gamma = chapter["normalised_margins"](G, y, a)[r:]
    etas = np.linspace(1, 100, 10)
    return chapter["several_priors_bound"](gamma, a @ G @ a_prior, etas, delta)


@pytest.mark.parametrize("G", [rbf_kernel(X, gamma=0.1), X @ X.T], ids=["rbf", "linear"])
@pytest.mark.usefixtures("known_split")
def test_with_the_papers_settings_it_agrees_with_the_chapter(G):
    # The chapter has n + 1 for Maurer's constant, which a larger delta makes up for.
    delta = 0.01 * 101 / maurer_constant(100)
    expected = printed_bound(G[np.ix_(ORDER, ORDER)], Y[ORDER], delta)
    certificate = certified(UnbiasedSVC(kernel="precomputed"), G)
    assert certificate.gibbs_bound == pytest.approx(expected, abs=1e-3)


def test_the_chapters_code_does_not_certify_coin_tosses_with_long_features():
    rng = np.random.default_rng(0)
    inputs, coins = rng.normal(size=(100, 300)), rng.choice([-1, 1], 100)
    assert printed_bound(inputs @ inputs.T, coins, 0.01) > 0.5


@pytest.mark.usefixtures("known_split")
def test_one_model_in_many_forms_gets_one_bound():
    def kernel(A, B):
        return polynomial_kernel(A, B, degree=2, gamma=1 / 3, coef0=1)

    svm = SVC(kernel="poly", degree=2, gamma="auto", coef0=1, C=0.1, tol=1e-8)
    bounds = [
        certified(svm).bound,
        certified(svm, sparse.csr_array(X)).bound,
        certified(svm, pd.DataFrame(X, columns=list("abc")), np.where(Y > 0, "a", "b")).bound,
        certified(svm, X.tolist(), (Y > 0).tolist()).bound,
        certified(SVC(kernel=kernel, C=0.1, tol=1e-8)).bound,
        certified(SVC(kernel="precomputed", C=0.1, tol=1e-8), kernel(X, X)).bound,
        certified(SVC(kernel="precomputed", C=1e-7, tol=1e-8), 1e6 * kernel(X, X)).bound,
    ]
    assert bounds == pytest.approx([bounds[0]] * len(bounds), abs=1e-5)


@pytest.mark.parametrize("model", [SVC(kernel="linear"), LinearSVC(), LogisticRegression()])
@pytest.mark.usefixtures("known_split")
def test_a_linear_model_may_have_sparse_rows(model):
    expected = certified(model).bound
    assert certified(model, sparse.csr_matrix(X)).bound == pytest.approx(expected, abs=1e-3)


@pytest.mark.usefixtures("known_split")
def test_behind_a_scaler_the_units_do_not_matter():
    model = make_pipeline(StandardScaler(), SVC(kernel="linear", tol=1e-8))
    frame = pd.DataFrame(X * [1e-8, 1, 1e9] + [0, 1e4, 0], columns=list("abc"))
    assert certified(model, frame).bound == pytest.approx(certified(model).bound, abs=1e-5)
    model = make_pipeline(MaxAbsScaler(), SVC(kernel="linear", tol=1e-8))
    expected = certified(model).bound
    assert certified(model, sparse.csr_array(X)).bound == pytest.approx(expected, abs=1e-5)


@pytest.mark.usefixtures("known_split")
def test_a_column_that_the_prior_never_saw_costs_little():
    model = make_pipeline(StandardScaler(), LogisticRegression())
    rare = np.where(np.arange(200) == BOUND[0], 1e-4, 0)
    assert certified(model, np.column_stack([X, rare])).bound < certified(model).bound + 0.03


def test_sorting_the_rows_by_their_labels_changes_nothing():
    model, order = SVC(gamma=0.2, tol=1e-8), np.argsort(Y)
    prior_rows, _ = fitted.halves(X[order], Y[order])
    assert set(order[prior_rows]) == set(fitted.halves(X, Y)[0])
    expected = certified(model).bound
    assert certified(model, X[order], Y[order]).bound == pytest.approx(expected, abs=1e-5)


def test_the_prior_is_blind_to_the_counted_rows():
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    other_X, other_y = X.copy(), Y.copy()
    other_X[BOUND], other_y[BOUND] = 9 * X[BOUND] + 4, 1
    first, second = (
        fitted.geometry_of(clone(model).fit(rows, y), rows, y, PRIOR)
        for rows, y in [(X, Y), (other_X, other_y)]
    )
    assert first.products[1, 1] == second.products[1, 1]
    assert first.intercepts[1] == second.intercepts[1]
    assert np.array_equal(first.diagonal[PRIOR], second.diagonal[PRIOR])


def test_the_model_is_left_alone_and_the_certificate_repeats():
    model = LinearSVC(dual=True).fit(X, Y)
    before = pickle.dumps(model)
    assert certify_fitted(model, X, Y) == certify_fitted(model, X, Y)
    assert pickle.dumps(model) == before


def test_the_sentences_are_those_of_a_model_that_saw_every_row():
    certificate = certified(SVC(gamma=0.2), tried=4)
    text = " ".join([str(certificate), *(text for _, text in certificate.itemise())])
    assert "a list of 4 settings fixed beforehand" in certificate.statement
    assert "held out" not in text and "never saw" not in text
    assert (certificate.training_rows, certificate.parts.n) == (200, 100)


def test_a_model_with_no_direction_gets_a_warning_and_no_promise():
    rows, labels = np.repeat(np.vstack([X[:20], [0, 0, 0]]), 2, axis=0), [0, 1] * 21
    with pytest.warns(CertificateWarning):
        assert certified(LogisticRegression(), rows, labels).bound == 1
    assert certified(UnbiasedSVC(kernel="linear"), rows, labels).bound == 1


def adaptive_kernel(A, B):
    return rbf_kernel(A, B, gamma=1 / B.var())


@pytest.mark.parametrize(
    ("model", "rows", "cause"),
    [
        (SVC(), X, "gamma='scale'"),
        (SVC(kernel="poly"), X, "gamma='scale'"),
        (SVC(gamma=1 / (3 * X.var())), X, "or its value"),
        (SVC(gamma=0.1), scale(X), "centred"),
        (LinearSVC(), scale(X), "centred"),
        (make_pipeline(StandardScaler(), SVC(gamma=0.1)), X, "Pipeline"),
        (make_pipeline(MinMaxScaler(clip=True), LinearSVC()), X, "Pipeline"),
        (make_pipeline(MaxAbsScaler(copy=False), LinearSVC()), X.copy(), "Pipeline"),
        (make_pipeline(Normalizer(), StandardScaler(), LinearSVC()), X, "Pipeline"),
        (make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LinearSVC()), X, "Pipeline"),
        (SVC(kernel="sigmoid", gamma=0.1), X, "semi-definite"),
        (SVC(kernel="poly", gamma=0.1, coef0=-1), X, "semi-definite"),
        (SVC(kernel=sigmoid_kernel), X, "semi-definite"),
        (SVC(kernel="precomputed"), sigmoid_kernel(X), "semi-definite"),
        (SVC(kernel="precomputed"), np.tril(rbf_kernel(X)), "symmetric"),
        (SVC(kernel=adaptive_kernel), X, "adapts"),
        (LogisticRegression(), rbf_kernel(X), "Gram matrix"),
        (GridSearchCV(LinearSVC(), {"C": [1, 2]}, cv=2), X, "best_estimator_"),
        (FrozenEstimator(LinearSVC().fit(X, Y)), X, "FrozenEstimator"),
        (type("Subclass", (LinearSVC,), {})(), X, "Subclass"),
    ],
)
def test_what_could_make_it_false_is_refused_in_one_line(model, rows, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        certified(model, rows)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("kernel", "own", "rows", "labels"),
    [
        ("precomputed", rbf_kernel(X), rbf_kernel(X, gamma=0.5), Y),
        ("precomputed", rbf_kernel(X), 2 * rbf_kernel(X), Y),
        ("rbf", X, X[ORDER], Y[ORDER]),
        ("rbf", X, X[:150], Y[:150]),
        ("rbf", X, X, Y[ORDER]),
    ],
)
def test_rows_or_a_gram_matrix_that_are_not_the_models_are_refused(kernel, own, rows, labels):
    model = SVC(kernel=kernel, gamma=0.2).fit(own, Y)
    with pytest.raises(ValueError, match="not fitted on this X and y"):
        certify_fitted(model, rows, labels, independent=True)


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (Y, {"tried": 0}, "tried"),
        (Y, {"tried": 2.5}, "tried"),
        (Y, {"delta": 1}, "delta"),
        (Y + 1, {}, "same two classes"),
        (np.arange(200) % 3, {}, "same two classes"),
        (Y[1:], {}, "inconsistent"),
        (np.where(np.arange(200) == BOUND[0], 1, -1), {}, "one class"),
    ],
)
@pytest.mark.usefixtures("known_split")
def test_bad_input_is_named(labels, options, cause):
    with pytest.raises(ValueError, match=cause):
        certify_fitted(LinearSVC().fit(X, Y), X, labels, independent=True, **options)


def test_a_model_that_is_not_fitted_is_refused():
    with pytest.raises(ValueError, match="not fitted"):
        certify_fitted(LinearSVC(), X, Y)


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_copied_rows_stop_it_with_an_answer_that_leads_on(kernel):
    copies = np.random.default_rng(0).permutation(np.arange(60).repeat(5))
    rows, labels = X[copies], Y[ORDER][copies]
    rows = rbf_kernel(rows, gamma=30) if kernel == "precomputed" else rows
    model = SVC(kernel=kernel, gamma=30).fit(rows, labels)
    with pytest.raises(RunStopped) as stop:
        certify_fitted(model, rows, labels)
    (answer,) = stop.value.answers
    assert certify_fitted(model, rows, labels, **answer).independent


# Every classifier has the risk 1/2 on coin tosses, and so has every randomised one.
DELTA, RUNS = 0.2, 12
ALLOWED = binom.ppf(0.995, RUNS, DELTA)


def false_bounds(design):
    return sum(design(np.random.default_rng(run)) for run in range(RUNS))


def randomised_bound(model, X, y):
    """The sample is in random order, and these designs need no checks."""
    rows = np.arange(len(y))
    budget = Budget(len(y) // 2, DELTA)
    parts = fitted.fitted_bounds(model.fit(X, y), X, y, *np.split(rows, 2), budget)
    return parts[1].bound


def memorising(kernel, size):
    """With more features than rows, each kernel can fit any labels."""
    model = {
        "linear": SVC(kernel="linear", C=1 / size**2),
        "poly": SVC(kernel="poly", degree=2, gamma=1, coef0=size**2, C=1 / size**4),
        "rbf": SVC(gamma=0.05 / size**2, C=10),
    }[kernel]

    def design(rng):
        inputs, coins = size * rng.normal(size=(80, 100)), rng.choice([-1, 1], 80)
        return randomised_bound(model, inputs, coins) < 0.5

    return design


def searched(kernel, size, rng):
    """The winner's two certificates and its two exact risks, in a population of 300 points."""
    points = size * (rng.normal(size=(300, 5)) + 0.5)
    truth = np.where(points[:, 0] > size * rng.normal(0.5, 0.3, 300), 1, -1)
    rows = rng.integers(300, size=150)
    unit = {"linear": size**-2, "poly": 1, "rbf": 1}[kernel]
    candidates = []
    for C in (0.1, 1, 100):
        svm = SVC(kernel=kernel, C=C * unit, gamma=0.1 / size**2, coef0=1, degree=2)
        svm.fit(points[rows], truth[rows])
        options = {"tried": 3, "delta": DELTA, "independent": True}
        candidates.append((certify_fitted(svm, points[rows], truth[rows], **options), svm))
    certificate, svm = min(candidates, key=lambda pair: pair[0].gibbs_bound)

    constants = dict(certificate.parts.constants)
    b0, a, support = constants["constant feature"], svm.dual_coef_[0], rows[svm.support_]
    G = pairwise_kernels(points, metric=kernel, filter_params=True, **svm.get_params())
    norm = np.sqrt(a @ G[np.ix_(support, support)] @ a + (svm.intercept_[0] / b0) ** 2)
    gamma = truth * svm.decision_function(points) / (norm * np.sqrt(G.diagonal() + b0**2))
    risks = ndtr(-constants["posterior length"] * gamma).mean(), 1 - svm.score(points, truth)
    return np.array([certificate.gibbs_bound, certificate.bound]), np.array(risks)


@pytest.mark.parametrize(("kernel", "size"), [("linear", 1e4), ("poly", 1e-4), ("rbf", 1)])
def test_it_holds_for_the_best_of_the_settings_that_were_tried(kernel, size):
    runs = [searched(kernel, size, np.random.default_rng(run)) for run in range(6)]
    bounds, risks = np.transpose(runs, (1, 0, 2))
    assert np.any(bounds < risks, axis=1).sum() <= binom.ppf(0.99, 6, DELTA)
    assert bounds[:, 0].mean() < 0.5


def best_of_many_kernels(rng):
    """Each kernel is that of one random sign, and the one with fewest errors on all rows wins.

    Those errors are the least of so many binomial counts, and so can be drawn directly.
    """
    tried, coins = 10**14, rng.choice([-1, 1], 60)
    errors = binom.ppf(rng.exponential() / tried, 60, 0.5)
    feature = np.where(rng.permutation(60) < errors, -coins, coins)[:, None]
    model = SVC(kernel="precomputed")
    gram = 1.0 + feature @ feature.T
    return certified(model, gram, coins, tried=tried, delta=DELTA).gibbs_bound < 0.5


def barely_wrong(rng):
    """The model errs on 40% of the rows, so narrowly that the randomised one errs on 20%."""
    y = rng.choice([-1, 1], 1000)
    inputs = y[:, None] * np.where(rng.random((1000, 1)) < 0.6, [1, 0], [-0.001, 1])
    model = LogisticRegression(fit_intercept=False).fit(inputs, y)
    model.coef_ = np.array([[1.0, 0.0]])
    return certify_fitted(model, inputs, y, delta=DELTA, independent=True).bound < 0.4


def prior_sees_every_row(patch):
    geometry_of = fitted.geometry_of
    patch.setattr(fitted, "geometry_of", lambda *a: geometry_of(*a[:3], np.arange(len(a[2]))))


def features_are_not_normalised(patch):
    geometry_of = fitted.geometry_of

    def with_unit_diagonal(*arguments):
        found = geometry_of(*arguments)
        found.diagonal[:] = 1
        return found

    patch.setattr(fitted, "geometry_of", with_unit_diagonal)
    patch.setattr("svmbounds.pacbayes.gaussian.check_normalised", lambda *_: None)


def settings_are_free(patch):
    paying_for = Budget.paying_for
    patch.setattr(
        Budget, "paying_for", lambda b, name, n: b if name == "setting" else paying_for(b, name, n)
    )


def no_factor_two(patch):
    trained_bounds = "svmbounds.certificates.trained_bounds"
    patch.setattr(f"{trained_bounds}.mean_bound", gibbs_bound)


@pytest.mark.parametrize("size", [1e-6, 1, 1e4])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_it_holds_for_any_kernel_at_any_scale(kernel, size):
    assert false_bounds(memorising(kernel, size)) <= ALLOWED


@pytest.mark.parametrize(
    ("design", "fault"),
    [
        (memorising("rbf", 1), prior_sees_every_row),
        (memorising("linear", 1), prior_sees_every_row),
        (memorising("linear", 100), features_are_not_normalised),
        (memorising("poly", 1), features_are_not_normalised),
        (best_of_many_kernels, settings_are_free),
        (barely_wrong, no_factor_two),
    ],
)
def test_it_holds_until_it_is_broken(design, fault, monkeypatch):
    assert false_bounds(design) <= ALLOWED
    fault(monkeypatch)
    assert false_bounds(design) > ALLOWED

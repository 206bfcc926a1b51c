import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag, subspace_angles
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from spkgmm.models import projections
from spkgmm.models.logistic import fit_logistic
from spkgmm.models.plda import fit_plda
from spkgmm.models.total_variability import TotalVariability, fit_total_variability


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def labelled(rng, classes=300, each=6, dim=4):
    """Vectors, their classes, and the within- and between-class covariances that made them."""
    within, between = rng.normal(size=(2, dim, dim)) + 2 * np.eye(dim)
    labels = np.repeat(np.arange(classes), each)
    centres = rng.normal(size=(classes, dim)) @ between
    vectors = 5 + centres[labels] + rng.normal(size=(len(labels), dim)) @ within
    return vectors, labels, within.T @ within, between.T @ between


def test_principal_axes_match_the_svd(rng):
    vectors = rng.normal(size=(400, 150)) * 0.9 ** np.arange(150)
    axes, variances = projections.principal_axes(vectors.astype(np.float32), 10)
    _, values, expected = np.linalg.svd(vectors, full_matrices=False)
    assert_allclose(variances, values[:10] ** 2 / 400, rtol=1e-3)
    assert subspace_angles(axes.T, expected[:10].T).max() < 0.01


def test_lda_spans_what_scikit_learn_finds(rng):
    vectors, labels, *_ = labelled(rng, dim=6)
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(vectors, labels).scalings_[:, :3]
    assert subspace_angles(projections.lda(vectors, labels, 3, 0), peer).max() < 1e-6


def test_wccn_whitens_within_classes(rng):
    vectors, labels, *_ = labelled(rng)
    residuals = projections.within_class(vectors @ projections.wccn(vectors, labels, 0), labels)
    assert_allclose(np.cov(residuals.T, bias=True), np.eye(4), atol=1e-8)


def test_nuisance_projection_removes_the_planted_direction(rng):
    labels, nuisance = np.repeat(np.arange(20), 30), np.array([0.6, 0.8, 0])
    clean = rng.normal(size=(20, 3))[labels]
    vectors = clean + rng.normal(0, 9, (600, 1)) * nuisance
    projection = projections.nuisance_projection(vectors, labels, 1)
    assert_allclose(vectors @ projection, clean - np.outer(clean @ nuisance, nuisance), atol=1e-8)


def test_plda_recovers_its_covariances_and_scores_as_the_joint_gaussian_does(rng):
    vectors, labels, true_within, true_between = labelled(rng, classes=3000)
    plda = fit_plda(vectors, labels, shrinkage=0)
    back = np.linalg.inv(plda.transform)
    within, between = back.T @ back, (back.T * plda.between) @ back
    assert_allclose(within, true_within, atol=0.05 * true_within.max())
    assert_allclose(between, true_between, atol=0.08 * true_between.max())

    def same_class(rows):
        count = len(rows)
        covariance = np.kron(np.ones((count, count)), between) + np.kron(np.eye(count), within)
        return multivariate_normal(np.tile(plda.mean, count), covariance).logpdf(rows.ravel())

    enrolled, tests = vectors[:3], vectors[3:9]
    expected = [
        same_class(np.vstack([enrolled, test])) - same_class(enrolled) - same_class(test[None])
        for test in tests
    ]
    assert_allclose(plda.probes(tests) @ plda.model(enrolled.mean(axis=0), 3), expected, atol=1e-8)


def simulated_statistics(rng, loadings, utterances):
    counts = rng.uniform(1, 30, (utterances, len(loadings)))
    shifts = np.einsum("cdr,ur->ucd", loadings, rng.normal(size=(utterances, loadings.shape[2])))
    noise = rng.normal(size=shifts.shape) * np.sqrt(counts)[..., None]
    return counts.astype(np.float32), (counts[..., None] * shifts + noise).astype(np.float32)


def test_ivectors_are_the_gaussian_posterior_means(rng):
    loadings = rng.normal(0, 0.3, (5, 4, 3)).astype(np.float32)
    counts, deviations = simulated_statistics(rng, loadings, 300)
    found = TotalVariability(loadings).ivectors(counts, deviations)
    flat = loadings.reshape(20, 3)
    for row in (0, 299):
        noise = block_diag(*(np.eye(4) / count for count in counts[row]))
        observed = (deviations[row] / counts[row, :, None]).ravel()
        expected = flat.T @ np.linalg.solve(flat @ flat.T + noise, observed)
        assert_allclose(found[row], expected, atol=1e-4)


def test_total_variability_recovers_the_planted_covariance(rng):
    loadings = rng.normal(0, 0.3, (6, 5, 3))
    model = fit_total_variability(*simulated_statistics(rng, loadings, 4000), rank=3, iterations=5)
    found, planted = model.loadings.reshape(30, 3), loadings.reshape(30, 3)
    assert_allclose(found @ found.T, planted @ planted.T, atol=0.05)


def test_logistic_regression_matches_scikit_learn(rng):
    is_target = rng.random(4000) < 0.1
    inputs = rng.normal(size=(4000, 3)) * [1, 10, 0.1] + is_target[:, None] * [2, 5, 0] + 7
    peer = LogisticRegression(C=1e12, class_weight="balanced", solver="newton-cholesky", tol=1e-10)
    peer.fit(inputs, is_target)
    expected = np.append(peer.coef_, peer.intercept_)
    assert_allclose(fit_logistic(inputs, is_target, ridge=0), expected, rtol=1e-4)


def test_separated_classes_give_finite_weights():
    scores = np.arange(10.0)[:, None]
    slope, offset = fit_logistic(scores, scores[:, 0] > 4, ridge=1e-3)
    assert 0 < slope < 10
    assert -offset / slope == pytest.approx(4.5)

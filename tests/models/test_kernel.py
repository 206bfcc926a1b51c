import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from spkgmm.models import kernel


@given(
    count=st.sampled_from([0, 1, 63, 64, 65, 200, 1025]),
    dim=st.sampled_from([1, 2, 13, 32, 60]),
    components=st.sampled_from([1, 2, 3, 5, 64, 67]),
    full=st.booleans(),
)
def test_every_shape_of_tile_gives_the_plain_result(count, dim, components, full):
    rng = np.random.default_rng(count)
    frames, weights = rng.standard_normal((count, dim)), rng.random(count)
    left, right = np.triu_indices(dim) if full else np.diag_indices(dim)
    monomials = np.column_stack([np.ones(count), frames, frames[:, left] * frames[:, right]])
    coefficients = rng.standard_normal((components, monomials.shape[1]), np.float32) / dim
    densities, centre = monomials @ coefficients.T, np.ones(dim, np.float32)
    sums, total = kernel.accumulate(frames + 1, centre, coefficients, weights=weights)
    expected = (softmax(densities, axis=1).T * weights) @ monomials
    np.testing.assert_allclose(sums, expected, rtol=1e-4, atol=1e-3)
    assert total == pytest.approx(logsumexp(densities, axis=1) @ weights, rel=1e-4, abs=1e-3)
    for rows, values in kernel.log_likelihoods(frames + 1, centre, coefficients[None]):
        np.testing.assert_allclose(values[0], logsumexp(densities[rows], axis=1), atol=1e-4)


@pytest.mark.parametrize(("dim", "terms"), [(4, 7), (3, 5)])
def test_sizes_that_disagree_are_refused(dim, terms):
    with pytest.raises(ValueError, match="do not fit"):
        kernel.accumulate(np.zeros((9, dim)), np.zeros(3, "f"), np.zeros((2, terms), "f"))

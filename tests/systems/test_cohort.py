import numpy as np
import pytest
from numpy.testing import assert_allclose

from spkgmm.systems.back_ends.embedding import Embedding
from spkgmm.systems.back_ends.vectors import VectorScorer
from spkgmm.systems.cohort import Cohort, CohortOptions
from spkgmm.systems.stream import Stream


def standard(score, others):
    return (score - np.mean(others)) / np.std(others)


@pytest.mark.parametrize("method", ["z", "t", "s", "adaptive-s"])
def test_each_normalisation_matches_its_definition(method):
    vectors = np.random.default_rng(0).normal(size=(62, 5))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    model, test, models, probes = vectors[0], vectors[1], vectors[2:32], vectors[32:]
    cohort = Cohort(CohortOptions(method, closest=7), {"vectors": models}, {"vectors": probes})
    stream = Stream(Embedding(VectorScorer(np.zeros(5), np.eye(5), None)), cohort)
    enrolled = {name: each[None] for name, each in stream.enroll([model[None]], None).items()}
    kept = slice(-7 if method == "adaptive-s" else None, None)
    z = standard(model @ test, sorted(probes @ model)[kept])
    t = standard(model @ test, sorted(models @ test)[kept])
    expected = {"z": z, "t": t}.get(method, (z + t) / 2)
    assert_allclose(stream.score(enrolled, [test[None]]), [[expected]])

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests themselves run in parallel

from types import SimpleNamespace

import pytest
import voices
from hypothesis import settings

import spkgmm

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """Background, enrolment and test data directories, with trials. Tests must not change them."""
    root = tmp_path_factory.mktemp("toy corpus")
    background = voices.write_data(root / "background", range(10, 28), range(4))
    enroll = voices.write_data(root / "enroll", range(5), range(3))
    test = voices.write_data(root / "test", range(5), range(3, 5))
    trials = voices.write_trials(root / "trials", enroll, test)
    return SimpleNamespace(background=background, enroll=enroll, test=test, trials=trials)


@pytest.fixture(scope="session")
def run_system(toy):
    """Train, enrol and score into a folder, on the toy corpus unless other data is given."""

    def run(folder, system="gmm-ubm", settings=None, *, data=toy, jobs=1, **options):
        paths = SimpleNamespace(
            system=folder / "system", models=folder / "models", scores=folder / "scores"
        )
        settings = {"components": 8} if settings is None else settings
        spkgmm.train(
            data.background, paths.system, system=system, settings=settings, jobs=jobs, **options
        )
        spkgmm.enroll(paths.system, data.enroll, paths.models, jobs=jobs)
        spkgmm.score(paths.system, paths.models, data.test, data.trials, paths.scores, jobs=jobs)
        return paths

    return run


@pytest.fixture(scope="session")
def gmm_ubm(run_system, tmp_path_factory):
    return run_system(tmp_path_factory.mktemp("gmm-ubm"))


@pytest.fixture(scope="session")
def default(run_system, tmp_path_factory):
    return run_system(tmp_path_factory.mktemp("default"), "default", {})

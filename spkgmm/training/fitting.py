"""Fitting a system to a background, and adapting a fitted one to another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from spkgmm.arrays import Ints
from spkgmm.errors import SpkgmmError
from spkgmm.models.gmm import Gmm
from spkgmm.systems.cohort import with_floors
from spkgmm.systems.stream import Stream, with_cohort
from spkgmm.systems.system import System
from spkgmm.training import held_out, notes
from spkgmm.training.background import Background
from spkgmm.training.calibrating import calibrated
from spkgmm.training.ubm import fit_to_sample, train_ubm

_ADAPTATION_ROUNDS = 4  # so that most pairs of a few speakers meet


def fit_system(offered: Background, given_ubm: Gmm | None = None) -> System:
    config, frames = offered.config, offered.frames
    ubms = [_ubm(offered, index, given_ubm, train_ubm) for index in range(len(config.streams))]
    used = offered.take(np.arange(0))
    if config.needs_statistics:
        pairs = zip(config.back_ends, ubms, strict=True)
        used = offered.within_memory([partial(each.statistics, ubm) for each, ubm in pairs])
    streams = tuple(_fit_stream(used, index, ubm) for index, ubm in enumerate(ubms))
    digests = _digests(offered) if config.needs_background else None
    system = System(config, frames.dims if frames.segments else (), streams, None, (), digests)
    if config.calibrate:
        system = calibrated(system, used, partial(_fit_with_own_ubm, given_ubm))
    return replace(system, notes=notes.on_background(system, offered.labels, used.labels))


def adapt_system(system: System, offered: Background) -> System:
    """The back ends stay as they are. Cohorts and calibration come from these speakers."""
    if not held_out.plan_folds(offered.labels):
        raise SpkgmmError(f"adapting needs {notes.CALIBRATION_NEEDS}; add some")
    used = offered.within_memory([stream.back_end.statistics for stream in system.streams])
    streams = tuple(_refit_cohort(system, used, index) for index in range(len(system.streams)))
    digests = np.union1d(
        _digests(offered), system.background if system.background is not None else np.arange(0)
    )
    remarks = (*system.notes[:1], notes.on_adaptation(offered.labels))
    adapted = System(offered.config, system.dims, streams, None, remarks, digests)
    adapted = calibrated(adapted, used, partial(_refit_cohort, system), _ADAPTATION_ROUNDS)
    margin = system.reliability.margin if system.reliability else 0.0
    return replace(adapted, reliability=adapted.reliability and adapted.reliability.widened(margin))


def _fit_stream(background: Background, index: int, ubm: Gmm | None) -> Stream:
    settings, heard = background.config.back_ends[index], background.for_fitting(index)
    statistics = heard.statistics(index, partial(settings.statistics, ubm))
    back_end = settings.fit(ubm, statistics, heard.labels)
    return with_cohort(back_end, background.config.cohort_of(index), statistics, heard.labels)


def _fit_with_own_ubm(given_ubm: Gmm | None, background: Background, index: int) -> Stream:
    """Even a UBM scores its own speakers differently, so held-out ones need another."""
    return _fit_stream(background, index, _ubm(background, index, given_ubm, fit_to_sample))


def _ubm(
    background: Background, index: int, given: Gmm | None, train: Callable[..., Gmm]
) -> Gmm | None:
    if (options := background.config.back_ends[index].ubm_options) is None:
        return None
    return given or train(background.for_fitting(index).frames, index, options)


def _refit_cohort(system: System, background: Background, index: int) -> Stream:
    back_end, heard = system.streams[index].back_end, background.for_fitting(index)
    statistics = heard.statistics(index, back_end.statistics)
    stream = with_cohort(back_end, background.config.cohort_of(index), statistics, heard.labels)
    cohort = stream.cohort and with_floors(stream.cohort, back_end, statistics, heard.labels)
    return Stream(back_end, cohort)


def _digests(background: Background) -> Ints:
    originals = background.take(np.flatnonzero(background.labels.is_original))
    return np.unique([each.digest for each in originals.frames.segments.values()])

"""A recording's speech with its pauses left out, for finding where the voice changes."""

from functools import cached_property

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.features.options import MfccOptions
from spkgmm.systems.analysis import Analysis, Utterance
from spkgmm.systems.extractors import MfccExtractor
from spkgmm.systems.front_end import NoSpeechError

_BANDS = 40
_DIMS = 32
_PRIOR_FRAMES = 20


class Speech:
    """Frames are numbered from 0 to `len(speech)`. `times` has each one's start in seconds."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._frames = np.flatnonzero(analysis.is_speech)
        self._frame_seconds = analysis.config.lead.frame_seconds
        self.times = self._frames * self._frame_seconds

    def __len__(self) -> int:
        return len(self._frames)

    def seconds(self, start: int, stop: int) -> tuple[float, float]:
        """When these frames start and end in the recording."""
        end = self.times[stop - 1] + self._frame_seconds
        return round(float(self.times[start]), 3), round(float(end), 3)

    def utterance(self, start: int, stop: int) -> Utterance | None:
        """None if one of the system's streams hears no speech in these frames."""
        try:
            return self._analysis.between(*self.seconds(start, stop)).utterance()
        except NoSpeechError:
            return None

    @cached_property
    def cepstra(self) -> Floats:
        """(T, D): their whitened principal components, the strongest first."""
        lead = self._analysis.config.lead
        source = lead.source
        if lead.network:
            source = MfccExtractor(
                MfccOptions(
                    sample_frequency=lead.network.sample_frequency,
                    num_mel_bins=_BANDS,
                    num_ceps=_BANDS,
                    cepstral_lifter=0,
                    use_energy=False,
                )
            )
        cepstra = self._analysis.raw[source].take(self._frames, axis=0, mode="clip")
        cepstra -= cepstra.mean(axis=0)
        variances, axes = np.linalg.eigh(cepstra.T @ cepstra / len(cepstra))
        whitening = axes / np.sqrt(np.abs(variances) + 1e-3)
        return cepstra @ whitening[:, ::-1][:, :_DIMS]


def covariance(count: Floats, sums: Floats, squares: Floats) -> Floats:
    """(..., D, D) from the moments of whitened cepstra, leaning on the whole's where few."""
    scatter = squares - sums[..., :, None] * sums[..., None, :] / count
    return (scatter + _PRIOR_FRAMES * np.eye(sums.shape[-1])) / (count + _PRIOR_FRAMES)

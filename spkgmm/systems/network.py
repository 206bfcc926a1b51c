"""A speaker network as a system knows it: by what it computes, whichever file holds it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from spkgmm.arrays import Bools, Floats
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal
from spkgmm.networks import speaker

_CAMPPLUS_SIGNATURE = Path(__file__).parent / "presets" / "campplus.signature"
_CAMPPLUS_RATE = 16000


@dataclass(frozen=True)
class Network(speaker.NetworkOptions):
    signature: tuple[float, ...] = ()  # its embedding of a fixed sound

    def pinned(self) -> "Network":
        """These settings with the file's rate and signature. CAM++ need not be at hand."""
        if not self.file:
            signature = tuple(map(float, _CAMPPLUS_SIGNATURE.read_text().split()))
            return replace(self, sample_frequency=_CAMPPLUS_RATE, signature=signature)
        network = speaker.speaker_network(self._options(self.file))
        return replace(
            self,
            file=str(Path(self.file).expanduser().absolute()),
            sample_frequency=network.grid.rate,
            signature=tuple(float(f"{value:.3g}") for value in network.signature),
        )

    def load(self) -> speaker.SpeakerNetwork:
        """SPKGMM_MODEL also stands in for a named file that has moved."""
        has_moved = "SPKGMM_MODEL" in os.environ and not Path(self.file).is_file()
        file = os.environ["SPKGMM_MODEL"] if has_moved else self.file
        network = speaker.speaker_network(self._options(file))
        if not speaker.same_network(network.signature, np.array(self.signature)):
            raise SpkgmmError(
                f"{file or 'the downloaded network'} has other weights than this system's network, "
                f"{self.file or 'CAM++'}; restore that file, or set SPKGMM_MODEL to a copy of it"
            )
        return network

    def embed(self, signal: Signal, speech: Callable[[int], Bools]) -> Floats:
        """`speech(count)` says which frames to embed. Only one window's are held at a time."""
        network = self.load()
        frames = np.flatnonzero(speech(network.grid.count(len(signal))))
        if not len(frames):
            return np.zeros(len(self.signature), np.float32)
        shift, length, embeddings = network.grid.shift, network.grid.length, []
        for window in np.array_split(frames, -(-len(frames) // speaker.MAX_FRAMES)):
            runs = np.split(window, np.flatnonzero(np.diff(window) > 1) + 1)
            samples = (signal[run[0] * shift : run[-1] * shift + length] for run in runs)
            embeddings.append(network.embed(np.concatenate(list(map(network.fbank, samples)))))
        return np.mean(embeddings, axis=0)

    def _options(self, file: str) -> speaker.NetworkOptions:
        return speaker.NetworkOptions(
            file, self.sample_frequency, self.window_type, self.full_scale
        )

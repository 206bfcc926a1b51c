"""Speaker embeddings from any ONNX network that takes Kaldi's log mel filter bank."""

import os
import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError
from spkgmm.features.framing import Signal
from spkgmm.features.mfcc import compute_fbank
from spkgmm.features.options import MfccOptions
from spkgmm.networks.campplus import campplus_file
from spkgmm.networks.pooling import COUNT
from spkgmm.networks.runtime import Graph

INT16_SCALE = 32768
MIN_FRAMES, MAX_FRAMES = 20, 2000  # of one input; less is repeated, and more is split
LENGTH_BITS, LEAST_STEP = 4, 16  # each new length is compiled, so CAM++ gets 8 in an octave
SAME_NETWORK_COSINE = 0.98  # bfloat16 keeps CAM++ above 0.998; other weights give about 0

_loading = threading.Lock()


@dataclass(frozen=True)
class NetworkOptions:
    """An ONNX file, or "" for CAM++. The other settings, where given, overrule its metadata."""

    file: str = ""
    sample_frequency: int = 0
    window_type: str = ""
    full_scale: int = 0  # the largest sample that the network expects: 1 or 32768


class SpeakerNetwork:
    """Get one from `speaker_network`. Any number of threads may share it."""

    def __init__(self, path: Path, options: NetworkOptions) -> None:
        exact = os.environ.get("SPKGMM_FLOAT32", "0") not in ("", "0")
        self._graph = Graph(path, exact=exact)
        metadata = self._graph.metadata
        (name, shape), *others = self._graph.inputs.items()
        if (
            dict(others).keys() - {COUNT}
            or len(shape) != 3
            or shape[1]
            or metadata.get("framework") == "nemo"
        ):
            raise SpkgmmError(
                f"{path}: give a network whose one input is Kaldi's filter bank, as (batch, any "
                "number of frames, bins), such as 3D-Speaker's and WeSpeaker's"
            )
        is_wespeaker = name == "feats" or metadata.get("framework") == "wespeaker"
        is_normalised = metadata.get("normalize_samples", "0" if is_wespeaker else "1") == "1"
        self._gain = (options.full_scale or (1 if is_normalised else INT16_SCALE)) / INT16_SCALE
        self._fbank = MfccOptions(
            sample_frequency=options.sample_frequency or float(metadata.get("sample_rate", 16000)),
            window_type=options.window_type or ("hamming" if is_wespeaker else "povey"),
            num_mel_bins=shape[2] or 80,
        )
        self.grid = self._fbank.grid

    def fbank(self, signal: Signal) -> Floats:
        """The network's frames (T, bins) of a signal at `grid.rate`, on the int16 scale."""
        return compute_fbank(signal, self._fbank, gain=self._gain)

    def embed(self, frames: Floats) -> Floats:
        """The embedding (D,) of one or more frames (T, bins). Long speech is averaged."""
        windows = np.array_split(frames, -(-len(frames) // MAX_FRAMES))
        return np.mean([self._embed_window(window) for window in windows], axis=0)

    def _embed_window(self, frames: Floats) -> Floats:
        count = max(len(frames), MIN_FRAMES)
        frames = np.resize(frames, (count, frames.shape[1]))
        centred = (frames - frames.mean(axis=0)).astype(np.float32, copy=False)[None]
        if COUNT not in self._graph.inputs:
            return self._graph(centred)[-1].ravel()
        padding = -count % max(1 << count.bit_length() - LENGTH_BITS, LEAST_STEP)
        padded = np.pad(centred, [(0, 0), (0, padding), (0, 0)])
        return self._graph(padded, np.array([count]))[-1].ravel()

    @cached_property
    def signature(self) -> Floats:
        """The embedding (D,) of a fixed sound, by which `same_network` knows the weights."""
        return self.embed(self.fbank(_fixed_sound(self.grid.rate)))


def speaker_network(options: NetworkOptions | None = None) -> SpeakerNetwork:
    """The network, loaded once in each process. CAM++ is downloaded if it is not at hand."""
    options = options or NetworkOptions()
    with _loading:
        path = Path(options.file).expanduser() if options.file else campplus_file()
        if not path.is_file():
            raise SpkgmmError(f"{path}: no such file; name a speaker network in ONNX format")
        return _loaded(path.absolute(), path.stat().st_mtime_ns, options)


def same_network(signature: Floats, other: Floats) -> bool:
    """Whether two signatures come from the same weights, in any export and precision."""
    lengths = np.linalg.norm(signature) * np.linalg.norm(other)
    return signature.shape == other.shape and bool(
        signature @ other > SAME_NETWORK_COSINE * lengths
    )


@lru_cache(maxsize=4)
def _loaded(path: Path, _modified: int, options: NetworkOptions) -> SpeakerNetwork:
    return SpeakerNetwork(path, options)


def _fixed_sound(rate: int) -> Floats:
    """Two seconds of a gliding buzz under a moving resonance. Stored signatures depend on it."""
    time = np.arange(rate * 2015 // 1000) / rate  # 200 frames: exports pool whole segments alike
    phase = 2 * np.pi * (110 * time + 15 * time**2)
    resonance = 6 + 4 * np.sin(2 * np.pi * 3 * time)
    buzz = sum(np.sin(n * phase) / (1 + (n - resonance) ** 2) for n in range(1, 21))
    hiss = np.random.RandomState(0).standard_normal(len(time))  # a stream that never changes
    return (3000 * buzz * np.sin(2 * np.pi * 2 * time) ** 2 + 30 * hiss).astype(np.float32)

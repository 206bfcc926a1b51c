"""A system's frames, i-vectors and GMMs, written for Kaldi."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from spkgmm import parallel
from spkgmm.arrays import Floats
from spkgmm.artifacts.publish import scratch_for
from spkgmm.audio.channels import Channel
from spkgmm.errors import SpkgmmError
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.sources import read_data
from spkgmm.frames.spooling import spool
from spkgmm.kaldi.specifiers import parse_wspecifier
from spkgmm.kaldi.streams import is_file
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.steps.exchange import publish_arrays, publish_gmm
from spkgmm.systems.back_ends.ivector import Ivector
from spkgmm.systems.store import load_system, load_system_and_identity
from spkgmm.systems.system import System

_TASK_FRAMES = 50_000


def export_frames(
    system_folder: Path, data_folder: Path, wspecifier: str, *, channel: Channel | None = None
) -> int:
    """Write the frames that the system's first stream models."""
    with _spooled(load_system(system_folder), data_folder, wspecifier, channel) as store:
        frames = store.stream(store.segments, 0)
        return publish_arrays(wspecifier, zip(store.segments, frames, strict=True))


def extract_ivectors(
    system_folder: Path, data_folder: Path, wspecifier: str, *, channel: Channel | None = None
) -> int:
    system = load_system(system_folder)
    if not isinstance(back_end := system.streams[0].back_end, Ivector):
        raise SpkgmmError(f"{system_folder} makes no i-vectors; train with --system ivector")
    with _spooled(system, data_folder, wspecifier, channel) as store:
        parts = store.split(_TASK_FRAMES)
        done = parallel.run(partial(_ivectors, back_end), parts, "i-vectors", small=len(parts) < 5)
        vectors = (vector for part in done for vector in part)
        return publish_arrays(wspecifier, zip(store.segments, vectors, strict=True))


def export_gmm(
    system_folder: Path,
    wxfilename: str,
    *,
    models_folder: Path | None = None,
    speaker: str | None = None,
    binary: bool = True,
) -> None:
    """Write one speaker's GMM, or else the UBM."""
    if (models_folder is None) != (speaker is None):
        raise SpkgmmError("give both --models and --speaker, or neither for the UBM")
    system, identity = load_system_and_identity(system_folder)
    model = None
    if models_folder and speaker:
        model = ModelFolder(models_folder, identity).read([speaker])[speaker].streams[0]
    gmm = system.streams[0].back_end.mixture(model)
    publish_gmm(wxfilename, gmm.weights, gmm.means, gmm.covariances, binary=binary)


@contextmanager
def _spooled(
    system: System, data_folder: Path, wspecifier: str, channel: Channel | None
) -> Iterator[FrameStore]:
    archive = parse_wspecifier(wspecifier).archive
    with scratch_for(Path(archive) if is_file(archive) else None) as work:
        store = spool(read_data(data_folder, channel), system.config, work)
        system.check_dims(store.dims)
        yield store


def _ivectors(back_end: Ivector, part: FrameStore) -> Floats:
    return back_end.ivectors([back_end.statistics(each) for each in part.stream(part.segments, 0)])

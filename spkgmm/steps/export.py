"""What a system computes, written for other tools: frames, embeddings, i-vectors and GMMs."""

import logging
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from spkgmm import parallel
from spkgmm.arrays import Floats
from spkgmm.artifacts.outputs import Inputs, scratch_for, write_file
from spkgmm.audio.channels import Channel
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError, examples
from spkgmm.frames.frame_store import FrameStore
from spkgmm.frames.sources import with_channel
from spkgmm.frames.spooling import spool
from spkgmm.kaldi.specifiers import parse_wspecifier
from spkgmm.kaldi.streams import is_command, is_file
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.steps.exchange import publish_arrays, publish_gmm
from spkgmm.systems.back_ends.ivector import Ivector
from spkgmm.systems.store import load_system, system_files
from spkgmm.systems.system import System

logger = logging.getLogger(__name__)

_TASK_FRAMES = 50_000

Kind = Literal["frames", "embeddings", "i-vectors"]


def export_arrays(
    kind: Kind,
    system_folder: Path,
    sources: Sequence[Path],
    output: str,
    *,
    stream: str | None = None,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> None:
    """Write an array for each utterance of one data directory, or for each audio file.

    `output` is an npz file or a Kaldi wspecifier.
    """
    system = load_system(system_folder)
    compute = _computation(kind, system, stream)
    is_folder = len(sources) == 1 and sources[0].is_dir()
    data = with_channel(DataDir.read(sources[0]) if is_folder else _data_of(sources), channel)
    is_npz = output.lower().endswith(".npz") and not output.startswith(("ark:", "ark,"))
    file = output if is_npz else parse_wspecifier(output).archive

    def entries() -> Iterator[tuple[str, Floats]]:  # begun only once the output is accepted
        with scratch_for(Path(file) if is_file(file) else None) as work:
            as_tests = kind == "embeddings"
            store = spool(data, system.config, work, as_tests=as_tests, skip_bad=skip_bad)
            system.check_dims(store.dims)
            for utt, reason in store.skipped.items():
                logger.warning("skipped %s: %s", utt, reason)
            done = parallel.run(compute, store.split(_TASK_FRAMES), kind, once=True)
            yield from zip(store.segments, chain.from_iterable(done), strict=True)

    inputs = chain(system_files(system_folder), data.inputs())
    count = (_publish_npz if is_npz else publish_arrays)(output, entries(), inputs)
    logger.info("wrote the %s of %d utterance(s)", kind, count)


def export_gmm(
    system_folder: Path,
    wxfilename: str,
    *,
    stream: str | None = None,
    models_folder: Path | None = None,
    speaker: str | None = None,
    binary: bool = True,
) -> None:
    """Write one speaker's GMM, or else the UBM."""
    if (models_folder is None) != (speaker is None):
        raise SpkgmmError("give both --models and --speaker, or neither for the UBM")
    system, model, inputs = load_system(system_folder), None, system_files(system_folder)
    index = _stream_index(system, stream, lambda each: hasattr(each, "ubm") or hasattr(each, "em"))
    if models_folder and speaker:
        model = ModelFolder(models_folder, system.identity).read([speaker])[speaker].streams[index]
        inputs += models_folder.iterdir()
    gmm = system.streams[index].back_end.mixture(model)
    publish_gmm(wxfilename, gmm.weights, gmm.means, gmm.covariances, inputs, binary=binary)


def _computation(
    kind: Kind, system: System, stream: str | None
) -> Callable[[FrameStore], Iterable[Floats]]:
    if kind == "frames":
        return partial(_frames, _stream_index(system, stream))
    if kind == "embeddings" and system.scores_vectors:
        return partial(_embeddings, system)
    index = _stream_index(system, stream, lambda each: isinstance(each, Ivector))
    if kind == "i-vectors" and isinstance(back_end := system.streams[index].back_end, Ivector):
        return partial(_ivectors, back_end, index)
    raise SpkgmmError(f"this system makes no {kind}; use one that does, such as ivector")


def _stream_index(
    system: System, name: str | None, suits: Callable[[object], bool] = lambda _: True
) -> int:
    """The stream named, or else the first whose back end suits, or else the first."""
    names = list(system.config.streams)
    if name is None:
        return int(np.argmax([suits(stream.back_end) for stream in system.streams]))
    if name not in names:
        raise SpkgmmError(f"there is no stream {name}; choose from {', '.join(names)}")
    return names.index(name)


def _data_of(files: Sequence[Path]) -> DataDir:
    """A file's key is its path as given, with `_` for the spaces that a key cannot hold."""
    sources = {"_".join(str(file).split()): str(file) for file in files}
    if odd := [file for file in files if file.is_dir() or is_command(str(file))]:
        raise SpkgmmError(f"{examples(odd)}: give audio files, or one data directory alone")
    if len(sources) < len(set(files)):
        raise SpkgmmError("some of the files' names differ only in spaces or `_`; rename them")
    return DataDir({"wav.scp": sources, "utt2spk": {key: key for key in sources}})


def _publish_npz(file: str, entries: Iterable[tuple[str, Floats]], inputs: Inputs) -> int:
    with write_file(Path(file), inputs, like=b"PK") as path, zipfile.ZipFile(path, "w") as archive:
        for key, array in entries:
            with archive.open(f"{key}.npy", "w") as member:
                np.save(member, array)
        return len(archive.filelist)


def _frames(stream: int, batch: FrameStore) -> list[Floats]:
    return list(batch.stream(batch.segments, stream))


def _embeddings(system: System, batch: FrameStore) -> Floats:
    return system.embed(batch.read(batch.segments))


def _ivectors(back_end: Ivector, stream: int, batch: FrameStore) -> Floats:
    """As they are before any projection or length normalisation."""
    return back_end.ivectors([back_end.statistics(each) for each in _frames(stream, batch)])

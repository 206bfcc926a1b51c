"""The moments behind per-speaker normalisation: computed here, or read from Kaldi's cmvn.scp."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from spkgmm import parallel
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.features.normalise import Moments
from spkgmm.frames.sources import FeatureReader, Source, in_batches
from spkgmm.kaldi.archives import ArrayReader
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.front_end import FrontEnd

SpeakerMoments = dict[FrontEnd, Moments]


def speaker_moments(
    data: DataDir, config: SystemConfig, sources: Sequence[Source]
) -> dict[str, SpeakerMoments]:
    """For each utterance, its speaker's moments for the front ends that need them."""
    speakers: dict[str, SpeakerMoments] = {speaker: {} for speaker in data.spk2utt}
    for front_end in config.front_ends:
        if front_end.normalise == "speaker" and not front_end.network:
            is_stored = front_end.table == "feats.scp" and "cmvn.scp" in data.tables
            found = _read(data) if is_stored else _compute(data, config, front_end, sources)
            for speaker, moments in found.items():
                speakers[speaker][front_end] = moments
    return {utt: speakers[speaker] for utt, speaker in data.utt2spk.items() if speakers[speaker]}


def _read(data: DataDir) -> dict[str, Moments]:
    entries, found = data.require("cmvn.scp"), {}
    with ArrayReader() as reader:
        for speaker in data.spk2utt:
            matrix = reader.read(entries[speaker])
            if matrix.shape[:-1] != (2,) or matrix.shape[1] < 2:
                raise SpkgmmError(f"{speaker} has no CMVN statistics; run `spkgmm compute-cmvn`")
            found[speaker] = Moments(float(matrix[0, -1]), matrix[0, :-1], matrix[1, :-1])
    return found


def _compute(
    data: DataDir, config: SystemConfig, front_end: FrontEnd, sources: Sequence[Source]
) -> dict[str, Moments]:
    totals: dict[str, Moments] = {}
    work = partial(_of_batch, config, front_end)
    for batch in parallel.run(work, in_batches(sources), "moments"):
        for utt, moments in batch.items():
            speaker = data.utt2spk[utt]
            totals[speaker] = totals[speaker] + moments if speaker in totals else moments
    return totals


def _of_batch(
    config: SystemConfig, front_end: FrontEnd, batch: Sequence[Source]
) -> dict[str, Moments]:
    found = {}
    with FeatureReader(config.extractors, config.channel) as reader:
        for source in batch:
            with suppress(SpkgmmError):  # it is reported when its frames are made
                found[source.utt] = front_end.moments(reader.read(source))
    return found

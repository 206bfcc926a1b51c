"""The moments behind per-speaker normalisation: computed here, or read from Kaldi's cmvn.scp."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from spkgmm import parallel
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.features.normalise import Moments
from spkgmm.frames.sources import Source, TrackReader, in_batches
from spkgmm.kaldi.archives import ArrayReader
from spkgmm.systems.front_end import FrontEnd
from spkgmm.systems.tracks import Track

SpeakerMoments = dict[Track, Moments]


def speaker_moments(
    data: DataDir, front_ends: Sequence[FrontEnd], sources: Sequence[Source]
) -> dict[str, SpeakerMoments]:
    """For each utterance, its speaker's moments of the tracks that need them."""
    speakers: dict[str, SpeakerMoments] = {speaker: {} for speaker in data.spk2utt}
    for front_end in front_ends:
        if front_end.normalise == "speaker":
            is_stored = front_end.table == "feats.scp" and "cmvn.scp" in data.tables
            found = _read(data) if is_stored else _compute(data, front_end, sources)
            for speaker, moments in found.items():
                speakers[speaker][front_end.cepstra_track] = moments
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


def _compute(data: DataDir, front_end: FrontEnd, sources: Sequence[Source]) -> dict[str, Moments]:
    totals: dict[str, Moments] = {}
    for batch in parallel.run(partial(_of_batch, front_end), in_batches(sources), "moments"):
        for utt, moments in batch.items():
            speaker = data.utt2spk[utt]
            totals[speaker] = totals[speaker] + moments if speaker in totals else moments
    return totals


def _of_batch(front_end: FrontEnd, batch: Sequence[Source]) -> dict[str, Moments]:
    track, found = front_end.cepstra_track, {}
    with TrackReader([track], front_end.mfcc) as reader:
        for source in batch:
            stored = {track: source.stored[track]} if track in source.stored else {}
            with suppress(SpkgmmError):  # the pass that makes the frames reports it
                raw = reader.read(source._replace(stored=stored))
                found[source.utt] = Moments.of(front_end.cepstra(raw))
    return found

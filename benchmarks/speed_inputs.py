"""Inputs for the speed benchmark: words repeated to any length, and clips of many readers."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import soundfile
from timing import spkgmm, timed

from spkgmm.arrays import Floats
from spkgmm.audio.reading import read_audio

RATE, READERS_RATE = 8000, 16000
MFCC_CONF = "--sample-frequency=8000\n--num-ceps=20\n--high-freq=3700\n--dither=0\n"
AS_THEY_ARE = ["--system=gmm-ubm", "--kaldi-feats", "--set=delta_order=0", "--set=normalise=none"]
SOURCE_SECONDS = 3600
SAMPLE_MINUTES = 34  # about 200,000 frames
WORDS_SPEAKERS = 30
READER_SECONDS, READER_CLIPS = 18, 4


def spoken(minutes: float) -> str:
    return f"{minutes / 60:g} h" if minutes % 60 == 0 else f"{minutes:g} min"


@dataclass(frozen=True)
class Inputs:
    words_audio: Path
    readers_audio: Path
    work: Path
    minutes: int
    speakers: int
    tools: Path | None

    @property
    def readers_minutes(self) -> float:
        return self.speakers * READER_SECONDS / 60

    @cached_property
    def conf(self) -> Path:
        (path := self.fresh("conf") / "mfcc.conf").write_text(MFCC_CONF)
        return path

    def fresh(self, name: str) -> Path:
        """An empty folder for an output, so that no command can skip its work."""
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir(parents=True)
        return self.work / name

    def words(self, minutes: int) -> Path:
        """A new data directory of 2 s WAV files, with no features."""
        count, wavs = minutes * 30, {}
        for index in range(count):
            path = self.work / "wav" / f"{index}.wav"
            if not path.exists():
                positions = np.arange(index * 2 * RATE, (index + 1) * 2 * RATE)
                _write(path, _speech(self.words_audio).take(positions, mode="wrap"), RATE)
            wavs[f"s{index * WORDS_SPEAKERS // count:02}-{index:06}"] = path
        return _data_directory(self.fresh("words"), wavs)

    def readers(self, speakers: int) -> Path:
        """A new data directory with each reader's first seconds, in clips of uneven lengths."""
        wavs = {}
        for index in range(speakers):
            utts = [f"r{index:03}-{clip}" for clip in range(READER_CLIPS)]
            wavs |= {utt: self.work / "wav" / f"{utt}.wav" for utt in utts}
            if not wavs[utts[-1]].exists():
                shares = np.random.default_rng(index).uniform(1, 3, READER_CLIPS).cumsum()
                speech = self._reader(index)
                cuts = (len(speech) * shares[:-1] / shares[-1]).astype(int)
                for utt, clip in zip(utts, np.split(speech, cuts), strict=True):
                    _write(wavs[utt], clip, READERS_RATE)
        return _data_directory(self.fresh("readers"), wavs)

    def stranger(self) -> tuple[Path, Path]:
        """14 s and 4 s of a reader who is in no data directory."""
        paths = self.work / "wav" / "enrolment.wav", self.work / "wav" / "test.wav"
        for path, clip in zip(paths, np.split(self._reader(-1), [-4 * READERS_RATE]), strict=True):
            _write(path, clip, READERS_RATE)
        return paths

    def frames(self, minutes: int) -> Path:
        """A data directory with only feats.scp: 60 dimensions, with Kaldi's deltas."""
        folder = self.work / f"frames-{minutes}"
        if not (folder / "utt2spk").exists():
            data = self.words(minutes)
            spkgmm("make-mfcc", "--mfcc-config", self.conf, data, cores=2)
            output = f"ark,scp:{self.fresh(folder.name)}/feats.ark,{folder}/feats.scp"
            timed("add-deltas", f"scp:{data}/feats.scp", output)
            shutil.copy(data / "utt2spk", folder)
        return folder

    def ubm(self, components: int) -> Path:
        """A Kaldi GMM from which EM can start."""
        path = self.work / f"ubm-{components}"
        if not path.exists():
            sample, system = self.frames(min(self.minutes, SAMPLE_MINUTES)), self.fresh("system")
            settings = f"--set=components={components}", "--set=max_iterations=1"
            spkgmm("train", *AS_THEY_ARE, *settings, sample, system, cores=2)
            spkgmm("export-gmm", system, path)
        return path

    def _reader(self, index: int) -> Floats:
        files = [p for p in self.readers_audio.rglob("*") if p.suffix in (".flac", ".opus", ".wav")]
        folder = sorted({path.parent.parent for path in files})[index]
        paths = sorted(path for path in files if path.parent.parent == folder)[:6]
        speech = np.concatenate([read_audio(path, rate=READERS_RATE) for path in paths])
        return np.resize(speech, READER_SECONDS * READERS_RATE)


def _write(path: Path, samples: Floats, rate: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples.clip(-32768, 32767).astype(np.int16), rate)


def _data_directory(folder: Path, wavs: dict[str, Path]) -> Path:
    """An utterance's speaker is its id up to the hyphen."""
    (folder / "wav.scp").write_text("".join(f"{utt} {path}\n" for utt, path in wavs.items()))
    (folder / "utt2spk").write_text("".join(f"{utt} {utt.split('-')[0]}\n" for utt in wavs))
    return folder


@cache
def _speech(folder: Path) -> Floats:
    """Up to an hour of 2-second clips, each of which holds speech."""
    clips = [clip for clip, _ in zip(_clips(folder), range(SOURCE_SECONDS // 2), strict=False)]
    if not clips:
        raise SystemExit(f"{folder} holds no WAV or FLAC speech")
    return np.concatenate(clips)


def _clips(folder: Path) -> Iterator[Floats]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac"))
    for index in np.random.default_rng(0).permutation(len(paths)):
        clip = np.resize(read_audio(paths[index], rate=RATE), 2 * RATE)
        if clip.std() > 100:
            yield clip

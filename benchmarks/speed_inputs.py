"""Inputs of any size for the speed benchmark, made by repeating a folder of speech."""

import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from timing import spkgmm, timed

from spkgmm.arrays import Floats
from spkgmm.audio.reading import read_audio
from spkgmm.datadir.directory import DataDir

RATE = 8000
MFCC_CONF = "--sample-frequency=8000\n--num-ceps=20\n--high-freq=3700\n--dither=0\n"
SOURCE_SECONDS = 3600
SPEAKERS = 30


class Inputs:
    def __init__(self, audio: Path, work: Path) -> None:
        self.audio, self.work = audio, work
        work.mkdir(parents=True, exist_ok=True)
        self.conf = work / "mfcc.conf"
        self.conf.write_text(MFCC_CONF)

    def fresh(self, name: str) -> Path:
        """An empty place for an output, so that no command can skip its work."""
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def recordings(self, minutes: int, file_seconds: int = 2) -> Path:
        """A new data directory of WAV files, with no features."""
        count = max(1, minutes * 60 // file_seconds)
        length = min(file_seconds, minutes * 60) * RATE
        folder = self.work / f"wav-{length}"
        folder.mkdir(exist_ok=True)
        wavs, speakers = {}, {}
        for index in range(count):
            speaker = f"s{index * SPEAKERS // count:02}"
            utt, path = f"{speaker}-{index:06}", folder / f"{index}.wav"
            if not path.exists():
                positions = np.arange(index * length, (index + 1) * length)
                soundfile.write(path, _speech(self.audio).take(positions, mode="wrap"), RATE)
            wavs[utt], speakers[utt] = str(path), speaker
        DataDir({"wav.scp": wavs, "utt2spk": speakers}).write(data := self.fresh("recordings"))
        return data

    def frames(self, minutes: int) -> Path:
        """A data directory with only feats.scp: 60 dimensions, made by Kaldi."""
        folder = self.work / f"frames-{minutes}"
        if not (folder / "utt2spk").exists():
            data = self.recordings(minutes)
            spkgmm("make-mfcc", "--mfcc-config", self.conf, data, cores=2)
            folder.mkdir(exist_ok=True)
            output = f"ark,scp:{folder}/feats.ark,{folder}/feats.scp"
            timed("add-deltas", f"scp:{data}/feats.scp", output)
            shutil.copy(data / "utt2spk", folder)
        return folder


@cache
def _speech(folder: Path) -> Floats:
    """Up to an hour of 2-second clips, each of which holds speech."""
    clips = [clip for clip, _ in zip(_clips(folder), range(SOURCE_SECONDS // 2), strict=False)]
    if not clips:
        raise SystemExit(f"{folder} holds no WAV or FLAC speech")
    return np.concatenate(clips).clip(-32768, 32767).astype(np.int16)


def _clips(folder: Path) -> Iterator[Floats]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac"))
    for index in np.random.default_rng(0).permutation(len(paths)):
        clip = np.resize(read_audio(paths[index], rate=RATE), 2 * RATE)
        if clip.std() > 100:
            yield clip

#!/usr/bin/env python3
"""Fit what the built-in system `pretrained` ships besides its network.

It learns from speakers that no benchmark evaluates: LibriSpeech's train-clean-5 for the whole
band, and two thirds of AN4, at 8 kHz, for the telephone's. Models belong to the system that
enrolled them, so once a release has shipped the result, it must never be fitted again.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import spkgmm
from spkgmm.datadir.directory import DataDir
from spkgmm.systems import store
from spkgmm.systems.system import System

AUDIO = (".flac", ".opus", ".wav")
SAFE_RATE = 0.02  # of held-out impostors
NOTE = "CAM++, calibrated on {} speakers of LibriSpeech's train-clean-5 and of AN4, in English."


def background(librispeech: Path, an4: Path) -> DataDir:
    talkers = sorted(an4.glob("wav/*/*"), key=lambda folder: folder.name)
    del talkers[::3]  # the decision benchmark evaluates these
    tables: dict[str, dict[str, str]] = {"wav.scp": {}, "utt2spk": {}}
    for folder in [*librispeech.glob("train-clean-5/[0-9]*"), *talkers]:
        for path in (each for each in folder.rglob("*") if each.suffix in AUDIO):
            tables["wav.scp"][f"{folder.name}-{path.stem}"] = str(path.resolve())
            tables["utt2spk"][f"{folder.name}-{path.stem}"] = folder.name
    return DataDir(tables)


def shipped(system: System, speakers: int) -> System:
    """No user's audio is quite like the calibration's, so accepting takes a wider margin."""
    reliability = replace(system.reliability, margin=system.threshold_for(SAFE_RATE))
    return replace(system, notes=(NOTE.format(speakers),), reliability=reliability)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("librispeech", type=Path, help="the folder with train-clean-5")
    parser.add_argument("an4", type=Path, help="AN4 at 8 kHz: the folder with wav")
    parser.add_argument("output", type=Path, help="spkgmm/systems/pretrained")
    args = parser.parse_args()
    data = background(args.librispeech, args.an4)
    with TemporaryDirectory() as work:
        data.write(Path(work, "data"))
        spkgmm.train(Path(work, "data"), Path(work, "system"), system="pretrained")
        system = store.load_system(Path(work, "system"))
    store.save_system(shipped(system, len(data.spk2utt)), args.output)


if __name__ == "__main__":
    main()

"""The evaluation sets of the accuracy benchmark, as data directories."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from spkgmm.audio.reading import read_audio
from spkgmm.datadir.directory import DataDir
from spkgmm.evaluation.trials import Trials, write_trials
from spkgmm.features.augment import seed_from

RATE = 8000
FOLDS = 3
PHRASES = ["cmn", "cmn", "cmn", "eng", "eng"]  # of four consecutive words each
BACKGROUND_PHRASES = {0, 1, 3}  # where words are kept apart
PAIRS = {"mandarin_english": "cmn/eng", "cantonese_english": "yue/eng", "basque_spanish": "eus/spa"}


class Clip(NamedTuple):
    path: Path
    speaker: str
    language: str
    session: str
    enrols: bool
    phrase: int = 0


@dataclass(frozen=True)
class Fold:
    """A folder with `background`, `enroll`, `trials` and a data directory for each condition."""

    folder: Path
    trials: Trials
    model_labels: list[tuple[str, str]]  # speaker and language
    test_labels: list[tuple[str, str]]


def dspspeech(corpus: Path, work: Path, *, words_apart: bool) -> list[Fold]:
    """Phrases of four words. Rounds 1-8 enrol, and rounds 9-16 test."""
    clips = []
    for folder in sorted((corpus / "speech_data").iterdir()):
        clips += _phrases(folder, work / "phrases")
    if not words_apart:
        return _speaker_folds(clips, work / "phrases", lambda _: True, lambda _: True)
    return _speaker_folds(
        clips,
        work / "words-apart",
        lambda clip: clip.phrase in BACKGROUND_PHRASES,
        lambda clip: clip.phrase not in BACKGROUND_PHRASES,
    )


def an4(corpus: Path, work: Path) -> list[Fold]:
    """Each speaker's first four utterances enrol, and the rest test."""
    clips = [
        Clip(path, folder.name, "eng", "s1", index < 4)
        for folder in sorted(corpus.glob("wav/*/*"), key=lambda folder: folder.name)
        for index, path in enumerate(sorted(folder.iterdir()))
    ]
    return _speaker_folds(clips, work / "an4", lambda _: True, lambda _: True)


def synthetic(work: Path) -> dict[str, list[Fold]]:
    """Each pair's voices, with the background of each other pair."""
    for pair in PAIRS:
        recipe = Path(__file__).parent.parent / "egs" / pair / "run.sh"
        command = [recipe, "--stop-stage", "2", "--work-dir", work / pair]
        subprocess.run(command, check=True, capture_output=True)
    return {
        f"Synthetic {PAIRS[pair]}, background {PAIRS[other]}": [
            _fold(
                work / "synthetic" / f"{pair}-{other}",
                _clips_in(work / other / "data/background"),
                _clips_in(work / pair / "data/all"),
            )
        ]
        for pair, other in permutations(PAIRS, 2)
    }


def _phrases(folder: Path, output: Path) -> list[Clip]:
    """None for the speaker whose recordings are mostly copies of each other."""
    clips, distinct = [], set()
    output.mkdir(parents=True, exist_ok=True)
    for take in range(1, 17):
        for phrase, language in enumerate(PHRASES):
            path = output / f"{folder.name}-{take:02}-{phrase}.wav"
            if not path.exists():
                patterns = (f"*-{4 * phrase + word:02}-{take:02}.*" for word in range(4))
                words = [
                    read_audio(file, rate=RATE) for each in patterns for file in folder.glob(each)
                ]
                soundfile.write(path, np.concatenate(words) / 32768, RATE)
            distinct.add(hash(path.read_bytes()))
            clips.append(
                Clip(path, folder.name, language, f"s{(take + 3) // 4}", take <= 8, phrase)
            )
    return clips if len(distinct) > len(clips) / 2 else []


def _clips_in(folder: Path) -> list[Clip]:
    data = DataDir.read(folder)
    columns = [data.tables[name] for name in ("wav.scp", "utt2spk", "utt2lang", "utt2session")]
    rows = (
        [table[utt] for table in columns]
        for utt in data.utterances
        if data.tables["utt2style"][utt] != "word"
    )
    return [Clip(Path(path), *labels, labels[-1] <= "s2") for path, *labels in rows]


def _speaker_folds(
    clips: Sequence[Clip], work: Path, trains: Callable[[Clip], bool], tests: Callable[[Clip], bool]
) -> list[Fold]:
    speakers = sorted({clip.speaker for clip in clips})
    return [
        _fold(
            work / f"fold{first + 1}",
            [clip for clip in clips if clip.speaker not in held and trains(clip)],
            [clip for clip in clips if clip.speaker in held and tests(clip)],
        )
        for first in range(FOLDS)
        for held in [speakers[first::FOLDS]]
    ]


def _fold(folder: Path, background: Sequence[Clip], evaluated: Sequence[Clip]) -> Fold:
    enrolled = [clip for clip in evaluated if clip.enrols]
    tests = [clip for clip in evaluated if not clip.enrols]
    labels = {
        "utt2lang": [clip.language for clip in background],
        "utt2session": [clip.session for clip in background],
    }
    _write(
        folder / "background", background, utt2spk=[clip.speaker for clip in background], **labels
    )
    _write(
        folder / "enroll",
        enrolled,
        utt2spk=[f"{clip.speaker}-{clip.language}" for clip in enrolled],
    )
    utts = _write(folder / "clean", tests, utt2spk=["unknown"] * len(tests))
    changed = [
        _through_equaliser(clip, folder / "wav" / f"{utt}.wav")
        for utt, clip in zip(utts, tests, strict=True)
    ]
    _write(folder / "channel", changed, utt2spk=["unknown"] * len(tests))
    models = sorted({(clip.speaker, clip.language) for clip in enrolled})
    trials = Trials.all_pairs(
        {"-".join(model): model[0] for model in models},
        {utt: clip.speaker for utt, clip in zip(utts, tests, strict=True)},
    )
    write_trials(folder / "trials", trials)
    return Fold(folder, trials, models, [(clip.speaker, clip.language) for clip in tests])


def _write(folder: Path, clips: Sequence[Clip], **columns: list[str]) -> list[str]:
    utts = [f"u{number:05}" for number in range(len(clips))]
    columns["wav.scp"] = [str(clip.path.resolve()) for clip in clips]
    DataDir({name: dict(zip(utts, values, strict=True)) for name, values in columns.items()}).write(
        folder
    )
    return utts


def _through_equaliser(clip: Clip, path: Path) -> Clip:
    """Seven evenly spaced gains with a deviation of 6 dB, then white noise 30 dB down."""
    if not path.exists():
        samples = read_audio(clip.path, rate=RATE)
        rng, spectrum = np.random.default_rng(seed_from(samples) + 1), np.fft.rfft(samples)
        gains = np.interp(np.linspace(0, 6, len(spectrum)), range(7), 10 ** rng.normal(0, 0.3, 7))
        changed = np.fft.irfft(spectrum * gains)
        changed += rng.normal(0, changed.std() * 10**-1.5, len(changed))
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, changed / (2 * np.abs(changed).max()), RATE)
    return clip._replace(path=path)

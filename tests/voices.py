"""Toy voices: pulses through vowel resonators. Enough to tell speakers apart, and quick."""

import numpy as np
import soundfile
from scipy.signal import lfilter

RATE = 8000
VOWELS = {
    "aaa": [(730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480)],
    "bbb": [(660, 1720, 2410), (390, 1990, 2550), (570, 840, 2410), (490, 1350, 1690)],
}


def speak(speaker, language="aaa", take=0, syllables=8):
    """Samples from -1 to 1. `speaker` is a number, which seeds the voice."""
    voice = np.random.default_rng(speaker)
    pitch, tract = voice.uniform(95, 240), voice.uniform(0.88, 1.12, 3)
    timbre = np.append(1, voice.normal(0, 0.3, 6))
    rng = np.random.default_rng([speaker, take, *language.encode()])
    parts = [np.zeros(800)]
    for syllable in range(syllables):
        length = rng.integers(1400, 2000)
        glide = np.linspace(*(pitch * rng.uniform(0.93, 1.07, 2)), length)
        sound = np.diff(np.floor(np.cumsum(glide) / RATE), prepend=0)
        for formant in VOWELS[language][syllable % 4] * tract * rng.uniform(0.97, 1.03, 3):
            pole = 0.96 * np.exp(2j * np.pi * formant / RATE)
            sound = lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
        sound = lfilter(timbre, 1, sound) * np.hanning(length) ** 0.5
        parts += [0.3 * sound / np.abs(sound).max(), np.zeros(500)]
    samples = np.concatenate(parts)
    return samples + rng.normal(0, 3e-4, len(samples))


def write_data(folder, speakers, takes, languages=("aaa", "bbb"), channel=np.asarray):
    """A data directory with its audio beside it. Ids are like `s03-aaa-1`."""
    (folder / "wav").mkdir(parents=True)
    tables = {"wav.scp": {}, "utt2spk": {}, "utt2lang": {}}
    for speaker in speakers:
        for language in languages:
            for take in takes:
                utt = f"s{speaker:02}-{language}-{take}"
                path = folder / "wav" / f"{utt}.wav"
                soundfile.write(path, channel(speak(speaker, language, take)), RATE)
                for table, value in zip(tables.values(), (path, utt[:3], language), strict=True):
                    table[utt] = value
    tables["spk2utt"] = {
        speaker: " ".join(sorted(utt for utt in tables["utt2spk"] if utt.startswith(speaker)))
        for speaker in tables["utt2spk"].values()
    }
    for name, table in tables.items():
        (folder / name).write_text("".join(f"{key} {table[key]}\n" for key in sorted(table)))
    return folder


def write_trials(path, enroll, test):
    """Every speaker of one data directory against every utterance of another."""
    speakers = sorted(set(column(enroll / "utt2spk", 1)))
    lines = [
        f"{speaker} {utt} {'target' if utt.startswith(speaker) else 'nontarget'}\n"
        for utt in column(test / "utt2spk", 0)
        for speaker in speakers
    ]
    path.write_text("".join(lines))
    return path


def column(path, index):
    return [line.split()[index] for line in path.read_text().splitlines()]


def scores_in(path):
    return np.array(column(path, 2), float)

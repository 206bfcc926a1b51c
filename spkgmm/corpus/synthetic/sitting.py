"""One voice's session: its prompts, its pitch that day, and the channel and noise of the room."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from spkgmm.arrays import Floats
from spkgmm.corpus.listing import Utterance
from spkgmm.corpus.synthetic import espeak
from spkgmm.corpus.synthetic.designs import DIGITS_PER_STRING, REPEATS_PER_WORD, Design
from spkgmm.corpus.synthetic.sentences import SENTENCES

RATE = 8000
_SPEECH_RMS = 1500.0
_ECHO_TAPS = 12


@dataclass(frozen=True)
class Sitting:
    """Both languages share a sitting's channel and noise, as in the papers' recordings."""

    design: Design
    voice: espeak.Voice
    session: int
    folder: Path


@dataclass(frozen=True)
class _Prompt:
    style: str
    text: str


def record(sitting: Sitting) -> list[Utterance]:
    """Write the sitting's audio under its folder, and list it."""
    voice, session = sitting.voice, f"s{sitting.session + 1}"
    speaker = voice.variant.lower()
    rng = _seeded(sitting.design.languages, voice.variant, session)
    own_pitch, own_speed = _seeded(voice.variant).uniform([80, 90], [120, 110])
    pitch = own_pitch + rng.normal(0, 6)
    channel = np.r_[1, rng.normal(0, 0.25, _ECHO_TAPS) * 0.7 ** np.arange(_ECHO_TAPS)]
    noise_rms = _SPEECH_RMS * 10 ** (-rng.uniform(20, 35) / 20)
    gain = 10 ** (rng.uniform(-6, 0) / 20)
    strings = [_digit_string(rng) for _ in range(sitting.design.digit_strings)]

    utterances = []
    for language in sitting.design.languages:
        prompts = [*strings, *_sentences(sitting, language), *_words(sitting.design)]
        deliveries = [
            espeak.Delivery(
                prompt.text, round(pitch + rng.normal(0, 4)), round(own_speed + rng.normal(0, 5))
            )
            for prompt in prompts
        ]
        folder = sitting.folder / speaker / language / session
        folder.mkdir(parents=True, exist_ok=True)
        spoken = espeak.speak(voice, language, deliveries)
        for number, (prompt, speech) in enumerate(zip(prompts, spoken, strict=True), 1):
            path = folder / f"{number:02d}.wav"
            _write(path, gain * _in_room(speech, channel, noise_rms, rng))
            utterances.append(
                Utterance(
                    path,
                    speaker,
                    name=f"{speaker}-{language}-{session}-{number:02d}",
                    language=language,
                    session=session,
                    text=prompt.text,
                    style=prompt.style,
                    gender=voice.gender,
                )
            )
    return utterances


def _seeded(*names: object) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def _digit_string(rng: np.random.Generator) -> _Prompt:
    return _Prompt("digits", " ".join(map(str, rng.integers(10, size=DIGITS_PER_STRING))))


def _words(design: Design) -> list[_Prompt]:
    return [_Prompt("word", word) for word in design.words * REPEATS_PER_WORD]


def _sentences(sitting: Sitting, language: str) -> list[_Prompt]:
    """Each voice reads the list in an order of its own, and never repeats a sentence."""
    shuffled = _seeded(sitting.voice.variant, language).permutation(SENTENCES[language])
    count = sitting.design.sentences
    chosen = shuffled[sitting.session * count :][:count]
    return [_Prompt("sentence", str(sentence)) for sentence in chosen]


def _in_room(speech: Floats, channel: Floats, noise_rms: float, rng: np.random.Generator) -> Floats:
    """Filter the speech, and surround it with pauses. Noise fills espeak-ng's exact zeros."""
    filtered = np.convolve(soxr.resample(speech, espeak.RATE, RATE), channel)
    before, after = rng.integers(RATE // 8, RATE // 4, size=2)
    padded = np.pad(filtered * (_SPEECH_RMS / filtered.std()), (before, after))
    return padded + noise_rms * rng.standard_normal(len(padded), dtype=np.float32)


def _write(path: Path, samples: Floats) -> None:
    soundfile.write(path, np.clip(np.rint(samples), -32768, 32767).astype(np.int16), RATE)

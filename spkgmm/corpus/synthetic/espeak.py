"""Running espeak-ng, and the voices that we take from it."""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.errors import SpkgmmError

RATE = 22050
_HEADER_BYTES = 44
_AMPLITUDE = "40"  # several variants clip at the default of 100
_BREAK = '<break time="2s"/>'
_SHORTEST_BREAK = RATE  # samples; no pause inside a prompt is this long
_AUDIBLE = 30  # echoing variants decay towards zero without reaching it

# Plain `cmn` misreads Chinese characters, and `en-gb` ignores the variant.
_LANGUAGES = {"cmn": "cmn-latn-pinyin", "yue": "yue", "eng": "en-us", "eus": "eu", "spa": "es"}


@dataclass(frozen=True)
class Voice:
    variant: str
    gender: str


@dataclass(frozen=True)
class Delivery:
    """One prompt, with its pitch and speed as percentages of the voice's own."""

    text: str
    pitch: int = 100
    speed: int = 100


def voices(*, female: str, male: str) -> tuple[Voice, ...]:
    return (
        *(Voice(variant, "f") for variant in female.split()),
        *(Voice(variant, "m") for variant in male.split()),
    )


def version() -> str:
    if not shutil.which("espeak-ng"):
        raise SpkgmmError(
            "the synthetic corpora need espeak-ng; run `sudo apt-get install espeak-ng` "
            "(or `brew install espeak-ng`), or name a corpus of your own with --corpus-dir"
        )
    return _run("--version").decode().partition("Data at")[0].strip()


def speak(voice: Voice, language: str, deliveries: Sequence[Delivery]) -> list[Floats]:
    """One signal per delivery, at RATE, without leading or trailing silence.

    Starting espeak-ng costs ten times as much as a prompt, so one process says them all, and
    its output is cut at the long breaks between them.
    """
    markup = _BREAK.join(
        f'<prosody pitch="{each.pitch}%" rate="{each.speed}%">{each.text}</prosody>'
        for each in deliveries
    )
    name = f"{_LANGUAGES[language]}+{voice.variant}"
    wave = _run("-m", "-b", "1", "-a", _AMPLITUDE, "-v", name, "--stdout", markup)
    samples = np.frombuffer(wave, "<i2", offset=_HEADER_BYTES)
    audible = np.flatnonzero(np.abs(samples) > _AUDIBLE)
    runs = np.split(audible, np.flatnonzero(np.diff(audible) > _SHORTEST_BREAK) + 1)
    if len(runs) != len(deliveries) or not len(audible):
        raise SpkgmmError(f"espeak-ng's voice {name} skipped a prompt; install version 1.51")
    return [samples[run[0] : run[-1] + 1].astype(np.float32) for run in runs]


def check_distinct(cast: Sequence[Voice]) -> None:
    """espeak-ng answers an unknown variant with its base voice, and some variants are twins."""
    heard = {_run("-v", "es", "--stdout", "1 2"): "the base voice"}
    for voice in cast:
        sound = _run("-v", f"es+{voice.variant}", "--stdout", "1 2")
        if sound in heard:
            raise SpkgmmError(
                f"espeak-ng's variant {voice.variant} sounds the same as {heard[sound]}; "
                "install espeak-ng 1.51 with all its voices"
            )
        heard[sound] = voice.variant


def _run(*arguments: str) -> bytes:
    done = subprocess.run(["espeak-ng", *arguments], capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()
        raise SpkgmmError(f"espeak-ng failed ({complaint}); install version 1.51")
    return done.stdout

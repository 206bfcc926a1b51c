"""Choosing a decoder: plain WAV and FLAC take the quickest way, and FFmpeg takes the rest."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import soundfile

from spkgmm.arrays import Floats
from spkgmm.audio.samples import BLOCK_VALUES, Decoded, truncated
from spkgmm.audio.wav import WavLayout, is_placeholder

UNKNOWN_LENGTH = (1 << 63) - 1


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Stop soundfile seeking after each read, which streamed FLAC does not survive."""
        return False


def decode(file: IO[bytes], wav: WavLayout | None, stack: ExitStack) -> Decoded:
    is_plain_wav = wav and wav.is_uncompressed and not wav.is_streamed
    is_plain = is_plain_wav or os.pread(file.fileno(), 4, 0) == b"fLaC"
    if is_plain and (sound := _open(file, stack)):
        return _decoded(sound, file)
    from spkgmm.audio import ffmpeg

    try:
        return ffmpeg.decode(file, is_streamed=bool(wav and wav.is_streamed))
    except ffmpeg.UnknownFormatError:
        # libsndfile knows some rarer forms, but would also take headerless PCM for MP3.
        if not (sound := _open(file, stack)) or sound.format == "MP3":
            raise
        return _decoded(sound, file)


def _open(file: IO[bytes], stack: ExitStack) -> soundfile.SoundFile | None:
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        # A copy of the descriptor, because libsndfile closes it when it fails.
        return stack.enter_context(_Sequential(os.dup(file.fileno())))
    except soundfile.LibsndfileError:
        return None


def _decoded(sound: soundfile.SoundFile, file: IO[bytes]) -> Decoded:
    is_unknown = sound.frames == UNKNOWN_LENGTH or is_placeholder(sound.frames, sound.samplerate)
    length = 0 if is_unknown else sound.frames
    return Decoded(sound.samplerate, sound.channels, _blocks(sound, file, length), length)


def _blocks(sound: soundfile.SoundFile, file: IO[bytes], declared: int) -> Iterator[Floats]:
    decoded, step = 0, BLOCK_VALUES // sound.channels
    try:
        while len(block := sound.read(step, "float32", always_2d=True)):
            decoded += len(block)
            yield block
    except soundfile.LibsndfileError:
        # libsndfile takes a closing tag or a second file for damage. FFmpeg tells them apart.
        from spkgmm.audio import ffmpeg

        for block in ffmpeg.decode(file).blocks:
            if len(block) > decoded:
                yield block[decoded:]
            decoded = max(decoded - len(block), 0)
    else:
        if decoded < declared:
            raise truncated(decoded, declared, "samples")

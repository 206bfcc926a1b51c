"""Choosing a decoder: plain WAV and FLAC take the quickest way, and FFmpeg takes the rest."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import IO

import soundfile

from spkgmm.arrays import Floats
from spkgmm.audio.samples import BLOCK_VALUES, Decoded, truncated
from spkgmm.audio.wav import WavLayout

UNKNOWN_LENGTH = (1 << 63) - 1


class _Sequential(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Stop soundfile seeking after each read, which streamed FLAC does not survive."""
        return False


def decode(file: IO[bytes], wav: WavLayout | None, stack: ExitStack) -> Decoded:
    is_plain_wav = wav and wav.is_uncompressed and not wav.is_streamed
    if is_plain_wav or os.pread(file.fileno(), 4, 0) == b"fLaC":
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        with suppress(soundfile.LibsndfileError):
            # A copy of the descriptor, because libsndfile closes it when it fails.
            sound = stack.enter_context(_Sequential(os.dup(file.fileno())))
            length = sound.frames if sound.frames < UNKNOWN_LENGTH else 0
            return Decoded(
                sound.samplerate, sound.channels, _plain_blocks(sound, file, stack), length
            )
    from spkgmm.audio import ffmpeg

    return ffmpeg.decode(file, stack, is_streamed=bool(wav and wav.is_streamed))


def _plain_blocks(
    sound: soundfile.SoundFile, file: IO[bytes], stack: ExitStack
) -> Iterator[Floats]:
    decoded, step = 0, BLOCK_VALUES // sound.channels
    try:
        while len(block := sound.read(step, "float32", always_2d=True)):
            decoded += len(block)
            yield block
    except soundfile.LibsndfileError:
        # libsndfile takes a closing tag or a second file for damage. FFmpeg tells them apart.
        from spkgmm.audio import ffmpeg

        for block in ffmpeg.decode(file, stack).blocks:
            if len(block) > decoded:
                yield block[decoded:]
            decoded = max(decoded - len(block), 0)
    else:
        if decoded < sound.frames < UNKNOWN_LENGTH:
            raise truncated(decoded, sound.frames, "samples")

"""Each file's unit embedding by sherpa-onnx, of the speech that its Silero VAD finds.

Usage: sherpa_embeddings.py NETWORK WAV_SCP OUT_NPZ, for 16 kHz audio.
"""

import os
import sys
from importlib.metadata import distribution
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import sherpa_onnx as sherpa
import soundfile

RATE = 16000

network, wavs, output = sys.argv[1:]
extractor = sherpa.SpeakerEmbeddingExtractor(
    sherpa.SpeakerEmbeddingExtractorConfig(model=network, num_threads=1)
)
settings = sherpa.VadModelConfig(num_threads=1)
silero = distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
settings.silero_vad.model = str(silero)
detector, step = sherpa.VoiceActivityDetector(settings, 60), settings.silero_vad.window_size
embeddings = {}
for line in Path(wavs).read_text().splitlines():
    utt, path = line.split(maxsplit=1)
    samples = soundfile.read(path, dtype="float32")[0]
    detector.reset()
    for start in range(0, len(samples), step):
        detector.accept_waveform(samples[start : start + step])
    detector.flush()
    stream = extractor.create_stream()
    while not detector.empty():
        stream.accept_waveform(RATE, detector.front.samples)
        detector.pop()
    stream.input_finished()
    if extractor.is_ready(stream):
        vector = np.array(extractor.compute(stream))
        embeddings[utt] = vector / np.linalg.norm(vector)
np.savez(output, **embeddings)

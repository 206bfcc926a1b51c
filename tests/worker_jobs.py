"""Small jobs whose audio comes from commands, which can then misbehave on a worker."""

import time

import numpy as np
import soundfile

KILL_THE_WORKER = "kill -9 $PPID"


def commands_data(folder, count=40, **commands):
    """Utterances u00 and so on. Each keyword gives one a command to run before it is read."""
    folder.mkdir()
    noise = np.random.default_rng(0).normal(0, 0.1, 16000)
    soundfile.write(folder / "noise.wav", noise, 16000)
    utts = [f"u{number:02}" for number in range(count)]
    (folder / "utt2spk").write_text("".join(f"{utt} s\n" for utt in utts))
    lines = (f"{utt} {commands.get(utt, f': {utt}')}; cat {folder}/noise.wav |\n" for utt in utts)
    (folder / "wav.scp").write_text("".join(lines))
    return folder


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)

"""Print the median seconds of a loaded Recogniser's `verify`, and of its `identify` in a crowd.

Usage: warm_calls.py SYSTEM MODELS AUDIO CROWD, where MODELS holds `someone`, who is copied.
"""

import sys
import time
import timeit
from functools import partial
from pathlib import Path
from statistics import median

from spkgmm import Recogniser
from spkgmm.recognition.model_folder import ModelFolder
from spkgmm.systems.store import load_system

system, models, audio, crowd = sys.argv[1:]
recogniser = Recogniser(system, models)
print(median(timeit.repeat(partial(recogniser.verify, "someone", audio), number=1, repeat=15)))
folder = ModelFolder(Path(models), load_system(system).identity)
folder.add(dict.fromkeys(map(str, range(int(crowd) - 1)), folder.read(["someone"])["someone"]))
time.sleep(2)  # a folder that has only just changed is listed again at every call
print(median(timeit.repeat(partial(recogniser.identify, audio), number=1, repeat=15)))

#!/usr/bin/env python3
"""Runs `spkgmm compute-cmvn`; see --help."""

import os
import sys
from pathlib import Path

launcher = str(Path(sys.argv[0]).parent / "../utils/launch.sh")
os.execv(launcher, [launcher, "compute-cmvn", *sys.argv[1:]])

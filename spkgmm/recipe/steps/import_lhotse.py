#!/usr/bin/env python3
"""Runs `spkgmm import-lhotse`; see --help."""

import os
import sys
from pathlib import Path

launcher = str(Path(sys.argv[0]).parent / "../utils/launch.sh")
os.execv(launcher, [launcher, "import-lhotse", *sys.argv[1:]])

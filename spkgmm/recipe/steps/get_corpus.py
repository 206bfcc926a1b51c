#!/usr/bin/env python3
"""Runs `spkgmm get-corpus`; see --help."""

import os
import sys
from pathlib import Path

launcher = str(Path(sys.argv[0]).parent / "../utils/launch.sh")
os.execv(launcher, [launcher, "get-corpus", *sys.argv[1:]])

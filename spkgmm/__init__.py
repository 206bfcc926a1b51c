"""Speaker recognition for people who enrol in one language and speak another."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from spkgmm.errors import SpkgmmError
from spkgmm.parallel import workers
from spkgmm.version import VERSION as __version__

__all__ = [  # noqa: F405
    "Candidate",
    "Enrolment",
    "Identification",
    "Recogniser",
    "Speaker",
    "SpkgmmError",
    "Turn",
    "Verification",
    "__version__",
    "adapt",
    "compare_scores",
    "enroll",
    "evaluate",
    "make_mfcc",
    "score",
    "score_pairs",
    "train",
    "workers",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())

if TYPE_CHECKING:
    from spkgmm.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Load the API on first use, so that the command starts without numpy."""
        if name not in __all__:
            raise AttributeError(f"module 'spkgmm' has no attribute {name!r}")
        return getattr(import_module("spkgmm.api"), name)

"""Speaker recognition for people who enrol in one language and speak another."""

from importlib import import_module
from typing import TYPE_CHECKING

from spkgmm.errors import SpkgmmError
from spkgmm.parallel import workers
from spkgmm.version import VERSION as __version__

__all__ = [
    "Identification",
    "Recogniser",
    "SpkgmmError",
    "Verification",
    "__version__",
    "enroll",
    "evaluate",
    "make_mfcc",
    "score",
    "train",
    "workers",
]

if TYPE_CHECKING:
    from spkgmm.api import (
        Identification,
        Recogniser,
        Verification,
        enroll,
        evaluate,
        make_mfcc,
        score,
        train,
    )
else:

    def __getattr__(name: str) -> object:
        """Load the API on first use, so that the command starts without numpy."""
        if name not in __all__:
            raise AttributeError(f"module 'spkgmm' has no attribute {name!r}")
        return getattr(import_module("spkgmm.api"), name)

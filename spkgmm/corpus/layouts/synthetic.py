"""A set of speakers that `get-corpus` synthesised: audio beside a `metadata.csv`."""

from dataclasses import replace
from pathlib import Path

from spkgmm.corpus.listing import Corpus
from spkgmm.corpus.metadata import read_metadata

METADATA = "metadata.csv"
_LABEL = (
    "Synthetic espeak-ng voices: this shows that a recipe works, and is no evidence about people."
)


def read(root: Path) -> Corpus:
    return replace(read_metadata(root, root / METADATA), synthetic=_LABEL)

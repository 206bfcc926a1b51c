"""The corpora that we know by name. Light to import, for the command's help."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spkgmm.corpus.listing import Corpus

LAYOUTS = ("synthetic", "dspspeech20", "emime", "spice", "basque_parliament", "librispeech")
SYNTHETIC_PAIRS = ("mandarin_english", "cantonese_english", "basque_spanish")

_DSPSPEECH_COMMIT = "8165959c2567190524898e8187021c8ffb19b262"
RELEASES = {
    "dspspeech20": [
        f"https://github.com/zhongyuchen/DSPSpeech-20/archive/{_DSPSPEECH_COMMIT}.tar.gz"
    ],
    "emime": ["https://data.cstr.ed.ac.uk/emime/UEDIN_mandarin_bilingual_data_v1.1.tar.bz2"],
    "librispeech": [
        "https://www.openslr.org/resources/12/dev-clean.tar.gz",
        "https://www.openslr.org/resources/12/test-clean.tar.gz",
    ],
}
# SHA-256 by file name. GitHub packs its archives anew, so there the commit pins the content.
CHECKSUMS = {
    "dev-clean.tar.gz": "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
    "test-clean.tar.gz": "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
}
BY_HAND = {
    "spice": "https://doi.org/10.5683/SP2/MJOXP3",
    "basque_parliament": "https://huggingface.co/datasets/gttsehu/basque_parliament_1",
}


def read_layout(root: Path, name: str) -> "Corpus":
    return import_module(f"spkgmm.corpus.layouts.{name}").read(root)

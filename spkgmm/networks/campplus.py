"""Finding CAM++ (Wang et al., Interspeech 2023), as 3D-Speaker trained it."""

import os
from pathlib import Path

from spkgmm.cache import user_cache
from spkgmm.download import download
from spkgmm.errors import SpkgmmError

FILE_NAME = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
URL = (
    "https://huggingface.co/csukuangfj/speaker-embedding-models/resolve/"
    f"0743f301363dec56491a490f6d6cbc9d67f9a3bf/{FILE_NAME}"
)
SHA256 = "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"


def campplus_is_at_hand() -> bool:
    """Whether the network can be used without a download."""
    return _place().is_file()


def campplus_file() -> Path:
    """The file that SPKGMM_MODEL names, or else the cached copy, downloaded if need be."""
    path = _place()
    if path.is_file():
        return path
    if os.environ.get("SPKGMM_MODEL"):
        raise SpkgmmError(f"SPKGMM_MODEL names {path}, which is not a file; correct or unset it")
    remedy = "The speaker network is needed once. Fetch it elsewhere, and set SPKGMM_MODEL=FILE."
    download(URL, path, sha256=SHA256, remedy=remedy)
    return path


def _place() -> Path:
    return Path(os.environ.get("SPKGMM_MODEL") or user_cache() / FILE_NAME).expanduser()

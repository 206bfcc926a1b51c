"""The versions of the stored format, and the migrations from each to the next.

schema.toml lists what the current version stores. A migration works on plain data, so it stays
true however the classes that compute may change.
"""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spkgmm.arrays import Arrays, Floats
from spkgmm.errors import SpkgmmError

SCHEMA: Mapping[str, list[str]] = tomllib.loads(Path(__file__).with_name("schema.toml").read_text())
RENAMED_SETTINGS = {
    "max_passes": "max_iterations",
    "passes": "iterations",
    "sharpness": "posterior_scale",
}


def with_current_names(data: Any) -> Any:
    """Stored systems and users' TOML files alike may name settings as format 1 did."""
    if isinstance(data, list):
        return [with_current_names(each) for each in data]
    if not isinstance(data, dict):
        return data
    renamed = {
        key: RENAMED_SETTINGS.get(key, key) for key in data if not isinstance(data[key], dict)
    }
    return {renamed.get(key, key): with_current_names(value) for key, value in data.items()}


def _from_format_1(system: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    system = with_current_names(system)
    for stream in system["config"]["streams"].values():
        stream["front_end"] |= {"gate": "none", "network": None}
        stream["front_end"]["energy_vad"]["vad_ignore_silence"] = False
    for stream in [*system["config"]["streams"].values(), *system["streams"]]:
        if stream["back_end"]["kind"] == "isv":
            stream["back_end"]["kind"] = "supervector"
    if system["calibration"]:
        shares = np.array([each["weight"] for each in system["config"]["streams"].values()])
        name = system["calibration"]["weights"]
        arrays[name] = _bilinear_calibration(arrays[name], shares / shares.sum())
        arrays["calibration.seen"] = np.array([[0.0], [0.0], [1.0]])
        system["calibration"] |= {"kind": "logistic", "seen": "calibration.seen"}
    return system | {"background": None}


def _bilinear_calibration(weights: Floats, shares: Floats) -> Floats:
    """Format 1 weighed the streams' average, each side's shortness, and each stream's departure."""
    average, model, test, model_average, test_average, *departures, offset = weights
    scale = [[average - sum(departures), test_average], [model_average, 0]]
    forms = np.multiply.outer(shares, scale)
    forms[1:, 0, 0] += departures
    return np.concatenate([forms, [[[offset, test], [model, 0]]]])


_MIGRATIONS: list[Callable[[dict[str, Any], Arrays], dict[str, Any]]] = [_from_format_1]
FORMAT = 1 + len(_MIGRATIONS)


def check_format(found: object, path: Path) -> None:
    if found not in range(1, FORMAT + 1):
        raise SpkgmmError(
            f"{path} has format {found}, and this spkgmm reads up to {FORMAT}; upgrade it"
        )


def migrated(system: dict[str, Any], arrays: Arrays, found: int) -> dict[str, Any]:
    """The description of a system in the current format. Its arrays are changed in place."""
    for migration in _MIGRATIONS[found - 1 :]:
        system = migration(system, arrays)
    return system

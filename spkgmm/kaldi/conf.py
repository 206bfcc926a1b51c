"""Kaldi's conf files: one `--name=value` a line, with `#` comments."""

import difflib
import math
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_type_hints

from spkgmm.errors import SpkgmmError, itemised
from spkgmm.kaldi.tables import read_lines

Options = TypeVar("Options")

_TRUTH = {"": True, "true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


def read_conf(path: Path | str, options: type[Options]) -> Options:
    """Read a conf file into a dataclass whose fields are its options, with `_` for `-`.

    As in Kaldi, an unknown option is an error, and the last of a repeated option counts.
    """
    kinds = get_type_hints(options)
    values, problems = {}, []
    for number, line in read_lines(path):
        if setting := line.partition("#")[0].strip():
            try:
                field, value = _parse_setting(setting, kinds)
                values[field] = value
            except ValueError as error:
                problems.append(f"line {number}: {setting}: {error}")
    if problems:
        remedy = f"Write one --name=value a line. The options are {', '.join(map(_flag, kinds))}."
        raise itemised(f"{path} has bad options", problems, remedy)
    try:
        return options(**values)
    except SpkgmmError as error:
        raise SpkgmmError(f"{path}: {error}") from error


def _parse_setting(setting: str, kinds: dict[str, Any]) -> tuple[str, object]:
    name, _, text = setting.partition("=")
    if not name.startswith("--") or len(name.split()) > 1:
        raise ValueError("expected --name=value")
    field = name.removeprefix("--").strip().lower().replace("-", "_")
    if field not in kinds:
        similar = difflib.get_close_matches(field, kinds, n=1)
        raise ValueError("unknown option" + "".join(f"; try {_flag(near)}" for near in similar))
    return field, _parse_value(text.strip().strip("\"'").lower(), kinds[field])


def _parse_value(text: str, kind: Any) -> object:
    if isinstance(kind, UnionType):  # `X | None`
        kind = get_args(kind)[0]
    if kind is bool:
        if text not in _TRUTH:
            raise ValueError("expected true or false")
        return _TRUTH[text]
    if kind not in (int, float):
        return text
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("expected a number, such as 8000 or 0.97")
    if kind is int and not number.is_integer():
        raise ValueError("expected a whole number")
    return kind(number)


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")

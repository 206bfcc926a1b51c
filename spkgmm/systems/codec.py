"""Dataclasses to and from plain data, guided by their annotations.

This reads presets and stored systems alike, so nothing is ever pickled. Arrays are set aside in
a dictionary and named in the plain data. The dataclasses of a union are told apart by `kind`.
"""

import dataclasses
import types
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from spkgmm.arrays import Arrays
from spkgmm.errors import SpkgmmError

Schema = Mapping[str, list[str]]

_hints = cache(get_type_hints)


def encode(value: Any, arrays: Arrays, schema: Schema | None = None, path: str = "") -> Any:
    """Return JSON-ready data for `value`, adding its arrays to `arrays`.

    A `schema` names the fields to keep of each class. Without one, all are kept.
    """
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return path
    if dataclasses.is_dataclass(value):
        kind = {"kind": value.kind} if hasattr(value, "kind") else {}
        value = kind | {name: getattr(value, name) for name in _kept_fields(value, schema)}
    if isinstance(value, dict):
        return {key: encode(item, arrays, schema, _join(path, key)) for key, item in value.items()}
    if isinstance(value, tuple):
        return [encode(item, arrays, schema, _join(path, at)) for at, item in enumerate(value)]
    return value


def _kept_fields(value: Any, schema: Schema | None) -> list[str]:
    fields, name = dataclasses.fields(value), type(value).__name__
    if schema is None:
        return [each.name for each in fields]
    kept = schema.get(name, [])
    for each in fields:
        if each.compare and each.name not in kept and getattr(value, each.name) is not each.default:
            raise TypeError(f"{name}.{each.name} would be lost; add it to systems/schema.toml")
    return kept


def decode(hint: Any, data: Any, arrays: Arrays, path: str = "") -> Any:
    """Build a value of the type `hint`. An error names the setting at fault."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        if data is None and type(None) in arguments:
            return None
        return decode(_member(arguments, data, path), data, arrays, path)
    if origin is np.ndarray:
        return arrays[data]
    if origin is Literal:
        _expect(data in arguments, path, data, " or ".join(map(str, arguments)))
        return data
    if origin is tuple:
        _expect(isinstance(data, list | tuple), path, data, "a list")
        return tuple(decode(arguments[0], item, arrays, path) for item in data)
    if origin is dict:
        _expect(isinstance(data, Mapping), path, data, "a table")
        return {k: decode(arguments[1], v, arrays, _join(path, k)) for k, v in data.items()}
    if dataclasses.is_dataclass(hint):
        _expect(isinstance(data, Mapping), path, data, "a table")
        return _build(hint, data, arrays, path)
    allowed = (int, float) if hint is float else (hint,)
    _expect(type(data) in allowed, path, data, f"a value of type {hint.__name__}")
    return hint(data)


def _build(cls: Any, data: Mapping[str, Any], arrays: Arrays, path: str) -> Any:
    names = [each.name for each in dataclasses.fields(cls)]
    if unknown := set(data) - {*names, "kind"}:
        setting = _join(path, min(unknown))
        raise SpkgmmError(f"there is no setting {setting}; choose from {', '.join(names)}")
    given = {
        name: decode(_hints(cls)[name], data[name], arrays, _join(path, name))
        for name in names
        if name in data
    }
    try:
        return cls(**given)
    except TypeError as error:
        raise SpkgmmError(f"{path or 'the top level'} is incomplete: {error}") from error


def _member(members: tuple[Any, ...], data: Any, path: str) -> Any:
    choices = [member for member in members if member is not type(None)]
    if len(choices) == 1:
        return choices[0]
    kinds = {member.kind: member for member in choices}
    kind = data.get("kind") if isinstance(data, Mapping) else None
    _expect(kind in list(kinds), _join(path, "kind"), kind, " or ".join(kinds))
    return kinds[kind]


def _expect(holds: bool, path: str, data: Any, wanted: str) -> None:
    if not holds:
        raise SpkgmmError(f"{path} is {data!r}; give {wanted}")


def _join(path: str, name: object) -> str:
    return f"{path}.{name}" if path else str(name)

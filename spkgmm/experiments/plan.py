"""Which experiments to run: the built-in ones, as a user's TOML file picks and adjusts them."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from spkgmm.errors import SpkgmmError
from spkgmm.experiments.parts import MOST_PARTS
from spkgmm.systems import records
from spkgmm.systems.config import SystemConfig, load_config, preset_names

BUILT_IN = Path(__file__).with_name("default.toml")
_SECTIONS = ("protocols", "experiments", "systems")
_DESIGNS_OF_ANALYSIS = {
    "mismatch": ["languages"],
    "words": ["other-words"],
    "verification": ["text-dependent", "languages"],
    "identification": ["equal-speech", "bilingual", "languages"],
}


@dataclass(frozen=True)
class ProtocolPlan:
    design: Literal["languages", "equal-speech", "bilingual", "text-dependent", "other-words"]
    background: bool = False
    rotations: int = MOST_PARTS

    def __post_init__(self) -> None:
        if self.rotations < 1:
            raise SpkgmmError(f"rotations is {self.rotations}; give 1 to {MOST_PARTS}")


@dataclass(frozen=True)
class Experiment:
    title: str
    analysis: Literal["mismatch", "words", "verification", "identification", "variability"]
    systems: tuple[str, ...]
    protocol: str = ""
    components: tuple[int, ...] = ()  # to choose among; empty for each system's own
    conditions: tuple[Literal["matched", "cross", "bilingual"], ...] = ("matched", "cross")
    full_systems: tuple[str, ...] = ()
    full_components: tuple[int, ...] = ()

    def in_full(self) -> "Experiment":
        systems = tuple(dict.fromkeys(self.systems + self.full_systems))
        components = self.components + self.full_components
        return replace(self, systems=systems, components=components, full_components=())


class Variant(NamedTuple):
    """A preset or a system file, and settings that replace its own."""

    source: str | Path
    overrides: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    protocols: dict[str, ProtocolPlan]
    experiments: dict[str, Experiment]
    variants: dict[str, Variant]
    only: tuple[str, ...]  # asked for by name, so skipping one is an error

    @cached_property
    def systems(self) -> dict[str, SystemConfig]:
        """Those of every experiment, so that `only` does not change which utterances are used."""
        used = [name for each in self.experiments.values() for name in each.systems]
        return {name: load_config(*self.variants[name]) for name in dict.fromkeys(used)}

    def resized(self, system: str, components: int) -> SystemConfig:
        source, overrides = self.variants[system]
        return load_config(source, overrides | {"components": components})

    @property
    def wanted(self) -> dict[str, Experiment]:
        return {k: v for k, v in self.experiments.items() if not self.only or k in self.only}


def read_plan(path: Path | None = None, *, full: bool = False, only: tuple[str, ...] = ()) -> Plan:
    settings = _read(BUILT_IN)
    try:
        return _build(_adjusted(settings, _read(path) if path else {}), path, full, only)
    except SpkgmmError as error:
        raise SpkgmmError(f"{path}: {error}" if path else str(error)) from error


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise SpkgmmError(f"{error}; save it as TOML in UTF-8") from error


def _adjusted(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    for section, entries in changes.items():
        if section == "run":
            settings["run"] = records.decode(tuple[str, ...], entries, {}, "run")
            continue
        _choose(section, ["run", *_SECTIONS], "section")
        if not isinstance(entries, dict) or not all(isinstance(v, dict) for v in entries.values()):
            raise SpkgmmError(f"put the settings of {section} under a line [{section}.NAME]")
        for name, entry in entries.items():
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise SpkgmmError(f"{name!r} will name a folder; use letters, digits and hyphens")
            settings.setdefault(section, {}).setdefault(name, {}).update(entry)
    return settings


def _build(settings: dict[str, Any], path: Path | None, full: bool, only: tuple[str, ...]) -> Plan:
    protocols = records.decode(dict[str, ProtocolPlan], settings["protocols"], {}, "protocols")
    known = records.decode(dict[str, Experiment], settings["experiments"], {}, "experiments")
    names = [*settings.get("run", known), *only]
    if not names:
        raise SpkgmmError(f"run is empty; choose from {', '.join(known)}")
    experiments = {name: known[_choose(name, [*known], "experiment")] for name in names}
    if full:
        protocols = {name: replace(each, rotations=MOST_PARTS) for name, each in protocols.items()}
        experiments = {name: each.in_full() for name, each in experiments.items()}
    for name, experiment in experiments.items():
        _check(name, experiment, protocols)
    own = settings.get("systems", {})
    used = [name for each in experiments.values() for name in each.systems]
    variants = {name: _variant(name, own, path) for name in dict.fromkeys([*used, *own])}
    return Plan(protocols, experiments, variants, only)


def _check(name: str, experiment: Experiment, protocols: Mapping[str, ProtocolPlan]) -> None:
    if not experiment.systems or len(set(experiment.systems)) < len(experiment.systems):
        raise SpkgmmError(f"list one or more systems, once each, in experiments.{name}.systems")
    if any(count < 1 for count in experiment.components):
        raise SpkgmmError(f"give counts of 1 or more in experiments.{name}.components")
    if experiment.components and experiment.analysis != "identification":
        raise SpkgmmError(f"{name} chooses no mixture count; set components under [systems.NAME]")
    if designs := _DESIGNS_OF_ANALYSIS.get(experiment.analysis):
        suitable = [each for each in protocols if protocols[each].design in designs]
        _choose(experiment.protocol, suitable, f"{experiment.analysis} protocol")
    elif experiment.protocol:
        raise SpkgmmError(f"{name} scores no trials; remove its protocol")


def _variant(name: str, own: Mapping[str, dict[str, Any]], path: Path | None) -> Variant:
    overrides = dict(own.get(_choose(name, [*preset_names(), *own], "system"), {}))
    base = str(overrides.pop("extends", name))
    source = path.parent / base if path and base.endswith(".toml") else base
    load_config(source, overrides)  # refuses a faulty one now, while the file can be named
    return Variant(source, overrides)


def _choose(name: str, choices: list[str], kind: str) -> str:
    if name not in choices:
        raise SpkgmmError(f"there is no {kind} {name!r}; choose from {', '.join(choices)}")
    return name

"""Which experiments to run: the built-in ones, as a user's TOML file picks and adjusts them."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from spkgmm.errors import SpkgmmError
from spkgmm.experiments.splits import MOST_SUBSETS
from spkgmm.experiments.variants import Variant, read_variant
from spkgmm.networks.campplus import campplus_is_at_hand
from spkgmm.systems import codec
from spkgmm.systems.config import SystemConfig, preset_names

BUILT_IN = Path(__file__).with_name("default.toml")
SESSIONS = "sessions"  # the protocol that goes with every analysis of mismatch
_TAKEN_NAMES = {  # by other folders, beside those that systems and protocols name
    *("conf", "data", "lists", "selection", "findings", "report", "skipped"),
    *("background", "enroll", "test", "trials", "system", "models", "scores", "log"),
}
_SECTIONS = ("protocols", "experiments", "systems")
_DESIGNS_OF_ANALYSIS = {
    "mismatch": ["languages"],
    "words": ["other-words"],
    "sessions": ["sessions"],
    "verification": ["text-dependent", "languages"],
    "identification": ["equal-speech", "bilingual", "languages"],
}


@dataclass(frozen=True)
class ProtocolPlan:
    design: Literal[
        "languages", "equal-speech", "bilingual", "text-dependent", "other-words", "sessions"
    ]
    background: bool = False
    rotations: int = MOST_SUBSETS

    def __post_init__(self) -> None:
        if self.rotations < 1:
            raise SpkgmmError(f"rotations is {self.rotations}; give 1 to {MOST_SUBSETS}")


@dataclass(frozen=True)
class Experiment:
    title: str
    analysis: Literal[
        "mismatch", "words", "sessions", "verification", "identification", "variability"
    ]
    systems: tuple[str, ...]
    protocol: str = ""
    components: tuple[int, ...] = ()  # to choose among; empty for each system's own
    conditions: tuple[Literal["matched", "cross", "bilingual"], ...] = ("matched", "cross")
    reference: str = "default"  # the system that the others' EERs are paired with
    notes: tuple[str, ...] = ()
    network_systems: tuple[str, ...] = ()
    full_systems: tuple[str, ...] = ()
    full_components: tuple[int, ...] = ()

    def with_network(self) -> "Experiment":
        if not self.network_systems or campplus_is_at_hand():
            return replace(self, systems=(*dict.fromkeys(self.systems + self.network_systems),))
        note = (
            f"Not run, as the speaker network is not at hand: {', '.join(self.network_systems)}. "
            "Any command on `pretrained` fetches it, or set SPKGMM_MODEL to its file."
        )
        return replace(self, notes=(*self.notes, note))

    def in_full(self) -> "Experiment":
        systems = tuple(dict.fromkeys(self.systems + self.full_systems))
        components = self.components + self.full_components
        return replace(self, systems=systems, components=components, full_components=())


@dataclass(frozen=True)
class Plan:
    protocols: dict[str, ProtocolPlan]
    experiments: dict[str, Experiment]
    variants: dict[str, Variant]
    only: tuple[str, ...]  # asked for by name, so skipping one is an error
    files: list[Path]  # that it was read from

    @cached_property
    def systems(self) -> dict[str, SystemConfig]:
        """All but those that another toolkit has scored."""
        used = dict.fromkeys(name for each in self.experiments.values() for name in each.systems)
        return {
            name: self.variants[name].config() for name in used if not self.variants[name].scores
        }


def read_plan(
    path: Path | None = None,
    *,
    full: bool = False,
    only: tuple[str, ...] = (),
    outside: Mapping[str, dict[str, Any]] | None = None,
    has_vad: bool = False,
) -> Plan:
    """`outside` has the settings of more systems for the main comparison."""
    try:
        settings = _adjusted(_read(BUILT_IN), _read(path) if path else {})
        settings = _adjusted(settings, {"systems": dict(outside or {})})
        protocols, experiments = _chosen(settings, full, only, [*(outside or {})])
        own = settings.get("systems", {})
        used = [name for each in experiments.values() for name in each.systems]
        names = [
            _choose(name, [*preset_names(), *own], "system")
            for name in dict.fromkeys([*used, *own])
        ]
        folder = path.parent if path else Path()
        variants = {name: read_variant(name, own.get(name, {}), folder, has_vad) for name in names}
    except SpkgmmError as error:
        raise SpkgmmError(f"{path}: {error}" if path else str(error)) from error
    sources = [each.source for each in variants.values() if isinstance(each.source, Path)]
    return Plan(protocols, experiments, variants, only, [*filter(None, [path]), *sources])


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise SpkgmmError(f"{error}; save it as TOML in UTF-8") from error


def _adjusted(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    for section, entries in changes.items():
        if section == "run":
            settings["run"] = codec.decode(tuple[str, ...], entries, {}, "run")
            continue
        _choose(section, ["run", *_SECTIONS], "section")
        if not isinstance(entries, dict) or not all(isinstance(v, dict) for v in entries.values()):
            raise SpkgmmError(f"put the settings of {section} under a line [{section}.NAME]")
        for name, entry in entries.items():
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise SpkgmmError(f"{name!r} will name a folder; use letters, digits and hyphens")
            if name in _TAKEN_NAMES:
                raise SpkgmmError(f"{name!r} will name a folder, and is taken; choose another")
            if "systems" in entry:  # a list of one's own gains nothing unasked
                entry.setdefault("network_systems", [])
            settings.setdefault(section, {}).setdefault(name, {}).update(entry)
    return settings


def _chosen(
    settings: dict[str, Any], full: bool, only: tuple[str, ...], outside: list[str]
) -> tuple[dict[str, ProtocolPlan], dict[str, Experiment]]:
    protocols = codec.decode(dict[str, ProtocolPlan], settings["protocols"], {}, "protocols")
    known = codec.decode(dict[str, Experiment], settings["experiments"], {}, "experiments")
    names = only or settings.get("run", known)
    if not names:
        raise SpkgmmError(f"run is empty; choose from {', '.join(known)}")
    experiments = {
        name: known[_choose(name, [*known], "experiment")].with_network() for name in names
    }
    if full:
        rotating = [name for name in protocols if protocols[name].design != "sessions"]
        protocols |= {name: replace(protocols[name], rotations=MOST_SUBSETS) for name in rotating}
        experiments = {name: each.in_full() for name, each in experiments.items()}
    for name, experiment in experiments.items():
        _check(name, experiment, protocols)
        if experiment.analysis == "mismatch":
            systems = dict.fromkeys([*experiment.systems, *outside])
            experiments[name] = replace(experiment, systems=tuple(systems))
    return protocols, experiments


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


def _choose(name: str, choices: list[str], kind: str) -> str:
    if name not in choices:
        raise SpkgmmError(f"there is no {kind} {name!r}; choose from {', '.join(choices)}")
    return name

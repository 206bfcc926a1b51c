"""The description of a system, read from a preset or from a user's TOML file."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from spkgmm.errors import SpkgmmError
from spkgmm.systems import codec
from spkgmm.systems.augmentation import Augmentation
from spkgmm.systems.back_ends.registry import AnySettings
from spkgmm.systems.cohort import CohortOptions
from spkgmm.systems.extractors import Extractor, rates_of
from spkgmm.systems.formats import RENAMED_SETTINGS, with_current_names
from spkgmm.systems.front_end import FrontEnd, extractors_of

PRESETS = Path(__file__).parent / "presets"


@dataclass(frozen=True)
class StreamConfig:
    front_end: FrontEnd
    back_end: AnySettings
    weight: float = 1.0  # in the fusion, until calibration adjusts it
    uses_cohort: bool = True

    def __post_init__(self) -> None:
        if not 0 < self.weight < 1e6:
            raise SpkgmmError(f"weight is {self.weight}; give a positive number")
        if self.front_end.network and not self._takes_embeddings:
            raise SpkgmmError("a network gives embeddings; give it an embedding or cosine back end")

    @property
    def is_foreign_embedding(self) -> bool:
        """Whether another tool gives one vector for each utterance, which hides its length."""
        return bool(self.front_end.table) and self._takes_embeddings

    @property
    def _takes_embeddings(self) -> bool:
        return not hasattr(self.back_end, "em")


@dataclass(frozen=True)
class SystemConfig:
    name: str
    streams: dict[str, StreamConfig]
    augmentation: Augmentation = field(default_factory=Augmentation)
    cohort: CohortOptions = field(default_factory=CohortOptions)
    calibrate: bool = False
    memory_mb: int = 500  # for each stream's statistics of the background; the UBM uses it all

    def __post_init__(self) -> None:
        if self.memory_mb < 1:
            raise SpkgmmError(f"memory_mb is {self.memory_mb}; give 1 or more")
        if not self.streams:
            raise SpkgmmError("there are no streams; a system needs at least one")
        if len({each.mfcc.channel for each in self.front_ends} - {-1}) > 1:
            raise SpkgmmError("give every stream the same channel")
        if self.augmentation.count and len(self.tables) == len(self.streams):
            raise SpkgmmError("augmentation needs a stream that hears audio; leave it out")

    @cached_property
    def front_ends(self) -> tuple[FrontEnd, ...]:
        return tuple(stream.front_end for stream in self.streams.values())

    @property
    def back_ends(self) -> tuple[AnySettings, ...]:
        return tuple(stream.back_end for stream in self.streams.values())

    @cached_property
    def extractors(self) -> tuple[Extractor, ...]:
        return extractors_of(self.front_ends)

    @cached_property
    def lead(self) -> FrontEnd:
        """The front end that measures speech: the first with frames, or else with a network."""
        return min(
            self.streams.values(),
            key=lambda each: (each.is_foreign_embedding, each.front_end.network is not None),
        ).front_end

    def cohort_of(self, stream: int) -> CohortOptions:
        return self.cohort if list(self.streams.values())[stream].uses_cohort else CohortOptions()

    @property
    def sounds_stream(self) -> int | None:
        """The stream whose cepstra show how familiar the words are."""
        measures = [each.measures_conditions and not each.network for each in self.front_ends]
        return measures.index(True) if any(measures) else None

    @property
    def tables(self) -> list[str]:
        """The tables of another tool that streams read instead of audio."""
        return [each.table for each in self.front_ends if each.table]

    @property
    def rates(self) -> set[int]:
        return rates_of(self.extractors)

    @property
    def channel(self) -> int | None:
        channel = max(each.mfcc.channel for each in self.front_ends)
        return None if channel < 0 else channel

    @property
    def weights(self) -> list[float]:
        return [stream.weight for stream in self.streams.values()]

    @property
    def needs_background(self) -> bool:
        return self.needs_statistics or any(each.ubm_options for each in self.back_ends)

    @property
    def needs_statistics(self) -> bool:
        """Whether training looks at background utterances one by one, beyond fitting a UBM."""
        normalises = self.calibrate or self.cohort.method != "none"
        return normalises or any(each.needs_statistics for each in self.back_ends)

    @property
    def components(self) -> int:
        """The size of the mixtures in the first stream that has any, or 0."""
        return next((each.em.components for each in self.back_ends if hasattr(each, "em")), 0)

    def without_audio(self, *, has_vad: bool) -> "SystemConfig":
        """The streams that read tables, with the lead stream on Kaldi's features if it is not."""
        streams = {name: each for name, each in self.streams.items() if each.front_end.table}
        if self.lead.network:
            raise SpkgmmError("a network needs audio; leave out --kaldi-feats")
        if not self.lead.table:
            name = next(name for name, each in self.streams.items() if each.front_end is self.lead)
            front_end = self.lead.on_kaldi_features(has_vad=has_vad)
            streams = {name: replace(self.streams[name], front_end=front_end)} | streams
        return replace(self, streams=streams, augmentation=Augmentation())


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_config(system: str | Path, overrides: Mapping[str, object] | None = None) -> SystemConfig:
    """Read a preset or a TOML file.

    The key of an override is a setting's name, with as much of its dotted path as is needed:
    `components` sets every stream's, and `main.back_end.em.components` only that one.
    """
    path = _find(system)
    try:
        config = codec.decode(SystemConfig, with_current_names(_read(path)), {})
        settings = codec.encode(config, {})
        for key, value in (overrides or {}).items():
            _override(settings, key, value)
        return _pinned(codec.decode(SystemConfig, settings, {}))
    except SpkgmmError as error:
        raise SpkgmmError(f"system {system}: {error}") from error


def flat_settings(config: SystemConfig) -> list[tuple[str, object]]:
    leaves = _leaves(codec.encode(config, {}))
    return [(name, table[key]) for name, table, key in leaves if key != "signature"]


def _pinned(config: SystemConfig) -> SystemConfig:
    streams = dict(config.streams)
    for name, stream in streams.items():
        if network := stream.front_end.network:
            front_end = replace(stream.front_end, network=network.pinned())
            streams[name] = replace(stream, front_end=front_end)
    return replace(config, streams=streams)


def _find(system: str | Path) -> Path:
    if system in preset_names():
        return PRESETS / f"{system}.toml"
    if not Path(system).is_file():
        names = ", ".join(preset_names())
        raise SpkgmmError(f"there is no system {system}; name a TOML file or one of {names}")
    return Path(system)


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = {"name": path.stem} | tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise SpkgmmError(f"{error}; save it as TOML in UTF-8") from error
    if (parent := settings.pop("extends", None)) is None:
        return settings
    if parent not in preset_names():
        raise SpkgmmError(f"extends is {parent!r}; give one of {', '.join(preset_names())}")
    return _merged(_read(_find(parent)), settings)


def _merged(old: Any, new: Any) -> Any:
    """Tables merge, unless the new one names its kind and so starts afresh."""
    if not isinstance(old, dict) or not isinstance(new, dict) or "kind" in new:
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


def _leaves(table: dict[str, Any], path: str = "") -> Iterator[tuple[str, dict[str, Any], str]]:
    """Each setting's dotted name, the table that holds it, and its key there."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{path}{key}.")
        elif value is not None:
            yield f"{path}{key}", table, key


def _override(settings: dict[str, Any], wanted: str, value: object) -> None:
    *sections, last = wanted.replace("-", "_").split(".")
    suffix = ".".join(["", *sections, RENAMED_SETTINGS.get(last, last)])
    places = [(table, key) for name, table, key in _leaves(settings) if f".{name}".endswith(suffix)]
    if not places:
        raise SpkgmmError(f"there is no setting {wanted}; `spkgmm show-system NAME` lists them")
    for table, key in places:
        table[key] = value

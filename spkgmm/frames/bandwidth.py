"""Fitting a system's front ends to the bandwidth that a data directory's audio has."""

from contextlib import suppress
from dataclasses import replace

from spkgmm.audio.reading import audio_info
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.systems.config import SystemConfig

_PROBED_RECORDINGS = 16
_WIDE_RATE = 14_000
_WIDE_SHARE = 0.25  # of the recordings; enough to learn the upper band from


def for_bandwidth(config: SystemConfig, data: DataDir) -> SystemConfig:
    if all(each.band == "fixed" for each in config.front_ends) or _is_wide_band(data):
        return config
    streams = {
        name: replace(stream, front_end=stream.front_end.on_narrow_band())
        for name, stream in config.streams.items()
    }
    return replace(config, streams=streams)


def _is_wide_band(data: DataDir) -> bool:
    sources = list(dict.fromkeys(each.source for each in data.segments().values()))
    rates = []
    for source in sources[:: 1 + len(sources) // _PROBED_RECORDINGS]:
        with suppress(SpkgmmError):  # reading it for its features will name the fault
            rates.append(audio_info(source).rate)
    return sum(rate >= _WIDE_RATE for rate in rates) >= _WIDE_SHARE * len(rates)

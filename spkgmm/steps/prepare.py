"""From a corpus to a checked data directory, or to Lhotse manifests."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Protocol

from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.inputs import refuse_inputs
from spkgmm.artifacts.outputs import Inputs, is_current
from spkgmm.artifacts.ownership import folder_stamp
from spkgmm.audio.channels import Channel
from spkgmm.corpus.catalogue import read_layout
from spkgmm.corpus.listing import to_data_dir
from spkgmm.corpus.metadata import read_metadata
from spkgmm.corpus.pattern import read_pattern
from spkgmm.corpus.screening import DIGEST_TABLE, Finding, screen
from spkgmm.corpus.summary import audio_warnings, summarise
from spkgmm.datadir.directory import AUDIO_STATES, DataDir
from spkgmm.datadir.files import publish_data
from spkgmm.datadir.segments import CHANNELS
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi import streams
from spkgmm.steps.prepare_problems import check_problems, with_skipped

log = logging.getLogger(__name__)


class Publisher(Protocol):
    def __call__(self, data: DataDir, folder: Path, inputs: Inputs, *, stamp: str) -> None: ...


def list_corpus(
    root: Path,
    *,
    pattern: str | None = None,
    metadata: Path | None = None,
    layout: str | None = None,
) -> tuple[DataDir, list[str]]:
    """The tables of the corpus that one of the three describes, and the items left out of them."""
    if not root.is_dir():
        raise SpkgmmError(f"{root} is not a folder; name the folder that holds the corpus")
    root = root.resolve()
    if layout:
        return to_data_dir(read_layout(root, layout))
    if metadata:
        return to_data_dir(read_metadata(root, metadata))
    return to_data_dir(read_pattern(root, pattern or ""))


def prepare(
    data: DataDir,
    problems: Sequence[str],
    target: Path,
    *,
    inputs: Sequence[Path] = (),
    publish: Publisher = publish_data,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> str:
    """Check all the audio of `data`, publish it as `target`, and return a summary.

    `problems` are the items that the corpus's reader left out of `data`, and `inputs` are the
    corpus's folder and listing.
    """
    if not data.tables:
        check_problems(problems, usable=0, skip_bad=skip_bad)
    if channel is not None:
        data = _with_tables(data, {CHANNELS: dict.fromkeys(data.utt2spk, str(channel))})
    refuse_inputs([target], inputs)
    states, kind = data.audio_states(), publish is publish_data
    stamp = fingerprint(data.tables, data.extras, states, problems, skip_bad, kind)
    written, _ = folder_stamp(target)  # the stamp, and then the summary
    can_tell = not any(map(streams.is_command, data.tables["wav.scp"].values()))
    if can_tell and written.startswith(stamp) and is_current(target, written):
        log.info("%s is up to date", target)
        return written.removeprefix(stamp)

    findings, unreadable = screen(data)
    problems = [*problems, *(f"{key}: {why}" for key, why in sorted(unreadable.items()))]
    also = audio_warnings(data, findings)
    check_problems(problems, usable=len(findings), skip_bad=skip_bad, also=also)
    data = _measured(data.subset(findings) if unreadable else data, findings, states)
    summary = summarise(data, findings)
    data = with_skipped(data, problems, target)
    publish(data, target, chain(inputs, data.inputs()), stamp=stamp + summary)
    return summary


def _measured(data: DataDir, findings: dict[str, Finding], states: dict[str, str]) -> DataDir:
    tables = {
        "utt2dur": {key: str(round(each.seconds, 8)) for key, each in findings.items()},
        DIGEST_TABLE: {key: each.digest for key, each in findings.items()},
        AUDIO_STATES: {key: states[key] for key in findings},
    }
    if "segments" in data.tables:  # Kaldi's validator wants real end times
        tables["segments"] = {
            key: f"{each.recording} {each.start} {round(each.start + findings[key].seconds, 8)}"
            for key, each in data.segments().items()
        }
        tables[AUDIO_STATES] = _with_tables(data, tables).audio_states()
    return _with_tables(data, tables)


def _with_tables(data: DataDir, tables: dict[str, dict[str, str]]) -> DataDir:
    return replace(data, tables=data.tables | tables)

"""From a corpus to a checked data directory, or to Lhotse manifests."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from spkgmm.artifacts.fingerprint import file_state, fingerprint
from spkgmm.corpus.catalogue import read_layout
from spkgmm.corpus.listing import to_data_dir
from spkgmm.corpus.metadata import read_metadata
from spkgmm.corpus.pattern import read_pattern
from spkgmm.corpus.screening import DIGEST_TABLE, Finding, screen
from spkgmm.corpus.summary import audio_warnings, summarise
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.segments import CHANNELS
from spkgmm.errors import SpkgmmError
from spkgmm.kaldi import streams
from spkgmm.steps.prepare_output import Stamp, publish_stamped_data
from spkgmm.steps.prepare_problems import check_problems, reusable_stamp, with_skipped

Publisher = Callable[[DataDir, Path, Stamp], None]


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
    publish: Publisher = publish_stamped_data,
    channel: int | None = None,
    skip_bad: bool = False,
) -> str:
    """Check all the audio of `data`, publish it as `target`, and return a summary.

    `problems` are the items that the corpus's reader left out of `data`.
    """
    if not data.tables:
        check_problems(problems, usable=0, skip_bad=skip_bad)
    if channel is not None:
        data = _with_tables(data, {CHANNELS: dict.fromkeys(data.utt2spk, str(channel))})
    sources = data.tables["wav.scp"].values()
    states = [file_state(Path(source)) for source in sources]
    inputs = fingerprint(data.files(), states, problems, publish.__name__)
    can_tell = not any(map(streams.is_command, sources))  # what a command reads is unknown
    if can_tell and (stamp := reusable_stamp(target, inputs, skip_bad=skip_bad)):
        return stamp.summary

    findings, unreadable = screen(data)
    problems = [*problems, *(f"{key}: {why}" for key, why in sorted(unreadable.items()))]
    also = audio_warnings(data, findings)
    check_problems(problems, usable=len(findings), skip_bad=skip_bad, also=also)
    data = _measured(data.subset(findings), findings)
    summary = summarise(data, findings)
    publish(with_skipped(data, problems, target), target, Stamp(inputs, summary))
    return summary


def _measured(data: DataDir, findings: dict[str, Finding]) -> DataDir:
    tables = {
        "utt2dur": {key: str(round(each.seconds, 8)) for key, each in findings.items()},
        DIGEST_TABLE: {key: each.digest for key, each in findings.items()},
    }
    if "segments" in data.tables:  # Kaldi's validator wants real end times
        tables["segments"] = {
            key: f"{each.recording} {each.start} {round(each.start + findings[key].seconds, 8)}"
            for key, each in data.segments().items()
        }
    return _with_tables(data, tables)


def _with_tables(data: DataDir, tables: dict[str, dict[str, str]]) -> DataDir:
    return replace(data, tables=data.tables | tables)

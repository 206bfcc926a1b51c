"""Make a trial list from two data directories, or convert one to another form."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path

from spkgmm.artifacts.fingerprint import file_state
from spkgmm.artifacts.outputs import Inputs, write_file
from spkgmm.datadir.directory import DataDir, Segment
from spkgmm.errors import SpkgmmError, examples
from spkgmm.evaluation.trials import Trials, read_trials, write_trials

log = logging.getLogger(__name__)

MAX_TRIALS = 200_000_000

_LABELLED_START = rb".+\s(non)?target\s|[01] .+ .+|modelid\t"


def make_trials(enroll_data: Path, test_data: Path, output: Path, *, form: str = "kaldi") -> None:
    """Set every enrolled speaker against every test utterance. No audio may be on both sides."""
    enrolment, test = DataDir.read(enroll_data), DataDir.read(test_data)
    if (size := len(enrolment.spk2utt) * len(test.utt2spk)) > MAX_TRIALS:
        raise SpkgmmError(
            f"{size:,} trials are over the limit of {MAX_TRIALS:,}; use `spkgmm subset` first"
        )
    if shared := _shared_audio(enrolment, test):
        raise SpkgmmError(
            f"{len(shared)} utterance(s) of {test_data} share audio with {enroll_data}: "
            f"{examples(f'{utt} (with {other})' for utt, other in sorted(shared.items()))}; "
            "drop them from one side with `spkgmm subset`"
        )
    if not enrolment.spk2utt.keys() & test.spk2utt.keys():
        log.warning("no speaker id is in both directories, so every trial is a non-target")
    speakers = {speaker: speaker for speaker in enrolment.spk2utt}
    trials = Trials.all_pairs(speakers, dict(sorted(test.utt2spk.items())))
    _publish(output, chain(enrolment.inputs(), test.inputs()), trials, form)


def convert_trials(
    source: Path, output: Path, *, form: str = "kaldi", columns: str | None = None
) -> None:
    _publish(output, [source], read_trials(source, columns), form)


def _publish(output: Path, inputs: Inputs, trials: Trials, form: str) -> None:
    # An unlabelled list starts as a table does, so only another unlabelled list may replace it.
    start = _LABELLED_START if trials.is_target is not None else _LABELLED_START + rb"|\S+ \S+\n"
    with write_file(output, inputs, like=start) as path:
        write_trials(path, trials, form)
    sizes = len(trials), len(trials.models), len(trials.tests)
    log.info("wrote %d trials of %d models and %d tests to %s", *sizes, output)


def _shared_audio(enrolment: DataDir, test: DataDir) -> dict[str, str]:
    """Each test utterance whose audio, or a copy of it, an enrolment utterance also has."""
    shared: dict[str, str] = {}
    for name in ("utt2audio", "feats.scp"):
        enrolled = {value: utt for utt, value in _entries(enrolment, name)}
        shared |= {utt: enrolled[value] for utt, value in _entries(test, name) if value in enrolled}
    if "wav.scp" in enrolment.tables and "wav.scp" in test.tables:
        shared |= _overlapping(enrolment.segments(), test.segments())
    return shared


def _entries(data: DataDir, name: str) -> Iterator[tuple[str, str]]:
    table = data.tables.get(name, {})
    stale = data.changed_audio() if name == "utt2audio" else set()
    return ((utt, table[utt]) for utt in data.utt2spk if table.get(utt) and utt not in stale)


def _overlapping(enrolment: dict[str, Segment], test: dict[str, Segment]) -> dict[str, str]:
    identity = _identities(*({each.source for each in side.values()} for side in (enrolment, test)))
    by_audio = defaultdict(list)
    for side, segments in enumerate((enrolment, test)):
        for utt, segment in segments.items():
            by_audio[identity[segment.source]].append((segment.start, side, utt))
    shared: dict[str, str] = {}
    for starts in by_audio.values():
        # Walk through the recording, keeping the utterances of each side that have not ended.
        enrolled: list[str] = []
        tested: list[str] = []
        for time, side, utt in sorted(starts):
            enrolled = [key for key in enrolled if _continues(enrolment[key], time)]
            tested = [key for key in tested if _continues(test[key], time)]
            (tested if side else enrolled).append(utt)
            pairs = product([utt], enrolled) if side else product(tested, [utt])
            shared |= {t: e for t, e in pairs if _same_channel(test[t], enrolment[e])}
    return shared


def _identities(enrolment: set[str], test: set[str]) -> dict[str, str]:
    """For each wav.scp value, text that is equal for copies. Only files of equal size are read."""
    sizes = {source: state[0] for source in enrolment | test if (state := file_state(Path(source)))}
    suspect = set(map(sizes.get, enrolment)) & set(map(sizes.get, test)) - {None, 0}
    return {
        source: _digest(Path(source)) if sizes.get(source) in suspect else source
        for source in enrolment | test
    }


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _continues(segment: Segment, time: float) -> bool:
    return segment.end is None or segment.end > time


def _same_channel(one: Segment, other: Segment) -> bool:
    return one.channel == other.channel or None in (one.channel, other.channel)

"""Validate a data directory, or fix it."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from spkgmm.artifacts.outputs import locked
from spkgmm.artifacts.replacing import BACKUP
from spkgmm.datadir import faults
from spkgmm.datadir.directory import DataDir
from spkgmm.datadir.durations import with_plain_segments
from spkgmm.datadir.faults import Fault
from spkgmm.datadir.files import changed_files, update_files
from spkgmm.datadir.layout import COMPLETE_TABLES
from spkgmm.datadir.segments import is_plain
from spkgmm.errors import itemised

logger = logging.getLogger(__name__)

DROPPED = "dropped"

_LINES_SHOWN = 20
_GENDERS = {"m": "m", "male": "m", "f": "f", "female": "f"}


def validate(
    folder: Path, *, audio: bool = True, features: bool = True, speaker_order: bool = True
) -> DataDir:
    """Raise one error that lists every fault. The flags say whether to look at those things."""
    data, bad_lines = faults.read_leniently(folder)
    gaps = list(faults.missing_entries(data))
    problems = [
        *([] if data.utt2spk else ["utt2spk: lists no utterance"]),
        *bad_lines,
        *faults.form_faults(data, folder),
        *(gap for gap in gaps if gap.table in COMPLETE_TABLES),
        *faults.stray_entries(data),
        *faults.gender_faults(data),
        *(faults.speaker_order_faults(data) if speaker_order else []),
        *_file_faults(data, audio, features),
    ]
    if problems:
        remedy = (
            f"Correct them, or run `spkgmm fix {folder}`, which sorts and tidies the tables and "
            "drops incomplete utterances, with a backup."
        )
        raise itemised(f"{folder} has {len(problems)} fault(s)", map(str, problems), remedy)
    for name, count in Counter(gap.table for gap in gaps).items():
        logger.warning("%s has no entry for %d %s(s)", name, count, data.scope(name).value)
    if not all(map(is_plain, data.tables.get("segments", {}).values())):
        logger.warning("Kaldi's validator refuses an end of -1 or a channel in segments")
    return data


def fix(folder: Path, *, audio: bool = True) -> DataDir:
    """Sort and tidy the tables, and drop what is incomplete. The originals go to .backup."""
    with locked(folder):
        fixed = _fix(folder, audio)
    if remaining := [*faults.gender_faults(fixed), *faults.speaker_order_faults(fixed)]:
        raise itemised(f"{folder} still has faults", remaining, "Correct these by hand.")
    return fixed


def _fix(folder: Path, audio: bool) -> DataDir:
    data, bad_lines = faults.read_leniently(folder)
    gaps = [gap for gap in faults.missing_entries(data) if gap.table in COMPLETE_TABLES]
    unusable = _unusable_utterances(data, gaps + (_lost_audio(data) if audio else []))
    dropped = [
        *(f"{utt} dropped from every table: {fault}" for utt, fault in sorted(unusable.items())),
        *(
            f"{fault.key} lost a line in {fault.table}: {fault.reason}"
            for fault in [*bad_lines, *faults.stray_entries(data)]
        ),
    ]
    if len(unusable) == len(data.utt2spk):
        remedy = "Nothing was changed. Correct the table at fault, or remove it."
        raise itemised(f"no utterance of {folder} would be left", dropped, remedy)
    fixed = _with_kaldi_genders(with_plain_segments(data.subset(data.utt2spk.keys() - unusable)))
    _publish_repairs(folder, fixed, dropped)
    return fixed


def _file_faults(data: DataDir, audio: bool, features: bool) -> Iterator[Fault | str]:
    scripts = [name for name in data.tables if name.endswith(".scp")]
    if audio and not scripts:
        yield "wav.scp: the file is missing, and so is feats.scp"
    for name in scripts:
        if audio if name == "wav.scp" else features:
            yield from faults.missing_files(name, faults.files_named(data.tables[name]))


def _lost_audio(data: DataDir) -> list[Fault]:
    """The missing audio files, unless all are missing: then the disk or folder is the cause."""
    files = faults.files_named(data.tables.get("wav.scp", {}))
    lost = faults.missing_files("wav.scp", files)
    if lost and len(lost) == len(files):
        logger.warning("no audio file was found, so none is dropped; check %s", lost[0])
        return []
    return lost


def _unusable_utterances(data: DataDir, gaps: list[Fault]) -> dict[str, Fault]:
    """The utterances that the faults touch, directly or through a speaker or recording."""
    by_id = {(COMPLETE_TABLES[gap.table], gap.key): gap for gap in gaps}
    return {
        utt: by_id[scope, key]
        for scope in dict.fromkeys(scope for scope, _ in by_id)
        for utt, key in data.owners(scope).items()
        if (scope, key) in by_id
    }


def _with_kaldi_genders(data: DataDir) -> DataDir:
    if "spk2gender" not in data.tables:
        return data
    genders = {spk: _GENDERS.get(g.lower(), g) for spk, g in data.tables["spk2gender"].items()}
    return replace(data, tables={**data.tables, "spk2gender": genders})


def _publish_repairs(folder: Path, fixed: DataDir, dropped: list[str]) -> None:
    tables = DataDir(fixed.tables).files()
    if not (changes := changed_files(folder, tables)):
        return
    update_files(folder, tables, keep=tables)
    (folder / BACKUP / DROPPED).write_bytes("".join(f"{line}\n" for line in dropped).encode())
    logger.info("rewrote %s", ", ".join(changes))
    for line in dropped[:_LINES_SHOWN]:
        logger.warning("%s", line)
    if dropped:
        logger.warning("%d dropped in all, listed in %s", len(dropped), folder / BACKUP / DROPPED)

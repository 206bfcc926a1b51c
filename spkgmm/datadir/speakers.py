"""utt2spk and spk2utt, and the conversions between them."""

from pathlib import Path

from spkgmm.errors import itemised
from spkgmm.kaldi.streams import open_input
from spkgmm.kaldi.tables import Table, decode_lines, parse_table


def group_by_speaker(utt2spk: Table) -> dict[str, list[str]]:
    """Each speaker's utterances, with both in order."""
    groups: dict[str, list[str]] = {speaker: [] for speaker in sorted(set(utt2spk.values()))}
    for utt in sorted(utt2spk):
        groups[utt2spk[utt]].append(utt)
    return groups


def format_spk2utt(utt2spk: Table) -> Table:
    return {speaker: " ".join(utts) for speaker, utts in group_by_speaker(utt2spk).items()}


def check_utt2spk(utt2spk: Table, name: str) -> None:
    if bad := [f"{utt} {spk}" for utt, spk in utt2spk.items() if len(spk.split()) != 1]:
        remedy = "Write `utterance speaker` on each line, with a space between and none inside."
        raise itemised(f"{name} has bad lines", bad, remedy)


def read_utt2spk(path: Path) -> Table:
    utt2spk = _read(path)
    check_utt2spk(utt2spk, str(path))
    return utt2spk


def expand_spk2utt(path: Path) -> Table:
    """Read a spk2utt table, and return its utt2spk."""
    utt2spk: Table = {}
    problems = []
    for speaker, utterances in _read(path).items():
        if not utterances:
            problems.append(f"{speaker} has no utterance")
        for utt in utterances.split():
            if utt in utt2spk:
                problems.append(f"{utt} is listed for {utt2spk[utt]} and again for {speaker}")
            utt2spk[utt] = speaker
    if problems:
        remedy = "Write `speaker utterance...` on each line, naming each utterance once."
        raise itemised(f"{path} has bad lines", problems, remedy)
    return utt2spk


def _read(path: Path) -> Table:
    with open_input("-" if path == Path("-") else path) as stream:
        return parse_table(decode_lines(stream, str(path)), str(path))

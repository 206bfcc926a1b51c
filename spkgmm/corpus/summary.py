"""What a prepared corpus holds, and what in it deserves a second look."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from spkgmm.corpus.ids import folded
from spkgmm.corpus.screening import Finding
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import examples

_NAMED = 10


def summarise(data: DataDir, findings: Mapping[str, Finding]) -> str:
    lines = [
        _amount(data, data.utterances, findings) + (", synthetic" * ("synthetic" in data.extras)),
        *_languages(data, findings),
        _sessions(data),
        *_near_twins(data),
        *audio_warnings(data, findings),
    ]
    return "\n".join(lines)


def audio_warnings(data: DataDir, findings: Mapping[str, Finding]) -> Iterator[str]:
    digests = {key: finding.digest for key, finding in findings.items() if not finding.silent}
    copies = sorted(group for group in _grouped(digests).values() if len(group) > 1)
    if copies:
        named = examples(" = ".join(group[:3]) for group in copies)
        involved = [utterance for group in copies for utterance in group]
        yield f"copies: {_whose(data, involved)}: {named}"
    for fault in ("silent", "clipped"):
        if faulty := sorted(key for key, finding in findings.items() if getattr(finding, fault)):
            yield f"{fault}: {_whose(data, faulty)}: {examples(faulty, _NAMED)}"


def _amount(data: DataDir, utterances: list[str], findings: Mapping[str, Finding]) -> str:
    speakers = {data.utt2spk[utterance] for utterance in utterances}
    seconds = sum(findings[utterance].seconds for utterance in utterances)
    return (
        f"{_count(len(speakers), 'speaker')}, {_count(len(utterances), 'utterance')}, "
        f"{seconds / 3600:.2f} hours ({seconds / 60:.1f} minutes)"
    )


def _languages(data: DataDir, findings: Mapping[str, Finding]) -> Iterator[str]:
    by_language = _grouped(data.tables.get("utt2lang", {}))
    yield f"{_count(len(by_language), 'language')}:" if by_language else "no language labels"
    speakers = set(data.utt2spk.values())
    for language, utterances in by_language.items():
        yield f"  {language}: {_amount(data, utterances, findings)}"
        if lacking := sorted(speakers - {data.utt2spk[utterance] for utterance in utterances}):
            yield f"    speakers who lack {language}: {examples(lacking, 3 * _NAMED)}"


def _sessions(data: DataDir) -> str:
    sessions = data.tables.get("utt2session")
    if not sessions:
        return "no session labels"
    sittings = {(data.utt2spk[utterance], session) for utterance, session in sessions.items()}
    counts = Counter(speaker for speaker, _ in sittings).values()
    fewest, most = min(counts), max(counts)
    return f"{f'{fewest} to ' * (fewest < most)}{_count(most, 'session')} per speaker"


def _near_twins(data: DataDir) -> Iterator[str]:
    for table in ("utt2spk", "utt2lang", "utt2session"):
        forms = {label: folded(label) for label in data.tables.get(table, {}).values()}
        if twins := [" and ".join(group) for group in _grouped(forms).values() if len(group) > 1]:
            yield f"labels in {table} that look alike but are kept apart: {examples(twins)}"


def _whose(data: DataDir, utterances: Iterable[str]) -> str:
    counts = Counter(data.utt2spk[utterance] for utterance in utterances)
    speakers = examples(f"{count} of speaker {speaker}" for speaker, count in counts.most_common())
    return f"{_count(counts.total(), 'utterance')} ({speakers})"


def _grouped(table: Mapping[str, str]) -> dict[str, list[str]]:
    """The keys that have each value, all sorted."""
    groups = defaultdict(list)
    for key, value in sorted(table.items()):
        groups[value].append(key)
    return dict(sorted(groups.items()))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"

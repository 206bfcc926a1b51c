"""The data-directory tools, with the arguments of Kaldi's scripts."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from spkgmm.cli.commands import Commands, positive_int
from spkgmm.cli.kaldi_style import accept
from spkgmm.errors import SpkgmmError

if TYPE_CHECKING:
    from spkgmm.datadir.directory import DataDir

logger = logging.getLogger(__name__)

_COUNT_RULES = {
    "first": "the first COUNT utterances",
    "last": "the last COUNT utterances",
    "shortest": "the shortest COUNT utterances",
    "per-spk": "up to COUNT utterances of each speaker",
    "speakers": "whole speakers, until there are COUNT utterances",
}


def register(commands: Commands) -> None:
    _add_validate(commands.add("validate", validate))

    parser = commands.add("fix", fix)
    accept(parser, "--utt-extra-files", "--spk-extra-files")
    parser.add_argument("--no-wav", action="store_true", help="keep utterances with missing audio")
    parser.add_argument("data", type=Path, metavar="DATA")

    _add_subset(commands.add("subset", subset))

    parser = commands.add("split", split)
    unit = parser.add_mutually_exclusive_group()
    for flag, scope in (("--per-utt", "utterance"), ("--per-reco", "recording")):
        text = f"keep each {scope} whole, and not each speaker"
        unit.add_argument(flag, dest="scope", action="store_const", const=scope, help=text)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("count", type=positive_int, metavar="N")

    parser = commands.add("combine", combine)
    accept(parser, "--extra-files", "--skip-fix")
    parser.add_argument("destination", type=Path, metavar="DEST")
    parser.add_argument("sources", type=Path, nargs="+", metavar="DATA")

    _add_copy(commands.add("copy", copy))

    for name, handler in (("utt2spk-to-spk2utt", to_spk2utt), ("spk2utt-to-utt2spk", to_utt2spk)):
        commands.add(name, handler).add_argument(
            "table",
            type=Path,
            nargs="?",
            default="-",
            metavar="FILE",
            help="default: standard input",
        )

    parser = commands.add("durations", durations, jobs=True)
    accept(parser, "--cmd", "--frame-shift", "--read-entire-file")
    parser.add_argument("data", type=Path, metavar="DATA")


def _add_validate(parser: argparse.ArgumentParser) -> None:
    for flag, text in {
        "--no-wav": "do not look for the audio",
        "--no-feats": "do not look for the feature archives",
        "--no-spk-sort": "do not require utt2spk to be in speaker order too",
        "--no-text": "accepted for Kaldi's sake; text is never required",
        "--non-print": argparse.SUPPRESS,
    }.items():
        parser.add_argument(flag, action="store_true", help=text)
    parser.add_argument("data", type=Path, metavar="DATA")


def _add_subset(parser: argparse.ArgumentParser) -> None:
    filters = parser.add_argument_group("filters, which must all hold")
    for flag, kind in (("--utt-list", "utterances"), ("--spk-list", "speakers")):
        filters.add_argument(flag, type=Path, metavar="FILE", help=f"{kind}, in the first column")
    for label in ("speaker", "language", "session"):
        text = f"this {label}; repeat it, or use commas, for several"
        filters.add_argument(f"--{label}", action="append", default=[], metavar="ID", help=text)
    rules = parser.add_argument_group("which COUNT to take (default: evenly spread)")
    choice = rules.add_mutually_exclusive_group()
    for rule, text in _COUNT_RULES.items():
        choice.add_argument(f"--{rule}", dest="rule", action="store_const", const=rule, help=text)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("count", type=positive_int, nargs="?", metavar="COUNT")
    parser.add_argument("destination", type=Path, metavar="DEST")


def _add_copy(parser: argparse.ArgumentParser) -> None:
    accept(parser, "--validate-opts", "--extra-files")
    for short, kind in (("utt", "utterance"), ("spk", "speaker")):
        for affix, place in (("prefix", "before"), ("suffix", "after")):
            text = f"put this {place} each {kind} id"
            parser.add_argument(f"--{short}-{affix}", default="", metavar="TEXT", help=text)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("destination", type=Path, metavar="DEST")


def validate(args: argparse.Namespace) -> None:
    """Check a data directory, and list every fault, missing audio included."""
    from spkgmm.datadir import checks

    data = checks.validate(
        args.data,
        audio=not args.no_wav,
        features=not args.no_feats,
        speaker_order=not args.no_spk_sort,
    )
    print(f"{args.data} is valid: {_size(data)}")


def fix(args: argparse.Namespace) -> None:
    """Sort and tidy a data directory, and drop incomplete utterances.

    The original tables, and a list of what was dropped, go to DATA/.backup.
    """
    from spkgmm.datadir import checks

    _announce(args.data, checks.fix(args.data, audio=not args.no_wav))


def subset(args: argparse.Namespace) -> None:
    """Copy part of a data directory, by list, speaker, language, session or count."""
    from spkgmm.datadir import subsets

    selection = subsets.Selection(
        utt_list=args.utt_list,
        spk_list=args.spk_list,
        speakers=args.speaker,
        languages=args.language,
        sessions=args.session,
        count=args.count,
        rule=args.rule or "spread",
    )
    filters = (args.utt_list, args.spk_list, args.speaker, args.language, args.session)
    if args.rule and args.count is None:
        raise SpkgmmError(f"--{args.rule} needs a count; write --{args.rule} DATA COUNT DEST")
    if not (args.count or any(filters)):
        raise SpkgmmError("nothing says what to keep; give DATA COUNT DEST, or a filter")
    _announce(args.destination, subsets.subset(args.data, args.destination, selection))


def split(args: argparse.Namespace) -> None:
    """Split a data directory by speaker into DATA/splitN/1 to N."""
    from spkgmm.datadir import layout, subsets

    folder = subsets.split(args.data, args.count, layout.Scope(args.scope or "speaker"))
    logger.info("%s: %d parts", folder, args.count)


def combine(args: argparse.Namespace) -> None:
    """Merge data directories into DEST, which comes first, as in Kaldi."""
    from spkgmm.datadir import copies

    _announce(args.destination, copies.combine(args.destination, args.sources))


def copy(args: argparse.Namespace) -> None:
    """Copy a data directory's tables, optionally under new ids."""
    from spkgmm.datadir import copies

    data = copies.copy(
        args.data,
        args.destination,
        utterances=copies.Affixes(args.utt_prefix, args.utt_suffix),
        speakers=copies.Affixes(args.spk_prefix, args.spk_suffix),
    )
    _announce(args.destination, data)


def to_spk2utt(args: argparse.Namespace) -> None:
    """Print the spk2utt table for a utt2spk table."""
    from spkgmm.datadir import speakers

    _print_table(speakers.format_spk2utt(speakers.read_utt2spk(args.table)))


def to_utt2spk(args: argparse.Namespace) -> None:
    """Print the utt2spk table for a spk2utt table."""
    from spkgmm.datadir import speakers

    _print_table(speakers.expand_spk2utt(args.table))


def durations(args: argparse.Namespace) -> None:
    """Measure the audio, and write DATA/utt2dur and DATA/reco2dur."""
    from spkgmm.datadir import durations

    seconds = durations.write_durations(args.data)
    logger.info("%s: %d utterances, %.1f s", args.data, len(seconds), sum(seconds.values()))


def _print_table(table: dict[str, str]) -> None:
    from spkgmm.kaldi.tables import format_table

    print(format_table(table), end="")


def _announce(folder: Path, data: "DataDir") -> None:
    logger.info("%s: %s", folder, _size(data))


def _size(data: "DataDir") -> str:
    return f"{len(data.utt2spk)} utterances of {len(data.spk2utt)} speakers"

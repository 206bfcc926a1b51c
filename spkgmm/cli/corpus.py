"""Commands that get and prepare corpora, exchange them with Lhotse, and start recipes."""

import argparse
from pathlib import Path
from typing import Any

from spkgmm.cli.commands import Commands, add_channel, add_skip_bad
from spkgmm.corpus import catalogue


def register(commands: Commands) -> None:
    parser = commands.add("new-recipe", new_recipe)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")

    parser = commands.add("get-corpus", get_corpus, jobs=True)
    names = [*catalogue.SYNTHETIC_PAIRS, *catalogue.RELEASES]
    parser.add_argument("name", metavar="NAME", help=", ".join(names))
    parser.add_argument("corpus", type=Path, metavar="CORPUS_DIR", help="the folder to write")
    parser.add_argument("--url", help="download from this mirror, which may be a file:// URL")

    for name, handler, output in (
        ("prepare", prepare, "DATA"),
        ("make-manifests", make_manifests, "MANIFESTS"),
    ):
        parser = commands.add(name, handler, jobs=True)
        _add_corpus(parser)
        parser.add_argument("output", type=Path, metavar=output, help="the folder to write")

    parser = commands.add("export-lhotse", export_lhotse, jobs=True)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("manifests", type=Path, metavar="MANIFESTS", help="the folder to write")

    parser = commands.add("import-lhotse", import_lhotse)
    parser.add_argument("manifests", type=Path, metavar="MANIFESTS", help="a folder, or cuts")
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder to write")
    _add_tolerances(parser)


def new_recipe(args: argparse.Namespace) -> None:
    """Write a working recipe, with one short prep script to edit."""
    from spkgmm.steps.new_recipe import write_recipe

    write_recipe(args.folder)
    print(f"Wrote {args.folder}. Its README.md says how to run it on your own corpus.")


def get_corpus(args: argparse.Namespace) -> None:
    """Synthesise a language pair's corpus with espeak-ng, or download a public one."""
    from spkgmm.steps import corpora

    if args.name in catalogue.SYNTHETIC_PAIRS:
        corpora.synthesise_corpus(args.name, args.corpus)
    else:
        corpora.download_corpus(args.name, args.corpus, args.url)


def prepare(args: argparse.Namespace) -> None:
    """Make a Kaldi data directory from a corpus, check its audio, and summarise it.

    Example:
      spkgmm prepare --pattern '{speaker}/{language}/{session}/{utt}.wav' corpus data/all
    """
    _prepare(args)


def make_manifests(args: argparse.Namespace) -> None:
    """Like prepare, but write Lhotse manifests. Recipes' prep scripts call this."""
    from spkgmm.steps.manifests import publish_manifests

    _prepare(args, publish=publish_manifests)


def export_lhotse(args: argparse.Namespace) -> None:
    """Write a data directory, with its features if it has any, as Lhotse manifests."""
    from spkgmm.steps import manifests

    manifests.export_lhotse(args.data, args.manifests)


def import_lhotse(args: argparse.Namespace) -> None:
    """Write Lhotse manifests as a data directory, without reading the audio."""
    from spkgmm.steps import manifests

    manifests.import_lhotse(
        args.manifests, args.data, allow_commands=args.allow_commands, skip_bad=args.skip_bad
    )


def _prepare(args: argparse.Namespace, **options: Any) -> None:
    from spkgmm.steps.prepare import list_corpus, prepare

    inputs = [args.corpus, args.metadata] if args.metadata else [args.corpus]
    if args.manifests:
        from spkgmm.corpus.manifests.storage import manifest_files
        from spkgmm.steps.manifests import read_manifests

        inputs += manifest_files(args.corpus)
        found = read_manifests(
            args.corpus, allow_commands=args.allow_commands, channel=args.channel
        )
    else:
        options["channel"] = args.channel
        found = list_corpus(
            args.corpus, pattern=args.pattern, metadata=args.metadata, layout=args.layout
        )
    print(prepare(*found, args.output, inputs=inputs, skip_bad=args.skip_bad, **options))


def _add_corpus(parser: argparse.ArgumentParser) -> None:
    labels = parser.add_argument_group("where the labels are (choose one)")
    source = labels.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--pattern",
        help="in the paths under CORPUS_DIR: {speaker}, and any of {language}, {session}, {utt}, "
        "{word}, {text}, {style}, {gender}, * and **/",
    )
    source.add_argument(
        "--metadata",
        type=Path,
        metavar="FILE",
        help="in a CSV or TSV file with the columns path (from CORPUS_DIR) and speaker, and any "
        "of language, session, utt, word, text, style, gender, start, end and channel",
    )
    source.add_argument(
        "--manifests", action="store_true", help="in the Lhotse manifests that CORPUS_DIR holds"
    )
    source.add_argument("--layout", choices=catalogue.LAYOUTS, help="as a known corpus has them")
    parser.add_argument("corpus", type=Path, metavar="CORPUS_DIR")
    add_channel(parser)
    _add_tolerances(parser)


def _add_tolerances(parser: argparse.ArgumentParser) -> None:
    add_skip_bad(parser)
    parser.add_argument(
        "--allow-commands",
        action="store_true",
        help="trust the shell commands in Lhotse manifests, and write them to wav.scp",
    )

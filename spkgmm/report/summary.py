"""The short summary for a terminal: the first experiment's tables, and what else was run."""

import textwrap

from spkgmm.experiments.results import Results
from spkgmm.report import tables
from spkgmm.report.formats import as_text

_WIDTH = 100
_SYNTHETIC = "Synthetic speech: these figures show that the recipe works, and nothing about people."


def summarise(results: Results) -> str:
    first, *others = results.outcomes
    opening = [describe_corpus(results), warning(results), *results.caveats, *results.omissions]
    shown = [] if first.skipped else tables.of(first)
    closing = [
        *first.findings.notes,
        *(f"Skipped {each.name}: {each.skipped}." for each in results.outcomes if each.skipped),
    ]
    if done := [each.name for each in others if not each.skipped]:
        closing.append(f"Also in the report: {', '.join(done)}.")
    paragraphs = [
        _wrapped(opening),
        *(f"{each.caption}\n{as_text(each)}" for each in shown),
        _wrapped(closing),
    ]
    return "\n\n".join(filter(None, paragraphs))


def describe_corpus(results: Results) -> str:
    return (
        f"{results.speakers:,} speakers, {results.utterances:,} utterances and "
        f"{results.speech_minutes:,.1f} minutes of speech; "
        f"languages: {', '.join(results.languages)}"
    )


def warning(results: Results) -> str:
    return _SYNTHETIC if results.synthetic else ""


def _wrapped(lines: list[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(wrapper.fill(line) for line in lines if line)

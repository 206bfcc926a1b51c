"""The short summary for a terminal: the first experiment's tables, and what else was run."""

import textwrap

from spkgmm.experiments.results import Results
from spkgmm.report import answers, tables
from spkgmm.report.formats import as_text

SYNTHETIC = "Synthetic speech: these figures show that the recipe works, and nothing about people."

_OPTIMISTIC = "Optimistic: enrolment and test may share a sitting."
_WIDTH = 100


def summarise(results: Results) -> str:
    first, *others = results.outcomes
    opening = [results.optimistic, SYNTHETIC * results.synthetic, describe_corpus(results)]
    shown = [] if first.skipped else tables.of(first)
    closing = [
        *answers.notes(first.findings),
        *(f"Skipped {each.name}: {each.skipped}." for each in results.outcomes if each.skipped),
    ]
    if done := [each.name for each in others if not each.skipped]:
        closing.append(f"Also in the report: {', '.join(done)}.")
    paragraphs = [
        _wrapped([*opening, *results.caveats, *results.omissions]),
        *(f"{each.caption}\n{as_text(each)}" for each in shown),
        _wrapped(closing),
    ]
    return "\n\n".join(filter(None, paragraphs))


def describe_corpus(results: Results) -> str:
    return (
        f"{results.corpus or 'The corpus'}: {results.speakers:,} speakers, "
        f"{results.utterances:,} utterances and {results.speech_minutes:,.1f} minutes of speech; "
        f"languages: {', '.join(results.languages)}"
    )


def warning(results: Results) -> str:
    """What must stay with a figure or a table wherever it is pasted."""
    return f"{SYNTHETIC * results.synthetic} {_OPTIMISTIC * bool(results.optimistic)}".strip()


def _wrapped(lines: list[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(wrapper.fill(line) for line in lines if line)

"""Qing and Chen's figures: EER in each language, per speaker, per word, averaged and pooled."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from spkgmm.evaluation import metrics
from spkgmm.evaluation.jackknife import Estimate
from spkgmm.experiments.analyses.mismatch import cell_rows
from spkgmm.experiments.corpus import group
from spkgmm.experiments.results import Findings, Row
from spkgmm.experiments.scored import Scored, Speakers


def analyse(by_system: Mapping[str, Scored], speakers: Speakers) -> Findings:
    rows: list[Row] = []
    averages: dict[tuple[str, str], Estimate] = {}
    for system, scored in by_system.items():
        rows += cell_rows(Row(system), scored)
        for language, trials in scored.where(scored.same_language).by_test(lambda t: t.language):
            if not (eers := _model_eers(trials)):
                continue
            row = Row(system, enrol_language=language, test_language=language)
            by_speaker = {
                speaker: fmean(eers[model] for model in models)
                for speaker, models in group(eers, lambda model: model[0]).items()
            }
            averages[system, language] = speakers.mean(by_speaker)
            rows += row.but(condition="averaged").showing("eer", averages[system, language])
            rows += row.but(condition="pooled").showing("eer", trials.eer())
            for speaker, eer in by_speaker.items():
                rows += row.but(condition="speaker", speaker=speaker).showing("eer", eer)
            rows += _word_rows(row, eers, speakers)
    return Findings((*rows, *_gap_rows(averages)))


def _model_eers(trials: Scored) -> dict[tuple[str, str], float]:
    """The EER of each speaker and word, at a threshold of its own."""
    eers = {
        (speaker, word): claims.measure(metrics.equal_error_rate)
        for speaker, own in trials.by_model(lambda each: each.speaker)
        for word, claims in own.by_model(lambda each: each.words)
    }
    return {model: eer for model, eer in eers.items() if eer is not None}


def _word_rows(
    row: Row, eers: Mapping[tuple[str, str], float], speakers: Speakers
) -> Iterator[Row]:
    for word, models in sorted(group(eers, lambda model: model[1]).items()):
        if word:
            average = speakers.mean({model[0]: eers[model] for model in models})
            yield from row.but(condition="word", word=word).showing("eer", average)


def _gap_rows(averages: Mapping[tuple[str, str], Estimate]) -> Iterator[Row]:
    """The paper's two claims as paired differences, from the first system and first language."""
    if not averages:
        return
    first_system, first_language = next(iter(averages))
    for (system, language), average in averages.items():
        row = Row(system, enrol_language=language, test_language=language)
        baselines = {
            "minus-first-system": (first_system, language),
            "minus-first-language": (system, first_language),
        }
        for condition, baseline in baselines.items():
            if baseline != (system, language) and baseline in averages:
                yield from row.but(condition=condition).showing("eer", average - averages[baseline])

"""The Basque/Spanish study's Tables 2 to 4: identification by language pair and mixture count."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from spkgmm.experiments.protocol import Enrolment
from spkgmm.experiments.results import CHOSEN, Findings, Row
from spkgmm.experiments.scored import Scored


def analyse(
    system: str,
    tests: Mapping[int, Scored],
    developments: Mapping[int, Scored],
    conditions: Collection[str],
) -> Findings:
    """`tests` and `developments` hold the scores at each mixture count."""
    by_count = {str(count): scored for count, scored in tests.items()}
    notes = []
    if len(tests) > 1 and developments:
        choices = choose_counts(developments)
        by_count[CHOSEN] = _at_chosen_counts(tests, choices)
        listing = "; ".join(f"{kind}: {count}" for kind, count in choices.items())
        notes.append(f"Mixture counts that development chose for {system}: {listing}.")
    elif len(tests) > 1:
        notes.append("No mixture count was chosen: no third session is left for development.")
    rows = [
        row
        for count, scored in by_count.items()
        for row in _pair_rows(Row(system, count), scored, conditions)
    ]
    return Findings(tuple(rows), notes=tuple(notes))


def choose_counts(developments: Mapping[int, Scored]) -> dict[str, int]:
    """The smallest count that identifies best, for each enrolment language and rotation.

    Each rotation chooses alone, since its development session is another's test session.
    """
    rates: dict[str, dict[int, float]] = {}
    for count, scored in sorted(developments.items()):
        for kind, trials in scored.by_model(_kind):
            if rate := trials.identification():
                rates.setdefault(kind, {})[count] = rate.value
    return {kind: max(found, key=found.__getitem__) for kind, found in rates.items()}


def _kind(enrolment: Enrolment) -> str:
    return f"{enrolment.language}, rotation {enrolment.rotation}"


def _at_chosen_counts(tests: Mapping[int, Scored], choices: Mapping[str, int]) -> Scored:
    labels = tests[max(tests)].labels
    scores = np.full(len(labels.listed.trials), np.nan)
    for count, scored in tests.items():
        for kind, trials in scored.by_model(_kind):
            if choices.get(kind) == count:
                scores[trials.chosen] = trials.scores
    return Scored.of(labels.listed, scores, labels.speakers)


def _pair_rows(row: Row, scored: Scored, conditions: Collection[str]) -> Iterator[Row]:
    for enrolment, test, pair in scored.language_pairs():
        same = pair.same_language.all()
        condition = "matched" if enrolment == test else "bilingual" if same else "cross"
        if condition in conditions:
            labels = row.but(condition=condition, enrol_language=enrolment, test_language=test)
            yield from labels.showing("identification", pair.identification())

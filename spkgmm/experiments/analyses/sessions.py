"""What a new session costs: the same models, tested in their own session and in another."""

from spkgmm.experiments.results import Findings, Row
from spkgmm.experiments.scored import Scored


def analyse(system: str, scored: Scored) -> Findings:
    enrolments = scored.labels.listed.enrolments
    heard = {(each.speaker, each.session) for model in enrolments for each in model.utterances}
    conditions = scored.by_test(
        lambda test: "same-session" if (test.speaker, test.session) in heard else "other-session"
    )
    rows = [
        row
        for condition, trials in conditions
        for row in Row(system, condition=condition).showing("eer", trials.eer())
    ]
    return Findings(tuple(rows))

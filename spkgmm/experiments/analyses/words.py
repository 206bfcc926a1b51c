"""The control: other words in the same language, beside the same words and another language."""

import numpy as np

from spkgmm.arrays import Bools
from spkgmm.experiments.protocol import TrialList
from spkgmm.experiments.results import Findings, Row
from spkgmm.experiments.scored import Scored, gap


def analyse(system: str, scored: Scored) -> Findings:
    enrolled = _says_enrolled_text(scored.labels.listed)[scored.chosen]
    conditions = {
        "same-words": scored.where(scored.same_language & enrolled),
        "other-words": scored.where(scored.same_language & ~enrolled),
        "other-language": scored.where(~scored.same_language),
    }
    eers = {name: trials.eer() for name, trials in conditions.items()}
    eers["cost-of-words"] = gap(eers["other-words"], eers["same-words"])
    eers["cost-of-language"] = gap(eers["other-language"], eers["other-words"])
    rows = []
    for name, eer in eers.items():
        rows += Row(system, condition=name).showing("eer", eer)
    for name, trials in conditions.items():
        rows += Row(system, condition=name).showing("identification", trials.identification())
    return Findings(tuple(rows))


def _says_enrolled_text(listed: TrialList) -> Bools:
    """Whether each trial's test has a text that its model was enrolled on."""
    texts, said = np.unique([each.text for each in listed.tests], return_inverse=True)
    enrolled = np.array(
        [np.isin(texts, [each.text for each in model.utterances]) for model in listed.enrolments]
    )
    return enrolled[listed.trials.model_index, said[listed.trials.test_index]]

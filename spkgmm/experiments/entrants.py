"""One system on every fold of a protocol: its jobs, their scores, and what it lost."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.evaluation.scores import read_scores
from spkgmm.experiments.jobs import Job
from spkgmm.experiments.protocol import Protocol, TrialList, copies
from spkgmm.experiments.results import Findings, Row
from spkgmm.experiments.scored import Scored

_REASONS_SHOWN = 3
_NO_SCORE = "has no score from this system, or under --common-trials from another"


@dataclass(frozen=True)
class Entrant:
    """One of our systems has jobs. Another toolkit's has only the score files that it wrote."""

    name: str
    protocol: Protocol
    jobs: tuple[Job, ...] = ()
    outside_files: tuple[Path, ...] = ()

    @property
    def score_files(self) -> list[Path]:
        return [*self.outside_files, *(job.folder / "scores" for job in self.jobs)]

    def scores(self) -> Floats:
        """One for each test trial, and NaN where the system gave none."""
        return _merged(self.score_files, self.protocol.test)

    def development_scores(self) -> Floats:
        files = [job.folder / "dev_scores" for job in self.jobs if job.develops]
        return _merged(files, self.protocol.development)

    def losses(self, scored: Scored) -> Findings:
        """How much of the protocol is missing from `scored`, and why."""
        listed = self.protocol.test
        whys = self._reasons()
        for row in np.setdiff1d(listed.trials.test_index, listed.trials.test_index[scored.chosen]):
            whys.setdefault(listed.tests[row].id, _NO_SCORE)
        measured = dict(scored.where(scored.is_target).by_test(lambda each: each.speaker))
        wanted = {
            listed.tests[row].speaker
            for row in np.unique(listed.trials.test_index[listed.is_target])
        }
        lost = {
            "speakers": len(wanted - measured.keys()),
            "utterances": len(whys),
            "trials": len(listed.trials) - len(scored.chosen),
        }
        rows = tuple(Row(self.name, metric=f"lost_{noun}", value=lost[noun]) for noun in lost)
        if not any(lost.values()):
            return Findings(rows)
        commonest = Counter(whys.values()).most_common(_REASONS_SHOWN)
        reasons = "; ".join(f"{why} ({count})" for why, count in commonest)
        note = (
            f"In the {self.protocol.name} trials, {self.name} lost {lost['speakers']} speaker(s), "
            f"{len(whys):,} utterance(s) and {lost['trials']:,} of {len(listed.trials):,} trials: "
            f"{reasons or 'some models have no score'}."
        )
        return Findings(rows, notes=(note,))

    def _reasons(self) -> dict[str, str]:
        """Why the steps skipped each utterance that they did."""
        skipped: dict[str, str] = {}
        for job in self.jobs:
            skipped |= job.skipped("models/skipped") | job.skipped("scores.skipped")
        utterances = {each.id: each for each in self.protocol.test.tests}
        for name, model in self.protocol.enrolments.items():
            utterances |= copies(name, model.utterances)
            if name in skipped:
                skipped = dict.fromkeys(copies(name, model.utterances), skipped[name]) | skipped
        return {each.id: skipped[name] for name, each in utterances.items() if name in skipped}


def _merged(files: list[Path], listed: TrialList) -> Floats:
    return reduce(np.fmax, (read_scores(path, listed.trials, missing_ok=True) for path in files))

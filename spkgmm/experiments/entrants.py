"""One system on every fold of a protocol: its jobs, their scores, and what it lost."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from spkgmm.arrays import Floats
from spkgmm.evaluation.scores import read_scores
from spkgmm.experiments.jobs import Job
from spkgmm.experiments.protocol import Protocol, TrialList
from spkgmm.experiments.results import Findings, Row
from spkgmm.experiments.scored import Scored

_REASONS_SHOWN = 3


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
        tested = [listed.tests[row] for row in np.unique(listed.trials.test_index[scored.chosen])]
        complete = {name for name, _ in scored.where(scored.is_target).by_test(lambda t: t.speaker)}
        unenrolled = [
            why
            for job in self.jobs
            for name, why in job.skipped("models/skipped").items()
            if name not in self.protocol.enrolments
        ]
        lost = {
            "speakers": len({each.speaker for each in listed.tests} - complete),
            "utterances": len(listed.tests) - len(tested) + len(unenrolled),
            "trials": len(listed.trials) - len(scored.chosen),
        }
        rows = [Row(self.name, metric=f"lost_{noun}", value=lost[noun]) for noun in lost]
        if not lost["trials"] and not unenrolled:
            return Findings(tuple(rows))
        untested = [why for job in self.jobs for why in job.skipped("scores.skipped").values()]
        commonest = Counter(unenrolled + untested).most_common(_REASONS_SHOWN)
        reasons = "; ".join(f"{why} ({count})" for why, count in commonest)
        note = (
            f"{self.name} lost {lost['speakers']} speaker(s), {lost['utterances']:,} utterance(s) "
            f"and {lost['trials']:,} of {len(listed.trials):,} trials: "
            f"{reasons or 'no score was given, or the trials are not common to all systems'}."
        )
        return Findings(tuple(rows), notes=(note,))


def _merged(files: list[Path], listed: TrialList) -> Floats:
    return reduce(np.fmax, (read_scores(path, listed.trials, missing_ok=True) for path in files))

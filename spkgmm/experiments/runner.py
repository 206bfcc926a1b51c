"""The steps of `spkgmm experiment`. Each does only the work that is missing or out of date."""

import json
import logging
from functools import cached_property
from pathlib import Path

from spkgmm.errors import itemised
from spkgmm.evaluation.trials import write_trials
from spkgmm.experiments.corpus import FRAMES_PER_SECOND, Unavailable, speech
from spkgmm.experiments.crossing import Crossing, cross
from spkgmm.experiments.folds import build_protocol
from spkgmm.experiments.inputs import Inputs
from spkgmm.experiments.jobs import Job
from spkgmm.experiments.output import Output
from spkgmm.experiments.parts import by_session
from spkgmm.experiments.plan import Plan
from spkgmm.experiments.protocol import Protocol
from spkgmm.experiments.results import Findings, Outcome, Results
from spkgmm.experiments.scored import Speakers
from spkgmm.kaldi.tables import write_table
from spkgmm.systems import records

logger = logging.getLogger(__name__)

_FINDINGS_FILE = "findings.json"


class Runner:
    """Protocols follow from the data and the plan alone, so every step builds the same ones."""

    def __init__(
        self,
        plan: Plan,
        data: Path,
        exp: Path,
        *,
        background: Path | None = None,
        skip_bad: bool = False,
    ) -> None:
        self._plan, self._exp, self._skip_bad = plan, exp, skip_bad
        self._inputs = Inputs(data, background, plan.systems, exp)
        self._protocols: dict[str, Protocol] = {}

    def features(self) -> None:
        self._inputs.prepare(skip_bad=self._skip_bad)

    def trials(self) -> None:
        for protocol in {job.protocol.name: job.protocol for job in self._jobs}.values():
            output = Output(self._exp / "trials" / protocol.name, "trials", protocol.stamp)
            if not output.is_fresh:
                logger.info("%s: %d trials", protocol.name, len(protocol.test.trials))
                with output.publish() as folder:
                    _write_lists(protocol, folder)

    def train(self) -> None:
        for job in self._jobs:
            job.train(skip_bad=self._skip_bad)

    def score(self) -> None:
        for job in self._jobs:
            job.score()

    def evaluate(self) -> None:
        speakers = Speakers(self._inputs.corpus.speakers)
        for name, crossing in self._crossings.items():
            if isinstance(crossing, Crossing) and not self._findings(name, crossing).is_fresh:
                logger.info("%s: evaluating", name)
                findings = records.encode(crossing.analyse(speakers), {})
                with self._findings(name, crossing).publish() as folder:
                    (folder / _FINDINGS_FILE).write_text(json.dumps(findings))

    def results(self) -> Results:
        outcomes = [self._outcome(name) for name in self._crossings]
        self._refuse_skipped({each.name: each.skipped for each in outcomes if each.skipped})
        corpus, extras = self._inputs.corpus, self._inputs.evaluated.data.extras
        caveats = [line.strip() for line in extras.get("notes", "").splitlines() if line.strip()]
        if not by_session(corpus.running_speech):
            caveats.append("Without sessions, enrolment and test are a disjoint split: optimistic.")
        return Results(
            speakers=len(corpus.speakers),
            utterances=len(corpus.utterances),
            speech_minutes=speech(corpus.utterances) / FRAMES_PER_SECOND / 60,
            languages=corpus.languages,
            synthetic="synthetic" in extras,
            caveats=caveats,
            omissions=self._inputs.omissions(),
            outcomes=outcomes,
        )

    @cached_property
    def _crossings(self) -> dict[str, Crossing | str]:
        """Each experiment's work, or the reason why this data cannot support it."""
        crossings: dict[str, Crossing | str] = {}
        for name, experiment in self._plan.wanted.items():
            try:
                protocol = self._protocol(experiment.protocol) if experiment.protocol else None
                crossings[name] = cross(experiment, self._plan, self._inputs, protocol)
            except Unavailable as reason:
                crossings[name] = str(reason)
        self._refuse_skipped({k: v for k, v in crossings.items() if isinstance(v, str)})
        return crossings

    @property
    def _jobs(self) -> list[Job]:
        crossings = [each for each in self._crossings.values() if isinstance(each, Crossing)]
        return [job for crossing in crossings for job in crossing.all_jobs]

    def _protocol(self, name: str) -> Protocol:
        if name not in self._protocols:
            inputs, plan = self._inputs, self._plan.protocols[name]
            background = inputs.background.data if inputs.background else None
            self._protocols[name] = build_protocol(
                name, plan, inputs.corpus, background, inputs.stamp
            )
        return self._protocols[name]

    def _findings(self, name: str, crossing: Crossing) -> Output:
        return Output(self._exp / "findings" / name, "evaluate", crossing.stamp)

    def _outcome(self, name: str) -> Outcome:
        experiment, crossing = self._plan.experiments[name], self._crossings[name]
        if isinstance(crossing, str):
            return Outcome(name, experiment.title, experiment.analysis, skipped=crossing)
        path = self._findings(name, crossing).require() / _FINDINGS_FILE
        findings = records.decode(Findings, json.loads(path.read_bytes()), {})
        skipped = "" if findings.rows else "too few speakers have the speech that it compares"
        return Outcome(name, experiment.title, experiment.analysis, findings, skipped)

    def _refuse_skipped(self, reasons: dict[str, str]) -> None:
        """Skipping is an error for an experiment asked for by name, or when it leaves nothing."""
        if reasons and (self._plan.only or len(reasons) == len(self._plan.wanted)):
            raise itemised(
                f"{self._inputs.evaluated.folder} cannot support",
                (f"{name}: {reason}" for name, reason in reasons.items()),
                "Add what is missing, or choose other experiments.",
            )


def _write_lists(protocol: Protocol, folder: Path) -> None:
    write_trials(folder / "trials", protocol.test.trials)
    if protocol.development.trials:
        write_trials(folder / "dev_trials", protocol.development.trials)
    models = protocol.enrolments.items()
    write_table(folder / "model2utt", {k: " ".join(u.id for u in v.utterances) for k, v in models})
    for fold in protocol.folds:
        if fold.background:
            listing = "".join(f"{utt}\n" for utt in fold.background)
            (folder / f"background.{fold.name}").write_text(listing, encoding="utf-8")

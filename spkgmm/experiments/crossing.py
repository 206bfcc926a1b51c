"""Cross an experiment's protocol with its systems and mixture counts, and analyse the scores."""

from dataclasses import dataclass

from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.experiments.analyses import identification, mismatch, variability, verification, words
from spkgmm.experiments.corpus import Unavailable
from spkgmm.experiments.inputs import Inputs
from spkgmm.experiments.jobs import Job
from spkgmm.experiments.plan import Experiment, Plan
from spkgmm.experiments.protocol import Protocol
from spkgmm.experiments.results import Findings
from spkgmm.experiments.scored import Speakers
from spkgmm.systems.config import SystemConfig


@dataclass(frozen=True)
class Crossing:
    """`jobs` has one job for each of a system's mixture counts. Divergences need no jobs."""

    experiment: Experiment
    inputs: Inputs
    systems: dict[str, SystemConfig]
    jobs: dict[str, list[Job]]
    notes: tuple[str, ...]

    @property
    def all_jobs(self) -> list[Job]:
        return [job for jobs in self.jobs.values() for job in jobs]

    @property
    def stamp(self) -> str:
        jobs = [job.stamp for job in self.all_jobs]
        return fingerprint(self.experiment, self.inputs.stamp, self.systems, jobs, self.notes)

    def analyse(self, speakers: Speakers) -> Findings:
        findings = Findings(notes=self.notes)
        if self.experiment.analysis == "variability":
            stores = {name: self.inputs.store(config) for name, config in self.systems.items()}
            return findings + variability.analyse(self.inputs.corpus, stores, speakers)
        if self.experiment.analysis == "verification":
            by_system = {name: job.scored(speakers) for name, (job,) in self.jobs.items()}
            return findings + verification.analyse(by_system, speakers)
        return sum((self._analyse_system(name, speakers) for name in self.jobs), findings)

    def _analyse_system(self, name: str, speakers: Speakers) -> Findings:
        jobs = {job.config.components: job for job in self.jobs[name]}
        tests = {count: job.scored(speakers) for count, job in jobs.items()}
        if self.experiment.analysis == "identification":
            developments = {
                count: job.scored(speakers, development=True)
                for count, job in jobs.items()
                if job.develops
            }
            return identification.analyse(name, tests, developments, self.experiment.conditions)
        ((count, scored),) = tests.items()
        if self.experiment.analysis == "words":
            return words.analyse(name, scored)
        trained = [system for _, system in jobs[count].systems() if system.config.calibrate]
        calibrated = bool(trained) and all(system.calibrated for system in trained)
        remarks = [f"{name}: {' '.join(system.notes)}" for system in trained[:1]]
        return mismatch.analyse(name, scored, calibrated=calibrated) + Findings(notes=(*remarks,))


def cross(
    experiment: Experiment, plan: Plan, inputs: Inputs, protocol: Protocol | None
) -> Crossing:
    systems = {name: plan.systems[name] for name in experiment.systems}
    if protocol is None or "matched" not in experiment.conditions:
        inputs.corpus.require_languages()
    if protocol is None:
        return Crossing(experiment, inputs, systems, {}, ())
    jobs, notes = {}, list(protocol.notes)
    for name, config in systems.items():
        if config.needs_background and protocol.no_background:
            notes.append(f"{name} was not run: {protocol.no_background}.")
            continue
        if overrides := plan.variants[name].overrides:
            settings = ", ".join(f"{key} = {value}" for key, value in overrides.items())
            notes.append(f"{name} runs with {settings}.")
        job = Job(inputs, protocol, name, config)
        wanted = sorted({*experiment.components} or {config.components})
        counts = sorted({_halved_to(count, job.fewest_frames) for count in wanted})
        if counts != wanted:
            notes.append(
                f"{name} has at most {counts[-1]} components, not {wanted[-1]}: one of its "
                f"mixtures has only {job.fewest_frames} frames to learn from."
            )
        if not experiment.components and counts == wanted:
            jobs[name] = [job]
            continue
        develops = len(counts) > 1 and bool(protocol.development.trials)
        jobs[name] = [
            Job(inputs, protocol, f"{name}@{count}", plan.resized(name, count), develops)
            for count in counts
        ]
    if not jobs:
        raise Unavailable(protocol.no_background)
    if experiment.full_components:
        notes.append(
            "--full also tries other mixture counts, and chooses among them in development."
        )
    return Crossing(experiment, inputs, systems, jobs, tuple(notes))


def _halved_to(count: int, most: float) -> int:
    while count > most:
        count //= 2
    return count

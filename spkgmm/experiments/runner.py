"""The steps of `spkgmm experiment`, which write lists, call the ordinary steps, and analyse."""

import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from zlib import crc32

from spkgmm import parallel
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.inputs import refuse_inputs
from spkgmm.artifacts.outputs import is_current, scratch, write_folder
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError
from spkgmm.experiments.analyses import variability
from spkgmm.experiments.conf import Conf
from spkgmm.experiments.jobs import Job
from spkgmm.experiments.lists import Lists, with_features_of
from spkgmm.experiments.plan import Plan
from spkgmm.experiments.results import Findings, Outcome
from spkgmm.experiments.schedule import Schedule
from spkgmm.experiments.scored import Speakers
from spkgmm.experiments.selection import YARDSTICK, Selection
from spkgmm.frames.spooling import spool
from spkgmm.kaldi.tables import read_table
from spkgmm.steps.features import make_features
from spkgmm.systems.config import SystemConfig, load_config
from spkgmm.systems.store import PRETRAINED

logger = logging.getLogger(__name__)


@dataclass
class Runner:
    """Protocols follow from the data and the plan alone, so every step builds the same ones.

    EXP/conf lists the work that a recipe's driver does by calling steps/ itself. With `rest`,
    that work is taken as done.
    """

    plan: Plan
    data: Path
    exp: Path
    lists: Path
    background: Path | None = None
    skip_bad: bool = False
    common_trials: bool = False
    rest: bool = False
    cores: int | None = None

    def __post_init__(self) -> None:
        self._sources = [self.data, *filter(None, [self.background])]
        refuse_inputs([self.exp, self.lists], [*self._sources, *self.plan.files])
        if self.exp.is_file():
            raise SpkgmmError(f"{self.exp} is a file; name a folder for the outputs")
        self._conf = Conf(self.exp, self.plan.files)

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.data, self.background, self.exp / "selection")

    def systems(self) -> None:
        self._conf.write_settings(self.plan.systems)
        for role, systems in self._featured.items():
            self._conf.write(f"features.{role}", systems)

    def features(self) -> None:
        self.systems()
        for role, folder in {"all": self.data, "background": self.background}.items():
            # Where features cannot be stored, each step computes its own.
            can_store = folder and os.access(folder, os.W_OK) and (folder / "wav.scp").exists()
            if folder and can_store and not self.rest:
                # The selection lists DATA's bad audio, together with its other faults.
                skip_bad = self.skip_bad or role == "all"
                make_features(folder, map(load_config, self._featured[role]), skip_bad=skip_bad)
        self.selection.make(skip_bad=self.skip_bad)

    def trials(self) -> None:
        selection, jobs, backgrounds = self.selection, self._schedule.jobs, {}
        for protocol in self._schedule.protocols:
            logger.info("%s: %d trials", protocol.name, len(protocol.test.trials))
            systems = [job.config for job in jobs if job.lists.protocol == protocol.name]
            data = self._tables_for(systems, selection.data)
            for fold in protocol.folds:
                lists = Lists(self.lists, fold.name, protocol.name)
                lists.write(fold, data, self._sources)
                if fold.background:
                    backgrounds[fold.name] = lists, fold
        fitted = [job.config for job in jobs if job.config.needs_background]
        data = self._tables_for(fitted, selection.background or selection.data)
        for lists, fold in backgrounds.values():
            lists.write_background(fold, data, self._sources)
        self._conf.write_settings({job.name: job.config for job in jobs})
        listed = [job for job in jobs if job.is_listed]
        lines = [f"{job.name} {job.lists.fold} {PRETRAINED * job.is_built_in}" for job in listed]
        self._conf.write("jobs", map(str.strip, lines))
        self._conf.finish("trials", self._schedule.list_stamps)

    def train(self) -> None:
        self._conf.require("trials", self._schedule.list_stamps)
        jobs = self._schedule.jobs
        done = {job.system for job in jobs if job.is_built_in or (self.rest and job.is_listed)}
        self._each(Job.train, {job.system: job for job in jobs if job.system not in done}.values())
        self._each(Job.enroll, jobs)
        self._conf.finish("train", self._schedule.job_stamps)

    def score(self) -> None:
        self._conf.require("train", self._schedule.job_stamps)
        self._each(Job.score, self._schedule.jobs)
        self._conf.finish("score", self._schedule.job_stamps)

    def evaluate(self) -> list[Outcome]:
        self._conf.require("score", self._schedule.job_stamps)
        outcomes = []
        for name, experiment in self.plan.experiments.items():
            skipped = self._schedule.skipped.get(name, "")
            findings = Findings() if skipped else self._findings(name)
            if not skipped and not findings.rows:
                skipped = "too few speakers have the speech that it compares"
            outcomes.append(Outcome(name, experiment.title, experiment.analysis, findings, skipped))
        self._schedule.refuse({each.name: each.skipped for each in outcomes if each.skipped})
        return outcomes

    @cached_property
    def _schedule(self) -> Schedule:
        return Schedule(self.plan, self.selection, self.lists, self.exp)

    def _each(self, step: Callable[[Job], None], jobs: Iterable[Job]) -> None:
        """Many jobs share out the cores better than each of them could. Large ones go first."""
        jobs = [job for job in jobs if not (self.rest and job.is_listed)]
        if len(jobs) < 2 * (self.cores or os.cpu_count() or 1):
            for job in jobs:
                step(job)
        else:
            jobs = sorted(jobs, key=lambda job: -job.config.components)
            list(parallel.run(step, jobs, once=True))

    @property
    def _featured(self) -> dict[str, list[str]]:
        """The systems, as `--system` takes them, whose features each data directory stores."""
        files = {str(self._conf.settings(k).absolute()): v for k, v in self.plan.systems.items()}
        fitted = [file for file, config in files.items() if config.needs_background]
        return {"all": [*files, YARDSTICK], "background": fitted}

    def _tables_for(self, systems: list[SystemConfig], data: DataDir) -> DataDir:
        outside = [each for each in self.plan.variants.values() if each.embeddings]
        tables = {each.table: read_table(Path(each.embeddings)) for each in outside}
        return with_features_of(replace(data, tables=data.tables | tables), systems)

    def _findings(self, name: str) -> Findings:
        experiment, comparisons = self.plan.experiments[name], self._schedule.comparisons[name]
        entrants = [entrant for each in comparisons for entrant in each.entrants.values()]
        stamp = fingerprint(
            (self.selection.stamp, experiment, self.common_trials),
            [self.plan.systems.get(system) for system in experiment.systems],
            [(each.protocol.stamp, each.notes) for each in comparisons],
            [crc32(path.read_bytes()) for entrant in entrants for path in entrant.score_files],
        )
        folder = self.exp / "findings" / name
        if not is_current(folder, stamp):
            logger.info("%s: evaluating", name)
            with write_folder(folder, (), stamp=stamp, marker="findings.json") as partial:
                (partial / "findings.json").write_text(self._analyse(name).to_json())
        return Findings.from_json((folder / "findings.json").read_bytes())

    def _analyse(self, name: str) -> Findings:
        corpus = self.selection.corpus
        speakers = Speakers(corpus.speakers)
        if comparisons := self._schedule.comparisons[name]:
            found = [
                each.analyse(speakers, common_trials=self.common_trials) for each in comparisons
            ]
            return sum(found, Findings()).with_chance_marked()
        data = self.selection.data.subset(each.id for each in corpus.running_speech)
        with scratch(self.exp) as work:
            stores = {
                system: spool(data, self.plan.systems[system], work, skip_bad=True)
                for system in self.plan.experiments[name].systems
            }
            return variability.analyse(corpus, stores, speakers)

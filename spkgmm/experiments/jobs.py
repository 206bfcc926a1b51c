"""One system on one protocol: its trained systems, its speaker models and its scores."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spkgmm.artifacts import faults
from spkgmm.artifacts.fingerprint import fingerprint
from spkgmm.artifacts.publish import scratch
from spkgmm.datadir.directory import DataDir
from spkgmm.evaluation.scores import read_scores, write_scores
from spkgmm.experiments.corpus import group
from spkgmm.experiments.inputs import Inputs
from spkgmm.experiments.output import Output
from spkgmm.experiments.protocol import Fold, Protocol
from spkgmm.experiments.scored import Scored, Speakers
from spkgmm.frames.frame_store import FrameStore
from spkgmm.steps.enrolment import enroll_models
from spkgmm.steps.scoring import score_trials
from spkgmm.steps.training import background_frames
from spkgmm.systems import store
from spkgmm.systems.config import SystemConfig
from spkgmm.systems.system import System
from spkgmm.training.fitting import fit_system

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    inputs: Inputs
    protocol: Protocol
    name: str
    config: SystemConfig
    develops: bool = False  # whether to score the development trials too

    @property
    def title(self) -> str:
        return f"{self.protocol.name}/{self.name}"

    @cached_property
    def stamp(self) -> str:
        return fingerprint(self.protocol.stamp, self.config)

    @cached_property
    def fewest_frames(self) -> float:
        """The least speech that any one mixture is fitted to, as far as is known beforehand."""
        counts = self.inputs.store(self.config).frame_counts
        sets: list[Sequence[str]] = []
        if self.config.needs_background and not self.inputs.background:
            sets += [fold.background for fold in self.protocol.folds]
        if not all(each.ubm_options for each in self.config.back_ends):
            for model in self.protocol.enrolments.values():
                spoken = group(model.utterances, lambda each: each.language).values()
                sets += [[each.id for each in utterances] for utterances in spoken]
        return min((sum(counts[utt] for utt in each) for each in sets), default=np.inf)

    def train(self, *, skip_bad: bool) -> None:
        for fold in self.protocol.folds:
            self._fit(fold, skip_bad)
        if self._models.is_fresh:
            return
        logger.info("%s: enrolling %d models", self.title, len(self.protocol.enrolments))
        frames = self.inputs.store(self.config)
        languages = {each.id: each.language for each in self.inputs.corpus.utterances}
        with self._models.publish() as folder:
            for fold, system in self.systems():
                wanted = {k: [each.id for each in v.utterances] for k, v in fold.enrolments.items()}
                models = enroll_models(system, frames, wanted, languages)
                store.save_models(folder / f"{fold.name}.npz", models)

    def score(self) -> None:
        self._score(development=False)
        if self.develops:
            self._score(development=True)

    def scored(self, speakers: Speakers, *, development: bool = False) -> Scored:
        listed = self.protocol.development if development else self.protocol.test
        scores = read_scores(self._scores(development).require() / "scores", listed.trials)
        return Scored.of(listed, scores, speakers)

    def systems(self) -> Iterator[tuple[Fold, System]]:
        for fold in self.protocol.folds:
            if self.config.needs_background:
                yield fold, store.load_system(self._system(fold).require())
            else:
                nothing = DataDir({"utt2spk": {}}), FrameStore(self.inputs.exp, {})
                yield fold, fit_system(self.config, *nothing)

    @property
    def _models(self) -> Output:
        return Output(self.inputs.exp / "models" / self.title, "train", self.stamp)

    def _scores(self, development: bool) -> Output:
        kind = "dev_scores" if development else "scores"
        return Output(self.inputs.exp / kind / self.title, "score", self.stamp)

    def _system(self, fold: Fold) -> Output:
        """Protocols have the same speaker folds, and so share their trained systems."""
        source = self.inputs.background or self.inputs.evaluated
        stamp = fingerprint(source.stamp, fold.background, self.config)
        return Output(self.inputs.exp / "systems" / self.name / fold.name, "train", stamp)

    def _fit(self, fold: Fold, skip_bad: bool) -> None:
        if not self.config.needs_background or (output := self._system(fold)).is_fresh:
            return
        data = (self.inputs.background or self.inputs.evaluated).data.subset(fold.background)
        logger.info("%s, %s: training on %d speakers", self.name, fold.name, len(data.spk2utt))
        with output.publish() as folder, scratch(folder) as work:
            frames = background_frames(self.config, data, work, skip_bad=skip_bad)
            store.save_system(fit_system(self.config, data, frames), folder)
            faults.record(frames.skipped, folder / "skipped", output.folder / "skipped")

    def _score(self, *, development: bool) -> None:
        if (output := self._scores(development)).is_fresh:
            return
        whole = (self.protocol.development if development else self.protocol.test).trials
        logger.info("%s: scoring %d %strials", self.title, len(whole), "development " * development)
        frames, scores = self.inputs.store(self.config), []
        for fold, system in self.systems():
            models = store.load_models(self._models.require() / f"{fold.name}.npz")
            if trials := fold.trial_list(development=development).trials:
                scores.append(score_trials(system, models, frames, trials))
        with output.publish() as folder:
            write_scores(folder / "scores", whole, np.concatenate(scores))

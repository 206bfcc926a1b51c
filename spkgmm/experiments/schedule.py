"""From a plan and a corpus to the jobs of each experiment, or the reason why it has none."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from spkgmm.artifacts.fingerprint import file_state, files_of, fingerprint
from spkgmm.errors import itemised
from spkgmm.experiments.comparison import Comparison
from spkgmm.experiments.corpus import Unavailable, Utterance, group, speech
from spkgmm.experiments.entrants import Entrant
from spkgmm.experiments.folds import build_protocol
from spkgmm.experiments.jobs import Job
from spkgmm.experiments.lists import Lists
from spkgmm.experiments.plan import SESSIONS, Experiment, Plan
from spkgmm.experiments.protocol import Protocol
from spkgmm.experiments.selection import Selection, count_frames, has_audio
from spkgmm.kaldi.tables import Table
from spkgmm.systems.config import SystemConfig

_AMPLE = 8  # speech frames for each component, of which any front end keeps at least one


class Schedule:
    def __init__(self, plan: Plan, selection: Selection, lists: Path, exp: Path) -> None:
        self.plan, self.selection, self.lists, self.exp = plan, selection, lists, exp
        self._protocols: dict[str, Protocol] = {}
        self.comparisons: dict[str, list[Comparison]] = {}
        self.skipped: dict[str, str] = {}
        for name, experiment in plan.experiments.items():
            try:
                self.comparisons[name] = self._comparisons(experiment)
            except Unavailable as reason:
                self.skipped[name] = str(reason)
        self.refuse(self.skipped)
        comparisons = [each for own in self.comparisons.values() for each in own]
        self.protocols = list({each.protocol.name: each.protocol for each in comparisons}.values())
        jobs = (job for each in comparisons for one in each.entrants.values() for job in one.jobs)
        # Experiments may share a job. If only one wants development scores, that one stands.
        by_folder = {job.folder: job for job in sorted(jobs, key=lambda job: job.develops)}
        self.jobs = list(by_folder.values())

    @cached_property
    def list_stamps(self) -> Table:
        """Of what each protocol's lists are made from. They carry other tools' tables too."""
        tables = [each.tables for each in self.selection.sources]
        foreign = {table for each in self.plan.systems.values() for table in each.tables}
        entries = [own.get(name, {}).values() for own in tables for name in sorted(foreign)]
        outside = [each.embeddings for each in self.plan.variants.values() if each.embeddings]
        files = {file for table in [*entries, outside] for row in table for file in files_of(row)}
        states = sorted((file, file_state(file)) for file in files)
        return {each.name: fingerprint(each.stamp, states) for each in self.protocols}

    @cached_property
    def job_stamps(self) -> Table:
        return {
            f"{job.name}/{job.lists.place}": fingerprint(
                self.list_stamps[job.lists.protocol], job.config
            )
            for job in self.jobs
        }

    def refuse(self, skipped: dict[str, str]) -> None:
        """Skipping is an error for an experiment asked for by name, or when it leaves nothing."""
        if skipped and (self.plan.only or len(skipped) == len(self.plan.experiments)):
            raise itemised(
                f"{self.selection.data.path} cannot support",
                (f"{name}: {reason}" for name, reason in skipped.items()),
                "Add what is missing, or choose other experiments.",
            )

    def _comparisons(self, experiment: Experiment) -> list[Comparison]:
        """The experiment's own and, where there are sessions, the one that measures them."""
        if not experiment.protocol or "matched" not in experiment.conditions:
            self.selection.corpus.require_languages()
        if not experiment.protocol:
            own = [self.plan.variants[name] for name in experiment.systems]
            if not has_audio(self.selection.data) or any(v.scores or v.embeddings for v in own):
                raise Unavailable("it compares frames of audio; add wav.scp, and no outside system")
            return []
        found = [self._compare(experiment)]
        if experiment.analysis == "mismatch":
            ours = tuple(name for name in experiment.systems if not self.plan.variants[name].scores)
            control = replace(experiment, analysis="sessions", protocol=SESSIONS, systems=ours)
            with suppress(Unavailable):  # the report then leads with the lack of sessions
                found.append(replace(self._compare(control), notes=[]))
        return found

    def _compare(self, experiment: Experiment) -> Comparison:
        protocol = self._protocol(experiment.protocol)
        entrants: dict[tuple[str, int], Entrant] = {}
        notes, obstacle = list(protocol.notes), "it has no system"
        for name in experiment.systems:
            try:
                entrants |= self._entrants(name, experiment, protocol, notes)
            except Unavailable as reason:
                notes.append(f"{name} was not run: {reason}.")
                obstacle = str(reason)
        if not entrants:
            raise Unavailable(obstacle)
        if experiment.full_components:
            notes.append("--full also tries other mixture counts, and chooses in development.")
        return Comparison(experiment, protocol, entrants, [*notes, *experiment.notes])

    def _entrants(
        self, name: str, experiment: Experiment, protocol: Protocol, notes: list[str]
    ) -> dict[tuple[str, int], Entrant]:
        variant = self.plan.variants[name]
        if variant.scores:
            files = {Path(variant.scores.replace("{fold}", each.name)) for each in protocol.folds}
            return {(name, 0): Entrant(name, protocol, outside_files=tuple(sorted(files)))}
        config = self.plan.systems[name]
        if config.needs_background and protocol.no_background and not variant.is_built_in:
            raise Unavailable(protocol.no_background)
        if config.rates and not has_audio(self.selection.data):
            raise Unavailable("it needs the audio; add wav.scp, or give --kaldi-feats")
        if settings := ", ".join(f"{key} = {value}" for key, value in variant.overrides.items()):
            notes.append(f"{name} runs with {settings}.")
        wanted = sorted({*experiment.components} or {config.components})
        fewest = self._fewest_frames(config, protocol, wanted[-1])
        counts = sorted({_halved_to(count, fewest) for count in wanted})
        if counts != wanted:
            notes.append(
                f"{name} has at most {counts[-1]} components, not {wanted[-1]}: one of its "
                f"mixtures has only {fewest} frames to learn from."
            )
        entrants = {}
        for count in counts:
            is_resized = bool(experiment.components) or counts != wanted
            label = f"{name}@{count}" if is_resized else name
            sized = variant.config(components=count) if is_resized else config
            jobs = []
            for fold in protocol.folds:
                lists = Lists(self.lists, fold.name, protocol.name)
                # Without a background, a system learns nothing from the data that it is given.
                data = lists.background if fold.background else lists / "enroll"
                develops = len(counts) > 1 and any(block.development for block in fold.blocks)
                jobs.append(Job(self.exp, label, sized, lists, data, develops, variant.is_built_in))
            entrants[name, count] = Entrant(name, protocol, tuple(jobs))
        return entrants

    def _protocol(self, name: str) -> Protocol:
        if name not in self._protocols:
            selection, plan = self.selection, self.plan.protocols[name]
            corpora = selection.corpus, selection.background_corpus
            stamp = fingerprint(selection.stamp, self.lists.resolve())
            self._protocols[name] = build_protocol(name, plan, *corpora, stamp)
        return self._protocols[name]

    def _fewest_frames(self, config: SystemConfig, protocol: Protocol, components: int) -> int:
        """The least speech that any one mixture is fitted to, if that is below `components`."""
        scant = [
            [each.id for each in utterances]
            for utterances in self._fitted_to(config, protocol)
            if speech(utterances) < _AMPLE * components
        ]
        if not scant:
            return components
        data = self.selection.data.subset(utt for utts in scant for utt in utts)
        frames, _ = count_frames(data, config, self.exp)
        amounts = (sum(frames.get(utt, 0) for utt in utts) for utts in scant)
        return min(filter(None, amounts), default=components)

    def _fitted_to(self, config: SystemConfig, protocol: Protocol) -> Iterator[Sequence[Utterance]]:
        if config.needs_background and not self.selection.background:
            yield from (fold.background for fold in protocol.folds)
        if any(hasattr(each, "em") and not each.ubm_options for each in config.back_ends):
            for model in protocol.enrolments.values():
                yield from group(model.utterances, lambda each: each.language).values()


def _halved_to(count: int, most: int) -> int:
    while count > most:
        count //= 2
    return count

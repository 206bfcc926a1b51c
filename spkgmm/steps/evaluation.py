"""Evaluate a score file against its trial list, overall and by language."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from spkgmm.arrays import Bools, Ints
from spkgmm.datadir.directory import DataDir
from spkgmm.errors import SpkgmmError, examples
from spkgmm.evaluation.cells import TrialLanguages, cell_masks
from spkgmm.evaluation.defaults import DEFAULT_PRIOR
from spkgmm.evaluation.figures import Figures, measure
from spkgmm.evaluation.names import resolve_ids
from spkgmm.evaluation.scores import read_scores
from spkgmm.evaluation.trials import Trials, read_trials

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """The figures of all trials and, where languages were given, of parts of them.

    `language_pairs` is keyed by enrolment and test language, and `cells` by `matched`, `cross`,
    `worst` and `best`. A part without both targets and non-targets has no entry.
    """

    prior: float
    overall: Figures
    language_pairs: dict[tuple[str, str], Figures] = field(default_factory=dict)
    cells: dict[str, Figures] = field(default_factory=dict)


def evaluate(
    trials: Path | str,
    scores: Path | str,
    *,
    prior: float = DEFAULT_PRIOR,
    enroll_data: Path | str | None = None,
    test_data: Path | str | None = None,
) -> Evaluation:
    """Join scores to labelled trials and measure them, by language if given both sides' data."""
    if not 0 < prior < 1:
        raise SpkgmmError(f"the prior is {prior}; give a probability between 0 and 1")
    if (enroll_data is None) != (test_data is None):
        raise SpkgmmError("figures by language need both --enroll-data and --test-data; give both")
    listed = read_trials(Path(trials))
    is_target = _labels(listed, Path(trials))
    values = read_scores(Path(scores), listed)
    overall = measure(values, is_target, listed.test_index, prior=prior)
    if enroll_data is None or test_data is None:
        return Evaluation(prior, overall)

    def measure_part(chosen: Bools | Ints) -> Figures:
        return measure(values[chosen], is_target[chosen], listed.test_index[chosen], prior=prior)

    languages = _languages(listed, DataDir.read(enroll_data), DataDir.read(test_data))
    pairs = {pair: measure_part(chosen) for pair, chosen in languages.pairs(is_target)}
    cells = {
        name: measure_part(mask) for name, mask in cell_masks(is_target, languages.same).items()
    }
    if left := len(listed) - sum(part.targets + part.nontargets for part in pairs.values()):
        log.info("%d trial(s) are in language pairs that lack targets or non-targets", left)
    return Evaluation(prior, overall, pairs, cells)


def _labels(trials: Trials, path: Path) -> Bools:
    if trials.is_target is None:
        raise SpkgmmError(
            f"{path} has no labels; add target or nontarget to each trial (under a header, in a "
            "column named targettype)"
        )
    if trials.is_target.all() or not trials.is_target.any():
        absent = "non-target" if trials.is_target[0] else "target"
        raise SpkgmmError(f"{path} has no {absent} trials; error rates need some of each kind")
    return trials.is_target


def _languages(trials: Trials, enrolment: DataDir, test: DataDir) -> TrialLanguages:
    """A model is a speaker of the enrolment data or, as in VoxCeleb, one of its utterances."""
    utt2lang = enrolment.require("utt2lang")
    of_model = {utt: {utt2lang[utt]} for utt in enrolment.utt2spk}
    of_model |= {spk: {utt2lang[utt] for utt in utts} for spk, utts in enrolment.spk2utt.items()}
    of_test = test.require("utt2lang")
    models = _resolved(trials.models, set(of_model), enrolment, "--enroll-data")
    tests = _resolved(trials.tests, set(test.utt2spk), test, "--test-data")
    return TrialLanguages.of(
        trials, [of_model[key] for key in models], [of_test[key] for key in tests]
    )


def _resolved(names: list[str], ids: set[str], data: DataDir, option: str) -> list[str]:
    audio = data.tables.get("wav.scp", {})
    resolved = resolve_ids(names, {key: audio.get(key, "") for key in ids})
    if unknown := [name for name in resolved if name not in ids]:
        raise SpkgmmError(
            f"{data.locate('utt2spk')} lacks {len(unknown)} id(s) of the trial list: "
            f"{examples(unknown)}; give {option} the directory that the list was made for"
        )
    return resolved

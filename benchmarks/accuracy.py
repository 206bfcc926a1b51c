#!/usr/bin/env python3
"""Error rates under language mismatch: of the presets, or of `supervector` less each part.

Every figure is `clean test / test through a random equaliser with noise`.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path
from tempfile import TemporaryDirectory

import accuracy_sets as sets
import numpy as np

import spkgmm
from spkgmm.arrays import Floats
from spkgmm.evaluation import metrics
from spkgmm.evaluation.cells import cell_masks
from spkgmm.evaluation.jackknife import Estimate, Jackknife
from spkgmm.evaluation.scores import read_scores
from spkgmm.systems.config import load_config

CONDITIONS = ("clean", "channel")
PRESETS = ("default", "supervector", "ivector", "gmm-ubm")
ABLATIONS: dict[str, dict[str, object]] = {
    "`supervector`": {},
    "with 25 ms frames": {"frame_length": 25, "num_mel_bins": 36},
    "with the mel scale": {"mel_corner": 700},
    "with mean normalisation": {"normalise": "utterance"},
    "with Kaldi's energy VAD": {"vad": "energy"},
    "with sharp posteriors": {"posterior_scale": 1},
    "without the subspace": {"rank": 0},
    "without the language weight": {"language_weight": 0},
    "without channel copies": {"channels": 0},
    "without speed copies": {"speeds": []},
    "without S-norm": {"method": "none"},
}


@dataclass(frozen=True)
class Scored:
    """One system's scores for each condition, pooled over the folds of one set."""

    folds: Sequence[sets.Fold]
    scores: Mapping[str, Floats]

    def equal_error_rates(self, cell: str) -> list[Estimate]:
        models = np.vstack([np.array(f.model_labels)[f.trials.model_index] for f in self.folds])
        tests = np.vstack([np.array(f.test_labels)[f.trials.test_index] for f in self.folds])
        is_target, same_language = (models == tests).T
        names, speakers = np.unique([models[:, 0], tests[:, 0]], return_inverse=True)
        mask = cell_masks(is_target, same_language)[cell]
        return [
            Jackknife(len(names)).equal_error_rate(each[mask], is_target[mask], *speakers[:, mask])
            for each in self.scores.values()
        ]

    def eer(self, cell: str) -> str:
        return " / ".join(f"{each.value:.2f}" for each in self.equal_error_rates(cell))

    def cllr(self) -> str:
        is_target = np.concatenate([fold.trials.is_target for fold in self.folds])
        sides = [(each[is_target], each[~is_target]) for each in self.scores.values()]
        return " / ".join(f"{metrics.cllr(*s):.2f} ({metrics.min_cllr(*s):.2f})" for s in sides)


def run(folds: Sequence[sets.Fold], system: str, settings: Mapping[str, object]) -> Scored:
    scores: dict[str, list[Floats]] = {condition: [] for condition in CONDITIONS}
    for fold in folds:
        with TemporaryDirectory(dir=fold.folder) as name:
            trained, models, output = (Path(name, part) for part in ("system", "models", "scores"))
            spkgmm.train(fold.folder / "background", trained, system=system, settings=settings)
            spkgmm.enroll(trained, fold.folder / "enroll", models)
            for condition in CONDITIONS:
                spkgmm.score(
                    trained, models, fold.folder / condition, fold.folder / "trials", output
                )
                scores[condition].append(read_scores(output, fold.trials))
    return Scored(folds, {condition: np.concatenate(each) for condition, each in scores.items()})


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def compare_presets(named_sets: Mapping[str, Sequence[sets.Fold]], systems: Sequence[str]) -> None:
    heading("Set", "System", "Matched EER", "Cross EER", "Worst-cell EER", "Cllr (minimum)")
    for name, folds in named_sets.items():
        for system in systems:
            scored = run(folds, system, {})
            cross = ["", ""] if name == "AN4" else [scored.eer("cross"), scored.eer("worst")]
            cllr = scored.cllr() if load_config(system).calibrate else ""
            row(name, f"`{system}`", scored.eer("matched"), *cross, cllr)


def ablate(named_sets: Mapping[str, Sequence[sets.Fold]]) -> None:
    columns = [
        ("Phrases", "cross"),
        ("Phrases", "worst"),
        ("Words apart", "cross"),
        ("Words apart", "worst"),
        ("AN4", "matched"),
    ]
    heading(
        "System", *(f"{name}: {cell}" for name, cell in columns), "Mean change from `supervector`"
    )
    done = {
        title: {
            name: run(named_sets[name], "supervector", settings | {"calibrate": False})
            for name in dict(columns)
        }
        for title, settings in ABLATIONS.items()
    }
    for title, scored in done.items():
        changes = [
            ours - theirs
            for name, cell in columns
            for ours, theirs in zip(
                scored[name].equal_error_rates(cell),
                done["`supervector`"][name].equal_error_rates(cell),
                strict=True,
            )
        ]
        low, high = np.divide(reduce(add, changes).interval or (0, 0), len(changes))
        change = f"{low:+.2f} to {high:+.2f}" if low or high else ""
        row(title, *(scored[name].eer(cell) for name, cell in columns), change)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ablation", action="store_true", help="take the default's main stream apart"
    )
    parser.add_argument("--systems", nargs="+", default=PRESETS, help="presets or TOML files")
    parser.add_argument("dspspeech", type=Path, help="DSPSpeech-20: the folder with speech_data")
    parser.add_argument("an4", type=Path, help="AN4: the folder with wav")
    parser.add_argument("work", type=Path, help="a folder for the data directories")
    args = parser.parse_args()
    work = args.work.resolve()
    named_sets = {
        "Phrases": sets.dspspeech(args.dspspeech, work, words_apart=False),
        "Words apart": sets.dspspeech(args.dspspeech, work, words_apart=True),
        "AN4": sets.an4(args.an4, work),
    }
    if args.ablation:
        ablate(named_sets)
    else:
        compare_presets(named_sets, args.systems)
        compare_presets(sets.synthetic(work), ["default", "gmm-ubm"])


if __name__ == "__main__":
    main()

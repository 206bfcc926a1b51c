"""Who speaks in each trial, for lists that do not say."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from os.path import commonprefix

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from spkgmm.arrays import Bools, Ints
from spkgmm.evaluation.trials import Trials

_DELIMITER = re.compile(r"[-_/\\]")


@dataclass(frozen=True, eq=False)
class SpeakerTrials:
    """Labelled trials, and the speaker, numbered from 0, of each model and each test."""

    model_index: Ints
    test_index: Ints
    is_target: Bools
    of_model: Ints
    of_test: Ints
    speakers: int


def infer_speakers(
    trials: Trials, is_target: Bools, labels: Iterable[Sequence[Hashable]] = ()
) -> SpeakerTrials:
    """Models and tests that a chain of target trials joins are one person.

    So are those that share one of the `labels` (given for the models and then the tests), a name
    or the start of a name, unless that would put one person on both sides of a non-target trial.
    """
    names, models = trials.models + trials.tests, len(trials.models)

    def same_speaker_trials(speakers: Ints) -> int:
        return np.sum(speakers[trials.model_index] == speakers[models:][trials.test_index])

    links = trials.model_index[is_target], models + trials.test_index[is_target]
    speakers = _components(len(names), *links)
    expected = same_speaker_trials(speakers)
    for keys in chain(labels, [names], _prefixes(names)):
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        count = int(speakers.max()) + 1
        key_nodes = count + np.array([numbers[key] for key in keys])
        merged = _components(count + len(numbers), speakers, key_nodes)[speakers]
        if merged.max() < speakers.max() and same_speaker_trials(merged) == expected:
            speakers = merged
    of_model, of_test = np.split(speakers, [models])
    return SpeakerTrials(
        trials.model_index, trials.test_index, is_target, of_model, of_test, int(speakers.max()) + 1
    )


def _prefixes(names: list[str]) -> Iterator[list[tuple[str, ...]]]:
    """Kaldi's ids start with the speaker, and so do VoxCeleb's paths."""
    shared = len(commonprefix(names))  # noqa: RUF071 - ids too, not only paths
    fields = [_DELIMITER.split(name[shared:], 2) for name in names]
    for depth in (1, 2):
        yield [tuple(each[:depth]) for each in fields]


def _components(nodes: int, first: Ints, second: Ints) -> Ints:
    graph = coo_array((np.ones(len(first), bool), (first, second)), (nodes, nodes))
    return connected_components(graph, directed=False)[1]

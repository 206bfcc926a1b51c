"""Grouping the embeddings of a recording's overlapping windows by speaker.

Clusters are merged while they lie hardly further apart than the windows inside them. That needs no
calibration, and is little moved by what the whole recording shares, such as its room or bandwidth.
"""

import numpy as np

from spkgmm.arrays import Bools, Floats, Ints
from spkgmm.models.projections import unit_length

_FIRST_COUNTS = 24, 64, 160
_LINKED_WINDOWS, _BLOCK = 1500, 32
_REPEAT = 0.7  # times the distance between windows that overlap by half
_WINDOWS_PER_CLUSTER = 6
_MIN_WINDOWS = 4
_CHANCE = 3.0  # over its size: how far chance alone sets a cluster apart
_MANY_WINDOWS = 200  # fewer give chance less to choose from
_MAX_SIZE = 40  # more windows prove no more, as one speaker's moods differ too
_UNEVEN = 0.3  # a small cluster beside a large one is often its speaker, putting on a voice
_PRIOR_PAIRS = 2
_MAX_SPREAD = 1.1  # times the local one; or a cluster that took in two people would take in all
_APART = 0.6  # chosen on LibriSpeech's dev-clean (16 and 8 kHz) and train-clean-5, and on AN4
_GMM_SCALE = 0.52


def cluster(embeddings: Floats, speakers: int | None, *, by_network: bool) -> Ints:
    """A cluster (N,) for each unit vector (N, D). Only neighbouring windows may overlap."""
    fresh = embeddings[~_is_repeat(embeddings)]
    most = len(fresh) // _WINDOWS_PER_CLUSTER
    for count in _FIRST_COUNTS:
        first = _first_clusters(fresh, max((speakers or 1) + 1, min(count, most)))
        labels = _merged(fresh, first, speakers, by_network)
        if count >= most or labels.max() < count / 2:  # or it may have begun with too few
            break
    return _nearest(embeddings, centroids(fresh, labels))


def centroids(embeddings: Floats, labels: Ints) -> Floats:
    return unit_length(_sums(embeddings, labels))


def _nearest(embeddings: Floats, centres: Floats) -> Ints:
    return (embeddings @ centres.T).argmax(axis=1)


def _is_repeat(embeddings: Floats) -> Bools:
    """Audio that is played again would make tight clusters, each passing for a speaker."""
    is_repeat = np.zeros(len(embeddings), bool)
    if len(embeddings) > _MANY_WINDOWS:
        overlapping = np.median(np.vecdot(embeddings[1:], embeddings[:-1]))
        for start in range(_BLOCK, len(embeddings), _BLOCK):
            closest = (embeddings[start : start + _BLOCK] @ embeddings[: start - 1].T).max(axis=1)
            is_repeat[start : start + _BLOCK] = 1 - closest < _REPEAT * (1 - overlapping)
    return is_repeat


def _first_clusters(embeddings: Floats, count: int) -> Ints:
    """Ward's linkage, on an even sample so that memory stays bounded."""
    from scipy.cluster.hierarchy import fcluster, ward

    sample = embeddings[:: 1 + len(embeddings) // _LINKED_WINDOWS]
    if len(sample) < 2:
        return np.zeros(len(embeddings), int)
    cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
    labels = fcluster(ward(np.sqrt(np.abs(1 - cosines))), count, "maxclust")
    return _nearest(embeddings, centroids(sample, labels))


def _merged(embeddings: Floats, labels: Ints, speakers: int | None, by_network: bool) -> Ints:
    fewest = speakers or 1
    labels = _settled(embeddings, labels, fewest)
    while labels.max() >= fewest:
        separations = _separations(embeddings, labels, by_network)
        if speakers is None and separations.min() > _APART:
            break
        kept, merged = np.unravel_index(separations.argmin(), separations.shape)
        labels = _settled(embeddings, np.where(labels == merged, kept, labels), fewest)
    return labels


def _settled(embeddings: Floats, labels: Ints, fewest: int) -> Ints:
    """Spherical k-means, which dissolves small clusters while more than `fewest` are left."""
    for _ in range(10):
        sizes = np.unique(labels, return_counts=True)[1]
        kept = sizes >= min(_MIN_WINDOWS, np.sort(sizes)[-fewest:][0])
        earlier, labels = labels, _nearest(embeddings, centroids(embeddings, labels)[kept])
        if (labels == earlier).all():
            break
    return np.unique(labels, return_inverse=True)[1]


def _separations(embeddings: Floats, labels: Ints, by_network: bool) -> Floats:
    """(K, K): by how much windows of two clusters differ more than windows of one."""
    sums, sizes = _sums(embeddings, labels), np.bincount(labels)
    cosines = sums @ sums.T - np.diag(sizes)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    for neighbours in ((labels[1:], labels[:-1]), (labels[:-1], labels[1:])):  # they share audio
        np.subtract.at(cosines, neighbours, np.vecdot(embeddings[1:], embeddings[:-1]))
        np.subtract.at(pairs, neighbours, 1)
    distances = 1 - cosines / np.maximum(pairs, 1)
    spreads = np.minimum(np.diag(distances), _MAX_SPREAD * _local_spreads(embeddings, labels))
    spreads = np.maximum(spreads, 0.1)
    within = np.add.outer(spreads, spreads) / 2
    chance = _CHANCE * np.sqrt(min(len(labels) / _MANY_WINDOWS, 1)) / np.minimum(sizes, _MAX_SIZE)
    # A GMM's vectors of so little speech are mostly noise, so only the rest can differ.
    scale = within**2 if by_network else _GMM_SCALE * np.maximum(1 - within, 0.01)
    separations = (distances - within) / scale - np.add.outer(chance, chance)
    separations -= _UNEVEN * (1 - np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    np.fill_diagonal(separations, np.inf)
    return separations


def _local_spreads(embeddings: Floats, labels: Ints) -> Floats:
    """(K,): how much windows differ inside one turn, which no wrong merge can inflate."""
    in_turn = labels[2:] == labels[:-2]
    distances = 1 - np.vecdot(embeddings[2:], embeddings[:-2])
    counts, sums = (
        np.bincount(labels[2:], each, labels.max() + 1) for each in (in_turn, in_turn * distances)
    )
    return (sums + _PRIOR_PAIRS) / (counts + _PRIOR_PAIRS)


def _sums(embeddings: Floats, labels: Ints) -> Floats:
    return (np.unique(labels)[:, None] == labels).astype(np.float32) @ embeddings

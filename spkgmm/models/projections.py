"""Linear projections of labelled vectors: LDA, WCCN and nuisance attribute projection."""

import numpy as np

from spkgmm.arrays import Floats, Ints


def unit_length(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def class_means(vectors: Floats, classes: Ints) -> Floats:
    """The mean (K, D) of each of the classes 0 to K - 1."""
    members = np.split(np.argsort(classes, kind="stable"), np.cumsum(np.bincount(classes))[:-1])
    return np.stack([vectors[rows].mean(axis=0) for rows in members])


def within_class(vectors: Floats, classes: Ints) -> Floats:
    """Each vector less the mean of its class."""
    means = class_means(vectors, classes)[classes]
    return np.subtract(vectors, means, out=means)


def covariance(centred: Floats) -> Floats:
    return centred.T @ centred / len(centred)


def principal_axes(centred: Floats, rank: int) -> tuple[Floats, Floats]:
    """The leading axes (R, D) of many long vectors, and the variances (R,) along them.

    Randomised subspace iteration (Halko, Martinsson and Tropp, 2011), so time is linear in both
    sizes. The random start does not depend on the order of the vectors.
    """
    width = min(rank + 20, *centred.shape)
    axes = np.random.default_rng(0).standard_normal((width, centred.shape[1]), np.float32)
    for _ in range(3):
        axes = _orthonormal((axes @ centred.T) @ centred)
    variances, rotation = np.linalg.eigh(covariance((centred @ axes.T).astype(np.float64)))
    leading = slice(-1, -rank - 1, -1)
    return rotation.T[leading].astype(axes.dtype) @ axes, np.maximum(variances[leading], 0)


def whitening(spread: Floats) -> Floats:
    """The matrix W for which W' spread W is the identity."""
    variances, axes = np.linalg.eigh(spread)
    return axes / np.sqrt(np.maximum(variances, 1e-6 * variances[-1] + 1e-12))


def wccn(vectors: Floats, classes: Ints, shrinkage: float) -> Floats:
    """Within-class covariance normalisation (Hatch, Kajarekar and Stolcke, 2006), as (D, D).

    `shrinkage` mixes in the average total variance, which few classes and vectors need.
    """
    within = covariance(within_class(vectors, classes))
    sphere = np.eye(len(within)) * vectors.var(axis=0).mean()
    return whitening((1 - shrinkage) * within + shrinkage * sphere)


def lda(vectors: Floats, classes: Ints, dim: int, shrinkage: float) -> Floats:
    """Whiten within classes, and keep the `dim` directions that part them most, as (D, dim)."""
    whiten = wccn(vectors, classes, shrinkage)
    means = class_means(vectors, classes)[classes] - vectors.mean(axis=0)
    axes = np.linalg.eigh(covariance(means @ whiten))[1]
    return whiten @ axes[:, ::-1][:, : min(dim, max(classes.max(), 1))]


def nuisance_projection(vectors: Floats, classes: Ints, rank: int) -> Floats:
    """Remove the `rank` directions that vary most within classes (Solomonoff et al., 2005)."""
    axes = np.linalg.eigh(covariance(within_class(vectors, classes)))[1][:, ::-1][:, :rank]
    return np.eye(len(axes)) - axes @ axes.T


def _orthonormal(rows: Floats) -> Floats:
    """Rows that span the same space, through the Gram matrix: far quicker than QR."""
    precise = rows.astype(np.float64)
    energies, mixing = np.linalg.eigh(precise @ precise.T)
    kept = energies > 1e-12 * energies[-1]
    return ((mixing[:, kept] / np.sqrt(energies[kept])).T @ precise).astype(rows.dtype)

"""Toledo-Ronen and Aronowitz's two measures that need no diarization, and an extension to any count."""

import numpy as np

from eigenturn.numeric.arrays import Floats

MOST_AXES = 12
VECTORS_PER_AXIS = 4  # with fewer, the last eigenvalues fall steeply by chance
LONE_VOICE_SCALE = 0.25  # brings a clean monologue level with a clean dialogue, in simulation


def spectral_ratio(eigenvalues: Floats, axes: int = 1) -> float | None:
    """The largest of λ₁/λ₂, λ₂/λ₃ and so on, up to `axes` ratios: k voices span k - 1 axes.

    None where the vectors span too little to tell.
    """
    spanned = eigenvalues[eigenvalues > max(1e-6 * eigenvalues.max(initial=0), 1e-9)][: axes + 1]
    return float((spanned[:-1] / spanned[1:]).max()) if len(spanned) > 1 else None


def any_count_ratio(eigenvalues: Floats, n_vectors: int, uncentred: Floats | None = None) -> float | None:
    """One voice spans no axis about its own mean, so it shows only in the `uncentred` eigenvalues."""
    ratio = spectral_ratio(eigenvalues, int(np.clip(n_vectors // VECTORS_PER_AXIS, 2, MOST_AXES)) - 1)
    lone = None if uncentred is None else spectral_ratio(uncentred)
    return ratio if ratio is None or lone is None else max(ratio, LONE_VOICE_SCALE * lone)


def eigenvalue_spread(largest: float, variance: float, rank: int) -> float | None:
    """λ₁ over the mean of the other eigenvalues that are not zero. All of them add up to `variance`."""
    rest = variance - largest
    return largest * (rank - 1) / rest if rank > 1 and rest > max(1e-6 * variance, 1e-9) else None

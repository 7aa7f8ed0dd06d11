"""What turns segments of frames into embeddings, and how those are pooled. On NumPy and on torch."""

from typing import NamedTuple, Protocol

from array_api_compat import device

from eigenturn.numeric.arrays import Array, namespace, slices, unit_length

WINDOW = 25  # frames; the mean of such short segments' embeddings is better than one of a long stretch
WINDOWS_AT_ONCE = 512
PURITY_POWER = 2


class Embedded(NamedTuple):
    """Two unit vectors for each segment, each (n_segments, n_dimensions)."""

    vectors: Array
    """From all the bands that the embedder takes. They compare only with others of the same embedder."""
    telephone: Array
    """From the telephone band, as windows would give them. Any two compare, so users get these."""


class Embedder(Protocol):
    @property
    def n_bands(self) -> int:
        """How many of the filterbank's bands it takes, from the lowest."""

    @property
    def dimension(self) -> int:
        """Of `Embedded.vectors`."""

    def __call__(self, frames: Array, weights: Array) -> Embedded:
        """Relative log powers as (n_segments, n_frames, n_bands), and what each frame counts for.

        `weights` is (n_segments, n_frames). Padding has weight 0, and may hold any finite values.
        """


def pool(vectors: Array, weights: Array) -> Array:
    """The length-normalised weighted sums of (..., n_segments, n_dimensions); zero where all weights are.

    `weights` is (..., n_sums, n_segments).
    """
    return unit_length(weights @ vectors)


def purity_weights(own_frames: Array, lengths: Array) -> Array:
    """What segments count for in a speaker's embedding, where `own_frames` of their frames are the speaker's.

    The other frames may be someone else's, so the weight falls faster than the share.
    """
    return own_frames * (own_frames / lengths) ** PURITY_POWER


def embed_utterances(embedder: Embedder, frames: Array, weights: Array) -> Array:
    """One embedding for each of (batch, n_frames, n_bands), pooled from its windows by their `weights`."""
    xp = namespace(frames)
    batch, n_frames, n_bands = frames.shape
    missing = -n_frames % WINDOW
    padding = xp.zeros((batch, missing, n_bands), dtype=frames.dtype, device=device(frames))
    frames = xp.concat([frames, padding], axis=1).reshape(-1, WINDOW, n_bands)
    weights = xp.concat([weights, padding[..., 0]], axis=1).reshape(-1, WINDOW)

    totals = xp.sum(weights, axis=1)
    used = xp.nonzero(totals)[0]
    vectors = xp.zeros((len(frames), embedder.dimension), dtype=frames.dtype, device=device(frames))
    for part in slices(len(used), WINDOWS_AT_ONCE):
        windows = used[part]
        vectors[windows] = embedder(frames[windows], weights[windows]).vectors
    return pool(vectors.reshape(batch, -1, embedder.dimension), totals.reshape(batch, 1, -1))[:, 0]

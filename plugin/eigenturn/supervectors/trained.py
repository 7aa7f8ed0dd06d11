"""The extractor whose features, UBMs and projection are trained together to tell speakers apart."""

from dataclasses import dataclass

from eigenturn.features import FrameMap
from eigenturn.numeric.arrays import Array, contiguous, namespace
from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.embedder import WINDOW, Embedded, Embedder
from eigenturn.supervectors.encoder import Encoder
from eigenturn.supervectors.frame_model import FrameModel
from eigenturn.supervectors.statistics import Statistics
from eigenturn.supervectors.wccn import Wccn


@dataclass(frozen=True)
class Branch:
    """A few small UBMs side by side, each on its own view of the frames.

    `projection` takes their MAP offsets, end to end, to the embedding space.
    """

    frames: FrameMap
    ubms: Gmm
    projection: Array
    relevance: float

    def __call__(self, frames: Array, weights: Array) -> Array:
        """(n_segments, n_frames, n_bands) and (n_segments, n_frames) to (n_segments, n_dimensions)."""
        return self.project(self.statistics(frames, weights))

    def views(self, mapped: Array) -> Array:
        """(..., n_frames, n_ubms * n_features) as (..., n_ubms, n_frames, n_features)."""
        n_ubms, _, n_features = self.ubms.means.shape
        return namespace(mapped).moveaxis(mapped.reshape(*mapped.shape[:-1], n_ubms, n_features), -2, -3)

    def statistics(self, frames: Array, weights: Array) -> Statistics:
        # All segments as one, because a few large products are much faster than many small ones.
        views = contiguous(self.views(self.frames(frames.reshape(-1, frames.shape[-1]))))
        posteriors = self.ubms.posteriors(views) * weights.reshape(-1, 1)

        def by_segment(rows: Array) -> Array:
            return rows.reshape(len(rows), *weights.shape, -1).swapaxes(0, 1)

        return Statistics.of(by_segment(views), by_segment(posteriors))

    def project(self, statistics: Statistics) -> Array:
        """Statistics with leading axes (n_segments, n_ubms) to (n_segments, n_dimensions)."""
        offsets = statistics.offsets(self.ubms, self.relevance)
        return offsets.reshape(len(offsets), -1) @ self.projection

    def first_ubm(self) -> FrameModel:
        ubm = Gmm(self.ubms.weights[0], self.ubms.means[0], self.ubms.variances[0])
        n_features = ubm.means.shape[1]
        return FrameModel(FrameMap(self.frames.weights[:, :n_features], self.frames.bias[:n_features]), ubm)


@dataclass(frozen=True)
class TelephoneEmbedder:
    """The embedder of the telephone band. The frameworks' torch module holds whatever this holds."""

    branch: Branch
    wccn: Wccn

    @property
    def n_bands(self) -> int:
        return self.branch.frames.n_inputs

    @property
    def dimension(self) -> int:
        return self.wccn.matrix.shape[1]

    def __call__(self, frames: Array, weights: Array) -> Embedded:
        projections = self.branch(frames, weights)
        return Embedded(self.wccn(projections), self.as_of_windows(projections, weights))

    def as_of_windows(self, projections: Array, weights: Array) -> Array:
        """The unit vectors that longer segments would have if they were pooled from windows.

        A projection grows with the root of its number of frames, and the mean that WCCN takes off does not.
        """
        n_frames = weights.sum(-1).clip(min=WINDOW)
        return self.wccn(projections * (WINDOW / n_frames[:, None]) ** 0.5)


@dataclass(frozen=True)
class WidebandEmbedder:
    """Adds the projection of a `branch` on all bands to that of the telephone band, or of `base`."""

    telephone: TelephoneEmbedder
    branch: Branch
    wccn: Wccn
    base: Branch | None = None

    @property
    def n_bands(self) -> int:
        return self.branch.frames.n_inputs

    @property
    def dimension(self) -> int:
        return self.wccn.matrix.shape[1]

    def __call__(self, frames: Array, weights: Array) -> Embedded:
        narrow = self.telephone.branch(frames, weights)
        both = (self.base(frames, weights) if self.base else narrow) + self.branch(frames, weights)
        return Embedded(self.wccn(both), self.telephone.as_of_windows(narrow, weights))


@dataclass(frozen=True)
class SpeakerModel:
    """The trained arrays. Only training reads the fields; the rest ask for an embedder or a frame model."""

    narrow: Branch
    wide: Branch
    narrow_whitening: Wccn
    wide_whitening: Wccn
    encoder: Encoder | None = None
    wide_base: Branch | None = None  # what `wide` was trained with, if `narrow` has since been adapted alone

    @property
    def telephone(self) -> TelephoneEmbedder:
        return TelephoneEmbedder(self.narrow, self.narrow_whitening)

    def embedder(self, wide: bool) -> Embedder:
        return (
            WidebandEmbedder(self.telephone, self.wide, self.wide_whitening, self.wide_base)
            if wide
            else self.telephone
        )

    def frame_model(self, wide: bool) -> FrameModel:
        """For resegmentation. A branch's first UBM serves, so that none has to be trained for it."""
        return (self.wide if wide else self.narrow).first_ubm()

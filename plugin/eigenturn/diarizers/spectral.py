"""Spingarn's system: spectral clustering of utterance supervectors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenturn.clustering.affinity import cosine_distances, gaussian_affinity
from eigenturn.clustering.manifolds import Manifold
from eigenturn.clustering.resegmentation import Resegmentation, after_pause
from eigenturn.clustering.spectral import (
    USUAL_MOST,
    cluster_rows,
    eigengap_count,
    nearest_cluster,
    spectrum,
    thinned,
)
from eigenturn.confidence.scatter import Scatter
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints, gapless, unit_length
from eigenturn.supervectors.extractor import SupervectorExtractor
from eigenturn.supervectors.statistics import AlignedFrames
from eigenturn.turns import FrameClock, Seconds, SpeakerCount

UTTERANCES_PER_SPEAKER = 6


@dataclass(frozen=True)
class SpectralMethod(Method):
    """Cuts speech into utterances, and clusters their supervectors by the affinity's eigenvectors.

    Beyond the publication: long utterances are cut in segments and turns are resegmented, so a change
    of speaker needs no pause. A test of how evenly supervectors scatter finds a lone speaker, or
    two in one cluster. A `manifold` stands in for the eigenvectors; the count is found as before.
    """

    extractor: SupervectorExtractor
    resegmentation: Resegmentation | None
    distances: Callable[[Floats], Floats] = cosine_distances
    manifold: Manifold | None = None
    neighbour: int = 7
    kernel_width: float = 0.3
    lone_below: float = 0.17
    mixed_above: float = 0.26
    min_utterance: Seconds = 0.5
    max_utterance: Seconds = 5.0
    segment: Seconds = 2.0

    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        _, utterance_of_frame, supervectors = self._utterances(spectrogram, speech)
        return Scatter.of_stretches(supervectors, np.bincount(utterance_of_frame))

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        aligned, utterance_of_frame, supervectors = self._utterances(spectrogram, speech)
        labels = self.cluster(supervectors, count)[utterance_of_frame]
        if self.resegmentation:
            labels = self.resegmentation(
                aligned, labels, after_pause(np.flatnonzero(speech)), spectrogram.clock
            )
        return Labelling(labels, Scatter.of_stretches(supervectors, np.bincount(utterance_of_frame)))

    def cluster(self, supervectors: Floats, count: SpeakerCount) -> Ints:
        if count.most == 1 or (count.least == 1 and _unevenness(supervectors) < self.lone_below):
            return np.zeros(len(supervectors), int)
        # An eigengap among a handful of utterances is chance.
        most = max(count.least, 2, min(count.most or USUAL_MOST, len(supervectors) // UTTERANCES_PER_SPEAKER))
        labels = self._split(supervectors, max(count.least, 2), most)
        # The largest gap hides smaller ones, so a cluster may still hold two similar voices.
        for label in range(labels.max() + 1):
            members = np.flatnonzero(labels == label)
            centred = supervectors[members] - supervectors[members].mean(0)
            if labels.max() + 1 < most and _unevenness(centred) > self.mixed_above:
                labels[members[self._split(centred, 2, 2) == 1]] = labels.max() + 1
        return labels

    def spectrum(self, supervectors: Floats) -> tuple[Floats, Floats]:
        return spectrum(gaussian_affinity(self.distances(supervectors), self.neighbour, self.kernel_width))

    def _split(self, supervectors: Floats, least: int, most: int) -> Ints:
        sample = thinned(supervectors)
        values, vectors = self.spectrum(sample)
        count = eigengap_count(values, least, most)
        # Among a handful of utterances, neighbourhoods mean nothing.
        embed = self.manifold if len(sample) > 2 * count else None
        labels = cluster_rows(embed(sample, count) if embed else vectors[:, :count], count)
        return (
            labels
            if len(sample) == len(supervectors)
            else gapless(nearest_cluster(supervectors, sample, labels))
        )

    def _utterances(self, spectrogram: Spectrogram, speech: Bools) -> tuple[AlignedFrames, Ints, Floats]:
        aligned = self.extractor.align(spectrogram.power, speech)
        utterance_of_frame = self._cut(after_pause(np.flatnonzero(speech)), spectrogram.clock)
        return aligned, utterance_of_frame, self.extractor.utterances(aligned, utterance_of_frame)

    def _cut(self, pauses: Bools, clock: FrameClock) -> Ints:
        starts = np.flatnonzero(pauses)
        long_enough = np.diff(starts, append=len(pauses)) >= clock.frames(self.min_utterance)
        starts = np.union1d(0, starts[long_enough])
        begins = np.zeros(len(pauses), int)
        for start, length in zip(starts, np.diff(starts, append=len(pauses)), strict=True):
            parts = length // clock.frames(self.segment) if length > clock.frames(self.max_utterance) else 1
            begins[start + np.arange(parts) * length // parts] = 1
        return np.cumsum(begins) - 1


def _unevenness(supervectors: Floats) -> float:
    """How far the first principal axis stands above the bulk. One voice scatters about evenly."""
    directions = unit_length(thinned(supervectors))
    values = np.linalg.eigvalsh(directions @ directions.T)[::-1]
    bulk = values[min(USUAL_MOST, (len(values) - 1) // 2)]
    # Chance alone spreads the eigenvalues further with more utterances, within limits.
    return float((values[0] / max(bulk, 1e-6) - 1) / np.sqrt(np.clip(len(values), 16, 150)))

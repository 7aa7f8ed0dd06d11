"""The speakers of a stream, as far as it has come."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenturn.clustering.pruning import PruningClustering
from eigenturn.numeric.arrays import Floats, Ints, one_hot
from eigenturn.numeric.matching import partners
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

REMEMBERED = 240  # segments, shared among the speakers
SILENT_COST = 1.0  # in log-likelihood, for each second of speech in which a speaker is taken to be there
CAUTION = 3.0  # log odds; every review is a fresh chance of a false speaker, who could never be taken back
CAUTION_IF_EXPECTED = 1.0  # where the given count says that someone is still missing
TIE_BREAK = 1e-3  # seconds, in favour of the labels in use


@dataclass(frozen=True)
class SpeakerCache:
    """Recent segments of each speaker, with the labels that they were `given`.

    `speakers` are the labels in use, `centres` their voices, and `named` how many labels there have been.
    """

    embeddings: SegmentEmbeddings
    given: Ints
    speakers: Ints
    centres: Floats
    named: int

    @classmethod
    def of(cls, embeddings: SegmentEmbeddings, labels: Ints) -> Self:
        count = int(labels.max()) + 1
        return cls(embeddings, labels, np.arange(count), embeddings.centres(labels), count)

    def recluster(
        self, embeddings: SegmentEmbeddings, given: Ints, clustering: PruningClustering, most: int | None
    ) -> Self:
        """Clusters afresh with more segments, so a newcomer is found and an early mistake does not stick."""
        embeddings = SegmentEmbeddings.concatenate([self.embeddings, embeddings])
        given = np.concatenate([self.given, given])
        clusters = clustering(embeddings, SpeakerCount(min(len(self.speakers), 2), most))
        if clusters.max() + 1 > len(self.speakers):
            wary = clustering.cautious(CAUTION if most is None else CAUTION_IF_EXPECTED)
            clusters = wary(embeddings, SpeakerCount(len(self.speakers), most))
        speakers = self._labels_of(clusters, given, embeddings.seconds, most)
        new = speakers >= self.named
        # A newcomer's first words went out under another label; remember them as the newcomer's.
        given = np.where(new[clusters], speakers[clusters], given)
        kept = _latest(clusters, REMEMBERED / len(speakers))
        centres = embeddings.centres(clusters)
        return type(self)(embeddings[kept], given[kept], speakers, centres, self.named + int(new.sum()))

    def _labels_of(self, clusters: Ints, given: Ints, seconds: Floats, most: int | None) -> Ints:
        """A label for each cluster, such that the most speech keeps the one that it was given."""
        count = clusters.max() + 1
        # A new label is open to a cluster only when there are more clusters than labels in use.
        shared = np.zeros((count, self.named + max(count - len(self.speakers), 0)))
        np.add.at(shared, (clusters, given), seconds)
        shared[:, self.speakers] += TIE_BREAK
        labels = partners(shared if most is None else shared[:, : max(most, count)])
        new = labels >= self.named
        labels[new] = self.named + np.arange(new.sum())
        return labels


def since_arrival(
    embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering
) -> tuple[Ints, Floats]:
    """Labels and cosines in which nobody speaks long before they clearly arrive, on weak evidence.

    A speaker arrives at the segment that maximises the log-likelihood by which their segments from there on
    lead the runner-up, less SILENT_COST for each second of speech from there on.
    """
    cosines = embeddings.cosines(labels)
    if not labels.any():
        return labels, cosines
    ranked = np.sort(cosines, axis=1)
    lead = clustering.sharpness * embeddings.seconds * (ranked[:, -1] - ranked[:, -2])
    elapsed = np.cumsum(embeddings.seconds)
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels == label)
        lead_from_here = np.cumsum(lead[own][::-1])[::-1]
        arrival = own[(lead_from_here + SILENT_COST * elapsed[own]).argmax()]
        cosines[:arrival, label] -= 1
    decoded = clustering.decode(embeddings, cosines)
    return (decoded if len(np.unique(decoded)) == cosines.shape[1] else labels), cosines


def _latest(clusters: Ints, most: float) -> Ints:
    """The last segments of each cluster, at most so many."""
    from_here = np.cumsum(one_hot(clusters)[:, ::-1], axis=1)[:, ::-1]
    return np.flatnonzero(from_here[clusters, np.arange(len(clusters))] <= most)

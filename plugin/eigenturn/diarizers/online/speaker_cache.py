"""The speakers of a stream, as far as it has been heard."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenturn.clustering.pruning import PruningClustering
from eigenturn.numeric.arrays import Floats, Ints, one_hot, unit_length
from eigenturn.numeric.matching import partners
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount

REMEMBERED = 240  # segments, shared among the speakers
SILENT_COST = 1.0  # in log-likelihood, for each second of speech in which a speaker is taken to be there
CAUTION = 3.0  # log odds; every review is a fresh chance of a false speaker, who could never be taken back
CAUTION_IF_EXPECTED = 1.0  # where the given count says that someone is still missing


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
        return cls(embeddings, labels, np.arange(count), _centres(embeddings, labels), count)

    def recluster(
        self, embeddings: SegmentEmbeddings, given: Ints, clustering: PruningClustering, most: int | None
    ) -> Self:
        """Clusters afresh with more segments, so a newcomer is found and an early mistake does not stick."""
        embeddings, given = (
            SegmentEmbeddings.concatenate([self.embeddings, embeddings]),
            np.concatenate([self.given, given]),
        )
        clusters = clustering(embeddings, SpeakerCount(min(len(self.speakers), 2), most))
        if clusters.max() + 1 > len(self.speakers):
            wary = clustering.cautious(CAUTION if most is None else CAUTION_IF_EXPECTED)
            clusters = wary(embeddings, SpeakerCount(len(self.speakers), most))
        count = clusters.max() + 1
        # A new label is open to a cluster only when there are more clusters than labels in use.
        shared = np.zeros((count, max(self.named + count - len(self.speakers), self.named)))
        np.add.at(shared, (clusters, given), embeddings.seconds)
        shared[:, self.speakers] += 1e-3
        shared = shared[:, : max(most or shared.shape[1], count)]
        speakers = partners(shared)
        new = speakers >= self.named
        speakers[new] = self.named + np.arange(new.sum())
        # A newcomer's first words went out under another label; remember them as the newcomer's.
        given = np.where(new[clusters], speakers[clusters], given)
        later_of_own = np.cumsum(one_hot(clusters)[:, ::-1], axis=1)[:, ::-1][clusters, np.arange(len(given))]
        kept = np.flatnonzero(later_of_own <= REMEMBERED / count)
        centres = _centres(embeddings, clusters)
        return type(self)(embeddings[kept], given[kept], speakers, centres, self.named + int(new.sum()))


def since_arrival(
    embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering
) -> tuple[Ints, Floats]:
    """Labels and cosines in which nobody speaks long before they clearly arrive, on weak evidence."""
    cosines = embeddings.cosines(labels)
    if not labels.any():
        return labels, cosines
    ranked, heard = np.sort(cosines, axis=1), np.cumsum(embeddings.seconds)
    lead = clustering.sharpness * embeddings.seconds * (ranked[:, -1] - ranked[:, -2])
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels == label)
        arrival = own[(np.cumsum(lead[own][::-1])[::-1] + SILENT_COST * heard[own]).argmax()]
        cosines[:arrival, label] -= 1
    decoded = clustering.decode(embeddings, cosines)
    return (decoded if len(np.unique(decoded)) == cosines.shape[1] else labels), cosines


def _centres(embeddings: SegmentEmbeddings, labels: Ints) -> Floats:
    return unit_length(one_hot(labels) @ embeddings.weighted)

"""The speakers of a stream, as far as it has been heard."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenturn.arrays import Floats, Ints, one_hot, unit_length
from eigenturn.clustering.matching import partners
from eigenturn.clustering.pruning import PruningClustering
from eigenturn.clustering.voiceprints import Voiceprints
from eigenturn.turns import SpeakerCount

REMEMBERED = 240  # pieces, shared among the speakers
SILENT_COST = 1.0  # in log-likelihood, for each second of speech in which a speaker is taken to be there
CAUTION = 3.0  # log odds; every review is a fresh chance of a false speaker, who could never be taken back
CAUTION_IF_EXPECTED = 1.0  # where the given count says that someone is still missing


@dataclass(frozen=True)
class Roster:
    """Recent pieces of each speaker, with the labels that they were `given`.

    `speakers` are the labels in use, `centres` their voices, and `named` how many labels there have been.
    """

    prints: Voiceprints
    given: Ints
    speakers: Ints
    centres: Floats
    named: int

    @classmethod
    def of(cls, prints: Voiceprints, labels: Ints) -> Self:
        count = int(labels.max()) + 1
        return cls(prints, labels, np.arange(count), _centres(prints, labels), count)

    def reviewed(
        self, prints: Voiceprints, given: Ints, clustering: PruningClustering, most: int | None
    ) -> Self:
        """Clusters afresh with more pieces, so a newcomer is found and an early mistake does not stick."""
        prints, given = Voiceprints.concatenate([self.prints, prints]), np.concatenate([self.given, given])
        clusters = clustering(prints, SpeakerCount(min(len(self.speakers), 2), most))
        if clusters.max() + 1 > len(self.speakers):
            wary = cautious(clustering, CAUTION if most is None else CAUTION_IF_EXPECTED)
            clusters = wary(prints, SpeakerCount(len(self.speakers), most))
        count = clusters.max() + 1
        # A new label is open to a cluster only when there are more clusters than labels in use.
        shared = np.zeros((count, max(self.named + count - len(self.speakers), self.named)))
        np.add.at(shared, (clusters, given), prints.seconds)
        shared[:, self.speakers] += 1e-3
        shared = shared[:, : max(most or shared.shape[1], count)]
        speakers = partners(shared)
        new = speakers >= self.named
        speakers[new] = self.named + np.arange(new.sum())
        # A newcomer's first words went out under another label; remember them as the newcomer's.
        given = np.where(new[clusters], speakers[clusters], given)
        later_of_own = np.cumsum(one_hot(clusters)[:, ::-1], axis=1)[:, ::-1][clusters, np.arange(len(given))]
        kept = np.flatnonzero(later_of_own <= REMEMBERED / count)
        centres = _centres(prints, clusters)
        return type(self)(prints[kept], given[kept], speakers, centres, self.named + int(new.sum()))


def cautious(clustering: PruningClustering, caution: float = CAUTION) -> PruningClustering:
    """Keeps only clusters that are very likely speakers of their own."""
    return replace(clustering, threshold=clustering.threshold - caution)


def since_arrival(prints: Voiceprints, labels: Ints, clustering: PruningClustering) -> tuple[Ints, Floats]:
    """Labels and cosines in which nobody speaks long before they clearly arrive, on weak evidence."""
    cosines = prints.cosines(labels)
    if not labels.any():
        return labels, cosines
    ranked, heard = np.sort(cosines, axis=1), np.cumsum(prints.seconds)
    lead = clustering.sharpness * prints.seconds * (ranked[:, -1] - ranked[:, -2])
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels == label)
        arrival = own[(np.cumsum(lead[own][::-1])[::-1] + SILENT_COST * heard[own]).argmax()]
        cosines[:arrival, label] -= 1
    decoded = clustering.decode(prints, cosines)
    return (decoded if len(np.unique(decoded)) == cosines.shape[1] else labels), cosines


def _centres(prints: Voiceprints, labels: Ints) -> Floats:
    return unit_length(one_hot(labels) @ prints.weighted)

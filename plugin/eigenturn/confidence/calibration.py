"""The probability that each segment of speech has the wrong speaker."""

from dataclasses import dataclass

from scipy.special import expit

from eigenturn.clustering.pruning import Clustered, PruningClustering
from eigenturn.confidence.confidence_features import confidence_features, second_opinion
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.numeric.feature_table import Classifier
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount


@dataclass(frozen=True)
class Calibration:
    """Judges labels by how well they fit the audio, and by how close the count was to another.

    `own` was fitted on the mistakes of our clustering, and `other` on labels that came from elsewhere.
    """

    own: Classifier
    other: Classifier

    def error_probabilities(
        self,
        embeddings: SegmentEmbeddings,
        result: Clustered,
        clustering: PruningClustering,
        count: SpeakerCount,
    ) -> Floats:
        """For each segment that `clustering` labelled."""
        table = confidence_features(embeddings, result, clustering, free_count=count.least != count.most)
        return expit(self.own.log_odds(table))

    def judge(self, embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Floats:
        """For each segment that another system labelled."""
        return expit(self.other.log_odds(second_opinion(embeddings, labels, clustering, self.own)))

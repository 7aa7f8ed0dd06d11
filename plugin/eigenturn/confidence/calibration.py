"""The probability that each segment of speech has the wrong speaker, and that the count is right."""

from dataclasses import dataclass

from scipy.special import expit

from eigenturn.clustering.pruning import Clustered, PruningClustering
from eigenturn.confidence.confidence_features import confidence_features, count_features, second_opinion
from eigenturn.confidence.doubts import Cause, causes
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.numeric.feature_table import Classifier
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount


@dataclass(frozen=True)
class Assessment:
    """`error_probability` is for each segment. `causes` are the likeliest of any error."""

    error_probability: Floats
    count_probability: float | None = None
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class Calibration:
    """Judges labels by how well they fit the audio, and by how plausible their rivals are.

    `own` was fitted on the mistakes of our clustering, and `other` on labels that came from elsewhere.
    `count` judges the number of speakers that our clustering found.
    """

    own: Classifier
    other: Classifier
    count: Classifier | None = None

    def assess(
        self,
        embeddings: SegmentEmbeddings,
        result: Clustered,
        clustering: PruningClustering,
        count: SpeakerCount,
        is_channel: bool = False,
    ) -> Assessment:
        """Of what `clustering` gave. A channel that holds one side of a talk seldom hides a second person."""
        is_free = count.least != count.most
        table = confidence_features(embeddings, result, clustering, is_free, is_channel)
        summary = count_features(table, embeddings.seconds)
        count_probability = float(expit(self.count.log_odds(summary))[0]) if self.count and is_free else None
        return Assessment(expit(self.own.log_odds(table)), count_probability, causes(summary))

    def judge(self, embeddings: SegmentEmbeddings, labels: Ints, clustering: PruningClustering) -> Assessment:
        """Of another system's labels."""
        table = second_opinion(embeddings, labels, clustering, self.own)
        return Assessment(expit(self.other.log_odds(table)))

"""Another embedding or clustering in place of the default method's own."""

from dataclasses import dataclass, replace

from eigenturn.confidence.scatter import Scatter
from eigenturn.diarizers.embedded import EmbeddingMethod
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.diarizers.trained import TrainedMethod
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools
from eigenturn.supervectors.bandwidth import of_one_bandwidth
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import SpeakerCount


@dataclass(frozen=True)
class ResegmentedMethod(Method):
    """`first_pass` clusters short windows. `trained` decodes them, moves the boundaries, and judges."""

    first_pass: EmbeddingMethod
    trained: TrainedMethod

    @property
    def needs_samples(self) -> bool:
        return self.first_pass.needs_samples

    def check(self, count: SpeakerCount) -> None:
        self.first_pass.check(count)

    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        return self.trained.scatter(spectrogram, speech)

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        spectrogram = of_one_bandwidth(spectrogram, speech)
        windows, vectors = self.first_pass.embed(spectrogram, speech)
        own = SegmentEmbeddings.extract(self.trained.speakers, spectrogram, windows)
        swapped = replace(own, vectors=vectors)
        labels = self.first_pass.cluster(vectors, own.seconds, count)
        labels = self.trained.clustering.reassign(swapped, labels, least=labels.max() + 1)
        frame_labels = self.trained.resegment(spectrogram, own, labels, swapped.cosines(labels))
        return self.trained.judge(spectrogram, speech, frame_labels)

    def one_speaker(self, spectrogram: Spectrogram, speech: Bools) -> Labelling:
        return self.trained.one_speaker(spectrogram, speech)

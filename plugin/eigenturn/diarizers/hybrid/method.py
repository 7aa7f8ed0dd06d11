"""The default method, which calls in a neural embedding where its confidence is low."""

from dataclasses import dataclass, replace

import numpy as np

from eigenturn.clustering.linking import SECTION, link, section_count
from eigenturn.diarizers.hybrid.escalation import escalate
from eigenturn.diarizers.hybrid.fusion import joined
from eigenturn.diarizers.method import Labelling
from eigenturn.diarizers.trained import TrainedMethod, labelling
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.neural.embedding import EmbeddingSource, embed_stretch, failures, load_embedding
from eigenturn.numeric.arrays import Bools, Floats
from eigenturn.supervectors.bandwidth import of_one_bandwidth
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import Seconds, SpeakerCount


@dataclass(frozen=True)
class HybridMethod(TrainedMethod):
    """`embedding` gets at most `budget` of a recording's length, or `least_budget` seconds if that is more.

    It gets nothing where the expected error is below `trusted`, and the whole budget from `doubtful` up.
    """

    embedding: EmbeddingSource | None = None
    budget: float = 0.35
    least_budget: Seconds = 30.0
    trusted: float = 0.025
    doubtful: float = 0.12

    @property
    def needs_samples(self) -> bool:
        return True

    def check(self, count: SpeakerCount) -> None:
        if self.embedding is None:
            raise EigenturnError(
                "the hybrid preset needs an embedding: an ONNX file, or a SpeechBrain or pyannote model"
            )
        load_embedding(self.embedding)
        if not 0 <= self.budget <= 1:
            raise EigenturnError(f"the budget is {self.budget}; it must be a share from 0 to 1, such as 0.2")

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        spectrogram = of_one_bandwidth(spectrogram, speech)
        embeddings, clustered = self.cluster(spectrogram, speech, count)
        labels, assessment = clustered.labels, self.assess(embeddings, clustered, count)
        errors = assessment and assessment.error_probability
        sections = embeddings.sections(SECTION)
        budgets = [self._budget(embeddings, errors, section, spectrogram.duration) for section in sections]
        if count.most == 1 or not any(budgets):
            frame_labels = self.resegment(spectrogram, embeddings, labels, embeddings.cosines(labels))
            return labelling(embeddings, frame_labels, assessment)

        vectors = []

        def embed(start: Seconds, end: Seconds) -> Floats:
            vectors.append(embed_stretch(self.embedding, spectrogram.samples, start, end))
            return vectors[-1]

        within = count if len(sections) == 1 else section_count(count, len(sections))
        escalations = [
            escalate(embeddings[section], self.clustering, within, embed, budget)
            for section, budget in zip(sections, budgets, strict=True)
        ]
        fused = joined([escalation.embeddings for escalation in escalations])
        labels = link(self.clustering, fused, [escalation.labels for escalation in escalations], count)
        frame_labels = self.resegment(spectrogram, embeddings, labels, fused.cosines(labels))
        result = labelling(
            embeddings,
            frame_labels,
            self.calibration and self.calibration.judge(embeddings, labels, self.clustering),
        )
        spent = sum(escalation.neural_seconds for escalation in escalations)
        failure = failures(vectors)
        warnings = (f"{failure}; supervectors alone were used there",) if failure else ()
        return replace(result, neural_seconds=round(float(spent), 2), warnings=warnings)

    def _budget(
        self, embeddings: SegmentEmbeddings, errors: Floats | None, section: slice, duration: Seconds
    ) -> Seconds:
        """A section's share, by its speech, of what the recording would get at the section's error."""
        seconds = embeddings.seconds[section]
        error = self.doubtful if errors is None else np.average(errors[section], weights=seconds)
        if error < self.trusted:
            return 0
        whole = max(self.budget * duration * min(error / self.doubtful, 1), self.least_budget)
        return whole * seconds.sum() / embeddings.seconds.sum()

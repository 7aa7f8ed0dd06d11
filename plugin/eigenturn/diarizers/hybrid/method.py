"""The default method, which calls in a neural embedding where its confidence is low."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenturn.clustering.pruning import SECTION
from eigenturn.diarizers.hybrid.escalation import escalate
from eigenturn.diarizers.hybrid.fusion import joined
from eigenturn.diarizers.method import Labelling
from eigenturn.diarizers.trained import TrainedMethod, labelling
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.neural.embedding import EmbeddingSource, embed_stretch, load_embedding
from eigenturn.numeric.arrays import Bools, Floats
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import Seconds, SpeakerCount


@dataclass(frozen=True)
class HybridMethod(TrainedMethod):
    """`embedding` hears at most `budget` of a recording's length, or `least_budget` seconds if that is more.

    It hears nothing where the expected error is below `trusted`, and spends it all from `doubtful` up.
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
        embeddings = self.embed(spectrogram, speech)
        labels = self.clustering(embeddings, count)
        doubts = self.doubts(embeddings, labels, count)
        parts = embeddings.sections(SECTION)
        budgets = [self._budget(embeddings, doubts, part, spectrogram.duration) for part in parts]
        if count.most == 1 or not any(budgets):
            return labelling(
                embeddings,
                self.resegment(spectrogram, embeddings, labels, embeddings.cosines(labels)),
                doubts,
            )

        embed = partial(embed_stretch, self.embedding, spectrogram.samples)
        within = count if len(parts) == 1 else SpeakerCount(count.least)
        results = [
            escalate(embeddings[part], self.clustering, within, embed, budget)
            for part, budget in zip(parts, budgets, strict=True)
        ]
        fused = joined([result[0] for result in results])
        labels = self.clustering.link(fused, [result[1] for result in results], count)
        doubts = self.outside_doubts(embeddings, labels)
        frames = self.resegment(spectrogram, embeddings, labels, fused.cosines(labels))
        return replace(
            labelling(embeddings, frames, doubts), neural_seconds=round(float(sum(r[2] for r in results)), 2)
        )

    def _budget(
        self, embeddings: SegmentEmbeddings, doubts: Floats | None, part: slice, duration: Seconds
    ) -> Seconds:
        error = (
            self.doubtful if doubts is None else np.average(doubts[part], weights=embeddings.seconds[part])
        )
        whole = max(self.budget * duration * min(error / self.doubtful, 1), self.least_budget)
        return (
            0 if error < self.trusted else whole * embeddings.seconds[part].sum() / embeddings.seconds.sum()
        )

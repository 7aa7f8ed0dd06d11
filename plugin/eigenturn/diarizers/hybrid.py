"""The default method, which calls in a neural embedding where its confidence is low."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenturn.arrays import Bools, Floats
from eigenturn.clustering.escalation import escalate
from eigenturn.clustering.fusion import joined
from eigenturn.clustering.pruning import SECTION
from eigenturn.clustering.voiceprints import Voiceprints
from eigenturn.diarizers.method import Labelling
from eigenturn.diarizers.trained import TrainedMethod, labelling
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.neural.embedding import EmbeddingSource, embed_stretch, load_embedding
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
        prints = self.voiceprints(spectrogram, speech)
        labels = self.clustering(prints, count)
        doubts = self.doubts(prints, labels, count)
        parts = prints.sections(SECTION)
        budgets = [self._budget(prints, doubts, part, spectrogram.duration) for part in parts]
        if count.most == 1 or not any(budgets):
            return labelling(
                prints, self.resegment(spectrogram, prints, labels, prints.cosines(labels)), doubts
            )

        embed = partial(embed_stretch, self.embedding, spectrogram.samples)
        within = count if len(parts) == 1 else SpeakerCount(count.least)
        results = [
            escalate(prints[part], self.clustering, within, embed, budget)
            for part, budget in zip(parts, budgets, strict=True)
        ]
        fused = joined([result[0] for result in results])
        labels = self.clustering.link(fused, [result[1] for result in results], count)
        doubts = self.outside_doubts(prints, labels)
        frames = self.resegment(spectrogram, prints, labels, fused.cosines(labels))
        return replace(
            labelling(prints, frames, doubts), neural_seconds=round(float(sum(r[2] for r in results)), 2)
        )

    def _budget(self, prints: Voiceprints, doubts: Floats | None, part: slice, duration: Seconds) -> Seconds:
        error = self.doubtful if doubts is None else np.average(doubts[part], weights=prints.seconds[part])
        whole = max(self.budget * duration * min(error / self.doubtful, 1), self.least_budget)
        return 0 if error < self.trusted else whole * prints.seconds[part].sum() / prints.seconds.sum()

"""An embedding for each speaker of a result whose method computed none of the trained extractor's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenturn.features import Filterbank, Spectrogram
from eigenturn.numeric.arrays import Bools, Floats
from eigenturn.supervectors.embedder import WINDOW, pool
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import Turn

MOST_WINDOWS = 40  # of each speaker, spread evenly over their speech


@dataclass(frozen=True)
class SpeakerEmbedder:
    """`filterbank` is the one that `speakers` was trained on."""

    filterbank: Filterbank
    speakers: SpeakerModel

    def __call__(self, spectrogram: Spectrogram, turns: Sequence[Turn]) -> dict[str, Floats]:
        """A unit vector of the telephone band for each speaker; zero for one whose turns hold no frame.

        Overlapped speech counts only for a speaker who has no other.
        """
        activity = spectrogram.clock.activity(turns, len(spectrogram.power))
        alone = activity.counts() == 1
        embeddings = {}
        for speaker, name in enumerate(dict.fromkeys(turn.speaker for turn in turns)):
            speech = activity.column(speaker)
            embeddings[name] = self._embed(spectrogram, speech & alone if alone[speech].any() else speech)
        return embeddings

    def _embed(self, spectrogram: Spectrogram, speech: Bools) -> Floats:
        if not speech.any():
            return np.zeros(self.speakers.telephone.dimension, np.float32)
        windows = Segments.cut(speech, WINDOW)
        sample = windows[:: math.ceil(len(windows) / MOST_WINDOWS)]
        embeddings = SegmentEmbeddings.extract(self.speakers, spectrogram, sample, wide=False)
        return pool(embeddings.telephone, embeddings.seconds)

"""A pipeline's own neural embedding, as our methods use one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from eigenturn.audio import read_samples
from eigenturn.features import WIDE_RATE, Samples
from eigenturn.neural.embedding import Embedding, embed_stretch
from eigenturn.numeric.arrays import Floats
from eigenturn.result import Diarization

# What a speaker's vector is made of.
MOST_TURNS = 5
LONGEST_TURN = 6  # seconds


def embed_with(theirs: Any, samples: Floats) -> Floats:
    """`theirs` is what pyannote's `PretrainedSpeakerEmbedding` gives. It runs on its own device."""
    return theirs(torch.from_numpy(read_samples(samples, theirs.sample_rate, WIDE_RATE))[None, None])[0]


def neural_vectors(
    embedding: Embedding, samples: Sequence[Samples], result: Diarization
) -> dict[str, Floats]:
    """For each speaker, the mean over their longest turns."""
    vectors = {}
    for speaker in result.speakers:
        turns = sorted((turn for turn in result.turns if turn.speaker == speaker), key=lambda x: -x.duration)
        regions = [(turn.start, min(turn.end, turn.start + LONGEST_TURN)) for turn in turns[:MOST_TURNS]]
        embedded = [embed_stretch(embedding, samples, start, end) for start, end in regions]
        vectors[speaker] = np.average(embedded, axis=0, weights=[end - start for start, end in regions])
    return vectors

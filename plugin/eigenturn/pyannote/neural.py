"""A pipeline's own neural embedding, as our methods use one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from eigenturn.audio import read_samples
from eigenturn.features import WIDE_RATE, Samples
from eigenturn.neural.embedding import embed_stretch
from eigenturn.neural.network import Network
from eigenturn.numeric.arrays import Floats
from eigenturn.result import Diarization

# What a speaker's vector is made of.
MOST_TURNS = 5
LONGEST_TURN = 6  # seconds


def network_of(embedding: Any) -> Network:
    """From what pyannote's `PretrainedSpeakerEmbedding` gives. It runs on its own device."""
    return Network(partial(_forward, embedding))


def _forward(embedding: Any, stretches: Floats) -> Floats:
    resampled = [read_samples(samples, embedding.sample_rate, WIDE_RATE) for samples in stretches]
    return embedding(torch.from_numpy(np.array(resampled))[:, None])


def neural_vectors(network: Network, samples: Sequence[Samples], result: Diarization) -> dict[str, Floats]:
    """For each speaker, the mean over their longest turns."""
    vectors = {}
    for speaker in result.speakers:
        turns = sorted((turn for turn in result.turns if turn.speaker == speaker), key=lambda x: -x.duration)
        regions = [(turn.start, min(turn.end, turn.start + LONGEST_TURN)) for turn in turns[:MOST_TURNS]]
        embedded = [embed_stretch(network, samples, start, end) for start, end in regions]
        vectors[speaker] = np.average(embedded, axis=0, weights=[end - start for start, end in regions])
    return vectors

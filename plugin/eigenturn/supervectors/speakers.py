"""One vector for each speaker of a result, in the space that all vectors handed to users share."""

from collections.abc import Sequence

import numpy as np

from eigenturn.audio import Spool
from eigenturn.features import NARROW_RATE, Filterbank, relative_log_power
from eigenturn.numeric.arrays import Floats
from eigenturn.supervectors.trained import SpeakerModel, pooled
from eigenturn.turns import Turn

HEARD = 20.0  # seconds of each speaker, from their longest turns
HEARD_IN_ALL = 60.0
LONGEST_PART = 5.0  # of one turn


def speaker_vectors(
    model: SpeakerModel,
    filterbank: Filterbank,
    samples: Spool,
    turns: Sequence[Turn],
    speakers: Sequence[str],
) -> Floats:
    """(n_speakers, n_dimensions), of unit length. They hear the telephone band only."""
    vectors = np.zeros((len(speakers), model.narrow.projection.shape[1]), np.float32)
    for vector, speaker in zip(vectors, speakers, strict=True):
        parts, seconds = [np.zeros(round(filterbank.window * NARROW_RATE), np.float32)], 0.0
        for turn in sorted((t for t in turns if t.speaker == speaker), key=lambda t: -t.duration):
            if seconds < min(HEARD, HEARD_IN_ALL / len(speakers)):
                parts.append(samples.read(turn.start, min(turn.end, turn.start + LONGEST_PART), NARROW_RATE))
                seconds += min(turn.duration, LONGEST_PART)
        power = filterbank.power(np.concatenate(parts), NARROW_RATE)[None, :, : filterbank.narrow_bands]
        frames = relative_log_power(power, filterbank.narrow_bands)
        vector[:] = pooled(model.narrow, model.narrow_whitening, frames, np.ones_like(frames[..., 0]))[0]
    return vectors

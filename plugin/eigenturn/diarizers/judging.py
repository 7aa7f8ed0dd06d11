"""Turns that came from elsewhere, as a result with our confidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.diarizers.method import Labelling, Method, enough_speech
from eigenturn.diarizers.overlap import OverlapHandling
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, gapless, spread
from eigenturn.result import Diarization
from eigenturn.turns import FrameClock, Turn, exclusive


def judged(
    method: Method,
    handling: OverlapHandling,
    spectrogram: Spectrogram,
    speech: Bools,
    uri: str,
    turns: Sequence[Turn],
) -> Diarization:
    """Only `speech` that has one speaker is judged."""
    clock = spectrogram.clock
    activity = clock.activity(turns, len(speech))
    labels = activity.labels()
    overlap = handling.detect(spectrogram, speech & (labels != NOBODY))
    labelling = Labelling(labels[overlap.alone])
    if enough_speech(spectrogram, overlap.alone):
        labelling = method.judge(spectrogram, overlap.alone, gapless(labelling.labels))

    embeddings = {}
    if labelling.speaker_embeddings is not None:
        names = list(dict.fromkeys(turn.speaker for turn in turns))
        embedded = [names[label] for label in np.unique(labels[overlap.alone])]
        embeddings = dict(zip(embedded, labelling.speaker_embeddings, strict=True))

    errors = np.full(len(speech), np.nan)
    if labelling.error_probability is not None:
        errors = spread(overlap.filled(labelling.error_probability), overlap.speech, np.nan)
    activity = replace(activity, error_probability=np.nan_to_num(errors[activity.frames]))
    with_purities = handling.purity(activity, overlap.probability, clock) or tuple
    rated = with_purities(_with_confidences(sorted(turns), errors, clock))
    is_late = bool(rated) and rated[-1].start > spectrogram.duration
    return Diarization(
        uri,
        spectrogram.duration,
        rated,
        labelling.confidence(),
        ("some turns start after the recording ends",) if is_late else (),
        speaker_embeddings=embeddings,
        exclusive_turns=with_purities(exclusive(rated)),
        with_purities=with_purities,
    )


def _with_confidences(turns: list[Turn], error_probability: Floats, clock: FrameClock) -> tuple[Turn, ...]:
    """Someone else's turns, each with the confidence of its frames. A frame that was not judged has NaN."""
    rated = []
    for turn in turns:
        within = error_probability[clock.frames(turn.start) : clock.frames(turn.end)]
        confidence = None if np.isnan(within).all() else round(1 - float(np.nanmean(within)), 3)
        rated.append(replace(turn, confidence=confidence))
    return tuple(rated)

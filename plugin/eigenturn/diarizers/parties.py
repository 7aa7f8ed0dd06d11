"""Diarizing a recording that has a channel for each party."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenturn.activity import Activity
from eigenturn.diarizers.frames import LabelledFrames
from eigenturn.diarizers.method import Method
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Ints
from eigenturn.turns import SpeakerCount


def label_parties(
    method: Method,
    channels: Sequence[Spectrogram],
    own: Sequence[Bools],
    count: SpeakerCount,
    certain: bool,
    name: str,
) -> LabelledFrames | None:
    """Each channel's speakers. None where the count rules that out, unless it is `certain`."""
    live = [(channel, speech) for channel, speech in zip(channels, own, strict=True) if speech.any()]
    parts: list[Ints] = [np.zeros(speech.sum(), int) for _, speech in live]
    if count.most is None or count.most > len(live):  # a call may be passed on to a colleague
        finer = [method.party(channel, speech) for channel, speech in live]
        parts = finer if _total(finer) <= (count.most or _total(finer)) else parts
    if not live or count.clamp(_total(parts)) != _total(parts):
        if certain and live:
            raise EigenturnError(
                f"{name}: its channels hold {_total(parts)} speakers; drop the count, or mix them"
            )
        return None
    labels = np.concatenate([part + _total(parts[:index]) for index, part in enumerate(parts)])
    first = channels[0]
    all_speech = replace(first, power=np.concatenate([channel.power for channel in channels]))
    labelling = method.judge(all_speech, np.concatenate(own), labels)
    frames = np.concatenate([np.flatnonzero(speech) for speech in own])
    activity = Activity.of_entries(len(first.power), frames, labels, labelling.error_probability)
    return LabelledFrames(activity, labelling, first.clock, first.duration)


def _total(parts: Sequence[Ints]) -> int:
    return sum(int(part.max()) + 1 for part in parts)

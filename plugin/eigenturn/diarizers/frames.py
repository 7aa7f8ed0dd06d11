"""From the labels of a recording's speech frames to its turns."""

from dataclasses import dataclass, replace

import numpy as np

from eigenturn.diarizers.method import Labelling
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Array, Bools, Floats, Ints
from eigenturn.result import Diarization
from eigenturn.turns import NOBODY, Turn, speaker_names


@dataclass(frozen=True)
class LabelledFrames:
    """Channels that were diarized apart lie end to end in `spectrogram` and `speech`."""

    spectrogram: Spectrogram
    speech: Bools
    labelling: Labelling
    channels: int = 1

    def result(self, uri: str) -> Diarization:
        labelling, clock, duration = self.labelling, self.spectrogram.clock, self.spectrogram.duration
        labels = spread(labelling.labels, self.speech, NOBODY).reshape(self.channels, -1)
        names, turns = speaker_names(labels), list[Turn]()
        for own, doubts in zip(labels, self._doubts().reshape(self.channels, -1), strict=True):
            turns += clock.turns(own, duration, None if labelling.doubts is None else doubts, names=names)
        projection = labelling.scatter.projection(labelling.labels, names) if labelling.scatter else None
        result = Diarization(
            uri, duration, tuple(sorted(turns)), labelling.confidence(), projection=projection
        )
        return replace(result, neural_seconds=labelling.neural_seconds)

    def with_confidences(self, turns: list[Turn]) -> tuple[Turn, ...]:
        """Someone else's turns, each with the confidence of the speech within it, if there is any."""
        doubts, clock, judged = self._doubts(), self.spectrogram.clock, []
        for turn in turns:
            within = doubts[clock.frames(turn.start) : clock.frames(turn.end)]
            confidence = None if np.isnan(within).all() else round(1 - float(np.nanmean(within)), 3)
            judged.append(replace(turn, confidence=confidence))
        return tuple(judged)

    def _doubts(self) -> Floats:
        """For every frame; NaN where there is none."""
        doubts = self.labelling.doubts
        return np.full(len(self.speech), np.nan) if doubts is None else spread(doubts, self.speech, np.nan)


def spread(values: Floats | Ints, speech: Bools, elsewhere: float) -> Array:
    """From the speech frames to all frames."""
    everywhere = np.full(len(speech), elsewhere, values.dtype)
    everywhere[speech] = values
    return everywhere

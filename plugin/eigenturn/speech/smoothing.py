"""From frame scores to speech regions."""

from dataclasses import dataclass

import numpy as np

from eigenturn.numeric.arrays import Bools, Floats, runs
from eigenturn.numeric.viterbi import viterbi
from eigenturn.turns import FrameClock, Seconds


@dataclass(frozen=True)
class Smoothing:
    """Viterbi decoding of speech against non-speech; pauses under `min_pause` count as speech."""

    switch_cost: float = 4.6  # a self-transition probability of 0.99
    min_speech: Seconds = 0.1
    min_pause: Seconds = 0.3

    def __call__(self, log_ratios: Floats, clock: FrameClock) -> Bools:
        scores = np.stack([np.zeros_like(log_ratios), log_ratios], axis=1)
        speech: Bools = viterbi(scores, self.switch_cost, clock.frames(self.min_speech)) == 1
        starts, stops = runs(speech)
        bridged = speech[starts]
        bridged[1:-1] |= (stops - starts)[1:-1] < clock.frames(self.min_pause)
        return np.repeat(bridged, stops - starts)

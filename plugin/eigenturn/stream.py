"""The Python way in for live audio."""

import math
import os

import numpy as np
from numpy.typing import ArrayLike

from eigenturn.activity import Activity
from eigenturn.audio import Chunks, Resampler
from eigenturn.diarizers.online.diarizer import OnlineDiarizer
from eigenturn.errors import EigenturnError
from eigenturn.features import Framer
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.presets import load_diarizer
from eigenturn.runtime import one_thread
from eigenturn.turns import Seconds, SpeakerCount, Turn

LATENCIES = (0.2, 60)  # seconds
LONGEST_STEP = 1.0


class Stream:
    """Diarizes audio as it arrives. A label is never changed, and the chunks' sizes change nothing.

    Args:
        sample_rate: The rate of the samples, in Hz.
        latency: After the prefix, the most audio that is read past a moment before it is labelled.
        num_speakers: The number of speakers, if known. Nobody is split up to reach it while audio comes.
        config: A hyperpyyaml file with the default preset's method.
        model: A trained model's file or folder, in place of the bundled one.
    """

    def __init__(
        self,
        sample_rate: int,
        *,
        latency: Seconds = 2.0,
        num_speakers: int | None = None,
        config: str | os.PathLike[str] = "default",
        model: str | os.PathLike[str] | None = None,
    ) -> None:
        if not LATENCIES[0] <= latency <= LATENCIES[1]:
            raise EigenturnError(
                f"the latency is {latency}; it must be {LATENCIES[0]} to {LATENCIES[1]} seconds"
            )
        diarizer = load_diarizer(config, model)
        self._online = OnlineDiarizer(diarizer, SpeakerCount.from_options(num_speakers, None, None))
        self._clock = diarizer.filterbank.clock
        # Labels are given a step at a time, so the first frame of a step waits longest.
        step = min(latency / 2, LONGEST_STEP)
        self._chunks, self._lookahead = Chunks(sample_rate, step), latency - step
        rate = diarizer.filterbank.rate_for(sample_rate)
        self._resampler = Resampler(self._chunks.rate, rate)
        self._framer = Framer(diarizer.filterbank, rate, chunk=None)
        self._no_frames = np.zeros((0, diarizer.filterbank.n_bands), np.float32)
        self._elapsed: Seconds = 0
        self._labelled, self._finished = 0, False
        self._names: dict[int, str] = {}

    @property
    def prefix(self) -> Seconds | None:
        """The seconds that had been fed when the first turns were given; None until then."""
        return self._online.prefix

    def feed(self, samples: ArrayLike) -> list[Turn]:
        """Take samples shaped (n,) or (n, channels), and return the turns that became final.

        A turn that goes on is returned in parts, each starting where the last one ended.
        """
        self._check_open()
        turns = []
        for block in self._chunks.feed(samples):
            with one_thread():
                power = self._frames(block)
                due = math.ceil((self._elapsed - self._lookahead) / self._clock.hop - 1e-6)
                turns += self._turns(self._online.advance(power, due))
        return turns

    def finish(self) -> list[Turn]:
        """End the stream, and return the remaining turns."""
        self._check_open()
        self._finished = True
        with one_thread():
            power = np.concatenate([self._frames(block) for block in [*self._chunks.finish(), None]])
            return self._turns(self._online.finish(power, math.ceil(self._elapsed / self._clock.hop - 1e-6)))

    def _check_open(self) -> None:
        if self._finished:
            raise EigenturnError("the stream is finished; make a new one")

    def _frames(self, block: Floats | None) -> Floats:
        resampled: list[Floats | None] = [*self._resampler(block)]
        if block is None:
            resampled.append(None)
        else:
            self._elapsed += len(block) / self._chunks.rate
        return np.concatenate(
            [self._no_frames, *(power for part in resampled for power in self._framer(part))]
        )

    def _turns(self, labels: Ints) -> list[Turn]:
        turns = self._clock.turns(Activity.of_labels(labels), self._elapsed, self._labelled, self._names)
        self._labelled += len(labels)
        return list(turns)

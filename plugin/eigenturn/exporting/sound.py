"""A recording's samples, kept as they are decoded, to be cut once the speakers are known."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO

import numpy as np

from eigenturn.audio import Audio
from eigenturn.audio.samples import BLOCK, mono
from eigenturn.audio.wav import FULL_SCALE, as_pcm
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds, Turn

STEP = 0.01  # seconds between the moments at which a cut may fall
PAUSE = 0.1  # seconds over which quiet is judged, which outlasts the closure of a plosive
FADE = 0.005  # seconds at each edge of a turn in a track, against clicks


class Sound:
    """Holds 16-bit samples in `file` once `audio` has been read. Channels are numbered as in a result."""

    def __init__(self, source: Audio, file: IO[bytes]) -> None:
        self.audio = replace(source, native_blocks=self._keeping(source.native_blocks))
        self.rate = source.rate
        self.n_samples = 0
        self._file = file

    def sample(self, time: Seconds) -> int:
        return min(max(round(time * self.rate), 0), self.n_samples)

    def blocks(self, channels: Sequence[int], first: int, stop: int) -> Iterator[Floats]:
        """The mix of these channels."""
        rows = [channel - self.audio.first_channel for channel in channels]
        width = 2 * self.audio.channels
        for start in range(first, stop, BLOCK):
            self._file.seek(width * start)
            pcm = np.frombuffer(self._file.read(width * min(BLOCK, stop - start)), "<i2")
            yield mono(pcm.reshape(-1, self.audio.channels).T[rows] / np.float32(FULL_SCALE))

    def track(self, channels: Sequence[int], turns: Iterable[Turn]) -> Iterator[Floats]:
        """The whole length, silent outside the turns, which are in order and do not overlap."""
        done = 0
        for turn in turns:
            first, stop = self.sample(turn.start), self.sample(turn.end)
            yield from _silence(first - done)
            done = first
            for block in self.blocks(channels, first, stop):
                places = np.arange(done, done + len(block))
                from_edge = np.minimum(places - first, stop - 1 - places)
                yield block * np.minimum(from_edge / (FADE * self.rate), 1)
                done += len(block)
        yield from _silence(self.n_samples - done)

    def quietest(self, channels: Sequence[int], start: Seconds, end: Seconds) -> Seconds:
        times = np.append(np.arange(start, end, STEP), end)
        reach = PAUSE / 2
        first = self.sample(start - reach)
        samples = np.concatenate([[0.0], *self.blocks(channels, first, self.sample(end + reach))])
        energy = np.cumsum(samples**2)
        before, after = ([self.sample(time + shift) - first for time in times] for shift in (-reach, reach))
        return round(float(times[np.argmin(energy[after] - energy[before])]), 3)

    def _keeping(self, blocks: Iterator[Floats]) -> Iterator[Floats]:
        for block in blocks:
            self._file.write(as_pcm(block.T))
            self.n_samples += block.shape[1]
            yield block


def _silence(n_samples: int) -> Iterator[Floats]:
    for start in range(0, n_samples, BLOCK):
        yield np.zeros(min(BLOCK, n_samples - start), np.float32)

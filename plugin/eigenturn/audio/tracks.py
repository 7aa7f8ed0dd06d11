"""Sound tracks: packets to samples on a player's clock."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream

from eigenturn.audio import damage
from eigenturn.audio.samples import BLOCK, as_floats
from eigenturn.numeric.arrays import Floats, slices
from eigenturn.turns import Seconds

SHORTEST_GAP = 0.1  # seconds; timestamps jitter by less

Key = tuple[int, Seconds, tuple[str, str, int]]


class Track:
    """`start` is the timestamp of its first sample."""

    def __init__(self, stream: AudioStream, packets: Iterator[Any], name: str) -> None:
        self._stream, self._name = stream, name
        self.rate, self._layout = stream.codec_context.rate, stream.codec_context.layout
        self.channel_names = ["" if x.name == "NONE" else x.name for x in self._layout.channels]
        frames = (frame for x in packets if x.stream.index == stream.index for frame in x.decode())
        first = next(frames, None)
        self.start: Seconds = (first and first.time) or 0.0
        self._frames = chain([first] if first else [], frames)

    def blocks(self, origin: Seconds, rate: int, live: bool, warnings: list[str]) -> Iterator[Floats]:
        """From the timestamp `origin` on. Gaps become silence, so that our times stay those of a player."""
        yield from self._silence(self.start - origin, rate)
        lost = 0.0
        with damage.blaming_damage(self._name):
            for (_, gap, shape), run in groupby(self._runs(), key=lambda pair: pair[0]):
                lost += gap
                yield from self._silence(gap, rate)
                # Interleaved, because PyAV mishandles planar frames of eight channels or more. Plain 16-bit
                # PCM comes in large frames already, and passes through.
                plain = self._stream.codec_context.name.startswith("pcm_") and shape[0] == "s16"
                size = None if plain or live else BLOCK
                resampler = av.AudioResampler("s16" if plain else "flt", self._layout, rate, size)
                for frame in chain((frame for _, frame in run), [None]):
                    for block in resampler.resample(frame):
                        yield as_floats(block.to_ndarray().reshape(block.samples, -1).T, self._name)
        if lost:
            container: Any = self._stream.container
            warnings.append(damage.gap_warning(container, lost, self._name))

    def _silence(self, seconds: Seconds, rate: int) -> Iterator[Floats]:
        for part in slices(round(seconds * rate), BLOCK):
            yield np.zeros((len(self.channel_names), part.stop - part.start), np.float32)

    def _runs(self) -> Iterator[tuple[Key, AudioFrame]]:
        """Each frame, after a key that changes at a gap or with the format: a number, the gap, the format."""
        expected = None
        key: Key = (-1, 0, ("", "", 0))
        for frame in self._frames:
            time = None if frame.pts is None else frame.time
            gap = 0 if time is None or expected is None else time - expected
            shape = (frame.format.name, frame.layout.name, frame.rate)
            if gap > SHORTEST_GAP or shape != key[2]:
                key = (key[0] + 1, gap if gap > SHORTEST_GAP else 0, shape)
            expected = None if time is None else time + frame.samples / frame.rate
            yield key, frame


def side_by_side(tracks: Sequence[Iterator[Floats]], widths: Sequence[int]) -> Iterator[Floats]:
    """The tracks' blocks as blocks of all their channels. A track that has ended is silent."""
    if len(tracks) == 1:
        yield from tracks[0]
        return
    pending = [next(x, np.zeros((width, 0), np.float32)) for x, width in zip(tracks, widths, strict=True)]
    while size := min((block.shape[1] for block in pending if block.size), default=0):
        yield np.concatenate(
            [block[:, :size] if block.size else np.zeros((len(block), size), np.float32) for block in pending]
        )
        pending = [
            block[:, size:] if block.shape[1] > size else next(track, block[:, :0])
            for block, track in zip(pending, tracks, strict=True)
        ]

"""Sound tracks: packets to samples on a player's clock."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice
from typing import Any

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream

from eigenturn.audio.headers import TAG
from eigenturn.audio.samples import BLOCK, MAX_HOURS, as_floats
from eigenturn.numeric.arrays import Floats, slices
from eigenturn.turns import Seconds

SHORTEST_GAP = 0.1  # seconds; timestamps jitter by less
DRIFT = 0.005  # seconds from one frame to the next, by which a clock may slip with nothing lost
LONGEST_DROPOUT = 60  # seconds; a longer jump in a broadcast is where two were joined
FRAMES_IN_A_PAGE = 255  # of Ogg, at most
# These formats store no timestamps: FFmpeg counts the frames that it finds.
UNTIMED = ("aac", "ac3", "dts", "eac3", "loas", "mp3", "w64", "wav")

Run = tuple[int, Seconds, tuple[str, str, int]]  # a number, the gap before it, and its frames' format


class Track:
    """Decodes a stream, going on past errors, and keeps count of what they cost.

    `start` is the timestamp of its first sample. It has given `seconds` so far, of which `lost` are
    silence in place of missing sound. Its `packets` that decoded lie from `first_byte` to `last_byte`.
    """

    def __init__(self, stream: AudioStream, packets: Iterator[Any], decoder: Any) -> None:
        self.stream, self._decoder = stream, decoder
        self.container: Any = stream.container
        self.format: str = self.container.format.name.split(",")[0]
        self.duration: Seconds = float((stream.duration or 0) * (stream.time_base or 0))
        self.start = self.seconds = self.lost = 0.0
        self.packets = self.errors = self.first_byte = self.last_byte = 0
        self._timed = self.format not in UNTIMED and decoder is stream.codec_context
        self._is_ogg_vorbis = (self.format, decoder.name) == ("ogg", "vorbis")
        self._end: Seconds | None = None  # the timestamp at which the next frame is due
        self._failure: bytes | None = None  # the first packet to fail since the last that decoded

        runs = self._runs(self._decode(packets))
        first = list(islice(runs, FRAMES_IN_A_PAGE + 1 if self._is_ogg_vorbis else 1))
        self._frames = chain(first, runs)
        # A track that begins late in a broadcast has no format until it is decoded.
        known = first[0][1] if first and not (decoder.rate and decoder.channels) else decoder
        self.rate: int = known.rate
        self._layout = known.layout
        self.channel_names = ["" if x.name == "NONE" else x.name for x in self._layout.channels]

    @property
    def ended_in_error(self) -> bool:
        """A tag among the frames fails to decode too, but is no loss."""
        return self._failure is not None and not TAG.search(self._failure)

    def seconds_in(self, n_bytes: int) -> Seconds:
        """At the bit rate so far."""
        return max(n_bytes, 0) * self.seconds / max(self.last_byte - self.first_byte, 1)

    def blocks(self, origin: Seconds, rate: int, size: int | None, name: str) -> Iterator[Floats]:
        """From the timestamp `origin` on. Without a `size`, each frame comes as soon as it is decoded."""
        yield from self._silence(self.start - origin, rate)
        for (_, gap, (sample_format, *_)), run in groupby(self._frames, key=lambda pair: pair[0]):
            yield from self._silence(gap, rate)
            # Interleaved, because PyAV mishandles planar frames of eight channels or more. Plain 16-bit
            # PCM comes in large frames already, and passes through.
            if self._decoder.name.startswith("pcm_") and sample_format == "s16":
                resampler = av.AudioResampler("s16", self._layout, rate)
            else:
                resampler = av.AudioResampler("flt", self._layout, rate, size)
            for frame in chain((frame for _, frame in run), [None]):
                for block in resampler.resample(frame):
                    yield as_floats(block.to_ndarray().reshape(block.samples, -1).T, name)

    def _silence(self, seconds: Seconds, rate: int) -> Iterator[Floats]:
        for part in slices(max(round(seconds * rate), 0), BLOCK):
            yield np.zeros((len(self.channel_names), part.stop - part.start), np.float32)

    def _runs(self, frames: Iterator[tuple[Seconds, AudioFrame]]) -> Iterator[tuple[Run, AudioFrame]]:
        """A run ends at a gap, or where the format changes. Small jumps add up until they make a gap."""
        longest = (self.container.duration or 0) / av.time_base or MAX_HOURS * 3600
        if self.format in ("mpeg", "mpegts"):
            longest = LONGEST_DROPOUT
        run: Run = (0, 0.0, ("", "", 0))
        lag = 0.0  # of the samples behind the timestamps
        for jump, frame in frames:
            lag, gap = lag + jump, 0.0
            if abs(lag) > SHORTEST_GAP:
                # Timestamps that go back, or further on than can be, belong to a new clock.
                gap, lag = lag if 0 < lag <= longest else 0.0, 0.0
                self.lost += gap if jump > DRIFT else 0.0
            shape = (frame.format.name, frame.layout.name, frame.rate)
            if gap or shape != run[2]:
                run = (run[0] + 1, gap, shape)
            self.seconds += gap + frame.samples / frame.rate
            yield run, frame

    def _decode(self, packets: Iterator[Any]) -> Iterator[tuple[Seconds, AudioFrame]]:
        """Each frame, after the time by which it comes later than it was due."""
        position = 0
        for packet in self._readable(packets):
            try:
                frames = self._decoder.decode(packet)
            except av.FFmpegError:
                self._fail(packet)
                continue
            previous, position = position, position if packet.pos is None else packet.pos
            if not self.packets:
                self.first_byte = position
            elif self._is_ogg_vorbis and previous == self.first_byte != position and frames and self._end:
                # FFmpeg puts the first page at 0, wherever the second one starts.
                self.start += frames[0].time - self._end
                self._end = frames[0].time
            skipped = self.seconds_in(position - self.last_byte) if self.ended_in_error else 0.0
            self.packets += 1
            self.last_byte, self._failure = position + packet.size, None
            for frame in frames:
                yield self._jump(frame) if self._timed else skipped, frame
                skipped = 0.0
        with suppress(av.FFmpegError):
            yield from ((0.0, frame) for frame in self._decoder.decode(None))

    def _readable(self, packets: Iterator[Any]) -> Iterator[Any]:
        try:
            # An empty packet would end the decoder's work.
            yield from (x for x in packets if x.size and x.stream_index == self.stream.index)
        except av.FFmpegError:
            self._failure = b""

    def _fail(self, packet: Any) -> None:
        self.errors += 1
        if self._failure is None:
            self._failure = bytes(packet)
        if self._timed and self._end is None and packet.pts is not None:
            self.start = self._end = float(packet.pts * packet.time_base)

    def _jump(self, frame: AudioFrame) -> Seconds:
        time = frame.time
        if self._end is None:
            self.start = self._end = time or 0.0
        jump = 0.0 if time is None else time - self._end
        self._end += jump + frame.samples / frame.rate
        return jump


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

"""A file's sound tracks as one recording."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import tee
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from eigenturn.audio.demuxing import open_container, refusal
from eigenturn.audio.headerless import TELEPHONE_RATE, Headerless, headerless_form
from eigenturn.audio.headers import read_sizes
from eigenturn.audio.losses import loss_warning, stated_end
from eigenturn.audio.readers import HEAD, ByteSource, InterruptedReadError, open_bytes
from eigenturn.audio.samples import BLOCK, MAX_CHANNELS, Audio, Channel, check_length, whole_rate
from eigenturn.audio.tracks import SHORTEST_GAP, Track, side_by_side
from eigenturn.errors import EigenturnError, blaming
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds

UNDECODABLE = "its sound cannot be decoded: it is cut off, damaged, encrypted, or not audio"


@contextmanager
def open_file(file: Any, name: str, live: bool = False) -> Iterator[Audio]:
    """A `live` file gives each block of its default track as soon as it has arrived, for any length."""
    try:
        with blaming(name, av.FFmpegError), ExitStack() as stack:
            yield _open(stack.enter_context(open_bytes(file, name, live)), live, stack)
    except InterruptedReadError:
        raise KeyboardInterrupt from None


def _open(source: ByteSource, live: bool, stack: ExitStack) -> Audio:
    name, form, sizes = source.name, headerless_form(source), read_sizes(source)
    warnings: list[str] = []
    demuxer = partial(open_container, source, sizes.patches, form, live, stack)
    tracks = _tracks(demuxer, source, form, live, warnings)
    rate = max(whole_rate(track.rate, name) for track in tracks)
    layout = tuple(Channel(x, number) for number, track in enumerate(tracks) for x in track.channel_names)
    if len(layout) > MAX_CHANNELS:
        raise EigenturnError(f"{name}: has {len(layout)} channels; the limit is {MAX_CHANNELS}")
    origin = _origin(tracks)
    # A header that had to be patched is wrong about the length too.
    ends = [None if sizes.patches else stated_end(track, source) for track in tracks]
    if not live:
        for track, end in zip(tracks, ends, strict=True):
            check_length((end or _measured_end(track, form, sizes.stated)) - origin, name)
    # Only a header with nothing after it is an empty recording.
    if not any(track.packets for track in tracks) and (sizes.stated > source.size or source.size >= HEAD):
        raise refusal(source, UNDECODABLE)

    def blocks() -> Iterator[Floats]:
        by_track = [track.blocks(origin, rate, None if live else BLOCK, name) for track in tracks]
        n_samples = 0
        for block in side_by_side(by_track, [len(track.channel_names) for track in tracks]):
            n_samples += block.shape[1]
            if not live:
                check_length(n_samples / rate, name)
            yield block
        # Among bytes that are not audio, a few pass for frames.
        if all(track.errors > track.packets and track.seconds - track.lost < 1 for track in tracks):
            raise refusal(source, UNDECODABLE)
        for number, (track, end) in enumerate(zip(tracks, ends, strict=True)):
            if warning := loss_warning(track, source, end, sizes.stated):
                warnings.append(f"track {number}: {warning}" if len(tracks) > 1 else warning)

    return Audio(name, rate, blocks(), layout, max(tracks[0].start - origin, 0.0), warnings=warnings)


def _tracks(
    demuxer: Callable[[], InputContainer],
    source: ByteSource,
    form: Headerless | None,
    live: bool,
    warnings: list[str],
) -> list[Track]:
    """Those that can be decoded, the default one first."""
    container = demuxer()
    if not container.streams.audio:
        raise refusal(source, "the file has no sound track")
    streams = [stream for stream in container.streams.audio if stream.codec_context]
    if not streams:
        raise refusal(source, "FFmpeg has no decoder for its sound")
    undecoded = len(container.streams.audio) - len(streams)
    if len(streams) > MAX_CHANNELS:
        raise EigenturnError(f"{source.name}: has {len(streams)} sound tracks; the limit is {MAX_CHANNELS}")
    streams.sort(key=lambda stream: not stream.disposition & Disposition.default)
    streams = streams[:1] if live else streams
    if source.seekable and len(streams) > 1:
        # With a demuxer each, no track waits in memory for one that is stored later or has ended.
        packets = [demuxer().demux(stream.index) for stream in streams]
    else:
        packets = [container.demux(*streams)]
        packets = packets if len(streams) == 1 else list(tee(packets[0], len(streams)))
    tracks = [Track(x, own, _decoder(x, source, form)) for x, own in zip(streams, packets, strict=True)]
    undecoded += sum(1 for track in tracks if track.errors and not track.packets)
    tracks = [x for x in tracks if x.rate and x.channel_names and (x.packets or not x.errors)]
    if not tracks:
        raise refusal(source, UNDECODABLE)
    if undecoded:
        warnings.append(f"left out {undecoded} sound track(s) that cannot be decoded")
    return tracks


def _decoder(stream: AudioStream, source: ByteSource, form: Headerless | None) -> Any:
    own = stream.codec_context
    if form and form.codec:
        codec, rate = form.codec, TELEPHONE_RATE
    elif source.head.startswith(b"RIFX") and own.name.startswith("pcm_") and own.name.endswith("le"):
        codec, rate = own.name.removesuffix("le") + "be", own.rate  # FFmpeg overlooks the byte order
    else:
        return own
    decoder: Any = av.CodecContext.create(codec, "r")
    decoder.sample_rate, decoder.layout = rate, own.layout
    return decoder


def _origin(tracks: list[Track]) -> Seconds:
    """The timestamp at which our clock starts. A film's sound may start after its picture."""
    container = tracks[0].container
    sound = min((track.start for track in tracks if track.packets), default=0.0)
    picture = (container.start_time or 0) / av.time_base
    has_picture = any(not x.disposition & Disposition.attached_pic for x in container.streams.video)
    return picture if has_picture and sound - picture > SHORTEST_GAP else sound


def _measured_end(track: Track, form: Headerless | None, stated_size: int) -> Seconds:
    """Where no header states the track's length, but it follows from the size or from the whole file's."""
    codec = track.stream.codec_context
    if (
        track.format in ("caf", "w64", "wav")
        and stated_size
        and codec.name.startswith("pcm_")
        and codec.bit_rate
    ):
        return 8 * (stated_size - track.first_byte) / codec.bit_rate
    reliable = (
        form
        or track.format in ("asf", "caf", "flv", "matroska", "ogg", "w64", "wav")
        or (track.format == "mp3" and track.stream.start_time)  # only its Xing header gives it one
    )
    return (track.container.duration or 0) / av.time_base if reliable else 0.0

"""Recordings as FFmpeg writes them, and ways to hand them over."""

import io
from pathlib import Path

import av
import numpy as np

from eigenturn.audio import open_audio, read_samples
from eigenturn.audio.samples import as_frame

CODECS = {
    ".aac": "aac",
    ".ac3": "ac3",
    ".flac": "flac",
    ".m4a": "aac",
    ".mka": "flac",
    ".mp3": "libmp3lame",
    ".opus": "libopus",
    ".ts": "aac",
    ".webm": "libopus",
    ".wv": "wavpack",
}


def encode(
    path, samples, codec=None, *, rate=16000, video=False, shift=lambda time: 0, format=None, **options
):
    """`samples` are at 16 kHz. `shift` gives the seconds that are added to the timestamp at a time."""
    codec = codec or CODECS[path.suffix.lower()]
    with av.open(path, "w", format, options=options) as container:
        sound = container.add_stream(codec, rate, {"compression_level": "0"} if "opus" in codec else {})
        sound.codec_context.layout = "mono"
        if codec in ("wmav2", "g726le"):
            sound.codec_context.bit_rate = 32000
        if video:
            picture = container.add_stream(
                "flv" if path.suffix == ".flv" else "mpeg4", 1, width=32, height=32
            )
        packets = []
        frame = as_frame(read_samples(samples, rate, 16000), rate)
        frame.pts = 0
        for packet in sound.encode(frame) + sound.encode(None):
            ticks = round(shift(float(packet.pts * packet.time_base)) / packet.time_base)
            packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
            packets.append(packet)
        if video:
            for _ in range(len(samples) // 16000 + 4):
                packets += picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8)))
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def read(source):
    """The samples at 16 kHz, and the warnings."""
    with open_audio(source) as audio:
        return np.concatenate([np.zeros(0, np.float32), *audio.blocks(16000)]), audio.warnings


class Pipe:
    """It cannot seek, and gives less than it is asked for."""

    def __init__(self, content):
        self._file = io.BytesIO(content.read_bytes() if isinstance(content, Path) else content)

    def read(self, count):
        return self._file.read(min(count, 5000))

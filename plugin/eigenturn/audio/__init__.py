"""Bytes to samples. Every way into the package reads its audio here."""

from eigenturn.audio.live import Chunks, open_live_audio
from eigenturn.audio.microphones import Microphones
from eigenturn.audio.samples import Audio, Channel, Resampler
from eigenturn.audio.sources import (
    AudioSource,
    Channels,
    channel_names_of,
    check_channels,
    open_audio,
    read_samples,
    uri_of,
)
from eigenturn.audio.spool import Spool

__all__ = [
    "Audio",
    "AudioSource",
    "Channel",
    "Channels",
    "Chunks",
    "Microphones",
    "Resampler",
    "Spool",
    "channel_names_of",
    "check_channels",
    "open_audio",
    "open_live_audio",
    "read_samples",
    "uri_of",
]

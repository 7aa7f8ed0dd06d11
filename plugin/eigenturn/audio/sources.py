"""Opening a path, a binary file or samples."""

import os
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from eigenturn.audio.decoding import open_file
from eigenturn.audio.microphones import Microphones
from eigenturn.audio.samples import BLOCK, Audio, Channel, as_floats, channels_first, check_length, whole_rate
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Floats, slices

AudioSource: TypeAlias = str | os.PathLike[str] | IO[bytes] | ArrayLike | Microphones
Channels: TypeAlias = str | int
"""One of `APART`, or the number of the only channel to read."""

APART = {"auto": None, "mix": False, "separate": True}


@contextmanager
def open_audio(
    source: AudioSource,
    sample_rate: int | None = None,
    channels: Channels = "auto",
    names: Sequence[str] = (),
) -> Iterator[Audio]:
    """`names` are for the channels' speakers."""
    check_channels(channels)
    with _open(source, sample_rate) as audio:
        yield _with_channels(_named(audio, names), channels)


@contextmanager
def _open(source: AudioSource, sample_rate: int | None) -> Iterator[Audio]:
    name = name_of(source)
    if isinstance(source, Microphones):
        with source.open() as audio:
            yield audio
        return
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        with open_file(source, name) as audio:
            yield audio
        return
    rate, samples = whole_rate(sample_rate, name), channels_first(source)
    check_length(samples.shape[1] / rate, name)
    n_samples = samples.shape[1] if len(samples) else 0
    blocks = (as_floats(samples[:, part], name) for part in slices(n_samples, BLOCK))
    yield Audio(name, rate, blocks, (Channel(),) * len(samples))


def read_samples(source: AudioSource, rate: int, sample_rate: int | None = None) -> Floats:
    """A whole recording in memory, mono, at `rate`. Lost sound is told in a Python warning."""
    with open_audio(source, sample_rate) as audio:
        samples = np.concatenate([np.zeros(0, np.float32), *audio.blocks(rate)])
    for warning in audio.warnings:
        warnings.warn(f"{audio.name}: {warning}", stacklevel=2)
    return samples


def check_channels(channels: Channels) -> None:
    if channels not in APART and not (isinstance(channels, Integral) and int(channels) >= 0):
        raise EigenturnError(
            f"channels is {channels!r}; it must be {', '.join(APART)}, or a channel's number from 0"
        )


def channel_names_of(given: str | Iterable[str] | None, channels: Channels) -> tuple[str, ...]:
    """From a list, or from one text with commas between them."""
    if given is None:
        return ()
    names = given.split(",") if isinstance(given, str) else list(given)
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise EigenturnError(f"the channel names are {given!r}; each must be text, and not blank")
    if channels == "mix":
        raise EigenturnError("channels that are mixed cannot be named")
    return tuple(names)


def uri_of(source: AudioSource) -> str:
    """What results call a recording: its file name without the ending."""
    if isinstance(source, Microphones):
        return source.folder.name
    return Path(os.fsencode(name_of(source)).decode(errors="replace")).stem


def name_of(source: AudioSource) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "audio"


def _named(audio: Audio, names: Sequence[str]) -> Audio:
    if names and len(names) != audio.channels:
        raise EigenturnError(
            f"{audio.name}: has {audio.channels} channel(s), but {len(names)} channel name(s)"
        )
    names = [unicodedata.normalize("NFC", " ".join(x.split())) for x in names or audio.speakers.values()]
    if not names:
        return audio
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise EigenturnError(
            f"{audio.name}: two channels are named {repeated[0]}; give each a name of its own"
        )
    layout = tuple(replace(own, speaker=name) for own, name in zip(audio.layout, names, strict=True))
    return replace(audio, layout=layout)


def _with_channels(audio: Audio, channels: Channels) -> Audio:
    if channels == "mix":
        return replace(audio, apart=False, layout=tuple(replace(own, speaker="") for own in audio.layout))
    if isinstance(channels, str):
        return replace(audio, apart=True if audio.speakers and channels == "auto" else APART[channels])
    if channels >= audio.channels:
        raise EigenturnError(f"{audio.name}: no channel {channels}; it has 0 to {audio.channels - 1}")
    return replace(audio.only([channels]), first_channel=int(channels))

#!/usr/bin/env python3
"""Copy a folder with its audio passed through a channel, as a domain to adapt to.

python recipes/benchmark/degrade.py SOURCE TARGET [--radio | --engine | --music FOLDER]

Without an option, the channel is the GSM 06.10 codec.
"""

import argparse
import io
import shutil
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from scipy.signal import butter, sosfilt

from eigenturn.audio import read_samples
from eigenturn.audio.media import files_below
from eigenturn.data.acoustics import looped
from eigenturn.features import NARROW_RATE, WIDE_RATE
from eigenturn.formats.files import write_atomically
from eigenturn.numeric.arrays import TINY, Floats

RADIO_BAND = butter(6, [500, 2500], "bandpass", fs=NARROW_RATE, output="sos")
MUFFLER = butter(1, 600, fs=WIDE_RATE, output="sos")


def gsm(file: Path, rng: Generator) -> bytes:
    return encoded(read_samples(file, NARROW_RATE), NARROW_RATE, "GSM610")


def radio(file: Path, rng: Generator) -> bytes:
    """Overdriven in a band of 500 to 2,500 Hz, and GSM-coded."""
    samples = sosfilt(RADIO_BAND, read_samples(file, NARROW_RATE))
    return encoded(sosfilt(RADIO_BAND, np.tanh(samples / (samples.std() + TINY))), NARROW_RATE, "GSM610")


def engine(file: Path, rng: Generator) -> bytes:
    """Beside an engine whose firing rate wanders about a man's pitch, at an SNR of 3 dB."""
    samples = read_samples(file, WIDE_RATE)
    time = np.arange(len(samples)) / WIDE_RATE
    firings = np.floor(rng.uniform(95, 125) * time + 1.5 * np.sin(0.7 * time) + 4 * np.sin(0.13 * time))
    return encoded(mixed(samples, sosfilt(MUFFLER, np.diff(firings, prepend=0)), snr=3), WIDE_RATE)


def music(playlist: Floats, file: Path, rng: Generator) -> bytes:
    samples = read_samples(file, WIDE_RATE)
    return encoded(mixed(samples, looped(playlist, len(samples), rng), snr=3), WIDE_RATE)


def mixed(samples: Floats, noise: Floats, snr: float) -> Floats:
    return samples + (noise - noise.mean()) * samples.std() / noise.std() * 10 ** (-snr / 20)


def encoded(samples: Floats, rate: int, subtype: str = "PCM_16") -> bytes:
    content = io.BytesIO()
    soundfile.write(content, 0.7 * samples / (np.abs(samples).max() + TINY), rate, subtype, format="WAV")
    return content.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    for channel in (radio, engine):
        option = f"--{channel.__name__}"
        parser.add_argument(option, action="store_const", dest="channel", const=channel, help=channel.__doc__)
    parser.add_argument("--music", type=Path, metavar="FOLDER", help="Under its music, at an SNR of 3 dB.")
    options = parser.parse_args()
    if options.music:
        pieces = [read_samples(file, WIDE_RATE) for file in files_below(options.music)]
        options.channel = partial(music, np.concatenate([piece / piece.std() for piece in pieces]))
    for file in files_below(options.source):
        name = file.relative_to(options.source)
        rng = np.random.default_rng(zlib.crc32(bytes(name)))
        # The name stays, so that a speakers.tsv still fits; files are read by their content.
        write_atomically(options.target / name, (options.channel or gsm)(file, rng))
    for file in files_below(options.source, frozenset({".rttm", ".tsv"})):
        shutil.copy(file, options.target / file.relative_to(options.source))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Copy a folder with its audio passed through the GSM 06.10 codec, as a domain to adapt to.

python recipes/benchmark/degrade.py SOURCE TARGET [--radio]
"""

import argparse
import io
import shutil
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import butter, sosfilt

from eigenturn.audio import read_samples
from eigenturn.audio.media import files_below
from eigenturn.features import NARROW_RATE
from eigenturn.formats.files import write_atomically

RADIO_BAND = butter(6, [500, 2500], "bandpass", fs=NARROW_RATE, output="sos")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument(
        "--radio", action="store_true", help="first overdrive it, in a band of 500 to 2,500 Hz"
    )
    options = parser.parse_args()
    for file in files_below(options.source):
        samples, coded = read_samples(file, NARROW_RATE), io.BytesIO()
        if options.radio:
            samples = sosfilt(RADIO_BAND, samples)
            samples = sosfilt(RADIO_BAND, np.tanh(samples / (samples.std() + 1e-9)))
        soundfile.write(
            coded, 0.7 * samples / (np.abs(samples).max() + 1e-9), NARROW_RATE, "GSM610", format="WAV"
        )
        # The name stays, so that a speakers.tsv still fits; files are read by their content.
        write_atomically(options.target / file.relative_to(options.source), coded.getvalue())
    for file in files_below(options.source, frozenset({".rttm", ".tsv"})):
        shutil.copy(file, options.target / file.relative_to(options.source))


if __name__ == "__main__":
    main()

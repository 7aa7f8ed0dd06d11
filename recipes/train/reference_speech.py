#!/usr/bin/env python3
"""Write the speech on which the hybrid preset measures an embedding's scale, from VCTK.

python recipes/train/reference_speech.py VCTK

VCTK is a folder with a file or a subfolder for each speaker.
"""

import argparse
from pathlib import Path

import av
import numpy as np

from eigenturn.data.speakers import find_speakers
from eigenturn.data.voices import RATE, Voice
from eigenturn.neural.network import LEVEL
from eigenturn.neural.scale import CLIP_SAMPLES, REFERENCE

# Five men and five women. All had one studio and one microphone, as the people of a recording have.
SPEAKERS = ["p226", "p227", "p245", "p302", "p347", "p225", "p234", "p238", "p294", "p335"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    takes = find_speakers(parser.parse_args().folder)
    clips = []
    for name in SPEAKERS:
        speech = Voice.read(name, takes[name]).speech().astype(np.float32)
        clips += [speech[:CLIP_SAMPLES], speech[-CLIP_SAMPLES:]]
    with av.open(REFERENCE, "w") as container:
        stream = container.add_stream("libopus", rate=RATE, layout="mono", bit_rate=32000)
        frame = av.AudioFrame.from_ndarray(LEVEL * np.concatenate(clips)[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])


if __name__ == "__main__":
    main()

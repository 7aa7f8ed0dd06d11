#!/usr/bin/env python3
"""How well files of one microphone each are aligned and diarized.

python recipes/benchmark/microphones.py SET... [--bleed -10 -20 -99]

Each speaker's turns are cut from a recording to make a track. A microphone holds one track, the others
through a room at `--bleed` dB, and noise, at a gain of its own. If shifted, all files but one start up to
10 s early. A spare microphone holds only bleed. Speech is misnamed unless it has its own file's name.
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import oaconvolve

import eigenturn
from eigenturn.audio import read_samples
from eigenturn.audio.wav import encode_wav
from eigenturn.data.datasets import referenced_items
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import FrameClock, Turn, exclusive

RATE = 8000
CLOCK = FrameClock(0.01)
COLLAR = 0.25
MOST_EARLY = 10  # seconds


def record(tracks: dict[str, Floats], owner: str, bleed: float, rng: np.random.Generator) -> Floats:
    samples = 0.003 * rng.standard_normal(len(next(iter(tracks.values()))), np.float32)
    for speaker, track in tracks.items():
        room = rng.standard_normal(RATE // 3, np.float32) * np.exp(-np.arange(RATE // 3, dtype="f") / 400)
        room[0] = np.linalg.norm(room)  # the direct sound
        gain = 10 ** ((bleed + rng.uniform(-3, 3)) / 20) / np.linalg.norm(room)
        samples += track if speaker == owner else oaconvolve(track, gain * room)[: len(track)]
    return samples * rng.uniform(0.05, 0.5) / np.abs(samples).max()


def errors(reference: Sequence[Turn], turns: Sequence[Turn]) -> Counter[str]:
    """Frames of each kind, outside a collar."""
    n_frames = CLOCK.frames(max(turn.end for turn in (*reference, *turns)))
    edges = [edge for turn in reference for edge in (turn.start, turn.end)]
    scored = ~CLOCK.mask([(max(edge - COLLAR, 0), edge + COLLAR) for edge in edges], n_frames)
    frames = Counter[str]()
    for name in {turn.speaker for turn in (*reference, *turns)}:
        said, found = (
            scored
            & CLOCK.mask([(max(t.start, 0), max(t.end, 0)) for t in own if t.speaker == name], n_frames)
            for own in (reference, turns)
        )
        frames.update(speech=said.sum(), missed=(said & ~found).sum(), misnamed=(found & ~said).sum())
    return frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--bleed", type=float, nargs="+", default=[-10, -20, -99])
    parser.add_argument("--every", type=int, default=1, help="take one recording in so many")
    options = parser.parse_args()

    cases = list(product(options.bleed, ("in step", "shifted", "spare")))
    totals = {case: Counter[str]() for case in cases}
    items = [item for folder in options.folders for item in referenced_items(folder)][:: options.every]
    for index, item in enumerate(items):
        rng, reference = np.random.default_rng(index), exclusive(item.reference or [])
        mix = read_samples(item.path, RATE)
        tracks = {turn.speaker: np.zeros_like(mix) for turn in reference}
        for turn in reference:
            span = slice(round(turn.start * RATE), round(turn.end * RATE))
            tracks[turn.speaker][span] = mix[span] / mix.std()
        for bleed in options.bleed:
            takes = {name: record(tracks, name, bleed, rng) for name in [*tracks, "spare"]}
            for kind in ("in step", "shifted", "spare"):
                files = takes if kind == "spare" else {name: takes[name] for name in tracks}
                early = rng.uniform(0, MOST_EARLY, len(files)) * np.sign(np.arange(len(files)))
                early = early if kind == "shifted" else 0 * early
                with TemporaryDirectory() as folder:
                    for (name, samples), seconds in zip(files.items(), early, strict=True):
                        padded = np.pad(samples, (round(seconds * RATE), 0))
                        Path(folder, f"{name}.wav").write_bytes(encode_wav(padded, RATE))
                    try:
                        turns = eigenturn.diarize(folder, microphones=True).turns
                    except eigenturn.EigenturnError:
                        totals[bleed, kind].update(refused=1)
                        continue
                turns = tuple(Turn(t.start - early.max(), t.end - early.max(), t.speaker) for t in turns)
                totals[bleed, kind].update(errors(reference, turns))

    print("| Bleed, dB | Files | Missed | Misnamed | Refused |\n" + "|---" * 5 + "|")
    for (bleed, kind), total in totals.items():
        cells = " | ".join(
            f"{100 * total[name] / max(total['speech'], 1):.1f}" for name in ("missed", "misnamed")
        )
        print(f"| {bleed:g} | {kind} | {cells} | {total['refused']} of {len(items)} |")


if __name__ == "__main__":
    main()

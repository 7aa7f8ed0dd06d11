#!/usr/bin/env python3
"""Overlap F1 by duration, and errors and time with and without overlap handling. No count is given.

python recipes/benchmark/overlap.py SET... [--models FOLDER] [--model MODEL]

FOLDER is one that peer_models.py filled; with it, segmentation-3.0 is measured too. Sets whose names start
with `real` are also pooled. DER has no collar and scores the overlap; SER is as in accuracy.py.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenturn.audio import open_audio, read_samples
from eigenturn.data.datasets import Item, referenced_items
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.overlap import OverlapHandling
from eigenturn.numeric.arrays import Bools, Floats
from eigenturn.presets import load_diarizer
from eigenturn.runtime import switch_off_telemetry
from eigenturn.turns import FrameClock, SpeakerCount

RATE = 16000
CHUNK_STEP = 1.0  # seconds, as in pyannote's pipeline
COLUMNS = (
    "Overlap",
    "F1",
    "Precision",
    "Recall",
    "F1 of the mask",
    "F1 of segmentation-3.0",
    "DER",
    "SER",
    "Time",
)

Segmentation = Callable[[Path], tuple[Floats, Floats]]
"""For each frame of each chunk of a recording, its time and how many speak in it."""


def load_segmentation(models: Path) -> Segmentation:
    import torch
    from pyannote.audio import Inference, Model

    model = Model.from_pretrained(models / "segmentation.bin")
    assert model is not None
    inference = Inference(model, step=CHUNK_STEP, skip_aggregation=True)

    def segment(path: Path) -> tuple[Floats, Floats]:
        waveform = torch.from_numpy(read_samples(path, RATE))[None]
        counts = np.asarray(inference({"waveform": waveform, "sample_rate": RATE})).sum(-1)
        centres = [model.receptive_field[frame].middle for frame in range(counts.shape[1])]
        return CHUNK_STEP * np.arange(len(counts))[:, None] + centres, counts

    return segment


def voted_overlap(times: Floats, counts: Floats, clock: FrameClock, n_frames: int) -> Bools:
    """As pyannote counts speakers: the mean over the chunks, rounded."""
    frames = (times / clock.hop).astype(int).ravel()
    return np.bincount(frames, counts.ravel() - 1.5, n_frames)[:n_frames] > 0


def measure(item: Item, diarizer: Diarizer, segmentation: Segmentation | None) -> Counter[str]:
    """Frames and seconds, which add up across recordings."""
    with open_audio(item.path) as audio:
        spectrogram, speech = diarizer.features_and_vad(audio, None)
    clock, n_frames = spectrogram.clock, len(speech)
    said = clock.activity(item.reference or [], n_frames).counts()
    found = {"mask": speech & ~diarizer.overlap.detect(spectrogram, speech).alone}
    if segmentation:
        found["peer"] = voted_overlap(*segmentation(item.path), clock, n_frames)

    totals: dict[str, Any] = {"speech": np.sum(said > 0), "overlap": np.sum(said > 1)}
    for name, own in (("without", replace(diarizer, overlap=OverlapHandling())), ("with", diarizer)):
        began = time.process_time()
        with open_audio(item.path) as audio:
            turns = own(audio, item.name, SpeakerCount()).turns
        totals[f"time {name}"] = time.process_time() - began
        full, usual = item.score(turns, collar=0, overlap=True), item.score(turns)
        totals[f"wrong {name}"] = full.missed + full.false_alarm + full.confusion
        totals[f"confused {name}"] = usual.confusion
        totals[f"found {name}"] = usual.speech - usual.missed
    totals["talk"] = full.speech
    found["turns"] = clock.activity(turns, n_frames).counts() > 1
    for name, frames in found.items():
        totals[name], totals[f"{name} right"] = frames.sum(), frames[said > 1].sum()
    return Counter(totals)


def row(name: str, totals: Counter[str]) -> str:
    def percent(part: str, *wholes: str) -> str:
        whole = np.mean([totals[key] for key in wholes])
        return f"{100 * totals[part] / whole:.1f}" if whole and part in totals else "–"

    cells = [
        percent("overlap", "speech"),
        percent("turns right", "turns", "overlap"),
        percent("turns right", "turns"),
        percent("turns right", "overlap"),
        percent("mask right", "mask", "overlap"),
        percent("peer right", "peer", "overlap"),
        " → ".join(percent(f"wrong {way}", "talk") for way in ("without", "with")),
        " → ".join(percent(f"confused {way}", f"found {way}") for way in ("without", "with")),
        f"{totals['time with'] / totals['time without'] - 1:+.0%}",
    ]
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--models", type=Path)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    switch_off_telemetry()
    diarizer = load_diarizer(model=options.model)
    segmentation = load_segmentation(options.models) if options.models else None
    measure(referenced_items(options.folders[0])[0], diarizer, None)  # the first call loads compiled code

    print(f"| Set | {' | '.join(COLUMNS)} |\n" + "|---" * (len(COLUMNS) + 1) + "|")
    real: Counter[str] = Counter()
    for folder in options.folders:
        totals: Counter[str] = Counter()
        for item in referenced_items(folder):
            totals.update(measure(item, diarizer, segmentation))
        print(row(folder.name, totals), flush=True)
        if folder.name.startswith("real"):
            real.update(totals)
    if real:
        print(row("The real sets", real))


if __name__ == "__main__":
    main()

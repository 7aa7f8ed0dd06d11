#!/usr/bin/env python3
"""Streaming beside offline diarization, on folders of audio with RTTM references.

python recipes/benchmark/streaming.py FOLDER... [--latency 2] [--chunk 0.1] [--num-speakers 2]
"""

import argparse
import statistics
import time
from pathlib import Path

import eigenturn
from eigenturn.audio import open_audio, read_samples
from eigenturn.data.datasets import referenced_items
from eigenturn.evaluation.scoring import DerComponents
from eigenturn.numeric.arrays import slices


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--latency", type=float, default=2)
    parser.add_argument("--chunk", type=float, default=0.1)
    parser.add_argument("--num-speakers", type=int)
    options = parser.parse_args()

    print("set          offline DER   streaming DER   median prefix   × real time")
    for folder in options.folders:
        offline, online, prefixes, audio_seconds, cpu_seconds = DerComponents(), DerComponents(), [], 0.0, 0.0
        for item in referenced_items(folder):
            with open_audio(item.path) as audio:
                rate = 8000 if audio.rate == 8000 else 16000
            samples = read_samples(item.path, rate)
            whole = eigenturn.diarize(samples, sample_rate=rate, num_speakers=options.num_speakers)
            began = time.process_time()
            stream = eigenturn.Stream(rate, latency=options.latency, num_speakers=options.num_speakers)
            chunks = (samples[part] for part in slices(len(samples), round(options.chunk * rate)))
            turns = [turn for chunk in chunks for turn in stream.feed(chunk)] + stream.finish()
            cpu_seconds += time.process_time() - began
            audio_seconds += whole.duration
            prefixes.append(stream.prefix or 0)
            offline, online = offline + item.score(whole.turns), online + item.score(turns)
        print(
            f"{folder.name:12} {offline.rates()['DER']:11.1f} {online.rates()['DER']:15.1f} "
            f"{statistics.median(prefixes):13.0f} s {audio_seconds / cpu_seconds:13.0f}"
        )


if __name__ == "__main__":
    main()

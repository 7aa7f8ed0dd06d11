#!/usr/bin/env python3
"""eigenturn beside senko and pydiar: the same files, one core, one run. Linux only.

python recipes/benchmark/peers.py SET... --output results/peers

Each set is a folder of audio with RTTM references. Where its name holds `calls`, the systems that can be
told are told that there are two speakers. The peers are installed from PyPI under the output folder.
`hybrid` has CAM++, and `hybrid-resemblyzer`, which runs only if named, has Resemblyzer.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import venv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigenturn.audio import read_samples
from eigenturn.audio.wav import encode_wav
from eigenturn.data.datasets import Item, referenced_items
from eigenturn.evaluation.plots import error_against_cost
from eigenturn.evaluation.scoring import DerComponents
from eigenturn.formats import rttm
from eigenturn.formats.files import write_atomically
from eigenturn.runtime import switch_off_telemetry
from eigenturn.turns import Turn

HERE = Path(__file__).parent
INSTALLS = {
    "senko": [["torch==2.13.0"], ["senko==0.2.2"]],
    # It asks for Python 3.10, and works on 3.11 with these.
    "pydiar": [
        ["--ignore-requires-python", "pydiar==0.0.7", "numpy==1.23.5", "scipy==1.10.1", "scikit-learn==1.2.2"]
    ],
}
EMBEDDINGS = {"hybrid": "campplus.onnx", "hybrid-resemblyzer": "resemblyzer.pt"}
RATE = 16000  # the only one that senko takes


@dataclass(frozen=True)
class Job:
    set: str
    wav: Path
    seconds: float
    truth: Item


def prepare(folders: list[Path], sample: int | None, output: Path) -> list[Job]:
    jobs = []
    for folder in folders:
        for item in referenced_items(folder)[:sample]:
            samples, wav = read_samples(item.path, RATE), output / "wav" / folder.name / f"{item.name}.wav"
            write_atomically(wav, encode_wav(samples, RATE))
            jobs.append(Job(folder.name, wav, len(samples) / RATE, item))
    return jobs


def command_for(system: str, output: Path) -> list[str | Path]:
    if system in EMBEDDINGS:
        model = output / EMBEDDINGS[system]
        subprocess.run([sys.executable, HERE / "peer_models.py", output, model.stem], check=True)
        return [sys.executable, HERE / "systems.py", system, model]
    if system not in INSTALLS:
        return [sys.executable, HERE / "systems.py", system]
    environment = output / f"{system}-environment"
    if not environment.exists():
        venv.create(environment, with_pip=True)
    for packages in INSTALLS[system]:
        subprocess.run([environment / "bin/pip", "install", "--quiet", *packages], check=True)
    return [environment / "bin/python", HERE / "systems.py", system]


def run(command: list[str | Path], jobs: list[tuple[str, int | None]]) -> tuple[Any, float, float]:
    """The results, the wall-clock seconds, and the peak memory in MB."""
    began = time.perf_counter()
    process = subprocess.run(command, input=json.dumps(jobs), capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    results = json.loads(process.stdout)
    return results["files"], time.perf_counter() - began, results["megabytes"]


def print_beside_senko(figures: dict[tuple[str, str], tuple[float, float]]) -> None:
    """`figures` has the SER and the speed of each system on each set."""
    print("\n| System | Set | SER | senko's | Ratio | × senko's speed |\n" + "|---" * 6 + "|")
    for (system, name), (error, speed) in figures.items():
        if system != "senko":
            senko_error, senko_speed = figures["senko", name]
            ratio = f"{error / senko_error:.2f}" if senko_error > 0.005 else "–"
            cells = [system, name, f"{error:.2f}", f"{senko_error:.2f}", ratio, f"{speed / senko_speed:.1f}"]
            print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", default=["default", "hybrid", "senko", "pydiar"])
    parser.add_argument("--sample", type=int, help="only the first files of each set")
    options = parser.parse_args()
    switch_off_telemetry()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    items, clip = prepare(options.folders, options.sample, options.output), options.output / "clip.wav"
    write_atomically(clip, encode_wav(read_samples(items[0].wav, RATE)[: 30 * RATE], RATE))
    print("| System | Set | DER | Strict DER | SER | Count right | × real time |\n" + "|---" * 7 + "|")
    points, by_set, costs = {}, {}, []
    for system in options.systems:
        command = command_for(system, options.output)
        start = min(run(command, [(str(clip), None)])[1] for _ in range(2))
        jobs = [(str(clip), None), *((str(item.wav), 2 if "calls" in item.set else None) for item in items)]
        (_, *results), _, megabytes = run(command, jobs)
        scored = []
        for item, result in zip(items, results, strict=True):
            turns = [Turn(*turn) for turn in result["turns"]]
            saved = options.output / system / item.set / f"{item.wav.stem}.rttm"
            write_atomically(saved, rttm.render(item.wav.stem, turns).encode())
            scored.append(
                (item, item.truth.score(turns), item.truth.score(turns, 0, True), result["seconds"])
            )
        for name in [*dict.fromkeys(item.set for item in items), "all"]:
            chosen, fair, strict, seconds = zip(
                *(row for row in scored if name in (row[0].set, "all")), strict=True
            )
            rates, speed = (
                sum(fair, DerComponents()).rates(),
                sum(item.seconds for item in chosen) / sum(seconds),
            )
            figures = (rates["DER"], sum(strict, DerComponents()).rates()["DER"], rates["SER"])
            cells = [
                system,
                name,
                *(f"{x:.1f}" for x in figures),
                f"{rates['count right']:.0f}",
                f"{speed:,.0f}",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
            by_set[system, name] = (rates["SER"] or 0, speed)
        points[system] = (speed, rates["SER"] or 0, None)
        costs.append(f"| {system} | {start:.1f} s | {megabytes:,.0f} MB |")
    if "senko" in options.systems:
        print_beside_senko(by_set)
    print("\n| System | Cold start, with 30 s of audio | Peak memory |\n|---|---|---|", *costs, sep="\n")
    error_against_cost(points, "Speaker error rate, %").savefig(options.output / "error_against_cost.png")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Errors and times of each pyannote component, beside the stock pipeline with CAM++. One core.

python recipes/benchmark/pyannote_stages.py SET... --models FOLDER --cache FOLDER [--systems NAME...]

--models is a folder that peer_models.py filled. --cache keeps what does not depend on eigenturn: each
recording's segmentation, and the stock pipeline's CAM++ embeddings.
"""

import argparse
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from eigenturn.audio import read_samples
from eigenturn.data.datasets import Item, referenced_items
from eigenturn.evaluation.scoring import DerComponents
from eigenturn.features import Analyser
from eigenturn.runtime import switch_off_telemetry
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings

RATE = 16000
SEGMENTATION, EMBEDDINGS = "training_cache/segmentation", "training_cache/embeddings"
STOCK_FILE = "campplus.npz"
ALL = "all"


def builders(models: Path, campplus: str) -> dict[str, Callable[[], Any]]:
    """A name with `stock` in it needs the stock pipeline's embeddings, and one with `pca` two speakers."""
    from pyannote.audio import Model, pipelines

    from eigenturn import pyannote as ours
    from eigenturn.pyannote.speaker_diarization import NoPlda

    segmentation = Model.from_pretrained(models / "segmentation.bin")
    subclass = partial(ours.SpeakerDiarization, segmentation=segmentation)

    def stock(embedding: Any = campplus, clustering: Any = None) -> Any:
        pipeline = pipelines.SpeakerDiarization(
            segmentation=segmentation,
            segmentation_batch_size=32,
            embedding=embedding,
            embedding_exclude_overlap=True,
            embedding_batch_size=32,
            plda=NoPlda(),
            clustering="AgglomerativeClustering",
        )
        pipeline.instantiate(
            subclass(embedding=embedding, clustering=pipeline.klustering).default_parameters()
        )
        if clustering:
            pipeline.clustering = clustering()
        return pipeline

    return {
        "supervector-diarization": ours.SupervectorDiarization,
        "speaker-diarization": subclass,
        "fusion": partial(subclass, embedding=campplus, fuse=True),
        "spectral-clustering": partial(subclass, embedding=campplus, clustering="SpectralClustering"),
        "pca-clustering": partial(subclass, embedding=campplus, clustering="PCAClustering"),
        "supervectors-spectral": partial(subclass, clustering="SpectralClustering"),
        "supervectors-pca": partial(subclass, clustering="PCAClustering"),
        "gate-hybrid": partial(ours.ConfidenceGate, fallback="hybrid", embedding=campplus),
        "supervector-embedding": partial(stock, ours.SupervectorEmbedding()),
        "oracle": partial(stock, clustering=pipelines.clustering.OracleClustering),
        "stock": stock,
        "stock-learnt": partial(stock, clustering=ours.LearntClustering),
        "stock-spectral": partial(stock, clustering=ours.SpectralClustering),
        "stock-pca": partial(stock, clustering=ours.PCAClustering),
        "gate-stock": lambda: ours.ConfidenceGate(fallback=stock()),
    }


def cached(path: Path, compute: Callable[[], Any]) -> tuple[Any, float]:
    """An array, and the CPU seconds that it took."""
    if not path.exists():
        start = time.process_time()
        array = compute()
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, array=array, seconds=time.process_time() - start)
    with np.load(path) as stored:
        return stored["array"].astype(np.float32), float(stored["seconds"])


class SupervectorClock:
    """Counts the CPU seconds of the filterbank, the extractor and the encoder, from its making on."""

    def __init__(self) -> None:
        self.seconds = 0.0
        for owner, name in (
            (Analyser, "feed"),
            (SegmentEmbeddings, "extract"),
            (SegmentEmbeddings, "refined"),
        ):
            setattr(owner, name, self._timed(getattr(owner, name)))

    def _timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            start = time.process_time()
            result = function(*arguments, **options)
            self.seconds += time.process_time() - start
            return result

        return run


@dataclass
class Tally:
    """One system's errors by set, with the usual collar and in full, and its seconds of audio and CPU."""

    usual: dict[str, DerComponents] = field(default_factory=lambda: defaultdict(DerComponents))
    full: dict[str, DerComponents] = field(default_factory=lambda: defaultdict(DerComponents))
    audio: float = 0
    supervectors: float = 0
    total: float = 0

    def cells(self, groups: list[str]) -> list[str]:
        errors = [
            f"{self.full[key].rates()['DER']:.1f} / {self.usual[key].rates()['SER']:.1f}"
            if self.full[key].recordings
            else ""
            for key in groups
        ]
        times = [f"{1000 * seconds / max(self.audio, 1):.2f}" for seconds in (self.supervectors, self.total)]
        return [*errors, f"{self.usual[ALL].counted_right} of {self.usual[ALL].recordings}", *times]


class Benchmark:
    def __init__(self, stock: Any, systems: dict[str, Any]) -> None:
        self.stock, self.systems, self.clock = stock, systems, SupervectorClock()
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        for pipeline in systems.values():
            pipeline.training = True  # so it takes its segmentation and embeddings from the file

    def run(self, item: Item, group: str, cache: Path) -> None:
        from pyannote.core import SlidingWindow, SlidingWindowFeature

        from eigenturn.pyannote.annotations import annotation, turns_of

        samples = read_samples(item.path, RATE)
        decoded = {"waveform": torch.from_numpy(samples)[None], "sample_rate": RATE}
        active, seconds = cached(
            cache / "segmentation.npz", lambda: self.stock.get_segmentations(decoded).data
        )
        chunks = SlidingWindowFeature(active, SlidingWindow(duration=10, step=1))
        self._spend("segmentation alone", samples, seconds)
        for name, pipeline in self.systems.items():
            if "pca" in name and "calls" not in group:
                continue
            file = decoded if name == "supervector-embedding" else {"audio": item.path}
            file = file | {"uri": item.name, SEGMENTATION: chunks}
            if name == "oracle":
                file["annotation"] = annotation(item.reference or ())
                file[EMBEDDINGS] = {"embeddings": np.ones((len(active), active.shape[2], 1))}
            embedding_seconds = 0.0
            if "stock" in name:
                embed = partial(self.stock.get_embeddings, decoded, chunks, exclude_overlap=True)
                vectors, embedding_seconds = cached(cache / STOCK_FILE, embed)
                file[EMBEDDINGS] = {"embeddings": vectors}
            self.clock.seconds, start = 0, time.process_time()
            output = pipeline(file)
            seconds = time.process_time() - start
            self._spend(
                name, samples, seconds + (embedding_seconds if getattr(output, "escalated", True) else 0)
            )
            tally, turns = self.tallies[name], turns_of(output.speaker_diarization)
            tally.supervectors += self.clock.seconds
            usual, full = item.score(turns), item.score(turns, collar=0, overlap=True)
            for key in (group, ALL):
                tally.usual[key] += usual
                tally.full[key] += full

    def _spend(self, name: str, samples: Any, seconds: float) -> None:
        self.tallies[name].audio += len(samples) / RATE
        self.tallies[name].total += seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", help="some of the table's rows")
    parser.add_argument("--cached", action="store_true", help="only recordings whose embeddings are cached")
    options = parser.parse_args()
    switch_off_telemetry()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        # pyannote takes an ONNX file for WeSpeaker's, whose layout CAM++ shares, if its path says so.
        campplus = shutil.copy(options.models / "campplus.onnx", f"{scratch}/wespeaker.onnx")
        build = builders(options.models, campplus)
        benchmark = Benchmark(build["stock"](), {name: build[name]() for name in options.systems or build})
        for folder in options.folders:
            for item in referenced_items(folder):
                cache = options.cache / folder.name / item.name
                if not options.cached or (cache / STOCK_FILE).exists():
                    benchmark.run(item, folder.name, cache)
    groups = [*(folder.name for folder in options.folders), ALL]
    print("| System |", " | ".join([*groups, "Count right", "Supervectors", "All"]), "|")
    for name, tally in benchmark.tallies.items():
        print(f"| {name} |", " | ".join(tally.cells(groups)), "|")


if __name__ == "__main__":
    main()

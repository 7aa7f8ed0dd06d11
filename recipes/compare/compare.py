#!/usr/bin/env python3
"""Compare classical, neural and hybrid diarization on the same recordings and speech, on one core.

python recipes/compare/compare.py hparams/recipes/compare.yaml --data_folder DATA --output_folder RESULTS \\
    --embedding MODEL
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import speechbrain as sb
import torch
from speechbrain.utils.logger import get_logger

from eigenturn.activity import NOBODY, Activity
from eigenturn.audio import open_audio, read_samples
from eigenturn.data.datasets import Item, with_references
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.diarizers.embedded import EmbeddingMethod
from eigenturn.evaluation.plots import error_against_cost
from eigenturn.evaluation.scoring import DerComponents, intervals
from eigenturn.evaluation.tables import markdown, rate_cells
from eigenturn.features import WIDE_RATE
from eigenturn.presets import load_diarizer
from eigenturn.runtime import one_thread
from eigenturn.speechbrain.data import DATA_KEYS, TRIAL_KEYS, load_splits, speaker_count
from eigenturn.speechbrain.recipe import Recipe, run
from eigenturn.turns import Region, Seconds, SpeakerCount, Turn

KEYS = (
    *DATA_KEYS,
    *TRIAL_KEYS,
    "embedding",
    "model_file",
    "model",
    "detector",
    "embeddings",
    "clusterings",
    "presets",
)
Hparams = dict[str, Any]
Outcomes = Iterator[tuple[str, Sequence[Turn], Seconds]]
"""Each system's name, its turns, and the CPU time that it took from decoded samples to those."""


def crossed(samples: Any, regions: list[Region], count: SpeakerCount, hparams: Hparams) -> Outcomes:
    """Each embedding is computed once, and its time counts for every clustering."""
    for embedding_name, vectors in hparams["embeddings"].items():
        if vectors.needs_samples and not hparams["embedding"]:
            continue
        methods = {
            name: EmbeddingMethod(vectors, clustering) for name, clustering in hparams["clusterings"].items()
        }
        first, began = next(iter(methods.values())), time.process_time()
        with open_audio(samples, WIDE_RATE) as audio:
            spectrogram, speech = Diarizer(
                hparams["model"].filterbank, hparams["detector"], first
            ).features_and_vad(audio, regions)
        windows, embedded = first.embed(spectrogram, speech) if speech.any() else (None, None)
        shared, clock = time.process_time() - began, spectrogram.clock
        for name, method in methods.items():
            began = time.process_time()
            turns: Sequence[Turn] = ()
            if windows is not None and embedded is not None:
                labels = np.repeat(
                    method.cluster(embedded, windows.lengths * clock.hop, count), windows.lengths
                )
                turns = clock.turns(Activity.of_speech(speech, labels), spectrogram.duration)
            yield f"{embedding_name} + {name}", turns, shared + time.process_time() - began


def whole(samples: Any, regions: list[Region], count: SpeakerCount, presets: dict[str, Diarizer]) -> Outcomes:
    for name, diarizer in presets.items():
        began = time.process_time()
        with open_audio(samples, WIDE_RATE) as audio:
            turns = diarizer(audio, name, count, regions).turns
        yield f"{name} preset", turns, time.process_time() - began


def speech_of(item: Item, samples: Any, hparams: Hparams) -> list[Region]:
    if hparams["reference_speech"]:
        return item.speech
    with open_audio(samples, WIDE_RATE) as audio:
        spectrogram = hparams["model"].filterbank(audio)
    turns = spectrogram.clock.turns(
        Activity.of_labels(np.where(hparams["detector"](spectrogram), 0, NOBODY)), spectrogram.duration
    )
    return [(turn.start, turn.end) for turn in turns]


def main() -> None:
    recipe = Recipe.from_command_line(KEYS)
    hparams = recipe.hparams
    sb.create_experiment_directory(**recipe.experiment())
    torch.set_num_threads(1)
    items = with_references(load_splits(hparams)[1])
    presets = {
        name: load_diarizer(name, hparams["model_file"], hparams["embedding"] if name == "hybrid" else None)
        for name in hparams["presets"]
        if hparams["embedding"] or name != "hybrid"
    }
    for item in items:
        for stage in [*hparams["clusterings"].values(), *(diarizer.method for diarizer in presets.values())]:
            stage.check(speaker_count(item, hparams))

    spent: dict[str, Seconds] = defaultdict(float)
    errors, duration = defaultdict(list), 0.0
    for index, item in enumerate([items[0], *items]):  # the first pass loads and compiles, and is not counted
        samples, count = read_samples(item.path, WIDE_RATE), speaker_count(item, hparams)
        samples = samples if index else samples[: 20 * WIDE_RATE]
        regions = speech_of(item, samples, hparams)
        with one_thread():
            outcomes = [*crossed(samples, regions, count, hparams), *whole(samples, regions, count, presets)]
        duration += bool(index) * len(samples) / WIDE_RATE
        for name, turns, seconds in outcomes if index else []:
            errors[name].append(item.score(turns, hparams["collar"], hparams["score_overlap"]))
            spent[name] += seconds

    rates = list(DerComponents().rates())
    rows = [[name, *rate_cells(errors[name], rates), f"{duration / spent[name]:,.0f}"] for name in errors]
    table = markdown(["System", *rates, "× real time"], rows)
    (recipe.output / "table.md").write_text(table, encoding="utf-8")
    get_logger(__name__).info(f"In percent, with 95% intervals over {len(items)} recording(s):\n{table}")
    points = {
        name: (
            duration / spent[name],
            sum(own, DerComponents()).rates()["DER"] or 0,
            intervals(own).get("DER"),
        )
        for name, own in errors.items()
    }
    error_against_cost(points, "Diarization error rate, %").savefig(recipe.output / "error_against_cost.png")


if __name__ == "__main__":
    run(main)

#!/usr/bin/env python3
"""Compare classical, neural and hybrid diarization on the same recordings and speech, on one core.

python recipes/compare/compare.py hparams/recipes/compare.yaml --data_folder DATA --output_folder RESULTS \\
    --embedding MODEL
"""

import time
from collections import defaultdict
from collections.abc import Sequence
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
from eigenturn.diarizers.hybrid import HybridMethod
from eigenturn.evaluation.plots import error_against_cost
from eigenturn.evaluation.scoring import DerComponents, intervals
from eigenturn.evaluation.tables import markdown, rate_cells
from eigenturn.features import WIDE_RATE
from eigenturn.numeric.arrays import Floats
from eigenturn.presets import load_diarizer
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
WARM_UP = 20  # seconds of audio, so that loading and compiling are not timed


def systems_of(hparams: Hparams) -> dict[str, Diarizer]:
    """Each embedding with each clustering, and the presets. Some are left out without a neural model."""
    embedding = hparams["embedding"]
    systems = {}
    for embedding_name, vectors in hparams["embeddings"].items():
        for clustering_name, clustering in hparams["clusterings"].items():
            method = EmbeddingMethod(vectors, clustering)
            diarizer = Diarizer(hparams["model"].filterbank, hparams["detector"], method)
            systems[f"{embedding_name} + {clustering_name}"] = diarizer
    for preset in hparams["presets"]:
        diarizer = load_diarizer(preset, hparams["model_file"])
        if isinstance(diarizer.method, HybridMethod):
            diarizer = load_diarizer(preset, hparams["model_file"], embedding)
        systems[f"{preset} preset"] = diarizer
    return {name: system for name, system in systems.items() if embedding or not system.method.needs_samples}


def timed(
    diarizer: Diarizer, samples: Floats, regions: list[Region], count: SpeakerCount, overlap: bool
) -> tuple[Sequence[Turn], Seconds]:
    """The turns, and the CPU time that it took from decoded samples to those.

    Second speakers count only if `overlap` is scored, since few of the systems label any.
    """
    began = time.process_time()
    with open_audio(samples, WIDE_RATE) as audio:
        result = diarizer(audio, "audio", count, regions)
    turns = result.turns if overlap else result.exclusive_turns
    return turns, time.process_time() - began


def speech_of(item: Item, samples: Floats, hparams: Hparams) -> list[Region]:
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
    systems = systems_of(hparams)
    for item in items:
        for system in systems.values():
            system.method.check(speaker_count(item, hparams))

    spent: dict[str, Seconds] = defaultdict(float)
    errors = defaultdict(list)
    duration = 0.0
    for item in items:
        samples = read_samples(item.path, WIDE_RATE)
        count = speaker_count(item, hparams)
        regions = speech_of(item, samples, hparams)
        duration += len(samples) / WIDE_RATE
        for name, system in systems.items():
            if item is items[0]:
                timed(system, samples[: WARM_UP * WIDE_RATE], regions, count, hparams["score_overlap"])
            turns, seconds = timed(system, samples, regions, count, hparams["score_overlap"])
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

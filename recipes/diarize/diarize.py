#!/usr/bin/env python3
"""Diarize a set of recordings and score them. Given a dev split, tune on that first.

python recipes/diarize/diarize.py hparams/recipes/diarize.yaml --data_folder DATA --output_folder RESULTS
"""

import json
from dataclasses import asdict
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

from speechbrain.utils.logger import get_logger

import speechbrain as sb
from eigenturn.audio import open_audio
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.errors import EigenturnError
from eigenturn.evaluation.datasets import Item, with_references
from eigenturn.evaluation.scoring import Errors
from eigenturn.evaluation.tables import markdown, rate_cells
from eigenturn.formats.outputs import OutputFolder
from eigenturn.presets import load_diarizer, preset_names
from eigenturn.result import Diarization, Format
from eigenturn.speechbrain.data import DATA_KEYS, TRIAL_KEYS, load_splits, speaker_count
from eigenturn.speechbrain.recipe import Recipe, run
from eigenturn.stages import has_setting, with_setting

KEYS = (
    *DATA_KEYS,
    *TRIAL_KEYS,
    "model_file",
    "preset",
    "preset_detector",
    "embedding",
    "diarizer",
    "gate",
    "tuning",
)
Hparams = dict[str, Any]
logger = get_logger(__name__)


def diarize(diarizer: Diarizer, item: Item, hparams: Hparams) -> Diarization:
    with open_audio(item.path) as audio:
        regions = item.speech if hparams["reference_speech"] else None
        return diarizer(audio, Path(item.name).name, speaker_count(item, hparams), regions)


def errors_of(result: Diarization, item: Item, hparams: Hparams) -> Errors:
    return item.score(result.turns, hparams["collar"], hparams["score_overlap"])


def tune(diarizer: Diarizer, dev: list[Item], hparams: Hparams) -> tuple[Diarizer, dict[str, Any]]:
    """One setting at a time; a value must beat the one before to replace it."""

    def error(candidate: Diarizer) -> float:
        scores = (errors_of(diarize(candidate, item, hparams), item, hparams) for item in dev)
        return sum(scores, Errors()).rates()["DER"] or 0

    unused = "detector." if hparams["reference_speech"] else None
    paths = [
        p for p in hparams["tuning"] if has_setting(diarizer, p) and not (unused and p.startswith(unused))
    ]
    best = error(diarizer)
    for path in paths:
        for value in hparams["tuning"][path]:
            found = error(candidate := with_setting(diarizer, path, value))
            logger.info(f"dev DER {found:.2f} with {path}: {value}")
            if found < best:
                best, diarizer = found, candidate
    return diarizer, {path: attrgetter(path)(diarizer) for path in paths}


def report(diarizer: Diarizer, items: list[Item], hparams: Hparams, folder: OutputFolder) -> dict[str, Any]:
    recordings: dict[str, Any] = {}
    results = {}
    for item in items:
        try:
            results[item.name] = diarize(diarizer, item, hparams)
        except EigenturnError as error:
            logger.error(error)
            recordings[item.name] = {"error": str(error)}
    objections = dict(
        zip(results, hparams["gate"].objections([r.confidence for r in results.values()]), strict=True)
    )
    scores = []
    for item in items:
        result, objection, name = (
            results.get(item.name),
            objections.get(item.name),
            Path(f"rttm/{item.name}.rttm"),
        )
        if result is None or objection:
            folder.remove(name)
        else:
            folder.write(name, result.render(Format.RTTM).encode())
        if objection:
            logger.info(f"{item.name}: rejected: {objection}")
        errors = (
            item.score([], hparams["collar"], hparams["score_overlap"])
            if result is None
            else errors_of(result, item, hparams)
        )
        if result is not None:
            recordings[item.name] = {
                "confidence": asdict(result.confidence),
                "rejected": objection,
                **errors.rates(),
            }
        if errors.recordings and not objection:
            scores.append(errors)
    total = sum(scores, Errors()).rates()
    if scores:
        logger.info(
            f"{len(scores)} recording(s) scored:\n{markdown(list(total), [rate_cells(scores, total)])}"
        )
    return {"total": total, "recordings": recordings}


def main() -> None:
    recipe = Recipe.from_command_line(KEYS)
    hparams = recipe.hparams
    sb.create_experiment_directory(**recipe.experiment())
    diarizer = hparams["diarizer"]
    if hparams["preset"] or hparams["embedding"] or hparams["preset_detector"]:
        name = hparams["preset"] or ("hybrid" if hparams["embedding"] else "default")
        diarizer = load_diarizer(
            name, hparams["model_file"], hparams["embedding"], None, hparams["preset_detector"]
        )
    for path in hparams["tuning"]:
        if not any(
            has_setting(stages, path) for stages in chain([diarizer], map(load_diarizer, preset_names()))
        ):
            raise recipe.mistake(path, "no diarizer has such a setting")
    hparams["gate"].check(diarizer.method.calibrated)
    dev, evaluation = load_splits(hparams)
    folder = OutputFolder(recipe.output, overwrite=False)
    for item in [
        *with_references(dev),
        *(with_references(evaluation) if hparams["reference_speech"] else evaluation),
    ]:
        diarizer.method.check(speaker_count(item, hparams))
        folder.check(Path(f"rttm/{item.name}.rttm"))

    diarizer, tuned = tune(diarizer, dev, hparams) if dev else (diarizer, {})
    results = {"tuned": tuned} | report(diarizer, evaluation, hparams, folder)
    folder.write(Path("results.json"), json.dumps(results, indent=1).encode())
    if failed := sum("error" in entry for entry in results["recordings"].values()):
        raise EigenturnError(f"{failed} recording(s) could not be read; their speech counts as missed")


if __name__ == "__main__":
    run(main)

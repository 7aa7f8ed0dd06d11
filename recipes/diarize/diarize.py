#!/usr/bin/env python3
"""Diarize a set of recordings and score them. Given a dev split, tune on that first.

python recipes/diarize/diarize.py hparams/recipes/diarize.yaml --data_folder DATA --output_folder RESULTS
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import speechbrain as sb
from speechbrain.utils.logger import get_logger

from eigenturn.audio import open_audio
from eigenturn.batch.origin import without_parents
from eigenturn.data.datasets import Item, with_references
from eigenturn.diarizers.diarizer import Diarizer
from eigenturn.errors import EigenturnError
from eigenturn.evaluation.scoring import DerComponents
from eigenturn.evaluation.tables import markdown, rate_cells
from eigenturn.formats.ids import recording_ids
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.writers import Format
from eigenturn.presets import TUNED, load_diarizer, model_warnings, preset_names
from eigenturn.result import Diarization
from eigenturn.speechbrain.data import DATA_KEYS, TRIAL_KEYS, load_splits, speaker_count
from eigenturn.speechbrain.recipe import Recipe, run
from eigenturn.stage_types import check_types
from eigenturn.stages import has_setting, with_setting
from eigenturn.tuning import tuned_preset
from eigenturn.turns import Turn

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
        return diarizer(audio, item.name, speaker_count(item, hparams), regions)


def errors_of(turns: Sequence[Turn], item: Item, hparams: Hparams) -> DerComponents:
    return item.score(turns, hparams["collar"], hparams["score_overlap"])


def chosen_preset(hparams: Hparams) -> str | None:
    """None where the recipe's own `diarizer` is meant."""
    if hparams["preset"]:
        return hparams["preset"]
    if hparams["embedding"]:
        return "hybrid"
    return "default" if hparams["preset_detector"] else None


def preset_text(tuned: dict[str, object], recipe: Recipe) -> str:
    options = [recipe.hparams[key] for key in ("model_file", "embedding", "preset_detector")]
    if preset := chosen_preset(recipe.hparams):
        return tuned_preset(tuned, preset, *options)
    return tuned_preset(tuned, recipe.file, recipe.hparams["model_file"], overrides=recipe.overrides)


def chosen_diarizer(hparams: Hparams) -> Diarizer:
    preset, embedding, detector = chosen_preset(hparams), hparams["embedding"], hparams["preset_detector"]
    if preset is None:
        return hparams["diarizer"]
    diarizer = load_diarizer(preset, hparams["model_file"], embedding, detector=detector)
    for warning in model_warnings(preset, hparams["model_file"], detector):
        logger.warning(warning)
    return diarizer


def tunable(diarizer: Diarizer, recipe: Recipe) -> list[str]:
    """The settings under `tuning` that this diarizer has and uses. The others must be some preset's."""
    paths = [path for path in recipe.hparams["tuning"] if has_setting(diarizer, path)]
    check_types(diarizer)
    for path in paths:
        values = recipe.hparams["tuning"][path]
        if not isinstance(values, list | tuple):
            raise recipe.mistake(path, "needs a list of values")
        for value in values:
            check_types(with_setting(diarizer, path, value))
    for path in recipe.hparams["tuning"].keys() - paths:
        if not any(has_setting(load_diarizer(name), path) for name in preset_names()):
            raise recipe.mistake(path, "no diarizer has such a setting")
    return [
        path for path in paths if not (recipe.hparams["reference_speech"] and path.startswith("detector."))
    ]


def tune(diarizer: Diarizer, paths: list[str], dev: list[Item], hparams: Hparams) -> Diarizer:
    """One setting at a time; a value must beat the one before to replace it."""

    def error(candidate: Diarizer) -> float:
        scores = (errors_of(diarize(candidate, item, hparams).turns, item, hparams) for item in dev)
        return sum(scores, DerComponents()).rates()["DER"] or 0

    best = error(diarizer)
    for path in paths:
        for value in hparams["tuning"][path]:
            found = error(candidate := with_setting(diarizer, path, value))
            logger.info(f"dev DER {found:.2f} with {path}: {value}")
            if found < best:
                best, diarizer = found, candidate
    return diarizer


def report(diarizer: Diarizer, items: list[Item], hparams: Hparams, folder: OutputFolder) -> dict[str, Any]:
    recordings: dict[str, Any] = {}
    done, scores = [], []
    for item, id in zip(items, recording_ids([item.name for item in items]), strict=True):
        try:
            done.append((item, replace(diarize(diarizer, item, hparams), uri=id)))
        except EigenturnError as error:
            logger.error(error)
            recordings[id] = {"error": without_parents(str(error), [item.path])}
            scores.append(errors_of([], item, hparams))
    objections = hparams["gate"].objections([result.confidence for _, result in done])
    for (item, result), objection in zip(done, objections, strict=True):
        errors = errors_of(result.turns, item, hparams)
        recordings[result.uri] = {
            "confidence": asdict(result.confidence),
            "rejected": objection,
        } | errors.rates()
        for warning in result.warnings:
            logger.warning(f"{item.name}: {warning}")
        folder.write_result(output_of(item), result.render(Format.RTTM).encode(), rejected=bool(objection))
        if objection:
            logger.info(f"{item.name}: rejected: {objection}")
        else:
            scores.append(errors)
    total = sum(scores, DerComponents()).rates()
    if scores := [errors for errors in scores if errors.recordings]:
        table = markdown(list(total), [rate_cells(scores, total)])
        logger.info(f"{len(scores)} recording(s) scored:\n{table}")
    return {"total": total, "recordings": recordings}


def output_of(item: Item) -> Path:
    return Path("rttm", f"{item.name}.rttm")


def main() -> None:
    recipe = Recipe.from_command_line(KEYS)
    hparams, diarizer = recipe.hparams, chosen_diarizer(recipe.hparams)
    sb.create_experiment_directory(**recipe.experiment())
    hparams["gate"].check(diarizer.method.calibrated)
    paths, folder = tunable(diarizer, recipe), OutputFolder(recipe.output, overwrite=False)
    folder.check(Path(TUNED))
    dev, evaluation = load_splits(hparams)
    with_references(dev + evaluation if hparams["reference_speech"] else dev)
    for item in dev + evaluation:
        diarizer.method.check(speaker_count(item, hparams))
        folder.check(output_of(item), even_if_empty=True)

    diarizer = tune(diarizer, paths, dev, hparams) if dev else diarizer
    results = report(diarizer, evaluation, hparams, folder)
    tuned = {path: attrgetter(path)(diarizer) for path in paths if dev}
    folder.write(Path(TUNED), preset_text(tuned, recipe).encode())
    folder.write(Path("results.json"), json.dumps({"tuned": tuned} | results, indent=1).encode())
    if failed := sum("error" in entry for entry in results["recordings"].values()):
        raise EigenturnError(f"{failed} recording(s) could not be read; their speech counts as missed")


if __name__ == "__main__":
    run(main)

#!/usr/bin/env python3
"""Train everything in the model file, or adapt a trained model. Run it again after a kill, and it resumes.

python recipes/train/train.py hparams/recipes/train.yaml --data_folder VOICES --output_folder RESULTS
python recipes/train/train.py hparams/recipes/adapt.yaml --data_folder CALLS --output_folder RESULTS
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import speechbrain as sb
import torch
from speechbrain.utils.distributed import if_main_process, run_on_main

from eigenturn.data.acoustics import Sounds
from eigenturn.data.corpus import hold_out, load_voices, pin_settings, prepare_voices
from eigenturn.data.speakers import find_speakers
from eigenturn.data.voices import Voice
from eigenturn.model import FILE_NAME, CepstralModel, Model
from eigenturn.numeric.gmm import Gmm
from eigenturn.speech.trained import SpeechModel, TrainedDetector
from eigenturn.speechbrain.brains import EmBrain, GradientBrain
from eigenturn.speechbrain.recipe import Recipe, run
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.training.cepstral import voice_frames
from eigenturn.training.redundancy import UNTRAINED, simulated_examples

KEYS = [
    *("data_folder", "manifest", "noise_folder", "output_folder", "save_folder", "skip_prep", "train_logger"),
    *("seed", "synthetic_sounds", "held_out_long_voices", "initial", "filterbank", "whitening_batches"),
    *(
        f"{stage}_{key}"
        for stage in ("speaker", "detector")
        for key in (
            "epochs",
            "steps_per_epoch",
            "learning_rate",
            "weight_decay",
            "precision",
            "model",
            "batches",
        )
    ),
    *(
        "cepstral_filterbank",
        "mfcc",
        "cepstral_seconds_per_voice",
        "ubm_epochs",
        "ubm_steps",
        "nap_epochs",
        "nap_steps",
    ),
    *("count_conversations", "clustering", "fit_redundancy", "fit_calibration", "fit_transient"),
]
FREE_TO_CHANGE = (
    "data_",
    "manifest",
    "output_",
    "save_",
    "skip_",
    "train_logger",
    "count_",
    "clustering",
    "fit_",
    "transient_",
)
"""No checkpoint depends on the keys that start so. The data is compared by its files."""


def train_cepstral(voices: list[Voice], recipe: Recipe) -> CepstralModel:
    hparams, options = recipe.hparams, (recipe.hparams, recipe.run_opts)
    filterbank, mfcc = hparams["cepstral_filterbank"], hparams["mfcc"]
    frames = voice_frames(voices, filterbank, mfcc, hparams["cepstral_seconds_per_voice"])
    ubm = Gmm.from_moments(EmBrain("ubm", hparams["ubm_steps"], frames, *options).train())
    return CepstralModel(
        filterbank, mfcc, ubm, EmBrain("nap", hparams["nap_steps"](ubm), frames, *options).train()
    )


def train_speaker(voices: list[Voice], sounds: Sounds, recipe: Recipe) -> SpeakerModel:
    hparams = recipe.hparams
    torch.manual_seed(hparams["seed"])
    module, draw = hparams["speaker_model"](), hparams["speaker_batches"](voices, sounds)
    GradientBrain("speaker", module, draw, hparams, recipe.run_opts).train()
    rng = np.random.default_rng(hparams["seed"])
    speakers = module.export(draw(rng) for _ in range(hparams["whitening_batches"]))
    if hparams["initial"] and draw.telephone == 1:  # nothing was heard of the wide band
        return replace(
            speakers,
            wide=hparams["initial"].speakers.wide,
            wide_whitening=hparams["initial"].speakers.wide_whitening,
        )
    return speakers


def train_detector(voices: list[Voice], sounds: Sounds, recipe: Recipe) -> SpeechModel:
    hparams = recipe.hparams
    torch.manual_seed(hparams["seed"])
    module, draw = hparams["detector_model"](), hparams["detector_batches"](voices, sounds)
    GradientBrain("detector", module, draw, hparams, recipe.run_opts).train()
    return module.export()


def prepare(recipe: Recipe, store: Path) -> None:
    hparams = recipe.hparams
    pin_settings({k: v for k, v in recipe.settings().items() if not k.startswith(FREE_TO_CHANGE)}, store)
    if not hparams["skip_prep"]:
        manifest = hparams["manifest"] and Path(hparams["manifest"])
        prepare_voices(find_speakers(Path(str(hparams["data_folder"])), manifest, recipe.output), store)


def main() -> None:
    recipe = Recipe.from_command_line(KEYS)
    hparams, store = recipe.hparams, Path(str(recipe.hparams["save_folder"]))
    run_on_main(prepare, args=[recipe, store])
    sb.create_experiment_directory(**recipe.experiment())
    torch.set_flush_denormal(True)  # tiny posteriors would otherwise slow every product

    voices = load_voices(store)
    heard, held_out = hold_out(voices, hparams["held_out_long_voices"])
    rng = np.random.default_rng(hparams["seed"])
    sounds = Sounds.gather(hparams["noise_folder"], heard, rng, hparams["synthetic_sounds"])
    cepstral = train_cepstral(voices, recipe)
    speakers, speech = train_speaker(heard, sounds, recipe), train_detector(heard, sounds, recipe)
    if not if_main_process():
        return
    filterbank, conversations = hparams["filterbank"], hparams["count_conversations"]
    segment = (hparams["initial"].redundancy if hparams["initial"] else UNTRAINED).segment
    examples = list(
        simulated_examples(
            held_out, sounds, filterbank, TrainedDetector(speech), speakers, conversations, segment
        )
    )
    redundancy, fit_calibration = hparams["fit_redundancy"](examples), hparams["fit_calibration"]
    calibration = fit_calibration and fit_calibration(examples, hparams["clustering"](redundancy))
    if hparams["fit_transient"]:
        transient = hparams["fit_transient"](heard, sounds, [filterbank, cepstral.filterbank])
    else:
        transient = hparams["initial"].transient
    Model(filterbank, speech, speakers, redundancy, calibration, cepstral, transient).save(
        recipe.output / FILE_NAME
    )


if __name__ == "__main__":
    run(main)

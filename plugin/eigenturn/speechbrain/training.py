"""A run of the train recipe: its stages, their validation, and what it leaves in the output folder."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import fields, replace
from typing import Any

import numpy as np
import torch
from speechbrain.utils.distributed import MainProcessContext

from eigenturn.model import FILE_NAME, Model
from eigenturn.numeric.arrays import Floats
from eigenturn.speechbrain.brains import EmBrain, EmSteps, GradientBrain
from eigenturn.speechbrain.hub import write_hub_folder
from eigenturn.speechbrain.recipe import Recipe
from eigenturn.speechbrain.training_data import clear_away, n_people, training_data
from eigenturn.training.validation import Rates, Scores, Validation, is_surely_less
from eigenturn.training.wideband import sparing_wideband

STAGE_KEYS = ("epochs", "steps_per_epoch", "learning_rate", "weight_decay", "precision", "model", "batches")
"""A gradient stage reads these, each after its name and an underscore."""
QUICK_WHITENING = 12  # batches; enough to compare one epoch with another
LEAST_HELD_OUT = 6  # voices; fewer cannot show what a model does with other people
PARTS = [field.name for field in fields(Model) if field.name != "filterbank"]


class Training:
    """Where there is an `initial` model, a new part takes the place of its own only if it does better."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.hparams = recipe, recipe.hparams
        self.initial: Model | None = self.hparams["initial"]
        self.data = training_data(recipe)
        self.validation = Validation(self.data.valid, self.hparams["filterbank"])
        self._must_gain = self.initial is not None and self.hparams["keep_only_gains"]
        self._log(f"data: {self.data.summary()}")

    def em_stage(self, name: str, steps: EmSteps, frames: list[Floats]) -> Floats:
        return EmBrain(name, steps, frames, self.hparams, self.recipe.run_opts).train()

    def gradient_stage(
        self,
        name: str,
        judge: Callable[[Any], Rates] | None = None,
        initial: Any = None,
        fits_wccn: bool = False,
    ) -> Any:
        """The part from the epoch that `judge` finds best, or else the last; `initial` if it is no worse."""
        hparams = self.hparams
        torch.manual_seed(hparams["seed"])
        if not hparams[f"{name}_model"] or (module := hparams[f"{name}_model"]()) is None:
            return initial
        if initial is not None and not hparams[f"{name}_epochs"]:
            return initial
        draw, start = self.data.batches(name), deepcopy(module)

        def exported(batches: int) -> Any:
            if not fits_wccn:
                return module.export()
            rng = np.random.default_rng(hparams["seed"])
            blend = _pulled_back(module, start, hparams["pull_back"])
            return self._spared(blend.export(draw(rng) for _ in range(batches)), initial)

        quick = min(QUICK_WHITENING, hparams["whitening_batches"])
        validate = (lambda: judge(exported(quick))) if judge else dict
        GradientBrain(name, module, draw, validate, hparams, self.recipe.run_opts).train()
        part = exported(hparams["whitening_batches"])
        if judge is None or initial is None:
            return part
        (measure, after), (_, before) = (next(iter(judge(own).items())) for own in (part, initial))
        return part if self._keeps(name, after < before, measure, after, before) else initial

    def better_part(self, name: str, part: Any, **others: Any) -> Any:
        """This part of a `Model`; or the initial one, unless this does surely better beside the `others`."""
        if self.initial is None or part is None or getattr(self.initial, name) is None:
            return part
        base, part = replace(self.initial, **others), self._spared(part, getattr(self.initial, name))
        preset = "pca" if name == "cepstral" else "default"
        scores = [self.validation.of_model(model, preset) for model in (replace(base, **{name: part}), base)]
        measure, errors = "DER", [own.wrong_seconds() for own in scores]
        if name == "calibration":
            measure, errors = "mean miscalibration", [own.surprises() for own in scores]
        speech = max(sum(own.speech for own in scores[0].errors), 1)
        after, before = (100 * own.sum() / speech for own in errors)
        keeps = self._keeps(name, is_surely_less(*errors), measure, after, before)
        return part if keeps else getattr(base, name)

    def finish(self, model: Model) -> None:
        """Writes the model, or the initial one if the new one is not surely better."""
        after, before = (self.validation.of_model(own) for own in (model, self.initial or Model.load()))
        rival = "bundled" if self.initial is None else "initial"
        verdict = (
            f"On {len(after.errors)} held-out recordings the new model has {_described(after)}, "
            f"and the {rival} one {_described(before)}."
        )
        if self.initial is not None:
            objection = self._objection(after, before)
            if objection and self._must_gain:
                model = self.initial
                verdict += f" {objection}, so the output is the INITIAL model, unchanged."
            else:
                verdict += f" {objection or 'That is a gain on such audio; on other audio it may be worse'}."
                kept = [name for name in PARTS if getattr(model, name) is getattr(self.initial, name)]
                verdict += f" Kept as they were fitted for the initial model: {', '.join(kept) or 'none'}."
        model.save(self.recipe.output / FILE_NAME)
        write_hub_folder(self.recipe.output / "hub", model, self.initial, self.data.summary(), verdict)
        if self.recipe.has_default_store:
            clear_away(self.recipe.store)
        self._log(verdict)

    def _objection(self, after: Scores, before: Scores) -> str | None:
        if (count := n_people(self.data.held_out)) < LEAST_HELD_OUT:
            return f"Only {count} voices are held out, too few to show a gain"
        is_gain = is_surely_less(after.wrong_seconds(), before.wrong_seconds())
        return None if is_gain else "That is no sure gain"

    def _spared(self, part: Any, initial: Any) -> Any:
        return part if initial is None or self.data.has_wide_band else sparing_wideband(part, initial)

    def _keeps(self, name: str, is_better: bool, measure: str, after: float, before: float) -> bool:
        keeps = is_better or not self._must_gain
        kept = "new" if keeps else "initial"
        self._log(f"{name}: {measure} {after:.2f}, and initially {before:.2f}; the {kept} one is kept")
        return keeps

    def _log(self, line: str) -> None:
        with MainProcessContext():  # or the logger would wait for processes that have ended
            self.hparams["train_logger"].log_stats({"summary": line})


@torch.no_grad()
def _pulled_back(module: torch.nn.Module, start: torch.nn.Module, share: float) -> Any:
    """Weights between the fine-tuned and the initial ones do better on new voices than either."""
    blend = deepcopy(module)
    for own, initial in zip(blend.parameters(), start.parameters(), strict=True):
        own.lerp_(initial.to(own.device), share)
    return blend


def _described(scores: Scores) -> str:
    rates = scores.rates()
    return f"DER {rates['DER'] or 0:.1f} (SER {rates['SER'] or 0:.1f})"

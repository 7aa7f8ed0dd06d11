"""`Brain`s that run eigenturn's training steps, with checkpoints and logs."""

import math
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import speechbrain as sb
import torch
from speechbrain.utils.checkpoints import Checkpointer
from speechbrain.utils.data_utils import recursive_to
from speechbrain.utils.distributed import ddp_all_reduce, get_rank
from speechbrain.utils.epoch_loop import EpochCounter
from torch.utils.data import DataLoader

from eigenturn.numeric.arrays import Floats
from eigenturn.training.validation import Rates

ERROR = "valid_error"  # in a checkpoint's CKPT.yaml
WARM_UP = 0.05  # of all steps
PACES = {"maps": 1, "others": 3}  # Gaussians have further to go


class EmSteps(Protocol):
    def start(self, voices: Sequence[Floats]) -> Floats: ...

    def expect(self, state: Floats, frames: Floats) -> tuple[Floats, float]:
        """One voice's statistics, shaped like the state, and a loss to report."""

    def maximise(self, statistics: Floats) -> Floats: ...


class StageBrain(sb.Brain):
    """One stage of a recipe. It checkpoints after each epoch, keeps the best, and resumes from the last."""

    def __init__(
        self,
        name: str,
        module: torch.nn.Module,
        hparams: dict[str, Any],
        run_opts: Any,
    ) -> None:
        self.name = name
        self.epochs = EpochCounter(hparams[f"{name}_epochs"])
        folder = Path(hparams["save_folder"]) / name
        checkpointer = Checkpointer(folder, {"model": module, "epochs": self.epochs})
        super().__init__({"model": module}, None, hparams, run_opts, checkpointer)

    def on_stage_end(self, stage: sb.Stage, stage_loss: float, epoch: int) -> None:
        rates = self.validate()
        place = {"stage": self.name, "epoch": epoch}
        self.hparams.train_logger.log_stats(place, {"loss": stage_loss}, rates or None)
        error = next(iter(rates.values()), math.nan)
        self.checkpointer.save_and_keep_only({} if math.isnan(error) else {ERROR: error}, min_keys=[ERROR])

    def validate(self) -> Rates:
        return {}


class EmBrain(StageBrain):
    """An epoch is one iteration: `fit_batch` is the E step, and the end of the stage the M step."""

    def __init__(
        self, name: str, steps: EmSteps, voices: Sequence[Floats], hparams: dict[str, Any], run_opts: Any
    ) -> None:
        self.steps, self.voices = steps, voices
        self.holder = torch.nn.Module()
        self.holder.register_buffer("state", torch.tensor(steps.start(voices), dtype=torch.float32))
        super().__init__(name, self.holder, hparams, run_opts)

    @property
    def state(self) -> Floats:
        return self.holder.get_buffer("state").cpu().numpy()

    def train(self) -> Floats:
        # Not SpeechBrain's sampler, which pads uneven shares by counting some items twice.
        voices: Any = self.voices[get_rank() or 0 :: int(os.environ.get("WORLD_SIZE", 1))]
        self.fit(self.epochs, DataLoader(voices, batch_size=64, collate_fn=list))
        return self.state

    def on_stage_start(self, stage: sb.Stage, epoch: int) -> None:
        self.statistics = self.state.astype(float) * 0

    def fit_batch(self, batch: list[Floats]) -> torch.Tensor:
        statistics, losses = zip(*(self.steps.expect(self.state, frames) for frames in batch), strict=True)
        self.statistics += sum(statistics)
        return torch.tensor(losses).mean()

    def on_stage_end(self, stage: sb.Stage, stage_loss: float, epoch: int) -> None:
        # NCCL sums only on the GPU, and Apple's GPUs have no float64.
        statistics = torch.from_numpy(self.statistics).to(self.device if "cuda" in self.device else "cpu")
        summed = ddp_all_reduce(statistics, torch.distributed.ReduceOp.SUM)
        self.holder.get_buffer("state").copy_(torch.from_numpy(self.steps.maximise(summed.cpu().numpy())))
        super().on_stage_end(stage, stage_loss, epoch)


class GradientBrain(StageBrain):
    """Trains a module that returns its own loss, on batches that are drawn afresh for every step.

    Batches and learning rates depend on the step's number alone, so a resumed run ends the same.
    """

    def __init__(
        self,
        name: str,
        module: torch.nn.Module,
        draw: Callable[[np.random.Generator], Any],
        judge: Callable[[], Rates],
        hparams: dict[str, Any],
        run_opts: Any,
    ) -> None:
        self.judge = judge
        self.draw, self.learning_rate = draw, hparams[f"{name}_learning_rate"]
        self.weight_decay = hparams[f"{name}_weight_decay"]
        self.uses_muon = hparams["muon"]
        self.steps_per_epoch = hparams[f"{name}_steps_per_epoch"]
        precision = {"precision": hparams[f"{name}_precision"]}
        super().__init__(name, module, hparams | precision, run_opts)

    def train(self) -> None:
        """Leaves the module as it was after its best epoch."""
        steps: Any = range(self.steps_per_epoch)
        self.fit(self.epochs, DataLoader(steps, batch_size=None))
        if best := self.checkpointer.find_checkpoint(min_key=ERROR):
            self.checkpointer.load_checkpoint(best)

    def validate(self) -> Rates:
        return self.judge()

    def on_fit_batch_start(self, batch: int, should_step: bool) -> None:
        done = (self.optimizer_step + 0.5) / (self.epochs.limit * self.steps_per_epoch)
        rate = self.learning_rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        for name, optimizer in self.optimizers_dict.items():
            optimizer.param_groups[0]["lr"] = rate * PACES[name]

    def compute_forward(self, batch: int, stage: sb.Stage) -> torch.Tensor:
        drawn = self.draw(
            np.random.default_rng([self.hparams.seed, self.epochs.current, batch, get_rank() or 0])
        )
        return self.modules.model(recursive_to(drawn, self.device))

    def compute_objectives(self, loss: torch.Tensor, batch: int, stage: sb.Stage) -> torch.Tensor:
        return loss

    def init_optimizers(self) -> None:
        """Linear maps decay, and may move by Muon, which takes about half as many steps as AdamW."""
        named = list(self.modules.named_parameters())
        maps = [parameter for name, parameter in named if name.endswith("weights")]
        others = [parameter for name, parameter in named if not name.endswith("weights")]
        adam = partial(torch.optim.AdamW, betas=(0.9, 0.98), fused=True)
        for_maps = partial(torch.optim.Muon, adjust_lr_fn="match_rms_adamw") if self.uses_muon else adam
        self.optimizers_dict = {
            "maps": for_maps(maps, weight_decay=self.weight_decay),
            "others": adam(others, weight_decay=0),
        }
        self.checkpointer.add_recoverables(self.optimizers_dict)

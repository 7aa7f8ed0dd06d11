"""A trained model as a SpeechBrain `Pretrained` interface."""

import os
from pathlib import Path
from typing import Any, Self

import torch
from hyperpyyaml import load_hyperpyyaml
from speechbrain.inference.interfaces import Pretrained
from speechbrain.utils.fetching import FetchConfig, LocalStrategy, fetch
from torch import Tensor

from eigenturn.api import diarize
from eigenturn.audio import AudioSource, read_samples, uri_of
from eigenturn.errors import EigenturnError
from eigenturn.features import WIDE_RATE
from eigenturn.model import BUNDLED, FILE_NAME, hub_address
from eigenturn.neural import hub
from eigenturn.presets import HPARAMS
from eigenturn.result import Diarization

MIN_SPEECH = 0.25  # seconds


class SupervectorEncoder(Pretrained):
    """Embeds, verifies and diarizes. All its vectors compare by cosine, whatever their bandwidth."""

    MODULES_NEEDED = ("embedding_model",)
    HPARAMS_NEEDED = ("model_file", "config", "threshold")

    @classmethod
    def bundled(cls, **options: Any) -> Self:
        return cls.from_hparams(BUNDLED.parent, **options)

    @classmethod
    def from_hparams(
        cls,
        source: str | os.PathLike[str],
        hparams_file: str | None = None,
        overrides: dict[str, Any] | None = None,
        savedir: str | os.PathLike[str] | None = None,
        local_strategy: LocalStrategy = LocalStrategy.SYMLINK,
        fetch_config: FetchConfig | None = None,
        **options: Any,
    ) -> Self:
        """`source` is a folder or a hub repository with a model.safetensors, as training writes it.

        YAML can run code, so the source's own is loaded only if `hparams_file` names it.
        """

        def fetched(name: str) -> Path:
            if address := hub_address(source):
                return hub.download(f"{address}/{name}")
            return fetch(
                name, os.fspath(source), savedir, None, local_strategy, fetch_config or FetchConfig()
            )

        path = HPARAMS / "speechbrain" / "encoder.yaml" if hparams_file is None else fetched(hparams_file)
        with path.open(encoding="utf-8-sig") as text:
            hparams = load_hyperpyyaml(
                text, {"model_file": str(fetched(FILE_NAME).absolute())} | (overrides or {})
            )
        return cls(hparams["modules"], hparams, **options)

    def encode_batch(self, wavs: Tensor, wav_lens: Tensor | None = None, normalize: bool = False) -> Tensor:
        """(batch, n_samples) or (n_samples,) at 16 kHz, and relative lengths, to (batch, 1, dimension).

        The vectors are always centred and of unit length, so `normalize` changes nothing.
        """
        return self.mods.embedding_model((wavs[None] if wavs.ndim == 1 else wavs).to(self.device), wav_lens)

    def forward(self, wavs: Tensor, wav_lens: Tensor | None = None) -> Tensor:
        return self.encode_batch(wavs, wav_lens)

    def verify_batch(
        self,
        wavs1: Tensor,
        wavs2: Tensor,
        wav1_lens: Tensor | None = None,
        wav2_lens: Tensor | None = None,
        threshold: float | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The cosine of each pair of rows, as (batch, 1), and whether it is high enough for one speaker."""
        scores = (self.encode_batch(wavs1, wav1_lens) * self.encode_batch(wavs2, wav2_lens)).sum(-1)
        return scores, scores > (self.hparams.threshold if threshold is None else threshold)

    def verify_files(self, first: AudioSource, second: AudioSource) -> tuple[Tensor, Tensor]:
        """The cosine between the speech of two files, and whether that is high enough for one speaker."""
        scores, decisions = self.verify_batch(self._speech(first), self._speech(second))
        return scores[0], decisions[0]

    def diarize_file(self, audio: AudioSource, **options: Any) -> Diarization:
        """Takes the options of `eigenturn.diarize`."""
        return diarize(audio, **{"config": self.hparams.config, "model": self.hparams.model_file} | options)

    def _speech(self, audio: AudioSource) -> Tensor:
        samples = read_samples(audio, WIDE_RATE)
        turns = self.diarize_file(samples, sample_rate=WIDE_RATE, num_speakers=1, config="default").turns
        if sum(turn.duration for turn in turns) < MIN_SPEECH:
            raise EigenturnError(f"{uri_of(audio)}: holds no speech to verify")
        speech = [
            torch.from_numpy(samples[round(t.start * WIDE_RATE) : round(t.end * WIDE_RATE)]) for t in turns
        ]
        return torch.cat(speech)

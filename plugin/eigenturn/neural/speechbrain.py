"""SpeechBrain's pretrained speaker encoders, such as ECAPA-TDNN."""

from pathlib import Path

import torch
from speechbrain.inference.classifiers import EncoderClassifier

from eigenturn.neural.network import Forward
from eigenturn.numeric.arrays import Floats


def load(path: Path) -> Forward:
    # The published folders point `pretrained_path` at the hub, which would fetch them again.
    local = "pretrained_path:" in (path / "hyperparams.yaml").read_text(encoding="utf-8-sig")
    overrides = {"pretrained_path": str(path)} if local else {}
    encoder = EncoderClassifier.from_hparams(str(path), overrides=overrides, run_opts={"device": "cpu"})
    centred = hasattr(encoder.hparams, "mean_var_norm_emb")
    if centred:
        encoder.hparams.mean_var_norm_emb.eval()

    @torch.inference_mode()
    def forward(stretches: Floats) -> Floats:
        return encoder.encode_batch(torch.from_numpy(stretches), normalize=centred).flatten(1).numpy()

    return forward

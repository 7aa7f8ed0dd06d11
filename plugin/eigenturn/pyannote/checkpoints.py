"""Saving a pyannote `Model` without a Lightning trainer."""

import io
from pathlib import Path

import lightning
import torch
from pyannote.audio import Model

from eigenturn.formats.files import write_atomically


def checkpoint_bytes(model: Model) -> bytes:
    """What `Model.from_pretrained` reads. It is a pickle, because pyannote demands one."""
    checkpoint = {
        "state_dict": model.state_dict(),
        "hyper_parameters": dict(model.hparams),
        "pytorch-lightning_version": lightning.__version__,
    }
    model.on_save_checkpoint(checkpoint)
    content = io.BytesIO()
    torch.save(checkpoint, content)
    return content.getvalue()


def save_checkpoint(model: Model, path: Path) -> None:
    write_atomically(path, checkpoint_bytes(model))

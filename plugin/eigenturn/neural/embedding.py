"""What a neural embedding is to eigenturn, and finding the one that a user names."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TypeAlias

import numpy as np

from eigenturn.audio.samples import mono
from eigenturn.errors import EigenturnError, blaming
from eigenturn.features import WIDE_RATE, Samples
from eigenturn.formats.files import file_version
from eigenturn.numeric.arrays import TINY, Floats
from eigenturn.turns import Seconds

LEVEL = 0.05  # RMS
SHORTEST = WIDE_RATE // 2  # samples

Embedding: TypeAlias = Callable[[Floats], Floats]
"""From one speaker's samples at 16 kHz to a vector that is compared by cosine."""
EmbeddingSource: TypeAlias = str | os.PathLike[str] | Embedding


def load_embedding(source: EmbeddingSource) -> Embedding:
    """An ONNX file, a SpeechBrain folder, a pyannote checkpoint or folder, or `hf://owner/name`."""
    return source if callable(source) else _load(os.fspath(source), embedding_version(source))


def embedding_version(source: str | os.PathLike[str]) -> tuple[object, ...]:
    """Changes when the model's file, or one in its folder, does."""
    path = Path(source)
    return tuple(map(file_version, [path, *sorted(path.iterdir() if path.is_dir() else [])]))


def embed_stretch(
    source: EmbeddingSource | None, samples: Sequence[Samples], start: Seconds, end: Seconds
) -> Floats:
    if source is None or not samples:
        raise EigenturnError("a neural embedding is needed: an ONNX file, or a SpeechBrain or pyannote model")
    stretch = mono(np.array([channel.read(start, end, WIDE_RATE) for channel in samples]))
    # Models fail on very short audio, and floor their log spectra, so that its level matters.
    gain = LEVEL / (stretch.std() + TINY) if len(stretch) else 0
    stretch = gain * np.resize(stretch, max(len(stretch), SHORTEST))
    vector = np.ravel(load_embedding(source)(stretch))
    return vector if np.isfinite(vector).all() else np.zeros_like(vector)


def failures(vectors: Sequence[Floats]) -> str | None:
    """How often `embed_stretch` gave zeros, as it does for a vector that is not finite."""
    failed = sum(1 for vector in vectors if not vector.any())
    if not failed:
        return None
    return (
        f"the embedding gave NaN, infinity or only zeros for {failed} of {len(vectors)} stretches of speech"
    )


@lru_cache(maxsize=4)
def _load(source: str, _version: object) -> Embedding:
    path = _download(source) if source.startswith("hf://") else Path(source)
    if not path.exists():
        raise EigenturnError(f"{source}: no such file or folder; a model on the hub is named hf://owner/name")
    kind = _kind(path)
    try:
        with blaming(f"{source}: cannot be loaded as a {kind} model", Exception):
            return import_module(f"eigenturn.neural.{kind}").load(path)
    except EigenturnError as error:
        if isinstance(error.__cause__, ModuleNotFoundError):
            raise EigenturnError(f"{source}: {error.__cause__}; install eigenturn[{kind}]") from error
        raise


def _kind(path: Path) -> str:
    if path.suffix.lower() == ".onnx":
        return "onnx"
    return "speechbrain" if (path / "hyperparams.yaml").exists() else "pyannote"


def _download(source: str) -> Path:
    """`hf://owner/name` is a whole repository, and `hf://owner/name/model.onnx` one file of it."""
    parts = source.removeprefix("hf://").split("/")
    with blaming(source, Exception):
        from huggingface_hub import hf_hub_download, snapshot_download

        repository, file = "/".join(parts[:2]), "/".join(parts[2:])
        return Path(hf_hub_download(repository, file) if file else snapshot_download(repository))

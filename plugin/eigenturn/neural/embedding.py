"""Finding and loading the neural embedding that a user names."""

import os
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TypeAlias

import numpy as np

from eigenturn.errors import EigenturnError, blaming
from eigenturn.features import Samples
from eigenturn.formats.files import file_version
from eigenturn.neural import hub
from eigenturn.neural.network import Network, read_speech
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds

Embedding: TypeAlias = Callable[[Floats], Floats]
"""From one speaker's samples at 16 kHz to a vector that is compared by cosine."""
EmbeddingSource: TypeAlias = str | os.PathLike[str] | Embedding

DEFAULT_EMBEDDING = (
    "hf://csukuangfj/speaker-embedding-models@0743f301363dec56491a490f6d6cbc9d67f9a3bf"
    "/3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)


def load_embedding(source: EmbeddingSource | None = None) -> Network:
    """An ONNX file, a pyannote checkpoint, a folder with either or a SpeechBrain model, or one on the hub."""
    if isinstance(source, Network):
        return source
    if callable(source):
        return _wrap(source) if isinstance(source, Hashable) else _wrap.__wrapped__(source)
    source = DEFAULT_EMBEDDING if source is None else os.fspath(source)
    return _load(source, embedding_version(source))


def embedding_version(source: str | os.PathLike[str]) -> tuple[object, ...]:
    """Changes when the model's file, or one in its folder, does."""
    path = Path(source)
    inside = {*path.glob("*"), *path.rglob("*.onnx")}
    return tuple(map(file_version, [path, *sorted(inside)]))


def embed_stretch(
    source: EmbeddingSource | None, samples: Sequence[Samples], start: Seconds, end: Seconds
) -> Floats:
    if source is None or not samples:
        raise EigenturnError("a neural embedding is needed: an ONNX file, or a SpeechBrain or pyannote model")
    return load_embedding(source).embed(read_speech(samples, [(start, end)])[None])[0]


@lru_cache(maxsize=4)
def _wrap(function: Embedding) -> Network:
    return Network(lambda batch: np.array([np.ravel(function(samples)) for samples in batch]))


@lru_cache(maxsize=4)
def _load(source: str, _version: object) -> Network:
    path = hub.download(source) if source.startswith(hub.SCHEME) else Path(source)
    if not source or not path.exists():
        raise EigenturnError(f"{source}: no such file or folder; a model on the hub is named hf://owner/name")
    kind, path = _identify(source, path)
    try:
        with blaming(f"{source}: cannot be loaded as a model for {kind}", Exception):
            return Network(import_module(f"eigenturn.neural.{kind}").load(path))
    except EigenturnError as error:
        if isinstance(error.__cause__, ModuleNotFoundError):
            raise EigenturnError(f"{source}: {error.__cause__}; install eigenturn[{kind}]") from error
        raise


def _identify(source: str, path: Path) -> tuple[str, Path]:
    """The module that loads it, which is named as its extra is, and the file or folder to give it."""
    if not path.is_dir():
        return "onnx" if path.suffix.lower() == ".onnx" else "pyannote", path
    if (path / "hyperparams.yaml").exists():
        return "speechbrain", path
    if (path / "pytorch_model.bin").exists():
        return "pyannote", path
    files = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() == ".onnx")
    if not files:
        raise EigenturnError(f"{source}: holds no ONNX file, hyperparams.yaml or pytorch_model.bin")
    if len(files) > 1:
        example = files[0].relative_to(path).as_posix()
        raise EigenturnError(f"{source}: holds {len(files)} ONNX files; name one, such as {example}")
    return "onnx", files[0]

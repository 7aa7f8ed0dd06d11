"""The trained model, and its file."""

import json
import os
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Self, get_args, get_type_hints

import numpy as np
import safetensors
import safetensors.numpy

from eigenturn.confidence.calibration import Calibration
from eigenturn.errors import EigenturnError, blaming
from eigenturn.features import Filterbank, Mfcc
from eigenturn.formats.files import write_atomically
from eigenturn.numeric.arrays import Floats
from eigenturn.numeric.gmm import Gmm
from eigenturn.numeric.logistic import QuadraticLogistic
from eigenturn.speech.trained import SpeechModel
from eigenturn.speech.transient import TransientModel
from eigenturn.supervectors.trained import SpeakerModel

FORMAT_VERSION = 1
FILE_NAME = "model.safetensors"
BUNDLED = Path(__file__).parent / FILE_NAME


@dataclass(frozen=True)
class CepstralModel:
    """A UBM and NAP, with the features they were trained on."""

    filterbank: Filterbank
    mfcc: Mfcc
    ubm: Gmm
    nap: Floats


@dataclass(frozen=True)
class Model:
    """Everything that training produces. Presets pick the parts they need."""

    filterbank: Filterbank
    speech: SpeechModel
    speakers: SpeakerModel
    redundancy: QuadraticLogistic
    calibration: Calibration | None
    cepstral: CepstralModel
    transient: TransientModel

    @classmethod
    def load(cls, path: str | os.PathLike[str] = BUNDLED) -> Self:
        path = model_file(path)
        with blaming(path):
            path.stat()
        with blaming(f"{path}: not an eigenturn model", safetensors.SafetensorError, KeyError, ValueError):
            with safetensors.safe_open(path, framework="numpy") as file:
                header = json.loads((file.metadata() or {})["eigenturn"])
                names = file.keys()
                arrays = {name: file.get_tensor(name).astype(np.float32) for name in names}
            if header["format_version"] != FORMAT_VERSION:
                raise EigenturnError(
                    f"{path}: the model has format {header['format_version']}, and this release reads "
                    f"format {FORMAT_VERSION}; upgrade eigenturn"
                )
            model: Self = _assemble(cls, header["settings"] | arrays)
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        leaves = _flatten(self)
        arrays = {
            name: np.ascontiguousarray(x, np.float32)
            for name, x in leaves.items()
            if isinstance(x, np.ndarray)
        }
        settings = {name: value for name, value in leaves.items() if name not in arrays}
        header = json.dumps({"format_version": FORMAT_VERSION, "settings": settings})
        write_atomically(Path(path), safetensors.numpy.save(arrays, metadata={"eigenturn": header}))


def load_model(path: str | os.PathLike[str] | None) -> Model:
    """The bundled model, unless one is named."""
    return Model.load(BUNDLED if path is None else path)


def model_file(path: str | os.PathLike[str]) -> Path:
    """A model is named by its file, or by the folder that training wrote it to."""
    return Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)


def _flatten(part: Any, prefix: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for field in fields(part):
        value, name = getattr(part, field.name), prefix + field.name
        leaves |= _flatten(value, f"{name}.") if is_dataclass(value) else {name: value}
    return leaves


def _assemble(kind: Any, leaves: dict[str, Any], prefix: str = "") -> Any:
    parts = {}
    for name, hint in get_type_hints(kind).items():
        inner = next(filter(is_dataclass, (hint, *get_args(hint))), None)  # `Part` or `Part | None`
        is_leaf = inner is None or prefix + name in leaves
        parts[name] = leaves[prefix + name] if is_leaf else _assemble(inner, leaves, f"{prefix}{name}.")
    return kind(**parts)

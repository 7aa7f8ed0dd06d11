"""Fast speaker diarization with GMM supervectors, and a confidence for each result."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenturn.api import diarize
from eigenturn.errors import EigenturnError
from eigenturn.result import Confidence, Diarization
from eigenturn.stream import Stream
from eigenturn.turns import Turn
from eigenturn.voices import link

if TYPE_CHECKING:
    from eigenturn.exporting.folder import export
    from eigenturn.labelling import label, label_folder

__version__ = "0.1.0"
__all__ = [
    "Confidence",
    "Diarization",
    "EigenturnError",
    "Stream",
    "Turn",
    "diarize",
    "export",
    "label",
    "label_folder",
    "link",
]
# Imported when they are used, so that diarizing starts without the batch code.
_LAZY = {"export": "exporting.folder", "label": "labelling", "label_folder": "labelling"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'eigenturn' has no attribute {name!r}")
    return getattr(import_module(f"eigenturn.{_LAZY[name]}"), name)

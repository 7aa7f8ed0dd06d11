"""Fast speaker diarization with GMM supervectors, and a confidence for each result."""

from eigenturn.api import diarize
from eigenturn.errors import EigenturnError
from eigenturn.result import Confidence, Diarization
from eigenturn.stream import Stream
from eigenturn.turns import Turn

__version__ = "0.1.0"
__all__ = ["Confidence", "Diarization", "EigenturnError", "Stream", "Turn", "diarize"]

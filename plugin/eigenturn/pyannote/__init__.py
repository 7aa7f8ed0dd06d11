"""Components for pyannote.audio. Needs the `pyannote` extra."""

from eigenturn.pyannote.clustering import LearntClustering, PCAClustering, SpectralClustering
from eigenturn.pyannote.diarization import SupervectorDiarization
from eigenturn.pyannote.embedding import SupervectorEmbedding
from eigenturn.pyannote.gate import ConfidenceGate
from eigenturn.pyannote.output import ConfidentOutput
from eigenturn.pyannote.speaker_diarization import SpeakerDiarization

__all__ = [
    "ConfidenceGate",
    "ConfidentOutput",
    "LearntClustering",
    "PCAClustering",
    "SpeakerDiarization",
    "SpectralClustering",
    "SupervectorDiarization",
    "SupervectorEmbedding",
]

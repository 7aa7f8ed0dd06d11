"""Components for SpeechBrain. Needs the `speechbrain` extra."""

from eigenturn.speechbrain.embedding import FusedEmbedding, PassThrough, SupervectorEmbedding
from eigenturn.speechbrain.encoder import SupervectorEncoder

__all__ = ["FusedEmbedding", "PassThrough", "SupervectorEmbedding", "SupervectorEncoder"]

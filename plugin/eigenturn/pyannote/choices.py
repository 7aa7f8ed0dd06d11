"""Which embeddings go with which clusterings in `SpeakerDiarization`."""

from typing import Any

from pyannote.audio.pipelines.clustering import Clustering

from eigenturn.errors import EigenturnError
from eigenturn.pyannote.clustering import PCAClustering, SpectralClustering
from eigenturn.pyannote.embedding import SupervectorEmbedding

COSINE_CLUSTERINGS = {"SpectralClustering": SpectralClustering, "PCAClustering": PCAClustering}
VBX = "VBxClustering"
LEARNT = "LearntClustering"
UBMS = ("trained", "recording")
VBX_MEND = (
    "the PLDA of VBxClustering does not fit this embedding; "
    "set `clustering: SpectralClustering`, and remove `clustering` from the top-level params"
)


def embedding_kind(embedding: Any, fuse: bool, ubm: str) -> str:
    if ubm not in UBMS:
        raise EigenturnError(f"ubm is {ubm!r}; it must be {' or '.join(UBMS)}")
    if embedding is None and fuse:
        raise EigenturnError("fuse needs a neural `embedding` to put the supervectors beside")
    if embedding is not None and not fuse and ubm == "recording":
        raise EigenturnError("a recording's UBM makes supervectors: remove `embedding`, or set `fuse: true`")
    if embedding is None or fuse:
        return "fused" if fuse else ubm
    return "model" if isinstance(embedding, SupervectorEmbedding) else "neural"


def clustering_name(name: str | None, plda: Any, kind: str, ubm: str) -> str:
    can_be_learnt = kind in ("trained", "fused") and ubm == "trained"
    if name is None:
        name = VBX if plda is not None else LEARNT if can_be_learnt else "SpectralClustering"
    if name not in (names := [*COSINE_CLUSTERINGS, LEARNT, *Clustering.__members__]):
        raise EigenturnError(f"clustering is {name!r}; it must be one of {', '.join(names)}")
    if name == LEARNT and not can_be_learnt:
        raise EigenturnError(f"{LEARNT} needs the trained supervectors: remove `ubm`, or set `fuse: true`")
    if name == VBX and kind != "neural":
        raise EigenturnError(VBX_MEND)
    return name

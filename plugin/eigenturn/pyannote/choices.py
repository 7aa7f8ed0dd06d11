"""Which embeddings go with which clusterings in `SpeakerDiarization`, and at what parameters."""

from typing import Any

from pyannote.audio.pipelines.clustering import Clustering

from eigenturn.errors import EigenturnError
from eigenturn.pyannote.clustering import PCAClustering, SpectralClustering
from eigenturn.pyannote.embedding import SupervectorEmbedding

COSINE_CLUSTERINGS = {"SpectralClustering": SpectralClustering, "PCAClustering": PCAClustering}
VBX = "VBxClustering"
LEARNT = "LearntClustering"
UBMS = ("trained", "recording")
SUPERVECTOR_WEIGHT = 0.3
TUNED = {
    "trained": {"same_voice": 0.82, "neighbours": 0.08, "threshold": 0.37},
    "recording": {"same_voice": 0.0, "neighbours": 0.2, "threshold": 1.1},
    "neural": {"same_voice": 0.58, "neighbours": 0.04, "threshold": 0.45},
    "fused": {"same_voice": 0.62, "neighbours": 0.04, "threshold": 0.4},
}
"""For each kind of embedding: spectral clustering's parameters, and agglomerative clustering's threshold."""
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


def tuned(clustering: str, kind: str) -> dict[str, Any]:
    values = TUNED["trained" if kind == "model" else kind]
    if clustering == "SpectralClustering":
        return {name: values[name] for name in ("same_voice", "neighbours")}
    if clustering == "AgglomerativeClustering":
        return {"method": "average", "min_cluster_size": 4, "threshold": values["threshold"]}
    return {}

"""Clustering parameters that suit an embedding's cosines.

They were chosen on conversations simulated from training voices, with CAM++ as the neural embedding.
"""

import math
from typing import Any

from eigenturn.neural.network import Network
from eigenturn.neural.scale import Scale, measure_scale

# Not measured, because the reference's synthetic voices are much easier for supervectors than real ones.
SUPERVECTORS = {"same_voice": 0.82, "neighbours": 0.08, "threshold": 0.37}
RECORDING_UBM = {"same_voice": 0.0, "threshold": 1.1}
SUPERVECTOR_WEIGHT = 0.3
CHUNK_NEIGHBOURS = 0.2  # chunks overlap, so the nearest are all but copies
MIN_CLUSTER_SIZE = 10

USUAL_SCALE = Scale(math.log(0.32), math.log(0.74), 0)  # CAM++'s, where none can be measured
DISTANCE_SHARE = 0.59  # of the distance between two like voices' clips
# Of the way from the cosine of two like voices' centres up to 1. Much less merges a call's two parties.
SAME_VOICE_SHARE = 0.58
NEURAL_NEIGHBOURS = 0.04


def suited(clustering: str, kind: str, ubm: str, network: Network) -> dict[str, Any]:
    """`network` is measured only if `kind` says that it is neural."""
    if clustering not in ("SpectralClustering", "AgglomerativeClustering"):
        return {}
    values = RECORDING_UBM if kind == "recording" else SUPERVECTORS
    if kind in ("neural", "fused"):
        weight = SUPERVECTOR_WEIGHT if kind == "fused" else 0
        neural = _neural(measure_scale(network) or USUAL_SCALE)
        values = {name: round(weight * values[name] + (1 - weight) * neural[name], 2) for name in neural}
    if clustering == "AgglomerativeClustering":
        return {"method": "average", "min_cluster_size": MIN_CLUSTER_SIZE, "threshold": values["threshold"]}
    neighbours = CHUNK_NEIGHBOURS if ubm == "recording" else values["neighbours"]
    return {"same_voice": values["same_voice"], "neighbours": neighbours}


def _neural(scale: Scale) -> dict[str, float]:
    same, different = math.exp(scale.same), math.exp(scale.different)
    # A clip's noise lowers both cosines alike, and a centre has none.
    centres = (1 - different) / (1 - same) if different < 1 else 0
    return {
        "same_voice": centres + SAME_VOICE_SHARE * (1 - centres),
        "neighbours": NEURAL_NEIGHBOURS,
        "threshold": DISTANCE_SHARE * different,
    }

"""Clustering parameters that suit an embedding's cosines, so that none belongs to one model.

The shares were chosen on conversations simulated from held-out voices, with CAM++ and two of our extractors.
"""

import math
from typing import Any

from eigenturn.neural.network import Network
from eigenturn.neural.scale import Scale, measure_scale

USUAL_SCALE = Scale(math.log(0.35), math.log(0.78), 0)  # CAM++'s, where none can be measured
DISTANCE_SHARE = 0.59  # of the distance between two like voices' clips
SAME_VOICE_SHARE = 0.37  # of the way from the cosine of two like voices' centres up to 1
NEIGHBOURS = 0.04
CHUNK_NEIGHBOURS = 0.2  # chunks overlap, so the nearest are all but copies
MIN_CLUSTER_SIZE = 10
RECORDING_UBM: dict[str, dict[str, Any]] = {
    "SpectralClustering": {"same_voice": 0.0, "neighbours": CHUNK_NEIGHBOURS},
    "AgglomerativeClustering": {"method": "average", "min_cluster_size": 4, "threshold": 1.1},
}
"""These supervectors are centred on each recording's own, so they have no scale to measure."""


def suited(clustering: str, network: Network | None, of_chunks: bool = True) -> dict[str, Any]:
    """For the chunks' local speakers, or our windows. `network` is None for a recording's own UBM."""
    if clustering not in ("SpectralClustering", "AgglomerativeClustering"):
        return {}
    if network is None:
        return RECORDING_UBM[clustering]
    scale = measure_scale(network) or USUAL_SCALE
    same, different = math.exp(scale.same), math.exp(scale.different)
    if clustering == "AgglomerativeClustering":
        threshold = round(DISTANCE_SHARE * different, 2)
        return {"method": "average", "min_cluster_size": MIN_CLUSTER_SIZE, "threshold": threshold}
    # A clip's noise lowers both cosines alike, and a centre has none.
    centres = (1 - different) / (1 - same) if different < 1 else 0
    same_voice = round(centres + SAME_VOICE_SHARE * (1 - centres), 2)
    return {"same_voice": same_voice, "neighbours": CHUNK_NEIGHBOURS if of_chunks else NEIGHBOURS}
